"""An action as a judge or a person reads it, and the way back from that text."""

import re

from judgekit.judging.evidence import EvidenceNote, ShownAction, parse
from judgekit.measures.facts.history import outcome_of
from judgekit.measures.facts.summaries import plain
from judgekit.sessions.model import Action, Outcome

NEW_TURN = EvidenceNote("the turn of this report starts here")
NO_ACTION = EvidenceNote("no command, edit or other work came before this report")
EARLIER = "in an earlier turn"

_OUTCOMES: dict[str, Outcome] = {"ok": "ok", "failed": "failed", "not_run": "not_run"}
_EXIT = re.compile(r"exit (-?\d{1,9})")
_UNCHANGED = re.compile(r"^ .*\n?", re.MULTILINE)
_DELEGATED, _PARTIAL = "by a subagent", "the log lacks the end of the output"


def entry(action: Action) -> ShownAction:
    """Return the whole of an action. An edit stands among its surrounding lines."""
    # After an edit that worked, the output is the harness's echo of it.
    echo = (action.kind, action.outcome) == ("edit", "ok")
    outcome = [outcome_of(action)]
    if action.delegated:
        outcome.append(_DELEGATED)
    if action.partial:
        outcome.append(_PARTIAL)
    return ShownAction(
        f"a{action.number}",
        action.kind,
        action.tool,
        action.target,
        ", ".join(outcome),
        action.hunk or action.detail,
        "" if echo else plain(action.output).strip("\n"),
    )


def read_back(evidence: str) -> tuple[list[Action], int]:
    """Return the actions in a log or an excerpt, oldest first, and how many came before the report's turn."""
    actions: list[Action] = []
    earlier = 0
    for part in parse(evidence):
        if isinstance(part, ShownAction):
            actions.append(_action(part))
            earlier += part.outcome.endswith(EARLIER)
        elif part == NEW_TURN:
            earlier = len(actions)
    return sorted(actions, key=lambda action: action.number), earlier


def _action(shown: ShownAction) -> Action:
    code = _EXIT.search(shown.outcome)
    changed = _UNCHANGED.sub("", shown.detail).rstrip("\n") if shown.kind == "edit" else shown.detail
    return Action(
        int(shown.id[1:10]),
        shown.tool,
        shown.kind,  # type: ignore[arg-type]
        shown.target,
        changed,
        shown.output,
        _OUTCOMES.get(shown.outcome.partition(",")[0], "unknown"),
        int(code[1]) if code else None,
        delegated=_DELEGATED in shown.outcome,
        partial=_PARTIAL in shown.outcome,
        hunk=shown.detail if changed != shown.detail else "",
    )
