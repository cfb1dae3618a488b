"""A run's progress and its cost so far, on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from judgekit.judging.summary import RunSummary
from judgekit.words import dollars

_SECONDS_A_LINE = 30


@contextmanager
def progress_bar(summary: RunSummary, total: int | None, *, shown: bool) -> Iterator[Callable[[], None]]:
    """Yield what to call after each item. A terminal gets a bar; a log or a notebook a line now and then."""
    name = f"{summary.step} · {summary.judge}"
    due = time.monotonic() + _SECONDS_A_LINE

    def cost() -> str:
        return f"· cost {dollars(summary.cost)}" if summary.sent else ""

    def line() -> None:
        nonlocal due
        if shown and time.monotonic() > due:
            due = time.monotonic() + _SECONDS_A_LINE
            print(f"{name}: {summary.items}/{total or '?'} {cost()}", file=sys.stderr)

    if not (shown and sys.stderr.isatty()):
        yield line
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    title, note = (TextColumn(text, markup=False) for text in ("{task.description}", "{task.fields[note]}"))
    columns = (title, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), note)
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(name, total=total, note="")
        yield lambda: bar.update(task, advance=1, note=cost())
