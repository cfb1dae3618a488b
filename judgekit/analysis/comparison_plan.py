"""What a comparison still takes: the next wave, and a forecast of all of them."""

from math import ceil
from typing import NamedTuple

import msgspec
import numpy as np

from judgekit.analysis.contrasts import Contrasts, Precision
from judgekit.errors import InputError
from judgekit.messages import Message, option
from judgekit.results import Result
from judgekit.stats import group_sequential
from judgekit.stats.engine import Values

Pair = tuple[int, int]
_ASSUMED_KAPPA = 0.6  # of the judge, until each system has labels
_SHARED = 0.2  # the correlation of its errors on two answers to a prompt
_FEWEST = 20  # labels on each system in a first wave
_RUNS = 2000
_DOUBT = 0.25  # the standard deviation of the logarithm of an assumed variance


class ComparisonForecast(msgspec.Struct, kw_only=True):
    """What is still to come if the systems differ by some amount. Labels are in addition to those given."""

    assumed: str
    labels: int
    """The mean, until the waves stop. Four runs in five lie between `low` and `high`."""
    low: int
    high: int
    hours: float
    waves: float
    answered: float
    """The chance that the question is answered by then."""


class ComparisonPlan(Result, kw_only=True):
    """What a comparison is forecast to take."""

    TEXT = "systems:plan"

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
    difference: float
    """The difference or the margin that is planned for."""
    fixed_set: bool
    answerable: bool
    """Whether labelling the whole pool would resolve it in four runs of five."""
    smallest_difference: float
    """The least that the pool can resolve so."""
    assumed: bool
    """Whether the variance is that of an assumed judge, since labels do not tell it yet."""
    forecasts: list[ComparisonForecast]
    columns: dict[str, list[str]] = msgspec.field(default_factory=dict)
    """For a table, the columns that were read, under `human` and `judge`."""


class _Course(NamedTuple):
    """One pair on its way through the plan."""

    pair: Pair
    precision: Precision
    end: float
    """The variance at which the plan ends."""
    time: float


def _asked(found: Contrasts) -> list[Pair]:
    return [pair for pair in found.differences if found.baseline in (None, *pair)]


def _lead(found: Contrasts, pair: Pair) -> int:
    """Return the sign that turns a pair's difference into a system's lead over the baseline."""
    return (-1 if pair[0] == found.baseline else 1) * (-1 if found.lower_is_better else 1)


def _settled(found: Contrasts, low: Values, high: Values) -> Values:
    """Tell whether bounds on a lead answer the question."""
    margin, difference = found.question.margin, found.question.difference
    small = (low > -difference) & (high < difference) if difference else False
    signed = (low > 0) | (high < 0) | (low == high)
    if not margin:
        return np.asarray(signed | small)
    return np.asarray(((low >= -margin) & (signed | small | (not difference))) | (high < -margin))


def unanswered(found: Contrasts) -> list[Pair]:
    """List the pairs whose intervals do not answer the question yet."""

    def answered(pair: Pair) -> bool:
        ends = np.sort(_lead(found, pair) * np.array(found.differences[pair].effect[1:])).round(12)
        return bool(_settled(found, *ends))

    return [pair for pair in _asked(found) if not answered(pair)]


def systems_at_issue(found: Contrasts) -> list[int]:
    """List the systems that a wave labels: all, or the baseline and those that are not decided against it."""
    pairs = unanswered(found) if found.baseline is not None else []
    return sorted({one for pair in pairs or found.differences for one in pair})


def _progress(found: Contrasts, pair: Pair) -> _Course:
    gap, tested = found.question.gap, found.differences[pair]
    if gap is None:
        raise InputError(
            f"Say what the comparison must show: {option('difference', 0.05)} for the least difference that "
            f"matters, or {option('baseline')} with {option('margin')}. Or give `sample` a wave's size."
        )
    precision = tested.precision or _assumed(found, pair)
    end = precision.planned(gap, found.tail)
    time = end / max(tested.variances[-1], 1e-300) if tested.variances else 0.0
    return _Course(pair, precision, end, time)


def _assumed(found: Contrasts, pair: Pair) -> Precision:
    """Work out the precision of a pair that lacks labels, from its verdicts and an assumed judge."""
    sides, prompt = found.estimator.common(*pair), found.answers.prompt
    guess, variance = found.assumed(_ASSUMED_KAPPA)
    items = max(sum(map(len, sides)) / 2, 1)
    variance = variance * (1 if prompt is None else 1 - _SHARED) / items**2
    slope = sum(float(variance[rows].sum()) for rows in found.drawable(sides))
    if found.fixed_set:
        return Precision(0.0, slope)
    rows = np.concatenate(sides)
    signed = [
        sign * (guess[one] - guess[one].mean()) / len(one)
        for sign, one in zip((1, -1), sides, strict=True)
        if len(one)
    ]
    between = np.bincount(rows if prompt is None else prompt[rows], np.concatenate([[], *signed]))
    return Precision(float(between @ between + variance[np.concatenate(found.at_stake(sides))].sum()), slope)


def _labels(found: Contrasts, pairs: list[Pair], share: Values) -> Values:
    """Count the further labels that bring each system of the pairs to this share of its answers at stake."""
    wanted = np.zeros(len(found.rows), bool)
    for pair in pairs:
        wanted[np.concatenate([np.zeros(0, np.intp), *found.drawable(found.estimator.common(*pair))])] = True
    system, free = found.answers.system[wanted], found.sample.free[found.rows][wanted]
    items, left = np.bincount(system), np.bincount(system, free)
    target = np.maximum(np.asarray(share)[..., None] * items, np.minimum(_FEWEST, items))
    return np.asarray(np.clip(np.ceil(target - 1e-6) - (items - left), 0, left).sum(-1))


def due(found: Contrasts) -> tuple[int, str]:
    """Return the labels that the next wave should have, and why they are none or may be in vain."""
    sample, pairs = found.sample, unanswered(found)
    progress = [_progress(found, pair) for pair in pairs or _asked(found)]
    if not pairs:
        return 0, Message("compare.answered")
    if sample.open.any():
        return 0, Message("waves.open_rows", open=int(sample.open.sum()), drawn=sample.drawn)
    going = [
        one for one in progress if not group_sequential.is_last(one.time) and _has_prompts(found, one.pair)
    ]
    if not going:
        left = bool(_labels(found, pairs, np.array(1.0)))
        return 0, Message("compare.used_up", gap=found.question.gap, skipped=sample.skipped, left=left)
    share = max(
        float(one.precision.share_for(one.end / group_sequential.next_time(one.time))) for one in going
    )
    least = _smallest(found, going)
    reason = (
        ""
        if least <= (found.question.gap or 0)
        else Message("compare.out_of_reach", gap=found.question.gap, least=least)
    )
    return max(int(_labels(found, pairs, np.array(share))), _FEWEST), reason


def _has_prompts(found: Contrasts, pair: Pair) -> bool:
    return bool(found.differences[pair].items)


def _smallest(found: Contrasts, progress: list[_Course]) -> float:
    """Return the least difference that the whole pool resolves at the planned power."""
    floor = max(one.precision.floor for one in progress)
    return float(group_sequential.planned_drift(found.tail) * np.sqrt(floor))


def plan(found: Contrasts, seconds: float, seed: int) -> ComparisonPlan:
    """Forecast the waves for the pair that needs most, with the difference that matters and with none."""
    sample, question, pairs = found.sample, found.question, unanswered(found)
    progress = [_progress(found, pair) for pair in pairs or _asked(found)]
    hardest = max(progress, key=lambda one: float(one.precision.share_for(one.end)))
    (wave, reason), gap, least = due(found), question.gap or 0.0, _smallest(found, progress)
    most = int(_labels(found, pairs, hardest.precision.share_for(hardest.end)))
    wave = min(wave, int(_labels(found, pairs, np.array(1.0))))
    # A system just at the margin can never be decided, so the forecast is for one clearly past it.
    matters = question.difference or -2 * gap
    leads = [] if not pairs or group_sequential.is_last(hardest.time) else [matters, 0.0]
    forecasts = [_forecast(found, pairs, hardest, lead, seconds, seed) for lead in leads]
    to_come = max(int(sample.open.sum()) + (most if leads else 0), *(one.high for one in forecasts), 0)
    return ComparisonPlan(
        items=sample.items(),
        labelled=sample.labels,
        open=int(sample.open.sum()),
        skipped=sample.skipped,
        next_wave=wave,
        reason="" if wave else reason or Message("compare.no_rows"),
        budget=sample.labels + sample.skipped + to_come,
        seconds_per_label=seconds,
        difference=gap,
        fixed_set=found.fixed_set,
        answerable=least <= gap or not pairs,
        smallest_difference=round(least, 4),
        assumed=found.differences[hardest.pair].precision is None,
        forecasts=forecasts,
    )


def _forecast(
    found: Contrasts, pairs: list[Pair], progress: _Course, lead: float, seconds: float, seed: int
) -> ComparisonForecast:
    """Simulate the remaining looks as a Brownian motion that starts from the estimate so far."""
    rng, tested = np.random.default_rng(seed), found.differences[progress.pair]
    times, earlier = (
        np.array(group_sequential.remaining(progress.time)),
        [progress.end / one for one in tested.variances],
    )
    z = group_sequential.critical_values([*earlier, *times], found.tail)[len(earlier) :]
    so_far = _lead(found, progress.pair) * np.nan_to_num(tested.effect.value) * progress.time
    steps = np.diff(times, prepend=progress.time)
    noise = rng.standard_normal((_RUNS, len(times))) * np.sqrt(steps * progress.end)
    estimate, margin = (so_far + (lead * steps + noise).cumsum(1)) / times, z * np.sqrt(progress.end / times)
    down, up = tested.contrast.shifts[:: _lead(found, progress.pair)] if tested.variances else (0, 0)
    settled = _settled(found, estimate - margin - down, estimate + margin + up)
    stop = np.where(settled.any(1), settled.argmax(1), len(times) - 1)
    doubt = np.exp(
        rng.normal(0, min(_DOUBT, 2 / np.sqrt(tested.labels + 1)) if tested.variances else _DOUBT, _RUNS)
    )
    share = progress.precision.share_for(
        np.maximum(progress.end / times[stop] / doubt, progress.precision.floor)
    )
    labels = _labels(found, pairs, share) + found.sample.open.sum()
    low, high = np.quantile(labels, [0.1, 0.9])
    return ComparisonForecast(
        assumed=Message("compare.assumed", lead=lead, baseline=found.baseline is not None),
        labels=round(labels.mean()),
        low=int(low),
        high=ceil(high),
        hours=round(labels.mean() * seconds / 3600, 2),
        waves=round(float(stop.mean()) + 1, 1),
        answered=round(float(settled.any(1).mean()), 2),
    )
