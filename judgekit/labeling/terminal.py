"""Labelling in the terminal: one key a label, saved at every key."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Protocol

from msgspec.structs import replace

from judgekit.answers.base import Label
from judgekit.judging.masking import mask
from judgekit.labeling.log import LabelRecord, LabelSource
from judgekit.labeling.queue import CANT_TELL_KEY, FLAG_KEYS, Answer, Queue
from judgekit.labeling.snapshot import withdrawal

ENTER = ("\r", "\n")
_LAST = "That was the last. Enter ends; u and Enter undoes it:"


@dataclass
class Page:
    """One task on the screen, and what the rater has marked on it so far."""

    queue: Queue
    fields: dict[str, str]
    number: int
    total: int
    message: str = ""
    note: str = ""
    flags: set[str] = field(default_factory=set)


class Terminal(Protocol):
    def draw(self, page: Page) -> None: ...

    def read(self, title: str, text: str) -> None:
        """Show a long text, and return when the rater has read it."""

    def key(self) -> str:
        """The next key. Raises EOFError when there are no more."""

    def line(self, prompt: str) -> str: ...


@dataclass
class Sitting:
    """One rater at one queue."""

    queue: Queue
    terminal: Terminal
    lock: Callable[[], AbstractContextManager[None]]
    rater: str
    source: LabelSource = "human"
    adjudicate: bool = False
    again: bool = False
    """Go through the rater's own skips and "can't tell"s, in place of the open tasks."""
    saved: list[LabelRecord] = field(default_factory=list)

    def run(self) -> bool:
        """Whether the rater reached the end."""
        resolved = self.queue.resolve(also=[self.source])
        items = self.queue.open(resolved, self.rater, self.adjudicate)
        if self.again:
            mine = {item: said.answers.get(self.rater) for item, said in resolved.items() if said.skip}
            items = [item for item in self.queue.tasks if (own := mine.get(item)) and own.label is None]
        before = {
            (each.item, each.origin): each for each in self.queue.log.present() if each.rater == self.rater
        }
        message = ""
        try:
            while items:
                at = len(self.saved)
                if at < len(items):
                    view = self.queue.view(items[at], resolved[items[at]] if self.adjudicate else None)
                    answer = self._ask(Page(self.queue, view, at + 1, len(items), message))
                elif self.terminal.line(f"{message} {_LAST}") == "u":
                    answer = None
                else:
                    break
                if answer:
                    record = self.queue.record(
                        items[at], answer, self.rater, self.source, "terminal", self.adjudicate
                    )
                    self._append(record)
                    self.saved.append(record)
                    message = f"Saved: {answer}."
                elif self.saved:
                    undone = self.saved[-1]
                    earlier = before.get((undone.item, undone.origin))
                    self._append(replace(earlier, time=undone.time) if earlier else withdrawal(undone))
                    message = f"Undone: {Answer.of(self.saved.pop())}."
                else:
                    message = "Nothing to undo."
        except (EOFError, KeyboardInterrupt):
            return False
        return True

    def _append(self, record: LabelRecord) -> None:
        with self.lock():
            self.queue.log.append([record])

    def _ask(self, page: Page) -> Answer | None:
        """None to undo the last answer."""
        queue, terminal = self.queue, self.terminal
        labels = {key: label for label, key in queue.keys.items()}
        flags = dict(zip(FLAG_KEYS, queue.step.flags, strict=False))
        started = time.monotonic()

        def answer(label: Label | None, skipped: bool = False) -> Answer:
            marked = tuple(flag for flag in queue.step.flags if flag in page.flags)
            return Answer(label, skipped, page.note, marked, time.monotonic() - started)

        terminal.draw(page)
        while True:
            key = terminal.key().lower()
            if key in labels:
                return answer(labels[key])
            if key in (CANT_TELL_KEY, "s"):
                return answer(None, skipped=key == "s")
            if key == "u":
                return None
            if key == "q":
                raise EOFError
            if queue.step.answer == "set" and key == "0":
                return answer([])
            if queue.step.answer == "set" and key in ENTER:
                lines = iter(lambda: terminal.line("Entry (an empty line ends the list):"), "")
                if entries := [mask(entry) for entry in lines]:
                    return answer(entries)
            elif key == "/":
                if (typed := terminal.line("Label:")) in queue.step.labels:
                    return answer(typed)
                page.message = f"{typed!r} is not a label."
            elif key in flags:
                page.flags ^= {flags[key]}
            elif key == "n":
                page.note = mask(terminal.line("Note:"))
            elif key == "m":
                for name in queue.step.more:
                    terminal.read(name, page.fields[name])
            elif key == "c":
                terminal.read("codebook", queue.instructions)
            else:
                continue
            terminal.draw(page)
