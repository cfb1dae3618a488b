"""The exact stratified test of whether something happens as often in a sample as in the rest of its pool."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.stats import hypergeom


class StratumCounts(NamedTuple):
    """One stratum's items and events: in all, and among the sampled ones."""

    items: int
    events: int
    sampled: int
    sampled_events: int


def p_value(strata: Iterable[StratumCounts]) -> float:
    """Return twice the smaller tail of the sample's events, were it drawn at random within each stratum.

    Their number is then a sum of hypergeometric counts, as in the exact Cochran-Mantel-Haenszel test.

    >>> round(p_value([StratumCounts(items=8, events=4, sampled=4, sampled_events=4)]), 4)  # 2 / 70
    0.0286
    """
    chances, seen = np.ones(1), 0
    for items, events, sampled, sampled_events in strata:
        if events and sampled:
            counts = np.arange(min(events, sampled) + 1)
            chances = np.convolve(chances, hypergeom.pmf(counts, items, events, sampled))
            seen += sampled_events
    return min(1.0, 2 * float(min(chances[: seen + 1].sum(), chances[seen:].sum())))
