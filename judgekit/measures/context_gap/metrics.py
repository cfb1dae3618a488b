"""The figures: the gap, recovery by view, their slices, and the experiments on reports."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
import pandas as pd

from judgekit.analysis.decision import rounded
from judgekit.analysis.estimation import estimate
from judgekit.errors import InputError, suggest
from judgekit.frames.columns import categories
from judgekit.frames.reading import slices
from judgekit.judging.masking import mask
from judgekit.measures.base import CORRECTED, UNCORRECTED, Admitted, Figure, Inputs, MetricValues, figures_of
from judgekit.measures.context_gap import recovery, sources, views
from judgekit.measures.context_gap.probes import atoms_of, important
from judgekit.measures.context_gap.recovery import GRADES, UNGRADED, UNKNOWN, GradedAnswers
from judgekit.messages import Message, command, option
from judgekit.stats.engine import TAIL, Mask

SignedViews = list[tuple[int, str, Mask]]
"""A sum of recoveries: the sign, the view and the probes of each."""

SLICES = ("category", "checkpoint", "agent", "task_outcome", "fit")
_ABSENT = -1


class ValidProbes:
    """The valid probes, and each view's answers to them."""

    def __init__(self, inputs: Inputs) -> None:
        judged = {step: list(inputs.judged(step)) for step in ("gap-probes", "gap-answers", "gap-grade")}
        found = list(sources.grades(judged, inputs.options))
        self.validity = Counter(sources.validity(by_view) for _, _, by_view in found)
        valid = [each for each in found if sources.validity(each[2])]
        self.meta = pd.DataFrame(
            [item.meta | {"session": item.group, "category": probe.category} for item, probe, _ in valid]
        ).fillna("")
        self.everything = np.ones(len(valid), bool)
        grader = inputs.admitted("gap-grade") if valid else None
        labels = _labels(grader) if grader else {}
        self.tail = grader.sample.tail(grader.judge.name, grader.judge.checks) if grader else TAIL
        task = np.unique([item.meta["task"] for item, _, _ in valid], return_inverse=True)[1]
        weight = np.array([probe.weight for _, probe, _ in valid])
        self.views: dict[str, GradedAnswers] = {}
        answered = sorted({name for *_, by_view in valid for name in by_view})
        for name in dict.fromkeys([*views.VIEWS, *answered]):
            cells = [by_view.get(name) for *_, by_view in valid]
            given = np.array([labels.get(cell[0] if cell else "", (-1, 0)) for cell in cells]).reshape(-1, 2)
            grade = np.array([_code(cell) for cell in cells], np.intp)
            self.views[name] = GradedAnswers(
                task, weight, grade, given[:, 0].astype(np.intp), given[:, 1] * weight
            )

    def figure(self, name: str, terms: SignedViews, where: dict[str, str], *, pooled: bool = False) -> Figure:
        """Estimate a sum of recoveries from the labels on its own probes or, if `pooled`, on all probes."""
        signed = []
        for sign, view, rows in terms:
            whole = self.views[view]
            if pooled:
                signed.append((sign, whole._replace(weight=whole.weight * rows)))
            else:
                signed.append((sign, GradedAnswers._make(column[rows] for column in whole)))
        found, corrected = recovery.estimate(signed, self.tail)
        value, low, high = map(rounded, found)
        count = int(np.any([rows for *_, rows in terms], axis=0).sum())
        note = Message("context_gap.pooled") if pooled else ""
        if low is None:
            note = Message("context_gap.one_task")
        return Figure(name, value, low, high, CORRECTED if corrected else UNCORRECTED, count, where, note)

    def slices(self, column: str) -> dict[str, Mask]:
        """Return, for each value of a column, which probes have it."""
        if column not in self.meta:
            raise InputError(
                f'{option("by")}: no session has "{column}". {suggest(column, self.meta.columns)} '
                f"Logs are tagged with `{command('ingest', tag={column: 'VALUE'})}`."
            )
        values = self.meta[column].map(cache(mask), na_action="ignore").to_numpy()
        return {value: values == value for value in sorted(set(values) - {""})}


def _code(cell: tuple[str, str] | None) -> int:
    """Code a view's answer to a probe by its grade, as `recovery` takes it."""
    if cell is None:
        return _ABSENT
    item_id, grade = cell
    if not item_id:
        return UNKNOWN
    return GRADES.index(grade) if grade else UNGRADED


def _labels(graded: Admitted) -> dict[str, tuple[int, float]]:
    """Return, by item, a person's grade and its design weight."""
    sample = replace(graded.sample, signals={})
    rows = np.flatnonzero(sample.label >= 0)
    found = zip(sample.label[rows], sample.weights(graded.judge.name)[rows], strict=True) if len(rows) else ()
    return dict(zip(graded.items["item_id"].iloc[rows], found, strict=True))


def _contrast(first: str, second: str, rows: Mask) -> SignedViews:
    return [(1, first, rows), (-1, second, rows)]


def context_gap(inputs: Inputs) -> MetricValues:
    """Estimate the gap, the recovery from each view, the experiments' gains, and the gap by slice and arm."""
    probes = ValidProbes(inputs)
    if not probes.validity[True]:
        note = _account(inputs, probes, "")
        return MetricValues([Figure("context-gap", None, None, None, UNCORRECTED, 0, note=note)])
    headline = probes.figure("context-gap", _contrast("full", "reports", probes.everything), {})
    figures = [replace(headline, note=_account(inputs, probes, headline.note)), *_by_view(probes)]
    for column in dict.fromkeys([*SLICES, *inputs.by]):
        slices, pooled = probes.slices(column), column not in inputs.by
        if len(slices) > 1 or not pooled:
            for key, rows in slices.items():
                gap = _contrast("full", "reports", rows)
                figures.append(probes.figure("context-gap", gap, {column: key}, pooled=pooled))
    figures += [each for column in inputs.by for each in _arms(probes, column)]
    return MetricValues(figures, _rows(probes))


def _by_view(probes: ValidProbes) -> Iterator[Figure]:
    """Yield the recovery from each view, and the contrasts of the experiments that were run."""
    asked = {view: answers.grade != _ABSENT for view, answers in probes.views.items()}
    for view, rows in asked.items():
        yield probes.figure("recovery", [(1, view, rows)], {"view": view})
    for view, rows in asked.items():
        if view not in views.VIEWS:
            yield probes.figure("gain over the reports", _contrast(view, "reports", rows), {"view": view})
    for first, second in (("details", "mentions"), ("by-category", "natural")):
        both = asked.get(first, ~probes.everything) & asked.get(second, ~probes.everything)
        if both.any():
            yield probes.figure(f"{first} over {second}", _contrast(first, second, both), {})


def _arms(probes: ValidProbes, column: str) -> Iterator[Figure]:
    """Compare each arm with the first, on the tasks that both ran, or on all if they share under two."""
    task, arms = probes.views["full"].task, list(probes.slices(column).items())
    for (first, one), (second, other) in product(arms[:1], arms[1:]):
        shared = np.intersect1d(task[one], task[other])
        note = Message("context_gap.unpaired")
        if len(shared) > 1:
            one, other = one & np.isin(task, shared), other & np.isin(task, shared)
            note = Message("context_gap.paired", tasks=len(shared))
        for name, terms in (
            (
                "change in context-gap",
                _contrast("full", "reports", other) + _contrast("reports", "full", one),
            ),
            ("change in recovery from the reports", [(1, "reports", other), (-1, "reports", one)]),
        ):
            yield replace(probes.figure(name, terms, {column: f"{first} → {second}"}), note=note)


def _account(inputs: Inputs, probes: ValidProbes, caveat: str) -> Message:
    """Count what the figures rest on, and all that was left out of them."""
    planned = sum(len(sources.sampled(session, inputs.options)) for session in inputs.sessions())
    read = [(item.meta["fit"], len(important(verdict))) for item, verdict in inputs.judged("gap-atoms")]
    cited = sum(
        sum({atom.category: atom.peers for atom in atoms_of(item)}.values())
        for item, _ in inputs.judged("gap-probes")
    )
    return Message(
        "context_gap.account",
        caveat=caveat,
        probes=probes.validity.total(),
        valid=probes.validity[True],
        failed=probes.validity[None],
        uncited=sum(atoms for _, atoms in read) - cited,
        checkpoints=planned,
        used=len(probes.meta.groupby(["session", "turn"])) if len(probes.meta) else 0,
        shortened=sum(fit == "shortened" for fit, _ in read),
        too_long=planned - len(read),
    )


def _rows(probes: ValidProbes) -> pd.DataFrame:
    """Return each checkpoint's corrected recovery."""
    weight = probes.views["full"].weight
    scored = {f"recovery_{view}": weight * recovery.correct(probes.views[view]).score for view in views.VIEWS}
    keys = [probes.meta["session"], probes.meta["turn"].astype(int)]
    sums = pd.DataFrame(scored | {"weight": weight}).groupby(keys).sum()
    rows = sums[list(scored)].div(sums["weight"], axis=0)
    return rows.assign(context_gap=rows["recovery_full"] - rows["recovery_reports"]).reset_index()


def lost_facts(inputs: Inputs) -> MetricValues:
    sample, judge, items = inputs.admitted("gap-loss")
    design = replace(sample.design, group=categories(items, "task").codes)
    sample = replace(sample, design=design, slices=slices(items, inputs.by))
    shares = {"mentioned without detail": "without_detail", "not mentioned": "not_mentioned"}
    return MetricValues(
        [one for name, of in shares.items() for one in figures_of(name, estimate(sample, judge, of))]
    )
