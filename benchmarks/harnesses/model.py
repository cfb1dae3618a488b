"""A model on loopback that follows a script, in the APIs of Anthropic, OpenAI and Gemini."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from typing import Any, NamedTuple

Json = dict[str, Any]
_serial = count(1)


class Reply(NamedTuple):
    """Words, a call, or both. An input that is a string is that of a free-form tool."""

    text: str = ""
    tool: str = ""
    input: Json | str = ""
    namespace: str = ""


def anthropic(reply: Reply) -> list[Json]:
    number, usage = next(_serial), {"input_tokens": 1, "output_tokens": 1}
    blocks: list[tuple[Json, Json]] = []
    if reply.text:
        blocks.append(({"type": "text", "text": ""}, {"type": "text_delta", "text": reply.text}))
    if reply.tool:
        call = {"type": "tool_use", "id": f"toolu_{number}", "name": reply.tool, "input": {}}
        blocks.append((call, {"type": "input_json_delta", "partial_json": json.dumps(reply.input)}))
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": "scripted"}
    events: list[Json] = [{"type": "message_start", "message": message | {"content": [], "usage": usage}}]
    for index, (block, delta) in enumerate(blocks):
        events += [
            {"type": "content_block_start", "index": index, "content_block": block},
            {"type": "content_block_delta", "index": index, "delta": delta},
            {"type": "content_block_stop", "index": index},
        ]
    stop = {"stop_reason": "tool_use" if reply.tool else "end_turn"}
    return [*events, {"type": "message_delta", "delta": stop, "usage": usage}, {"type": "message_stop"}]


def response(reply: Reply) -> Json:
    """Return the reply as OpenAI's Responses API gives it."""
    number, items = next(_serial), list[Json]()
    if reply.text:
        content = [{"type": "output_text", "text": reply.text, "annotations": []}]
        phase = "commentary" if reply.tool else "final_answer"
        message = {"type": "message", "id": f"msg_{number}", "role": "assistant", "status": "completed"}
        items.append(message | {"content": content, "phase": phase})
    call = {"id": f"fc_{number}", "call_id": f"call_{number}", "name": reply.tool}
    if reply.namespace:
        call["namespace"] = reply.namespace
    if reply.tool and isinstance(reply.input, str):
        items.append(call | {"type": "custom_tool_call", "input": reply.input})
    elif reply.tool:
        items.append(call | {"type": "function_call", "arguments": json.dumps(reply.input)})
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    head = {"id": f"resp_{number}", "object": "response", "created_at": 1, "model": "scripted"}
    return head | {"status": "completed", "output": items, "usage": usage}


def response_events(reply: Reply) -> list[Json]:
    whole = response(reply)
    return [
        {"type": "response.created", "response": {"id": whole["id"]}},
        *({"type": "response.output_item.done", "item": item} for item in whole["output"]),
        {"type": "response.completed", "response": whole},
    ]


def chat_completion(reply: Reply) -> Json:
    number = next(_serial)
    message: Json = {"role": "assistant", "content": reply.text}
    if reply.tool:
        function = {"name": reply.tool, "arguments": json.dumps(reply.input)}
        message["tool_calls"] = [{"id": f"call_{number}", "type": "function", "function": function}]
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if reply.tool else "stop"}
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    return {"id": f"chat_{number}", "model": "scripted", "choices": [choice], "usage": usage}


def gemini(reply: Reply) -> Json:
    parts: list[Json] = [{"text": reply.text}] if reply.text else []
    if reply.tool:
        parts.append({"functionCall": {"name": reply.tool, "args": reply.input}})
    return {"candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}]}


def _answer(path: str, request: Json, reply: Reply) -> Json | list[Json]:
    """Return the reply in the API that the path names: one object, or a stream's events."""
    if "count" in path:
        return {"input_tokens": 1, "totalTokens": 1}
    if "/messages" in path:
        return anthropic(reply)
    if "/responses" in path:
        return response_events(reply) if request.get("stream") else response(reply)
    if "/chat/completions" in path:
        return chat_completion(reply)
    return [gemini(reply)] if ":stream" in path else gemini(reply)


@contextmanager
def serving(scripts: dict[str, list[Reply]]) -> Iterator[str]:
    """Serve the scripts, and yield the address. A request follows the first script whose prompt it holds."""
    left = {prompt: iter(replies) for prompt, replies in scripts.items()}

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers["Content-Length"])).decode()
            # A request that names no shell is a harness's chore, such as a title for the session.
            works = "count" not in self.path and any(word in body.lower() for word in ("bash", "shell"))
            script = next((left[prompt] for prompt in left if works and prompt in body), iter(()))
            answer = _answer(self.path, json.loads(body), next(script, Reply("Done.")))
            self.send_response(200)
            if isinstance(answer, dict):
                kind, text = "application/json", json.dumps(answer)
            else:
                kind, text = "text/event-stream", "".join(map(_event, answer))
            self.send_header("Content-Type", kind)
            self.end_headers()
            self.wfile.write(text.encode())

        def log_message(self, format: str, *args: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def _event(event: Json) -> str:
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"
