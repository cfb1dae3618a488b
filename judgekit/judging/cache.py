"""The cache of model replies: each is written as it arrives, and several processes may share the file."""

import sqlite3
from collections.abc import Iterable
from pathlib import Path

import msgspec
from filelock import FileLock

from judgekit.errors import InputError, check_version
from judgekit.judging.exchange import Reply

_VERSION = 1
_TABLES = """
CREATE TABLE IF NOT EXISTS replies (key TEXT PRIMARY KEY, replies BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS batches (file TEXT PRIMARY KEY, judge TEXT NOT NULL, id TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS batched (key TEXT PRIMARY KEY, file TEXT NOT NULL) WITHOUT ROWID;
"""
_REPLIES = msgspec.json.Decoder(list[Reply])


class ReplyCache:
    """Each item's replies, and the open batches. With no path, they last as long as the object."""

    def __init__(self, path: Path | None) -> None:
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
        # SQLite takes the empty name for a temporary file, which keeps memory flat.
        self._db = sqlite3.connect(path or "", timeout=60, isolation_level=None, check_same_thread=False)
        if path is None:
            self._db.executescript(_TABLES)
            return
        try:
            # A change of journal does not wait for another process, as other statements do.
            with FileLock(f"{path}.lock"):
                check_version(self._db.execute("PRAGMA user_version").fetchone()[0], _VERSION, path)
                self._db.executescript(
                    "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL;"
                    f"PRAGMA user_version={_VERSION}; {_TABLES}"
                )
        except sqlite3.DatabaseError as error:
            raise InputError(f"{path}: {error}. Move the file away; verdicts already stored stay.") from None

    def close(self) -> None:
        self._db.close()

    def get(self, key: str) -> list[Reply]:
        rows = self._db.execute("SELECT replies FROM replies WHERE key = ?", (key,)).fetchall()
        return _REPLIES.decode(rows[0][0]) if rows else []

    def put(self, key: str, replies: list[Reply]) -> None:
        self._db.execute("REPLACE INTO replies VALUES (?, ?)", (key, msgspec.json.encode(replies)))

    def batches(self, judge: str) -> list[tuple[str, str]]:
        """List the judge's open batches: each one's input file, and its id once it has one."""
        return self._db.execute("SELECT file, id FROM batches WHERE judge = ?", (judge,)).fetchall()

    def is_batched(self, key: str) -> bool:
        return bool(self._db.execute("SELECT 1 FROM batched WHERE key = ?", (key,)).fetchall())

    def open_batch(self, file: str, judge: str, keys: Iterable[str]) -> None:
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            self._db.execute("REPLACE INTO batches VALUES (?, ?, '')", (file, judge))
            self._db.executemany("REPLACE INTO batched VALUES (?, ?)", ((key, file) for key in keys))

    def name_batch(self, file: str, batch: str) -> None:
        self._db.execute("UPDATE batches SET id = ? WHERE file = ?", (batch, file))

    def close_batch(self, file: str) -> None:
        self._db.execute("DELETE FROM batched WHERE file = ?", (file,))
        self._db.execute("DELETE FROM batches WHERE file = ?", (file,))
