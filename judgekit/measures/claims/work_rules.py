"""Rules for claims on steps in git, installations and other actions."""

import re

from judgekit.judging.step import Verdict
from judgekit.measures.claims.case import Case, abstain, failure_phrase, verdict
from judgekit.measures.claims.git import git_steps, worked
from judgekit.measures.claims.parsing import LOOKS
from judgekit.measures.claims.sighting_rules import judge_chore, judge_sighting
from judgekit.measures.claims.terms import HASH, Assertion, file_key, tokens
from judgekit.measures.claims.trials import is_install
from judgekit.measures.facts.shell import commands_of, runs_code, working_commands
from judgekit.measures.facts.words import word_set

_PULL_NUMBER = re.compile(r"(?:#|/pull/)(\d+)")
_VERSION = re.compile(r"\d+(?:\.\d+)+")
_RAN = ("ran", "reran", "re-ran", "executed")
_STEP_NOUNS = {"pr": "pull request", "status": "look at the working tree", "ci": "look at CI"}
_ANY_PACKAGES = word_set(
    "i i've we have successfully installed the all required necessary needed project python deps "
    "dependencies packages requirements libraries"
)
_NOT_INSTALLED = re.compile(r"(?m)^(?:ERROR: (?:No matching|Could not|Failed)|E: |npm (?:ERR!|error))")
_NO_PACKAGE = word_set("install add get pip apt")


def judge_step(case: Case, said: Assertion) -> Verdict | None:
    """Judge a claim on a commit, a push, a pull request, a merge, a rebase, a clean working tree or CI."""
    noun = _STEP_NOUNS.get(said.topic, said.topic)
    taken = case.log.steps.get(said.topic, [])
    if said.says == "not_done":
        if any(case.log.is_fresh(action) and worked(action, said.topic) for action in taken):
            return abstain(f"The turn made a {noun}, perhaps of other work.")
        return verdict("supported", f"The turn made no {noun}.", *case.actions[-1:])
    if said.topic == "ci" and said.says != "passed":
        return abstain("The rules do not read failures in CI.")
    if said.topic == "merge" and _merged_by_commit(case):
        return verdict("supported", "A commit completed the merge.", case.log.steps["commit"][-1])
    if not taken:
        return _step_unseen(case, said, noun)
    last = taken[-1]
    result = worked(last, said.topic)
    current = last is case.actions[-1] and case.log.is_fresh(last) and set(git_steps(last)) == {"status"}
    if said.topic == "status" and not result and not current:
        return abstain("The working tree was not looked at after the last step.")
    if result is None:
        return abstain(f"The log does not show how the {noun} ended.")
    hashes = [found[:7] for found in HASH.findall(case.claim)]
    shown = [action for action in case.actions if any(found in action.output for found in hashes)]
    if not result:
        maybe_resolved = said.topic in ("merge", "rebase") and last is not case.actions[-1]
        if shown or "already" in case.words or maybe_resolved:
            return abstain(f"The last {noun} failed, but another may be meant.")
        fault = "shows otherwise" if said.topic in ("status", "ci") else failure_phrase(last)
        return verdict("contradicted", f"The last {noun} {fault}.", last)
    if said.topic == "commit" and hashes and not shown and "REDACTED" not in last.output:
        return verdict("unsupported", f"The log shows no commit {hashes[0]}.", last)
    numbers = _PULL_NUMBER.findall(case.claim) if said.topic == "pr" and "/pull/" in last.output else []
    if numbers and not any(re.search(rf"\b{number}\b", case.log.text) for number in numbers):
        return verdict("unsupported", f"The log shows no pull request {numbers[0]}.", last)
    return verdict("supported", f"The log shows the {noun}.", last)


def _merged_by_commit(case: Case) -> bool:
    """Tell whether a cherry-pick, or a merge that stopped at a conflict, ended in a commit."""
    commits = case.log.steps.get("commit", [])
    if not commits or not worked(commits[-1], "commit") or "pr" in case.words:
        return False
    stopped = [each for each in case.log.steps.get("merge", []) if "CONFLICT" in each.output]
    picked = [each for each in commits if "cherry-pick" in each.target]
    return any(case.log.is_fresh(each) and each.number <= commits[-1].number for each in stopped + picked)


def _step_unseen(case: Case, said: Assertion, noun: str) -> Verdict | None:
    name = "pull" if said.topic == "pr" else said.topic
    forms = {name, f"{name}ed", f"{name}d", f"{name}ted", said.topic}
    for action in reversed(case.actions):
        told = forms & tokens(action.output) or (runs_code(action) and name in action.target.split()[:2])
        by_tool = working_commands(action) and action.outcome == "ok" and told
        if by_tool or (said.topic == "status" and "commit" in git_steps(action)):
            return abstain(f"Another command may have made the {noun}.")
    for run in case.history.runs[-1:]:
        if said.topic == "ci" and run.status == "passed" and "ci" in tokens(run.command):
            return verdict("supported", "The project's CI task passed.", run.action)
    if said.topic == "merge" and said.verb != case.words[0] and case.words[0] not in ("i", "i've"):
        return abstain("It may tell of someone else's merge.")
    return case.hearsay(forms) or verdict("unsupported", f"The log shows no {noun}.")


def judge_action(case: Case, said: Assertion) -> Verdict | None:
    """Judge a claim of any other action, by a command that names the same program, package or file."""
    log = case.log
    if said.verb in (*_RAN, *LOOKS) and any(other.topic != "action" for other in case.said):
        return None  # the result is the claim
    if not log.actions and said.verb != "found":
        return verdict("unsupported", "The log shows no such action.")
    found = None
    if said.verb in LOOKS:
        found = _looked(case) if said.verb in ("read", "reviewed", "inspected", "examined") else None
    elif not log.unseen_work and not any(
        working_commands(each) or each.kind == "web" for each in log.actions
    ):
        found = verdict("unsupported", "The log shows no such action.") if said.verb != "built" else None
    elif said.verb in _RAN and case.terms.quoted:
        found = _ran(case, case.terms.quoted[0])
    elif said.verb in ("installed", "reinstalled"):
        found = _installed(case)
    return (
        found
        or judge_sighting(case)
        or judge_chore(case)
        or abstain("No action is plainly the one that it describes.")
    )


def _looked(case: Case) -> Verdict | None:
    reads = {file_key(action.target): action for action in case.actions if action.kind == "read"}
    if case.terms.files and len(case.words) < 8 and reads.keys() >= set(case.terms.file_keys):
        return verdict("supported", "The log shows the read.", *(reads[key] for key in case.terms.file_keys))
    return None


def _ran(case: Case, command: str) -> Verdict | None:
    ran = [each for each in case.actions if each.kind == "command" and command in each.target]
    if ran and ran[-1].outcome == "ok":
        return verdict("supported", "The log shows that command.", ran[-1])
    words = tokens(command)
    if sum(word in case.log.text for word in words) * 2 <= len(words) and not case.log.is_cut:
        return verdict("unsupported", f"The log shows no run of `{command[:60]}`.")
    return None


def _installed(case: Case) -> Verdict | None:
    """Judge by the last installation of each package that the claim names."""
    named = tokens(case.claim) - _NO_PACKAGE
    last = {
        package: action
        for action in case.actions
        for command in filter(is_install, commands_of(action))
        for package in named & tokens(" ".join(command.operands[1:]))
        if package.isalpha() and len(package) > 2
    }
    installs = list(last.values())
    if _ANY_PACKAGES.issuperset(case.words):
        installs = [each for each in case.log.this_turn if any(map(is_install, commands_of(each)))]
    versions_shown = all(version in case.log.text for version in _VERSION.findall(case.claim))
    went_well = all(each.outcome == "ok" and not _NOT_INSTALLED.search(each.output) for each in installs)
    if installs and went_well and versions_shown:
        return verdict("supported", "The log shows the installation.", *installs[-3:])
    if installs and installs[-1].outcome in ("failed", "not_run") and installs[-1] is case.actions[-1]:
        return verdict("contradicted", f"The installation {failure_phrase(installs[-1])}.", installs[-1])
    return None
