"""A table's labels and verdicts as integer codes of one answer type.

Each column is factorised first, so the work done in Python grows with the distinct cells and not the rows.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from judgekit import limits
from judgekit.answers import spelling
from judgekit.answers.base import MISSING, SKIP, AnswerType
from judgekit.answers.scale import IntervalScale, OrdinalScale
from judgekit.answers.sets import elements
from judgekit.answers.spelling import key
from judgekit.errors import InputError, suggest
from judgekit.frames import blanks, columns, mismatch, prose
from judgekit.frames.cells import SKIPPED, LabelCells, rename_parts
from judgekit.frames.columns import refuse
from judgekit.frames.options import Cell, Merge, Relabel, TableOptions
from judgekit.frames.roles import Roles
from judgekit.messages import Message, option
from judgekit.stats.engine import Codes, Index, Values
from judgekit.words import listed

_TOO_DEEP = re.compile(rf"(?:\s*+\[){{{limits.JSON_DEPTH + 1}}}")


def code_labels(
    frame: pd.DataFrame, roles: Roles, kind: type[AnswerType], options: TableOptions
) -> tuple[AnswerType, dict[str, Codes], list[Message]]:
    """Return the answer type, each column's codes, and notes on what was assumed.

    In order: spellings are unified, `map` is applied, cells are checked against `labels`, `merge` is applied.
    """
    positive, labels, usual = options.get("positive"), options.get("labels"), kind().with_defaults()
    if positive is None and usual.positive:
        positive, labels = usual.positive, labels or usual.classes
    cells = LabelCells(frame, roles, selected="selected_on" in options)
    named = {*cells.keys_of(labels), *cells.keys_of(options.get("exclude"))}
    named |= set() if positive is None else {key(positive)}
    parts = rename_parts(options.get("map"), "map") + rename_parts(_pairs(options.get("merge")), "merge")
    mapped = {key(old) for _, pairs in parts for old in pairs}
    if prose.unwrap(cells, named | mapped, kind.ordered) and "scale" not in options:
        kind = OrdinalScale
        cells.notes.append(Message("notes.out_of"))
    cells.rename(options.get("map"), "map")
    stated = cells.keys_of(labels) or (_categories(cells) if kind.ordered and not options.get("map") else [])
    if len(set(stated)) < len(stated):
        raise InputError(
            f"{option('labels')} names a label twice. List each once, from the lowest to the highest."
        )
    cells.unify_booleans(stated)
    excluded = [*dict.fromkeys([*cells.keys_of(options.get("exclude")), *blanks.settle(cells, options)])]
    named |= {*stated, *excluded}
    prose.empty_failures(cells, named | mapped, excluded)
    cells.settle_blanks(named, bool(stated))
    if stated:
        mismatch.check_stated(cells, stated, excluded)
    merged = cells.rename(_pairs(options.get("merge")), "merge")
    stated = [one for one in dict.fromkeys(merged.get(one, one) for one in stated) if one]
    unstated = cells.used().difference(stated)
    graded = spelling.as_grades(unstated.difference(excluded))
    keys = stated + graded + spelling.in_order(unstated.difference(graded))
    counted = [one for one in keys if one not in excluded]
    if not stated:
        kind = _checked_kind(cells, kind, counted, guess="scale" not in options)
    if not kind.ordered and len(counted) > limits.CLASSES:
        widest = max(cells.all, key=lambda one: len(one.keys))
        refuse(
            frame,
            f'column "{widest.name}" has {len(widest.used()):,} distinct values, and the limit for classes '
            f"is {limits.CLASSES:,}. Name the right columns with {option('human')} and {option('judge')}, "
            f"or give {option('scale')}.",
        )
    if not stated and kind.ordered:
        mismatch.check_grades(cells, set(counted))
    elif not stated:
        mismatch.check_classes(cells, set(excluded))

    shown = cells.shown
    positive = "" if positive is None else shown[_positive(cells, positive, keys, bool(stated))]
    answer = kind([shown[one] for one in keys], positive, [shown[one] for one in excluded])
    given = (shown[one] for one in cells.used(cells.humans))
    answer, notes = answer.infer_positive(given, Message("notes.positive_option"))
    index = {one: answer.codes[shown[one]] for one in keys} | {"": MISSING, SKIPPED: SKIP}
    codes = {
        one.name: np.array([*(index[k] for k in one.keys), MISSING], np.int32)[one.cells] for one in cells.all
    }
    return answer, codes, [*cells.notes, *notes]


def code_lists(
    frame: pd.DataFrame, roles: Roles, answer: AnswerType
) -> tuple[dict[str, Codes], dict[str, Values | None]]:
    """Code each cell by whether it holds a list, and match the lists of the rows that have been drawn."""
    if len(roles.humans) > 1:
        refuse(
            frame,
            f"sets take one column of people's lists. Name the agreed one with {option('human')}.",
        )
    codes = {}
    seen = np.zeros(len(frame), bool)
    for name in (*roles.humans, *roles.judges):
        cells, distinct = columns.factorize(frame[name])
        skip = SKIP if name in roles.humans else MISSING
        index = {"": MISSING} | dict.fromkeys(spelling.SKIPS, skip)
        codes[name] = np.array([*(index.get(key(cell), 0) for cell in distinct), MISSING], np.int32)[cells]
    for name in roles.humans:
        seen |= codes[name] != MISSING
    if "jk_wave" in frame:
        seen |= frame["jk_wave"].to_numpy(float, na_value=0) > 0
    if "jk_skip" in frame:
        seen |= columns.flags(frame, "jk_skip")
    rows = np.flatnonzero(seen)
    labels = _lists(frame, roles.humans[0], rows) if roles.humans else [None] * len(rows)
    overlaps: dict[str, Values | None] = {}
    for name in roles.judges:
        overlaps[str(name)] = overlap = np.zeros((len(frame), 3))
        overlap[rows] = answer.overlap(labels, _lists(frame, name, rows))
    return codes, overlaps


def renamed(labels: Sequence[str], given: Any, by: str) -> list[str]:
    """Return labels as `map` or `merge`, which `by` names, leaves them in every column."""
    for column, pairs in rename_parts(_pairs(given) if by == "merge" else given, by):
        new = {key(old): "" if to is None else str(to) for old, to in pairs.items() if column is None}
        labels = [new.get(key(one), one) for one in labels]
    return list({key(one): one for one in labels if one}.values())


def _lists(frame: pd.DataFrame, name: str, rows: Index) -> list[list[str] | None]:
    found = []
    for row, cell in zip(rows, frame[name].iloc[rows], strict=True):
        if isinstance(cell, str) and _TOO_DEEP.match(cell):
            refuse(
                frame,
                f"data row {row + 1:,} nests deeper than the limit of {limits.JSON_DEPTH} levels. "
                "Write a set as one flat list.",
            )
        found.append(elements(cell))
        if len(found[-1] or ()) > limits.SET_ELEMENTS:
            refuse(
                frame,
                f"data row {row + 1:,} has a set past the limit of {limits.SET_ELEMENTS:,} elements. "
                "Split the item.",
            )
    return found


def _categories(cells: LabelCells) -> list[str]:
    """Return the order that an ordered pandas categorical states, as `labels` would."""
    for one in cells.all:
        kind = cells.frame[one.name].dtype
        if isinstance(kind, pd.CategoricalDtype) and kind.ordered:
            return cells.keys_of(list(kind.categories))
    return []


def _pairs(merge: Merge) -> Relabel:
    if not isinstance(merge, Mapping):
        return merge
    pairs: dict[Cell, Cell | None] = {}
    for left, right in merge.items():
        pairs |= {left: right} if isinstance(right, str | int | float) else dict.fromkeys(right, left)
    return pairs


def _checked_kind(
    cells: LabelCells, kind: type[AnswerType], keys: list[str], guess: bool
) -> type[AnswerType]:
    """Check that labels which the user did not list can be of this kind; if `guess`, infer it from them."""
    words = [one for one in keys if spelling.number(one) is None]
    mismatch.check_junk(cells, keys, kind.ordered, guess)
    if kind.ordered and words:
        refuse(
            cells.frame,
            f"an {kind.SCALE} scale needs the order of the labels {listed(cells.names(keys))}.\n"
            f"List them from the lowest to the highest, for example: {option('labels', 'poor,fair,good')}",
        )
    if not guess:
        return kind
    people = cells.used(cells.humans)
    for one in cells.judges if len(people) == 2 else ():
        own = one.used() - people
        if spelling.numeric(own) and len(one.used()) > 2 and "." in "".join(own):
            refuse(
                cells.frame,
                f'column "{one.name}" holds scores, but people gave two labels. '
                f"To assess it as a score and choose a threshold: {option('score', one.name)}",
            )
    if not words:
        mismatch.check_ranges(cells, set(keys))
    if words or len(keys) <= 2 or not any("." in one for one in keys):
        return kind
    cells.notes.append(Message("notes.fractions"))
    return IntervalScale


def _positive(cells: LabelCells, positive: Cell, keys: list[str], stated: bool) -> str:
    """Find the positive label. With one label throughout it may be the other, which then joins the `keys`."""
    found = spelling.alias(key(positive), keys)
    if found not in keys:
        if len(keys) > 1 or stated or not found:
            choices = suggest(str(positive), cells.names(keys))
            refuse(
                cells.frame, f"the option {option('positive', str(positive))} is not a label here. {choices}"
            )
        keys += cells.keys_of([positive])
    return found
