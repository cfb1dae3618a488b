"""Where each judge stands in the sequential test: what a draw and a plan both start from."""

from collections.abc import Sequence
from math import ceil
from typing import NamedTuple

import numpy as np

from judgekit.analysis import batches
from judgekit.analysis.admission import top_up_for
from judgekit.analysis.decision import Check, clearance
from judgekit.analysis.results import JudgeResult
from judgekit.analysis.sample import Sample
from judgekit.analysis.validation import assess_all
from judgekit.messages import Message
from judgekit.stats import planning, spending
from judgekit.stats.engine import Mask, Values

_FEWEST = 10  # labels in a wave for a batch that is behind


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
    top_up: int = 0
    """The labels that the unchecked batches need first."""

    @property
    def undecided(self) -> bool:
        return self.result is None or self.result.status == "inconclusive"


class Due(NamedTuple):
    """The wave that the plan calls for."""

    n: int
    reason: str
    """Why there is none, or why it is drawn from a part of the pool."""
    among: Mask
    """The rows that it is drawn from."""


def standings(sample: Sample, results: Sequence[JudgeResult] = ()) -> list[Standing]:
    """Return the standing of each judge, from its decision among the `results` if those are at hand."""
    labelled = sample.label >= 0
    if any(sample.judged(name)[labelled].any() for name in sample.judges):
        return [_standing(sample, one.name, one) for one in results or assess_all(sample)]
    return [_standing(sample, name, None) for name in sample.judges]


def due(sample: Sample, judges: Sequence[Standing]) -> Due:
    """Say what is to be drawn next. `sample`, `plan` and `validate` all ask here."""
    top_up = max(one.top_up for one in judges) - int((sample.open & sample.unchecked).sum())
    if top_up > 0:
        reason = Message("waves.top_up", items=sample.items(sample.unchecked))
        return Due(top_up, reason, sample.free & sample.unchecked)
    if sample.open.any() and any(one.undecided for one in judges):
        return Due(
            0, Message("waves.open_rows", open=int(sample.open.sum()), drawn=sample.drawn), sample.free
        )
    wanted = min((one.wanted for one in judges if one.wanted), default=0)
    if not wanted:
        return Due(0, Message("waves.reasons", reasons=[one.reason for one in judges]), sample.free)
    rows, lacking = batches.behind(sample)
    if lacking:
        return Due(min(wanted, sample.items(rows)), Message("waves.behind"), rows)
    return Due(wanted, "", sample.free)


def _standing(sample: Sample, judge: str, result: JudgeResult | None) -> Standing:
    horizon, interim = sample.horizon(judge), sample.interim(judge)
    checks, wave_open = [] if result is None else result.checks, bool(interim and interim.open)
    tails = spending.tails(interim, sample.tried, clearance(checks))
    z = np.array([one for check in checks for one in _z(check, tails, wave_open)] or [np.nan])
    wanted = int(planning.next_wave(z.min(), sample.drawn, horizon, sample.tried))
    if result is None:
        return Standing(
            judge, None, z, horizon, wanted, "" if wanted else Message("waves.no_label_counts"), False
        )
    barred = result.action == "clarify_codebook" or result.missing > sample.policy.max_missing * result.items
    barred |= judge in sample.design.mended
    reason, top_up = "", top_up_for(result)
    if top_up:
        wanted = top_up
    elif lacking := batches.behind(sample)[1]:
        # The labels on earlier batches say little of this one, so they do not use up its budget.
        wanted = max(min(lacking, wanted or ceil(horizon)), _FEWEST)
    if result.status != "inconclusive":
        wanted, reason = 0, Message("waves.decided", judge=judge, status=result.status)
    elif barred and all(check.outcome == "passed" for check in checks):
        wanted, reason = 0, Message("waves.barred", judge=judge, holds=result.holds)
    elif not wanted:
        budget, needed = planning.budget(horizon), result.labels_needed
        needed = needed if (needed or 0) <= sample.items(sample.free) else None
        reason = Message("waves.near_limit", judge=judge, budget=budget, needed=needed)
    return Standing(judge, result, z, horizon, wanted, reason, barred, top_up if wanted else 0)


def _z(check: Check, tails: spending.Tails, wave_open: bool) -> list[float]:
    """Read z from the deciding bounds; while a wave is open, from the reported ones."""
    one = check.interval
    value, (low, high) = one.value, (one.low, one.high) if wave_open else one.deciding
    limits = [(check.least, 1)] + ([] if check.most is None else [(check.most, -1)])
    if value is None or low is None or high is None:
        return [np.nan] * len(limits)
    levels = (tails.reported,) * 2 if wave_open else (tails.admit, tails.reject)
    return [
        side * float(planning.above(limit, value, low, high, levels[side * (value - limit) < 0]))
        for limit, side in limits
    ]
