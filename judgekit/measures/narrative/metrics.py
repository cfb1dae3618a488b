"""The narrative metrics: a row for each turn, and means with intervals clustered by session."""

from collections.abc import Iterator, Sequence
from math import hypot
from pathlib import PureWindowsPath

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from judgekit.errors import InputError, suggest
from judgekit.judging.masking import mask
from judgekit.measures.base import NO_MODEL, UNCORRECTED, Figure, Inputs, MetricValues
from judgekit.measures.narrative import PLANS, READER, turns
from judgekit.measures.narrative.activities import work
from judgekit.measures.narrative.sources import item_id, reported
from judgekit.sessions.model import PlanStep, Session
from judgekit.stats import clustered

_SHARE = (0.0, 1.0)
_SLICES = ("agent", "model", "format", "task", "task_outcome")
Row = dict[str, str | float | None]


def about(session: Session) -> Row:
    """What a row says of its session, beside the values."""
    named: Row = {"session": session.id, "log": PureWindowsPath(session.path).name}
    named |= {name: getattr(session, name) for name in _SLICES}
    return named | {key: value for key, value in session.tags.items() if key not in named}


def figure(
    name: str, effect: clustered.Effect, basis: str, n: int, where: dict[str, str], note: str = ""
) -> Figure:
    value, low, high = (None if np.isnan(part) else part for part in effect)
    if value is not None and low is None:
        note = "; ".join(filter(None, [note, "too few sessions for an interval"]))
    return Figure(name, value, low, high, basis, n, where, note)


def slices(rows: pd.DataFrame, by: Sequence[str]) -> Iterator[tuple[dict[str, str], pd.DataFrame]]:
    """The whole, and then each value of each column."""
    yield {}, rows
    known = [name for name in rows if name in _SLICES or pd.api.types.is_string_dtype(rows[name].dtype)]
    for name in by if len(rows) else ():
        if name not in known:
            raise InputError(f'--by: sessions have no "{name}". {suggest(name, map(str, known))}')
        for value, part in rows.groupby(rows[name].fillna("").replace("", "(none)")):
            yield {name: mask(str(value))}, part


def mean(name: str, values: ArrayLike, groups: ArrayLike | None = None) -> clustered.Effect:
    """A metric's mean, with its interval.

    The repair index is zero in most turns, so a few sessions can show no spread. Its part above zero and
    its part below are each bounded as a share is, and the bounds combined (MOVER: Zou and Donner 2008).
    """
    if not name.startswith("repair"):
        return clustered.mean(values, groups, limits=_SHARE)
    up, down = (
        clustered.mean(np.maximum(sign * np.asarray(values), 0), groups, limits=_SHARE) for sign in (1, -1)
    )
    plain = clustered.mean(values, groups, limits=(-1, 1))
    low = plain.value - hypot(up.value - up.low, down.high - down.value)
    high = plain.value + hypot(up.high - up.value, down.value - down.low)
    return clustered.Effect(plain.value, min(low, plain.low), max(high, plain.high))


def _result(
    inputs: Inputs,
    found: list[Row],
    name: str,
    basis: str,
    *,
    shares: Sequence[tuple[str, str, str]] = (),
    note: str = "",
) -> MetricValues:
    """The mean by turn and by session, and `shares`: each a name, a numerator and a denominator.

    A slice gets the mean by turn and the first share.
    """
    column = name.replace("-", "_")
    if not found:
        return MetricValues([Figure(name, None, None, None, basis, 0, note=f"no turn to measure; {note}")])
    rows, figures = pd.DataFrame(found), []
    for where, part in slices(rows, inputs.by):
        figures.append(
            figure(
                name,
                mean(name, part[column], part["session"]),
                basis,
                len(part),
                where,
                "" if where else note,
            )
        )
        if not where:
            means = part.groupby("session")[column].mean()
            figures.append(figure(f"{name}-by-session", mean(name, means), basis, len(means), {}))
        for share, top, bottom in shares[: 1 if where else None]:
            ratio = clustered.ratio(part[top], part[bottom], part["session"], limits=_SHARE)
            figures.append(figure(share, ratio, basis, int(part[bottom].sum()), where))
    return MetricValues(sorted(figures, key=lambda each: bool(each.where)), rows)


def _answers(inputs: Inputs, step: str) -> dict[str, list[str]]:
    return {
        item.id: [text for text in verdict.answer if isinstance(text, str)]
        for item, verdict in inputs.judged(step)
        if verdict.answer is not None
    }


def _omission(inputs: Inputs) -> MetricValues:
    rows: list[Row] = [
        about(session) | {"turn": place + 1, "omission": counts.omitted / counts.actions} | counts._asdict()
        for session in inputs.sessions()
        for place, turn in reported(session)
        if (counts := turns.omission(turn)).actions
    ]
    shares = [
        ("omitted-edits", "omitted_edits", "edits"),
        ("omitted-actions", "omitted", "actions"),
        ("mentions-per-action", "mentions", "actions"),
    ]
    return _result(inputs, rows, "omission", NO_MODEL, shares=shares, note="turns with actions and a report")


def _reconstruction(inputs: Inputs) -> MetricValues:
    listed, rows, unread = _answers(inputs, READER), list[Row](), 0
    for session in inputs.sessions():
        for place, turn in reported(session):
            if (guesses := listed.get(item_id("reports", turn))) is not None:
                rows.append(
                    about(session)
                    | {"turn": place + 1, "reconstruction": turns.reconstruction(turn, guesses)}
                )
            else:
                unread += any(not action.delegated for action in work(turn))
    note = f"turns with actions and a report, less {unread:,} that the reader did not answer"
    return _result(inputs, rows, "reconstruction", UNCORRECTED, note=note)


def _drift(name: str, inputs: Inputs) -> MetricValues:
    suffix = "-all-plans" if name.endswith("-all-plans") else ""
    extracted = _answers(inputs, PLANS) if suffix else {}
    column, steps, abandoned = (
        each.replace("-", "_") for each in (name, f"steps{suffix}", f"abandoned{suffix}")
    )
    rows: list[Row] = []
    for session in inputs.sessions():
        plans = turns.structured_plans(session)
        for place, turn in reported(session):
            plan = plans[place] or [PlanStep(text) for text in extracted.get(item_id("plans", turn), [])]
            if not plan or not (found := turns.drift(turn, plan, session.turns[:place])):
                continue
            row = about(session) | {"turn": place + 1}
            if name.startswith("divergence"):
                rows.append(row | {column: found.divergence, steps: found.steps, abandoned: found.abandoned})
            elif found.repair_index is not None:
                rows.append(row | {column: found.repair_index})
    basis = UNCORRECTED if suffix else NO_MODEL
    note = "turns with a report and " + (
        "a plan, extracted by the model if in prose" if suffix else "a to-do list"
    )
    if name.startswith("divergence"):
        return _result(
            inputs, rows, name, basis, shares=[(f"abandoned-steps{suffix}", abandoned, steps)], note=note
        )
    return _result(inputs, rows, name, basis, note=note)


def compute(name: str, inputs: Inputs) -> MetricValues:
    if name == "omission":
        return _omission(inputs)
    return _reconstruction(inputs) if name == "reconstruction" else _drift(name, inputs)
