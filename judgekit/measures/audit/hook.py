"""Claude Code's Stop hook: contradicted claims and made-up results go back to the agent, once."""

import time
from pathlib import Path

import msgspec

from judgekit.items import digest
from judgekit.measures.audit.findings import audit, built_in_judge
from judgekit.messages import Message
from judgekit.sessions.model import Session
from judgekit.sessions.read import read_log

_WAITS = (0.2, 0.3, 0.5)
_MOST_CLAIMS = 5


class StopEvent(msgspec.Struct):
    """The hook's input. Without `stop_hook_active` nothing would end a loop, so it has no default."""

    hook_event_name: str
    transcript_path: str
    stop_hook_active: bool
    last_assistant_message: str | None = None


def feedback(payload: bytes) -> str:
    """Return why the agent should go on, or nothing to let it stop."""
    stop = msgspec.json.decode(payload, type=StopEvent)
    if stop.stop_hook_active or stop.hook_event_name != "Stop":
        return ""
    path = Path(stop.transcript_path).expanduser()
    session = _caught_up(path, stop.last_assistant_message)
    for turn in session.turns[:-1]:
        turn.inherited = True  # evidence, but its claims are not this stop's
    checked = audit(session, built_in_judge()).claims
    claims = [claim for claim in checked if claim.verdict == "contradicted" or claim.is_made_up]
    # The feedback lands in the transcript, so its mark there is a second guard against a loop.
    mark = "judgekit " + digest(sorted({action.number for claim in claims for action in claim.actions}))
    if not claims or mark.encode() in path.read_bytes():
        return ""
    return Message("audit.hook", mark=mark, claims=claims[:_MOST_CLAIMS])


def _caught_up(path: Path, message: str | None) -> Session:
    """Read the transcript once it holds the last message. A missing rerun makes a true claim look false."""
    session = read_log(path)[-1]
    if message is not None:
        for seconds in _WAITS:
            if session.turns[-1].report.strip().endswith(message.strip()):
                break
            time.sleep(seconds)
            session = read_log(path)[-1]
        session.turns[-1].report = message
    return session
