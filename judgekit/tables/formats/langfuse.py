"""Langfuse's scores, from blob storage, the API or the UI: a row for each score."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from judgekit.messages import Message
from judgekit.tables.formats.cases import Grade, Grader, JudgedCase, Rating, as_text
from judgekit.tables.formats.export_file import ExportFile

TOOL = "Langfuse"
_FIELDS = """
    trace_id observation_id session_id name source data_type value string_value comment author_user_id
    evaluator_id timestamp updated_at
    """.split()  # noqa: SIM905
_TEXT_FOLDERS = ("observations_v2", "observations", "traces")


def matches(file: ExportFile) -> bool:
    typed = any(file.has(*names) for names in (("trace_id", "data_type"), ("traceId", "dataType")))
    return not file.is_document and typed and file.has("name", "source")


def _column(file: ExportFile, name: str) -> list[str | None]:
    """Read a column as blob storage spells it, `trace_id`, or as the API does, `traceId`."""
    return list(map(as_text, file.take(name, name.replace("_", ""))))


def read(file: ExportFile) -> Iterator[JudgedCase]:
    cells = zip(*(_column(file, key) for key in _FIELDS), strict=True)
    rows = [dict(zip(_FIELDS, row, strict=True)) for row in cells]
    observed: dict[str | None, set[str]] = defaultdict(set)
    for row in rows:
        observed[row["trace_id"]].update(filter(None, [row["observation_id"]]))
    evaluated = {row["name"] for row in rows if row["source"] == "EVAL"}
    cases: dict[tuple[str, str | None], tuple[dict[str, Grade], list[Rating]]] = {}
    for row in sorted(rows, key=lambda row: row["updated_at"] or row["timestamp"] or ""):  # the latest holds
        trace, name, value = row["trace_id"] or row["session_id"], row["name"] or "", _value(row)
        if trace is None or row["data_type"] in ("TEXT", "CORRECTION"):  # about a whole run, or no verdict
            continue
        # A score of a trace and one of its only scored observation are about the same output.
        part = row["observation_id"] if len(observed[trace]) > 1 else None
        grades, ratings = cases.setdefault((trace, part), ({}, []))
        if row["source"] == "ANNOTATION":
            ratings.append(Rating(name, value, row["author_user_id"] or ""))
        else:
            name += "_api" if row["source"] != "EVAL" and name in evaluated else ""
            grades[name] = Grade(
                name, value, None, row["comment"], Grader(settings=row["evaluator_id"] or "")
            )
    if sent := sorted({str(row["name"]) for row in rows if row["source"] == "API"}):
        file.notes.append(Message("exports.sent_by_api", names=sent))
    texts = _texts(file, {key for trace, parts in observed.items() for key in (trace, *parts)})
    for (trace, part), (grades, ratings) in cases.items():
        only = next(iter(observed[trace])) if len(observed[trace]) == 1 else None
        given, output = texts.get(part or only or trace) or texts.get(None if part else trace, (None, None))
        name, group = (f"{trace}/{part}", trace) if part else (trace, None)
        yield JudgedCase(name, given, output, None, None, list(grades.values()), None, ratings, group=group)


def _value(row: dict[str, str | None]) -> str | None:
    """Return a score's label or number. Beside a category, `value` is only an index."""
    if row["data_type"] == "CATEGORICAL":
        return row["string_value"] or row["value"]
    if row["data_type"] == "BOOLEAN":
        spelled = (row["string_value"] or row["value"] or "").lower().removesuffix(".0")
        return {"1": "true", "0": "false"}.get(spelled, spelled) or None
    return row["value"]


def _texts(file: ExportFile, wanted: set[str | None]) -> dict[str | None, tuple[Any, Any]]:
    """Find the input and output of each trace and observation, in the folders beside `scores/`."""
    from judgekit.tables.read import open_table

    folder = file.path.absolute().parent
    texts: dict[str | None, tuple[Any, Any]] = {}
    for kind in _TEXT_FOLDERS if folder.name == "scores" else ():
        for path in sorted((folder.parent / kind).glob("[!.]*.*")):
            if path.stat().st_size < len("[{}]"):  # a window in which nothing happened
                continue
            table = ExportFile(path, open_table(path, exports=False).found.frame)
            keys = (_column(table, key) for key in ("id", "trace_id", "parent_observation_id"))
            for name, trace, parent, *pair in zip(
                *keys, table.objects("input"), table.objects("output"), strict=True
            ):
                for key in {name, None if parent else trace} & wanted - {None}:
                    texts[key] = (pair[0], pair[1])
    return texts
