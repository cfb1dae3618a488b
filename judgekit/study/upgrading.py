"""Bringing a study that an earlier release made up to date, before its judges run."""

from pathlib import Path

from judgekit.measures import read_toml
from judgekit.measures.claims import STEP, has_first_prompt
from judgekit.messages import Message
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
    """Replace that prompt, and read again the logs that an earlier reader may have got wrong."""
    notes = []
    if changes := new_claim_prompt(study):
        study.save_settings(changes)
        notes.append(Message("judging.new_prompt", step=STEP))
    stamps = study.store.stamps() if study.has_store else {}
    logs = [path for path, stamp in stamps.items() if not is_current(stamp) and Path(path).is_file()]
    if logs:
        notes.append(Message("judging.read_again", logs=ingest(study, logs).read))
    return notes
