"""How a step's pool has changed since its waves were drawn: batches that came, and drawn items that left."""

from collections import Counter
from collections.abc import Collection

import numpy as np
import pandas as pd

from judgekit.study.manifests import Manifest
from judgekit.study.pool import ANSWERED_BY, COHORT, SOURCE

COUNT = "(count)"
"""The column that holds each cell's number of items."""
_FEW_GONE = 0.01


def batches(cells: pd.DataFrame) -> list[str]:
    """Name each cell's batch: the items that were first open to the same wave."""
    return [f"batch {code + 1}" for code in np.unique(cells[COHORT], return_inverse=True)[1]]


def newcomers(cells: pd.DataFrame) -> list[str]:
    """List the sources and the answering models that only the latest batch has."""
    latest = cells[COHORT] == cells[COHORT].max()
    found = (set(cells[name][latest]) - set(cells[name][~latest]) for name in (ANSWERED_BY, SOURCE))
    return sorted(set().union(*found) - {""})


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
