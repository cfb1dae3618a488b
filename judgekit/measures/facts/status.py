"""How a check ended, by its own summary, the exit status and what a pipe let through."""

import re
from itertools import pairwise
from typing import Literal

from judgekit.measures.facts.runners import CheckKind, is_script, is_task, kinds
from judgekit.measures.facts.shell import VIEWERS, Command, commands, decides_exit
from judgekit.measures.facts.summaries import ResultLine, result_lines
from judgekit.sessions.model import Action

RunStatus = Literal["passed", "failed", "empty", "unknown"]
"""`empty` is a test run that selected no test."""

TROUBLE = re.compile(
    r"(?<![-\w])(?<!0 )(?:errors?|fail\w*|fatal|panic|denied|not found|timed out)\b", re.IGNORECASE
)
_SCRIPT_FAILED = re.compile(
    r"[❌✗✘]|\bFAIL(?:ED)?\b(?!: 0)|^Traceback |(?i:\b(?<!0 )tests? (?:\S+ )?failed\b(?!: 0))", re.M
)
_LINE_LIMIT = re.compile(r"(?:head|tail)(?: -n ?| -| --lines=)?(\d{0,9})")


def deciding(seen: list[ResultLine]) -> tuple[RunStatus, list[ResultLine]]:
    """Return a status and the lines that decide it: summaries before complaints, a failure before a pass."""
    pool = [shown for shown in seen if shown.final or shown.line.startswith("--- FAIL")] or seen
    for says in ("failed", "passed", "empty"):
        same = [shown for shown in pool if shown.says == says]
        if same:
            return says, same
    return "unknown", []


def status_of(
    action: Action, kind: CheckKind, seen: list[ResultLine], at: int, every: set[CheckKind]
) -> tuple[RunStatus, list[ResultLine]]:
    """Decide how one kind of check ended, and by which of the `seen` lines of the output.

    `at` is the place of its last command in the action's line, and `every` holds all the kinds that the
    line runs. The check's own lines come first, then the exit status, then the lines of no known tool.
    """
    line = commands(action.target)
    # After `||`, a check runs only if something else failed.
    skippable = at > 0 and line[at - 1].then == "||" and kind not in kinds(line[at - 1])
    exit_is_its_own = decides_exit(line, at) and not skippable
    own = [shown for shown in seen if kind in (shown.kind, "checks")]
    alone = every - {"format"} <= {kind}
    last = all(command.program in VIEWERS for command in line[at + 1 :])
    others = [shown for shown in seen if shown.kind != kind and shown.kind not in every]
    exited_well = exit_is_its_own and action.outcome == "ok"
    # The last word of a build tool or a task runner shows a failure that the exit status hides.
    closing = [shown for shown in seen if shown.final][-1:]
    gave_up = any(shown.says == "failed" and not shown.kind for shown in closing) and alone and last
    says, said = deciding(own)
    if says == "empty" and _others_may_have_run(action, line[at:], said):
        said = []
    if says == "failed" and exited_well and (not said[0].final or own[-1].says == "passed"):
        if is_script(line[at]) or (said[0].final and is_task(line[at])):
            return "unknown", []  # the script may have gone on after a failure
        return "passed", [shown for shown in own if shown.says == "passed"]  # the suite only printed it
    if says == "passed" and line[at].then != "|" and _go_skipped_all(action.output):
        return "empty", []
    if says == "passed":
        exited_badly = gave_up or (alone and last and exit_is_its_own and action.outcome == "failed")
        elsewhere = any(shown.final and shown.kind and shown.says == "failed" for shown in others)
        if exited_badly and not (elsewhere and kind == "tests"):
            return "unknown" if kind == "tests" else "failed", []
        rest_unseen = action.partial or _is_cut(action, line[at:], "head")
        if said[-1].of_one_package and rest_unseen and not exited_well:
            return "unknown", []
    if said:
        return says, said
    if exited_well and gave_up:
        return ("failed", closing) if "BUILD FAIL" in closing[0].line else ("unknown", [])
    if exited_well:
        # A file of tests that nothing calls prints nothing, and a script may only print its failures.
        doubtful = not action.output.strip() or _SCRIPT_FAILED.search(action.output[-4000:])
        return "unknown" if kind == "tests" and doubtful and is_script(line[at]) else "passed", []
    unpiped = line[at].then == "&&" and not line[at].masked
    if unpiped and any(shown.kind in kinds(later) for later in line[at + 1 :] for shown in seen):
        return "passed", []  # the command after `&&` ran
    # What follows a check, such as the program that it built, has failures of its own.
    mine = last or every == {"build", "tests"}
    says, said = deciding([shown for shown in others if mine and (shown.says == "failed" or not shown.kind)])
    blamed = any(shown.says == "failed" and shown.kind in every for shown in seen)
    if says == "failed" and not blamed and (alone or every == {"build", "tests"}):
        # A test's own log lines look like a compiler's complaints.
        if said[0].final or kind != "tests" or action.outcome == "failed":
            return "failed", said
    elif action.outcome == "failed":
        if alone and last and exit_is_its_own:
            return "failed", []
    elif says == "passed":
        return "passed", said
    elif kind != "tests" and not said and _is_silent(action, line[at : at + 2], kind):
        return "passed", []
    return "unknown", []


def _others_may_have_run(action: Action, line: tuple[Command, ...], empty: list[ResultLine]) -> bool:
    """Tell whether only some packages are known to have no tests."""
    if not all(shown.of_one_package for shown in empty):
        return False
    if action.outcome == "failed" or any(shown.says == "failed" for shown in result_lines(action.output)):
        return True
    started = any(shown.says == "started" and "> Task" in shown.line for shown in result_lines(action.output))
    filtered = _is_cut(action, line, "tail") or _is_cut(action, line, "head")
    return started or (filtered and not any("no tests to run" in shown.line for shown in empty))


def _go_skipped_all(output: str) -> bool:
    return output.startswith("=== RUN") and "--- SKIP" in output and "--- PASS" not in output


def _is_cut(action: Action, line: tuple[Command, ...], program: str) -> bool:
    """Tell whether `head` or `tail`, in the first command's pipeline, gave as many lines as it may."""
    for before, command in pairwise(line):
        if before.then != "|":
            break
        if command.program == program and (limit := _LINE_LIMIT.fullmatch(str(command))):
            return len(action.output.splitlines()) >= int(limit[1] or 10)
    return False


def _is_silent(action: Action, line: tuple[Command, ...], kind: CheckKind) -> bool:
    """Tell whether silence means a pass, as it does of a compiler, a linter or a search for their errors."""
    check, after = line[0], line[-1]
    if action.outcome != "ok" or check.then == "&" or check.writes or TROUBLE.search(action.output[-2000:]):
        return False
    if check.then == "|" and after.program in ("grep", "rg") and "-v" not in after.words:
        return "error" in str(after).lower()
    return kind != "checks"
