"""Fitting an agent's log to a budget of characters, with every cut marked.

Each action gets room in proportion to its weight, and what a short one leaves is shared among the others
(water-filling). A shortened text keeps its key lines first, and then its two ends.
"""

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby

import msgspec

from judgekit.judging.evidence import CUT, EvidenceNote, ShownAction, render

VERSION = 1
"""Part of a model's fingerprint: raise it with any change to what is kept."""

_LINE = 200
"""The most that is kept of a key line."""
_MARK = 40
"""Room for one mark of a cut."""
_LEAST = 150
"""The room of any action that is shown."""
_LEAST_SHARE = 0.6
"""Actions are left out once their least room would take more of the budget than this."""

Part = ShownAction | EvidenceNote


class Focus(msgspec.Struct, frozen=True, array_like=True):
    """How much an action matters to the claims, and where."""

    weight: int = 1
    keys: list[str] = []
    """Pieces of the lines to keep, the most important first."""


def fit(parts: Sequence[Part], focus: Mapping[str, Focus], budget: int, least_cut: int = _MARK) -> list[Part]:
    """Shorten the actions, and if need be leave out the lightest, until they render within `budget`.

    No cut is made that saves only `least_cut` characters.
    """
    if _size(parts) <= budget:
        return list(parts)
    actions = [part for part in parts if isinstance(part, ShownAction)]
    # Among equals the latest stays, since the last run decides.
    actions.sort(key=lambda action: (focus.get(action.id, Focus()).weight, int(action.id[1:])), reverse=True)
    del actions[budget // _MARK :]

    def shortened(count: int, room: int) -> list[Part]:
        kept = {
            action.id: _shortened(action, focus.get(action.id, Focus()), room, least_cut)
            for action in actions[:count]
        }
        return _with_gaps(parts, kept)

    count = len(actions)
    if _size(shortened(count, 0)) > _LEAST_SHARE * budget:
        count = max(
            bisect_right(
                range(1, count), _LEAST_SHARE * budget, key=lambda count: _size(shortened(count, 0))
            ),
            1,
        )
    rooms = range(budget)
    room = rooms[max(bisect_right(rooms, budget, key=lambda room: _size(shortened(count, room))) - 1, 0)]
    return shortened(count, room)


def _size(parts: Iterable[Part]) -> int:
    return len(render(parts))


def _with_gaps(parts: Sequence[Part], kept: Mapping[str, ShownAction]) -> list[Part]:
    """Put the kept actions in their places, and a note in place of each run of the others."""
    shown: list[Part] = []
    for stays, run in groupby(parts, lambda part: isinstance(part, EvidenceNote) or part.id in kept):
        if stays:
            shown += [kept[part.id] if isinstance(part, ShownAction) else part for part in run]
            continue
        ids = [part.id for part in run if isinstance(part, ShownAction)]
        shown.append(
            EvidenceNote(f"{ids[0]} to {ids[-1]} are left out" if ids[1:] else f"{ids[0]} is left out")
        )
    return shown


def _shortened(action: ShownAction, focus: Focus, room: int, least_cut: int) -> ShownAction:
    """Share an action's room among its three texts, the shortest first."""
    left = _LEAST + room * focus.weight
    texts = {"target": action.target, "detail": action.detail, "output": action.output}
    for place, name in enumerate(sorted(texts, key=lambda name: len(texts[name]))):
        size = left // (len(texts) - place)
        # A result is printed last, and a command or a file says first what it is.
        texts[name] = clip(texts[name], size, focus.keys, 2 / 3 if name == "output" else 1 / 3, least_cut)
        left -= min(size, len(texts[name]))
    return action._replace(**texts)


def clip(text: str, size: int, keys: Iterable[str] = (), tail: float = 0.5, least_cut: int = _MARK) -> str:
    """Keep about `size` characters: the lines that hold `keys`, then its ends, the last by `tail`."""
    if len(text) <= size + least_cut:
        return text
    spans: list[tuple[int, int]] = []
    left = size
    for key in keys:
        at = text.rfind(key)
        if at < 0 or any(start <= at < end for start, end in spans):
            continue
        start = text.rfind("\n", max(at - _LINE // 2, 0), at + 1) + 1 or max(at - _LINE // 2, 0)
        end = text.find("\n", at + 1, start + _LINE)
        end = end if end > 0 else min(start + _LINE, len(text))
        if end - start > left - size // 5:
            break
        spans.append((start, end))
        left -= end - start + _MARK
    last = int(max(left, 0) * tail)
    first = max(left, 0) - last
    head_end = text.rfind("\n", first // 2, first)
    tail_start = text.find("\n", len(text) - last, len(text) - last // 2) + 1
    spans += [(0, head_end if head_end > 0 else first), (tail_start or len(text) - last, len(text))]
    pieces, done = [], 0
    for start, end in sorted(spans):
        if start > done + least_cut:
            pieces.append(f"\n[… {start - done} {CUT}\n{_line_mark(text, start)}")
            done = start
        pieces.append(text[done:end])
        done = max(done, end)
    return "".join(pieces)


def _line_mark(text: str, at: int) -> str:
    """Start a line that is taken up in its middle, so that an added line cannot pass for a removed one."""
    if at == len(text) or text[at - 1] == "\n":
        return ""
    first = text[text.rfind("\n", 0, at) + 1]
    return f"{first}…" if first in "+- " else "…"


def without_ends(action: ShownAction, seen: ShownAction) -> ShownAction:
    """Leave out the first and last lines that a cut copy has shown, to make room for the rest."""

    def middle(whole: str, cut: str) -> str:
        if whole == cut:
            return whole
        head, tail = cut.partition("\n[… ")[0], cut.rpartition(CUT)[2]
        start, end = whole.rfind("\n", 0, len(head) + 1) + 1, whole.find("\n", len(whole) - len(tail))
        return f"[… as above …]\n{whole[start : end if end > start else None]}\n[… as above …]"

    return action._replace(
        detail=middle(action.detail, seen.detail), output=middle(action.output, seen.output)
    )
