"""The files in which tools keep their JSON in another form: Inspect's archive, gzip and YAML."""

import gzip
import io
import re
import zipfile
import zlib
from pathlib import Path
from typing import Any

import msgspec

from judgekit import archives, limits
from judgekit.errors import InputError
from judgekit.tables import grid
from judgekit.tables.formats.export_file import ExportFile

_OF_A_SAMPLE = ("id", "epoch", "input", "choices", "target", "output", "scores", "metadata", "attachments")
_YAML = re.compile(rb"(\xef\xbb\xbf)?(evalId: .*\s+)?results:\s+version: ")
_FOR_READING = re.compile(
    rb"\s*(?=<).*?(<promptfoo>|<title>[^<]*promptfoo|<testsuites[^>]*promptfoo)", re.DOTALL | re.I
)


def as_json(path: Path, data: bytes) -> bytes:
    """Return the JSON that Inspect's archive or promptfoo's YAML stands for, and any other file as it is."""
    if data.startswith(b"PK"):
        return _of_archive(path, data) or data
    if _FOR_READING.match(data[:4096]):
        raise InputError(
            "promptfoo's HTML and XML do not keep the types of its results. "
            "Save the same run as JSON: promptfoo export eval latest --output results.json"
        )
    return _of_yaml(data) if _YAML.match(data[:4096]) else data


def gunzipped(data: bytes) -> bytes:
    """Unpack gzip within the size limit, or return no bytes if it is damaged."""
    try:
        unpacked = gzip.GzipFile(fileobj=io.BytesIO(data)).read(_most(data) + 1)
    except (OSError, EOFError, zlib.error):
        return b""
    _check_unpacked(len(unpacked), data)
    return unpacked


def _most(packed: bytes) -> int:
    return min(limits.TABLE_BYTES, (32 << 20) + len(packed) * limits.LOG_EXPANSION)


def _check_unpacked(size: int, packed: bytes) -> None:
    grid.check_bytes(size, "unpacked, the file")
    if size > _most(packed):
        raise InputError(f"the file unpacks to over {limits.LOG_EXPANSION} times its size. Export it again.")


def _of_archive(path: Path, data: bytes) -> bytes | None:
    """Join an archive's header and samples, less their transcripts. Return None if it is not Inspect's."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except archives.BROKEN:
        if path.suffix == ".eval":
            raise InputError("a broken zip file. Copy the log again.") from None
        return None
    members = archives.members(archive)
    header = next((name for name in archives.HEADERS if name in members), None)
    if header is None:
        return None
    _check_unpacked(sum(member.file_size for member in members.values()), data)

    def parts(name: str, keys: tuple[str, ...]) -> dict[str, msgspec.Raw]:
        file = ExportFile.of_json(path, archives.unpack(archive, members[name], name))
        if file is None or not file.is_document:
            raise InputError(f"{name} is not valid JSON. Copy the log again.")
        return {key: file.raw(key).copy() for key in keys if key in file.names}

    samples = [parts(name, _OF_A_SAMPLE) for name in members if archives.is_sample(name)]
    return msgspec.json.encode({**parts(header, ("eval", "status")), "samples": samples})


def _of_yaml(data: bytes) -> bytes:
    import yaml

    loader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    try:
        # Depth and aliases are measured on the events, before anything is built from them.
        sizes: dict[str | None, int] = {}
        opened: list[tuple[str | None, int]] = []
        size = 0
        for event in yaml.parse(data, loader):
            if isinstance(event, yaml.AliasEvent):
                size += sizes.get(event.anchor, 0)
            elif isinstance(event, yaml.ScalarEvent):
                sizes[event.anchor] = len(event.value) + 1
                size += sizes[event.anchor]
            elif isinstance(event, yaml.CollectionStartEvent):
                opened.append((event.anchor, size))
                size += 1
            elif isinstance(event, yaml.CollectionEndEvent):
                anchor, before = opened.pop()
                sizes[anchor] = size - before
            if len(opened) > limits.JSON_DEPTH:
                raise InputError(f"the YAML nests deeper than the limit of {limits.JSON_DEPTH} levels.")
        _check_unpacked(size, data)
        return msgspec.json.encode(yaml.load(data, loader))
    except (yaml.YAMLError, TypeError, ValueError, RecursionError) as error:
        cause = " ".join(str(error).split())
        raise InputError(f"the YAML cannot be read ({cause}). Export the run again, as JSON.") from None
