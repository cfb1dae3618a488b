"""Studies over simulated tables whose truth is known."""

import contextlib
import io
import json

import numpy as np
import pandas as pd

from judgekit.cli import app
from judgekit.errors import InputError
from judgekit.labeling.log import LabelLog, LabelRecord
from judgekit.labeling.task import codebook_hash
from judgekit.study.folder import StudyFolder
from judgekit.study.step_items import tasks

SETTINGS = """
format = 1

[metrics.failure-rate]
step = "quality"
label = "fail"

[steps.quality]
prompt = "Is this answer right? {{ answer }}"
labels = ["pass", "fail"]
positive = "pass"
model = "column:judge_a"
"""


def table(n=3000, rate=0.5, accuracy=0.97, seed=0, start=0):
    """`judge_a` and `judge_b` err independently; `judge_lax` passes half of the failures."""
    rng = np.random.default_rng(seed)
    truth = rng.random(n) < rate
    columns = {
        "truth": truth,
        "judge_a": truth ^ (rng.random(n) > accuracy),
        "judge_b": truth ^ (rng.random(n) > accuracy),
        "judge_lax": truth | (rng.random(n) < 0.5),
    }
    frame = pd.DataFrame({name: np.where(cells, "pass", "fail") for name, cells in columns.items()})
    numbers = range(start, start + n)
    return frame.assign(id=[f"row-{at}" for at in numbers], answer=[f"answer {at}" for at in numbers])


class Project:
    """A study's folder, driven through the commands, in this process."""

    def __init__(self, root, frame=None, settings=SETTINGS):
        self.root = root
        root.mkdir(exist_ok=True)
        if frame is not None:
            (root / "judgekit.toml").write_text(settings, encoding="utf-8")
            self.ingest(frame)

    def run(self, *args):
        """The exit status and the standard output, or the message of a refusal."""
        out = io.StringIO()
        with contextlib.chdir(self.root), contextlib.redirect_stdout(out):
            try:
                status = app(args[0])([str(each) for each in args], standalone_mode=False)
            except InputError as error:
                return 2, str(error)
        return status or 0, out.getvalue()

    def json(self, *args):
        status, out = self.run(*args, "--json")
        assert status != 2, out
        return status, json.loads(out)

    def ok(self, *args):
        status, out = self.run(*args)
        assert status == 0, out
        return out

    def ingest(self, frame, name="data.csv", *options):
        frame.to_csv(self.root / name, index=False)
        self.ok("ingest", name, *options)
        self.ok("judge")

    def edit(self, old, new):
        path = self.root / "judgekit.toml"
        text = path.read_text(encoding="utf-8")
        assert old in text
        path.write_text(text.replace(old, new), encoding="utf-8")

    @property
    def study(self):
        return StudyFolder(self.root)

    def label(
        self, source="human", rater="ann", answer=lambda fields: fields["truth"], step="quality", **more
    ):
        """Answer every open task from the simulated truth, under the source that the gate is tested on."""
        study = self.study
        step = study.step(step)
        log, book = LabelLog(study.annotation(step)), codebook_hash(step, study.codebook(step))
        done = {(each.item, each.shown) for each in log.records() if each.rater == rater}
        log.append(
            LabelRecord(
                item=task.item_id,
                label=answer(study.store.locate(step.items, task.item_id)[1].fields),
                rater=rater,
                event="new",
                source=source,
                time="2027-01-01T00:00:00Z",
                shown=task.shown,
                codebook=book,
                origin="test",
                **more,
            )
            for task in tasks(study, step)
            if (task.item_id, task.shown) not in done
        )

    def wave(self, n, **how):
        self.ok("sample", "-n", n)
        self.label(**how)

    def committed(self):
        files = (
            path for name in ("annotation", "samples", "reports") for path in (self.root / name).rglob("*")
        )
        return {path.relative_to(self.root).as_posix(): path.read_bytes() for path in files if path.is_file()}
