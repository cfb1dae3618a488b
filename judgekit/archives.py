"""The members of the zip archive in which Inspect keeps a log."""

import struct
import zipfile
import zlib

from judgekit.errors import InputError

HEADERS = ("header.json", "_journal/start.json")
"""What describes the run: the second stands alone until it has finished."""
BROKEN = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, RuntimeError, ValueError, OSError)
_ZSTD = 93  # the zip method, which zipfile reads only from Python 3.14


def members(archive: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    """Return the members by name. A sample that was logged twice stands twice, and the later entry holds."""
    return {member.filename: member for member in archive.infolist()}


def is_sample(name: str) -> bool:
    return name.startswith("samples/") and name.endswith(".json")


def unpack(archive: zipfile.ZipFile, member: zipfile.ZipInfo, place: str) -> bytes:
    """Return no more of a member than its stated size. An error names it as `place`."""
    import zstandard

    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, _ZSTD):
        raise InputError(f"{place}: packed in a way that Inspect does not use.")
    try:
        if member.compress_type != _ZSTD:
            with archive.open(member) as entry:
                return entry.read(member.file_size)
        file = archive.fp
        assert file is not None
        file.seek(member.header_offset + 26)
        file.seek(sum(struct.unpack("<HH", file.read(4))), 1)
        packed = file.read(min(member.compress_size, archive.start_dir))
        stream = zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True)
        return stream.read(member.file_size)
    except (*BROKEN, zstandard.ZstdError):
        raise InputError(f"{place}: cannot be unpacked. Copy the log again.") from None
