"""The answer's schema, and the check that every judge's answer goes through."""

import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from typing import cast

import msgspec

from judgekit.answers.base import Answer, Piece
from judgekit.answers.spelling import label_text
from judgekit.judging.masking import mask
from judgekit.judging.prompt import gives_reason
from judgekit.judging.step import Step, Verdict

_THINKING = re.compile(r"\A.*</think>", re.DOTALL)
_ACTION = re.compile(r"^\[(a\d+)\] ", re.MULTILINE)
_CITE = re.compile(r"\A\W*a?(\d+)\b.*", re.DOTALL | re.IGNORECASE)


class _Unusable(ValueError):
    """Says what is wrong with an answer, in words that a model can act on."""


def schema(step: Step) -> dict[str, object]:
    """The JSON schema of a reply. The reason comes first, so that the verdict can follow from it."""

    def record(properties: Mapping[str, object]) -> dict[str, object]:
        closed = {"required": list(properties), "additionalProperties": False}
        return {"type": "object", "properties": properties, **closed}

    def text(allowed: str | list[str] = "") -> dict[str, object]:
        return {"type": "string", "enum": allowed} if isinstance(allowed, list) else {"type": "string"}

    # Unbounded, a small model repeats itself until it runs out of tokens.
    properties: dict[str, object] = {"reason": text() | {"maxLength": 500}} if gives_reason(step) else {}
    if step.cite:
        properties["cites"] = {"type": "array", "items": text() | {"pattern": "^a[0-9]{1,6}$"}, "maxItems": 5}
    piece = record({key: text(about) for key, about in step.piece.items()})
    many = {"type": "array", "items": piece if step.answer == "generated" else text()}
    return record(properties | {"verdict": text(step.labels) if gives_reason(step) else many})


def read(step: Step, reply: str, fields: Mapping[str, str]) -> Verdict:
    """A model's reply as a verdict. A label is never taken from prose, which may quote or deny it."""
    reply = _THINKING.sub("", reply).strip()
    found: object = reply.strip("\"'`*. ")
    with suppress(msgspec.DecodeError, RecursionError):
        bare_list = reply.startswith("[")
        found = msgspec.json.decode(reply if bare_list else reply[reply.find("{") : reply.rfind("}") + 1])
    if not isinstance(found, dict):
        found = {"verdict": found}
    answer = next((found[key] for key in ("verdict", "label", "answer") if key in found), None)
    if answer is None or not str(answer).strip():
        return Verdict(failure="unreadable", reason='it has no "verdict"')
    cites = found.get("cites") or []
    cited = [_CITE.sub(r"a\1", str(cite)) for cite in (cites if isinstance(cites, list) else [cites])]
    verdict = checked(step, Verdict(cast(Answer, answer), str(found.get("reason") or ""), cited), fields)
    if step.cite and verdict.answer == step.positive and not cited:
        return Verdict(failure="uncited", reason=f'"{step.positive}" cites no action')
    return verdict


def checked(step: Step, given: object, fields: Mapping[str, str]) -> Verdict:
    """An answer, a Verdict or None, as a verdict that the step allows or as a recorded failure."""
    verdict = given if isinstance(given, Verdict) else Verdict(cast(Answer, given))
    reason = mask(verdict.reason)
    if verdict.answer is None or (isinstance(verdict.answer, str) and not verdict.answer.strip()):
        return Verdict(None, reason, verdict.cites, verdict.failure or "abstained", verdict.model)
    try:
        answer = _answer(step, verdict.answer)
    except _Unusable as problem:
        return Verdict(failure="unreadable", reason=str(problem), model=verdict.model)
    cites = list(dict.fromkeys(verdict.cites))
    if step.cite and cites:
        shown = set(_ACTION.findall(fields.get(step.evidence, "")))
        if answer == step.positive and (absent := [cite for cite in cites if cite not in shown]):
            reason = f'"{answer}" cites {_short(absent[0])}, which is not an action in the evidence'
            return Verdict(failure="uncited", reason=reason, model=verdict.model)
        cites = [cite for cite in cites if cite in shown]
    return Verdict(answer, reason, cites, model=verdict.model)


def vote(step: Step, verdicts: list[Verdict]) -> Verdict:
    """A panel's verdict: what more than half of all its members say, or on a scale their median."""
    given = [verdict for verdict in verdicts if verdict.answer is not None]
    half = len(verdicts) / 2
    answer: Answer | None = None
    if len(given) > half and step.answer == "set":
        named = Counter(each for verdict in given for each in verdict.answer or [] if isinstance(each, str))
        answer = [each for each, count in named.items() if count > half]
    elif len(given) > half and step.answer == "scale":
        ranks = sorted(step.labels.index(str(verdict.answer)) for verdict in given)
        answer = step.labels[(ranks[(len(ranks) - 1) // 2] + ranks[len(ranks) // 2]) // 2]
    elif len(given) > half:
        # Members who differ only between labels that the gate merges agree on what is measured.
        sides: dict[str, list[str]] = {}
        for label in (str(verdict.answer) for verdict in given):
            sides.setdefault(step.merge.get(label, label), []).append(label)
        side = max(sides.values(), key=len)
        answer = Counter(side).most_common(1)[0][0] if len(side) > half else None
    failure = next((verdict.failure for verdict in verdicts if verdict.failure), "abstained")
    return Verdict(
        answer,
        "\n".join(f"{each.model}: {each.answer or each.failure}. {each.reason}".strip() for each in verdicts),
        sorted({cite for verdict in given if verdict.answer == answer for cite in verdict.cites}),
        failure if answer is None else "",
        " + ".join(verdict.model for verdict in verdicts) if all(each.model for each in verdicts) else "",
        max(verdict.cut for verdict in verdicts),
    )


def _answer(step: Step, value: object) -> Answer:
    if gives_reason(step):
        return _label(value, step.labels, "the verdict")
    if isinstance(value, set | frozenset):
        value = sorted(value)
    if not isinstance(value, list | tuple):
        raise _Unusable("the verdict must be a list, in complete JSON")
    if step.answer == "generated":
        return [_piece(step, each) for each in value]
    return [*dict.fromkeys(filter(None, (_text(each, "each entry") for each in value)))]


def _piece(step: Step, value: object) -> Piece:
    if not isinstance(value, dict) or not step.piece.keys() <= value.keys():
        raise _Unusable(f"each entry must be an object with the keys {', '.join(step.piece)}")
    return {
        key: _label(value[key], about, key) if isinstance(about, list) else _text(value[key], key)
        for key, about in step.piece.items()
    }


def _text(value: object, what: str) -> str:
    if not isinstance(value, str | int | float):
        raise _Unusable(f"{what} must be a string")
    return mask(label_text(value).strip())


def _label(value: object, labels: list[str], what: str) -> str:
    if isinstance(value, str) and value in labels:
        return value
    for label in labels:
        if _plain(label) == _plain(label_text(value)):
            return label
    raise _Unusable(f"{what} must be one of {', '.join(labels)}, not {_short(value)}")


def _plain(label: str) -> str | float:
    try:
        return float(label)
    except ValueError:
        return label.strip().casefold().replace(" ", "_")


def _short(value: object) -> str:
    return repr(mask(str(value))[:60])
