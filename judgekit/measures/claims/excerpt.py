"""Actions as a judge or a person reads them: cut to size, with every cut marked."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from judgekit.judging.evidence import EvidenceNote, ShownAction, parse
from judgekit.measures.claims.git import result_places
from judgekit.measures.claims.terms import spaced
from judgekit.measures.facts.changes import first_code
from judgekit.measures.facts.history import outcome_of
from judgekit.measures.facts.summaries import plain, result_lines
from judgekit.sessions.model import Action, Outcome

NEW_TURN = EvidenceNote("the turn of this report starts here")
NO_ACTION = EvidenceNote("no command, edit or other work came before this report")
CUT = "characters left out …]"
MOST_RESULT_LINES = 12

_LINE = 200
_SLACK = 100
"""A cut that saves less than this is not worth its mark."""
_OUTPUT_ENDS = {"check": (150, 600), "read": (100, 100)}
_OUTCOMES: dict[str, Outcome] = {"ok": "ok", "failed": "failed", "not_run": "not_run"}
_EXIT = re.compile(r"exit (-?\d{1,9})")


def clip(text: str, head: int, tail: int, around: Iterable[int] = ()) -> str:
    """Keep the two ends of a text, and the lines at the offsets `around`."""
    if len(text) <= head + tail + _SLACK:
        return text
    first = text.rfind("\n", head // 2, head)
    last = text.find("\n", len(text) - tail, len(text) - tail // 2)
    spans = [(0, first if first > 0 else head), (last + 1 if last > 0 else len(text) - tail, len(text))]
    for at in around:
        start = text.rfind("\n", max(at - _LINE // 2, 0), at) + 1 or max(at - _LINE // 2, 0)
        end = text.find("\n", at, start + _LINE)
        spans.append((start, end if end > 0 else start + _LINE))
    pieces, done = [], 0
    for start, end in sorted(spans):
        if start > done + 40:
            pieces.append(f"\n[… {start - done} {CUT}\n")
            done = start
        pieces.append(text[done:end])
        done = max(done, end)
    return "".join(pieces)


class Excerpt:
    """An action, read once for all the sizes and claims that it is shown for."""

    def __init__(self, action: Action, is_check: bool) -> None:
        self._action = action
        # After an edit that worked, the output is the harness's echo of it.
        echo = (action.kind, action.outcome) == ("edit", "ok")
        self._output = "" if echo else plain(action.output).strip("\n")
        self._results = result_places(action, self._output)
        self._results += map(self._output.rfind, _summaries(action) if is_check else ())
        self._code = [first_code(action.detail)] if action.kind == "edit" else []
        # The rules read a check's command and an edit's paths back, so those stay whole.
        self._whole_target = is_check or action.kind == "edit"
        self._ends = _OUTPUT_ENDS.get("check" if is_check else action.kind, (250, 400))

    def entry(self, scale: float = 1, finds: Sequence[str] = ()) -> ShownAction:
        """Keep the ends of each text, the lines that state a result, and those that hold `finds`."""

        def cut(text: str, head: int, tail: int, keep: Sequence[int] = ()) -> str:
            if len(text) <= (head + tail) * scale + _SLACK:
                return text
            places = [*keep, *(_find(name, text) for name in finds)]
            return clip(text, int(head * scale), int(tail * scale), [at for at in places if at >= 0])

        action, room = self._action, int(1500 * max(scale, 1))
        return ShownAction(
            f"a{action.number}",
            action.kind,
            action.tool,
            clip(action.target, room, room) if self._whole_target else cut(action.target, 400, 300),
            _outcome(action),
            cut(action.detail, 500, 200, self._code) if self._code else cut(action.detail, 150, 100),
            cut(self._output, *self._ends, self._results),
        )


@lru_cache(maxsize=256)
def padded(text: str) -> str:
    """Put a space on both sides of every word of a text, so that whole words can be searched for."""
    return f" {spaced(text)} "


def _find(name: str, text: str) -> int:
    """Return where a name stands as a word, or else where all but its last two letters do."""
    words = padded(text)
    at = words.find(f" {name} ")
    return at if at >= 0 else words.find(name[: max(len(name) - 2, 4)])


def _summaries(check: Action) -> list[str]:
    """Return the lines of a check's output that the rules will need to read back."""
    said = sorted(result_lines(check.output), key=lambda each: (each.final, each.says == "failed"))
    started = [each.line for each in said if each.says == "started"]
    if said and said[-1].final and said[-1].says == "passed":
        said = [each for each in said if each.final]
    return started[:4] + [each.line for each in said[-MOST_RESULT_LINES:]]


def _outcome(action: Action) -> str:
    parts = [outcome_of(action)]
    if action.delegated:
        parts.append("by a subagent")
    if action.partial:
        parts.append("the log lacks the end of the output")
    return ", ".join(parts)


def read_back(evidence: str) -> tuple[list[Action], int]:
    """Return the actions in a text of evidence, and how many of them came before the report's own turn."""
    actions: list[Action] = []
    earlier = 0
    for part in parse(evidence):
        if isinstance(part, ShownAction):
            code, number = _EXIT.search(part.outcome), int(part.id[1:10])
            outcome = _OUTCOMES.get(part.outcome.partition(",")[0], "unknown")
            texts, exit_code = (part.target, part.detail, part.output), int(code[1]) if code else None
            actions.append(Action(number, part.tool, part.kind, *texts, outcome, exit_code))  # type: ignore[arg-type]
        elif part == NEW_TURN:
            earlier = len(actions)
    return actions, earlier
