"""A path or a frame in; out, a frame with one row an item and typed design columns."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from judgekit.answers import spelling
from judgekit.errors import InputError
from judgekit.frames import columns
from judgekit.frames.columns import Table
from judgekit.frames.joining import holding, joined
from judgekit.frames.long import widened
from judgekit.frames.sources import by_people

_NUMBERS = ("jk_wave", "jk_weight", "jk_count", "jk_chance", "jk_drawn")
_FLAGS = ("jk_dev", "jk_skip")
_DESIGN = (*_NUMBERS, *_FLAGS, "jk_stratum")


def load(table: Table, options: Mapping[str, Any]) -> pd.DataFrame:
    """Read a path, widen a long table, join two tables, and parse design columns that were saved as text.

    A frame that needs none of this is returned as it is. The caller's frame is never changed.
    """
    if isinstance(table, tuple | list) and len(table) == 2:
        table = joined(_frame(table[0], options), _frame(table[1], options), options)
    else:
        table = _frame(table, options)
        if "joined_on" not in table.attrs:
            table = widened(by_people(table, holding(table, "human", options)), options)
    spelt = {name: spelling.key(name).replace(" ", "_") for name in table.columns}
    if renames := {old: new for old, new in spelt.items() if new in _DESIGN and new not in table.columns}:
        table = table.rename(columns=renames)
    parsed = {
        name: (columns.flags if name in _FLAGS else columns.numbers)(table, name)
        for name in (*_NUMBERS, *_FLAGS)
        if name in table.columns and not pd.api.types.is_numeric_dtype(table[columns.column(table, name)])
    }
    return table.assign(**parsed) if parsed else table


def files(table: Table) -> list[Path]:
    """List the files that a table is read from. There are none if any part is a DataFrame."""
    parts = table if isinstance(table, tuple | list) else [table]
    paths = [Path(part) for part in parts if isinstance(part, str | PathLike)]
    return paths if len(paths) == len(parts) else []


def _frame(table: object, options: Mapping[str, Any]) -> pd.DataFrame:
    if isinstance(table, str | PathLike):
        from judgekit.tables import read_table

        expect = [name for role in ("human", "judge", "id") for name in columns.as_list(options.get(role))]
        table = read_table(table, expect=expect, encoding=options.get("encoding"))
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"Give a pandas DataFrame, a table's path or a pair, not a {type(table).__name__}.")
    return table
