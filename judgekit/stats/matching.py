"""Maximum bipartite matching in a graph whose edges are sought only when they are needed."""

from collections.abc import Callable, Iterable

Take = Callable[[int], int | None]
"""Removes from a set of right vertices one neighbour of a left vertex, and returns it if there is one."""


def largest_matching(
    lefts: int, rights: int, taker: Callable[[Iterable[int]], Take], start: dict[int, int]
) -> dict[int, int]:
    """Extend a matching by augmenting paths. Matchings map right vertices to left ones.

    `taker` makes a `Take` of some right vertices. A pass meets each vertex once, however dense the graph.
    """
    partner = dict(start)
    if len(partner) == min(lefts, rights):
        return partner
    take_free, before = taker(each for each in range(rights) if each not in partner), -1
    for left in sorted(set(range(lefts)) - {*partner.values()}):
        if (right := take_free(left)) is not None:
            partner[right] = left
    while before < len(partner) < min(lefts, rights):
        before, take_matched = len(partner), taker(partner)
        for left in sorted(set(range(lefts)) - {*partner.values()}):
            _augment(left, partner, take_free, take_matched)
    return partner


def _augment(root: int, partner: dict[int, int], take_free: Take, take_matched: Take) -> None:
    """Search depth-first for an alternating path from a free left vertex to a free right one, and flip it."""
    lefts, rights = [root], list[int]()
    while lefts:
        right = take_matched(lefts[-1])
        if right is None:
            del lefts[-1], rights[-1:]
            continue
        lefts.append(partner[right])
        rights.append(right)
        if (free := take_free(lefts[-1])) is not None:
            partner.update(zip([*rights, free], lefts, strict=True))
            return
