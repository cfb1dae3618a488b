"""Writing a study's probes to the table in which the agent's own answers are collected."""

from pathlib import Path

from judgekit.errors import InputError
from judgekit.judging.masking import mask
from judgekit.measures.context_gap.probes import probes_of
from judgekit.measures.context_gap.sources import agent_answers
from judgekit.messages import command
from judgekit.results import Result
from judgekit.study import gitignore, step_items
from judgekit.study.folder import StudyFolder


class ProbeTable(Result):
    """Where the table is, how many probes the study has, and how many of those have no answer yet."""

    TEXT = "probes:text"

    path: Path
    probes: int
    unanswered: int


def export_probes(study: StudyFolder) -> ProbeTable:
    """Add the probes that the table of the agent's answers lacks, without their reference answers."""
    if "gap-probes" not in study.steps:
        raise InputError(
            f"This study has no probes. Add them with `{command('init', on='Study', measure='context-gap')}`."
        )
    import pandas as pd

    from judgekit.frames.columns import column
    from judgekit.tables import read_table, write_table

    step, path = study.step("gap-probes"), study.options["gap_agent_answers"]
    if not path.resolve().is_relative_to(study.root):
        raise InputError(
            f"{path}: gap_agent_answers must be inside the study's folder. Change it in [options]."
        )
    with study.lock():
        rows = []
        for origin, item, verdict in step_items.judged(study, step, step_items.lead_fingerprint(study, step)):
            if verdict:
                session = study.store.session(origin)
                place = mask(session.name or Path(session.path).name), item.meta["turn"]
                rows += [(probe.id, *place, mask(probe.question), "") for probe in probes_of(item, verdict)]
        if not rows:
            raise InputError(f"No probe has been written yet. Run `{command('judge')}` first.")
        table = pd.DataFrame(rows, columns=["probe_id", "session", "turn", "question", "answer"])
        unanswered = ~table["probe_id"].isin(agent_answers(path))
        if path.exists():
            held = read_table(path, expect=("probe_id", "answer"))
            table = pd.concat([held, table[~table["probe_id"].isin(held[column(held, "probe_id")])]])
        path.parent.mkdir(parents=True, exist_ok=True)
        gitignore.keep_out(path)
        write_table(table, path)
    return ProbeTable(path, len(rows), int(unanswered.sum()))
