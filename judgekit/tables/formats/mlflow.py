"""The DataFrame of an MLflow evaluation or of `search_traces`: a row for each trace, with its assessments."""

import re
from typing import Any

import msgspec

from judgekit.answers import spelling
from judgekit.tables.formats.cases import Grade, Grader, JudgedCase, Rating, as_text, only_value, own_id
from judgekit.tables.formats.export_file import ExportFile

TOOL = "MLflow"
_VALUE = re.compile(r"(.+?)/(value|v\d+/score)", re.IGNORECASE)  # the second is MLflow 2's
_BOOKKEEPING = (
    "trace",
    "spans",
    "trace_metadata",
    "client_request_id",
    "state",
    "request_time",
    "execution_duration",
)


class _Source(msgspec.Struct, gc=False):
    source_type: str | None = None
    source_id: str | None = None


class _Value(msgspec.Struct, gc=False):
    value: Any = None
    error: Any = None


class _Assessment(msgspec.Struct, gc=False):
    assessment_name: str
    assessment_id: str | None = None
    create_time: Any = None
    source: _Source = msgspec.field(default_factory=_Source)
    feedback: _Value | None = None
    expectation: _Value | None = None
    rationale: str | None = None
    metadata: dict[str, Any] | None = None
    valid: bool | None = None
    overrides: str | None = None

    @property
    def by_person(self) -> bool:
        return self.source.source_type == "HUMAN"


def matches(file: ExportFile) -> bool:
    if file.is_document:
        return False
    values = [found[2].casefold() for found in map(_VALUE.fullmatch, file.names) if found]
    explained = any(name.casefold().endswith(("/rationale", "/justification")) for name in file.names)
    return file.has("trace_id", "assessments") or bool(values and (file.has("trace_id") or explained))


def read(file: ExportFile) -> list[JudgedCase]:
    rows = [
        sorted(row or (), key=lambda one: str(one.create_time))
        for row in file.typed("assessments", list[_Assessment])
    ]
    judged = dict.fromkeys(
        one.assessment_name for row in rows for one in row if one.feedback and not one.by_person
    )
    columns = {found[1]: found[0] for found in map(_VALUE.fullmatch, file.columns) if found}
    known = {one.assessment_name.casefold() for row in rows for one in row}
    names = {name.casefold(): name for name in judged}
    grades: list[list[Grade]] = [[] for _ in rows]
    expected = [
        {one.assessment_name: one.expectation.value for one in row if one.expectation} for row in rows
    ]
    # The columns are those of one run, where the traces also carry earlier runs' assessments.
    for spelled, column in (columns or dict.fromkeys(judged, "")).items():
        name, stem = names.get(spelled.casefold(), spelled), column.rpartition("/")[0]
        values, reasons = file.take(column), file.take(f"{stem}/rationale", f"{stem}/justification")
        errors = file.take(f"{stem}/error_message")
        file.take(f"{stem}/error_code")
        if name in judged or (name.casefold() not in known and _are_verdicts(values, [*reasons, *errors])):
            for at, row in enumerate(rows):
                saved = Grade(name, None if errors[at] else values[at], None, errors[at] or reasons[at])
                grades[at].append(_grade(saved, row, has_column=bool(column)))
        elif name.casefold() not in known:
            expected = [one | {name: value} for one, value in zip(expected, values, strict=True)]
    ratings = [
        [
            Rating(one.assessment_name, one.feedback.value, one.source.source_id or "", bool(one.overrides))
            for one in row
            if one.feedback and one.by_person and one.valid is not False
        ]
        for row in rows
    ]
    tags = [one if isinstance(one, dict) else {} for one in file.objects("tags")]
    own = dict.fromkeys(key for one in tags for key in one if not key.startswith("mlflow."))
    file.columns.update({key: [one.get(key) for one in tags] for key in own if key not in file.columns})
    ids = file.own_ids()
    if not all(ids):
        ids = [own_id(one) or as_text(trace) for one, trace in zip(tags, file.take("trace_id"), strict=True)]
    file.drop(_BOOKKEEPING)
    inputs, outputs = (
        list(map(only_value, file.objects(name if file.has(name) else earlier)))
        for name, earlier in (("request", "inputs"), ("response", "outputs"))
    )
    return file.cases(
        ids, (inputs, outputs, list(map(only_value, expected)), [None] * len(rows)), grades, ratings
    )


def _are_verdicts(values: list[Any], remarks: list[Any]) -> bool:
    """Tell a judge's column from an expectation's, where no assessment says which it is."""
    keys = {spelling.key(value) for value in values[:200] if value is not None}
    return any(remarks) or keys <= {"yes", "no", "true", "false", "pass", "fail"}


def _grade(saved: Grade, row: list[_Assessment], has_column: bool) -> Grade:
    """Complete the grade in the columns from the trace's latest assessment by a judge."""
    named = [one for one in row if one.assessment_name == saved.criterion]
    latest = next((one for one in reversed(named) if one.feedback and not one.by_person), None)
    # A person's feedback or an expectation of the same name can take the judge's place in the column.
    if not has_column or any(one.by_person or one.expectation for one in named):
        given = latest.feedback if latest else None
        saved.verdict = given.value if given and not given.error else None
        saved.reason = latest.rationale if latest else None
    if saved.verdict in ("True", "False"):
        saved.verdict = str(saved.verdict).lower()
    if latest:
        about = latest.metadata or {}
        model = latest.source.source_id if latest.source.source_type != "CODE" else ""
        rubric, scorer = (
            as_text(about.get(key)) or "" for key in ("guideline", "mlflow.assessment.scorerDigest")
        )
        saved.grader = Grader(model or "", rubric, scorer)
    return saved
