"""Labelling in the terminal: one key a label, saved at every key."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field

from msgspec.structs import replace

from judgekit.answers import spelling
from judgekit.answers.base import Label
from judgekit.judging.masking import mask
from judgekit.labeling.display import Display, TaskPage
from judgekit.labeling.log import LabelRecord, LabelSource, Resolved, Response
from judgekit.labeling.queue import CANT_TELL_KEY, FLAG_KEYS, Queue

_ENTER = ("\r", "\n")
_LAST = "That was the last. Enter ends; u and Enter undoes it:"


@dataclass
class LabelingRun:
    """One rater's pass through one queue."""

    queue: Queue
    lock: Callable[[], AbstractContextManager[None]]
    """The study's lock, which is held only while an answer is saved."""
    rater: str
    source: LabelSource = "human"
    adjudicate: bool = False
    again: bool = False
    """Go through the rater's own skips and "can't tell"s, in place of the open tasks."""
    display: Display = field(default_factory=Display)
    saved: list[LabelRecord] = field(default_factory=list)

    def run(self) -> bool:
        """Serve the tasks until none is left or the rater quits. Return whether they reached the end."""
        queue, resolved = self.queue, self.queue.resolve(also=[self.source])
        items = self._items(resolved)
        before = {(each.item, each.origin): each for each in queue.log.present() if each.rater == self.rater}
        message = ""
        with suppress(EOFError, KeyboardInterrupt):
            while items:
                at, response = len(self.saved), None
                if at < len(items):
                    view = queue.view(items[at], resolved[items[at]] if self.adjudicate else None)
                    response = self._ask(TaskPage(queue, view, at + 1, len(items), message))
                elif self.display.line(f"{message} {_LAST}") != "u":
                    break
                if response:
                    record = queue.record(
                        items[at], response, self.rater, self.source, "terminal", self.adjudicate
                    )
                    self._append(record)
                    self.saved.append(record)
                    message = f"Saved: {response}."
                elif self.saved:
                    undone = self.saved[-1]
                    earlier = before.get((undone.item, undone.origin))
                    self._append(replace(earlier, time=undone.time) if earlier else undone.withdrawal())
                    message = f"Undone: {self.saved.pop().response}."
                else:
                    message = "Nothing to undo."
            return True
        return False

    def _items(self, resolved: dict[str, Resolved]) -> list[str]:
        if not self.again:
            return self.queue.open(resolved, self.rater, self.adjudicate)
        seen = {item for item, said in resolved.items() if said.skip and self.rater in said.answers}
        return [item for item in self.queue.tasks if item in seen and self.rater not in resolved[item].labels]

    def _append(self, record: LabelRecord) -> None:
        with self.lock():
            self.queue.log.append([record])

    def _ask(self, page: TaskPage) -> Response | None:
        """Take keys until one answers the task. Return None if the rater undoes their last answer."""
        step, display = self.queue.step, self.display
        labels = {key: label for label, key in self.queue.keys.items()}
        flags = dict(zip(FLAG_KEYS, step.flags, strict=False))
        started = time.monotonic()

        def respond(label: Label | None, skipped: bool = False) -> Response:
            marked = tuple(flag for flag in step.flags if flag in page.flags)
            return Response(label, skipped, page.note, marked, time.monotonic() - started)

        display.draw(page)
        while True:
            key = display.key().lower()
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
                lines = iter(lambda: display.line("Entry (an empty line ends the list):"), "")
                if entries := [mask(line) for line in lines]:
                    return respond(entries)
            elif key == "/":
                typed = display.line("Label:")
                if label := spelling.find(typed, step.answer_type.choices):
                    return respond(label)
                page.message = f"{typed!r} is not a label."
            elif key in flags:
                page.flags ^= {flags[key]}
            elif key == "n":
                page.note = mask(display.line("Note:"))
            elif key == "m":
                for name in step.more:
                    display.read(name, page.fields[name])
            elif key == "c":
                display.read("codebook", self.queue.instructions)
            else:
                continue
            display.draw(page)
