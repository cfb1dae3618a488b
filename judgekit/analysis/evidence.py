"""What a forecast knows of a judge: its checks as z statistics, or before any label a few assumed judges."""

from collections.abc import Iterator, Sequence

import numpy as np

from judgekit.analysis.admission import at_worst
from judgekit.analysis.decision import Check, clearance
from judgekit.analysis.results import JudgeResult
from judgekit.analysis.sample import Sample
from judgekit.answers.base import SKIP
from judgekit.messages import Message
from judgekit.stats import planning, spending
from judgekit.stats.engine import Values
from judgekit.stats.forecast import Evidence

_ASSUMED = (0.75, 0.5, 0.25, -0.75)  # each judge's place from the limit (0) to perfect (1)
_MOST_CHECKS = 24  # a forecast follows only the tightest, among them the first
# Set by `benchmarks.forecasts`.
_SLICE_LABELS = 30  # the labels from which a slice's own variance counts as much as the whole pool's
_LEAN = 0.5  # the prior standard deviation of a bias that looks small, as a share of its limit
_LAG, _MOST_STRATA = 0.15, 12  # horizons for each stratum, up to so many


def z_scores(sample: Sample, result: JudgeResult) -> Values:
    """Return the standard errors by which each check lies inside its lower and its upper limit."""
    looks = sample.interim(result.name)
    tails = spending.tails(looks, sample.tried, clearance(result.checks))
    return np.array(
        [_z(check, tails, bool(looks and looks.open)) for check in result.checks] or [[np.nan] * 2]
    )


def _z(check: Check, tails: spending.Tails, wave_open: bool) -> Sequence[float]:
    """Read z from the deciding bounds; while a wave is open, from the reported ones."""
    one, admit = check.interval, tails.admit if check.most is None else tails.admit_bias
    value, (low, high) = one.value, (one.low, one.high) if wave_open else one.deciding
    levels = (tails.reported,) * 2 if wave_open else (admit, tails.reject)

    def inside(limit: float | None, side: int) -> float:
        if limit is None:
            return np.inf
        if value is None or low is None or high is None:
            return np.nan
        return side * float(planning.above(limit, value, low, high, levels[side * (value - limit) < 0]))

    return inside(check.least, 1), inside(check.most, -1)


def lost_to_skips(sample: Sample, result: JudgeResult) -> float:
    """Return how much the least z falls if the skipped and deleted rows have the worst labels.

    A few skips may be bad luck that later waves do not repeat, so their count is taken a standard error low.
    """
    whole = sample.for_gate().restored
    gone = whole.label == SKIP
    gone[len(sample.label) :] = True
    if not gone.any() or not result.n:
        return 0.0
    worst = min(z_scores(sample, one).min() for one in at_worst(whole, result.name, gone))
    fall = np.nan_to_num(max(z_scores(sample, result).min() - worst, 0))
    return float(fall * (1 - gone.sum() ** -0.5))


def measured(sample: Sample, result: JudgeResult, n: int, lost: float = 0.0) -> Evidence | None:
    """Return what `n` answers show of a judge. None if a figure of the whole pool is still undefined."""
    z, slices = z_scores(sample, result), {f"{one.column}={one.name}": one for one in result.slices}
    whole = np.array([check.of not in slices for check in result.checks] or [True])
    if np.isnan(z[whole]).any():
        return None
    share = np.array(
        [slices[one.of].items / sample.items() if one.of in slices else 1 for one in result.checks]
    )
    lag = _lag(sample, result.name) / share
    drift, seen = z * (1 + lag[:, None] / n) / np.sqrt(n), np.full(len(z), float(n))
    score, biases = drift * n, np.flatnonzero(np.isfinite(z[:, 1]) | ~whole)
    for at in biases:
        lower, upper = np.nan_to_num(drift[at])
        spare, lean = (lower + upper) / 2, np.array([1, -1]) * (lower - upper) / 2
        if not whole[at]:
            labels = slices[result.checks[at].of].n * np.isfinite(z[at, 0])
            typical = _in_slice(sample, drift[biases[whole[biases]]].mean(1).min(), share[at])
            lean *= labels / (labels + _lag(sample, result.name))
            spare += (typical - spare) * _SLICE_LABELS / (labels + _SLICE_LABELS)
        seen[at] += max(_LEAN * spare, abs(lean[0]) - (1 if whole[at] else 2) / n**0.5, 1e-3) ** -2
        drift[at], score[at] = spare + lean * n / seen[at], (spare + lean) * n
    return _tightest(Evidence(drift, seen, score, lag, lost / np.sqrt(n)))


def _lag(sample: Sample, judge: str) -> float:
    """Return `Evidence.lag` for the whole pool. It grows with the strata, and with a rare verdict."""
    stratum = sample.design.stratum if len(sample.judges) > 1 or sample.design.strata else None
    strata = 2 if stratum is None else min(int(stratum.max()) + 1, _MOST_STRATA)
    return _LAG * sample.horizon(judge) * max(strata, 2)


def assumed(
    sample: Sample, judge: str, places: Sequence[float] = _ASSUMED
) -> Iterator[tuple[Message, float, Evidence]]:
    """Yield a few unbiased judges, from good to poor: each in words, its figure, and its evidence."""
    policy, figure = sample.policy, sample.answer.GATED[0]
    least, shares, horizon = policy.limits(figure)[0], sample.verdict_shares(judge), sample.horizon(judge)
    parts = [part.items() / sample.items() for *_, part in sample.for_gate().sliced]
    for truth in (least + step * (1 - least) for step in places):
        if figure == "kappa":
            kappa, bias = planning.assumed_judge(
                shares, sample.items(), truth, least, policy.max_bias, horizon
            )
            biases = [bias, *(_in_slice(sample, bias, one) for one in parts)]
            drift, share = np.array([[kappa, np.inf], *([one, one] for one in biases)]), [1, 1, *parts]
        else:
            drift, share = np.array([[*planning.assumed_proportion(truth, least), np.inf]]), [1]
        lag, score = _lag(sample, judge), np.where(np.isinf(drift), np.inf, 0)
        drift *= 1 + lag / (planning.ASSUMED_AT * horizon)
        evidence = Evidence(drift, np.full(len(drift), np.inf), score, lag / np.array(share))
        yield Message("waves.assumed", figure=figure, value=truth), truth, _tightest(evidence)


def _in_slice(sample: Sample, drift: float, share: float) -> float:
    """Return the drift of the bias in a slice with this share, from that in the whole pool."""
    limits = (sample.policy.max_slice_bias or 0) / max(sample.policy.max_bias, 1e-3)
    return float(drift * limits * np.sqrt(share))


def _tightest(evidence: Evidence) -> Evidence:
    kept = np.append(0, 1 + np.argsort(evidence.drift[1:].min(1), stable=True)[: _MOST_CHECKS - 1])
    return Evidence._make([*(part[kept] for part in evidence[:-1]), evidence.lost])
