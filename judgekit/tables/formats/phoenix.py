"""The DataFrame that Phoenix's `evaluate_dataframe` returns: the user's columns, and two for each judge."""

import re
from functools import cache
from typing import Any

import msgspec

from judgekit.tables.formats.cases import Grade, Grader, JudgedCase, Rating, as_text
from judgekit.tables.formats.export_file import ExportFile

TOOL = "Phoenix"
_DETAILS = re.compile(r"(.+)[_ ]execution[_ ]details(\..+)?", re.IGNORECASE)
_SCORE = re.compile(r"(.+)[_ ]score(\..+)?", re.IGNORECASE)
_TEXTS = (
    ("input", "attributes.input.value"),
    ("output", "attributes.output.value"),
    ("reference", "expected"),
    ("context",),
)


class _ModelNamed(msgspec.Struct, gc=False):
    model: Any = None


class _Score(msgspec.Struct, gc=False):
    label: Any = None
    score: float | bool | None = None
    explanation: str | None = None
    metadata: _ModelNamed | None = None
    kind: str | None = None
    source: str | None = None  # what `kind` was called at first


def matches(file: ExportFile) -> bool:
    return not file.is_document and any(map(_DETAILS.fullmatch, file.names))


def read(file: ExportFile) -> list[JudgedCase]:
    evaluators = dict.fromkeys(found[1] for found in map(_DETAILS.fullmatch, file.columns) if found)
    file.taken.update(filter(_DETAILS.fullmatch, file.columns))
    scored = dict.fromkeys(found[1] for found in map(_SCORE.fullmatch, file.columns) if found)
    names = [name for name in scored if name in evaluators or _holds_scores(file, f"{name}_score")]
    grader = cache(Grader)
    grades: list[list[Grade]] = [[] for _ in range(len(file))]
    ratings: list[tuple[Rating, ...]] = [()] * len(file)
    # An evaluator that failed on every row has no column of scores. One that gave several has other names.
    for name in dict.fromkeys([*names, *evaluators] if set(names) <= evaluators.keys() else names):
        scores, failed = file.typed(f"{name}_score", _Score), Grade(name)
        by_people = any(one and (one.kind or one.source) == "human" for one in scores)
        for at, one in enumerate(scores):
            if one is None:
                grades[at] += [] if by_people else [failed]
                continue
            verdict, score = (one.score, None) if one.label is None else (one.label, one.score)
            if by_people and (one.kind or one.source) == "human":
                ratings[at] += (Rating(name, verdict),)
            else:
                model = as_text(one.metadata and one.metadata.model) or ""
                grades[at].append(Grade(name, verdict, score, one.explanation, grader(model)))
    ids = file.own_ids()
    if not any(ids):
        ids = list(map(as_text, file.take("context.span_id", "span_id")))
    return file.cases(ids, [file.take(*names) for names in _TEXTS], grades, ratings)


def _holds_scores(file: ExportFile, column: str) -> bool:
    """Tell Phoenix's objects from a column of the user's own whose name ends alike."""
    cells = file.columns.get(column, ())
    return f"{column}.name" in file.columns or str(next(filter(None, cells), "")).startswith("{")
