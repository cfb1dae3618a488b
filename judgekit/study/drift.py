"""How a step's pool has changed since its waves were drawn: batches that came, and drawn items that left."""

from collections import Counter
from collections.abc import Collection

import numpy as np
import pandas as pd
import scipy  # loads `special` on first use

from judgekit.study.manifests import DrawnItem, Manifest
from judgekit.study.pool import ANSWERED_BY, COHORT, SOURCE

COUNT = "(count)"
"""The column that holds each cell's number of items."""
_FEW_GONE = 0.01
_FALSE_ALARMS = 0.001  # of the test that sets a wave aside
_PICKED = 0.05  # of the test that only makes the gate allow for the items that left


def batches(cells: pd.DataFrame) -> list[str]:
    """Name each cell's batch: the items that were first open to the same wave."""
    return [f"batch {code + 1}" for code in np.unique(cells[COHORT], return_inverse=True)[1]]


def newcomers(cells: pd.DataFrame) -> list[str]:
    """List the sources and the answering models that only the latest batch has."""
    latest = cells[COHORT] == cells[COHORT].max()
    found = (set(cells[name][latest]) - set(cells[name][~latest]) for name in (ANSWERED_BY, SOURCE))
    return sorted(set().union(*found) - {""})


class Losses:
    """The drawn items that have left the pool, held against the undrawn ones that left with them.

    `present` are the drawn items that are still in the pool, and `kept` counts all that any wave could draw.
    """

    def __init__(self, waves: list[Manifest], present: Collection[str], kept: int) -> None:
        drawn = Counter(item.stratum for wave in waves for item in wave.items)
        size = {each.name: each.size for wave in reversed(waves) for each in wave.strata}
        self.present, self.drawn = present, drawn.total()
        self.gone = [(wave, item) for wave in waves for item in wave.items if item.id not in present]
        self.undrawn = sum(wave.new for wave in waves) - kept - len(self.gone)
        self.expected = sum(size[item.stratum] / drawn[item.stratum] - 1 for _, item in self.gone)
        """The undrawn items that would have left too, had the items been removed without regard to labels."""

    @property
    def selective(self) -> bool:
        """Whether far fewer undrawn items have left than that."""
        gone = len(self.gone)
        if not gone or 4 * self.undrawn < self.expected:
            return bool(gone)
        chance = gone / (gone + max(self.expected, 0))
        return bool(scipy.special.bdtrc(gone - 1, gone + max(self.undrawn, 0), chance) < _FALSE_ALARMS)

    @property
    def weeded(self) -> set[int]:
        """The waves that have lost so many items in that way that they are no longer random."""
        many = len(self.gone) > max(2, _FEW_GONE * self.drawn)
        return {wave.wave for wave, _ in self.gone} if many and self.selective else set()

    def picked_out(
        self, items: list[DrawnItem], awkward: Collection[str], answered: Collection[str]
    ) -> list[DrawnItem]:
        """List the `awkward` items (disagreements, skips, open ones) that seem to have left for being so.

        Other items may have left with them, so those that left are compared with those kept, within strata.
        """
        gone = [item for item in items if item.id not in self.present]
        found = [item for item in gone if item.id in awkward]
        if not found or self.selective:
            return found
        if self.expected >= len(self.gone) and not any(item.id in answered for item in gone):
            return []  # they left with undrawn items, before anyone labelled them
        from judgekit.stats import exchangeable

        marks = ((item.stratum, item.id not in self.present, item.id in awkward) for item in items)
        return found if exchangeable.tails(exchangeable.tally(marks))[1] < _PICKED else []
