"""Finding the answer in a model's reply, among its thinking and its prose. What is in doubt is refused."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

import msgspec

from judgekit.answers import spelling
from judgekit.answers.base import UnreadableAnswerError

_THOUGHT = r"(?:\w+:)?(?:think(?:ing)?|thoughts?|reasoning|scratchpad)"
_END_OF_THINKING = re.compile(rf"[<\[◁]/{_THOUGHT}[>\]▷]", re.IGNORECASE)
_THINKING = re.compile(rf"[<\[◁]/?{_THOUGHT}[>\]▷]|<\|", re.IGNORECASE)
_WRAPPING = re.compile(r"```(?:json)?|</?(?:answer|json|output|response|result)>|[*`#]", re.IGNORECASE)
_SENTENCE_END = re.compile(r"[.!。](?=\s|\Z)")
_LAST_WORDS = 400
"""The characters before an object that are searched for the sentence that leads up to it."""
# Prose can deny an object in any words and any language, so only these are known to leave it standing.
_ANNOUNCING = frozenset(
    """
    sure certainly okay ok of course so therefore thus here below following is s are it my the a an your
    final requested required answer response reply result output verdict verdicts evaluation assessment
    judgment judgement analysis json object in as format based on evidence provided
    """.split()  # noqa: SIM905
)
_COURTESY = re.compile(
    r"(?i)(?:i )?hope (?:this|that) helps|(?:please )?let me know if you (?:need|have|want|would like) "
    r"(?:anything else|(?:any )?(?:more |further |other )?(?:questions|help|details|clarification))"
)
_NEGATED = r"(?:\bnot|n't|\bnever|\bcannot|\bhardly)\W+(?:\w+\W+){0,3}"


def decode(reply: str, labels: Sequence[str], *, cut_off: bool = False) -> object:
    """Return the JSON that a reply gives as its answer, or else its bare text.

    Raises UnreadableAnswerError where the reply may only quote, consider or deny that answer.

    >>> decode('<think>Hm.</think> Here is my answer: {"verdict": "no"}', ["yes", "no"])
    {'verdict': 'no'}
    """
    for text in _with_and_without_thinking(reply):
        if text.startswith(("{", "[")):
            with suppress(msgspec.DecodeError):
                return _parse(text)
    if cut_off and not re.fullmatch(r"```(?:json)?\s*\{.*\}\s*```", text, re.DOTALL):
        raise UnreadableAnswerError("it was cut off at the limit of tokens")
    start, end = text.find("{"), text.rfind("}") + 1
    if 0 <= start < end:
        with suppress(msgspec.DecodeError):
            found = _parse(text[start:end])
            _require_no_doubt(text[:start], text[start:end], text[end:], labels)
            return found
    # A full stop is taken only from the end: at the start it is a decimal point.
    return text.strip("\"'`* \n").removesuffix(".").strip("\"'`* ")


def _with_and_without_thinking(reply: str) -> Iterator[str]:
    """Yield the whole reply first, since a reason inside its JSON may quote a tag."""
    yield reply.strip()
    yield _END_OF_THINKING.split(reply, maxsplit=1)[-1].strip()


def _parse(text: str) -> object:
    try:
        msgspec.json.decode(text)  # json would also take NaN and halves of surrogate pairs
        return json.loads(text, object_pairs_hook=_one_value_a_key)
    except RecursionError:
        raise UnreadableAnswerError("its JSON is nested too deeply") from None


def _one_value_a_key(pairs: list[tuple[str, object]]) -> dict[str, object]:
    found = dict(pairs)
    if len(found) < len(pairs) and any(found[key] != value for key, value in pairs):
        raise UnreadableAnswerError("its JSON gives one key two values")
    return found


def _require_no_doubt(before: str, answer: str, after: str, labels: Sequence[str]) -> None:
    """Refuse an object unless the prose only reasons towards it, announces it, or signs off."""
    if _THINKING.search(before + after):
        raise UnreadableAnswerError("its thinking did not end before the answer")
    before, after = _WRAPPING.sub("", before), _COURTESY.sub("", _WRAPPING.sub("", after))
    lead_in = _SENTENCE_END.split(before[-_LAST_WORDS:])[-1]
    announced = _ANNOUNCING.issuperset(re.findall(r"\w+|[^\w\s:,'’-]", lead_in.casefold()))
    if after.strip(".! \r\n\t") or not announced or _contradicts(before, answer, labels):
        raise UnreadableAnswerError("the text around its JSON leaves the answer in doubt")


def _contradicts(prose: str, answer: str, labels: Sequence[str]) -> bool:
    """Tell whether prose names a label that the object does not give, or negates one."""
    prose = spelling.key(prose)
    given = {spelling.key(value.strip('"')) for value in re.findall(r':\s*("[^"]*"|[\w.-]+)', answer)}
    for label in map(spelling.key, labels):
        if re.search(rf"{_NEGATED if label in given else ''}(?<!\w){re.escape(label)}(?!\w)", prose):
            return True
    return False
