"""An arena's matches: which two systems each row sets against each other, and which of them a label names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from judgekit.analysis.design import Categories
from judgekit.analysis.sample import Sample
from judgekit.answers import spelling
from judgekit.answers.pairwise import is_tie
from judgekit.messages import option
from judgekit.stats.engine import Codes, Index, Values
from judgekit.words import listed

_PLACES = ({"a", "1", "left", "first"}, {"b", "2", "right", "second"})
_INEQUALITY = re.compile(r"\[*([ab]) *(>+|<+|=) *[ab]\]*")


@dataclass(frozen=True)
class Sides:
    """`first` and `second` have each row's system, or -1."""

    columns: tuple[str, str]
    names: list[str]
    first: Index
    second: Index
    declared: bool
    """Whether the user listed the labels, so that the first two stand for the two sides."""

    @classmethod
    def of(cls, columns: dict[str, Categories], *, declared: bool) -> Self:
        """Code two columns of systems alike."""
        names = sorted({str(name) for column in columns.values() for name in column.names})
        code = {name: at for at, name in enumerate(names)}
        first, second = (
            np.array([*(code[str(name)] for name in column.names), -1])[column.codes]
            for column in columns.values()
        )
        one, other = columns
        return cls((one, other), names, first, second, declared)

    def points(self, sample: Sample, codes: Codes) -> Values:
        """Return the first system's points by each label or verdict; NaN for none, or an excluded one."""
        answer = sample.answer
        counted = [name for name, counts in zip(answer.classes, answer.scale.counted, strict=True) if counts]
        decisive = [name for name in counted if not _is_tie(name)]
        systems = {spelling.key(name): at for at, name in enumerate(self.names)}
        points = dict.fromkeys(counted, 0.5)
        if (
            any(_place(name) is None for name in decisive)
            and {*map(spelling.key, decisive)} <= systems.keys()
        ):
            winner = np.array([*(systems.get(spelling.key(name), -1) for name in answer.classes), -1, -1])[
                codes
            ]
            for row in np.flatnonzero((winner >= 0) & (winner != self.first) & (winner != self.second))[:1]:
                sample.refuse(
                    f'Row {row + 1} names "{self.names[winner[row]]}" as the winner of a match that it is '
                    "not in. Correct it."
                )
            return np.where(winner >= 0, winner == self.first, _by_code(answer.classes, points)[codes])
        return _by_code(answer.classes, points | self._winners(sample, decisive))[codes]

    def _winners(self, sample: Sample, labels: list[str]) -> dict[str, float]:
        """Give 1 to the labels that name the first column and 0 to those that name the second, or refuse."""
        answer, keys = sample.answer, [spelling.key(name) for name in self.columns]
        # Columns such as model_b and model_a say their own places, in whichever order they were given.
        flipped = [*map(_place, self.columns)] == [1, 0]
        found: dict[str, float] = {}
        for label in labels:
            place = _place(label)
            if spelling.key(label) in keys:
                found[label] = 1.0 - keys.index(spelling.key(label))
            elif place is not None:
                found[label] = float(place == flipped)
        # Among numbers, 1 may be the first side, or the second after 0, or "yes".
        ambiguous = "0" in map(spelling.key, labels)
        if len(found) == len(labels) and not ambiguous:
            return found
        sides = [answer.merged(label) for label in answer.labels[:2]]
        rest = [label for label in labels if label not in sides]
        if not (self.declared and {*sides} <= {*labels} and len(rest) <= (len(answer.labels) == 3)):
            first, second = self.columns[:: -1 if flipped else 1]
            sample.refuse(
                f"Which of the labels {listed(labels)} means that which system won? List them with "
                f'{option("labels")}: first that for a win of "{first}", then that for "{second}", then that '
                f"for a tie. {option('merge')} counts any further label as one of these."
            )
        return {sides[0]: float(not flipped), sides[1]: float(flipped)}


def name_sides(labels: Sequence[str]) -> bool:
    """Tell whether labels say which side of a match won."""
    return {_place(label) for label in labels if not _is_tie(label)} == {0, 1}


def _by_code(classes: Sequence[str], points: dict[str, float]) -> Values:
    return np.array([*(points.get(name, np.nan) for name in classes), np.nan, np.nan])


def _is_tie(label: str) -> bool:
    found = _INEQUALITY.fullmatch(spelling.key(label))
    return found[2] == "=" if found else is_tie(label)


def _place(name: str) -> int | None:
    """Return 0 or 1 for a name such as "model_a", "Response 2 is better" or "A>B", if it names one side."""
    key = spelling.key(name)
    if found := _INEQUALITY.fullmatch(key):
        return int((found[1] == "a") == ("<" in found[2]))
    words = set(re.findall(r"[^\W\d_]+|\d+", key))
    places = [at for at, names in enumerate(_PLACES) if words & names]
    return places[0] if len(places) == 1 and words.isdisjoint({"worse", "loses", "lost", "not"}) else None
