"""Reading and writing the study's committed JSON files."""

import re
from pathlib import Path
from typing import TypeVar

import msgspec

from judgekit import limits
from judgekit.drafts import replacing
from judgekit.errors import InputError, check_version

FORMAT = 1
"""The version of judgekit.toml and of every file under samples/ and reports/."""

T = TypeVar("T")
_BETWEEN_OBJECTS = re.compile(rb"\n(?=\{)")


class _FormatOnly(msgspec.Struct):
    format: int


def read(path: Path, shape: type[T]) -> T:
    """Decode a JSON file as `shape`, and refuse one that is damaged or from a newer release."""
    content = limits.study_file(path)
    refuse_conflict(path, content, f"Keep one side, as with `git checkout --ours {path}`")
    return _decode(path, content, shape)


def read_merged(path: Path, shape: type[T]) -> list[T]:
    """Decode each object of a file that `write_mergeable` wrote. After a merge it holds each branch's."""
    content = limits.study_file(path)
    both = f"(git show :2:./{path.name}; git show :3:./{path.name}) > {path.name}"
    refuse_conflict(path, content, f"Keep both sides whole: in its folder, run `{both}`")
    return [_decode(path, each, shape) for each in _BETWEEN_OBJECTS.split(content)]


def refuse_conflict(path: Path | str, content: bytes, way_out: str) -> None:
    if b"\n>>>>>>> " in content and b"<<<<<<< " in content:
        raise InputError(f"{path} holds a git merge conflict. {way_out}.")


def _decode(path: Path, content: bytes, shape: type[T]) -> T:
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


def merge_by_union(folder: Path) -> None:
    """Tell git to keep both branches' lines of the folder's files."""
    if not (folder / ".gitattributes").exists():
        replace(folder / ".gitattributes", b"*.json merge=union\n*.txt merge=union\n")


def write_mergeable(path: Path, value: object) -> None:
    """Write JSON on one line, so that git's union merge keeps both branches' objects whole."""
    merge_by_union(path.parent)
    encoded = msgspec.json.encode({"format": FORMAT, **msgspec.to_builtins(value)})
    replace(path, msgspec.json.format(encoded, indent=0) + b"\n")
