"""Sampling for an estimate of a given width, which is of use whatever the judge is worth."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Real

import numpy as np
from scipy.special import ndtri

from judgekit.analysis import evidence
from judgekit.analysis.estimation import estimate
from judgekit.analysis.results import JudgeResult
from judgekit.analysis.sample import Sample
from judgekit.analysis.standing import Standing, start
from judgekit.errors import InputError
from judgekit.messages import Message
from judgekit.stats import forecast, planning
from judgekit.stats.engine import TAIL
from judgekit.stats.forecast import RUNS, Runs, WidthModel

_LIKELY = 0.1  # nothing is drawn for a width that the whole pool gives with a smaller chance
_ERRORS = 0.15  # about the share of the labels that carry their variance, which sets the doubt about it
# From the limit (0) to perfect (1). Falling short is dearest with a judge near the limit, whose interval must
# then allow for an admission.
_ASSUMED = (0.75, 0.5, 0.25, 0.0, -0.25, -0.75)
_SPREAD = 0.2  # of the logarithm of the variance, around that of an assumed judge


def for_width(judges: Sequence[Standing], width: float) -> Standing:
    """Return the standing of an estimate of this width, weighted by the best judge's verdicts."""
    if not (isinstance(width, Real) and 0 < width <= 1):
        raise InputError(f"The width is {width!r}. Give a number above 0 and up to 1, such as 0.1.")
    judge = min(judges, key=lambda one: 0 if one.result is None else one.result.rank)
    sample, result = judge.sample, judge.result
    now = None if result is None else _width_now(sample, result)
    asked = replace(
        judge,
        result=None,
        undecided=True,
        for_rate=True,
        simulate=None,
        beyond=None,
        wanted=0,
        width=float(width),
    )
    if now is not None and now <= width:
        return replace(asked, undecided=False, top_up=0, reason=Message("waves.narrow", now=now, width=width))
    if result is None or now is None:
        precision = _assumed(sample, judge.judge)
    else:
        precision = _measured(sample, result, now)

    def run(first: int, endless: bool = False) -> tuple[int, Runs]:
        at = start(sample, judge.judge, first)
        return forecast.to_width(width, precision, replace(at, left=1e7) if endless or at.left > 1e7 else at)

    wanted, runs = run(0) if start(sample, judge.judge, 0).left else (0, Runs.none())
    if runs.admitted.mean() >= _LIKELY:
        return replace(asked, wanted=wanted, simulate=lambda first: run(first)[1])
    at = start(sample, judge.judge, 0)
    n = at.looks.answered
    best = now if not at.left else np.median(precision.width(n + min(at.left, 1e7), n, at.looks.horizon, 1))
    return replace(asked, top_up=0, reason=Message("waves.pool_too_small", width=width, best=best))


def in_one_wave(sample: Sample, judge: str, truth: float, width: float) -> int | None:
    """Return the labels of a single wave that gives this width, if the judge's gated figure is `truth`."""
    variance, between = _variances(sample, judge, truth)
    room = (width / 2 / ndtri(TAIL)) ** 2 - between
    return int(np.ceil(variance / room)) if room > 0 and variance / room <= sample.left else None


def _width_now(sample: Sample, result: JudgeResult) -> float | None:
    """Return the width of the widest interval that `estimate` gives; of a mean, as a share of the range."""
    answer, widths = sample.answer, []
    if not answer.verdict_is_label:
        figure = result.metrics[answer.GATED[0]]
        return None if figure.low is None or figure.high is None else figure.high - figure.low
    for of in answer.estimands()[: planning.CLASSES]:
        found = estimate(replace(sample, slices={}), result, of)
        if found.low is None or found.high is None:
            return None
        widths.append((found.high - found.low) / (np.ptp(answer.scale.limits) if found.of is None else 1))
    return float(max(widths))


def _measured(sample: Sample, result: JudgeResult, now: float) -> WidthModel:
    """Split the present width into what labels narrow and what they leave."""
    if sample.unchecked.any() or sample.open.any():
        # The width allows for any label on these rows, but they are about to get their own.
        settled = sample.only(np.flatnonzero(~(sample.unchecked | sample.open)))
        now = _width_now(settled, result) or now
    n, between = result.labels, _between(sample, result)
    unknown = sample.skipped / (n + sample.skipped) if sample.answer.verdict_is_label else 0.0
    squares = max(((now - unknown) / 2) ** 2 - ndtri(TAIL) ** 2 * between, (now / 8) ** 2)
    variance = squares * n / ndtri(sample.tail(result.name, result.checks)) ** 2
    luck = forecast.generator(0).standard_normal((2, RUNS))
    drift = np.nan_to_num(evidence.z_scores(sample, result).min() + luck[1]) / np.sqrt(n)
    return WidthModel(variance * np.exp(luck[0] / np.sqrt(_ERRORS * n + 2)), between, unknown, drift)


def _between(sample: Sample, result: JudgeResult) -> float:
    """Return the variance that the verdicts' shares bring to an estimate."""
    if result.confusion is None:
        return 0.0
    scale, joint = sample.answer.scale, np.array(result.confusion.shares).T
    (low, high), shares = scale.limits, joint.sum(1, keepdims=True)
    sums = joint @ ((scale.values[:, None] - low) / (high - low or 1)) if scale.ordered else joint
    between = (sums**2 / np.maximum(shares, 1e-12)).sum(0) - sums.sum(0) ** 2
    positive = None if scale.ordered else sample.answer.positive_code
    unclustered = float(between.max() if positive is None else between[positive]) / result.items
    return unclustered * _design_effect(sample, result.name)


def _design_effect(sample: Sample, judge: str) -> float:
    """Return how many times the clusters multiply the variance of the verdicts' shares (Kish 1965)."""
    group, scale, verdict = sample.design.group, sample.answer.scale, sample.verdict(judge)
    if group is None or not (judged := verdict >= 0).any():
        return 1.0
    count = np.ones(len(verdict)) if sample.design.count is None else sample.design.count
    group, verdict, count = group[judged], verdict[judged], count[judged]
    values = scale.values[verdict] if scale.ordered else verdict == np.bincount(verdict, count).argmax()
    off, grouped = values - np.average(values, weights=count), group >= 0
    clustered = (np.bincount(group[grouped], (count * off)[grouped]) ** 2).sum() + (count * ~grouped) @ off**2
    return max(float(clustered / max(count @ off**2, 1e-12)), 1.0)


def _assumed(sample: Sample, judge: str) -> WidthModel:
    """Let each run take one of the assumed judges."""
    cases = [
        (*_variances(sample, judge, truth), one.drift.min())
        for _, truth, one in evidence.assumed(sample, judge, _ASSUMED)
    ]
    variance, between, drift = np.resize(cases, (RUNS, 3)).T
    spread = np.exp(_SPREAD * forecast.generator(0).standard_normal(RUNS))
    return WidthModel(variance * spread, float(between.mean()), 0.0, drift)


def _variances(sample: Sample, judge: str, truth: float) -> tuple[float, float]:
    """Return an assumed judge's `WidthModel.variance` and `between`, as `allocation.reference` has it."""
    answer, verdict = sample.answer, sample.verdict(judge)
    if not answer.verdict_is_label:
        return truth * (1 - truth), 0.0
    sizes = np.bincount(verdict + 1, sample.design.count, len(answer.classes) + 1)[1:] * answer.scale.counted
    shares, (low, high) = sizes / max(sizes.sum(), 1), answer.scale.limits
    items = sample.items() / _design_effect(sample, judge)
    if answer.scale.ordered:
        points = (answer.scale.values - low) / (high - low or 1)
        whole = float(shares @ points**2 - (shares @ points) ** 2) or 0.25
        return whole * (1 - truth**2), whole * truth**2 / items
    rate = shares.max() if answer.positive_code is None else shares[answer.positive_code]
    rate, kappa = rate if 0 < rate < 1 else 0.5, max(truth, 0)
    labelled = (1 - kappa) * rate + np.array([0, kappa])  # the people's rate, without and with that verdict
    deviation = np.array([1 - rate, rate]) @ np.sqrt(labelled * (1 - labelled))
    return float(deviation**2), float(kappa**2 * rate * (1 - rate) / items)
