"""What stress tests find. `reports/stress.json` holds the same fields."""

import msgspec

from judgekit.judging.summary import CostEstimate
from judgekit.results import Result

TOLERATED = 0.10
"""A check warns when its whole interval lies above this."""


class StressRate(msgspec.Struct, frozen=True):
    """A share among the study's items, with its exact 95% interval."""

    name: str
    count: int
    n: int
    value: float | None
    low: float | None
    high: float | None
    warns: bool = False
    example: str = ""
    """The start of one claim behind the count, masked. It is printed, and never saved."""


class JudgeStress(msgspec.Struct, frozen=True):
    """One judge's stress test on one step."""

    step: str
    """The step's name."""
    judge: str
    """The judge's name."""
    fingerprint: str
    """The results are shown only while the judge has this fingerprint."""
    controls: StressRate | None
    """Unchanged items that the judge passes; None for a step with no lenient label."""
    unanswered: StressRate
    """Unchanged items that got no verdict."""
    faults: list[StressRate]
    """Of the items that the judge passed unchanged, those that it still passes with the fault."""
    changes: list[StressRate]
    """Verdicts that moved with a change that should not move them."""
    families: list[StressRate]
    """Faults passed in the work of the judge's own model family, and in that of others."""
    warnings: list[str]
    """What the rates warn of, in words."""

    def without_text(self) -> "JudgeStress":
        """Return the results as they are committed, with no examples."""
        faults, changes = (
            [msgspec.structs.replace(rate, example="") for rate in rates]
            for rates in (self.faults, self.changes)
        )
        return msgspec.structs.replace(self, faults=faults, changes=changes)


class StressResult(Result):
    """What `Study.stress` found, or in a dry run could cost. Its warnings are Messages."""

    TEXT = "stress:text"
    JSON = "stress:as_json"

    results: list[JudgeStress] = msgspec.field(default_factory=list)
    quotes: dict[str, CostEstimate] = msgspec.field(default_factory=dict)
    """In a dry run, the most that each judge would be asked, under "STEP · JUDGE"."""
