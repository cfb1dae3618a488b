"""The group sequential design: adaptive wave sizes, stopping for futility, and power analysis.

All of it works on z, the number of standard errors by which the statistic nearest to its limit lies inside
that limit. `spending` has the stopping boundaries, and `forecast` runs the design. Before there is a label,
z comes from the expected sample of an assumed judge, put through `engine`.
"""

from math import ceil, sqrt

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtri

from judgekit.stats import agreement
from judgekit.stats.allocation import moments, neyman, reference, toward_limit
from judgekit.stats.designs import WeightedSample, tabulated
from judgekit.stats.engine import Ratio, Values
from judgekit.stats.spending import ADMIT, REJECT

# Information time is counted in horizons. `benchmarks.labels` set these constants together with
# the boundaries: its part `saving` gives the mean sample size, and `errors` the error rates.
_FIRST = 1.4  # the first wave, which is enough to reject a poor judge
_SMALLEST = 0.7  # the smallest later wave
FEWEST = 15  # the fewest labels in a wave, since each one interrupts a person
_PACE = 0.25  # a wave's share of the expected time to a decision; labels past the decision are wasted
_REMNANT = 1.0  # a wave that would leave less of the pool than this takes all of it
_MOST_LABELS = 2000  # an admission that takes more is out of reach: this is 25 hours of labelling
_SHORT, _LONG = 25.0, 100.0  # but the budget lies between these; a rejection is worth only the first
# The dearer a unit of information, the likelier an admission must be: the least predictive power is the
# horizon over _WORTH, up to _SUREST. For a rejection it is _REJECTION.
_WORTH, _SUREST, _REJECTION = 190.0, 0.3, 0.15
ASSUMED_AT = 8  # the information time at which an assumed judge is measured
_NOMINAL = 0.005  # about the nominal level of the interim analysis that decides
_MOST = 1e9  # stands for an infinite pool
CLASSES = 12  # rarer classes are merged into the last one


def horizon(shares: ArrayLike, *, min_kappa: float = 0.6, max_bias: float = 0.1) -> float:
    """Return the unit of information time, in labels, from the verdicts' shares and the policy alone.

    It is the number of labels at which a judge halfway between the limit and perfect stands one standard
    error inside the limits. Items outside the `shares` take labels too, and so lengthen it.

    >>> [round(horizon([1 - rate, rate])) for rate in (0.5, 0.9, 0.97)]
    [17, 26, 63]
    """
    share, counted = verdict_shares(shares)
    least = min(min_kappa, 0.99)
    halfway = reference(share, (1 + max(least, 0)) / 2)
    # κ is above its limit exactly when the mean of this contrast is above zero.
    contrast = np.eye(len(share)) - (1 - least) * share - least
    near = halfway * toward_limit(share, halfway, contrast)
    spread = np.sqrt(moments(near / near.sum(1, keepdims=True), contrast)[1])
    for_kappa = share @ spread / (share @ moments(halfway, contrast)[0])
    for_bias = (share @ np.sqrt(halfway * (1 - halfway))).max() / max(max_bias, 1e-3)
    # Two limits that are about as tight take longer than either alone.
    return float(np.clip(np.hypot(for_kappa**2, for_bias**2) / counted, 10, 1000))


def verdict_shares(shares: ArrayLike) -> tuple[Values, float]:
    """Return the shares of the verdicts that occur, normalised to sum to one, and their sum before that.

    With fewer than two verdicts there is nothing to plan by, so two equal shares are assumed.
    """
    share = np.asarray(shares, float)
    if np.count_nonzero(share) < 2:
        return np.array([0.5, 0.5]), 1.0
    return share[share > 0] / share.sum(), float(share.sum())


def budget(horizon: float) -> int:
    """Return the maximum sample size of the design."""
    return ceil(min(max(_MOST_LABELS, _SHORT * horizon), _LONG * horizon))


def next_wave(
    z: ArrayLike,
    n: ArrayLike,
    horizon: float,
    tried: float = 1,
    left: ArrayLike = np.inf,
    lost: ArrayLike = 0,
) -> NDArray[np.int64]:
    """Return the size of the wave after `n` labels that decided nothing, or zero to stop for futility.

    The design stops when the predictive power (Spiegelhalter, Freedman and Blackburn 1986) of an admission by
    the budget's end is too small, and so is that of a rejection by `_SHORT`. A z of NaN is a statistic that
    is not defined yet. The pool has `left` items to draw, and the skips cost an admission `lost` of z.
    """
    z, n = np.asarray(z, float), np.asarray(n, float)
    t = np.maximum(n, 1) / horizon
    root, known = np.sqrt(t), np.where(np.isnan(z), 0, z)
    wait, until = np.inf, np.where(np.isnan(z), _SHORT, 0)
    for boundary, toward, count, end, hope in (
        (
            ADMIT,
            (known - lost) * root,
            tried,
            budget(horizon) / horizon,
            -ndtri(min(horizon / _WORTH, _SUREST)),
        ),
        (REJECT, -known * root, 1, _SHORT, -ndtri(_REJECTION)),
    ):
        soon, last = (boundary.interpolated(at, at - 1, count) * np.sqrt(at) for at in (t + 1, end))
        # The estimated drift is shrunk toward 1, that of the judge that defines the horizon. The boundary
        # itself recedes by about 0.45 in a unit of time.
        gain = np.maximum((toward + 2) / (t + 2) - 0.45, 0.25)
        wait = np.minimum(wait, (soon - 0.45 - toward) / gain)
        hopeful = toward * end / t + hope * np.sqrt(end * np.maximum(end - t, 0) / t) > last
        until = np.maximum(until, end * hopeful)
    step = np.minimum(np.maximum(_PACE * wait, np.maximum(_SMALLEST, t / 10)), np.maximum(t, 4))
    size = np.minimum(np.maximum(np.ceil(step * horizon), FEWEST), np.ceil(until * horizon - 1e-6) - n)
    first = min(max(round(_FIRST * horizon), 24), 100)
    size = np.where(n < first, np.maximum(first - n, FEWEST), np.maximum(size, 0))
    # The look at a pool's end is the most lenient, and one just before it would only take from its α.
    return np.where((size > 0) & (left < size + _REMNANT * horizon), left, size).astype(np.int64)


def above(limit: ArrayLike, value: ArrayLike, low: ArrayLike, high: ArrayLike, tail: ArrayLike) -> Values:
    """Return the z statistic of an estimate over a limit, under any design.

    The standard error is recovered from the confidence bound at `tail` on the limit's side.
    """
    gap = np.subtract(value, limit)
    margin = np.where(gap > 0, np.subtract(value, low), np.subtract(high, value))
    z: Values = gap / np.maximum(margin, 1e-9) * -ndtri(tail)
    return z


def assumed_judge(
    shares: Values, items: int, kappa: float, min_kappa: float, max_bias: float, horizon: float
) -> Values:
    """Return the drift, z / √n, of κ and of the tightest bias, for an unbiased judge of the given κ."""
    (shares, counted), n = verdict_shares(shares), ASSUMED_AT * horizon
    shares = np.add.reduceat(np.sort(shares)[::-1], np.arange(min(len(shares), CLASSES)))
    truth, scale = reference(shares, max(kappa, 0)), agreement.Scale(np.arange(len(shares), dtype=float))
    counts = (n * counted * shares * np.eye(len(shares)))[..., None] * truth
    weights = neyman(np.diag(shares), counts, scale, min_kappa)
    design = tabulated(shares * items * counted, n * counted * weights[:, None] * truth)
    biases = [(agreement.bias(design.table, code), max_bias, -1) for code in range(len(shares))]
    z = _z(design, [(agreement.kappa(design.table), min_kappa, 1), *biases])
    return np.array([z[0] / sqrt(n), z[1:].min() / sqrt(n)])


def assumed_proportion(share: float, least: float) -> Values:
    """Return the drift of a step that is right on `share` of the items, and must be on `least`."""
    design = tabulated([_MOST], [[100 * share, 100 * (1 - share)]])
    return _z(design, [(agreement.rate(design.table, 0), least, 1)]) / sqrt(100)


def _z(design: WeightedSample, limits: list[tuple[Ratio, float, int]]) -> Values:
    """Return the z statistic of each (statistic, limit, side). The side is 1 for a lower limit, else -1."""
    ratios, values, sides = zip(*limits, strict=True)
    estimate, low, high = (np.hstack(part) for part in zip(*design.bounds(ratios, [_NOMINAL]), strict=True))
    return np.asarray(sides * above(values, estimate, low, high, _NOMINAL))
