import pytest
from scipy.stats import fisher_exact

from judgekit.stats.exchangeable import StratumCounts, p_value


def test_one_stratum_is_fishers_exact_test():
    one_sided = fisher_exact([[3, 147], [0, 2800]], alternative="greater").pvalue
    assert p_value([StratumCounts(2950, 3, 150, 3)]) == pytest.approx(2 * one_sided)
    assert 2 * one_sided < 0.001


def test_strata_that_were_sampled_at_other_rates_raise_no_alarm():
    assert p_value([StratumCounts(100, 50, 80, 40), StratumCounts(1000, 0, 20, 0)]) == 1


def test_the_strata_add_their_evidence():
    assert p_value([StratumCounts(2, 1, 1, 1)] * 4) == pytest.approx(2 / 2**4)
