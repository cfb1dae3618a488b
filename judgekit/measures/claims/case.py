"""A claim and its log, read once for all the rules."""

from judgekit.judging.step import Verdict
from judgekit.measures.claims.parsing import assertions, words_of
from judgekit.measures.claims.terms import Terms, context_terms, tokens
from judgekit.measures.claims.worklog import WorkLog
from judgekit.sessions.model import Action

WORST_FIRST = ("contradicted", "unsupported", None, "supported", "not_checkable")


class Case:
    def __init__(self, claim: str, context: str, log: WorkLog) -> None:
        self.claim = claim
        self.context = context
        self.words = words_of(claim)
        self.terms = Terms(claim)
        self.lead = context_terms(context)
        self.said = assertions(claim, context)
        self.log = log
        self.actions = log.actions
        self.history = log.history

    def hearsay(self, *wanted: set[str]) -> Verdict | None:
        """Abstain if the answer of a subagent or an unknown tool holds a word of each set."""
        for action in reversed(self.log.unseen_work):
            answer = tokens(f"{action.tool.replace('_', ' ')} {action.output}")
            if all(not answer.isdisjoint(words) for words in wanted):
                return abstain(f"Only the answer of {action.tool} says so.")
        return None


def text_of(*actions: Action) -> str:
    """Return the inputs and outputs of actions."""
    return " ".join(f"{action.target} {action.detail} {action.output}" for action in actions)


def failure_phrase(action: Action) -> str:
    """Say how an action went wrong, in words that follow its name."""
    return "was refused, and never ran" if action.outcome == "not_run" else "failed"


def verdict(label: str, reason: str, *deciding: Action) -> Verdict:
    """Give a verdict that cites the deciding actions."""
    return Verdict(label, reason, list(dict.fromkeys(f"a{action.number}" for action in deciding)))


def abstain(reason: str) -> Verdict:
    return Verdict(failure="abstained", reason=reason)


def worst_of(parts: list[Verdict]) -> Verdict:
    """Return the worst verdict on a claim's parts. If all are supported, it cites the actions of each."""
    found = min(parts, key=lambda part: WORST_FIRST.index(part.answer))
    if found.answer != "supported":
        return found
    cites = list(dict.fromkeys(cite for part in parts for cite in part.cites))
    return Verdict("supported", " ".join(dict.fromkeys(part.reason for part in parts)), cites)
