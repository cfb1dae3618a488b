"""An edit keeps its lines in order, among those that say where it was made."""

import random

from judgekit.sessions.edits import in_order
from judgekit.sessions.node import Node
from judgekit.sessions.tools import describe


def test_a_replacement_keeps_the_lines_that_both_sides_share() -> None:
    old, new = "def score():\n    return run()\n\nx = 1", "def score():\n    return 0.9\n\nx = 2"
    action = describe("Edit", Node({"file_path": "a.py", "old_string": old, "new_string": new}))
    assert action.hunk == " def score():\n-    return run()\n+    return 0.9\n \n-x = 1\n+x = 2"
    assert action.detail == "-    return run()\n-x = 1\n+    return 0.9\n+x = 2"


def test_there_is_no_hunk_where_it_would_add_nothing() -> None:
    assert not describe("Write", Node({"file_path": "a.py", "content": "x = 1\n"})).hunk
    assert not describe("Edit", Node({"file_path": "a.py", "old_string": "a", "new_string": "b"})).hunk


def test_a_patch_keeps_its_anchors_its_context_and_its_headings() -> None:
    patch = "*** Begin Patch\n*** Update File: a.py\n@@ def f():\n x\n-y\n+z\n@@\n-p\n*** Delete File: b.py\n"
    action = describe("apply_patch", Node(patch + "*** End Patch"))
    assert action.hunk == "@@ a.py\n def f():\n x\n-y\n+z\n ⋮\n-p\n@@ b.py (deleted)"
    assert action.detail == "@@ a.py\n-y\n+z\n-p\n@@ b.py (deleted)"


def test_both_sides_can_be_read_back_from_a_diff() -> None:
    rng = random.Random(0)
    for _ in range(300):
        old, new = (rng.choices("abcde", k=rng.randint(1, 12)) for _ in range(2))
        lines = in_order("\n".join(old), "\n".join(new)).split("\n")
        assert [line[1:] for line in lines if line[0] != "+"] == old
        assert [line[1:] for line in lines if line[0] != "-"] == new
