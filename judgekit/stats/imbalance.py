"""Tests that labels are missing at random within their strata, as far as another column can show it."""

import numpy as np
from scipy.special import chdtrc, ndtr, xlogy

from judgekit.stats.designs import distinct, too_many_empty
from judgekit.stats.engine import Codes, Mask, Values

FALSE_ALARMS = 0.001  # of a table in which only chance is at work


def imbalance(
    stratum: Codes, level: Codes, labelled: Mask, count: Values | None, effect: float
) -> tuple[float, float]:
    """Return the p-value and statistic of the G-test that `level` and `labelled` are independent by stratum.

    The statistic is divided by the design `effect` for the p-value, as in Rao and Scott's (1981) first-order
    correction. In a sample of whole clusters that is the number of labels in each.
    """
    levels = int(level.max()) + 1
    found, cell = distinct(stratum * levels + level, (int(stratum.max()) + 1) * levels)
    home = found // levels
    size, taken = np.bincount(cell, count), np.bincount(cell[labelled], minlength=len(found))
    fraction = (np.bincount(home, taken) / np.maximum(np.bincount(home, size), 1))[home]
    open_ = (fraction > 0) & (fraction < 1)
    size, taken, fraction = size[open_], taken[open_], fraction[open_]
    left = size - taken
    terms = xlogy(taken, taken / (size * fraction)) + xlogy(left, left / (size * (1 - fraction)))
    deviance = 2 * terms.sum()
    freedom = len(size) - len(np.unique(home[open_]))
    # Cells that expect one or two labels raise the mean of G by up to a sixth.
    return (float(chdtrc(freedom, deviance / effect / 1.15)), float(deviance)) if freedom > 0 else (1.0, 0.0)


def bunched(stratum: Codes, level: Codes, labelled: Mask, count: Values | None) -> bool:
    """Detect cluster sampling: far more pairs of labelled rows share a level than chance would give."""
    fraction = (np.bincount(stratum, labelled) / np.maximum(np.bincount(stratum, count), 1))[stratum]
    sizes = 1.0 if count is None else count
    expected = np.bincount(level, fraction * sizes)
    by_chance = (expected @ expected - (fraction**2 * sizes).sum()) / 2
    taken = np.bincount(level[labelled])
    deviation = np.sqrt(by_chance + (expected**3).sum() / 4)
    return bool(taken @ (taken - 1) / 2 > 1.5 * by_chance + 6 * deviation + 10)


def unreached(level: Codes, labelled: Mask, count: Values | None, effect: float) -> Mask:
    """Detect undercoverage: mark the levels without a label, if chance would have given them several."""
    size = np.bincount(level, count)
    expected = size * labelled.sum() / size.sum() / effect
    empty = (np.bincount(level[labelled], minlength=len(size)) == 0) & (size > 0)
    return np.asarray(empty & too_many_empty(expected, empty))


def is_lower(values: Values, part: Mask, effect: float = 1) -> bool:
    """Test whether a part's mean lies under that of a random part. Values that are NaN are left out."""
    known = ~np.isnan(values)
    values, part = values[known], part[known]
    if part.all() or not part.any() or not np.ptp(values):
        return False
    error = values.std(ddof=1) * np.sqrt(effect * (1 / part.sum() - 1 / len(part)))
    return bool(ndtr((values[part].mean() - values.mean()) / error) < FALSE_ALARMS)
