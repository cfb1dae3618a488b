"""Objects that a table holds as text: in JSON, or as Python's repr, which is how pandas saves them."""

import ast
import re
from contextlib import suppress
from typing import Any

import msgspec

_STRING = re.compile(r"""('[^'\\]*+(?:\\.[^'\\]*+)*+'|"[^"\\]*+(?:\\.[^"\\]*+)*+")""", re.DOTALL)
_NUMPY = re.compile(r"np\.\w+\(([^()]*)\)|np\.(True|False)_")
_WORDS = {"True": "true", "False": "false", "None": "null", "nan": "null", "NaN": "null"}


def parse(cell: Any) -> Any:
    """Return the list or object that a cell spells, or else the cell.

    >>> parse("{'label': \\"it's True\\", 'score': nan, 'valid': True}")
    {'label': "it's True", 'score': None, 'valid': True}
    """
    if type(cell) is not str:
        return cell.tolist() if hasattr(cell, "tolist") else cell
    text = cell.strip()
    if text.startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return msgspec.json.decode(text)
        with suppress(ValueError, SyntaxError, RecursionError):
            return msgspec.json.decode(_as_json(text))
    return cell


def _as_json(text: str) -> str:
    """Respell a repr, which is many times quicker than `ast.literal_eval` of the whole."""
    parts = _STRING.split(text)
    between = "\0".join(parts[::2])
    if "np." in between:
        between = _NUMPY.sub(r"\1\2", between)
    for word, spelled in _WORDS.items():
        between = between.replace(word, spelled)
    parts[::2] = between.split("\0")
    parts[1::2] = [
        _escaped(string) if "\\" in string or '"' in string[1:-1] else f'"{string[1:-1]}"'
        for string in parts[1::2]
    ]
    return "".join(parts)


def _escaped(string: str) -> str:
    text = ast.literal_eval(string).encode(errors="replace").decode()
    return msgspec.json.encode(text).decode()
