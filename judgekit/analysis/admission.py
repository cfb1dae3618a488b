"""Only a random sample admits: the decision on a judge, given what befell the pool after the draw."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec
import numpy as np

from judgekit.analysis import batches
from judgekit.analysis.assessment import assess
from judgekit.analysis.decision import Interval, Status, decide
from judgekit.analysis.estimation import estimate
from judgekit.analysis.results import JudgeResult
from judgekit.analysis.sample import Sample
from judgekit.messages import Message

UNCHECKED = "holds.unchecked"
_NEGLIGIBLE = 0.01  # a share of the pool that can move no rate or bias by more than a point
_SMALL = 0.05  # a larger share needs labels, even if the judge would be admitted with any labels on it


def decide_on(
    sample: Sample, judge: str, holds: Sequence[Message] = (), held_as: Status = "inconclusive"
) -> JudgeResult:
    """Assess a judge as `assess` does, allowing for mended verdicts, deleted rows and unchecked batches."""
    if judge in sample.design.mended:
        holds = [*holds, Message("holds.mended", judge=judge)]
    found = _with_batches(sample, judge, holds, held_as)
    incomplete = sample.unsettled.any() or sample.unchecked.any() or sample.deleted
    if incomplete and found.n and "human_rate" in found.metrics and sample.answer.positive_code is not None:
        judged = replace(sample, slices={}).only(np.flatnonzero(sample.judged(judge)))
        rate = estimate(judged, found)  # one figure has one interval
        found.metrics["human_rate"] = Interval(rate.value, rate.low, rate.high)
    return found


def _with_batches(sample: Sample, judge: str, holds: Sequence[Message], held_as: Status) -> JudgeResult:
    found = _with_missing_labels(sample, judge, holds, held_as)
    if not sample.unchecked.any():
        return found
    share = sample.share(sample.unchecked)
    if found.status == "rejected" or (found and share <= _SMALL):
        return found
    checked = _with_missing_labels(sample.only(np.flatnonzero(~sample.unchecked)), judge, holds, held_as)
    if share <= _NEGLIGIBLE and not sample.for_gate().slices:
        return msgspec.structs.replace(checked, items=found.items) if checked else found
    top_up = batches.top_up(sample, checked.checks)
    if not top_up:  # people skipped all of them
        return found
    hold = Message(UNCHECKED, items=sample.items(sample.unchecked), share=share, top_up=top_up)
    found = _held(found, [hold, *found.holds], held_as)
    if found.action == "settle":
        found.action, found.labels_needed = "sample", top_up
    return found


def top_up_for(result: JudgeResult) -> int:
    """Return the labels that the unchecked batches need before this judge can be admitted."""
    return sum(hold.values["top_up"] for hold in result.holds if hold.code == UNCHECKED)


def _with_missing_labels(
    sample: Sample, judge: str, holds: Sequence[Message], held_as: Status
) -> JudgeResult:
    """Assess with each deleted row put back as an open one, and name why labels that matter are missing."""
    found = assess(sample.restored, judge, holds, held_as)
    if sample.deleted:
        found.items, found.unanswered = sample.items(), int(sample.open.sum())
        cause, code = Message("holds.deleted_rows", items=sample.deleted), "holds.open_rows"
    elif sample.design.passed_over is not None:
        cause, code = Message("holds.passed_over", items=sample.items(sample.unsettled)), "holds.skips"
    else:
        return found
    return _held(found, [cause if one.code == code else one for one in found.holds], held_as)


def _held(found: JudgeResult, holds: Sequence[Message], held_as: Status) -> JudgeResult:
    decision = decide(
        found.checks, holds, held_as=held_as, labels_needed=found.labels_needed, open_rows=found.unanswered
    )
    return msgspec.structs.replace(found, **msgspec.structs.asdict(decision))
