"""Finding the files that belong to a log: those of its subagents, and its earlier parts."""

import glob
import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from judgekit.limits import LOG_BYTES
from judgekit.sessions.files import start

_HEAD = 1 << 13
_CLAUDE_SESSION = re.compile(rb'"sessionId": ?"([^"]+)"')
_OWN = re.compile(rb'"type": ?"session(?:_meta)?".{0,400}?"id": ?"([^"]+)"')
_CODEX_PARENT = re.compile(rb'"parent_thread_id": ?"([^"]+)"')
_DSH_PARENT = re.compile(rb'"parentSession": ?"([^"]+)"')
_DSH_DELEGATED = re.compile(rb'"delegationDepth": ?[1-9]')
_ATIF_CHILD = re.compile(rb'"trajectory_path": ?"([^"]+)"')


class _Family(NamedTuple):
    children: dict[Path, list[Path]]
    adopted: set[Path]
    by_id: dict[bytes, list[Path]]


def children(path: Path) -> list[Path]:
    """Return the logs of the subagents that this log started, and of theirs."""
    path = path.absolute()
    folder = path.with_suffix("") / "subagents"
    found = sorted(folder.rglob("agent-*.jsonl")) if folder.is_dir() else []
    if path.name.startswith("session-"):  # Gemini CLI ends the name with the start of the session's id
        found += sorted(path.parent.glob(f"{glob.escape(path.stem[-8:])}*/*.json*"))
    queue = [path]
    while queue:
        linked = _family(path).children.get(queue.pop(), [])
        fresh = [log for log in linked if log != path and log not in found]
        found += fresh
        queue += fresh
    return found


def has_parent(path: Path) -> bool:
    """Tell whether this is a subagent's log whose parent's log is on disk."""
    path = path.absolute()
    for folder in path.parents if path.name.startswith("agent-") else ():
        if folder.name == "subagents":
            return Path(f"{folder.parent}.jsonl").is_file()
    return path in _family(path).adopted


def with_id(path: Path, id: str) -> Path | None:
    """Return the fullest other log of the session that has this id, among those kept with this one."""
    path = path.absolute()
    others = (log for log in _family(path).by_id.get(id.encode(errors="replace"), []) if log != path)
    return max(others, key=lambda log: log.stat().st_size, default=None)


def beside(path: Path, name: str) -> Path | None:
    """Return the file that a log names, if it lies in or below the log's own folder."""
    folder = path.absolute().parent
    with suppress(OSError, ValueError):
        if (folder / name).resolve().is_relative_to(folder.resolve()) and (folder / name).is_file():
            return folder / name
    return None


def earlier_parts(path: Path) -> list[Path]:
    """Return the files of the run that `NAME.cont-2.json` continues."""
    part = re.fullmatch(r"(.+)\.cont-(\d{1,3})\.json", path.name)
    if not part:
        return []
    names = [f"{part[1]}.cont-{n}.json" if n else f"{part[1]}.json" for n in range(int(part[2]))]
    return [earlier for name in names if (earlier := beside(path, name))]


def forget() -> None:
    """Clear the cached index, since a log can grow without its folder's time of change moving."""
    _index.cache_clear()


def _family(path: Path) -> _Family:
    folder = path.parent
    # Codex files each log under the day on which it began, so a subagent's can be in another folder.
    dated = re.fullmatch(r"\d{4}/\d\d/\d\d", "/".join(folder.parts[-3:]))
    root, pattern = (folder.parents[2], "*/*/*/*.jsonl*") if dated else (folder, "*.jsonl*")
    if path.name.startswith("session.jsonl"):  # DeepSeek Harness gives each session a folder
        root, pattern = folder.parent, "*/session.jsonl*"
    elif path.suffix == ".json":
        root, pattern = folder.parent if folder.name == "subagents" else folder, "*trajectory*.json"
    return _index(root, pattern, root.stat().st_mtime_ns)


@lru_cache(maxsize=256)
def _index(root: Path, pattern: str, _changed: int) -> _Family:
    """Link the logs under `root` to their subagents'. `_changed` is there only for the cache's key."""
    family = _Family({}, set(), {})
    logs = family.by_id
    claims: list[tuple[Path, bytes, bytes]] = []
    for path in sorted(root.glob(pattern)):
        if path.suffix not in (".json", ".jsonl", ".zst", ".zstd"):
            continue
        head = start(path, _HEAD)
        header = head.partition(b"\n")[0]
        if path.suffix == ".json":
            refs = _ATIF_CHILD.findall(start(path, LOG_BYTES))
            named = (beside(path, ref.decode(errors="replace")) for ref in refs)
            family.children[path] = [child for child in named if child and child != path]
            family.adopted.update(family.children[path])
        elif own := _OWN.search(header):
            logs.setdefault(own[1], []).append(path)
            if parent := _CODEX_PARENT.search(header):
                claims.append((path, parent[1], own[1]))
            elif _DSH_DELEGATED.search(header) and (parent := _DSH_PARENT.search(header)):
                claims.append((path, parent[1], b""))
        elif path.name.startswith("agent-") and (session := _CLAUDE_SESSION.search(head)):
            claims.append((path, session[1], path.stem.removeprefix("agent-").encode(errors="replace")))
        else:
            names = {path.stem.encode(errors="replace"), *_CLAUDE_SESSION.findall(head)}
            for name in names:
                logs.setdefault(name, []).append(path)
    content = lru_cache(maxsize=1)(lambda log: start(log, LOG_BYTES))
    for child, parent_id, own_id in sorted(claims, key=lambda claim: claim[1]):
        # A snapshot taken before the subagent was started has no place for its calls.
        for log in logs.get(parent_id, []):
            if log != child and own_id in content(log):
                family.children.setdefault(log, []).append(child)
                family.adopted.add(child)
    return family
