"""One model behind LiteLLM: what is sent to it, what it costs, and what its errors mean."""

import atexit
import gc
import os
import re
import warnings
from collections.abc import Iterable
from contextlib import suppress
from datetime import date
from functools import cache
from types import ModuleType
from typing import Any

from msgspec.structs import replace

from judgekit.errors import InputError
from judgekit.judging import ollama, prompt, reading
from judgekit.judging.exchange import Reply, Request
from judgekit.judging.provider_errors import (
    ErrorResponse,
    ProviderError,
    diagnose,
    is_filtered,
    no_access,
    unwrap,
)
from judgekit.judging.routing import route
from judgekit.judging.step import Step
from judgekit.messages import Message

_LOCAL = ("MODEL_COST_MAP", "ANTHROPIC_BETA_HEADERS", "BLOG_POSTS", "AUTOROUTER_PRESETS", "POLICY_TEMPLATES")
_CHARACTERS_A_TOKEN = 3
"""Low for prose and about right for logs, so that what is cut to a window mostly fits at once."""
_REPORT_TOKENS = 8192
"""Room for the verdicts on a whole report. In a small window they get a quarter of it."""
_THINKING_TOKENS = 8192
_DAYS_OF_NOTICE = 90
_WARMER = re.compile(r"gemini-(?:[3-9]|\d\d|\w+(?:-lite)?-latest)")
"""Models that can loop at a temperature of 0, so that Google advises their default."""
_ABOUT_THE_LIMIT = re.compile(r"max_\w*tokens|(?:completion|output) tokens|in the (?:completion|output)")
CACHEABLE = 4096
"""Characters: providers cache no prefix under about a thousand tokens."""


@cache
def litellm() -> ModuleType:
    """Import LiteLLM, and keep it from fetching tables, reading .env, printing and dropping settings."""
    for table in _LOCAL:
        os.environ.setdefault(f"LITELLM_LOCAL_{table}", "True")
    os.environ.setdefault("LITELLM_MODE", "PRODUCTION")
    import litellm

    # Python's last collection would walk all that LiteLLM has loaded, which holds up every exit.
    atexit.register(gc.freeze)
    # What LiteLLM leaves behind when a call is cancelled, as by Ctrl-C.
    warnings.filterwarnings("ignore", "coroutine '.*completion.*' was never awaited", RuntimeWarning)
    # What Pydantic says of LiteLLM's own types on the routes of Gemini and Ollama.
    warnings.filterwarnings("ignore", ".* on TypedDict class .* `ReadOnly` qualifier", UserWarning)
    litellm.suppress_debug_info = True
    litellm.drop_params = False
    litellm.disable_hf_tokenizer_download = True
    return litellm


def listed_provider(model: str) -> str:
    """Return the provider for which LiteLLM's table lists a model, or "" if it lists none of that name."""
    try:
        name, provider, _, _ = litellm().get_llm_provider(model)
    except litellm().BadRequestError:
        return ""
    known = litellm().model_cost
    if known.get(f"ollama/{name}") is ollama.UNLISTED:
        return ""
    owner = known.get(name, {}).get("litellm_provider", "")
    return str(provider) if f"{provider}/{name}" in known or owner.startswith(provider) else ""


class ModelClient:
    """A model's address, price, limits and default settings, and one call to it."""

    def __init__(self, step: Step, model: str) -> None:
        self.step, self.model = step, model
        self.name, self.provider, self.address, self._withheld = route(litellm(), step, model)
        self._is_ollama = self.provider in ollama.PROVIDERS
        known = litellm().model_cost
        if self._is_ollama:
            known.setdefault(f"ollama/{self.name}", ollama.UNLISTED)
        facts = self._facts = known.get(f"{self.provider}/{self.name}") or known.get(self.name) or {}
        listed: list[Any] = [facts.get(f"{side}_cost_per_token") for side in ("input", "output")]
        self.price: list[float] = [each / 1e6 for each in step.price] or ([] if None in listed else listed)
        self._most_tokens: int = facts.get("max_output_tokens") or 1 << 20
        self._declared_window: int = step.settings.get("num_ctx") or step.window
        self._context = ollama.Context(self._declared_window)
        tokens = self._declared_window or facts.get("max_input_tokens") or 0

        self._answer_tokens = (
            256 * max(len(self.step.asked) + 1, 2) if step.answer_type.verdict_is_label else 4096
        )
        if step.by_report:
            self._answer_tokens = min(_REPORT_TOKENS, tokens // 4 or _REPORT_TOKENS)
        thinking = self._own_settings().get("thinking")
        self._thinking_budget: int = thinking.get("budget_tokens", 0) if isinstance(thinking, dict) else 0
        # A gateway's name for a model ends with its maker's.
        makers = facts or known.get(self.name.rpartition("/")[2], {})
        asked_to_think = self._thinking_budget or step.settings.get("reasoning_effort", "none") != "none"
        self.thinks = bool(makers.get("supports_reasoning") or asked_to_think)
        """Whether it reasons before it answers. Of a model that is not listed, only its replies tell."""
        self._defaults = self._supported()
        self._limit_key = "max_tokens"
        self._answered = False
        room = min(self.tokens_out(self._settings(longer=False)), tokens // 4)
        self.window: int = (tokens - room) * _CHARACTERS_A_TOKEN

    def retirement(self, today: date) -> Message | None:
        """Return a warning if, by LiteLLM's table, the model has been shut down or soon will be."""
        end = self._facts.get("deprecation_date")
        if not end or not listed_provider(self.model):
            return None
        days = (date.fromisoformat(end) - today).days
        if days > _DAYS_OF_NOTICE:
            return None
        successor = self._facts.get("successor_model", "")
        return Message("judging.retirement", model=self.model, end=end, past=days <= 0, successor=successor)

    def learn_from(self, replies: Iterable[Reply]) -> None:
        """Take a reply that ran out of tokens before its JSON began as a sign that the model thinks."""
        self.thinks |= any(each.cut_off and not each.text.lstrip().startswith(("{", "`")) for each in replies)

    def settings(self, request: Request, halvings: int = 0) -> dict[str, Any]:
        """Return all that is sent beside the messages, with the limit of tokens halved so many times."""
        settings = self._settings(request.longer, halvings)
        if not self._is_ollama:
            return settings
        reply = self.tokens_out(settings) if self.thinks or request.longer else self._answer_tokens
        # A token of a log can be as short as two bytes.
        return self._context.settings(_bytes_of(request) // 2, reply) | settings

    def _settings(self, longer: bool, halvings: int = 0) -> dict[str, Any]:
        ours = dict(self._defaults)
        if self._limit_key in ours:
            limit = self._answer_tokens
            # Ollama lets every model think that can, and turns down no limit.
            if self.thinks or self._is_ollama:
                limit += max(_THINKING_TOKENS, self._thinking_budget)
            ours[self._limit_key] = min(4 * limit if longer else limit, self._most_tokens) >> halvings
        return ours | self.step.settings

    def tokens_out(self, settings: dict[str, Any]) -> int:
        return int(settings.get("max_completion_tokens") or settings.get("max_tokens") or self._most_tokens)

    def cost(self, tokens_in: int, tokens_out: int) -> float | None:
        return tokens_in * self.price[0] + tokens_out * self.price[1] if self.price else None

    def most_cost(self, request: Request, settings: dict[str, Any]) -> float | None:
        """Bound a call's cost: a token is at least a byte, and a provider adds the schema and its framing."""
        return self.cost(_bytes_of(request) + 500, self.tokens_out(settings))

    def tokens_in(self, request: Request) -> int:
        """Count a prompt's tokens with the tokenizer that LiteLLM ships, so that none is fetched."""
        return int(litellm().token_counter(messages=self.messages(request)))

    def overflow(self, request: Request) -> Reply | None:
        """Turn down a prompt that is longer than the step's `window`, since a server might truncate it."""
        window = self._declared_window
        if not window or _bytes_of(request) <= window or self.tokens_in(request) <= window:
            return None
        cause = f"the prompt is longer than the window of {window:,} tokens"
        return Reply(cause, "too_long", evidence=request.evidence, cost=0.0)

    def messages(self, request: Request, shared: bool = False) -> list[dict[str, object]]:
        """Build the chat. With `shared`, other items' prompts are the same up to their last field."""
        content: object = "".join(request.parts)
        # Claude caches only up to a mark, and charges extra for a marked prefix that is not used again.
        if "claude" in self.name and self.provider != "openai":
            marked = (len(request.parts[0]) >= CACHEABLE, shared or request.reused, False)
            content = [
                {"type": "text", "text": text} | ({"cache_control": {"type": "ephemeral"}} if mark else {})
                for text, mark in zip(request.parts, marked, strict=True)
                if text.strip()
            ]
        turns = [prompt.wording()["frame"], content, *request.repair]
        roles = ("system", "user", "assistant", "user")
        return [{"role": role, "content": turn} for role, turn in zip(roles, turns, strict=False)]

    async def call(
        self, request: Request, settings: dict[str, Any], *, timeout: float, shared: bool
    ) -> Reply:
        """Send one request. Raise ProviderError if another may go better, and InputError if none will."""
        sent = dict(settings)
        if self._is_ollama:
            sent["extra_body"] = ollama.NO_TRUNCATION | settings.get("extra_body", {})
        try:
            response = await litellm().acompletion(
                model=self.name,
                messages=self.messages(request, shared),
                timeout=timeout,
                max_retries=0,
                **self.address,
                **sent,
            )
            reply = self.read(response, settings, request.evidence)
        except Exception as error:
            failure = self.diagnose(unwrap(error))
            if self.adapt(settings, failure):
                raise ProviderError("adapted", failure.text) from None
            if self._asks_too_much(request, settings, failure):
                raise ProviderError("over_limit", failure.text) from None
            if failure.kind in ("too_long", "refused"):
                return self.failed(failure, request.evidence)
            raise failure from None
        self._answered = True
        if self._was_truncated(request, reply):
            cause = f"the server read only {reply.tokens_in:,} tokens of the prompt"
            return replace(reply, text=cause, failure="too_long", cut_off=False)
        return reply

    def diagnose(self, response: ErrorResponse) -> ProviderError:
        server = self.provider, self.step.api_base
        return diagnose(response, self.model, *server, answered=self._answered, withheld=self._withheld)

    def no_access(self, text: str) -> InputError:
        return no_access(text, self.model, self.provider, self.step.api_base, self._withheld)

    def failed(self, failure: ProviderError, evidence: int) -> Reply:
        """Return the record of a call that ended in this failure."""
        if failure.kind == "refused" or (failure.kind == "forbidden" and is_filtered(failure.text)):
            return Reply(failure.text, "refused", model=self.name, evidence=evidence, cost=0.0)
        kind = failure.kind if failure.kind in ("too_long", "timeout") else "error"
        return Reply(failure.text, kind, evidence=evidence, cost=0.0)

    def read(self, response: Any, settings: dict[str, Any], evidence: int) -> Reply:
        choice, usage = response.choices[0], getattr(response, "usage", None)
        refusal = getattr(choice.message, "refusal", None)
        refused = bool(refusal) or choice.finish_reason in ("content_filter", "refusal")
        tokens = (usage.prompt_tokens or 0, usage.completion_tokens or 0) if usage else (0, 0)
        billed = None if self.step.price else response._hidden_params.get("response_cost")
        thought = bool(getattr(choice.message, "reasoning_content", None))
        details = getattr(usage, "completion_tokens_details", None)
        self.thinks |= thought or bool(getattr(details, "reasoning_tokens", 0))
        cut_off = choice.finish_reason == "length"
        if self.provider == "ollama":  # this route of LiteLLM's reports every reply as complete
            cut_off = tokens[1] >= self.tokens_out(settings) or (thought and not choice.message.content)
        return Reply(
            text=str(refusal or choice.message.content or "").encode(errors="replace").decode(),
            failure="refused" if refused else "",
            cut_off=cut_off,
            model=response.model or self.name,
            tokens_in=tokens[0],
            tokens_out=tokens[1],
            cost=(billed or self.cost(*tokens)) if any(tokens) else None,
            sent={key: "json_schema" if key == "response_format" else each for key, each in settings.items()},
            evidence=evidence,
        )

    def mapped(self, settings: dict[str, Any]) -> dict[str, Any]:
        """Translate settings to the provider's names. LiteLLM raises an error for one that it cannot send."""
        return dict(litellm().get_optional_params(self.name, custom_llm_provider=self.provider, **settings))

    def _own_settings(self) -> dict[str, Any]:
        """Return the user's settings in the provider's terms. They are all sent, or the run stops."""
        try:
            return self.step.settings | self.mapped(self.step.settings)
        except litellm().UnsupportedParamsError as error:
            said = error.message.removeprefix("litellm.UnsupportedParamsError: ")
            cause = re.split(r"To drop|`litellm", said)[0]
            raise InputError(f"{self.model}: {cause.strip()} Remove it from the step's `settings`.") from None

    def _supported(self) -> dict[str, Any]:
        """Return the defaults that the model takes, and that the user has not set."""
        schema = {"name": "verdict", "strict": True, "schema": reading.schema(self.step)}
        wanted = {
            "temperature": 0,
            "max_tokens": self._answer_tokens + self._thinking_budget,
            "response_format": {"type": "json_schema", "json_schema": schema},
        }
        if self._thinking_budget or _WARMER.search(self.name):
            del wanted["temperature"]
        theirs = {key.replace("_completion", "") for key in self.step.settings}
        supported = {}
        for key in (key for key in wanted if key not in theirs):
            with suppress(litellm().UnsupportedParamsError):
                self.mapped({key: wanted[key]} | self.step.settings)
                supported[key] = wanted[key]
        return supported

    def adapt(self, settings: dict[str, Any], failure: ProviderError) -> bool:
        """Drop or rename a default that the server turns down, and tell whether the call can go again."""
        if failure.kind != "rejected":
            return False
        said = re.sub("json_schema|output_?(?:format|config)", "response_format", failure.text, flags=re.I)
        for key in (key for key in settings if key in said):
            if key not in self.step.settings and key not in self._defaults:
                return True  # another call was told the same a moment ago
            if self._answered:
                continue
            if key in self.step.settings:
                raise InputError(
                    f"{self.model} turns down `settings.{key}`: {failure.text} Change or remove it."
                )
            if key != self._limit_key:
                del self._defaults[key]
                return True
            if key == "max_tokens" and re.search(r"(?i)use .?max_completion_tokens", said):
                # Only reasoning models insist on this name.
                self._limit_key, self.thinks = "max_completion_tokens", True
                self._defaults[self._limit_key] = self._defaults.pop(key)
                return True
        return False

    def _asks_too_much(self, request: Request, settings: dict[str, Any], failure: ProviderError) -> bool:
        """Tell whether the room for the reply is what does not fit, and half of it would still do."""
        if self._limit_key not in self._defaults or self.tokens_out(settings) < 2 * self._answer_tokens:
            return False
        named = failure.kind in ("too_long", "rejected") and _ABOUT_THE_LIMIT.search(failure.text)
        # A limit on tokens a minute counts the room for the reply without saying so.
        most_of_it = request.longer and self.tokens_out(settings) > _bytes_of(request)
        return bool(named or (failure.kind == "too_long" and most_of_it))

    def _was_truncated(self, request: Request, reply: Reply) -> bool:
        """Tell whether a server of the user's read a longer prompt only up to its context, or to half of it.

        Ollama does so behind its OpenAI endpoint, and in older releases. Its contexts are powers of two.
        """
        read = reply.tokens_in
        at_an_edge = any(-1 <= read - edge <= 4 for edge in (1 << power for power in range(11, 19)))
        own_server = self._is_ollama or bool(self.step.api_base)
        return own_server and at_an_edge and self.tokens_in(request) > 1.2 * read


def _bytes_of(request: Request) -> int:
    return len("".join((prompt.wording()["frame"], *request.parts, *request.repair)).encode())
