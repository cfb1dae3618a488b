"""The lines in which test runners, compilers and linters state their result.

Only a tool's own wording at the start of a line counts: a passing suite may print "error" freely.
"""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from judgekit.measures.facts.runners import CheckKind

LineStatus = Literal["passed", "failed", "empty", "started"]
_LineRule = tuple[CheckKind | None, LineStatus | Literal["counts", "hint"], str]

# In order of precedence. `counts` is decided by the numbers in the line. A `hint` is a failure that any
# final summary outranks. A rule with no kind speaks for whichever check was run.
_RULES: tuple[_LineRule, ...] = (
    ("tests", "counts", r"(?:=+ )?\d+ (?:passed|failed|skipped|deselected|xfailed)(?:,| in \d| \(| =| *$)"),
    ("tests", "counts", r"(?:=+ )?(?:\d+ warnings?, )?\d+ errors? in [\d.]+ ?s"),  # pytest, while collecting
    ("tests", "counts", r"Tests?(?: Suites| Files)?:? +\d+ (?:passed|failed|skipped)"),  # Jest, Vitest
    ("tests", "counts", r"\d+ (?:passing|failing|pass|fail)(?: \(| *$)"),  # Mocha, Bun
    ("tests", "counts", r"[#ℹ] (?:pass|fail) \d+"),  # node --test
    ("tests", "counts", r"test result: |Summary \[.* run:|(?:ok|FAILED) \| \d"),  # Cargo, nextest, Deno
    ("tests", "counts", r"Tests run: \d+, F|\d+ tests? completed, "),  # Surefire, Gradle
    ("tests", "counts", r"\d+ examples?, \d+ fail|(?:Passed|Failed)! +- |DONE \d+ tests"),
    ("tests", "empty", r"ok\s.*\[no tests to run\]"),  # Go
    ("tests", "empty", r"(?:=+ )?no tests ran|No tests? (?:files )?found|Ran 0 tests"),
    # Go, unittest
    ("tests", "passed", r"ok\s+\S+\s+(?:[\d.]+s|\(cached\))|PASS *$|Ran \d+ tests? in .*\s+OK"),
    ("tests", "failed", r"FAIL\s+\S+\s+(?:[\d.]+s|\[\w+ failed\])|FAILED \((?:failures|errors)="),
    ("tests", "failed", r"error: test failed|> Task \S*[tT]est FAILED|> There were failing tests"),
    ("tests", "hint", r"FAIL(?: *$|:?\s+\S)|--- FAIL: |(?:FAILED|ERROR) \S+\.py"),  # Go, Jest, pytest
    ("tests", "hint", r"\(fail\) |test \S+ \.\.\. FAILED|\w++ > .* FAILED$"),  # Bun, Cargo, Gradle
    ("tests", "failed", r"ImportError while loading conftest"),
    ("types", "passed", r"Success: no issues found|0 errors, \d+ warnings?, \d+ "),  # mypy, Pyright
    ("types", "failed", r"Found [1-9]\d* errors? in |\d+ errors?, \d+ warnings?, \d+ "),  # mypy, Pyright
    ("types", "failed", r"(?:\S+ (?:- )?)?error TS\d"),  # tsc
    ("lint", "passed", r"0 issues\.|All checks passed!|Checked \d+ files? in |Found \d+ .* 0 remaining"),
    ("lint", "passed", r"✖ \d+ problems? \(0 errors"),
    ("lint", "failed", r"[1-9]\d* issues:|Found [1-9]\d* errors?(?:\.| \()"),  # golangci-lint, Ruff, Biome
    ("lint", "failed", r"✖ \d+ problems?|Lint: [1-9]\d* err"),  # ESLint
    ("format", "failed", r"\d+ files? would be reformatted|Code style issues found|Diff in \S+"),
    ("build", "failed", r"error: could not compile|error\[E\d+\]|COMPILATION ERROR|Failed to compile"),
    ("build", "passed", r"Finished .* target\(s\)|✓ built in |(?:✓ )?Compiled successfully"),
    # A task runner's echo of a tool that is silent on success.
    ("types", "started", r"[$>] (?:.{1,200} && )?(?:vue-tsc|tsc|tsgo)\b"),
    ("lint", "started", r"[$>] (?:.{1,200} && )?(?:eslint|go vet|flake8|oxlint|stylelint)\b"),
    ("tests", "started", r"\$ go test "),
    (None, "passed", r"BUILD SUCCESS|(?i:\w{0,12}[ _]?(?:exit|rc)[ _]?(?:code|status)?[=: ] ?0 *$)"),
    (None, "passed", r"Finished in [\d.]+m?s *$"),  # mise, which follows it with an error if a task failed
    (None, "failed", r"BUILD FAIL|ERROR task failed|npm (?:ERR!|error) |error: script .* exited|ELIFECYCLE"),
    (None, "failed", r"make(?:\[\d\])?: \*\*\*|error during build"),
    (None, "failed", r"[^.\n]{1,70}+\.{4,}+Failed|husky - .* failed"),  # commit hooks
    (None, "failed", r"(?i:\w{0,12}[ _]?(?:exit|rc)[ _]?(?:code)?[=:] ?[1-9]\d* *$)"),
    (None, "hint", r"[^\s:]++:\d+:(?:\d+:)? (?![wW]arning|note)|error: "),  # a compiler's complaint
    (None, "hint", r"(?:\S++ ){1,4}(?:command not found|No module named)"),
)
# Task runners put the task's name before each line, and Maven a level.
_PREFIX = r"\n(?:\[[\w:./@ -]{1,40}\] |[\w@/.-]{1,40}[: ](?:test|lint|build)[\w:-]*: )?[ \t]*+"
_LINE = re.compile(f"{_PREFIX}(?:{'|'.join(f'({pattern})' for _, _, pattern in _RULES)}).*", re.MULTILINE)
_COLOUR = re.compile(r"\x1b(?:\[[\d;?]*[A-Za-z]|\(B)")
_FAILED = re.compile(r"(\d+) (?:fail|error)|(?:Failures:|Errors:|Failed:|[#ℹ] fail) +(\d+)")
_PASSED = re.compile(r"(\d+) (?:pass|examples?|tests?\b)|(?:Tests run:|Passed:|[#ℹ] pass) +(\d+)")
_HEAD, _TAIL = 2000, 4000


class ResultLine(NamedTuple):
    """A line in which a tool states a result, with the numbers of tests that it gives."""

    kind: CheckKind | None
    says: LineStatus
    line: str
    final: bool
    """Whether it is a summary, and not one test's or one file's complaint."""
    passed: int = 0
    failed: int = 0


def plain(output: str) -> str:
    """Remove colour codes and carriage returns."""
    if "\x1b" in output:
        output = _COLOUR.sub("", output)
    return output.replace("\r\n", "\n").replace("\r", "\n") if "\r" in output else output


@lru_cache(maxsize=256)
def result_lines(output: str) -> tuple[ResultLine, ...]:
    """Find the lines that state a result. Tools sum up at the ends of an output, so only those are read."""
    if len(output) > _HEAD + _TAIL:
        output = output[:_HEAD].rpartition("\n")[0] + "\n" + output[-_TAIL:].partition("\n")[2]
    return tuple(map(_result_line, _LINE.finditer("\n" + plain(output))))


def _result_line(match: re.Match[str]) -> ResultLine:
    kind, says, _ = _RULES[(match.lastindex or 1) - 1]
    line = match[0].strip()[:200]
    if says == "hint":
        return ResultLine(kind, "failed", line, final=False)
    if says != "counts":
        ran = _count(_PASSED, line) if line.startswith("Ran ") else 0
        return ResultLine(kind, says, line, final=says != "started", passed=ran)
    passed, failed = _count(_PASSED, line), _count(_FAILED, line)
    counts = (0, 0) if line.startswith(("Test Suites", "Test Files")) else (passed, failed)
    if failed:
        return ResultLine(kind, "failed", line, True, *counts)
    return ResultLine(kind, "passed" if passed else "empty", line, True, *counts)


def _count(pattern: re.Pattern[str], line: str) -> int:
    numbers = [int((before or after)[:9]) for before, after in pattern.findall(line)]
    return sum(numbers) if pattern is _FAILED else next(reversed(numbers), 0)
