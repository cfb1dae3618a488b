import numpy as np
import pytest
from scipy.signal import fftconvolve
from scipy.special import ndtr

from judgekit.stats.spending import ADMIT, ADMIT_BIAS, REJECT, Boundary, InterimAnalysis, levels
from simulations.labels import (
    AT_BIAS,
    AT_KAPPA,
    POOR,
    UNIFORM,
    Judge,
    beyond_the_plan,
    every,
    rough_look,
    simulate,
)


def test_a_fixed_table_is_judged_by_plain_bounds_shared_among_the_judges_tried():
    assert levels(None) == (0.025, 0.025, 0.025)
    assert levels(None, 5) == (0.005, 0.025, 0.005)


def test_waves_that_nobody_has_begun_are_not_looks():
    assert InterimAnalysis.of([30, 40, 50], [30, 40, 0], 14) == InterimAnalysis(70, 70, 30, 14)


def test_one_large_wave_costs_little_more_than_a_fixed_table():
    assert 0.018 < levels(InterimAnalysis(300, 300, 0, 14)).admit < 0.025


def test_a_look_grows_stricter_with_each_label_that_is_still_open():
    found = [levels(InterimAnalysis(answered, 200, 100, 14)).admit for answered in (200, 199, 190, 170)]
    assert found == sorted(set(found), reverse=True)


def test_overwhelming_evidence_can_decide_early_in_a_huge_wave():
    assert levels(InterimAnalysis(100, 10_000, 0, 14)).reject > ndtr(-5)


@pytest.mark.parametrize("boundary", [ADMIT, ADMIT_BIAS, REJECT])
def test_no_choice_of_wave_sizes_beats_the_boundary(boundary):
    """Backward induction finds the sizes that give a Brownian score its best chance to cross."""
    times = np.r_[0, np.arange(0.5, 15, 0.5), np.geomspace(15, 500, 20)]
    score, best = np.arange(-25, 75, 0.1), {}
    for i in reversed(range(len(times))):
        best[i] = np.zeros_like(score)
        edges = boundary.threshold(times[i + 1 :], times[i]) * np.sqrt(times[i + 1 :])
        for j, edge in enumerate(edges, i + 1):
            spread = np.sqrt(times[j] - times[i])
            kernel = np.exp(-((np.arange(-900, 901) * 0.1 / spread) ** 2) / 2)
            later = fftconvolve(
                best[j] * np.clip((edge - score) / 0.1 + 0.5, 0, 1), kernel / kernel.sum(), "same"
            )
            best[i] = np.maximum(best[i], ndtr((score - edge) / spread) + later)
    assert 0.008 < np.interp(0, score, best[0]) <= 0.025


@pytest.mark.parametrize(
    ("judge", "sizes", "wave"),
    [(AT_KAPPA[8], beyond_the_plan, 0), (AT_BIAS[4], every(100), 0), (AT_BIAS[3], every(100), 300)],
    ids=["past the plan", "stated sizes", "in the middle of waves"],
)
def test_a_judge_at_a_limit_is_seldom_admitted(judge, sizes, wave):
    runs = 5000
    admitted = simulate(judge, runs, sizes, wave=wave, see=rough_look).admitted.mean()
    assert admitted < 0.025 + 2 * (0.025 / runs) ** 0.5


def test_a_sound_judge_is_admitted_on_far_fewer_labels_than_a_uniform_sample_takes():
    found = {
        labels: simulate(Judge(rate, rate, 0.8), 800, see=rough_look) for rate, labels in UNIFORM.items()
    }
    savings = [labels / runs.labels.mean() for labels, runs in found.items()]
    assert min(savings) > 1
    assert np.prod(savings) ** (1 / 3) > 1.7
    assert all(runs.admitted.mean() > 0.9 for runs in found.values())


def test_the_over_credulous_judge_is_rejected_within_35_labels_on_average():
    runs = simulate(POOR, 1000)
    assert runs.rejected.mean() > 0.99
    assert runs.labels.mean() < 35


@pytest.mark.parametrize("boundary", [ADMIT, ADMIT_BIAS])
def test_the_look_that_ends_a_pool_spends_nearly_all_the_error_and_no_more(boundary):
    times = np.array([1.4, 3.0, 5.5, 9.0])
    before = np.r_[0, times[:-1]]
    steps = np.random.default_rng(0).standard_normal((400_000, 4)) * np.sqrt(times - before)
    critical = np.r_[boundary.threshold(times, before)[:-1], boundary.last(times)]
    crossed = (steps.cumsum(1) / np.sqrt(times) > critical).any(1).mean()
    assert 0.016 < crossed <= 0.025


def test_a_study_begun_under_the_first_releases_boundary_cannot_cross_that_one_alone():
    """So changing the boundary half way gives no further chance of a false admission."""
    released = Boundary((1.7, 1.1, 0.6, 0.3, 0.1), (0.04, 0.88, 0.055, 0.018, 0.007), 0.88)
    times = np.geomspace(0.5, 500, 60)
    for boundary in (ADMIT, ADMIT_BIAS):
        for before in (0, 0.7 * times):
            assert (boundary.threshold(times, before) <= released.threshold(times, before) + 1e-6).all()
