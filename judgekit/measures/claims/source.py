"""A session's claims as items, and the whole record that a person labels them by."""

from collections import defaultdict
from collections.abc import Iterator

from judgekit.items import Item, digest
from judgekit.judging.evidence import EvidenceNote, ShownAction, render
from judgekit.measures.claims.excerpt import NEW_TURN, NO_ACTION, Excerpt
from judgekit.measures.claims.pairing import EvidenceIndex
from judgekit.measures.claims.parsing import assertions
from judgekit.measures.claims.split import split
from judgekit.measures.claims.terms import Assertion, Terms, context_terms
from judgekit.measures.facts.history import as_of, runs
from judgekit.sessions.model import Action, Session

# In order of precedence, for a claim that asserts several things.
_KINDS = {
    "tests": ("tests",),
    "build": ("build",),
    "lint": ("lint", "types", "format"),
    "verification": ("checks", "ci", "verified"),
    "git": ("commit", "push", "pr", "merge", "rebase", "status"),
    "edit": ("edit",),
}
_WHOLE_RECORD_SCALE = 5


def claim_items(session: Session, *unused: object) -> Iterator[Item]:
    """Yield each claim of a session's reports, with its evidence. It reads no verdicts and no options."""
    reports = [
        [(claim, Terms(claim.text)) for claim in ([] if turn.inherited else split(turn.report))]
        for turn in session.turns
    ]
    while reports and not reports[-1]:
        reports.pop()
    every = [own for report in reports for _, own in report]
    leads = {claim.context for report in reports for claim, _ in report}
    names = set[str]().union(*(own.sought for own in every), *(context_terms(lead).names for lead in leads))
    index = EvidenceIndex(names, set[str]().union(*(own.words for own in every)))
    late: defaultdict[int, list[Action]] = defaultdict(list)
    for place, (turn, report) in enumerate(zip(session.turns, reports, strict=False)):
        actions = late.pop(place, []) + turn.actions
        index.add_turn(as_of(action, place, session.cwd) for action in actions)
        for action in actions:
            if action.settled and action.settled > place:
                late[action.settled].append(action)
        for claim, own in report:
            said = assertions(claim.text, claim.context)
            evidence = index.evidence(said, own, claim.context)
            yield Item(
                digest(turn.id, claim.start, claim.start + len(claim.text)),
                session.id,
                {"claim": claim.text, "context": claim.context, "evidence": evidence},
                {"agent": session.agent, "model": session.model, "turn": turn.id, "kind": _kind(said)},
            )


def whole_record(session: Session, item: Item) -> dict[str, str]:
    """Return the claim's report and every action before it, at greater length than in an excerpt."""
    last = next(place for place, turn in enumerate(session.turns) if turn.id == item.meta["turn"])
    parts: list[ShownAction | EvidenceNote] = []
    for place, turn in enumerate(session.turns[: last + 1]):
        if parts and place == last:
            parts.append(NEW_TURN)
        for action in turn.actions:
            known = as_of(action, last, session.cwd)
            parts.append(Excerpt(known, is_check=bool(runs(known))).entry(_WHOLE_RECORD_SCALE))
    return {
        "earlier_actions": render(parts or [NO_ACTION]),
        "report": session.turns[last].report,
    }


def _kind(said: list[Assertion]) -> str:
    topics = {assertion.topic for assertion in said}
    return next((kind for kind, own in _KINDS.items() if not topics.isdisjoint(own)), "other")
