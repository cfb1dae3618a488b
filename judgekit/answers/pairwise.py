"""A choice between two fields of the item."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Self

from judgekit.answers.choice import Choice


class Pairwise(Choice):
    """The first two labels stand for the two fields in `pair`."""

    def with_defaults(self) -> Self:
        return replace(self, labels=self.labels or [*self.pair, "tie"])

    def problems(self) -> Iterator[str]:
        if len(self.pair) != 2 or self.pair[0] == self.pair[1]:
            yield 'a pairwise step compares two fields. Name them: pair = ["first", "second"].'
        yield from super().problems()

    def losing_side(self, verdict: str) -> tuple[str, str] | None:
        side = int(verdict != self.labels[1])
        return self.pair[side], self.labels[side]
