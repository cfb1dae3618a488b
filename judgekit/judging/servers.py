"""Which server a model's calls go to, and which key goes with them.

A provider's key goes only to that provider, or to a server that the user has named for it: by giving
`provider/name` together with the address, or in the provider's own variable, such as OPENAI_API_BASE.
judgekit.toml cannot name one, since it is edited by hand and cloned from other people.
"""

import os
from collections.abc import Callable, Iterable, Sequence
from urllib.parse import urlsplit

from msgspec.structs import replace

from judgekit.errors import InputError
from judgekit.judging.judges import make_judge
from judgekit.judging.step import Step, models, with_judges
from judgekit.messages import option
from judgekit.words import listed


def prefix(model: str) -> str:
    """Return the provider in `provider/name`, or "" for a bare name."""
    return model.partition("/")[0] if "/" in model else ""


def _called(step: Step, names: Iterable[str]) -> set[str]:
    """Return the judges that are models, and so are called at a server."""
    return {name for name in names if make_judge(step, name).models}


def choose(
    steps: Sequence[Step],
    named: list[str],
    api_base: str | None,
    signals: Callable[[Step], list[str]] = lambda _: [],
) -> list[Step]:
    """Return the steps with the judges and the server that the user gave.

    A server that is given is named for the models' provider, if they all have the same one. `signals` gives
    a step's further judges, which share its server.
    """
    chosen = []
    for step in steps:
        address = _implied_address(step, named, signals(step)) if api_base is None else api_base
        changed = with_judges(replace(step, api_base=address), named, None)
        chosen.append(replace(changed, keys_of=step.keys_of if address == step.api_base else []))
    providers = {prefix(name) for step in chosen for name in _called(step, models(step))}
    if not api_base or len(providers) > 1:
        return chosen
    return [replace(step, keys_of=sorted({*step.keys_of, *providers} - {""})) for step in chosen]


def _implied_address(step: Step, named: list[str], signals: list[str]) -> str:
    """Return the server for judges that were named without one, or "" for their providers.

    The saved server stays with the saved models. It is left only for models that are plainly a provider's,
    since a wrong guess sends the items out of the house, or one model's answers under another's name.
    """
    saved, wanted = _called(step, models(step)), _called(step, named)
    if not (step.api_base and step.model and wanted) or saved & wanted:
        return step.api_base
    from judgekit.judging.client import listed_provider

    # A server that answered for a provider's own model is a gateway, and may be meant for its others too.
    unclear = {"", *map(listed_provider, saved)}
    if names := sorted(name for name in wanted | _called(step, signals) if listed_provider(name) in unclear):
        raise InputError(
            f"{step.name} has the server {step.api_base}, which may or may not serve {listed(names)}. "
            f"Nothing was sent. Add {option('api_base', step.api_base)} to stay there, or "
            f"{option('api_base', '')} to send the items to the provider."
        )
    return ""


def same_server(step: Step, other: Step) -> Step:
    """Return the step at the other's server, with the keys that this may have and no more."""
    return replace(step, api_base=other.api_base, keys_of=other.keys_of)


def is_named(step: Step, model: str, provider: str) -> bool:
    """Tell whether the step's `api_base` may have the key of the provider that LiteLLM found for a model."""
    # OpenAI's protocol also serves names such as meta-llama/Llama-3, which say nothing of OpenAI's key.
    if prefix(model) in step.keys_of and (provider != "openai" or prefix(model) == "openai"):
        return True
    addresses = (os.environ.get(f"{provider.upper()}_{ending}", "") for ending in ("API_BASE", "BASE_URL"))
    return step.api_base.rstrip("/") in (address.rstrip("/") for address in addresses)


def host(step: Step) -> str:
    """Return the host that answers for the step's models in place of their provider, or "" if none does."""
    return urlsplit(step.api_base).netloc if _called(step, models(step)) else ""
