"""Standard output and standard error, when they are a full disk or a pipe that nobody reads."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from typing import Any, TextIO

from judgekit import failures
from judgekit.errors import InputError


class _CheckedStream:
    """A stream that remembers its first failure, and discards all that follows it."""

    def __init__(self, stream: TextIO, name: str) -> None:
        self._stream, self._name, self.failure = stream, name, ""
        self.unread = False
        """Its reader has gone, as `| head` does, which is no fault to tell of."""

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.failure = f"{self._name}: {failures.cause(error)}"
            self.unread = isinstance(error, BrokenPipeError)
            _discard(self._stream)

    def write(self, text: str) -> int:
        with self._noting_failure():
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        with self._noting_failure():
            self._stream.flush()


@contextmanager
def checked_output() -> Iterator[None]:
    """Let a command finish its work though it cannot print, and then raise InputError."""
    if not (sys.stdout and sys.stderr):  # the caller has closed them
        yield
        return
    out: Any = _CheckedStream(sys.stdout, "Standard output")
    err: Any = _CheckedStream(sys.stderr, "Standard error")
    try:
        with redirect_stdout(out), redirect_stderr(err):
            yield
    except SystemExit:
        out.flush()
        err.flush()
        if out.unread:
            sys.exit(141)  # as a shell reports SIGPIPE
        if out.failure or err.failure:
            raise InputError(out.failure or err.failure) from None
        raise
    finally:
        out.flush()


def last_words(message: str) -> None:
    """Print why a command ends, if standard error still takes it."""
    if sys.stderr is sys.__stderr__:
        # What a failure left half-written fails again, with a traceback, as Python cleans up.
        sys.unraisablehook = lambda _: None
    try:
        print(message, file=sys.stderr, flush=True)
    except OSError:
        _discard(sys.stderr)


def _discard(stream: TextIO) -> None:
    """Send the stream nowhere. Python would otherwise fail again as it exits, with another status."""
    with suppress(OSError), Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())
