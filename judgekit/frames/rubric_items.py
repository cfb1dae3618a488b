"""The items of a long rubric table, which has a row for each item and criterion."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from judgekit.answers.spelling import key
from judgekit.frames import clusters, columns, criteria
from judgekit.frames.criteria import Criterion
from judgekit.frames.long import ITEMS
from judgekit.stats.designs import crossed
from judgekit.stats.engine import Index

_TEXTS = ("input", "prompt", "question", "output", "response", "answer", "text")


def key_columns(frame: pd.DataFrame, id: str | None) -> list[str]:
    """Name the columns that the rows of one item share: its id, or else its group and its texts."""
    criterion = criteria.column(frame)
    own = columns.categories(frame, criterion).codes

    def is_shared(name: str) -> bool:
        codes = columns.factorize(frame[name]).codes
        return name != criterion and crossed(codes, own).max() > crossed(None, codes).max()

    named = [columns.column(frame, id)] if id else [columns.first(frame, one) for one in ITEMS]
    found = [*filter(is_shared, filter(None, named))][:1]
    texts = (name for name in frame.columns if key(name) in _TEXTS and is_shared(name))
    return [*(found or [*clusters.groups(frame), *texts]), *filter(None, [columns.first(frame, "system")])]


def numbered(frame: pd.DataFrame, keys: Sequence[str], found: Sequence[Criterion]) -> Index:
    """Give each row its item's number. Rows whose `keys` repeat within a criterion pair up in their order.

    A draw is valid however the rows are paired: the pairing only saves the raters' reading.
    """
    alike = np.zeros(len(frame), np.intp)
    for name in (*keys, *frame.columns.intersection(["jk_stratum", "jk_wave"])):
        alike = crossed(alike, columns.factorize(frame[name]).codes)
    turn = np.zeros(len(frame), np.intp)
    for one in found:
        turn[one.rows] = pd.Series(alike[one.rows]).groupby(alike[one.rows]).cumcount()
    return crossed(alike, turn)


def widened(frame: pd.DataFrame, id: str | None = None) -> pd.DataFrame:
    """Return a rubric's table with a row for each item, in which `judge` has become `judge_CRITERION`.

    So does every column of answers, and any other that differs between an item's rows.
    """
    found = criteria.find(frame, {})
    if not found or found[0].rows is None:
        return frame
    keys, criterion = key_columns(frame, id), criteria.column(frame)
    if not keys or frame.duplicated([*keys, criterion]).any():
        columns.refuse(
            frame,
            'a rubric needs one row for each item and criterion. Give the rows of each item one "item_id".',
        )
    item, rest = numbered(frame, keys, found), frame.drop(columns=criterion)
    answers = {name for role in ("human", "judge") for name in columns.named(frame, role)}
    cells = pd.DataFrame({name: columns.factorize(rest[name]).codes for name in rest.columns})
    differs = cells.where(cells >= 0).groupby(item).nunique().max() > 1
    own = [name for name in rest.columns if name in answers or differs[name]]
    parts = [rest[own].iloc[one.rows].set_axis(item[one.rows]).add_suffix(f"_{one.name}") for one in found]  # type: ignore[index]
    wide = pd.concat([rest.drop(columns=own).groupby(item).first(), *parts], axis=1).reset_index(drop=True)
    wide.attrs = frame.attrs
    return wide
