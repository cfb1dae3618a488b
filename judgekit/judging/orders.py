"""Asking a pairwise question in both orders, so that a judge's liking for a position decides nothing.

A win counts only if it holds when the two sides change places (Zheng et al. 2023).
"""

from collections.abc import Coroutine
from typing import Any

from msgspec.structs import replace

from judgekit.answers.pairwise import tie_among
from judgekit.items import Item
from judgekit.judging import prompt
from judgekit.judging.judges import Ask
from judgekit.judging.step import REVERSED, Step, Verdict


def swapped(step: Step, item: Item) -> Item:
    """Return the item with its two sides in each other's place."""
    first, second = (prompt.require(step, item, name) for name in step.pair)
    return replace(item, fields=item.fields | dict(zip(step.pair, (second, first), strict=True)))


def mirrored(step: Step, label: str) -> str:
    """Return the label that says the same of the swapped item."""
    first, second = step.labels[:2]
    return {first: second, second: first}.get(label, label)


def in_both_orders(step: Step, ask: Ask) -> Ask:
    """Make one verdict of a judge's verdicts on each item and on its swapped copy."""
    import asyncio

    async def wait(*calls: Coroutine[Any, Any, Verdict]) -> Verdict:
        # Both calls are seen to their end, so that a reply that is paid for reaches the cache.
        verdicts = []
        for outcome in await asyncio.gather(*calls, return_exceptions=True):
            if isinstance(outcome, BaseException):
                raise outcome
            verdicts.append(outcome)
        return _reconciled(step, *verdicts)

    def ask_twice(item: Item) -> Any:
        outcomes: list[Any] = [ask(item), ask(swapped(step, item))]
        if None in outcomes:
            return None
        return _reconciled(step, *outcomes) if isinstance(outcomes[0], Verdict) else wait(*outcomes)

    return ask_twice


def _reconciled(step: Step, given: Verdict, on_swapped: Verdict) -> Verdict:
    if given.failure or on_swapped.failure:
        return given if given.failure else on_swapped
    first, second = str(given.answer), mirrored(step, str(on_swapped.answer))
    if step.answer_type.merged(first) == step.answer_type.merged(second):
        return given
    tie = tie_among(step.labels)
    reason = f"{REVERSED} As given: {first}. {given.reason}\nSwapped: {second}. {on_swapped.reason}"
    return replace(given, answer=tie, reason=reason.strip(), failure="" if tie else "abstained")
