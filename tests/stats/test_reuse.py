import numpy as np
import pytest

from judgekit.stats.reuse import Round, weights


def stratified_round(rng, stratum, free, sizes):
    picks = [
        rng.choice(np.flatnonzero(free & (stratum == at)), n, replace=False) for at, n in enumerate(sizes)
    ]
    rows, left = np.concatenate(picks), np.bincount(stratum[free]).astype(float)
    free[rows] = False
    return rows, Round(left, stratum[rows], rng.random(len(rows)) < 0.75, np.ones(len(rows), bool))


def test_two_rounds_on_different_strata_estimate_the_pools_mean_without_bias():
    """The first round nearly empties the rare stratum, where the two plain estimates would disagree most."""
    rng = np.random.default_rng(0)
    value = rng.random(400) < 0.2
    first, second = ((value ^ (rng.random(400) < error)).astype(int) for error in (0.03, 0.3))
    estimates = []
    for _ in range(2000):
        free = np.ones(400, bool)
        drawn = [stratified_round(rng, first, free, (20, 60)), stratified_round(rng, second, free, (30, 30))]
        shares = weights([one for _, one in drawn])
        estimates.append(sum(share @ value[rows] for share, (rows, _) in zip(shares, drawn, strict=True)))
    assert np.mean(estimates) == pytest.approx(value.mean(), abs=3 * np.std(estimates) / 2000**0.5)


def test_a_round_that_misses_a_stratum_gives_no_weight():
    strata, present = np.array([0, 0, 1]), np.ones(3, bool)
    assert not weights([Round(np.array([50.0, 50.0]), strata, strata == 0, present)])[0].any()
    assert weights([Round(np.array([50.0, 50.0]), strata, present, present)])[0].tolist() == [0.25, 0.25, 0.5]
