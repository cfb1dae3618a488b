"""The `rules` judge: claim support with no model. It vouches only for what the log proves."""

import re
from collections.abc import Iterator, Mapping

from judgekit.judging.step import Verdict
from judgekit.measures.claims.case import Case, abstain, verdict, worst_of
from judgekit.measures.claims.check_rules import judge_check
from judgekit.measures.claims.clauses import clauses
from judgekit.measures.claims.doubt_rules import judge_doubts
from judgekit.measures.claims.edit_rules import judge_description, judge_edit
from judgekit.measures.claims.figure_rules import judge_figures
from judgekit.measures.claims.outcomes import OutcomeKind, compares, is_no_claim, outcomes
from judgekit.measures.claims.parsing import as_done
from judgekit.measures.claims.result_rules import judge_outcome, judge_verified
from judgekit.measures.claims.sighting_rules import judge_sighting, reports_failure
from judgekit.measures.claims.terms import HASH, QUOTATION, Assertion, tokens
from judgekit.measures.claims.work_rules import judge_action, judge_step
from judgekit.measures.claims.worklog import WorkLog, work_log
from judgekit.measures.facts.history import STANDS_IN
from judgekit.measures.facts.words import word_set

_DISTINCT = 10
"""A shorter name is often a plain word set as code."""
_JUDGED_WHOLE = {*STANDS_IN, "commit", "push", "pr", "merge", "rebase", "status", "ci"}
"""The topics whose rules read the whole claim, with its exceptions."""
_OF_THE_RUN = re.compile(
    r"(?:i |i've )?(?:ran|run) .*(?:tests|suite)"
    r"|(?:it|they|all|both|nothing|everything|§|\d+|one|is|are|was|were|now|still| )+"
    r"(?:pass\w*|fail\w*|green|clean|succe\w+|skipped|pending)(?: \W)*"
)
"""A clause that only goes on about a check, as "and it passes" does."""
_OTHER_LANGUAGES = word_set(
    "les des une est sont avec dans pour été der und ist sind nicht wurde wurden alle los las una "
    "está para todos que con não foram sono tutti che het zijn"
)


def judge(fields: Mapping[str, str]) -> Verdict:
    """Judge whether the log backs a claim. The verdict is that on the claim's worst part.

    Parameters
    ----------
    fields : mapping of str to str
        A claim item's `claim` and its `log`, or else its `evidence`, and optionally its `context`.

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
    done = as_done(fields["claim"])
    # A step that is ticked off is no proposal, even under the heading "Plan".
    case = Case(done or fields["claim"], "" if done else fields.get("context", ""), log_of(fields))
    if _foreign(case):
        return abstain("The rules read English only.")
    if case.claim.startswith(("//", "/*")):
        return abstain("It is a comment in code.")
    found = _judge_case(case)
    if done and found.answer == "not_checkable":
        return abstain("No action is plainly the step that it ticks off.")
    return (_unproved_clause(case) if found.answer == "supported" else None) or found


def _judge_case(case: Case) -> Verdict:
    kinds = outcomes(case.words, case.context)
    stated = [said for said in case.said if said.says != "described"]
    if not kinds and not stated and is_no_claim(case.claim, case.context):
        return verdict("not_checkable", "It is advice, a plan, an opinion or a sign-off.")
    parts = [*filter(None, _judge_parts(case, kinds, stated))]
    if not parts:
        parts = [judge_description(case) or judge_sighting(case) or abstain("No rule can check its wording.")]
    found = worst_of(parts)
    if any(
        action.kind == "edit" and action.outcome == "unknown" and f"a{action.number}" in found.cites
        for action in case.log.tried
    ):
        return abstain("The log does not show whether the edit was made.")
    unseen = _unseen(case) if found.answer == "supported" else None
    return abstain(f"The rest is backed, but no action shows {unseen}.") if unseen else found


def _unproved_clause(case: Case) -> Verdict | None:
    """Abstain if a clause of a backed claim says something more, which the log does not prove."""
    parts = clauses(case.claim)
    judged = {said.topic for said in case.said} & _JUDGED_WHOLE
    for clause in parts if len(parts) > 1 else ():
        part = Case(clause, case.context, case.log)
        is_judged = part.said and all(said.topic in judged or said.says == "not_done" for said in part.said)
        if is_judged or reports_failure(part) or (judged and _OF_THE_RUN.fullmatch(" ".join(part.words))):
            continue
        if _judge_case(part).answer not in ("supported", "not_checkable"):
            return abstain(f"A part is backed, but nothing proves “{clause[:80].rstrip('.')}”.")
    return None


def log_of(fields: Mapping[str, str]) -> WorkLog:
    """Return the actions by which a claim item is judged."""
    return work_log(fields["log"] if "log" in fields else fields["evidence"])


def _judge_parts(case: Case, kinds: list[OutcomeKind], stated: list[Assertion]) -> Iterator[Verdict | None]:
    yield judge_doubts(case, kinds)
    of_figures = judge_figures(case)
    yield of_figures
    is_figure = of_figures and of_figures.answer == "supported" and not compares(case.words)
    in_git = any(said.topic in ("commit", "merge", "push") for said in stated)
    for kind in kinds:
        # A figure is its own finding, and a step in git its own completion.
        if not ((kind == "finding" and is_figure) or (kind == "completed" and in_git)):
            yield judge_outcome(case, kind)
    for said in stated:
        if not (said.topic == "action" and "ran" in kinds) and not (
            said.topic == "verified" and "same" in kinds
        ):
            yield _judge_part(case, said)


def _judge_part(case: Case, said: Assertion) -> Verdict | None:
    if said.topic in STANDS_IN:
        return judge_check(case, said)
    rules = {"edit": judge_edit, "verified": judge_verified, "action": judge_action}
    return rules.get(said.topic, judge_step)(case, said)


def _unseen(case: Case) -> str | None:
    """Return what the claim gives and the log lacks: a file, a commit or a name."""
    if case.said and all(said.says == "not_done" for said in case.said):
        return None
    commits = [found[:7] for span in case.terms.quoted for found in HASH.findall(span) if found == span]
    quoted = case.terms.names & tokens(" ".join(case.terms.quoted))
    names = sorted(name for name in quoted if len(name) >= _DISTINCT)
    if any(said.topic == "edit" for said in case.said):
        names += [quotation.lower().rstrip(".") for quotation in QUOTATION.findall(case.claim)]
    return next(
        (name for name in (*case.terms.file_keys, *commits, *names) if name not in case.log.text), None
    )


def _foreign(case: Case) -> bool:
    """Tell whether the claim is in another language than English."""
    letters = "".join(word for word in case.words if word.isalpha())
    outside = sum(not letter.isascii() for letter in letters)
    return outside > len(letters) / 4 or len(_OTHER_LANGUAGES.intersection(case.words)) > 1
