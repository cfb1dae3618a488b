"""Answers that stand in the log under two names, though one person gave them.

An import refuses such a copy, but only of what its own log holds. Two clones of a study can each import one
sheet, so copies are also looked for whenever the log is read.
"""

from collections import defaultdict
from collections.abc import Iterable
from itertools import combinations
from typing import TYPE_CHECKING

from judgekit.labeling import notes

if TYPE_CHECKING:
    from judgekit.labeling.log import LabelRecord

COPY_EDITS = 0.01
"""The share of its answers in which a copy may differ."""


def is_answer(record: "LabelRecord") -> bool:
    """Tell whether a record is a rater's own vote or "can't tell", which a second rater could repeat."""
    return record.event not in ("skip", "adjudication", "withdrawn")


def find_copies(
    standing: Iterable["LabelRecord"], history: Iterable["LabelRecord"]
) -> set[tuple[str, str, str]]:
    """Return the sheet, rater and item of each answer that repeats another rater's from the same sheet.

    `standing` are the records that would count. A copy stays one after either side has corrected it, so the
    comparison is with the whole `history`.
    """
    sheets: dict[str, dict[str, dict[str, LabelRecord]]] = defaultdict(lambda: defaultdict(dict))
    for record in standing:
        if record.sheet and is_answer(record):
            sheets[record.sheet][record.rater][record.item] = record
    shared = {key: raters for key, raters in sheets.items() if len(raters) > 1}
    said, independent = defaultdict(set), set()
    for record in history:
        if record.sheet in shared and is_answer(record):
            said[record.sheet, record.rater, record.item].add(str(notes.committed(record.label)))
            if record.independent:
                independent.add((record.sheet, record.rater))

    found = set()
    for key, raters in shared.items():
        # Whoever finishes another's sheet has more of its rows, or else imported it later.
        rank = {
            name: (len(own), min(each.time for each in own.values()), name) for name, own in raters.items()
        }
        doubtful = [name for name in raters if (key, name) not in independent]
        for first, second in combinations(sorted(doubtful, key=rank.__getitem__), 2):
            both = raters[first].keys() & raters[second].keys()
            edits = sum(said[key, first, item].isdisjoint(said[key, second, item]) for item in both)
            if edits <= COPY_EDITS * len(both):
                found |= {(key, second, item) for item in both}
    return found
