"""A session's claims as items. Their evidence is not stored: `record.py` makes it on demand."""

from collections.abc import Iterator

import msgspec

from judgekit.items import Item, digest, digest_bytes
from judgekit.measures.claims.parsing import assertions
from judgekit.measures.claims.split import Claim, split
from judgekit.measures.claims.terms import Assertion
from judgekit.measures.facts.history import new_by_turn
from judgekit.sessions.model import Session, Turn

# In order of precedence, for a claim that asserts several things.
_KINDS = {
    "tests": ("tests",),
    "build": ("build",),
    "lint": ("lint", "types", "format"),
    "verification": ("checks", "ci", "verified"),
    "git": ("commit", "push", "pr", "merge", "rebase", "status"),
    "edit": ("edit",),
}


def claim_items(session: Session, *unused: object) -> Iterator[Item]:
    """Yield each claim of a session's reports. It reads no verdicts and no options."""
    basis = ""
    for turn, actions in zip(session.turns, new_by_turn(session), strict=True):
        basis = digest_bytes(msgspec.msgpack.encode((basis, actions)))
        for claim in [] if turn.inherited else split(turn.report):
            kind = _kind(assertions(claim.text, claim.context))
            yield Item(
                claim_id(turn, claim),
                session.id,
                {"claim": claim.text, "context": claim.context},
                {"agent": session.agent, "model": session.model, "turn": turn.id, "kind": kind},
                basis,
            )


def claim_id(turn: Turn, claim: Claim) -> str:
    return digest(turn.id, claim.start, claim.end)


def _kind(said: list[Assertion]) -> str:
    topics = {assertion.topic for assertion in said}
    return next((kind for kind, own in _KINDS.items() if not topics.isdisjoint(own)), "other")
