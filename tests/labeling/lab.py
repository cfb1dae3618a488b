"""A small study with every row drawn, and commands run on it in this process."""

import csv
import io
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from types import SimpleNamespace
from unittest.mock import patch

import pytest

from judgekit.cli import main
from judgekit.labeling.log import LabelLog
from judgekit.study.folder import StudyFolder
from judgekit.study.labels import queues

STEP = """
[steps.check]
prompt = "{{ claim }} {{ evidence }}"
labels = ["yes", "no"]
positive = "yes"
question = "Is the claim backed?"
codebook = "codebook.md"
model = "column:secret_verdict"
more = ["background"]
flags = { bad_split = "The claim is cut badly" }
"""
HOSTILE = (
    '=1+1 <b>b</b> <img src=x onerror="document.title=1"> &amp; $evidence $5 [red]r \x1b[2J\x1b]0;t\x07 é😀'
)
SET = '[steps.check]\nprompt = "{{ claim }}"\nanswer = "set"\nmodel = "column:secret_verdict"\n'
_LOG = (
    "[a1] command Bash: ls\n  outcome: ok\n[a2] command Bash: make\n  outcome: ok\n  | start\n  | {}\n  | end"
)
CUT_ROW = {
    "evidence": _LOG.format("[… 40 characters left out …]"),
    "background": _LOG.format("the line that was cut <img src=x>"),
}


def run(folder, *args, keys=""):
    """Run a command in this process. Gives its exit `code`, `out` and `err`."""
    out, err = io.StringIO(), io.StringIO()
    with (
        chdir(folder),
        redirect_stdout(out),
        redirect_stderr(err),
        patch.multiple(sys, argv=["judgekit", *map(str, args)], stdin=io.StringIO(keys)),
        pytest.raises(SystemExit) as ended,
    ):
        main()
    return SimpleNamespace(code=ended.value.code or 0, out=out.getvalue(), err=err.getvalue())


class Lab:
    """A study of a table whose rows are all drawn, `double` of them for two raters."""

    def __init__(self, root, size=6, double=0, step=STEP, rows=(), top=""):
        self.root = root
        root.mkdir(exist_ok=True)
        (root / "judgekit.toml").write_text(
            f"format = 1\ndouble_labelled = {double / size}\n{top}\n{step}", encoding="utf-8"
        )
        (root / "codebook.md").write_text("# Codebook\n\nSay **yes** if it is backed.\n", encoding="utf-8")
        self.rows = [
            {
                "claim": f"Claim number {at}",
                "evidence": f"Evidence for {at}",
                "background": f"Background of {at}",
                "secret_verdict": ("yes", "no")[at % 2],
                **(rows[at] if at < len(rows) else {}),
            }
            for at in range(size)
        ]
        self.ingest()
        self.ok("judge")
        self.ok("sample", "-n", size)
        self.log = LabelLog(root / "annotation" / "check")
        items = {task.fields["claim"]: item for item, task in self.queue.tasks.items()}
        self.ids = [items[row["claim"]] for row in self.rows]
        self.double = {item for item, task in self.queue.tasks.items() if task.raters == 2}

    def ingest(self, *options):
        with (self.root / "rows.csv").open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list(self.rows[0]))
            writer.writeheader()
            writer.writerows(self.rows)
        self.ok("ingest", "rows.csv", *options)

    def run(self, *args, keys=""):
        return run(self.root, *args, keys=keys)

    def ok(self, *args, keys=""):
        done = self.run(*args, keys=keys)
        assert done.code == 0, done.err
        return done

    @property
    def queue(self):
        return queues(StudyFolder(self.root), "check")[0]

    @property
    def order(self):
        return list(self.queue.tasks)

    def labels(self, also=()):
        """The label of each labelled item: its adjudicator's, or the one that all of its raters gave."""
        found = {}
        for item, said in self.queue.resolve(also).items():
            if said.state == "labelled":
                found[item], *others = (
                    [said.adjudication.label] if said.adjudication else said.labels.values()
                )
                assert all(other == found[item] for other in others)
        return found


def item(task):
    """The item of a task on the server."""
    return task.data["item_id"]


class Remote:
    """A pushed project, as a script on the server's API sees it."""

    def __init__(self, sdk, printed, purpose="label"):
        self.sdk = sdk
        self.link = printed.partition(f"{purpose} at ")[2].split()[0]
        self.id = int(self.link.split("/")[-2])

    def tasks(self):
        listed = self.sdk.tasks.list(project=self.id, page_size=1000, include="id,data,overlap,is_labeled")
        return sorted(listed.items, key=lambda task: task.id)

    def served(self):
        """The items of the tasks that the server still offers."""
        return {task.data["item_id"] for task in self.tasks() if not task.is_labeled}

    @staticmethod
    def result(label, note=None):
        made = [{"from_name": "label", "to_name": "claim", "type": "choices", "value": {"choices": [label]}}]
        text = {"from_name": "note", "to_name": "claim", "type": "textarea", "value": {"text": [note]}}
        return made + [text] * bool(note)

    def label(self, task, label, note=None, **options):
        return self.sdk.annotations.create(task.id, result=self.result(label, note), **options)
