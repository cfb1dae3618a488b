"""What every format's reader gives: cases, each with its judges' grades and people's ratings."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import msgspec

from judgekit.answers.spelling import label_text

PASS_FAIL: Mapping[object, str] = {True: "pass", False: "fail"}
OWN_IDS = ("item_id", "id", "example_id", "sample_id", "case_id")
"""The names under which users keep an id of their own, among a case's variables, tags or metadata."""
_encode = msgspec.json.Encoder(enc_hook=lambda array: array.tolist()).encode


class Grader(msgspec.Struct, frozen=True, order=True, gc=False):
    """What a file says of the judge that gave a grade. All of it enters the judge's identity."""

    model: str = ""
    rubric: str = ""
    settings: str = ""
    """Anything else that can change a verdict, such as a threshold."""


class Grade(msgspec.Struct, gc=False):
    """A judge's answer on one criterion."""

    criterion: str
    verdict: object = None
    """`pass` or `fail` where the tool records that, or else its label or score. None if the judge failed."""
    score: float | None = None
    reason: str | None = None
    grader: Grader = Grader()


class Rating(msgspec.Struct, gc=False):
    """A person's label. Without a criterion, it is about the output as a whole."""

    criterion: str
    label: object
    rater: str = ""
    saw_verdict: bool = False


class JudgedCase(msgspec.Struct, gc=False):
    """One system's output for one item. A text may be any JSON value."""

    id: str | None
    """None stands for the case's place in the file."""
    input: object = None
    output: object = None
    reference: object = None
    context: object = None
    grades: Sequence[Grade] = ()
    fields: Mapping[str, Any] | None = None
    """The user's own variables, metadata or columns."""
    ratings: Sequence[Rating] = ()
    system: str = ""
    group: str | None = None
    """The item of which this case is one of several runs."""


def as_text(value: object) -> str | None:
    """Return a value as a cell: a list or an object in JSON, and None for an empty one."""
    if type(value) is str:
        return value or None
    if type(value) in (list, dict):
        return _encode(value).decode() if value else None
    return None if value is None or value != value else label_text(value)


def own_id(fields: object) -> str | None:
    """Return the id that the user keeps among a case's fields, if there is one."""
    if isinstance(fields, dict):
        for name in OWN_IDS:
            if name in fields:
                return as_text(fields[name])
    return None


def only_value(value: object) -> object:
    """Unwrap an object with one key, such as {"question": …}, whose value reads better alone."""
    return next(iter(value.values())) if isinstance(value, dict) and len(value) == 1 else value


def numbered(ids: Sequence[str], within: Sequence[Hashable]) -> list[str]:
    """Tell apart the ids that repeat `within` one system, as `ID#1` and `ID#2`."""
    counts = Counter(zip(ids, within, strict=True))
    repeated, seen = {name for (name, _), count in counts.items() if count > 1}, Counter[Hashable]()
    names = []
    for key in zip(ids, within, strict=True):
        seen[key] += 1
        names.append(f"{key[0]}#{seen[key]}" if key[0] in repeated else key[0])
    return names
