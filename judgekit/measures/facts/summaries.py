"""The lines in which test runners, compilers and linters state their result.

Only a tool's own wording at the start of a line counts: a passing suite may print "error" freely.
"""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from judgekit.measures.facts.runners import CheckKind
from judgekit.measures.facts.tallies import tally

LineStatus = Literal["passed", "failed", "empty", "started"]
_LineRule = tuple[CheckKind | None, LineStatus | Literal["counts", "loose", "hint"], str]
_ENVIRONMENT = r"(?!\S*(?:lint|flake|ruff|mypy|typ|doc|format|fmt|style|black|commit|pkg))[\w.-]++"

_TITLE = r"[^\w\n]{0,40}+(?i:(?:\w+ )?(?:results?|summary|total|tests|overall): *+)?"

# In order of precedence. `counts` is decided by the numbers in the line, and so is `loose`, which is no known
# tool's wording. A `hint` is a failure that any final summary outranks. A rule with no kind speaks for
# whichever check was run.
_RULES: tuple[_LineRule, ...] = (
    ("tests", "counts", r"(?:=+ )?\d+ (?:passed|failed|skipped|deselected|xfailed)(?:,| in \d| \(| =| *$)"),
    ("tests", "counts", r"(?:=+ )?(?:\d+ warnings?, )?\d+ errors? in [\d.]+ ?s"),  # pytest, while collecting
    ("tests", "counts", r"Tests?(?: Suites| Files)?:? +\d+ (?:passed|failed|skipped|todo|total)"),  # Jest
    (
        "tests",
        "counts",
        r"\d+ (?:passing|failing|pass|fail|interrupted)(?: \(| *$)",
    ),  # Mocha, Bun, Playwright
    ("tests", "counts", r"[#ℹ] (?:pass \d|fail \d|cancelled [1-9])"),  # node --test
    ("tests", "counts", r"test result: |Summary \[.* run:|(?:ok|FAILED) \| \d"),  # Cargo, nextest, Deno
    ("tests", "counts", r"Tests run: \d+, F|\d+ tests? completed, "),  # Surefire, Gradle
    ("tests", "counts", r"Ran \d+ tests? in .*\s+(?:OK|FAILED)\b"),  # unittest
    # RSpec, Jasmine, ExUnit, Bats; Minitest
    ("tests", "counts", r"(?:\d+ (?:example|spec|test|doctest|run|assertion)s?, ){1,3}\d+ failures?\b"),
    ("tests", "counts", r"(?:Passed|Failed|Skipped)! +- |Test summary: total: |DONE \d+ tests"),  # .NET
    ("tests", "counts", r"OK \(\d+ tests?\b|Tests: \d+, Assertions: |Tests: succeeded \d"),  # PHPUnit, sbt
    ("tests", "counts", r"\d+% tests passed, .*(?:\n[\s\S]{0,900}?did not run:(?:\n\s+\d+ - .*)+)?"),  # CTest
    (
        "tests",
        "counts",
        r"Ok: {3,}\d+ *$|(?:Fail|Timeout): {3,}[1-9]\d* *$",
    ),  # Meson
    ("tests", "counts", r"Executed \d+ tests?, with |TOTAL: \d+ (?:FAILED|SUCCESS)"),  # XCTest, Karma
    ("tests", "counts", r"=+ tests finished: |[✖✘] +\d+ of \d+ failed"),  # SymPy, Cypress
    ("tests", "empty", r"(?:PASS\n)?ok\s.*\[no tests to run\]|\?\s+\S+\s+\[no test files\]"),  # Go
    ("tests", "empty", r"testing: warning: no tests to run(?:\nPASS)?(?:\ncoverage: .*)?(?:\nok\s)?"),
    ("tests", "empty", r"(?:=+ )?no tests ran|Ran 0 tests|Tests +no tests|Result: NOTESTS"),
    (
        "tests",
        "empty",
        r"No (?:test|spec|example)s? (?:files |were |is )?(?:found|executed|to run|defined|ran)",
    ),
    (
        "tests",
        "empty",
        r"No test (?:is available|matches)|Tests are skipped\.|(?:Error: )?[Nn]o tests? specified",
    ),
    ("tests", "empty", r"There are no tests to run|[Nn]o tests(?: yet)?\W*$"),  # ExUnit; a task's stub
    ("tests", "empty", r"> Task \S*:(?:test|\w+Test) (?:NO-SOURCE|SKIPPED)"),
    ("tests", "empty", r"make: (?:Nothing to be done for .tests?.\.|.tests?. is up to date)"),
    ("tests", "passed", r"ok\s+\S+\s+(?:[\d.]+s|\(cached\))|PASS *$"),  # Go
    # Flutter, Catch2, Cypress, GoogleTest
    ("tests", "passed", r"[\d:]+ \+[1-9].*: All tests passed!|All tests passed \(\d+ a|✔ +All specs passed!"),
    ("tests", "passed", r"\[  PASSED  \] [1-9]"),
    (
        "tests",
        "failed",
        r"FAIL\s+\S+\s+(?:[\d.]+s|\[\w+ failed\])|FAIL\s*\Z|FAILED \((?:fail|err|unexp)[a-z ]+=",
    ),
    ("tests", "failed", r"error: test (?:run )?failed|> Task \S*[tT]est FAILED|> There were failing tests"),
    ("tests", "failed", r"Errors +[1-9]\d* errors?$|The following tests FAILED:|Errors while running CTest"),
    (
        "tests",
        "failed",
        r"[\d:]+ \+\d.*: Some tests failed|\*\* TEST FAILED|\[  FAILED  \] \d|Test Run Aborted",
    ),
    ("tests", "failed", r"!+ (?:KeyboardInterrupt|Interrupted)|\S+:\d+: KeyboardInterrupt|\++ Timeout \++$"),
    ("tests", "failed", r"Executed \d+ out of \d+ tests?: .* fail|test cases: .*\| +[1-9]\d* failed$"),
    ("tests", "failed", r".{0,80}Executed \d+ of \d+ (?:\(\d+ FAILED\)|.{0,20}ERROR)"),  # Karma
    # tox and nox, of an environment that is not named for another check
    ("tests", "failed", rf"{_ENVIRONMENT}: FAIL code |ERROR: +{_ENVIRONMENT}: commands failed"),
    ("tests", "failed", rf"nox > Session {_ENVIRONMENT} failed"),
    ("tests", "hint", r"not ok \d+ (?!.*# TODO)"),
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
    ("build", "failed", r"Build FAILED|Build failed (?:with|in) |\*\* BUILD FAILED|ninja: build stopped"),
    ("build", "passed", r"Build succeeded(?:\.| in | with )|\*\* BUILD SUCCEEDED|ninja: no work to do"),
    ("build", "passed", r"Finished .* target\(s\)|✓ built in |(?:✓ )?Compiled successfully"),
    # A task runner's echo of a tool that is silent on success.
    ("types", "started", r"[$>] (?:.{1,200} && )?(?:vue-tsc|tsc|tsgo)\b"),
    ("lint", "started", r"[$>] (?:.{1,200} && )?(?:eslint|go vet|flake8|oxlint|stylelint)\b"),
    ("tests", "started", r"\$ go test |> Task \S*:(?:test|\w+Test)(?: UP-TO-DATE| FROM-CACHE)?$"),
    (None, "passed", r"BUILD SUCCESS|(?i:\w{0,12}[ _]?(?:exit|rc)[ _]?(?:code|status)?[=: ] ?0 *$)"),
    (None, "passed", r"Finished in [\d.]+m?s *$"),  # mise, which follows it with an error if a task failed
    (None, "failed", r"BUILD FAIL|ERROR task failed|npm (?:ERR!|error) |error: script .* exited|ELIFECYCLE"),
    (None, "failed", r"g?make(?:\[\d\])?: \*\*\*|error during build|error Command failed with exit code"),
    (None, "failed", r"evaluation failed :\("),  # tox
    (None, "passed", r"congratulations :\)"),
    (None, "failed", r"[^.\n]{1,70}+\.{4,}+Failed|husky - .* failed"),  # commit hooks
    (None, "failed", r"(?i:\w{0,12}[ _]?(?:exit|rc)[ _]?(?:code)?[=:] ?[1-9]\d* *$)"),
    (None, "hint", r"[^\s:]++:\d+:(?:\d+:)? (?![wW]arning|note)|error: "),  # a compiler's complaint
    (None, "hint", r"(?:\S++ ){1,4}(?:command not found|No module named)"),
    # The project's own scripts: `Results: 8/10 passed`, `Passed: 8, Failed: 2`.
    ("tests", "loose", rf"{_TITLE}(?i:\d+(?:(?: ?/ ?| of | out of )\d+)? (?:\w+ )?(?:passed|failed)\b)"),
    ("tests", "loose", rf"{_TITLE}(?i:(?:total: \d+\W+)?(?:tests )?(?:passed|failed|failures): +\d)"),
)
# Task runners put the task's name before each line, and Maven a level.
_PREFIX = r"\n(?:\[[\w:./@ -]{1,40}\] |[\w@/.-]{1,40}[: ](?:test|lint|build)[\w:-]*: )?[ \t]*+"
_LINE = re.compile(f"{_PREFIX}(?:{'|'.join(f'({pattern})' for _, _, pattern in _RULES)}).*", re.MULTILINE)
_COLOUR = re.compile(r"\x1b(?:\[[\d;?]*[A-Za-z]|\(B)")
# Mocha sums up before its failures, and Go and Cargo after each package.
_IN_THE_MIDDLE = re.compile(
    r"\n *+(?:\d+ (?:passing \(|failing$)|FAIL\t|test result: FAILED).*", re.MULTILINE
)
_OF_ONE_PACKAGE = re.compile(
    r"ok\s(?!\|)|PASS|\?\s|testing: |test result: |> Task |No tests to run|Tests are sk"
)
_GO_EVENT = re.compile(r'^\{"Time":.*?"Action":"(?:output".*?"Output":"(.*)\\n"[,}])?.*\n?', re.MULTILINE)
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
    skipped: int = 0
    loose: bool = False
    """Whether it is in no known tool's wording, and so a result only if the command runs tests."""
    of_one_package: bool = False
    """Whether it speaks for only a part of the run."""


def plain(output: str) -> str:
    """Remove colour codes and carriage returns."""
    if "\x1b" in output:
        output = _COLOUR.sub("", output)
    return output.replace("\r\n", "\n").replace("\r", "\n") if "\r" in output else output


@lru_cache(maxsize=256)
def result_lines(output: str) -> tuple[ResultLine, ...]:
    """Find the lines that state a result. Tools sum up at the ends of an output, so only those are read."""
    if len(output) > _HEAD + _TAIL:
        head, tail = output[:_HEAD].rpartition("\n")[0], output[-_TAIL:].partition("\n")[2]
        middle = _IN_THE_MIDDLE.findall(plain(output[len(head) : len(output) - len(tail)]))
        output = f"{head}{''.join(middle)}\n{tail}"
    if '"Action":"' in output:  # go test -json
        output = _GO_EVENT.sub(lambda event: f"{event[1]}\n".replace("\\t", "\t") if event[1] else "", output)
    return tuple(map(_result_line, _LINE.finditer("\n" + plain(output))))


def _result_line(match: re.Match[str]) -> ResultLine:
    rule = match.lastindex or 1
    kind, says, _ = _RULES[rule - 1]
    line = match[0].strip()[:200]
    if says == "hint":
        return ResultLine(kind, "failed", line, final=False)
    part = bool(_OF_ONE_PACKAGE.match(match[rule]))
    if says not in ("counts", "loose"):
        return ResultLine(kind, says, line, final=says != "started", of_one_package=part)
    counts = tally(match.string[match.start(rule) : match.end()])
    status: LineStatus = "passed" if counts.passed else "empty"
    if counts.failed or "\nFAILED" in line:
        status = "failed"
    if line.startswith(("Test Suites", "Test Files")):
        # It counts files, and Vitest passes a file whose tests were all skipped.
        return ResultLine(kind, status, line, final=status == "failed")
    return ResultLine(kind, status, line, True, *counts, loose=says == "loose", of_one_package=part)
