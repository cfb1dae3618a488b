"""`push` and `pull` against a real Label Studio, killed at any point. A script makes the labels."""

import random
import subprocess
import sys
import time
from collections import Counter

import pytest

from tests.labeling.lab import item

pytestmark = pytest.mark.xdist_group("studio")

# Dies at the n-th event: just after a request has been sent or answered, or half-way through a write.
_DYING = """
import os, sys, httpcore._sync.http11 as http, judgekit.labeling.lines as lines
from judgekit.cli import main
left = int(sys.argv.pop(1))
def dying(function, before=lambda *_: None):
    def wrapped(*args, **options):
        global left
        result = function(*args, **options)
        if (left := left - 1) < 0:
            before(*args)
            os._exit(9)
        return result
    return wrapped
for name in ("_send_request_body", "_receive_response_headers"):
    setattr(http.HTTP11Connection, name, dying(getattr(http.HTTP11Connection, name)))
lines.append = dying(lines.append, lambda path, _: os.truncate(path, int(path.stat().st_size * 0.7)))
main()
"""


def test_push_and_pull_killed_anywhere_and_run_twice_at_once_lose_and_double_nothing(studio, lab, remote):
    study, draw = lab(size=20, double=3), random.Random(5)

    def killed(command, events):
        for at in events:
            done = subprocess.run(
                [sys.executable, "-c", _DYING, str(at), command], cwd=study.root, check=False
            )
            assert done.returncode in (0, 9)

    def at_once(command):
        both = [subprocess.Popen([sys.executable, "-m", "judgekit", command], cwd=study.root) for _ in "ab"]
        assert [process.wait() for process in both] == [0, 0]

    killed("push", [2, 3, 4, draw.randrange(4, 9), draw.randrange(4, 9)])
    at_once("push")
    time.sleep(0.5)
    project = remote(study.ok("push").out)
    tasks = project.tasks()
    assert Counter(map(item, tasks)) == Counter(study.ids)
    assert {item(task) for task in tasks if task.overlap == 2} == study.double != set()

    given = {item(task): draw.choice(["yes", "no"]) for task in tasks}
    for task in tasks:
        project.label(task, given[item(task)])
    killed("pull", [draw.randrange(6), 6])
    assert 0 < len(study.log.records()) < 20, "the last kill tears the log"
    at_once("pull")
    assert (study.labels(), len(study.log.records()), study.log.damage) == (given, 20, [])
