"""Label Studio's export files (JSON, JSON_MIN, CSV and TSV), read as snapshots."""

from contextlib import suppress
from pathlib import Path

import msgspec
import pandas as pd

from judgekit import limits
from judgekit.errors import InputError
from judgekit.labeling.queue import Queue
from judgekit.labeling.studio.screen import RESERVED, Screen
from judgekit.labeling.studio.snapshot import Annotation, ServerTask, TaskKeys

_FLAT = {"annotation_id", "annotator", "id", "item_id", "created_at", "updated_at"}
_CONTROLS = {"label": "choices", "flags": "choices", "note": "text", "entries": "text"}
"""The controls of the screen, each with the key that holds its values."""


class _TaskShape(msgspec.Struct):
    """The keys by which a full export is told from any other JSON."""

    annotations: msgspec.Raw
    data: msgspec.Raw


def full(path: Path) -> list[ServerTask] | None:
    """Read the tasks of a full JSON export. Return None for any other file."""
    if path.suffix.lower() != ".json" or not path.is_file() or path.stat().st_size > limits.TABLE_BYTES:
        return None
    content = path.read_bytes().removeprefix(b"\xef\xbb\xbf")
    try:
        msgspec.json.decode(content, type=list[_TaskShape])
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return None
    try:
        return msgspec.json.decode(content, type=list[ServerTask])
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{path}: not as Label Studio exports it ({error}). Export it again.") from None


def is_flat(frame: pd.DataFrame) -> bool:
    """Tell whether a table is an export with a row for each annotation."""
    return {"annotation_id", "annotator"} <= set(frame.columns)


def flat(queue: Queue, frame: pd.DataFrame, place: str) -> tuple[list[ServerTask], dict[str, int]]:
    """Read the tasks of an export with a row for each annotation, and a number for each e-mail address.

    Such a file has no skips, and does not say who edited an annotation or whether a prediction was shown.
    """
    missing = sorted(_FLAT - set(frame.columns))
    if missing:
        raise InputError(
            f'{place}: Label Studio\'s export lacks the column "{missing[0]}". Export it as JSON.'
        )
    control = _control(queue, frame, place)
    tasks: dict[str, ServerTask] = {}
    names: dict[str, int] = {}
    for row in frame.to_dict("records"):
        cells = {str(name): cell for name, cell in row.items() if pd.isna(cell) is not True}
        if "annotation_id" not in cells:
            continue
        annotator = str(cells.get("annotator", "")).removesuffix(".0")
        # A server can be set to give e-mail addresses in place of numbers.
        user = annotator if annotator.isdigit() else names.setdefault(annotator, -1 - len(names))
        result = [
            {"from_name": name, "value": {key: _values(cells, control if name == "label" else name, key)}}
            for name, key in _CONTROLS.items()
        ]
        fields = {"id": cells["annotation_id"], "completed_by": user, "result": result}
        fields |= {name: cells[name] for name in cells.keys() & {"created_at", "updated_at", "lead_time"}}
        keys = TaskKeys(cells.get("item_id"), cells.get("judgekit"))
        try:
            number = msgspec.convert(cells.get("id"), int, strict=False)
            task = tasks.setdefault(f"{number}/{keys.item_id}", ServerTask(number, keys))
            task.annotations.append(msgspec.convert(fields, Annotation, strict=False))
        except msgspec.ValidationError as error:
            raise InputError(
                f"{place}, annotation {str(row['annotation_id'])[:20]!r}: {error}. "
                "Import the file as Label Studio wrote it, before a spreadsheet has saved it."
            ) from None
    return list(tasks.values()), names


def _control(queue: Queue, frame: pd.DataFrame, place: str) -> str:
    """Find the column of labels. A project that someone set up by hand has its own name for it."""
    if "label" in frame or "judgekit" in frame:
        return "label"
    others = [name for name in frame if name not in {*RESERVED, *Screen(queue).keys.values()}]
    labels = queue.step.answer_type.choices
    found = [str(name) for name in others if frame[name].astype("str").isin(labels).any()]
    if len(found) != 1:
        raise InputError(
            f'{place}: it is not plain which column holds the labels. Rename that one to "label".'
        )
    return found[0]


def _values(cells: dict[str, object], name: str, key: str) -> object:
    """Read a control's values. One stands bare. Several are a list or an object, which CSV holds as JSON."""
    cell = cells.get(f"{name}.{key}", cells.get(name))
    if isinstance(cell, str) and cell.startswith(('["', '{"')):
        with suppress(msgspec.DecodeError, RecursionError):
            cell = msgspec.json.decode(cell)
    return cell.get(key) if isinstance(cell, dict) else cell
