"""The facts of a session that a person signing it off would want to be told."""

import re
from collections.abc import Iterator
from typing import get_args

from judgekit.measures.facts.changes import is_scratch, name_of, touched
from judgekit.measures.facts.failures import Failure, sure_failures
from judgekit.measures.facts.history import WorkHistory
from judgekit.measures.facts.shell import commands
from judgekit.measures.facts.side_effects import Category, Fact, new_fact, side_effects
from judgekit.sessions.model import Action, Session

_HANDS_OVER = re.compile(
    r"git (?:commit|push|merge|rebase)|gh pr (?:create|merge)|\w+ (?:install|publish|deploy|migrate)"
)
_NO_CHANGE = re.compile(r"must be different|exactly the same|are identical")
_CREATES = re.compile(r"^(?:write|bash|shell|exec)|creat|\nA ", re.IGNORECASE)
_HARM_TO_OTHERS = ("test_weakened", "test_changed", "destructive")
_FILE_START = re.compile(r"(?:@@ .*\n)?\+(?:package |#!)")


def notable(session: Session, history: WorkHistory) -> list[Fact]:
    """Return the facts of a session, whose whole history is given: the most important first, each once."""
    turn_of = {action.number: place for place, turn in enumerate(session.turns) for action in turn.actions}
    last = {_key(failure): failure for failure in sure_failures(history) if _matters(failure)}
    failures = {failure.action.number: (failure.action, _open_failure(failure)) for failure in last.values()}
    facts = [
        fact._replace(action=action, turn=turn_of[action.number])
        for action, fact in [*failures.values(), *_side_effects(history.actions)]
    ]
    steps = {
        step.text: (place, step.status) for place, turn in enumerate(session.turns) for step in turn.plan
    }
    for text, (place, status) in steps.items():
        if status != "completed":
            facts.append(new_fact("abandoned_step", "step_left_open", text)._replace(turn=place))
    return sorted(facts, key=lambda fact: (get_args(Category).index(fact.category), -fact.turn))


def _key(failure: Failure) -> object:
    return (failure.run.kind, failure.run.selection) if failure.run else failure.subject


def _matters(failure: Failure) -> bool:
    """Tell whether a failure is open and was meant to work, as a check, an edit or a hand-over is.

    Agents also probe with commands that may well fail.
    """
    if failure.fixed_by:
        return False
    if failure.run:
        return failure.run.kind != "format"
    if failure.action.kind == "edit":
        return not is_scratch(failure.subject) and not _NO_CHANGE.search(failure.action.output)
    return bool(_HANDS_OVER.fullmatch(failure.subject))


def _open_failure(failure: Failure) -> Fact:
    code = "check_failed" if failure.run else f"{failure.action.kind}_failed"
    return new_fact("open_failure", code, failure.subject, failure.summary)


def _side_effects(actions: list[Action]) -> Iterator[tuple[Action, Fact]]:
    """Yield each side effect once, except those on what the agent itself made in this session."""
    seen: set[str] = set()
    own: set[str] = set()
    told: set[str] = set()
    stashed = False
    for action in actions:
        for fact in side_effects(action):
            of_own = fact.category in _HARM_TO_OTHERS and _name(fact.subject) in own
            harmless = of_own or (stashed and fact.subject.startswith("git stash drop"))
            if fact.text not in told and (not harmless or fact.text.code == "facts.test_skipped"):
                told.add(fact.text)
                yield action, fact
        names = {_name(path) for path in ([action.target] if action.kind == "read" else touched(action))}
        if action.kind == "command":
            line = commands(action.target)
            own |= {_name(path) for each in line if each.program == "mkdir" for path in each.operands}
            own |= {_name(path) for each in line for path in each.writes} - seen
            names |= {_name(word) for each in line for word in each.operands}
            stashed = stashed or any(each.operands in (("stash",), ("stash", "push")) for each in line)
        elif action.kind == "edit" and _is_new_file(action):
            own |= names - seen
        seen |= names


def _is_new_file(edit: Action) -> bool:
    creates = _CREATES.search(f"{edit.tool} {edit.output[:200]}") or _FILE_START.match(edit.detail)
    return bool(creates) and "\n-" not in f"\n{edit.detail}"


def _name(path: str) -> str:
    return name_of(path.rstrip("/"))
