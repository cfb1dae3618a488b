"""A claim in its place in the report, for a person: enough to tell finished work from a plan or a review."""

import re
from itertools import groupby

from judgekit.judging.evidence import HERE
from judgekit.judging.masking import mask
from judgekit.measures.claims.split import GAP, Claim, bounded

_BLOCK = re.compile(r"(?:^ *(```|~~~)[^\n`]*\n.*?^ *\1[^\n]*|[^\n]+)\n*", re.MULTILINE | re.DOTALL)
"""A code block or a line, with the blank lines after it."""
_RULER = re.compile(r"\|[-|: ]+\s*")
_BEFORE, _AFTER, _AFTER_COLON = 200, 80, 600
"""The characters after which no more neighbours are taken."""
_LEAST_GAP, _LONGEST_BLOCK = 120, 1200


def passage(report: str, claim: Claim) -> str:
    """Mark the claim among its neighbours and lead-ins, between the report's first and last lines."""
    # Masked before it is cut, since a part of a secret would not be recognised.
    text = mask(report)
    at = min(len(mask(report[: claim.start])), len(text) - 1)
    at += text[at] == "|"  # inside a table's first cell
    found = list(_BLOCK.finditer(f"{text[:at]}{HERE} {text[at:]}"))
    blocks = [block[0] for block in found]
    own = next(place for place, block in enumerate(found) if block.end() > at)
    introduces = report[claim.start : claim.end].rstrip("*_ ").endswith((":", "："))
    kept = {0, own, len(blocks) - 1, *_lead_ins(blocks[:own], claim.context)}
    kept |= _neighbours(blocks, range(own - 1, -1, -1), _BEFORE)
    kept |= _neighbours(blocks, range(own + 1, len(blocks)), _AFTER_COLON if introduces else _AFTER)
    shown = []
    for is_kept, run in groupby(range(len(blocks)), kept.__contains__):
        pieces = [blocks[place] if place == own else _shortened(blocks[place]) for place in run]
        shown += pieces if is_kept or sum(map(len, pieces)) < _LEAST_GAP else [f"{GAP}\n"]
    return "".join(shown).strip("\n")


def _shortened(block: str) -> str:
    if len(block) <= _LONGEST_BLOCK:
        return block
    body = block.rstrip("\n")
    return bounded(body).strip("\n") + block[len(body) :]


def _lead_ins(before: list[str], context: str) -> set[int]:
    """Find the blocks that the claim's context was taken from. A table's header keeps its ruler."""
    places = set()
    for line in filter(None, context.split("\n")):
        places.update([place for place, block in enumerate(before) if line in block][-1:])
    return places | {
        place for place, block in enumerate(before) if place - 1 in places and _RULER.fullmatch(block)
    }


def _neighbours(blocks: list[str], places: range, room: int) -> set[int]:
    taken = set()
    for place in places:
        if room <= 0:
            break
        taken.add(place)
        room -= len(blocks[place])
    return taken
