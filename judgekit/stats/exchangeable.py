"""The exact stratified test of whether something happens as often in a sample as in the rest of its pool."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from typing import NamedTuple

import numpy as np
from scipy.stats import hypergeom


class StratumCounts(NamedTuple):
    """One stratum's items and events: in all, and among the sampled ones."""

    items: int
    events: int
    sampled: int
    sampled_events: int


def tally(items: Iterable[tuple[Hashable, bool, bool]]) -> list[StratumCounts]:
    """Count items, each given as its stratum, whether it was sampled, and whether the event befell it."""
    counts: dict[Hashable, Counter[tuple[bool, bool]]] = defaultdict(Counter)
    for stratum, sampled, event in items:
        counts[stratum][sampled, event] += 1
    return [
        StratumCounts(
            n.total(), n[True, True] + n[False, True], n[True, True] + n[True, False], n[True, True]
        )
        for n in counts.values()
    ]


def p_value(strata: Iterable[StratumCounts]) -> float:
    """Return twice the smaller tail of the sample's events, were it drawn at random within each stratum.

    Their number is then a sum of hypergeometric counts, as in the exact Cochran-Mantel-Haenszel test.

    >>> round(p_value([StratumCounts(items=8, events=4, sampled=4, sampled_events=4)]), 4)  # 2 / 70
    0.0286
    """
    return min(1.0, 2 * min(tails(strata)))


def tails(strata: Iterable[StratumCounts]) -> tuple[float, float]:
    """Return the chances that a random sample has at most, and at least, as many events as this one."""
    chances, seen = np.ones(1), 0
    for items, events, sampled, sampled_events in strata:
        if events and sampled:
            counts = np.arange(min(events, sampled) + 1)
            chances = np.convolve(chances, hypergeom.pmf(counts, items, events, sampled))
            seen += sampled_events
    return float(chances[: seen + 1].sum()), float(chances[seen:].sum())
