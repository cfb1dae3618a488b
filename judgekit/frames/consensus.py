"""One label an item, from one rater or several."""

from dataclasses import replace

import numpy as np
import pandas as pd

from judgekit.answers import spelling
from judgekit.frames.coding import MISSING, SKIP, Coded
from judgekit.frames.columns import Codes
from judgekit.stats import raters
from judgekit.stats.engine import Index

RULES = {
    "nominal": "the label that most raters gave; a tie counts as a skip",
    "ordinal": "the raters' median, or of two middle grades, the lower and the upper in turn",
    "interval": "the raters' mean",
}


def agreed(coded: Coded) -> tuple[Coded, Codes, int]:
    """The table (whose scale gains any new means), each row's label, MISSING or SKIP, and the number of ties.

    The table's own consensus stands wherever it has one, and the raters' fills its gaps.
    """
    columns = list(coded.raters.values())
    if coded.consensus is None and len(columns) < 2:
        return coded, columns[0] if columns else np.full(len(coded.frame), MISSING, np.int32), 0
    label = (
        np.full(len(coded.frame), MISSING, np.int32) if coded.consensus is None else coded.consensus.copy()
    )
    rows = np.flatnonzero((label == MISSING) & np.logical_or.reduce([one != MISSING for one in columns]))
    given = np.stack([one[rows] for one in columns])
    tied = np.zeros(len(rows), bool)
    if coded.scale == "nominal":
        found, tied = raters.plurality(given, len(coded.labels))
    else:
        out = np.isin(given, coded.excluded)
        graded = np.where(out, MISSING, given)
        found, upper = raters.middles(graded)
        if coded.scale == "ordinal" and (split := np.flatnonzero(found != upper)).size:
            # Always taking the lower would pull the people's mean down, and make a fair judge look lenient.
            turn = split[_in_order(coded, rows[split], found[split], upper[split])[1::2]]
            found[turn] = upper[turn]
        if coded.scale == "interval" and (known := found >= 0).any():
            sums = np.where(graded >= 0, coded.values[np.maximum(graded, 0)], 0).sum(0)
            coded, recode, found[known] = _with_values(coded, sums[known] / (graded >= 0).sum(0)[known])
            label, given = recode[label], recode[given]
        found = np.where(out.sum(0) > (graded >= 0).sum(0), np.where(out, given, MISSING).max(0), found)
    label[rows] = np.where(found >= 0, found, SKIP)
    return coded, label, int(tied.sum())


def _in_order(coded: Coded, rows: Index, lower: Index, upper: Index) -> Index:
    """An order of the rows that puts like ones side by side, and does not depend on the table's own."""
    others = coded.frame.iloc[rows].drop(columns=[*coded.raters, *coded.judges])
    lots = pd.util.hash_pandas_object(others.astype(str).assign(jk_lot=0), index=False).to_numpy()
    return np.lexsort((lots, *(codes[rows] for codes in coded.judges.values()), upper, lower))


def _with_values(coded: Coded, means: np.ndarray) -> tuple[Coded, Codes, Codes]:
    """The table on a scale that also holds the means; the new code of each old one; and the means' codes."""
    kept = np.setdiff1d(np.arange(len(coded.labels)), coded.excluded)
    values, place = np.unique(np.append(coded.values[kept], means.round(12)), return_inverse=True)
    recode = np.append(np.zeros(len(coded.labels)), [SKIP, MISSING]).astype(np.int32)
    recode[kept], recode[list(coded.excluded)] = (
        place[: len(kept)],
        len(values) + np.arange(len(coded.excluded)),
    )
    names = dict(zip(recode.tolist(), coded.labels, strict=False))
    values = np.append(values, np.full(len(coded.excluded), values[0]))
    wider = replace(
        coded,
        labels=tuple(names.get(code) or spelling.key(value) for code, value in enumerate(values.tolist())),
        values=values,
        positive=None if coded.positive is None else int(recode[coded.positive]),
        excluded=tuple(recode[list(coded.excluded)].tolist()),
        raters={name: recode[codes] for name, codes in coded.raters.items()},
        consensus=None if coded.consensus is None else recode[coded.consensus],
        judges={name: recode[codes] for name, codes in coded.judges.items()},
    )
    return wider, recode, place[len(kept) :].astype(np.int32)
