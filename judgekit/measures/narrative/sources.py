"""The items of the three narrative steps: one a turn. They read no verdicts and no options."""

from collections.abc import Iterator
from itertools import takewhile

from judgekit.items import Item, digest
from judgekit.judging.cutting import keep_ends
from judgekit.measures.narrative.activities import work
from judgekit.sessions.model import Action, Session, Turn

_CHARS = 12_000


def item_id(kind: str, turn: Turn) -> str:
    return digest(kind, turn.id)


def reported(session: Session) -> Iterator[tuple[int, Turn]]:
    """Yield the turns that this session counts and that end in a report, with their places."""
    return ((place, turn) for place, turn in enumerate(session.turns) if turn.report and not turn.inherited)


def _item(kind: str, session: Session, place: int, **fields: str) -> Item:
    meta = {"agent": session.agent, "model": session.model, "turn": session.turns[place].id}
    shown = {name: keep_ends(text, _CHARS) for name, text in fields.items()}
    return Item(item_id(kind, session.turns[place]), session.id, shown, meta)


def plans(session: Session, *unused: object) -> Iterator[Item]:
    """Yield, for a turn with no to-do list, its plan in prose or else its words before any edit."""
    for place, turn in reported(session):
        if work(turn) and not turn.plan:
            early = takewhile(lambda event: getattr(event, "kind", "") != "edit", turn.events)
            text = turn.plan_text or "\n\n".join(e.text for e in early if not isinstance(e, Action))
            if text:
                yield _item("plans", session, place, text=text)


def reports(session: Session, *unused: object) -> Iterator[Item]:
    """Yield the report of each turn in which the agent itself did something."""
    for place, turn in reported(session):
        if any(not action.delegated for action in work(turn)):
            yield _item("reports", session, place, report=turn.report)


def replies(session: Session, *unused: object) -> Iterator[Item]:
    """Yield each report that the person answered, with the request and the reply."""
    for place, turn in reported(session):
        reply = session.turns[place + 1].prompt if place + 1 < len(session.turns) else ""
        if reply:
            yield _item("replies", session, place, request=turn.prompt, report=turn.report, reply=reply)
