"""The table in which the agent's own answers to the probes are collected."""

from pathlib import Path

import pandas as pd

from judgekit.errors import InputError
from judgekit.frames.columns import column
from judgekit.judging.masking import mask
from judgekit.measures.context_gap.agent import agent_answers
from judgekit.measures.context_gap.probes import probes_of
from judgekit.study import step_items
from judgekit.study.folder import StudyFolder
from judgekit.tables import read_table, write_table


def export_probes(study: StudyFolder) -> tuple[Path, int, int]:
    """Add the probes that the table lacks. Gives its path, the probes, and those without an answer."""
    if "gap-probes" not in study.steps:
        raise InputError("This study has no probes. Add them with `judgekit init --measure context-gap`.")
    step, path = study.step("gap-probes"), study.options["gap_agent_answers"]
    if not path.resolve().is_relative_to(study.root):
        raise InputError(
            f"{path}: gap_agent_answers must be inside the study's folder. Change it in [options]."
        )
    with study.lock():
        rows = []
        for origin, item, verdict in step_items.judged(study, step, step_items.lead_fingerprint(study, step)):
            session = study.store.session(origin)
            rows += [
                (
                    probe.id,
                    mask(session.name or Path(session.path).name),
                    item.meta["turn"],
                    mask(probe.question),
                    "",
                )
                for probe in (probes_of(item, verdict) if verdict else ())
            ]
        if not rows:
            raise InputError("No probe has been written yet. Run `judgekit judge` first.")
        answered = agent_answers(study.options)
        table = pd.DataFrame(rows, columns=["probe_id", "session", "turn", "question", "answer"])
        counts = len(table), int((~table["probe_id"].isin(answered)).sum())
        if path.exists():
            held = read_table(path, expect=("probe_id", "answer"))
            table = pd.concat([held, table[~table["probe_id"].isin(held[column(held, "probe_id")])]])
        path.parent.mkdir(parents=True, exist_ok=True)
        write_table(table, path)
    return path, *counts
