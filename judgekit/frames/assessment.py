"""One judge against the policy: its figures, its checks, and whatever else holds its admission back."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import msgspec
import numpy as np

from judgekit.analysis.policy import Policy
from judgekit.frames import figures
from judgekit.frames.conclusion import conclude
from judgekit.frames.design import Labelled
from judgekit.frames.figures import Figures
from judgekit.frames.results import ALWAYS_GIVEN, JudgeResult, Slice
from judgekit.gate import checks
from judgekit.gate.decision import UNDEFINED, Check, Interval, decide
from judgekit.stats import spending
from judgekit.stats.designs import Codes, WeightedSample
from judgekit.stats.spending import Levels

Slices = Sequence[tuple[str, str, Labelled]]

_SMALL_SLICE = 30  # with fewer items, not even perfect agreement bounds the bias within the usual limit


def assess(
    sample: Labelled, judge: str, policy: Policy, tried: int, slices: Slices = (), holds: Sequence[str] = ()
) -> JudgeResult:
    """`tried` counts every judge that these labels were asked to admit, this one included."""
    levels = spending.levels(sample.looks(judge, policy), tried)
    reached = sample.reached()
    if not (n := _pairs(reached, judge)):
        why = "no item has both a verdict and a label that counts"
        return conclude(sample, judge, policy, 0, dict.fromkeys(ALWAYS_GIVEN, UNDEFINED), [], [why, *holds])

    found = Figures.of(reached, judge, policy, levels)
    table, kappa, holds = found.design.table, found.kappa, list(holds)
    used = np.flatnonzero(np.bincount(table.label, table.count * table.inside))
    if len(used) == 1:
        kappa = msgspec.structs.replace(kappa, outcome="open")
        holds.append(
            f'one label throughout: people gave only "{sample.coded.labels[used[0]]}", so agreement beyond '
            "chance cannot be shown. Label items of the other kinds"
        )
    sliced, slice_checks = _slices(slices, judge, policy, levels)
    made = [kappa, *found.biases, *slice_checks]
    holds += _design_holds(reached, found.design, decide(made) == "inconclusive")

    def relabelled(label: Codes) -> Slices:
        return [(by, name, replace(part, label=part.own(label))) for by, name, part in slices if slice_checks]

    def admitted_with(label: Codes) -> bool:
        filled = Figures.of(replace(sample, label=label).reached(), judge, policy, levels)
        parts = relabelled(label)
        return decide([filled.kappa, *filled.biases, *_slices(parts, judge, policy, levels)[1]]) == "admitted"

    def survives_skips() -> bool:
        return all(map(admitted_with, _skips_at_worst(sample, judge)))

    def again(earlier: Labelled) -> JudgeResult:
        return assess(earlier, judge, policy, tried, relabelled(earlier.label))

    result = conclude(sample, judge, policy, n, found.metrics, made, holds, survives_skips, again)
    result.class_bias, result.slices = found.class_bias, sliced
    result.unweighted = figures.unweighted(reached, table)
    result.confusion = figures.confusion(table, sample.coded.labels)
    return result


def _pairs(sample: Labelled, judge: str) -> int:
    counted = np.append(sample.scale.counted, [False, False])
    return int(np.count_nonzero(counted[sample.label] & (sample.verdict(judge) >= 0)))


def _design_holds(sample: Labelled, design: WeightedSample, undecided: bool) -> Iterator[str]:
    # The bounds already allow for any label in such strata. This says why they are wide.
    if design.strata.unreached and undecided:
        yield (
            f"part of the pool is unchecked: {design.unlabelled_share:.0%} of the items have a verdict or "
            "stratum on which nothing is labelled. Label some of those"
        )
    groups = None if sample.group is None else sample.group[sample.label >= 0]
    if groups is not None and groups.min() == groups.max() >= 0:
        yield (
            "one group only: every label is from the same group, which says nothing of how groups differ. "
            "Label items of others"
        )
    if sample.selected_on_human and not design.table.margin(design.table.label).min() > 1e-8:
        yield (
            "the correction fails: the judge's error rates on the labelled rows cannot explain its "
            "verdicts on the others. Label a random sample"
        )


def _slices(slices: Slices, judge: str, policy: Policy, levels: Levels) -> tuple[list[Slice], list[Check]]:
    """Every slice must pass, so passing needs no allowance for their number. Any may fail: failing does."""
    gates = policy.max_slice_bias is not None
    policy = msgspec.structs.replace(policy, max_bias=policy.max_slice_bias) if gates else policy
    levels = levels._replace(reject=levels.reject / max(len(slices), 1))
    shown, made = [], []
    for column, name, whole in slices:
        part, where = whole.reached(), f'where "{column}" is {name}'
        kappa, biases = UNDEFINED, [checks.unlabelled(policy.max_bias)]
        if n := _pairs(part, judge):
            found = Figures.of(
                part, judge, policy, levels._replace(admit=levels.admit if gates else levels.reject)
            )
            kappa, biases = found.kappa.interval, found.biases
        worst, items = figures.worst(biases), whole.items()
        fault = worst.fault if worst.outcome == "failed" else ""
        kappa = Interval(kappa.value, kappa.low, kappa.high)
        shown.append(
            Slice(column=column, name=name, n=n, items=items, bias=worst.interval, kappa=kappa, fault=fault)
        )
        # No further label could settle a small slice that is labelled in full, and its errors are all known.
        if gates and (fault or items >= _SMALL_SLICE or (whole.label < 0).any()):
            for one in biases:
                says = one.says if one.outcome == "failed" else f"{where}, {one.says}"
                made.append(
                    msgspec.structs.replace(
                        one, of=f"{column}={name}", fault=f"{one.fault} {where}", says=says
                    )
                )
    return shown, made


def _skips_at_worst(sample: Labelled, judge: str) -> Iterator[Codes]:
    """The labels if the judge erred on every skipped item, and if all of those had one label."""
    verdict, scale, skipped = sample.verdict(judge), sample.scale, sample.unsettled
    codes = np.flatnonzero(scale.counted)
    if scale.ordered:
        ends = codes[[0, -1]]
        opposite = np.where(scale.values[verdict] > np.mean(scale.limits), *ends)
    else:
        given = np.bincount(sample.label[sample.label >= 0], minlength=len(scale.values))
        ends = codes[np.argsort(-given[codes], stable=True)][: figures.SHOWN]
        opposite = np.where(verdict == ends[0], ends[1], ends[0])
    return (np.where(skipped, label, sample.label) for label in (opposite, *ends))
