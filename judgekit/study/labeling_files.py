"""The verbs of labelling through files: sheets, Label Studio's exports, and a column of the table."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from judgekit.errors import InputError, suggest
from judgekit.judging.step import Step
from judgekit.labeling import exports, sheet
from judgekit.labeling.log import LabelSource, handle
from judgekit.labeling.queue import Queue
from judgekit.labeling.snapshot import Changes, Reader, ServerTask
from judgekit.study.folder import StudyFolder
from judgekit.study.labeling import queues
from judgekit.tables import read_table


def _only(found: Sequence[Queue], why: str) -> Queue:
    if len(found) > 1:
        names = [queue.step.name for queue in found]
        raise InputError(f"{why}: {', '.join(names)}. Name one, as in `judgekit label {names[0]} …`.")
    return found[0]


@dataclass(frozen=True)
class Exported:
    step: Step
    rows: int
    second: int
    """Tasks left out because they wait for a second rater, and the sheet is for nobody in particular."""
    texts: Path | None


def export_sheet(
    study: StudyFolder,
    name: str | None,
    path: Path,
    rater: str | None = None,
    adjudicate: bool = False,
    part: tuple[int, int] = (1, 1),
) -> Exported:
    with study.lock():
        found = queues(study, name, part)
        busy = [queue for queue in found if queue.open(queue.resolve(), rater, adjudicate)]
        queue = _only(busy or found[:1], "A sheet is for one step, and several have open tasks")
        resolved = queue.resolve()
        items = queue.open(resolved, rater, adjudicate)
        views = {item: queue.view(item, resolved[item] if adjudicate else None) for item in items}
        second = 0 if rater or adjudicate or part[1] > 1 else len(queue.wanted(resolved)) - len(items)
        return Exported(queue.step, len(items), second, sheet.write(queue, path, views))


def import_file(
    study: StudyFolder,
    name: str | None,
    path: Path,
    rater: str | None,
    source: LabelSource | None,
    overwrite: bool,
) -> dict[str, Changes]:
    """Read a sheet, or a file that Label Studio exported."""
    with study.lock():
        found = queues(study, name)
        if (tasks := exports.full(path)) is not None:
            queue = _holder(found, [str(task.data.item_id) for task in tasks], path)
            return _append(queue, _from_export(queue, tasks, {}, rater, source))
        frame = read_table(path, expect=sheet.COLUMNS)
        if exports.is_flat(frame):
            queue = _holder(found, [*map(str, frame.get("item_id", ()))], path)
            return _append(queue, _from_export(queue, *exports.flat(queue, frame, path), rater, source))
        rows = sheet.rows(frame, path)
        if rater is None:
            raise InputError(f"{path} is a sheet: say who filled it in, with --rater NAME.")
        queue = _holder(found, [*map(sheet.item_of, rows)], path)
        read = sheet.read(
            queue, rows, str(path), rater, source or "human", origin="sheet", overwrite=overwrite
        )
        return _append(queue, read)


def _holder(found: list[Queue], items: list[str], path: Path) -> Queue:
    """The step whose sample holds most of these items."""
    held = [sum(item in queue.tasks for item in items) for queue in found]
    if items and not max(held):
        raise InputError(
            f"{path}: no item_id in it is that of an item drawn in this study, such as "
            f"{next(iter(found[0].tasks), '')}. Is it from another study?"
        )
    best = [queue for queue, count in zip(found, held, strict=True) if count == max(held)]
    return _only(best, f"{path} could belong to several steps")


def _from_export(
    queue: Queue,
    tasks: list[ServerTask],
    emails: dict[int, str],
    rater: str | None,
    source: LabelSource | None,
) -> Changes:
    users = sorted({each.completed_by for task in tasks for each in task.annotations})
    names = {user: handle(email.partition("@")[0][:40] or "user") for user, email in emails.items()}
    taken = Counter(names.values())
    names = {user: name if taken[name] == 1 else f"{name}{user}" for user, name in names.items()}
    if rater:
        names = {user: rater if len(users) == 1 else f"{rater[:40]}-{abs(user)}" for user in users}
    reader = Reader(queue, source)
    reader.read(tasks, names, project=None)
    return reader.changes


def import_column(
    study: StudyFolder, name: str | None, column: str, rater: str, source: LabelSource | None, overwrite: bool
) -> dict[str, Changes]:
    """Take the labels of the drawn items from a column of the ingested table."""
    with study.lock():
        queue = _only(queues(study, name), "A column labels one step, and several have samples")
        if column in (*queue.step.show, *queue.step.more) or f"column:{column}" in study.fingerprints(
            queue.step
        ):
            raise InputError(f'"{column}" is what {queue.step.name} judges by, so it cannot also check it.')
        located = [study.store.locate(queue.step.items, item) for item in queue.tasks]
        items = [each[1] for each in located if each]
        columns = dict.fromkeys(field for item in items for field in item.fields)
        if column not in columns:
            raise InputError(f'The drawn items have no column "{column}". {suggest(column, columns)}')
        rows: list[sheet.Row] = [
            {"item_id": item.id} | ({"label": cell} if (cell := item.fields.get(column, "").strip()) else {})
            for item in items
        ]
        place = f'The column "{column}"'
        read = sheet.read(queue, rows, place, rater, source or "human", origin="column", overwrite=overwrite)
        return _append(queue, read)


def _append(queue: Queue, changes: Changes) -> dict[str, Changes]:
    queue.log.append(changes.records)
    return {queue.step.name: changes}
