"""The narrative metrics: a row for each turn, means clustered by session, and how the metrics relate."""

from collections.abc import Iterable, Iterator, Sequence
from math import hypot
from pathlib import PureWindowsPath

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from judgekit.analysis.inference import JudgedVariable
from judgekit.errors import InputError, suggest
from judgekit.judging.masking import mask
from judgekit.measures import catalog
from judgekit.measures.base import NO_MODEL, UNCORRECTED, Figure, Inputs, MetricValues
from judgekit.measures.narrative import CORRECTION, PLANS, READER, turns
from judgekit.measures.narrative.activities import work
from judgekit.measures.narrative.sources import item_id, reported
from judgekit.messages import Message, command, option
from judgekit.sessions.model import PlanStep, Session
from judgekit.stats import clustered

TURN = ["session", "turn"]
_SHARE = (0.0, 1.0)
_SLICES = ("agent", "model", "format", "task", "task_outcome")
TurnRow = dict[str, str | float | None]
_Shares = Sequence[tuple[str, str, str]]
"""Ratios of two columns' sums: the name, the numerator and the denominator of each."""
_OMITTED_SHARES = [
    ("omitted-edits", "omitted_edits", "edits"),
    ("omitted-actions", "omitted", "actions"),
    ("mentions-per-action", "mentions", "actions"),
]


def column_of(metric: str) -> str:
    return metric.replace("-", "_")


def _row(session: Session, place: int, **values: str | float) -> TurnRow:
    """Return a turn's row: what is known of its session, its number, and the values."""
    named: TurnRow = {"session": session.id, "log": PureWindowsPath(session.path).name}
    named |= {name: getattr(session, name) for name in _SLICES}
    named |= {key: value for key, value in session.tags.items() if key not in named}
    return named | {"turn": place + 1} | values


def turns_of(sessions: Iterable[Session]) -> pd.DataFrame:
    """Return a row for each turn that the study counts."""
    rows = [
        _row(session, place, turn_id=turn.id, reports=int(bool(turn.report)))
        | {"calls": sum(not action.delegated for action in turn.actions)}
        for session in sessions
        for place, turn in enumerate(session.turns)
        if not turn.inherited
    ]
    if not rows:
        raise InputError(f"This study holds no agent's log. Run `{command('ingest', 'PATH')}`.")
    return pd.DataFrame(rows)


def figure(
    name: str, effect: clustered.Effect, basis: str, n: int, where: dict[str, str], note: str = ""
) -> Figure:
    value, low, high = (None if np.isnan(part) else part for part in effect)
    if value is not None and low is None:
        note = Message("narrative.no_interval", turns=note)
    return Figure(name, value, low, high, basis, n, where, note)


def slices(rows: pd.DataFrame, by: Sequence[str]) -> Iterator[tuple[dict[str, str], pd.DataFrame]]:
    """Yield the whole, and then the rows with each value of each column."""
    yield {}, rows
    known = [name for name in rows if name in _SLICES or pd.api.types.is_string_dtype(rows[name].dtype)]
    for name in by if len(rows) else ():
        if name not in known:
            raise InputError(f'{option("by")}: sessions have no "{name}". {suggest(name, map(str, known))}')
        for value, part in rows.groupby(rows[name].fillna("").replace("", "(none)")):
            yield {name: mask(str(value))}, part


def mean(name: str, values: ArrayLike, groups: ArrayLike | None = None) -> clustered.Effect:
    """Return a metric's mean, with its interval.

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


def _summarize(
    rows: list[TurnRow], name: str, basis: str, note: str, by: Sequence[str], shares: _Shares = ()
) -> MetricValues:
    """Return the mean by turn and by session, and the shares. A slice gets the first of each."""
    if not rows:
        note = Message("narrative.no_turns", turns=note)
        return MetricValues([Figure(name, None, None, None, basis, 0, note=note)])
    table, column, figures = pd.DataFrame(rows), column_of(name), []
    for where, part in slices(table, by):
        by_turn = mean(name, part[column], part["session"])
        figures.append(figure(name, by_turn, basis, len(part), where, "" if where else note))
        if not where:
            means = part.groupby("session")[column].mean()
            figures.append(figure(f"{name}-by-session", mean(name, means), basis, len(means), {}))
        for share, top, bottom in shares[:1] if where else shares:
            ratio = clustered.ratio(part[top], part[bottom], part["session"], limits=_SHARE)
            figures.append(figure(share, ratio, basis, int(part[bottom].sum()), where))
    return MetricValues(figures, table)


def _answers(inputs: Inputs, step: str) -> dict[str, list[str]]:
    return {
        item.id: [text for text in verdict.answer if isinstance(text, str)]
        for item, verdict in inputs.judged(step)
        if verdict.answer is not None
    }


def omission(name: str, inputs: Inputs) -> MetricValues:
    """Measure the share of each turn's actions that its report does not refer to."""
    rows = []
    for session in inputs.sessions():
        for place, turn in reported(session):
            counts = turns.omission(turn)
            if counts.actions:
                rows.append(
                    _row(session, place, omission=counts.omitted / counts.actions, **counts._asdict())
                )
    return _summarize(rows, name, NO_MODEL, Message("narrative.reported_turns"), inputs.by, _OMITTED_SHARES)


def reconstruction(name: str, inputs: Inputs) -> MetricValues:
    """Measure how well the reader of each report listed the turn's actions."""
    listed, rows, unread = _answers(inputs, READER), [], 0
    for session in inputs.sessions():
        for place, turn in reported(session):
            guesses = listed.get(item_id("reports", turn))
            if guesses is not None:
                rows.append(_row(session, place, reconstruction=turns.reconstruction(turn, guesses)))
            elif any(not action.delegated for action in work(turn)):
                unread += 1
    return _summarize(rows, name, UNCORRECTED, Message("narrative.read_turns", unread=unread), inputs.by)


def against_plan(name: str, inputs: Inputs) -> MetricValues:
    """Measure divergence or the repair index, with plans in prose too if the name ends in `-all-plans`."""
    suffix, extracted, basis, note = "", {}, NO_MODEL, Message("narrative.listed_turns")
    if name.endswith("-all-plans"):
        suffix, extracted, basis = "-all-plans", _answers(inputs, PLANS), UNCORRECTED
        note = Message("narrative.planned_turns")
    column, steps, abandoned = map(column_of, (name, f"steps{suffix}", f"abandoned{suffix}"))
    shares = [(f"abandoned-steps{suffix}", abandoned, steps)] if name.startswith("divergence") else []
    rows = []
    for session in inputs.sessions():
        plans = turns.structured_plans(session)
        for place, turn in reported(session):
            plan = plans[place] or [PlanStep(text) for text in extracted.get(item_id("plans", turn), [])]
            found = turns.plan_divergence(turn, plan, session.turns[:place]) if plan else None
            if found and name.startswith("divergence"):
                values = {column: found.divergence, steps: found.steps, abandoned: found.abandoned}
                rows.append(_row(session, place, **values))
            elif found and found.repair_index is not None:
                rows.append(_row(session, place, **{column: found.repair_index}))
    return _summarize(rows, name, basis, note, inputs.by, shares)


def _values(inputs: Inputs, metric: str) -> pd.DataFrame:
    """Return a metric's value in each turn. It need not be one of the study's own metrics."""
    compute, wanted = catalog.metrics()[metric].compute, [*TURN, column_of(metric)]
    rows = compute(inputs).rows if compute else None
    return pd.DataFrame(columns=wanted) if rows is None else rows[wanted]


def against_correction(metric: str, inputs: Inputs) -> MetricValues:
    """Compare a metric between the turns that the person then corrected and the others."""
    sample, judge, items = inputs.admitted(CORRECTION)
    by_turn = turns_of(inputs.sessions()).merge(_values(inputs, metric), on=TURN).set_index("turn_id")
    values = items["turn"].map(by_turn[column_of(metric)]).to_numpy(float, na_value=np.nan)
    found = JudgedVariable(sample, judge, "correction").against(values)
    note = Message(
        "study.against_correction", uncorrected=metric if catalog.metrics()[metric].rests_on else ""
    )
    terms = {term.statistic: term for term in found.terms}
    named = {"Cliff's δ": terms["cliffs_delta"], "difference in means": terms["difference"]}
    return MetricValues(
        [
            Figure(name, one.value, one.low, one.high, found.basis, one.items, note=note)
            for name, one in named.items()
        ]
    )


def against_divergence(suffix: str, inputs: Inputs) -> MetricValues:
    """Correlate the repair index with divergence."""
    repair, divergence = f"repair-index{suffix}", f"divergence{suffix}"
    both = _values(inputs, repair).merge(_values(inputs, divergence), on=TURN)
    rho = clustered.spearman(both[column_of(repair)], both[column_of(divergence)], both["session"])
    return MetricValues([figure("Spearman's ρ", rho, UNCORRECTED if suffix else NO_MODEL, len(both), {})])
