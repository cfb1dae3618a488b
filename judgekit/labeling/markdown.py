"""The Markdown in an item's text, found so that nothing which is judged gets lost.

A CommonMark renderer hides link targets, reference definitions and a table's surplus cells, renumbers lists,
joins lines, and takes `__init__`, `\\(` and `2*3*4` for markup. So here every line stays a line, and the only
characters that go are the marks of fences, tables, headings, bold and inline code.
"""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Literal, NamedTuple

_FENCE = re.compile(r"( *)(`{3,}+(?!.*`)|~{3,}+(?=\w*$))(.*)")
_HEADING = re.compile(r"(#{1,6}) +(?=[^\s#])")
_MARKER = re.compile(r"[ \t]*+(?:[-*+•]|\d{1,3}[.)]|>+) +")
_RULER = re.compile(r" *:?-+:? *")
_CELL_END = re.compile(r"`[^`]{1,200}`|\\\||(\|)")
_INLINE = re.compile(
    r"(?<![`\\])(?P<ticks>`{1,2})(?P<code>[^`]{1,500})(?P=ticks)(?![`A-Za-z0-9])"
    r"|(?<![A-Za-z0-9*/\\)\]])\*\*(?![\s/.,)])(?P<strong>(?:[^*]|\*[^*]{1,200}\*){1,500}?)"
    r"(?<![\s/(\\])\*\*(?![A-Za-z0-9*])"
    r"|(?<![\w*\\])(?P<em>\*[^\W\d][^*`]{0,300}(?<!\s)\*)(?![\w*])"
)
_JSON = re.compile(r'\s*(?:\[\s*)*(?:\{\s*["\']|\[\s*")')
_CODE_LINE = re.compile(
    r"""^(?:\ {4}|\t|\ +[|:]\ |\$\ |>>>|@@\ |\#!|\#include|\+\+\+\ |---\ \S|\s*</?[a-z][^<>]*>\s*$)
    |^\s*(?:(?:def|class|function|func|fn)\ \w+\s*[(:{]|import\ [\w.]+\s*$|from\ [\w.]+\ import\ )
    |^\s*(?:[\w.]+\ [-+*]?=\ |[\w.]+\(.*\)$)
    |(?:[{}]|\);)$|[^\s.?!]\ {3,}\S|[─│├└]""",
    re.VERBOSE,
)
"""What tells a line of code, of a log, or of columns that are aligned with spaces."""
_SURELY_MARKDOWN = re.compile(r"^(?:#{2,6} |```|\|? ?:?-{3,}:? ?\|)|\*\*\w[^*\n]*\*\*", re.MULTILINE)


class Span(NamedTuple):
    """A piece of a line. Its styles are named as the HTML tags are: `strong`, `em` and `code`."""

    text: str
    styles: tuple[str, ...] = ()


class Line(NamedTuple):
    """A line of prose."""

    spans: list[Span]
    marker: str = ""
    """What starts an entry of a list or a quotation, as it was typed, with its indentation."""
    heading: int = 0
    """Its level, if it is a heading."""


class Code(NamedTuple):
    """Lines that are shown as they were typed, in a fixed width."""

    text: str
    language: str = ""


Alignment = Literal["left", "center", "right"]


class MarkdownTable(NamedTuple):
    """A table. Its first row is the header. There is an alignment for each cell of the longest row."""

    rows: list[list[list[Span]]]
    alignments: list[Alignment]


Block = Line | Code | MarkdownTable


def blocks(text: str) -> list[Block]:
    """Split a text into what is shown, from the top down."""
    if _JSON.match(text) and text.rstrip().endswith(("}", "]")):
        return [Code(text)]
    is_markdown = bool(_SURELY_MARKDOWN.search(text))
    found: list[Block] = []
    for part in _fenced(text.split("\n")):
        found += [part] if isinstance(part, Code) else _unfenced(part, is_markdown)
    return found


def is_as_typed(text: str, found: list[Block]) -> bool:
    """Tell whether the blocks hold every character of their text."""
    lines = []
    for block in found:
        if isinstance(block, MarkdownTable):
            return False
        if isinstance(block, Code):
            lines.append(block.text)
        else:
            lines.append(block.marker + "".join(span.text for span in block.spans))
    return "\n".join(lines) == text


def without_comments(text: str) -> str:
    """Drop the comments that stand on lines of their own in a codebook, outside its code."""
    pattern = r"(^ *```.*?^ *```)|^ {0,3}<!--(?:(?!-->).)*-->[ \t]*\n?"
    return re.sub(pattern, lambda found: found[1] or "", text, flags=re.MULTILINE | re.DOTALL).rstrip()


def _fenced(lines: list[str]) -> Iterator[Code | list[str]]:
    """Yield each fenced block, and the lines between them. A fence that is never closed stays in view."""
    start = at = 0
    while at < len(lines):
        opening = _FENCE.fullmatch(lines[at])
        if not opening:
            at += 1
            continue
        yield lines[start:at]
        indent, fence, language = opening.groups()
        closing = re.compile(rf" {{0,{len(indent) + 3}}}{fence}{fence[0]}* *")
        end = next((end for end in range(at + 1, len(lines)) if closing.fullmatch(lines[end])), None)
        if end is None:
            yield Code("\n".join(lines[at:]))
            return
        inside = lines[at + 1 : end]
        if all(line.startswith(indent) for line in inside if line):
            inside = [line.removeprefix(indent) for line in inside]
        yield Code("\n".join(inside), language.strip())
        start = at = end + 1
    yield lines[start:]


def _unfenced(lines: list[str], is_markdown: bool) -> Iterator[Block]:
    """Yield prose and tables, and as code each paragraph that looks like it."""
    code: list[str] = []
    for is_blank, run in groupby(lines, lambda line: not line.strip()):
        paragraph = list(run)
        if code if is_blank else _is_code(paragraph, is_markdown):
            code += paragraph
            continue
        if code:
            yield Code("\n".join(code))
            code = []
        yield from _prose(paragraph, is_markdown)
    if code:
        yield Code("\n".join(code))


def _is_code(lines: list[str], is_markdown: bool) -> bool:
    if any(map(_alignments, lines)) or (is_markdown and any(map(_MARKER.match, lines))):
        return False
    if is_markdown and lines[0].startswith(("## ", "### ", "**")):
        return False
    others = [line for line in lines if not _MARKER.match(line) and not line.startswith("#")]
    return 2 * sum(bool(_CODE_LINE.search(line[:300])) for line in others) >= max(len(others), 1)


def _prose(lines: list[str], is_markdown: bool) -> Iterator[Line | MarkdownTable]:
    at = 0
    while at < len(lines):
        line = lines[at]
        alignments = _alignments(lines[at + 1]) if "|" in line and at + 1 < len(lines) else []
        if alignments:
            end = next((end for end in range(at + 2, len(lines)) if "|" not in lines[end]), len(lines))
            yield _table([line, *lines[at + 2 : end]], alignments)
            at = end
            continue
        if heading := _HEADING.match(line):
            # A lone "#" also starts a comment, and "# of rows".
            yield Line(_spans(line[heading.end() :] if is_markdown else line), heading=len(heading[1]))
        else:
            marker = _MARKER.match(line)
            yield Line(_spans(line[marker.end() :]), marker[0]) if marker else Line(_spans(line))
        at += 1


def _cells(line: str) -> list[str]:
    """Split a row at its bars, but not at those in code or after a backslash."""
    line = line.strip()
    bars = [found.start() for found in _CELL_END.finditer(line) if found[1]]
    cells = [line[start + 1 : end] for start, end in zip([-1, *bars], [*bars, len(line)], strict=True)]
    return [cell.strip() for cell in cells[not cells[0] : len(cells) - (not cells[-1])]]


def _alignments(line: str) -> list[Alignment]:
    """Read the row under a table's header. Any other line has no alignments."""
    cells = _cells(line) if "|" in line and "--" in line.replace(":", "-") else []
    if not all(map(_RULER.fullmatch, cells)):
        return []
    return ["left" if cell[-1] != ":" else "center" if cell[0] == ":" else "right" for cell in cells]


def _table(lines: list[str], alignments: list[Alignment]) -> MarkdownTable:
    rows = [[_spans(cell) for cell in _cells(line)] for line in lines]
    width = max(1, *map(len, rows))
    padding: list[Alignment] = ["left"] * width
    return MarkdownTable(rows, (alignments + padding)[:width])


def _spans(text: str, styles: tuple[str, ...] = ()) -> list[Span]:
    """Split a line by its styles. Italics keep their asterisks, which a pattern such as *test* has too."""
    spans, done = [], 0
    for found in _INLINE.finditer(text):
        spans.append(Span(text[done : found.start()], styles))
        style = str(found.lastgroup)
        inner = (*styles, style)
        spans += _spans(found[style], inner) if style == "strong" else [Span(found[style], inner)]
        done = found.end()
    return [span for span in (*spans, Span(text[done:], styles)) if span.text]
