"""Coverage of the downstream intervals on simulated rows.

Each truth is the plain figure on the true labels of a million such rows.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri
from scipy.stats import mannwhitneyu, spearmanr
from sklearn.linear_model import LinearRegression, LogisticRegression

from judgekit.stats import clustered, effects
from judgekit.stats.corrected import Judged, corrected


@dataclass(frozen=True)
class Case:
    name: str
    rate: float = 0.5
    errors: tuple[float, float] = (0.08, 0.10)  # on the two sides of the comparison
    labels: int = 200
    groups: int = 0
    side: float = 0.5
    rows: int = 2000


def world(rng, case, rows, groups):
    """Rows with a side, a covariate, a true label, two later outcomes and a verdict."""
    group = np.sort(rng.choice(groups, rows, p=rng.dirichlet([3] * groups))) if groups else np.arange(rows)

    def noise():
        return 0.3**0.5 * rng.normal(size=groups or rows)[group] + 0.7**0.5 * rng.normal(size=rows)

    side = (rng.random(groups or rows)[group] < case.side) * 1.0
    x = noise()
    label = ((0.4 * x + 0.5 * (side - case.side) + noise()) / 1.1 < ndtri(case.rate)) * 1.0
    later = label + 0.5 * x + noise()
    wrong = ndtr(noise()) < np.where(side > 0, *case.errors)
    return group, side, x, label, later, (later > 0.8) * 1.0, np.where(wrong, 1 - label, label)


def delta(values, first):
    return (
        2 * mannwhitneyu(values[first > 0], values[first == 0]).statistic / first.sum() / (1 - first).sum()
        - 1
    )


def truths(case):
    _, side, x, label, later, event, _ = world(np.random.default_rng(0), case, 10**6, 0)
    logit = LogisticRegression(C=np.inf, solver="newton-cholesky")
    return {
        "difference": label[side > 0].mean() - label[side == 0].mean(),
        "δ, judged sides": delta(later, label),
        "ρ": spearmanr(x, label).statistic,
        "linear, outcome": LinearRegression().fit(np.c_[x, side], label).coef_[0],
        "linear, predictor": LinearRegression().fit(np.c_[label, x], later).coef_[0],
        "logistic, outcome": logit.fit(np.c_[x, side], label).coef_[0, 0],
        "logistic, predictor": logit.fit(np.c_[label, x], event).coef_[0, 0],
        "plain rate": label.mean(),
        "plain mean": later.mean(),
        "plain difference": later[side > 0].mean() - later[side == 0].mean(),
        "plain δ": delta(later, side),
        "plain ρ": spearmanr(x, later).statistic,
    }


def intervals(rng, case):
    group, side, x, label, later, event, verdict = world(rng, case, case.rows, case.groups)
    weight, sizes = np.zeros(case.rows), np.bincount(verdict.astype(int), minlength=2)
    for one, size in enumerate(sizes):
        n = min(size, round(case.labels * size**0.5 / (sizes**0.5).sum()))
        weight[rng.choice(np.flatnonzero(verdict == one), n, replace=False)] = size / max(n, 1)
    pool = Judged(np.where(weight > 0, label, np.nan), verdict, weight, group, possible=np.array([0.0, 1.0]))
    ones = np.ones(case.rows)
    terms, rest = np.c_[x, side, ones], np.c_[x, ones]
    statistics = {
        "difference": lambda at, y, w: effects.difference(side[at], y, w),
        "δ, judged sides": lambda at, y, w: effects.cliffs_delta(y, later[at], w),
        "ρ": lambda at, y, w: effects.spearman(x[at], y, w),
        "linear, outcome": lambda at, y, w: effects.linear(terms[at], y, w),
        "linear, predictor": lambda at, y, w: effects.linear(np.c_[y, rest[at]], later[at], w),
        "logistic, outcome": lambda at, y, w: effects.logistic(terms[at], y, w),
        "logistic, predictor": lambda at, y, w: effects.logistic(np.c_[y, rest[at]], event[at], w),
    }
    few = rng.choice(case.rows, case.labels, replace=False)
    return {name: corrected(statistic, pool)[0] for name, statistic in statistics.items()} | {
        "plain rate": clustered.mean(label[few], group[few], limits=(0, 1)),
        "plain mean": clustered.mean(later[few], group[few]),
        "plain difference": clustered.difference(later[few], side[few], group[few]),
        "plain δ": clustered.cliffs_delta(later[few], side[few], group[few]),
        "plain ρ": clustered.spearman(x[few], later[few], group[few]),
    }


def coverage(case, runs):
    """The share of runs whose interval holds the truth. An undefined interval counts as a miss."""
    truth, rng = truths(case), np.random.default_rng(1)
    found = [intervals(rng, case) for _ in range(runs)]
    return {
        name: np.mean([run[name].low <= value <= run[name].high for run in found])
        for name, value in truth.items()
    }
