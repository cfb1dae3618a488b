"""Replacing a file atomically: whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from judgekit import failures


@contextmanager
def replacing(file: Path) -> Iterator[Path]:
    """Yield the path of a draft, which replaces the file only if the block ends without an error.

    Each draft has a name of its own, since two commands may write one file at once.
    """
    draft = file.with_name(f".{os.urandom(4).hex()}.{file.name}")
    try:
        with failures.at(file):
            # A rename would ignore that the file is read-only.
            if file.exists() and not os.access(file, os.W_OK):
                file.open("ab").close()
            yield draft
            if file.exists():
                shutil.copymode(file, draft)
            draft.replace(file)
    finally:
        with suppress(OSError):  # a read-only disk refuses even to delete what is not there
            draft.unlink()
