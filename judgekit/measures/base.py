"""What a measure declares: where its items come from, and the metrics that rest on its steps."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from judgekit.items import Item
from judgekit.judging.step import Verdict
from judgekit.sessions.model import Session

if TYPE_CHECKING:
    import pandas as pd

    from judgekit.analysis.results import Estimate, JudgeResult
    from judgekit.analysis.sample import Sample

JudgedSteps = Mapping[str, list[tuple[Item, Verdict]]]
"""One session's items and verdicts, by the name of the step that gave them."""

OptionTable = Mapping[str, Any]
"""The `[options]` table of judgekit.toml, as far as this measure declares its keys."""


CORRECTED, UNCORRECTED, NO_MODEL = "judge corrected by labels", "uncorrected", "no model"


def deferred(function: str, *first: object) -> Callable[..., Any]:
    """Stand in for a measure's `folder.module:function` until it is called, so that listing is free."""
    return partial(_call, f"{__package__}.{function}", *first)


def _call(function: str, *arguments: object) -> object:
    return resolve_name(function)(*arguments)


@dataclass(frozen=True)
class Source:
    """Makes the items of one kind from a session."""

    name: str
    version: int
    """Part of the fingerprint: raise it with any change to the items' text."""
    items: Callable[[Session, JudgedSteps, OptionTable], Iterable[Item]]
    needs: tuple[str, ...] = ()
    """Steps whose verdicts it reads. With none, its items are made by `ingest`; otherwise by `judge`."""
    expand: Callable[[Session, Item], dict[str, str]] | None = None
    """Fields too long to store with each item, made when a prompt or a screen asks for them."""
    forecast: Callable[[Session, OptionTable], Iterable[Item]] | None = None
    """Stand-ins of a likely size, which `--dry-run` prices while the steps it needs have no verdicts."""
    reads: tuple[str, ...] = ()
    """Options that change the items' text, and so are part of the fingerprint."""


@dataclass(frozen=True)
class Figure:
    """One released number, with its 95% interval."""

    name: str
    value: float | None
    low: float | None
    high: float | None
    basis: str
    """`CORRECTED`, `labels alone`, `UNCORRECTED` or `NO_MODEL`."""
    n: int
    where: dict[str, str] = field(default_factory=dict)
    """The slice that it describes; empty for the whole study."""
    note: str = ""


def figures_of(name: str, found: "Estimate") -> list[Figure]:
    """Return an estimate's figure for the whole, and then those of its slices."""
    slices = [
        Figure(name, each.value, each.low, each.high, found.basis, each.n, {each.column: each.name})
        for each in found.slices
    ]
    return [Figure(name, found.value, found.low, found.high, found.basis, found.n), *slices]


class Admitted(NamedTuple):
    """The pool of an admitted step, with a row for each item."""

    sample: "Sample"
    judge: "JudgeResult"
    items: "pd.DataFrame"
    """Each item's `item_id`, `group` and meta, and the admitted judge's verdict as `judge`."""


class Inputs(Protocol):
    """What a metric may read. The study hands it over once the gate has released the metric."""

    options: OptionTable
    by: list[str]
    """Columns to slice the figures by, beside the whole."""

    def sessions(self) -> Iterator[Session]:
        """Yield every session; a turn that another session counts is marked `inherited`."""

    def admitted(self, step: str) -> Admitted:
        """Return an admitted step's items, with their verdicts, labels and design."""

    def judged(self, step: str) -> Iterator[tuple[Item, Verdict]]:
        """Yield the step's items and verdicts, session by session."""


@dataclass(frozen=True)
class MetricValues:
    """What a metric computes."""

    figures: list[Figure]
    """The headline figure first."""
    rows: "pd.DataFrame | None" = None
    """Values by `session` (and `turn`, where they have one), for exports and analyses."""


@dataclass(frozen=True)
class Metric:
    """A figure that declares the steps it rests on."""

    name: str
    meaning: str
    rests_on: tuple[str, ...]
    """The steps that must be admitted before it is released."""
    compute: Callable[[Inputs], MetricValues] | None = None
    """Left out for a plain rate, which the study corrects with the labels from its committed files."""
    rate_of: str = ""
    """For a plain rate: the label, after merging, whose share it is."""
    also_runs: tuple[str, ...] = ()
    """Steps that it needs and that only produce what a gated step then judges."""


@dataclass(frozen=True)
class Measure:
    """One folder of `measures/`, which also holds a `NAME.toml` and a `NAME.md` codebook for each step."""

    sources: tuple[Source, ...]
    steps: tuple[str, ...]
    """In the order in which they run."""
    metrics: tuple[Metric, ...]
    options: OptionTable = field(default_factory=dict)
    """The keys of `[options]` that it reads, with their defaults."""
    analyses: Mapping[str, tuple[Metric, ...]] = field(default_factory=dict)
    """By kind, the figures that relate its metrics to each other. They are gated as metrics are."""
