import numpy as np
import pytest
from scipy.optimize import brentq
from statsmodels.stats.proportion import proportion_confint

from judgekit.stats import agreement, designs
from simulations import coverage


def jeffreys(k, n, tail=0.025):
    low, high = proportion_confint(k, n, 2 * tail, method="jeffreys")
    return np.where(k == 0, 0, low), np.where(k == n, 1, high)


@pytest.mark.parametrize("k", [0, 1, 7, 20])
def test_one_stratum_gives_the_jeffreys_interval(k):
    design = designs.tabulated([1e12], [[20 - k, k]])
    [found] = design.bounds([agreement.rate(design.table, 1)])
    assert (found.low[0], found.high[0]) == pytest.approx(np.array(jeffreys(k, 20)), abs=1e-6)


@pytest.mark.parametrize("tail", [0.025, 1e-4])
@pytest.mark.parametrize(("rare", "k"), [(0.5, (3, 190)), (0.03, (12, 200)), (0.03, (20, 197))])
def test_kappas_bound_is_where_the_mover_bound_of_its_contrast_is_zero(rare, k, tail):
    w, n = np.array([rare, 1 - rare]), np.array([60, 200])
    q, (low, high) = k / n, jeffreys(np.array(k), n, tail)

    def contrast(kappa):
        slopes = 2 * w.prod() * np.array([-1, 1]) - kappa * (w[0] - w[1]) * w
        margins = slopes * (q - np.where(slopes > 0, low, high))
        return slopes @ q - kappa * w[1] - np.sqrt(margins @ margins)

    design = designs.tabulated(w * 1e12, np.stack([n - k, k], -1))
    [found] = design.bounds([agreement.kappa(design.table)], [tail])
    assert found.low[0] == pytest.approx(brentq(contrast, -0.01, found.value), abs=1e-5)


def test_counts_and_rows_give_the_same_bounds():
    counts, pool = np.array([[9, 2, 0], [1, 14, 3], [0, 0, 0]]), np.array([300, 600, 8])
    verdict, label = np.repeat(np.indices((3, 3)).reshape(2, -1), counts.ravel(), 1)
    rest = np.repeat(np.arange(3), pool - counts.sum(1))
    rows = designs.Rows(np.append(label, rest * 0 - 1), np.append(verdict, rest))
    both = (
        designs.tabulated(pool, counts),
        designs.stratified(rows, agreement.Scale(np.arange(3.0))),
    )
    first, second = (np.hstack(one.bounds([agreement.kappa(one.table)])[0]) for one in both)
    assert first == pytest.approx(second)


@pytest.mark.parametrize(("n", "worst"), [(50, 0.90), (200, 0.93)])
def test_intervals_cover_on_forty_pools(n, worst):
    found = np.array([row for _, row in coverage.grid(n, 0)])
    assert found.min() >= worst
    assert np.abs(found.mean(0) - 0.95).max() <= 0.01


@pytest.mark.parametrize(
    ("section", "runs"),
    [
        ("classes", 100),
        ("whole", 50),
        ("strata", 40),
        ("ordinal", 30),
        ("clusters", 60),
        ("chosen_on_label", 150),
    ],
)
def test_intervals_cover_under_other_designs(section, runs):
    found = np.mean([row for _, row in coverage.SECTIONS[section](200, runs)], 0)
    assert found.min() > 0.92 and found.max() < 0.985


@pytest.mark.parametrize("rate", [0.5, 0.97])
def test_the_best_of_48_judges_at_the_limit_is_seldom_admitted(rate):
    shares = coverage.with_kappa(rate, 0.6)
    assert 0.01 < coverage.admitted(shares, 400, 1) <= 0.025
    assert 48 * coverage.admitted(shares, 400, 48) <= 0.05
