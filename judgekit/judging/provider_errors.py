"""What a failed call means: wait and try again, record a failure for the item, or stop the run."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Literal

from judgekit.errors import InputError
from judgekit.judging.masking import MASK, mask
from judgekit.words import printable

ErrorKind = Literal["busy", "timeout", "unreachable", "fault", "rejected", "adapted", "too_long", "refused"]

_LONGEST_WAIT = 600
_CANNOT_CONNECT = ("ConnectError", "ClientConnectorError", "ConnectTimeout", "ConnectionRefusedError")
_BAD_KEY = re.compile(
    r"(?i)api[_ ]key (?:client option|not valid|is (?:required|missing))"
    r"|missing .{0,20}(?:api.key|credentials)"
)
_NO_CREDIT = re.compile(r"(?i)insufficient_quota|credit balance|check your plan and billing")
_NO_MODEL = re.compile(r"(?i)(?:invalid|unknown|not a valid) model|model.{0,80}(?:not.found|not exist)")
TOO_LONG = re.compile(
    r"(?i)context.(?:length|window|size)|(?:prompt|input) is too long|too many tokens|request too large"
)


class ProviderError(Exception):
    """A failed call. `wait` is the seconds that the server asked for before the next."""

    def __init__(self, kind: ErrorKind, text: str, wait: float | None = None) -> None:
        super().__init__(text)
        self.kind, self.text, self.wait = kind, text, wait


def diagnose(
    error: Exception, model: str, provider: str, api_base: str, *, answered: bool, withheld: str = ""
) -> ProviderError:
    """Classify a failed call. Raise InputError for what no other item or attempt can get past.

    `withheld` says how to let the server have a key, where it was sent none.
    """
    names = {base.__name__ for cause in _causes(error) for base in type(cause).__mro__}
    status, text = getattr(error, "status_code", 500), quotable(getattr(error, "message", repr(error)))
    server = api_base or provider
    # A provider's words about a key often quote part of it, so they are not repeated.
    if status == 401 or (status == 403 and not answered) or _BAD_KEY.search(text):
        if withheld:
            raise InputError(withheld) from None
        raise InputError(
            f"{server} has no key that it accepts for {model}. "
            f"Set {provider.upper()}_API_KEY, or the variables that LiteLLM documents for it, and run again."
        ) from None
    if status == 402 or _NO_CREDIT.search(text):
        raise InputError(f"{server} says that the account has no credit. Add some and run again.") from None
    if status in (404, 405) or (status == 400 and _NO_MODEL.search(text) and not answered):
        ending = " Such an address usually ends in /v1." if api_base and "/v1" not in api_base else ""
        raise InputError(
            f"{server} does not serve {model}: {text}\nCheck the name and the address.{ending}"
        ) from None
    if names.intersection(_CANNOT_CONNECT):
        text = f"Cannot reach {server}. Check the address and that the server is up, and run again."
        if not answered:
            raise InputError(text) from None
        return ProviderError("unreachable", text)
    if "ContextWindowExceededError" in names or status == 413 or (status != 429 and TOO_LONG.search(text)):
        return ProviderError("too_long", text)
    if "ContentPolicyViolationError" in names or status == 403:
        return ProviderError("refused", text)
    wait = _retry_after(error)
    if wait is not None and wait > _LONGEST_WAIT:
        raise InputError(
            f"{server} takes no more calls for {wait / 60:.0f} minutes. Run again then."
        ) from None
    if status == 408:
        return ProviderError("timeout", "no reply in time")
    if status in (429, 503, 529):
        return ProviderError("busy", text, wait)
    return ProviderError("rejected" if 400 <= status < 500 and status != 409 else "fault", text, wait)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(12):
        if error is not None:
            yield error
            error = error.__cause__ or error.__context__


def _retry_after(error: Exception) -> float | None:
    for cause in _causes(error):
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
    text = re.sub(r"^(?:(?:litellm\.)?\w+(?:Error|Exception)(?::| -) *)+", "", mask(text))
    return printable(text[:300]).strip()
