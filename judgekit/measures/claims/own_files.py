"""The agent's own lines in each file, at any point of a log. A text is put together only on demand."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from judgekit.measures.facts.changes import by_file, diff, name_of, took_effect, written_files
from judgekit.sessions.model import Action

_WHOLE_FILE = re.compile(r"(?i)write|create")


class _Revision(NamedTuple):
    number: int
    is_whole: bool
    removed: list[str]
    added: list[str]


class OwnFiles:
    """The changes to each file, by its name."""

    def __init__(self, actions: Iterable[Action]) -> None:
        self._revisions: dict[str, list[_Revision]] = {}
        self._last_read: dict[str, tuple[int, str]] = {}
        for action in filter(took_effect, actions):
            for path, revision in _revisions(action):
                self._revisions.setdefault(name_of(path), []).append(revision)

    def changes(self, name: str, number: int) -> int:
        """Count the changes to a file, up to and including an action."""
        return bisect_right(self._revisions.get(name, []), number, key=lambda revision: revision.number)

    def text(self, name: str, number: int) -> str:
        """Return the agent's own lines in a file after an action."""
        count = self.changes(name, number)
        if self._last_read.get(name, (None,))[0] != count:
            lines: list[str] = []
            gone: set[str] = set()
            for place in reversed(range(count)):
                revision = self._revisions[name][place]
                lines.extend(line for line in reversed(revision.added) if line not in gone)
                gone.update(revision.removed)
                if revision.is_whole:
                    break
            self._last_read[name] = count, "\n".join(reversed(lines))
        return self._last_read[name][1]


class FilesAt(Mapping[str, str]):
    """Some files as they were after an action."""

    def __init__(self, files: OwnFiles, names: Iterable[str], number: int) -> None:
        self.files = files
        self._names = dict.fromkeys(names)
        self._number = number

    def __getitem__(self, name: str) -> str:
        if name not in self._names:
            raise KeyError(name)
        return self.files.text(name, self._number)

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


def _revisions(action: Action) -> Iterator[tuple[str, _Revision]]:
    if action.kind == "edit":
        for path, detail in by_file(action).items():
            yield path, _Revision(action.number, bool(_WHOLE_FILE.search(action.tool)), *diff(detail))
    else:
        for path, text in written_files(action).items():
            yield path, _Revision(action.number, True, [], text.split("\n"))
