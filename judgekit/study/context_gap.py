"""Handing a study's probes to the table in which the agent's own answers are collected."""

from judgekit.errors import InputError
from judgekit.measures.context_gap.agent import ProbeTable, write_probes
from judgekit.messages import command
from judgekit.study import step_items
from judgekit.study.folder import StudyFolder


def export_probes(study: StudyFolder) -> ProbeTable:
    """Add the study's probes to the table of the agent's answers."""
    if "gap-probes" not in study.steps:
        raise InputError(
            f"This study has no probes. Add them with `{command('init', on='Study', measure='context-gap')}`."
        )
    step = study.step("gap-probes")
    with study.lock():
        judged = step_items.judged(study, step, step_items.lead_fingerprint(study, step))
        written = (
            (study.store.session(origin), item, verdict) for origin, item, verdict in judged if verdict
        )
        return write_probes(written, study.options["gap_agent_answers"], study.root)
