"""Which column says that rows belong together, so that the intervals are clustered by it."""

import re

import numpy as np
import pandas as pd

from judgekit.answers import spelling
from judgekit.frames import columns
from judgekit.stats.engine import Codes, Mask

NONE = "none"
"""As the option `group`, says that the rows are independent."""
ARMS = 3
"""A column such as `group` with no more values than this holds experimental arms, which are no sample."""

_NUMBERED = r" ?(id|uuid|key|no|num|number|idx|index|name)"
_SESSIONS = re.compile(
    r"(session|conversation|conv|convo|dialog|dialogue|chat|thread|episode|trajectory|trace|transcript)"
    rf"({_NUMBERED})?"
)
_GROUPS = re.compile(
    rf"(group|cluster|document|doc)({_NUMBERED})?"
    r"|(task|problem|prompt|question|query|article|user|patient|customer) ?(id|uuid)"
)
_IDS = ("item_id", "id", "example_id", "sample_id", "row_id", "case_id", "uid", "uuid")
_TEXTS = ("text", "input", "output", "prompt", "response", "answer", "completion", "question", "claim")
_FEW_TEXTS = 12  # a column with no more distinct cells holds classes, whatever its name


def grouping(frame: pd.DataFrame, given: object) -> str | None:
    """Return the column that was given, or else the coarsest one named as sessions or groups are."""
    if given is False or (given == NONE and NONE not in frame.columns):
        return None
    if given is not None:
        return columns.column(frame, given)  # type: ignore[arg-type]
    found = {}
    for name in frame.columns[~frame.columns.duplicated(keep=False)]:
        word = spelling.key(name).replace(".", " ")
        is_session = _SESSIONS.fullmatch(word)
        if (is_session or _GROUPS.fullmatch(word)) and name not in frame.attrs.get("repeated", ()):
            sizes = np.bincount(columns.categories(frame, name).codes + 1, minlength=1)
            if sizes[1:].max(initial=0) > 1 and (is_session or len(sizes) - 1 > ARMS):
                found[name] = len(sizes) - 1 + sizes[0]
    return min(found, key=found.__getitem__, default=None)


def repeated_ids(frame: pd.DataFrame, answered: Mask) -> str:
    """Name the column of ids, if labelled rows share one: copies of an item are not further evidence."""
    name = columns.first(frame, *_IDS)
    if not name or frame[name].ndim > 1:
        return ""
    ids = frame[name][answered].dropna()
    ids = ids.astype(str) if ids.dtype == object else ids
    return "" if pd.Index(ids).is_unique or ids.nunique() < 2 else name


def copies(frame: pd.DataFrame, answered: Mask, certain: bool) -> Codes | None:
    """Give one code to the labelled rows that are equal in every cell, if some are.

    Rows that hold only classes are often equal by chance, so they need a text, unless copies are `certain`.
    """
    name = columns.first(frame, *_IDS)
    if not certain and name and frame[name].ndim == 1 and frame[name][answered].notna().all():
        return None  # the ids would have shown them
    rows = frame.loc[answered, ~frame.columns.duplicated()]
    texts = (rows[name].astype(str) for name in rows.columns if spelling.key(name) in _TEXTS)
    has_text = any(one[:1000].nunique() > _FEW_TEXTS and not one.is_unique for one in texts)
    if not (certain or has_text):
        return None
    cells = pd.DataFrame({at: columns.factorize(one).codes for at, (_, one) in enumerate(rows.items())})
    if not cells.duplicated().any():
        return None
    codes = np.full(len(frame), -1)
    codes[answered] = cells.groupby(list(cells)).ngroup()
    return codes
