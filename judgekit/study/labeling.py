"""A study's queues of labelling."""

from functools import partial

from judgekit.errors import InputError
from judgekit.judging.step import Step
from judgekit.labeling.log import LabelLog
from judgekit.labeling.queue import Queue
from judgekit.study.folder import ROWS, StudyFolder


def queue_of(study: StudyFolder, step: Step, part: tuple[int, int] = (1, 1)) -> Queue:
    return Queue(
        step,
        study.codebook(step),
        partial(study.tasks, step),
        LabelLog(study.annotation(step)),
        study.settings.label_sources,
        pinned=step.items == ROWS,
        part=part,
    )


def queues(study: StudyFolder, name: str | None = None, part: tuple[int, int] = (1, 1)) -> list[Queue]:
    """The queue of the named step, or of every step that has a sample."""
    steps = [step for step in study.labelled_steps(name) if study.waves(step)]
    if not steps:
        raise InputError(f"Nothing has been drawn for {name or 'labelling'} yet. Run `judgekit sample`.")
    return [queue_of(study, step, part) for step in steps]


def carry_over(study: StudyFolder, name: str | None) -> dict[str, int]:
    """Count again the labels that were made under an earlier codebook, or on an earlier text of the item."""
    counts = {}
    with study.lock():
        for queue in queues(study, name):
            marked = {
                item
                for item, said in queue.resolve().items()
                if item in queue.tasks and said.left_out.keys() & {"old_codebook", "other_text"}
            }
            old = [
                record
                for record in queue.log.present()
                if record.item in marked and record.event != "withdrawn"
            ]
            pairs = {(record.codebook, queue.hash) for record in old}
            pairs |= {(record.shown, queue.tasks[record.item].shown) for record in old if queue.pinned}
            if changed := sorted(pair for pair in pairs if pair[0] != pair[1]):
                queue.log.carry_over(changed)
            counts[queue.step.name] = len(marked)
    return counts
