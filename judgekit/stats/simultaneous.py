"""Intervals that hold together: for all differences between systems, and for their ranks."""

from functools import cache

import numpy as np
import scipy

from judgekit.stats.engine import TAIL, Index, Values


@cache
def tukey_tail(systems: int) -> float:
    """Return the normal tail at which the intervals of all pairwise differences cover together in 95%.

    This is the Tukey-Kramer method, from the distribution of the range of independent normal variables.

    >>> [round(-float(scipy.special.ndtri(tukey_tail(k))) * 2**0.5, 2) for k in (2, 3, 6)]
    [2.77, 3.31, 4.03]
    """
    if systems <= 2:
        return TAIL
    least, step = np.linspace(-8, 8, 321, retstep=True)
    ranges = np.linspace(2.5, 8, 551)
    within = scipy.special.ndtr(least + ranges[:, None]) - scipy.special.ndtr(least)
    covered = systems * within ** (systems - 1) @ np.exp(-(least**2) / 2) * step / np.sqrt(2 * np.pi)
    return float(scipy.special.ndtr(-np.interp(1 - 2 * TAIL, covered, ranges) / np.sqrt(2)))


def rank_intervals(low: Values) -> tuple[Index, Index]:
    """Return each system's best and worst rank, from simultaneous lower bounds of row minus column.

    A system ranks below all that are clearly above it, and above all that are clearly below it.

    >>> [ranks.tolist() for ranks in rank_intervals(np.array([[0, -1, 2], [-3, 0, -1], [-6, -5, 0]]))]
    [[1, 1, 2], [2, 3, 3]]
    """
    above = low > 0
    return 1 + above.sum(0), len(low) - above.sum(1)
