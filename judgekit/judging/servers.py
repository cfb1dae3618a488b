"""Which server a model's calls go to, and which key goes with them.

A provider's key goes only to that provider, or to a server that the user has named for it: by giving
`provider/name` together with the address, or in the provider's own variable, such as OPENAI_API_BASE.
judgekit.toml cannot name one, since it is edited by hand and cloned from other people.
"""

import os
from collections.abc import Iterable, Sequence
from urllib.parse import urlsplit

from msgspec.structs import replace

from judgekit.judging.judges import make_judge
from judgekit.judging.step import Step, models, with_judges


def prefix(model: str) -> str:
    """Return the provider in `provider/name`, or "" for a bare name."""
    return model.partition("/")[0] if "/" in model else ""


def _called(step: Step, names: Iterable[str]) -> set[str]:
    """Return the judges that are models, and so are called at a server."""
    return {name for name in names if make_judge(step, name).models}


def choose(steps: Sequence[Step], named: list[str], api_base: str | None) -> list[Step]:
    """Return the steps with the judges and the server that the user gave.

    A saved server belongs to the saved models, so another model does not inherit it. A server that is given
    is named for the models' provider, if they all have the same one.
    """
    chosen = []
    for step in steps:
        other_model = step.model and _called(step, named) - set(models(step))
        address = api_base if api_base is not None else ("" if other_model else step.api_base)
        changed = with_judges(replace(step, api_base=address), named, None)
        chosen.append(replace(changed, keys_of=step.keys_of if address == step.api_base else []))
    providers = {prefix(name) for step in chosen for name in _called(step, models(step))}
    if not api_base or len(providers) > 1:
        return chosen
    return [replace(step, keys_of=sorted({*step.keys_of, *providers} - {""})) for step in chosen]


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
