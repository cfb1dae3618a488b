"""Bringing a study that an earlier release made up to date, before its judges run."""

from pathlib import Path

from judgekit.measures import read_toml
from judgekit.measures.claims import STEP, has_first_prompt
from judgekit.messages import Message
from judgekit.study import parts, pool
from judgekit.study.folder import StudyFolder
from judgekit.study.ingest import ingest, is_current
from judgekit.study.settings import Changes


def new_claim_prompt(study: StudyFolder) -> Changes:
    """Return the settings that replace an earlier release's claim prompt, unless the user has edited it."""
    step = study.steps.get(STEP)
    if not step or not has_first_prompt(step):
        return {}
    prompt = read_toml(f"claims/{STEP}")["prompt"]
    return {("steps", STEP, "prompt"): prompt, ("steps", STEP, "evidence"): None}


def upgrade(study: StudyFolder) -> list[Message]:
    """Replace that prompt, read again the logs that an earlier reader may have got wrong, and regroup."""
    notes = []
    if changes := new_claim_prompt(study):
        study.save_settings(changes)
        notes.append(Message("judging.new_prompt", step=STEP))
    stamps = study.store.stamps() if study.has_store else {}
    logs = [path for path, stamp in stamps.items() if not is_current(stamp) and Path(path).is_file()]
    if logs:
        notes.append(Message("judging.read_again", logs=ingest(study, logs).read))
    return [*notes, *_regroup(study)]


def _regroup(study: StudyFolder) -> list[Message]:
    """Give the stored rows the clusters that a fresh clone would give them."""
    stored = parts.stored_tables(study) if study.has_store else {}
    unchecked = {origin: table for origin, table in stored.items() if not table.grouping_checked}
    if not unchecked:
        return []
    from judgekit.study.rows import regroup  # imports pandas, which logs do not need

    with pool.changing(study):
        notes = [regroup(study, origin, table) for origin, table in unchecked.items()]
    return list(filter(None, notes))
