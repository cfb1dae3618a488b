"""Effect sizes and regressions on weighted rows, each with its empirical influence function.

Weights sum to one and may be negative, which is how labels correct verdicts (see `corrected`).
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from judgekit.stats.engine import Index, Values


class Fit(NamedTuple):
    """Estimates and their linearisation. Arrays have a column for each term, and an undefined term is NaN."""

    value: Values
    influence: Values
    """The derivative of the estimate in each row's weight."""
    pull: Values
    """Its derivative in each row's outcome. The square is the row's leverage, up to a constant factor."""
    limits: tuple[float, float] | None = None


def linear(x: Values, y: Values, weights: Values) -> Fit:
    """Fit weighted least squares. `x` has a column for each term, the intercept included."""
    pull = _solved(x, weights)
    value = (weights * y) @ pull
    return Fit(value, pull * (y - x @ value)[:, None], pull)


def difference(side: Values, y: Values, weights: Values) -> Fit:
    """Estimate the mean of the rows where `side` is 1, minus that of the rows where it is 0."""
    fit = linear(np.column_stack([side, np.ones_like(side)]), y, weights)
    return Fit(fit.value[:1], fit.influence[:, :1], fit.pull[:, :1])


def logistic(x: Values, y: Values, weights: Values) -> Fit:
    """Fit a logistic regression by damped Newton steps. It is undefined under perfect separation."""
    value = np.zeros(x.shape[1])
    for _ in range(50):
        fitted = expit(x @ value)
        pull = _solved(x, weights * fitted * (1 - fitted))
        step = (weights * (y - fitted)) @ pull
        reach = np.abs(x @ step).max()
        if not reach > 1e-9:
            deviation = np.sqrt(fitted * (1 - fitted))
            return Fit(value + step, pull * (y - fitted)[:, None], pull * deviation[:, None])
        value = value + step * min(1, 10 / reach)
    return Fit(value * np.nan, x * np.nan, x * np.nan)


def _solved(x: Values, weights: Values) -> Values:
    """Return X (X'WX)⁻¹, or NaN where the terms are collinear."""
    gram = x.T @ (x * weights[:, None])
    size = np.sqrt(np.abs(np.diag(gram)))
    if not (size > 0).all():
        return x * np.nan
    scaled = gram / size / size[:, None]
    if np.linalg.eigvalsh(scaled)[0] < 1e-13:
        return x * np.nan
    solved: Values = (x / size) @ np.linalg.inv(scaled) / size
    return solved


def cliffs_delta(side: Values, y: Values, weights: Values) -> Fit:
    """Estimate Cliff's δ (1993), P(a > b) - P(a < b), for a from the rows where `side` is 1 and b from 0."""
    first, second = side / (weights @ side), (1 - side) / (weights @ (1 - side))
    order = np.unique(y, return_inverse=True)[1]
    above, below = 2 * _ranks(order, weights * second) - 1, 1 - 2 * _ranks(order, weights * first)
    value = (weights * first) @ above
    influence = first * (above - value) + second * (below - value)
    return Fit(np.array([value]), influence[:, None], (first - second)[:, None], (-1, 1))


def spearman(x: Values, y: Values, weights: Values) -> Fit:
    """Estimate Spearman's ρ from mid-ranks. A row's influence includes its effect on the others' ranks."""
    orders = [np.unique(one, return_inverse=True)[1] for one in (x, y)]
    a, b = (_ranks(order, weights) - 0.5 for order in orders)

    def moment(u: Values, v: Values, of_u: int, of_v: int) -> tuple[float, Values]:
        moved = -_ranks(orders[of_u], weights * v) - _ranks(orders[of_v], weights * u) + u * v
        return float(weights @ (u * v)), moved - weights @ moved

    (ab, on_ab), (aa, on_aa), (bb, on_bb) = moment(a, b, 0, 1), moment(a, a, 0, 0), moment(b, b, 1, 1)
    scale = np.sqrt(aa * bb) if min(aa, bb) > 1e-14 else np.nan
    value = ab / scale
    influence = on_ab / scale - value / 2 * (on_aa / aa + on_bb / bb)
    return Fit(np.array([value]), influence[:, None], np.hypot(a / aa**0.5, b / bb**0.5)[:, None], (-1, 1))


def _ranks(order: Index, weights: Values) -> Values:
    """Return mid-ranks: the weight below each row, plus half of the weight tied with it."""
    tied = np.bincount(order, weights)
    ranks: Values = (tied.cumsum() - tied / 2)[order]
    return ranks
