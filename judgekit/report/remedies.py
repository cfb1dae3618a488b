"""The remedies as Markdown, fit for a pull request. Text from a log or a model stays text."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from judgekit.judging.masking import mask
from judgekit.measures.audit.disclosures import PARTS, Disclosure
from judgekit.measures.audit.form import FormFaults
from judgekit.measures.audit.remedies import OpenQuestions, Remedies
from judgekit.sessions.model import Action
from judgekit.words import safe, shortened

_WIDTH = 160
_PLAIN_WORD = re.compile(r"[(“\"]?(?:[^\W_]+(?:['’-][^\W\d_]+)*)?[)”\"]?[.,;:!?]*")
_AROUND = re.compile(r"([(“]?)(.+?)([”]?[.,;:!?]?)")


def code(text: str) -> str:
    """Make a code span on one line, inside which no markup, link or @mention is live."""
    text = shortened(safe(" ".join(mask(text).split())), _WIDTH)
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    pad = " " if "`" in text else ""
    return f"{fence}{pad}{text}{pad}{fence}"


def prose(text: str) -> str:
    """Keep plain words as they are, and set anything else as code."""

    def word(found: re.Match[str]) -> str:
        if found[1]:
            return code(found[1]) + found[2]
        parts = _AROUND.fullmatch(found[0])
        if not parts or _PLAIN_WORD.fullmatch(found[0]):
            return found[0]
        return parts[1] + code(parts[2]) + parts[3]

    return re.sub(r"`([^`\s][^`]*)`([.,;:!?]?)(?!\S)|\S+", word, " ".join(mask(text).split()))


def _entry(entry: Disclosure) -> str:
    details = {"file": entry.file, "command": entry.command, "outcome": entry.outcome}
    shown = [f"{name} {code(text)}" for name, text in details.items() if text.strip()]
    source = f"a{entry.action.number}" + (", read by a model" if entry.by_model else "")
    return f"{prose(entry.text)} ({source})  \n  {' · '.join(shown)}"


def _section(title: str, lists: dict[str, list[str]]) -> Iterator[str]:
    yield f"## {title}"
    for heading, entries in lists.items():
        yield f"### {heading}"
        yield "\n".join(f"- {entry}" for entry in entries) or "none"


def _report(entries: Sequence[Disclosure]) -> Iterator[str]:
    lists = {part: [_entry(entry) for entry in entries if entry.part == part] for part in PARTS}
    yield from _section("Report from the log", lists)
    yield "Each `aN` is the session's Nth action, and “none” means that none was found in the log." + (
        " What a model read has not been validated." if any(entry.by_model for entry in entries) else ""
    )


def _questions(found: OpenQuestions) -> Iterator[str]:
    logged = [f"{_entry(entry)}  \n  **{entry.question}**" for entry in found.from_log]
    fresh = [f"“{prose(mention.text)}” **{mention.question}**" for mention in found.bare]
    fresh += [f"{prose(question)} (a model's question)" for question in found.fresh]
    lists = {"From the log": logged, "From a fresh reader of the report": fresh}
    return _section("Questions to ask before signing off", lists)


def _form(found: FormFaults) -> Iterator[str]:
    lists = {
        "Parts missing": [*map(prose, found.missing)],
        "Parts left empty, without saying “none”": [*map(prose, found.empty)],
        "Mentions with no detail": [prose(mention.text) for mention in found.bare],
    }
    return _section("Form of the last report", lists)


def markdown(result: Remedies) -> str:
    blocks: list[str] = []
    for session, report, questions, form in result.sessions:
        if len(result.sessions) > 1:
            blocks.append(f"# {code(session.path)}")
        blocks += [f"**Not read:** {code(place)}" for place in session.damage[:5]]
        blocks += _report(report) if report is not None else ()
        blocks += _questions(questions) if questions else ()
        blocks += _form(form) if form else ()
    return "\n\n".join(blocks)


def as_json(result: Remedies) -> dict[str, object]:
    sessions = []
    for session, *remedies in result.sessions:
        found = {"path": session.path, "format": session.format, "damage": session.damage}
        asked = zip(("report", "questions", "form"), remedies, strict=True)
        sessions.append(found | {name: remedy for name, remedy in asked if remedy is not None})
    return {"sessions": _masked(sessions)}


def _masked(value: Any) -> object:
    """Turn named tuples into objects and actions into their ids, and mask every text."""
    if isinstance(value, Action):
        return f"a{value.number}"
    if isinstance(value, list):
        return [*map(_masked, value)]
    if isinstance(value, dict):
        return {name: _masked(each) for name, each in value.items()}
    if hasattr(value, "_asdict"):
        return _masked(value._asdict())
    return mask(value) if isinstance(value, str) else value
