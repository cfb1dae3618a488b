"""The critical values of repeated looks and of several systems, against simulation and scipy."""

import numpy as np
import pytest
from scipy.stats import norm, studentized_range

from judgekit.stats import group_sequential
from judgekit.stats.simultaneous import tukey_tail


def crossed(times, drift=0.0):
    """The share of Brownian paths that cross a critical value."""
    steps = np.diff(times, prepend=0)
    paths = np.random.default_rng(0).normal(drift * steps, np.sqrt(steps), (200_000, len(times))).cumsum(1)
    return (paths / np.sqrt(times) > group_sequential.critical_values(times, 0.025)).any(1).mean()


@pytest.mark.parametrize("times", [[0.5, 1], [0.02, 0.1, 0.11, 0.9, 1.2], np.arange(1, 21) / 20])
def test_looks_of_any_size_spend_the_error_by_the_plans_end(times):
    assert crossed(times) == pytest.approx(0.025, abs=0.0015)


def test_looks_past_the_plan_stay_under_three_percent():
    assert 0.026 < crossed([0.3, 0.6, 1, 1.5, 2, 3, 5, 10, 30]) < 0.03


def test_the_plan_has_its_power():
    assert 0.8 < crossed(group_sequential.remaining(0), group_sequential.planned_drift(0.025)) < 0.83


@pytest.mark.parametrize("systems", [2, 3, 6, 50])
def test_the_tail_for_all_pairs_is_that_of_the_studentized_range(systems):
    expected = studentized_range.ppf(0.95, systems, np.inf) / np.sqrt(2)
    assert norm.isf(tukey_tail(systems)) == pytest.approx(expected, abs=0.002)
