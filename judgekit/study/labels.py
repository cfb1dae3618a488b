"""A step's labels and the progress of its labelling, from the committed files alone."""

from judgekit.judging.step import Step
from judgekit.labeling.log import LabelLog, Resolved
from judgekit.labeling.progress import LabelingProgress, progress
from judgekit.labeling.task import codebook_hash
from judgekit.study import pool
from judgekit.study.folder import StudyFolder


def labels_of(study: StudyFolder, step: Step) -> tuple[dict[str, Resolved], list[str]]:
    """What the labels of each item come to, and the lines of the log that could not be read."""
    log, summary = LabelLog(study.annotation(step)), pool.summary(study, step)
    resolved = log.resolve(
        sources=study.settings.label_sources,
        codebook=codebook_hash(step, study.codebook(step)),
        shown={row.id: row.shown for row in summary.drawn if row.shown} if summary else None,
    )
    return resolved, log.damage


def progress_of(study: StudyFolder, step: Step) -> LabelingProgress:
    drawn = {item.id: item.raters for manifest in study.waves(step) for item in manifest.items}
    return progress(drawn, labels_of(study, step)[0])
