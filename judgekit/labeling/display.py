"""A task in the terminal. Users' text is only ever printed as text, never as markup or escape codes."""

import sys
from contextlib import nullcontext
from dataclasses import dataclass, field

import typer
from rich.columns import Columns
from rich.console import Console, RenderableType
from rich.rule import Rule
from rich.table import Table
from rich.text import Text

from judgekit.judging.evidence import ShownAction, laid_out
from judgekit.labeling.log import CANT_TELL, NOTHING
from judgekit.labeling.queue import CANT_TELL_KEY, FLAG_KEYS, GIVEN, Queue
from judgekit.labeling.task import title
from judgekit.words import safe

_DIFF_STYLES = {"+": "green", "-": "red"}


@dataclass
class TaskPage:
    """One task on the screen, and what the rater has marked on it so far."""

    queue: Queue
    fields: dict[str, str]
    number: int
    total: int
    message: str = ""
    note: str = ""
    flags: set[str] = field(default_factory=set)


def _body(text: str) -> Text:
    """Render a field: as a list of actions if it holds an agent's evidence, or else as it is."""
    parts = laid_out(text)
    if not parts:
        return Text(safe(text, lines=True))
    shown = []
    for part in parts:
        if not isinstance(part, ShownAction):
            shown.append(Text(f"({safe(part.text)})", "dim"))
            continue
        bad = part.outcome.startswith(("failed", "not_run"))
        shown.append(
            Text.assemble(
                (f"{part.id} {safe(part.tool)} ", "dim"),
                (safe(part.target, lines=True).replace("\n", "\n  > "), "bold cyan"),
                (f"  [{safe(part.outcome)}]", "bold red" if bad else "dim"),
            )
        )
        for mark, block in ((":", part.detail), ("│", part.output)):
            for line in safe(block, lines=True).split("\n") if block else ():
                style = _DIFF_STYLES.get(line[:1], "") if mark == ":" and part.kind == "edit" else ""
                shown.append(Text.assemble((f"  {mark} ", "dim"), (line, style)))
    return Text("\n").join(shown)


def _heading(name: str) -> Rule:
    return Rule(Text(safe(title(name)), "dim"), align="left", style="dim")


def _keys(page: TaskPage) -> list[RenderableType]:
    """Render the question, each label beside its key, and the other keys."""
    queue, step = page.queue, page.queue.step
    grid = Table.grid(padding=(0, 2))
    for label in step.answer_type.choices:
        grid.add_row(
            Text(queue.keys.get(label, "/"), "bold cyan"),
            Text(safe(label), "bold"),
            Text(safe(queue.meanings.get(label, "")), "dim"),
        )
    others = {"Enter": "type the entries", "0": NOTHING} if step.answer_type.raters_write else {}
    others |= {CANT_TELL_KEY: CANT_TELL, "s": "skip", "u": "undo", "n": "note", "c": "codebook"}
    if step.more:
        others["m"] = ", ".join(map(title, step.more))
    for key, flag in zip(FLAG_KEYS, step.flags, strict=False):
        others[key] = f"[{'x' if flag in page.flags else ' '}] {title(flag)}"
    others["q"] = "quit"
    cells = [Text.assemble((key, "bold cyan"), f" {safe(what)}") for key, what in others.items()]
    return [Text(safe(queue.question), "bold"), grid, Columns(cells, padding=(0, 2))]


class Display:
    """A screen on standard error. Keys come one by one from a terminal, or from piped text."""

    def __init__(self) -> None:
        self.console = Console(stderr=True, highlight=False)

    def draw(self, page: TaskPage) -> None:
        """Clear the screen, and show the task's fields above the keys."""
        console, step = self.console, page.queue.step
        first, *rest = [name for name in page.queue.fields if name not in step.pair] or [""]
        top: list[RenderableType] = []
        if first:
            top = [_heading(first), Text(safe(page.fields[first], lines=True), "bold")]
        parts = [*top]
        for name in rest:
            if page.fields[name]:
                parts += [_heading(name), _body(page.fields[name])]
        sides = [name for name in step.pair if name in page.fields]
        if sides:
            pair = Table(expand=True)
            for name in sides:
                pair.add_column(Text(safe(name)), ratio=1, overflow="fold")
            pair.add_row(*(_body(page.fields[name]) for name in sides))
            parts.append(pair)
        if GIVEN in page.fields:
            parts += [_heading(GIVEN), Text(safe(page.fields[GIVEN], lines=True), "yellow")]
        foot = [_heading(f"{step.name} · {page.number} of {page.total}"), *_keys(page)]
        remarks = [page.note and f"Note: {page.note}", page.message]
        foot += [Text(safe(remark), "yellow") for remark in remarks if remark]
        # What is judged must stay in view when the evidence pushes it off the screen.
        if rest and first and self._height([*parts, *foot]) >= console.height > 3 * self._height(top):
            parts += top
        console.clear()
        for part in (*parts, *foot):
            console.print(part)

    def _height(self, parts: list[RenderableType]) -> int:
        return sum(len(self.console.render_lines(part, pad=False)) for part in parts)

    def read(self, name: str, text: str) -> None:
        """Show a long text, and return when the rater has read it."""
        with self.console.pager() if sys.stdin.isatty() else nullcontext():
            self.console.print(_heading(name), _body(text))
        # With no pager, or one that ends on a short text, the next page would wipe this one at once.
        if sys.stdin.isatty():
            self.console.print(Text("Press a key to go on.", "dim"))
            self.key()

    def key(self) -> str:
        """Wait for the next key. Raise EOFError when there are no more."""
        key = typer.getchar() if sys.stdin.isatty() else sys.stdin.read(1)
        if not key:
            raise EOFError
        return key

    def line(self, prompt: str) -> str:
        """Ask for a line of text."""
        return self.console.input(Text(f"{safe(prompt)} ")).strip()
