"""xlsx workbooks, through openpyxl."""

import io
import re
import warnings
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from xml.parsers import expat

import openpyxl
import pandas as pd
from openpyxl.cell import WriteOnlyCell
from openpyxl.comments import Comment
from openpyxl.styles import Alignment, Font
from openpyxl.utils import get_column_letter, range_boundaries
from openpyxl.worksheet.datavalidation import DataValidation

from judgekit import limits
from judgekit.errors import InputError, suggest
from judgekit.messages import Message
from judgekit.tables import grid

CELL_CHARACTERS = 32_767  # Excel's limit
_SHEET_ROWS = 1_048_576
_ROW_LINES = 27  # a row is at most 409 points high
_PROMPT_CHARACTERS = 255
_CLIPPED = "This cell holds more text than its row can show."

# XML cannot hold control characters, so the format spells them _x001B_. openpyxl drops the format's own
# escape of such a spelling (_x005F_) when it reads shared strings, so its "x" is escaped in place of its "_".
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|(?<=_)x(?=[0-9A-Fa-f]{4})|x(?=005F_)")
_ESCAPED = re.compile(r"_x([0-9A-Fa-f]{4})_")
_MERGED = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]{1,3}\d{1,7}:[A-Z]{1,3}\d{1,7})"')
_UNCOMPUTED = re.compile(rb'<c r="([A-Z]+\d+)"(?: s="\d+")?><f>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')


def read(data: bytes, sheet: str | None, expect: Sequence[str]) -> tuple[grid.ParsedTable, str]:
    """Return the table and the name of its sheet. Without `sheet`, the likeliest visible one is read."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        # zipfile never unpacks more than the size that an entry declares.
        if sum(entry.file_size for entry in archive.infolist()) > limits.WORKBOOK_BYTES:
            raise InputError(
                f"unpacked, the workbook is past the limit of {limits.WORKBOOK_BYTES >> 20} MiB. "
                "Save the table as CSV or Parquet."
            )
        _check_depth(archive)
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
            chosen = _choose(book, sheet, expect)
            rows = _rows(book[chosen], _SHEET_ROWS + 1)
        markup = archive.read(book[chosen]._worksheet_path)
    except InputError:
        raise
    except Exception as error:  # openpyxl lets through whatever zipfile and its XML parser raise
        raise InputError(
            f"this is not an xlsx workbook that can be read ({error}). Save it again as xlsx or CSV."
        ) from None
    header = grid.find_header(rows[: grid.HEAD_ROWS], expect)
    cells = pd.DataFrame(rows, dtype=object)
    for span in _MERGED.findall(markup):
        left, top, right, bottom = (int(edge or 0) for edge in range_boundaries(span.decode()))
        if left == right <= cells.shape[1] and header + 1 < top <= len(cells):
            cells.iloc[top:bottom, left - 1] = cells.iloc[[top - 1], left - 1].item()
    found = grid.shape(cells, header)
    if len(book.worksheets) > 1 and sheet is None:
        found.notes.append(Message("files.sheet", name=chosen))
    if formula := _UNCOMPUTED.search(markup):
        found.notes.append(Message("files.uncomputed", cell=formula[1].decode()))
    return found, chosen


def _check_depth(archive: zipfile.ZipFile) -> None:
    """Refuse deeply nested XML, since openpyxl holds every open element in memory.

    Only a part that packs very tightly can hide much nesting, so the others are not parsed twice.
    """
    depth = 0

    def move(step: int) -> None:
        nonlocal depth
        depth += step
        if depth > limits.JSON_DEPTH:
            raise InputError(
                f"the workbook nests deeper than the limit of {limits.JSON_DEPTH} levels. Save it as CSV."
            )

    for entry in archive.infolist():
        if entry.filename.endswith((".xml", ".rels")) and entry.file_size > 50 * entry.compress_size:
            parser = expat.ParserCreate()
            parser.StartElementHandler, parser.EndElementHandler = lambda *_: move(1), lambda _: move(-1)
            with archive.open(entry) as part:
                parser.ParseFile(part)


def _choose(book: openpyxl.Workbook, sheet: str | None, expect: Sequence[str]) -> str:
    if sheet is not None:
        if sheet not in book.sheetnames:
            raise InputError(f'there is no sheet "{sheet}". {suggest(sheet, book.sheetnames)}')
        return sheet
    heads = {one.title: _rows(one, grid.HEAD_ROWS) for one in book.worksheets if one.sheet_state == "visible"}
    score = {
        name: (max(grid.hints(row, expect) for row in head), sum(map(any, head)) > 1)
        for name, head in heads.items()
        if any(map(any, head))
    }
    best = [name for name in score if score[name] == max(score.values())]
    if len(best) > 1 and score[best[0]][0]:
        raise InputError(
            f'the sheets "{best[0]}" and "{best[1]}" both hold such a table. '
            f'Name one by adding "#{best[0]}" to the path, or put their rows on one sheet.'
        )
    return str(best[0] if best else book.sheetnames[0])


def _rows(sheet: "openpyxl.worksheet._read_only.ReadOnlyWorksheet", most: int) -> list[list[object]]:
    """Return up to `most` rows of one width, without the empty rows and columns at the end."""
    sheet.reset_dimensions()  # many programs state them wrongly
    rows: list[list[object]] = []
    width = last = 0
    for row in sheet.iter_rows(values_only=True):
        cells = [_unescape(cell) if isinstance(cell, str) else cell for cell in row]
        while cells and cells[-1] is None:
            cells.pop()
        rows.append(cells)
        if cells:
            width, last = max(width, len(cells)), len(rows)
            grid.check_size(last * 8, width)  # a cell is held as an object, at eight bytes even when empty
        if len(rows) == most:
            break
    return [row + [None] * (width - len(row)) for row in rows[:last]]


def _unescape(cell: str) -> str | None:
    if not cell.strip():
        return None
    if "_x" not in cell:
        return cell
    units = _ESCAPED.sub(lambda code: chr(int(code[1], 16)), cell)
    return units.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def write(
    table: Sequence[Sequence[object]],
    path: Path,
    choices: Mapping[str, Sequence[str]],
    hints: Mapping[str, str],
) -> None:
    """Write rows, of which the first is the header, as a sheet with a drop-down for each of `choices`."""
    if len(table) > _SHEET_ROWS:
        raise InputError(f"a sheet holds {_SHEET_ROWS:,} rows at most. Write a .csv or .parquet file.")
    rows = [[escape(cell) for cell in row] for row in table]
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("table")
    sheet.freeze_panes = "A2"
    for at, cells in enumerate(zip(*rows[:200], strict=True), 1):
        longest = max(len(str(cell or "")) for cell in cells)
        sheet.column_dimensions[get_column_letter(at)].width = min(max(longest + 2, 16), 70)
    wrapped, bold = Alignment(wrap_text=True, vertical="top"), Font(bold=True)

    def cell_of(value: object, heading: bool = False) -> object:
        cell = WriteOnlyCell(sheet, value)
        cell.alignment = wrapped
        if isinstance(value, str):
            cell.data_type, cell.number_format = "s", "@"  # never a formula, even once edited
        if heading:
            cell.font = bold
        if heading and value in hints:
            cell.comment = Comment(str(escape(hints[str(value)])), "judgekit", height=200, width=400)
        elif hints and sum(len(line) // 70 + 1 for line in str(value).split("\n")) > _ROW_LINES:
            cell.comment = Comment(_CLIPPED, "judgekit")
        return cell

    if choices:
        # A list typed into the rule itself cannot hold commas, or more than 255 characters.
        lists = book.create_sheet("choices")
        lists.sheet_state = "hidden"
        for at, (name, options) in enumerate(choices.items(), 1):
            lists.append([cell_of(escape(option)) for option in options])
            source = f"choices!$A${at}:${get_column_letter(len(options))}${at}"
            rule = DataValidation(type="list", formula1=source, allow_blank=True, showErrorMessage=True)
            if name in hints:
                rule.prompt, rule.showInputMessage = _prompt(hints[name]), True
            letter = get_column_letter(table[0].index(name) + 1)
            rule.add(f"{letter}2:{letter}{len(table) + 1}")
            sheet.data_validations.append(rule)
    for at, row in enumerate(rows):
        sheet.append([cell_of(value, heading=at == 0) for value in row])
    save(book, path)


def _prompt(hint: str) -> str:
    """Fit a hint to Excel's limit for the message beside a cell, which counts UTF-16 units."""
    units = str(escape(hint)).encode("utf-16-le")
    kept = units[: 2 * (_PROMPT_CHARACTERS - 1)]
    return kept.decode("utf-16-le", "ignore") + ("…" if kept != units else "")


def save(book: openpyxl.Workbook, path: Path) -> None:
    """Write a workbook through memory: a zip file that fails to close fails again when it is collected."""
    content = io.BytesIO()
    book.save(content)
    path.write_bytes(content.getvalue())


def escape(cell: object) -> object:
    """Spell the characters that XML cannot hold, and refuse text that is too long for a cell."""
    if not isinstance(cell, str):
        return cell
    escaped = _UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", cell)
    if len(escaped) > CELL_CHARACTERS:
        raise InputError(
            f"a cell has {len(escaped):,} characters, and a spreadsheet's holds {CELL_CHARACTERS:,}. "
            "Write a .csv file."
        )
    return escaped
