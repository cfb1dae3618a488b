"""The design effect (Kish 1965): the variance of an estimate, relative to that with independent items.

Clusters raise it, by the cluster-robust sandwich variance (Liang and Zeger 1986). Calibration on a second
signal lowers it. `engine` divides its counts by the design effect, which gives effective sample sizes.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy  # loads `special` on first use, which spares some commands 0.1 s

from judgekit.stats.engine import Codes, Index, Inflation, Strata, Values
from judgekit.stats.signal import Calibration

# A sample with few errors also shows little clustering, so its interval would be narrowest just when the
# estimate flatters the judge. The design effect is therefore shrunk toward a prior worth this many errors.
_UNSEEN_ERRORS = 1.5
# The prior is the cluster size to this power: an intraclass correlation of a third in clusters of ten, and
# less in larger ones, since the ends of a long session have little in common.
# `benchmarks.coverage` measures the coverage that the two give, on equal and on very unequal clusters.
_UNSEEN_POWER = 0.6
# In the intraclass correlation, a pair of items is weighted by its cluster's size to minus this power, times
# the share of the pool that is labelled: with fewer labels the prior above suffices.
# Set by the same benchmark.
_EVEN_POWER = 0.75
_RARE = 0.1  # the least common verdicts are rare, up to this share of the pool together


class Members(NamedTuple):
    """Rows, each with its stratum, share of the pool, cluster (-1 for none) and count of items."""

    stratum: Index
    weight: Values
    group: Codes | None
    size: Values | float = 1.0


@dataclass(frozen=True)
class Dependence:
    """The design effect of any contrast over a sample's cells. It is an `engine.Inflation`."""

    labelled: Members
    pool: Members
    cell: Index
    """The cell of each labelled row."""
    strata: Strata
    fit: Calibration | None

    @cached_property
    def _groups(self) -> tuple[float, float]:
        """Kish's mean cluster size among the labels, and the effective number of clusters."""
        group, weight = self.labelled.group, self.labelled.weight
        assert group is not None
        alone = weight[group < 0] ** 2
        sums, squares = (np.bincount(group + 1, w)[1:] for w in (weight, weight**2))
        total = squares.sum() + alone.sum()
        return ((sums**2).sum() + alone.sum()) / total, total**2 / ((squares**2).sum() + (alone**2).sum())

    @cached_property
    def _block_sizes(self) -> Values:
        """For each stratum of a rare verdict, Kish's mean cluster size among its labels; else infinity."""
        labelled, block = self.labelled, self.strata.block
        assert labelled.group is not None
        own, blocks = block[labelled.stratum], int(block.max()) + 1
        cluster = np.where(labelled.group >= 0, labelled.group + len(own), np.arange(len(own)))
        found, place = np.unique(cluster * blocks + own, return_inverse=True)
        together = np.bincount(found % blocks, np.bincount(place, labelled.weight) ** 2, blocks)
        apart = np.bincount(own, labelled.weight**2, blocks)
        shares = np.bincount(block, self.strata.share)
        rare = (shares <= shares[:, None]) @ shares <= _RARE
        sizes: Values = np.where(rare & (apart > 0), together / np.maximum(apart, 1e-300), np.inf)[block]
        return sizes

    def _of_shares(self, cells: Values) -> tuple[Values, Values]:
        """Return each stratum's mean of a value, and each pool row's influence through the shares."""
        strata, pool = self.strata, self.pool
        means = np.bincount(strata.stratum, strata.mass * cells).astype(float)
        return means, pool.weight * (means - strata.share @ means)[pool.stratum]

    def __call__(
        self, contrast: Values, denominator: Values, tails: Values, share_tails: Values
    ) -> tuple[Values, Values]:
        """Return the design effects at each tail probability, with the correction for Student's t."""
        labelled, pool, strata = self.labelled, self.pool, self.strata
        means, shares = self._of_shares(contrast)
        deviations = contrast[self.cell] - means[labelled.stratum]
        influence = labelled.weight * deviations
        of_shares = (shares**2 / pool.size).sum()
        flat = influence @ influence + of_shares
        starts = np.flatnonzero(np.diff(strata.stratum, prepend=-1))
        reach = np.maximum.reduceat(contrast, starts) - np.minimum.reduceat(contrast, starts)
        one_error = labelled.weight**3 @ reach[labelled.stratum] ** 2 / labelled.weight.sum()

        def everywhere(effect: float) -> tuple[Values, Values]:
            return np.full((len(tails), len(means)), effect), np.full(len(tails), effect)

        if not flat + one_error > 0:
            return everywhere(1.0)
        factor: float = 1.0
        if self.fit is not None:
            influence = self.fit.part * strata.share[labelled.stratum] * self.fit.residuals(deviations)
            left = influence @ influence + of_shares
            factor = (left + max(flat - left, 0) * self.fit.sampled + one_error) / (flat + one_error)
            flat = left
        if labelled.group is None or pool.group is None:
            return everywhere(factor)

        size, groups = self._groups
        if groups < 1.01 and size > 1.01:
            return everywhere(factor * 1e9)  # one cluster says nothing of the variance between clusters
        length = int(pool.group.max()) + 2
        totals = np.bincount(labelled.group + 1, influence, length)
        totals = totals + np.bincount(pool.group + 1, shares, length)
        robust = totals[1:] @ totals[1:] + influence**2 @ (labelled.group < 0)
        robust += (shares**2 / pool.size) @ (pool.group < 0)
        # Satterthwaite's degrees of freedom: they are fewer where a few clusters make most of the variance.
        squares = totals[1:] ** 2
        kurtosis = groups * (squares @ squares) / max(squares.sum() ** 2, 1e-300)
        # The small-sample corrections vanish as the cluster size approaches one.
        freedom = max((groups - 1) * 2 / max(kurtosis - 1, 2), 1) / max(1 - 1 / size, 1e-9)
        unseen = _UNSEEN_ERRORS * one_error
        robust *= 1 + (1 - 1 / size) / max(groups - 1, 1)
        robust *= max(_understated(labelled, influence, pool, shares), 1)

        def inflated(prior: Values | float, at: Values) -> Values:
            prior = np.minimum(prior, size**_UNSEEN_POWER)
            effect = np.maximum((robust + unseen * prior) / (flat + unseen), 1)
            # Student's t applies to the estimated part of the variance, and not to the prior's part.
            student = (scipy.special.stdtrit(freedom, at) / scipy.special.ndtri(at)) ** 2
            inflation: Values = factor * effect * (flat * student + unseen) / (flat + unseen)
            return inflation

        # A rare verdict that is spread over many clusters cannot be as clustered as the others: neither its
        # unseen errors, nor its share, on which a denominator such as κ's then rests.
        spread, rare = self._of_shares(denominator)[1], np.isfinite(self._block_sizes)[pool.stratum]
        rests = np.ptp(denominator) > 1e-9 and np.sign(rare - 0.5) @ (spread**2 / pool.size) > 0
        of_denominator = _design_effect(pool, spread) if rests else np.inf
        return inflated(self._block_sizes, tails[:, None]), inflated(of_denominator, share_tails)


def multiway(first: Dependence, ways: Sequence[tuple[Codes, Codes]]) -> Inflation:
    """Add what each crossing way of clustering adds to the variance of independent items.

    A way gives the clusters of the labelled rows and of the pool. This is multiway clustering, without the
    rebate for pairs of rows that share several clusters, so it errs on the wide side.
    """
    if not ways:
        return first

    def by(labelled: Codes | None, pool: Codes | None) -> Dependence:
        return replace(
            first, labelled=first.labelled._replace(group=labelled), pool=first.pool._replace(group=pool)
        )

    independent, others = by(None, None), [by(*way) for way in ways]

    def inflation(*given: Values) -> tuple[Values, Values]:
        (labels, shares), (flat_labels, flat_shares) = first(*given), independent(*given)
        for of_labels, of_shares in (other(*given) for other in others):
            labels, shares = labels + of_labels - flat_labels, shares + of_shares - flat_shares
        return labels, shares

    return inflation


def _sums(rows: Members, influence: Values) -> tuple[Values, Values, Values, Values]:
    """Return by cluster: the influence's sum and sum of squares, the pairs of items, and the items.

    Pairs and items count by their weights. The first entry is of the rows that have no cluster.
    """
    assert rows.group is not None
    total, squares, weight, items = (
        np.bincount(rows.group + 1, each).astype(float)
        for each in (influence, influence**2 / rows.size, rows.weight, rows.weight**2 / rows.size)
    )
    total[0], weight[0] = np.sqrt(squares[0]), np.sqrt(items[0])
    return total, squares, weight**2 - items, items


def _design_effect(rows: Members, influence: Values) -> float:
    """Return the sandwich variance of a sum over that with independent items; infinity if nothing varies."""
    total, squares, _, _ = _sums(rows, influence)
    return float(total @ total / squares.sum()) if squares.sum() > 1e-30 else np.inf


def _understated(labelled: Members, influence: Values, pool: Members, shares: Values) -> float:
    """Return the variance that the intraclass correlation of all clusters implies, over the sandwich's.

    With unequal clusters, the sandwich rests on the few largest, and is too small whenever those happen to be
    ordinary. Here a pair of items counts for less in a larger cluster, and the correlation goes into Kish's
    1 + (m - 1) ρ. With equal clusters the result is one.
    """
    power = _EVEN_POWER * len(influence) / np.broadcast_to(pool.size, len(shares)).sum()
    modelled = sandwich = 0.0
    for rows, terms in ((labelled, influence), (pool, shares)):
        total, squares, pairs, items = _sums(rows, terms)
        counts = np.divide(items, pairs, out=np.zeros(len(pairs)), where=pairs > 1e-9 * items) ** power
        covariance = float(counts @ (total**2 - squares) / max(counts @ pairs, 1e-300))
        modelled += squares.sum() + covariance * pairs.sum()
        sandwich += float(total @ total)
    return modelled / sandwich if sandwich > 0 else 1.0
