"""`compare`: each system's rate or mean, their differences and ranks, and the decision against a baseline."""

from collections.abc import Mapping, Sequence
from typing import get_args

import numpy as np

from judgekit.analysis.contrasts import Contrasts
from judgekit.analysis.decision import rounded
from judgekit.analysis.inference import LEAST, resting_on
from judgekit.analysis.nonresponse import without_open_wave
from judgekit.analysis.question import Question, Systems
from judgekit.analysis.results import Finding, JudgeResult, Ranking, SliceEstimate, SystemEstimate, Term
from judgekit.analysis.sample import Sample
from judgekit.messages import Message
from judgekit.stats.clustered import Effect
from judgekit.stats.contrasts import Estimator, Outcome
from judgekit.stats.engine import Mask, Values
from judgekit.stats.simultaneous import rank_intervals

# Systems agree on other prompts than those on which they differ, so labels there say nothing of identical
# answers. With a larger share of those unlabelled, a system has bounds and no value.
_GUESSED = 0.05


def compare(
    sample: Sample, systems: Systems, question: Question, judge: JudgeResult | None, of: object = None
) -> Ranking:
    """Compare the systems on the rate of the label `of`, or on the mean, whatever the judge is worth."""
    name = None if judge is None else judge.name
    found, notes = Contrasts(sample, systems, question, name, of), list(sample.notes)
    finished = without_open_wave(sample)
    if finished is not None:
        # Until a wave is nearly done, its open rows cost more width than its labels gain.
        earlier = Contrasts(finished, systems, question, name, of)
        if _width(earlier) < _width(found):
            found = earlier
            notes.append(Message("notes.finished_waves", labels=sample.labels - finished.labels))
    estimates, terms = [], []
    for at, system in enumerate(found.names):
        one = found.mean(at)
        value, low, high = map(rounded, one.effect)
        if _unlabelled_identical(found)[found.estimator.rows[at]].mean() > _GUESSED:
            value = None
        estimates.append(
            SystemEstimate(name=system, value=value, low=low, high=high, n=one.labels, items=one.items)
        )
    for (first, second), one in found.differences.items():
        between = f"{found.names[first]} - {found.names[second]}"
        delta = (
            one.effect
            if len(found.possible) == 2 and found.wanted is not None
            else _cliffs_delta(found, first, second)
        )
        for statistic, effect in (("difference", one.effect), ("cliffs_delta", delta)):
            value, low, high = map(rounded, effect)
            terms.append(Term(statistic, between, value, low, high, one.labels, one.items))
    effects = {pair: one.effect for pair, one in found.differences.items()}
    decision = ranked(
        estimates, effects, found.baseline, question.margin, lower_is_better=found.lower_is_better
    )
    return Ranking(
        terms=terms,
        of=None if found.wanted is None else sample.answer.names[found.wanted],
        **resting_on(judge),
        design=sample.design.description,
        notes=[*notes, *_notes(found, terms)],
        systems=estimates,
        by=systems.column,
        pair=systems.pair or None,
        fixed_set=found.fixed_set,
        lower_is_better=found.lower_is_better,
        baseline=None if found.baseline is None else found.names[found.baseline],
        margin=question.margin,
        decision=decision,
    )


def as_slices(result: Ranking) -> list[SliceEstimate]:
    """Return the systems' figures for `estimate` to give, unless they are not those of all their answers."""
    if any(note.code in ("compare.no_partner", "compare.uneven_repeats") for note in result.notes):
        return []
    shared = ("name", "value", "low", "high", "n", "items")
    return [
        SliceEstimate(column=result.by, **{key: getattr(one, key) for key in shared})
        for one in result.systems
    ]


def ranked(
    systems: Sequence[SystemEstimate],
    differences: Mapping[tuple[int, int], Effect],
    baseline: int | None = None,
    margin: float | None = None,
    *,
    lower_is_better: bool = False,
) -> Finding | None:
    """Set each system's ranks and decision from simultaneous differences, and return the worst decision."""
    ahead = np.full((len(systems), len(systems)), np.nan)  # the least by which a row is better than a column
    for (first, second), effect in differences.items():
        ahead[first, second], ahead[second, first] = effect.low, -effect.high
    ahead = (ahead.T if lower_is_better else ahead).round(12)
    for at, (one, best, worst) in enumerate(zip(systems, *rank_intervals(ahead), strict=True)):
        one.rank_low, one.rank_high = int(best), int(worst)
        if baseline is not None and at != baseline:
            one.decision = finding(ahead[at, baseline], -ahead[baseline, at], margin)
    return max((one.decision for one in systems if one.decision), key=get_args(Finding).index, default=None)


def finding(low: float, high: float, margin: float | None) -> Finding:
    """Decide from the bounds of a system's lead over the baseline. Worse is by more than the margin."""
    if low > 0:
        return "better"
    if low >= -(margin or 0):
        return "not_worse"
    return "worse" if high < -(margin or 0) else "inconclusive"


def _unlabelled_identical(found: Contrasts) -> Mask:
    return (found.estimator.unknown[found.answers.output] > 0.5) & found.identical[found.rows]


def _width(found: Contrasts) -> float:
    widths = [one.effect.high - one.effect.low for one in found.differences.values()]
    return float(np.nan_to_num(widths, nan=1e300).sum())


def _cliffs_delta(found: Contrasts, first: int, second: int) -> Effect:
    """Estimate Cliff's δ as a difference in mean placements: each grade's mid-rank among the other's.

    Identical answers cancel only on one scale, so where there are some, both take the pooled mid-ranks.
    """
    answers, outcome, tested = found.answers, found.outcome, found.differences[first, second]
    sides = found.estimator.common(first, second)
    weight = answers.weight * answers.size * found.estimator.balance * outcome.counted
    if not all(weight[rows].any() for rows in sides) or np.isnan(tested.effect.low):
        return Effect(np.nan, np.nan, np.nan)
    grade = outcome.label / np.maximum(outcome.counted, 1e-9)
    rows = np.concatenate(sides)
    side = np.repeat([0, 1], [*map(len, sides)])

    def among(at: int, grades: Values) -> Values:
        own = sides[at][weight[sides[at]] > 0]
        own = own[np.argsort(grade[own])]
        below = np.append(0, weight[own].cumsum()) / weight[own].sum()
        ranks = sum(below[np.searchsorted(grade[own], grades, end)] for end in ("left", "right")) / 2
        return np.where(np.isnan(grades), np.nan, ranks)

    pooled = sum(map(len, found.at_stake(sides))) < len(rows)

    def placed(grades: Values) -> Values:
        ranks = among(0, grades), among(1, grades)
        return ranks[0] + ranks[1] if pooled else 2 * np.where(side == 0, ranks[1], ranks[0])

    label = placed(grade[rows]) * outcome.counted[rows]
    places = Outcome(
        label, outcome.counted[rows], placed(outcome.verdict[rows]), np.linspace(0, 2, len(found.possible))
    )
    contrast = Estimator(answers.only(rows, side), places, fixed_set=found.fixed_set).difference(0, 1)
    # Placements among each other count δ twice, so its plug-in estimate is taken off: a one-step estimator.
    plain = 0 if pooled else np.average(2 * among(1, grade[sides[0]]) - 1, weights=weight[sides[0]])
    return contrast._replace(value=contrast.value - plain, limits=(-1, 1)).bounds(tested.tail)


def _notes(found: Contrasts, terms: Sequence[Term]) -> list[Message]:
    sample, systems, answers = found.sample, found.systems, found.answers
    labels = np.bincount(answers.system, answers.weight > 0)
    short = np.bincount(answers.system, (answers.weight == 0) & ~found.identical[found.rows]) > 0
    counts = {
        "compare.no_system": np.count_nonzero(systems.of.codes < 0),
        "compare.no_partner": 0
        if answers.prompt is None
        else np.count_nonzero((systems.of.codes >= 0) & ~found.compared),
        "notes.skips_at_worst": sample.skipped,
        "notes.open_rows": int(sample.unsettled.sum()) - sample.skipped,
        "notes.unchecked": np.count_nonzero(sample.unchecked & found.compared),
    }
    notes = [Message(code, items=int(items)) for code, items in counts.items() if items]
    if found.identical.any():
        unlabelled = _unlabelled_identical(found)
        prompts = len(np.unique(systems.prompts[found.identical]))
        notes.append(Message("compare.identical", prompts=prompts, unlabelled=bool(unlabelled.any())))
    if few := [name for at, name in enumerate(found.names) if labels[at] < LEAST and short[at]]:
        notes.append(Message("compare.few_labels", names=few, least=LEAST))
    if sample.design.unreached is not None:
        notes.append(Message("notes.unreached", where=sample.design.unreached_where))
    own = np.bincount(answers.system)
    if any(one.items < own[[*pair]].sum() for pair, one in found.differences.items()):
        notes.append(Message("compare.other_prompts"))
    if dropped := sorted({found.names[system] for system, _ in found.dropped}):
        notes.append(Message("compare.dropped", names=dropped))
    if (found.estimator.balance < 1).any():
        notes.append(Message("compare.uneven_repeats"))
    if found.question.fixed_set and not found.fixed_set:
        notes.append(Message("compare.no_pool"))
    if any(term.value is not None and term.low is None for term in terms):
        notes.append(Message("notes.one_cluster", columns=sample.design.grouped_by))
    return notes
