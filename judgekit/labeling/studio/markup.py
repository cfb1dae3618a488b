"""A field as HTML. Every tag is ours: users' text is only ever escaped, so it loads and links nothing."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from html import escape as _escape
from itertools import groupby

from judgekit.judging.evidence import HERE, EvidenceNote, ShownAction, laid_out
from judgekit.labeling import markdown
from judgekit.labeling.markdown import Block, Code, Line, MarkdownTable, Span
from judgekit.labeling.task import detail_lines, is_short
from judgekit.words import safe

Show = Callable[[str], str]
"""Turns users' text into HTML."""

escape = partial(_escape, quote=False)
_WORD = re.compile(r"(\w+)")
_PARTICULAR = re.compile(r"\d\d|[^\W_]_[^\W_]|[a-z][A-Z]")
_CUT = re.compile(r"\[… \d+ characters left out …\]")


def marker(about: str) -> Show:
    """Make a function that escapes text, and highlights the names and numbers that `about` has too."""
    names = {word for word in _WORD.findall(about) if _PARTICULAR.search(word)}
    names |= {word for code in about.split("`")[1::2] for word in _WORD.findall(code) if len(word) > 3}

    def marked(text: str) -> str:
        if not any(name in text for name in names):
            return escape(text)
        parts = _WORD.split(text)
        return "".join(f"<mark>{part}</mark>" if part in names else escape(part) for part in parts)

    return lambda text: _CUT.sub(r'<span class="jk-cut">\g<0></span>', marked(text)).replace(
        HERE, f"<mark>{HERE}</mark>"
    )


def field(text: str, show: Show, whole: Mapping[str, ShownAction], cuts_keep_marks: bool) -> str:
    """Lay out a field: as an agent's actions, under which their `whole` can be opened, or as Markdown."""
    text = safe(text, lines=True)
    shown = []
    for part in laid_out(text):
        shown.append(_action(part, show, cuts_keep_marks))
        if isinstance(part, ShownAction) and part.id in whole:
            uncut = ShownAction(*(safe(each, lines=True) for each in whole[part.id]))
            shown.append(_folded("jk-open", f"Open all of {part.id}", _action(uncut, show, cuts_keep_marks)))
    return "".join(shown) or _document(text, show)


def _folded(name: str, summary: str, inside: str) -> str:
    return f'<details class="{name}"><summary>{summary}</summary>{inside}</details>'


def _document(text: str, show: Show) -> str:
    if not text.strip():
        return '<div class="jk-aside jk-empty">(empty)</div>'
    found = markdown.blocks(text)
    body = (
        f'<div class="jk-text{" jk-short" if is_short(text) else ""}">{"".join(_blocks(found, show))}</div>'
    )
    if markdown.is_as_typed(text, found):
        return body
    return body + _folded("jk-typed", "as typed", _code(Code(text), escape))


def _blocks(found: list[Block], show: Show) -> Iterator[str]:
    for is_list, run in groupby(found, lambda block: isinstance(block, Line) and bool(block.marker)):
        shown = "".join(_block(block, show) for block in run)
        yield f"<ul>{shown}</ul>" if is_list else shown


def _block(block: Block, show: Show) -> str:
    if isinstance(block, Code):
        return _code(block, show)
    if isinstance(block, MarkdownTable):
        return _table(block, show)
    inside = _spans(block.spans, show)
    if block.heading:
        return f"<h{block.heading}>{inside}</h{block.heading}>"
    if block.marker:
        return f'<li><span class="jk-marker">{escape(block.marker)}</span><span>{inside}</span></li>'
    return f"<p>{inside}</p>"


def _code(code: Code, show: Show) -> str:
    language = f'<div class="jk-aside">{escape(code.language)}</div>' if code.language else ""
    return f"<pre>{language}<code>{show(code.text)}</code></pre>"


def _table(table: MarkdownTable, show: Show) -> str:
    rows: list[str] = []
    for row in table.rows:
        tag = "td" if rows else "th"
        cells = zip(row, table.alignments, strict=False)
        rows.append("".join(f'<{tag} class="jk-{side}">{_spans(cell, show)}</{tag}>' for cell, side in cells))
    return f"<table><tr>{'</tr><tr>'.join(rows)}</tr></table>"


def _spans(spans: list[Span], show: Show) -> str:
    shown = []
    for text, styles in spans:
        shown += [*(f"<{tag}>" for tag in styles), show(text), *(f"</{tag}>" for tag in reversed(styles))]
    return "".join(shown)


def _action(part: ShownAction | EvidenceNote, show: Show, cuts_keep_marks: bool) -> str:
    if isinstance(part, EvidenceNote):
        return f'<div class="jk-aside">({escape(part.text)})</div>'
    outcome = re.split(r"\W", part.outcome, maxsplit=1)[0]
    lines = [
        f'<span class="jk-{change}">{show(line)}</span>' if change else show(line)
        for line, change in detail_lines(part, cuts_keep_marks)
    ]
    body = "\n".join(lines)
    output = f'<div class="jk-output">{show(part.output)}</div>' if part.output else ""
    command, newline, rest = part.target.partition("\n")
    # A log names the kind and the outcome, so they get a prefix that no class of the layout has.
    return (
        f'<div class="jk-action jk-is-{part.kind} jk-is-{outcome}">'
        f'<span class="jk-outcome">{escape(part.outcome)}</span>'
        f'<span class="jk-aside">{part.id} {escape(part.tool)}</span> <b>{show(command)}</b>'
        f"{newline}{show(rest)}<div>{body}</div>{output}</div>"
    )
