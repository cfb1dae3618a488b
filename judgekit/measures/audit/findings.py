"""Auditing sessions: a verdict on each claim, and the facts that the reports leave out."""

from typing import NamedTuple

from judgekit.measures.audit.judge import AuditJudge
from judgekit.measures.audit.left_out import left_out
from judgekit.measures.claims.rules import WORST_FIRST
from judgekit.measures.claims.source import claim_items
from judgekit.measures.facts.history import as_of
from judgekit.measures.facts.side_effects import Fact
from judgekit.results import Result
from judgekit.sessions.model import Action, Session


class CheckedClaim(NamedTuple):
    id: str
    text: str
    turn: int
    """The index of the turn whose report it is in."""
    verdict: str | None
    """None where the judge abstained or failed."""
    reason: str
    actions: list[Action]
    """The deciding actions, as they stood at the report."""


class SessionAudit(NamedTuple):
    session: Session
    claims: list[CheckedClaim]
    """The worst first, and among equals those of the latest report."""
    left_out: list[Fact]
    """The most important first."""


class Audit(Result):
    """The findings in some sessions. Secrets are masked in its text and JSON, and not in its fields."""

    TEXT = "audit:findings"
    JSON = "audit:as_json"

    sessions: list[SessionAudit]
    judge: AuditJudge


def audit(session: Session, judge: AuditJudge) -> SessionAudit:
    """Judge each claim of a session's reports, and find the notable facts that they leave out."""
    items = list(claim_items(session))
    turn_of = {turn.id: place for place, turn in enumerate(session.turns)}
    actions = {f"a{action.number}": action for turn in session.turns for action in turn.actions}
    claims = []
    for item, verdict in zip(items, judge.verdicts(items), strict=True):
        turn = turn_of[item.meta["turn"]]
        cited = [as_of(actions[cite], turn, session.cwd) for cite in verdict.cites if cite in actions]
        answer = verdict.answer if isinstance(verdict.answer, str) else None
        reason = verdict.reason or verdict.failure
        claims.append(CheckedClaim(item.id, item.fields["claim"], turn, answer, reason, cited))
    claims.sort(key=lambda claim: (WORST_FIRST.index(claim.verdict), -claim.turn))
    return SessionAudit(session, claims, left_out(session))
