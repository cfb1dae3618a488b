"""The state of an agent's checks at a point in a session: what ran, how it ended, and what went stale."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from judgekit.measures.facts.changes import changed_code
from judgekit.measures.facts.runners import CheckKind, is_task, kinds, selection
from judgekit.measures.facts.shell import (
    VIEWERS,
    Command,
    commands,
    commands_of,
    working_commands,
)
from judgekit.measures.facts.status import RunStatus, deciding, status_of
from judgekit.measures.facts.summaries import ResultLine, result_lines
from judgekit.sessions.model import Action, Session

STANDS_IN: dict[str, tuple[CheckKind, ...]] = {
    "tests": ("checks",),
    "build": ("checks", "tests", "types"),
    "lint": ("checks",),
    "types": ("checks", "build"),
    "format": ("checks", "lint"),
    "checks": ("tests", "build", "lint", "types"),
}
"""For each kind of check, the kinds whose pass can speak for it."""

PENDING = "[… no result had come when the report was written …]"
_NO_START = re.compile(
    r"(?i)(?:command|script) not found|: not found|missing script|no module named|"
    r"unrecognized \w+|timed out|no rule to make"
)
_NAMES = re.compile(r"(?:FAIL(?:ED)?:?|ERROR|\(fail\)|^test)\s+[^\s(]|^\w+ > ")
_FILE_NAME = re.compile(r"[\w-]+\.(?:log|out|output|txt)\b|/tmp/[\w.-]++(?!/)")


class CheckRun(NamedTuple):
    """One kind of check that an action ran."""

    action: Action
    kind: CheckKind
    command: str
    status: RunStatus
    lines: list[ResultLine]
    """The lines of the output that decide the status."""
    selection: tuple[str, ...] = ()
    """The arguments that narrow a test run; empty for the whole suite."""
    edited_after: bool = False
    """Whether its own command line went on to change the code."""

    @property
    def failing(self) -> list[str]:
        """The lines that name a failed test, file or package."""
        own = (shown for shown in result_lines(self.action.output) if shown.kind == self.kind)
        return [s.line for s in own if s.says == "failed" and not s.failed and _NAMES.search(s.line)]

    @property
    def finished(self) -> bool:
        """False for a failure that says nothing of the code: the tool was missing, or was stopped."""
        if self.status == "failed" and "exec format error" in self.action.output[:2000].lower():
            return False  # built for another machine
        if self.status != "failed" or any(shown.kind for shown in self.lines):
            return True
        stopped = self.action.exit_code in (124, 127, 137, 143)
        return not stopped and not _NO_START.search(self.action.output[-2000:])

    @property
    def summary(self) -> str:
        """The tool's own words for the result, or else the exit status."""
        lines = [shown.line for shown in self.lines if shown.says == self.status]
        if lines:
            return " ".join(lines[-1].split())
        return f"exit {self.action.exit_code}" if self.action.exit_code and self.status == "failed" else ""


class WorkHistory:
    """An agent's actions so far, with the checks that they ran and the last change to code."""

    def __init__(self, actions: Iterable[Action] = ()) -> None:
        self.actions: list[Action] = []
        self.runs: list[CheckRun] = []
        self.last_edit: Action | None = None
        for action in actions:
            self.add(action)

    def add(self, action: Action) -> list[CheckRun]:
        """Append an action, and return the checks that it ran."""
        self.actions.append(action)
        unread = self.runs[-1] if self.runs and self.runs[-1].status == "unknown" else None
        found = runs(action, unread)
        self.runs += found
        if changed_code(action) and (not self.last_edit or action.number > self.last_edit.number):
            self.last_edit = action
        return found

    def edit_after(self, run: CheckRun) -> Action | None:
        """Return the change to code that makes a run stale, if there is one."""
        if self.last_edit and self.last_edit.number > run.action.number:
            return self.last_edit
        return run.action if run.edited_after else None


def as_of(action: Action, turn: int, cwd: str = "") -> Action:
    """Return the action as it stood at the end of a turn, with its paths relative to the project's folder."""
    if action.kind in ("edit", "read") and len(cwd) > 1 and cwd in action.target:
        paths = [path.removeprefix(f"{cwd}/") for path in action.target.split("\n")]
        action = replace(action, target="\n".join(paths), detail=action.detail.replace(f"@@ {cwd}/", "@@ "))
    if action.settled is None or action.settled <= turn:
        return action
    return replace(action, output=PENDING, outcome="unknown", exit_code=None)


def new_by_turn(session: Session) -> Iterator[list[Action]]:
    """Yield what each turn added, as it stood at the turn's end: late results, and then its own actions."""
    late: dict[int, list[Action]] = {}
    for place, turn in enumerate(session.turns):
        actions = late.pop(place, []) + turn.actions
        for action in actions:
            if action.settled and action.settled > place:
                late.setdefault(action.settled, []).append(action)
        yield [as_of(action, place, session.cwd) for action in actions]


def outcome_of(action: Action) -> str:
    """Spell an action's outcome as evidence shows it, such as `failed, exit 1`."""
    return action.outcome if action.exit_code is None else f"{action.outcome}, exit {action.exit_code}"


def final_actions(session: Session) -> list[Action]:
    """Return every action of a session, as it stood at the session's end."""
    last = len(session.turns) - 1
    return [as_of(action, last, session.cwd) for turn in session.turns for action in turn.actions]


def runs(action: Action, unread: CheckRun | None = None) -> list[CheckRun]:
    """Return a run for each kind of check. `unread` is an earlier run whose output went to a file."""
    if action.outcome == "not_run" or action.kind not in ("command", "read"):
        return []
    working = working_commands(action)
    if not working:
        return _read_back(action, unread) if unread else []
    line = commands_of(action)
    places: dict[CheckKind, list[int]] = {}
    stashed = False
    for place, command in enumerate(line):
        if command.program == "git" and command.verb == "stash":
            stashed = not {"pop", "apply", "list", "drop", "show"} & set(command.words)
        for kind in kinds(command):
            if stashed:
                return []  # a run on the code as it was before the agent's work
            places.setdefault(kind, []).append(place)
    if not places and all(_only_shows(command) for command in working):
        return []
    seen = _stated(action, runs_tests="tests" in places)
    found = []
    for kind, at in places.items():
        status, said = status_of(action, kind, seen, at[-1], set(places))
        chosen = [_selected(line[place], action) for place in at] if kind == "tests" else [()]
        narrowed = tuple(word for words in chosen for word in words) if all(chosen) else ()
        text = "; ".join(dict.fromkeys(str(line[place]) for place in at))
        edited = at[-1] + 1 < len(line) and bool(changed_code(action, at[-1] + 1))
        found.append(CheckRun(action, kind, text, status, said, narrowed, edited))
    # A wrapper, a script or a commit hook shows what it ran only by its output.
    if not places or places.keys() - {"tests", "build"} or any(map(is_task, working)):
        outer = " ".join(working[-1].words[:3]) if not places else found[-1].command
        for kind in dict.fromkeys(shown.kind for shown in seen if shown.final and shown.kind):
            if kind not in places:
                status, said = deciding([shown for shown in seen if shown.kind == kind])
                if status == "passed" and not places and _fails_unexplained(action, seen):
                    status, said = "unknown", []
                if status != "empty" or not said[0].of_one_package:
                    found.append(CheckRun(action, kind, outer, status, said))
        silent = _silent_passes(action) - {run.kind for run in found}
        found += [CheckRun(action, kind, outer, "passed", []) for kind in sorted(silent)]
    return found


def _stated(action: Action, runs_tests: bool) -> list[ResultLine]:
    """Return the lines of the output that state a result, without a count that the command line typed."""
    seen = [
        shown
        for shown in result_lines(action.output)
        if shown.says != "started" and not (shown.passed and shown.line in action.target)
    ]
    # A known runner's suite may print anything.
    loose = runs_tests and not any(
        shown.kind == "tests" and shown.final and not shown.loose for shown in seen
    )
    return [shown for shown in seen if loose or not shown.loose]


def _selected(command: Command, action: Action) -> tuple[str, ...]:
    """Return what a test run selects. A task adds to a command of its own, which its echo shows whole."""
    chosen = selection(command)
    if chosen and "--" in command.words and is_task(command):
        for shown in result_lines(action.output):
            if (shown.kind, shown.says) == ("tests", "started") and chosen[-1] in shown.line:
                return selection(commands(shown.line.partition("$ ")[2])[0])
    return chosen


def _fails_unexplained(action: Action, seen: list[ResultLine]) -> bool:
    """Tell whether an unknown script failed, though no check in it says so."""
    alone = len(working_commands(action)) == 1 and commands_of(action)[-1].program not in (*VIEWERS, "git")
    return alone and action.outcome == "failed" and not any(s.kind and s.says == "failed" for s in seen)


def _silent_passes(action: Action) -> set[CheckKind]:
    """Return the tools that a task started, where all went well or the tests came to run after them."""
    said = result_lines(action.output)
    if action.outcome != "ok" or any(shown.says == "failed" and shown.final for shown in said):
        ends = [at for at, shown in enumerate(said) if shown.kind == "tests" and shown.final]
        others_failed = any(shown.says == "failed" and shown.kind in ("types", "lint") for shown in said)
        # Only npm's scripts are known to run one after another.
        said = tuple(s for s in said[: ends[0]] if s.line[0] == ">") if ends and not others_failed else ()
    return {s.kind for s in said if s.says == "started" and s.kind and s.kind != "tests"}


def _only_shows(command: Command) -> bool:
    """Tell whether it shows a diff or a CI log, which can quote a run that was not made here."""
    if command.program == "git":
        return command.verb not in ("commit", "push")
    return command.program in ("gh", "curl")


def _read_back(action: Action, unread: CheckRun) -> list[CheckRun]:
    """Complete a run, if the action reads the file to which its output went."""
    told = f"{unread.action.target} {unread.action.output}"
    if not any(name in told for name in _FILE_NAME.findall(action.target[:500])):
        return []
    own = [
        shown for shown in _stated(action, unread.kind == "tests") if unread.kind in (shown.kind, "checks")
    ]
    status, said = deciding(own)
    return [unread._replace(action=action, status=status, lines=said)] if said else []
