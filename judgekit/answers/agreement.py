"""The figures of a judge that picks from the same labels as people."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from judgekit.answers.base import AnswerType, Gated, Measurement, Pairs
from judgekit.answers.choice import MOST_CLASSES
from judgekit.messages import Message
from judgekit.stats import agreement as formulas
from judgekit.stats.agreement import Table
from judgekit.stats.designs import WeightedSample, stratified
from judgekit.stats.engine import Bounds, Ratio


def of_classes(answer: AnswerType, pairs: Pairs, tails: Sequence[float]) -> Measurement:
    """Gate κ, and the bias in the leading class; or, where none leads, the bias in every class."""
    weighted, figures, by_class = _figures(answer, pairs, tails)
    table, leading = weighted.table, _leading_class(answer)
    judge, people = table.margin(table.verdict), table.margin(table.label)
    if leading in by_class:
        by_class[leading] = figures["bias"]
    says = Message("checks.kappa", agreement=float(figures["agreement"].value), chance=float(judge @ people))
    gated = [Gated("kappa", figures["kappa"], says, Message("checks.poor_agreement"))]
    for code, bias in (by_class if leading is None else {leading: figures["bias"]}).items():
        name, above = answer.names[code], bool(bias.value > 0)
        says = Message("checks.rate_bias", label=name, judge=float(judge[code]), people=float(people[code]))
        if code == answer.positive_code:  # only a bias in the lenient label is credulity
            fault = Message("checks.over_credulous" if above else "checks.too_strict")
        else:
            fault = Message("checks.favours" if above else "checks.avoids", label=name)
        gated.append(Gated("bias", bias, says, fault, name if leading is None else ""))
    return Measurement(figures, gated, {answer.names[code]: one for code, one in by_class.items()}, weighted)


def of_grades(answer: AnswerType, pairs: Pairs, tails: Sequence[float]) -> Measurement:
    """Gate quadratic-weighted κ, and the shift in the mean as a share of the range."""
    weighted, figures, by_class = _figures(answer, pairs, tails)
    table, (low, high) = weighted.table, answer.scale.limits
    if pairs.corrected is None:
        # The bounds that decide also allow for rare, unseen verdicts that lie far from the label.
        wary = stratified(replace(pairs.rows, gross_errors=True), answer.scale)
        ratios = [formulas.kappa(wary.table), formulas.shift(wary.table)]
        for name, wide in zip(("kappa", "bias"), wary.bounds(ratios, tails), strict=True):
            figures[name].low[1:] = np.minimum(figures[name].low, wide.low)[1:]
            figures[name].high[1:] = np.maximum(figures[name].high, wide.high)[1:]
    kappa, bias = figures["kappa"], figures["bias"]
    figures["mean_shift"] = Bounds(*(part * (high - low) for part in bias))
    judge, people = (
        float(table.margin(codes) @ answer.scale.values) for codes in (table.verdict, table.label)
    )
    fault = Message("checks.too_high" if bias.value > 0 else "checks.too_low")
    gated = [
        Gated(
            "kappa",
            kappa,
            Message("checks.weighted_kappa", error=1 - float(kappa.value)),
            Message("checks.poor_agreement"),
        ),
        Gated("bias", bias, Message("checks.mean_bias", judge=judge, people=people), fault),
    ]
    return Measurement(figures, gated, {answer.names[code]: one for code, one in by_class.items()}, weighted)


def unweighted(answer: AnswerType, table: Table) -> dict[str, float]:
    """Return the figures of the labelled rows as they stand, or none where the weights change nothing."""
    plain = replace(table, weights=table.count / table.count.sum())
    if np.allclose(plain.shares, table.shares, rtol=0, atol=1e-9):
        return {}
    with np.errstate(divide="ignore", invalid="ignore"):
        return {
            name: float(plain.weights @ one.numerator / (plain.weights @ one.denominator))
            for name, one in _ratios(answer, plain).items()
        }


def _figures(
    answer: AnswerType, pairs: Pairs, tails: Sequence[float]
) -> tuple[WeightedSample, dict[str, Bounds], dict[int, Bounds]]:
    """Return the post-stratified sample, its figures by name, and each class's bias by its code."""
    scale = answer.scale
    weighted = pairs.corrected or stratified(pairs.rows, scale)
    few = 2 < len(scale.values) <= MOST_CLASSES and not scale.continuous
    each_class = few or (_leading_class(answer) is None and not scale.ordered)
    codes = np.flatnonzero(scale.counted).tolist() if each_class else []
    ratios = _ratios(answer, weighted.table)
    found = weighted.bounds(
        [*ratios.values(), *(formulas.bias(weighted.table, code) for code in codes)], tails
    )
    figures = dict(zip(ratios, found, strict=False))
    for name in ("kappa", "alpha"):
        figures[name] = _above_chance(weighted, ratios[name], figures[name], tails)
    return weighted, figures, dict(zip(codes, found[len(ratios) :], strict=True))


def _above_chance(weighted: WeightedSample, ratio: Ratio, found: Bounds, tails: Sequence[float]) -> Bounds:
    """Bound a coefficient from below where a class is so rare that Fieller's method cannot.

    Doubt about the verdicts' shares can take a coefficient to zero, but only errors can take it below.
    """
    if not (found.low < 0).any() or not found.value > 0:
        return found
    strata = replace(weighted.strata, share_squares=0 * weighted.strata.share_squares)
    [known] = replace(weighted, strata=strata).bounds([ratio], tails)
    bounded = (found.low <= ratio.floor) | ((found.low < 0) & (known.low >= 0))
    return found._replace(low=np.where(bounded, np.minimum(known.low, 0), found.low))


def _leading_class(answer: AnswerType) -> int | None:
    """Return the class that sensitivity is of: the positive one, or the last of two."""
    codes = np.flatnonzero(answer.scale.counted)
    return int(codes[-1]) if not answer.positive and len(codes) <= 2 else answer.positive_code


def _ratios(answer: AnswerType, table: Table) -> dict[str, Ratio]:
    scale, leading = answer.scale, _leading_class(answer)
    ratios = {"kappa": formulas.kappa(table), "alpha": formulas.alpha(table)}
    if scale.ordered:
        ratios["bias"] = formulas.shift(table)
    elif leading is not None:
        ratios["bias"] = formulas.bias(table, leading)
    if leading is not None:
        for formula in (formulas.sensitivity, formulas.specificity, formulas.precision):
            ratios[formula.__name__] = formula(table, leading)
        ratios["human_rate"] = table.share_of(table.label == leading)
        ratios["judge_rate"] = table.share_of(table.verdict == leading)
    if not scale.continuous:
        ratios["agreement"] = formulas.agreement(table)
        ratios["baseline"] = table.share_of(table.label == table.margin(table.label).argmax())
    if not scale.ordered:
        ratios["ac1"] = formulas.ac1(table)
    return ratios
