"""How an annotation's choice is read, with no server."""

import msgspec
import pytest

from judgekit.judging.step import Step
from judgekit.labeling.log import LabelLog
from judgekit.labeling.queue import Queue
from judgekit.labeling.studio.snapshot import ServerTask, SnapshotReader
from judgekit.labeling.task import Task


@pytest.mark.parametrize(
    ("choice", "read"),
    [
        ("Pass.", [("new", "pass")]),
        ("Can't tell", [("new", "Can't tell")]),
        ("can't tell", [("cant_tell", None)]),
        ("maybe", []),
    ],
)
def test_a_choice_may_have_any_spelling_but_the_screens_own_keep_their_meaning(tmp_path, choice, read):
    step = Step(labels=["pass", "Can't tell"])
    reader = SnapshotReader(Queue(step, "", lambda: [Task("i", {"claim": "c"})], LabelLog(tmp_path)))
    annotation = {
        "id": 1,
        "completed_by": 1,
        "result": [{"from_name": "label", "value": {"choices": [choice]}}],
    }
    annotation |= dict.fromkeys(("created_at", "updated_at"), "2027-01-01T00:00:00Z")
    task = msgspec.convert({"id": 1, "data": {"item_id": "i"}, "annotations": [annotation]}, ServerTask)
    reader.read([task], {1: "ann"}, project=None)
    assert [(record.event, record.label) for record in reader.changes.records] == read
