"""`compare` on systems: the figures, the pairing, the decision, and the command."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_rel

import judgekit
from judgekit import InputError
from simulations.comparing import covered, labelled, simulated
from tests.commands import invoke


def table(prompts=400, rates=(0.7, 0.55), **population):
    """Systems A, B… on the same prompts, with every answer labelled."""
    pool = simulated(rates, 0.6, **population).pool(prompts, np.random.default_rng(0))
    return pool.rename(columns={"truth": "human"})


def labels_of(frame, system):
    return frame.loc[frame["system"] == system, "human"].to_numpy(float)


def paired_as(ahead, behind, prompts=400):
    """B passes on `ahead` prompts where A fails, and the reverse on `behind`. Both pass on the others."""
    a, b = np.ones((2, prompts), int)
    a[:ahead], b[ahead : ahead + behind] = 0, 0
    return pd.DataFrame(
        {"prompt": [*range(prompts)] * 2, "system": np.repeat(["A", "B"], prompts), "human": [*a, *b]}
    )


def codes(result):
    return {note.code for note in result.notes}


def test_with_every_answer_labelled_it_is_the_paired_t_interval():
    frame = table()
    a, b = labels_of(frame, "A"), labels_of(frame, "B")
    result = judgekit.compare(frame, "system", pair="prompt")
    assert [one.value for one in result.systems] == pytest.approx([a.mean(), b.mean()])
    assert (result.terms[0].low, result.terms[0].high) == pytest.approx(
        ttest_rel(a, b).confidence_interval(), abs=0.002
    )
    assert [(one.rank_low, one.rank_high) for one in result.systems] == [(1, 1), (2, 2)]


def test_the_prompts_are_found_and_the_rows_order_does_not_matter():
    frame = table()
    frame["human"] = frame["human"].where(frame["prompt"].sample(frac=1, random_state=0).to_numpy() % 3 == 0)
    found = judgekit.compare(frame.sample(frac=1, random_state=1))
    named = judgekit.compare(frame, "system", pair="prompt")
    assert found.pair == "prompt" and "compare.paired_by" in codes(found)
    assert found.terms[0].low == pytest.approx(named.terms[0].low)
    assert judgekit.compare(frame, pair="none").pair is None


def test_a_fixed_set_that_is_all_labelled_is_known_exactly():
    result = judgekit.compare(paired_as(12, 8), fixed_set=True)
    term = result.terms[0]
    assert (term.low, term.value, term.high) == pytest.approx((-0.01,) * 3)
    assert "these prompts alone" in " ".join(str(result).split())


def test_a_sample_without_a_failure_still_allows_for_some():
    term = judgekit.compare(paired_as(0, 0, 200), positive=1).terms[0]
    # Clopper and Pearson's bound on the share of prompts on which the systems differ.
    assert term.high == -term.low == pytest.approx(1 - 0.025 ** (1 / 200), rel=0.06)


def test_a_judge_that_flatters_the_worse_system_is_corrected_and_named():
    frame = table(1500, (0.7, 0.5))
    frame["judge"] = frame["judge"].where(frame["system"] == "A", 1)
    truth = labels_of(frame, "A").mean() - labels_of(frame, "B").mean()
    drawn = judgekit.sample(frame.assign(truth=frame["human"], human=np.nan), n=500, compare="system")
    result = judgekit.compare(labelled(drawn), baseline="A")
    assert result.terms[0].low < truth < result.terms[0].high
    assert (result.decision, result.basis, result.judge_decision) == ("worse", "labels alone", "rejected")
    assert "Basis: labels alone" in str(result)


@pytest.mark.parametrize(
    ("ahead", "behind", "options", "decision", "status"),
    [
        (50, 5, [], "better", 0),
        (5, 50, [], "worse", 3),
        (5, 50, ["--lower-is-better"], "better", 0),
        (50, 5, ["--of", "0"], "better", 0),
        (10, 10, [], "inconclusive", 4),
        (10, 10, ["--margin", "0.05"], "not_worse", 0),
        (5, 50, ["--margin", "0.11"], "inconclusive", 4),
        (5, 50, ["--margin", "0.02"], "worse", 3),
    ],
)
def test_the_decision_against_a_baseline_sets_the_exit_status(
    tmp_path, ahead, behind, options, decision, status
):
    paired_as(ahead, behind).to_csv(file := tmp_path / "outputs.csv", index=False)
    done = invoke(
        "compare", file, "--by", "system", "--pair", "prompt", "--baseline", "A", *options, "--json"
    )
    assert (json.loads(done.stdout)["decision"], done.exit_code) == (decision, status)


def test_the_command_prints_what_python_returns(tmp_path):
    table().to_csv(file := tmp_path / "outputs.csv", index=False)
    done = invoke("compare", file, "--json")
    found = json.loads(done.stdout)
    assert (found["decision"], done.exit_code) == (None, 0)
    assert found["terms"] == judgekit.compare(file).to_dict()["terms"]
    assert (found["terms"][0]["statistic"], found["terms"][0]["name"]) == ("difference", "A - B")
    assert {"name", "value", "low", "high", "rank_low", "rank_high"} <= set(found["systems"][0])


def test_one_worse_system_decides_for_all():
    result = judgekit.compare(table(rates=(0.6, 0.85, 0.35)), baseline="A")
    assert [one.decision for one in result.systems] == [None, "better", "worse"]
    assert result.decision == "worse" and not result


def test_identical_answers_cancel_without_a_label():
    frame = table(identical=0.5)
    truth = labels_of(frame, "A").mean() - labels_of(frame, "B").mean()
    frame["human"] = frame["human"].mask(frame.duplicated(["prompt", "output"], keep=False))
    term = judgekit.compare(frame, fixed_set=True).terms[0]
    assert (term.low, term.value, term.high) == pytest.approx((truth,) * 3)


def test_a_system_has_bounds_and_no_value_while_its_identical_answers_lack_labels():
    frame = table(identical=0.5)
    same = frame.duplicated(["prompt", "output"], keep=False)
    result = judgekit.compare(frame.assign(human=frame["human"].mask(same)), fixed_set=True)
    for one in result.systems:
        own = frame["system"] == one.name
        passed = frame["human"][own & ~same].sum()
        bounds = np.array([passed, passed + (own & same).sum()]) / own.sum()
        assert one.value is None and [one.low, one.high] == pytest.approx(bounds)
        assert f"{one.low:.1%} to {one.high:.1%}" in str(result)


def test_grades_without_a_scale_are_told_how_to_get_their_mean():
    frame = pd.DataFrame({"system": [*"AB"] * 30, "human": [1, 2, 3] * 20, "judge": [1, 2, 3] * 20})
    with pytest.raises(judgekit.InputError, match='scale="ordinal"'):
        judgekit.compare(frame)


def test_empty_outputs_and_a_reference_answer_are_not_identical_answers():
    frame = table().drop(columns="output")
    for column in ({"output": ""}, {"answer": frame["prompt"].map("the answer to {}".format)}):
        assert "compare.identical" not in codes(judgekit.compare(frame.assign(**column)))


def test_a_difference_is_on_the_prompts_that_both_answered():
    frame = paired_as(100, 0)
    result = judgekit.compare(frame[(frame["system"] == "A") | (frame["prompt"] >= 100)], pair="prompt")
    assert result.terms[0].value == 0 and "compare.no_partner" in codes(result)


def test_answering_easy_prompts_again_gains_a_system_nothing():
    frame = paired_as(40, 40)
    again = frame[(frame["system"] == "B") & (frame["human"] == 1)]
    result = judgekit.compare(pd.concat([frame, again, again]), pair="prompt")
    assert [one.value for one in result.systems] == pytest.approx([0.9, 0.9])
    assert "compare.uneven_repeats" in codes(result)


def test_prompts_with_several_rows_from_each_system_give_the_tables_own_rates():
    frame = table()
    frame["prompt"] = np.sqrt(frame["prompt"]).astype(int)
    result = judgekit.compare(frame, pair="prompt")
    assert [one.value for one in result.systems] == pytest.approx([*frame.groupby("system")["human"].mean()])


def test_skipping_a_systems_failures_cannot_make_it_pass():
    frame = paired_as(0, 80)
    frame["human"] = frame["human"].map({1: "pass", 0: "skip"})
    frame.loc[frame["prompt"] >= 360, "human"] = "fail"
    result = judgekit.compare(frame, baseline="A", margin=0.05)
    assert result.decision == "inconclusive" and result.terms[0].high >= 0.2


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"baseline": "C"}, 'has no "C"'),
        ({"margin": 0.02}, "baseline"),
        ({"baseline": "A", "margin": 2}, "give 0.05"),
        ({"baseline": "A", "margin": -0.02}, "above 0"),
        ({"baseline": "A", "margin": float("nan")}, "above 0"),
        ({"pair": "output"}, "shares no value"),
        ({"pair": "promt"}, "no column"),
        ({"by": "judge"}, "holds labels or verdicts"),
        ({"by": "prompt"}, "can be compared"),
    ],
)
def test_a_question_that_cannot_be_asked_names_its_cause(options, said):
    with pytest.raises(InputError, match=said):
        judgekit.compare(table(), **options)


def test_six_systems_intervals_cover_together():
    population, hits = simulated((0.8, 0.75, 0.7, 0.7, 0.6, 0.55), 0.6), []
    for seed in range(60):
        pool = population.pool(300, np.random.default_rng(seed)).assign(human=np.nan)
        drawn = judgekit.sample(pool, n=180, seed=seed, compare="system")
        hits.append(covered(judgekit.compare(labelled(drawn)), population.rates))
    assert np.mean(hits, 0).min() >= 0.9


def test_labels_picked_where_the_verdicts_differ_name_no_winner_among_equals():
    frame = table(6000, (0.6, 0.6), flattery=0.15)
    differ = frame.groupby("prompt")["judge"].transform("nunique") > 1
    picked = frame.assign(human=frame["human"].where(differ | (frame["prompt"] % 25 == 0)))
    result = judgekit.compare(picked, baseline="A")
    assert result.decision == "inconclusive" and "compare.by_disagreement" in codes(result)
    at_random = frame.assign(human=frame["human"].where(frame["prompt"] % 5 == 0))
    assert "compare.by_disagreement" not in codes(judgekit.compare(at_random))


@pytest.mark.parametrize("of", [1, 0])
def test_leaving_out_its_failed_runs_does_not_make_a_system_pass(of):
    frame = table(1500, (0.6, 0.5))
    failed = (frame["system"] == "B") & (frame["human"] == 0) & (frame["prompt"] % 3 > 0)
    result = judgekit.compare(frame[~failed], baseline="A", margin=0.05, positive=1, of=of)
    assert result.decision == "inconclusive" and "compare.dropped" in codes(result)
    assert result.systems[1].low < 0.5 < result.systems[1].high


def test_a_system_that_was_run_on_a_random_part_of_the_prompts_is_decided():
    frame = table(1500, (0.5, 0.7))
    part = frame[(frame["system"] == "A") | (frame["prompt"] % 3 == 0)]
    assert judgekit.compare(part, baseline="A").decision == "better"


@pytest.mark.parametrize(
    "columns",
    [
        lambda frame: {"answer": frame["prompt"], "judge": 1},
        lambda frame: {"answer": np.where(frame.index, frame["prompt"], -1), "judge": 1},
        lambda frame: {"output": np.where(frame["prompt"] % 20, "Done.", frame.index.astype(str))},
        lambda frame: {"output": np.where(frame["prompt"] % 20, frame["prompt"], -frame.index)},
    ],
    ids=["a reference", "a reference with a slip", "a stock phrase", "a part of the answer"],
)
def test_answers_that_only_look_identical_do_not_pass_a_worse_system(columns):
    frame = table(1000, (0.7, 0.5)).drop(columns="output")
    frame = frame.assign(**columns(frame), human=frame["human"].where(frame["prompt"] % 20 == 0))
    assert not judgekit.compare(frame, baseline="A", margin=0.05, positive=1)


@pytest.mark.parametrize("options", [{"positive": "toxic"}, {"positive": "toxic", "of": "other"}, {}])
def test_more_of_a_plainly_bad_label_is_never_better(options):
    frame = paired_as(0, 80)
    frame["human"] = frame["human"].map({1: "other", 0: "toxic"})
    assert judgekit.compare(frame, baseline="A", **options or {"of": "toxic"}).decision == "worse"


@pytest.mark.parametrize("criterion", [None, "tone"])
def test_estimate_gives_each_system_the_figure_that_compare_does(criterion):
    frame = table()
    frame["human"] = frame["human"].where(frame["prompt"] % 4 == 0)
    if criterion:
        frame = frame.rename(columns={"human": "human_tone", "judge": "judge_tone"})
        frame = frame.assign(human_safe=1 - frame["human_tone"], judge_safe=1 - frame["judge_tone"])
    slices = judgekit.estimate(frame, by="system", criterion=criterion).slices
    systems = judgekit.compare(frame, criterion=criterion).systems
    assert [(s.name, s.value, s.low, s.high) for s in slices] == [
        (s.name, s.value, s.low, s.high) for s in systems
    ]
