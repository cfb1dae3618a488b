"""Maximum bipartite matching of two lists of short texts, in which one thing may be worded differently."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from hashlib import blake2s
from itertools import chain
from typing import NamedTuple

from judgekit.stats.matching import largest_matching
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
_FEW = 12
"""Among this many texts, to compare with each is quicker than to index them (benchmarks/sets.py)."""


class _Text(NamedTuple):
    """All of a text that its similarity to another depends on."""

    stems: frozenset[str]
    numbers: frozenset[str]
    files: frozenset[str]
    cues: frozenset[str]
    """Its negations, and its verbs that have an opposite."""


@lru_cache(maxsize=65_536)
def _read(text: str) -> _Text:
    """Return a text's stems, and the numbers and file names that it mentions, as hashes.

    Committed labels hold only these, so a change to them would part stored labels from new verdicts.
    """
    if is_hashed(text):
        stems, numbers, files = (frozenset(part.split()) for part in text.split("|")[1:])
        return _Text(stems, numbers, files, stems & _TELLING)
    text = unicodedata.normalize("NFKC", text).replace("’", "'")
    words = _WORD.findall(_CAMEL.sub(" ", text).casefold().replace("n't", " not"))
    content = [word for word in words if word not in _STOP] or words or [text.strip()]
    stems = frozenset(map(stem, content))
    numbers, files = _hashes(filter(str.isdigit, stems)), _hashes(_FILE.findall(text.casefold()))
    return _Text(_hashes(stems), numbers, files, stems & _TELLING)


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
    return "|".join([f"#{identity(text)}", *(" ".join(sorted(part)) for part in _read(text)[:3])])


def similarity(one: str, other: str) -> float:
    """Return Dice's coefficient (1945) of the texts' word stems, or 0 if they plainly say different things.

    They do when only one is negated, when they use opposite verbs, or when each names a number or a file that
    the other does not. Texts of one or two words that each have a word of their own differ too.
    """
    return _similarity(_read(one), _read(other))


def _similarity(a: _Text, b: _Text) -> float:
    shared = len(a.stems & b.stems)
    if (
        not shared
        or (a.numbers - b.numbers and b.numbers - a.numbers)
        or (a.files - b.files and b.files - a.files)
        or _opposed(a.cues, b.cues)
    ):
        return 0.0
    return _dice(shared, len(a.stems), len(b.stems))


def _dice(shared: int, one: int, other: int) -> float:
    return 0.0 if shared < min(2, one, other) else 2 * shared / (one + other)


@lru_cache(maxsize=4096)
def _opposed(a: frozenset[str], b: frozenset[str]) -> bool:
    only_a, only_b = a - b, b - a
    opposite = any((only_a & x and only_b & y) or (only_a & y and only_b & x) for x, y in _OPPOSITES)
    return opposite or bool(a & _NEGATIONS) != bool(b & _NEGATIONS)


_Shape = tuple[int, int, frozenset[str]]
"""A text's number of stems, how many of them are no rarer than the one it is filed under, and its cues."""
_Postings = dict[int, None]


class _Index:
    """An inverted index of some right texts, which finds one that is similar to a left text.

    Stems are filtered by prefix and position, as in a set-similarity join. Where numbers or file names rule
    out more texts than stems do, those are used.
    """

    def __init__(self, left: list[_Text], right: list[_Text], members: Iterable[int]) -> None:
        self._left, self._right, self._all = left, right, dict.fromkeys(members)
        self._by_stem: dict[str, dict[_Shape, _Postings]] = defaultdict(lambda: defaultdict(dict))
        self._by_name: dict[tuple[str, str, str], _Postings] = defaultdict(dict)
        self._filed: dict[int, list[_Postings]] = defaultdict(list)
        self._counts = Counter[str]()
        if len(self._all) > _FEW:
            self._counts.update(word for at in self._all for word in right[at].stems | right[at].files)
            for at in self._all:
                self._file(at)

    def _rarest_first(self, words: frozenset[str]) -> list[str]:
        return sorted(words, key=lambda word: (self._counts[word], word))

    def _file(self, at: int) -> None:
        text, places = self._right[at], self._filed[at]
        for rarer, word in enumerate(self._rarest_first(text.stems)):
            places.append(self._by_stem[word][len(text.stems), len(text.stems) - rarer, text.cues])
        for kind, names in (("number", text.numbers), ("file", text.files)):
            places += [self._by_name[kind, "has", name] for name in names]
            places.append(self._by_name[kind, "rarest", next(iter(self._rarest_first(names)), "")])
        for postings in places:
            postings[at] = None

    def _candidates(self, text: _Text) -> list[_Postings]:
        """Return the shortest lists that are sure to hold every similar text."""
        if len(self._all) <= _FEW:
            return [self._all]
        size = len(text.stems)
        by_stem = [
            postings
            for rarer, word in enumerate(self._rarest_first(text.stems))
            for (other_size, rest, cues), postings in self._by_stem.get(word, {}).items()
            # If this is the rarest stem that they share, only those that follow it can be shared too.
            if _dice(min(size - rarer, rest), size, other_size) >= THRESHOLD and not _opposed(text.cues, cues)
        ]
        choices = [by_stem]
        for kind, names in (("number", text.numbers), ("file", text.files)):
            if names:  # a similar text has all of these names, or no others
                supersets = self._by_name[kind, "has", self._rarest_first(names)[0]]
                subsets = [self._by_name[kind, "rarest", name] for name in (*sorted(names), "")]
                choices.append([supersets, *subsets])
        return min(choices, key=lambda lists: sum(map(len, lists)))

    def take(self, left: int) -> int | None:
        """Remove a text that is similar to this left one, and return its place."""
        text = self._left[left]
        for at in chain.from_iterable(self._candidates(text)):
            if _similarity(text, self._right[at]) >= THRESHOLD:
                for postings in (self._all, *self._filed.pop(at, ())):
                    del postings[at]
                return at
        return None


def match(left: Sequence[str], right: Sequence[str]) -> list[tuple[int, int]]:
    """Return the index pairs of a largest one-to-one matching of texts whose similarity reaches THRESHOLD.

    >>> match(["Run the tests", "Fix the parser"], ["fixing parsers", "update the docs"])
    [(1, 0)]
    """
    lefts, rights = [*map(_read, left)], [*map(_read, right)]
    places = defaultdict(list)
    for at, text in enumerate(rights):
        places[text].append(at)
    equal = {places[text].pop(): at for at, text in enumerate(lefts) if places[text]}
    found = largest_matching(len(left), len(right), lambda some: _Index(lefts, rights, some).take, equal)
    return sorted((one, other) for other, one in found.items())
