"""Neyman allocation of a wave's labels to the strata (Neyman 1934), adapted to the labels so far.

Arrays may have leading axes, for many simulated runs at once.
"""

import numpy as np
from numpy.typing import NDArray

from judgekit.stats import agreement
from judgekit.stats.agreement import Scale
from judgekit.stats.designs import tabulated
from judgekit.stats.engine import Index, Values

# The weights of two priors, each as a number of expected errors: of the reference judge in the estimate for a
# verdict, and of that estimate in the one for each of the verdict's strata.
_PRIOR = 1.0
_SHARED = 3.0
_TILT = 2 / 3  # the variance that governs a likelihood ratio lies this far from the truth toward the limit
_FEWEST = 2  # labels for each verdict, so that its variance can be estimated


def reference(shares: Values, kappa: float) -> Values:
    """Return P(label | verdict) as [verdict, label], for an unbiased judge of the given κ.

    That judge is right with probability κ, and otherwise guesses by the marginal `shares`.
    """
    return kappa * np.eye(len(shares)) + (1 - kappa) * shares


def neyman(pool: Values, counts: Values, scale: Scale, min_kappa: float | None) -> Values:
    """Return each stratum's share of the labels, proportional to its size times its standard deviation.

    `pool` counts items by [stratum, verdict], and `counts` labels by […, stratum, verdict, label].

    With `min_kappa`, the allocation maximises the power of the test of κ. The standard deviation is then that
    of the test's contrast, for a judge between the observed one and the nearest one under the null
    hypothesis, which is the hardest to rule out. Without it, the standard deviation is the label's own, which
    minimises the variance of the estimated rate or mean.
    """
    sizes, own = pool.sum(0), counts.sum(-3)
    shares = sizes / sizes.sum()
    prior = reference(0.999 * shares + 0.001 / len(shares), (1 + np.clip(min_kappa or 0.6, 0, 0.9)) / 2)
    guess = _shrunk(own, prior, _PRIOR)
    within = _shrunk(counts, guess[..., None, :, :], _SHARED)
    if min_kappa is None:
        points = scale.values[:, None] if scale.ordered else np.eye(len(shares))
        variance = (within @ points**2 - (within @ points) ** 2).sum(-1)
    else:
        ratio = agreement.kappa(tabulated(sizes, guess * 1e3, scale).table)
        contrast = np.nan_to_num(ratio.numerator - min_kappa * ratio.denominator).reshape(guess.shape)
        within = within * toward_limit(shares, guess, contrast)[..., None, :, :]
        variance = moments(within / within.sum(-1, keepdims=True), contrast[..., None, :, :])[1]
    weights: Values = np.sqrt(pool.sum(1) * (pool * (np.maximum(variance, 0) + 1e-12)).sum(-1))
    weights /= weights.sum(-1, keepdims=True)
    return weights


def toward_limit(shares: Values, labels: Values, contrast: Values) -> Values:
    """Return factors that tilt P(label | verdict) toward the null hypothesis of a zero mean `contrast`."""
    mean, variance = moments(labels, contrast)
    spread = np.sqrt(variance) + 1e-12
    drift = ((mean @ shares) / (spread @ shares))[..., None, None]
    return np.maximum(1 - _TILT * drift * (contrast - mean[..., None]) / spread[..., None], 0.5)


def _shrunk(counts: Values, prior: Values, errors: float) -> Values:
    """Return the posterior mean of the shares under a Dirichlet prior that is worth `errors` errors."""
    strength = errors / (1 - prior.max(-1, keepdims=True) + 1e-9)
    shares: Values = (counts + strength * prior) / (counts.sum(-1, keepdims=True) + strength)
    return shares


def moments(shares: Values, values: Values) -> tuple[Values, Values]:
    """Return the mean and the variance of a discrete distribution."""
    mean = (shares * values).sum(-1)
    return mean, (shares * (values - mean[..., None]) ** 2).sum(-1)


def apportion(
    n: Values, weights: Values, held: Values, left: Values, verdict: Index, start: Values
) -> NDArray[np.int64]:
    """Split `n` new labels among the strata, so that their totals come nearest to the `weights`.

    A stratum already has `held` labels, and can give no more than the items that it has `left`. Fractions are
    rounded by systematic sampling from a random `start` in [0, 1), so that a stratum too small for a whole
    label still has a positive inclusion probability.
    """
    n = np.minimum(n, left.sum(-1))[..., None]
    member = (verdict[:, None] == np.unique(verdict)).astype(float)
    lacking = np.maximum(_FEWEST - held @ member, 0) / np.maximum(left @ member, 1)
    least = left * (np.minimum(lacking, 1) @ member.T)
    least *= np.minimum(1, n / np.maximum(1.5 * least.sum(-1, keepdims=True), 1e-9))

    # Bisect on the logarithm of the factor that scales the weights to quotas which sum to n.
    low, high = np.full(n.shape, -10.0), np.full(n.shape, 60.0)
    for _ in range(40):
        middle = (low + high) / 2
        short = np.clip(np.exp(middle) * weights - held, least, left).sum(-1, keepdims=True) < n
        low, high = np.where(short, middle, low), np.where(short, high, middle)
    quota = np.clip(np.exp(high) * weights - held, least, left)
    whole = np.floor(quota)
    remainder = n - whole.sum(-1, keepdims=True)
    ends = np.minimum(np.floor((quota - whole).cumsum(-1) + start[..., None]), remainder)
    return np.asarray(whole + np.diff(ends, axis=-1, prepend=0), np.int64)
