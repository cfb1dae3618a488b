"""What the public functions report among the runs that admit a simulated judge whose truth is known."""

from typing import NamedTuple

import numpy as np
import pandas as pd

import judgekit
from judgekit.stats.agreement import Scale
from simulations.coverage import truth
from simulations.labels import loop

ITEMS = 3000


class Scene(NamedTuple):
    name: str
    shares: np.ndarray
    """By [verdict, label]. More than two labels are grades."""
    scale: str = "ordinal"

    @property
    def options(self) -> dict[str, object]:
        size = len(self.shares)
        return {"scale": self.scale, "labels": list(range(size))} if size > 2 else {"positive": 1}

    @property
    def truth(self) -> np.ndarray:
        """κ, the bias, and the rate or mean."""
        size = len(self.shares)
        return truth(self.shares, Scale(np.arange(size, dtype=float), ordered=size > 2))

    def pool(self, rng: np.random.Generator, items: int = ITEMS) -> tuple[pd.DataFrame, np.ndarray]:
        """Draw verdicts and what people would say. Side "a" holds every verdict that is too high."""
        verdict, label = np.divmod(
            rng.choice(self.shares.size, items, p=self.shares.ravel()), len(self.shares)
        )
        first = rng.random(items) < self._on_side_a[verdict, label]
        return pd.DataFrame({"judge": verdict, "side": np.where(first, "a", "b")}), label

    @property
    def _on_side_a(self) -> np.ndarray:
        return np.where(np.tri(len(self.shares), k=-1), 1.0, 0.5)

    @property
    def sides(self) -> list[float]:
        """The true rate or mean on each side."""
        parts = (self.shares * self._on_side_a, self.shares * (1 - self._on_side_a))
        return [part.sum(0) @ np.arange(len(part)) / part.sum() for part in parts]


def covers(figure, true: float) -> float:
    return np.nan if figure.low is None else float(figure.low <= true <= figure.high)


def stopped(scene: Scene, seed: int, n: int | None = None) -> dict[str, float]:
    """Follow the plan's waves, or label `n` rows of a plain table. Tell which intervals then cover."""
    rng, (kappa, bias, rate) = np.random.default_rng(seed), scene.truth
    (frame, label), options = scene.pool(rng), scene.options
    if n is None:
        frame = loop(frame, label, seed, **options)
    else:
        frame["human"] = np.where(frame.index < n, label, np.nan)
    found = judgekit.estimate(frame, by="side", **options)
    run = {"admitted": bool(found), "labels": found.n, "width": found.high - found.low}
    run["rate"] = covers(found, rate)
    if found:
        metrics, (a, b) = judgekit.validate(frame, **options).judges[0].metrics, scene.sides
        run |= {"kappa": covers(metrics["kappa"], kappa), "bias": covers(metrics["bias"], bias)}
        run["slice"] = covers(found.slices[0], a)
        run["compare"] = covers(judgekit.compare(frame, "side", **options).terms[0], a - b)
    return run


def rated(scene: Scene, seed: int, raters: int, n: int = 300, errs: float = 0.05, hard: bool = False):
    """Have each rater label the same `n` drawn rows, and err on `errs` of them.

    With `hard`, raters err only where the judge does, by taking its side: ties then hide its errors.
    """
    rng, size = np.random.default_rng(seed), len(scene.shares)
    frame, label = scene.pool(rng, 2000)
    names = [f"human_{at + 1}" for at in range(raters)]
    options = scene.options | {"human": names}
    frame = judgekit.sample(frame.assign(**dict.fromkeys(names, np.nan)), n=n, seed=seed, **options)
    for name in names:
        wrong = frame["judge"] if hard else (label + rng.integers(1, size, len(label))) % size
        frame[name] = np.where(
            frame["jk_wave"] > 0, np.where(rng.random(len(label)) < errs, wrong, label), np.nan
        )
    found = judgekit.estimate(frame, **options)
    return {"admitted": bool(found), "value": found.value, "low": found.low, "high": found.high}


def as_one_rater_sees(scene: Scene, errs: float = 0.05, hard: bool = False) -> Scene:
    """Return the shares of the verdicts against the labels of a rater who errs as in `rated`."""
    size = len(scene.shares)
    if hard:
        wrong = np.diag(scene.shares.sum(1))
    else:
        wrong = (scene.shares.sum(1, keepdims=True) - scene.shares) / (size - 1)
    return scene._replace(shares=(1 - errs) * scene.shares + errs * wrong)
