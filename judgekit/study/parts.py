"""The tables and sessions that a pool is made of, and which of them this copy of the study has.

Git holds no items, so a teammate's copy may have fewer than the committed summary counts. Comparing the parts
tells that from a removal that the user asked for: only a copy that held a part can have taken it out.
"""

import time
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING
from zlib import crc32

import msgspec
from msgspec.structs import replace

from judgekit.errors import InputError
from judgekit.items import digest
from judgekit.judging.masking import mask
from judgekit.judging.step import Step, models, prompt_fields
from judgekit.messages import Message, command
from judgekit.study import files
from judgekit.study.folder import ROWS, StudyFolder

if TYPE_CHECKING:
    from judgekit.study.summary import Summary

_CLOCK_TICK = 2  # seconds, on FAT
FRAME = "<DataFrame>"
"""With the tags after it, the origin of rows that came from no file."""
GROUP = "(group)"


class RowIdentity(msgspec.Struct, frozen=True, omit_defaults=True):
    """What a table's item ids are made from. It stays as it was first ingested, so that labels stay too."""

    tags: dict[str, str] = {}
    """The tags that are part of the ids."""
    digits: int = 0
    """The width of ids with leading zeros, which a spreadsheet drops."""
    columns: list[str] = []
    """The hashes of the names of the columns by which a row without an id is known."""
    system: str = ""
    """In an export, the hash of the first system's name. Any other system's is part of its rows' ids."""


class PoolPart(msgspec.Struct, frozen=True, omit_defaults=True):
    name: str
    """A table's path, or the hash of a session's id."""
    size: int
    """The table's rows, or the session's events."""
    version: str = ""
    """For a table, the hash of the cells that the step reads."""
    stamp: str = ""
    """For a table, the hash of its file, whatever the order of its lines."""
    earlier: list[str] = []
    """The stamps that the table had before."""
    tags: dict[str, str] = {}
    """Its tags, which any copy that ingests it takes over."""
    identity: RowIdentity = RowIdentity()
    """For a table, what its item ids are made from."""
    group: str = ""
    """The name of the column that a table's rows are clustered by."""

    @property
    def key(self) -> str:
        return f"{self.name} {self.size} {self.version} {sorted(self.tags.items())}"


class IngestedTable(msgspec.Struct, frozen=True):
    """A table as this copy last read it. It is private, since it names every column."""

    rows: int
    stamp: str
    tags: dict[str, str]
    identity: RowIdentity
    cells: dict[str, int]
    """The hash of each column's cells with their rows' names, whatever the order of the rows."""
    group: str = ""
    grouping_checked: bool = False
    """False for a table that an earlier release stored, which clustered by fewer columns."""

    def version(self, study: StudyFolder, step: Step) -> str:
        """Hash the columns that the step's judges, raters and design read."""
        judges = [member for name in study.running(step) for member in study.judge(step, name).members]
        read = {GROUP, *prompt_fields(step), *step.show, *step.more, *step.strata, *step.by}
        read |= {*study.signal_columns(step), *(each.name.removeprefix("column:") for each in judges)}
        read |= {*compared.names} if (compared := study.compared(step)) else set()
        if any(each.functions for each in judges):  # a function gets the whole row
            read |= {name for name in self.cells if not name.casefold().startswith("human")}
        return digest({name: self.cells[name] for name in read & self.cells.keys()}, self.identity.tags)


def tables(study: StudyFolder) -> dict[str, IngestedTable]:
    """Return what this copy knows of each table that it has read, by its origin."""
    path = study.store_path.with_name("tables")
    return msgspec.json.decode(path.read_bytes(), type=dict[str, IngestedTable]) if path.exists() else {}


def stored_tables(study: StudyFolder) -> dict[str, IngestedTable]:
    """Return the tables that have rows in the database."""
    known, origins = tables(study), [*map(str, study.store.origins(ROWS))]
    for origin in (origin for origin in origins if origin not in known):
        from judgekit.study.rows import describe_stored  # imports pandas, which logs do not need

        known[origin] = remember(study, origin, describe_stored(study, origin))
    return {origin: known[origin] for origin in origins}


def verdict_columns(study: StudyFolder, step: Step) -> list[str]:
    """List the columns of a table from which the step's judges and signals read their verdicts."""
    names = (*models(step), *study.signal_judges(step)) if step.items == ROWS else ()
    return [name.removeprefix("column:") for name in names if name.startswith("column:")]


def require_verdict_columns(study: StudyFolder, step: Step) -> None:
    """Name the table that lacks a column of verdicts which the study's other tables have."""
    for column in verdict_columns(study, step):
        stored = stored_tables(study)
        lacking = [origin for origin, table in stored.items() if column not in table.cells]
        if 0 < len(lacking) < len(stored):
            raise InputError(
                f'{lacking[0]} has no column "{column}", from which {step.name} takes its verdicts. '
                "Add it and ingest the table again. To take the table out, move its file away and run "
                f"`{command('ingest', forget=True)}`."
            )


def judge_column(study: StudyFolder, step: Step) -> str:
    """Name a column that looks like verdicts and is in every table, or return "" if there is none."""
    headers = [table.cells.keys() for table in tables(study).values()] if step.items == ROWS else []
    if not headers:
        return ""
    from pandas import DataFrame

    from judgekit.frames.columns import named

    taken = {*step.show, *(name for other in study.steps.values() for name in verdict_columns(study, other))}
    shared = [name for name in headers[0] if all(name in each for each in headers) and name not in taken]
    found = named(DataFrame(columns=shared), "judge")
    if step.rubric:
        ending = f"_{step.criterion}"
        found = [name.removesuffix(ending) for name in found if name.endswith(ending)]
    return min(found, key=len, default="")


def remember(study: StudyFolder, origin: str, table: IngestedTable) -> IngestedTable:
    files.replace(study.private / "tables", msgspec.json.encode(tables(study) | {origin: table}))
    return table


def origin_of(study: StudyFolder, path: Path) -> str:
    """Name a file inside the study by its place there, so that the folder can be moved or copied."""
    whole = path.resolve()
    return (whole.relative_to(study.root) if whole.is_relative_to(study.root) else whole).as_posix()


def remember_import(study: StudyFolder, judge: str, path: Path) -> None:
    found = imports(study) | {judge: (public_name(study, origin_of(study, path)), stamp_of(path))}
    files.replace(study.private / "imports", msgspec.json.encode(found))


def imports(study: StudyFolder) -> dict[str, tuple[str, str]]:
    """Return the name and the stamp of the file from which this copy imported each judge's verdicts."""
    path = study.store_path.with_name("imports")
    return msgspec.json.decode(path.read_bytes(), type=dict[str, tuple[str, str]]) if path.exists() else {}


def changed_import(study: StudyFolder, summary: "Summary") -> str | None:
    """Name a file of verdicts that has changed since they were imported."""
    found = ((name, study.root / name, stamp) for name, stamp in summary.imported.values())
    return next((name for name, path, stamp in found if path.is_file() and stamp_of(path) != stamp), None)


def stamp_of(path: Path) -> str:
    """Hash a file's lines, whatever their order and their ends.

    Each look at a study asks, so the hash is kept while the file stays as it is. A file that has just been
    written may change again within one tick of its clock, and is read anew.
    """
    status = path.stat()
    hashed = _hash_lines if time.time() - status.st_mtime > _CLOCK_TICK else _hash_lines.__wrapped__
    return hashed(path.resolve(), status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@lru_cache(maxsize=32)
def _hash_lines(path: Path, *_state: int) -> str:
    with path.open("rb") as file:
        return digest(sum(crc32(line.rstrip(b"\r\n")) for line in file))


def public_name(study: StudyFolder, origin: str) -> str:
    """Name a table for git: by its path if it is near the study, and else without its folder."""
    path = Path(origin)
    if path.is_absolute():
        above = [*study.root.parents]
        shared = next((folder for folder in above if path.is_relative_to(folder)), None)
        in_repository = shared and any((folder / ".git").exists() for folder in (shared, *shared.parents))
        if shared and (in_repository or path.parent == study.root.parent):
            return mask("../" * (above.index(shared) + 1) + path.relative_to(shared).as_posix())
        return mask(f"…/{path.name}")
    return mask(origin)


def own(study: StudyFolder, step: Step) -> list[PoolPart]:
    """List the parts that this copy has of the step's items."""
    if step.items != ROWS:
        return sessions(study)
    found = (
        PoolPart(
            public_name(study, origin),
            one.rows,
            one.version(study, step),
            one.stamp,
            [],
            _masked(one.tags),
            replace(one.identity, tags=_masked(one.identity.tags)),
            group=mask(one.group),
        )
        for origin, one in stored_tables(study).items()
    )
    return sorted(found, key=lambda part: part.key)


def sessions(study: StudyFolder) -> list[PoolPart]:
    """List each session that this copy has, in its fullest copy."""
    stamps = study.store.stamps()
    stored = sorted(study.store.session_sizes(), key=lambda each: each[3])
    found = {
        name: PoolPart(digest(name), size, tags=_masked(tags_in(stamps.get(path, ""))))
        for _, path, name, size in stored
    }
    return sorted(found.values(), key=lambda part: part.name)


def tags_in(stamp: str) -> dict[str, str]:
    """Return the tags that follow the hash in a log's stamp."""
    return msgspec.json.decode(stamp.partition(" ")[2] or "{}", type=dict[str, str])


def _masked(tags: Mapping[str, str]) -> dict[str, str]:
    return {key: mask(tags[key]) for key in sorted(tags)}


def succeeding(parts: list[PoolPart], before: list[PoolPart]) -> list[PoolPart]:
    """Give each table the stamps of the versions that it replaces, also under another name."""
    stamps = defaultdict[str, set[str]](set)
    for part in before:
        stamps[part.name] |= {part.stamp, *part.earlier}
    of_renamed = set[str]().union(*(stamps[name] for name in stamps.keys() - {part.name for part in parts}))
    return [
        replace(part, earlier=sorted(stamps.get(part.name, of_renamed) - {part.stamp}))
        if part.stamp
        else part
        for part in parts
    ]


def latest(parts: list[PoolPart]) -> list[PoolPart]:
    """Leave out each table that another has replaced."""
    revised = [part for part in parts if part.earlier]
    return [
        part
        for part in parts
        if not any(part.stamp in other.earlier and other.stamp not in part.earlier for other in revised)
    ]


def uncovered(parts: Iterable[PoolPart], by: Iterable[PoolPart], *, by_size: bool = True) -> list[PoolPart]:
    """List the parts that the others do not hold. Without `by_size`, a table must have the same cells."""
    index = defaultdict(list)
    for other in by:
        for key in {other.name, *filter(None, (other.version, other.stamp))}:
            index[key].append(other)

    def is_covered(part: PoolPart) -> bool:
        same = [other for key in filter(None, (part.version, part.stamp)) for other in index[key]]
        if by_size or not part.version:
            same += [
                one for one in index[part.name] if one.size >= part.size and one.stamp not in part.earlier
            ]
        return any(part.tags.items() <= other.tags.items() for other in same)

    return [part for part in parts if not is_covered(part)]


def missing(
    study: StudyFolder, name: str, recorded: list[PoolPart], present: list[PoolPart]
) -> list[PoolPart]:
    """List the recorded parts that this copy neither has nor has had, and note that it has the others."""
    held = _held(study, name)
    found = uncovered((part for part in recorded if part.key not in held), present, by_size=False)
    absent = {part.key for part in found}
    hold(study, name, (part for part in recorded if part.key not in absent))
    return found


def hold(study: StudyFolder, name: str, parts: Iterable[PoolPart]) -> None:
    """Note the recorded parts that this copy has had, and so may replace."""
    files.replace(study.private / "parts" / name, msgspec.json.encode([part.key for part in parts]))


def accept(study: StudyFolder, name: str, recorded: list[PoolPart], read: list[PoolPart]) -> None:
    """Let the tables that were just read replace those on record, unless they are smaller or older."""
    held, refused = _held(study, name), uncovered(recorded, read)
    hold(study, name, (part for part in recorded if part.key in held or part not in refused))


def _held(study: StudyFolder, name: str) -> set[str]:
    path = study.private / "parts" / name
    return msgspec.json.decode(path.read_bytes(), type=set[str]) if path.exists() else set()


def shortfall(name: str, absent: list[PoolPart]) -> Message:
    """Say what a copy lacks of a step or a file."""
    if not absent[0].name:
        return Message("record.lacks_items", name=name, items=absent[0].size)
    if absent[0].version:
        return Message("record.lacks_tables", name=name, tables={part.name: part.size for part in absent})
    return Message("record.lacks_sessions", name=name, sessions=len(absent))


def changed_table(study: StudyFolder, step: Step, summary: "Summary") -> str | None:
    """Name a table whose file no longer holds the cells that the summary was made from."""
    recorded = summary.parts
    if not recorded and step.items == ROWS and study.has_store:  # release 0.1.0 listed no parts
        with suppress(OSError):
            recorded = own(study, step)
    origins = {public_name(study, origin): origin for origin in tables(study)}
    for part in (part for part in recorded if part.version and not part.name.startswith(FRAME)):
        path = study.root / origins.get(part.name, part.name)
        if path.is_file() and stamp_of(path) != part.stamp:
            from judgekit.study.rows import describe_file

            try:
                version = describe_file(study, path, part).version(study, step)
            except InputError:
                return part.name
            if version not in (each.version for each in recorded):
                return part.name
    return None
