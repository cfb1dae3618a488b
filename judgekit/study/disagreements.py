"""Where a judge and people differ. What a user has read here can no longer admit a revised judge."""

from dataclasses import dataclass

from judgekit.answers.base import Label
from judgekit.answers.sets import canonical
from judgekit.errors import InputError
from judgekit.judging.masking import mask
from judgekit.judging.step import Step, Verdict
from judgekit.study import ledger, pool, step_items
from judgekit.study.folder import StudyFolder
from judgekit.study.labels import labels_of


@dataclass(frozen=True)
class Disagreement:
    item_id: str
    wave: int
    judge: str
    verdict: Label
    reason: str
    label: Label
    notes: list[str]
    lenient: bool
    """Whether the judge passed what people did not."""
    fields: dict[str, str]


@dataclass(frozen=True)
class Reading:
    disagreements: list[Disagreement]
    """The over-credulous ones first."""
    compared: int
    """The labelled items that are open to view."""
    held_back: int
    """The labelled items that are kept unseen, to test a revised judge on."""


def spend(study: StudyFolder, step: Step) -> list[int]:
    """Open every wave that has labels to view, and give the numbers of those that were not yet."""
    from judgekit.study.design import Design

    summary, labels = pool.summary(study, step), labels_of(study, step)[0]
    if summary is None or summary.fingerprints != study.running(step):
        raise InputError(f"{step.name} has changed since it last ran. Run `judgekit judge` first.")
    spent, versions = _spent(study, step), Design(study, step, summary).versions
    waves = [each.wave for each in study.waves(step) if any(item.id in labels for item in each.items)]
    for wave in (fresh := [wave for wave in waves if wave not in spent]):
        ledger.record(study, step, ledger.LedgerEntry("spent", step.name, wave, versions))
    return fresh


def read(study: StudyFolder, step: Step) -> Reading:
    """The disagreements on development items, and in waves that were spent."""
    labels, spent = labels_of(study, step)[0], _spent(study, step)
    labelled = [
        (wave.wave, item)
        for wave in study.waves(step)
        for item in wave.items
        if item.id in labels and labels[item.id].label is not None
    ]
    open_ = {item.id: wave for wave, item in labelled if item.dev or wave in spent}
    step_items.require_items(study, step, bool(open_))
    shown, found, compared = step_items.shown(study, step, open_, more=False), [], set()
    for item_id, fields in shown.items():
        label = labels[item_id].label or []
        for judge, fingerprint in study.fingerprints(step).items():
            verdict = Verdict(step.positive)
            if step.answer != "generated":
                verdict = study.store.verdict(step.items, item_id, fingerprint) or Verdict()
            if (answer := verdict.answer) is None or label in step.exclude:
                continue
            compared.add(item_id)
            given = answer if isinstance(answer, str) else [mask(str(each)) for each in answer]
            if _counted(step, given) != _counted(step, label):
                notes, lenient = labels[item_id].notes, _lenient(step, given, label)
                reason = mask(verdict.reason)
                found.append(
                    Disagreement(item_id, open_[item_id], judge, given, reason, label, notes, lenient, fields)
                )
    found.sort(key=lambda each: (not each.lenient, each.wave, each.item_id))
    return Reading(found, len(compared), len(labelled) - len(open_))


def _spent(study: StudyFolder, step: Step) -> set[int]:
    return {entry.wave for entry in ledger.entries(study, step) if entry.event == "spent"}


def _counted(step: Step, label: Label) -> str:
    return step.merge.get(label, label) if isinstance(label, str) else canonical(label)


def _lenient(step: Step, verdict: Label, label: Label) -> bool:
    if step.answer == "scale" and isinstance(verdict, str) and label in step.labels:
        return step.labels.index(verdict) > step.labels.index(str(label))
    return _counted(step, verdict) == step.positive
