"""Which columns say that rows belong together, so that the intervals are clustered by them."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from judgekit.analysis.sample import Sample
from judgekit.answers import spelling
from judgekit.frames import columns
from judgekit.messages import Message
from judgekit.stats.designs import crossed
from judgekit.stats.engine import Codes, Mask

NONE = "none"
"""As the option `group`, says that the rows are independent."""
ARMS = 3
"""A column with no more values than this holds a constant, a flag or experimental arms, and no sample."""
NO_GROUP = frozenset({*spelling.PLACEHOLDERS, "?", "unknown", "anonymous"})
"""The cells that name no group, in a column that is only assumed to hold groups."""

_NUMBERED = r" ?(id|uuid|key|no|num|number|idx|index|name)"
_GROUPS = re.compile(
    r"(session|conversation|conv|convo|dialog|dialogue|chat|thread|episode|trajectory|trace|transcript"
    rf"|group|cluster|document|doc)({_NUMBERED})?"
    r"|(task|problem|prompt|question|query|article|user|patient|customer) ?(id|uuid)"
)
_TEXTS = ("text", "input", "output", "prompt", "response", "answer", "completion", "question", "claim")
_ALIKE = 0.25  # a κ between rows of one id: copies have nearly 1, and unrelated rows nearly 0
_FEW_TEXTS = 12  # a column with no more distinct cells holds classes, whatever its name


def named(frame: pd.DataFrame, given: object) -> str | None:
    """Return the column that the option `group` names, if it names one."""
    if given is None or given is False or (given == NONE and NONE not in frame.columns):
        return None
    return columns.column(frame, given)  # type: ignore[arg-type]


def groups(frame: pd.DataFrame, besides: Iterable[str] = ()) -> dict[str, Codes]:
    """Read the columns that are named as groups are, but not those `besides`, which are studied."""
    return _repeating(frame, _GROUPS, besides, np.ones(len(frame), bool))


def repeated_ids(
    frame: pd.DataFrame, among: Mask, besides: Iterable[str] = (), content: Codes | None = None
) -> dict[str, Codes]:
    """Read the columns of ids that rows `among` these share: copies of an item are no further evidence.

    Beside groups, an id may only count the rows of each. Give the rows' `content` to tell the two apart.
    """
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    if levels and len(set(levels)) == len(levels):
        frame = frame.reset_index(levels)
    found = _repeating(frame, columns.IDS, besides, among)
    return {name: ids for name, ids in found.items() if content is None or _alike(ids[among], content[among])}


def _alike(ids: Codes, content: Codes) -> bool:
    """Tell whether the rows that share an id share their content too, well beyond chance."""

    def pairs(codes: Codes) -> float:
        sizes = np.bincount(crossed(None, codes)).astype(float)
        return float(sizes @ (sizes - 1))

    ids, content = ids[ids >= 0], crossed(None, content[ids >= 0] + 1)
    chance = pairs(content) / (len(ids) * (len(ids) - 1))
    return pairs(crossed(ids, content)) / pairs(ids) >= chance + _ALIKE * (1 - chance)


def is_named(name: object, names: re.Pattern[str]) -> bool:
    """Match a column's name in any spelling, or its end where it is a path such as `metadata.session_id`."""
    *path, last = str(name).split(".")
    # Only an end that says what it numbers stands alone: `model.id` is no item's id.
    endings = [last] if not path or spelling.key(last) not in ("id", "uid", "uuid", "idx") else []
    return any(names.fullmatch(spelling.key(one)) for one in (*endings, " ".join([*path[-1:], last])))


def _repeating(
    frame: pd.DataFrame, names: re.Pattern[str], besides: Iterable[str], among: Mask
) -> dict[str, Codes]:
    """Code the columns with these names in which a value repeats `among` the rows, and which hold no arms."""
    found, left_out = {}, {*map(spelling.key, besides), *map(spelling.key, frame.attrs.get("repeated", ()))}
    for name in frame.columns[~frame.columns.duplicated(keep=False)]:
        if not is_named(name, names) or spelling.key(name) in left_out:
            continue
        if not _repeats(columns.factorize(frame[name][among]).codes):
            continue
        codes, values = columns.categories(frame, name)
        is_group = np.array([value.casefold() not in NO_GROUP for value in values], bool)
        codes = np.where(np.append(is_group, False)[codes], codes, -1)
        too_few = 1 if name == columns.first(frame, *columns.KEYS) else ARMS
        if is_group.sum() > too_few and _repeats(codes[among]):
            found[name] = codes
    return found


def _repeats(codes: Codes) -> bool:
    return bool(np.bincount(codes + 1)[1:].max(initial=0) > 1)


def nests(inner: Codes, outer: Codes) -> bool:
    """Tell whether the rows that share an `inner` cluster always share an `outer` one."""
    shared = (inner >= 0) & (np.bincount(inner + 1)[inner + 1] > 1)
    one_of_each = np.full(len(inner) and int(inner.max()) + 1, -1)
    one_of_each[inner[shared]] = outer[shared]
    return bool(((one_of_each[inner[shared]] == outer[shared]) & (outer[shared] >= 0)).all())


def outermost(found: Mapping[str, Codes]) -> dict[str, Codes]:
    """Drop each column whose clusters lie within another's. Those left are crossed, the coarsest first."""

    def size(name: str) -> int:
        sizes = np.bincount(found[name] + 1, minlength=1)
        return int(sizes[0] + np.count_nonzero(sizes[1:]))

    kept: dict[str, Codes] = {}
    for name in sorted(found, key=size):
        if not any(nests(found[name], outer) for outer in kept.values()):
            kept[name] = found[name]
    return kept


def with_ways(sample: Sample, ways: Mapping[str, Codes]) -> Sample:
    """Cluster a sample by each of these columns, and name them in its design."""
    if not ways:
        return sample
    first, *others = ways
    description = Message("notes.clustered", design=sample.design.description, columns=[*ways])
    crossing = {name: ways[name] for name in others}
    return replace(
        sample, design=replace(sample.design, group=ways[first], crossing=crossing, description=description)
    )


def copies(frame: pd.DataFrame, answered: Mask, certain: bool) -> Codes | None:
    """Give one code to the labelled rows that are equal in every cell, if some are.

    Rows that hold only classes are often equal by chance, so they need a text, unless copies are `certain`.
    """
    name = columns.first(frame, *columns.KEYS)
    if name and frame[name].ndim == 1 and not _repeats(columns.factorize(frame[name][answered]).codes + 1):
        return None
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
