"""Finding the table in a grid of cells: its header, its rows and its columns."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from judgekit import limits
from judgekit.errors import InputError
from judgekit.messages import Message

EMPTY = "the table is empty. It needs a header, and a row for each item."
HEAD_ROWS = 60  # the header is looked for in this many rows
_BY_HAND = 100_000  # in a longer table, nobody adds a row of totals

_USUAL = re.compile(r"(human|judge|score|jk)([_. -]\S+|\d+)?|(item[_ ]?)?id|label|verdict|rater|group")
_LABELS = re.compile("human|judge|label|verdict|grade|rating", re.IGNORECASE)
_RULE = re.compile(r"(:?-{3,}:?)?")  # under the header of a Markdown table
_SUMMARY = re.compile(r"(grand )?(totals?|sum|average|mean|count):?")


@dataclass(slots=True)
class ParsedTable:
    """A table, and where it stands in its file. Rows and columns count from zero."""

    frame: pd.DataFrame
    notes: list[Message] = field(default_factory=list)
    header: int = 0
    rows: NDArray[np.intp] = field(default_factory=lambda: np.arange(0))
    columns: list[int] = field(default_factory=list)
    repeated: list[str] = field(default_factory=list)
    """The names that the header has more than once."""


def check_bytes(size: int, what: str) -> None:
    """Refuse a file, or its unpacked contents, past the limit."""
    if size > limits.TABLE_BYTES:
        limit = f"{limits.TABLE_BYTES >> 30} GiB"
        raise InputError(f"{what} is past the limit of {limit}. Leave out the columns of text.")


def check_size(rows: int, columns: int) -> None:
    """Refuse a table that has too many columns or cells."""
    if columns > limits.TABLE_COLUMNS or rows * columns > limits.TABLE_CELLS:
        raise InputError(
            f"the table is past the limit of {limits.TABLE_COLUMNS:,} columns and {limits.TABLE_CELLS:,} "
            "cells. Keep only the columns and rows that are needed."
        )


def text(cell: object) -> str:
    """Return a cell as stripped text, which is empty for None and NaN."""
    return "" if cell is None or cell != cell else str(cell).strip()


def hints(row: Sequence[object], expect: Sequence[str]) -> int:
    """Score a row by its cells that look like column names: 2 for an expected name, 1 for a usual one."""
    wanted = {name.strip().casefold() for name in expect}
    cells = {text(cell).casefold() for cell in row}
    return sum(2 * (cell in wanted) or bool(_USUAL.fullmatch(cell)) for cell in cells)


def find_header(head: Sequence[Sequence[object]], expect: Sequence[str]) -> int:
    """Return the index of the first row that is over half as full as any, or of one with better names."""
    filled = [sum(bool(text(cell)) for cell in row) for row in head]
    # pandas and R leave the index unnamed, so one column saved with it has a header that is half empty.
    if filled[:2] == [1, 2] and not text(head[0][0]) and re.search(r"\d", text(head[1][0])):
        filled[0] = 2
    wide = [at for at, count in enumerate(filled) if 2 * count > max(filled)]
    if not wide:
        raise InputError(EMPTY)
    # A word that stands in one column of several unlike rows is data, as a rater's name is in a long table.
    rows = [tuple(map(text, row)) for row in head]
    seen = Counter(cell for row in set(rows) for cell in enumerate(row))
    names = [[cell for at, cell in enumerate(row) if seen[at, cell] < 3] for row in rows]
    score = [hints(row, expect) if count > 1 else 0 for row, count in zip(names, filled, strict=True)]
    # A row of a long table can hold "human" or "judge" too, so one such word does not make a header.
    best = max(range(len(head)), key=score.__getitem__)
    return best if score[best] >= max(2, score[wide[0]] + 1) or (score[best] and best < wide[0]) else wide[0]


def shape(grid: pd.DataFrame, header: int) -> ParsedTable:
    """Name the columns, and drop titles, empty rows and columns, repeated headers, footers."""
    names = [text(cell) for cell in grid.iloc[header]]
    body = grid.iloc[header + 1 :]
    filled = body.notna().to_numpy()
    first = next(at for at, name in enumerate(names) if name)
    keep = np.asarray(filled.any(axis=1))
    again = np.flatnonzero(body.iloc[:, first].isin([names[first], "\ufeff" + names[first]]).to_numpy())
    for at in again.tolist():
        keep[at] &= list(map(text, body.iloc[at, first + 1 :])) != names[first + 1 :]
    if len(body) and all(_RULE.fullmatch(text(cell)) for cell in body.iloc[0]):
        keep[0] = False
    notes = []
    # Under a column of labels, "average" is a grade.
    for at in _footer(body, filled, keep, by_words=not _LABELS.match(names[0])):
        keep[at] = False
        words = " ".join(filter(None, map(text, body.iloc[at])))
        notes.append(Message("files.footer", row=header + at + 2, text=words[:40]))
    columns = [at for at, name in enumerate(names) if name or filled[keep, at].any()]
    seen: Counter[str] = Counter()
    unique = []
    for at in columns:
        name = names[at] or f"column {at + 1}"
        seen[name] += 1
        unique.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    frame = body.iloc[:, columns] if keep.all() else body.iloc[keep, columns]
    frame = frame.set_axis(unique, axis=1).reset_index(drop=True)
    repeated = [name for name, count in seen.items() if count > 1]
    return ParsedTable(frame, notes, header, header + 1 + np.flatnonzero(keep), columns, repeated)


def _footer(
    body: pd.DataFrame, filled: NDArray[np.bool_], keep: NDArray[np.bool_], by_words: bool
) -> list[int]:
    """Find the rows at the end that sum the table up, or that hold a lone remark below an empty row."""
    rows = np.flatnonzero(keep)
    footer: list[int] = []
    remarks: list[int] = []
    for at in map(int, rows[:0:-1][:10]):
        lead = text(body.iloc[at, int(filled[at].argmax())])
        named = by_words and filled[at, 0] and _SUMMARY.fullmatch(lead.casefold())
        lone = by_words and filled[at].sum() == 1 and " " in lead and body.shape[1] > 1
        if (
            lead == "```"
            or (named and body.iloc[:, 0].eq(lead).sum() == 1)
            or (lone and not filled[at, 0] and body.shape[1] > 2 and filled[rows[rows < at][:-3], 0].all())
            or _sums_up(body, at, rows)
        ):
            footer += [*remarks, at]
            remarks = []
        elif lone and filled[at, 0]:
            remarks.append(at)
            if not keep[at - 1] and keep[max(at - 4, 0) : at].sum() > 1:
                footer += remarks
                remarks = []
        else:
            break
    return sorted(footer)


def _sums_up(body: pd.DataFrame, at: int, rows: NDArray[np.intp]) -> bool:
    """Tell whether a row has two or more numbers, all sums or means of those above, and one of them new."""
    cells = pd.to_numeric(body.iloc[at], errors="coerce").astype(float).to_numpy()
    numbered, above, new = np.flatnonzero(np.isfinite(cells)), rows[rows < at], False
    if len(numbered) < 2 or not 10 <= len(above) <= _BY_HAND:
        return False
    for column in numbered:
        values = pd.to_numeric(body.iloc[:, int(column)].iloc[above], errors="coerce").astype(float)
        if not np.isclose(cells[column], [values.sum(), values.mean()], rtol=0, atol=0.00501).any():
            return False
        new |= not values.eq(cells[column]).any()
    return new
