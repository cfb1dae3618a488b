"""`sample` and `plan` for a difference between systems."""

import json

import numpy as np
import pandas as pd
import pytest

import judgekit
from judgekit import InputError
from simulations.comparing import in_waves, labelled, simulated
from tests.commands import invoke

ASKED = {"compare": "system", "pair": "prompt", "difference": 0.1}


def pool(prompts=800, rates=(0.7, 0.6), seed=0, **population):
    return simulated(rates, 0.6, **population).pool(prompts, np.random.default_rng(seed)).assign(human=np.nan)


def drawn(frame):
    return frame[frame["jk_wave"].notna()]


def test_both_answers_to_a_prompt_are_drawn_in_an_order_that_hides_the_system():
    rows = drawn(judgekit.sample(pool(), n=400, **ASKED)).sort_values("jk_order")
    prompts = rows["prompt"].to_numpy().reshape(200, 2)
    assert (prompts[:, 0] == prompts[:, 1]).all()
    assert 0.4 < (rows["system"].iloc[::2] == "A").mean() < 0.6
    assert not rows["jk_stratum"].str.contains("A|B").any()


def test_identical_answers_are_not_drawn():
    rows = drawn(judgekit.sample(pool(identical=0.5), n=200, **ASKED))
    assert len(rows) == 200 and rows["output"].is_unique


def test_systems_that_always_answer_alike_need_no_label():
    frame = pool()
    frame = frame.assign(output=frame["prompt"], judge=frame["prompt"] % 2)
    assert judgekit.sample(frame, **ASKED)["jk_wave"].isna().all()


def test_a_baselines_labels_are_kept_and_only_the_other_system_is_drawn():
    frame = in_waves(pool(rates=(0.7, 0.5)), 0, ["A"], difference=0.1)
    assert set(drawn(frame)["system"]) == {"B"}
    result = judgekit.compare(frame, baseline="A")
    assert result.systems[0].value == pytest.approx(frame["truth"][:800].mean())
    assert result.decision == "worse"


def test_no_wave_is_drawn_while_one_is_open():
    first = judgekit.sample(pool(), **ASKED)
    assert judgekit.sample(first)["jk_wave"].equals(first["jk_wave"])


def test_a_large_difference_stops_the_waves_early():
    frame = pool(rates=(0.8, 0.4))
    done = in_waves(frame, 0, difference=0.05)
    assert len(drawn(done)) < judgekit.plan(frame, **ASKED | {"difference": 0.05}).budget / 3
    assert judgekit.plan(done).next_wave == 0 and judgekit.compare(done).terms[0].low > 0


def test_compare_plan_and_sample_agree_on_the_next_wave():
    frame = labelled(judgekit.sample(pool(), **ASKED | {"difference": 0.08}))
    size = (judgekit.sample(frame)["jk_wave"] == 2).sum()
    assert judgekit.compare(frame).next_wave == judgekit.plan(frame).next_wave == size > 0


def test_plan_says_when_the_pool_cannot_answer():
    small = judgekit.plan(pool(200), **ASKED | {"difference": 0.03})
    # One z test on these 200 prompts would show 2.8 standard errors. Repeated looks cost a little more.
    error = np.subtract(*pool(200)["truth"].to_numpy().reshape(2, -1)).std() / 200**0.5
    assert 2.8 * error < small.smallest_difference < 3.5 * error
    assert not small.answerable and "cannot answer" in str(small)
    assert max(small.budget, *(one.high for one in small.forecasts)) <= 400
    assert judgekit.plan(pool(200), **ASKED | {"difference": 0.03}, fixed_set=True).answerable


def test_a_wave_needs_a_difference_or_a_size():
    with pytest.raises(InputError, match="difference"):
        judgekit.sample(pool(), compare="system")


def test_a_table_without_a_judge_is_compared_on_its_labels():
    frame = pool(rates=(0.8, 0.4)).drop(columns="judge")
    with pytest.raises(InputError, match="what the labels will be"):
        judgekit.sample(frame, **ASKED)
    result = judgekit.compare(in_waves(frame, 0, difference=0.1, labels=[0, 1]), baseline="A")
    assert (result.decision, result.judge) == ("worse", None)


def test_a_file_carries_its_question_from_wave_to_decision(tmp_path):
    frame, file = pool(rates=(0.7, 0.75)), tmp_path / "outputs.csv"
    frame.drop(columns="human").to_csv(file, index=False)
    options = ["--compare", "system", "--baseline", "A", "--margin", "0.08"]
    while json.loads(invoke("sample", file, *options, "--json").stdout)["drawn"]:
        labelled(pd.read_csv(file)).to_csv(file, index=False)
        options = []
    done = invoke("compare", file, "--json")
    assert (done.exit_code, json.loads(done.stdout)["margin"]) == (0, 0.08)


def test_the_waves_find_the_difference_and_their_last_interval_covers():
    planned, terms, labels = judgekit.plan(pool(), **ASKED).forecasts[0], [], []
    for seed in range(40):
        frame = in_waves(pool(seed=seed), seed, difference=0.1)
        terms.append(judgekit.compare(frame).terms[0])
        labels.append(len(drawn(frame)))
    assert np.mean([term.low > 0 for term in terms]) >= 0.7
    assert np.mean([term.low <= 0.1 <= term.high for term in terms]) >= 0.9
    assert np.mean([planned.low <= one <= planned.high for one in labels]) >= 0.65


def test_a_pool_that_is_all_labelled_asks_for_prompts_and_not_for_waves():
    frame = labelled(judgekit.sample(pool(prompts=40, rates=(0.7, 0.7)), n=80, **ASKED))
    assert "add prompts" in judgekit.plan(frame).reason


def test_a_judge_near_its_limit_still_gets_a_wave_of_the_identical_answers():
    frame = in_waves(pool(600, (0.55, 0.55), identical=0.3, flattery=0), 0, difference=0.1)
    same = frame.duplicated(["prompt", "output"], keep=False)
    assert frame["human"][same].isna().all()
    due = judgekit.plan(frame, compare="none").next_wave
    after = labelled(judgekit.sample(frame, compare="none"))
    assert after["human"].count() - frame["human"].count() == due
    assert after["human"][same].count() >= 10
    assert all(one.value is not None for one in judgekit.compare(after).systems)


@pytest.mark.parametrize("verb", [judgekit.plan, judgekit.sample])
def test_matches_that_are_drawn_for_as_answers_are_told_the_way_to_an_arena(verb):
    frame = pd.DataFrame({"model_a": [*"XY"] * 30, "model_b": [*"YX"] * 30, "judge": ["A", "B", "tie"] * 20})
    with pytest.raises(InputError, match="For an arena, draw with a plain"):
        verb(frame, compare="model_a", difference=0.1)
