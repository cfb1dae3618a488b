"""A table whose judge is admitted, a later batch, and the waves that `sample` then calls for."""

from typing import NamedTuple

import numpy as np
import pandas as pd

import judgekit
from judgekit.frames.sampling import draw


class Batch(NamedTuple):
    """Simulated items: their number, the share that passes, and the judge's error rate on each kind."""

    items: int
    rate: float
    strict: float
    lax: float

    @property
    def table(self) -> np.ndarray:
        """The expected items by [label, verdict]."""
        rows = [[1 - self.lax, self.lax], [self.strict, 1 - self.strict]]
        return np.asarray(self.items * np.array([[1 - self.rate], [self.rate]]) * rows)

    def rows(self, rng: np.random.Generator) -> pd.DataFrame:
        truth = rng.random(self.items) < self.rate
        wrong = rng.random(self.items) < np.where(truth, self.strict, self.lax)
        return pd.DataFrame({"truth": truth * 1, "judge": (truth ^ wrong) * 1})


class Truth(NamedTuple):
    rate: float
    kappa: float
    bias: float


def truth_of(*batches: Batch) -> Truth:
    """Return the figures of the process behind the batches together."""
    table = sum(batch.table for batch in batches) / sum(batch.items for batch in batches)
    people, judge = np.sum(table, 1), np.sum(table, 0)
    chance = people @ judge
    return Truth(people[1], (np.trace(table) - chance) / (1 - chance), judge[1] - people[1])


class Run(NamedTuple):
    """What a later batch cost, and how it ended."""

    before: int
    """The labels that admitted the judge on the first batch."""
    top_up: int
    labels: int
    """All that the later batch called for."""
    admitted: bool
    covered: bool
    """Whether the last interval of the rate holds the truth."""


def _waves(frame: pd.DataFrame, seed: int) -> tuple[pd.DataFrame, list[int]]:
    sizes = []
    while (wave := draw(frame, seed=seed, positive=1)).n:
        frame = wave.frame.assign(human=wave.frame["truth"].where(wave.frame["jk_wave"] > 0))
        sizes.append(wave.n)
    return frame, sizes


def admitted(first: Batch, seed: int) -> pd.DataFrame | None:
    """Label the plan's waves on the first batch. None if they do not admit the judge."""
    frame = _waves(first.rows(np.random.default_rng([seed, 0])), seed)[0]
    return frame if judgekit.validate(frame, positive=1) else None


def run(frame: pd.DataFrame, first: Batch, later: Batch, seed: int) -> Run:
    """Append the later batch to a table from `admitted`, and label whatever `sample` draws."""
    grown = pd.concat([frame, later.rows(np.random.default_rng([seed, 1]))], ignore_index=True)
    grown, sizes = _waves(grown, seed)
    rate = judgekit.estimate(grown, positive=1)
    assert rate.low is not None and rate.high is not None
    covered = rate.low <= truth_of(first, later).rate <= rate.high
    return Run(int(frame["human"].count()), sum(sizes[:1]), sum(sizes), bool(rate), covered)
