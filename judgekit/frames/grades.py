"""Whole numbers, which may be grades or the codes of classes."""

from dataclasses import replace

import pandas as pd

from judgekit.analysis.sample import Sample
from judgekit.analysis.validation import assess_all
from judgekit.answers import spelling
from judgekit.answers.scale import OrdinalScale
from judgekit.frames.columns import refuse
from judgekit.messages import Message, option


def as_classes(frame: pd.DataFrame, sample: Sample) -> Sample:
    """Keep numbers, bare or as in "4 - good", as classes only if grades would give the same decisions."""
    answer = sample.answer
    counted = [spelling.opening(one).key for one in answer.classes if one not in answer.exclude]
    if answer.ordered or len(counted) < 3 or not spelling.numeric(counted):
        return sample
    if any(sample.paired(judge) for judge in sample.judges):
        graded = replace(sample, answer=OrdinalScale(answer.classes, answer.positive, answer.exclude))
        for classes, grades in zip(assess_all(sample), assess_all(graded), strict=True):
            if classes.status != grades.status:
                refuse(
                    frame,
                    f'are the numbers grades, or codes of unordered classes? As grades "{grades.name}" is '
                    f"{grades.status}, and as classes {classes.status}. Add {option('scale', 'ordinal')} if "
                    f"a near miss is better than a far one, and otherwise {option('scale', 'nominal')}.",
                )
    return replace(sample, notes=[*sample.notes, Message("notes.whole_numbers")])
