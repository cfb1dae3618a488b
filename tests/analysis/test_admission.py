"""Intervals given the admission, and on pools that are hard for them. The truth is simulated."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import beta

import judgekit
from simulations import coverage
from simulations.admission import Scene, stopped
from simulations.labels import loop

LEANING = Scene("leaning", coverage.with_kappa(0.7, 0.75, 0.06))
AT_THE_LIMIT = Scene("never decided", coverage.with_kappa(0.5, 0.6))


def test_the_intervals_of_a_judge_that_leans_cover_among_the_runs_that_admit_it():
    runs = pd.DataFrame(stopped(LEANING, seed) for seed in range(70))
    admitted = runs[runs["admitted"]]
    assert len(admitted) >= 15
    assert admitted[["rate", "kappa", "bias", "slice", "compare"]].mean().min() >= 0.93


def test_the_earliest_admission_still_allows_for_a_bias_of_six_points():
    frame = pd.DataFrame({"judge": np.arange(3000) % 4 > 0}).astype(int)
    frame = loop(frame, frame["judge"], seed=0, positive=1)
    judge, rate = judgekit.validate(frame, positive=1).judges[0], judgekit.estimate(frame, positive=1)
    assert (judge.decision, judge.labels <= 80) == ("admitted", True)
    assert 0.06 <= judge.metrics["bias"].high <= 0.1 and judge.metrics["kappa"].low >= 0.6
    assert rate.low <= 0.75 - 0.06


@pytest.mark.parametrize("drawn", [False, True])
def test_a_fixed_sample_has_the_plain_interval(drawn):
    frame = pd.DataFrame({"human": [1] * 170 + [0] * 30, "judge": 1} | ({"jk_wave": 1} if drawn else {}))
    found = judgekit.validate(frame, positive=1).judges[0].metrics["precision"]
    assert [found.low, found.high] == pytest.approx(beta.ppf([0.025, 0.975], 170.5, 30.5), abs=0.002)


def test_a_last_wave_that_dwarfs_the_others_is_nearly_a_fixed_sample():
    frame, label = AT_THE_LIMIT.pool(np.random.default_rng(0), 20_000)
    frame["human"] = np.where(frame.index < 2400, label, np.nan)

    def width(first):
        waves = np.where(frame.index < first, 1, 2 * (frame.index < 2400))
        found = judgekit.estimate(frame.assign(jk_wave=waves), positive=1)
        return found.high - found.low

    assert width(2400) < width(24) < 1.2 * width(2400) < width(1200)


@pytest.mark.parametrize("kappa", [0.1, 0.95])
def test_a_decision_that_any_sample_would_give_leaves_the_interval_plain(kappa):
    frame, label = Scene("", coverage.with_kappa(0.5, kappa)).pool(np.random.default_rng(0))
    frame["human"] = np.where(frame.index < 600, label, np.nan)
    waves = np.where(frame.index < 600, 1 + frame.index // 200, 0)
    found, plain = (judgekit.estimate(one, positive=1) for one in (frame.assign(jk_wave=waves), frame))
    assert (found.low, found.high) == (plain.low, plain.high)


def test_the_labels_planned_for_a_width_allow_for_the_further_wave():
    frame, label = AT_THE_LIMIT.pool(np.random.default_rng(0), 20_000)
    frame = loop(frame, label, seed=0, waves=1, n=300, positive=1)
    more = judgekit.plan(frame, width=0.05, positive=1).forecasts[0].labels_for_width
    frame = judgekit.sample(frame, n=more, positive=1)
    found = judgekit.estimate(frame.assign(human=np.where(frame["jk_wave"] > 0, label, np.nan)), positive=1)
    assert found.high - found.low == pytest.approx(0.05, abs=0.004)


def flawless(failing):
    """Sixty sessions of unequal sizes, all labelled, with one failure in each of the first few."""
    session = np.repeat(np.arange(60), 4 + np.arange(60) % 8 * 6)
    verdict = np.where((np.diff(session, prepend=-1) > 0) & (session < failing), "fail", "pass")
    return pd.DataFrame({"session": session, "judge": verdict, "human": verdict})


@pytest.mark.parametrize(("failing", "least"), [(11, 0.2), (2, 0)])
def test_a_flawless_judge_with_few_failures_gets_a_bound_and_the_cause(failing, least):
    result = judgekit.validate(flawless(failing), group="session")
    judge, said = result.judges[0], " ".join(repr(result).split())
    assert least <= judge.metrics["kappa"].low < 0.6
    assert (judge.decision, judge.action) == ("inconclusive", "add_items")
    assert f'the {failing} items that people call "fail", in {failing} groups' in said
    assert "labels needed" not in said and "label about" not in said


@pytest.mark.parametrize("labels", [["pass"] * 40, ["pass", "fail"] * 8])
def test_a_pool_that_is_labelled_in_full_is_never_asked_for_labels(labels):
    result = judgekit.validate(pd.DataFrame({"human": labels, "judge": labels, "jk_wave": 1}))
    said = " ".join(repr(result).lower().split())
    assert not result and "add " in said
    assert not any(advice in said for advice in ("labels needed", "label about", "label items", "label more"))


def test_the_bias_covers_on_a_table_labelled_in_full_with_one_rare_label():
    shares = coverage.binary(0.97, 0.98, 0.75)
    drawn = np.random.default_rng(0).multinomial(200, shares.ravel(), 20_000).reshape(-1, 2, 2)
    counts, runs = np.unique(drawn, axis=0, return_counts=True)
    design = coverage.designs.tabulated(counts.sum(-1), counts)
    assert coverage.covers(design, coverage.truth(shares, coverage.BINARY))[1] @ runs / len(drawn) > 0.935


def test_kappa_covers_where_unequal_groups_are_labelled_in_full():
    [(_, covered)] = coverage.sessions(1600, 300, [(0.5, 0.03, 0.3, 60)])
    assert covered[0] > 0.93
