"""Grades, from the lowest to the highest."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from judgekit.answers import spelling
from judgekit.answers.base import MISSING, SKIP, Answer, Consensus, Measurement, Pairs, SortKeys
from judgekit.answers.choice import OneLabel

if TYPE_CHECKING:
    from judgekit.stats.engine import Codes, Mask, Values


class OrdinalScale(OneLabel):
    """Grades in an order. Raters are combined by their median."""

    SCALE = "ordinal"
    CONSENSUS = "notes.median"
    QUESTION = "Grade the {field} for {name}."
    ordered = True
    ranked = True

    @cached_property
    def classes(self) -> Sequence[str]:
        merged = super().classes
        grades = [one.strip() for one in merged if one not in self.exclude]
        numbers = map(spelling.number, grades)
        falling = all(a is not None and b is not None and a > b for a, b in pairwise(numbers))
        return merged[::-1] if falling and len(grades) > 1 else merged

    def differences(self, label: Codes, verdict: Codes, overlap: Values | None) -> tuple[Mask, Mask]:
        return label != verdict, (verdict > label) & self.scale.counted[verdict]

    def estimand(self, of: object = None) -> int | None:
        return None if of is None else super().estimand(of)

    def vote(self, answers: Sequence[Any], members: int) -> Answer | None:
        ranks = sorted(map(self.labels.index, answers))
        return self.labels[(ranks[(len(ranks) - 1) // 2] + ranks[len(ranks) // 2]) // 2]

    def combine(self, given: Codes, sort_keys: SortKeys) -> Consensus:
        import numpy as np

        excluded = np.isin(given, self.scale.excluded)
        grades = np.where(excluded, MISSING, given)
        middle = self._middle(grades, sort_keys)
        if middle.widened:
            given = middle.widened[1][given]
        mostly_excluded = excluded.sum(0) > (grades >= 0).sum(0)
        label = np.where(mostly_excluded, np.where(excluded, given, MISSING).max(0), middle.label)
        if middle.tied is not None:
            middle.tied[mostly_excluded] = MISSING
        return middle._replace(label=label)

    def _middle(self, grades: Codes, sort_keys: SortKeys) -> Consensus:
        import numpy as np

        from judgekit.stats import raters

        lower, upper = raters.middles(grades)
        tied = raters.in_turn(np.column_stack([lower, np.where(upper > lower, upper, MISSING)]), sort_keys)
        if tied is None or np.count_nonzero(upper > lower) == 1:  # a lone item has the usual low median
            return Consensus(lower)
        return Consensus(np.where(upper > lower, tied[:, 0], lower), tied=tied)

    def measure(self, pairs: Pairs, tails: Sequence[float]) -> Measurement:
        from judgekit.answers import agreement

        return agreement.of_grades(self, pairs, tails)

    def at_worst(self, label: Codes, verdict: Codes) -> Iterable[Codes | int]:
        import numpy as np

        ends = np.flatnonzero(self.scale.counted)[[0, -1]]
        return [np.where(self.scale.values[verdict] > np.mean(self.scale.limits), ends[0], ends[1]), *ends]


class IntervalScale(OrdinalScale):
    """Numbers whose distances count. Raters are combined by their mean, which the scale then gains."""

    SCALE = "interval"
    CONSENSUS = "notes.mean"
    ranked = False

    def _middle(self, grades: Codes, sort_keys: SortKeys) -> Consensus:
        import numpy as np

        old, raters = self.scale, (grades >= 0).sum(0)
        kept, label = np.flatnonzero(old.counted), np.full(len(raters), MISSING)
        if not len(kept):
            return Consensus(label)
        means = (
            np.where(grades >= 0, old.values[np.maximum(grades, 0)], 0).sum(0)[raters > 0]
            / raters[raters > 0]
        )
        values, place = np.unique(np.append(old.values[kept], means.round(12)), return_inverse=True)
        label[raters > 0] = place[len(kept) :]
        recode = np.append(np.zeros(len(self.classes)), [SKIP, MISSING]).astype(np.int32)
        recode[kept] = place[: len(kept)]
        recode[list(old.excluded)] = len(values) + np.arange(len(old.excluded))
        names = dict(zip(recode.tolist(), self.classes, strict=False))
        labels = [names.get(code) or spelling.key(value) for code, value in enumerate(values.tolist())]
        wider = replace(self, labels=[*labels, *(self.classes[code] for code in old.excluded)])
        # Means between grades that are words have no number in their names.
        vars(wider)["scale"] = replace(
            old,
            values=np.append(values, np.full(len(old.excluded), values[0])),
            excluded=tuple(recode[list(old.excluded)].tolist()),
        )
        return Consensus(label, widened=(wider, recode))
