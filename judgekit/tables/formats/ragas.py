"""The DataFrame of a Ragas evaluation: the dataset's columns, and then one for each metric."""

import re
from functools import cache, partial

from judgekit.answers import spelling
from judgekit.tables.formats.cases import Grade, JudgedCase
from judgekit.tables.formats.export_file import ExportFile

TOOL = "Ragas"
_TEXTS = (
    ("user_input", "question"),
    ("response", "answer"),
    ("reference", "ground_truth", "ground_truths"),
    ("retrieved_contexts", "contexts"),
)
# Columns of numbers that users add, and Ragas's own fields that may be empty.
_NO_METRIC = re.compile(
    r"(human|label|gold|rater|annotat|expert|column \d|unnamed|reference|retrieved context|multi resp).*|"
    r"(.* )?(id|idx|index|row|turn|group|session|system|weight|count|latency|seconds|ms|tokens|cost|notes?)|"
    r"ground truths?|rubrics|persona name|query (style|length)|user input|question|response|answer|contexts"
)
_NO_NUMBER = re.compile(r"|-?inf(inity)?|#.+[!?]")  # the last is a spreadsheet's error, such as #DIV/0!
_PROBED = 200  # rows


def matches(file: ExportFile) -> bool:
    marked = file.has("user_input") or file.has("retrieved_contexts") or file.has("question", "contexts")
    if file.is_document or not (marked or file.names[:2] == ["response", "reference"]):
        return False
    # A table that names its own verdicts needs no telling.
    if any(name.casefold().startswith(("judge", "verdict", "score")) for name in file.names):
        return False
    return bool(_metrics(file))


def read(file: ExportFile) -> list[JudgedCase]:
    grades = []
    for name in _metrics(file):
        if name.casefold() not in file.wanted:
            graded = cache(partial(_grade, name))
            grades.append([graded(str(cell)) for cell in file.take(name)])
    inputs, outputs, references = (file.take(*names) for names in _TEXTS[:3])
    contexts = file.objects(next((name for name in _TEXTS[3] if file.has(name)), "contexts"))
    rows = zip(*grades, strict=True) if grades else [()] * len(file)
    return file.cases(file.own_ids(), (inputs, outputs, references, contexts), rows)


def _grade(metric: str, cell: str) -> Grade:
    key = spelling.key(cell)
    failed = key in spelling.PLACEHOLDERS or _NO_NUMBER.fullmatch(key)
    return Grade(metric, None if failed else key)


def _metrics(file: ExportFile) -> list[str]:
    """List the columns that hold mostly numbers, or pass and fail. One that failed on every row is empty."""
    found = []
    for name, cells in file.columns.items():
        if not _NO_METRIC.fullmatch(spelling.key(name)):
            keys = [spelling.key(cell) for cell in cells[:_PROBED] if cell is not None]
            keys = [key for key in keys if key and key not in spelling.PLACEHOLDERS]
            if 2 * sum(key in ("pass", "fail") or spelling.number(key) is not None for key in keys) >= len(
                keys
            ):
                found.append(name)
    return found if any(cell is not None for name in found for cell in file.columns[name]) else []
