"""How many calls are in flight, how long a failed one waits, and how much may be spent."""

import asyncio
import random
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import NoReturn

from judgekit.judging.provider_errors import ErrorKind, ProviderError

ATTEMPTS: dict[ErrorKind, int] = {
    "busy": 10,
    "fault": 5,
    "unreachable": 6,
    "timeout": 3,
    "adapted": 4,
    "over_limit": 12,
}
_AT_ONCE = ("adapted", "over_limit")
"""After these the request changes, and the server is not in trouble."""
FIRST_WAIT = 0.5
_LONGEST_WAIT = 30
_PROBE_SECONDS = 2


def backoff(failure: ProviderError, attempt: int) -> float:
    """Return the seconds to wait: what the server asked for, or else exponential backoff with jitter."""
    if failure.kind in _AT_ONCE:
        return 0.0
    jitter = random.uniform(0.5, 1)
    if failure.wait is not None:
        return failure.wait + 0.1 * jitter * attempt
    return min(FIRST_WAIT * 2.0 ** (attempt - 1), _LONGEST_WAIT) * jitter


class Throttle:
    """Calls in flight: fewer after a rate limit or a slow reply, and more again as calls succeed.

    The first call goes alone, so a wrong key or model costs one request. A call that waits to try again keeps
    its place, so a server that turns everything away soon gets nothing until the time that it named.
    """

    def __init__(self, most: int, timeout: float) -> None:
        self._most, self._timeout = most, timeout
        self._limit, self._in_flight = 1.0, 0
        self._probing = True
        self._waiting: deque[asyncio.Future[None]] = deque()

    @asynccontextmanager
    async def place(self) -> AsyncIterator[None]:
        loop = asyncio.get_running_loop()
        if self._probing and not self._in_flight:
            loop.call_later(_PROBE_SECONDS, self._stop_waiting)
        turn = loop.create_future()
        self._waiting.append(turn)
        self._admit()
        await turn
        try:
            yield
        finally:
            self._in_flight -= 1
            self._admit()

    def succeeded(self, seconds: float) -> None:
        if self._probing:
            # As many as a server that takes one call at a time could answer within half the timeout.
            self._probing, self._limit = False, self._timeout / 2 / max(seconds, 1e-3)
        elif seconds < self._timeout / 3:
            self._limit += 0.25
        elif seconds > self._timeout / 2:
            self._limit -= 1
        self._limit = max(1.0, min(self._most, self._limit))

    def failed(self, failure: ProviderError) -> None:
        if failure.kind in ("busy", "timeout"):
            self._limit = max(1.0, self._limit - 1)
        elif self._probing and failure.kind not in _AT_ONCE:
            self._limit = min(self._most, 2 * self._limit)

    def _stop_waiting(self) -> None:
        if self._probing:
            self._limit = min(self._most, max(self._limit, 2))
            self._admit()

    def _admit(self) -> None:
        while self._waiting and self._in_flight < int(self._limit):
            turn = self._waiting.popleft()
            if not turn.cancelled():
                self._in_flight += 1
                turn.set_result(None)


class BudgetUsedUpError(Exception):
    """One more call could pass the limit on cost."""


class Budget:
    """A call starts only if the most that it can cost fits, beside the most that those in flight can."""

    def __init__(self, limit: float | None) -> None:
        self.limit, self.used_up = limit, False
        self.spent = self._held = self._costliest_call = 0.0
        self._in_flight = 0
        self._settled = asyncio.Event()

    def _fits(self, cost: float) -> bool:
        return self.limit is None or self.spent + self._held + cost <= self.limit

    async def hold(self, bound: float) -> float:
        """Wait until a call fits, and reserve its cost. Return the amount, for `settle`."""
        while not self._fits(held := max(bound, self._costliest_call)):
            if not self._in_flight:
                self._run_out()
            self._settled.clear()
            await self._settled.wait()
        self._held += held
        self._in_flight += 1
        return held

    def settle(self, held: float, cost: float | None) -> None:
        """Replace a reservation with the call's cost. If that is unknown, the whole reservation is spent."""
        self._held -= held
        self._in_flight -= 1
        self.spent += held if cost is None else cost
        self._costliest_call = max(self._costliest_call, cost or 0.0)
        self._settled.set()

    def spend(self, cost: float) -> None:
        if not self._fits(cost):
            self._run_out()
        self.spent += cost

    def _run_out(self) -> NoReturn:
        self.used_up = True
        raise BudgetUsedUpError
