"""For a table that does not say how it was sampled: the columns on which its labelled rows stand out."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from judgekit.answers import spelling
from judgekit.frames import columns
from judgekit.stats.designs import FEW, crossed
from judgekit.stats.engine import Codes, Mask, Values
from judgekit.stats.imbalance import FALSE_ALARMS, bunched, imbalance, unreached

_LEVELS = 30  # with more, numbers and dates are cut into bands, and words are taken for groups
_BANDS = 6
_KEY = re.compile(r"(^|[\W_])(ids?|idx|index|key|row|number|no|group|session|cluster)$|^unnamed|^item$|^i$")
_BOOKKEEPING = re.compile(r"label|sampl|annot|review|split|select|gold|rater|rated|drawn|calib|audit|checked")
_DATE = re.compile(r"\d{4}-\d\d")


@dataclass
class Balance:
    """How the labelled rows differ from the others."""

    stratum: Codes | None = None
    """The levels of the columns that differ, crossed."""
    names: list[str] = field(default_factory=list)
    group: str | None = None
    """A column whose groups were labelled whole."""
    unreached: Mask | None = None
    """Rows of a kind that no labelled row is."""
    where: dict[str, list[str]] = field(default_factory=dict)
    """By column, the values that those rows have."""


def examine(
    frame: pd.DataFrame,
    labelled: Mask,
    known: Codes,
    judges: Mapping[str, Codes],
    used: Collection[str],
    count: Values | None,
    group: Codes | None,
) -> Balance:
    """Test the `judges`, and the columns that are not `used`, for imbalance within the `known` strata."""
    found = Balance()
    levels: dict[str, tuple[Codes, list[str] | None]] = {
        name: (codes + 1, None) for name, codes in judges.items()
    }
    for name in frame.columns[~frame.columns.duplicated(keep=False)]:
        read = None if str(name) in used or str(name).startswith("jk_") else _levels(frame, name, labelled)
        if read is None:
            continue
        if len(read[1]) <= _LEVELS + 1:
            levels[name] = read
        elif group is None and bunched(known, read[0], labelled, count):
            found.group, group = name, read[0] - 1
    effect = 1.0
    if group is not None:
        sizes = np.bincount(group[labelled] + 1)
        effect = float((sizes[1:] @ sizes[1:] + sizes[0]) / sizes.sum())

    alarm = FALSE_ALARMS / max(len(levels), 1)
    while levels and len(found.names) < 3:
        tests = {
            name: imbalance(known, codes, labelled, count, effect) for name, (codes, _) in levels.items()
        }
        name = min(tests, key=lambda one: (tests[one][0], -tests[one][1]))
        if tests[name][0] > alarm:
            break
        codes, names = levels.pop(name)
        found.names.append(name)
        found.stratum, known = crossed(found.stratum, codes), crossed(known, codes)
        if names is not None and (empty := unreached(codes, labelled, count, effect)).any():
            found.unreached = empty[codes] if found.unreached is None else found.unreached | empty[codes]
            found.where[name] = [names[at] for at in np.flatnonzero(empty)]
    return found


def as_given(frame: pd.DataFrame, judge: str, verdict: Codes) -> Codes:
    """Return the verdicts before any were merged, since a sample may have been balanced on those."""
    cells, distinct = columns.factorize(frame[judge]) if judge in frame.columns else (verdict, [])
    if not np.count_nonzero(np.bincount(verdict + 1)[1:]) < len(distinct) <= FEW:
        return verdict
    keys = np.unique([spelling.key(cell) for cell in distinct], return_inverse=True)[1]
    return np.where(verdict >= 0, keys[cells], -1)


def _levels(frame: pd.DataFrame, name: str, labelled: Mask) -> tuple[Codes, list[str]] | None:
    """Code a column from zero, which is an empty cell, and name the codes. None if it is no evidence."""
    cells, word = frame[name], str(name).strip().lower()
    seen = [str(cell) for cell in columns.factorize(cells[labelled].dropna())[1][:5000]]
    dated = bool(seen) and all(map(_DATE.match, seen))
    ordered = not _KEY.search(word) and (
        dated or (bool(seen) and all(spelling.number(one) is not None for one in seen))
    )
    if not ordered and len(seen) > max(_LEVELS, 0.95 * min(labelled.sum(), 5000)):
        return None
    if ordered and len(seen) > _LEVELS:
        read = _bands(cells, dated)
    else:
        codes, names = columns.categories(pd.DataFrame({name: cells.array}), name)  # even if it has a twin
        read = _bands(cells, dated) if ordered and len(names) > _LEVELS else (codes + 1, ["empty", *names])
    level, names = read
    inside, outside = (np.bincount(level[rows], minlength=len(names)) for rows in (labelled, ~labelled))
    # Such a column records the labelling itself: a rater's name, a note, a flag for the sample.
    if outside[0] >= 0.95 * outside.sum():
        return None
    flag = _BOOKKEEPING.search(word) or {*map(spelling.key, names[1:_LEVELS])} == {"true", "false"}
    return None if flag and not inside @ outside else read


def _bands(cells: pd.Series, dated: bool) -> tuple[Codes, list[str]]:
    """Cut numbers or dates into bands that hold equal shares of the rows."""
    if dated:
        times = pd.to_datetime(cells, errors="coerce", utc=True, format="ISO8601")
        values = (times - pd.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy(float, na_value=np.nan)
    else:
        values = pd.to_numeric(cells, errors="coerce").to_numpy(float, na_value=np.nan)
    given = np.isfinite(values)
    if not given.any():
        return np.zeros(len(values), np.intp), ["empty"]
    edges = np.unique(np.quantile(values[given], np.linspace(0, 1, _BANDS + 1), method="lower"))
    shown = [
        f"{pd.Timestamp(edge, unit='s'):%Y-%m-%d}" if dated else f"{float(f'{edge:.4g}'):,.12g}"
        for edge in edges
    ]
    level = np.where(given, np.searchsorted(edges[1:-1], values) + 1, 0)
    return level, [
        "empty",
        *(f"{low} to {high}" for low, high in zip(shown, shown[1:] or shown, strict=False)),
    ]
