"""A model's route through LiteLLM: its provider, its address, and a key only where `servers` allows one."""

import os
import re
from types import ModuleType
from typing import NamedTuple

from judgekit.errors import InputError
from judgekit.judging import servers
from judgekit.judging.step import Step
from judgekit.messages import option

_NO_KEY = "none"
"""Sent in place of a key. Without any, LiteLLM would take one from the environment."""
_NO_ADDRESS = ("hosted_vllm", "litellm_proxy", "lm_studio")
"""Providers with no address of their own, whose calls and keys LiteLLM would send to OpenAI."""
_ONE_KEY = ("openai", "anthropic", "llamafile", "ollama", "ollama_chat", *_NO_ADDRESS)
"""Providers known to send no credential but the key that they are given. Others may add a cloud's token."""
_OWN_SIGN_IN = ("azure_ai", "cometapi", "xai")
"""Providers that speak OpenAI's protocol, find their credentials later, and never fall back on its key."""
_REDIRECTING = re.compile(
    r"(?:^|_)(?:endpoint|url|host|base|proxy|callbacks?|fallbacks?|model_list|azure)(?:_dict)?$"
)
"""LiteLLM's settings that send a call, or its credentials, elsewhere."""


class Route(NamedTuple):
    name: str
    provider: str
    address: dict[str, str]
    """The arguments that tell LiteLLM where a call goes."""
    withheld: str
    """Where the server is sent no key, how to let it have one."""


def route(litellm: ModuleType, step: Step, model: str) -> Route:
    """Work out where a model's calls go. The user's own server speaks OpenAI's protocol by default."""
    for setting in filter(_REDIRECTING.search, step.settings):
        raise InputError(
            f"judgekit.toml, [steps.{step.name}]: `settings.{setting}` could send a key to another server. "
            f"Remove it, and give the address with {option('api_base')} or in the provider's own variable."
        )
    try:
        name, provider, own_key, own_address = litellm.get_llm_provider(model)
    except litellm.BadRequestError:
        if not step.api_base:
            raise InputError(
                f'LiteLLM knows no model "{model}". Write it as provider/name, such as openai/gpt-6-luna, '
                f"or give your server's address with {option('api_base')}."
            ) from None
        name, provider, own_key, own_address = model, "openai", None, None
    address, variable = {"custom_llm_provider": provider}, provider.upper()
    if step.api_base:
        address["api_base"] = step.api_base
    elif provider in _NO_ADDRESS and not own_address:
        raise InputError(f"{model} needs an address. Give {option('api_base')}, or set {variable}_API_BASE.")

    if step.api_base and not servers.is_named(step, model, provider):
        withheld = _how_to_name(step, model, provider)
        if provider not in _ONE_KEY:
            raise InputError(withheld)
        return Route(name, provider, address | {"api_key": _NO_KEY}, withheld)
    if provider == "openai" and step.api_base:  # a local server wants no key, but the client does
        address["api_key"] = os.environ.get("OPENAI_API_KEY") or _NO_KEY
    elif provider in litellm.openai_compatible_providers and provider not in _OWN_SIGN_IN and not own_key:
        # LiteLLM would send OPENAI_API_KEY to a provider whose own key is not set.
        address["api_key"] = os.environ.get(f"{variable}_API_KEY") or _NO_KEY
    return Route(name, provider, address, "")


def _how_to_name(step: Step, model: str, provider: str) -> str:
    variable = provider.upper()
    ways = [f"set {variable}_API_BASE to that address"]
    if servers.prefix(model) == provider:
        ways.append(f"give {option('model', model)} with {option('api_base', step.api_base)} once")
    return (
        f"{model} needs a key at {step.api_base}, and was sent none: you have not named that server for "
        f"{variable}_API_KEY. If it may have that key, {', or '.join(ways)}. "
        f"To call the provider itself, remove `api_base`."
    )
