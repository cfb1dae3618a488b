"""What an empty label stands for: a row that nobody has labelled, or one that the question does not fit."""

import re

import numpy as np
import pandas as pd

from judgekit.answers.spelling import key
from judgekit.errors import InputError, suggest
from judgekit.frames import columns
from judgekit.frames.cells import LabelCells
from judgekit.frames.options import TableOptions
from judgekit.messages import Message, option
from judgekit.stats.engine import Mask

NOT_APPLICABLE = "not applicable"
SEEN = "jk_seen"
"""In two joined tables, marks the rows that the labels' table has."""

_MEANINGS = ("unlabelled", "not-applicable")
_SAYS_SO = re.compile(r"(not applicable|inapplicable|n/a|(does not|doesn't) apply)\b")
_NOTES = re.compile(r"(human|rater|annotator|label|reviewer)\b.*\b(notes?|comments?|remarks?|reason)")
_SEVERAL = 5  # fewer empty labels are stray gaps, and no reason to ask
_SOME = 0.1  # of the empty labels


def settle(cells: LabelCells, options: TableOptions) -> list[str]:
    """Label the rows that are declared not applicable, and return that label, which is to be excluded."""
    declared = options.get("empty")
    if declared is not None and key(declared) not in (*map(key, _MEANINGS), "unlabeled"):
        raise InputError(f"{option('empty', declared)} is unknown. {suggest(str(declared), _MEANINGS)}")
    if not cells.used(cells.humans) or not (cells.frame.shape[1] > len(cells.all) or declared):
        return []
    blank = ~np.logical_or.reduce([one.where(set(one.keys) - {""}) for one in cells.humans])
    frame, drawn = cells.frame, cells.drawn
    if declared is None and not (drawn.any() or options.keys() & {"selected_on", "weight"}):
        _ask(frame.drop(columns=[one.name for one in cells.all]), blank)
    if key(declared) != NOT_APPLICABLE:
        return []
    seen = (
        drawn if drawn.any() else columns.flags(frame, SEEN) if SEEN in frame else np.ones(len(frame), bool)
    )
    rows = blank & seen
    for one in cells.all:
        one.rename({"n/a": NOT_APPLICABLE})
    cells.humans[0].fill(rows, NOT_APPLICABLE)
    for one in [] if drawn.any() else cells.judges:  # no verdict is missing where none is called for
        one.fill(rows & ~one.where(one.used()), NOT_APPLICABLE)
    cells.shown[NOT_APPLICABLE] = NOT_APPLICABLE
    cells.notes.append(Message("notes.not_applicable"))
    return [NOT_APPLICABLE]


def _ask(others: pd.DataFrame, blank: Mask) -> None:
    """Refuse to take the rows without a label for a pool, if a remark shows that people have seen them."""
    rows = [np.flatnonzero(among)[:1000] for among in (blank, ~blank)]
    for name, cells in others.items() if blank.sum() >= _SEVERAL else ():
        texts = [
            cells.iloc[some].map(lambda cell: key(cell[:40]) if isinstance(cell, str) else "")
            for some in rows
        ]
        without, beside = (np.mean([bool(_SAYS_SO.match(one)) for one in some]) for some in texts)
        remarked = _NOTES.fullmatch(key(name)) and np.mean([one not in ("", "na") for one in texts[0]]) > 0.5
        if remarked or (without >= _SOME and beside < without / 4):
            columns.refuse(
                others,
                f'{blank.sum():,} labels are empty, and column "{name}" has remarks on those rows. '
                f"If an empty label means not applicable, add {option('empty', 'not-applicable')}; if nobody "
                f"has labelled them, {option('empty', 'unlabelled')}. If it means both, write n/a as the "
                f"label where it applies, and add {option('exclude', 'n/a')} too.",
            )
