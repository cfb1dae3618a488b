"""Whole numbers, and words such as poor, fair and good, which may be grades or classes."""

from dataclasses import replace

import pandas as pd

from judgekit.analysis.sample import Sample
from judgekit.analysis.validation import assess_all
from judgekit.answers import spelling
from judgekit.answers.scale import OrdinalScale
from judgekit.frames.columns import refuse
from judgekit.messages import Message, option


def as_classes(frame: pd.DataFrame, sample: Sample) -> Sample:
    """Keep labels such as 4, "4 - good" and "good" as classes only if grades would decide alike."""
    answer = sample.answer
    counted = [spelling.opening(one).key for one in answer.classes if one not in answer.exclude]
    in_words = spelling.as_grades(counted) == counted
    if answer.ordered or len(counted) < 3 or not (in_words or spelling.numeric(counted)):
        return sample
    what = "words grades, or" if in_words else "numbers grades, or codes of"
    order = f" with {option('labels', ','.join(counted))}" if in_words else ""
    if any(sample.paired(judge) for judge in sample.judges):
        graded = replace(sample, answer=OrdinalScale(answer.classes, answer.positive, answer.exclude))
        for classes, grades in zip(assess_all(sample), assess_all(graded), strict=True):
            if classes.status != grades.status:
                refuse(
                    frame,
                    f'are the {what} unordered classes? As grades "{grades.name}" is {grades.status}, '
                    f"and as classes {classes.status}. Add {option('scale', 'ordinal')}{order} if "
                    f"a near miss is better than a far one, and otherwise {option('scale', 'nominal')}.",
                )
    return sample if in_words else replace(sample, notes=[*sample.notes, Message("notes.whole_numbers")])
