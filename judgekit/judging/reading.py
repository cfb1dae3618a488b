"""Reading a judge's answer: the schema of a model's reply, and the check that every answer goes through."""

import re
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import cast

import msgspec

from judgekit.answers import spelling
from judgekit.answers.base import Answer, UnreadableAnswerError, record_schema, text_schema
from judgekit.judging.decoding import decode
from judgekit.judging.masking import mask
from judgekit.judging.rubric import own_answer
from judgekit.judging.step import LOG, Step, Verdict, criterion_key

_MOST_NEEDS = 5
_ACTION = re.compile(r"^\[(a\d+)\] ", re.MULTILINE)
_CITE = re.compile(r"\A\W*a?(\d+)\b.*", re.DOTALL | re.IGNORECASE)


def schema(step: Step) -> dict[str, object]:
    """Return the JSON schema of a reply. The reason comes first, so that the verdict can follow from it."""
    if step.asked:
        return record_schema({criterion_key(one.criterion): schema(one) for one in _criteria(step)})
    properties: dict[str, object] = {}
    if step.answer_type.verdict_is_label:
        # Without a limit, a small model repeats itself until it runs out of tokens.
        properties["reason"] = text_schema() | {"maxLength": 500}
    if step.cite:
        action_id = text_schema() | {"pattern": "^a[0-9]{1,6}$"}
        properties["cites"] = {"type": "array", "items": action_id, "maxItems": 5}
    properties["verdict"] = step.answer_type.schema()
    if not step.by_report:
        return record_schema(properties)
    needs = {"type": "array", "items": text_schema() | {"maxLength": 80}, "maxItems": _MOST_NEEDS}
    each = record_schema({"number": {"type": "integer"}} | properties | {"needs": needs})
    return record_schema({"verdicts": {"type": "array", "items": each}})


def read(step: Step, reply: str, fields: Mapping[str, str], *, cut_off: bool = False) -> Verdict:
    """Read a model's reply as a verdict. A label is never taken from prose, which may quote or deny it."""
    try:
        if step.asked:
            return _of_criterion(step, reply, fields, cut_off)
        return _verdict(step, decode(reply, step.labels, cut_off=cut_off), fields)
    except UnreadableAnswerError as problem:
        return Verdict(failure="unreadable", reason=str(problem))


def _criteria(step: Step) -> list[Step]:
    """Make a step of each criterion that is asked with this one, for reading its part of a reply."""
    return [Step(criterion=one.name, answer=one.answer, labels=one.labels) for one in step.asked]


def _of_criterion(step: Step, reply: str, fields: Mapping[str, str], cut_off: bool) -> Verdict:
    """Read one criterion's verdict. A reply serves all criteria or none, so they all repair it alike."""
    found = decode(reply, [label for one in step.asked for label in one.labels], cut_off=cut_off)
    verdicts = {}
    for one in _criteria(step):
        try:
            verdicts[one.criterion] = verdict = _verdict(one, own_answer(one, found), fields)
        except KeyError:
            raise UnreadableAnswerError(f'it needs the key "{criterion_key(one.criterion)}", once') from None
        if verdict.failure:
            raise UnreadableAnswerError(f'under "{criterion_key(one.criterion)}", {verdict.reason}')
    return verdicts[step.criterion]


def read_each(
    step: Step, reply: str, numbers: list[int], fields: Mapping[str, str], *, cut_off: bool = False
) -> dict[int, tuple[Verdict, list[str]]]:
    """Read a reply on several claims: for each of `numbers`, its verdict and what the model needs to see.

    A verdict is tied to its claim by its number alone, since a skipped claim would shift all the others.
    """
    try:
        found = decode(reply, step.labels, cut_off=cut_off)
    except UnreadableAnswerError as problem:
        return {number: (Verdict(failure="unreadable", reason=str(problem)), []) for number in numbers}
    entries = found.get("verdicts", [found]) if isinstance(found, dict) else found
    by_number = defaultdict(list)
    for entry in entries if isinstance(entries, list) else [entries]:
        entry = entry if isinstance(entry, dict) else {"verdict": entry}
        by_number[str(entry.get("number", numbers[0] if len(numbers) == 1 else ""))].append(entry)
    asked = set(map(str, numbers))
    if by_number.keys() - asked - {""} and not asked <= by_number.keys():
        by_number.clear()  # the model numbered the claims in its own way
    given = {}
    for number in numbers:
        own = by_number[str(number)]
        if len(own) == 1:
            needs = [str(need).strip("[] ") for need in _as_list(own[0].get("needs"))][:_MOST_NEEDS]
            given[number] = _verdict(step, own[0], fields), [need for need in needs if need]
        else:
            reason = "it has several verdicts" if own else 'it has no verdict with its "number"'
            given[number] = Verdict(failure="unreadable", reason=reason), []
    return given


def _as_list(value: object) -> list[object]:
    if not value:
        return []
    return value if isinstance(value, list) else [value]


def _verdict(step: Step, found: object, fields: Mapping[str, str]) -> Verdict:
    if not isinstance(found, dict):
        found = {"verdict": found}
    answer, *others = [found[key] for key in ("verdict", "label", "answer") if key in found] or [None]
    if answer is None or not str(answer).strip():
        return Verdict(failure="unreadable", reason='it has no "verdict"')
    if others and len({spelling.find(each, step.labels) for each in (answer, *others)} - {None}) > 1:
        return Verdict(failure="unreadable", reason="it has several verdicts")
    cited = [_CITE.sub(r"a\1", str(cite)) for cite in _as_list(found.get("cites"))]
    verdict = checked(step, Verdict(cast(Answer, answer), str(found.get("reason") or ""), cited), fields)
    if step.cite and verdict.answer == step.positive and not cited:
        return Verdict(failure="uncited", reason=f'"{step.positive}" cites no action')
    return verdict


def read_cell(step: Step, text: str, reason: str = "", model: str = "") -> Verdict:
    """Read a table's cell as a verdict. A list is written in JSON, and an empty cell abstains."""
    given = text
    if step.answer_type.verdict_is_label:
        given = spelling.stated(text, step.answer_type.labels) or text
    else:
        with suppress(msgspec.DecodeError, RecursionError):
            given = msgspec.json.decode(text)
    return checked(step, Verdict(given, reason, model=model), {})


def checked(step: Step, given: object, fields: Mapping[str, str]) -> Verdict:
    """Turn an answer, a Verdict or None into a verdict that the step allows, or into a recorded failure."""
    verdict = given if isinstance(given, Verdict) else Verdict(cast(Answer, given))
    reason = mask(verdict.reason)
    if verdict.answer is None or (isinstance(verdict.answer, str) and not verdict.answer.strip()):
        return Verdict(None, reason, verdict.cites, verdict.failure or "abstained", verdict.model)
    try:
        answer = step.answer_type.read(verdict.answer, mask)
    except UnreadableAnswerError as problem:
        return Verdict(failure="unreadable", reason=str(problem), model=verdict.model)
    cites = list(dict.fromkeys(verdict.cites))
    if step.cite and cites:
        shown = _action_ids(fields.get(step.evidence, "")) | _action_ids(fields.get(LOG, ""))
        absent = [cite for cite in cites if cite not in shown]
        if absent and answer == step.positive:
            reason = f'"{answer}" cites {mask(str(absent[0]))[:60]!r}, which is not an action in the evidence'
            return Verdict(failure="uncited", reason=reason, model=verdict.model)
        cites = [cite for cite in cites if cite in shown]
    return Verdict(answer, reason, cites, model=verdict.model)


@lru_cache(maxsize=16)
def _action_ids(evidence: str) -> frozenset[str]:
    return frozenset(_ACTION.findall(evidence))
