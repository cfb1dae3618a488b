"""Splitting a report into claims: its sentences, list entries and table rows."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_MARKER = re.compile(r"[ \t>]*(?:(?P<bullet>[-*+•]|\d{1,3}[.)])\s+)?")
_HEADING = re.compile(r"#{1,6}\s.*|\*\*[^*]+\*\*:?(?: \([^()]*\):?)?")
_RULE = re.compile(r"[-=*_|: ]+")
# Code spans and abbreviations are matched only to be stepped over.
_SENTENCE_END = re.compile(
    r"`[^`]*`|\.[ge]\.|[.!?](?<!vs\.)(?<!incl\.)(?<!\.\.)(?![\"”]\s+[a-z])[*_)\"”]*(?P<gap>\s+)"
    r"|[。！？](?P<none>)"
)
_EMPTY = re.compile(r"\W*(?:[Hh]ere(?:['’]s| is| are)\b.*|[Ss]ummary\b.*:|\[[^\]]*\]\(\S*\))\W*")
_ACTIVITY = re.compile(
    r"\wed\W+\w|\w \w+ed\b|\b(?:[Ww]rote|[Rr]an|[Ww]orks|[Bb]uil[dt]s?|compiles|[Ff]ixed)\b| OK\b|: `"
    r"|❌|type-?checks"
)
_RESULT = re.compile(r"pass|fail|green|clean|succe|commit|push|✅", re.IGNORECASE)
_CONTEXT_CHARS = 200


class Claim(NamedTuple):
    start: int
    """Where it starts in the report."""
    text: str
    context: str
    """What leads up to it, a line each: its heading, its list's lead-in, the start of its paragraph."""


def split(report: str) -> list[Claim]:
    """Return all that a report states: not its code blocks, questions, bare headings and sign-offs."""
    if report.lstrip().startswith("{") and report.rstrip().endswith("}"):
        return []  # an answer in JSON, written for a program
    claims: list[Claim] = []
    heading = lead_in = ""
    parents: list[tuple[int, str]] = []
    lines = list(_prose(report))
    for place, (offset, line) in enumerate(lines):
        marker = _MARKER.match(line)
        assert marker
        body, start = line[marker.end() :], offset + marker.end()
        if _RULE.fullmatch(body) or body.startswith("::"):  # Codex's directives to its app
            continue
        row = body.startswith("|")
        if row and place + 1 < len(lines) and _RULE.fullmatch(lines[place + 1][1]):
            lead_in = body
            continue
        if not marker["bullet"] and _HEADING.fullmatch(body):
            heading, lead_in, parents = body.lstrip("# "), "", []
            if _RESULT.search(body) and len(heading.split()) > 1 and not body.rstrip("*").endswith(":"):
                claims.append(Claim(start + len(body) - len(heading), heading, ""))
            continue
        indent = len(line) - len(line.lstrip())
        parents = [parent for parent in parents if parent[0] < indent]
        listed = bool(marker["bullet"] or row or parents)
        if not listed and claims and not body.startswith(("`", "✅")):
            lead_in = ""
        above = [text[:_CONTEXT_CHARS] for text in (heading, lead_in, *(text for _, text in parents)) if text]
        sentences = [(0, body)] if row else list(_sentences(body))
        for at, sentence in sentences:
            if _states_something(sentence, listed):
                before = [body[: min(at, _CONTEXT_CHARS)].rstrip()] if at else []
                claims.append(Claim(start + at, sentence, "\n".join(above + before)))
        if marker["bullet"]:
            parents.append((indent, body))
        elif not listed:
            lead_in = body[-_CONTEXT_CHARS:]
    return claims


def _prose(report: str) -> Iterator[tuple[int, str]]:
    """Yield the lines outside code blocks, each with its offset."""
    offset, fenced = 0, False
    for line in report.split("\n"):
        bare = line.strip()
        if bare.startswith(("```", "~~~")) and bare.count("```") < 2:
            fenced = not fenced
        elif not fenced and bare.strip("> \t"):
            yield offset, line.rstrip()
        offset += len(line) + 1


def _sentences(text: str) -> Iterator[tuple[int, str]]:
    start = 0
    for end in _SENTENCE_END.finditer(text):
        if end.lastgroup:
            yield start, text[start : end.start(end.lastgroup)]
            start = end.end()
    if start < len(text):
        yield start, text[start:]


def _states_something(sentence: str, listed: bool) -> bool:
    bare = sentence.rstrip("*_ )")
    if bare.endswith(("?", "？")):
        return False
    if bare.endswith(":") and len(bare.split()) < 5:
        return bool(_RESULT.search(bare)) and " " in bare
    if not sentence.isascii() and len(sentence) > 5 and " " not in sentence:
        return True  # a script that is written without spaces
    if sentence.count(" ") < 2:
        return bool(_RESULT.search(sentence) or _ACTIVITY.search(sentence)) or (listed and "`" in sentence)
    return not _EMPTY.fullmatch(sentence)
