import numpy as np
import pandas as pd
import pytest

import judgekit
from judgekit.frames.sampling import allocate, draw
from judgekit.stats import planning
from judgekit.stats.spending import ADMIT, ADMIT_BIAS, REJECT
from simulations.compacting import compact
from simulations.labels import POOR, Judge, look, loop, pool_of

OPTIONS = {"judge": "judge", "human": "human", "positive": 1}


def pool(rate=0.9, kappa=0.8, items=4000):
    frame, truth = pool_of(Judge(rate, rate, kappa).table, items)
    return frame.assign(item_id=[f"i{row}" for row in range(len(frame))]), truth


def labelled(frame, truth):
    return frame.assign(human=np.where(frame["jk_wave"] > 0, truth, np.nan))


def ids(frame):
    return set(frame.loc[frame["jk_wave"] > 0, "item_id"])


def test_it_marks_exactly_n_rows_of_a_copy():
    frame, _ = pool()
    before = frame.copy()
    drawn = judgekit.sample(frame, n=60, **OPTIONS)
    pd.testing.assert_frame_equal(frame, before)
    pd.testing.assert_frame_equal(drawn[frame.columns], before)
    assert drawn["jk_wave"].value_counts().to_dict() == {1: 60}
    assert drawn["jk_stratum"].tolist() == frame["judge"].astype(str).tolist()
    assert drawn["jk_dev"].sum() == drawn.loc[drawn["jk_wave"] == 1, "jk_dev"].sum() == 15


def test_the_draw_follows_the_seed_and_the_ids_but_not_the_order_of_rows_or_the_format(tmp_path):
    frame, _ = pool()
    frame["item_id"] = np.arange(len(frame))
    first = judgekit.sample(frame, n=50)
    shuffled = judgekit.sample(frame.sample(frac=1, random_state=1).reset_index(drop=True), n=50)
    pd.testing.assert_frame_equal(shuffled.sort_values("item_id", ignore_index=True), first)
    frame.to_csv(tmp_path / "pool.csv", index=False)
    assert set(map(int, ids(judgekit.sample(tmp_path / "pool.csv", n=50)))) == ids(first)
    assert len(ids(judgekit.sample(frame, n=50, seed=1)) & ids(first)) < 10


@pytest.mark.parametrize("item_id", [list("abcdefghij"), ["same"] * 10, [None] * 10])
def test_every_row_of_a_stratum_is_as_likely_to_be_drawn(item_id):
    frame = pd.DataFrame({"judge": "yes", "item_id": item_id})
    times = sum(judgekit.sample(frame, n=3, seed=seed)["jk_wave"].notna() for seed in range(150))
    assert ((times - 45) ** 2 / (45 * 0.7)).sum() < 28  # χ² with 9 degrees of freedom, at 0.1%


def test_rare_and_missing_verdicts_are_drawn():
    frame = pd.DataFrame({"judge": ["yes"] * 9650 + ["no"] * 300 + [None] * 50})
    drawn = {one.name: one.drawn for one in allocate(frame, n=100).strata}
    assert drawn["(no verdict)"] == 2
    assert 10 <= drawn["no"] <= 30


def test_a_small_stratum_is_exhausted_and_then_the_pool():
    frame, truth = pool(items=60)
    frame = labelled(judgekit.sample(frame, n=50), truth)
    assert frame.loc[frame["judge"] == 0, "jk_wave"].notna().all()
    last = draw(frame, n=50)
    assert (last.n, last.reason) == (10, "that is all that is left")
    assert "every row is drawn" in draw(last.frame, n=1).reason


def test_labels_steer_the_draw_to_where_the_judge_errs():
    frame = pd.DataFrame({"judge": [0, 1] * 2000, "topic": np.repeat(["easy", "hard"], 2000)})
    wrong = (frame["topic"] == "hard") & (np.arange(4000) % 5 < 2)
    done = loop(frame, frame["judge"] ^ wrong, 0, 4, 100, strata="topic")
    assert (done.loc[done["jk_wave"] > 0, "topic"] == "hard").mean() > 0.6
    assert judgekit.validate(done).judges[0].metrics["agreement"].value == pytest.approx(0.8, abs=0.04)


@pytest.mark.parametrize(("judge", "decision"), [(POOR, "rejected"), (Judge(0.9, 0.9, 0.95), "admitted")])
def test_nothing_is_drawn_once_the_gate_has_decided_unless_a_size_is_stated(judge, decision):
    done = loop(*pool_of(judge.table, 4000), 0, **OPTIONS)
    assert judgekit.validate(done, **OPTIONS).decision == decision
    assert judgekit.sample(done, **OPTIONS).attrs["jk_draw"] == f'Nothing was drawn: "judge" is {decision}.'
    assert draw(done, n=7, **OPTIONS).n == 7


def test_the_plan_ends_for_a_judge_at_the_limit():
    done = loop(*pool(0.5, 0.6), 0, **OPTIONS)
    assert done["human"].count() <= judgekit.plan(done).budget
    assert "more labels are unlikely to decide" in draw(done, **OPTIONS).reason


def test_no_labels_are_asked_for_where_missing_verdicts_bar_the_judge():
    frame, truth = pool(0.5, 1.0)
    frame["judge"] = frame["judge"].where(frame.index % 5 > 0)
    assert "too many missing verdicts" in draw(loop(frame, truth, 0)).reason


def test_an_open_wave_is_reported_and_finished_first_and_skips_close_it():
    frame, truth = pool()
    frame = labelled(judgekit.sample(frame, n=40), truth)
    rest = frame.index[frame["jk_wave"] == 1][-4:]
    frame.loc[rest, "human"] = np.nan
    assert "4 of the 40 rows drawn are still to be labelled" in str(draw(frame))
    assert "4 of earlier waves" in str(draw(frame, n=10))
    frame["jk_skip"] = frame.index.isin(rest)
    after = draw(frame)
    assert (after.wave, after.open, after.skipped) == (2, 0, 4)
    assert after.n > 0


def test_rows_with_a_label_are_never_drawn():
    frame, truth = pool(items=200)
    frame["human"] = np.where(frame.index % 2, truth, np.nan)
    drawn = judgekit.sample(frame, n=500)
    assert (drawn["jk_wave"].isna() == frame["human"].notna()).all()


def test_strata_of_earlier_waves_are_never_merged_and_added_rows_get_their_own():
    frame, truth = pool()
    frame["topic"] = np.where(frame.index % 2, "a", "b")
    first = labelled(judgekit.sample(frame, n=40, strata="topic"), truth)
    assert judgekit.sample(first, n=10)["jk_stratum"].tolist() == first["jk_stratum"].tolist()
    grown = pd.concat([first, frame.assign(item_id="new" + frame["item_id"])], ignore_index=True)
    second = draw(grown, n=40)
    assert sum(one.drawn for one in second.strata if "added later" in one.name) > 30


def test_a_compact_table_gets_the_same_allocation_but_cannot_be_drawn_from():
    frame, truth = pool()
    frame = labelled(judgekit.sample(frame, n=40), truth)
    small = compact(frame, ["judge"])
    assert allocate(small).strata == draw(frame).strata
    with pytest.raises(judgekit.InputError, match="jk_count"):
        judgekit.sample(small)


def test_new_rows_get_a_weight_beside_reused_labels():
    frame, truth = pool()
    frame = labelled(judgekit.sample(frame, n=40), truth)
    frame["jk_weight"] = frame["jk_wave"] * np.where(frame["judge"], 3.0, 5.0)
    frame = labelled(judgekit.sample(frame, n=40), truth)
    assert frame[frame["jk_wave"] == 2].groupby("judge")["jk_weight"].mean().tolist() == [5, 3]
    assert judgekit.validate(frame).judges[0].n == 80


@pytest.mark.parametrize("others", [1, 6])
def test_several_judges_are_sampled_until_each_is_decided(others):
    frame, truth = pool(0.5, 0.96)
    rng = np.random.default_rng(0)
    frame = frame.assign(**{f"judge_{i}": truth ^ (rng.random(len(truth)) < 0.4) for i in range(others)})
    found = judgekit.validate(loop(frame, truth, 0)).judges
    assert [one.decision for one in found] == ["admitted"] + ["rejected"] * others


def test_a_signal_makes_strata_only_where_the_labels_show_that_it_helps():
    frame, truth = pool(0.5, 0.6)
    noise = np.random.default_rng(0).normal(size=len(truth))
    frame = labelled(judgekit.sample(frame.assign(noise=noise, hint=3 * truth + noise), n=200), truth)
    assert allocate(frame, n=50, signal="noise") == allocate(frame, n=50)
    drawn = {one.name: one.drawn for one in allocate(frame, n=50, signal="hint").strata}
    assert len(drawn) == 6
    assert sorted(drawn.values())[-2] > 15  # the doubted third of each verdict


@pytest.mark.parametrize(
    ("scale", "values"), [("nominal", 4), ("nominal", 40), ("ordinal", 5), ("interval", 101)]
)
def test_a_good_judge_is_admitted_on_every_scale(scale, values):
    rng = np.random.default_rng(0)
    truth = rng.integers(0, values, 3000)
    frame = pd.DataFrame(
        {"judge": np.where(rng.random(3000) < 0.03, (truth + 1).clip(max=values - 1), truth)}
    )
    done = loop(frame, truth, 0, scale=scale)
    assert judgekit.validate(done, scale=scale).decision == "admitted"
    assert done["human"].count() < 200


@pytest.mark.parametrize(
    ("scale", "verdict", "label"), [("acceptance", "a piece", "accept"), ("set", "x\ny", "y\nx")]
)
def test_steps_without_classes_are_drawn_uniformly_until_admitted(scale, verdict, label):
    frame = pd.DataFrame({"judge": [verdict] * 500})
    while (wave := draw(frame, scale=scale)).n:
        frame = wave.frame.assign(human=pd.Series(label, frame.index).where(wave.frame["jk_wave"] > 0))
    assert wave.reason.endswith("is admitted")
    assert len(wave.strata) == 1


def test_the_simulation_sees_what_validate_sees():
    frame, truth = pool()
    for seed in range(8):
        done = loop(frame, truth, seed, 2, 90, **OPTIONS)
        counts = pd.crosstab(done["judge"], done["human"]).to_numpy()[None]
        times = np.array([[180], [90]]) / planning.horizon([0.1, 0.9])
        needed = np.array([one.threshold(*times) for one in (ADMIT, REJECT, ADMIT_BIAS)])
        z = look([400, 3600], counts, needed)[0, 0]
        kappa = judgekit.validate(done, **OPTIONS).judges[0].metrics["kappa"]
        assert z / needed[0, 0] == pytest.approx(
            (kappa.value - 0.6) / (kappa.value - kappa.gate_low), rel=1e-3
        )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n": 0}, "n is 0"),
        ({"n": 2.5}, "n is 2.5"),
        ({"seed": -1}, "seed is -1"),
        ({"tried": -1}, "tried is -1"),
        ({"strata": "topik"}, 'no column "topik"'),
        ({"id": "key"}, 'no column "key"'),
        ({"strata": "item_id"}, "over 10,000 strata"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(judgekit.InputError, match=message):
        judgekit.sample(pool(items=12_000)[0], **options)


def test_a_mistyped_option_is_not_ignored():
    with pytest.raises(TypeError, match="stratum"):
        judgekit.sample(pool()[0], stratum="judge")


def test_a_real_over_credulous_judge_is_rejected_on_a_few_dozen_labels(data):
    table = pd.read_csv(data / "labels" / "realmistake.csv")
    frame = table[["judge_gpt_4_0613_p1"]]
    while (wave := draw(frame)).n:
        frame = wave.frame.assign(human=table["human"].where(wave.frame["jk_wave"] > 0))
    assert judgekit.validate(frame).decision == "rejected"
    assert frame["human"].count() < 100


def test_an_excluded_verdict_leaves_labels_to_show_over_credulity():
    verdicts = ["supported"] * 1500 + ["unsupported"] * 15 + ["not_checkable"] * 770
    frame = judgekit.sample(pd.DataFrame({"judge": verdicts}), n=100, exclude="not_checkable")
    assert (frame.loc[frame["jk_wave"].notna(), "judge"] == "supported").sum() >= 25
