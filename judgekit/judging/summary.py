"""A run's options, and what it reports."""

from collections import Counter
from dataclasses import dataclass, replace

import msgspec

from judgekit.errors import InputError
from judgekit.judging.exchange import Reply
from judgekit.judging.step import REVERSED, Verdict
from judgekit.messages import Message, option
from judgekit.results import Result


@dataclass(frozen=True)
class RunOptions:
    concurrency: int = 32
    """The most calls in flight for each model."""
    timeout: float = 180
    """Seconds for one attempt."""
    max_cost: float | None = None
    """Dollars that this run may spend."""
    retry_failed: bool = False
    """Ask again where the cached exchange ended in a failure."""
    batch: bool = False
    """Use the provider's batch interface: collect what is ready, submit the rest, and return."""
    progress: bool = True

    def __post_init__(self) -> None:
        if self.concurrency < 1 or not self.timeout > 0 or not (self.max_cost or 0) >= 0:
            raise InputError(
                f"{option('concurrency')} and {option('timeout')} must be above zero, "
                f"and {option('max_cost')} not below it."
            )

    def after(self, runs: list["RunSummary"]) -> "RunOptions":
        """Return the options of the same command's next run, which may spend only what these left."""
        spent = sum(run.spent for run in runs)
        return self if self.max_cost is None else replace(self, max_cost=max(self.max_cost - spent, 0.0))


def add_cost(total: float | None, cost: float | None, share: float = 1.0) -> float | None:
    """Add a share of a cost to a total. One unknown cost makes the total unknown."""
    return None if total is None or cost is None else total + share * cost


class RunSummary(Result):
    """What one judge did on one step in one run."""

    TEXT = "judging:run_summary"

    step: str
    judge: str
    items: int = 0
    """Items that ended with a verdict or a recorded failure."""
    failures: Counter[str] = msgspec.field(default_factory=Counter)
    """The recorded failures, by kind."""
    examples: dict[str, str] = msgspec.field(default_factory=dict)
    """The reason given for the first failure of each kind."""
    cut: int = 0
    """Items whose evidence was cut to fit the model."""
    reversed: int = 0
    """Pairs whose verdict changed when the two sides changed places."""
    calls: int = 0
    cached: int = 0
    tokens_in: int = 0
    tokens_out: int = 0
    cost: float | None = 0.0
    """Dollars spent in this run; None when a price is unknown."""
    spent: float = 0.0
    """What counts against `max_cost`: the cost, and the most that batches and unpriced calls can come to."""
    models: Counter[str] = msgspec.field(default_factory=Counter)
    """Verdicts by the model that gave them, as the provider names it."""
    sent: dict[str, dict[str, object]] = msgspec.field(default_factory=dict)
    """For each model, the settings that its first answered call was sent with."""
    errors_in_a_row: int = 0
    """The latest calls that ended in an error or a timeout, one after another."""
    waiting: int = 0
    """Items in batches that the provider has not finished."""
    stopped: Message | None = None
    """Why items were left unjudged."""
    retryable: int = 0
    """In a study, the recorded failures of this run and of earlier ones."""
    failed_share: float = 0.0
    """Their share of the items judged so far."""
    changed_files: list[str] = msgspec.field(default_factory=list)
    """In a study, the files of a Python judge that changed while it ran."""

    @property
    def unfinished(self) -> bool:
        """Whether the same command must run again."""
        return bool(self.stopped or self.waiting)

    def count(self, verdict: Verdict, *, same_call: bool = False) -> None:
        """Count a verdict. With `same_call`, it came from the call that gave the one before."""
        self.items += 1
        self.cut += verdict.cut > 0
        self.reversed += verdict.reason.startswith(REVERSED)
        if verdict.failure not in ("error", "timeout"):
            self.errors_in_a_row = 0
        elif not same_call:
            self.errors_in_a_row += 1
        if verdict.failure:
            self.failures[verdict.failure] += 1
            self.examples.setdefault(verdict.failure, verdict.reason)
        elif verdict.model:
            self.models[verdict.model] += 1

    def charge(self, paid: "Reply | RunSummary") -> None:
        """Add the tokens and cost of a reply, or of a worker's part of the run."""
        self.tokens_in += paid.tokens_in
        self.tokens_out += paid.tokens_out
        self.cost = add_cost(self.cost, paid.cost)


class CostEstimate(msgspec.Struct):
    """What a run would ask, before any repair or retry."""

    items: int = 0
    calls: int = 0
    cached: int = 0
    tokens_in: int = 0
    tokens_out: int = 0
    """A guess: the length of a reply is not known before it is written."""
    cost: float | None = 0.0
    most_cost: float | None = 0.0
    """The cost if every reply ran to its limit of tokens."""


class JudgingResult(Result):
    """What `Study.judge` did, or in a dry run would do."""

    TEXT = "judging:text"

    runs: list[RunSummary] = msgspec.field(default_factory=list)
    quotes: dict[str, CostEstimate] = msgspec.field(default_factory=dict)
    """In a dry run, each judge's estimate, under "STEP · JUDGE"."""
    notes: list[Message] = msgspec.field(default_factory=list)
    next: Message | None = None
    """What to do next. None after a dry run, and while a run is unfinished."""
