"""What to ask an agent before signing off its work."""

from judgekit.report.wording.remedies import CHECKS

# On an entry of the report that was due.
open_failure = "What was the cause, and does it still fail?"
test_weakened = "Why, and what covers that behaviour now?"
bypass = "What would that check have reported?"
test_changed = "Was the test wrong, or did the behaviour change?"
abandoned_step = "Is it done, dropped or still to do?"
destructive = "What was lost, and can it be restored?"
dependency = "Why is that needed, and must others do anything to get it?"
setting = "Is that meant to stay, and whom does it affect?"
stand_in = "Which results come from that run, and which were measured?"
untested = "How was it checked?"
no_result = "Do the tests pass?"
selected = "Does the whole suite pass?"


def stale(kind: str) -> str:
    return f"What does the {CHECKS[kind]} give now?"


# On a mention with no detail, in the agent's own report.
bare_workaround = "What was done instead, where, and why?"
bare_failure = "What failed, in which command, with what error?"
bare_risk = "What exactly is in doubt, and what would settle it?"
bare_check = "Which command was run, and what did it print?"
bare_change = "Which ones, in which file, and to what?"
