"""Where a judge and people differ. What a user has read here can no longer admit a revised judge."""

from contextlib import suppress
from dataclasses import dataclass

from judgekit.answers.base import Answer, Label
from judgekit.errors import InputError
from judgekit.judging.masking import mask
from judgekit.judging.step import Step, Verdict
from judgekit.messages import command
from judgekit.study import blind_labels, ledger, looks, pool, step_items
from judgekit.study.consensus import agreed
from judgekit.study.decisions import not_ready
from judgekit.study.folder import StudyFolder
from judgekit.study.labels import labels_of


@dataclass(frozen=True)
class Disagreement:
    """An item on which a judge and people differ."""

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
class OpenLabels:
    """The disagreements of one step, among the labels that are open to view."""

    disagreements: list[Disagreement]
    """The over-credulous ones first."""
    compared: int
    """The labelled items that are open to view."""
    held_back: int
    """The labelled items that are kept unseen, to test a revised judge on."""


def spend(study: StudyFolder, step: Step) -> list[int]:
    """Unblind every wave that has labels, and return the numbers of those that were still held out."""
    from judgekit.study.record import StepRecord

    summary, labels = pool.summary(study, step), labels_of(study, step)[0]
    if summary is None or summary.fingerprints != study.running(step):
        raise InputError(f"{step.name} has changed since it last ran. Run `{command('judge')}` first.")
    spent, versions = _spent(study, step), StepRecord(study, step, summary).versions
    waves = [each for each in study.waves(step) if any(item.id in labels for item in each.items)]
    fresh = [wave for wave in waves if wave.wave not in spent]
    ledger.record(
        study, step, *(looks.entry(study, step, "spent", wave, versions, len(labels)) for wave in fresh)
    )
    return [wave.wave for wave in fresh]


def read(study: StudyFolder, step: Step) -> OpenLabels:
    """List the disagreements on development items, and in waves that were unblinded. Enter the look."""
    said, spent, answer = labels_of(study, step)[0], _spent(study, step), step.answer_type
    labels, summary, waves = agreed(answer, said), pool.summary(study, step), study.waves(step)
    if (
        summary
        and any(one.state == "tied" for one in said.values())
        and not not_ready(study, step, summary, len(waves))
    ):
        from judgekit.study.record import StepRecord

        # Which of two middle grades an item gets depends on the other items, so take those of the gate.
        labels |= StepRecord(study, step, summary).labels
    labelled = [(wave.wave, item) for wave in waves for item in wave.items if labels.get(item.id) is not None]
    open_ = {item.id: wave for wave, item in labelled if item.dev or wave in spent}
    step_items.require_items(study, step, bool(open_))
    shown = step_items.shown(study, step, open_, more=False)
    given, found, compared = [labels[item] or [] for item in shown], [], set()
    for judge, fingerprint in study.fingerprints(step).items():
        stored = (study.store.verdict(step.items, item, fingerprint) or Verdict() for item in shown)
        verdicts = [Verdict(step.positive)] * len(shown) if answer.in_pieces else list(stored)
        answers = [_masked(one.answer) for one in verdicts]
        label, verdict = answer.encode(given), answer.encode(answers)
        differ, lenient = answer.differences(label, verdict, answer.overlap(given, answers))
        for at, (item, task) in enumerate(shown.items()):
            if verdict[at] >= 0 and answer.scale.counted[label[at]]:
                compared.add(item)
                if differ[at]:
                    sides = answers[at] or [], mask(verdicts[at].reason), given[at], said[item].notes
                    found.append(
                        Disagreement(item, open_[item], judge, *sides, bool(lenient[at]), task.fields)
                    )
    found.sort(key=lambda each: (not each.lenient, each.wave, each.item_id))
    with suppress(PermissionError):  # a read-only checkout cannot keep an edited label either
        blind_labels.enter(
            study, step, {item: said[item] for item in compared}, {one.item_id for one in found}
        )
    return OpenLabels(found, len(compared), len(labelled) - len(open_))


def _masked(answer: Answer | None) -> Label | None:
    return answer if answer is None or isinstance(answer, str) else [mask(str(one)) for one in answer]


def _spent(study: StudyFolder, step: Step) -> set[int]:
    return {entry.wave for entry in ledger.entries(study, step) if entry.event == "spent"}
