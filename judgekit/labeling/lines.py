"""Append-only files of JSON lines, which survive a crash and merge in git without conflict."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

import msgspec

from judgekit import failures, limits
from judgekit.drafts import replacing
from judgekit.errors import InputError, check_version

VERSION = 1
T = TypeVar("T")


class _LineVersion(msgspec.Struct):
    version: int


def read(path: Path, kind: type[T]) -> tuple[list[T], list[str]]:
    """Read the records, and name the lines that are damaged. A last line torn by a crash is neither."""
    decoder, version = msgspec.json.Decoder(kind), msgspec.json.Decoder(_LineVersion)
    lines = limits.study_file(path).removeprefix(b"\xef\xbb\xbf").split(b"\n") if path.exists() else []
    records, damage = [], []
    for number, line in enumerate(lines, 1):
        try:
            check_version(version.decode(line).version, VERSION, path)
            records.append(decoder.decode(line))
        except RecursionError:
            raise InputError(
                f"{path}, line {number}: nested too deeply. Restore the line from git."
            ) from None
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            if line.strip() and number < len(lines):
                damage.append(f"{path}, line {number}: {error}")
    return records, damage


def append(path: Path, records: Iterable[msgspec.Struct]) -> None:
    """Add all the records or none, and return once they are on disk. The caller holds the study's lock."""
    path.parent.mkdir(parents=True, exist_ok=True)
    rules = path.parent / ".gitattributes"
    if not rules.exists() or not rules.stat().st_size:
        with replacing(rules) as draft:
            draft.write_bytes(b"*.jsonl merge=union\n")
    versioned = [{"version": VERSION} | msgspec.to_builtins(record) for record in records]
    content = msgspec.json.Encoder().encode_lines(versioned)
    with failures.at(path), path.open("a+b", buffering=0) as file:
        file.seek(0)
        tail, size = file.readall().rpartition(b"\n")[2], file.tell()
        if tail and _is_whole(tail):
            content = b"\n" + content
        elif tail:
            size = file.truncate(size - len(tail))
        try:
            while content:
                content = content[file.write(content) :]
            os.fsync(file.fileno())
        except OSError:
            file.truncate(size)
            raise


def _is_whole(line: bytes) -> bool:
    try:
        msgspec.json.decode(line.removeprefix(b"\xef\xbb\xbf"))
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return False
    return True
