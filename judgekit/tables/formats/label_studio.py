"""Label Studio's JSON export: each task's data, with people's annotations and models' predictions."""

from collections.abc import Iterator
from typing import Any

import msgspec

from judgekit.annotations import Control, Submission, strings
from judgekit.messages import Message
from judgekit.tables.formats.cases import OWN_IDS, Grade, Grader, JudgedCase, Rating, as_text, own_id
from judgekit.tables.formats.export_file import ExportFile

TOOL = "Label Studio"
_ANSWERS = ("choices", "rating", "number", "taxonomy")


class _Annotation(Submission, kw_only=True):
    updated_at: str | None = None


class _Prediction(Submission, kw_only=True):
    model_version: str | None = None


class _Task(msgspec.Struct):
    data: dict[str, Any]
    id: int | str | None = None
    annotations: list[_Annotation] = []
    predictions: list[_Prediction | int] = []  # an export may hold only their ids


def matches(file: ExportFile) -> bool:
    return not file.is_table and file.has("data", "annotations")


def read(file: ExportFile) -> Iterator[JudgedCase]:
    tasks, copied = file.records(_Task), 0
    has_verdicts = any(key.casefold().startswith("judge") for task in tasks[:100] for key in task.data)
    versions = {one.model_version for task in tasks for one in task.predictions if not isinstance(one, int)}
    for task in tasks:
        ratings, grades = [], {}
        for each in sorted(task.annotations, key=lambda each: each.updated_at or ""):  # a rater's last holds
            if each.prefilled:
                copied += 1
            elif not each.was_cancelled:
                rater, shown = str(each.completed_by), bool(task.predictions)
                ratings += [Rating(*answer, rater, shown) for answer in _answers(each.results)]
        for one in () if has_verdicts else task.predictions:
            for name, verdict in () if isinstance(one, int) else _answers(one.results):
                model = getattr(one, "model_version", None) or ""
                name += f"_{model}" if len(versions) > 1 else ""
                grades[name] = Grade(name, verdict, grader=Grader(model))
        key = next((name for name in OWN_IDS if name in task.data), None)
        fields = {name: cell for name, cell in task.data.items() if name != key}
        yield JudgedCase(
            own_id(task.data) or as_text(task.id), grades=[*grades.values()], fields=fields, ratings=ratings
        )
    if copied:
        file.notes.append(Message("exports.prefilled", annotations=copied))


def _answers(controls: list[Control]) -> Iterator[tuple[str, object]]:
    """Yield the name and the answer of each control that gives a label. Free text and spans give none."""
    for control in controls:
        given = strings(next((control.value[key] for key in _ANSWERS if key in control.value), None))
        if given and "start" not in control.value:
            yield control.from_name, given[0] if len(given) == 1 else sorted(given)
