"""A file as a format's reader sees it: by its keys, as typed JSON, or as the columns of a table."""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import pandas as pd
import pyarrow as pa

from judgekit.errors import InputError
from judgekit.messages import Message
from judgekit.tables import grid, records
from judgekit.tables.formats import reprs
from judgekit.tables.formats.cases import OWN_IDS, Grade, JudgedCase, Rating, as_text

Shape = TypeVar("Shape")
Outline = dict[str, msgspec.Raw]
_JSON = re.compile(rb"\s*([\[{])")
# Only the quotation mark that ends a key can follow a letter, so this never matches within a text.
_NOT_A_NUMBER = re.compile(rb'NaN(?:(?<=\w":NaN)|(?<=\w": NaN))')
_NULL = msgspec.Raw(b"null")
_INDEX = ("column 1", "Unnamed: 0")  # as the index of a DataFrame is saved


class ExportFile:
    """A file that may be a tool's export. Nothing is decoded until a reader asks for it.

    It holds one JSON object (`document`), a list of them or one a line (`records`), or a table. Records
    can also be read as a table. Names are matched in any letter case, and with spaces for underscores.
    """

    def __init__(
        self, path: Path, content: Outline | list[msgspec.Raw] | pd.DataFrame, wanted: Sequence[str] = ()
    ) -> None:
        if isinstance(content, pd.DataFrame) and len(content) > 1 and _holds_units(content.iloc[0]):
            content = content.iloc[1:]
        self.path, self._content = path, content
        self.wanted = {name.strip().casefold() for name in wanted}
        """The columns that the caller has named. They stay in the table as they are."""
        self.notes: list[Message] = []
        """What the reader wants the user to know."""
        self.taken: set[str] = set()
        """The columns that the reader has read."""

    @classmethod
    def of_json(cls, path: Path, data: bytes, wanted: Sequence[str] = ()) -> "ExportFile | None":
        """Outline JSON or JSON Lines in UTF-8. Return None for anything else."""
        data = data.removeprefix(BOM_UTF8)
        if not _JSON.match(data) or not _is_utf_8(data):
            return None
        for repair in (bytes, _without_nan, _made_strict):
            with suppress(ValueError, RecursionError, InputError):
                return cls(path, _outline(repair(data)), wanted)
        return None

    @property
    def is_document(self) -> bool:
        return isinstance(self._content, dict)

    @property
    def is_table(self) -> bool:
        return isinstance(self._content, pd.DataFrame)

    @cached_property
    def names(self) -> list[str]:
        """The keys of the document or of the first record, or the table's header."""
        if isinstance(self._content, list):
            with suppress(ValueError, IndexError):
                return list(msgspec.json.decode(self._content[0], type=Outline))
            return []
        return [str(name) for name in self._content]

    def has(self, *names: str) -> bool:
        """Tell whether all these keys or columns are there, themselves or flattened into `NAME.KEY`."""
        return all(_plain(name) in self._stems for name in names)

    @cached_property
    def _stems(self) -> set[str]:
        return {_plain(stem) for name in self.names for stem in (name, name.partition(".")[0])}

    def raw(self, key: str) -> msgspec.Raw:
        """Return the undecoded JSON that the document has under a key, or null."""
        return self._content.get(key, _NULL) if isinstance(self._content, dict) else _NULL

    def inner(self, key: str) -> "ExportFile":
        """Return the document or the records under a key of the document."""
        with suppress(ValueError):
            return ExportFile(self.path, _outline(self.raw(key)))
        return ExportFile(self.path, {})

    def value(self, key: str, shape: type[Shape], default: Shape) -> Shape:
        """Decode what the document has under a key. What `shape` does not name is skipped."""
        found = msgspec.json.decode(self.raw(key), type=shape | None, strict=False)
        return default if found is None else found

    def records(self, shape: type[Shape]) -> list[Shape]:
        """Decode each record. A document is its one record."""
        assert not isinstance(self._content, pd.DataFrame)
        raws = self._content if isinstance(self._content, list) else [msgspec.json.encode(self._content)]
        return list(map(msgspec.json.Decoder(shape, strict=False).decode, raws))

    @cached_property
    def columns(self) -> dict[str, list[Any]]:
        """The table's cells by column, with None for an empty one."""
        if isinstance(self._content, pd.DataFrame):
            cells = self._content.items()
            return {str(name): one.astype(object).where(one.notna(), None).tolist() for name, one in cells}
        rows = self.records(dict[str, Any])
        names = dict.fromkeys(name for keys in dict.fromkeys(map(tuple, rows)) for name in keys)
        grid.check_size(len(rows), len(names))
        return {name: [row.get(name) for row in rows] for name in names}

    def release(self) -> None:
        """Free what was decoded."""
        vars(self).pop("columns", None)
        self._content = {}

    def __len__(self) -> int:
        return 1 if self.is_document else len(self._content)

    def take(self, *names: str) -> list[Any]:
        """Return the cells of the first of these columns that is there, or else empty cells."""
        spelled = {_plain(name): name for name in self.columns}
        for name in names:
            found = name if name in self.columns else spelled.get(_plain(name))
            if found is not None:
                self.taken.add(found)
                return self.columns[found]
        return [None] * len(self)

    def objects(self, name: str) -> list[Any]:
        """Return a column of objects or lists, whether they were saved whole, as text, or flattened."""
        cells = self.take(name)
        if not {type(cell) for cell in cells} <= {dict, list, type(None)}:
            cells = list(map(reprs.parse, cells))
        for column in [one for one in self.columns if one.casefold().startswith(f"{name.casefold()}.")]:
            *path, last = column[len(name) + 1 :].split(".")
            cells = [cell if isinstance(cell, dict) or cell else {} for cell in cells]
            for place, cell in zip(cells, self.take(column), strict=True):
                for key in path if cell is not None else ():
                    place = place.setdefault(key, {}) if isinstance(place, dict) else None
                if cell is not None and isinstance(place, dict):
                    place[last] = cell
        return cells

    def typed(self, name: str, shape: type[Shape]) -> list[Shape | None]:
        """Return a column of objects in a given shape, and refuse a cell that has another."""
        cells = [cell if cell and cell != "null" else None for cell in self.objects(name)]
        try:
            return msgspec.convert(cells, list[shape | None], strict=False)  # type: ignore[valid-type]
        except msgspec.ValidationError as error:
            row = int(re.findall(r"\$\[(\d+)\]", str(error))[-1]) + 1
            raise InputError(
                f'column "{name}" cannot be read in data row {row:,}. A spreadsheet may have cut the cell '
                "short. Use the file as the tool wrote it."
            ) from None

    def own_ids(self) -> list[str | None]:
        """Return the user's own ids of the rows, or the index that pandas saved."""
        return [None if cell is None else as_text(cell) for cell in self.take(*OWN_IDS, *_INDEX)]

    def drop(self, names: Iterable[str]) -> None:
        """Leave the tool's own bookkeeping out of the table."""
        unwanted = set(map(_plain, names))
        self.taken.update(name for name in self.columns if _plain(name.partition(".")[0]) in unwanted)

    def cases(
        self,
        ids: Sequence[str | None],
        texts: Sequence[Sequence[object]],
        grades: Iterable[Sequence[Grade]],
        ratings: Iterable[Sequence[Rating]] | None = None,
    ) -> list[JudgedCase]:
        """Make a case of each row, from columns. `texts` are the input, output, reference and context.

        The columns that were not taken become the cases' fields, and one named `system` their system.
        """
        systems = [as_text(cell) or "" for cell in self.take("system")]
        self.drop(_INDEX)
        own = [name for name in self.columns if name not in self.taken or name.casefold() in self.wanted]
        rows = zip(*(self.columns[name] for name in own), strict=True)
        fields: Sequence[Any] = [dict(zip(own, row, strict=True)) for row in rows]
        nothing = [()] * len(self)
        return list(
            map(JudgedCase, ids, *texts, grades, fields or [None] * len(self), ratings or nothing, systems)
        )


def _plain(name: str) -> str:
    return name.casefold().replace(" ", "_")


def _holds_units(row: pd.Series) -> bool:
    """Tell whether a row has only such cells as "-" and "(ms)", which someone put under the header."""
    return all(re.fullmatch(r"[-–—]|[(\[]\w{1,8}[)\]]", str(cell)) for cell in row.dropna())


def _is_utf_8(data: bytes) -> bool:
    """Check the bytes where they lie. Decoding them could take four times their size."""
    ends = pa.array([0, len(data)], pa.int64()).buffers()[1]
    try:
        pa.LargeStringArray.from_buffers(1, ends, pa.py_buffer(data)).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def _outline(data: bytes | msgspec.Raw) -> Outline | list[msgspec.Raw]:
    """Split JSON at its top level, which skips over the values without building them."""
    try:
        return msgspec.json.decode(data, type=Outline | list[msgspec.Raw])
    except msgspec.DecodeError:
        return msgspec.json.Decoder(msgspec.Raw).decode_lines(data)


def _without_nan(data: bytes) -> bytes:
    return _NOT_A_NUMBER.sub(b"null", data)


def _made_strict(data: bytes) -> bytes:
    """Rewrite what only a lenient parser takes: infinities, raw line breaks, an emoji cut in half."""
    values = records.documents(data.decode(), parse_constant=lambda _: None)
    return "\n".join(json.dumps(value, ensure_ascii=False) for value in values).encode(errors="replace")
