"""DeepEval's test run, as it is saved in the results folder and in `.deepeval/`."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import Any

import msgspec

from judgekit.tables.formats.cases import PASS_FAIL, Grade, Grader, JudgedCase, as_text, own_id
from judgekit.tables.formats.export_file import ExportFile

TOOL = "DeepEval"
_KIND = re.compile(r" [\[(](\w+ )?(GEval|\w*DAG|JevEval|Judge)[\])]$")


class _Metric(msgspec.Struct, rename="camel", gc=False):
    name: str
    success: bool | None = None
    score: float | None = None
    threshold: float | None = None
    reason: str | None = None
    error: str | None = None
    strict_mode: bool | None = None
    evaluation_model: str | None = None
    verbose_logs: str | None = None


class _TestCase(msgspec.Struct, rename="camel", gc=False):
    name: str | int | None = None
    order: int | None = None
    input: Any = None
    actual_output: Any = None
    expected_output: Any = None
    context: Any = None
    retrieval_context: Any = None
    scenario: Any = None
    turns: list[dict[str, Any]] | None = None
    expected_outcome: Any = None
    metadata: dict[str, Any] | None = None
    additional_metadata: dict[str, Any] | None = None
    metrics_data: list[_Metric] | None = None


class _Run(msgspec.Struct, rename="camel", gc=False):
    test_cases: list[_TestCase] = []
    conversational_test_cases: list[_TestCase] = []


def matches(file: ExportFile) -> bool:
    beside = ("conversationalTestCases", "metricsScores", "testPassed")
    return file.is_document and (file.has("testRunData") or any(file.has("testCases", key) for key in beside))


def read(file: ExportFile) -> Iterator[JudgedCase]:
    run = file.value("testRunData", _Run, _Run())
    tests = run.test_cases + file.value("testCases", list[_TestCase], [])
    tests.sort(key=lambda test: test.order or 0)
    tests += run.conversational_test_cases + file.value("conversationalTestCases", list[_TestCase], [])
    logs = [_sections(one.verbose_logs) for test in tests for one in test.metrics_data or ()]
    # Given criteria alone, the model writes its own steps, anew for each case: those are no rubric.
    steps = Counter(criteria for criteria, _, _ in set(logs))

    @cache
    def described(
        name: str, model: str | None, log: tuple[str, ...], *settings: object
    ) -> tuple[str, Grader]:
        return _KIND.sub("", " ".join(name.split())), Grader(model or "", _rubric(*log), str(settings))

    in_order = (
        log if steps[log[0]] == 1 or log[0].strip() == "None" else (log[0], "", log[2]) for log in logs
    )
    for test in tests:
        grades = []
        for one in test.metrics_data or ():
            name, grader = described(
                one.name, one.evaluation_model, next(in_order), one.threshold, one.strict_mode
            )
            # A metric that failed or was skipped has no score, though `success` says false.
            verdict = None if one.error or one.score is None else PASS_FAIL.get(one.success, one.score)
            grades.append(Grade(name, verdict, one.score, one.error or one.reason, grader))
        fields = test.metadata or test.additional_metadata
        given = as_text(test.name)
        if fields and (not given or "test_case_" in given):  # DeepEval's own name for a case without one
            given = own_id(fields) or given
        output = test.actual_output
        if test.turns:
            output = "\n\n".join(f"{turn.get('role')}: {turn.get('content')}" for turn in test.turns)
        yield JudgedCase(
            given,
            test.input or test.scenario,
            output,
            test.expected_output or test.expected_outcome,
            test.retrieval_context or test.context,
            grades,
            fields,
        )


def _sections(log: str | None) -> tuple[str, str, str]:
    """Return the criteria, steps and rubric in a G-Eval's log. Any other metric's log is about one item."""
    if not log or not log.startswith("Criteria:\n"):
        return "", "", ""
    head, _, rubric = log.partition("\nScore: ")[0].partition("\nRubric:\n")
    criteria, _, steps = head.removeprefix("Criteria:\n").partition("\nEvaluation Steps:\n")
    return criteria, steps, rubric


def _rubric(criteria: str, steps: str, rubric: str) -> str:
    lines = (line.strip().rstrip(",").strip('"') for line in steps.strip("[] \n").splitlines())
    return "\n".join(part for part in (criteria.strip(), *lines, rubric.strip()) if part not in ("", "None"))
