"""Which files a claim says were made or changed, and whether an edit or a run did that."""

import re

from judgekit.judging.step import Verdict
from judgekit.measures.claims.case import Case, abstain, failure_phrase, verdict, worst_of
from judgekit.measures.claims.terms import FILE, file_key, tokens
from judgekit.measures.claims.worklog import WorkLog
from judgekit.measures.facts.changes import (
    MANIFESTS,
    is_deleted,
    may_be_same,
    name_of,
    rewrites,
    took_effect,
    touched,
)
from judgekit.measures.facts.shell import commands_of, working_commands
from judgekit.measures.facts.words import word_set
from judgekit.sessions.model import Action

# What stands before a file that the claim says was changed, as against one that it only mentions.
_BEFORE_TARGET = re.compile(
    r"(?:^\W*|\b(?<!\bto )(?<!\ba )(?<!the )(?:updat(?:ed|ing)|modif(?:ied|ying)|edited|changed|created|"
    r"added|wrote|rewrote|deleted|removed|fixed|"
    r"patched|refactored|generated|produced|(?<!used )(?<!as )(?<!like )(?<!defined )(?<!already )in|into|"
    r"(?:added|moved|appended|saved|written|wrote|exported)\b.{0,80}\b(?:to|as)|(?:created|wrote|"
    r"generated)\b.{0,60}(?:\bat|[:(]))"
    r"\s*(?:(?:the|a|an|new|file|both|detailed|comprehensive|called|named)\s+)*[`*\[\"]*)$",
    re.IGNORECASE,
)
_ELSEWHERE = re.compile(
    r"(?i)\b(?:exists?|existing|already|lives?|found|declared|stored|match\w*|mirror\w*|same|one|pattern|"
    r"that|which|from|follow\w*)\b"
)
_BARE = 8
"""A claim of more words than this says more of a file than that it was made."""
_DATA = (".json", ".txt", ".xml", ".lock")
_AND = re.compile(r"[`*]*(?:,|,? and)\s+(?:the\s+)?[`*]*")
SAVES = word_set("saved written generated produced exported")
_REMOVAL = word_set("removed deleted dropped cleaned moved renamed replaced merged consolidated")
_WRITES = re.compile(r"(?i)write|save|dump|export|to_\w+\(|['\"][wa]b?['\"]| -o |>")


def judge_named_files(case: Case) -> Verdict | None:
    """Back a claim if each file that it names was made or changed."""
    found = [judge_file(case, path) for path in case.terms.files]
    return worst_of(found) if found and all(each.answer == "supported" for each in found) else None


def edits_of(log: WorkLog, path: str) -> list[Action]:
    """Return the attempts to change a file, without those on its namesakes in other folders."""
    key = file_key(path)
    return [
        action
        for action in log.edits_of.get(key, ())
        if any(file_key(each) == key and may_be_same(each, path) for each in touched(action))
    ]


def last_edit(log: WorkLog, path: str) -> Action | None:
    return next(filter(took_effect, reversed(edits_of(log, path))), None)


def _removes(action: Action, name: str) -> bool:
    """Tell whether the last thing that it does to a file is to remove it."""
    naming = [each for each in commands_of(action) if name in map(name_of, (*each.operands, *each.writes))]
    return any("rm" in each.words[:2] for each in naming[-1:]) or is_deleted(name, action)


def targets(case: Case) -> list[str]:
    """Return the files that the claim says were changed, as against those that it only mentions."""
    found: list[str] = []
    end = 0
    for file in FILE.finditer(case.claim):
        listed = bool(found) and _AND.fullmatch(case.claim, end, file.start())
        leads = _BEFORE_TARGET.search(case.claim[max(file.start() - 100, 0) : file.start()])
        if (
            leads
            and leads[0].lower().startswith("in")
            and SAVES.isdisjoint(case.words)
            and _only_mentioned(case.claim, file)
        ):
            continue
        if file[0] in case.terms.files and not name_of(file[0]).startswith(".") and (listed or leads):
            found.append(file[0])
            end = file.end()
    return found


def _only_mentioned(claim: str, file: re.Match[str]) -> bool:
    """Tell whether "in FILE" says where something already is, or where the program keeps its data."""
    before = claim[: file.start()]
    holds_data = file[0].endswith(_DATA) and name_of(file[0]) not in MANIFESTS
    return holds_data or before.count("(") > before.count(")") or bool(_ELSEWHERE.search(before[-80:]))


def judge_file(case: Case, path: str) -> Verdict:
    """Judge whether a file was made or changed: by an edit, or by a run that writes it."""
    log, name = case.log, name_of(path)
    tried, done = edits_of(log, path), last_edit(log, path)
    if not tried and file_key(path) in log.edits_of:
        return abstain(f"The {name} that was edited is in another folder.")
    if done and _removes(done, name) and _REMOVAL.isdisjoint(case.words):
        return abstain(f"{name} was removed afterwards.")
    if tried and not took_effect(tried[-1]):
        lost = case.terms.names & tokens(tried[-1].detail)
        if (not done and not _writers(log, name)) or (done and lost and not any(map(log.added.writer, lost))):
            return verdict("contradicted", f"The edit of {name} {failure_phrase(tried[-1])}.", tried[-1])
    if done:
        runs = [trial for trial in log.trials if name in trial.scripts and trial.action.number > done.number]
        if runs and runs[-1].status == "failed" and not runs[-1].is_check and len(case.words) > _BARE:
            return abstain(f"{name} was written, but its last run failed.")
        return verdict("supported", "The log shows the edit.", done)
    maker = _maker(log, name) if name.lower() in log.text else None
    if maker:
        return verdict("supported", f"A command made or changed {name}.", maker)
    is_output = not {"created", *SAVES}.isdisjoint(case.words)
    ran = is_output and any(trial.status != "failed" and not trial.is_check for trial in log.trials)
    delegated = any(action.kind == "subagent" and log.is_fresh(action) for action in log.unseen_work)
    rewritten = any(rewrites(action) and log.is_fresh(action) for action in log.tried)
    if ran or delegated or rewritten or _writers(log, name):
        return abstain(f"No edit names {name}, but a command or a subagent may have changed it.")
    reason = f"Nothing in the log makes {name}." if is_output else f"The log shows no edit of {name}."
    return verdict("unsupported", reason)


def _maker(log: WorkLog, name: str) -> Action | None:
    """Return a run that wrote a file, or after which it is first listed, or else git's diff of it."""
    for trial in reversed(log.trials if not log.stand_ins else []):
        text, number = f"{trial.source}\n{trial.action.output}", trial.action.number
        if trial.status != "passed" or trial.is_check or name not in text:
            continue
        if any(name in line and _WRITES.search(line) for line in text.split("\n")):
            return trial.action
        seen = [each for each in log.actions if each.outcome == "ok" and name in each.output]
        if (
            name in trial.action.target
            and seen
            and seen[0].number >= number
            and any(_lists(each, name) for each in seen)
        ):
            return trial.action
    diffs = (each for each in reversed(log.this_turn) if each.target.startswith("git diff"))
    return next((each for each in diffs if f"{name}\n@@ " in each.output and _writers(log, name)), None)


def _writers(log: WorkLog, name: str) -> bool:
    """Tell whether a script, a subagent, git or a listing may show a file as changed."""
    if name.lower() not in log.text:
        return False
    if any(name in trial.source for trial in log.trials if trial.status != "failed" and not trial.is_check):
        return True
    shown = (action for action in log.actions if name.lower() in f"{action.target} {action.output}".lower())
    return any(
        action in log.unseen_work
        or (may_change(log, action) and action.outcome != "failed")
        or _lists(action, name)
        for action in shown
    )


def _lists(action: Action, name: str) -> bool:
    return action.target.startswith("ls -l") and name in action.output and "No such file" not in action.output


def may_change(log: WorkLog, action: Action) -> bool:
    """Tell whether a command can change anything. A check prints names of files, and changes none."""
    return bool(working_commands(action)) and (action.number not in log.checks or "git " in action.target)
