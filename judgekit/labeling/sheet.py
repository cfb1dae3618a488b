"""Blind spreadsheets: the open tasks out, the labels back."""

import dataclasses
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd
from msgspec.structs import replace

from judgekit.answers import spelling
from judgekit.answers.base import Label
from judgekit.answers.sets import elements
from judgekit.drafts import replacing
from judgekit.errors import InputError
from judgekit.items import digest
from judgekit.judging.masking import mask
from judgekit.labeling import lines, sheet_guide, stamps
from judgekit.labeling.log import CANT_TELL, NOTHING, SKIP, SOURCES, LabelChanges, LabelRecord, Response
from judgekit.labeling.provenance import CUT, Delivery, Provenance, Row, gist
from judgekit.labeling.queue import GIVEN, Queue, only, together
from judgekit.labeling.results import SheetExport
from judgekit.labeling.stamps import SheetRecord, Stamp
from judgekit.messages import command, option
from judgekit.tables import read_table, write_table
from judgekit.words import listed

COLUMNS = ("item_id", "label")
_KEYS = {spelling.key(name): name for name in (*COLUMNS, "note", "flags", "annotation_id", stamps.COLUMN)}
_CELL = 32_000
"""Excel keeps 32,767 UTF-16 units of a cell, also when it opens a CSV file."""
_NUMERIC = re.compile(r"[\d.,:/+-]+(e[+-]?\d+)?", re.IGNORECASE)
_ID = "id-"
_NO_ANSWER = spelling.PLACEHOLDERS - {NOTHING}
"""NA and its like are skips, where they are no label: the rater had the item, and gave no answer."""


def export(queues: Sequence[Queue], path: Path, rater: str | None) -> SheetExport:
    """Write a row for each task that is open to the rater, in the one queue that has any."""

    def open_items(queue: Queue) -> set[str]:
        return {item for one in queue.asked for item in one.open(one.resolve(), rater)}

    queues = queues if queues[0].adjudicate else together(queues)  # each criterion has its own ties
    queue = only(
        [*filter(open_items, queues)] or queues[:1], "A sheet is for one step, and several have open tasks"
    )
    resolved, items = queue.resolve(), open_items(queue)
    views = {item: queue.view(item, resolved) for item in queue.tasks if item in items}
    wanted = {item for one in queue.asked for item in one.wanted(one.resolve())}
    return SheetExport(
        step=queue.name,
        path=str(path),
        rater=rater,
        rows=len(views),
        second=len(wanted) - len(views) if not rater and queue.part == (1, 1) else 0,
        texts=write(queue, path, views, rater),
        choices=queue.step.answer_type.choices,
        codebook=queue.step.codebook,
        guide=str(sheet_guide.path_of(path)) if views else None,
        columns={one.control: one.step.answer_type.choices for one in queue.criteria},
    )


def write(queue: Queue, path: Path, views: dict[str, dict[str, str]], rater: str | None = None) -> str | None:
    """Write a row for each item. Return the folder of the texts that were too long for a cell, if any."""
    _check_replaceable(queue, path)
    folder, long_texts, rows = path.with_name(f"{path.stem}-texts"), {}, []
    names = next(iter(views.values()), [*queue.fields, *queue.step.more])
    key, answers = stamps.sheet_key(rater), {one.control: one for one in queue.criteria} or {"label": queue}
    taken = {*_KEYS, *map(spelling.key, answers)}
    for item, fields in views.items():
        # A spreadsheet would round an id such as 4417203e98812004 to a number.
        row = [_ID + item if _NUMERIC.fullmatch(item) else item]
        for number, name in enumerate(names, 1):
            text, size = fields[name], _fitting(fields[name])
            if size < len(text):
                file = folder / f"{item}-{number}.txt"
                long_texts[file] = text
                mark = f"{CUT} All of it is in {folder.name}/{file.name}]"
                text = f"{text[: size // 2]}\n{mark}\n{text[-(size // 2) :]}"
            row.append(text)
        rows.append([*row, queue.stamp(key, item), *[None] * len(answers)])
    header = [f"{name} (item)" if spelling.key(name) in taken else name for name in names]
    frame = pd.DataFrame(rows, columns=["item_id", *header, stamps.COLUMN, *answers], dtype=object)
    for one in queue.asked if views else ():
        # The record comes first, so that no sheet is ever out without one.
        shown = {item: queue.tasks[item].shown for item in views}
        lines.append(one.log.folder / stamps.SHEETS, [SheetRecord(one.hash, shown, key, name_of(path))])
    labels = {name: one.step.answer_type.choices for name, one in answers.items()}
    choices = {name: [*dict.fromkeys([*own, CANT_TELL, SKIP])] for name, own in labels.items() if own}
    hints = {name: sheet_guide.hint(one, path) for name, one in answers.items()}
    write_table(frame, path, choices=choices or None, hints=hints)
    if views:
        guide = sheet_guide.page(queue, answers, dict(zip(frame["item_id"], views.values(), strict=True)))
        with replacing(sheet_guide.path_of(path)) as draft:
            draft.write_bytes(guide.encode())
    for file, text in long_texts.items():
        folder.mkdir(exist_ok=True)
        with replacing(file) as draft:
            draft.write_bytes(text.encode())
    return str(folder) if long_texts else None


def name_of(path: Path) -> str:
    """Hash a sheet's name without its suffix, which changes when it is saved in another format."""
    return digest(path.stem)


def _fitting(text: str) -> int:
    """Count the characters that are sure to fit. An emoji takes two units, and a control character seven."""
    extra = len(re.findall(r"[^\t\n -\uffff]|_x", text)) * 6
    return len(text) if len(text) + extra <= _CELL else max(_CELL - extra, _CELL // 7)


def _check_replaceable(queue: Queue, path: Path) -> None:
    """Refuse to write over a file, unless it is a sheet whose every label is in the log."""
    if not path.is_file() or not path.stat().st_size:
        return
    try:
        frame = read_table(path, expect=COLUMNS)
        parts = by_criterion(queue.criteria, frame) or [(queue, frame)]
        # A rubric's sheet may also hold a criterion that this one does not.
        whole = len(parts) >= max(
            (len(str(cell).split()) for cell in frame.get(stamps.COLUMN, ())), default=1
        )
        tables = [(one, rows(part, str(path))) for one, part in parts]
        safe = whole and all(_is_sheet(one, table) and _is_imported(one, table) for one, table in tables)
    except InputError:
        safe = False
    if not safe:
        raise InputError(
            f"{path} exists, and holds labels that have not been imported, or is no sheet of this step. "
            "Import it first, or export under another name."
        )


def _is_sheet(queue: Queue, table: list[Row]) -> bool:
    """Tell a sheet from a user's own table, which may have the same two columns."""
    return all(stamps.COLUMN in row or item_of(row) in queue.tasks for row in table if row)


def _is_imported(queue: Queue, table: list[Row]) -> bool:
    records, answers = queue.log.records(), _responses(queue, table, "")
    held, keys = {(each.item, str(each.response)) for each in records}, {each.sheet for each in records}
    # Another rater's equal answers, from another sheet, do not stand for this one's.
    from_here = not answers or all(stamp.key in keys for stamp in stamps_of(table))
    return from_here and all((item, str(answer)) in held for item, answer in answers.items())


def by_criterion(queues: Sequence[Queue], frame: pd.DataFrame) -> list[tuple[Queue, pd.DataFrame]]:
    """Cut a rubric's sheet into a plain sheet for each criterion that it has a column for."""
    names = {spelling.key(name): name for name in frame.columns}
    stamp, parts = names.get(stamps.COLUMN), []
    stamped = {
        getattr(Stamp.parse(one), "step", "") for cell in frame.get(stamp, ()) for one in str(cell).split()
    } - {""}
    for queue in (queue for queue in queues if queue.step.rubric):
        own, step = names.get(spelling.key(queue.control)), queue.log.folder.name
        if own and (step in stamped or not stamped):
            part = frame.drop(columns=[names["label"]] if "label" in names else []).rename(
                columns={own: "label"}
            )
            if stamp:
                part[stamp] = [str(Stamp.parse(cell, step) or "") for cell in frame[stamp]]
            parts.append((queue, part))
    return parts


def rows(frame: pd.DataFrame, place: str) -> list[Row]:
    """Return each row's filled cells, under the names that the export gave their columns."""
    names = [_KEYS.get(spelling.key(name), str(name)) for name in frame.columns]
    repeated = [_KEYS.get(spelling.key(name)) for name in frame.attrs.get("repeated", ())]
    for name in COLUMNS:
        if names.count(name) != 1 or name in repeated:
            raise InputError(
                f'{place}: a sheet has one column "{name}", and this has {listed(names)}. '
                f"Keep the header that `{command('export_sheet')}` wrote."
            )
    return [
        {name: cell for name, cell in zip(names, row, strict=True) if _filled(cell)}
        for row in frame.itertuples(index=False)
    ]


def _filled(cell: object) -> bool:
    return bool(cell.strip()) if isinstance(cell, str) else pd.isna(cell) is not True


def is_placeholder(cell: object, queue: Queue) -> bool:
    """Tell whether a cell holds NA or its like, and that is no label of the step."""
    return spelling.key(cell) in _NO_ANSWER and not spelling.stated(cell, queue.step.answer_type.choices)


def item_of(row: Row) -> str:
    """Return the id of a row's item, without the prefix that kept it from being read as a number."""
    return str(row.get("item_id", "")).strip().lower().removeprefix(_ID)


def stamps_of(table: Iterable[Row]) -> set[Stamp]:
    """Return the stamps of the rows that have a label, or of all rows if none has."""
    rows = list(table)
    labelled = [row for row in rows if "label" in row] or rows
    return set(filter(None, (Stamp.parse(row.get(stamps.COLUMN)) for row in labelled)))


def _responses(queue: Queue, table: Iterable[Row], place: str) -> dict[str, Response]:
    """Read the response in each row that has a label. Refuse the table with all of its faults, if any."""
    labels = queue.step.answer_type.choices
    answers: dict[str, Response] = {}
    problems = []
    for row in table:
        if "label" not in row:
            continue
        item, cell = item_of(row), row["label"]
        word, shown = spelling.key(cell), repr(str(cell)[:60])
        label: Label | None = spelling.stated(cell, labels)
        # A reason that was typed after the label is the rater's note.
        reason = (
            cell if label and not spelling.find(cell, labels) and spelling.opening(str(cell)).reason else ""
        )
        if label is None and word not in spelling.SKIPS | _NO_ANSWER:
            if labels:
                allowed = listed([*labels, CANT_TELL, SKIP], most=30)
                problems.append(f"item {item[:40]!r}: {shown} is not a label. The labels are {allowed}.")
                continue
            label = [*map(mask, elements(cell) or ())]
        marked = {spelling.key(each) for each in re.split(r"[,;\n]", str(row.get("flags", "")))} - {""}
        flags = tuple(flag for flag in queue.step.flags if spelling.key(flag) in marked)
        note = mask(f"{reason} {row.get('note', '')}".strip())
        skipped = label is None and (word.startswith(SKIP) or word in _NO_ANSWER)
        answer = Response(label, skipped, note, flags)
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


def read(queue: Queue, table: list[Row], delivery: Delivery) -> LabelChanges:
    """Work out what the rows add to the log: all of them, or with any fault none."""
    place, rater = delivery.place, delivery.rater
    purposes = {stamp.purpose for stamp in stamps_of(table)}
    adjudicate = "adjudicate" in purposes or any(GIVEN in row for row in table)
    queue = dataclasses.replace(queue, adjudicate=adjudicate)
    answers, changes, clashes = _responses(queue, table, place), LabelChanges(), []
    evidence = Provenance(queue, delivery, {item_of(row): row for row in table if "label" in row}, answers)
    evidence.require_aligned()
    resolved = queue.resolve(also=SOURCES)
    last = {(each.item, each.origin): each for each in queue.log.present() if each.rater == rater}
    changes.outcomes["blank"] = sum("label" not in row and "item_id" in row for row in table)
    for mistaken in evidence.misattributed():
        changes.add(mistaken.withdrawal(), "moved")
    theirs = evidence.other_raters_rows()
    for item, answer in answers.items():
        if item in theirs:
            changes.note("earlier_rater")
            continue
        record = queue.record(item, answer, rater, delivery.source, delivery.origin, evidence.hashes(item))
        record = replace(record, sheet=evidence.key(item), independent=delivery.independent)
        held = None
        if item in resolved:
            held = resolved[item].adjudication if queue.adjudicate else resolved[item].answers.get(rater)
        if held and held.rater == delivery.instead_of:
            held = None
        outdated = _outdated(queue, record)
        if outdated and not evidence.stamp(item):
            changes.note("taken_as_earlier")
        if outdated and held and not _outdated(queue, held):
            changes.note("superseded", f"item {item}")
            continue
        # A label that no longer counts is still this rater's, as long as the sheet is the same one.
        old = last.get((item, record.origin))
        if old and old.event != "withdrawn" and (old.codebook, old.shown) == (record.codebook, record.shown):
            # What was taken for a copy comes in again once it is declared to be none.
            vouched = delivery.independent and item in resolved and "copy" in resolved[item].left_out
            held = held or (None if vouched else old)
        if held and (gist(held.response), held.source) == (gist(answer), record.source):
            if held.rater == rater and (answer.note or answer.flags) and not held.says(answer):
                changes.add(record, "edited")
            else:
                changes.note("unchanged")
        elif not held or held.event == "skip":
            changes.add(record)
        elif answer.skipped:
            changes.note("skip_after_label", f"item {item}")
        elif delivery.replace:
            changes.add(replace(record, event="edited") if record.event == "new" else record, "edited")
        else:
            was, now = (repr(f"{each.response} ({each.source})"[:80]) for each in (held, record))
            clashes.append(f"item {item}: {held.rater} gave {was}, and this says {now}")
    if clashes:
        raise InputError(
            f"{place}: nothing was imported, since it would change labels that are held.{_some(clashes)}\n"
            f"If these are corrections, add {option('replace', True)}. "
            f"If another person filled it in, give their {option('rater')}."
        )
    return changes


def _outdated(queue: Queue, record: LabelRecord) -> bool:
    """Tell whether an answer was given under another codebook, or on a text that it does not outlast."""
    codebook, shown = queue.hashes(record.item)
    return record.codebook != codebook or (queue.pinned and record.shown != shown)
