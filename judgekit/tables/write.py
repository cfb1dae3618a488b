"""Writing a table so that its text stays text, and `read_table` gives it back."""

import csv
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from judgekit.drafts import replacing
from judgekit.errors import InputError
from judgekit.tables import delimited
from judgekit.tables.read import JSON_SUFFIXES, naming

_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet", *JSON_SUFFIXES)
_CHUNK = 50_000


def write_table(
    frame: pd.DataFrame,
    path: str | PathLike[str],
    *,
    choices: Mapping[str, Sequence[str]] | None = None,
    hints: Mapping[str, str] | None = None,
) -> None:
    """Write a table in the format that its suffix names. An existing file is replaced whole or not at all.

    Text stays text: a spreadsheet runs no cell as a formula, and `read_table` gives the same text back.

    Parameters
    ----------
    frame : DataFrame
        The table. Its index is not written.
    path : str or path-like
        A name that ends in .csv, .tsv, .xlsx, .parquet, .json, .jsonl or .ndjson.
    choices : mapping of str to sequence of str, optional
        The values that a column may take, which xlsx offers in a drop-down. Other formats ignore them.
    hints : mapping of str to str, optional
        What a column asks, which xlsx shows on its header and beside the cell being filled in. Cells that
        hold more than a row can show are then marked too.

    Raises
    ------
    InputError
        If the suffix is unknown, the table does not fit the format, or the file cannot be written.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_table(pd.DataFrame({"human": ["yes"]}), Path(folder, "labels.jsonl"))
    ...     print(Path(folder, "labels.jsonl").read_text(), end="")
    {"human": "yes"}
    """
    file = Path(path)
    suffix = file.suffix.lower()
    with naming(file):
        if suffix not in _SUFFIXES:
            raise InputError(
                f"the name does not say which format to write. End it in one of {', '.join(_SUFFIXES)}."
            )
        with replacing(file.resolve()) as draft:
            if suffix == ".parquet":
                mixed = [name for name in frame if "mixed-integer" in pd.api.types.infer_dtype(frame[name])]
                frame.astype(dict.fromkeys(mixed, "str")).to_parquet(draft, index=False)
            elif suffix == ".xlsx":
                from judgekit.tables import workbook

                workbook.write(
                    [tuple(frame.columns), *_rows(frame, nested=False)], draft, choices or {}, hints or {}
                )
            elif suffix in JSON_SUFFIXES:
                encode, names = json.JSONEncoder(ensure_ascii=False, default=str).encode, list(frame.columns)
                rows = [encode(dict(zip(names, row, strict=True))) for row in _rows(frame)]
                text = "[\n" + ",\n".join(rows) + "\n]" if suffix == ".json" else "\n".join(rows)
                draft.write_text(text + "\n", encoding="utf-8", newline="")
            else:
                # Excel reads UTF-8 only after a byte-order mark.
                with draft.open("w", encoding="utf-8-sig", newline="") as out:
                    writer = csv.writer(out, delimiter="\t" if suffix == ".tsv" else ",")
                    writer.writerow(_guarded(frame.columns))
                    for start in range(0, len(frame), _CHUNK):
                        columns = frame.iloc[start : start + _CHUNK].items()
                        cells = (_guarded(plain(column, nested=False)) for _, column in columns)
                        writer.writerows(zip(*cells, strict=True))


def plain(column: pd.Series, nested: bool = True) -> list[object]:
    """Return the cells as built-in types, with None for a missing one. Unless `nested`, lists become JSON."""
    if isinstance(column.dtype, pd.StringDtype) or column.dtype.kind in "biuf":
        return list(np.where(column.isna(), np.array(None), column.astype(object)))
    return [_plain(cell, nested) for cell in column]


def _plain(cell: object, nested: bool) -> object:
    value = cell.tolist() if isinstance(cell, np.generic | np.ndarray) else cell
    if isinstance(value, list | tuple | dict):
        return value if nested else json.dumps(value, ensure_ascii=False, default=str)
    return None if pd.isna(value) else value


def _guarded(cells: Iterable[object]) -> list[object]:
    return [delimited.guard(cell) if isinstance(cell, str) else cell for cell in cells]


def _rows(frame: pd.DataFrame, nested: bool = True) -> Iterator[tuple[object, ...]]:
    return zip(*(plain(column, nested) for _, column in frame.items()), strict=True)
