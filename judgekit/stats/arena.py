"""Bradley–Terry strengths (1952) and win rates, from verdicts on all matches and labels on some.

A tie is half a win. Each match counts with the mean label of its verdict, and each labelled match adds its
residual with its design weight (augmented inverse-probability weighting), so the estimates are consistent
whatever the judge is worth, also where it favours one system.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.special import expit, logit

from judgekit.stats.designs import distinct
from judgekit.stats.engine import Index, Mask, Values

# `benchmarks.arena` measures the coverage that these three give.
_RIDGE = 0.05  # in labels; keeps the strength of an unbeaten system finite
_UNSEEN = 1.0  # the squared residuals that each verdict is charged with, beyond those that were seen
_POOLED = 0.5  # how far the residuals' variance is shrunk to that of all matches with the same verdict


@dataclass(frozen=True, kw_only=True)
class Matches:
    """Every array has an entry for each row."""

    first: Index
    second: Index
    points: Values
    """The first system's, by the label: 1, ½ or 0. NaN without a label, or with one that is excluded."""
    verdict: Index
    """From 0. Verdicts only stratify."""
    count: Values
    """The matches that the row stands for."""
    weight: Values
    """The design weight of a labelled row, else 0. They sum to the counts."""
    unknown: Values
    """The matches whose label could be anything, since people skipped them or could not have drawn them."""
    clusterings: Sequence[Index] = ()
    """For each way of clustering, the row's cluster, or -1."""
    fixed_set: bool = False
    """Whether the question is about these matches alone."""

    def from_both_sides(self) -> Self:
        """List each match twice, the second time as the second system sees it."""
        return replace(
            self,
            first=np.append(self.first, self.second),
            second=np.append(self.second, self.first),
            points=np.append(self.points, 1 - self.points),
            verdict=np.append(self.verdict, self.verdict + self.verdict.max() + 1),
            clusterings=[np.tile(one, 2) for one in self.clusterings],
            count=np.tile(self.count, 2),
            weight=np.tile(self.weight, 2),
            unknown=np.tile(self.unknown, 2),
        )

    @cached_property
    def counted(self) -> Mask:
        return ~np.isnan(self.points)

    def by_verdict(self, values: Values | Mask) -> Values:
        """Return for each row the weighted mean of the labelled rows with its verdict, or else of all."""
        sums, weights = (np.bincount(self.verdict, self.weight * one) for one in (values, 1))
        overall = np.full(len(sums), sums.sum() / weights.sum())
        return np.asarray(np.divide(sums, weights, out=overall, where=weights > 0)[self.verdict])

    def corrected(self, values: Values | Mask, guess: Values) -> Values:
        """Return each row's part of the pool's total of something that only labels show."""
        return np.asarray(self.count * guess + self.weight * (values - guess))

    @cached_property
    def guess(self) -> Values:
        """The points to be expected from a match's verdict, and from how its two systems fare with the judge.

        A verdict against a much stronger system is more often wrong than one for it.
        """
        points, shares = np.nan_to_num(self.points), np.maximum(self.by_verdict(self.counted), 1e-12)
        plain, sides = self.by_verdict(points) / shares, np.append(self.first, self.second)
        count = np.tile(self.count, 2)
        form = np.bincount(sides, count * np.append(plain, 1 - plain)) / np.bincount(sides, count).clip(1)
        lead = form[self.first] - form[self.second]
        lead -= self.by_verdict(lead * self.counted) / shares
        weight = self.weight * self.counted
        slope = (weight * lead) @ (points - plain) / (weight @ lead**2 + 1e-12)
        return np.asarray(np.clip(plain + max(slope, 0) * lead, 0, 1))


class LogOdds(NamedTuple):
    """Estimates on the logit scale."""

    value: Values
    error: Values
    """The standard error."""
    down: Values
    """How far the unknown labels could lower the value (Manski's worst case, to first order)."""
    up: Values

    def bounds(self, critical: Values) -> tuple[Values, Values]:
        """Return the interval that reaches `critical` standard errors beyond the worst case."""
        return self.value - self.down - critical * self.error, self.value + self.up + critical * self.error


class _Cells:
    """The matches' totals in cells, within each of which the first side has one chance of winning."""

    def __init__(self, matches: Matches, cell: Index) -> None:
        self.matches, self.cell = matches, cell
        self.points, counts = np.nan_to_num(matches.points), matches.by_verdict(matches.counted)
        self.guessed = matches.guess * counts
        self.plays, self.wins = (
            matches.corrected(matches.counted, counts),
            matches.corrected(self.points, self.guessed),
        )
        self.played, self.won, self.counts = self.total(self.plays).clip(0), self.total(self.wins), counts
        self.room = [self.total(matches.unknown * one) for one in (matches.guess, 1 - matches.guess)]
        """The points that the unknown labels could take away, and add."""
        self.ridge = _RIDGE * matches.weight.sum() / np.count_nonzero(matches.weight)

    def total(self, values: Values) -> Values:
        return np.asarray(np.bincount(self.cell, values))

    def variance(self, chance: Values) -> Values:
        """Return the variance of each cell's points, if matches are independent."""
        matches = self.matches
        # What is labelled is a sample of the pool.
        surplus = (self.points - chance[self.cell]) * matches.counted
        squares = (surplus - self._expected(chance)) ** 2
        labels = np.bincount(matches.verdict, matches.weight > 0)[matches.verdict]
        pooled = (matches.by_verdict(squares) * labels + _UNSEEN) / np.maximum(labels, 1)
        seen = (
            squares * labels / np.maximum(labels - 1, 1) * matches.weight * np.maximum(matches.weight - 1, 0)
        )
        usual = pooled * matches.count * np.maximum(matches.by_verdict(matches.weight) - 1, 0)
        variance = self.total((1 - _POOLED) * seen + _POOLED * usual)
        if matches.fixed_set:
            return variance
        # The pool is a sample of all matches. A tie varies less than a win or a loss.
        binomial = self.played * chance * (1 - chance)
        tied = matches.points == 0.5
        ties = self.total(matches.corrected(tied, matches.by_verdict(tied)))
        return np.asarray(variance + np.maximum(binomial - ties / 4, binomial / 10))

    def _expected(self, chance: Values) -> Values:
        return np.asarray(self.guessed - chance[self.cell] * self.counts)

    def clustered(self, chance: Values) -> Iterator[tuple[sparse.csr_array, Values]]:
        """Yield for each clustering the surplus points by cluster and cell, and the matches' squares."""
        matches = self.matches
        surplus = self.wins - self.plays * chance[self.cell]
        if matches.fixed_set:
            surplus -= matches.count * self._expected(chance)
            surplus *= np.sqrt(np.maximum(1 - 1 / np.maximum(matches.weight, 1), 0))
        size = np.where(matches.weight > 0, 1, matches.count.clip(1))
        for cluster in matches.clusterings:
            taken = surplus * (cluster >= 0)
            sums = sparse.csr_array((taken, (cluster.clip(0), self.cell)))
            clusters = int(np.count_nonzero(np.diff(sums.indptr)))
            yield sums * np.sqrt(clusters / max(clusters - 1, 1)), self.total(taken**2 / size)


def win_rates(matches: Matches, cell: Index) -> tuple[Values, LogOdds]:
    """Estimate the first side's share of the points in each cell, and the log odds for its interval."""
    cells = _Cells(matches, cell)
    played = np.maximum(cells.played, 1e-9)
    rate = np.clip(cells.won / played, 0, 1)
    # As in Agresti and Coull's interval, a little is added to each side, so that no rate is 0 or 1.
    chance = (rate * played + 5 * cells.ridge) / (played + 10 * cells.ridge)
    variance = cells.variance(chance)
    for sums, squares in cells.clustered(chance):
        variance += np.maximum(sums.power(2).sum(0) - squares, 0)
    slope = played * chance * (1 - chance)
    return rate, LogOdds(logit(chance), np.sqrt(variance) / slope, *(one / slope for one in cells.room))


def strengths(matches: Matches, systems: int) -> LogOdds:
    """Fit the strengths, which sum to zero, and give each less each, with the sandwich variance.

    The arrays have a row for each system, and a column for each and for the mean strength.
    """
    pairs, cell = distinct(matches.first * systems + matches.second, systems**2)
    sides = (np.tile(np.arange(len(pairs)), 2), np.append(*np.divmod(pairs, systems)))
    design = sparse.csr_array((np.repeat([1.0, -1.0], len(pairs)), sides), (len(pairs), systems))
    cells, value = _Cells(matches, cell), np.zeros(systems)

    def gram(weights: Values) -> Values:
        return np.asarray((design.T @ (design * weights[:, None])).toarray())

    for _ in range(200):
        chance = expit(design @ value)
        bread = np.linalg.inv(gram(cells.played * chance * (1 - chance)) + cells.ridge * np.eye(systems))
        step = bread @ (design.T @ (cells.won - cells.played * chance) - cells.ridge * value)
        reach = np.abs(step).max()
        if reach < 1e-9:
            break
        value += step / max(reach, 1)

    others = np.vstack([np.eye(systems), np.full(systems, 1 / systems)])

    def of_differences(meat: Values) -> Values:
        covariance = bread @ meat @ bread
        crossed = covariance @ others.T
        return np.asarray(np.diag(covariance)[:, None] + (others.T * crossed).sum(0) - 2 * crossed)

    variance = of_differences(gram(cells.variance(chance)))
    for sums, squares in cells.clustered(chance):
        scores = sums @ design
        variance += np.maximum(of_differences((scores.T @ scores).toarray() - gram(squares)), 0)
    open_cells = np.flatnonzero(sum(cells.room))
    pull, (lost, gained) = design[open_cells] @ bread, (one[open_cells] for one in cells.room)
    on_others, down, up = pull @ others.T, [], []
    for own in pull.T:
        moved = own[:, None] - on_others
        down.append(lost @ moved.clip(0) - gained @ moved.clip(None, 0))
        up.append(gained @ moved.clip(0) - lost @ moved.clip(None, 0))
    return LogOdds(value[:, None] - others @ value, np.sqrt(variance.clip(0)), np.array(down), np.array(up))
