"""CSV, TSV and their kin. Every cell is read as text: what a cell means is decided by its column's role."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, zip_longest
from operator import itemgetter

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from judgekit.errors import InputError
from judgekit.tables import grid

# A spreadsheet runs a cell that starts with one of these, unless an apostrophe comes first.
_FORMULA = r"'*[=+\-@\t\r]"
_NEEDS_GUARD = re.compile(rf"(?![+-]?\d*\.?\d+([eE][+-]?\d+)?\Z){_FORMULA}").match
_SEPARATOR_LINE = re.compile(r'"?sep=([,;|:\t])"?[,;\t]*(\r\n|\r|\n)')
_CHUNK = 20_000
_LARGE = 200_000  # characters


@dataclass(frozen=True, slots=True)
class Dialect:
    """How a file separates and quotes its cells."""

    separator: str
    spaced: bool = False  # a space follows each separator
    quoted: bool = True

    def reader(self, lines: Iterator[str], strict: bool = True) -> "csv._reader":  # type: ignore[name-defined]
        csv.field_size_limit(2**31 - 1)
        quote = '"' if self.quoted else None
        return csv.reader(
            lines, delimiter=self.separator, skipinitialspace=self.spaced, quotechar=quote, strict=strict
        )


def lines(text: str) -> Iterator[str]:
    """Split text into lines that keep their endings. Unlike `str.splitlines`, only CR and LF end one."""
    return map(itemgetter(0), re.finditer(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]+", text))


def guard(cell: str) -> str:
    """Put an apostrophe before a cell that a spreadsheet would run as a formula (CSV injection)."""
    return "'" + cell if _NEEDS_GUARD(cell) else cell


def read(text: str, expect: Sequence[str]) -> tuple[grid.ParsedTable, Dialect]:
    """Return the table in the text, and its dialect."""
    dialect, head = _sniff(text, expect)
    header = grid.find_header(head, expect)
    width = len(head[header])
    grid.check_size(text.count("\n"), width)
    try:
        cells = _regular(text, dialect, width) or _records(text, dialect, header, width)
    except csv.Error as error:
        # Tab-separated files often leave quotation marks as they are, with no quoting at all.
        dialect = replace(dialect, quoted=False)
        rows = islice(dialect.reader(lines(text)), header, None)
        if dialect.separator != "\t" or any(row and len(row) != width for row in rows):
            raise InputError(
                f"the row that starts on line {error} has a quotation mark that is not closed, or not "
                'doubled. Write a quotation mark inside a quoted cell as "", or save the table as xlsx.'
            ) from None
        cells = _records(text, dialect, header, width)
    if "'" in text:
        cells = [pc.replace_substring_regex(column, f"^'({_FORMULA})", r"\1") for column in cells]
    frame = pd.DataFrame({at: pd.array(_no_blanks(column), dtype="str") for at, column in enumerate(cells)})
    return grid.shape(frame, header), dialect


def _no_blanks(column: pa.ChunkedArray) -> pa.ChunkedArray:
    blank = pc.or_(pc.equal(pc.binary_length(column), 0), pc.utf8_is_space(column))
    return pc.if_else(blank, pa.scalar(None, column.type), column) if pc.any(blank).as_py() else column


def _sniff(text: str, expect: Sequence[str]) -> tuple[Dialect, list[list[str]]]:
    """Choose the separator with the most plausible header, and then the most rows of that header's width."""
    declared = _SEPARATOR_LINE.match(text)
    start = list(islice(lines(text), 2_000))
    tried = []
    for separator in declared[1] if declared else ",\t;|":
        head = list(islice(Dialect(separator).reader(iter(start), strict=False), grid.HEAD_ROWS))
        if declared:
            head[0] = []
        if not any(cell.strip() for row in head for cell in row):
            continue
        at = grid.find_header(head, expect)
        names, rows = head[at], [row for row in head[at:] if row]
        even = sum(len(row) == len(names) for row in rows) / len(rows)
        spaced = len(names) > 1 and all(name.startswith(" ") for name in names[1:] if name)
        rank = (len(names) > 1 and (even > 0.5 or at == 0), grid.hints(names, expect), even, -at, len(names))
        tried.append((rank, Dialect(separator, spaced), head))
    if not tried:
        raise InputError(grid.EMPTY)
    _, dialect, head = max(tried, key=lambda one: one[0])
    return dialect, head


def _regular(text: str, dialect: Dialect, width: int) -> list[pa.ChunkedArray] | None:
    """Read a large table with rows of one width through Arrow, which is much faster; else return None.

    Arrow lets bad quoting pass unseen, so the quoting is checked first.
    """
    if len(text) < _LARGE or dialect.spaced:
        return None
    data, mark = text.encode(), rf"\x{ord(dialect.separator):02x}\r\n"
    field = rf'("([^"]|"")*"|[^"{mark}][^{mark}]*)?'
    whole = rf"\A({field}[{mark}])*{field}\z"
    if '"' in text and not pc.match_substring_regex(pa.scalar(data, pa.large_binary()), whole).as_py():
        return None
    names = [str(at) for at in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(column_names=names),
            pyarrow.csv.ParseOptions(
                delimiter=dialect.separator, ignore_empty_lines=False, newlines_in_values='"' in text
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )
    except pa.ArrowInvalid:
        return None
    return list(table.columns)


def _records(text: str, dialect: Dialect, header: int, width: int) -> list[pa.ChunkedArray]:
    """Read the columns through the `csv` module. A `csv.Error` carries the line on which its row starts."""
    reader = dialect.reader(lines(text))

    def checked() -> Iterator[list[str]]:
        line = 1
        try:
            for at, row in enumerate(reader):
                if at > header and len(row) > width and any(cell.strip() for cell in row[width:]):
                    raise InputError(
                        f"line {line:,} has {len(row)} cells, but the header has {width}. Put quotation "
                        f"marks around a cell that holds {dialect.separator!r}, or name every column."
                    )
                yield row[:width]
                line = reader.line_num + 1
        except csv.Error:
            raise csv.Error(f"{line:,}") from None

    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    rows = checked()
    while batch := list(islice(rows, _CHUNK)):
        for chunk, column in zip(chunks, zip_longest([""] * width, *batch, fillvalue=""), strict=True):
            chunk.append(pa.array(column[1:], pa.string()))
    return [pa.chunked_array(chunk) for chunk in chunks]
