"""Only a random sample admits: the decision on a judge, given what befell the pool after the draw."""

from collections.abc import Callable, Iterable, Sequence
from copy import copy
from dataclasses import replace

import msgspec
import numpy as np

from judgekit.analysis import batches
from judgekit.analysis.assessment import assess
from judgekit.analysis.decision import Check, Interval, decide, outcome
from judgekit.analysis.estimation import estimate
from judgekit.analysis.results import JudgeResult
from judgekit.analysis.sample import Sample
from judgekit.messages import Message
from judgekit.stats.engine import Mask

UNCHECKED = "holds.unchecked"
_NEGLIGIBLE = 0.01  # a share of the pool that can move no rate or bias by more than a point
_SMALL = 0.05  # a larger share needs labels, even if the judge would be admitted with any labels on it


def decide_on(sample: Sample, judge: str, holds: Sequence[Message] = ()) -> JudgeResult:
    """Assess a judge as `assess` does, allowing for mended verdicts, deleted rows and unchecked batches."""
    if judge in sample.design.mended:
        holds = [*holds, Message("holds.mended", judge=judge)]
    return _with_batches(sample, judge, holds)


def as_reported(sample: Sample, decided: JudgeResult) -> JudgeResult:
    """Give a judge's figures the intervals that every output prints. People's rate is estimated."""
    found = _with_worst_cases(sample, decided)
    incomplete = sample.unsettled.any() or sample.unchecked.any() or sample.deleted
    incomplete = incomplete or found.name in sample.design.mended
    if incomplete and found.n and "human_rate" in found.metrics and sample.answer.positive_code is not None:
        rate = estimate(replace(sample, slices={}).only(np.flatnonzero(sample.judged(found.name))), found)
        found.metrics["human_rate"] = Interval(rate.value, rate.low, rate.high)
    return found


def _with_batches(sample: Sample, judge: str, holds: Sequence[Message]) -> JudgeResult:
    found = _with_missing_labels(sample, judge, holds)
    if not sample.unchecked.any():
        return found
    share = sample.share(sample.unchecked)
    if found.status == "rejected" or (found and share <= _SMALL):
        return found
    checked = _with_missing_labels(sample.only(np.flatnonzero(~sample.unchecked)), judge, holds)
    if share <= _NEGLIGIBLE and not sample.for_gate().slices:
        return msgspec.structs.replace(checked, items=found.items) if checked else found
    top_up = batches.top_up(sample, checked.checks)
    if not top_up:  # people skipped all of them
        return found
    hold = Message(UNCHECKED, items=sample.items(sample.unchecked), share=share, top_up=top_up)
    found = _held(found, [hold, *found.holds])
    if found.action == "settle":
        found.action = "sample"
    return found


def at_worst(sample: Sample, judge: str, rows: Mask) -> list[JudgeResult]:
    """Assess a judge with each of the labels on these rows that would be worst for it."""
    return [
        assess(replace(sample, label=np.where(rows, one, sample.label)), judge)
        for one in sample.answer.at_worst(sample.label, sample.verdict(judge))
    ]


def _with_worst_cases(sample: Sample, found: JudgeResult) -> JudgeResult:
    """Widen an undecided judge's intervals to allow for any label on the skipped, open and deleted rows."""
    sample = sample.restored
    if found.status != "inconclusive" or not found.n or not sample.unsettled.any():
        return found
    cases, found = at_worst(sample, found.name, sample.unsettled), copy(found)

    def widened(check: Check) -> Check:
        same = (one for case in cases for one in case.checks if (one.name, one.of) == (check.name, check.of))
        interval = _hull(check.interval, (one.interval for one in same))
        passed = check.outcome == "passed" == outcome(interval, check.least, check.most)
        return msgspec.structs.replace(check, interval=interval, outcome="passed" if passed else "open")

    found.checks = [*map(widened, found.checks)]
    gated = {check.interval.value: check.interval for check in found.checks if check.name == "bias"}
    for name, one in found.metrics.items():
        found.metrics[name] = _hull(one, (case.metrics.get(name, one) for case in cases))
    if "bias" in found.metrics:  # of several classes' biases, the cases may each show another
        found.metrics["bias"] = gated.get(found.metrics["bias"].value, found.metrics["bias"])
    for name, one in found.class_bias.items():
        found.class_bias[name] = _hull(one, (case.class_bias.get(name, one) for case in cases))
    for at, part in enumerate(found.slices):
        part.bias = _hull(part.bias, (case.slices[at].bias for case in cases))
        part.kappa = _hull(part.kappa, (case.slices[at].kappa for case in cases))
    return msgspec.structs.replace(
        _held(found, found.holds), labels_needed=found.labels_needed, action=found.action
    )


def _hull(interval: Interval, others: Iterable[Interval]) -> Interval:
    """Return the interval, widened to hold the others."""
    every = [interval, *others]

    def extreme(name: str, pick: Callable[[Iterable[float]], float]) -> float | None:
        bounds = (getattr(one, name) for one in every)
        return None if getattr(interval, name) is None else pick(one for one in bounds if one is not None)

    sides = {"low": min, "high": max, "gate_low": min, "gate_high": max}
    return Interval(interval.value, *(extreme(name, pick) for name, pick in sides.items()))


def top_up_for(result: JudgeResult) -> int:
    """Return the labels that the unchecked batches need before this judge can be admitted."""
    return sum(hold.values["top_up"] for hold in result.holds if hold.code == UNCHECKED)


def _with_missing_labels(sample: Sample, judge: str, holds: Sequence[Message]) -> JudgeResult:
    """Assess with each deleted row put back as an open one, and name why labels that matter are missing."""
    found = assess(sample.restored, judge, holds)
    if sample.deleted:
        found.items, found.unanswered = sample.items(), int(sample.open.sum())
        cause, code = Message("holds.deleted_rows", items=sample.deleted), "holds.open_rows"
    elif sample.design.passed_over is not None:
        cause, code = Message("holds.passed_over", items=sample.items(sample.unsettled)), "holds.skips"
    else:
        return found
    return _held(found, [cause if one.code == code else one for one in found.holds])


def _held(found: JudgeResult, holds: Sequence[Message]) -> JudgeResult:
    decision = decide(found.checks, holds, open_rows=found.unanswered)
    return msgspec.structs.replace(found, **msgspec.structs.asdict(decision))
