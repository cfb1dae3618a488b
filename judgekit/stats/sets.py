"""Maximum bipartite matching of two lists of short texts, in which one thing may be worded differently."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from hashlib import blake2s

import numpy as np

from judgekit.stats.stemming import stem

THRESHOLD = 0.5

_STOP = frozenset(
    """
    a an the this that these those it its is are was were be been being to of in on at by for from with into
    as and or then so also we i you will would should need needs let lets me my our their s all any some new
    """.split()  # noqa: SIM905
)
_NEGATIONS = frozenset({"not", "no", "never", "without", "cannot"})
_OPPOSITES = [
    (set(map(stem, verbs.split())), set(map(stem, opposites.split())))
    for verbs, opposites in (
        ("add create install enable", "remove delete drop uninstall disable"),
        ("pass succeed", "fail"),
        ("increase raise", "decrease lower reduce"),
        ("start", "stop"),
    )
]
_TELLING = _NEGATIONS.union(*(verbs | opposites for verbs, opposites in _OPPOSITES))
"""The words that a comparison looks for, which are not hashed."""
_HASHED = re.compile(r"#[0-9a-f]{8}(?:\|[0-9a-z ]*+){3}")
# Scripts without spaces are compared a character at a time.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\d_\u3040-\u30ff\u3400-\u9fff]+|\d+")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_FILE = re.compile(r"(?<![\w-])[\w-]{1,80}\.[a-z]{1,4}\b")


@lru_cache(maxsize=65_536)
def _read(text: str) -> tuple[frozenset[str], frozenset[str], frozenset[str]]:
    """Return a text's stems, and the numbers and file names that it mentions, as hashes.

    Committed labels hold only these, so a change to them would part stored labels from new verdicts.
    """
    if is_hashed(text):
        stems, numbers, files = (frozenset(part.split()) for part in text.split("|")[1:])
        return stems, numbers, files
    text = unicodedata.normalize("NFKC", text).replace("’", "'")
    words = _WORD.findall(_CAMEL.sub(" ", text).casefold().replace("n't", " not"))
    content = [word for word in words if word not in _STOP] or words or [text.strip()]
    stems = frozenset(map(stem, content))
    return _hashes(stems), _hashes(filter(str.isdigit, stems)), _hashes(_FILE.findall(text.casefold()))


def _hashes(words: Iterable[str]) -> frozenset[str]:
    return frozenset(word if word in _TELLING else _hash(word) for word in words)


def _hash(text: str) -> str:
    return blake2s(text.encode(errors="replace"), digest_size=4).hexdigest()


def is_hashed(text: str) -> bool:
    return bool(_HASHED.fullmatch(text))


def identity(text: str) -> str:
    """Return a key that a text shares with its hashed form, whatever its case and spacing."""
    return text[1:9] if is_hashed(text) else _hash(" ".join(text.casefold().split()))


def hashed(text: str) -> str:
    """Return a form of the text that matches just as it does, and has none of its words to read."""
    return "|".join([f"#{identity(text)}", *(" ".join(sorted(part)) for part in _read(text))])


def similarity(one: str, other: str) -> float:
    """Return Dice's coefficient (1945) of the texts' word stems, or 0 if they plainly say different things.

    They do when only one is negated, when they use opposite verbs, or when each names a number or a file that
    the other does not. Texts of one or two words that each have a word of their own differ too.
    """
    (a, a_numbers, a_files), (b, b_numbers, b_files) = _read(one), _read(other)
    shared = a & b
    if not shared:
        return 0.0
    only_a, only_b = a - b, b - a
    if (
        bool(a & _NEGATIONS) != bool(b & _NEGATIONS)
        or (a_numbers - b_numbers and b_numbers - a_numbers)
        or (a_files - b_files and b_files - a_files)
        or (only_a and only_b and len(shared) < 2)
        or any((only_a & x and only_b & y) or (only_a & y and only_b & x) for x, y in _OPPOSITES)
    ):
        return 0.0
    return 2 * len(shared) / (len(a) + len(b))


def match(left: Sequence[str], right: Sequence[str]) -> list[tuple[int, int]]:
    """Return the index pairs of a largest one-to-one matching of texts whose similarity reaches THRESHOLD.

    >>> match(["Run the tests", "Fix the parser"], ["fixing parsers", "update the docs"])
    [(1, 0)]
    """
    scores = np.reshape([similarity(a, b) for a in left for b in right], (len(left), len(right)))
    close = scores >= THRESHOLD
    if close.sum(0).max(initial=0) <= 1 and close.sum(1).max(initial=0) <= 1:
        rows, columns = np.nonzero(close)
    else:
        from scipy.optimize import linear_sum_assignment

        # The constant makes one more pair worth more than any gain in similarity.
        rows, columns = linear_sum_assignment(close * (scores + len(left)), maximize=True)
    return [(int(row), int(column)) for row, column in zip(rows, columns, strict=True) if close[row, column]]
