"""The Task: an item as a rater sees it."""

from collections.abc import Mapping
from itertools import groupby

import msgspec

from judgekit.items import digest
from judgekit.judging.evidence import CUT, EvidenceNote, ShownAction, actions_in, laid_out, render
from judgekit.judging.step import CLAIMS, Step


class Task(msgspec.Struct, frozen=True, gc=False):
    """All that a rater may know of an item: no verdict, score, stratum or meta."""

    item_id: str
    fields: dict[str, str]
    """Masked text, from the top of the screen down: the step's `show`, then its `more`."""
    raters: int = 1
    """How many people are to label it: 2 for the double-labelled share."""
    text_hash: str = ""
    """The hash of the fields after masking's first pass, which no later rule of masking changes."""

    @property
    def shown(self) -> str:
        """The hash that a label of this task is tied to."""
        return self.text_hash or digest(self.fields)


def codebook_hash(step: Step, text: str) -> str:
    """Hash all that a rater is told. Line ends and spacing do not change the hash."""
    return digest(step.question, step.answer_type.choices, step.meanings, text.split())


def title(field: str) -> str:
    """Turn a field's name into its heading on a screen."""
    return field.replace("_", " ")


def excerpt_field(step: Step) -> str:
    """Name the field that holds the evidence for a rater. A claim's is an excerpt of what its judge reads."""
    return "evidence" if step.items == CLAIMS else step.evidence


def newest_first(excerpt: str) -> str:
    """Reverse each group of an excerpt's actions, so that a stale run stands below the one that decides."""
    parts: list[ShownAction | EvidenceNote] = []
    for is_note, run in groupby(laid_out(excerpt), lambda part: isinstance(part, EvidenceNote)):
        group = list(run)
        if not is_note and group[1:] and parts and isinstance(parts[-1], EvidenceNote):
            parts[-1] = EvidenceNote(f"{parts[-1].text}; the newest first")
        parts += group if is_note else reversed(group)
    return render(parts) or excerpt


def opened(step: Step, fields: Mapping[str, str]) -> dict[str, ShownAction]:
    """Return, by id, the whole of each action that is cut in a task's excerpt."""
    excerpt = actions_in(fields.get(excerpt_field(step), "")).values()
    cut = [action.id for action in excerpt if any(CUT in text for text in action)]
    whole = {action.id: action for name in step.more if cut for action in actions_in(fields[name]).values()}
    return {name: whole[name] for name in cut if name in whole}


def is_short(text: str) -> bool:
    """Tell whether a first field is short enough to stay in view, whole, while the rest scrolls."""
    return len(text) <= 320 and text.count("\n") < 3


def cuts_keep_marks(step: Step) -> bool:
    """Tell whether a line that follows a cut in the step's evidence is sure to start with its own mark."""
    return step.items == CLAIMS


def detail_lines(action: ShownAction, cuts_keep_marks: bool) -> list[tuple[str, str]]:
    """Pair each line of an action's detail with "added", "removed" or "".

    A cut by characters may end in the middle of an added line, just before a minus.
    """
    lines: list[tuple[str, str]] = []
    for line in action.detail.split("\n") if action.detail else ():
        is_edit = action.kind == "edit"
        if is_edit and lines and lines[-1][0].endswith(CUT) and not (cuts_keep_marks or "…" in line[:2]):
            line = f"…{line}"
        lines.append((line, {"+": "added", "-": "removed"}.get(line[:1], "") if is_edit else ""))
    return lines
