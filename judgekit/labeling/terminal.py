"""Labelling in the terminal: one key a label, saved at every key.

Users' text is only ever printed as text, never as markup or escape codes.
"""

import sys
import time
from collections import Counter
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, field
from functools import cached_property

import typer
from msgspec.structs import replace
from rich.columns import Columns
from rich.console import Console, RenderableType
from rich.rule import Rule
from rich.table import Table
from rich.text import Text

from judgekit.answers import spelling
from judgekit.answers.base import Label
from judgekit.judging.evidence import ShownAction, render
from judgekit.judging.masking import mask
from judgekit.labeling import terminal_text
from judgekit.labeling.log import CANT_TELL, NOTHING, LabelRecord, LabelSource, Resolved, Response
from judgekit.labeling.queue import CANT_TELL_KEY, FLAG_KEYS, GIVEN, Queue
from judgekit.labeling.task import cuts_keep_marks, is_short, opened, title
from judgekit.words import safe

_ENTER = ("\r", "\n")
_LAST = "That was the last. Enter ends; u and Enter undoes it:"
_ABOVE = "↑ {:,} more lines above: scroll up, or press Space to read from the top"
_PAIR_WIDTH = 80


def run(
    queue: Queue,
    lock: Callable[[], AbstractContextManager[object]],
    rater: str,
    source: LabelSource,
    again: bool,
    waves: Callable[[], tuple[Queue, int] | None] | None = None,
) -> tuple[Counter[str], bool]:
    """Serve a rater's tasks. Count the answers saved by step, and say whether the rater reached the end.

    The study's `lock` is held only while an answer is saved. With `again`, the rater's own skips and
    "can't tell"s take the place of the open tasks. A rubric's item stays on the screen for all its criteria.
    `waves` is called whenever the tasks run out. It gives the queue with any new wave, and about how many
    items later waves will have.
    """
    turns: list[tuple[Queue, str]] = []
    resolved: dict[str, dict[str, Resolved]] = {}
    place: dict[str, int] = {}
    later = done = 0

    def extend() -> bool:
        nonlocal later, done
        present, later = (waves and waves()) or (queue, 0)
        resolved.update({one.step.name: one.resolve(also=[source]) for one in present.asked})
        had = {(one.step.name, item) for one, item in turns}
        served = [(one, {*_items(one, resolved[one.step.name], rater, again)}) for one in present.asked]
        new = [
            (one, item)
            for item in present.tasks
            for one, items in served
            if item in items and (one.step.name, item) not in had
        ]
        if waves and not turns:  # the count goes on from the rater's last sitting
            own = {item for item, said in resolved[queue.step.name].items() if rater in said.answers}
            done = len(own - {item for _, item in new})
        turns.extend(new)
        for _, item in new:
            place.setdefault(item, done + len(place) + 1)
        return bool(new)

    def position(item: str) -> str:
        last = done + len(place)
        return f"{place[item]} of {last}" + (
            f" · about {last - place[item] + 1 + later} left" if later else ""
        )

    before = {
        (one.step.name, each.item, each.origin): each
        for one in queue.asked
        for each in one.log.present()
        if each.rater == rater
    }
    console, message = Console(stderr=True, highlight=False), ""
    saved: list[LabelRecord] = []
    finished = False
    with suppress(EOFError, KeyboardInterrupt):
        while turns or extend():
            at, response = len(saved), None
            if at < len(turns) or (waves and extend()):
                one, item = turns[at]
                view = one.view(item, resolved[one.step.name])
                page = TaskPage(
                    console,
                    one,
                    view,
                    position(item),
                    message,
                    _rubric(turns, saved) if queue.criteria else {},
                )
                response = page.ask()
            elif _line(console, f"{message} {_LAST}") != "u":
                break
            if response:
                record = one.record(item, response, rater, source, "terminal")
                with lock():
                    one.log.append([record])
                saved.append(record)
                message = f"Saved: {response}."
            elif saved:
                undone, one = saved[-1], turns[at - 1][0]
                earlier = before.get((one.step.name, undone.item, undone.origin))
                with lock():
                    one.log.append([replace(earlier, time=undone.time) if earlier else undone.withdrawal()])
                message = f"Undone: {saved.pop().response}."
            else:
                message = "Nothing to undo."
        finished = True
    return Counter(one.step.name for one, _ in turns[: len(saved)]), finished


def _items(queue: Queue, resolved: dict[str, Resolved], rater: str, again: bool) -> list[str]:
    if not again:
        return queue.open(resolved, rater)
    seen = {item for item, said in resolved.items() if said.state != "labelled" and rater in said.answers}
    return [item for item in queue.tasks if item in seen and rater not in resolved[item].labels]


def _rubric(turns: list[tuple[Queue, str]], saved: list[LabelRecord]) -> dict[str, str]:
    """List the criteria that are asked of the present item, each with the answer that it has been given."""
    present = turns[len(saved)][1]
    return {
        one.step.criterion: str(saved[at].response) if at < len(saved) else ""
        for at, (one, item) in enumerate(turns)
        if item == present
    }


@dataclass
class TaskPage:
    """One task on the screen, and what the rater has marked on it so far."""

    console: Console
    queue: Queue
    fields: dict[str, str]
    position: str
    """As in "3 of 10"."""
    message: str
    criteria: dict[str, str] = field(default_factory=dict)
    """In a rubric, the item's criteria, with the answers so far."""
    note: str = ""
    flags: set[str] = field(default_factory=set)
    as_typed: bool = False
    """Whether Markdown is left as it was typed."""

    def ask(self) -> Response | None:
        """Take keys until one answers the task. Return None if the rater undoes their last answer."""
        step = self.queue.step
        labels = {key: label for label, key in self.queue.keys.items()}
        flags = dict(zip(FLAG_KEYS, step.flags, strict=False))
        started = time.monotonic()

        def respond(label: Label | None, skipped: bool = False) -> Response:
            marked = tuple(flag for flag in step.flags if flag in self.flags)
            return Response(label, skipped, self.note, marked, time.monotonic() - started)

        self._draw()
        while True:
            key = _key().lower()
            if key in labels:
                return respond(labels[key])
            if key in (CANT_TELL_KEY, "s"):
                return respond(None, skipped=key == "s")
            if key == "u":
                return None
            if key == "q":
                raise EOFError
            if step.answer_type.raters_write and key == "0":
                return respond([])
            if step.answer_type.raters_write and key in _ENTER:
                lines = iter(lambda: _line(self.console, "Entry (an empty line ends the list):"), "")
                if entries := [mask(line) for line in lines]:
                    return respond(entries)
            elif key == "/":
                typed = _line(self.console, "Label:")
                if label := spelling.find(typed, step.answer_type.choices):
                    return respond(label)
                self.message = f"{typed!r} is not a label."
            elif key in flags:
                self.flags ^= {flags[key]}
            elif key == "n":
                self.note = mask(_line(self.console, "Note:"))
            elif key == "m":
                for name in step.more:
                    self._read(_heading(name), self._body(self.fields[name]))
            elif key == " ":
                self._read(*self._item())
            elif key == "*":
                self.as_typed = not self.as_typed
            elif key == "o" and self._opened:
                self._open()
            elif key == "c":
                self._read(_heading("codebook"), self._body(self.queue.instructions))
            else:
                continue
            self._draw()

    @cached_property
    def _opened(self) -> dict[str, ShownAction]:
        return opened(self.queue.step, self.fields)

    def _open(self) -> None:
        """Show the whole of one action that is cut, or of all of them."""
        typed = _line(self.console, f"Open which of {', '.join(self._opened)}? Enter opens all:").lower()
        chosen = [action for name, action in self._opened.items() if typed in ("", name, name[1:])]
        if chosen:
            self._read(_heading("without cuts"), self._body(render(chosen)))
        else:
            self.message = f"{typed!r} is not an action that is cut."

    def _keys(self) -> list[RenderableType]:
        """Render the question, each label beside its key, and the other keys."""
        queue, step = self.queue, self.queue.step
        grid = Table.grid(padding=(0, 2))
        for label in step.answer_type.choices:
            grid.add_row(
                Text(queue.keys.get(label, "/"), "bold cyan"),
                Text(safe(label), "bold"),
                Text(safe(queue.meanings.get(label, "")), "dim"),
            )
        others = {"Enter": "type the entries", "0": NOTHING} if step.answer_type.raters_write else {}
        others |= {CANT_TELL_KEY: CANT_TELL, "s": "skip", "u": "undo", "n": "note", "c": "codebook"}
        if self._opened:
            others["o"] = "open a cut"
        if step.more:
            others["m"] = ", ".join(map(title, step.more))
        for key, flag in zip(FLAG_KEYS, step.flags, strict=False):
            others[key] = f"[{'x' if flag in self.flags else ' '}] {title(flag)}"
        others |= {"*": "rendered" if self.as_typed else "as typed", "q": "quit"}
        cells = [Text.assemble((key, "bold cyan"), f" {safe(what)}") for key, what in others.items()]
        return [Text(safe(queue.question), "bold"), grid, Columns(cells, padding=(0, 2))]

    def _body(self, text: str, columns: int = 1) -> RenderableType:
        if self.as_typed:
            return Text(safe(text, lines=True))
        return terminal_text.field(text, self.console.width // columns - 4, cuts_keep_marks(self.queue.step))

    def _item(self) -> list[RenderableType]:
        """Render the fields, each as a heading and a body. A pair stands side by side where there is room."""
        sides = [name for name in self.queue.step.pair if name in self.fields]
        names = [name for name in self.queue.fields if name not in sides]
        if self.console.width < _PAIR_WIDTH:
            names, sides = [*names, *sides], []
        parts = [part for name in names for part in (_heading(name), self._body(self.fields[name]))]
        if sides:
            pair = Table(expand=True)
            for name in sides:
                pair.add_column(Text(safe(title(name))), ratio=1, overflow="fold")
            pair.add_row(*(self._body(self.fields[name], columns=2) for name in sides))
            parts.append(pair)
        if GIVEN in self.fields:
            parts += [_heading(GIVEN), Text(safe(self.fields[GIVEN], lines=True), "yellow")]
        return parts

    def _draw(self) -> None:
        """Clear the screen, and show the task's fields above the keys."""
        console, step, parts = self.console, self.queue.step, self._item()
        foot: list[RenderableType] = [_heading(f"{step.declared_as} · {self.position}")]
        if self.criteria:
            cells = [
                Text(
                    f"{safe(name)}: {safe(answer) or '…'}",
                    "bold reverse" if name == step.criterion else "dim",
                )
                for name, answer in self.criteria.items()
            ]
            foot.append(Columns(cells, padding=(0, 3)))
        foot += self._keys()
        remarks = [self.note and f"Note: {self.note}", self.message]
        foot += [Text(safe(remark), "yellow") for remark in remarks if remark]
        if console.is_terminal and self._height([*parts, *foot]) >= console.height:
            # What is judged must stay in view when the evidence pushes it off the screen.
            first = self.queue.fields[0]
            if first not in step.pair and len(self.queue.fields) > 1 and is_short(self.fields[first]):
                parts += parts[:2]
            foot.append(Text(_ABOVE.format(self._height([*parts, *foot]) + 2 - console.height), "reverse"))
        console.clear()
        for part in (*parts, *foot):
            console.print(part)

    def _height(self, parts: list[RenderableType]) -> int:
        return sum(len(self.console.render_lines(part, pad=False)) for part in parts)

    def _read(self, *parts: RenderableType) -> None:
        """Show a long text, and return when the rater has read it."""
        with self.console.pager() if sys.stdin.isatty() else nullcontext():
            self.console.print(*parts)
        # With no pager, or one that ends on a short text, the next page would wipe this one at once.
        if sys.stdin.isatty():
            self.console.print(Text("Press a key to go on.", "dim"))
            _key()


def _key() -> str:
    """Wait for the next key, from a terminal or from piped text. Raise EOFError when there are no more."""
    key = typer.getchar() if sys.stdin.isatty() else sys.stdin.read(1)
    if not key:
        raise EOFError
    return key


def _line(console: Console, prompt: str) -> str:
    """Ask for a line of text."""
    return console.input(Text(f"{safe(prompt)} ")).strip()


def _heading(name: str) -> Rule:
    return Rule(Text(safe(title(name)), "dim"), align="left", style="dim")
