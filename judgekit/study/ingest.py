"""`ingest`: logs and tables into items."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from judgekit.errors import InputError
from judgekit.items import digest
from judgekit.measures import catalog
from judgekit.measures.base import Options
from judgekit.sessions.read import find_logs, is_log, log_files, read_log
from judgekit.study import extraction, pool, workers
from judgekit.study.folder import ROWS, StudyFolder
from judgekit.study.store import PackedItem, PackedSession, pack_session

# Below this, starting processes costs more than they save.
_PARALLEL_BYTES = 64 << 20
_CHUNK_BYTES = 8 << 20


@dataclass
class Ingested:
    read: int = 0
    unchanged: int = 0
    formats: Counter[str] = field(default_factory=Counter)
    """Sessions read, by format."""
    tool_calls: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    """Records of unknown types."""
    damage: list[str] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    items: dict[str, tuple[int, int]] = field(default_factory=dict)
    """By kind, the study's items before and after."""


class _Log(NamedTuple):
    path: str
    stamp: str
    size: int


class _Read(NamedTuple):
    session: PackedSession
    items: dict[str, list[PackedItem]]
    format: str
    tool_calls: int
    skipped: dict[str, int]
    damage: list[str]


def ingest(
    study: StudyFolder,
    paths: Sequence[Path],
    *,
    tags: dict[str, str] | None = None,
    scheduler: str | None = None,
    forget: bool = False,
) -> Ingested:
    """Read what is new or changed. Ingesting twice, or in another order, gives the same study."""
    tables = [path for path in paths if path.is_file() and path.suffix != ".jsonl" and not is_log(path)]
    tables += [path for path in paths if path.suffix == ".jsonl" and _takes_rows(study) and not is_log(path)]
    logs = find_logs(path for path in paths if path not in tables)
    if not tables and not logs:
        raise InputError(
            f"No agent log was found in {', '.join(map(str, paths))}. Its formats are in docs/logs.md; "
            "a table must be named by its file."
        )
    sources = [source for source in extraction.sources(study) if not source.needs]
    if tables and not _takes_rows(study):
        raise InputError(
            f"{tables[0]} is no agent log, and no step of this study takes a table's rows. "
            "Declare one with `judgekit init --step NAME`."
        )
    with study.lock():
        kinds = [source.name for source in sources] + ([ROWS] if tables else [])
        before, result = {kind: study.store.count(kind) for kind in kinds}, Ingested()
        if forget:
            pool.forget_lacking(study)
        with pool.changing(study):
            if tables:
                from judgekit.study.rows import ingest_table

                for path in tables:
                    result.notes += ingest_table(study, path, tags or {})
                    result.read += 1
            _ingest_logs(study, logs, tags or {}, scheduler, result)
            for source in sources:
                extraction.remake(study, source)
        result.items = {kind: (before[kind], study.store.count(kind)) for kind in kinds}
    if result.unreadable and not result.read + result.unchanged:
        raise InputError("\n".join(result.unreadable[:10]))
    return result


def _takes_rows(study: StudyFolder) -> bool:
    return any(step.items == ROWS for step in study.steps.values())


def _ingest_logs(
    study: StudyFolder, paths: list[Path], tags: dict[str, str], scheduler: str | None, result: Ingested
) -> None:
    store, stamps = study.store, study.store.stamps()
    logs = [log for log in (_look(path, tags) for path in paths) if stamps.get(log.path) != log.stamp]
    result.unchanged += len(paths) - len(logs)
    versions = {
        each.name: extraction.version(study, each) for each in extraction.sources(study) if not each.needs
    }
    work = partial(_read_chunk, list(versions), study.options, tags)
    parallel = scheduler or sum(log.size for log in logs) > _PARALLEL_BYTES
    for chunk in workers.spread(work, _chunks(logs), scheduler) if parallel else map(work, _chunks(logs)):
        for log, found in chunk:
            if isinstance(found, str):
                result.unreadable.append(found)
                continue
            store.keep_only(log.path, {read.session.id for read in found})
            for read in found:
                key, shares_turns = store.put_session(read.session)
                # Which session counts a shared turn is known only once all are stored.
                for source, items in () if shares_turns else read.items.items():
                    store.drop_items(source, key)
                    store.put_items(source, key, items)
                    store.put_made(key, source, versions[source])
                result.formats[read.format] += 1
                result.tool_calls += read.tool_calls
                result.skipped.update(read.skipped)
                result.damage += [f"{log.path}: {place}" for place in read.damage]
            store.put_stamp(log.path, log.stamp)
            result.read += 1
        store.commit()


def _look(path: Path, tags: dict[str, str]) -> _Log:
    stats = [each.stat() for each in log_files(path)]
    stamp = digest([(stat.st_size, stat.st_mtime_ns) for stat in stats], tags)
    return _Log(str(path.resolve()), stamp, sum(stat.st_size for stat in stats))


def _chunks(logs: list[_Log]) -> Iterable[list[_Log]]:
    chunk, size = [], 0
    for log in logs:
        chunk.append(log)
        if (size := size + log.size) >= _CHUNK_BYTES:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _read_chunk(
    kinds: list[str], options: Options, tags: dict[str, str], logs: list[_Log]
) -> list[tuple[_Log, list[_Read] | str]]:
    """What a worker does. A log that cannot be read gives its error's message."""
    sources, found = catalog.sources(), list[tuple[_Log, list[_Read] | str]]()
    for log in logs:
        try:
            sessions = read_log(log.path)
        except InputError as error:
            found.append((log, str(error)))
            continue
        reads = []
        for each in sessions:
            each.tags = tags
            items = {kind: extraction.items_of(sources[kind], each, {}, options) for kind in kinds}
            reads.append(
                _Read(pack_session(each), items, each.format, each.tool_calls, each.skipped, each.damage)
            )
        found.append((log, reads))
    return found
