"""Small pieces of text that every layer's messages use."""

import re
from collections.abc import Sequence

# Control characters start escape codes, and the marks of writing direction reorder what follows them.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_BREAKS = re.compile("[\t\n\u2028\u2029]")


def count(number: int, noun: str) -> str:
    """Return the number with its noun, such as "1 label" or "1,200 labels"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def dollars(cost: float | None) -> str:
    """Write a cost in dollars, with four decimals if it is under ten cents."""
    if cost is None:
        return "unknown"
    return f"${cost:.4f}" if 0 < cost < 0.1 else f"${cost:,.2f}"


def shortened(text: str, width: int) -> str:
    """Cut the text to at most `width` characters, the last of which marks the cut."""
    return text if len(text) <= width else text[: width - 1] + "…"


def listed(words: Sequence[str], most: int = 8) -> str:
    """Join words as "a", "a and b" or "a, b and c". A long word, and a list of over `most`, is cut."""
    shown = [shortened(word, 40) for word in words[:most]]
    if len(words) > most:
        shown.append(f"{len(words) - most:,} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def printable(text: str) -> str:
    """Replace each line break or control character with a space."""
    return "".join(each if each.isprintable() else " " for each in text)


def safe(text: object, *, lines: bool = False) -> str:
    r"""Spell out control characters (as \x1b), so that a terminal shows them. `lines` keeps line breaks."""
    shown = _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], str(text).replace("\r\n", "\n"))
    return shown if lines else _BREAKS.sub(" ", shown)
