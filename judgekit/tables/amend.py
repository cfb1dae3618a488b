"""Setting a few columns in a user's file, and leaving everything else in it as it was."""

import io
import json
import re
import zipfile
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import pandas as pd

from judgekit.drafts import replacing
from judgekit.errors import InputError
from judgekit.messages import option
from judgekit.tables import delimited, records
from judgekit.tables.read import TableFile, naming, open_table
from judgekit.tables.write import plain

# What openpyxl writes again as it found it.
_PLAIN_PARTS = re.compile(
    r"\[Content_Types\]\.xml|.*\.rels|.*/|docProps/.*|xl/(workbook|styles|sharedStrings)\.xml|"
    r"xl/(theme|worksheets|printerSettings|persons)/[^/]*"
)
_FRAGILE = re.compile(rb"<(\w+:)?(f|extLst)[ >/]")


def amend(source: TableFile, added: pd.DataFrame, expect: Sequence[str] = ()) -> None:
    """Add or replace these columns, which have a row for each of the table's.

    The new file is read back, and takes the old one's place only if every other cell is the same.
    """
    cells = {str(name): plain(added[name]) for name in added}
    with naming(source.path), replacing(source.path.resolve()) as draft:
        if source.sheet is not None:
            _workbook(source, cells, draft)
        elif source.text is None:
            from judgekit.tables import parquet

            parquet.amend(source.data, added, draft)
        else:
            text = _json(source, cells) if source.dialect is None else _delimited(source, cells)
            draft.write_bytes(text.encode(source.text.encoding, errors="backslashreplace"))
        before = source.found.frame.drop(columns=list(cells), errors="ignore")
        written = Path(f"{draft}#{source.sheet}") if source.sheet else draft
        after = open_table(written, expect, source.text.encoding if source.text else None).found.frame
        others = after.drop(columns=list(cells), errors="ignore").astype("str")
        if not (set(cells) <= set(after) and others.equals(before.astype("str"))):
            raise _refusal("columns cannot be added without changing other cells", "the file")
        if source.path.read_bytes() != source.data:
            raise InputError(
                "the file was saved again in the meantime, and is untouched. Run the command again."
            )


def _refusal(cause: str, subject: str) -> InputError:
    way_out = f"Write the draw to another file with {option('out')}, such as {option('out', 'sample.xlsx')}"
    return InputError(f"{cause}, so {subject} is untouched. {way_out}")


def _places(source: TableFile, names: Sequence[str]) -> list[int]:
    """Return each name's column in the file. A new name gets the next free one."""
    known = dict(zip(source.found.frame.columns, source.found.columns, strict=True))
    for name in names:
        known.setdefault(name, max(known.values()) + 1)
    return [known[name] for name in names]


def _by_row(source: TableFile, cells: dict[str, list[object]]) -> dict[int, Sequence[object]]:
    """Return the new cells of each row of the file, the header included."""
    rows = zip(source.found.rows.tolist(), zip(*cells.values(), strict=True), strict=True)
    return {source.found.header: list(cells), **dict(rows)}


def _delimited(source: TableFile, cells: dict[str, list[object]]) -> str:
    """Return the amended text. Each record keeps its quoting, its spelling of numbers and its line ending."""
    dialect, places, new = source.dialect, _places(source, list(cells)), _by_row(source, cells)
    assert dialect is not None and source.text is not None
    mark = re.escape(dialect.separator)
    padding, spaces = (" ", " *") if dialect.spaced else ("", "")
    quoted = rf'{spaces}"(?:[^"]++|"")*+"|' if dialect.quoted else ""
    field = re.compile(rf"({quoted}[^{mark}]*){mark}")

    @lru_cache(maxsize=1024, typed=True)
    def spelled(cell: object) -> str:
        text = "" if cell is None else delimited.guard(str(cell))
        if re.search(rf'[{mark}"\r\n]', text) and dialect.quoted:
            text = '"' + text.replace('"', '""') + '"'
        return padding + text

    lines = list(delimited.lines(source.text.text))
    reader, start, out, width = dialect.reader(iter(lines)), 0, [], max(places) + 1
    for at, _ in enumerate(reader):
        record, start = "".join(lines[start : reader.line_num]), reader.line_num
        if at in new:
            body = record.rstrip("\r\n")
            fields = field.findall(body + dialect.separator) if '"' in body else body.split(dialect.separator)
            fields += [""] * (width - len(fields))
            for place, cell in zip(places, new[at], strict=True):
                fields[place] = spelled(cell)
            record = dialect.separator.join(fields) + record[len(body) :]
        out.append(record)
    return "".join(out)


def _json(source: TableFile, cells: dict[str, list[object]]) -> str:
    assert source.text is not None
    values = list(records.documents(source.text.text))
    rows = records.rows(values[0]) if len(values) == 1 else values
    for row, new in zip(rows, zip(*cells.values(), strict=True), strict=True):
        assert isinstance(row, dict)
        row.update(zip(cells, new, strict=True))
    indent = 2 if len(values) == 1 and source.text.text.strip().count("\n") else None
    return "".join(json.dumps(value, ensure_ascii=False, indent=indent) + "\n" for value in values)


def _workbook(source: TableFile, cells: dict[str, list[object]], draft: Path) -> None:
    import openpyxl

    from judgekit.tables.workbook import escape, save

    with zipfile.ZipFile(io.BytesIO(source.data)) as archive:
        sheets = (archive.read(name) for name in archive.namelist() if name.startswith("xl/worksheets/"))
        if not all(map(_PLAIN_PARTS.fullmatch, archive.namelist())) or any(map(_FRAGILE.search, sheets)):
            cause = "the workbook holds formulas, charts or other parts that saving it could lose"
            raise _refusal(cause, "it")
    book = openpyxl.load_workbook(io.BytesIO(source.data), rich_text=True)
    sheet, places = book[str(source.sheet)], _places(source, list(cells))
    for row, values in _by_row(source, cells).items():
        for place, value in zip(places, values, strict=True):
            cell = sheet.cell(row + 1, place + 1)
            cell.value = escape(value)
            if isinstance(value, str):
                cell.data_type = "s"
    save(book, draft)
