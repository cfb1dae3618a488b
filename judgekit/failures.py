"""Failures of the disk, a database or a pipe, each in one line: the place, the cause and the way out."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager

_FREE_SPACE = "Free some space, and run this again."
_WRITABLE = "Check its permissions, or work in a copy that you can write to."
_WAYS_OUT = {
    errno.ENOSPC: _FREE_SPACE,
    errno.EDQUOT: _FREE_SPACE,
    errno.EFBIG: "Raise the limit on a file's size, and run this again.",
    errno.EROFS: "Work in a copy that you can write to.",
    errno.EACCES: _WRITABLE,
    errno.EPERM: _WRITABLE,
}
_DATABASE_WAYS_OUT = {
    "FULL": _FREE_SPACE,
    "IOERR": "Check that the disk has space, and run this again.",
    "BUSY": "Close the other program that has it open, and run this again.",
    "LOCKED": "Close the other program that has it open, and run this again.",
    "READONLY": _WRITABLE,
    "PERM": _WRITABLE,
    "CANTOPEN": "Check that you can write to it and to its folder, and that the disk has space.",
}
_LXML_ERRORS = {f"IO_{name}": number for number, name in errno.errorcode.items()}
_DAMAGED = ("CORRUPT", "NOTADB")
STORE_DAMAGED = "It holds no labels: delete it, then ingest and judge again."


@contextmanager
def at(place: str | os.PathLike[str]) -> Iterator[None]:
    """Give an OSError this place as its file name. A failed write has none, and a draft's means nothing."""
    try:
        yield
    except Exception as error:
        # lxml, which writes a workbook's sheets, has an error of its own with a text such as IO_ENOSPC.
        number = error.errno if isinstance(error, OSError) else _LXML_ERRORS.get(str(error))
        if number is None:
            raise
        raise OSError(number, os.strerror(number), str(place)) from None


def cause(error: OSError) -> str:
    """Say why the system refused, and what to do."""
    way_out = _WAYS_OUT.get(error.errno or 0, "Check the path and its permissions.")
    return f"{error.strerror or error}. {way_out}"


def of_database(error: BaseException, path: object, if_damaged: str) -> str:
    """Word a failure of SQLite. Return "" for any other error, and for one that only a bug can cause."""
    kind = getattr(error, "sqlite_errorname", "").removeprefix("SQLITE_").partition("_")[0]
    way_out = if_damaged if kind in _DAMAGED else _DATABASE_WAYS_OUT.get(kind)
    return f"{path}: {error}. {way_out}" if way_out else ""
