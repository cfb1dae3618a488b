"""Where each judge stands in the sequential test: what a draw and a plan both start from."""

from typing import NamedTuple

import numpy as np

from judgekit.analysis.decision import Check
from judgekit.analysis.results import JudgeResult
from judgekit.analysis.sample import Sample
from judgekit.analysis.validation import assess_all
from judgekit.messages import Message
from judgekit.stats import planning, spending
from judgekit.stats.engine import Values


class Standing(NamedTuple):
    """One judge. Before any label counts, `result` is None."""

    judge: str
    result: JudgeResult | None
    z: Values
    """For each limit, the standard errors by which the figure lies inside it."""
    horizon: float
    wanted: int
    """The size of the wave that the plan calls for."""
    reason: str
    """Why it calls for none."""
    barred: bool
    """Whether something that labels cannot change stands in the way of an admission."""

    @property
    def undecided(self) -> bool:
        return self.result is None or self.result.status == "inconclusive"


def standings(sample: Sample) -> list[Standing]:
    """Return the standing of each judge."""
    labelled = sample.label >= 0
    if any(sample.judged(name)[labelled].any() for name in sample.judges):
        return [_standing(sample, one.name, one) for one in assess_all(sample)]
    return [_standing(sample, name, None) for name in sample.judges]


def _standing(sample: Sample, judge: str, result: JudgeResult | None) -> Standing:
    horizon, interim = sample.horizon(judge), sample.interim(judge)
    levels = None if interim and interim.open else spending.levels(interim, sample.tried)
    checks = [] if result is None else result.checks
    z = np.array([one for check in checks for one in _z(check, levels)] or [np.nan])
    wanted = int(planning.next_wave(z.min(), sample.drawn, horizon, sample.tried))
    if result is None:
        return Standing(
            judge, None, z, horizon, wanted, "" if wanted else Message("waves.no_label_counts"), False
        )
    barred = result.action == "clarify_codebook" or result.missing > sample.policy.max_missing * result.items
    reason = ""
    if result.status != "inconclusive":
        wanted, reason = 0, Message("waves.decided", judge=judge, status=result.status)
    elif barred and all(check.outcome == "passed" for check in checks):
        wanted, reason = 0, Message("waves.barred", judge=judge, holds=result.holds)
    elif not wanted:
        budget = planning.budget(horizon)
        reason = Message("waves.near_limit", judge=judge, budget=budget, needed=result.labels_needed)
    return Standing(judge, result, z, horizon, wanted, reason, barred)


def _z(check: Check, levels: spending.Levels | None) -> list[float]:
    """Read z from the deciding bounds; without `levels`, as while a wave is open, from the 95% ones."""
    one = check.interval
    value, (low, high) = one.value, one.deciding if levels else (one.low, one.high)
    limits = [(check.least, 1)] + ([] if check.most is None else [(check.most, -1)])
    if value is None or low is None or high is None:
        return [np.nan] * len(limits)
    tails = levels or spending.levels(None)
    return [
        side * float(planning.above(limit, value, low, high, tails[side * (value - limit) < 0]))
        for limit, side in limits
    ]
