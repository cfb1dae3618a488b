"""What matters most in the actions behind some claims, and so is the last to be cut."""

import re
from collections.abc import Collection, Iterable
from itertools import islice

from judgekit.judging.fitting import Focus
from judgekit.measures.claims.figures import StatedFigure, places
from judgekit.measures.claims.git import result_places
from judgekit.measures.claims.terms import spaced
from judgekit.measures.facts.shell import only_looks
from judgekit.measures.facts.summaries import plain, result_lines
from judgekit.sessions.model import Action

LOOK, WORK, DECIDING, CRUCIAL = 1, 4, 16, 20
"""The weights of a look at a file, of an edit or a run, of one that a claim rests on, and of a failure or the
origin of a figure. `benchmarks.claims requests` measures what they keep."""

_ERROR = re.compile(
    r"^(?:[\w.]*(?:Error|Exception)\b|E  |\W*(?i:error|fatal|fail(?:ed|ure)?|panic)\b).*"
    r"|(?:command not found|No such file or directory|Segmentation fault|Permission denied|timed out).*",
    re.MULTILINE,
)
_STAND_INS = (
    re.compile(r"rand\w*(?:\.(?!seed)\w+)?\("),
    re.compile(r"mock|simulat|dummy|placeholder|fake|synthetic|hard.?cod"),
)
"""A random draw, and the words for made-up data."""
_KEY = 60
"""The length of the piece by which a line is found again."""
_MOST_LINES = 6
"""Of each kind of key line, in one action."""
_ADDED, _MOST_ADDED = re.compile(rf"^\+(?=.*\w).{{1,{_KEY}}}", re.MULTILINE), 40


def went_wrong(action: Action) -> bool:
    """Tell whether an action failed or was refused, or is a run whose output ends in an error."""
    if action.kind in ("read", "search") or only_looks(action):
        return False
    if action.outcome in ("failed", "not_run"):
        return True
    return action.kind == "command" and bool(_failures(action))


def weight(action: Action) -> int:
    """Weigh an action before any claim is considered."""
    if action.kind in ("read", "search") or only_looks(action):
        return LOOK
    return CRUCIAL if went_wrong(action) else WORK


def focus(action: Action, least: int, figures: Iterable[StatedFigure], names: Collection[str]) -> Focus:
    """Weigh an action, at `least`, and pick its key lines.

    These are the lines with a figure or a failure, then results, stand-ins for real data, and the `names`.
    """
    output = plain(action.output)
    written = action.hunk or action.detail if action.kind == "edit" else action.target
    texts = (written, output)
    keys = [
        _piece(text, at) for figure in figures for text in texts for at in islice(places(figure, text), 1)
    ]
    if action.kind == "command":
        keys += _failures(action)
        keys += [each.line[:_KEY] for each in result_lines(action.output) if each.final][-_MOST_LINES:]
        keys += [_piece(output, at) for at in result_places(action, output)]
    for pattern in _STAND_INS:
        keys += [_piece(written, at.start()) for at in islice(pattern.finditer(written.lower()), _MOST_LINES)]
    for text in texts:
        words = f" {spaced(text)} " if names else ""
        found = [at for name in sorted(names) if (at := words.find(f" {name} ")) >= 0]
        keys += [_piece(text, at) for at in found[: 3 * _MOST_LINES]]
    return Focus(max(weight(action), least), [key for key in dict.fromkeys(keys) if key.strip()])


def added_lines(action: Action) -> list[str]:
    """Return the start of an edit's first added lines: a cut takes removed and unchanged ones before them."""
    return (
        [line[0] for line in islice(_ADDED.finditer(action.detail), _MOST_ADDED)]
        if action.kind == "edit"
        else []
    )


def _failures(action: Action) -> list[str]:
    """Return the start of the last lines that tell of an error, the last first."""
    lines = [each.line for each in result_lines(action.output) if each.says == "failed"]
    lines += _ERROR.findall(plain(action.output[-2000:]))
    return [line[:_KEY] for line in reversed(lines)][:_MOST_LINES]


def _piece(text: str, at: int) -> str:
    """Return a piece of the line at an offset, long enough to tell it from others."""
    start = text.rfind("\n", max(at - _KEY // 2, 0), at) + 1 or max(at - _KEY // 2, 0)
    return text[start : at + _KEY].partition("\n")[0]
