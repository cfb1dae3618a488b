"""Comparisons, correlations and regressions on a judged variable: gated, and corrected with the labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Literal, TypedDict, Unpack

import numpy as np
import pandas as pd

from judgekit import limits
from judgekit.analysis.policy import Policy
from judgekit.answers import spelling
from judgekit.errors import InputError, WithheldError, suggest
from judgekit.frames import columns
from judgekit.frames.coding import SKIP, Label, Labels, Merge, Relabel, code
from judgekit.frames.columns import Names, Table, refuse
from judgekit.frames.design import Labelled, figure
from judgekit.frames.results import Inference, Term
from judgekit.frames.validation import among_raters, judged, settled
from judgekit.stats import effects
from judgekit.stats.corrected import Judged, Statistic, corrected
from judgekit.stats.effects import Fit
from judgekit.stats.engine import Index, Values
from judgekit.stats.imbalance import Mask

_LEAST = 5  # labels in each class that is compared


class InferenceOptions(TypedDict, total=False):
    """As for `validate`. The judged variable is whether an item has the label `of`, or its grade."""

    human: Names
    judge: str
    positive: Label
    of: Label
    scale: str
    labels: Labels
    map: Relabel
    merge: Merge
    exclude: Labels
    group: str
    strata: Names
    weight: str
    policy: Policy
    min_kappa: float
    max_bias: float
    tried: int


def compare(
    table: Table, by: str | None = None, *, value: str | None = None, **options: Unpack[InferenceOptions]
) -> Inference:
    """Differences in the mean, and Cliff's δ, between each pair of the classes in `by`.

    They are of the judged variable, corrected within each class. Or with `value` and no `by`, they are of
    that column, between the items that have the judged label and those that do not.
    """
    if (by is None) == (value is None):
        raise InputError(
            "Give either by= (classes to compare on the judged variable) or value= (a column to compare)."
        )
    pool = _Pool.admitted(table, options)
    if by is None:
        x = pool.numbers(str(value))
        pool.require_two_labels("value= compares")
        name = f"{pool.of} - other"
        terms = pool.terms(
            [name], "difference", ~np.isnan(x), lambda at, y, w: effects.difference(y, x[at], w)
        )
        terms += pool.terms(
            [name], "cliffs_delta", ~np.isnan(x), lambda at, y, w: effects.cliffs_delta(y, x[at], w)
        )
        return pool.result(terms)
    codes, names = pool.classes(by)
    terms = []
    for first, second in combinations(range(len(names)), 2):
        terms += _pair(pool, f"{names[first]} - {names[second]}", codes == first, codes == second)
    return pool.result(terms)


def _pair(pool: "_Pool", name: str, first: Mask, second: Mask) -> list[Term]:
    side, rows = first.astype(float), first | second
    return [
        *pool.terms([name], "difference", rows, lambda at, y, w: effects.difference(side[at], y, w)),
        *pool.terms([name], "cliffs_delta", rows, lambda at, y, w: effects.cliffs_delta(side[at], y, w)),
    ]


def correlate(table: Table, column: str, **options: Unpack[InferenceOptions]) -> Inference:
    """Spearman's ρ between the judged variable and a column of numbers."""
    pool = _Pool.admitted(table, options)
    x = pool.numbers(column)
    return pool.result(
        pool.terms([column], "spearman", ~np.isnan(x), lambda at, y, w: effects.spearman(x[at], y, w))
    )


def regress(
    table: Table,
    predictors: Names = None,
    *,
    outcome: str | None = None,
    model: Literal["linear", "logistic"] = "linear",
    **options: Unpack[InferenceOptions],
) -> Inference:
    """Regress the judged variable on columns; or regress an `outcome` on those and the judged variable.

    A column of words becomes a term for each class but its first. Logistic coefficients are log odds.
    """
    if model not in ("linear", "logistic"):
        raise InputError(f'There is no model "{model}". The choices are: linear, logistic.')
    pool, fit = _Pool.admitted(table, options), effects.linear if model == "linear" else effects.logistic
    terms = {"intercept": np.ones(len(pool.sample.label))}
    for name in columns.as_list(predictors):
        terms |= pool.predictor(name)
    x = np.column_stack(list(terms.values()))
    whole = ~np.isnan(x.sum(1))
    if outcome is None:
        if model == "logistic":
            pool.require_two_labels("a logistic model predicts")
        return pool.result(pool.terms(list(terms), "coefficient", whole, lambda at, y, w: fit(x[at], y, w)))
    target = pool.numbers(outcome)
    whole &= ~np.isnan(target)
    if model == "logistic" and not np.isin(target[whole], (0, 1)).all():
        refuse(pool.frame, f'a logistic model needs "{outcome}" to be 0 or 1, or true or false. Recode it.')

    def on_judged(at: Index, y: Values, w: Values) -> Fit:
        return fit(np.column_stack([x[at], y]), target[at], w)

    return pool.result(pool.terms([*terms, pool.of or pool.judge], "coefficient", whole, on_judged))


@dataclass(frozen=True)
class _Pool:
    """A table whose judge is admitted. Nothing else gives its verdicts to the functions above."""

    sample: Labelled
    judge: str
    of: str | None
    judged: Judged
    notes: list[str]

    @classmethod
    def admitted(cls, table: Table, options: InferenceOptions) -> "_Pool":
        known = InferenceOptions.__annotations__
        if unknown := options.keys() - known.keys():
            raise InputError(f'There is no option "{min(unknown)}". {suggest(min(unknown), known)}')
        coded = code(
            table,
            human=options.get("human"),
            judge=options.get("judge"),
            positive=options.get("positive"),
            scale=options.get("scale"),
            labels=options.get("labels"),
            map=options.get("map"),
            merge=options.get("merge"),
            exclude=options.get("exclude"),
        )
        sample = Labelled.of(
            coded, group=options.get("group"), strata=options.get("strata"), weight=options.get("weight")
        )
        coded, policy = (
            sample.coded,
            settled(options.get("policy"), options.get("min_kappa"), options.get("max_bias")),
        )
        best = min(
            judged(sample, policy, options.get("tried", 0), among_raters(sample, policy)),
            key=lambda one: one.rank,
        )
        if best.decision != "admitted":
            raise WithheldError(
                f"Withheld: {best.name} is {best.decision}: {'; '.join(best.reasons)}.", best.decision
            )
        if sample.count is not None:
            refuse(
                coded.frame,
                'this needs a row for each item, and "jk_count" stands for many. Give the whole table.',
            )
        judge = next(name for name in coded.judges if str(name) == best.name)
        wanted = coded.wanted(options.get("of"))
        values = coded.values if wanted is None else (np.arange(len(coded.labels)) == wanted) * 1.0
        verdict, weight = sample.verdict(judge), sample.weights(judge)
        pool = Judged(
            label=np.where(sample.label >= 0, values[np.maximum(sample.label, 0)], np.nan),
            verdict=np.where(verdict >= 0, verdict, np.nan),
            weight=weight if sample.weighted_pool else weight * len(weight),
            group=sample.clusters(),
            size=weight if sample.weighted_pool else None,
            possible=values[sample.scale.counted],
            counted=sample.scale.counted[np.maximum(sample.label, 0)],
        )
        notes = list(sample.notes)
        if skipped := int((sample.label == SKIP).sum()):
            notes.append(f"The {skipped:,} items that people skipped or were tied on count as unlabelled.")
        return cls(sample, judge, None if wanted is None else coded.labels[wanted], pool, notes)

    @property
    def frame(self) -> pd.DataFrame:
        return self.sample.coded.frame

    def _unjudged(self, name: str) -> str:
        name, coded = columns.column(self.frame, name), self.sample.coded
        if name in (*coded.raters, *coded.judges, *columns.named(self.frame, "judge")):
            refuse(
                self.frame,
                f'column "{name}" holds labels or verdicts. The judged variable is already in the model; '
                "name another column.",
            )
        return name

    def numbers(self, name: str) -> Values:
        return columns.numbers(self.frame, self._unjudged(name))

    def classes(self, name: str) -> tuple[columns.Codes, list[str]]:
        codes, names = columns.categories(self.frame, self._unjudged(name))
        if not 2 <= len(names) <= limits.COMPARED:
            refuse(
                self.frame,
                f'column "{name}" has {len(names):,} values, '
                f"and from 2 to {limits.COMPARED} can be compared. Name another column.",
            )
        labels = np.bincount(codes[(codes >= 0) & (self.judged.weight > 0)], minlength=len(names))
        if labels.min() < _LEAST:
            refuse(
                self.frame,
                f'only {labels.min()} labels have "{name}" = {names[labels.argmin()]}, '
                "too few to correct the judge "
                f"there. Label at least {_LEAST} (`sample` with strata= does), "
                "or merge that class with another.",
            )
        return codes, names

    def predictor(self, name: str) -> dict[str, Values]:
        cells = self.frame[self._unjudged(name)]
        keys = [spelling.key(cell) for cell in columns.factorize(cells.dropna().head(1000))[1]]
        numeric = sum(
            spelling.number(one.removesuffix("%")) is not None or one in ("true", "false") for one in keys
        )
        if 2 * numeric > len(keys) and not isinstance(cells.dtype, pd.CategoricalDtype):
            return {name: self.numbers(name)}
        codes, names = self.classes(name)
        return {
            f"{name}={one}": np.where(codes < 0, np.nan, codes == at) for at, one in enumerate(names) if at
        }

    def require_two_labels(self, what: str) -> None:
        if self.of is None:
            refuse(self.frame, f"{what} whether an item has one label. Name that label with of=.")

    def terms(self, names: Sequence[str], statistic: str, rows: Mask, of: Statistic) -> list[Term]:
        labels = int((rows & (self.judged.weight > 0)).sum())
        if labels < _LEAST + len(names):
            refuse(
                self.frame, f"only {labels} labelled rows have every column filled. Fill them, or label more."
            )
        return [
            Term(
                statistic,
                str(name),
                figure(one.value),
                figure(one.low),
                figure(one.high),
                labels,
                int(rows.sum()),
            )
            for name, one in zip(names, corrected(of, self.judged, rows), strict=True)
        ]

    def result(self, terms: list[Term]) -> Inference:
        notes = self.notes
        if any(term.low is None for term in terms):
            notes = [
                *notes,
                "A figure is undefined where a column does not vary, repeats others, or predicts perfectly.",
            ]
        return Inference(
            terms=terms, of=self.of, judge=str(self.judge), design=self.sample.words, notes=notes
        )
