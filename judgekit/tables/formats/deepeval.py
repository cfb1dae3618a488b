"""DeepEval's test run, as it is saved in the results folder and in `.deepeval/`."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Any

import msgspec

from judgekit.tables.formats.cases import PASS_FAIL, Grade, Grader, JudgedCase, own_id
from judgekit.tables.formats.export_file import ExportFile

TOOL = "DeepEval"
_KIND = re.compile(r" [\[(](\w+ )?(GEval|\w*DAG|JevEval|Judge)[\])]$")
_SECTIONS = re.compile(r"^(Criteria|Evaluation Steps|Rubric):\n", re.MULTILINE)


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
    logs: dict[str, set[str]] = defaultdict(set)
    for test in tests:
        for metric in test.metrics_data or ():
            metric.verbose_logs = _instructions(metric.verbose_logs)
            logs[metric.name].add(metric.verbose_logs)

    @cache
    def described(name: str, model: str | None, log: str | None, *settings: object) -> tuple[str, Grader]:
        rubric = _rubric(log or "", steps_vary=len(logs[name] - {""}) > 1)
        return _KIND.sub("", name), Grader(model or "", rubric, str(settings))

    for test in tests:
        grades = []
        for one in test.metrics_data or ():
            about = described(
                one.name, one.evaluation_model, one.verbose_logs, one.threshold, one.strict_mode
            )
            # A metric that failed or was skipped has no score, though `success` says false.
            verdict = None if one.error or one.score is None else PASS_FAIL.get(one.success, one.score)
            grades.append(Grade(about[0], verdict, one.score, one.error or one.reason, about[1]))
        fields = test.metadata or test.additional_metadata
        name = (fields and own_id(fields)) if not test.name or _is_default(test.name) else None
        output = test.actual_output
        if test.turns:
            output = "\n\n".join(f"{turn.get('role')}: {turn.get('content')}" for turn in test.turns)
        yield JudgedCase(
            name or (None if test.name is None else str(test.name)),
            test.input or test.scenario,
            output,
            test.expected_output or test.expected_outcome,
            test.retrieval_context or test.context,
            grades,
            fields,
        )


def _is_default(name: object) -> bool:
    return "test_case_" in str(name)


def _instructions(log: str | None) -> str:
    """Cut a G-Eval's log before its result. Any other metric's log is about one item alone."""
    if not log or not log.startswith("Criteria:"):
        return ""
    return log.partition("\nScore: ")[0]


def _rubric(log: str, steps_vary: bool) -> str:
    """Return the criteria, steps and rubric of a log. Steps written anew for each case are left out."""
    _, *parts = _SECTIONS.split(log)
    sections = {name: text.strip() for name, text in zip(parts[::2], parts[1::2], strict=True)}
    sections = {name: text for name, text in sections.items() if text not in ("", "None")}
    if steps_vary and "Criteria" in sections:
        sections.pop("Evaluation Steps", None)
    if "Evaluation Steps" in sections:
        lines = sections["Evaluation Steps"].strip("[] \n").splitlines()
        sections["Evaluation Steps"] = "\n".join(line.strip().rstrip(",").strip('"') for line in lines)
    return "\n".join(sections.values())
