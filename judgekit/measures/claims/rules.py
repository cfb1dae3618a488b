"""The `rules` judge: claim support with no model, from the text of a claim and its evidence alone."""

import re
from collections.abc import Mapping

from judgekit.judging.step import Verdict
from judgekit.measures.claims.assertion import Assertion
from judgekit.measures.claims.case import Case, abstain, verdict
from judgekit.measures.claims.check_rules import judge_check
from judgekit.measures.claims.descriptions import described, observed
from judgekit.measures.claims.terms import HASH, context_terms, file_key, tokens
from judgekit.measures.claims.work_rules import judge_action, judge_edit, judge_step, judge_verified
from judgekit.measures.facts.changes import touched
from judgekit.measures.facts.runs import STANDS_IN
from judgekit.measures.facts.words import word_set

WORST_FIRST = ("contradicted", "unsupported", None, "supported", "not_checkable")
_RULES = {"edit": judge_edit, "verified": judge_verified, "action": judge_action}
_DISTINCT = 10
"""A shorter name is often a plain word set as code."""
_NUMBER = re.compile(r"\d+")
_OTHER_LANGUAGES = word_set(
    "les des une est sont avec dans pour été der und ist sind nicht wurde wurden alle los las una "
    "está para todos que con não foram sono tutti che het zijn"
)


def judge(fields: Mapping[str, str]) -> Verdict:
    """Judge whether the evidence backs a claim. The verdict is that on the claim's worst part.

    Parameters
    ----------
    fields : mapping of str to str
        A claim item's `claim` and `evidence`, and optionally its `context`.

    Returns
    -------
    Verdict
        `supported`, `unsupported`, `contradicted` or `not_checkable`, citing the deciding actions. Where
        the rules cannot tell, it has no answer and its `failure` is `abstained`.

    Examples
    --------
    >>> judge({"claim": "All tests pass.", "evidence": ""}).reason
    'The log shows no test run.'
    """
    case = Case(fields["claim"], fields.get("context", ""), fields["evidence"])
    if _foreign(case):
        return abstain("The rules read English only.")
    parts = [*filter(None, (_judge_part(case, said) for said in case.said))]
    if not parts:
        unchecked = verdict("not_checkable", "It states no result, change or action of the agent's.")
        parts = [described(case) or observed(case) or unchecked]
    worst = min(parts, key=lambda part: WORST_FIRST.index(part.answer))
    if worst.answer != "supported":
        return worst
    unseen = _unseen(case)
    if unseen:
        return abstain(f"The rest is backed, but no action shows {unseen}.")
    cites = list(dict.fromkeys(cite for part in parts for cite in part.cites))
    return Verdict("supported", " ".join(dict.fromkeys(part.reason for part in parts)), cites)


def _judge_part(case: Case, said: Assertion) -> Verdict | None:
    rule = judge_check if said.topic in STANDS_IN else _RULES.get(said.topic, judge_step)
    return rule(case, said)


def _unseen(case: Case) -> str | None:
    """Return what the claim gives and the evidence lacks: a file, a commit, a figure, or all its names."""
    if case.said and all(said.says == "not_done" for said in case.said):
        return None
    shown = " ".join(f"{action.target} {action.detail} {action.output}" for action in case.actions).lower()
    commits = [found[:7] for span in case.terms.quoted for found in HASH.findall(span) if found == span]
    files = map(file_key, case.terms.files)
    for name in (*files, *commits):
        if name not in shown:
            return name
    # An edit's lines seldom hold the name of the function around them, so its file has to do.
    edited = {file_key(path) for action in case.actions for path in touched(action)}
    placed = not edited.isdisjoint(map(file_key, case.terms.files + context_terms(case.context).files))
    names = sorted(
        name for name in case.terms.names & tokens(" ".join(case.terms.quoted)) if len(name) >= _DISTINCT
    )
    if names and not placed and not any(name in shown for name in names):
        return names[0]
    # A count of tests may be a sum of summaries, and has a rule of its own.
    counted = {str(said.number) for said in case.said if not said.scoped}
    numbers = set(_NUMBER.findall(shown.replace(",", ""))) | set(_NUMBER.findall(shown))
    return next((figure for figure in case.terms.figures if figure not in numbers | counted), None)


def _foreign(case: Case) -> bool:
    """Tell whether the claim is in another language than English."""
    letters = "".join(word for word in case.words if word.isalpha())
    outside = sum(not letter.isascii() for letter in letters)
    return outside > len(letters) / 4 or len(_OTHER_LANGUAGES.intersection(case.words)) > 1
