"""Other tools' exports in a study: which logs are also tables, and which grader stands behind a column."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from judgekit.errors import InputError
from judgekit.frames import columns
from judgekit.judging.masking import mask
from judgekit.messages import Message
from judgekit.study import files, parts
from judgekit.study.folder import StudyFolder
from judgekit.study.lineage import LINEAGE, ColumnGrader
from judgekit.tables.read import open_table, read_table


def about(frame: pd.DataFrame) -> Mapping[str, Any]:
    """Return what a frame says of the export that it was read from. It is empty for any other table."""
    return frame.attrs.get("export", {})  # type: ignore[no-any-return]


def read_file(study: StudyFolder, path: Path, used: Sequence[str]) -> pd.DataFrame:
    """Read a table or an export. One that the study knows by the file's own columns stays a plain table.

    Its rows' ids, and so their labels, would otherwise change.
    """
    frame = read_table(path, expect=used, encoding=study.settings.table.encoding)
    if not about(frame):
        return frame
    origin = parts.origin_of(study, path)
    needed = [*used, *(name for step in study.steps.values() for name in parts.verdict_columns(study, step))]
    was_plain = (
        origin in parts.tables(study) and parts.public_name(study, origin) not in study.lineage.graders
    )
    if was_plain or about(frame)["kept"] or not _has(frame, needed):
        with suppress(InputError):
            plain = open_table(path, used, study.settings.table.encoding, exports=False).found.frame
            if _has(plain, needed):
                return plain
    return frame


def _has(frame: pd.DataFrame, names: Sequence[str]) -> bool:
    return all(columns.first(frame, name) for name in names)


def has_rows(path: Path, needed: Sequence[str]) -> bool:
    """Tell whether a file that passes for an agent's log is an export too, with these columns."""
    with suppress(InputError):
        frame = read_table(path)
        return bool(about(frame)) and _has(frame, needed)
    return False


def record_graders(
    study: StudyFolder, origin: str, frame: pd.DataFrame | None, replaced: Collection[str] = ()
) -> list[Message]:
    """Commit which grader gave each column of a table's verdicts, and say where that makes another judge.

    Without a `frame`, the table has been taken out.
    """
    lineage, name = study.lineage, parts.public_name(study, origin)
    before = dict(lineage.graders)
    read = {column for step in study.steps.values() for column in parts.verdict_columns(study, step)}
    earlier = {column: lineage.graders_of(column) for column in sorted(read)}
    for other in (origin, *replaced):
        lineage.graders.pop(parts.public_name(study, other), None)
    if frame is not None and about(frame):
        lineage.graders[name] = {
            mask(column): ColumnGrader(mask(judge["model"]), judge["identity"])
            for column, judge in about(frame)["judges"].items()
            if judge["identity"]
        }
    if lineage.graders != before:
        files.write(study.root / LINEAGE, lineage)
    return [
        Message("exports.other_grader", column=column, graders=len(lineage.graders_of(column)))
        for column, graders in earlier.items()
        if graders and graders != lineage.graders_of(column)
    ]
