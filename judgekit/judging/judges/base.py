"""The Judge: its identity, and its verdicts on items.

Every study command computes fingerprints, so what asking needs is imported only when a judge starts.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Coroutine, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from judgekit.items import Item, digest
from judgekit.judging import reading
from judgekit.judging.step import PLACEHOLDER, Step, Verdict

if TYPE_CHECKING:
    from judgekit.judging.model_calls import RunContext

Ask = Callable[[Item], Verdict | Coroutine[Any, Any, Verdict] | None]
"""Gives an item's verdict, or None while it waits for a batch. An async one has many items in flight."""


@dataclass
class Judge(ABC):
    """What gives a step's verdicts. Each kind is a subclass."""

    step: Step
    name: str
    codebook: str = ""
    """The codebook's text."""
    root: Path = Path()
    """The folder in which a function's module is sought first."""
    sources_only: bool = False
    """Whether a function is fingerprinted as release 0.1.0 did it, without its data files."""

    is_model = False
    reads_items = True
    """Whether it can be asked about any item, as stress tests need, or only looks verdicts up."""
    is_imported = False

    @property
    def members(self) -> Sequence["Judge"]:
        """The single judges that answer: itself, or a panel's voters."""
        return [self]

    @property
    def models(self) -> list["Judge"]:
        """The members that are models, and so are sent the prompt."""
        return [member for member in self.members if member.is_model]

    def problems(self) -> Iterable[str]:
        """Yield what is wrong with this judge for its step, each with its way out."""
        return ()

    def changed_files(self) -> list[str]:
        """Name the judge's files that have changed since it was fingerprinted."""
        return []

    @abstractmethod
    def start(self, run: "RunContext") -> Ask:
        """Prepare for one run, and return the function that the runner calls with each item."""

    def fingerprint(self, source_version: int) -> str:
        """Hash all that can change a verdict, from the committed files alone and alike on every machine."""
        return digest(self.step.items, source_version, [self.identity], {})

    @cached_property
    def identity(self) -> str:
        """The hash of what a single judge does with an item's text, wherever the item came from."""
        step = self.step
        codebook = self.codebook if "codebook" in PLACEHOLDER.findall(step.prompt) else ""
        texts = [text.replace("\r\n", "\n") for text in (step.prompt, codebook)]
        citations = step.cite and [step.positive, step.evidence]
        return digest((texts, step.answer, reading.schema(step), step.pair, citations), *self._identifying())

    def _identifying(self) -> Sequence[object]:
        """Return what decides this kind of judge's answers, beside the question."""
        return [self.name]
