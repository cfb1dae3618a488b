"""reports/ledger.jsonl: every judge that was tested on the labels, and every wave whose errors were shown.

Each look at the labels with another judge is another chance of a false admission. The ledger is how the gate
knows of them, so nothing in it is ever changed.
"""

from pathlib import Path
from typing import Literal

import msgspec

from judgekit.errors import InputError
from judgekit.judging.step import Step
from judgekit.labeling import lines
from judgekit.study.folder import StudyFolder


class LedgerEntry(msgspec.Struct, frozen=True, omit_defaults=True):
    event: Literal["tested", "spent"]
    """A judge was tested on the labels, or all of a wave's disagreements were shown."""
    step: str
    """The step's name."""
    wave: int
    """The last wave drawn when it was tested, or the wave that was spent."""
    judges: dict[str, str]
    """Each judge's fingerprint, with a suffix where its verdicts changed under the same one."""
    labels: int = 0
    """The labels that it was tested on."""
    decision: str = ""
    """What was decided then."""


def entries(study: StudyFolder, step: Step) -> list[LedgerEntry]:
    found, damage = lines.read(_path(study), LedgerEntry)
    if damage:
        raise InputError(f"{damage[0]}. The gate cannot count the judges tried: restore the line from git.")
    return [entry for entry in found if entry.step == step.name]


def record(study: StudyFolder, step: Step, entry: LedgerEntry) -> None:
    if entry not in entries(study, step):
        # One short append needs no lock, so `gate` never has to make the private folder.
        lines.append(_path(study), [entry])


def _path(study: StudyFolder) -> Path:
    return study.reports / "ledger.jsonl"
