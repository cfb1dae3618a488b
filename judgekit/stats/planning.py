"""The group sequential design: adaptive wave sizes, stopping for futility, and forecasts of the sample size.

All of it works on z, the number of standard errors by which the statistic nearest to its limit lies inside
that limit. `spending` has the stopping boundaries. Before there is a label, z comes from a power analysis:
the expected sample of an assumed judge, put through `engine`.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterable
from math import ceil
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtri

from judgekit.stats import agreement
from judgekit.stats.allocation import moments, neyman, reference, toward_limit
from judgekit.stats.designs import WeightedSample, tabulated
from judgekit.stats.engine import TAIL, Mask, Ratio, Values
from judgekit.stats.spending import ADMIT, REJECT, InterimAnalysis, levels, reported

# Information time is counted in horizons. `benchmarks.labels` set _FIRST, _PACE, _END and _HOPE together with
# the boundaries: its part `saving` gives the mean sample size, and `errors` the error rates.
_FIRST = 1.4  # the first wave, which is enough to reject a poor judge
_SMALLEST = 0.7  # the smallest later wave
_FEWEST = 15  # the fewest labels in a wave, since each one interrupts a person
_PACE = 0.32  # a wave's share of the expected time to a decision; labels past the decision are wasted
_END = 25.0  # the maximum sample size
_HOPE = 1.02  # the futility rule allows the judge to be this many standard errors better than it looks
_RUNS = 2000  # Monte Carlo runs in a forecast
_OUT_OF_REACH = 100_000  # labels, beyond which no number is forecast
_NOMINAL = 0.005  # about the nominal level of the interim analysis that decides
_MOST = 1e9  # stands for an infinite pool, and caps a sample size
_CLASSES = 12  # rarer classes are merged into the last one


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
    return ceil(_END * horizon)


def next_wave(z: ArrayLike, n: ArrayLike, horizon: float, tried: int = 1) -> NDArray[np.int64]:
    """Return the size of the wave after `n` labels that decided nothing, or zero to stop.

    The design stops at its budget, or for futility: when even a judge `_HOPE` standard errors better (or
    worse) than the estimate would reach no boundary by then. A z of NaN is a statistic that is not defined
    yet.
    """
    z, n = np.asarray(z, float), np.asarray(n, float)
    t = np.maximum(n, 1) / horizon
    score = np.nan_to_num(z) * np.sqrt(t)
    waits, hopeful = [], np.isnan(z)
    for boundary, toward, count in ((ADMIT, score, tried), (REJECT, -score, 1)):
        soon, end = (boundary.threshold(at, at - 1, count) * np.sqrt(at) for at in (t + 1, _END))
        # The estimated drift is shrunk toward 1, that of the judge that defines the horizon. The boundary
        # itself recedes by about 0.45 in a unit of time.
        gain = np.maximum((toward + 2) / (t + 2) - 0.45, 0.25)
        waits.append((soon - 0.45 - toward) / gain)
        hopeful = hopeful | (toward + (toward / t + _HOPE / np.sqrt(t)) * (_END - t) > end)
    step = np.clip(_PACE * np.minimum(*waits), np.maximum(_SMALLEST, t / 10), np.maximum(t, 4))
    size = np.minimum(np.maximum(np.ceil(step * horizon), _FEWEST), budget(horizon) - n)
    first = np.clip(round(_FIRST * horizon), 24, 100)
    size = np.where(n < first, np.maximum(first - n, _FEWEST), np.maximum(size, 0) * hopeful)
    return np.asarray(size, np.int64)


class Runs(NamedTuple):
    """How each simulated run ended."""

    labels: Values
    waves: Values
    admitted: Mask
    rejected: Mask


def forecast(
    drift: Values, *, seen: int, n: int, due: int, horizon: float, most: int, tried: int = 1, seed: int = 0
) -> Runs:
    """Simulate the design from `n` answers up to `most`, with each limit's score as a Brownian motion.

    `drift` is z / √n for each limit. If it was estimated from `seen` labels, each run draws it from its
    posterior, so the share of runs that admit is the predictive power. `due` rows are drawn already, and are
    the first wave.
    """
    rng = np.random.default_rng(seed)
    score, labels = np.tile(drift * (n if seen else 0), (_RUNS, 1)), np.full(_RUNS, float(n))
    drift = drift + rng.standard_normal(score.shape) * (seen**-0.5 if seen else 0)
    runs = Runs(labels, np.zeros(_RUNS), np.zeros(_RUNS, bool), np.zeros(_RUNS, bool))
    going = np.arange(_RUNS)
    while len(going):
        before = labels[going]
        size = due or next_wave(score[going].min(1) / np.sqrt(np.maximum(before, 1)), before, horizon, tried)
        size, due = np.minimum(size, most - before), 0
        going, before, size = going[size > 0], before[size > 0], size[size > 0, None]
        noise = rng.standard_normal((len(going), score.shape[1]))
        score[going] += drift[going] * size + noise * np.sqrt(size)
        labels[going] += size[:, 0]
        runs.waves[going] += 1
        least = score[going].min(1) / np.sqrt(labels[going])
        times = labels[going] / horizon, before / horizon
        runs.admitted[going] = least > ADMIT.threshold(*times, tried)
        runs.rejected[going] = -least > REJECT.threshold(*times)
        going = going[~(runs.admitted | runs.rejected)[going]]
    return runs


def above(limit: ArrayLike, value: ArrayLike, low: ArrayLike, high: ArrayLike, tail: ArrayLike) -> Values:
    """Return the z statistic of an estimate over a limit, under any design.

    The standard error is recovered from the confidence bound at `tail` on the limit's side.
    """
    gap = np.subtract(value, limit)
    margin = np.where(gap > 0, np.subtract(value, low), np.subtract(high, value))
    z: Values = gap / np.maximum(margin, 1e-9) * -ndtri(tail)
    return z


def labels_needed(
    n: int, margins: Iterable[tuple[float, float, float]], looks: InterimAnalysis | None, *, admit: bool
) -> int | None:
    """Estimate the further labels until each (value, bound, limit) has its bound clear of the limit.

    Margins of error are taken to shrink as 1 / √n, and the result is None if the number is out of reach. In a
    sequential design, the nominal level is that of the look which will decide. While a wave is open, pass the
    reported bounds: the deciding ones lie too far out in the tails to be scaled.
    """
    growth = max((abs(value - bound) / max(abs(value - limit), 1e-9)) ** 2 for value, bound, limit in margins)
    total = n * growth
    if looks is not None and looks.answered and total < _OUT_OF_REACH:
        boundary, level = (ADMIT, levels(looks).admit) if admit else (REJECT, levels(looks).reject)
        now = -ndtri(reported(looks) if looks.open else level)
        for _ in range(4):
            end = max(total, looks.drawn) / looks.horizon
            total = n * growth * (float(boundary.threshold(end, 0.75 * end)) / now) ** 2
        total = max(total, n + looks.open)
    return max(ceil(total - n), 1) if total < _OUT_OF_REACH else None


def labels_for_width(
    width: float,
    n: int,
    now: float,
    between: float,
    looks: InterimAnalysis | None,
    tried: int,
    clearance: float,
) -> int | None:
    """Estimate the further labels, in one wave, for a reported interval of this width. None if none would do.

    With `n` labels, the part of the width that they narrow is `now`. `between` is the variance that they
    leave, of the verdicts' shares. The wave changes the interval's level, so the size is found by bisection.
    """
    variance = (now / 2 / ndtri(reported(looks, tried, clearance))) ** 2 * n

    def enough(more: int) -> bool:
        then = looks
        if looks is not None and more > looks.open:
            drawn = looks.answered + more
            then = InterimAnalysis(drawn, drawn, looks.drawn, looks.horizon)
        stricter = ndtri(levels(then, tried).admit) / ndtri(levels(looks, tried).admit)
        # The judge may be as poor as its deciding bound, so only the clearance beyond that grows.
        grown = max(clearance, (clearance - 1) * np.sqrt(1 + more / n))
        tail = reported(then, tried, float(grown / stricter))
        squares = ndtri(tail) ** 2 * variance / (n + more) + ndtri(TAIL) ** 2 * between
        return bool(2 * np.sqrt(squares) <= width)

    if enough(0):
        return 0
    return bisect_left(range(int(_MOST)), True, key=enough) if enough(int(_MOST)) else None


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


def assumed_judge(
    shares: Values, items: int, kappa: float, min_kappa: float, max_bias: float, horizon: float
) -> Assumed:
    """Assume an unbiased judge of the given κ whose verdicts have these shares (`allocation.reference`)."""
    shares, counted = verdict_shares(shares)
    shares = np.add.reduceat(np.sort(shares)[::-1], np.arange(min(len(shares), _CLASSES)))
    classes = np.arange(len(shares))
    truth, scale = reference(shares, max(kappa, 0)), agreement.Scale(classes.astype(float))

    def expected(n: float, aim: float | None) -> WeightedSample:
        counts = (n * shares * np.eye(len(shares)))[..., None] * truth
        weights = neyman(np.diag(shares), counts, scale, aim)
        return tabulated(shares * items * counted, n * weights[:, None] * truth)

    design = expected(8 * horizon * counted, min_kappa)
    limits = [(agreement.kappa(design.table), min_kappa, 1)]
    for code in classes[: 1 if len(classes) == 2 else None]:
        limits += [(agreement.bias(design.table, code), -side * max_bias, side) for side in (1, -1)]
    return Assumed(_z(design, limits) / np.sqrt(8 * horizon), lambda n: _width(expected(n * counted, None)))


def assumed_proportion(share: float, least: float) -> Assumed:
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
    estimate, low, high = (np.hstack(part) for part in zip(*design.bounds(ratios, [_NOMINAL]), strict=True))
    return np.asarray(sides * above(values, estimate, low, high, _NOMINAL))
