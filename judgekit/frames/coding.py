"""A table's labels and verdicts as integer codes on one scale.

Each column is factorised first, so the work done in Python grows with the distinct cells and not the rows.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, cast, get_args

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from judgekit import limits
from judgekit.answers import spelling
from judgekit.answers.spelling import key
from judgekit.errors import InputError, suggest
from judgekit.frames import mismatch, roles
from judgekit.frames.answers import SKIPPED, Answers
from judgekit.frames.answers import Label as Label
from judgekit.frames.answers import Labels as Labels
from judgekit.frames.answers import Relabel as Relabel
from judgekit.frames.columns import Codes, Names, Table, refuse
from judgekit.frames.loading import load
from judgekit.frames.long import spread
from judgekit.words import listed

MISSING = -1  # an empty cell, or a judge's abstention
SKIP = -2  # a person's skip or "can't tell"

Scale = Literal["nominal", "ordinal", "interval"]
Merge = str | Sequence[str] | Mapping[Label, Label] | Mapping[Label, Sequence[Label]] | None
"""{old: new}, {new: [old, old]}, or "old=new,old=new"."""


@dataclass(frozen=True, slots=True)
class Coded:
    """A code is an index into `labels`, MISSING or SKIP. Every array has one entry a row of `frame`."""

    frame: pd.DataFrame
    scale: Scale
    labels: tuple[str, ...]
    values: NDArray[np.float64]  # where each label stands: its number, or else its position
    positive: int | None
    excluded: tuple[int, ...]
    raters: dict[str, Codes]
    consensus: Codes | None  # the table's own agreed label, where it has one beside its raters
    judges: dict[str, Codes]
    scores: tuple[str, ...]  # names of columns, for `columns.numbers`
    notes: tuple[str, ...]  # what was assumed, for the user to see

    def index(self, label: Label, option: str) -> int:
        """The code of a label that an option names."""
        keys = [key(one) for one in self.labels]
        if (wanted := spelling.alias(key(label), keys)) not in keys:
            refuse(self.frame, f'{option} "{label}" is not a label here. {suggest(str(label), self.labels)}')
        return keys.index(wanted)

    def wanted(self, of: Label | None) -> int | None:
        """The label whose rate a figure is: `of`, or the positive one. None for a mean of grades."""
        ordered = self.scale != "nominal"
        found = self.index(of, "--of") if of is not None else None if ordered else self.positive
        if found in self.excluded or (found is None and not ordered):
            choices = listed([name for at, name in enumerate(self.labels) if at not in self.excluded])
            refuse(self.frame, f"which label's rate is wanted? Give --of with one of: {choices}.")
        return found


def code(
    table: Table,
    *,
    human: Names = None,
    judge: Names = None,
    positive: Label | None = None,
    scale: str | None = None,
    labels: Labels = None,
    map: Relabel = None,
    merge: Merge = None,
    exclude: Labels = None,
    need_human: bool = True,
    need_judge: bool = True,
    score: Names = None,
) -> Coded:
    """Find the label and verdict columns, and code them on one scale.

    In order: spellings are unified, `map` is applied, cells are checked against `labels`, `merge` is applied.
    Labels in `exclude` keep their codes, and are only listed in `excluded`. Before anything is labelled,
    `need_human=False` lets the human column be empty or absent. The columns in `score` are never judges.
    """
    if scale is not None and scale not in get_args(Scale):
        raise InputError(
            f'There is no scale "{scale}". {suggest(scale, [*get_args(Scale), "set", "acceptance"])}'
        )
    frame = load(table, human, judge)
    found = roles.find(frame, spread(frame, human), spread(frame, judge), need_human, need_judge, score)
    answers = Answers(frame, found)
    answers.rename(map, "--map")
    stated = answers.option(labels) or ([] if map or scale in (None, "nominal") else _categories(answers))
    if len(set(stated)) < len(stated):
        raise InputError("--labels names a label twice. List each once, from the lowest to the highest.")
    answers.unify_booleans(stated)
    excluded = answers.option(frame.attrs.get("exclude") if exclude is None else exclude)
    answers.settle_blanks({*stated, *excluded, *([] if positive is None else [key(positive)])}, bool(stated))
    if stated:
        mismatch.check_stated(answers, stated, excluded)
    merged = answers.rename(_pairs(merge), "--merge")
    stated = [one for one in dict.fromkeys(merged.get(one, one) for one in stated) if one]

    keys = stated + spelling.in_order(answers.used().difference(stated))
    on_scale = [one for one in keys if one not in excluded]
    numeric = spelling.numeric(on_scale)
    chosen = _scale(answers, scale, on_scale, numeric, bool(stated))
    if not stated and chosen == "nominal":
        mismatch.check_classes(answers, set(excluded))
    elif not stated:
        mismatch.check_grades(answers, set(on_scale))
    elif chosen != "nominal" and numeric and on_scale == spelling.in_order(on_scale)[::-1]:
        keys.reverse()
    lenient = _positive(answers, positive, keys, bool(stated)) if positive is not None else None
    if positive is None and chosen == "nominal":
        lenient = _inferred(answers, on_scale)
    if chosen == "nominal" and len(set(keys).difference(excluded)) == 1:
        # Without another label that an item could have, every interval would be a point.
        keys.insert(0, other := f"not {on_scale[0] if on_scale else lenient}")
        answers.shown.setdefault(other, other)

    index = {one: at for at, one in enumerate(keys)} | {"": MISSING, SKIPPED: SKIP}
    codes = {
        one.name: np.array([*(index[k] for k in one.keys), MISSING], np.int32)[one.cells]
        for one in answers.all
    }
    return Coded(
        frame=frame,
        scale=chosen,
        labels=tuple(answers.shown[one] for one in keys),
        values=_values(keys, excluded),
        positive=None if lenient is None else index[lenient],
        excluded=tuple(index[one] for one in excluded if one in index),
        raters={name: codes[name] for name in found.humans if name != found.consensus},
        consensus=None if found.consensus is None else codes[found.consensus],
        judges={name: codes[name] for name in found.judges},
        scores=tuple(found.scores),
        notes=tuple(answers.notes),
    )


def _categories(answers: Answers) -> list[str]:
    """An ordered pandas categorical states an order as `labels` does."""
    for one in answers.all:
        kind = answers.frame[one.name].dtype
        if isinstance(kind, pd.CategoricalDtype) and kind.ordered:
            return answers.option(list(kind.categories))
    return []


def _pairs(merge: Merge) -> Relabel:
    if not isinstance(merge, Mapping):
        return merge
    pairs: dict[Label, Label | None] = {}
    for left, right in merge.items():
        pairs |= {left: right} if isinstance(right, str | int | float) else dict.fromkeys(right, left)
    return pairs


def _values(keys: list[str], excluded: list[str]) -> NDArray[np.float64]:
    """Numbers keep their distances, unless they were stated in an order of their own."""
    values = np.array([None if one in excluded else spelling.number(one) for one in keys], dtype=float)
    on_scale = values[[one not in excluded for one in keys]]
    if np.isnan(on_scale).any() or (np.diff(on_scale) < 0).any():
        return np.arange(len(keys), dtype=float)
    values[np.isnan(values)] = on_scale[0] if len(on_scale) else 0.0
    return values


def _scale(answers: Answers, scale: str | None, keys: list[str], numeric: bool, stated: bool) -> Scale:
    frame = answers.frame
    if scale in ("ordinal", "interval"):
        if numeric or stated:
            return cast(Scale, scale)
        words = [one for one in keys if spelling.number(one) is None]
        if 2 * len(words) < len(keys):
            way_out = f'Correct the cell, or read it as empty: --map "{listed([answers.shown[words[0]]])}="'
            refuse(frame, f"{answers.place(words[0])}, among numbers. {way_out}")
        refuse(
            frame,
            f"an {scale} scale needs the order of the labels {listed(answers.names(keys))}.\n"
            "List them from the lowest to the highest, for example: --labels poor,fair,good",
        )
    if scale is None and not stated:
        people = answers.used(answers.humans)
        for one in answers.judges if len(people) == 2 else ():
            if spelling.numeric(own := one.used() - people) and len(one.used()) > 2 and "." in "".join(own):
                refuse(
                    frame,
                    f'column "{one.name}" holds scores, but people gave two labels. '
                    f'To assess it as a score and choose a threshold: --score "{one.name}"',
                )
        if numeric and len(keys) > 2:
            if any("." in one for one in keys):
                answers.notes.append(
                    "The labels are numbers with fractions, so the scale is taken as interval."
                )
                return "interval"
            answers.notes.append(
                "The numbers are taken as unordered classes. If they are grades, add --scale ordinal."
            )
    if len(keys) > limits.CLASSES:
        widest = max(answers.all, key=lambda one: len(one.keys))
        refuse(
            frame,
            f'column "{widest.name}" has {len(widest.used()):,} distinct values, '
            "and the limit for classes is "
            f"{limits.CLASSES:,}. Name the right columns with --human and --judge, or give --scale.",
        )
    return "nominal"


def _positive(answers: Answers, positive: Label, keys: list[str], stated: bool) -> str:
    """With one label throughout, the positive one may be the label that nobody gave: it joins the `keys`."""
    if (found := spelling.alias(key(positive), keys)) not in keys:
        if len(keys) > 1 or stated or not found:
            choices = suggest(str(positive), answers.names(keys))
            refuse(answers.frame, f'--positive "{positive}" is not a label here. {choices}')
        keys += answers.option([positive])
    return found


def _inferred(answers: Answers, keys: list[str]) -> str | None:
    people = answers.used(answers.humans).intersection(keys)
    found = spelling.lenient(sorted(people) if len(people) == 2 else keys)
    if found is not None:
        answers.notes.append(
            f'"{answers.shown[found]}" is taken as the positive (lenient) label; --positive changes that.'
        )
    elif len(keys) == 2:
        answers.notes.append("Neither label is plainly the lenient one. Name it with --positive.")
    return found
