"""The events of a Braintrust experiment or log: a root span for each case, and a span for each scorer."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from judgekit.tables.formats.cases import Grade, Grader, JudgedCase, Rating, as_text, only_value, own_id
from judgekit.tables.formats.export_file import ExportFile

TOOL = "Braintrust"
_MARKS = ("experiment_id", "root_span_id", "dataset_record_id", "span_attributes", "_xact_id")
_IDS = ("id", "span_id", "root_span_id", "experiment_id", "dataset_record_id", "is_root")
_OBJECTS = (
    "input",
    "output",
    "expected",
    "scores",
    "metadata",
    "span_attributes",
    "span_parents",
    "origin",
    "audit_data",
)
Event = dict[str, Any]


def matches(file: ExportFile) -> bool:
    if file.is_document:
        return False
    marks = sum(map(file.has, _MARKS))
    return file.has("root_span_id", "span_attributes") or (
        marks > 0 and file.has("scores", "input", "output")
    )


def read(file: ExportFile) -> Iterator[JudgedCase]:
    cells = [*map(file.take, _IDS), *map(file.objects, _OBJECTS)]
    traces: dict[object, list[Event]] = defaultdict(list)
    for at, row in enumerate(zip(*cells, strict=True)):
        event = dict(zip((*_IDS, *_OBJECTS), row, strict=True), row=at)
        spans = traces[as_text(event["root_span_id"]) or at]
        spans.append(event | {"place": len(spans)})
    labels = {name: file.take(name) for name in file.columns if name.casefold().startswith("human")}
    for events in traces.values():
        root = next(filter(_is_root, events), events[0])
        grades: dict[str, Grade] = {}
        ratings = []
        # The root may repeat its scorers' scores, without their reasons.
        for event in [root, *(one for one in events if one is not root)]:
            reviewed, about = _reviewed(event), _object(event["metadata"])
            for name, score in _object(event["scores"]).items():
                if name in reviewed:
                    ratings.append(Rating(name, score, reviewed[name]))
                elif event is root:
                    grades[name] = Grade(name, score)
                else:
                    reason, model = (as_text(about.get(key)) for key in ("rationale", "model"))
                    grades[name] = Grade(name, score, None, reason, Grader(model or ""))
        fields = dict(_object(root["metadata"]))
        # An error handler scores a scorer that raised as 0.
        grades |= {name: Grade(name) for name in _object(fields.pop("scorer_errors", None))}
        name = own_id(fields) or root["dataset_record_id"] or _object(root["origin"]).get("id") or root["id"]
        fields |= {column: given[root["row"]] for column, given in labels.items()}
        texts = only_value(root["input"]), root["output"], root["expected"], None
        system = as_text(root["experiment_id"]) or ""
        yield JudgedCase(as_text(name), *texts, list(grades.values()), fields, ratings, system)


def _object(cell: Any) -> dict[str, Any]:
    return cell if isinstance(cell, dict) else {}


def _is_root(event: Event) -> bool:
    if event["is_root"] is not None:
        return str(event["is_root"]).lower() == "true"
    return not event["span_parents"] and _object(event["span_attributes"]).get("type") not in (
        "score",
        "review",
    )


def _reviewed(event: Event) -> dict[str, str]:
    """Return the scores that a person gave in a review's span or in the app, with a name for that person."""
    span = _object(event["span_attributes"])
    if span.get("type") == "review":
        return dict.fromkeys(_object(event["scores"]), str(event["place"]))
    found = {}
    for edit in map(_object, event["audit_data"] if isinstance(event["audit_data"], list) else ()):
        path = _object(edit.get("audit_data")).get("path")
        if edit.get("source") == "app" and isinstance(path, list) and len(path) == 2 and path[0] == "scores":
            found[str(path[1])] = ""
    return found
