"""What a step's labels show by themselves: the same whichever judge it has now."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from judgekit.analysis.sample import Sample
from judgekit.stats.engine import Index, Values
from judgekit.study.record import StepRecord


class LabelsAlone(StepRecord):
    """The record with every blind label of the random waves, weighted by the strata as they were drawn.

    Its samples have no verdicts: those that came after the draw may have been tuned on these very labels.
    """

    @cached_property
    def _unseen(self) -> set[str]:
        return self.random

    @cached_property
    def strata_as_drawn(self) -> list[str] | None:
        return None

    def sample_of(self, ids: Sequence[str | None], places: Index, count: Values | None = None) -> Sample:
        return replace(super().sample_of(ids, places, count), verdicts={}, signals={}, slices={})

    @property
    def stratified(self) -> Sample:
        """The compact sample, with the strata's known sizes if the pool is still as it was at the draw."""
        sample, first = self.compact, self.waves[0]
        drawn = [item.stratum for _, item in self.drawn.values()]
        intact = len(drawn) == sum(len(wave.items) for wave in self.waves) and sample.items() == first.pool
        simple = len(self.rounds) == 1 and sample.design.batch is None and sample.design.group is None
        if not (intact and simple):
            return sample
        left, names = (
            Counter({each.name: each.size for each in first.strata}),
            [each.name for each in first.strata],
        )
        left -= Counter(drawn)
        sample = sample.only(np.array([*range(len(drawn)), *[len(drawn)] * len(left)], np.intp))
        design = replace(
            sample.design,
            stratum=np.array([names.index(name) for name in (*drawn, *left)]),
            count=np.array([*[1] * len(drawn), *left.values()], float),
            weight=None,
        )
        return replace(sample, design=design)
