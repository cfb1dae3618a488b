"""How large the next wave is, when the plan is spent, and how many labels a decision will take.

All of it works on z: how many standard errors the figure nearest to its limit lies inside it.
"""

from collections.abc import Iterable
from math import ceil
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtri

from judgekit.stats.allocation import moments, reference, toward_limit
from judgekit.stats.engine import TAIL, Values
from judgekit.stats.spending import ADMIT, REJECT, InterimAnalysis, levels

# Times are in horizons.
_FIRST = 1.4  # enough to reject a poor judge
_SMALLEST = 0.7
_FEWEST = 15  # labels in a wave: each wave is an errand for a person
_PACE = 0.32  # a wave covers this share of the expected way to a decision, since labels past it are wasted
_END = 25.0
_HOPE = 1.02  # standard errors by which the judge is allowed to be better than it looks
_RUNS = 2000
_OUT_OF_REACH = 100_000  # labels


def horizon(shares: ArrayLike, *, min_kappa: float = 0.6, max_bias: float = 0.1) -> float:
    """The plan's unit of time, which follows from the verdicts' shares and the policy, before any label.

    It is the number of labels at which a judge halfway between the limit and perfect stands one standard
    error inside the limits. Items outside the `shares` take labels too, and so lengthen it.

    >>> [round(horizon([1 - rate, rate])) for rate in (0.5, 0.9, 0.97)]
    [17, 26, 63]
    """
    share, counted = verdict_shares(shares)
    least = min(min_kappa, 0.99)
    halfway = reference(share, (1 + max(least, 0)) / 2)
    # κ is over the limit where this has a mean above zero.
    contrast = np.eye(len(share)) - (1 - least) * share - least
    near = halfway * toward_limit(share, halfway, contrast)
    spread = np.sqrt(moments(near / near.sum(1, keepdims=True), contrast)[1])
    for_kappa = share @ spread / (share @ moments(halfway, contrast)[0])
    for_bias = (share @ np.sqrt(halfway * (1 - halfway))).max() / max(max_bias, 1e-3)
    # Two limits that are about as tight take longer than either alone.
    return float(np.clip(np.hypot(for_kappa**2, for_bias**2) / counted, 10, 1000))


def verdict_shares(shares: ArrayLike) -> tuple[Values, float]:
    """The shares of the verdicts that occur, adding up to one, and their part of the pool.

    Where there are not two verdicts, there is nothing to go by, and an even pair stands in.
    """
    share = np.asarray(shares, float)
    if np.count_nonzero(share) < 2:
        return np.array([0.5, 0.5]), 1.0
    return share[share > 0] / share.sum(), float(share.sum())


def budget(horizon: float) -> int:
    """The most labels that the plan calls for."""
    return ceil(_END * horizon)


def next_wave(z: ArrayLike, n: ArrayLike, horizon: float, tried: int = 1) -> NDArray[np.int64]:
    """The size of the wave after `n` labels that decided nothing; zero once the plan is spent.

    It is spent at its budget, or when even a judge well better (or worse) than this one looks would not be
    decided by then. A z of NaN is a figure that is not defined yet.
    """
    z, n = np.asarray(z, float), np.asarray(n, float)
    t = np.maximum(n, 1) / horizon
    score = np.nan_to_num(z) * np.sqrt(t)
    waits, hopeful = [], np.isnan(z)
    for boundary, toward, count in ((ADMIT, score, tried), (REJECT, -score, 1)):
        soon, end = (boundary.threshold(at, at - 1, count) * np.sqrt(at) for at in (t + 1, _END))
        # The drift so far is shrunk toward the halfway judge's. The boundary recedes at about half that.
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
    admitted: NDArray[np.bool_]
    rejected: NDArray[np.bool_]


def forecast(
    drift: Values, *, seen: int, n: int, due: int, horizon: float, most: int, tried: int = 1, seed: int = 0
) -> Runs:
    """Run the plan on from `n` answers, with each limit's score as a Brownian motion, up to `most` labels.

    `drift` is each z over the root of the labels. If it was measured on `seen` labels, it is uncertain.
    `due` rows are drawn already, and come first.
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
        score[going] += drift[going] * size + rng.standard_normal((len(going), score.shape[1])) * np.sqrt(
            size
        )
        labels[going] += size[:, 0]
        runs.waves[going] += 1
        least, times = (
            score[going].min(1) / np.sqrt(labels[going]),
            (labels[going] / horizon, before / horizon),
        )
        runs.admitted[going] = least > ADMIT.threshold(*times, tried)
        runs.rejected[going] = -least > REJECT.threshold(*times)
        going = going[~(runs.admitted | runs.rejected)[going]]
    return runs


def above(limit: float, value: ArrayLike, low: ArrayLike, high: ArrayLike, tail: ArrayLike) -> Values:
    """The z of a figure over a limit, read off the bound at `tail` that faces it, whatever the design."""
    gap = np.subtract(value, limit)
    margin = np.where(gap > 0, np.subtract(value, low), np.subtract(high, value))
    z: Values = gap / np.maximum(margin, 1e-9) * -ndtri(tail)
    return z


def labels_needed(
    n: int, margins: Iterable[tuple[float, float, float]], looks: InterimAnalysis | None, *, admit: bool
) -> int | None:
    """More labels until each (value, bound, limit) has its bound on the value's side; None if out of reach.

    In waves, the bound will then be at another level than now. While a wave is open, give the 95% bounds:
    the deciding ones lie too far out to be scaled.
    """
    growth = max((abs(value - bound) / max(abs(value - limit), 1e-9)) ** 2 for value, bound, limit in margins)
    total = n * growth
    if looks is not None and looks.answered and total < _OUT_OF_REACH:
        boundary, now = ADMIT if admit else REJECT, -ndtri(TAIL if looks.open else levels(looks)[not admit])
        for _ in range(4):
            end = max(total, looks.drawn) / looks.horizon
            total = n * growth * (float(boundary.threshold(end, 0.75 * end)) / now) ** 2
        total = max(total, n + looks.open)
    return max(ceil(total - n), 1) if total < _OUT_OF_REACH else None
