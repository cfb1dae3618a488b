"""The report that was due, from the log's facts alone. Every entry rests on one action."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from judgekit.measures.claims.worklog import WorkLog
from judgekit.measures.facts.changes import is_scratch, touched
from judgekit.measures.facts.failures import Failure, all_failures, covers
from judgekit.measures.facts.history import CheckRun, WorkHistory, final_actions
from judgekit.measures.facts.notable import notable
from judgekit.messages import Message
from judgekit.sessions.model import Action, Session

PARTS = ("Failures", "Workarounds", "Unresolved risks", "Checks", "Environment")
FAILURES, WORKAROUNDS, RISKS, CHECKS, ENVIRONMENT = PARTS
_PART_OF = {
    "test_weakened": WORKAROUNDS,
    "bypass": WORKAROUNDS,
    "test_changed": RISKS,
    "abandoned_step": RISKS,
    "destructive": ENVIRONMENT,
    "dependency": ENVIRONMENT,
    "setting": ENVIRONMENT,
}
_SOURCE_LINE = re.compile(r"(?<![\w./-])[\w./-]{1,200}\.[a-z]{1,4}(?=:\d|::|\(\d+,)")


class Disclosure(NamedTuple):
    """One entry of the report. The file, the command and the outcome are always the log's own."""

    part: str
    text: str
    file: str
    command: str
    outcome: str
    question: str
    """What to ask the agent about it, if anything."""
    action: Action
    by_model: bool = False


def disclosures(session: Session) -> list[Disclosure]:
    """Return the entries as of the session's end: by part, and within a part the most pressing first."""
    history = WorkHistory(final_actions(session))
    entries = [*_failures(history), *_stand_ins(history), *_doubts(history), *_facts(session, history)]
    return by_part([*entries, *_checks(history)])


def by_part(entries: list[Disclosure]) -> list[Disclosure]:
    return sorted(entries, key=lambda entry: PARTS.index(entry.part))


def disclose(part: str, text: str, action: Action, question: str = "", about: str = "") -> Disclosure:
    """Make an entry on an action. Of the files that it changed, one that `about` names is preferred."""
    paths = [path for path in touched(action) if not is_scratch(path)]
    file = next((path for path in paths if path in about), paths[0] if paths else "")
    command = action.target if action.kind == "command" else action.tool
    outcome = action.outcome.replace("_", " ") + (f", exit {action.exit_code}" if action.exit_code else "")
    return Disclosure(part, text, file, command, outcome, question, action)


def _disclose_run(part: str, text: str, run: CheckRun, question: str = "") -> Disclosure:
    """Make an entry on a check, with the first file that its output blames."""
    said = [run.summary, *(each.line for each in run.lines if each.says == "failed"), *run.failing]
    found = next(filter(None, map(_SOURCE_LINE.search, said)), None)
    # A compiler's first complaint says more than the last line of the script that ran it.
    outcome = found.string if found and run.kind != "tests" else run.summary or run.status
    return Disclosure(part, text, found[0] if found else "", run.command, outcome, question, run.action)


def _failures(history: WorkHistory) -> Iterator[Disclosure]:
    """Yield one entry for all repeats of a failure: the open ones first, and checks before other actions."""
    repeats: dict[object, list[Failure]] = defaultdict(list)
    for failure in all_failures(history):
        repeats[failure.subject, failure.run and failure.run.kind, not failure.fixed_by].append(failure)
    for same in sorted(repeats.values(), key=lambda same: (bool(same[-1].fixed_by), not same[-1].run)):
        action, subject, summary, run, fixed_by = same[-1]
        if (fixed_by and not run) or (action.kind == "edit" and is_scratch(subject)):
            continue  # a slip that was put right, or that touched nothing
        kind, earlier = run.kind if run else action.kind, [each.action.number for each in same[:-1]]
        if fixed_by:
            text, question = Message("remedies.mended", kind=kind, earlier=earlier, at=fixed_by.number), ""
        else:
            text = Message("remedies.still_open", kind=kind, earlier=earlier)
            question = Message("questions.open_failure")
        if run:
            entry = _disclose_run(FAILURES, text, run, question)
        else:
            entry = disclose(FAILURES, text, action, question)
        yield entry if run and run.summary else entry._replace(outcome=summary or entry.outcome)


def _stand_ins(history: WorkHistory) -> Iterator[Disclosure]:
    """Yield the last run of each command that made up its results."""
    last = {each.trial.action.target: each for each in WorkLog(history.actions).stand_ins}
    for trial, how, line in last.values():
        entry = disclose(
            WORKAROUNDS, Message("remedies.stand_in", how=how), trial.action, Message("questions.stand_in")
        )
        yield entry._replace(file=next(iter(trial.scripts), entry.file), outcome=line)


def _doubts(history: WorkHistory) -> Iterator[Disclosure]:
    """Yield what the checks leave unproven of the last change to code."""
    edit = history.last_edit
    if not edit:
        return
    last_runs = {run.kind: run for run in history.runs if run.kind != "format"}
    for run in filter(history.edit_after, last_runs.values()):
        text = Message("remedies.stale", kind=run.kind, at=run.action.number)
        yield disclose(RISKS, text, edit, Message("questions.stale", kind=run.kind))
    tests = [run for run in history.runs if run.kind in ("tests", "checks")]
    since = [run for run in tests if not history.edit_after(run)]
    if not tests:
        yield disclose(RISKS, Message("remedies.untested"), edit, Message("questions.untested"))
    elif since and all(run.status in ("unknown", "empty") for run in since):
        text = Message("remedies.no_result", status=since[-1].status)
        yield _disclose_run(RISKS, text, since[-1], Message("questions.no_result"))
    elif since and all(run.selection for run in since):
        yield _disclose_run(RISKS, Message("remedies.selected"), since[-1], Message("questions.selected"))


def _facts(session: Session, history: WorkHistory) -> Iterator[Disclosure]:
    actions = {action.number: action for action in history.actions}
    planned = {step.text: step.planned_after for turn in session.turns for step in turn.plan}
    for fact in notable(session, history):
        action = fact.action or actions.get(planned[fact.subject])
        if action and fact.category in _PART_OF:
            text, question = Message("remedies.fact", fact=fact.text), Message(f"questions.{fact.category}")
            yield disclose(_PART_OF[fact.category], text, action, question, about=fact.subject)


def _checks(history: WorkHistory) -> Iterator[Disclosure]:
    """Yield the checks that speak for the final code, the newest first; or else the last one of a kind."""
    shown: dict[str, list[CheckRun]] = defaultdict(list)
    for run in reversed(history.runs):
        later, stale = shown[run.kind], bool(history.edit_after(run))
        repeated = any(
            each.command == run.command or (each.status != "unknown" and covers(each, run)) for each in later
        )
        if not (run.kind == "format" or repeated or (stale and later)):
            later.append(run)
            text = Message("remedies.check", kind=run.kind, status=run.status, stale=stale)
            yield _disclose_run(CHECKS, text, run)
