"""Items on which the raters are tied, each counted as an equal part of every tied label.

An estimate then has the expectation that one rater, chosen by lot, would give, with less variance
(Rao-Blackwellisation). Leaving such items out would flatter a judge that errs where people differ.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from judgekit.stats.engine import Codes, Index, Ratio, Values


@dataclass(frozen=True)
class TiedCells:
    """The sampled cells: those of a contingency table, and one for each combination of tied labels."""

    members: Index
    """For each sampled cell, the table's cells that it is the mean of, padded with -1. Sorted by stratum."""
    place: Index
    """The sampled cell of each of the table's cells, and then of each tied item."""

    @classmethod
    def of(cls, stratum: Index, tied: Index) -> Self:
        """Build them from the stratum of each of the table's cells, and each tied item's padded cells."""
        kinds, kind = np.unique(np.sort(tied, 1)[:, ::-1], axis=0, return_inverse=True)
        single = np.full((len(stratum), tied.shape[1]), -1)
        single[:, 0] = np.arange(len(stratum))
        members = np.vstack([single, kinds])
        order = np.argsort(stratum[members[:, 0]], stable=True)
        return cls(members[order], np.argsort(order)[np.append(single[:, 0], len(stratum) + kind.ravel())])

    def lift(self, ratio: Ratio) -> Ratio:
        """Restate a statistic of the table's cells as one of the sampled cells."""
        top, bottom = (mean_over(self.members, cells) for cells in (ratio.numerator, ratio.denominator))
        return ratio._replace(numerator=top, denominator=bottom)

    def divide(self, amounts: Values) -> Values:
        """Divide each sampled cell's weight or count equally among the table's cells."""
        given = self.members >= 0
        parts = np.repeat(amounts / given.sum(1), given.sum(1))
        return np.bincount(self.members[given], parts).astype(float)


def mean_over(codes: Codes, values: Values) -> Values:
    """Return the mean value of each row's codes, which are padded with -1. It is 0 where there are none."""
    given = codes >= 0
    means: Values = np.where(given, values[codes], 0).sum(1) / np.maximum(given.sum(1), 1)
    return means
