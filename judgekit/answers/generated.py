"""Generated text, whose pieces people accept or reject."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

from judgekit.answers.base import (
    Answer,
    AnswerType,
    Gated,
    Masker,
    Measurement,
    Pairs,
    Piece,
    UnreadableAnswerError,
    read_label,
    read_list,
    read_text,
    record_schema,
    text_schema,
)
from judgekit.items import Item, digest
from judgekit.messages import Message

if TYPE_CHECKING:
    from judgekit.stats.engine import Codes

ACCEPT, REJECT = "accept", "reject"


def pieces(item: Item, answer: Answer | None) -> list[Item]:
    """Return each generated piece as an item. Its id follows its text, so no label passes to other text."""
    made = {digest(item.id, piece): piece for piece in answer or [] if isinstance(piece, dict)}
    return [Item(key, item.group, item.fields | piece, item.meta) for key, piece in made.items()]


class Generated(AnswerType):
    """By writing a piece the judge says that it is acceptable, so every verdict is the positive label."""

    SCALE = "acceptance"
    GATED = FIGURES = ("accepted",)
    QUESTION = "Is this piece sound?"
    in_pieces = True

    def with_defaults(self) -> Self:
        labels, piece = self.labels or [ACCEPT, REJECT], self.piece or {"piece": "the text"}
        return replace(self, labels=labels, positive=self.positive or ACCEPT, piece=piece)

    def problems(self) -> Iterator[str]:
        if (list(self.labels), self.positive) != ([ACCEPT, REJECT], ACCEPT):
            yield "people accept or reject each piece of generated text. Remove `labels` and `positive`."

    @cached_property
    def classes(self) -> Sequence[str]:
        merged = super().classes
        return [REJECT, ACCEPT] if merged == [ACCEPT, REJECT] else merged

    def schema(self) -> dict[str, object]:
        keys = {key: text_schema(about) for key, about in self.piece.items()}
        return {"type": "array", "items": record_schema(keys)}

    def read(self, value: object, mask: Masker = str) -> Answer:
        return [self._read_piece(one, mask) for one in read_list(value)]

    def _read_piece(self, value: object, mask: Masker) -> Piece:
        if not isinstance(value, dict) or not self.piece.keys() <= value.keys():
            raise UnreadableAnswerError(f"each entry must be an object with the keys {', '.join(self.piece)}")
        return {
            key: read_text(value[key], key, mask)
            if isinstance(about, str)
            else read_label(value[key], about, key, mask)
            for key, about in self.piece.items()
        }

    def units(self, item: Item, answer: Answer | None) -> Iterable[tuple[Item, Answer | None]]:
        return [(piece, self.positive) for piece in pieces(item, answer)]

    def measure(self, pairs: Pairs, tails: Sequence[float]) -> Measurement:
        import numpy as np

        from judgekit.stats.designs import by_label, of_values

        accepted = by_label(pairs.rows, np.eye(len(self.classes))[self.positive_code])
        counted = by_label(pairs.rows, self.scale.counted.astype(float))
        weighted, ratio = of_values(pairs.rows, accepted, counted, (0, 1), [(0, 1), (1, 1)])
        [share] = weighted.bounds([ratio], tails)
        says = Message("checks.accepted", share=float(share.value))
        return Measurement({}, [Gated("accepted", share, says, Message("checks.few_accepted"))])

    def at_worst(self, label: Codes, verdict: Codes) -> Iterable[Codes | int]:
        return [
            code for code, counts in enumerate(self.scale.counted) if counts and code != self.positive_code
        ][:1]
