"""`judgekit.estimate`: the rate or mean that people would give the whole pool."""

from dataclasses import replace

import numpy as np

from judgekit.analysis.policy import Policy
from judgekit.frames import signals
from judgekit.frames.coding import SKIP, Label, Labels, Merge, Relabel, code
from judgekit.frames.columns import Names, Table
from judgekit.frames.design import Labelled, figure
from judgekit.frames.results import Estimate, Interval, SliceEstimate
from judgekit.frames.validation import among_raters, judged, require_labels, settled
from judgekit.gate.decision import UNDEFINED
from judgekit.stats import agreement


def estimate(
    table: Table,
    *,
    human: Names = None,
    judge: Names = None,
    positive: Label | None = None,
    of: Label | None = None,
    scale: str | None = None,
    labels: Labels = None,
    map: Relabel = None,
    merge: Merge = None,
    exclude: Labels = None,
    group: str | None = None,
    strata: Names = None,
    weight: str | None = None,
    by: Names = None,
    signal: Names = None,
    selected_on: str | None = None,
    policy: Policy | None = None,
    min_kappa: float | None = None,
    max_bias: float | None = None,
    tried: int = 0,
    seed: int = 0,
) -> Estimate:
    """The people's rate of the label `of` (by default the positive one), or on an ordered scale their mean.

    The labels are weighted to the pool within each verdict, which holds whatever the judge is worth. The
    `basis` names the judge only if it is admitted; of several, the best is used. The table's other `judge…`
    and `score…` columns are a second signal unless `signal` names others, or is empty. The other options are
    those of `validate`.

    >>> import pandas as pd
    >>> frame = pd.DataFrame({"judge": ["yes"] * 900 + ["no"] * 100, "human": None})
    >>> frame.loc[:19, "human"] = ["yes"] * 10 + ["no"] * 10
    >>> frame.loc[980:, "human"] = "no"
    >>> result = estimate(frame, positive="yes")
    >>> result.value, result.basis
    (0.45, 'labels alone')
    """
    policy = settled(policy, min_kappa, max_bias)
    coded = code(
        table,
        human=human,
        judge=judge,
        positive=positive,
        scale=scale,
        labels=labels,
        map=map,
        merge=merge,
        exclude=exclude,
        need_judge=False,
    )
    sample = Labelled.of(
        coded, group=group, strata=strata, weight=weight, signal=signal, selected_on=selected_on
    )
    coded = sample.coded
    require_labels(sample)
    wanted = coded.wanted(of)

    gating = None if policy.max_slice_bias is None else by
    judges = judged(sample, policy, tried, among_raters(sample, policy), gating) if coded.judges else []
    best = min(judges, key=lambda one: one.rank, default=None)
    admitted = best is not None and best.decision == "admitted"
    name = None if best is None else next(one for one in coded.judges if str(one) == best.name)
    if signal is None:
        sample = replace(sample, signal=tuple(signals.beside(coded)))
    found, signalled = _estimate(sample, name, wanted)
    notes = list(sample.notes)
    if skipped := int((sample.label == SKIP).sum()):
        notes.append(
            f"The interval allows for any label on the {skipped:,} items that people skipped or were tied on."
        )
    if left := int(sample.unsettled.sum()) - skipped:
        notes.append(f"{left:,} drawn items have no label yet. The figures take them to be like the others.")
    if sample.unreached is not None:
        notes.append(
            f"No row is labelled where {sample.unreached_where}. The value describes the other rows, and "
            "the interval allows for any label on these."
        )
    return Estimate(
        value=found.value,
        low=found.low,
        high=found.high,
        basis="judge corrected by labels" if admitted else "labels alone",
        of=None if wanted is None else coded.labels[wanted],
        n=int((sample.label >= 0).sum()),
        items=sample.items(),
        judge=None if best is None else best.name,
        decision=None if best is None else best.decision,
        reasons=[] if best is None else best.reasons,
        signal=[str(one) for one in sample.signal if signalled and (one != name or len(sample.signal) == 1)],
        design=sample.words,
        slices=[
            SliceEstimate(
                column=column,
                name=label,
                value=one.value,
                low=one.low,
                high=one.high,
                n=int((part.label >= 0).sum()),
                items=part.items(),
            )
            for column, label, part in sample.slices(by)
            for one in [_estimate(part, name, wanted)[0]]
        ],
        notes=notes,
    )


def _estimate(whole: Labelled, judge: str | None, wanted: int | None) -> tuple[Interval, bool]:
    """The interval, and whether a signal narrowed it. It allows any label on rows that none speaks for."""
    sample, scale = whole.reached(), whole.scale
    if not scale.counted[sample.label[sample.label >= 0]].any():
        return UNDEFINED, False

    def solve(part: Labelled) -> tuple[float, float, float, bool]:
        design = part.design(judge)
        [found] = design.bounds(
            [agreement.mean(design.table) if wanted is None else agreement.rate(design.table, wanted)]
        )
        return float(found.value), float(found.low[0]), float(found.high[0]), design.signalled

    value, low, high, signalled = solve(sample)
    floor, ceiling = scale.limits if wanted is None else (0.0, 1.0)
    codes = np.flatnonzero(scale.counted)
    if (skipped := sample.label == SKIP).any() and not sample.selected_on_human:
        ends = codes[[0, -1]] if wanted is None else [wanted, *codes[codes != wanted][:1]]
        filled = [solve(replace(sample, label=np.where(skipped, end, sample.label))) for end in ends]
        low, high = min(low, *(one[1] for one in filled)), max(high, *(one[2] for one in filled))
    unknown = whole.items() - sample.items()
    if sample.selected_on_human:
        unknown += sample.items((sample.verdict(judge) < 0) & (sample.label < 0))
        if not np.isfinite(value):
            low, high = floor, ceiling
    if floor == ceiling:  # one grade throughout says nothing of how far others could lie
        low = high = np.nan
    share = unknown / whole.items()
    low, high = low + share * (floor - low), high + share * (ceiling - high)
    return Interval(figure(value), figure(low), figure(high)), signalled
