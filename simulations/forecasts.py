"""The sample → label loop through the public functions, with the forecast that each wave came with."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import judgekit
from judgekit.analysis.results import Remaining
from judgekit.frames.sampling import draw
from simulations.coverage import with_kappa

Pool = tuple[pd.DataFrame, np.ndarray, dict[str, Any]]
"""The verdicts, what people would say, and the options that describe the table."""


def of_shares(shares: np.ndarray, items: int = 4000, **options: Any) -> Callable[[np.random.Generator], Pool]:
    """Draw each pool from a process with these shares by [verdict, label]."""

    def pool(rng: np.random.Generator) -> Pool:
        verdict, label = np.divmod(rng.choice(shares.size, items, p=shares.ravel()), len(shares))
        return pd.DataFrame({"judge": verdict}), label, {"labels": list(range(len(shares))), **options}

    return pool


def binary(rate: float, kappa: float, bias: float = 0.0, items: int = 4000):
    return of_shares(with_kappa(rate, kappa, bias), items, positive=1)


def sliced(kappa: float, shares: list[float]):
    """Slices of these shares, each held to the bias limit."""

    def pool(rng: np.random.Generator) -> Pool:
        frame, label, options = binary(0.6, kappa)(rng)
        frame["view"] = rng.choice(len(shares), len(frame), p=shares)
        return frame, label, options | {"by": "view", "policy": judgekit.Policy(max_slice_bias=0.1)}

    return pool


def judges(*kappas: float):
    def pool(rng: np.random.Generator) -> Pool:
        label = rng.integers(0, 2, 4000)
        verdicts = {f"judge_{at}": label ^ (rng.random(4000) < (1 - k) / 2) for at, k in enumerate(kappas)}
        return pd.DataFrame(verdicts), label, {"positive": 1, "labels": [0, 1]}

    return pool


def generated(accepted: float):
    def pool(rng: np.random.Generator) -> Pool:
        label = np.where(rng.random(4000) < accepted, "accept", "reject")
        return pd.DataFrame({"judge": ["a piece"] * 4000}), label, {"scale": "acceptance"}

    return pool


def sets(f1: float):
    """Lists of one to four entries, each of which people list too with the chance `f1`."""

    def pool(rng: np.random.Generator) -> Pool:
        words, others = ["apple", "brick", "cloud", "drum"], ["eagle", "frost", "grape", "harp"]
        sizes, right = rng.integers(1, 5, 1500), rng.random((1500, 4)) < f1
        said = [
            "\n".join(np.where(row, words, others)[:size]) for row, size in zip(right, sizes, strict=True)
        ]
        return (
            pd.DataFrame({"judge": ["\n".join(words[:size]) for size in sizes]}),
            np.array(said),
            {"scale": "set"},
        )

    return pool


class Run(NamedTuple):
    frame: pd.DataFrame
    options: dict[str, Any]
    forecasts: list[tuple[Remaining, int]]
    """Each wave's forecast, and the labels that then followed."""

    @property
    def labels(self) -> int:
        return int(self.frame["jk_wave"].count())

    @property
    def inside(self) -> list[bool]:
        return [said.low <= took <= said.high for said, took in self.forecasts]


def follow(pool: Pool, seed: int, width: float | None = None) -> Run:
    """Label whatever `sample` draws, until it draws nothing."""
    (frame, truth, options), said = pool, []
    while (wave := draw(frame, seed=seed, width=width, **options)).n:
        drawn = wave.frame["jk_wave"].notna()
        said.append((wave.forecast, int(drawn.sum()) - wave.n))
        frame = wave.frame.assign(human=pd.Series(truth, frame.index).where(drawn))
    total = int(wave.frame["jk_wave"].count())
    return Run(wave.frame, options, [(one, total - before) for one, before in said])
