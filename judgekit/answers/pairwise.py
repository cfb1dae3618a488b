"""A choice between two fields of the item."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Self

from judgekit.answers import spelling
from judgekit.answers.choice import Choice

_TIES = frozenset({"tie", "tied", "draw", "equal", "same", "similar", "both", "neither", "bothbad"})


class Pairwise(Choice):
    """The first two labels stand for the two fields in `pair`."""

    QUESTION = "Which is better for {name}: {sides}?"

    def with_defaults(self) -> Self:
        return replace(self, labels=self.labels or [*self.pair, "tie"])

    def problems(self) -> Iterator[str]:
        if len(self.pair) != 2 or self.pair[0] == self.pair[1]:
            yield 'a pairwise step compares two fields. Name them: pair = ["first", "second"].'
        yield from super().problems()

    def losing_side(self, verdict: str) -> tuple[str, str] | None:
        side = int(verdict != self.labels[1])
        return self.pair[side], self.labels[side]


def is_tie(label: str) -> bool:
    """Tell whether a label's words say that neither side won, as "tie (bothbad)" and "both good" do."""
    return not _TIES.isdisjoint(re.findall(r"[^\W_]+", spelling.key(label)))


def tie_among(labels: Sequence[str]) -> str | None:
    """Return the label for a tie: of those after the two sides', one that says so, or else the only one."""
    others = labels[2:]
    return next(filter(is_tie, others), others[0] if len(others) == 1 else None)
