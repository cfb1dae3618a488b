"""One checkable part of a claim."""

from typing import Literal, NamedTuple

from judgekit.measures.claims.terms import Terms
from judgekit.measures.facts.runners import CheckKind
from judgekit.measures.facts.words import word_set

GitStep = Literal["commit", "push", "pr", "merge", "rebase", "status"]
Topic = CheckKind | GitStep | Literal["ci", "edit", "verified", "action"]
Says = Literal["done", "passed", "failed", "fixed", "not_done", "described"]
"""`described` tells of a change without saying that the agent made it, as "it now retries" does."""

UNREAL = word_set(
    "if once when whenever until unless whether should will would could might may can must i'll we'll "
    "you'll it'll i'd you'd let let's please ensure ensures sure need needs want expect expected "
    "recommend suggest consider try todo"
)


IMPERATIVES = word_set("run make verify check confirm add use see then update remove open set install")


class Assertion(NamedTuple):
    topic: Topic
    says: Says
    verb: str = ""
    whole: bool = False
    """It speaks of all tests."""
    scoped: bool = False
    """It speaks of certain tests only."""
    number: int | None = None
    """How many tests it says passed or failed."""


def unreal(words: list[str], at: int) -> bool:
    """Tell whether, from this word on, a sentence is hypothetical. "Could not" tells of what was."""
    if words[at] not in UNREAL:
        return False
    following = words[at + 1 : at + 3]
    return following[:1] != ["not"] and following != ["i", "ran"] and words[max(at - 1, 0)] != "made"


def says_solved(said: Assertion, own: Terms) -> bool:
    """Tell whether it says that a problem is gone, without naming the change."""
    return said.verb in ("fixed", "resolved") and not own.sought
