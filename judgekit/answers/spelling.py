"""What a cell means, however it was typed: one key for every spelling of a label."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence

import msgspec

# An answer that declines to answer: a person's skip, a judge's abstention.
SKIPS = frozenset(
    {"can't tell", "cant tell", "cannot tell", "can not tell", "skip", "skipped", "abstain", "?"}
)
# What programs write for an empty cell.
MACHINE_BLANKS = frozenset({"na", "nan", "null", "#n/a", "<na>", "\\n"})
# Each of these may be a real label, or may stand for none.
PLACEHOLDERS = MACHINE_BLANKS | {"none", "n/a", "n.a", "-", "--", "–", "—"}

_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d{1,3})?", re.ASCII)
_JOINERS = re.compile(r"\s+|(?<=\w)_+(?=\w)|(?<=[^\W\d])-(?=[^\W\d])")
_FULL_STOP = re.compile(r"(?<=[^\W_])\.\Z")
_TYPOGRAPHY = str.maketrans({"’": "'", "−": "-", "\u200b": None, "\ufeff": None})

_LENIENT = frozenset(
    """
    1 true yes y pass passed passing supported backed satisfied correct right good ok okay valid safe accept
    accepted acceptable approve approved faithful grounded factual accurate relevant helpful harmless
    consistent complete success successful solved resolved met compliant polite entailed positive
    """.split()  # noqa: SIM905
)
_STRICT = frozenset(
    """
    0 false no n fail failed failure failing error errors wrong bad reject rejected harmful toxic mistake
    hallucination hallucinated violation bug buggy refuted contradicted negative
    """.split()  # noqa: SIM905
)
_NEGATIONS = ("not ", "no ", "non ", "non", "un", "in", "im", "ir", "dis")


def key(cell: object) -> str:
    """Return one key for " Pass." and "pass", 1 and "1.0", True and "TRUE", "no_error" and "No error"."""
    if isinstance(cell, float):
        return _numeral(cell)
    if isinstance(cell, int):
        return str(cell).lower()
    text = unicodedata.normalize("NFKC", str(cell)).translate(_TYPOGRAPHY).strip().casefold()
    if (value := number(text)) is not None:
        return text if len(text) > 15 and text.isdigit() else _numeral(value)
    return " ".join(_JOINERS.sub(" ", _FULL_STOP.sub("", text)).split())


def number(text: str) -> float | None:
    """Return the finite number that a key spells, with a decimal point or comma, if it spells one."""
    if not _NUMBER.fullmatch(text):
        return None
    value = float(text.replace(",", "."))
    return value if math.isfinite(value) else None


def _numeral(value: float) -> str:
    return "" if math.isnan(value) else f"{value + 0.0:.15g}"


def display(cell: object, plain: str) -> str:
    """Return a label as it is shown: as typed, but for stray spaces, numbers and booleans."""
    if not isinstance(cell, str) or plain in ("true", "false") or number(plain) is not None:
        return plain
    return _FULL_STOP.sub("", " ".join(cell.split()))


def label_text(value: object) -> str:
    """Return a label or a cell as text, so that 1, 1.0 and "1" are one label. A list is written in JSON."""
    if isinstance(value, list | dict) or getattr(value, "ndim", None):
        return msgspec.json.encode(value, enc_hook=lambda array: array.tolist()).decode()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value).lower() if isinstance(value, bool) else str(value)


def numeric(keys: Iterable[str]) -> bool:
    """Tell whether every key spells a number."""
    return None not in map(number, keys)


def in_order(keys: Iterable[str]) -> list[str]:
    """Sort numbers by size, and words by their letters."""
    return sorted(sorted(keys), key=lambda one: number(one) or 0)


def alias(word: str, keys: Sequence[str]) -> str:
    """Return true for 1 and false for 0, or the reverse, where the keys have only that spelling."""
    twin = {"true": "1", "false": "0", "1": "true", "0": "false"}.get(word, word)
    return twin if word not in keys and twin in keys else word


def find(cell: object, labels: Sequence[str]) -> str | None:
    """Return the label that a cell, a reply or an option spells, or None.

    >>> find("Pass.", ["pass", "fail"]), find(4.0, ["3", "4"]), find(True, ["0", "1"])
    ('pass', '4', '1')
    """
    if isinstance(cell, str) and cell in labels:
        return cell
    keys = [key(label) for label in labels]
    wanted = alias(key(cell), keys)
    return labels[keys.index(wanted)] if wanted in keys else None


def misspelt(word: str, near: str) -> bool:
    """Tell whether similar keys differ by a slip, and not by a number, a serial letter or a negation."""
    if len(word.split()) != len(near.split()) or abs(len(word) - len(near)) > 1:
        return False
    pairs = [(a, b) for a, b in zip(word.split(), near.split(), strict=True) if a != b]
    return all(a.isalpha() and b.isalpha() and min(len(a), len(b)) > 1 and a[0] == b[0] for a, b in pairs)


def lenient(keys: Sequence[str]) -> str | None:
    """Return, of one or two labels, the one that lets an item through, where the words make that plain."""
    leanings = [leaning(one) for one in keys]
    if len(keys) == 1:
        return keys[0] if leanings[0] > 0 else None
    if len(keys) != 2 or leanings[0] == leanings[1]:
        return None
    return keys[leanings.index(max(leanings))]


def opposed(one: str, other: str) -> bool:
    """Tell whether two keys are plainly the two answers to one question."""
    return leaning(one) * leaning(other) < 0 and (number(one) is None) == (number(other) is None)


def leaning(word: str) -> int:
    """Return 1 for a word that lets an item through, -1 for one that stops it, 0 for any other."""
    for sign, prefix in ((1, ""), *((-1, negation) for negation in _NEGATIONS)):
        stem = word[len(prefix) :] if word.startswith(prefix) else ""
        if stem in _LENIENT or stem in _STRICT:
            return sign if stem in _LENIENT else -sign
    return 0
