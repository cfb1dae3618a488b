"""The study's database: sessions, items and verdicts. Everything in it can be made again from the logs."""

import re
import sqlite3
from collections.abc import Container, Iterable, Iterator, Sequence
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import msgspec
import zstandard
from msgspec.structs import replace

from judgekit import failures
from judgekit.errors import InputError, check_version
from judgekit.items import Item, digest_bytes
from judgekit.judging.step import Verdict
from judgekit.sessions.model import Session

FORMAT = 2
_MOST_CACHED = 1_000_000  # items
_SCHEMA = f"""
BEGIN;
CREATE TABLE IF NOT EXISTS files (path TEXT PRIMARY KEY, stamp TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS sessions (
    key INTEGER PRIMARY KEY, path TEXT NOT NULL, id TEXT NOT NULL, size INTEGER NOT NULL, body BLOB NOT NULL,
    UNIQUE (path, id));
-- Every copy of a turn. Snapshots and forks repeat turns, and only the fullest copy is counted.
CREATE TABLE IF NOT EXISTS turns (
    id TEXT, session INTEGER, size INTEGER NOT NULL, PRIMARY KEY (id, session)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS turns_of_session ON turns (session);
-- The version of each source that made a session's items. With no row, they are still to be made.
CREATE TABLE IF NOT EXISTS made (
    session INTEGER, source TEXT, version TEXT NOT NULL, PRIMARY KEY (session, source)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS items (
    source TEXT NOT NULL, id TEXT NOT NULL, origin NOT NULL, hash TEXT NOT NULL, grp TEXT NOT NULL,
    meta BLOB NOT NULL, fields BLOB NOT NULL, UNIQUE (source, id));
CREATE INDEX IF NOT EXISTS items_of_origin ON items (source, origin);
-- A verdict stands only for the text that it was given on: `hash` must match the item's.
CREATE TABLE IF NOT EXISTS verdicts (
    fingerprint TEXT, item TEXT, hash TEXT NOT NULL, failed INTEGER NOT NULL, body BLOB NOT NULL,
    PRIMARY KEY (fingerprint, item)) WITHOUT ROWID;
-- Verdicts from format 1, which follow their items to a new hash until the session has been read again.
CREATE TABLE IF NOT EXISTS carried (
    item TEXT, fingerprint TEXT, session INTEGER NOT NULL, claim TEXT NOT NULL, reread INTEGER NOT NULL,
    PRIMARY KEY (item, fingerprint)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS carried_of_session ON carried (session);
PRAGMA user_version = {FORMAT};
COMMIT;
"""
_VERDICT_OF = "verdicts v ON v.fingerprint = :fingerprint AND v.item = i.id AND v.hash = i.hash"
_encode = msgspec.msgpack.Encoder().encode
_texts = msgspec.msgpack.Decoder(dict[str, str]).decode
_verdict = msgspec.msgpack.Decoder(Verdict).decode
_session = msgspec.msgpack.Decoder(Session).decode

Origin = int | str
"""Where items come from: a stored session's key, a table's path, or the mark of a DataFrame."""
PackedItem = tuple[str, str, str, bytes, bytes]
"""An item as it is stored: its id, the hash of its fields, its group, its metadata and its fields."""


class PackedSession(NamedTuple):
    """A session as it is stored. Workers pack, so that the one writer has little to do."""

    about: Session
    """The session without its turns."""
    turns: dict[str, int]
    body: bytes


def pack_item(item: Item) -> PackedItem:
    fields = _encode(item.fields)
    return item.id, digest_bytes(fields + item.basis.encode()), item.group, _encode(item.meta), fields


def pack_session(session: Session) -> PackedSession:
    turns = {turn.id: len(turn.events) + bool(turn.report) for turn in session.turns if not turn.inherited}
    return PackedSession(replace(session, turns=[]), turns, zstandard.compress(_encode(session), -1))


def _claim(fields: bytes) -> str:
    return " ".join(["claim:", *re.findall(r"\w+", _texts(fields).get("claim", ""))])


def _item(row: Sequence[object]) -> Item:
    return Item(row[0], row[1], _texts(row[2]), _texts(row[3]))  # type: ignore[arg-type]


class Store(sqlite3.Connection):
    """The open database. Writes join one transaction, which `commit` ends."""

    def __init__(self, path: Path) -> None:
        try:
            super().__init__(path, timeout=60, check_same_thread=False)
            (found,) = self.execute("PRAGMA user_version").fetchone()
        except sqlite3.DatabaseError as error:
            raise InputError(failures.of_database(error, path, failures.STORE_DAMAGED) or error) from None
        check_version(found, FORMAT, path)
        self.format: int = found or FORMAT
        if not found:
            self.executescript(f"PRAGMA page_size = 16384; PRAGMA journal_mode = WAL; {_SCHEMA}")
        self.execute("PRAGMA synchronous = NORMAL")
        self._carries = self.format == FORMAT and bool(self.execute("SELECT 1 FROM carried").fetchone())
        self._cache_for(self.execute("SELECT ifnull(max(rowid), 0) FROM items").fetchone()[0])

    def _cache_for(self, items: int) -> None:
        """Size the page cache for the ids and verdicts, which are read at random, and not for text."""
        self.execute(f"PRAGMA cache_size = -{min(max(items, 100_000), _MOST_CACHED) // 8}")

    def migrate(self, but: Container[str]) -> None:
        """Go from format 1 to 2, in which items from logs have other text and other hashes.

        The verdicts that stand now are carried over, except under the fingerprints in `but`.
        """
        standing = self.execute(
            "SELECT v.item, v.fingerprint, i.origin, i.fields FROM verdicts v JOIN items i "
            "ON (i.id, i.hash) = (v.item, v.hash) WHERE typeof(i.origin) = 'integer'"
        )
        carried = [(*row, _claim(fields)) for *row, fields in standing if row[1] not in but]
        self.executescript(_SCHEMA.removesuffix("COMMIT;\n"))
        self.executemany("REPLACE INTO carried VALUES (?, ?, ?, ?, 0)", carried)
        self.commit()
        self.format, self._carries = FORMAT, bool(carried)

    def _carry_over(self, items: Iterable[PackedItem]) -> None:
        """Move the carried verdicts to the items' new hashes. A claim must start with the same words."""
        for item_id, new_hash, _, _, fields in items:
            self.execute(
                "UPDATE verdicts SET hash = :hash WHERE item = :id AND fingerprint IN "
                "(SELECT fingerprint FROM carried WHERE item = :id AND instr(:claim, claim) = 1)",
                {"hash": new_hash, "id": item_id, "claim": _claim(fields)},
            )
            self.execute("DELETE FROM carried WHERE item = ? AND reread", (item_id,))

    def stamps(self) -> dict[str, str]:
        """Return the stamp that each log had when it was last read, by its path."""
        return dict(self.execute("SELECT path, stamp FROM files"))

    def put_stamp(self, path: str, stamp: str) -> None:
        self.execute("REPLACE INTO files VALUES (?, ?)", (path, stamp))

    def put_session(self, packed: PackedSession) -> tuple[int, bool]:
        """Store a session. Return its key, and whether another session holds any of its turns."""
        (key,) = self.execute(
            "INSERT INTO sessions (path, id, size, body) VALUES (?, ?, ?, ?) "
            "ON CONFLICT DO UPDATE SET size = excluded.size, body = excluded.body RETURNING key",
            (packed.about.path, packed.about.id, sum(packed.turns.values()), packed.body),
        ).fetchone()
        if self._carries:
            self.execute("UPDATE carried SET reread = 1 WHERE session = ?", (key,))
        sharing = self._sharing_turns(key)
        self.execute("DELETE FROM turns WHERE session = ?", (key,))
        self.executemany(
            "INSERT INTO turns VALUES (?, ?, ?)", [(turn, key, size) for turn, size in packed.turns.items()]
        )
        sharing |= self._sharing_turns(key)
        self._mark_outdated(sharing | {key})
        return key, bool(sharing)

    def keep_only(self, path: str, ids: Container[str]) -> None:
        """Drop the sessions that a file no longer holds. Those that shared their turns are made again."""
        for key, name in self.execute("SELECT key, id FROM sessions WHERE path = ?", (path,)).fetchall():
            if name not in ids:
                self._mark_outdated(self._sharing_turns(key) | {key})
                self.execute("DELETE FROM items WHERE origin = ?", (key,))
                self.execute("DELETE FROM turns WHERE session = ?", (key,))
                self.execute("DELETE FROM sessions WHERE key = ?", (key,))

    def _mark_outdated(self, keys: set[int]) -> None:
        self.executemany("DELETE FROM made WHERE session = ?", [(key,) for key in keys])

    def _sharing_turns(self, key: int) -> set[int]:
        """Find the other sessions that hold a copy of one of this session's turns."""
        query = "SELECT b.session FROM turns a JOIN turns b USING (id) WHERE a.session = ? AND b.session != ?"
        return {other for (other,) in self.execute(query, (key, key))}

    def session(self, key: Origin) -> Session:
        """Load a session, and mark as `inherited` the turns that another session counts."""
        (body,) = self.execute("SELECT body FROM sessions WHERE key = ?", (key,)).fetchone()
        session = _session(zstandard.decompress(body))
        # The last copy of a turn, the fullest, owns it. Ties go by the logs' content, and never by the order
        # of ingestion.
        copies = self.execute(
            "SELECT b.id, b.session FROM turns a JOIN turns b USING (id) "
            "JOIN sessions s ON s.key = b.session WHERE a.session = ? "
            "ORDER BY b.size, s.size, s.id DESC, s.path DESC",
            (key,),
        )
        owners = dict(copies)
        for turn in session.turns:
            turn.inherited = owners.get(turn.id) != key
        return session

    def session_keys(self) -> list[int]:
        return [key for (key,) in self.execute("SELECT key FROM sessions ORDER BY id, path")]

    def session_sizes(self) -> list[tuple[int, str, str, int]]:
        """List each session's key, path, id and number of events."""
        return self.execute("SELECT key, path, id, size FROM sessions").fetchall()

    def sessions(self) -> Iterator[Session]:
        """Yield every session that counts a turn of its own."""
        for key in self.session_keys():
            session = self.session(key)
            if not all(turn.inherited for turn in session.turns):
                yield session

    def outdated(self, source: str, version: str) -> list[int]:
        """List the sessions whose items this version of the source did not make."""
        query = "SELECT session FROM made WHERE source = ? AND version = ?"
        current = {key for (key,) in self.execute(query, (source, version))}
        return [key for key in self.session_keys() if key not in current]

    def forget_made(self, source: str) -> None:
        self.execute("DELETE FROM made WHERE source = ?", (source,))

    def drop_items(self, source: str, origin: Origin) -> None:
        self.execute("DELETE FROM items WHERE source = ? AND origin = ?", (source, origin))

    def put_items(self, source: str, origin: Origin, items: Iterable[PackedItem], version: str = "") -> None:
        """Replace the items of one origin. A session's need the `version` of the source that made them."""
        self._cache_for(_MOST_CACHED)
        self.drop_items(source, origin)
        if self._carries and version:
            items = list(items)
            self._carry_over(items)
        self.executemany(
            "REPLACE INTO items (source, origin, id, hash, grp, meta, fields) VALUES (?, ?, ?, ?, ?, ?, ?)",
            ((source, origin, *item) for item in items),
        )
        if version:
            self.execute("REPLACE INTO made VALUES (?, ?, ?)", (origin, source, version))

    def put_groups(self, source: str, groups: dict[str, str]) -> None:
        """Move items to other clusters. Their verdicts stay."""
        moves = ((group, source, item_id) for item_id, group in groups.items())
        self.executemany("UPDATE items SET grp = ? WHERE source = ? AND id = ?", moves)

    def count(self, source: str) -> int:
        return int(self.execute("SELECT count(*) FROM items WHERE source = ?", (source,)).fetchone()[0])

    def origins(self, source: str) -> list[Origin]:
        # A loose index scan, which jumps from each origin to the next. DISTINCT would read every item.
        query = (
            "WITH RECURSIVE o(at) AS (SELECT min(origin) FROM items WHERE source = :source UNION ALL "
            "SELECT (SELECT min(origin) FROM items WHERE source = :source AND origin > at) FROM o "
            "WHERE at IS NOT NULL) SELECT at FROM o WHERE at IS NOT NULL"
        )
        return [origin for (origin,) in self.execute(query, {"source": source})]

    def locate(self, source: str, item_id: str) -> tuple[Origin, Item] | None:
        row = self.execute(
            "SELECT id, grp, fields, meta, origin FROM items WHERE source = ? AND id = ?", (source, item_id)
        ).fetchone()
        return row and (row[4], _item(row))

    def some_items(self, source: str, origin: Origin, most: int) -> list[Item]:
        """Return one origin's items with the lowest ids, which are as good as a random sample."""
        rows = self.execute(
            "SELECT id, grp, fields, meta FROM items WHERE source = ? AND origin = ? ORDER BY id LIMIT ?",
            (source, origin, most),
        )
        return [_item(row) for row in rows]

    def judged(self, source: str, origin: Origin, fingerprint: str) -> Iterator[tuple[Item, Verdict | None]]:
        """Yield one origin's items in the order in which they were made, each with its verdict or None."""
        rows = self.execute(
            f"SELECT i.id, i.grp, i.fields, i.meta, v.body FROM items i LEFT JOIN {_VERDICT_OF} "
            "WHERE i.source = :source AND i.origin = :origin ORDER BY i.rowid",
            {"source": source, "origin": origin, "fingerprint": fingerprint},
        )
        return ((_item(row), row[4] and _verdict(row[4])) for row in rows)

    def unjudged(self, source: str, fingerprint: str, *, or_failed: bool) -> int:
        """Count the items without a verdict, and with `or_failed` also those on which the judge failed."""
        (found,) = self.execute(
            f"SELECT count(*) FROM items i LEFT JOIN {_VERDICT_OF} "
            "WHERE i.source = :source AND (v.failed IS NULL OR v.failed AND :failed)",
            {"source": source, "fingerprint": fingerprint, "failed": or_failed},
        ).fetchone()
        return int(found)

    def verdict(self, source: str, item_id: str, fingerprint: str) -> Verdict | None:
        row = self.execute(
            f"SELECT v.body FROM items i JOIN {_VERDICT_OF} WHERE i.source = :source AND i.id = :id",
            {"source": source, "id": item_id, "fingerprint": fingerprint},
        ).fetchone()
        return row and _verdict(row[0])

    def has_verdicts(self, fingerprint: str) -> bool:
        return bool(self.execute("SELECT 1 FROM verdicts WHERE fingerprint = ?", (fingerprint,)).fetchone())

    def answers(self, fingerprint: str) -> dict[str, object]:
        """Return a judge's last answer on each item, whatever has become of the item since."""
        rows = self.execute("SELECT item, body FROM verdicts WHERE fingerprint = ?", (fingerprint,))
        return {item: _verdict(body).answer for item, body in rows}

    def failures(self, source: str, fingerprint: str) -> dict[str, Verdict]:
        """Return a judge's recorded failures on the items as they stand."""
        rows = self.execute(
            "SELECT item, body FROM verdicts v WHERE fingerprint = ? AND failed "
            "AND EXISTS (SELECT 1 FROM items WHERE source = ? AND id = v.item AND hash = v.hash)",
            (fingerprint, source),
        )
        return {item: _verdict(body) for item, body in rows}

    def put_verdicts(self, source: str, fingerprint: str, verdicts: Iterable[tuple[str, Verdict]]) -> None:
        self.executemany(
            "REPLACE INTO verdicts SELECT ?, id, hash, ?, ? FROM items WHERE source = ? AND id = ?",
            (
                (fingerprint, each.answer is None, _encode(each), source, item_id)
                # Sorted by key, so that each page of the table is visited once.
                for item_id, each in sorted(verdicts, key=itemgetter(0))
            ),
        )
