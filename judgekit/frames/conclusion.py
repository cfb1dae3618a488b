"""From checks to a judge's decision and its reasons, on any scale."""

from collections.abc import Callable, Iterable, Sequence

import msgspec
import numpy as np

from judgekit.analysis.policy import Policy
from judgekit.frames.coding import MISSING, SKIP
from judgekit.frames.design import Labelled, figure, interval
from judgekit.frames.results import JudgeResult
from judgekit.gate import checks
from judgekit.gate.decision import Check, Interval, decide
from judgekit.stats import planning
from judgekit.stats.engine import TAIL, Bounds
from judgekit.stats.spending import InterimAnalysis, Levels


def gated(bounds: Bounds, levels: Levels, least: float, most: float = np.inf) -> Interval:
    """From bounds at the tails (TAIL, admit, reject): each gate bound at the level that decides."""
    plain = interval(bounds)
    if plain.value is None or not (np.ptp(bounds.low) or np.ptp(bounds.high) or levels != (TAIL, TAIL)):
        return plain
    low = bounds.low[2 if plain.value > most else 1]
    high = bounds.high[2 if plain.value < least or most == np.inf else 1]
    return msgspec.structs.replace(plain, gate_low=figure(low), gate_high=figure(high))


def conclude(
    sample: Labelled,
    judge: str | None,
    policy: Policy,
    n: int,
    metrics: dict[str, Interval],
    made: list[Check],
    holds: Sequence[str],
    survives_skips: Callable[[], bool] = lambda: False,
    again: Callable[[Labelled], JudgeResult] | None = None,
) -> JudgeResult:
    """The decision and its reasons, on any scale. `again` decides on another sample in the same way."""
    holds, labelled = list(holds), sample.label >= 0
    items, skipped = sample.items(), int((sample.label == SKIP).sum())
    missing = 0 if judge is None else sample.items(sample.verdict(judge) < 0)
    share = 0.0 if judge is None else sample.share(sample.verdict(judge) < 0)
    if share > policy.max_missing + 1e-12:
        holds.append(
            f"too many missing verdicts: {missing:,} items ({share:.1%} of the pool) have none, and the "
            f"limit is {policy.max_missing * 100:g}%"
        )
    if sample.unreached is not None and sample.unreached.any():
        holds.append(
            f"part of the pool is unchecked: no row is labelled where {sample.unreached_where} "
            f"({sample.items(sample.unreached) / items:.0%} of the items). The figures describe the other "
            "rows; label some of these"
        )
    if sample.unsettled.any() and decide(made, holds) == "admitted" and not survives_skips():
        if not (left := int(sample.unsettled.sum()) - skipped):
            holds.append(
                f"skips could overturn it: people skipped, could not tell or were tied on {skipped:,} items, "
                "and the judge is not admitted if it erred on those. Settle them, or label more"
            )
        elif not (again and (earlier := sample.finished()) and again(earlier).decision == "admitted"):
            holds.append(
                f"open rows could overturn it: {left:,} drawn items have no label yet, and the judge is not "
                "admitted if it erred on those. Label them"
            )
    decision = decide(made, holds)
    failed, open_ = ([check for check in made if check.outcome == one] for one in ("failed", "open"))
    telling = sorted(failed, key=lambda check: check.name != "bias") or open_
    reasons = [checks.reason(check) for check in (telling if telling or holds else made)]
    reasons = reasons + holds if failed else holds + reasons
    looks = sample.looks(judge, policy)
    random = (
        labelled & (sample.wave > 0) if sample.wave is not None and looks and looks.answered else labelled
    )
    needed = None if failed else _labels_needed(int(random.sum()), open_, looks)
    if failed:
        summary = ", ".join(dict.fromkeys(check.fault for check in telling))
    else:
        summary = holds[0].partition(":")[0] if holds else "more labels needed" if open_ else ""
    groups = None if sample.group is None else int((np.unique(sample.group[labelled]) >= 0).sum())
    return JudgeResult(
        name=str(judge),
        n=n,
        decision=decision,
        reasons=reasons,
        metrics=metrics,
        summary=summary,
        checks=made,
        holds=holds,
        labels_needed=needed,
        items=items,
        labels=int(labelled.sum()),
        groups=groups,
        missing=missing,
        skipped=skipped,
        excluded=int((~sample.scale.counted[sample.label[labelled]]).sum()),
        waves=0 if sample.wave is None else int(sample.wave.max()),
        unanswered=0 if sample.wave is None else int(((sample.wave > 0) & (sample.label == MISSING)).sum()),
    )


def _labels_needed(n: int, open_: Iterable[Check], looks: InterimAnalysis | None) -> int | None:
    """Until the bounds, narrowing around the present values, would admit; or reject, for a value outside."""
    inside, outside = [], []
    for check in open_:
        one = check.interval
        value, (low, high) = one.value, (one.low, one.high) if looks and looks.open else one.deciding
        if value is None or low is None or high is None:
            return None
        if value < check.least:
            outside.append((value, high, check.least))
        elif check.most is not None and value > check.most:
            outside.append((value, low, check.most))
        else:
            inside += [(value, low, check.least)] + (
                [] if check.most is None else [(value, high, check.most)]
            )
    if outside:
        each = (planning.labels_needed(n, [margin], looks, admit=False) for margin in outside)
        return min(filter(None, each), default=None)
    return planning.labels_needed(n, inside, looks, admit=True) if inside else None
