"""The design effect (Kish 1965): the variance of an estimate, relative to that with independent items.

Clusters raise it, by the cluster-robust sandwich variance (Liang and Zeger 1986). Calibration on a second
signal lowers it. `engine` divides its counts by the design effect, which gives effective sample sizes.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy  # loads `special` on first use, which spares some commands 0.1 s

from judgekit.stats.engine import Codes, Index, Strata, Values
from judgekit.stats.signal import Calibration

# A sample with few errors also shows little clustering, so its interval would be narrowest just when the
# estimate flatters the judge. The design effect is therefore shrunk toward a prior worth this many errors.
_UNSEEN_ERRORS = 1.5
# The prior is the cluster size to this power: an intraclass correlation of a third in clusters of ten, and
# less in larger ones, since the ends of a long session have little in common.
# `benchmarks.coverage` measures the coverage that the two give, on equal and on very unequal clusters.
_UNSEEN_POWER = 0.6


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

    def __call__(self, contrast: Values, tails: Values) -> Values:
        """Return the design effect at each tail probability, with the correction for Student's t."""
        labelled, pool, strata = self.labelled, self.pool, self.strata
        means = np.bincount(strata.stratum, strata.mass * contrast)
        deviations = contrast[self.cell] - means[labelled.stratum]
        influence = labelled.weight * deviations
        shares = pool.weight * (means - strata.share @ means)[pool.stratum]
        of_shares = (shares**2 / pool.size).sum()
        flat = influence @ influence + of_shares
        starts = np.flatnonzero(np.diff(strata.stratum, prepend=-1))
        reach = np.maximum.reduceat(contrast, starts) - np.minimum.reduceat(contrast, starts)
        one_error = labelled.weight**3 @ reach[labelled.stratum] ** 2 / labelled.weight.sum()
        if not flat + one_error > 0:
            return np.ones_like(tails)

        factor = np.ones_like(tails)
        if self.fit is not None:
            influence = self.fit.part * strata.share[labelled.stratum] * self.fit.residuals(deviations)
            left = influence @ influence + of_shares
            factor *= (left + max(flat - left, 0) * self.fit.sampled + one_error) / (flat + one_error)
            flat = left
        if labelled.group is None or pool.group is None:
            return factor

        size, groups = self._groups
        if groups < 1.01 and size > 1.01:
            return factor * 1e9  # one cluster says nothing of the variance between clusters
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
        effect = (robust + unseen * size**_UNSEEN_POWER) / (flat + unseen)
        # Student's t applies to the estimated part of the variance, and not to the prior's part.
        student = (scipy.special.stdtrit(freedom, tails) / scipy.special.ndtri(tails)) ** 2
        inflation: Values = factor * max(effect, 1) * (flat * student + unseen) / (flat + unseen)
        return inflation
