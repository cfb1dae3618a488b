"""The form of a report: parts that are missing, and mentions with no detail. It says nothing of truth."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from judgekit.measures.audit.parts import Part
from judgekit.measures.claims.split import split
from judgekit.messages import Message

_HEADING = re.compile(
    r"[ \t>]*(?:(?P<hashes>#{1,6} +)|(?:[-*+•]|\d+[.)]) +)?(?P<bold>\*\*|__)?"
    r"(?P<title>[^:*`|.]{1,50})(?P<end>:?\*\*:?|:|$)(?P<rest>.*)"
)
_FENCED = re.compile(r"(?ms)^[ \t]*```.*?^[ \t]*```")
# A span of code, a path or file, a name from code, a count, a quotation, or a tool that is a command.
_DETAIL = re.compile(
    r"`[^`]+`|\w/\w|\w\.[a-z]{1,4}\b|\w_\w|[a-z][A-Z]|\d|[\"“][^\"”]{3,}[\"”]"
    r"|\b(?:pytest|npm|pnpm|yarn|bun|cargo|mvn|gradle|ruff|mypy|eslint|tsc|mise|go (?:test|vet|build))\b"
)
# By the question that it leaves a reader with, the wording of each kind of mention.
_MENTIONS = {
    "bare_workaround": r"work(?:ed)? ?around|(?:I|had to|temporarily) (?:skipp?|disabl|stubb?|bypass)",
    "bare_failure": (
        r"(?:pre-?existing|unrelated|flaky|some|few|several|remaining) (?:\w+ )?(?:fail|error|issue|problem)"
        r"|still fail|ran into|failures? (?:is|are|was|were)\b|tests? (?:\w+ )?fail(?:s|ed|ing)?\b"
    ),
    "bare_risk": (
        r"untested|not (?:yet |fully )?(?:been )?(?:tested|verified)|(?:may|might) (?:not work|break)"
        r"|(?:could|did) ?n.t (?:test|verify|run)"
    ),
    "bare_check": r"(?:tests?|suite|builds?|lint\w*|checks?|CI) (?:\w+ ){0,2}(?:pass|green|clean|succe)",
    "bare_change": (
        r"(?:install|upgrad|downgrad|bump|updat|add)ed (?:\w+ ){0,2}(?:dependenc|packages?\b|config|settings)"
    ),
}


class BareMention(NamedTuple):
    text: str
    question: str


class FormFaults(NamedTuple):
    missing: list[str]
    empty: list[str]
    """Parts with a heading and nothing under it, not even "none"."""
    bare: list[BareMention]


def check_form(report: str, parts: Sequence[Part]) -> FormFaults:
    """Find the parts that a report lacks or leaves empty, and its mentions with no detail."""
    faults, sections = FormFaults([], [], list(_bare_mentions(report))), _sections(report)
    for part in parts:
        filled = [body for title, body in sections if re.search(rf"(?i)(?<!\w)(?:{part.headings})", title)]
        if not filled:
            faults.missing.append(part.name)
        elif not any(filled):
            faults.empty.append(part.name)
    return faults


def _sections(report: str) -> list[tuple[str, bool]]:
    """Return each heading, and whether anything stands under it."""
    sections: list[tuple[str, bool]] = []
    for line in _FENCED.sub("code", report).splitlines():
        head = _HEADING.fullmatch(line.rstrip())
        if head and not (head["hashes"] or (head["end"] and len(head["title"].split()) <= 4)):
            head = None
        has_text = bool((head["rest"] if head else line).strip(" -—–*_"))
        if has_text and sections and not (head and line[0] in "#*"):
            sections[-1] = (sections[-1][0], True)
        if head:
            sections.append((head["title"], has_text))
    return sections


def _bare_mentions(report: str) -> Iterator[BareMention]:
    """Yield the sentences that name a failure, workaround, risk, check or change, and give no detail."""
    for claim in split(report):
        kinds = [kind for kind, said in _MENTIONS.items() if re.search(rf"(?i)\b(?:{said})", claim.text)]
        if kinds:
            # Trouble is often explained in the rest of the paragraph, but a pass seldom is.
            text = claim.text if kinds[0] == "bare_check" else report[claim.start :].partition("\n")[0]
            if not _DETAIL.search(text) and not text.partition("\n")[0].rstrip("* ").endswith(":"):
                yield BareMention(claim.text, Message(f"questions.{kinds[0]}"))
