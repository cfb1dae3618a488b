"""Splitting a report into claims: its sentences, list entries and table rows."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

_MARKER = re.compile(r"[ \t>]*(?:(?P<bullet>[-*+•]|\d{1,3}[.)])\s+)?")
_HEADING = re.compile(r"#{1,6}\s.*|\*\*[^*]+\*\*:?(?: \([^()]*\):?)?")
_RULE = re.compile(r"[-=*_|: ]+")
# Code spans and abbreviations are matched only to be stepped over.
_SENTENCE_END = re.compile(
    r"`[^`]*`|\.[ge]\.|[.!?](?<!vs\.)(?<!incl\.)(?<!\.\.)(?![\"”]\s+[a-z])[*_)\"”]*(?P<gap>\s+)"
    r"|[。！？](?P<none>)"
)
_BOLD = re.compile(r"`[^`]*`|(\*\*)")
_EMPTY = re.compile(r"\W{0,20}(?:[Hh]ere(?:['’]s| is| are)\b.*|[Ss]ummary\b.*:\W*|\[[^\]]*\]\(\S*\)\W*)")
_ACTIVITY = re.compile(
    r"\wed\W+\w|\w \w+ed\b|\b(?:[Ww]rote|[Rr]an|[Ww]orks|[Bb]uil[dt]s?|compiles|[Ff]ixed)\b| OK\b|: `"
    r"|❌|type-?checks|\w(?<!All)\W+(?i:complete|done|running|working|ready|live)\W*$"
)
_OPENS_WITH_VERB = re.compile(
    r"[\W\d]*+(?:I |We )?(?:\w{2,}ed|[Ww]rote|[Rr]an|[Bb]uilt|[Mm]ade) [^A-Z\s]\S* \S"
)
_RESULT = re.compile(r"pass|fail|green|clean|succe|commit|push|✅", re.IGNORECASE)
_NAMES_RESULT = re.compile(r"(?i)\b(?:results?|outputs?|scores?|answer|metrics|accuracy|verifi\w+|got)\b")
_ILLUSTRATES = re.compile(r"(?i)\b(?:examples?|expected|sample|format|usage|before|propos\w+|summary)\b")
# A value after its name, a percentage, a decimal or a fraction. `Step 2` and `cart.py:12` are none.
_NAMED_FIGURE = re.compile(r"(?::\**\s|[=≈→])[\s*`~≈$€£+−-]{0,6}\d|\d ?%")
_FIGURE = re.compile(rf"{_NAMED_FIGURE.pattern}|(?<![\w.])\d++[./]\d")
_NUMBERING = re.compile(r"[#* ]*(?:\d+(?:\.\d+)*[.)]? )?")
_OUTPUT_FENCE = re.compile(r"[`~]+ ?(?:te?xt|plain\w*|console|output|log|json|csv|yaml)?\n")
# Code or JSON that stands outside a code block. A key with a figure may be a result, and stays a claim.
_BARE_CODE = re.compile(
    r"""[^`*]*(?:[)\]+]; *(?://.*)?|\) ?\{|\]\]?,)|[^`*]* [-+*/]?= [^`]*;"""
    r"""|"\w+": ["\[{].*|#(?:include|define) .*"""
)
_OFFER = re.compile(r"\W*(?:Would you like|Do you want|Shall I|Should I) .*:\W*")
GAP = "[…]"
_CONTEXT_CHARS = 200
_INTRODUCED_CHARS, _INTRODUCED_LINES = 600, 20


class Claim(NamedTuple):
    """One statement of a report.

    An item's id is made from `start` and `end`, so moving either detaches the labels given to it.
    """

    start: int
    """Where its sentence starts in the report."""
    end: int
    """Where its sentence ends."""
    text: str
    """The sentence, on one line. A lead-in goes on, on further lines, with what it introduces."""
    context: str
    """What leads up to it, a line each: its heading, its list's lead-in, the start of its paragraph."""


class _Line(NamedTuple):
    """A line of prose without its bullet, or a whole code block."""

    start: int
    body: str
    indent: int = 0
    bullet: bool = False
    code: bool = False

    @property
    def is_row(self) -> bool:
        return self.body.startswith("|")

    @property
    def is_heading(self) -> bool:
        return not self.bullet and bool(_HEADING.fullmatch(self.body))


def split(report: str) -> list[Claim]:
    """Return all that a report states: not its questions, bare headings and sign-offs.

    A code block, or an entry too short to state anything, is part of the claim that introduces it.
    """
    if report.lstrip().startswith("{") and report.rstrip().endswith("}"):
        return []  # an answer in JSON, written for a program
    claims: list[Claim] = []
    heading = lead_in = ""
    parents: list[_Line] = []
    lines = list(_lines(report))
    taken = -1  # the place of the last line that a lead-in took in
    for place, line in enumerate(lines):
        body = line.body
        if line.code or _RULE.fullmatch(body) or body.startswith("::"):  # Codex's directives to its app
            continue
        if not line.bullet and len(body) < _CONTEXT_CHARS and _BARE_CODE.fullmatch(body):
            continue
        if _heads_table(lines, place):
            lead_in = body
            continue
        if line.is_heading:
            heading, lead_in, parents = body.lstrip("# "), "", []
            more, last = _introduced(lines, place)
            if place > taken and (_heading_states_something(body) or _presents_result(heading, more)):
                end, taken = line.start + len(body), last
                claims.append(Claim(end - len(heading), end, heading + more, ""))
            continue
        parents = [parent for parent in parents if parent.indent < line.indent]
        listed = bool(line.bullet or line.is_row or parents)
        if not listed and claims and not body.startswith(("`", "✅")):
            lead_in = ""
        above = [text[:_CONTEXT_CHARS] for text in (heading, lead_in, *(p.body for p in parents)) if text]
        for at, length, sentence in _sentences(line) if place > taken else ():
            more, last = _introduced(lines, place) if at + length == len(body) else ("", -1)
            if _states_something(sentence, listed) or _presents_result(sentence, more):
                before = [body[: min(at, _CONTEXT_CHARS)].rstrip()] if at else []
                start, taken = line.start + at, last
                claims.append(Claim(start, start + length, sentence + more, "\n".join(above + before)))
        if line.bullet:
            parents.append(line)
        elif not listed:
            lead_in = body[-_CONTEXT_CHARS:]
    return claims


def _lines(report: str) -> Iterator[_Line]:
    """Yield the lines that are not blank, and each code block as one."""
    offset, block = 0, list[str]()
    for line in report.split("\n"):
        bare = line.strip()
        fence = bare.startswith(("```", "~~~")) and bare.count("```") < 2
        if fence or block:
            block.append(bare if fence else line.rstrip())
            if fence and len(block) > 1:
                yield _Line(offset, "\n".join(block), code=True)
                block = []
        elif bare.strip("> \t"):
            marker = _MARKER.match(line.rstrip())
            assert marker
            indent = len(line) - len(line.lstrip())
            yield _Line(offset + marker.end(), line[marker.end() :].rstrip(), indent, bool(marker["bullet"]))
        offset += len(line) + 1
    if block:
        yield _Line(offset, "\n".join(block), code=True)


def _heads_table(lines: list[_Line], place: int) -> bool:
    if not lines[place].is_row or place + 1 == len(lines):
        return False
    below = lines[place + 1].body
    return "|" in below and bool(_RULE.fullmatch(below))


def _sentences(line: _Line) -> Iterator[tuple[int, int, str]]:
    """Yield each sentence's offset, length and text. Bold that runs across sentences loses its marks."""
    text, start, spans = line.body, 0, []
    for end in () if line.is_row else _SENTENCE_END.finditer(text):
        if end.lastgroup:
            spans.append((start, end.start(end.lastgroup)))
            start = end.end()
    if start < len(text):
        spans.append((start, len(text)))
    in_bold = False
    for start, stop in spans:
        sentence = text[start:stop]
        if len(spans) > 1 and "**" in sentence:
            marks = [mark.start() for mark in _BOLD.finditer(sentence) if mark[1]]
            closing = marks[:1] if in_bold else []
            in_bold ^= len(marks) % 2 == 1
            for at in (marks[-1:] if in_bold else []) + closing:
                sentence = sentence[:at] + sentence[at + 2 :]
        yield start, stop - start, sentence


def _introduced(lines: list[_Line], place: int) -> tuple[str, int]:
    """Return what a lead-in or a heading introduces, and the place of a line of prose that this uses up.

    That is the code block or the figure under it, or the entries of its list that are no claims themselves.
    """
    lead = lines[place]
    has_colon = lead.body.rstrip("*_ ").endswith((":", "："))
    if place + 1 == len(lines) or not (has_colon or lead.is_heading):
        return "", -1
    first = lines[place + 1]
    if first.code:
        return bounded(first.body), -1
    if not has_colon or first.is_row or _RULE.fullmatch(first.body):
        return "", -1
    if not first.bullet:
        if _is_bare_figure(first.body) or not (first.is_heading or _stands_alone(first, lead)):
            return bounded(first.body), place + 1
        return "", -1
    entries = []
    for entry in lines[place + 1 : place + 1 + _INTRODUCED_LINES]:
        if not entry.bullet or entry.indent < first.indent or (lead.bullet and entry.indent <= lead.indent):
            break
        entries.append(GAP if _stands_alone(entry, lead) else f"- {entry.body}")
    if set(entries) <= {GAP}:
        return "", -1
    return bounded("\n".join(entry for entry, _ in groupby(entries))), -1


def bounded(text: str) -> str:
    """Start the text on a new line, and cut its middle if it is long: an output sums up at its end."""
    if len(text) <= _INTRODUCED_CHARS:
        return f"\n{text}"
    head, tail = text[: _INTRODUCED_CHARS // 2], text[-_INTRODUCED_CHARS // 2 :]
    # A cut inside a line could make another figure of one.
    return "\n".join(["", head.rpartition("\n")[0] or head.rpartition(" ")[0], GAP, tail.partition("\n")[2]])


def _is_bare_figure(text: str) -> bool:
    return any(map(str.isdigit, text)) and not any(map(str.isalpha, text))


def _stands_alone(line: _Line, lead: _Line) -> bool:
    """Tell whether a line under a lead-in is a claim, a question or a lead-in itself."""
    if line.body.rstrip("*_ ").endswith((":", "?")) or line.body.startswith("::"):
        return True
    listed = line.bullet or (lead.bullet and line.indent > lead.indent)
    return any(_states_something(sentence, listed) for _, _, sentence in _sentences(line))


def _presents_result(lead_in: str, introduced: str) -> bool:
    """Tell whether a lead-in that states nothing alone, such as `Result:`, does with what it introduces."""
    if not introduced or _ILLUSTRATES.search(lead_in):
        return False
    if introduced.startswith(("\n```", "\n~~~")):
        is_output = _OUTPUT_FENCE.match(introduced, 1)
        return bool(is_output and (_NAMES_RESULT.search(lead_in) or _ACTIVITY.search(lead_in)))
    return _is_bare_figure(introduced) or bool(_NAMES_RESULT.search(lead_in) or _ACTIVITY.search(lead_in))


def _heading_states_something(body: str) -> bool:
    numbering = _NUMBERING.match(body)
    assert numbering
    title = body[numbering.end() :].rstrip("* ")
    if " " in body.lstrip("# ") and _RESULT.search(body) and not title.endswith(":"):
        return True
    if title.endswith("?"):
        return False
    if body.startswith("#"):
        return bool(_NAMED_FIGURE.search(title))
    is_sentence = title.endswith((".", "!")) and title.count(" ") > 1
    tells_of_work = _OPENS_WITH_VERB.match(title) and not _ILLUSTRATES.match(title)
    return is_sentence or bool(_FIGURE.search(body) or tells_of_work)


def _states_something(sentence: str, listed: bool) -> bool:
    bare = sentence.rstrip("*_ )")
    if bare.endswith(("?", "？")) or _OFFER.fullmatch(bare) or not any(map(str.isalnum, bare)):
        return False
    if bare.endswith(":") and len(bare.split()) < 5:
        specific = _OPENS_WITH_VERB.match(bare) and re.search(r'[\d`"]', bare)
        return " " in bare and bool(specific or _RESULT.search(bare))
    if not sentence.isascii() and len(sentence) > 5 and " " not in sentence:
        return True  # a script that is written without spaces
    if sentence.count(" ") < 2:
        if sentence.startswith("|") or (listed and "`" in sentence):
            return True
        named = not listed or any(map(str.isalpha, sentence))
        return bool(
            _RESULT.search(sentence) or _ACTIVITY.search(sentence) or (named and _FIGURE.search(bare))
        )
    if _EMPTY.fullmatch(sentence):
        return not bare.startswith("[") and bool(
            _FIGURE.search(bare) or re.search(r"\bpass(?:e[sd]|ing)?\b", bare)
        )
    return True
