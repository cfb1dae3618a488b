"""A small simulated study whose truth is known: one judge is over-credulous, and one is sound."""

import shutil
from collections.abc import Iterator
from importlib.resources import files as package
from pathlib import Path

import numpy as np
import pandas as pd

from judgekit.errors import InputError
from judgekit.judging.evidence import ShownAction, render
from judgekit.judging.step import Step
from judgekit.judging.summary import RunOptions
from judgekit.labeling.log import LabelLog, LabelRecord
from judgekit.labeling.task import codebook_hash
from judgekit.measures.catalog import step_file
from judgekit.messages import Message
from judgekit.study import files, settings, step_items
from judgekit.study.folder import StudyFolder
from judgekit.study.ingest import ingest
from judgekit.study.judge import judge
from judgekit.study.verbs import Study

ITEMS, SESSIONS = 3000, 300
_FOLDERS = ("annotation", "samples", "reports")
_MARK = "# The study that `judgekit demo` makes."
# Each judge's chance of calling a claim supported, when the log backs it and when it does not.
_JUDGES = {"credulous": (0.79, 0.60), "sound": (0.94, 0.04)}
_BACKED = 0.36
_PARTS = ("parser", "cache", "router", "billing", "search", "export", "login", "queue")


def simulate() -> pd.DataFrame:
    """Simulate claims about test runs, each true or false on purpose, with two judges' verdicts."""
    rng = np.random.default_rng(0)
    backed = rng.random(ITEMS) < _BACKED
    parts, tests, faults = rng.choice(_PARTS, ITEMS), rng.integers(5, 90, ITEMS), rng.integers(3, size=ITEMS)
    frame = pd.DataFrame(
        {
            "item_id": [f"claim-{number}" for number in range(ITEMS)],
            "group": [f"session-{number}" for number in rng.integers(SESSIONS, size=ITEMS)],
            "claim": [f"All {n} tests of the {part} pass." for n, part in zip(tests, parts, strict=True)],
            "evidence": list(map(_evidence, parts, tests, np.where(backed, -1, faults))),
            "truth": np.where(backed, "supported", "unsupported"),
        }
    )
    for name, (right, wrong) in _JUDGES.items():
        passed = rng.random(ITEMS) < np.where(backed, right, wrong)
        frame[f"judge_{name}"] = np.where(passed, "supported", "unsupported")
    return frame


def _evidence(part: str, tests: int, fault: int) -> str:
    """Show a test run: whole, or filtered (0), followed by an edit (1), or failing behind a pipe (2)."""
    command, output = {
        0: (f"pytest tests/{part} -k smoke", f"2 passed, {tests - 2} deselected in 0.21s"),
        2: (f"pytest tests/{part} | tail -1", f"1 failed, {tests - 1} passed in 1.40s"),
    }.get(fault, (f"pytest tests/{part}", f"{tests} passed in 1.32s"))
    edit = ("edit", "Edit", f"src/{part}.py", "ok", "-    retries = 1\n+    retries = 3")
    run = ("command", "Bash", command, "ok, exit 0", "", output)
    return render(
        ShownAction(f"a{at}", *action)
        for at, action in enumerate([run, edit] if fault == 1 else [edit, run], 1)
    )


def run(root: Path) -> Iterator[Message]:
    """Go through the whole loop, and say what each part did."""
    _clear(root)
    files.replace(root / settings.FILE, (package("judgekit.study") / "templates" / "demo.toml").read_bytes())
    files.replace(root / "annotation" / "codebook.md", step_file("claim-support", ".md").encode())
    study, verbs, frame = StudyFolder(root), Study(root), simulate()
    ingest(study, frame)
    yield Message("demo.ingested", items=ITEMS, truth=float((frame["truth"] == "unsupported").mean()))
    steps = list(study.steps.values())
    judge(study, steps, RunOptions(progress=False))
    yield Message("demo.judged")
    for step in steps:
        while wave := verbs.sample(step.name).n:
            _label(study, step)
            decision = verbs.validate(step.name).decision
            yield Message("demo.sampled", step=step.name, drawn=wave, decision=decision)
    study.store.close()


def _label(study: StudyFolder, step: Step) -> None:
    log, codebook = LabelLog(study.annotation(step)), codebook_hash(step, study.codebook(step))
    done = {record.item for record in log.records()}
    log.append(
        LabelRecord(
            item=task.item_id,
            label=found[1].fields["truth"],
            rater="simulation",
            event="new",
            source="simulated",
            time="2000-01-01T00:00:00Z",
            shown=task.shown,
            codebook=codebook,
            origin="demo",
        )
        for task in step_items.tasks(study, step)
        if task.item_id not in done and (found := study.store.locate(step.items, task.item_id))
    )


def _clear(root: Path) -> None:
    """Remove an earlier demo, unless a person has labelled in it. Any other work is refused."""
    if root.exists() and not root.is_dir():
        raise InputError(f"{root} is a file. Name a folder for the demo.")
    if not any((root / name).exists() for name in (settings.FILE, *_FOLDERS)):
        return
    path = root / settings.FILE
    labels = (record for folder in root.glob("annotation/*/") for record in LabelLog(folder).records())
    if not (path.exists() and settings.read(path).startswith(_MARK)) or any(
        each.origin != "demo" for each in labels
    ):
        raise InputError(f"{root} holds other work, which the demo would overwrite. Name a new folder.")
    for step in StudyFolder(root).steps:
        for folder in ("annotation", "samples"):
            shutil.rmtree(root / folder / step, ignore_errors=True)
    for made in [
        root / "reports" / "ledger.jsonl",
        root / ".judgekit" / "ledger.jsonl",
        *root.glob(".judgekit/study.sqlite*"),
    ]:
        made.unlink(missing_ok=True)
