"""A test for distribution shift between a batch of new items and the pool before it."""

import numpy as np

from judgekit.stats.engine import Mask, Values

_Z = 3.3  # two-sided 0.1% for a category: every batch is tested on several, and a false alarm costs labels
_SHIFT = 0.05  # the least change in a share that matters in practice


def moved(old: Values, new: Values, *, clustered: bool) -> Mask:
    """Mark the categories whose share has changed both significantly and by enough to matter.

    `old` and `new` count items by [cluster, category]. The test is the two-proportion z-test, with the design
    effect that the old pool's intraclass correlation gives. Enough to matter is five points, or a factor of
    two.
    """
    before, after = old.sum(0) / old.sum(), new.sum(0) / new.sum()
    pooled = (old.sum(0) + new.sum(0)) / (old.sum() + new.sum())
    correlation = _intraclass(old, before) if clustered else np.zeros_like(before)
    variance = pooled * (1 - pooled) * (_inverse_size(old, correlation) + _inverse_size(new, correlation))
    # Half an item of continuity correction keeps a handful of new items from raising an alarm.
    real = np.abs(after - before) - 0.5 / new.sum() > _Z * np.sqrt(variance)
    doubled = np.maximum(before, after) > 2 * np.minimum(before, after)
    return np.asarray(real & ((np.abs(after - before) > _SHIFT) | doubled))


def _intraclass(counts: Values, share: Values) -> Values:
    """Estimate each category's intraclass correlation by the method of moments."""
    sizes, spread = counts.sum(1, keepdims=True), share * (1 - share)
    excess = ((counts - sizes * share) ** 2).sum(0) - sizes.sum() * spread
    pairs = (sizes * (sizes - 1)).sum() * spread
    return np.asarray(np.divide(excess, pairs, out=np.zeros_like(share), where=pairs > 0).clip(0, 1))


def _inverse_size(counts: Values, correlation: Values) -> Values:
    """Return one over the effective sample size."""
    sizes = counts.sum(1)
    return np.asarray((correlation * (sizes**2).sum() + (1 - correlation) * sizes.sum()) / sizes.sum() ** 2)
