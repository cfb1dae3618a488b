import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

import judgekit
from judgekit import InputError
from simulations.compacting import compact

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def pool(size=4000, rate=0.8, error=0.08, seed=2):
    """A simulated pool with no labels yet, the labels that people would give, and a generator."""
    rng = np.random.default_rng(seed)
    truth = (rng.random(size) < rate) * 1
    return pd.DataFrame({"judge": truth ^ (rng.random(size) < error), "human": np.nan}), truth, rng


def label(frame, truth, rows):
    return frame.assign(human=np.where(rows, truth, frame["human"]))


def balanced(frame, n):
    return frame.groupby("judge").cumcount() < n


def width(one):
    return one.high - one.low


def test_a_sample_balanced_on_the_verdict_is_weighted_to_its_pool():
    frame, truth, _ = pool()
    frame = label(frame, truth, balanced(frame, 100))
    taken = frame.dropna()
    weights = taken["judge"].map(frame["judge"].value_counts())
    judge = judgekit.validate(frame).judges[0]
    assert judge.metrics["kappa"].value == pytest.approx(
        cohen_kappa_score(taken["human"], taken["judge"], sample_weight=weights)
    )
    assert judge.unweighted["kappa"] == pytest.approx(cohen_kappa_score(taken["human"], taken["judge"]))
    assert judgekit.estimate(frame).value == pytest.approx(np.average(taken["human"], weights=weights))


def test_a_table_labelled_in_full_is_still_uncertain():
    frame, truth, _ = pool(400, error=0)
    found = judgekit.estimate(frame.assign(human=truth))
    assert width(found) == pytest.approx(2 * 1.96 * np.sqrt(truth.var() / 400), rel=0.05)


def test_the_basis_names_the_judge_only_once_it_is_admitted():
    for error, basis in ((0.02, "judge corrected by labels"), (0.3, "labels alone")):
        frame, truth, _ = pool(error=error)
        found = judgekit.estimate(label(frame, truth, balanced(frame, 150)))
        assert found.basis == basis and found.low < 0.8 < found.high


def test_a_verdict_without_labels_could_hold_anything():
    frame, truth, _ = pool()
    frame = label(frame, truth, (frame["judge"] == 1) & balanced(frame, 300))
    assert width(judgekit.estimate(frame)) > (frame["judge"] == 0).mean()
    judge = judgekit.validate(frame).judges[0]
    assert judge.decision == "inconclusive" and "unchecked" in judge.summary


def test_labels_that_favour_one_topic_are_weighted_within_topics():
    (easy, first, rng), (hard, second, _) = pool(error=0.02), pool(error=0.4, seed=1)
    frame, truth = pd.concat([easy.assign(topic="easy"), hard.assign(topic="hard")]), np.append(first, second)
    result = judgekit.validate(label(frame, truth, rng.random(8000) < np.repeat([0.2, 0.03], 4000)))
    kappa = result.judges[0].metrics["kappa"]
    assert (
        kappa.low
        < cohen_kappa_score(truth, frame["judge"])
        < kappa.high
        < result.judges[0].unweighted["kappa"]
    )
    assert any('"topic"' in note for note in result.notes)


@pytest.mark.parametrize(
    "period",
    [
        np.repeat(["january", "february"], 2000),
        np.arange(4000) // 20,
        pd.date_range("2026-01-01", periods=4000, freq="h"),
        pd.date_range("2026-01-01", periods=4000, freq="h").astype(str),
    ],
    ids=["words", "numbers", "times", "times as text"],
)
def test_a_period_without_labels_does_not_inherit_an_admission(period):
    frame, truth, rng = pool(error=0.01)
    frame = label(frame, truth, (np.arange(4000) < 2000) & (rng.random(4000) < 0.3))
    assert judgekit.validate(frame).decision == "admitted"
    judge = judgekit.validate(frame.assign(period=period)).judges[0]
    assert judge.decision == "inconclusive" and '"period"' in judge.reasons[0]
    assert width(judgekit.estimate(frame.assign(period=period))) > 0.45


def test_random_labels_beside_ordinary_columns_raise_no_alarm():
    for seed in range(25):
        frame, truth, rng = pool(2000, seed=seed)
        taken = balanced(frame, 60)
        frame = label(frame, truth, taken)
        more = frame.assign(
            item_id=np.arange(2000),
            topic=rng.choice(list("abcdefghijkl"), 2000),
            length=rng.exponential(size=2000),
            visit=rng.integers(0, 200, 2000),
            annotator=np.where(taken, "ann", None),
            in_sample=taken,
        )
        assert judgekit.validate(more).judges == judgekit.validate(frame).judges


def test_whole_sessions_are_clustered_even_if_nobody_says_so():
    frame, truth, _ = pool()
    frame = label(frame, truth, np.arange(4000) < 300).assign(visit_id=np.arange(4000) // 20)
    assert judgekit.validate(frame).judges == judgekit.validate(frame, group="visit_id").judges
    assert judgekit.validate(frame).judges[0].groups == 15


def test_copies_within_a_group_add_no_certainty():
    frame, truth, _ = pool(300, error=0.2)
    once = frame.assign(human=truth, group=np.arange(300))
    alone, copied = (judgekit.validate(one, group="group").judges[0] for one in (once, pd.concat([once] * 8)))
    assert width(copied.metrics["kappa"]) == pytest.approx(width(alone.metrics["kappa"]), rel=0.05)
    assert alone.metrics["kappa"].low == pytest.approx(
        judgekit.validate(once).judges[0].metrics["kappa"].low, abs=0.005
    )


def test_one_group_admits_nobody():
    frame, truth, _ = pool(error=0.01)
    assert (
        judgekit.validate(frame.assign(human=truth, g="only"), group="g").judges[0].summary
        == "one group only"
    )


def test_a_sample_chosen_on_the_label_is_corrected_as_by_rogan_and_gladen():
    rows = (
        [(1, 1)] * 90 + [(1, 0)] * 10 + [(0, 0)] * 80 + [(0, 1)] * 20 + [(None, 1)] * 760 + [(None, 0)] * 240
    )
    frame = pd.DataFrame(rows, columns=["human", "judge"])
    assert judgekit.estimate(frame, selected_on="human").value == pytest.approx(
        (0.76 + 0.8 - 1) / (0.9 + 0.8 - 1)
    )
    metrics = judgekit.validate(frame, selected_on="human").judges[0].metrics
    expected = cohen_kappa_score([1, 1, 0, 0], [1, 0, 0, 1], sample_weight=[72, 8, 16, 4])
    assert [metrics[name].value for name in ("kappa", "sensitivity", "bias")] == pytest.approx(
        [expected, 0.9, -0.04]
    )
    with pytest.raises(InputError, match="unlabelled rows"):
        judgekit.validate(frame.dropna(), selected_on="human")


def test_a_judge_no_better_than_chance_corrects_nothing():
    rows = [(1, 1), (1, 0), (0, 1), (0, 0), (None, 1), (None, 0)] * 30
    found = judgekit.estimate(pd.DataFrame(rows, columns=["human", "judge"]), selected_on="human")
    assert (found.value, found.low, found.high, found.decision) == (None, 0, 1, "inconclusive")


def test_a_compact_frame_gives_the_same_results():
    frame, truth, rng = pool()
    frame = frame.assign(
        group=np.sort(rng.integers(0, 60, 4000)),
        kind=rng.choice(["a", "b", None], 4000),
        other=truth ^ (rng.random(4000) < 0.05),
        judge=frame["judge"].mask(rng.random(4000) < 0.02),
    )
    frame = judgekit.sample(frame, n=200, strata="kind", positive=1)
    frame = label(frame, truth, frame["jk_wave"].notna())
    small = compact(frame, ["judge", "group", "kind", "other"])
    assert len(small) < len(frame) / 3
    options = {"group": "group", "strata": "kind", "by": "kind", "signal": "other"}
    for verb in (judgekit.validate, judgekit.estimate):
        pd.testing.assert_frame_equal(
            verb(small, **options).to_frame(), verb(frame, **options).to_frame(), atol=1e-6
        )
    assert judgekit.estimate(small, **options).signal == ["other"]


def test_a_sample_drawn_for_one_judge_is_right_for_another():
    hits = []
    for seed in range(60):
        frame, truth, rng = pool(rate=0.9, seed=seed)
        frame = judgekit.sample(frame, n=200, positive=1, seed=seed)
        # The last fifth of the wave is still open.
        frame = label(frame, truth, frame["jk_wave"].notna() & (rng.random(4000) < 0.8))
        frame["revised"] = truth ^ (rng.random(4000) < 0.1)
        kappa = judgekit.validate(frame, judge="revised").judges[0].metrics["kappa"]
        true = cohen_kappa_score(truth, frame["revised"])
        hits.append((kappa.low <= true <= kappa.high, kappa.value - true))
    covered, error = np.mean(hits, 0)
    assert covered >= 0.88 and abs(error) < 0.03


def test_labels_picked_by_hand_before_the_draw_do_not_bias_it():
    frame, truth, _ = pool()
    frame = label(frame, truth, (frame["judge"] != truth) & (np.arange(4000) < 2000))
    frame = judgekit.sample(frame, n=200, positive=1)
    result = judgekit.validate(label(frame, truth, frame["jk_wave"].notna()))
    kappa = result.judges[0].metrics["kappa"]
    assert kappa.low < cohen_kappa_score(truth, frame["judge"]) < kappa.high


def test_relative_weights_count_within_the_verdict():
    frame = pd.DataFrame(
        {
            "judge": [1, 1, 0, 0, 1, 0],
            "human": [1, 0, 0, 0, None, None],
            "jk_wave": [1, 1, 1, 1, None, None],
            "jk_weight": [3, 1, 50, 50, None, None],
            "jk_count": [1, 1, 1, 1, 798, 198],
        }
    )
    assert judgekit.estimate(frame).value == pytest.approx(0.8 * 0.75)


def test_a_signal_narrows_the_estimate_only_where_it_helps():
    frame, truth, rng = pool(rate=0.5, error=0.35)
    frame = label(frame, truth, np.arange(4000) < 200)
    plain = judgekit.estimate(frame)
    helped = judgekit.estimate(frame.assign(score=truth + rng.normal(0, 0.3, 4000)))
    assert width(helped) < 0.7 * width(plain) and helped.low < truth.mean() < helped.high
    assert judgekit.estimate(frame.assign(score=rng.normal(size=4000))) == plain
    assert judgekit.estimate(frame.assign(judge_late=frame["human"]), judge="judge") == plain


def test_each_slice_is_corrected_with_its_own_labels():
    (low, first, rng), (high, second, _) = pool(rate=0.2, error=0.3), pool(rate=0.9, error=0.3)
    frame = pd.concat([low.assign(agent="a"), high.assign(agent="b")])
    a, b = judgekit.estimate(
        label(frame, np.append(first, second), rng.random(8000) < 0.05), by="agent"
    ).slices
    assert a.low < 0.2 < a.high < b.low < 0.9 < b.high


@pytest.mark.parametrize(
    ("column", "cells", "message"),
    [
        ("w", [1, -1, 1], "negative in data row 2"),
        ("w", [1, None, 1], "empty or negative"),
        ("w", [0, 0, 1], "zero on every"),
        ("jk_count", [1, 5, 5], "row of its own"),
        ("jk_wave", [1, 1.5, None], "whole number"),
    ],
)
def test_a_damaged_design_is_refused(column, cells, message):
    frame = pd.DataFrame({"human": [0, 1, None], "judge": [0, 1, 1], column: cells})
    with pytest.raises(InputError, match=message):
        judgekit.validate(frame, weight="w" if column == "w" else None)


def test_a_flawless_judge_is_admitted_although_one_session_is_far_longer_than_the_rest():
    group = np.repeat(np.arange(101), [600] + [24] * 100)
    verdict = np.where(np.random.default_rng(0).random(len(group)) < 0.6, "pass", "fail")
    frame, lows = pd.DataFrame({"judge": verdict, "session": group}), []
    for n in (400, 1000, 1600):
        frame = judgekit.sample(frame, n=n, group="session")
        frame["human"] = frame["judge"].where(frame["jk_wave"].notna())
        (judge,) = judgekit.validate(frame, group="session").judges
        assert judge.decision == "admitted"
        lows.append(judge.metrics["kappa"].low)
    assert lows == sorted(lows)
