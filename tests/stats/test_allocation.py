import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from judgekit.stats.agreement import Scale
from judgekit.stats.allocation import apportion, neyman

BINARY = Scale(np.arange(2.0))
STRATUM = st.tuples(st.floats(1e-6, 1), st.integers(0, 500), st.integers(0, 10**6), st.integers(0, 3))


@given(st.lists(STRATUM, min_size=1, max_size=30), st.integers(1, 5000), st.floats(0, 0.999))
def test_a_wave_has_exactly_its_size_or_all_that_is_left(strata, n, start):
    weights, held, left, verdict = np.array(strata, float).T
    drawn = apportion(np.array(n), weights / weights.sum(), held, left, verdict.astype(int), np.array(start))
    assert drawn.sum() == min(n, left.sum())
    assert ((drawn >= 0) & (drawn <= left)).all()


def test_strata_too_small_for_a_whole_label_are_drawn_in_proportion():
    left, starts = np.array([10.0, 30, 960]), np.arange(1000) / 1000
    drawn = apportion(np.full(1000, 20), left / 1000, np.zeros((1000, 3)), left, np.zeros(3, int), starts)
    assert drawn.mean(0) == pytest.approx([0.2, 0.6, 19.2], abs=0.01)


def test_a_wave_makes_up_for_what_earlier_ones_left_short():
    drawn = apportion(
        np.array(30), np.full(2, 0.5), np.array([40.0, 20]), np.full(2, 99.0), np.arange(2), np.array(0.5)
    )
    assert drawn.tolist() == [5, 25]


def test_many_labels_lead_to_neymans_allocation_for_the_rate():
    counts = 1e6 * np.array([[[0.5, 0.5], [0, 0]], [[0, 0], [0.01, 0.99]]])
    expected = np.array([0.1 * 0.5, 0.9 * np.sqrt(0.01 * 0.99)])
    assert neyman(np.diag([0.1, 0.9]), counts, BINARY, None) == pytest.approx(
        expected / expected.sum(), rel=0.01
    )
