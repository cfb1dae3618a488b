"""The comparison that a table was drawn for, in a column of its own, so that no option need be repeated."""

from typing import Any

import msgspec
import numpy as np
import pandas as pd

from judgekit.analysis.question import Question
from judgekit.frames import columns
from judgekit.frames.columns import refuse
from judgekit.stats.engine import Codes

COLUMN = "jk_question"
"""Holds the JSON on the drawn rows."""


class Carried(msgspec.Struct, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """What that column holds."""

    compare: str
    pair: str = ""
    outputs: list[str] = []
    of: str | None = None
    question: Question = Question()
    options: dict[str, Any] = {}
    """The table options that say what the labels and the verdicts are."""
    left_out: bool = False
    """Whether some rows needed no label, so that the drawn rows do not stand for the whole table."""

    def cells(self, drawn: np.ndarray) -> "pd.Categorical[str]":
        """Return the column for a table with these rows drawn."""
        return pd.Categorical.from_codes(drawn - 1, pd.Index([msgspec.json.encode(self).decode()]))


def read(frame: pd.DataFrame) -> Carried | None:
    """Return the comparison that the table carries. Stacked tables that differ in it carry none."""
    texts = {str(one) for one in columns.factorize(frame[COLUMN]).names if one} if COLUMN in frame else set()
    try:
        return msgspec.json.decode(texts.pop(), type=Carried) if len(texts) == 1 else None
    except msgspec.DecodeError as error:
        refuse(frame, f'column "{COLUMN}" is damaged ({error}). Restore it from the table that was drawn.')


def prompts(frame: pd.DataFrame, *, has_pool: bool) -> dict[str, Codes]:
    """Read the column whose prompts were drawn whole, and so are clusters."""
    carried = read(frame)
    if carried is None or not carried.pair:
        return {}
    if carried.left_out and not has_pool:
        refuse(
            frame,
            "the rows were drawn for a comparison, which left out the identical and the unpaired answers, so "
            "they do not stand for the others. Give the whole table, with its unlabelled rows.",
        )
    if carried.pair not in frame:
        refuse(frame, f'the rows were drawn by the prompts in "{carried.pair}". Restore that column.')
    return {carried.pair: columns.categories(frame, carried.pair).codes}
