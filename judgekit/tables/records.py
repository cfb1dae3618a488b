"""JSON and JSON Lines, in the layouts that pandas and evaluation tools write."""

import json
from collections import Counter
from collections.abc import Callable, Iterator

import pandas as pd

from judgekit import limits
from judgekit.errors import InputError
from judgekit.tables import grid

_TOO_DEEP = (
    f"the JSON nests deeper than the limit of {limits.JSON_DEPTH} levels. Save one flat object for each item."
)
_MANY = 10  # more entries than this are rows, and not the fields of one
_NO_TABLE = 'the JSON holds no table. Save a list of objects, such as [{"human": "yes", "judge": "no"}].'


def documents(text: str, parse_constant: Callable[[str], object] | None = None) -> Iterator[object]:
    """Yield the JSON values that follow each other in a text: one for JSON, one a line for JSON Lines."""
    decoder, at = json.JSONDecoder(strict=False, object_pairs_hook=_unique, parse_constant=parse_constant), 0
    while (at := json.decoder.WHITESPACE.match(text, at).end()) < len(text):  # type: ignore[attr-defined]
        try:
            value, at = decoder.raw_decode(text, at)
        except json.JSONDecodeError as error:
            raise InputError(
                f"line {error.lineno:,}, column {error.colno} is not valid JSON ({error.msg}). Correct it."
            ) from None
        except RecursionError:
            raise InputError(_TOO_DEEP) from None
        except KeyError as error:
            line = text.count("\n", 0, at) + 1
            raise InputError(
                f"from line {line:,} on, an object has the key {error} twice. Keep one."
            ) from None
        except ValueError:
            raise InputError("a number has thousands of digits. Write it as text.") from None
        yield value


def _unique(pairs: list[tuple[str, object]]) -> dict[str, object]:
    if len(made := dict(pairs)) < len(pairs):
        raise KeyError(Counter(name for name, _ in pairs).most_common(1)[0][0])
    return made


def read(text: str) -> grid.ParsedTable:
    """Return the table in the text. A nested object's keys become columns with dotted names."""
    values = list(documents(text))
    entries = rows(values[0]) if len(values) == 1 else values
    if not entries:
        raise InputError(_NO_TABLE)
    flat = []
    for at, row in enumerate(entries):
        if not isinstance(row, dict):
            raise InputError(f"entry {at + 1:,} is not an object. Save one object for each item.")
        flat.append(dict(_flatten(row, "", 0)))
    names = list(dict.fromkeys(name for row in flat for name in row))
    grid.check_size(len(flat), len(names))
    columns = {name: [row.get(name) for row in flat] for name in names}
    keys = _keys_of_columns(values[0]) if len(values) == 1 else []
    index = pd.Index(keys, name="id") if len(keys) == len(flat) else None
    return grid.ParsedTable(pd.DataFrame(columns, index, dtype=object))


def rows(value: object) -> list[object]:
    """Return the rows of one JSON value, in any of pandas's orientations or as a list under one key."""
    if isinstance(value, list):
        if value and all(isinstance(row, list) for row in value):
            return rows({"columns": value[0], "data": value[1:]})
        return value
    if not isinstance(value, dict):
        raise InputError(_NO_TABLE)
    names, data = value.get("columns"), value.get("data")
    if isinstance(names, list) and isinstance(data, list) and all(isinstance(row, list) for row in data):
        if any(len(row) != len(names) for row in data):
            raise InputError(
                "the rows and the header differ in length. Give every row a value for each column."
            )
        return [dict(zip(map(str, names), row, strict=True)) for row in data]
    parts = list(value.values())
    tables = [
        name for name, part in value.items() if isinstance(part, list) and part and isinstance(part[0], dict)
    ]
    if len(tables) > 1:
        raise InputError(
            f'the JSON holds several tables ("{tables[0]}", "{tables[1]}"). Save one in its own file.'
        )
    if tables:
        return list(value[tables[0]])
    if lists := _parallel_lists(value):
        return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
    if parts and all(isinstance(part, dict) for part in parts):
        inner = list(dict.fromkeys(name for part in parts for name in part))
        grid.check_size(max(len(inner), len(parts)), min(len(inner), len(parts)))
        if _keys_of_columns(value):
            return [{name: part.get(row) for name, part in value.items()} for row in inner]
        return [{"id": name, **part} for name, part in value.items()]
    if len(parts) >= _MANY and 2 * len({*map(str, parts)}) <= len(parts) and not grid.hints(list(value), ()):
        return [{"id": name, "value": part} for name, part in value.items()]
    return [value]


def _parallel_lists(value: dict[str, object]) -> dict[str, list[object]]:
    """Return the lists that are columns. Remarks may lie beside them, and short lists, as of the classes."""
    flat = dict(_flatten(value, "", 0))
    lists = {name: part for name, part in flat.items() if isinstance(part, list)}
    rows = max(map(len, lists.values()), default=0)
    found = {name: part for name, part in lists.items() if len(part) == rows}
    only_lists = all(isinstance(part, list) for part in value.values())
    if not only_lists and (rows < _MANY or len(lists) > rows or grid.hints([*flat.keys() - lists], ())):
        return {}  # the lists are cells
    if any(4 * len(lists[name]) > rows or grid.hints([name], ()) for name in lists.keys() - found):
        raise InputError("the columns differ in length. Write null where a cell is empty.")
    return found


def _keys_of_columns(value: object) -> list[str]:
    """Return the rows' keys, if the value is an object of columns that are each keyed by the row."""
    if not (isinstance(value, dict) and all(isinstance(part, dict) for part in value.values())):
        return []
    inner = list(dict.fromkeys(name for part in value.values() for name in part))
    return inner if (grid.hints(list(value), ()), len(inner)) >= (grid.hints(inner, ()), len(value)) else []


def _flatten(row: dict[str, object], prefix: str, depth: int) -> Iterator[tuple[str, object]]:
    if depth > limits.JSON_DEPTH:
        raise InputError(_TOO_DEEP)
    for name, value in row.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{name}.", depth + 1)
        else:
            # JSON can spell half of a surrogate pair, which no encoding can write.
            whole = value.encode(errors="replace").decode() if isinstance(value, str) else value
            yield f"{prefix}{name.strip()}", None if whole == "" else whole
