"""Judges that are assumed, for planning before there is a label. Each is put through the real engine."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from judgekit.stats import agreement, allocation
from judgekit.stats.agreement import Scale
from judgekit.stats.designs import WeightedSample, tabulated
from judgekit.stats.engine import Ratio, Values
from judgekit.stats.planning import above, verdict_shares

_TAIL = 0.005  # about the level of a look that decides
_MOST = 1e9
_CLASSES = 12


class Assumed(NamedTuple):
    drift: Values
    """For each limit, z over the root of the labels."""
    width: Callable[[float], float]
    """Of the rate's 95% interval, with so many labels."""

    def labels_for(self, width: float) -> int:
        n = 100.0
        for _ in range(8):
            n = min(max(n * (self.width(n) / width) ** 1.6, 5), _MOST)
        return int(np.ceil(n))


def judge(
    shares: Values, items: int, kappa: float, min_kappa: float, max_bias: float, horizon: float
) -> Assumed:
    """An unbiased judge of the given κ, whose verdicts have these shares. Its errors are guesses."""
    shares, counted = verdict_shares(shares)
    shares = np.add.reduceat(np.sort(shares)[::-1], np.arange(min(len(shares), _CLASSES)))
    classes = np.arange(len(shares))
    truth, scale = allocation.reference(shares, max(kappa, 0)), Scale("nominal", classes.astype(float))

    def expected(n: float, aim: float | None) -> WeightedSample:
        counts = (n * shares * np.eye(len(shares)))[..., None] * truth
        weights = allocation.neyman(np.diag(shares), counts, scale, aim)
        return tabulated(shares * items * counted, n * weights[:, None] * truth)

    def width(n: float) -> float:
        design = expected(n * counted, None)
        bounds = design.bounds([agreement.rate(design.table, 0)])[0]
        return float(bounds.high[0] - bounds.low[0])

    design = expected(8 * horizon * counted, min_kappa)
    limits = [(agreement.kappa(design.table), min_kappa, 1)]
    for code in classes[: 1 if len(classes) == 2 else None]:
        limits += [(agreement.bias(design.table, code), -side * max_bias, side) for side in (1, -1)]
    return Assumed(_z(design, limits) / np.sqrt(8 * horizon), width)


def proportion(share: float, least: float) -> Assumed:
    """A step that is right on this share of the items."""

    def expected(n: float) -> tuple[WeightedSample, Ratio]:
        design = tabulated([_MOST], [[n * share, n * (1 - share)]])
        return design, agreement.rate(design.table, 0)

    def width(n: float) -> float:
        design, rate = expected(n)
        bounds = design.bounds([rate])[0]
        return float(bounds.high[0] - bounds.low[0])

    design, rate = expected(100)
    return Assumed(_z(design, [(rate, least, 1)]) / 10, width)


def _z(design: WeightedSample, limits: list[tuple[Ratio, float, int]]) -> Values:
    found = design.bounds([ratio for ratio, _, _ in limits], [_TAIL])
    return np.array(
        [
            side * above(limit, one.value, one.low[0], one.high[0], _TAIL)
            for one, (_, limit, side) in zip(found, limits, strict=True)
        ]
    )
