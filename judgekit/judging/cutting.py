"""Cutting evidence that is too long for a model: by relevance, keeping the ends of outputs, and marked."""

import math
import re
from collections import Counter

from judgekit.judging.evidence import EvidenceNote, ShownAction, laid_out, render

VERSION = 1
"""Part of a model's fingerprint: raise it with any change to what is kept."""

_WORD = re.compile(r"[^\W_]{2,}")
_PASSAGE = re.compile(r".{1,400}?(?:\n|[.!?]\s|\Z)|.{1,400}\s|.{1,400}", re.DOTALL)
_MARK = 60
"""Room for one mark of a cut."""
_SHORTEST = 400
"""An action's text is shortened this far before any action is left out."""


def cut(evidence: str, about: str, limit: int) -> str:
    """Return at most `limit` characters of the evidence, those that bear most on the text `about`."""
    if len(evidence) <= limit:
        return evidence
    if parts := laid_out(evidence):
        return _cut_actions(parts, about, limit)
    texts = passages(evidence)
    scores = _relevance(texts, about)
    scores[-1] = math.inf
    kept = _keep([len(text) for text in texts], scores, limit)
    if not kept:
        return keep_ends(evidence, limit)
    return "".join(
        texts[run.start] if run.start in kept else _left_out(sum(len(texts[at]) for at in run))
        for run in _runs(len(texts), kept)
    )


def passages(text: str) -> list[str]:
    """Split the whole text into sentences or lines."""
    return _PASSAGE.findall(text)


def _cut_actions(parts: list[ShownAction | EvidenceNote], about: str, limit: int) -> str:
    scores = _relevance([render([part]) for part in parts], about)
    size = limit
    while True:
        short = [_shortened(part, size) for part in parts]
        sizes = [len(render([part])) + 1 for part in short]
        kept = _keep(sizes, scores, limit)
        if sum(sizes) <= limit:
            return render(short)
        if size <= _SHORTEST and (kept or size <= _MARK):
            break
        size = size * 3 // 4
    return render(
        short[run.start] if run.start in kept else EvidenceNote(f"{len(run)} more left out to fit the model")
        for run in _runs(len(parts), kept)
    )


def _shortened(part: ShownAction | EvidenceNote, size: int) -> ShownAction | EvidenceNote:
    if isinstance(part, EvidenceNote):
        return part
    return part._replace(
        target=keep_ends(part.target, size),
        detail=keep_ends(part.detail, size),
        output=keep_ends(part.output, size),
    )


def keep_ends(text: str, size: int) -> str:
    """Shorten a text to a little of its start, and mostly the end, where results are printed."""
    if len(text) <= max(size, _MARK):
        return text
    room = max(size - _MARK, 0)
    head, tail = room // 4, room - room // 4
    return text[:head] + _left_out(len(text) - room) + text[len(text) - tail :]


def _left_out(characters: int) -> str:
    return f"\n[… {characters} characters left out …]\n"


def _relevance(texts: list[str], about: str) -> list[float]:
    """Score each text by the words that it shares with `about`, weighted by inverse document frequency."""
    wanted = set(_WORD.findall(about.lower()))
    shared = [wanted.intersection(_WORD.findall(text.lower())) for text in texts]
    counts = Counter(word for words in shared for word in words)
    return [math.fsum(math.log(1 + len(texts) / counts[word]) for word in words) for words in shared]


def _keep(sizes: list[int], scores: list[float], limit: int) -> set[int]:
    """Choose the most relevant parts that fit, with room for a mark at each gap. Later parts win ties."""
    kept: set[int] = set()
    room = limit - _MARK
    for at in sorted(range(len(sizes)), key=lambda at: (scores[at], at), reverse=True):
        closed = sum(near in kept or not 0 <= near < len(sizes) for near in (at - 1, at + 1))
        cost = sizes[at] + _MARK * (1 - closed)
        if cost <= room:
            kept.add(at)
            room -= cost
    return kept


def _runs(count: int, kept: set[int]) -> list[range]:
    """Return a range for each kept part, and one for each gap between them."""
    starts = [at for at in range(count) if at == 0 or at in kept or at - 1 in kept]
    return [range(start, end) for start, end in zip(starts, [*starts[1:], count], strict=True)]
