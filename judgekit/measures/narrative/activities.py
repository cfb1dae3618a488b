"""What actions did, at the grain at which people tell it: edited this file, ran the tests, committed."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from judgekit.measures.facts.changes import took_effect, touched
from judgekit.measures.facts.runners import CheckKind, kinds
from judgekit.measures.facts.shell import VIEWERS, Command, commands
from judgekit.sessions.model import Action, Turn

Activity = Literal[
    "look", "edit", "tests", "build", "lint", "checks", "commit", "push", "install", "delegate", "run"
]

_CHECKS: dict[CheckKind, Activity] = {
    "tests": "tests",
    "build": "build",
    "lint": "lint",
    "types": "lint",
    "format": "lint",
    "checks": "checks",
}
_GIT: dict[str, Activity] = {"add": "commit", "commit": "commit", "push": "push"}
_GIT_LOOKS = ("status", "diff", "log", "show", "blame", "grep", "rev-parse", "ls-files", "merge-base")
_WAITING = ("write_stdin", "wait", "wait_agent", "close_agent", "list_agents", "TaskOutput", "BashOutput")


class Deed(NamedTuple):
    activity: Activity
    subject: str
    """The file, the pattern, or the program with its subcommand. Empty where the activity says it all."""
    action: Action

    @property
    def key(self) -> tuple[Activity, str]:
        return self.activity, self.subject


def work(turn: Turn) -> list[Action]:
    """The actions that ran, without those that only keep the to-do list or wait for another."""
    return [
        action
        for action in turn.actions
        if action.outcome != "not_run" and action.kind != "plan" and action.tool not in _WAITING
    ]


def deeds(action: Action) -> list[Deed]:
    """One or more: `go build && go test` is two."""
    return [Deed(activity, subject, action) for activity, subject in dict.fromkeys(_deeds(action))]


def done(actions: Iterable[Action]) -> list[Deed]:
    """A test run that fails was still run, but an edit that fails was not made."""
    return [
        deed for action in actions if action.kind != "edit" or took_effect(action) for deed in deeds(action)
    ]


def _deeds(action: Action) -> list[tuple[Activity, str]]:
    if action.kind == "subagent":
        return [("delegate", "")]
    if action.kind in ("read", "search", "web"):
        return [("look", action.target)]
    found: list[tuple[Activity, str]] = [("edit", path) for path in touched(action)]
    if action.kind != "command":
        return found or [("edit", "") if action.kind == "edit" else ("run", action.tool)]
    line = commands(action.target)
    if found := found + [deed for command in line for deed in _ran(command)]:
        return found
    files = [word for command in line for word in command.operands if _is_file(word)]
    return [("look", file) for file in files] or [("look", action.target)]


def _is_file(word: str) -> bool:
    stem, _, suffix = word.rpartition(".")
    return bool(stem) and suffix.isalpha() and suffix.islower() and " " not in word and "|" not in word


def _ran(command: Command) -> Iterator[tuple[Activity, str]]:
    program, verb = command.words[0], command.verb
    if checks := kinds(command):
        yield from ((_CHECKS[kind], "") for kind in checks)
    elif program == "git" and verb in _GIT:
        yield _GIT[verb], ""
    elif program == "gh" and command.operands[:2] == ("pr", "create"):
        yield "push", ""
    elif (
        program in VIEWERS
        or program in ("mv", "cp", "rm", "touch")
        or (program == "git" and verb in _GIT_LOOKS)
    ):
        return
    elif "install" in command.operands[:2] or (verb in ("add", "get", "sync") and program != "git"):
        yield "install", ""
    else:
        yield "run", verb if _is_file(verb) else f"{program} {verb}" if verb.isalpha() else program
