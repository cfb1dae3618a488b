"""The AnswerType: how to read an answer, compare two, combine raters, and measure a judge.

Every step has one, so numpy and `stats` are imported only by the methods that compute.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

from judgekit.answers import spelling
from judgekit.errors import InputError, suggest
from judgekit.items import Item
from judgekit.messages import Message, option
from judgekit.words import listed

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from judgekit.stats.agreement import Scale, Table
    from judgekit.stats.designs import Rows, WeightedSample
    from judgekit.stats.engine import Bounds, Codes, Index, Mask, Values

Label = str | list[str]
"""What a person gives."""
Piece = dict[str, str]
Answer = str | Sequence[str | Piece]
"""What a judge gives."""
Masker = Callable[[str], str]
SortKeys = Callable[["Index"], Sequence["NDArray[Any]"]]
"""For some items, keys for `numpy.lexsort` that put like beside like, whatever the order of the rows."""
MISSING = -1
"""The code of an empty cell, or of a judge's abstention."""
SKIP = -2
"""The code of a person's skip or "can't tell"."""


class UnreadableAnswerError(ValueError):
    """An answer that the step does not allow. The text says why, in words that a model can act on."""


class Pairs(NamedTuple):
    """One judge's verdicts beside people's labels."""

    rows: Rows
    overlap: Values | None = None
    """For answers that can agree in part, what `AnswerType.overlap` gave."""
    corrected: WeightedSample | None = None
    """Where the rows are no random sample within their strata, the weighting that corrects for it."""


class Gated(NamedTuple):
    """A figure that the policy limits."""

    name: str
    bounds: Bounds
    says: Message
    fault: Message
    """What the judge would be faulted for, if the figure failed on the side where it lies."""
    of: str = ""
    """The class that it concerns, if not all."""


class Measurement(NamedTuple):
    """All that was measured of one judge on one pool."""

    figures: dict[str, Bounds]
    gated: list[Gated]
    class_bias: Mapping[str, Bounds] = {}
    weighted: WeightedSample | None = None
    """The weighted table of labels against verdicts, where the answers make one."""


class Consensus(NamedTuple):
    """One label an item, from several raters."""

    label: Codes
    """Negative where they tied, or gave no label."""
    ties: int = 0
    widened: tuple[AnswerType, Codes] | None = None
    """If the labels hold new values, the answer type that has them, and the new code of each old one."""
    tied: Codes | None = None
    """For each item, the labels that count equally in its place, padded with -1. None if no item has any.
    Where only one label can be used, it is the first."""


@dataclass(frozen=True)
class AnswerType(ABC):
    """The answers that a question allows. The fields are the keys of the same names in a step."""

    labels: Sequence[str] = ()
    positive: str = ""
    exclude: Sequence[str] = ()
    merge: Mapping[str, str] = field(default_factory=dict)
    pair: Sequence[str] = ()
    piece: Mapping[str, str | list[str]] = field(default_factory=dict)

    SCALE: ClassVar[str]
    """Its name in a table's `scale` option."""
    GATED: ClassVar[tuple[str, ...]]
    """The figures that decide. Judges are ranked by the first."""
    FIGURES: ClassVar[tuple[str, ...]]
    """The figures that every result has, even where they are undefined."""
    CONSENSUS: ClassVar[str] = "notes.plurality"
    """The code of the message that says how raters are combined."""
    QUESTION: ClassVar[str] = "Judge the {field} for {name}: {labels}?"
    """What a rater is asked where neither a question nor a prompt says. `labeling.question` fills it in."""
    ordered: ClassVar[bool] = False
    """Whether the labels are grades, from the lowest to the highest."""
    ranked: ClassVar[bool] = False
    """Whether α compares the grades by their ranks, and not by their values."""
    verdict_is_label: ClassVar[bool] = False
    """Whether a judge answers with one of the labels. It then gives a reason, and has a rate."""
    raters_write: ClassVar[bool] = False
    """Whether a person writes a list, and chooses no label."""
    in_pieces: ClassVar[bool] = False
    """Whether people label the pieces of a judge's answer, and not the item."""

    # Declaring

    def with_defaults(self) -> Self:
        """Fill in what a step of this kind need not declare."""
        return self

    def problems(self) -> Iterator[str]:
        """Yield what is wrong with the declaration, each with its way out."""
        if len(self.labels) < 2 and not self.raters_write:
            yield 'a step needs two labels or more, such as labels = ["pass", "fail"].'
        if len(set(map(spelling.key, self.labels)) - {""}) < len(self.labels):
            yield "a label is empty or stands twice in `labels`. Make each one different."

    def infer_positive(self, given: Iterable[str], setting: Message) -> tuple[Self, list[Message]]:
        """Take the lenient label as the positive one, where none is named and the words make it plain.

        `given` are the labels that people used. The notes that come back name the `setting` that changes it.
        """
        return self, []

    # Reading

    @abstractmethod
    def schema(self) -> dict[str, object]:
        """Return the JSON schema of a model's verdict."""

    @abstractmethod
    def read(self, value: object, mask: Masker = str) -> Answer:
        """Return the answer that a value spells, with `mask` applied to its free text.

        Raises UnreadableAnswerError if it spells none.
        """

    @property
    def choices(self) -> list[str]:
        """The labels that a person chooses from."""
        return [] if self.raters_write else list(self.labels)

    def units(self, item: Item, answer: Answer | None) -> Iterable[tuple[Item, Answer | None]]:
        """Return what people label of a judged item, each with the verdict that it stands for."""
        return [(item, answer)]

    # Comparing

    def merged(self, label: str) -> str:
        """Return the class that the gate counts a label as."""
        return self.merge.get(label, label)

    def differences(self, label: Codes, verdict: Codes, overlap: Values | None) -> tuple[Mask, Mask]:
        """Mark the rows on which label and verdict differ, and those with the lenient verdict."""
        return label != verdict, verdict == self.positive_code

    def overlap(self, labels: Iterable[Any], verdicts: Iterable[Any]) -> Values | None:
        """Count how far each label and verdict agree, for answers that can agree in part."""
        return None

    def losing_side(self, verdict: str) -> tuple[str, str] | None:
        """Return the field that a verdict did not choose and its label, where the answer chooses a field."""
        return None

    # Coding

    @cached_property
    def classes(self) -> Sequence[str]:
        """The labels after merging. A code is an index into these."""
        merged = list(dict.fromkeys(map(self.merged, self.labels)))
        counted = [one for one in merged if one not in self.exclude]
        if len(counted) == 1 and not self.ordered:
            # Without another class that an item could have, every interval would be a point.
            merged.insert(0, f"not {spelling.key(counted[0])}")
        return merged

    @cached_property
    def names(self) -> list[str]:
        """The classes as results show them."""
        return [spelling.display(one, spelling.key(one)) for one in self.classes]

    @cached_property
    def codes(self) -> dict[str, int]:
        """The code of each class."""
        return {one: code for code, one in enumerate(self.classes)}

    @property
    def positive_code(self) -> int | None:
        """The code of the positive label, if there is one."""
        return self.code(self.positive, "positive") if self.positive else None

    @cached_property
    def scale(self) -> Scale:
        """The classes as `stats` takes them. Numbers keep their distances, unless listed out of order."""
        import numpy as np

        from judgekit.stats.agreement import Scale

        excluded = [self.codes[one] for one in self.exclude if one in self.codes]
        values = np.array([spelling.number(one.strip().lower()) for one in self.classes], float)
        counted = np.delete(values, excluded)
        if np.isnan(counted).any() or (np.diff(counted) < 0).any():
            values = np.arange(len(values), dtype=float)
        else:
            values[excluded] = counted[0] if len(counted) else 0.0
        return Scale(values, tuple(excluded), self.ordered, self.ranked)

    def code(self, label: object, named_by: str) -> int:
        """Return the code of a class that the option `named_by` names, however it is spelled."""
        found = label if label in self.codes else spelling.find(label, self.classes)
        if found is None:
            choices = suggest(str(label), self.names)
            raise InputError(f"{option(named_by, str(label))} is not a label here. {choices}")
        return self.codes[str(found)]

    def encode(self, answers: Iterable[Any]) -> Codes:
        """Return the code of each answer that was read, or MISSING for None."""
        import numpy as np

        @cache
        def code(answer: Any) -> int:
            if answer is None:
                return MISSING
            found = spelling.find(self.merged(answer), self.classes)
            if found is None:
                raise InputError(
                    f'The stored answer "{answer}" is not among the step\'s labels. Put it back in `labels` '
                    "in judgekit.toml; `merge` can count it as another."
                )
            return self.codes[found]

        return np.array([*map(code, answers)], np.int32)

    def estimands(self) -> Sequence[str | None]:
        """List the classes whose rates sum up a step that names none. None stands for the usual figure."""
        if self.positive or self.ordered:
            return [None]
        return [one for one in self.classes if one not in self.exclude]

    def estimand(self, of: object = None) -> int | None:
        """Return the class whose rate is estimated: `of`, or the positive one. None is the mean."""
        found = self.positive_code if of is None else self.code(of, "of")
        if found is None or found in self.scale.excluded:
            choices = listed(
                [name for name, counts in zip(self.names, self.scale.counted, strict=True) if counts]
            )
            grades = len(self.names) > 2 and all(name.lstrip("-").isdigit() for name in self.names)
            hint = f" For the mean of grades, give {option('scale', 'ordinal')}."
            mean = hint if grades and not self.ordered else ""
            raise InputError(f"Which label's rate is wanted? Give {option('of')} one of: {choices}.{mean}")
        return found

    # Combining

    def vote(self, answers: Sequence[Any], members: int) -> Answer | None:
        """Return a panel's answer, from the `answers` of over half of its `members`. None is no majority."""
        return None

    def combine(self, given: Codes, sort_keys: SortKeys) -> Consensus:
        """Combine raters' codes, an array of raters by items, into the label that most gave."""
        import numpy as np

        from judgekit.stats import raters

        leaders = raters.leaders(given, len(self.classes))
        split = (leaders[:, 1:] >= 0).any(1)
        label = np.where(split, MISSING, leaders[:, 0])
        return Consensus(label, int(split.sum()), tied=raters.in_turn(leaders, sort_keys))

    def encode_raters(self, labels: Mapping[str, Mapping[str, Label]]) -> tuple[list[str], Codes]:
        """Return the raters of some items' labels, and their codes as `combine` takes them."""
        import numpy as np

        raters = sorted({rater for said in labels.values() for rater in said}) or [""]
        return raters, np.stack(
            [self.encode(said.get(rater) for said in labels.values()) for rater in raters]
        )

    def settle(self, labels: Mapping[str, Mapping[str, Label]], sort_keys: SortKeys) -> list[Label | None]:
        """Combine each item's labels, which are by rater, as `combine` does. None stands for a tie."""
        raters, given = self.encode_raters(labels)
        found = self.combine(given, sort_keys).label
        givers = (given == found).argmax(0)
        settled = zip(labels.values(), givers, found, strict=True)
        return [said[raters[giver]] if code >= 0 else None for said, giver, code in settled]

    # Measuring

    @abstractmethod
    def measure(self, pairs: Pairs, tails: Sequence[float]) -> Measurement:
        """Measure a judge against the labels, with bounds at each of the one-sided `tails`."""

    @abstractmethod
    def at_worst(self, label: Codes, verdict: Codes) -> Iterable[Codes | int]:
        """Return the labels that unlabelled rows could have and that would be worst for the judge."""

    def unweighted(self, table: Table) -> dict[str, float]:
        """Return the figures of the labelled rows as they stand, where the design's weights change them."""
        return {}


def record_schema(properties: Mapping[str, object]) -> dict[str, object]:
    """Return the JSON schema of an object that has exactly these keys."""
    closed = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": properties, **closed}


def text_schema(allowed: str | Sequence[str] = "") -> dict[str, object]:
    """Return the JSON schema of a string, which is one of `allowed` if that is a list."""
    return {"type": "string"} if isinstance(allowed, str) else {"type": "string", "enum": list(allowed)}


def read_label(value: object, labels: Sequence[str], what: str, mask: Masker) -> str:
    """Return the label that a value spells. `what` names the value in the error."""
    found = spelling.find(value, labels)
    if found is None:
        shown = repr(mask(str(value))[:60])
        raise UnreadableAnswerError(f"{what} must be one of {', '.join(labels)}, not {shown}")
    return found


def read_text(value: object, what: str, mask: Masker) -> str:
    """Return a value as masked text. `what` names the value in the error."""
    if not isinstance(value, str | int | float):
        raise UnreadableAnswerError(f"{what} must be a string")
    return mask(spelling.label_text(value).strip())


def read_list(value: object) -> Sequence[object]:
    """Return the entries of a verdict that must be a list."""
    if isinstance(value, set | frozenset):
        return sorted(value)
    if not isinstance(value, list | tuple):
        raise UnreadableAnswerError("the verdict must be a list, in complete JSON")
    return value
