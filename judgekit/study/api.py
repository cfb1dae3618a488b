"""A study's results for the user's own analysis code, behind the same gate as every command."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import pandas as pd

from judgekit.errors import InputError
from judgekit.study import pool
from judgekit.study.folder import StudyFolder
from judgekit.study.metrics import Gate


def verdicts(
    step: str | None = None, *, study: str | Path = ".", columns: Sequence[str] = ()
) -> pd.DataFrame:
    """A step's verdicts, only if the step is admitted; otherwise `WithheldError` says why.

    There is a row for each item: `item_id`, `group`, `judge`, `human`, its meta, the fields in `columns`,
    and the design's `jk_` columns, so that `estimate`, `compare` and `regress` can correct with the labels.
    `attrs["label_sources"]` says whose labels admitted the step. Labels are merged as the gate merged them,
    and those functions leave out the step's `exclude`d ones, which `attrs["exclude"]` lists.
    """
    gate = Gate(StudyFolder.open(study))
    steps = gate.study.labelled_steps(step)
    if len(steps) != 1:
        raise InputError(f"Name one of the study's steps: {', '.join(each.name for each in steps)}.")
    frame = gate.frame(steps[0].name, columns).drop(columns=pool.CLUSTER)
    if steps[0].merge:
        frame[["judge", "human"]] = frame[["judge", "human"]].replace(steps[0].merge)
    frame.attrs |= {"label_sources": gate.study.settings.label_sources, "exclude": steps[0].exclude}
    first = ["item_id", "group", "judge", "human"]
    return frame[[*first, *frame.columns.drop(first)]]


def metric(name: str, *, study: str | Path = ".", by: Sequence[str] = ()) -> pd.DataFrame:
    """A metric's figures with their 95% intervals, only if it is released; otherwise `WithheldError`."""
    gate = Gate(StudyFolder.open(study))
    for step in gate.metric(name).rests_on:
        gate.admitted(step)
    figures = map(asdict, gate.release(name, by=[by] if isinstance(by, str) else by).figures)
    frame = pd.DataFrame([each.pop("where") | each for each in figures])
    frame.attrs["label_sources"] = gate.study.settings.label_sources
    return frame
