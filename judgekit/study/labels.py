"""A study's labels: its steps' queues, and what the committed files alone say of their labelling."""

import re
from collections.abc import Sequence
from functools import cache, partial

from judgekit.errors import InputError
from judgekit.items import Item
from judgekit.judging.step import Step, models
from judgekit.labeling.log import LabelLog, LabelRecord, Resolved
from judgekit.labeling.queue import Queue, together
from judgekit.labeling.results import LabelingProgress, tally
from judgekit.labeling.task import codebook_hash
from judgekit.messages import command, option
from judgekit.study import blind_labels, ledger, looks, pool, step_items
from judgekit.study.folder import ROWS, StudyFolder


def labels_of(study: StudyFolder, step: Step) -> tuple[dict[str, Resolved], list[str]]:
    """Return what counts of each item's labels, and the lines of the log that could not be read."""
    log, shown = LabelLog(study.annotation(step)), _shown(study, step)
    records, later = blind_labels.as_before_view(log, ledger.entries(study, step), shown)
    resolved = _resolve(study, step, shown, records)
    for item, labels in later.items():
        resolved[item].left_out[blind_labels.AFTER_VIEW] = labels
    return resolved, log.damage


def _shown(study: StudyFolder, step: Step) -> dict[str, str]:
    summary = pool.summary(study, step)
    return {row.id: row.shown for row in summary.drawn if row.shown} if summary else {}


def _resolve(
    study: StudyFolder, step: Step, shown: dict[str, str], records: list[LabelRecord] | None = None
) -> dict[str, Resolved]:
    return LabelLog(study.annotation(step)).resolve(
        sources=study.settings.label_sources,
        codebook=codebook_hash(step, study.codebook(step)),
        shown=shown,
        merge=step.merge,
        records=records,
    )


def progress_of(study: StudyFolder, step: Step) -> LabelingProgress:
    """Count how far the labelling of the step's drawn items has come, as the raters' queue has it."""
    drawn = {item.id: item.raters for manifest in study.waves(step) for item in manifest.items}
    resolved = _resolve(study, step, _shown(study, step))
    unanswered = {item for item in drawn if item not in resolved or resolved[item].state == "open"}
    unserved = unanswered & _void(study, step) if unanswered else set()
    return tally({item: raters for item, raters in drawn.items() if item not in unserved}, resolved)


def _void(study: StudyFolder, step: Step) -> set[str]:
    """Find the drawn items whose labels could not count. Until a new judge has run, none is known."""
    from judgekit.study.decisions import not_ready
    from judgekit.study.record import StepRecord

    summary = pool.summary(study, step)
    if not summary or not_ready(study, step, summary, len(study.waves(step))):
        return set()
    return StepRecord(study, step, summary).void


def shared_sample(study: StudyFolder, step: Step) -> list[Step]:
    """List the criteria that have drawn the same items as this one. One that was added later has its own."""

    def drawn(one: Step) -> list[list[str]]:
        return [[item.id for item in wave.items] for wave in study.waves(one)]

    own = step.rubric and drawn(step)
    return [one for one in study.criteria(step.rubric) if drawn(one) == own] or [step]


def drawn_together(study: StudyFolder, steps: Sequence[Step]) -> dict[str, list[Step]]:
    """Group the steps that share a sample, each group under its rubric's name or else under its own."""
    groups: dict[str, list[Step]] = {}
    left = list(steps)
    while left:
        sharing = shared_sample(study, left[0])
        whole = len(sharing) == len(study.criteria(left[0].rubric))
        name = left[0].rubric if whole else ", ".join(one.name for one in sharing)
        groups[name] = [step for step in left if step in sharing]
        left = [step for step in left if step not in sharing]
    return groups


def queues(
    study: StudyFolder, name: str | None = None, part: str = "1/1", adjudicate: bool = False
) -> list[Queue]:
    """Return the queue of the named step, or of every step that has a sample. `part` is as in "2/3"."""
    numbers = re.fullmatch(r"(\d{1,4})/(\d{1,4})", str(part))
    if not numbers or not 1 <= int(numbers[1]) <= int(numbers[2]):
        raise InputError(f"{option('part', part)}: write it as 2/3 for the second of three parts.")
    steps = [step for step in study.labelled_steps(name) if study.waves(step)]
    if not steps:
        raise InputError(f"Nothing has been drawn for {name or 'labelling'} yet. Run `{command('sample')}`.")
    for step in steps:
        looks.enter_settings(study, step)
    screens = {step.name: name for name, group in drawn_together(study, steps).items() for step in group}
    return [
        Queue(
            step,
            study.codebook(step),
            cache(partial(step_items.tasks, study, step)),
            LabelLog(study.annotation(step)),
            study.settings.label_sources,
            pinned=step.items == ROWS,
            part=(int(numbers[1]), int(numbers[2])),
            adjudicate=adjudicate,
            screen=screens[step.name],
            void=cache(partial(_void, study, step)),
        )
        for step in steps
    ]


def screens(study: StudyFolder, name: str | None = None) -> list[Queue]:
    """Return a queue for each project on a server. A criterion is served with the rest of its rubric."""
    declared = study.steps[name].declared_as if name and name in study.steps else name
    return together(queues(study, declared))


def items_with_labels(study: StudyFolder, queue: Queue, column: str) -> list[Item]:
    """Return the drawn items with all of their columns, unless `column` is one that the judge depends on."""
    step = queue.step
    if column in (*step.show, *step.more) or f"column:{column}" in (*models(step), *study.running(step)):
        raise InputError(f'"{column}" is what {step.name} judges by, so it cannot also check it.')
    located = [study.store.locate(step.items, item) for item in queue.tasks]
    return [item for _, item in filter(None, located)]
