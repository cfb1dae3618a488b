"""Items that came after a draw inherit its labels only if they are like the items before them."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from judgekit.messages import Message
from judgekit.stats.drift import moved
from judgekit.study.manifests import Manifest
from judgekit.study.pool import ANSWERED_BY, CLUSTER, COHORT, SOURCE

COUNT = "(count)"
"""The column that holds each cell's number of items."""
LEAST = 20
"""The fewest labels that a batch which has moved needs of its own."""
_FEW_GONE = 0.01


@dataclass(frozen=True)
class Drift:
    """A batch of items that has moved away from those before it, and is a stratum of its own from then on."""

    batch: str
    how: Message
    items: int
    labels: int
    top_up: int
    """The further labels that bring it to the density of the rest; zero once it has enough to be judged."""


def batches(
    cells: pd.DataFrame, judges: list[str], labelled: Collection[object]
) -> tuple["pd.Series[str]", dict[str, Message]]:
    """Return each cell's batch, and how each batch that has moved differs from those before it.

    Later items had fewer chances to be drawn, so a cohort that is `labelled` stands for itself, moved or not.
    """
    cohorts = cells[COHORT].to_numpy()
    names, how, batch = dict[int, str](), dict[str, Message](), "batch 1"
    for number, cohort in enumerate(np.unique(cohorts)):
        if number:
            new, old = cells[cohorts == cohort], cells[cohorts < cohort]
            latest = old[old[COHORT].map(names) == batch]
            if difference := _difference(latest, new, judges):
                batch = f"batch {len(how) + 2}"
                how[batch] = difference
        names[cohort] = batch
    for (_, before), (cohort, batch) in pairwise([*names.items()]):
        if batch == before and cohort in labelled:
            names[cohort] += f" since wave {cohort}"
    return cells[COHORT].map(names), how


def weeded(waves: list[Manifest], present: Collection[str], kept: int) -> set[int]:
    """Find the waves that are no longer random: their items were removed, and undrawn ones like them not.

    `present` are the drawn items that are still in the pool, and `kept` counts all that any wave could draw.
    """
    drawn = Counter(item.stratum for wave in waves for item in wave.items)
    gone = [(wave, item.stratum) for wave in waves for item in wave.items if item.id not in present]
    size = {each.name: each.size for wave in reversed(waves) for each in wave.strata}
    expected = sum(size[name] / drawn[name] - 1 for _, name in gone)
    undrawn = sum(wave.new for wave in waves) - kept - len(gone)
    selective = len(gone) > max(2, _FEW_GONE * drawn.total()) and 4 * undrawn < expected
    return {wave.wave for wave, _ in gone if selective}


def drifts(items: "pd.Series[int]", labels: "pd.Series[int]", how: dict[str, Message]) -> list[Drift]:
    """Size the top-up of each batch that has moved, from the items and the answered labels of all batches."""
    found = []
    for batch, difference in how.items():
        size, held = int(items[batch]), int(labels.get(batch, 0))
        others = int(labels.sum()) - held
        even = min(others, -(-others * size // int(items.sum() - size)))
        wanted = min(size, max(LEAST, even)) - held if held < min(size, LEAST) else 0
        found.append(Drift(batch, difference, size, held, wanted))
    return found


def _difference(old: pd.DataFrame, new: pd.DataFrame, judges: list[str]) -> Message | None:
    for column in (ANSWERED_BY, SOURCE):
        if unseen := sorted(set(new[column]) - set(old[column]) - {""}):
            return Message("study.new_source" if column == SOURCE else "study.new_model", name=unseen[0])
    clustered = bool(old[CLUSTER].notna().any())
    for column in (*judges, SOURCE):
        before, after = (_by_cluster(part, column) for part in (old, new))
        before, after = before.align(after, axis=1, fill_value=0)
        shifted = before.columns[moved(before.to_numpy(float), after.to_numpy(float), clustered=clustered)]
        if len(shifted):
            was, now = (part[shifted[0]].sum() / part.to_numpy().sum() for part in (before, after))
            return Message("study.share_moved", name=shifted[0] or "none", was=float(was), now=float(now))
    return None


def _by_cluster(cells: pd.DataFrame, column: str) -> pd.DataFrame:
    keys = [cells[CLUSTER].fillna(-1), cells[column].fillna("")]
    return cells[COUNT].groupby(keys).sum().unstack(fill_value=0)
