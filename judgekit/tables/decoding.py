"""A file's bytes as text."""

import codecs
from typing import NamedTuple

import charset_normalizer

from judgekit.errors import InputError
from judgekit.messages import Message, option

_UNICODE = ("ascii", "utf_8", "utf_16", "utf_32")
_GARBLED = 0.07
"""The library's measure of mess. Read as Windows-1252, Western text stays below, and other scripts near 1."""


class Decoded(NamedTuple):
    text: str
    encoding: str
    """The codec that writes the text as it was, with any byte-order mark."""
    notes: list[Message]


def decode(data: bytes, encoding: str | None = None) -> Decoded:
    """Read Unicode, or else the code page that is named, or Windows-1252 if that gives plausible text."""
    page = _codec(encoding) if encoding else "cp1252"
    allowed = [page] if page.startswith("utf") else [*_UNICODE, page]
    # No reading is ruled out by its looks, which would take "✓" in UTF-8 for "âœ“": the first that fits wins.
    matches = charset_normalizer.from_bytes(
        data, steps=64, chunk_size=256, threshold=1e6, preemptive_behaviour=False, cp_isolation=allowed
    )
    match = min(matches, key=lambda one: one.encoding == page, default=None)
    text = "" if match is None else str(match)
    unnamed = match is not None and match.encoding == page and not encoding
    if match is None or "\0" in text[:20] or (unnamed and match.chaos > _GARBLED):
        raise InputError(
            f"the file is not text in {encoding or 'UTF-8, UTF-16 or, to all appearances, Windows-1252'}. "
            f"Save it as CSV UTF-8 or as xlsx, or name its encoding, as in {option('encoding', 'cp1251')} "
            "(Cyrillic; cp1250 is Central European, cp1252 Western, gbk Chinese, cp932 Shift JIS)."
        )
    codec = "utf_8" if match.encoding == "ascii" else match.encoding
    notes = [Message("files.windows_1252")] if unnamed else []
    return Decoded(text, "utf_8_sig" if codec == "utf_8" and match.bom else codec, notes)


def _codec(encoding: str) -> str:
    try:
        return charset_normalizer.utils.iana_name(codecs.lookup(encoding).name.removesuffix("-sig"))
    except (LookupError, ValueError):
        raise InputError(
            f"{option('encoding', encoding)} is unknown. Name one such as cp1251 or gbk."
        ) from None
