"""Auxiliary variables for prediction-powered inference: columns that are known on every row."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pandas as pd

from judgekit.analysis.design import Categories
from judgekit.answers import spelling
from judgekit.stats.engine import Codes, Mask, Values

Feature = Callable[[], Values]

_CLASSES = 30  # a column with more distinct words is text, and no signal


def features(column: Categories, labelled: Mask, count: Values | None) -> Sequence[Feature]:
    """Make predictors of a column: its numbers and a flag for their gaps, or a flag for each class."""
    codes, distinct = column
    # A column that was filled in mainly for the labelled rows says nothing of the pool.
    keys = [spelling.key(cell) for cell in distinct] if len(distinct) <= _CLASSES else []
    empty = np.isin(codes, [-1, *(code for code, key in enumerate(keys) if not key)])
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


def _take(values: Values, codes: Codes) -> Values:
    taken: Values = values[codes]
    return taken
