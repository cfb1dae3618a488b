"""Statistics of a judged variable, corrected by augmented inverse-probability weighting."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from judgekit import limits
from judgekit.analysis.decision import release, rounded
from judgekit.analysis.design import Categories
from judgekit.analysis.nonresponse import worst_shifts
from judgekit.analysis.results import Inference, JudgeResult, Term
from judgekit.analysis.sample import Sample
from judgekit.messages import Message, option
from judgekit.stats import effects
from judgekit.stats.corrected import Judged, Statistic, corrected
from judgekit.stats.effects import Fit
from judgekit.stats.engine import Mask, Values

_LEAST = 5  # labels in each class that is compared


class JudgedVariable:
    """Whether an item has the label `of`, or its grade. Only an admitted judge makes one."""

    def __init__(self, sample: Sample, judge: JudgeResult, of: object = None) -> None:
        wanted, scale = sample.answer.estimand(of), sample.answer.scale
        self.release = release({judge.name: judge})
        self.release.require()
        self.sample, self.judge = sample, judge.name
        self.of = None if wanted is None else sample.answer.names[wanted]
        values = scale.values if wanted is None else (np.arange(len(scale.values)) == wanted) * 1.0
        self._values = values
        verdict, weight = sample.verdict(judge.name), replace(sample, signals={}).weights(judge.name)
        self.judged = Judged(
            label=np.where(sample.label >= 0, values[sample.label.clip(0)], np.nan),
            verdict=np.where(verdict >= 0, verdict, np.nan),
            weight=weight if sample.design.weighted_pool else weight * len(weight),
            group=sample.clusters(),
            size=weight if sample.design.weighted_pool else None,
            possible=values[scale.counted],
            counted=scale.counted[sample.label.clip(0)],
            tail=sample.tail(judge.name, judge.checks),
            crossing=[*map(sample.clusters, sample.design.crossing)],
        )
        self._unbounded = set[str]()

    def between(self, column: str, classes: Categories) -> Inference:
        """Compare the variable between each pair of a column's classes."""
        self.check_classes(column, classes)
        terms = []
        for (first, one), (second, other) in combinations(enumerate(classes.names), 2):
            rows = np.isin(classes.codes, (first, second))
            terms += self._effects(f"{one} - {other}", rows, (classes.codes == first) * 1.0, splits=True)
        return self.result(terms)

    def against(self, x: Values) -> Inference:
        """Compare `x` between the items that have the label and those that do not."""
        self.require_binary(f"{option('value')} compares")
        return self.result(self._effects(f"{self.of} - other", ~np.isnan(x), x, splits=False))

    def _effects(self, name: str, rows: Mask, x: Values, splits: bool) -> list[Term]:
        """Give the difference in means and Cliff's δ. Either `x` or the judged variable `splits` the rows."""

        def statistic(effect: Callable[[Values, Values, Values], Fit]) -> Statistic:
            return lambda at, y, w: effect(x[at], y, w) if splits else effect(y, x[at], w)

        confined = self.confined({name: np.where(rows, x if splits else self.judged.label, np.nan)})
        both = (effects.difference, effects.cliffs_delta)
        return [
            term for one in both for term in self.terms([name], one.__name__, rows, statistic(one), confined)
        ]

    def confined(self, terms: Mapping[str, Values]) -> set[str]:
        """Name the terms that have two levels, one of which has all its labels in one cluster."""
        found = set()
        for name, x in terms.items():
            levels = np.unique(x[(self.sample.label >= 0) & ~np.isnan(x)])
            if len(levels) == 2 and any(self.sample.in_one_cluster(x == level) for level in levels):
                found.add(name)
        return found

    def require_binary(self, what: str) -> None:
        if self.of is None:
            self.sample.refuse(f"{what} whether an item has one label. Name that label with {option('of')}.")

    def check_classes(self, column: str, classes: Categories) -> None:
        codes, names = classes
        if not 2 <= len(names) <= limits.COMPARED:
            self.sample.refuse(
                f'Column "{column}" has {len(names):,} values, and from 2 to {limits.COMPARED} can be '
                "compared. Name another column."
            )
        labels = np.bincount(codes[(codes >= 0) & (self.judged.weight > 0)], minlength=len(names))
        if labels.min() < _LEAST:
            self.sample.refuse(
                f'Only {labels.min()} labels have "{column}" = {names[labels.argmin()]}, too few to correct '
                f"the judge there. Label at least {_LEAST} (`sample` with {option('strata')} does), or merge "
                "that class with another."
            )

    def terms(
        self, names: Sequence[str], statistic: str, rows: Mask, of: Statistic, confined: Collection[str]
    ) -> list[Term]:
        """Correct a statistic of the marked rows, which has a value for each of the `names`.

        Those that are `confined` to one cluster cannot be told from its own effect, and get no interval.
        """
        self._unbounded.update(confined)
        labels, items = int((rows & (self.judged.weight > 0)).sum()), int(rows.sum())
        if labels < _LEAST + len(names):
            self.sample.refuse(
                f"Only {labels} labelled rows have every column filled. Fill them, or label more."
            )
        found = corrected(of, self.judged, rows)
        down, up = worst_shifts(self.sample, self.judge, self._values, of, rows) or np.zeros((2, len(found)))
        return [
            Term(
                statistic,
                str(name),
                rounded(one.value),
                None if name in confined else rounded(one.low - less),
                None if name in confined else rounded(one.high + more),
                labels,
                items,
            )
            for name, one, less, more in zip(names, found, down, up, strict=True)
        ]

    def result(self, terms: list[Term]) -> Inference:
        notes, design = list(self.sample.notes), self.sample.design.description
        if self.sample.skipped:
            notes.append(Message("notes.skips_at_worst", items=self.sample.skipped))
        if self._unbounded:
            notes.append(Message("notes.one_cluster", columns=self.sample.design.grouped_by))
        if any(term.low is None and term.name not in self._unbounded for term in terms):
            notes.append(Message("notes.undefined_term"))
        return Inference(
            terms=terms, of=self.of, judge=self.judge, basis=self.release.basis, design=design, notes=notes
        )
