"""An admitted step's items as a DataFrame, for the user's own analysis."""

from collections.abc import Container, Sequence
from itertools import chain, islice
from typing import Any

import pandas as pd
import pyarrow as pa

from judgekit.frames.recorded import with_design
from judgekit.items import Item, digest
from judgekit.judging.step import Step
from judgekit.study import pool, step_items
from judgekit.study.decisions import StepDecision
from judgekit.study.folder import ROWS, StudyFolder
from judgekit.study.snapshot import Snapshot

_CHUNK = 20_000  # items held as Python objects at a time
_NUMBER = r"(-?(0|[1-9]\d{0,17})(\.\d+)?([eE][+-]?\d+)?)?"  # or an empty cell; an id such as 007 is text


def items_frame(
    study: StudyFolder, decided: StepDecision, columns: Sequence[str], own_columns: bool
) -> pd.DataFrame:
    """Return each item's id, group, verdict and meta, and its fields in `columns` as text."""
    step, number = decided.step, list(decided.fingerprints).index(decided.judge) if decided.judge else 0
    # A judge's verdicts come only through the gate, also where they are a column of the table.
    judges = {name.removeprefix("column:") for each in study.steps.values() for name in study.running(each)}
    rows, ours, own = pool.rows(study, step), [], []
    long = _long_fields(study, step, columns)
    for first in rows:
        items, answers = [], []
        for item, verdicts in chain([first], islice(rows, _CHUNK)):
            items.append(item)
            answers.append(verdict.answer if (verdict := verdicts[number]) else None)
        cells = _columns([item.meta for item in items])
        whole = [long.get(item.id, item) for item in items]
        cells |= {name: [step_items.value(step, item, name) for item in whole] for name in columns}
        cells |= {"item_id": [item.id for item in items], "group": [item.group for item in items]}
        ours.append(pd.DataFrame(cells | {"judge": answers}))
        fields = [item.fields for item in items] if own_columns and step.items == ROWS else []
        own.append(pd.DataFrame(_columns(fields, but=judges), range(len(items))))
    frame, table = (pd.concat(parts, ignore_index=True).infer_objects() for parts in (ours, own))
    kept = [name for name in table.columns if name not in frame and not name.startswith("jk_")]
    return frame.assign(**{name: _as_numbers(table[name]) for name in kept})


def _long_fields(study: StudyFolder, step: Step, columns: Sequence[str]) -> dict[str, Item]:
    """Return the items by id, if `columns` names a field that their source makes on demand."""
    if not columns or not study.source(step) or step.answer_type.in_pieces:
        return {}
    stored = list(step_items.judged(study, step, ""))
    wanted = [name for name in columns if all(name not in item.meta for _, item, _ in stored)]
    expand = step_items.expander(study, step, wanted)
    return {item.id: expand(origin, item) for origin, item, _ in stored}


def _columns(rows: list[dict[str, str]], but: Container[object] = ()) -> dict[str, Any]:
    """Turn rows of text into columns, which Arrow does faster than pandas."""
    names = [name for name in dict.fromkeys(chain.from_iterable(rows)) if name not in but]
    cells = pa.array(rows, pa.struct([(name, pa.large_string()) for name in names]))
    return {name: pd.Series(cells.field(name), dtype="str") for name in names}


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
    frame = with_design(
        frame[[*first, *frame.columns.drop(first)]], sample, judge.name, origin, str(decided.loosened or "")
    )
    frame.attrs = {"label_sources": snapshot.study.settings.label_sources, "exclude": decided.step.exclude}
    frame.attrs["loosened"] = [*map(str, snapshot.loosened)]
    return frame
