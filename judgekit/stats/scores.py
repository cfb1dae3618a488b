"""ROC analysis of a score against a binary label, with design weights."""

import numpy as np
from sklearn.metrics import roc_auc_score, roc_curve

from judgekit.stats import clustered, effects
from judgekit.stats.clustered import Effect
from judgekit.stats.engine import TAIL, Index, Values


def auroc(score: Values, positive: Values, weights: Values, group: Index, tail: float = TAIL) -> Effect:
    """Estimate the area under the ROC curve, with a cluster-robust interval.

    The area is (δ + 1) / 2 for Cliff's δ, so its influence function is half of δ's.
    """
    if np.ptp(positive) == 0:
        return clustered.UNDEFINED
    weights = weights / weights.sum()
    fit = effects.cliffs_delta(positive, score, weights)
    value = roc_auc_score(positive, score, sample_weight=weights)
    influence, leverage = weights * fit.influence[:, 0] / 2, weights * fit.pull[:, 0] ** 2
    return clustered.interval(value, influence, leverage, group, (0, 1), tail=tail)


def threshold(score: Values, positive: Values, weights: Values, max_bias: float) -> float | None:
    """Choose the threshold with the highest κ among those whose bias is within half of `max_bias`.

    If there is none, choose the least biased. The threshold is fitted to these labels, so its κ must be
    measured on a held-out set.
    """
    if np.ptp(positive) == 0 or np.ptp(score) == 0:
        return None
    false, true, cuts = roc_curve(positive, score, sample_weight=weights, drop_intermediate=False)
    rate = np.average(positive, weights=weights)
    called = (rate * true + (1 - rate) * false)[1:-1]
    kappa = 2 * rate * (1 - rate) * (true - false)[1:-1] / (called * (1 - rate) + rate * (1 - called))
    bias = np.abs(called - rate)
    best = 1 + int(np.argmax(np.where(bias <= max(max_bias / 2, bias.min()), kappa, -np.inf)))
    # The shortest number between the two scores, so that the threshold shown is the one that was tested.
    below, above = cuts[best + 1], cuts[best]
    rounded = (float(f"{(below + above) / 2:.{digits}g}") for digits in range(2, 17))
    return next((cut for cut in rounded if below < cut <= above), float(above))
