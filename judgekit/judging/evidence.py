"""Evidence as text: the one layout in which judges and people read an agent's actions.

    [a12] command Bash: go test ./... | tail -20
      outcome: ok, exit 0
      | FAIL  example.com/app  0.41s

Every line of a log's text stands behind a mark, so a tool's output cannot pose as an action.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

_BLOCK = re.compile(r"^\[(a\d+)\] (\w+) ([^:\n]*): ?(.*)((?:\n  (?:[>:|]|outcome:) .*)*)|^(.*)", re.MULTILINE)
"""An action's head and its marked lines, or else any one line."""
_OUTCOME = "  outcome: "
CUT = "characters left out …]"
"""The end of the mark that stands where a text was cut."""
HERE = "►"
"""The mark of the judged sentence in the text around it."""


class ShownAction(NamedTuple):
    """One action, as shown."""

    id: str
    kind: str
    tool: str
    target: str
    outcome: str
    detail: str = ""
    output: str = ""


class EvidenceNote(NamedTuple):
    """A line of our own between the actions, which says what was left out."""

    text: str


def _marked(mark: str, text: str) -> str:
    return f"\n{mark}" + text.replace("\n", f"\n{mark}") if text else ""


def render(parts: Iterable[ShownAction | EvidenceNote]) -> str:
    blocks = []
    for part in parts:
        if isinstance(part, EvidenceNote):
            blocks.append(f"({part.text})")
            continue
        first, _, rest = part.target.partition("\n")
        tool = re.sub(r"[:\n]", "_", part.tool)
        blocks.append(
            f"[{part.id}] {part.kind} {tool}: {first}{_marked('  > ', rest)}\n{_OUTCOME}{part.outcome}"
            f"{_marked('  : ', part.detail)}{_marked('  | ', part.output)}"
        )
    return "\n".join(blocks)


def parse(text: str) -> list[ShownAction | EvidenceNote]:
    """Invert `render`. Text in any other layout comes back as notes, a line each."""
    parts: list[ShownAction | EvidenceNote] = []
    for action_id, kind, tool, first, below, note in _BLOCK.findall(text) if text else []:
        if not action_id:
            parts.append(EvidenceNote(note.removeprefix("(").removesuffix(")")))
            continue
        lines = below.split("\n")
        target = "\n".join([first, *_unmarked("  > ", lines)])
        outcome = "".join(_unmarked(_OUTCOME, lines)[-1:])
        detail, output = "\n".join(_unmarked("  : ", lines)), "\n".join(_unmarked("  | ", lines))
        parts.append(ShownAction(action_id, kind, tool, target, outcome, detail, output))
    return parts


def _unmarked(mark: str, lines: list[str]) -> list[str]:
    return [line.removeprefix(mark) for line in lines if line.startswith(mark)]


def laid_out(text: str) -> list[ShownAction | EvidenceNote]:
    """Parse a text that `render` wrote and that has an action. Any other text has no parts."""
    parts = parse(text) if f"\n{_OUTCOME}" in text else []
    return parts if any(isinstance(part, ShownAction) for part in parts) and render(parts) == text else []


def actions_in(text: str) -> dict[str, ShownAction]:
    """Return the actions of a text that `render` wrote, by id. Any other text has none."""
    return {part.id: part for part in laid_out(text) if isinstance(part, ShownAction)}
