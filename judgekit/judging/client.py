"""One model behind LiteLLM: what is sent to it, what it costs, and what its errors mean."""

import atexit
import gc
import os
import re
import warnings
from contextlib import suppress
from functools import cache
from types import ModuleType
from typing import Any

from judgekit.errors import InputError
from judgekit.judging import prompt, reading
from judgekit.judging.exchange import Reply, Request
from judgekit.judging.provider_errors import ProviderError, diagnose
from judgekit.judging.routing import route
from judgekit.judging.step import Step

_LOCAL = ("MODEL_COST_MAP", "ANTHROPIC_BETA_HEADERS", "BLOG_POSTS", "AUTOROUTER_PRESETS", "POLICY_TEMPLATES")
_CHARACTERS_A_TOKEN = 3
"""Low for prose and about right for logs, so that what is cut to a window mostly fits at once."""
_REPORT_TOKENS = 8192
"""Room for the verdicts on a whole report. In a small window they get a quarter of it."""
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
    owner = known.get(name, {}).get("litellm_provider", "")
    return str(provider) if f"{provider}/{name}" in known or owner.startswith(provider) else ""


class ModelClient:
    """A model's address, price, limits and default settings, and one call to it."""

    def __init__(self, step: Step, model: str) -> None:
        self.step, self.model = step, model
        self.name, self.provider, self.address, self._withheld = route(litellm(), step, model)
        known = litellm().model_cost
        facts = known.get(f"{self.provider}/{self.name}") or known.get(self.name) or {}
        listed: list[Any] = [facts.get(f"{side}_cost_per_token") for side in ("input", "output")]
        self.price: list[float] = [each / 1e6 for each in step.price] or ([] if None in listed else listed)
        self._most_tokens: int = facts.get("max_output_tokens") or 1 << 20
        tokens = step.window or facts.get("max_input_tokens") or 0
        self._defaults = self._supported(tokens, thinks=bool(facts.get("supports_reasoning")))
        self.window: int = (tokens - min(self.tokens_out(False), tokens // 4)) * _CHARACTERS_A_TOKEN
        self._answered = False

    def settings(self, longer: bool) -> dict[str, Any]:
        """Return all that is sent beside the messages. `longer` allows more tokens, after a cut-off reply."""
        ours = dict(self._defaults)
        if longer and "max_tokens" in ours:
            ours["max_tokens"] = min(4 * ours["max_tokens"], self._most_tokens)
        return ours | self.step.settings

    def tokens_out(self, longer: bool) -> int:
        settings = self.settings(longer)
        return int(settings.get("max_completion_tokens") or settings.get("max_tokens") or self._most_tokens)

    def cost(self, tokens_in: int, tokens_out: int) -> float | None:
        return tokens_in * self.price[0] + tokens_out * self.price[1] if self.price else None

    def most_cost(self, request: Request) -> float | None:
        """Bound a call's cost: a token is at least a byte, and a provider adds the schema and its framing."""
        texts = (prompt.wording()["frame"], *request.parts, *request.repair)
        return self.cost(len("".join(texts).encode()) + 500, self.tokens_out(request.longer))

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

    async def call(self, request: Request, *, timeout: float, shared: bool) -> Reply:
        """Send one request. Raise ProviderError if another may go better, and InputError if none will."""
        settings = self.settings(request.longer)
        try:
            response = await litellm().acompletion(
                model=self.name,
                messages=self.messages(request, shared),
                timeout=timeout,
                max_retries=0,
                **self.address,
                **settings,
            )
            reply = self.read(response, settings, request.evidence)
        except Exception as error:
            failure = self.diagnose(error)
            if failure.kind == "rejected":
                self._adapt(settings, failure)
            if failure.kind in ("too_long", "refused"):
                return Reply(failure.text, failure.kind, evidence=request.evidence, cost=0.0)
            raise failure from None
        self._answered = True
        return reply

    def diagnose(self, error: Exception) -> ProviderError:
        server = self.provider, self.step.api_base
        return diagnose(error, self.model, *server, answered=self._answered, withheld=self._withheld)

    def read(self, response: Any, settings: dict[str, Any], evidence: int) -> Reply:
        choice, usage = response.choices[0], getattr(response, "usage", None)
        refusal = getattr(choice.message, "refusal", None)
        refused = bool(refusal) or choice.finish_reason in ("content_filter", "refusal")
        tokens = (usage.prompt_tokens or 0, usage.completion_tokens or 0) if usage else (0, 0)
        billed = None if self.step.price else response._hidden_params.get("response_cost")
        return Reply(
            text=str(refusal or choice.message.content or "").encode(errors="replace").decode(),
            failure="refused" if refused else "",
            cut_off=choice.finish_reason == "length",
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

    def _supported(self, window: int, *, thinks: bool) -> dict[str, Any]:
        """Return the defaults that the model takes. The user's own settings are sent, or the run stops."""
        unsupported = litellm().UnsupportedParamsError
        try:
            self.mapped(self.step.settings)
        except unsupported as error:
            said = error.message.removeprefix("litellm.UnsupportedParamsError: ")
            cause = re.split(r"To drop|`litellm", said)[0]
            raise InputError(f"{self.model}: {cause.strip()} Remove it from the step's `settings`.") from None
        tokens = 512 if self.step.answer_type.verdict_is_label else 4096
        if self.step.by_report:
            tokens = min(_REPORT_TOKENS, window // 4 or _REPORT_TOKENS)
        tokens += 8192 if thinks else 0
        schema = {"name": "verdict", "strict": True, "schema": reading.schema(self.step)}
        wanted = {
            "temperature": 0,
            "max_tokens": min(tokens, self._most_tokens),
            "response_format": {"type": "json_schema", "json_schema": schema},
        }
        theirs = {key.replace("_completion", "") for key in self.step.settings}
        supported = {}
        for key in (key for key in wanted if key not in theirs):
            with suppress(unsupported):
                self.mapped({key: wanted[key]} | self.step.settings)
                supported[key] = wanted[key]
        return supported

    def _adapt(self, settings: dict[str, Any], failure: ProviderError) -> None:
        """Go without a default that the server turns down. The reply records what was sent instead."""
        said = failure.text.replace("json_schema", "response_format")
        for key in (key for key in settings if key in said and not self._answered):
            if key in self.step.settings:
                raise InputError(
                    f"{self.model} turns down `settings.{key}`: {failure.text} Change or remove it."
                )
            if key != "max_tokens":
                self._defaults.pop(key, None)
                raise ProviderError("adapted", failure.text)
