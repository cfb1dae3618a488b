"""What a passing run cannot speak for: code that was swapped after it, and another suite."""

from itertools import pairwise

from judgekit.judging.step import Verdict
from judgekit.measures.claims.case import abstain
from judgekit.measures.claims.git import moves_tree
from judgekit.measures.claims.worklog import WorkLog
from judgekit.measures.facts.changes import is_code, may_be_same, name_of
from judgekit.measures.facts.history import CheckRun
from judgekit.measures.facts.runners import kinds
from judgekit.measures.facts.shell import Command, commands_of
from judgekit.sessions.model import Action

_LANGUAGES = {
    runner: runners
    for runners in (
        "pytest unittest tox nox python",
        "jest vitest mocha npm pnpm yarn bun node deno playwright",
        "go gotestsum",
        "cargo",
        "mvn mvnw gradle gradlew",
        "rspec rails",
        "phpunit",
        "dotnet",
        "mix",
    )
    for runner in runners.split()
}


def swapped_code(log: WorkLog, run: Action) -> Verdict | None:
    """Abstain if git, `mv` or `rm` may have changed the code since a run."""
    line = commands_of(run)
    checked = max((at for at, command in enumerate(line) if kinds(command)), default=len(line))
    later = [(command, run) for command in line[checked + 1 :]]
    for action in log.actions:
        if action.number > run.number and action.outcome != "not_run":
            later += [(command, action) for command in commands_of(action)]
    swaps = [each for each, action in later if moves_tree(each, action.output) or _moves_code(log, each)]
    stashes = [each for each in swaps if each.verb == "stash"]
    undone = [not {"pop", "apply"}.isdisjoint(each.words) for each in stashes]
    if undone == [False, True] * (len(undone) // 2):
        swaps = [each for each in swaps if each not in stashes]
    return abstain(f"`{str(swaps[-1])[:60]}` may have changed the code after the run.") if swaps else None


def _moves_code(log: WorkLog, command: Command) -> bool:
    """Tell whether it moves, replaces or removes code, other than the agent's own scripts to try it out."""
    name = command.verb if command.program == "git" else command.program
    if name not in ("mv", "rm", "cp"):
        return False
    # A file that the agent made at the top of the project is as often a script to make an edit.
    work = {name_of(path) for path, _ in log.changes if "/" in path or path not in log.created}
    return any(
        is_code(path) and (name_of(path) in work or ("/" in path and name_of(path) not in log.created))
        for path in (command.operands[-1:] if name == "cp" else command.operands)
    )


def other_failed_suite(runs: list[CheckRun], passed: CheckRun) -> CheckRun | None:
    """Return a failed run of another language's or folder's suite, which no later run has made good."""
    for at, run in enumerate(runs):
        made_good = any(later.status == "passed" and not _are_apart(run, later) for later in runs[at:])
        if run.status == "failed" and _are_apart(run, passed) and not made_good:
            return run
    return None


def _are_apart(one: CheckRun, other: CheckRun) -> bool:
    languages = [_LANGUAGES.get(run.command.partition(" ")[0]) for run in (one, other)]
    if all(languages) and languages[0] != languages[1]:
        return True
    return not may_be_same(f"{_folder(one)}/", f"{_folder(other)}/")


def _folder(run: CheckRun) -> str:
    """Return the folder in which its command line says that it ran, if it does."""
    folder = ""
    for command in commands_of(run.action):
        for before, word in pairwise(command.words):
            if before in ("cd", "pushd", "-C", "--prefix", "--cwd", "--dir", "--workspace"):
                folder = word
        if run.kind in kinds(command):
            break
    return folder
