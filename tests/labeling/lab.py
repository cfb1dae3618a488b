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
from judgekit.study.labeling import queue_of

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
        study = StudyFolder(self.root)
        return queue_of(study, study.step("check"))

    @property
    def order(self):
        return list(self.queue.tasks)

    def labels(self):
        """The labels that count, by item."""
        return {item: said.label for item, said in self.queue.resolve().items() if said.label is not None}
