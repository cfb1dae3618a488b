"""Statistics of a judged variable, corrected by augmented inverse-probability weighting."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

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

LEAST = 5  # labels in each class that is compared


class JudgedVariable:
    """Whether an item has the label `of`, or its grade. The verdicts only stratify the labels."""

    def __init__(self, sample: Sample, judge: JudgeResult | None, of: object = None) -> None:
        wanted, scale = sample.answer.estimand(of), sample.answer.scale
        self.sample, self.decision, self.judge = sample, judge, None if judge is None else judge.name
        # Verdicts that were mended repeat the labels, so only the strata of the draw weight those.
        self._weighting = name = None if self.judge in sample.design.mended else self.judge
        self.of = None if wanted is None else sample.answer.names[wanted]
        values = scale.values if wanted is None else (np.arange(len(scale.values)) == wanted) * 1.0
        self._values = values
        verdict, weight = sample.verdict(name), replace(sample, signals={}).weights(name)
        self.judged = Judged(
            label=np.where(sample.label >= 0, values[sample.label.clip(0)], np.nan),
            verdict=np.where(verdict >= 0, verdict, np.nan),
            weight=weight if sample.design.weighted_pool else weight * len(weight),
            group=sample.clusters(),
            size=weight if sample.design.weighted_pool else None,
            possible=values[scale.counted],
            counted=scale.counted[sample.label.clip(0)],
            tail=sample.tail(self.judge, () if judge is None else judge.checks),
            crossing=[*map(sample.clusters, sample.design.crossing)],
        )
        self._unbounded = set[str]()

    def against(self, x: Values) -> Inference:
        """Compare `x` between the items that have the label and the others: by its mean, and by Cliff's δ."""
        self.require_binary(f"{option('value')} compares")
        name, rows = f"{self.of} - other", ~np.isnan(x)

        def statistic(effect: Callable[[Values, Values, Values], Fit]) -> Statistic:
            return lambda at, y, w: effect(y, x[at], w)

        confined = self.confined({name: np.where(rows, self.judged.label, np.nan)})
        both = (effects.difference, effects.cliffs_delta)
        return self.result(
            [
                term
                for one in both
                for term in self.terms([name], one.__name__, rows, statistic(one), confined)
            ]
        )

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
        if labels.min() < LEAST:
            self.sample.refuse(too_few(column, names[labels.argmin()], labels.min()))

    def terms(
        self, names: Sequence[str], statistic: str, rows: Mask, of: Statistic, confined: Collection[str]
    ) -> list[Term]:
        """Correct a statistic of the marked rows, which has a value for each of the `names`.

        Those that are `confined` to one cluster cannot be told from its own effect, and get no interval.
        """
        self._unbounded.update(confined)
        labels, items = int((rows & (self.judged.weight > 0)).sum()), int(rows.sum())
        if labels < LEAST + len(names):
            self.sample.refuse(
                f"Only {labels} labelled rows have every column filled. Fill them, or label more."
            )
        found = corrected(of, self.judged, rows)
        shifts = worst_shifts(self.sample, self._weighting, self._values, of, rows)
        down, up = shifts or np.zeros((2, len(found)))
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
        return Inference(terms=terms, of=self.of, design=design, notes=notes, **resting_on(self.decision))


def too_few(column: str, name: str, labels: int) -> str:
    """Say that a class lacks labels."""
    return (
        f'Only {labels} labels have "{column}" = {name}, too few to correct the judge there. Label at least '
        f"{LEAST} (`sample` with {option('strata')} does), or merge that class with another."
    )


def resting_on(judge: JudgeResult | None) -> dict[str, Any]:
    """Return the fields of an Inference that say what it rests on."""
    if judge is None:
        return {"judge": None, "judge_decision": None, "reasons": [], "basis": "labels alone"}
    return {
        "judge": judge.name,
        "judge_decision": judge.status,
        "reasons": judge.reasons,
        "basis": release({judge.name: judge}).basis,
    }
