"""The parts of a full report, and the rule and the request that ask an agent for them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from judgekit.errors import InputError
from judgekit.measures import read_toml
from judgekit.messages import option


class Part(NamedTuple):
    name: str
    holds: str
    headings: str
    """A pattern for the headings that it may stand under."""


def parts(own: Sequence[str] = ()) -> list[Part]:
    """Return the user's own parts, each given as `NAME` or `NAME: what it holds`, or else the usual five."""
    usual = {name.casefold(): Part(name, **about) for name, about in read_toml("audit/parts").items()}
    chosen = {}
    for text in own:
        name, _, holds = (" ".join(piece.split()) for piece in text.partition(":"))
        if not name:
            given = option("category", text)
            raise InputError(f'{given} has no name. Write it as "Security: what it should hold".')
        known = usual.get(name.casefold(), Part(name, "", re.escape(name)))
        chosen[name.casefold()] = known._replace(holds=holds or known.holds)
    return list((chosen or usual).values())


def rule(asked: Sequence[Part], *, once: bool = False) -> str:
    """Write the standing rule for an agent's instructions file, or the request to paste into one session."""
    wording = read_toml("audit/rule")
    listed = "\n".join(f"- **{part.name}**" + (f": {part.holds}" if part.holds else "") for part in asked)
    return str(wording["once" if once else "standing"]).format(parts=listed, entries=wording["entries"])
