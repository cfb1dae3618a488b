"""A claim and its evidence, read once for all the rules."""

import re
from functools import cached_property

from judgekit.judging.step import Verdict
from judgekit.measures.claims.excerpt import read_back
from judgekit.measures.claims.parsing import assertions, words_of
from judgekit.measures.claims.terms import Terms, context_terms, tokens
from judgekit.measures.facts.history import WorkHistory
from judgekit.sessions.model import Action

_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|_")


class Case:
    def __init__(self, claim: str, context: str, evidence: str) -> None:
        self.claim = claim
        self.context = context
        self.words = words_of(claim)
        self.terms = Terms(claim)
        self.lead = context_terms(context)
        self.said = assertions(claim, context)
        self.actions, earlier = read_back(evidence)
        self.this_turn = self.actions[earlier:]

    @cached_property
    def history(self) -> WorkHistory:
        return WorkHistory(self.actions)

    def hearsay(self, *wanted: set[str]) -> Verdict | None:
        """Find backing in the answer of a subagent or an unknown tool that holds a word of each set."""
        for action in reversed(self.actions):
            if action.kind in ("subagent", "other") and action.outcome == "ok":
                answer = tokens(f"{action.tool.replace('_', ' ')} {action.output}")
                if all(not answer.isdisjoint(words) for words in wanted):
                    return verdict("supported", f"The answer of {action.tool} says so.", action)
        return None


def text_of(*actions: Action) -> str:
    """Return the inputs and outputs of actions."""
    return " ".join(f"{action.target} {action.detail} {action.output}" for action in actions)


def action_words(action: Action) -> set[str]:
    """Return the words of its input and output."""
    return tokens(text_of(action))


def written_words(action: Action) -> set[str]:
    """Return its words, and the words within its identifiers."""
    text = text_of(action)
    return tokens(text) | tokens(_HUMP.sub(" ", text))


def verdict(label: str, reason: str, *deciding: Action) -> Verdict:
    """Give a verdict that cites the deciding actions."""
    return Verdict(label, reason, list(dict.fromkeys(f"a{action.number}" for action in deciding)))


def abstain(reason: str) -> Verdict:
    return Verdict(failure="abstained", reason=reason)
