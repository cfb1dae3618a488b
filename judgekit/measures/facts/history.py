"""The state of an agent's checks at a point in a session: what ran, and what went stale."""

from collections.abc import Iterable

from msgspec.structs import replace

from judgekit.measures.facts.changes import changed_code
from judgekit.measures.facts.runs import CheckRun, runs
from judgekit.sessions.model import Action, Session

PENDING = "[… no result had come when the report was written …]"


def as_of(action: Action, turn: int, cwd: str = "") -> Action:
    """Return the action as it stood at the end of a turn, with its paths relative to the project's folder."""
    if action.kind in ("edit", "read") and len(cwd) > 1 and cwd in action.target:
        paths = [path.removeprefix(f"{cwd}/") for path in action.target.split("\n")]
        action = replace(action, target="\n".join(paths), detail=action.detail.replace(f"@@ {cwd}/", "@@ "))
    if action.settled is None or action.settled <= turn:
        return action
    return replace(action, output=PENDING, outcome="unknown", exit_code=None)


def outcome_of(action: Action) -> str:
    """Spell an action's outcome as evidence shows it, such as `failed, exit 1`."""
    return action.outcome if action.exit_code is None else f"{action.outcome}, exit {action.exit_code}"


def final_actions(session: Session) -> list[Action]:
    """Return every action of a session, as it stood at the session's end."""
    last = len(session.turns) - 1
    return [as_of(action, last, session.cwd) for turn in session.turns for action in turn.actions]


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
        return self.last_edit if self.last_edit and self.last_edit.number > run.action.number else None
