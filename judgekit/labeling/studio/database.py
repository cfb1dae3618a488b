"""The local server's database, read directly: in milliseconds, and whether or not the server runs."""

import sqlite3
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from typing import Any

import msgspec

from judgekit import failures
from judgekit.errors import InputError
from judgekit.labeling.studio.snapshot import ListedTask, Project, ServerTask, handles_of

_ANNOTATIONS = """
    SELECT id, task_id, completed_by_id AS completed_by, updated_by_id AS updated_by, result, lead_time,
        created_at || 'Z' AS created_at, updated_at || 'Z' AS updated_at, was_cancelled,
        parent_prediction_id AS parent_prediction, parent_annotation_id AS parent_annotation
    FROM task_completion WHERE project_id = ?
"""
_TASKS = """
    SELECT id, overlap, is_labeled, total_annotations, cancelled_annotations,
        json_object('item_id', json_extract(data, '$.item_id'), 'judgekit', json_extract(data, '$.judgekit'))
            AS data,
        EXISTS (SELECT id FROM tasks_annotationdraft WHERE task_id = task.id) AS draft_exists,
        (SELECT json_group_array(id) FROM tasks_annotationdraft WHERE task_id = task.id) AS drafts,
        (SELECT json_group_array(id) FROM prediction WHERE task_id = task.id) AS predictions
    FROM task WHERE project_id = ? ORDER BY id
"""
_JSON = ("data", "result", "drafts", "predictions")


class Database:
    """The reading half of a `Server`, for the Label Studio whose version `local.REQUIREMENT` pins."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.path = folder / "data" / "label_studio.sqlite3"

    def _rows(self, query: str, *values: object) -> list[dict[str, Any]]:
        try:
            # A transaction that a kill cut short is rolled back only by a connection that may write.
            address = f"{self.path.resolve().as_uri()}?mode=rw"
            with closing(sqlite3.connect(address, uri=True, timeout=60)) as connection:
                connection.row_factory = sqlite3.Row
                rows = [dict(row) for row in connection.execute(query, values)]
        except sqlite3.Error as error:
            way_out = "The labels in annotation/ are safe: move its folder away, and start the server again."
            said = failures.of_database(error, self.path, way_out)
            raise InputError(said or f"{self.path}: {error}. Start the server again.") from None
        for row in rows:
            row |= {name: msgspec.json.decode(row[name]) for name in _JSON if isinstance(row.get(name), str)}
        return rows

    def version(self) -> str:
        """Return a text that changes whenever an annotation is made, changed or deleted."""
        return str(self._rows("SELECT count(*), max(id), max(updated_at) FROM task_completion"))

    def projects(self) -> list[Project]:
        rows = self._rows(f"SELECT {', '.join(Project.__struct_fields__)} FROM project ORDER BY id")
        return msgspec.convert(rows, list[Project])

    def tasks(self, project: Project) -> list[ListedTask]:
        return msgspec.convert(self._rows(_TASKS, project.id), list[ListedTask], strict=False)

    def snapshot(self, project: Project) -> list[ServerTask]:
        annotations = defaultdict(list)
        # In this order, a task that is deleted between the two reads withdraws no label.
        for row in self._rows(_ANNOTATIONS, project.id):
            annotations[row["task_id"]].append(row)
        tasks = [row | {"annotations": annotations[row["id"]]} for row in self._rows(_TASKS, project.id)]
        return msgspec.convert(tasks, list[ServerTask], strict=False)

    def handles(self) -> dict[int, str]:
        users = self._rows("SELECT id, username, email FROM htx_user")
        return handles_of({user["id"]: user["username"] or user["email"] for user in users})
