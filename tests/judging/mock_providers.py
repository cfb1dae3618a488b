"""A server on loopback that speaks each provider's own protocol, and the made-up account that reaches it.

The script gets each `Asked`, and returns an `Answer` or an `Error` with the provider's own body.
"""

import json
import sys
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

KEY = "made-up-key-123456"
MODELS = {
    "openai": "openai/gpt-6-luna",
    "azure": "azure/my-judge",
    "anthropic": "anthropic/claude-haiku-4-5",
    "gemini": "gemini/gemini-3.5-flash",
    "vertex_ai": "vertex_ai/gemini-3.5-flash",
    "bedrock": "bedrock/us.anthropic.claude-haiku-4-5-20251001-v1:0",
    "openrouter": "openrouter/made-up-lab/thinker",
    "hosted_vllm": "hosted_vllm/made-up-lab/thinker",
    "ollama_chat": "ollama_chat/qwen3:8b",
    "ollama": "ollama/qwen3:8b",
}
_LIMITS = ("max_tokens", "max_completion_tokens", "maxOutputTokens", "max_output_tokens", "maxTokens")


@dataclass
class Asked:
    path: str
    headers: dict
    body: dict

    @property
    def settings(self):
        nested = (self.body.get(key, {}) for key in ("generationConfig", "inferenceConfig", "options"))
        return self.body | {key: value for each in nested for key, value in each.items()}

    @property
    def limit(self):
        """The most tokens that the reply may have."""
        return next(self.settings[key] for key in (*_LIMITS, "num_predict") if key in self.settings)

    @property
    def text(self):
        return json.dumps(self.body)


@dataclass
class Answer:
    text: str = '{"reason": "fine", "verdict": "yes"}'
    ending: str = "done"
    """done, cut_off or filtered."""
    thinking: str = ""
    tokens_in: int = 100

    def reason(self, *names):
        return dict(zip(("done", "cut_off", "filtered"), names, strict=False))[self.ending]


@dataclass
class Error:
    status: int
    body: dict | str
    headers: dict = field(default_factory=dict)


def _chat_completions(asked, answer):
    message = {"role": "assistant", "content": answer.text or None}
    if answer.thinking:
        message["reasoning_content"] = answer.thinking
    choice = {
        "index": 0,
        "message": message,
        "finish_reason": answer.reason("stop", "length", "content_filter"),
    }
    tokens = answer.tokens_in
    usage = {"prompt_tokens": tokens, "completion_tokens": 10, "total_tokens": tokens + 10}
    about = {"id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": "snapshot-1"}
    return about | {"choices": [choice], "usage": usage}


def _messages(asked, answer):
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": "snapshot-1",
        "content": [{"type": "text", "text": answer.text}] if answer.text else [],
        "stop_reason": answer.reason("end_turn", "max_tokens", "refusal"),
        "usage": {"input_tokens": answer.tokens_in, "output_tokens": 10},
    }


def _generate_content(asked, answer):
    candidate = {"finishReason": answer.reason("STOP", "MAX_TOKENS", "SAFETY"), "index": 0}
    if answer.text:
        candidate["content"] = {"role": "model", "parts": [{"text": answer.text}]}
    tokens = answer.tokens_in
    usage = {"promptTokenCount": tokens, "candidatesTokenCount": 10, "totalTokenCount": tokens + 10}
    return {"candidates": [candidate], "usageMetadata": usage, "modelVersion": "snapshot-1"}


def _converse(asked, answer):
    tokens = answer.tokens_in
    return {
        "output": {"message": {"role": "assistant", "content": [{"text": answer.text}]}},
        "stopReason": answer.reason("end_turn", "max_tokens", "content_filtered"),
        "usage": {"inputTokens": tokens, "outputTokens": 10, "totalTokens": tokens + 10},
        "metrics": {"latencyMs": 1},
    }


def _ollama(asked, answer):
    thinking = {"thinking": answer.thinking} if answer.thinking else {}
    said = {"message": {"role": "assistant", "content": answer.text} | thinking}
    if asked.path == "/api/generate":
        said = {"response": answer.text} | thinking
    about = {"model": asked.body["model"], "done": True, "done_reason": answer.reason("stop", "length")}
    tokens_out = asked.limit if answer.ending == "cut_off" else 10
    return about | said | {"prompt_eval_count": answer.tokens_in, "eval_count": tokens_out}


_PROTOCOLS = {
    "/chat/completions": _chat_completions,
    "/v1/messages": _messages,
    ":generateContent": _generate_content,
    "/converse": _converse,
    "/api/chat": _ollama,
    "/api/generate": _ollama,
}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        content, path = self.rfile.read(int(self.headers["Content-Length"])), self.path.partition("?")[0]
        protocol = next((write for end, write in _PROTOCOLS.items() if path.endswith(end)), None)
        if path == "/token":
            said = self.server.token
        elif protocol:
            asked = Asked(
                self.path, {key.lower(): each for key, each in self.headers.items()}, json.loads(content)
            )
            self.server.calls.append(asked)
            said = self.server.script(asked)
            said = protocol(asked, said) if isinstance(said, Answer) else said
        else:
            self.server.strays.append(path)
            said = Error(404, "404 page not found")
        status, body, headers = vars(said).values() if isinstance(said, Error) else (200, said, {})
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        kind = "text/html" if isinstance(body, str) else "application/json"
        for name, value in ({"Content-Type": kind, "Content-Length": len(data)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


class MockProviders(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script = lambda _: Answer()
        self.token = {"access_token": KEY, "expires_in": 3600, "token_type": "Bearer"}
        self.calls = []
        self.strays = []
        """Other paths that were asked for, and other addresses that were tried."""

    def environment(self):
        """Name this server and a made-up account for each provider, so that no client looks for others."""
        account = {"type": "service_account", "project_id": "made-up", "client_email": "judge@example.com"}
        account |= {"private_key": _private_key(), "token_uri": f"{self.url}/token"}
        names = ("OPENAI", "AZURE", "ANTHROPIC", "GEMINI", "OPENROUTER")
        return {f"{name}_API_KEY": KEY for name in names} | {
            "OPENAI_API_BASE": f"{self.url}/v1",
            "AZURE_API_BASE": self.url,
            "ANTHROPIC_API_BASE": self.url,
            "GEMINI_API_BASE": f"{self.url}/v1beta",
            "OPENROUTER_API_BASE": f"{self.url}/api/v1",
            "HOSTED_VLLM_API_BASE": f"{self.url}/v1",
            "OLLAMA_API_BASE": self.url,
            "VERTEXAI_API_BASE": self.url,
            "VERTEXAI_CREDENTIALS": json.dumps(account),
            "VERTEXAI_PROJECT": "made-up",
            "VERTEXAI_LOCATION": "us-central1",
            "NO_GCE_CHECK": "true",
            "AWS_BEDROCK_RUNTIME_ENDPOINT": self.url,
            "AWS_ACCESS_KEY_ID": "MADEUPID",
            "AWS_SECRET_ACCESS_KEY": KEY,
            "AWS_REGION_NAME": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    @contextmanager
    def running(self):
        """Serve, and stop any look-up or connection that is not for this server before it leaves."""
        threading.Thread(target=self.serve_forever, args=[0.005], daemon=True).start()
        _serving.append(self)
        try:
            yield self
        finally:
            _serving.remove(self)
            self.shutdown()
            self.server_close()


@cache
def _private_key():
    key = rsa.generate_private_key(65537, 2048)
    form = (serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return key.private_bytes(*form).decode()


_serving = []


def _guard(event, args):
    if _serving and event in (
        "socket.connect",
        "socket.sendto",
        "socket.getaddrinfo",
        "socket.gethostbyname",
    ):
        host, *port = args[1][:2] if event in ("socket.connect", "socket.sendto") else args[:2]
        host = host.decode() if isinstance(host, bytes) else host
        if (host, *map(str, port)) not in [("127.0.0.1", str(each.server_port)) for each in _serving]:
            _serving[-1].strays.append((host, *port))
            raise OSError(f"{host} is no endpoint of this test")


sys.addaudithook(_guard)
