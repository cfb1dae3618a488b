"""One label of several, in no order."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import permutations
from typing import TYPE_CHECKING, Any, ClassVar, Self

from judgekit.answers import spelling
from judgekit.answers.base import Answer, AnswerType, Masker, Measurement, Pairs, read_label, text_schema
from judgekit.messages import Message

if TYPE_CHECKING:
    from judgekit.stats.agreement import Table
    from judgekit.stats.engine import Codes

MOST_CLASSES = 30
"""The most classes that get a confusion table, a bias each, and a turn as the label of every skip."""


class OneLabel(AnswerType):
    """What choices and scales share: judge and people pick from the same labels, and κ and bias decide."""

    GATED: ClassVar[tuple[str, ...]] = ("kappa", "bias")
    FIGURES: ClassVar[tuple[str, ...]] = ("kappa", "alpha", "bias", "sensitivity", "specificity", "precision")
    verdict_is_label = True

    def schema(self) -> dict[str, object]:
        return text_schema(self.labels)

    def read(self, value: object, mask: Masker = str) -> Answer:
        return read_label(value, self.labels, "the verdict", mask)

    def unweighted(self, table: Table) -> dict[str, float]:
        from judgekit.answers import agreement

        return agreement.unweighted(self, table)


class Choice(OneLabel):
    """Unordered classes."""

    SCALE = "nominal"

    def infer_positive(self, given: Iterable[str], setting: Message) -> tuple[Self, list[Message]]:
        if self.positive:
            return self, []
        counted = {spelling.key(one): one for one in map(self.merged, self.labels) if one not in self.exclude}
        used = sorted(counted.keys() & {spelling.key(self.merged(one)) for one in given})
        found = spelling.lenient(used if len(used) == 2 else list(counted))
        if found is not None:
            note = Message("notes.positive_inferred", label=counted[found], setting=setting)
            return replace(self, positive=counted[found]), [note]
        return self, [Message("notes.positive_unknown", setting=setting)] if len(counted) == 2 else []

    def vote(self, answers: Sequence[Any], members: int) -> Answer | None:
        # Members who differ only between labels that the gate merges agree on what is measured.
        winner, votes = Counter(map(self.merged, answers)).most_common(1)[0]
        labels = Counter(str(one) for one in answers if self.merged(one) == winner)
        return labels.most_common(1)[0][0] if votes > members / 2 else None

    def measure(self, pairs: Pairs, tails: Sequence[float]) -> Measurement:
        from judgekit.answers import agreement

        return agreement.of_classes(self, pairs, tails)

    def at_worst(self, label: Codes, verdict: Codes) -> Iterable[Codes | int]:
        import numpy as np

        codes = np.flatnonzero(self.scale.counted)
        given = np.bincount(label[label >= 0], minlength=len(self.classes))
        commonest = codes[np.argsort(-given[codes], stable=True)][:MOST_CLASSES]
        # Make every verdict wrong with the two commonest labels. Where counts tie, try each such pair.
        most = given[commonest[:2]].tolist()
        for first, second in permutations(commonest, 2):
            if [given[first], given[second]] == most:
                yield np.where(verdict == first, second, first)
        yield from commonest
