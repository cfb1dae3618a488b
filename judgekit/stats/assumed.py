"""Power analysis before there is a label: the expected sample of an assumed judge, put through `engine`."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from judgekit.stats import agreement, allocation
from judgekit.stats.agreement import Scale
from judgekit.stats.designs import WeightedSample, tabulated
from judgekit.stats.engine import Ratio, Values
from judgekit.stats.planning import above, verdict_shares

_TAIL = 0.005  # about the nominal level of the interim analysis that decides
_MOST = 1e9  # stands for an infinite pool, and caps a sample size
_CLASSES = 12  # rarer classes are merged into the last one


class Assumed(NamedTuple):
    """What a sample would show of an assumed judge."""

    drift: Values
    """The standardised effect for each limit of the policy: z / √n, with n labels."""
    width: Callable[[float], float]
    """The width of the rate's 95% interval, as a function of the number of labels."""

    def labels_for(self, width: float) -> int:
        """Return the sample size that gives an interval of this width, by damped fixed-point iteration."""
        n = 100.0
        for _ in range(8):
            n = min(max(n * (self.width(n) / width) ** 1.6, 5), _MOST)
        return int(np.ceil(n))


def judge(
    shares: Values, items: int, kappa: float, min_kappa: float, max_bias: float, horizon: float
) -> Assumed:
    """Assume an unbiased judge of the given κ whose verdicts have these shares (`allocation.reference`)."""
    shares, counted = verdict_shares(shares)
    shares = np.add.reduceat(np.sort(shares)[::-1], np.arange(min(len(shares), _CLASSES)))
    classes = np.arange(len(shares))
    truth, scale = allocation.reference(shares, max(kappa, 0)), Scale(classes.astype(float))

    def expected(n: float, aim: float | None) -> WeightedSample:
        counts = (n * shares * np.eye(len(shares)))[..., None] * truth
        weights = allocation.neyman(np.diag(shares), counts, scale, aim)
        return tabulated(shares * items * counted, n * weights[:, None] * truth)

    design = expected(8 * horizon * counted, min_kappa)
    limits = [(agreement.kappa(design.table), min_kappa, 1)]
    for code in classes[: 1 if len(classes) == 2 else None]:
        limits += [(agreement.bias(design.table, code), -side * max_bias, side) for side in (1, -1)]
    return Assumed(_z(design, limits) / np.sqrt(8 * horizon), lambda n: _width(expected(n * counted, None)))


def proportion(share: float, least: float) -> Assumed:
    """Assume a step that is right on `share` of the items, and must be right on at `least` this share."""

    def expected(n: float) -> WeightedSample:
        return tabulated([_MOST], [[n * share, n * (1 - share)]])

    design = expected(100)
    drift = _z(design, [(agreement.rate(design.table, 0), least, 1)]) / np.sqrt(100)
    return Assumed(drift, lambda n: _width(expected(n)))


def _width(design: WeightedSample) -> float:
    (bounds,) = design.bounds([agreement.rate(design.table, 0)])
    return float(bounds.high[0] - bounds.low[0])


def _z(design: WeightedSample, limits: list[tuple[Ratio, float, int]]) -> Values:
    """Return the z statistic of each (statistic, limit, side). The side is 1 for a lower limit, else -1."""
    ratios, values, sides = zip(*limits, strict=True)
    estimate, low, high = (np.hstack(part) for part in zip(*design.bounds(ratios, [_TAIL]), strict=True))
    return np.asarray(sides * above(values, estimate, low, high, _TAIL))
