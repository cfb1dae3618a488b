"""The figures of one judge on one pool, and the checks that the policy makes of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from judgekit.analysis.policy import Policy
from judgekit.frames.conclusion import gated
from judgekit.frames.design import Labelled, figure, interval
from judgekit.frames.results import ALWAYS_GIVEN, Confusion
from judgekit.gate import checks
from judgekit.gate.decision import UNDEFINED, Check, Interval
from judgekit.stats import agreement as formulas
from judgekit.stats.agreement import Table
from judgekit.stats.designs import WeightedSample, stratified
from judgekit.stats.engine import TAIL, Bounds, Ratio
from judgekit.stats.spending import Levels

SHOWN = 30  # the most labels for which a confusion table is given


@dataclass(frozen=True)
class Figures:
    design: WeightedSample
    metrics: dict[str, Interval]
    class_bias: dict[str, Interval]
    kappa: Check
    biases: list[Check]
    """One, or with several classes and no positive label, one for each class."""

    @classmethod
    def of(cls, sample: Labelled, judge: str, policy: Policy, levels: Levels) -> Self:
        design = sample.design(judge)
        ratios = _ratios(sample, design.table)
        found = dict(zip(ratios, design.bounds(ratios.values(), (TAIL, *levels)), strict=True))
        if sample.scale.ordered and not sample.selected_on_human:
            found |= _allowing_gross_errors(sample, judge, found, levels)
        kappa, *biases = _checks(sample, design.table, found, levels, policy)
        metrics = dict.fromkeys(ALWAYS_GIVEN, UNDEFINED)
        metrics |= {name: interval(one) for name, one in found.items() if isinstance(name, str)}
        metrics |= {"kappa": kappa.interval, "bias": worst(biases).interval}
        if sample.scale.ordered:
            low, high = sample.scale.limits
            metrics["mean_shift"] = interval(Bounds(*(part * (high - low) for part in found["bias"])))
        names = sample.coded.labels
        by_class = {names[code]: interval(one) for code, one in found.items() if isinstance(code, int)}
        return cls(design, metrics, by_class, kappa, biases)


def _allowing_gross_errors(
    sample: Labelled, judge: str, found: dict[str | int, Bounds], levels: Levels
) -> dict[str | int, Bounds]:
    """κ and the bias, with deciding bounds that allow for rare, unseen verdicts far from the label."""
    design = stratified(replace(sample.rows(judge), gross_errors=True), sample.scale)
    wary = design.bounds([formulas.kappa(design.table), formulas.shift(design.table)], (TAIL, *levels))
    deciding = np.array([False, True, True])
    return {
        name: found[name]._replace(
            low=np.minimum(found[name].low, one.low, out=found[name].low.copy(), where=deciding),
            high=np.maximum(found[name].high, one.high, out=found[name].high.copy(), where=deciding),
        )
        for name, one in zip(("kappa", "bias"), wary, strict=True)
    }


def _lead(sample: Labelled) -> int | None:
    """The label that sensitivity is of: the positive one, or the last of two."""
    codes = np.flatnonzero(sample.scale.counted)
    return int(codes[-1]) if sample.coded.positive is None and len(codes) <= 2 else sample.coded.positive


def _ratios(sample: Labelled, table: Table) -> dict[str | int, Ratio]:
    """The metrics by name, and each class's bias by its code."""
    scale, lead = sample.scale, _lead(sample)
    ratios: dict[str | int, Ratio] = {"kappa": formulas.kappa(table), "alpha": formulas.alpha(table)}
    if scale.ordered:
        ratios["bias"] = formulas.shift(table)
    elif lead is not None:
        ratios["bias"] = formulas.bias(table, lead)
    if lead is not None:
        ratios |= {
            one.__name__: one(table, lead)
            for one in (formulas.sensitivity, formulas.specificity, formulas.precision)
        }
        ratios |= {
            "human_rate": table.ratio(table.label == lead),
            "judge_rate": table.ratio(table.verdict == lead),
        }
    if scale.kind != "interval":
        common = table.margin(table.label).argmax()
        ratios |= {"agreement": formulas.agreement(table), "baseline": table.ratio(table.label == common)}
    if not scale.ordered:
        ratios["ac1"] = formulas.ac1(table)
    if (lead is None and not scale.ordered) or (2 < len(scale.values) <= SHOWN and scale.kind != "interval"):
        ratios |= {int(code): formulas.bias(table, int(code)) for code in np.flatnonzero(scale.counted)}
    return ratios


def _checks(
    sample: Labelled, table: Table, found: dict[str | int, Bounds], levels: Levels, policy: Policy
) -> list[Check]:
    """κ, then the bias that the scale is gated on."""
    limit, names, lead = policy.max_bias, sample.coded.labels, _lead(sample)
    made = [checks.kappa(gated(found["kappa"], levels, policy.min_kappa), policy.min_kappa)]
    judge, people = table.margin(table.verdict), table.margin(table.label)
    if sample.scale.ordered:
        means = (float(judge @ sample.scale.values), float(people @ sample.scale.values))
        return [*made, checks.mean_bias(gated(found["bias"], levels, -limit, limit), limit, means)]
    each = (
        {lead: found["bias"]}
        if lead is not None
        else {code: one for code, one in found.items() if isinstance(code, int)}
    )
    return made + [
        checks.rate_bias(
            gated(one, levels, -limit, limit),
            limit,
            names[code],
            (judge[code], people[code]),
            code == sample.coded.positive,
            names[code] if lead is None else "",
        )
        for code, one in each.items()
    ]


def worst(biases: Sequence[Check]) -> Check:
    return max(biases, key=lambda check: (check.outcome == "failed", abs(check.interval.value or 0)))


def unweighted(sample: Labelled, table: Table) -> dict[str, float | None]:
    """The metrics of the labelled rows as they stand, where the design's weights change them."""
    plain = replace(table, weights=table.count / table.count.sum())
    if np.allclose(plain.shares, table.shares, rtol=0, atol=1e-9):
        return {}
    with np.errstate(divide="ignore", invalid="ignore"):
        return {
            name: figure(plain.weights @ one.numerator / (plain.weights @ one.denominator))
            for name, one in _ratios(sample, plain).items()
            if isinstance(name, str)
        }


def confusion(table: Table, names: Sequence[str]) -> Confusion | None:
    if (size := len(names)) > SHOWN:
        return None
    given = table.verdict >= 0
    cell = (table.label * size + table.verdict)[given]
    counts, shares = (
        np.bincount(cell, x[given], size**2).reshape(size, size) for x in (table.count, table.weights)
    )
    return Confusion(
        list(names), counts.astype(int).tolist(), np.nan_to_num(shares / shares.sum()).round(12).tolist()
    )
