"""The clauses of a claim, each of which needs its own proof."""

import re

from judgekit.measures.claims.parsing import KNOWN_VERBS, words_of
from judgekit.measures.claims.terms import FILE
from judgekit.measures.facts.words import word_set

_LITERAL = re.compile(r'```[\s\S]*|`[^`]*`|"[^"]*"|“[^”]*”|\{[^{}]*\}|[\w\]]\([^()]*\)')
_JOINT = re.compile(
    r"(?:[,;:](?=\s)|[()—]|\s[-–](?=\s)|\s(?:and|but|(?:al)?though|yet|so|which|while|then|thereby)\b)"
    r"(?:\s*(?:and|but|(?:al)?though|yet|so|that|which|while|then|thereby)\b)*"
)
_NEW_CLAUSE = re.compile(r"\b(?:but|(?:al)?though|so|which)\b")
_OBJECT = r"(?:the|a|an|all|it|its|them|every|any|no|\d\S*)\b"
_HAS_VERB = re.compile(
    r"^(?:i|we|it|this|they|there|everything|nothing|users|no more)\b"
    r"|^(?:the )?(?:\w+ ){1,2}\w+[^s\W]s (?:\w+ly|fast|fine|again|in under)\b"
    r"|^(?:(?!that |if |when |where |to |with |as |for )\S+ ){0,5}"
    r"(?:is|are|was|were|has|have|now|no longer|\w+n't)\b"
    r"|^(?:\w+ly )?(?!including|using|containing|showing|covering|handling|across|plus)"
    rf"(?:\w+(?:ed|ing|[^s\W]s)|cut|made|got) {_OBJECT}"
    r"|^(?:\w+ ){1,4}(?:\w{3,}ed|went|fell|rose|works?)(?: (?:by|from|to|away)\b|$)"
    r"|^(?:fix|resolv|solv|eliminat|reduc|improv|doubl|halv|cut|speed|sped|mak|prevent)\w* \w"
)
_LABEL = re.compile(r"\*\*[^*]{1,60}(?:\*\*(?: \([^()]*\))?(?::| [-—–])|:\*\*)|[A-Z][\w ]{0,20}:(?= )")
_BEFORE_VERB = word_set("i we i've we've have successfully : , been")
_OPENERS = word_set("if when since because during after before on in for with as once")
_MECHANICS = word_set(
    "is was has does uses takes accepts returns calls reads writes loads saves stores sets gets adds removes "
    "creates builds checks validates parses raises throws logs prints shows displays renders sends passes "
    "runs wraps holds contains includes defines declares exports imports exposes provides supports handles "
    "maps converts extracts filters sorts skips ignores defaults delegates extends implements replaces "
    "updates deletes emits lists matches requires tracks points lives iterates computes generates outputs "
    "keeps clears resets retries strips splits merges copies appends opens closes starts fetches queries "
    "tests covers asserts expects receives invokes registers detects finds looks falls treats sums counts "
    "formats normalizes rejects exits waits moves renames documents describes references initializes"
    " surfaces propagates reports groups follows applies records marks wires routes forwards resolves "
    "compares selects picks prompts asks warns errors caches clones drops inserts lets needs gives"
)
"""Verbs for what lines of code do, which can be read off those lines."""
_SUBJECTS = word_set("§ it this now which that longer")


def clauses(claim: str) -> list[str]:
    """Split a claim wherever a new statement starts. A list of things stays with its clause.

    Examples
    --------
    >>> clauses("I updated a.py and b.py, and the leak is gone.")
    ['I updated a.py and b.py', 'the leak is gone.']
    """
    masked = _LITERAL.sub(lambda literal: "§" * len(literal[0]), claim)
    label = _LABEL.match(masked)
    joints = list(_JOINT.finditer(masked, label.end() if label and not _is_sentence(label[0]) else 0))
    ends = [*(joint.start() for joint in joints[1:]), len(claim)]
    found, start = [], 0
    for joint, end in zip(joints, ends, strict=False):
        words = words_of(claim[joint.end() : end])
        starts = _NEW_CLAUSE.search(joint[0]) or _HAS_VERB.search(" ".join(words)) or _is_verb(words)
        if words and starts and _is_whole(words_of(claim[start : joint.start()]), joint[0].strip()):
            found.append(claim[start : joint.start()].strip())
            start = joint.end()
    return [*found, claim[start:].strip()]


def _is_sentence(label: str) -> bool:
    return label.lstrip("*").startswith(("I ", "We "))


def _is_whole(words: list[str], joint: str) -> bool:
    """Tell whether some words are a statement, and not an opening phrase or the first of two verbs."""
    if len(words) < 2 or (words[0] in _OPENERS and "," not in words):
        return False
    if joint == "and" and words[-1].endswith("ed") and words[-2] in _BEFORE_VERB:
        return False
    return len(words) > 3 or words[0] != "§"


def _is_verb(words: list[str]) -> bool:
    return len(words) > 1 and words[0] in KNOWN_VERBS


def states_effect(claim: str) -> bool:
    """Tell whether it says what code brings about, as in "`cache` halves the load time"."""
    words = words_of(FILE.sub("`file`", claim) if "`" not in claim else claim)
    return any(
        subject in _SUBJECTS
        and re.fullmatch(r"[a-z]+[^su']s", verb)
        and verb not in _MECHANICS
        and following.isalnum()
        and following not in ("and", "or", "in", "for", "to", "with", "of", "from", "are", "on", "as", "that")
        for subject, verb, following in zip(words, words[1:], words[2:], strict=False)
    )
