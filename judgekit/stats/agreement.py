"""Agreement coefficients, bias and rates, from a weighted contingency table of labels and verdicts.

Each statistic is a `Ratio` of two means over the table's cells, for which `engine` gives the interval. Where
a formula multiplies two means, the cells hold its Taylor linearisation (the delta method): values whose mean
is the product, and whose deviations from it are the product's influence function.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from judgekit.stats.engine import Index, Mask, Ratio, Values

Cells = Values | Mask


@dataclass(frozen=True)
class Scale:
    """The numeric value of each label, and what the values mean. Labels are codes from zero."""

    values: Values
    excluded: tuple[int, ...] = ()
    ordered: bool = False
    """Whether the labels are grades, so that a near miss counts for less than a far one."""
    ranked: bool = False
    """Whether α places the grades at their mid-ranks (an ordinal scale), and not at their values."""
    of_verdicts: bool = True
    """Whether verdicts share the codes. If not, these stand for sorted outcomes, such as counts."""

    @cached_property
    def counted(self) -> Mask:
        """Whether each label is in scope. An item with an excluded label leaves every figure."""
        counted = np.ones(len(self.values), bool)
        counted[list(self.excluded)] = False
        return counted

    @property
    def categorical(self) -> bool:
        """Whether the labels are only names (a nominal scale), so that the values mean nothing."""
        return self.of_verdicts and not self.ordered

    @property
    def continuous(self) -> bool:
        """Whether the labels are measurements (an interval scale), which need never match exactly."""
        return self.ordered and not self.ranked

    @property
    def limits(self) -> tuple[float, float]:
        """The least and the greatest value that is not excluded."""
        values = self.values[self.counted]
        return float(values.min(initial=np.inf)), float(values.max(initial=-np.inf))


@dataclass(frozen=True)
class Table:
    """A contingency table, listed cell by cell. A missing verdict is -1.

    `weights` is each cell's estimated share of the pool, and `count` its number of labelled items.
    """

    label: Index
    verdict: Index
    weights: Values
    count: Values
    scale: Scale

    @cached_property
    def inside(self) -> Values:
        """One in the cells that count toward agreement: there is a verdict, and the label is not excluded."""
        return ((self.verdict >= 0) & self.scale.counted[self.label]).astype(float)

    @cached_property
    def shares(self) -> Values:
        """The weights of the cells that are `inside`, normalised to sum to one."""
        weights = self.weights * self.inside
        total = weights.sum(-1, keepdims=True)
        shares: Values = weights / np.where(total > 0, total, np.nan)
        return shares

    def mean(self, cells: Values) -> Values:
        mean: Values = (self.shares * cells).sum(-1, keepdims=True)
        return mean

    def margin(self, codes: Index, weights: Values | None = None) -> Values:
        """Return the marginal distribution of `codes`, which are the cells' labels or their verdicts."""
        weights = self.shares if weights is None else weights
        size = len(self.scale.values)
        if weights.ndim == 1:
            return np.bincount(np.maximum(codes, 0), weights, size).astype(float)
        shares: Values = weights @ (codes[:, None] == np.arange(size))
        return shares

    def ratio(self, top: Cells, bottom: Cells | float = 1.0, floor: float = 0.0) -> Ratio:
        """Return the ratio of the means of `top` and `bottom` over the cells that are `inside`."""
        return Ratio(top * self.inside, bottom * self.inside, floor)

    def share_of(self, cells: Mask) -> Ratio:
        """Return the share that these cells have of those `inside`, as a figure of the pool."""
        return self.ratio(cells)._replace(of_pool=True)

    @cached_property
    def points(self) -> tuple[Values, Values]:
        """Each cell's label and verdict, rescaled to [0, 1].

        An excluded verdict is put at the end of the scale that is further from the label.
        """
        low, high = self.scale.limits
        places = (self.scale.values - low) / (high - low if high > low else 1.0)
        label = places[self.label]
        return label, np.where(self.scale.counted[self.verdict], places[self.verdict], label < 0.5)


def kappa(table: Table) -> Ratio:
    """Return Cohen's κ (Cohen 1960), with quadratic weights on an ordered scale (Cohen 1968).

    κ = 1 - observed disagreement / the disagreement expected if labels and verdicts were independent.
    """
    if table.scale.ordered:
        x, y = table.points
        observed, chance = (x - y) ** 2, _squared_gap(table, x, y)
    else:
        observed = (table.label != table.verdict).astype(float)
        chance = 1 - _chance_match(table, table.margin(table.label), table.margin(table.verdict))
    return table.ratio(chance - observed, chance, -1)


def alpha(table: Table) -> Ratio:
    """Return Krippendorff's α (Krippendorff 2011), with the people and the judge as its two raters.

    It differs from κ in taking the expected disagreement from the pooled marginal distribution.
    """
    if table.scale.categorical:
        observed, chance = (table.label != table.verdict).astype(float), _pooled_mismatch(table)
    else:
        x, y = _midranks(table) if table.scale.ranked else table.points
        centre = table.mean(x + y) / 2
        observed, chance = (x - y) ** 2, (x - centre) ** 2 + (y - centre) ** 2
        if table.scale.ranked:
            observed = observed + _through_ranks(table, 2 * (x - y), 2 * (y - x))
            chance = chance + _through_ranks(table, 2 * (x - centre), 2 * (y - centre))
    pairable = 2 * (table.count * table.inside).sum(-1, keepdims=True)
    return table.ratio(chance - (1 - 1 / np.maximum(pairable, 2)) * observed, chance, -1)


def ac1(table: Table) -> Ratio:
    """Return Gwet's AC1 (Gwet 2008), whose chance agreement stays low when one label is rare."""
    chance = _pooled_mismatch(table) / max(int(table.scale.counted.sum()) - 1, 1)
    return table.ratio((table.label == table.verdict) - chance, 1 - chance, -1)


def agreement(table: Table) -> Ratio:
    """Return the observed agreement (accuracy): the share of items whose verdict equals their label."""
    return table.ratio(table.label == table.verdict)


def bias(table: Table, positive: int) -> Ratio:
    """Return the judge's rate of the positive label minus the people's. Above zero is over-credulous."""
    excess = (table.verdict == positive) * 1.0 - (table.label == positive)
    return table.ratio(excess, floor=-1)._replace(of_errors=True)


def shift(table: Table) -> Ratio:
    """Return the judge's mean minus the people's, as a share of the scale's range."""
    label, verdict = table.points
    return table.ratio(verdict - label, floor=-1)


def sensitivity(table: Table, positive: int) -> Ratio:
    """Return P(the verdict is positive | the label is positive), also called recall."""
    return table.ratio((table.verdict == positive) & (table.label == positive), table.label == positive)


def specificity(table: Table, positive: int) -> Ratio:
    """Return P(the verdict is not positive | the label is not positive)."""
    return table.ratio((table.verdict != positive) & (table.label != positive), table.label != positive)


def precision(table: Table, positive: int) -> Ratio:
    """Return P(the label is positive | the verdict is positive), the positive predictive value."""
    return table.ratio((table.verdict == positive) & (table.label == positive), table.verdict == positive)


def rate(table: Table, label: int) -> Ratio:
    """Return the prevalence of a label among the items that are not excluded, with or without a verdict."""
    counted = table.scale.counted[table.label].astype(float)
    return Ratio((table.label == label).astype(float), counted, of_pool=True)


def mean(table: Table) -> Ratio:
    """Return the people's mean grade, over the same items as `rate`."""
    counted = table.scale.counted[table.label].astype(float)
    return Ratio(table.scale.values[table.label] * counted, counted, *table.scale.limits, of_pool=True)


def _chance_match(table: Table, people: Values, judge: Values) -> Values:
    """Linearise the chance agreement of two marginal distributions, Σ people[k] · judge[k]."""
    both: Values = (people * judge).sum(-1, keepdims=True)
    return judge[..., table.label] + people[..., table.verdict] - both


def _pooled(table: Table) -> Values:
    return (table.margin(table.label) + table.margin(table.verdict)) / 2


def _pooled_mismatch(table: Table) -> Values:
    return 1 - _chance_match(table, _pooled(table), _pooled(table))


def _squared_gap(table: Table, x: Values, y: Values) -> Values:
    """Linearise the mean that (x - y)² would have if x and y were independent."""
    mean_x, mean_y = table.mean(x), table.mean(y)
    return (x - mean_y) ** 2 + (y - mean_x) ** 2 - (mean_x - mean_y) ** 2


def _midranks(table: Table) -> tuple[Values, Values]:
    pooled = _pooled(table)
    ranks = pooled.cumsum(-1) - pooled / 2
    return ranks[..., table.label], ranks[..., table.verdict]


def _through_ranks(table: Table, by_label: Values, by_verdict: Values) -> Values:
    """Return the part of a mean's influence function that comes from estimating the mid-ranks.

    `by_label` and `by_verdict` are each cell's derivatives in the rank of its label and of its verdict.
    """
    slope = table.margin(table.label, table.shares * by_label)
    slope = slope + table.margin(table.verdict, table.shares * by_verdict)
    above = slope.sum(-1, keepdims=True) - slope.cumsum(-1) + slope / 2
    influence: Values = (above[..., table.label] + above[..., table.verdict]) / 2
    return influence - table.mean(influence)
