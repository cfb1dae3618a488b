"""Calling a model: each item's exchange, resumed from the cache, paced and retried."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from weakref import WeakValueDictionary

from judgekit.errors import InputError
from judgekit.items import Item, digest
from judgekit.judging import prompt
from judgekit.judging.cache import ReplyCache
from judgekit.judging.client import CACHEABLE, ModelClient
from judgekit.judging.exchange import Exchange, Reply, Request
from judgekit.judging.judges.base import Judge
from judgekit.judging.pacing import ATTEMPTS, Budget, Throttle, backoff
from judgekit.judging.provider_errors import ProviderError
from judgekit.judging.step import Verdict, prompt_fields
from judgekit.judging.summary import RunOptions, RunSummary
from judgekit.messages import option


class RunContext:
    """What the members of a judge share during one run."""

    def __init__(self, judge: Judge, cache: Path | None, options: RunOptions) -> None:
        self.cache, self.options, self.budget = ReplyCache(cache), options, Budget(options.max_cost)
        self.summary = RunSummary(step=judge.step.name, judge=judge.name)
        self.fatal_error: BaseException | None = None
        """What ended the run: once it is set, no call starts."""
        self.on_finish: list[Callable[[], None]] = []
        """What is called after the last item, unless the run ends in an error."""


@dataclass
class _Prefix:
    """Items whose prompts start alike. One goes ahead, which puts the start in the provider's cache."""

    users: int = 0
    warm: asyncio.Event = field(default_factory=asyncio.Event)


class ModelCaller:
    """One model's live calls in one run."""

    def __init__(self, judge: Judge, run: RunContext) -> None:
        self.judge, self.run = judge, run
        self._fields = prompt_fields(judge.step)
        self._throttle = Throttle(run.options.concurrency, run.options.timeout)
        self._prefixes: WeakValueDictionary[str, _Prefix] = WeakValueDictionary()

    @cached_property
    def client(self) -> ModelClient:
        """The client, made at the first call, so that a run served by the cache does not wait for LiteLLM."""
        return ModelClient(self.judge.step, self.judge.name)

    def resume(self, item: Item) -> tuple[str, Exchange]:
        """Return the item's key in the cache, and its exchange as far as it has got."""
        judge = self.judge
        text = digest(item.id, [prompt.require(judge.step, item, name) for name in self._fields])
        key = f"{judge.identity}-{text}"
        exchange = Exchange(judge.step, item, judge.codebook, self.run.cache.get(key))
        ended = exchange.verdict() if self.run.options.retry_failed else None
        if ended and ended.failure:
            exchange.replies = []
        return key, exchange

    async def ask(self, item: Item) -> Verdict:
        """Carry the item's exchange on until it gives a verdict or a recorded failure."""
        key, exchange = self.resume(item)
        verdict = exchange.verdict()
        self.run.summary.cached += verdict is not None
        if verdict is None and self.run.cache.is_batched(key):
            raise InputError(
                f"Items wait in a batch of {self.judge.name} that is already paid for. "
                f"Collect it with {option('batch', True)}."
            )
        while verdict is None:
            reply = await self._send_after_prefix(exchange.request(self.client.window))
            exchange.replies.append(reply)
            if reply.failure not in ("error", "timeout"):
                self.run.cache.put(key, exchange.replies)
            verdict = exchange.verdict()
        return verdict

    def record(self, reply: Reply) -> None:
        """Add a reply's cost, and the settings that it was asked with, to the run's summary."""
        self.run.summary.charge(reply)
        if not reply.failure:
            self.run.summary.sent.setdefault(self.judge.name, reply.sent)

    async def _send_after_prefix(self, request: Request) -> Reply:
        if len(request.parts[1]) < CACHEABLE:
            return await self._send(request, _Prefix())
        prefix = self._prefixes.setdefault(request.parts[1], _Prefix())
        prefix.users += 1
        # The first waits a moment too, to learn whether others follow.
        await (prefix.warm.wait() if prefix.users > 1 else asyncio.sleep(0.05))
        try:
            return await self._send(request, prefix)
        finally:
            prefix.warm.set()

    async def _send(self, request: Request, prefix: _Prefix) -> Reply:
        attempts: Counter[str] = Counter()
        while True:
            async with self._throttle.place():
                try:
                    return await self._attempt(request, prefix)
                except ProviderError as failure:
                    self._throttle.failed(failure)
                    attempts[failure.kind] += 1
                    if attempts[failure.kind] < ATTEMPTS.get(failure.kind, 1):
                        await asyncio.sleep(backoff(failure, attempts[failure.kind]))
                    elif failure.kind == "unreachable":
                        self.run.fatal_error = InputError(failure.text)
                    else:
                        return Reply(failure.text, "timeout" if failure.kind == "timeout" else "error")

    async def _attempt(self, request: Request, prefix: _Prefix) -> Reply:
        run = self.run
        held = await run.budget.hold(run.budget.known_cost(self.client.most_cost(request), self.judge.name))
        cost: float | None = 0.0
        start = time.monotonic()
        try:
            if run.fatal_error:
                raise run.fatal_error
            run.summary.calls += 1
            reply = await self.client.call(request, timeout=run.options.timeout, shared=prefix.users > 1)
            cost = reply.cost
        except InputError as error:
            run.fatal_error = error
            raise
        except ProviderError as failure:
            # The provider may have finished, and billed, a call that we gave up on.
            cost = None if failure.kind == "timeout" else 0.0
            raise
        finally:
            run.budget.settle(held, cost)
        self._throttle.succeeded(time.monotonic() - start)
        self.record(reply)
        return reply
