"""The columns of labels and verdicts, each as its distinct cells, while their spellings are being settled."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from judgekit.answers import spelling
from judgekit.answers.base import MISSING
from judgekit.answers.spelling import key, number
from judgekit.errors import InputError, suggest
from judgekit.frames import columns, order
from judgekit.frames.columns import refuse
from judgekit.frames.options import Cells, Relabel, Renames
from judgekit.frames.roles import Roles
from judgekit.messages import Message, option
from judgekit.stats.engine import Codes, Mask
from judgekit.words import listed

SKIPPED = "\0skip"


@dataclass(slots=True, eq=False)
class LabelColumn:
    """One rater's or one judge's column: the index of each cell among the distinct ones, and their keys."""

    name: str
    is_human: bool
    cells: Codes
    keys: list[str]
    """Of each distinct cell; "" is no label."""

    def rename(self, renames: Mapping[str, str]) -> None:
        if renames:
            self.keys = [renames.get(one, one) for one in self.keys]

    def fill(self, rows: Mask, word: str) -> None:
        self.cells, self.keys = np.where(rows, len(self.keys), self.cells), [*self.keys, word]

    def used(self) -> set[str]:
        return set(self.keys) - {"", SKIPPED}

    def where(self, words: Collection[str]) -> Mask:
        """Mark the rows that have one of these keys."""
        return np.array([*(one in words for one in self.keys), False])[self.cells]

    def count(self, word: str) -> int:
        return int(self.where({word}).sum())


class LabelCells:
    """All the columns of labels and verdicts."""

    def __init__(self, frame: pd.DataFrame, roles: Roles, selected: bool = False) -> None:
        self.frame, self.notes = frame, list(roles.notes)
        self.selected = selected
        """Whether the user states how the labelled rows were chosen."""
        self.shown: dict[str, str] = {}
        """The spelling that each key is shown in."""
        self.texts: dict[str, str] = {}
        """A cell of each key, as it was typed."""
        self.humans = [self._read(name, True) for name in roles.humans]
        self.judges = [self._read(name, False) for name in roles.judges]
        self.all = self.humans + self.judges

    def _read(self, name: str, is_human: bool) -> LabelColumn:
        cells, distinct = columns.factorize(self.frame[name])
        columns.check_commas(self.frame, name, distinct)
        keys = [key(cell) for cell in distinct]
        self.texts |= {one: cell for one, cell in zip(keys, distinct, strict=True) if isinstance(cell, str)}
        for one, cell in zip(keys, distinct, strict=True):
            # The greatest spelling is the lower-case one, and does not depend on the order of the rows.
            self.shown[one] = max(self.shown.get(one, ""), spelling.display(cell, one))
        return LabelColumn(name, is_human, cells, keys)

    def used(self, among: Iterable[LabelColumn] | None = None) -> set[str]:
        return set().union(*(one.used() for one in (self.all if among is None else among)))

    def names(self, keys: Iterable[str]) -> list[str]:
        return [self.shown[one] for one in spelling.in_order(keys)]

    def place(self, word: str) -> str:
        """Say where a key first stands, for a message."""
        one = next(one for one in self.all if word in one.keys)
        return f'column "{one.name}" has "{listed([self.shown[word]])}" in {self.row(one.where({word}))}'

    def row(self, rows: Mask) -> str:
        """Name the first of some rows, for a message."""
        if "joined_on" in self.frame.attrs:  # whose rows are not those of either file
            return f'the row of "{self.frame[self.frame.attrs["joined_on"][0]].iloc[rows.argmax()]}"'
        return f"data row {rows.argmax() + 1:,}"

    def keys_of(self, labels: Cells) -> list[str]:
        """Return the keys of the labels in an option, whose spelling is then the one shown."""
        if labels is None:
            return []
        if isinstance(labels, str):
            whole = key(labels)
            labels = [labels] if whole in self.shown and number(whole) is None else labels.split(",")
        cells = list(labels) if isinstance(labels, Iterable) else [labels]
        self.shown.update({key(cell): spelling.display(cell, key(cell)) for cell in cells})
        return [key(cell) for cell in cells if key(cell)]

    def rename(self, given: Relabel, by: str) -> dict[str, str]:
        """Apply `map` or `merge`, as `by` says, and return the renames that hold for every column."""
        general: dict[str, str] = {}
        for name, pairs in rename_parts(given, by):
            targets = [one for one in self.all if name is None or key(one.name) == key(name)]
            if name is not None and not targets:
                targets = {"human": self.humans, "judge": self.judges}.get(key(name), [])
                if not targets:
                    choices = suggest(name, (str(one.name) for one in self.all))
                    refuse(
                        self.frame,
                        f'{option(by)} names "{name}", which holds no labels or verdicts. {choices}',
                    )
            self.keys_of([new for new in pairs.values() if new is not None])
            renames = {key(old): "" if new is None else key(new) for old, new in pairs.items()}
            idle = sorted(renames.keys() - self.shown.keys())
            if by == "map" and idle:
                self.notes.append(Message("notes.idle_map", labels=idle))
            for one in targets:
                one.rename(renames)
            if name is None:
                general = {old: renames.get(new, new) for old, new in general.items()} | {
                    old: new for old, new in renames.items() if old not in general
                }
        return general

    def unify_booleans(self, stated: list[str]) -> None:
        """Read true and false as 1 and 0 where a table has both spellings."""
        everything = self.used().union(stated)
        if everything & {"0", "1"} and everything & {"true", "false"}:
            words = ("0", "1", "true", "false")
            for one in self.all:
                one.rename({word: spelling.alias(word, stated or words[:2]) for word in words})
            self.shown |= {word: word for word in words}

    def settle_blanks(self, named: set[str], stated: bool) -> None:
        """Decide what "can't tell", "None" and "NA" are. A word that an option names is a label."""
        for one in self.all:
            one.rename(dict.fromkeys((spelling.SKIPS - named) & one.used(), SKIPPED if one.is_human else ""))
        for word in sorted(self.used() & spelling.PLACEHOLDERS - named):
            users, name = [one for one in self.all if word in one.keys], self.shown[word]
            everyone = {one.is_human for one in users} == {True, False}
            if word in spelling.MACHINE_BLANKS and (stated or not everyone):
                typed = [one for one in users if one.is_human] if not self._marks_the_pool(word) else []
                as_skip = "notes.skip_or_pool" if self._may_be_a_pool else "notes.read_as_skip"
                for code, meaning, among in (
                    (as_skip, SKIPPED, typed),
                    ("notes.read_as_empty", "", [one for one in users if one not in typed]),
                ):
                    if count := sum(one.count(word) for one in among):
                        self.notes.append(Message(code, word=name, cells=count))
                    for one in among:
                        one.rename({word: meaning})
            elif word not in spelling.MACHINE_BLANKS and everyone and not stated:
                self.notes.append(Message("notes.read_as_label", word=name))
            else:
                every = ",".join(self.names((self.used() | named) & self.shown.keys())[:12])
                by_people = any(one.is_human for one in users)
                meant = "=skip" if by_people and not self._marks_the_pool(word) else "="
                refuse(
                    self.frame,
                    f"{self.place(word)}. Is that a label, or the lack of one?\n"
                    f"If it is a label, list them all: {option('labels', every)}. "
                    f"If not: {option('map', name + meant)}",
                )

    @property
    def drawn(self) -> Mask:
        waves = "jk_wave" in self.frame
        return columns.numbers(self.frame, "jk_wave") > 0 if waves else np.zeros(len(self.frame), bool)

    @property
    def _may_be_a_pool(self) -> bool:
        """Whether neither a draw nor an empty cell shows which rows nobody was asked to label."""
        filled = np.logical_or.reduce([one.where(set(one.keys) - {""}) for one in self.humans])
        return bool(filled.all() and not self.drawn.any())

    def _marks_the_pool(self, word: str) -> bool:
        """Tell whether a program wrote the word on the rows that nobody was asked to label, as R writes NA.

        Otherwise a rater may have typed it, and the rows that raters decline are no random ones.
        """
        marked, label = np.zeros(len(self.frame), bool), np.full(len(self.frame), MISSING)
        for one in self.humans:
            marked |= one.where({word})
            label = np.where(one.where(one.used() - spelling.PLACEHOLDERS), one.cells, label)
        labelled, drawn = label != MISSING, self.drawn
        marked &= ~labelled
        if not marked.any():
            return True
        if drawn.any():
            return bool(2 * (marked & ~drawn).sum() > (~drawn & ~labelled).sum())
        if not self._may_be_a_pool:
            return False
        if self.selected or labelled.sum() <= order.DENSE * (labelled | marked).sum():
            return True
        return order.stopped_part_way(self.frame, label, np.zeros_like(label))


def rename_parts(given: Relabel, by: str) -> list[tuple[str | None, Renames]]:
    """Split the option into parts: the column that each is for, if only one, and its old and new labels."""
    parts: list[tuple[str | None, Renames]] = []
    if isinstance(given, Mapping):
        parts += [(str(name), pairs) for name, pairs in given.items() if isinstance(pairs, Mapping)]
        return [*parts, (None, {old: new for old, new in given.items() if not isinstance(new, Mapping)})]
    for text in columns.as_list(given):
        scope, colon, _ = text.partition("=")[0].partition(":")
        pairs = [pair.split("=") for pair in (text.partition(":")[2] if colon else text).split(",")]
        if any(len(pair) != 2 for pair in pairs):
            raise InputError(
                f"{option(by, text)} is not a list of OLD=NEW. For example: {option(by, 'yes=pass,no=fail')}"
            )
        parts.append((scope if colon and scope else None, {pair[0]: pair[1] for pair in pairs}))
    return parts
