"""Reading and writing the study's committed JSON files."""

from pathlib import Path
from typing import TypeVar

import msgspec

from judgekit import limits
from judgekit.drafts import replacing
from judgekit.errors import InputError, check_version

FORMAT = 1
"""The version of judgekit.toml and of every file under samples/ and reports/."""

T = TypeVar("T")


class _FormatOnly(msgspec.Struct):
    format: int


def read(path: Path, shape: type[T]) -> T:
    """Decode a JSON file as `shape`, and refuse one that is damaged or from a newer release."""
    content = limits.study_file(path)
    try:
        check_version(msgspec.json.decode(content, type=_FormatOnly).format, FORMAT, path)
        return msgspec.json.decode(content, type=shape)
    except RecursionError:
        raise InputError(f"{path}: nested too deeply. Restore it from git.") from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path}: damaged ({error}). Restore it from git.") from None


def replace(path: Path, content: bytes) -> None:
    """Write a file atomically, and make its folder if there is none."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as draft:
        draft.write_bytes(content)


def write(path: Path, value: object) -> None:
    """Write JSON with a line for each key, and for each element of a list, so that diffs stay readable."""
    lines = []
    for key, part in {"format": FORMAT, **msgspec.to_builtins(value, enc_hook=str)}.items():
        text = msgspec.json.encode(part)
        if isinstance(part, list) and part and not isinstance(part[0], str):
            text = b"[\n    " + b",\n    ".join(map(msgspec.json.encode, part)) + b"\n  ]"
        lines.append(b'  "%s": %s' % (key.encode(), text))
    replace(path, b"{\n" + b",\n".join(lines) + b"\n}\n")
