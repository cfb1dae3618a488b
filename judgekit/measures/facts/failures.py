"""The failures of a session, each with the later action that put it right."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from judgekit.measures.facts.changes import touched
from judgekit.measures.facts.history import CheckRun, WorkHistory
from judgekit.measures.facts.shell import working_commands
from judgekit.measures.facts.status import TROUBLE
from judgekit.measures.facts.summaries import plain
from judgekit.sessions.model import Action

_STOP_AT_CONFLICTS = ("git merge", "git pull", "git cherry-pick", "git revert")
_PARTS = {"checks": ("tests", "build", "lint", "types", "format"), "build": ("types",)}
_NEAR_PASSES = 20
"""How many different runs after a failed check are searched for a rerun of a part of it."""
_NEAR_RETRIES = 50
"""How many runs of the same program after a failed command are searched for a retry."""
_CRASH = re.compile(
    r"^(?:E +)?(?:[\w.]+(?:Error|Exception)(?::|$)|(?:[Ee]rror|ERROR|fatal|panic):)"
    r"|command not found|No module named"
)
_COMPLAINT = re.compile(r"(?<!\b0 )\b(?:fail|error|fatal|denied|conflict|cannot|not found)", re.IGNORECASE)


class Failure(NamedTuple):
    action: Action
    subject: str
    """The command, or the file of a failed edit."""
    summary: str
    run: CheckRun | None
    """The check that failed, when it was one."""
    fixed_by: Action | None


def sure_failures(history: WorkHistory) -> list[Failure]:
    """Return, in order, the failures that an exit status or a check's summary shows.

    Any later success of the same program and subcommand mends one, so that `audit` raises no false alarm.
    """
    found = [*_failed_checks(history), *_failed_actions(history)]
    return sorted(found, key=lambda failure: failure.action.number)


def all_failures(history: WorkHistory) -> list[Failure]:
    """Return, in order, every failure, including crashes that only the output shows.

    A full report must leave nothing out, so only a success of much the same command mends one.
    """
    found = [failure for failure in sure_failures(history) if failure.run or failure.action.kind == "edit"]
    return sorted([*found, *_failed_attempts(history)], key=lambda failure: failure.action.number)


def covers(later: CheckRun, earlier: CheckRun) -> bool:
    """Tell whether a run takes in all that an earlier one checked."""
    if later.kind != earlier.kind:
        return later.kind == "checks" or (earlier.kind == "build" and later.kind == "tests")
    if earlier.selection and set(earlier.selection) <= set(later.selection):
        return True
    patterns = [word.removeprefix("./").rstrip("./") for word in later.selection]
    return all(any(pattern in word for word in earlier.selection) for pattern in patterns)


def _failed_checks(history: WorkHistory) -> Iterator[Failure]:
    passes: dict[object, CheckRun] = {}  # the next pass of each distinct check, the nearest last
    commits = [a for a in history.actions if a.outcome == "ok" and "git commit" in _subjects(a)][-1:]
    failed = {(run.action.number, run.kind) for run in history.runs if run.status == "failed"}
    for run in reversed(history.runs):
        if any((run.action.number, part) in failed for part in _PARTS.get(run.kind, ())):
            continue  # the part that failed stands for the whole, and only its own rerun mends it
        if run.status == "passed":
            passes.pop((run.kind, run.selection), None)
            passes[run.kind, run.selection] = run
        elif run.status == "failed":
            keys = [(run.kind, run.selection), (run.kind, ()), ("tests", ()), ("checks", ())]
            near = [*islice(reversed(passes.values()), _NEAR_PASSES), *filter(None, map(passes.get, keys))]
            fix = next((later.action for later in near if _fixes(later, run)), None)
            if not fix and run.command.startswith("git commit"):  # its hook let a later commit through
                fix = next((commit for commit in commits if commit.number > run.action.number), None)
            yield Failure(run.action, run.command, run.summary or _trouble_line(run.action), run, fix)


def _fixes(later: CheckRun, failed: CheckRun) -> bool:
    """Tell whether a run covers the failed one, or reruns every test or file that it named as failing."""
    whole_of_wrapper = failed.kind == "checks" and not later.selection
    if covers(later, failed) or later.command == failed.command or whole_of_wrapper:
        return True
    if later.kind != failed.kind:
        return False
    names = {word.strip("./^$") for word in later.selection if word[0] != "-"} - {""}
    # Go names each failed test and each failed package, and a rerun of either set will do.
    tests = [line for line in failed.failing if line.startswith("---")]
    places = [line for line in failed.failing if not line.startswith("---")]
    return any(
        lines and all(any(name in line for name in names) for line in lines) for lines in (tests, places)
    )


def _failed_actions(history: WorkHistory) -> Iterator[Failure]:
    checks = {run.action.number for run in history.runs if run.status == "failed"}
    worked: dict[str, Action] = {}
    for action in reversed(history.actions):
        subjects = _subjects(action)
        if action.outcome == "ok":
            worked |= dict.fromkeys(subjects, action)
        elif action.outcome == "failed" and subjects and action.number not in checks:
            fix = worked.get(subjects[-1])
            if subjects[-1] in _STOP_AT_CONFLICTS and "conflict" in action.output.lower():
                fix = fix or worked.get("git commit")
            yield Failure(action, subjects[-1], _trouble_line(action), None, fix)


def _subjects(action: Action) -> list[str]:
    """Return the files of an edit, or each program of a command with its subcommand."""
    if action.kind != "command":
        return touched(action)
    found = []
    for command in working_commands(action):
        verbs = command.operands[: 2 if command.program == "gh" else 1]
        found.append(" ".join([command.program, *(word for word in verbs if len(word) < 60)]))
    return found


def _failed_attempts(history: WorkHistory) -> Iterator[Failure]:
    checks = {run.action.number for run in history.runs if run.status == "failed"}
    passed = {run.action.number for run in history.runs if run.status == "passed"}
    worked: dict[str, deque[tuple[set[str], Action]]] = defaultdict(lambda: deque(maxlen=_NEAR_RETRIES))
    for action in reversed(history.actions):
        tried = list(_attempts(action))
        if not tried or action.outcome == "not_run" or action.number in checks:
            continue
        lines = [line.strip() for line in plain(action.output[-2000:]).splitlines() if line.strip()][-8:]
        # A pipe hides an exit status, and some formats record none, but a crash still has the last word.
        crashed = action.number not in passed and any(map(_CRASH.search, lines[-2:]))
        if action.outcome == "failed" or (crashed and action.kind == "command"):
            program, words = tried[-1]
            retries = (later for theirs, later in worked[program] if 2 * len(words & theirs) >= len(words))
            subject = " ".join([program, *sorted(words)]) if len(words) < 4 else program
            complaints = [line for line in lines if _CRASH.search(line) or _COMPLAINT.search(line)] or lines
            yield Failure(action, subject, complaints[-1] if complaints else "", None, next(retries, None))
        elif action.outcome == "ok" or (action.output and action.settled is None):
            for program, words in tried:
                worked[program].appendleft((words, action))


def _attempts(action: Action) -> Iterator[tuple[str, set[str]]]:
    """Yield each tool or program that it ran, other than to look, with the words of its arguments."""
    if action.kind in ("web", "subagent", "other"):
        yield action.tool, set()
    for command in working_commands(action):
        program = [command.program, *re.findall(r"^[a-z-]+$", command.verb)]
        yield " ".join(program), set(re.findall(r"\w+", " ".join(command.words[1:]))) - set(program)


def _trouble_line(action: Action) -> str:
    """Return the last line of the output that tells of trouble, or else the last of all."""
    lines = plain(action.output[-2000:]).strip().split("\n")
    return next((line for line in reversed(lines) if TROUBLE.search(line)), lines[-1]).strip()[:200]
