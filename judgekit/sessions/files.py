"""A log's bytes as records, within the limits of size and nesting."""

import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from contextlib import suppress
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import IO, TypeVar

import msgspec

from judgekit.errors import InputError
from judgekit.limits import LOG_BYTES, LOG_EXPANSION
from judgekit.sessions.model import Session
from judgekit.sessions.node import Node, repaired

Reader = Callable[[Path], Iterator[Session]]
Record = TypeVar("Record")
_ZSTD = b"\x28\xb5\x2f\xfd"
_FREE = 32 << 20  # bytes that any compressed log may unpack to


def unpacked_limit(path: Path) -> int:
    """Return the most bytes that a compressed file of this size may unpack to."""
    return _FREE + path.stat().st_size * LOG_EXPANSION


def too_large(path: Path | str, limit: int) -> InputError:
    return InputError(
        f"{path}: holds over {limit:,} bytes, the limit for this log. Split it or leave it out."
    )


def opened(path: Path, damage: list[str]) -> IO[bytes]:
    """Open a log, and unpack it if it is zstd. A break in the compressed data is named in `damage`."""
    if path.stat().st_size > LOG_BYTES:
        raise too_large(path, LOG_BYTES)
    file = path.open("rb", buffering=1 << 18)
    packed = file.read(4) == _ZSTD
    file.seek(0)
    if not packed:
        return file
    import zstandard

    limit, unpacked = min(unpacked_limit(path), LOG_BYTES), BytesIO()
    with zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True) as stream:
        try:
            while chunk := stream.read1(1 << 16):
                unpacked.write(chunk)
                if unpacked.tell() > limit:
                    raise too_large(path, limit)
        except zstandard.ZstdError:
            damage.append(f"after byte {unpacked.tell()}: broken zstd data")
    unpacked.seek(0)
    return unpacked


def records(
    path: Path, decode: Callable[[bytes], Record], damage: list[str], end: int | None = None
) -> Iterator[Record]:
    """Yield each readable record of a JSON Lines file, up to the byte `end`. Name other lines in `damage`."""
    with opened(path, damage) as file:
        for number, line in enumerate(file, 1):
            if end is not None and file.tell() - len(line) >= end:
                return
            try:
                yield decode(line)
            except (ValueError, RecursionError):
                try:
                    yield from map(decode, repaired(line))
                except (ValueError, RecursionError) as error:
                    damage.append(f"line {number}: {_cause(error)}")


def lines(path: Path, damage: list[str], end: int | None = None) -> Iterator[Node]:
    return map(Node, records(path, msgspec.json.Decoder(dict).decode, damage, end))


def first_lines(path: Path) -> Iterator[Node]:
    """Yield the records among a JSON Lines file's first 50 lines; none if the file is one JSON value."""
    with opened(path, []) as file:
        for number, line in enumerate(islice(filter(bytes.strip, file), 50)):
            text = line.removeprefix(BOM_UTF8).rstrip()
            if number == 0 and (text.lstrip().startswith(b"[") or text.endswith((b"{", b"[", b","))):
                return
            if text.startswith(b"{"):
                with suppress(ValueError, RecursionError):
                    yield from map(Node, _values(text))


def _values(data: bytes) -> list[object]:
    try:
        return [msgspec.json.decode(data)]
    except ValueError:
        return [msgspec.json.decode(strict) for strict in repaired(data)]


def document(data: bytes, place: object) -> Node:
    """Parse one JSON value, or raise an error that names the `place`."""
    try:
        (value,) = _values(data)
        return Node(value)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{place}: {_cause(error)}. Export the log again, or leave it out.") from None


def documents(path: Path, join: bool = True) -> Iterator[tuple[Node, list[str]]]:
    """Yield a file's one JSON value, or the value on each line, each with the damage found before it.

    With `join`, lines that are the messages or events of one run are yielded together as one list.
    """
    damage: list[str] = []
    first = next(first_lines(path), None)
    if first is None:
        with opened(path, damage) as file:
            yield document(file.read(), path), damage
    elif join and is_part(first):
        yield Node([line.value for line in lines(path, damage)]), damage
    else:
        for line in lines(path, damage):
            yield line, damage.copy()
            damage.clear()
        if damage:
            yield Node(), damage


def is_part(record: Node) -> bool:
    """Tell whether a record is one message or event of a run, and not a whole run."""
    return "role" in record or ("source" in record and "id" in record)


def event_files(folder: Path) -> list[Path]:
    """Return the files of a folder that holds an event in each, in the order of their numbers."""
    numbered = ((re.match(r"(?:event-)?(\d+)", file.name), file) for file in folder.glob("*.json"))
    return [file for _, file in sorted((int(found[1]), file) for found, file in numbered if found)]


def start(path: Path, size: int) -> bytes:
    """Return the first bytes of a file, unpacked, or none if it cannot be read."""
    with suppress(OSError):
        if not path.is_file():
            return b""
        with path.open("rb") as file:
            if not file.peek(4).startswith(_ZSTD):
                return file.read(min(size, path.stat().st_size))
            import zstandard

            with suppress(zstandard.ZstdError):
                stream = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
                return stream.read(min(size, _FREE))
    return b""


def _cause(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return "nested too deeply"
    if isinstance(error, msgspec.ValidationError):
        return f"not the expected shape ({error})"
    if hasattr(error, "lineno") and error.lineno > 1:
        return f"not JSON from line {error.lineno}"
    return "not JSON"
