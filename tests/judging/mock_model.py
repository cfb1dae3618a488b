"""A model server on loopback that speaks OpenAI's chat and batch protocols, and does what a test tells it.

    with MockModel(lambda call: {"verdict": "yes"}) as server:
        ...  # --model openai/mock --api-base server.url

The script gets each `Call` and returns a dict (sent as JSON), a string (sent as it is), or a `Says`, `Fails`
or `Stalls`. With no script, every reply is the first thing that the request's schema allows.
"""

import asyncio
import json
import re
import threading
from dataclasses import dataclass, field

from aiohttp import web


@dataclass
class Call:
    body: dict
    key: str = ""

    @property
    def prompt(self):
        content = next(message["content"] for message in self.body["messages"] if message["role"] == "user")
        return content if isinstance(content, str) else "".join(block["text"] for block in content)

    @property
    def fields(self):
        """The item's fields, as the prompt fences them."""
        return dict(re.findall(r'<data name="([^"]+)">\n?(.*?)\n?</data>', self.prompt, re.DOTALL))

    @property
    def claims(self):
        """The claims that a call on a report asks about."""
        return [json.loads(line) for line in self.fields["claims"].split("\n")]

    def each(self, answer):
        """A reply on a report, from a function of each claim's text."""
        return {"verdicts": [answer(each["claim"]) | {"number": each["number"]} for each in self.claims]}

    @property
    def schema(self):
        return self.body["response_format"]["json_schema"]["schema"]

    @property
    def is_repair(self):
        return any(message["role"] == "assistant" for message in self.body["messages"])


@dataclass
class Says:
    content: str | None
    finish: str = "stop"
    refusal: str | None = None


@dataclass
class Fails:
    status: int
    message: str = "something went wrong"
    headers: dict = field(default_factory=dict)


@dataclass
class NotRun:
    """A line of a batch that has an error and no response."""

    code: str
    message: str = "made up"


@dataclass
class Stalls:
    seconds: float = 3600


TOO_LONG = Fails(400, "This model's maximum context length is 4096 tokens. Please reduce the length.")


def first_allowed(schema):
    if schema["type"] == "object":
        return {key: first_allowed(each) for key, each in schema["properties"].items()}
    if schema["type"] == "array":
        return [first_allowed(schema["items"])]
    return schema.get("enum", ["text"])[0]


def agreeable(call):
    answer = first_allowed(call.schema)
    (own,) = answer.get("verdicts", [answer])
    if "cites" in own:
        own["cites"] = re.findall(r"^\[(a\d+)\] ", "\n".join(call.fields.values()), re.MULTILINE)[:1]
    return call.each(lambda _: own | {"needs": []}) if "verdicts" in answer else answer


class MockModel:
    def __init__(self, script=agreeable, *, delay=0.0, name="mock-2027-01-01", keep=True):
        self.script, self.delay, self.name, self.keep = script, delay, name, keep
        self.calls, self.flying, self.most_flying = [], 0, 0
        self.files, self.batches, self.uploaded_with = {}, {}, []

    def __enter__(self):
        app = web.Application(client_max_size=1 << 28)
        app.router.add_post("/v1/chat/completions", self._chat)
        app.router.add_post("/v1/messages", self._messages)
        for root in ("/v1", "/openai"):  # OpenAI's and Azure's
            app.router.add_post(root + "/files", self._upload)
            app.router.add_get(root + "/files/{id}/content", self._download)
            app.router.add_post(root + "/batches", self._create_batch)
            app.router.add_get(root + "/batches", self._list_batches)
            app.router.add_get(root + "/batches/{id}", self._get_batch)
        self._loop = asyncio.new_event_loop()
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.01, handler_cancellation=True)
        self._loop.run_until_complete(self._runner.setup())
        self._loop.run_until_complete(web.TCPSite(self._runner, "127.0.0.1", 0).start())
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}/v1"
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def finish_batches(self, status="completed", share=1.0):
        """Answer the open batches, or the first `share` of each."""
        for batch in (batch for batch in self.batches.values() if batch["status"] == "in_progress"):
            lines = [json.loads(line) for line in self.files[batch["input_file_id"]].splitlines()]
            results = {"output_file_id": [], "error_file_id": []}
            for line in lines[: int(len(lines) * share)]:
                said = self._ask(Call(line["body"]))
                code, body = (0, None) if isinstance(said, NotRun) else self._body(line["body"], said)
                result = {"custom_id": line["custom_id"], "response": {"status_code": code, "body": body}}
                if isinstance(said, NotRun):
                    result |= {"response": None, "error": vars(said)}
                results["output_file_id" if code == 200 else "error_file_id"].append(json.dumps(result))
            batch |= {key: self._store("\n".join(rows).encode()) for key, rows in results.items() if rows}
            batch["status"] = status

    def _ask(self, call):
        if self.keep:
            self.calls.append(call)
        said = self.script(call)
        said = json.dumps(said) if isinstance(said, dict) else said
        return Says(said) if isinstance(said, str) else said

    def _body(self, asked, said):
        if isinstance(said, Fails):
            return said.status, {"error": {"message": said.message, "type": "error", "code": None}}
        message = {"role": "assistant", "content": said.content, "refusal": said.refusal}
        tokens = len(str(asked["messages"])) // 4, len(said.content or "") // 4
        return 200, {
            "id": "chatcmpl-1",
            "object": "chat.completion",
            "created": 1,
            "model": self.name,
            "choices": [{"index": 0, "message": message, "finish_reason": said.finish}],
            "usage": {
                "prompt_tokens": tokens[0],
                "completion_tokens": tokens[1],
                "total_tokens": sum(tokens),
            },
        }

    async def _chat(self, request):
        call = Call(await request.json(), request.headers.get("Authorization", "").removeprefix("Bearer "))
        self.flying += 1
        self.most_flying = max(self.most_flying, self.flying)
        try:
            said = self._ask(call)
            await asyncio.sleep(said.seconds if isinstance(said, Stalls) else self.delay)
        finally:
            self.flying -= 1
        status, body = self._body(call.body, Fails(504) if isinstance(said, Stalls) else said)
        return web.json_response(body, status=status, headers=getattr(said, "headers", None))

    async def _messages(self, request):
        """Anthropic's protocol, as far as a plain answer goes."""
        said = self._ask(
            Call(
                await request.json(),
                request.headers.get("x-api-key", "") + request.headers.get("Authorization", ""),
            )
        )
        reply = {"id": "msg_1", "type": "message", "role": "assistant", "model": self.name}
        reply |= {"content": [{"type": "text", "text": said.content}], "stop_reason": "end_turn"}
        return web.json_response(reply | {"usage": {"input_tokens": 10, "output_tokens": 5}})

    def _store(self, content):
        name = f"file-{len(self.files)}"
        self.files[name] = content
        return name

    async def _upload(self, request):
        self.uploaded_with.append(request.headers.get("Authorization"))
        content = (await request.post())["file"].file.read()
        about = {
            "object": "file",
            "created_at": 1,
            "filename": "f",
            "purpose": "batch",
            "status": "processed",
        }
        return web.json_response(about | {"id": self._store(content), "bytes": len(content)})

    async def _download(self, request):
        return web.Response(body=self.files[request.match_info["id"]])

    async def _create_batch(self, request):
        name = f"batch_{len(self.batches)}"
        about = {"id": name, "object": "batch", "created_at": 1, "status": "in_progress"}
        self.batches[name] = await request.json() | about | dict(request.query)
        return web.json_response(self.batches[name])

    async def _list_batches(self, _):
        return web.json_response(
            {"object": "list", "data": [*self.batches.values()][::-1], "has_more": False}
        )

    async def _get_batch(self, request):
        return web.json_response(self.batches[request.match_info["id"]])
