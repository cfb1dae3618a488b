"""An admitted step's items as a DataFrame, for the user's own analysis."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from judgekit.frames.recorded import with_design
from judgekit.items import digest
from judgekit.study import pool
from judgekit.study.decisions import StepDecision
from judgekit.study.folder import ROWS, StudyFolder
from judgekit.study.snapshot import Snapshot

_NUMBER = r"(-?(0|[1-9]\d{0,17})(\.\d+)?([eE][+-]?\d+)?)?"  # or an empty cell; an id such as 007 is text


def items_frame(
    study: StudyFolder, decided: StepDecision, columns: Sequence[str], own_columns: bool
) -> pd.DataFrame:
    """Return each item's id, group, verdict and meta, and its fields in `columns` as text."""
    step, number = decided.step, list(decided.fingerprints).index(decided.judge)
    items, answers = [], []
    for item, verdicts in pool.rows(study, step):
        items.append(item)
        answers.append(verdict.answer if (verdict := verdicts[number]) else None)
    named = {name: [pool.value(step, item, name) for item in items] for name in columns}
    ours: dict[str, Any] = {
        "item_id": [item.id for item in items],
        "group": [item.group for item in items],
        "judge": answers,
    }
    frame = pd.DataFrame([item.meta for item in items]).assign(**named | ours)
    if not (own_columns and step.items == ROWS):
        return frame
    own = pd.DataFrame([item.fields for item in items])
    # A judge's verdicts come only through the gate, also where they are a column of the table.
    judges = {name.removeprefix("column:") for each in study.steps.values() for name in study.running(each)}
    kept = [name for name in own if name not in (*frame, *judges) and not str(name).startswith("jk_")]
    return frame.assign(**{str(name): _as_numbers(own[name]) for name in kept})


def _as_numbers(cells: pd.Series) -> pd.Series:
    """Turn a stored column back into numbers, unless that loses a word, a digit or the version 3.10."""
    if not all(part.dropna().str.fullmatch(_NUMBER).all() for part in (cells.head(100), cells)):
        return cells
    numbers = pd.to_numeric(cells)
    rounded = numbers.dtype.kind == "f" and numbers.abs().max() > 2**53
    return cells if rounded or numbers.nunique() < cells[cells != ""].nunique() else numbers


def verdicts(snapshot: Snapshot, name: str, columns: Sequence[str]) -> pd.DataFrame:
    """Return the frame that `Study.verdicts` describes."""
    sample, judge, frame = snapshot.admitted(name, columns, own_columns=True)
    decided = snapshot.decided(name)
    assert decided.record is not None
    frame["human"] = frame["item_id"].map(decided.record.labels)
    if decided.step.merge:
        frame[["judge", "human"]] = frame[["judge", "human"]].replace(decided.step.merge)
    first = ["item_id", "group", "judge", "human"]
    origin = digest(name, list(decided.record.drawn))
    frame = with_design(frame[[*first, *frame.columns.drop(first)]], sample, judge.name, origin)
    frame.attrs = {"label_sources": snapshot.study.settings.label_sources, "exclude": decided.step.exclude}
    return frame
