"""The report of pydantic-evals, as `EvaluationReportAdapter` dumps it."""

from collections.abc import Iterator
from typing import Any

import msgspec

from judgekit.tables.formats.cases import PASS_FAIL, Grade, Grader, JudgedCase, as_text, only_value
from judgekit.tables.formats.export_file import ExportFile

TOOL = "pydantic-evals"


class _Result(msgspec.Struct, gc=False):
    value: Any = None
    reason: str | None = None
    source: msgspec.Raw = msgspec.Raw(b"null")
    evaluator_version: str | None = None


class _Failure(msgspec.Struct, gc=False):
    name: str = ""
    error_message: str | None = None
    source: msgspec.Raw = msgspec.Raw(b"null")


class _Case(msgspec.Struct, gc=False):
    name: str | int | None = None
    source_case_name: str | None = None
    inputs: Any = None
    output: Any = None
    expected_output: Any = None
    metadata: Any = None
    assertions: dict[str, _Result] = {}
    scores: dict[str, _Result] = {}
    labels: dict[str, _Result] = {}
    evaluator_failures: list[_Failure] = []


def matches(file: ExportFile) -> bool:
    if not file.has("cases"):
        return False
    return file.is_document and (
        file.has("name", "failures") or file.inner("cases").has("assertions", "inputs")
    )


def read(file: ExportFile) -> Iterator[JudgedCase]:
    graders: dict[tuple[bytes, str | None], Grader] = {}
    # A case whose task failed has no output and no verdict, and is still an item.
    cases = file.value("cases", list[_Case], []) + file.value("failures", list[_Case], [])
    answered = {
        bytes(one.source) for case in cases if case.evaluator_failures for one in case.evaluator_failures
    }
    answered = answered and {bytes(one.source) for case in cases for one in _results(case)}
    for case in cases:
        grades = []
        for name, result, verdict, score in _verdicts(case):
            key = bytes(result.source), result.evaluator_version
            if key not in graders:
                graders[key] = _grader(*key)
            grades.append(Grade(name, verdict, score, result.reason, graders[key]))
        for failure in case.evaluator_failures:
            if bytes(failure.source) not in answered:  # it failed on every case, and would leave no column
                grades.append(Grade(failure.name, None, None, failure.error_message))
        fields = case.metadata if isinstance(case.metadata, dict) else None
        texts = only_value(case.inputs), case.output, case.expected_output, None
        yield JudgedCase(as_text(case.name), *texts, grades, fields, group=case.source_case_name)


def _results(case: _Case) -> list[_Result]:
    return [*case.assertions.values(), *case.scores.values(), *case.labels.values()]


def _verdicts(case: _Case) -> Iterator[tuple[str, _Result, object, float | None]]:
    """Yield each criterion with its result, verdict and score. A judge may give an assertion and a score."""
    scores = dict(case.scores)
    for name, result in case.assertions.items():
        score = None
        if scores:
            twin = next((key for key, one in scores.items() if one.source == result.source), None)
            if twin is not None and b"LLMJudge" in bytes(result.source):
                score = scores.pop(twin).value
                name = name.replace("LLMJudge_pass", "LLMJudge")
        yield (
            name,
            result,
            PASS_FAIL.get(result.value) if isinstance(result.value, int) else result.value,
            score,
        )
    for name, result in (scores | case.labels).items():
        yield name, result, result.value, None


def _grader(source: bytes, version: str | None) -> Grader:
    """Read an evaluator's arguments, which are a list where the rubric is the only one."""
    spec = msgspec.json.decode(source)
    if not isinstance(spec, dict):
        return Grader(settings=as_text(spec) or "")
    arguments = spec.get("arguments") or {}
    if not isinstance(arguments, dict):
        arguments = {"rubric": arguments[0]} if spec.get("name") == "LLMJudge" else {"arguments": arguments}
    model, rubric = (as_text(arguments.pop(key, None)) or "" for key in ("model", "rubric"))
    return Grader(model, rubric, str([spec.get("name"), version, sorted(arguments.items())]))
