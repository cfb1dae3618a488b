"""Calibration on a second signal: auxiliary variables, known for the whole pool, that predict the label.

The labelled rows are reweighted until their means of the signal approach the pool's. This is the generalised
regression (GREG) estimator with a ridge penalty (ridge calibration: Chambers 1996). Leave-one-out
cross-validation chooses the penalty and gives the variance, and the signal is used only if it lowers the
held-out loss significantly.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from judgekit.stats.engine import Index, Values

_PENALTIES = np.geomspace(1, 1000, 7)  # ridge penalties, in labels
_OWN_SLOPE = 0.5  # the scale of the signal's interaction with the verdict, relative to its main effect
_CLEAR = 1.645  # the z of a one-sided test at 5%


@dataclass(frozen=True)
class Calibration:
    """Calibrated weights, and the ridge regression behind them as a singular value decomposition."""

    part: Values
    """Each labelled row's new share of its stratum."""
    root: Values  # the square roots of the rows' weights
    basis: Values  # the left singular vectors
    shrink: Values  # the ridge's factor on each
    stretch: Values  # 1 / (1 - leverage), which turns a residual into its leave-one-out residual
    sampled: float
    """The sampling fraction. This share of the variance that the signal explains remains in the estimate."""

    def residuals(self, deviations: Values) -> Values:
        """Return the leave-one-out residuals of values that are centred on their strata's means."""
        fitted = self.basis @ (self.shrink * (self.basis.T @ (self.root * deviations))) / self.root
        return (deviations - fitted) * self.stretch


def calibrate(
    columns: Iterable[tuple[Values, Values]],
    target: Values,
    stratum: Index,
    block: Index,
    part: Values,
    pool: Values,
) -> Calibration | None:
    """Calibrate the weights, or return None if the signal does not help to predict `target`.

    Each of the `columns` is a pair: its totals over the pool by stratum, and its values on the labelled rows.
    `part` is each such row's share of its stratum, and `pool` the size of each stratum.
    """
    n, share = len(stratum), pool / pool.sum()
    weight = part * share[stratum]

    def means(values: Values) -> Values:
        return np.bincount(stratum, part * values, len(pool)).astype(float)

    centred, gaps = [], []
    for sums, values in columns:
        own = means(values)
        deviations, gap = values - own[stratum], (sums / np.maximum(pool, 1e-300) - own)[stratum]
        spread = np.sqrt(weight @ deviations**2)
        # Where the pool lies far from the labelled rows, the fit would be extrapolation.
        if spread > 1e-9 * np.abs(values).max() and abs(weight @ gap) < spread * max(1, 5 / n**0.5):
            centred.append(deviations / spread)
            gaps.append(gap / spread)
    if not centred or n < 20:
        return None
    blocks = [np.ones(n), *(_OWN_SLOPE * (block == one) for one in np.unique(block))]
    x = np.hstack([np.column_stack(centred) * mask[:, None] for mask in blocks])
    gap = np.hstack([np.column_stack(gaps) * mask[:, None] for mask in blocks])
    root = np.sqrt(weight * n / weight.sum())
    basis, size, turn = np.linalg.svd(x * root[:, None], full_matrices=False)
    y = np.column_stack([column - means(column)[stratum] for column in target.T])
    plain = ((weight[:, None] * y) ** 2).sum(1)

    def with_penalty(penalty: float) -> tuple[Values, Calibration]:
        shrink = size**2 / (size**2 + penalty)
        change = root * (basis @ (size / (size**2 + penalty) * (turn @ (weight @ gap))))
        new = np.maximum(weight + change, 0)
        new /= np.bincount(stratum, new)[stratum]
        leverage = basis**2 @ shrink / np.maximum(1 - part, 1e-9)
        fit = Calibration(new, root, basis, shrink, 1 / np.maximum(1 - leverage, 0.05), n / pool.sum())
        return sum((weight * fit.residuals(column)) ** 2 for column in y.T) + np.zeros(n), fit

    loss, best = min(map(with_penalty, _PENALTIES), key=lambda tried: tried[0].sum())
    gain = plain - loss
    return best if gain.sum() > _CLEAR * gain.std() * n**0.5 else None
