"""The Rogan-Gladen correction (1978), for a sample that was selected on the human label (case-control).

Such a sample gives the judge's sensitivity and specificity, but not the prevalence. That comes from the pool:
prevalence = (judge's rate + specificity - 1) / (sensitivity + specificity - 1).
"""

from dataclasses import replace

import numpy as np

from judgekit.stats.agreement import Scale, Table
from judgekit.stats.dependence import Dependence, Members, multiway
from judgekit.stats.designs import Rows, WeightedSample
from judgekit.stats.engine import Ratio, Strata, Values


def selected_on_label(rows: Rows, scale: Scale) -> WeightedSample:
    """Weight a case-control sample. Both labels 0 and 1 must occur, and every row must have a verdict.

    The three independent samples are strata of equal weight: the negatives, the positives, and the unlabelled
    rows.
    """
    stratum = np.where(rows.label >= 0, rows.label, 2).astype(np.intp)
    cell, cell_stratum = 2 * stratum + rows.verdict, np.repeat(np.arange(3), 2)
    sizes = np.ones(len(cell)) if rows.count is None else rows.count
    counts = np.bincount(cell, sizes, 6).astype(float).reshape(3, 2)
    n = counts.sum(1, keepdims=True)
    mass, thirds = counts / n, np.full(3, 1 / 3)
    false_rate, true_rate, judge_rate = mass[:, 1]
    youden = true_rate - false_rate
    # The table times Youden's index, which is linear in each of the three rates, as Fieller's method needs.
    scaled = np.array([true_rate - judge_rate, judge_rate - false_rate])

    def lift_one(cells: Values) -> Values:
        values = cells.reshape(2, 2)
        means = (mass[:2] * values).sum(1)
        pull = np.outer([-means[1], means[0], means[1] - means[0]], [0, 1])
        lifted: Values = pull + np.vstack([scaled[:, None] * (values - means[:, None]), [0, 0]])
        return 3 * lifted.ravel()

    def lift(ratio: Ratio) -> Ratio:
        top, bottom = lift_one(ratio.numerator), lift_one(ratio.denominator)
        if np.ptp(ratio.denominator) > 0 and youden > 0:
            # Only a plain mean is linear once scaled. For κ and the like, Youden's index is held fixed.
            drift = lift_one(np.ones(4)) / youden - 1
            top, bottom = (part - drift * (part @ mass.ravel() / 3) for part in (top, bottom))
        return ratio._replace(numerator=top, denominator=bottom)

    squares = (counts / n**2).ravel()
    strata = Strata(cell_stratum, mass.ravel(), squares, thirds, np.zeros(3), np.arange(3))
    if rows.group is not None:
        # The design effect needs each counted row expanded into its items.
        each = np.repeat(np.arange(len(cell)), sizes.astype(np.intp))
        items = Members(stratum[each], 1 / n[stratum[each], 0] / 3, rows.group[each])
        known_shares = items._replace(weight=np.zeros(len(each)))
        dependence = Dependence(items, known_shares, cell[each], strata, None)
        ways = [(way[each], way[each]) for way in rows.crossing]
        strata = replace(strata, inflation=multiway(dependence, ways))
    rates = np.clip(scaled / youden, 1e-9, 1) if youden > 0 else np.full(2, np.nan)
    label, verdict = np.divmod(np.arange(4), 2)
    table = Table(label, verdict, (rates[:, None] * mass[:2]).ravel(), counts[:2].ravel(), scale)
    return WeightedSample(table, strata, lift)
