"""Calling a model through its provider's batch interface, which takes up to a day at half the price.

A run collects the batches that have ended and submits what is still to be asked, repairs included. All that
it knows is in the cache, so a run that is killed, or started a day later, pays for nothing twice.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import msgspec

from judgekit.errors import InputError
from judgekit.items import Item
from judgekit.judging.client import litellm
from judgekit.judging.exchange import Reply
from judgekit.judging.model_calls import ModelCaller
from judgekit.judging.provider_errors import TOO_LONG, quotable
from judgekit.judging.step import Verdict
from judgekit.messages import option

SHARE_OF_PRICE = 0.5
_PROVIDERS = ("openai", "azure", "hosted_vllm", "litellm_proxy")
_ENDPOINT = "/v1/chat/completions"
_MOST_REQUESTS = 50_000
_MOST_BYTES = 100 << 20
_ENDED = ("completed", "expired", "cancelled", "failed")


class BatchCaller:
    """One model's batches in one run."""

    def __init__(self, caller: ModelCaller) -> None:
        self._caller, self._run, self._client = caller, caller.run, caller.client
        if self._client.provider not in _PROVIDERS:
            raise InputError(
                f"{option('batch', True)} works with the providers {', '.join(_PROVIDERS)}, "
                f"and not with {caller.judge.name}. Leave it out."
            )
        self._run.on_finish.append(self._submit)
        self._lines: dict[str, bytes] = {}
        self._bytes = 0
        self._just_collected: set[str] = set()
        for file, batch in self._run.cache.batches(caller.judge.identity):
            self._collect(file, batch)

    def ask(self, item: Item) -> Verdict | None:
        """Return the item's verdict, or None while it waits for a batch."""
        run, client = self._run, self._client
        key, exchange = self._caller.resume(item)
        # A failure that has only now come back is recorded, not retried, or the same command would never end.
        if key in self._just_collected:
            exchange.replies = run.cache.get(key)
        if verdict := exchange.verdict():
            run.summary.cached += 1
            return verdict
        if run.cache.is_batched(key):
            return None
        request = exchange.request(client.window)
        run.budget.spend(SHARE_OF_PRICE * run.budget.known_cost(client.most_cost(request), client.model))
        run.cache.put(key, exchange.replies)
        settings = client.mapped(client.settings(request.longer))
        settings |= settings.pop("extra_body", None) or {}
        settings.pop("stream", None)
        body = {"model": client.name, "messages": client.messages(request), **settings}
        name = f"{key}.{len(exchange.replies)}.{request.evidence}.{request.longer:d}"
        line = msgspec.json.encode({"custom_id": name, "method": "POST", "url": _ENDPOINT, "body": body})
        self._lines[key] = line
        self._bytes += len(line)
        if len(self._lines) == _MOST_REQUESTS or self._bytes > _MOST_BYTES:
            self._submit()
        return None

    def _submit(self) -> None:
        if not self._lines:
            return
        cache = self._run.cache
        with self._provider() as address:
            content = b"\n".join(self._lines.values())
            file = litellm().create_file(("judgekit.jsonl", content), "batch", **address).id
            # Recorded first: if the reply to the next call is lost, the batch is found again by its file.
            cache.open_batch(file, self._caller.judge.identity, self._lines)
            cache.name_batch(file, litellm().create_batch("24h", _ENDPOINT, file, **address).id)
        self._run.summary.calls += len(self._lines)
        self._lines, self._bytes = {}, 0

    def _collect(self, file: str, name: str) -> None:
        cache = self._run.cache
        with self._provider() as address:
            if not name:
                recent = litellm().list_batches(limit=100, **address).data
                name = next((each.id for each in recent if each.input_file_id == file), "")
                if not name:
                    cache.close_batch(file)
                    return
                cache.name_batch(file, name)
            batch = litellm().retrieve_batch(name, **address)
            if batch.status not in _ENDED:
                return
            for output in filter(None, (batch.output_file_id, batch.error_file_id)):
                for line in filter(None, litellm().file_content(output, **address).content.splitlines()):
                    self._take(msgspec.json.decode(line))
        cache.close_batch(file)
        if batch.status == "failed":
            cause = quotable(str(batch.errors and batch.errors.data))
            raise InputError(f"The provider did not run {name}: {cause}\nMend the cause and run again.")

    def _take(self, result: dict[str, Any]) -> None:
        """Add one line of a batch's output to its item's exchange. What the provider missed is sent again."""
        run, client = self._run, self._client
        key, turn, evidence, longer = result["custom_id"].split(".")
        response = result.get("response") or {}
        status, replies = response.get("status_code", 500), run.cache.get(key)
        if len(replies) != int(turn) or status == 429 or status >= 500:
            return
        if status == 200:
            answer = litellm().ModelResponse(**response["body"])
            reply = client.read(answer, client.settings(longer == "1"), int(evidence))
            reply = msgspec.structs.replace(reply, cost=reply.cost and SHARE_OF_PRICE * reply.cost)
        else:
            said = quotable(str(response.get("body")))
            reply = Reply(
                said, "too_long" if TOO_LONG.search(said) else "error", evidence=int(evidence), cost=0
            )
        run.cache.put(key, [*replies, reply])
        self._caller.record(reply)
        if run.options.retry_failed:
            self._just_collected.add(key)

    @contextmanager
    def _provider(self) -> Iterator[dict[str, Any]]:
        try:
            yield {**self._client.address, "max_retries": 0}
        except InputError:
            raise
        except Exception as error:
            cause = self._client.diagnose(error).text
            raise InputError(f"The batch interface failed: {cause}\nNothing is lost: run again.") from None
