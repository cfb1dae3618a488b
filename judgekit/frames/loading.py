"""A path or a frame in; out, a frame with one row an item and typed design columns."""

from os import PathLike

import pandas as pd

from judgekit.answers import spelling
from judgekit.errors import InputError
from judgekit.frames import columns
from judgekit.frames.columns import Names, Table
from judgekit.frames.long import widened

_NUMBERS = ("jk_wave", "jk_weight", "jk_count", "jk_chance", "jk_drawn")
_FLAGS = ("jk_dev", "jk_skip")
_DESIGN = (*_NUMBERS, *_FLAGS, "jk_stratum")


def load(table: Table, human: Names = None, judge: Names = None) -> pd.DataFrame:
    """Read a path, widen a long table, and parse design columns that were saved as text.

    A frame that needs none of this is returned as it is. The caller's frame is never changed.
    """
    if isinstance(table, str | PathLike):
        from judgekit.tables import read_table

        table = read_table(table, expect=[*columns.as_list(human), *columns.as_list(judge)])
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"Give a pandas DataFrame or the path of a table, not a {type(table).__name__}.")
    table = widened(table, human, judge)
    spelt = {name: spelling.key(name).replace(" ", "_") for name in table.columns}
    if renames := {old: new for old, new in spelt.items() if new in _DESIGN and new not in table.columns}:
        table = table.rename(columns=renames)
    parsed = {
        name: (columns.flags if name in _FLAGS else columns.numbers)(table, name)
        for name in (*_NUMBERS, *_FLAGS)
        if name in table.columns and not pd.api.types.is_numeric_dtype(table[columns.column(table, name)])
    }
    return table.assign(**parsed) if parsed else table
