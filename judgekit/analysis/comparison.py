"""Several judges: their ranks, and the paired differences between them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from judgekit.analysis.decision import BEST_FIRST, Interval, rounded
from judgekit.analysis.results import Comparison, JudgeResult
from judgekit.analysis.sample import Sample
from judgekit.stats import agreement
from judgekit.stats.designs import FEW
from judgekit.stats.engine import TAIL

_ALL_PAIRS = 6  # with more judges, only the best is compared with each other one


def ranked(judges: list[JudgeResult], by: str) -> list[JudgeResult]:
    """Set each judge's rank, by its decision and then by the figure `by`. The list keeps its order."""

    def standing(judge: JudgeResult) -> tuple[int, float, str]:
        value = judge.metrics[by].value
        return BEST_FIRST.index(judge.status), 2 if value is None else -value, judge.name

    for place, judge in enumerate(sorted(judges, key=standing), 1):
        judge.rank = place
    return judges


def differences(sample: Sample, judges: Sequence[JudgeResult]) -> list[Comparison]:
    """Compare the judges' κ pair by pair, the best first, with a Bonferroni correction for all pairs."""
    pairs = list(combinations([one.name for one in sorted(judges, key=lambda one: one.rank)], 2))
    if sample.design.selected_on_human:
        return []
    shown = pairs if len(judges) <= _ALL_PAIRS else pairs[: len(judges) - 1]
    return list(filter(None, (_difference(sample, *pair, len(pairs)) for pair in shown)))


def _difference(sample: Sample, first: str, second: str, pairs: int) -> Comparison | None:
    """Estimate the difference in κ from each row's influence on the one, less its influence on the other."""
    both, scale = sample.judged(first) & sample.judged(second), sample.answer.scale
    n = int(np.count_nonzero(both & sample.counted))
    if not n:
        return None
    # Both are weighted by the first judge's strata, so that they are compared on one pool.
    verdicts = {name: sample.verdicts[name] for name in (first, second)}
    part = replace(sample, verdicts=verdicts, signals={}, slices={}, raters={}).only(np.flatnonzero(both))
    taken = part.label >= 0
    weights, influence = part.weights(first)[taken], np.zeros(len(taken))
    for sign, verdict in zip((1, -1), part.verdicts.values(), strict=True):
        kappa = agreement.kappa(
            agreement.Table(part.label[taken], verdict[taken], weights, np.ones(len(weights)), scale)
        )
        chance = weights @ kappa.denominator
        if not chance > 1e-12:
            return None
        value = weights @ kappa.numerator / chance
        influence[taken] += sign * (value + (kappa.numerator - value * kappa.denominator) / chance)
    # Two judges that have not differed yet still may: one error more or less moves κ by 1 / chance.
    centre = weights @ influence[taken] / weights.sum()
    steps = max(min(len(scale.values), FEW) - 1, 1) if scale.ordered else 1
    possible = [(centre + side / chance / steps**2, 1) for side in (-1, 1)]
    tail = sample.tail(first)
    tails = (tail, min(tail, TAIL / pairs))
    bounds = part.ratio(first, influence, np.ones(len(taken)), (-2, 2), possible, tails)
    (low, wide_low), (high, wide_high) = bounds.low, bounds.high
    wide = (wide_low, wide_high) if tails[1] < TAIL else ()
    difference = Interval(*map(rounded, (bounds.value, low, high, *wide)))
    return Comparison(
        first=first, second=second, n=n, difference=difference, clear=bool(wide_low > 0 or wide_high < 0)
    )
