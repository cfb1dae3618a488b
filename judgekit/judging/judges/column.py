"""Verdicts made elsewhere: a column of the items, another table's, or a scorer of an Inspect log."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from judgekit.answers.spelling import label_text
from judgekit.errors import InputError, suggest
from judgekit.judging import prompt, reading
from judgekit.judging.judges.base import Ask, Judge
from judgekit.judging.step import Step, Verdict, cell_texts
from judgekit.messages import on_command_line, option

if TYPE_CHECKING:
    from judgekit.judging.model_calls import RunContext

_IDS = ("item_id", "id")
_VERDICTS = ("verdict", "judge")
_REASONS = ("reason", "explanation", "rationale")
# Inspect's own reading of a score: N, no answer, counts as incorrect.
_CORRECT = {"C": True, "1": True, "true": True, "I": False, "N": False, "0": False, "false": False}
_NamedVerdicts = tuple[str, Iterator[tuple[str, Verdict]]]
"""The name of a column or scorer, and its verdict for each id."""


class ColumnJudge(Judge):
    """`column:NAME`, a field of the items that holds their verdicts."""

    reads_items = False

    def problems(self) -> Iterator[str]:
        column = self.name.removeprefix("column:")
        if column in (*self.step.show, *self.step.more):
            yield f'"{column}" holds verdicts, which a rater must not see. Take it out of the fields shown.'

    def start(self, run: "RunContext") -> Ask:
        step, column = self.step, self.name.removeprefix("column:")
        read = lru_cache(maxsize=256)(lambda cell: _read_cell(step, cell, model=self.name))
        return lambda item: read(prompt.require(step, item, column))


class ImportedJudge(Judge):
    """`imported:FILE/COLUMN`, whose verdicts `read_verdicts` gave."""

    reads_items = False
    is_imported = True

    def start(self, run: "RunContext") -> Ask:
        source = option("from" if on_command_line() else "source", "FILE")
        raise InputError(f"The verdicts of {self.name} were made elsewhere. Import more with {source}.")


class ImportedVerdicts(NamedTuple):
    judge: str
    verdicts: dict[str, Verdict]
    """By the id that the file gives each item."""


def _read_cell(step: Step, text: str, reason: str = "", model: str = "") -> Verdict:
    """Read a table's cell as a verdict. A list is written in JSON, and an empty cell abstains."""
    given = text
    if not step.answer_type.verdict_is_label:
        with suppress(msgspec.DecodeError, RecursionError):
            given = msgspec.json.decode(text)
    return reading.checked(step, Verdict(given, reason, model=model), {})


def read_verdicts(
    step: Step, path: Path, *, key: str | None = None, column: str | None = None
) -> ImportedVerdicts:
    """Read a file of verdicts. `key` names its column of ids; `column` that of verdicts, or a scorer."""
    if not path.is_file():
        raise InputError(f"{path}: there is no such file. Check the path.")
    name, rows = _from_log(step, path, column) if _is_log(path) else _from_table(step, path, key, column)
    verdicts: dict[str, Verdict] = {}
    for row, verdict in rows:
        if row in verdicts:
            raise InputError(f'{path}: the id "{row}" stands twice. Keep one verdict for each item.')
        verdicts[row] = verdict
    unreadable = [verdict for verdict in verdicts.values() if verdict.failure == "unreadable"]
    if len(unreadable) > sum(verdict.answer is not None for verdict in verdicts.values()):
        raise InputError(
            f'{path}: most of "{name}" does not fit {step.name}: {unreadable[0].reason}. '
            f"Use the same labels in both, or name another column with {option('column')}."
        )
    return ImportedVerdicts(f"imported:{path.stem}/{name}", verdicts)


def _is_log(path: Path) -> bool:
    from judgekit.sessions import files
    from judgekit.sessions.formats import inspect_ai

    if path.suffix != ".json":
        return path.suffix == ".eval"
    return any(inspect_ai.matches(document) for document, _ in files.documents(path))


def _from_table(step: Step, path: Path, key: str | None, column: str | None) -> _NamedVerdicts:
    from judgekit.frames import columns
    from judgekit.tables import read_table

    frame = read_table(path)
    ids = columns.first(frame, key or "", *_IDS) or key
    if not ids:
        raise InputError(f"{path}: no column says which item a row is about. Add one named item_id or id.")
    found = [column] if column else [name for word in _VERDICTS for name in columns.named(frame, word)]
    if len(found) != 1:
        choices = ", ".join(map(str, found or frame.columns))
        raise InputError(
            f"{path}: which column holds the verdicts? Name one with {option('column')}: {choices}."
        )

    def texts(name: str) -> list[str]:
        return cell_texts(frame[columns.column(frame, name)])

    why = columns.first(frame, *_REASONS)
    rows = zip(texts(ids), texts(found[0]), texts(why) if why else [""] * len(frame), strict=True)
    return found[0], ((row.strip(), _read_cell(step, cell, reason)) for row, cell, reason in rows)


def _from_log(step: Step, path: Path, scorer: str | None) -> _NamedVerdicts:
    from judgekit.sessions.formats import inspect_ai

    damage: list[str] = []
    samples = [
        (each["id"].word, each["epoch"].word, each["scores"]) for _, each in inspect_ai.samples(path, damage)
    ]
    if damage:
        raise InputError(f"{path}, {damage[0]}")
    scorers = list(dict.fromkeys(name for _, _, scores in samples for name, _ in scores.entries()))
    name = scorer or (scorers[0] if len(scorers) == 1 else "")
    if name not in scorers:
        raise InputError(f"{path}: name one of its scorers with {option('column')}. {suggest(name, scorers)}")
    # Each epoch is another output, and so another item.
    repeated = len({epoch for _, epoch, _ in samples}) > 1
    others = [label for label in step.labels if label != step.positive]

    def label(value: object) -> str:
        text = "" if value is None else label_text(value)
        if text in step.labels or text not in _CORRECT or len(others) != 1:
            return text
        return step.positive if _CORRECT[text] else others[0]

    return name, (
        (
            f"{sample}_epoch_{epoch}" if repeated else sample,
            _read_cell(step, label(scores[name]["value"].value), scores[name]["explanation"].text),
        )
        for sample, epoch, scores in samples
    )
