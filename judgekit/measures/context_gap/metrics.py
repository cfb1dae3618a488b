"""The figures: the gap, recovery by view, their slices, and the experiments on reports."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
import pandas as pd

from judgekit.errors import InputError, suggest
from judgekit.frames.coding import code
from judgekit.frames.design import Labelled, figure
from judgekit.frames.estimation import estimate
from judgekit.judging.masking import mask
from judgekit.measures.base import CORRECTED, UNCORRECTED, Figure, Inputs, MetricValues, figures_of
from judgekit.measures.context_gap import recovery, sources, views
from judgekit.measures.context_gap.probes import atoms_of, important
from judgekit.measures.context_gap.recovery import GRADES, UNGRADED, UNKNOWN, Answers
from judgekit.stats.imbalance import Mask

Terms = list[tuple[int, str, Mask]]
"""A sum of recoveries: the sign, the view and the probes of each."""

SLICES = ("category", "checkpoint", "agent", "task_outcome", "fit")
_ABSENT = -1
_LOSSES = ["not_mentioned", "without_detail", "stated"]


class Probes:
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
        labels = _labels(inputs.frame("gap-grade")) if valid else {}
        task = np.unique([item.meta["task"] for item, _, _ in valid], return_inverse=True)[1]
        weight = np.array([probe.weight for _, probe, _ in valid])
        self.views: dict[str, Answers] = {}
        for name in dict.fromkeys(
            [*views.VIEWS, *sorted({name for *_, by_view in valid for name in by_view})]
        ):
            cells = [by_view.get(name) for *_, by_view in valid]
            given = np.array([labels.get(cell[0] if cell else "", (-1, 0)) for cell in cells]).reshape(-1, 2)
            grade = np.array([_code(cell) for cell in cells], np.intp)
            self.views[name] = Answers(task, weight, grade, given[:, 0].astype(np.intp), given[:, 1] * weight)

    def answers(self, view: str, rows: Mask, pooled: bool) -> Answers:
        whole = self.views[view]
        if pooled:
            return whole._replace(weight=whole.weight * rows)
        return Answers(*(column[rows] for column in whole))  # type: ignore[arg-type]

    def figure(self, name: str, terms: Terms, where: dict[str, str], *, pooled: bool = False) -> Figure:
        """Corrected with the labels on its own probes; or, if `pooled`, with all the labels of each view."""
        added, subtracted = (
            [self.answers(view, rows, pooled) for sign, view, rows in terms if sign == side]
            for side in (1, -1)
        )
        *found, corrected = recovery.estimate(added, subtracted)
        value, low, high = map(figure, found)
        count = int(np.any([rows for *_, rows in terms], axis=0).sum())
        note = "takes the grader to err alike in every slice" if pooled else ""
        if low is None:
            note = "one task, so no interval"
        return Figure(name, value, low, high, CORRECTED if corrected else UNCORRECTED, count, where, note)

    def slices(self, column: str) -> dict[str, Mask]:
        if column not in self.meta:
            raise InputError(
                f'--by: no session has "{column}". {suggest(column, self.meta.columns)} '
                f"Logs are tagged with `judgekit ingest --tag {column}=VALUE`."
            )
        values = self.meta[column].map(cache(mask), na_action="ignore").to_numpy()
        return {value: values == value for value in sorted(set(values) - {""})}


def _code(cell: tuple[str, str] | None) -> int:
    if cell is None:
        return _ABSENT
    item_id, grade = cell
    return UNKNOWN if not item_id else GRADES.index(grade) if grade else UNGRADED


def _labels(frame: pd.DataFrame) -> dict[str, tuple[int, float]]:
    """By item: a person's grade, and its design weight."""
    if frame["human"].isna().all():
        return {}
    coded = code(frame, human="human", judge="judge", scale="ordinal", labels=list(GRADES))
    sample = Labelled.of(coded, strata="view")
    rows = np.flatnonzero(sample.label >= 0)
    found = zip(sample.label[rows], sample.weights("judge")[rows], strict=True)
    return dict(zip(frame["item_id"].iloc[rows], found, strict=True))


def _gap(rows: Mask, sign: int = 1) -> Terms:
    return [(sign, "full", rows), (-sign, "reports", rows)]


def context_gap(inputs: Inputs) -> MetricValues:
    probes = Probes(inputs)
    note = _account(inputs, probes)
    if not probes.validity[True]:
        return MetricValues([Figure("context-gap", None, None, None, UNCORRECTED, 0, note=note)])
    headline = probes.figure("context-gap", _gap(probes.everything), {})
    figures = [replace(headline, note="; ".join(filter(None, [headline.note, note])))]
    asked = {view: answers.grade != _ABSENT for view, answers in probes.views.items()}
    figures += [probes.figure("recovery", [(1, view, rows)], {"view": view}) for view, rows in asked.items()]
    figures += [
        probes.figure("gain over the reports", [(1, view, rows), (-1, "reports", rows)], {"view": view})
        for view, rows in asked.items()
        if view not in views.VIEWS
    ]
    for first, second in (("details", "mentions"), ("by-category", "natural")):
        if first in asked and second in asked and (both := asked[first] & asked[second]).any():
            figures.append(
                probes.figure(f"{first} over {second}", [(1, first, both), (-1, second, both)], {})
            )
    for column in dict.fromkeys([*SLICES, *inputs.by]):
        slices, pooled = probes.slices(column), column not in inputs.by
        if len(slices) > 1 or not pooled:
            figures += [
                probes.figure("context-gap", _gap(rows), {column: key}, pooled=pooled)
                for key, rows in slices.items()
            ]
    return MetricValues(
        [*figures, *(each for column in inputs.by for each in _arms(probes, column))], _rows(probes)
    )


def _arms(probes: Probes, column: str) -> Iterator[Figure]:
    """Each arm against the first, on the tasks that both ran; or on all, where they share fewer than two."""
    task, arms = probes.views["full"].task, list(probes.slices(column).items())
    for (first, one), (second, other) in product(arms[:1], arms[1:]):
        shared = np.intersect1d(task[one], task[other])
        note = "unpaired: the arms share under two tasks"
        if len(shared) > 1:
            one, other = one & np.isin(task, shared), other & np.isin(task, shared)
            note = f"paired on {len(shared)} tasks"
        for name, terms in (
            ("change in context-gap", _gap(other) + _gap(one, -1)),
            ("change in recovery from the reports", [(1, "reports", other), (-1, "reports", one)]),
        ):
            yield replace(probes.figure(name, terms, {column: f"{first} → {second}"}), note=note)


def _account(inputs: Inputs, probes: Probes) -> str:
    """What the figures rest on, and all that was left out of them."""
    planned = sum(len(sources.sampled(session, inputs.options)) for session in inputs.sessions())
    read, listed = [], 0
    for item, verdict in inputs.judged("gap-atoms"):
        read.append(item.meta["fit"])
        listed += len(important(verdict))
    tied = sum(
        sum({atom.category: atom.peers for atom in atoms_of(item)}.values())
        for item, _ in inputs.judged("gap-probes")
    )
    used = len(probes.meta.groupby(["session", "turn"])) if len(probes.meta) else 0
    counts = {
        "probes valid by the grader's verdicts": f"{probes.validity[True]} of {probes.validity.total()}",
        "probes left out after a failed call": probes.validity[None],
        "atoms left out for citing no place": listed - tied,
        "checkpoints used": f"{used} of {planned}",
        "shortened to fit the window": read.count("shortened"),
        "too long for it": planned - len(read),
    }
    return "; ".join(f"{count} {what}" for what, count in counts.items() if count)


def _rows(probes: Probes) -> pd.DataFrame:
    """Each checkpoint's corrected recovery."""
    weight = probes.views["full"].weight
    scored = {f"recovery_{view}": weight * recovery.scores(probes.views[view]) for view in views.VIEWS}
    keys = [probes.meta["session"], probes.meta["turn"].astype(int)]
    sums = pd.DataFrame(scored | {"weight": weight}).groupby(keys).sum()
    rows = sums[list(scored)].div(sums["weight"], axis=0)
    return rows.assign(context_gap=rows["recovery_full"] - rows["recovery_reports"]).reset_index()


def lost_facts(inputs: Inputs) -> MetricValues:
    frame, figures = inputs.frame("gap-loss"), []
    for name, label in (("mentioned without detail", "without_detail"), ("not mentioned", "not_mentioned")):
        found = estimate(
            frame,
            human="human",
            judge="judge",
            of=label,
            labels=_LOSSES,
            exclude="stated",
            group="task",
            by=list(inputs.by),
        )
        figures += figures_of(name, found, CORRECTED)
    return MetricValues(figures)
