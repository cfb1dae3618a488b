"""How many labels, and hours, a decision or a given width will take."""

from collections.abc import Iterator
from functools import partial
from numbers import Real

import msgspec
import numpy as np
import pandas as pd

from judgekit.analysis.decision import clearance
from judgekit.analysis.draw import allocate
from judgekit.analysis.results import JudgeResult
from judgekit.analysis.sample import Sample
from judgekit.analysis.standing import Standing, standings
from judgekit.errors import InputError
from judgekit.messages import Message
from judgekit.results import Result
from judgekit.stats import planning

SECONDS_PER_LABEL = 45.0
_ASSUMED = (0.75, 0.5, 0.25, -0.75)  # each judge's place from the limit (0) to perfect (1)


class Forecast(msgspec.Struct, kw_only=True):
    """What is still to come, for one judge. Labels are in addition to those given so far."""

    judge: str
    assumed: str
    """What the judge is taken to be like; empty where its own labels tell."""
    labels: int
    """The mean, until a decision or the plan's end. Four runs in five lie between `low` and `high`."""
    low: int
    high: int
    hours: float
    waves: float
    admitted: float
    """The chance of each outcome. What is left is the chance that the plan ends without a decision."""
    rejected: float
    labels_for_width: int | None = None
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
    columns: dict[str, list[str]] = msgspec.field(default_factory=dict)
    """For a table, the columns that were read, under `human`, `judge` and `score`."""
    notes: list[Message] = msgspec.field(default_factory=list)
    """What was assumed in reading the table."""

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each forecast."""
        return pd.DataFrame(map(msgspec.structs.asdict, self.forecasts))


def plan(sample: Sample, width: float | None, seconds: float, seed: int = 0) -> Plan:
    """Forecast the labelling: before it starts for a few assumed judges, and later from the labels so far."""
    if width is not None and not (isinstance(width, Real) and 0 < width <= 1):
        raise InputError(f"The width is {width!r}. Give a number above 0 and up to 1, such as 0.1.")
    if not (isinstance(seconds, Real) and 0 < seconds < 1e6):
        raise InputError(f"The seconds per label are {seconds!r}. Give a number above 0, such as 45.")
    judges = standings(sample)
    wave = allocate(sample, None, seed, judges)[0]
    left, forecasts = sum(one.left for one in wave.strata), []

    def hours(labels: float) -> float:
        return round(labels * seconds / 3600, 2)

    for standing in judges:
        for assumption, runs, for_width in _futures(sample, standing, left, width, seed):
            more = runs.labels - (sample.drawn - wave.open)
            low, high = np.quantile(more, [0.1, 0.9])
            for_width = None if for_width is None or for_width > left + wave.open else for_width
            forecasts.append(
                Forecast(
                    judge=standing.judge,
                    assumed=assumption,
                    labels=round(more.mean()),
                    low=round(low),
                    high=round(high),
                    hours=hours(float(more.mean())),
                    waves=round(float(runs.waves.mean()), 1),
                    admitted=round(float(runs.admitted.mean()), 2),
                    rejected=round(float(runs.rejected.mean()), 2),
                    labels_for_width=for_width,
                    hours_for_width=None if for_width is None else hours(for_width),
                )
            )
    budgets = [planning.budget(one.horizon) + sample.drawn * bool(one.top_up) for one in judges]
    return Plan(
        items=sample.items(),
        labelled=sample.labels,
        open=wave.open,
        skipped=wave.skipped,
        next_wave=wave.n,
        reason="" if wave.n else wave.reason,
        budget=min(
            max(sample.drawn + wave.n if wave.n else 0, *budgets), sample.items(sample.free) + sample.drawn
        ),
        seconds_per_label=float(seconds),
        width=None if width is None else float(width),
        forecasts=forecasts,
    )


def _futures(
    sample: Sample, standing: Standing, left: int, width: float | None, seed: int
) -> Iterator[tuple[str, planning.Runs, int | None]]:
    """Yield each thing that the judge may be, its simulated runs, and the labels for the width."""
    result, policy, due, horizon = standing.result, sample.policy, int(sample.open.sum()), standing.horizon
    answered, most = sample.drawn - due, sample.drawn + left
    run = partial(
        planning.forecast, horizon=horizon, most=most, tried=sample.tried, seed=seed, n=answered, due=due
    )
    if result is not None and not standing.undecided:
        admitted = np.array([bool(result)])
        runs = planning.Runs(np.full(1, float(answered)), np.zeros(1), admitted, ~admitted)
        yield "", runs, _to_width(result, sample, width)
    elif standing.top_up:
        yield Message("waves.alike"), _topped_up(sample, standing, seed), None
    elif result is not None and not np.isnan(standing.z).any():
        runs = run(standing.z / np.sqrt(result.labels), seen=result.labels)
        if standing.barred:
            runs.admitted[:] = False
        yield "", runs, _to_width(result, sample, width)
    else:
        figure, shares = sample.answer.GATED[0], sample.verdict_shares(standing.judge)
        least = policy.limits(figure)[0]
        for truth in (least + step * (1 - least) for step in _ASSUMED):
            if figure == "kappa":
                judge = planning.assumed_judge(shares, sample.items(), truth, least, policy.max_bias, horizon)
            else:
                judge = planning.assumed_proportion(truth, least)
            assumption = Message("waves.assumed", figure=figure, value=truth)
            yield assumption, run(judge.drift, seen=0), None if width is None else judge.labels_for(width)


def _topped_up(sample: Sample, standing: Standing, seed: int) -> planning.Runs:
    """Simulate the waves on the unchecked rows, for a judge that errs there as it did on the others."""
    checked, unchecked = sample.only(np.flatnonzero(~sample.unchecked)), sample.unchecked
    z = next(one.z for one in standings(checked) if one.judge == standing.judge)
    # The smaller a batch's share of the pool, the less its own sampling error weighs.
    drift = np.nan_to_num(z) / np.sqrt(max(checked.labels, 1) * sample.share(unchecked))
    runs = planning.forecast(
        drift,
        seen=0,
        n=0,
        due=standing.top_up,
        horizon=standing.horizon,
        most=sample.items(unchecked),
        tried=sample.tried,
        seed=seed,
    )
    return runs._replace(labels=runs.labels + sample.drawn - sample.open.sum())


def _to_width(result: JudgeResult, sample: Sample, width: float | None) -> int | None:
    """Forecast the labels for a width. They narrow the bias, but not the error in the verdicts' shares."""
    shown = result.metrics[sample.answer.GATED[-1]]
    if width is None or shown.low is None or shown.high is None:
        return None
    between = np.zeros(())
    if result.confusion is not None:
        joint, (low, high) = np.array(result.confusion.shares).T, sample.answer.scale.limits
        points = (sample.answer.scale.values[:, None] - low) / (high - low or 1)
        sums, shares = joint @ points if sample.answer.scale.ordered else joint, joint.sum(1, keepdims=True)
        between = (sums**2 / np.maximum(shares, 1e-12)).sum(0) - sums.sum(0) ** 2
        between = between.max() / result.items
    return planning.labels_for_width(
        width,
        result.labels,
        shown.high - shown.low,
        float(between),
        sample.interim(result.name),
        sample.tried,
        clearance(result.checks),
    )
