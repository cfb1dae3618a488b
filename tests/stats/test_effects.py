import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats

from judgekit.stats import clustered, effects
from simulations import downstream

RNG = np.random.default_rng(0)
X, Y, SIDE = RNG.integers(0, 6, 80) * 1.0, RNG.integers(0, 4, 80) * 1.0, (RNG.random(80) < 0.4) * 1.0
TERMS, EVEN = np.c_[X, SIDE, np.ones(80)], np.full(80, 1 / 80)


def test_values_equal_those_of_scipy_and_statsmodels():
    assert clustered.spearman(X, Y).value == pytest.approx(stats.spearmanr(X, Y).statistic)
    assert clustered.cliffs_delta(Y, SIDE).value == pytest.approx(
        np.sign(Y[SIDE > 0, None] - Y[SIDE == 0]).mean()
    )
    for ours, y, model in ((effects.linear, Y, sm.OLS), (effects.logistic, (Y > 1) * 1.0, sm.Logit)):
        fit, theirs = ours(TERMS, y, EVEN), model(y, TERMS).fit(cov_type="HC0", disp=0)
        assert fit.value == pytest.approx(theirs.params)
        assert np.linalg.norm(fit.influence / 80, axis=0) == pytest.approx(theirs.bse)


@pytest.mark.parametrize("statistic", [effects.spearman, effects.cliffs_delta, effects.difference])
def test_influence_is_the_derivative_in_a_rows_weight(statistic):
    fit = statistic(SIDE, Y, EVEN)
    moved = [statistic(SIDE, Y, EVEN + 1e-7 * (row - EVEN)).value for row in np.eye(80)]
    assert (moved - fit.value) / 1e-7 == pytest.approx(fit.influence, abs=1e-4)


def test_a_mean_of_equal_groups_has_nearly_the_t_interval_of_their_means():
    means = Y.reshape(20, 4).mean(1)
    low, high = stats.ttest_1samp(means, 0).confidence_interval()
    found = clustered.mean(Y, np.arange(80) // 4)
    assert found.high - found.low == pytest.approx((high - low) * (20 / 19) ** 0.5)


def test_degenerate_input_has_a_defined_answer():
    assert np.isnan(clustered.mean([np.nan]).value)
    assert np.isnan(clustered.mean([1, 2], ["a", "a"]).low)
    assert np.isnan(clustered.spearman([1, 1, 1], [1, 2, 3]).value)
    assert np.isnan(clustered.cliffs_delta([1, 2], [True, True]).value)
    assert np.isnan(effects.logistic(TERMS, SIDE, EVEN).value).all()
    assert 0.8 < clustered.mean([1] * 30, limits=(0, 1)).low < 0.95


@pytest.mark.parametrize("errors", [(0.02, 0.25), (0.01, 0.01)])
def test_intervals_cover_the_truth(errors):
    found = downstream.coverage(downstream.Case("quick", errors=errors, rows=800, labels=150, groups=30), 150)
    assert min(found.values()) >= 0.90
    assert 0.94 <= np.mean(list(found.values())) <= 0.99
