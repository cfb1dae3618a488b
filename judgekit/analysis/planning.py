"""How many labels, and hours, a decision or a given width will take."""

from collections.abc import Iterator, Sequence
from numbers import Real
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from judgekit.analysis import evidence
from judgekit.analysis.results import JudgeResult, Remaining
from judgekit.analysis.sample import Sample
from judgekit.analysis.standing import Standing, due, foresee, futures, standings
from judgekit.analysis.width import for_width, in_one_wave
from judgekit.errors import InputError
from judgekit.messages import Message
from judgekit.results import Result
from judgekit.stats import planning

if TYPE_CHECKING:
    import pandas as pd

SECONDS_PER_LABEL = 45.0
_WORTH_A_START = 0.1  # with a smaller chance of a decision, a table's judge is to be improved first


class Forecast(msgspec.Struct, kw_only=True):
    """What is still to come, for one judge. Labels are in addition to those given so far."""

    judge: str
    assumed: str
    """What the judge is taken to be like; empty where its own labels tell."""
    labels: int
    """Until a decision or the plan's end: the median, or an assumed judge's mean. See `Remaining`."""
    low: int
    high: int
    hours: float
    waves: float
    admitted: float
    """The chance of each outcome. What is left is the chance that the plan ends without a decision."""
    rejected: float
    items_needed: int | None = None
    """If the pool is likely to run out first, about how many items it lacks."""
    labels_for_width: int | None = None
    """For an assumed judge, in a single wave of that size. None if the pool is too small."""
    hours_for_width: float | None = None


class Plan(Result, kw_only=True):
    """What a decision, or an interval of a given width, is forecast to take."""

    TEXT = "waves:plan"

    items: int
    labelled: int
    open: int
    skipped: int
    next_wave: int
    reason: str
    """Why there is no next wave."""
    budget: int
    """The most labels that the plan calls for."""
    seconds_per_label: float
    width: float | None
    forecasts: list[Forecast]
    forecast: Remaining | None = None
    """For all the judges together, or for the width: what `sample` will draw. None once that is answered."""
    columns: dict[str, list[str]] = msgspec.field(default_factory=dict)
    """For a table, the columns that were read, under `human`, `judge` and `score`."""
    notes: list[Message] = msgspec.field(default_factory=list)
    """What was assumed in reading the table."""

    def to_frame(self) -> "pd.DataFrame":
        """Return a row for each forecast."""
        import pandas as pd

        return pd.DataFrame(map(msgspec.structs.asdict, self.forecasts))


def plan(sample: Sample, width: float | None, seconds: float, judges: Sequence[Standing] = ()) -> Plan:
    """Forecast the labelling: before it starts for a few assumed judges, and later from the labels so far."""
    if not (isinstance(seconds, Real) and 0 < seconds < 1e6):
        raise InputError(f"The seconds per label are {seconds!r}. Give a number above 0, such as 45.")
    judges = judges or standings(sample)
    asked, decision = judges if width is None else [for_width(judges, width)], foresee(sample, judges)
    wave, foreseen = due(sample, asked), decision if width is None else foresee(sample, asked)
    answered, forecasts = not any(one.undecided for one in asked), []
    to_width = foreseen.whole.labels if width and (answered or foreseen.whole.labels) else None
    for standing, own in zip(judges, decision.each, strict=True):
        for assumed, one, labels in _cases(standing, own, decision.first, width, to_width):
            forecasts.append(
                Forecast(
                    judge=standing.judge,
                    assumed=assumed,
                    hours=hours(one.labels, seconds),
                    labels_for_width=labels,
                    hours_for_width=None if labels is None else hours(labels, seconds),
                    **msgspec.structs.asdict(one),
                )
            )
    budget = max(
        planning.budget(one.sample.horizon(one.judge)) + sample.drawn * bool(one.top_up) for one in judges
    )
    most = sample.drawn + int(foreseen.runs.labels.max()) if width else budget
    return Plan(
        items=sample.items(),
        labelled=sample.labels,
        open=int(sample.open.sum()),
        skipped=sample.skipped,
        next_wave=wave.n,
        reason="" if wave.n else wave.reason,
        budget=min(max(sample.drawn + wave.n if wave.n else 0, most), sample.left + sample.drawn),
        seconds_per_label=float(seconds),
        width=None if width is None else float(width),
        forecasts=forecasts,
        forecast=None if answered else foreseen.whole,
    )


def hours(labels: float, seconds: float) -> float:
    """Return the hours that labels take, at so many seconds each."""
    return round(labels * seconds / 3600, 2)


def _cases(
    standing: Standing, own: Remaining, first: int, width: float | None, to_width: int | None
) -> Iterator[tuple[str, Remaining, int | None]]:
    """Yield each thing that a judge is taken to be, its forecast, and its labels for the width."""
    sample, judge = standing.sample, standing.judge
    if standing.result is not None:
        yield Message("waves.alike") if standing.top_up else "", own, to_width
        return
    for (words, truth, _), (_, runs) in zip(
        evidence.assumed(sample, judge), futures(sample, judge, None, first), strict=True
    ):
        yield (
            words,
            Remaining.of(runs, known=True),
            None if width is None else in_one_wave(sample, judge, truth, width),
        )


class Ahead(NamedTuple):
    """The fields of a `Validation` that say what is to come."""

    forecast: Remaining | None = None
    next_wave: int | None = None
    no_wave: str = ""


def look_ahead(sample: Sample, results: Sequence[JudgeResult]) -> Ahead:
    """Say what `sample` would draw, and enter each judge's forecast and next action in its result."""
    if not any(one.status == "inconclusive" for one in results):
        return Ahead()
    judges = standings(sample, results)
    foreseen, wave = foresee(sample, judges), due(sample, judges)
    for judge, own in zip(results, foreseen.each, strict=True):
        # A plain table that is labelled in full is a sample, and no pool that a forecast could exceed.
        judge.labels_needed = own.labels or (None if sample.drawn else own.items_needed)
        judge.items_needed = own.items_needed
        hopeless = not sample.drawn and own.admitted + own.rejected < _WORTH_A_START and not own.items_needed
        if judge.action == "sample" and (hopeless or not own.labels):
            judge.action = "add_items" if own.items_needed else "improve"
    if not sample.drawn or (sample.design.weighted_pool and not sample.left):
        return Ahead(foreseen.whole)
    return Ahead(foreseen.whole, wave.n, "" if wave.n else wave.reason)
