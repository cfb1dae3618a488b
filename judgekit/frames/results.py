"""What `validate` and `estimate` return. `to_dict()` gives the JSON of the command line."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import msgspec

from judgekit.analysis.policy import Policy
from judgekit.gate.decision import BEST_FIRST, Decision
from judgekit.gate.decision import Check as Check
from judgekit.gate.decision import Interval as Interval

if TYPE_CHECKING:
    import pandas as pd

Basis = Literal["judge corrected by labels", "labels alone"]
ALWAYS_GIVEN = ("kappa", "alpha", "bias", "sensitivity", "specificity", "precision")
"""The metrics that a judge's result has even where they are undefined, since users' scripts read them."""


class View(NamedTuple):
    text: Callable[[Any], str]
    html: Callable[[Any], str]


VIEWS: dict[type, View] = {}
"""How each kind of result shows itself. The layer that owns the wording fills this in."""


class _Result(msgspec.Struct, kw_only=True):
    def __repr__(self) -> str:
        return view.text(self) if (view := VIEWS.get(type(self))) else super().__repr__()

    def _repr_html_(self) -> str | None:
        return view.html(self) if (view := VIEWS.get(type(self))) else None

    def to_dict(self) -> dict[str, Any]:
        """Plain lists, dicts, strings and numbers; an undefined figure is None."""
        plain: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(self, enc_hook=str))
        return plain


class Confusion(msgspec.Struct):
    """Rows are people's labels, and columns are verdicts."""

    labels: list[str]
    counts: list[list[int]]
    """Of the labelled items."""
    shares: list[list[float]]
    """Of the pool, by the design's weights."""


class Slice(msgspec.Struct, kw_only=True):
    column: str
    name: str
    n: int
    items: int
    bias: Interval
    kappa: Interval
    fault: str = ""
    """Such as `over-credulous`, where the bias lies outside the limit, allowing for the number of slices."""


class JudgeResult(_Result, kw_only=True):
    name: str
    n: int
    """The items that agreement is figured on: those with a verdict, and a label that is not excluded."""
    decision: Decision
    reasons: list[str]
    metrics: dict[str, Interval]
    summary: str = ""
    """The reasons in a few words, such as `over-credulous`."""
    checks: list[Check] = []
    holds: list[str] = []
    """The reasons, beside the checks, that stand in the way of an admission."""
    labels_needed: int | None = None
    """For an inconclusive judge, about how many more; None where more labels alone would not decide."""
    rank: int = 1
    items: int = 0
    labels: int = 0
    groups: int | None = None
    """Among the labelled items."""
    missing: int = 0
    """Items without a verdict."""
    skipped: int = 0
    excluded: int = 0
    waves: int = 0
    unanswered: int = 0
    """Items that were drawn and are not labelled yet."""
    class_bias: dict[str, Interval] = {}
    unweighted: dict[str, float | None] = {}
    """Where the design's weights matter: the metrics of the labelled rows as they stand."""
    confusion: Confusion | None = None
    slices: list[Slice] = []


class Raters(msgspec.Struct, kw_only=True):
    names: list[str]
    n: int
    """Items with two labels or more."""
    alpha: Interval
    """The raters' agreement with each other: the ceiling for any judge."""
    ties: int
    rule: str
    """How their labels became one."""
    codebook_at_fault: bool


class Comparison(msgspec.Struct, kw_only=True):
    first: str
    second: str
    n: int
    """The labelled items that both gave a verdict on."""
    difference: Interval
    """The first one's κ minus the second's. The gate bounds allow for every pair that could be compared."""
    clear: bool


class ScoreBin(msgspec.Struct):
    start: float
    end: float
    n: int
    score: float
    """The mean of the scores from `start` to `end`."""
    rate: Interval
    """People's rate of the positive label among those items."""


class Score(msgspec.Struct, kw_only=True):
    name: str
    n: int
    metrics: dict[str, Interval]
    """`auroc`; and for scores from 0 to 1, `brier` and `calibration_error`."""
    calibration: list[ScoreBin] = []
    threshold: float | None = None
    chosen_on: int = 0
    """The labels that chose the threshold."""
    at_threshold: JudgeResult | None = None
    """The score, cut at the threshold, as a judge on the other labels."""


class Validation(_Result, kw_only=True):
    judges: list[JudgeResult]
    """In the order of their columns; `ranked` has the best first."""
    scale: str
    labels: list[str] = []
    positive: str | None = None
    policy: Policy = Policy()
    design: str = ""
    """How the labels were weighted, in words."""
    raters: Raters | None = None
    comparisons: list[Comparison] = []
    scores: list[Score] = []
    notes: list[str] = []

    @property
    def ranked(self) -> list[JudgeResult]:
        return sorted(self.judges, key=lambda judge: judge.rank)

    @property
    def decision(self) -> Decision:
        """The worst of the judges' decisions, as the exit status has it."""
        return max((judge.decision for judge in self.judges), key=BEST_FIRST.index)

    def to_frame(self) -> "pd.DataFrame":
        """A row for each judge, the best first, with the columns `kappa`, `kappa_low`, `kappa_high`, …"""
        import pandas as pd

        return pd.DataFrame(
            {"judge": judge.name, "decision": judge.decision, "n": judge.n}
            | {
                name + suffix: float("nan") if figure is None else figure
                for name, one in judge.metrics.items()
                for suffix, figure in (("", one.value), ("_low", one.low), ("_high", one.high))
            }
            for judge in self.ranked
        )


class SliceEstimate(msgspec.Struct, kw_only=True):
    column: str
    name: str
    value: float | None
    low: float | None
    high: float | None
    n: int
    items: int


class Estimate(_Result, kw_only=True):
    value: float | None
    low: float | None
    high: float | None
    basis: Basis
    of: str | None
    """The label whose rate this is; None for a mean."""
    n: int
    """The labels that it rests on."""
    items: int
    judge: str | None
    decision: Decision | None
    reasons: list[str] = []
    signal: list[str] = []
    """The columns that narrowed it."""
    design: str = ""
    slices: list[SliceEstimate] = []
    notes: list[str] = []

    def to_frame(self) -> "pd.DataFrame":
        """A row for the whole pool, then one for each slice."""
        import pandas as pd

        whole = SliceEstimate(
            column="", name="all", value=self.value, low=self.low, high=self.high, n=self.n, items=self.items
        )
        return pd.DataFrame(
            msgspec.structs.asdict(one) | {"basis": self.basis} for one in [whole, *self.slices]
        )


class Term(msgspec.Struct):
    statistic: str
    """`difference`, `cliffs_delta`, `spearman` or `coefficient`."""
    name: str
    value: float | None
    low: float | None
    high: float | None
    n: int
    """The labels that it rests on."""
    items: int


class Inference(_Result, kw_only=True):
    terms: list[Term]
    of: str | None
    """The label whose presence is the judged variable; None where that is the grade itself."""
    judge: str
    basis: Basis = "judge corrected by labels"
    design: str = ""
    notes: list[str] = []

    def to_frame(self) -> "pd.DataFrame":
        """A row for each term."""
        import pandas as pd

        return pd.DataFrame(map(msgspec.structs.asdict, self.terms))


class Drawn(msgspec.Struct):
    stratum: str
    items: int
    drawn: int


class Marked(_Result, kw_only=True):
    """A wave that was drawn in a file."""

    wave: int
    drawn: int
    message: str
    file: str | None
    """None if nothing was drawn, and so nothing written."""
    human: list[str]
    strata: list[Drawn]
