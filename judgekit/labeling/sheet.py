"""Blind spreadsheets: the open tasks out, the labels back."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

import msgspec
import pandas as pd
from msgspec.structs import replace

from judgekit.answers import spelling
from judgekit.answers.sets import canonical
from judgekit.errors import InputError
from judgekit.frames.sets import elements
from judgekit.judging.masking import mask
from judgekit.labeling import lines
from judgekit.labeling.log import SOURCES, LabelRecord, LabelSource
from judgekit.labeling.queue import CANT_TELL, GIVEN, SKIP, Answer, Queue
from judgekit.labeling.snapshot import Changes
from judgekit.labeling.task import choices
from judgekit.tables import read_table, write_table
from judgekit.words import listed

COLUMNS = ("item_id", "label")
_KEYS = {spelling.key(name): name for name in (*COLUMNS, "note", "flags", "annotation_id")}
_CELL = 32_000
"""Excel keeps 32,767 UTF-16 units of a cell, also when it opens a CSV file."""
_NUMERIC = re.compile(r"[\d.,:/+-]+(e[+-]?\d+)?", re.IGNORECASE)
_ID = "id-"

Row = Mapping[str, object]


class _Exported(msgspec.Struct):
    """A line of sheets.jsonl: what the holder of a sheet was given."""

    codebook: str
    shown: dict[str, str]


def write(queue: Queue, path: Path, views: dict[str, dict[str, str]]) -> Path | None:
    """Write a row for each item. Gives the folder that holds the texts too long for a cell, if any were."""
    _check_replaceable(queue, path)
    folder, long, rows = path.with_name(f"{path.stem}-texts"), {}, []
    names = [
        *queue.fields,
        *queue.step.more,
        *([GIVEN] if any(GIVEN in each for each in views.values()) else []),
    ]
    for item, fields in views.items():
        # A spreadsheet would round an id such as 4417203e98812004 to a number.
        row = [_ID + item if _NUMERIC.fullmatch(item) else item]
        for number, name in enumerate(names, 1):
            text = fields[name]
            if (size := _fitting(text)) < len(text):
                file = folder / f"{item}-{number}.txt"
                long[file] = text
                mark = f"[… cut to fit a cell. All of it is in {folder.name}/{file.name}]"
                text = f"{text[: size // 2]}\n{mark}\n{text[-(size // 2) :]}"
            row.append(text)
        rows.append([*row, None])
    header = [f"{name} (item)" if spelling.key(name) in _KEYS else name for name in names]
    options = [*dict.fromkeys([*choices(queue.step), CANT_TELL, SKIP])]
    write_table(
        pd.DataFrame(rows, columns=["item_id", *header, "label"], dtype=object),
        path,
        choices={"label": options} if choices(queue.step) else None,
    )
    for file, text in long.items():
        folder.mkdir(exist_ok=True)
        file.write_bytes(text.encode())
    given = _given(queue)
    if news := {item: queue.tasks[item].shown for item in views if given.get(item) != queue.hashes(item)}:
        lines.append(queue.log.folder / "sheets.jsonl", [_Exported(queue.hash, news)])
    return folder if long else None


def _fitting(text: str) -> int:
    """How many characters are sure to fit. An emoji takes two units, and a control character seven."""
    extra = len(re.findall(r"[^\t\n -\uffff]|_x", text)) * 6
    return len(text) if len(text) + extra <= _CELL else max(_CELL - extra, _CELL // 7)


def _given(queue: Queue) -> dict[str, tuple[str, str]]:
    """The hashes of the codebook and the text with which each item last went out."""
    exported, _ = lines.read(queue.log.folder / "sheets.jsonl", _Exported)
    return {item: (each.codebook, shown) for each in exported for item, shown in each.shown.items()}


def _check_replaceable(queue: Queue, path: Path) -> None:
    if not path.is_file() or not path.stat().st_size:
        return
    held = {(record.item, str(Answer.of(record))) for record in queue.log.records()}
    try:
        answers = _answers(queue, rows(read_table(path, expect=COLUMNS), path), str(path))
        safe = all((item, str(answer)) in held for item, answer in answers.items())
    except InputError:
        safe = False
    if not safe:
        raise InputError(
            f"{path} exists, and holds labels that have not been imported, or is no sheet of this step. "
            "Import it first, or export under another name."
        )


def rows(frame: pd.DataFrame, path: Path) -> list[Row]:
    """The cells that are filled in, under the names that the export gave their columns."""
    names = [_KEYS.get(spelling.key(name), str(name)) for name in frame.columns]
    repeated = [_KEYS.get(spelling.key(name)) for name in frame.attrs.get("repeated", ())]
    for name in COLUMNS:
        if names.count(name) != 1 or name in repeated:
            raise InputError(
                f'{path}: a sheet has one column "{name}", and this has {listed(names)}. '
                "Keep the header that `judgekit label --export` wrote."
            )
    return [
        {name: cell for name, cell in zip(names, row, strict=True) if _filled(cell)}
        for row in frame.itertuples(index=False)
    ]


def _filled(cell: object) -> bool:
    return bool(cell.strip()) if isinstance(cell, str) else pd.isna(cell) is not True


def item_of(row: Row) -> str:
    return str(row.get("item_id", "")).strip().lower().removeprefix(_ID)


def _answers(queue: Queue, table: Iterable[Row], place: str) -> dict[str, Answer]:
    labels = choices(queue.step)
    by_key = {spelling.key(label): label for label in labels}
    answers: dict[str, Answer] = {}
    problems = []
    for row in table:
        if "label" not in row:
            continue
        item, cell = item_of(row), row["label"]
        word, shown = spelling.key(cell), repr(str(cell)[:60])
        label: str | list[str] | None
        if isinstance(cell, str) and cell in labels:
            label = cell
        elif word in by_key:
            label = by_key[word]
        elif word in spelling.SKIPS:
            label = None
        elif not labels:
            label = [*map(mask, elements(cell) or ())]
        else:
            allowed = listed([*labels, CANT_TELL, SKIP], most=30)
            problems.append(f"item {item[:40]!r}: {shown} is not a label. The labels are {allowed}.")
            continue
        marked = {
            spelling.key(each) for each in re.split(r"[,;\n]", str(row.get("flags", ""))) if each.strip()
        }
        flags = tuple(flag for flag in queue.step.flags if spelling.key(flag) in marked)
        note = mask(str(row.get("note", "")).strip())
        answer = Answer(label, label is None and word.startswith(SKIP), note, flags)
        if item not in queue.tasks:
            problems.append(
                f"the label {shown} stands beside {item[:40]!r}, which is not a drawn item of "
                f"{queue.step.name}. Restore its item_id from a fresh export."
            )
        elif len(flags) < len(marked):
            problems.append(f"item {item}: the flags are {listed([*queue.step.flags]) or 'none'}.")
        elif str(answers.setdefault(item, answer)) != str(answer):
            problems.append(f"item {item} has two rows with different labels. Delete one.")
    if problems:
        raise InputError(f"{place}: nothing was imported.{_some(problems)}")
    return answers


def _some(problems: list[str]) -> str:
    more = [f"and {len(problems) - 10:,} more"] if len(problems) > 10 else []
    return "".join(f"\n  {line}" for line in [*problems[:10], *more])


def read(
    queue: Queue,
    table: list[Row],
    place: str,
    rater: str,
    source: LabelSource,
    *,
    origin: str,
    overwrite: bool,
) -> Changes:
    """What the rows add to the log: all of them, or with any fault none."""
    adjudicate = any(GIVEN in row for row in table)
    given = _given(queue) if origin == "sheet" else {}
    resolved = queue.resolve(also=SOURCES)
    last = {(each.item, each.origin): each for each in queue.log.present() if each.rater == rater}
    answers, changes, clashes = _answers(queue, table, place), Changes(), []
    changes.outcomes["blank"] = sum("label" not in row and "item_id" in row for row in table)
    for item, answer in answers.items():
        record = queue.record(item, answer, rater, source, origin, adjudicate)
        codebook, shown = given.get(item) or queue.hashes(item)
        record = replace(record, codebook=codebook, shown=shown)
        said = resolved.get(item)
        held = said and (said.adjudication if adjudicate else said.answers.get(rater))
        # A label that no longer counts is still this rater's, as long as the sheet is the same one.
        if not held and (old := last.get((item, record.origin))) and old.event != "withdrawn":
            held = old if (old.codebook, old.shown) == (codebook, shown) else None
        if held and _gist(held) == _gist(record):
            if held.rater == rater and (answer.note or answer.flags) and Answer.of(held) != answer:
                changes.add(record, "edited")
            else:
                changes.note("unchanged")
        elif not held or held.event == "skip":
            changes.add(record)
        elif answer.skipped:
            changes.note("skip_after_label", f"item {item}")
        elif overwrite:
            changes.add(replace(record, event="edited") if record.event == "new" else record, "edited")
        else:
            was, now = (repr(f"{Answer.of(each)} ({each.source})"[:80]) for each in (held, record))
            clashes.append(f"item {item}: {held.rater} gave {was}, and this says {now}")
    if clashes:
        raise InputError(
            f"{place}: nothing was imported, since it would change labels that are held.{_some(clashes)}\n"
            "If these are corrections, add --replace. If another person filled it in, give their --rater."
        )
    return changes


def _gist(record: LabelRecord) -> tuple[str | None, bool, str]:
    return None if record.label is None else canonical(record.label), record.event == "skip", record.source
