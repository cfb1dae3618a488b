"""Columns of scores against people's labels: AUROC, calibration, and a threshold that is tested honestly."""

from dataclasses import replace

import numpy as np

from judgekit.analysis.policy import Policy
from judgekit.errors import InputError
from judgekit.frames import columns, comparison
from judgekit.frames.assessment import assess
from judgekit.frames.coding import MISSING
from judgekit.frames.columns import Names
from judgekit.frames.design import Labelled, figure, interval
from judgekit.frames.results import Interval, JudgeResult, Score, ScoreBin
from judgekit.gate.decision import UNDEFINED
from judgekit.stats import scores
from judgekit.stats.designs import crossed
from judgekit.stats.engine import TAIL, Values
from judgekit.stats.imbalance import Mask

_BINS = 5
_CHOOSING = 1 / 3  # of the labels choose the threshold, and the others test it


def assess_scores(
    sample: Labelled,
    names: Names,
    judges: list[JudgeResult],
    policy: Policy,
    tried: int,
    seed: int,
    holds: list[str],
) -> tuple[list[Score], list[JudgeResult]]:
    """Each score; and the judges, which are the scores at their thresholds where the table has no others."""
    frame = sample.coded.frame
    wanted = list(dict.fromkeys(columns.column(frame, name) for name in columns.as_list(names)))
    if sample.selected_on_human:
        raise InputError("--score needs labels that were drawn at random. Leave out --selected-on human.")
    found = [_assess(sample, name, policy, tried + len(judges) + len(wanted), seed, holds) for name in wanted]
    if not judges:
        few = "no threshold can be set: that takes more labels, of both kinds, and scores that differ"
        judges = [
            one.at_threshold
            or JudgeResult(
                name=one.name,
                n=one.n,
                decision="inconclusive",
                reasons=[few],
                holds=[few],
                metrics={"kappa": UNDEFINED, "bias": UNDEFINED},
                items=sample.items(),
                labels=one.n,
            )
            for one in found
        ]
        comparison.rank(judges, "kappa")
    return found, judges


def _assess(whole: Labelled, name: str, policy: Policy, tried: int, seed: int, holds: list[str]) -> Score:
    """A higher score stands for the positive label. `tried` counts this score too."""
    coded = whole.coded
    if coded.positive is None:
        columns.refuse(
            coded.frame,
            f'which label does a high "{name}" stand for? Name it with --positive. '
            "To compare the numbers with people's grades, give the column as --judge, with --scale interval.",
        )
    score = columns.numbers(coded.frame, name)
    # The labels may have been drawn by the first judge's verdicts, so the score is weighted as that judge is.
    sample, judge = whole.reached(), next(iter(coded.judges), None)
    own = sample.own(score)
    used = (sample.label >= 0) & sample.scale.counted[np.maximum(sample.label, 0)] & ~np.isnan(own)
    if not used.any():
        columns.refuse(
            coded.frame, f'no row has both a label and a score in "{name}". Score the labelled items.'
        )
    positive = (sample.label == coded.positive) * 1.0
    weights = sample.weights(judge)
    found = scores.auroc(own[used], positive[used], weights[used], sample.clusters()[used])
    result = Score(name=str(name), n=int(used.sum()), metrics={"auroc": Interval(*map(figure, found))})
    if np.nanmin(score) >= 0 and np.nanmax(score) <= 1:
        _calibrate(result, sample, judge, np.nan_to_num(own), positive, used, weights)

    choosing = _choosing(sample, own, used, seed)
    if choosing.any() and (used & ~choosing).any():
        result.threshold = scores.threshold(
            own[choosing], positive[choosing], weights[choosing], policy.max_bias
        )
    if result.threshold is not None:
        spent = np.zeros(len(score), bool)
        spent[sample.own(np.arange(len(score)))[choosing]] = True
        cut = _as_judge(whole, judge, f"{name} ≥ {result.threshold}", score - result.threshold, spent)
        result.chosen_on = int(choosing.sum())
        result.at_threshold = assess(cut, next(iter(cut.coded.judges)), policy, tried, holds=holds)
    return result


def _calibrate(
    result: Score,
    sample: Labelled,
    judge: str | None,
    score: Values,
    positive: Values,
    used: Mask,
    weights: Values,
) -> None:
    errors = used * (score - positive) ** 2
    worst = np.maximum(score, 1 - score)[used].max() ** 2
    brier = sample.ratio(judge, errors, used.astype(float), limits=(0, 1), possible=[(0, 1), (worst, 1)])
    place = np.minimum((score * _BINS).astype(int), _BINS - 1)
    gaps = np.zeros(3)
    for at in np.unique(place[used]):
        inside = (used & (place == at)) * 1.0
        mean = weights @ (inside * score) / (weights @ inside)
        tails = (TAIL, TAIL / _BINS)
        rate = sample.ratio(
            judge, inside * positive, inside, limits=(0, 1), possible=[(0, 1), (1, 1)], tails=tails
        )
        result.calibration.append(
            ScoreBin(
                float(at / _BINS),
                float((at + 1) / _BINS),
                int(inside.sum()),
                round(float(mean), 12),
                interval(rate),
            )
        )
        # Bounds that hold for all bins at once bound the sum of their gaps too.
        below, above = rate.low[1] - mean, rate.high[1] - mean
        share = weights @ inside / (weights @ used)
        gaps += share * np.array([abs(rate.value - mean), max(below, -above, 0), max(-below, above)])
    result.metrics |= {"brier": interval(brier), "calibration_error": Interval(*map(figure, gaps))}


def _choosing(sample: Labelled, score: Values, used: Mask, seed: int) -> Mask:
    """A random part of the labelled rows, in whole groups, whatever the order of the rows."""
    rows = np.flatnonzero(used)
    rows = rows[np.lexsort((sample.label[rows], score[rows]))]
    alone = len(used) + np.arange(len(rows))
    group = alone if sample.group is None else np.where(sample.group[rows] >= 0, sample.group[rows], alone)
    names, unit = np.unique(group, return_inverse=True)
    chosen = np.zeros(len(used), bool)
    chosen[rows] = np.random.default_rng(abs(seed)).permutation(len(names))[unit] < round(
        len(names) * _CHOOSING
    )
    return chosen


def _as_judge(sample: Labelled, drawn_by: str | None, name: str, margin: Values, spent: Mask) -> Labelled:
    """The sample with the cut score as its judge, and without the labels that chose the cut."""
    coded = sample.coded
    assert coded.positive is not None
    others = [one for at, one in enumerate(coded.labels) if at != coded.positive and at not in coded.excluded]
    recode = np.array(
        [2 if at in coded.excluded else at == coded.positive for at in range(len(coded.labels))], int
    )
    label = np.where(
        spent, MISSING, np.where(sample.label >= 0, recode[np.maximum(sample.label, 0)], sample.label)
    )
    names = (
        others[0] if len(others) == 1 else "other",
        coded.labels[coded.positive],
        *["excluded"][: len(coded.excluded)],
    )
    binary = replace(
        coded,
        scale="nominal",
        labels=names,
        values=np.arange(len(names), dtype=float),
        positive=1,
        excluded=(2,)[: len(coded.excluded)],
        judges={name: np.where(np.isnan(margin), MISSING, margin >= 0).astype(np.int32)},
    )
    stratum = sample.stratum if drawn_by is None else crossed(sample.stratum, sample.bands(drawn_by))
    wave = None if sample.wave is None else np.where(spent, 0, sample.wave)
    return replace(sample, coded=binary, label=label, stratum=stratum, wave=wave, signal=())
