"""A list of short texts, which is matched with people's list element by element."""

from __future__ import annotations

import ast
import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

from judgekit.answers import spelling
from judgekit.answers.base import (
    MISSING,
    Answer,
    AnswerType,
    Gated,
    Label,
    Masker,
    Measurement,
    Pairs,
    SortKeys,
    read_list,
    read_text,
    text_schema,
)
from judgekit.errors import InputError
from judgekit.items import digest
from judgekit.messages import Message

if TYPE_CHECKING:
    from judgekit.stats.engine import Bounds, Codes, Mask, Values

_BULLET = re.compile(r"^\s*(?:[-*•]|\d{1,3}[.)])\s+")
_NOTHING = frozenset({"none", "(none)", "nothing"})


def elements(cell: object) -> list[str] | None:
    """Read a table's cell, which holds a list, a JSON list, or an element a line.

    Returns None where there is no answer. `[]` or the word "none" is the empty set.
    """
    import numpy as np
    import pandas as pd

    if isinstance(cell, str) and cell.lstrip().startswith("[") and cell.rstrip().endswith("]"):
        for parse in (json.loads, ast.literal_eval):  # pandas saves a list in Python's spelling
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                cell = parse(cell.strip())
                break
    if isinstance(cell, list | tuple | set | frozenset | np.ndarray):
        return [text for one in cell if one is not None and (text := str(one).strip())]
    if pd.isna(cell) or (word := spelling.key(cell)) in spelling.SKIPS or not word:
        return None
    if word in _NOTHING:
        return []
    return [text for line in str(cell).splitlines() if (text := _BULLET.sub("", line).strip())]


def canonical(label: Label) -> str:
    """Return a key that is equal for equal labels. The order, case and spacing of a list do not matter."""
    if isinstance(label, str):
        return label
    from judgekit.stats.sets import identity

    return "\n".join(sorted(set(map(identity, label))))


def hashed(entries: Iterable[str]) -> list[str]:
    """Return a list as it is committed: its entries may quote an item, and their hashes match as they do."""
    from judgekit.stats import sets

    return [*map(sets.hashed, entries)]


class Sets(AnswerType):
    """Every answer has the one code 0, which is all that a design needs. `overlap` holds the rest."""

    SCALE = "set"
    GATED = ("f1",)
    FIGURES = ("f1", "precision", "recall")
    QUESTION = "List every entry of {name} for the {field}."
    raters_write = True

    @cached_property
    def classes(self) -> Sequence[str]:
        return ["listed"]

    def schema(self) -> dict[str, object]:
        return {"type": "array", "items": text_schema()}

    def read(self, value: object, mask: Masker = str) -> Answer:
        return [
            *dict.fromkeys(filter(None, (read_text(one, "each entry", mask) for one in read_list(value))))
        ]

    def differences(self, label: Codes, verdict: Codes, overlap: Values | None) -> tuple[Mask, Mask]:
        import numpy as np

        assert overlap is not None
        matched, people, listed = overlap.T
        return 2 * matched < people + listed, np.zeros(len(label), bool)

    def overlap(self, labels: Iterable[Any], verdicts: Iterable[Any]) -> Values:
        """Count the elements matched, those that people listed (NaN without a label), and the judge's."""
        import numpy as np

        from judgekit.stats.sets import match

        counts = [
            (len(match(label or [], verdict)), np.nan if label is None else len(label), len(verdict))
            if verdict is not None
            else (0, 0, 0)
            for label, verdict in zip(labels, verdicts, strict=True)
        ]
        return np.array(counts, float).reshape(-1, 3)

    def encode(self, answers: Iterable[Any]) -> Codes:
        import numpy as np

        return np.array([MISSING if one is None else 0 for one in answers], np.int32)

    def estimand(self, of: object = None) -> int | None:
        raise InputError(
            "Sets have no rate or mean to estimate. `validate` gives their precision, recall and F1."
        )

    def vote(self, answers: Sequence[Any], members: int) -> Answer | None:
        named = Counter(entry for answer in answers for entry in answer)
        return [entry for entry, votes in named.items() if votes > members / 2]

    def settle(self, labels: Mapping[str, Mapping[str, Label]], sort_keys: SortKeys) -> list[Label | None]:
        """Take the list that most raters wrote. Two people seldom write the same, so a lot settles a tie."""
        settled: list[Label | None] = []
        for item, said in labels.items():
            votes = Counter(map(canonical, said.values()))
            ranks = {rater: (-votes[canonical(one)], digest(item, rater)) for rater, one in said.items()}
            settled.append(said[min(ranks, key=ranks.__getitem__)] if said else None)
        return settled

    def measure(self, pairs: Pairs, tails: Sequence[float]) -> Measurement:
        """Take precision, recall and F1 over all elements, with the item as the unit that was sampled."""
        import numpy as np

        from judgekit.stats.designs import of_values

        assert pairs.overlap is not None
        labelled = pairs.rows.label >= 0
        matched, people, listed = pairs.overlap.T
        # At worst, a list that nobody gave is of the usual length, and matches nothing.
        people = np.nan_to_num(people, nan=np.nanmean(people[labelled & (pairs.rows.verdict >= 0)]))

        def share(top: Values, bottom: Values) -> Bounds:
            # An item of typical size could be wholly right or wholly wrong, though none was seen to be.
            size = float(bottom[labelled] @ bottom[labelled] / (bottom[labelled].sum() or 1))
            weighted, ratio = of_values(pairs.rows, top, bottom, (0, 1), [(0, size), (size, size)])
            return weighted.bounds([ratio], tails)[0]

        f1 = share(2 * matched, people + listed)
        gated = Gated("f1", f1, Message("checks.f1", f1=float(f1.value)), Message("checks.poor_extraction"))
        return Measurement({"precision": share(matched, listed), "recall": share(matched, people)}, [gated])

    def at_worst(self, label: Codes, verdict: Codes) -> Iterable[Codes | int]:
        return [0]
