"""Evidence as text: the one layout in which judges and people read an agent's actions.

    [a12] command Bash: go test ./... | tail -20
      outcome: ok, exit 0
      | FAIL  example.com/app  0.41s

Every line of a log's text stands behind a mark, so a tool's output cannot pose as an action.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

_HEAD = re.compile(r"\[(a\d+)\] (\w+) ([^:\n]*): ?(.*)")
_MARKS = {"  > ": "target", "  : ": "detail", "  | ": "output"}
_OUTCOME = "  outcome: "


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
    blocks: list[EvidenceNote | dict[str, list[str]]] = []
    for line in text.split("\n") if text else []:
        last = blocks[-1] if blocks else None
        if isinstance(last, dict) and line[:4] in _MARKS:
            last.setdefault(_MARKS[line[:4]], []).append(line[4:])
        elif isinstance(last, dict) and line.startswith(_OUTCOME):
            last["outcome"] = [line.removeprefix(_OUTCOME)]
        elif head := _HEAD.fullmatch(line):
            blocks.append(
                {
                    name: [value]
                    for name, value in zip(ShownAction._fields, [*head.groups(), ""], strict=False)
                }
            )
        else:
            blocks.append(EvidenceNote(line.removeprefix("(").removesuffix(")")))
    return [
        block
        if isinstance(block, EvidenceNote)
        else ShownAction(**{name: "\n".join(lines) for name, lines in block.items()})
        for block in blocks
    ]


def laid_out(text: str) -> list[ShownAction | EvidenceNote]:
    """Parse a text that `render` wrote and that has an action. Any other text has no parts."""
    parts = parse(text) if f"\n{_OUTCOME}" in text else []
    return parts if any(isinstance(part, ShownAction) for part in parts) and render(parts) == text else []
