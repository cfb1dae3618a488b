"""Columns of a table as a second signal: numbers that are known on every row."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pandas as pd

from judgekit.answers import spelling
from judgekit.frames import columns
from judgekit.frames.coding import Coded
from judgekit.stats.engine import Index, Values
from judgekit.stats.imbalance import Mask

Feature = Callable[[], Values]

_CLASSES = 30  # a column with more distinct words is text, and no signal


def beside(coded: Coded) -> list[str]:
    """The table's judge… and score… columns."""
    named = [*coded.judges, *columns.named(coded.frame, "judge"), *coded.scores]
    return [name for name in dict.fromkeys(named) if name not in coded.raters]


def features(
    frame: pd.DataFrame, name: str, labelled: Mask, rows: Index | None, count: Values | None
) -> Sequence[Feature]:
    """Of some `rows`, or all: numbers as they are, with a flag for their gaps; classes as a flag for each."""
    codes, distinct = columns.factorize(frame[columns.column(frame, name)])
    codes = codes if rows is None else codes[rows]
    # A column that was filled in mainly for the labelled rows says nothing of the pool.
    empty = np.append(
        [not spelling.key(cell) for cell in distinct]
        if len(distinct) <= _CLASSES
        else np.zeros(len(distinct)),
        1,
    )[codes]
    seen, n = empty[labelled].mean(), labelled.sum()
    if np.average(empty, weights=count) > seen + 3 * np.sqrt((seen + 1 / n) / n):
        return []
    if len(distinct) > _CLASSES:
        values = pd.to_numeric(pd.Series(distinct, dtype=object), errors="coerce").to_numpy(
            float, na_value=np.nan
        )
        if np.isfinite(values).mean() < 0.9:
            return []
    else:
        keys = [spelling.key(cell) for cell in distinct]
        numbers = [spelling.number(key) for key in keys if key]
        if len(numbers) <= 2 or None in numbers:
            classes = np.array([*keys, ""])
            return [partial(_take, (classes == one) * 1.0, codes) for one in sorted(set(keys) - {""})]
        values = np.array([spelling.number(key) for key in keys], dtype=float)
    gaps = ~np.isfinite(values := np.append(values, np.nan))
    return [
        partial(_take, np.where(gaps, values[~gaps].mean(), values), codes),
        partial(_take, gaps * 1.0, codes),
    ]


def _take(values: Values, codes: Index) -> Values:
    taken: Values = values[codes]
    return taken
