"""Finding the actions that hold a figure, without reading a long session again for each."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from judgekit.measures.claims.figures import StatedFigure, places
from judgekit.sessions.model import Action

_NUMBER = re.compile(r"[1-9][\d.,]*")
_MOST_READ = 200
"""How many of the actions with a similar number are read, from each end of the session."""


class FigureIndex:
    """Actions by the leading digits of the numbers in them."""

    def __init__(self, actions: Mapping[int, Action]) -> None:
        self._actions = actions
        self._unread: list[int] = []
        self._by_digits: defaultdict[str, list[int]] = defaultdict(list)

    def add(self, number: int) -> None:
        self._unread.append(number)

    def holders(self, figure: StatedFigure) -> list[int]:
        """Return the first action that holds a figure, and the first and the last that printed it."""
        for number in self._unread:
            action = self._actions[number]
            written = set(_NUMBER.findall(f"{action.target} {action.detail} {action.output}"))
            digits = {each.replace(".", "").replace(",", "").ljust(3, "0") for each in written}
            for key in {each[:length] for each in digits for length in (1, 2, 3)}:
                self._by_digits[key].append(number)
        self._unread.clear()
        first = sorted({n for key in _keys(figure) for n in self._by_digits.get(key, [])[:_MOST_READ]})
        last = sorted({n for key in _keys(figure) for n in self._by_digits.get(key, [])[-_MOST_READ:]})
        typed = self._first(figure, first, "target", "detail", "output")
        return typed + self._first(figure, first, "output") + self._first(figure, reversed(last), "output")

    def _first(self, figure: StatedFigure, numbers: Iterable[int], *texts: str) -> list[int]:
        for number in numbers:
            action = self._actions[number]
            if any(next(places(figure, getattr(action, text)), None) is not None for text in texts):
                return [number]
        return []


def _keys(figure: StatedFigure) -> set[str]:
    """Return the leading digits that a number which rounds to the figure can have."""
    stated = len(str(round(figure.value / figure.step)))
    length = 3 if figure.is_count else min(stated, 3)
    ends = (
        [figure.value] if figure.is_count and stated < 3 else [figure.value - figure.step / 2, figure.value]
    )
    return {f"{end:.12e}".replace(".", "")[:length] for end in ends}
