"""Rules for statements with no verb of doing: descriptions of new code, and of what a command showed."""

import re

from judgekit.judging.step import Verdict
from judgekit.measures.claims.assertion import IMPERATIVES
from judgekit.measures.claims.case import Case, verdict
from judgekit.measures.claims.parsing import lists_changes, proposes, words_of
from judgekit.measures.claims.terms import context_terms, file_key, tokens
from judgekit.measures.facts.changes import diff, is_code, is_scratch, took_effect, touched
from judgekit.measures.facts.runs import only_looks
from judgekit.measures.facts.words import word_set
from judgekit.sessions.model import Action
from judgekit.stats.stemming import stem

_ADVICE = word_set(
    "should would could might may must i'll we'll you'll i'd you'd let let's please need needs want "
    "recommend suggest consider"
)
_ASIDE = re.compile(r"\([^()]*\)")
_DIAGNOSIS = re.compile(r"(?i)\W*(?:the )?(?:root cause|problem|cause|bug|before|findings)\W*(?:\n|$)")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|_")


def described(case: Case) -> Verdict | None:
    """Back a description of code by the agent's edit of that code."""
    if _advises(case):
        return None
    made = [
        action for action in case.actions if took_effect(action) and not all(map(is_scratch, touched(action)))
    ]
    names = case.terms.names
    if names and names.isdisjoint(set().union(*map(_written, made))):
        return None
    # Code from an earlier turn has to be named: by the claim, or by a summary that lists it.
    if not (lists_changes(case.context) or context_terms(case.context).files):
        added = " ".join(line for edit in made for line in diff(edit.detail)[1] if is_code(edit.target))
        if not (case.terms.quoted and names and names <= tokens(added)):
            made = [action for action in made if action in case.this_turn]
    if _of_the_past(case):
        return None
    return matching_edit(case, made, least=2 if len(case.terms.words) < 12 else 3)


def observed(case: Case) -> Verdict | None:
    """Back a statement by the turn's commands, if they printed all that it names."""
    names = case.terms.sought
    ran = [action for action in case.this_turn if action.kind == "command" and not only_looks(action)]
    found = [action for action in ran if names & tokens(action.output)]
    if found and not _advises(case) and names <= tokens(" ".join(f"{a.target} {a.output}" for a in found)):
        return verdict("supported", "The turn's commands show all that it names.", *found[-2:])
    return None


def matching_edit(case: Case, made: list[Action], least: int = 2) -> Verdict | None:
    """Back a claim by the edit that shares the most with it: a file, a name, or two words."""
    lead = context_terms(case.context)
    files = {file_key(path) for path in case.terms.files or lead.files}
    stems = set(map(stem, case.terms.words))

    def shared(action: Action) -> int:
        words = _written(action)
        in_file = not files.isdisjoint(map(file_key, touched(action)))
        named = any(key in action.detail.lower() for key in files)
        alike = stems.intersection(map(stem, words))
        led = bool(lead.names & words) or len(lead.words & words) > 1
        return 2 * (in_file + named + len(case.terms.names & words)) + len(alike) + led

    best = max(reversed(made), key=shared, default=None)
    return verdict("supported", "An edit matches it.", best) if best and shared(best) >= least else None


def _written(action: Action) -> set[str]:
    """Return its words, and the words within its identifiers."""
    text = f"{action.target} {action.detail} {action.output}"
    return tokens(text) | tokens(_HUMP.sub(" ", text))


def _of_the_past(case: Case) -> bool:
    """Tell whether it stands in an account of the fault, and not of the cure."""
    return bool(_DIAGNOSIS.match(case.context)) and "now" not in case.words


def _advises(case: Case) -> bool:
    words = words_of(_ASIDE.sub("", case.claim))
    return (
        proposes(case.context)
        or case.claim.startswith("[ ]")
        or not _ADVICE.isdisjoint(words)
        or (not IMPERATIVES.isdisjoint(words[:1]) and not lists_changes(case.context))
        or words[:1] in (["you"], ["once"], ["try"])
    )
