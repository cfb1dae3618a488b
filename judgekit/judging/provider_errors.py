"""What a failed call means: wait and try again, record a failure for the item, or stop the run."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Literal, NamedTuple

from judgekit.errors import InputError
from judgekit.judging.masking import MASK, mask
from judgekit.words import printable

ErrorKind = Literal[
    "busy",
    "timeout",
    "unreachable",
    "fault",
    "rejected",
    "adapted",  # a default was turned down, and the next request goes without it
    "over_limit",  # the room for the reply did not fit, and the next request asks for half
    "forbidden",  # a 403, which may be the item's or the account's
    "too_long",
    "refused",
]

_LONGEST_WAIT = 600
_CANNOT_CONNECT = ("ConnectError", "ClientConnectorError", "ConnectTimeout", "ConnectionRefusedError")
_CANNOT_SIGN_IN = ("GoogleAuthError", "BotoCoreError", "AwsAuthError")
_CREDENTIALS = {
    "bedrock": "AWS_BEARER_TOKEN_BEDROCK, or renew your AWS credentials",
    "vertex_ai": "GOOGLE_APPLICATION_CREDENTIALS and VERTEXAI_PROJECT, or sign in again with gcloud",
}
_BAD_KEY = re.compile(
    r"(?i)api[_ ]key (?:client option|not valid|expired|is (?:required|missing))|api_key_invalid"
    r"|(?:missing|unable to locate|unable to load) .{0,20}(?:api.key|credentials)"
)
_NO_CREDIT = re.compile(
    r"(?i)insufficient[_ ](?:quota|credits?|balance)|credit balance|credits are depleted"
    r"|key limit exceeded|api usage limits?|spend(?:ing)? (?:cap|limit)|billing.(?:hard.limit|not.active)"
    r"|budget.(?:has been )?exceeded"
)
_NO_ACCESS = re.compile(
    r"(?i)have access to|security token|(?:organization|account|project) has been (?:disabled|deactivated)"
    r"|location is not supported"
)
_THROTTLED = re.compile(r"please wait before trying again|exceeding the account quotas")
"""Bedrock's words for a quota, which it may send with a 400."""
_DAILY_QUOTA = re.compile(r"(?i)per.?day")
_NO_MODEL = re.compile(
    r"(?i)(?:invalid|unknown|not a valid) model|model identifier is invalid|with on-demand throughput"
    r"|model.{0,80}(?:not.found|not exist|decommissioned)"
)
_TOO_LONG = re.compile(
    r"(?i)context.(?:length|window|size)|(?:prompt|input) is too long|too many (?:input )?tokens"
    r"|request too large|input token count.{0,20}exceeds"
)
_FILTERED = re.compile(r"(?i)content.?(?:filter|policy|management)|moderation|was flagged|safety system")


class ProviderError(Exception):
    """A failed call. `wait` is the seconds that the server asked for before the next."""

    def __init__(self, kind: ErrorKind, text: str, wait: float | None = None) -> None:
        super().__init__(text)
        self.kind, self.text, self.wait = kind, text, wait


class ErrorResponse(NamedTuple):
    """What is known of a failed call, live or in a batch."""

    status: int
    message: str
    body: str = ""
    """All that the server said, with the codes and details that LiteLLM leaves out of its message."""
    retry_after: float | None = None
    raised: frozenset[str] = frozenset()
    """The names of the exceptions behind it."""


def unwrap(error: Exception) -> ErrorResponse:
    """Find the server's own response beneath LiteLLM's exception, which has 500 for Anthropic's 529."""
    causes = list(_causes(error))
    for cause in causes:
        if isinstance(cause, ModuleNotFoundError):
            raise InputError(f'This provider needs the module "{cause.name}". Install it and run again.')
    raised = frozenset(base.__name__ for cause in causes for base in type(cause).__mro__)
    message = str(getattr(error, "message", repr(error))).partition("Traceback (most recent")[0]
    status = getattr(error, "status_code", 500)
    if "HTTPStatusError" in raised:
        status = getattr(getattr(causes[-1], "response", None), "status_code", status)
    body = " ".join(f"{cause} {getattr(cause, 'body', '')}" for cause in causes)
    return ErrorResponse(status, message, body, _retry_after(causes), raised)


def diagnose(
    response: ErrorResponse, model: str, provider: str, api_base: str, *, answered: bool, withheld: str = ""
) -> ProviderError:
    """Classify a failed call. Raise InputError for what no other item or attempt can get past.

    `withheld` says how to let the server have a key, where it was sent none.
    """
    raised, server = response.raised, api_base or provider
    said, text = f"{response.message} {response.body}", quotable(response.message)
    status = 429 if response.status == 400 and _THROTTLED.search(said) else response.status
    # This comes first, since a filter's words may quote the item, which may speak of keys or credit.
    filtered = "ContentPolicyViolationError" in raised or (status == 400 and _FILTERED.search(said))
    if status == 403:  # Azure also blocks a whole resource with one that speaks of its content policy
        filtered = "input was flagged" in said
    if filtered:
        return ProviderError("refused", text)
    if raised.intersection(_CANNOT_CONNECT):
        text = f"Cannot reach {server}. Check the address and that the server is up, and run again."
        if not answered:
            raise InputError(text) from None
        return ProviderError("unreachable", text)
    if status == 401 or raised.intersection(_CANNOT_SIGN_IN) or _BAD_KEY.search(said):
        # A provider's words about a key often quote part of it, so they are not repeated.
        way_out = f"{server} has no key that it accepts for {model}. {_how_to_sign_in(provider)}"
        raise InputError(withheld or way_out) from None
    if status == 402 or _NO_CREDIT.search(said) or _is_out_of_quota(said):
        raise InputError(
            f"{server} says that the account has no credit: {text}\n"
            "Add some, or raise its limit, and run again."
        ) from None
    if status in (400, 403) and _NO_ACCESS.search(said):
        raise no_access(text, model, provider, api_base, withheld) from None
    if status in (404, 405, 410) or (status == 400 and _NO_MODEL.search(text) and not answered):
        needs_v1 = api_base and "/v1" not in api_base and provider in ("openai", "hosted_vllm")
        ending = " Such an address usually ends in /v1." if needs_v1 else ""
        raise InputError(
            f"{server} does not serve {model}: {text}\nCheck the name and the address.{ending}"
        ) from None
    if status == 403:
        return ProviderError("forbidden", text)
    # A 429 that speaks of tokens is a rate limit, unless this one request is over a whole minute's share.
    too_long = "request too large" in said.lower() if status == 429 else _TOO_LONG.search(said)
    if too_long or status == 413 or (status != 429 and "ContextWindowExceededError" in raised):
        return ProviderError("too_long", text)
    if status == 408:
        return ProviderError("timeout", "no reply in time")
    wait = _wait(response, server)
    if status in (429, 503, 529):
        return ProviderError("busy", text, wait)
    return ProviderError("rejected" if 400 <= status < 500 and status != 409 else "fault", text, wait)


def is_filtered(text: str) -> bool:
    """Tell whether a server's words are those of a content filter."""
    return bool(_FILTERED.search(text))


def is_false_refusal(failure: str, model: str, text: str) -> bool:
    """Tell whether a stored failure is a 403 that an earlier release took for the model's refusal.

    Such a record names no model, as every refusal now does.
    """
    return failure == "refused" and not model and not is_filtered(text)


def no_access(text: str, model: str, provider: str, api_base: str, withheld: str) -> InputError:
    """Word the end of a run whose account may not call the model."""
    way_out = withheld or f"Check what the account may use. {_how_to_sign_in(provider)}"
    return InputError(f"{api_base or provider} does not let this account call {model}: {text}\n{way_out}")


def _how_to_sign_in(provider: str) -> str:
    usual = (
        f"{provider.removesuffix('_chat').upper()}_API_KEY, or the variables that LiteLLM documents for it"
    )
    return f"Set {_CREDENTIALS.get(provider, usual)}, and run again."


def _is_out_of_quota(said: str) -> bool:
    """Tell OpenAI's empty account from Gemini's rate limit, which has the same sentence."""
    return "check your plan and billing" in said and not re.search("RESOURCE_EXHAUSTED|retryDelay", said)


def _wait(response: ErrorResponse, server: str) -> float | None:
    """Return the seconds that the server asks for. Raise InputError if that is too long to sit out."""
    wait = response.retry_after
    if wait is None and response.status == 429:
        # Google names a delay of seconds even when the quota returns only the next day.
        if _DAILY_QUOTA.search(response.body):
            raise InputError(
                f"{server} says that the day's quota is used up. Raise it, or run again tomorrow."
            ) from None
        delay = re.search(r"retryDelay\W+(\d+(?:\.\d+)?)s", response.body)
        wait = float(delay[1]) if delay else None
    if wait is not None and wait > _LONGEST_WAIT:
        raise InputError(
            f"{server} takes no more calls for {wait / 60:.0f} minutes. Run again then."
        ) from None
    return wait


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(12):
        if error is not None:
            yield error
            error = error.__cause__ or error.__context__


def _retry_after(causes: list[BaseException]) -> float | None:
    for cause in causes:
        headers = getattr(cause, "litellm_response_headers", None)
        headers = headers or getattr(getattr(cause, "response", None), "headers", None) or {}
        if value := headers.get("retry-after"):
            with suppress(ValueError):
                return max(0.0, float(value))
            with suppress(ValueError):
                return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    return None


def quotable(text: str) -> str:
    """Make a server's words fit to store and to show: short, on one line, and with no key in them."""
    for name, value in os.environ.items():
        if len(value) >= 8 and re.search("KEY|TOKEN|SECRET|PASSWORD", name):
            text = text.replace(value, MASK)
    text = re.sub(r"^(?:(?:litellm\.)?\w+(?:Error|Exception)(?::| -| ) *)+", "", mask(text))
    # Several providers' messages are their whole JSON body, which is mostly layout and links.
    inner = re.match(r'\W*(?:b\W)?\{.*?"(?:message|error)": *"((?:[^"\\]|\\.)+)"', text, re.DOTALL)
    return printable((inner[1] if inner else text)[:300]).strip()
