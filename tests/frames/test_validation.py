import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

import judgekit
from judgekit import InputError
from judgekit.analysis.policy import Policy

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

SETS = [
    "devai",
    "realmistake",
    "wice",
    "llmbar",
    "pandalm",
    "politeness",
    "llm_rubric_real",
    "llm_rubric_synth",
]
SOUND = {("yes", "yes"): 95, ("no", "no"): 95, ("yes", "no"): 5, ("no", "yes"): 5}


def counted(cells, columns=("human", "judge")):
    return pd.DataFrame([row for row, times in cells.items() for _ in range(times)], columns=list(columns))


def first(frame, **options):
    return judgekit.validate(frame, **options).judges[0]


@pytest.mark.parametrize("name", SETS)
def test_every_real_judge_reproduces_the_reference_figures(data, name):
    reference = json.loads((data / "labels/expected.json").read_text(encoding="utf-8"))["datasets"][name]
    scale = reference["scale"]
    result = judgekit.validate(
        data / f"labels/{name}.csv",
        positive=reference["positive"],
        scale=scale,
        criterion="none",
        empty="unlabelled",
    )
    assert [judge.name for judge in result.judges] == list(reference["judges"])
    for judge in result.judges:
        expected = reference["judges"][judge.name]
        wanted = {
            one: expected[one]
            for one in ("precision", "sensitivity", "specificity", "agreement", "human_rate")
        }
        wanted["alpha"] = expected[f"alpha_{scale}"]
        wanted["kappa"] = expected["kappa" if scale == "nominal" else "kappa_quadratic"]
        wanted["bias"] = expected["bias"] if scale == "nominal" else expected["mean_shift"] / 3
        # Rows without a label are a pool, and the reference figures are of the labelled rows as they stand.
        assert bool(judge.unweighted) == bool(reference["human_empty"])
        found = judge.unweighted or {key: one.value for key, one in judge.metrics.items()}
        assert {key: found[key] for key in wanted} == pytest.approx(wanted, abs=1e-9)
        order = [judge.confusion.labels.index(label) for label in reference["labels"]]
        assert np.array(judge.confusion.counts)[np.ix_(order, order)].tolist() == expected["confusion"]
        assert (judge.n, judge.missing) == (expected["n"], expected["judge_empty"])
    if "humans" in reference:
        assert result.raters.alpha.value == pytest.approx(reference["humans"][f"alpha_{scale}"], abs=1e-9)


def test_gpt_4_is_rejected_as_over_credulous_on_realmistake(data):
    judge = first(data / "labels/realmistake.csv", judge="judge_gpt_4_0613_p1", positive="no_error")
    assert (judge.decision, round(judge.metrics["bias"].value, 2)) == ("rejected", 0.39)
    assert judge.reasons[0].startswith("over-credulous")


def test_the_json_has_the_contracts_shape():
    judge = judgekit.validate(counted(SOUND)).to_dict()["judges"][0]
    assert (judge["name"], judge["n"], judge["decision"]) == ("judge", 200, "admitted")
    for name in ("kappa", "alpha", "bias", "sensitivity", "specificity", "precision"):
        assert set(judge["metrics"][name]) == {"value", "low", "high"}


def test_a_judge_that_fails_too_much_is_too_strict():
    judge = first(counted({("yes", "yes"): 100, ("yes", "no"): 60, ("no", "no"): 100}))
    assert judge.decision == "rejected" and judge.summary.startswith("too strict")


def test_a_small_table_is_inconclusive_and_says_how_many_labels_would_do():
    small = counted(dict(zip(SOUND, (18, 18, 2, 2), strict=True)))
    judge = first(small)
    assert judge.decision == "inconclusive"
    assert first(pd.concat([small] * (1 + -(-judge.labels_needed // 40)))).decision == "admitted"


def test_one_label_throughout_is_inconclusive():
    result = judgekit.validate(counted({("yes", "yes"): 500}), positive="yes")
    judge = result.to_dict()["judges"][0]
    assert (judge["decision"], judge["metrics"]["kappa"]["value"]) == ("inconclusive", None)
    assert judge["reasons"][0].startswith("one label throughout")


@pytest.mark.parametrize(
    "cells", [{("yes", None): 5, ("no", None): 5, (None, "yes"): 5, (None, "no"): 5}, {(None, "yes"): 5}]
)
def test_no_overlap_is_bad_input(cells):
    with pytest.raises(InputError, match="label"):
        judgekit.validate(counted(cells))


def test_missing_verdicts_hold_back_an_admission_and_count_in_the_rate():
    frame = counted(SOUND | {("no", None): 50})
    judge = first(frame)
    assert (judge.decision, judge.n, judge.metrics["kappa"].value) == ("inconclusive", 200, 0.9)
    assert first(frame, policy=Policy(max_missing=0.2)).decision == "admitted"
    assert judgekit.estimate(frame).value == pytest.approx(100 / 250)
    light = frame.assign(w=np.where(frame["judge"].isna(), 0.1, 1))
    assert first(light, weight="w").decision == "admitted"


def test_skips_hold_back_only_an_admission_that_they_could_overturn():
    assert first(counted(SOUND | {("can't tell", "yes"): 2})).decision == "admitted"
    frame = counted(SOUND | {(None, "yes"): 30})
    judge = first(frame.assign(jk_skip=frame["human"].isna()))
    assert (judge.decision, judge.skipped, judge.summary) == ("inconclusive", 30, "skips could overturn it")
    rate = judgekit.estimate(frame.assign(jk_skip=frame["human"].isna()))
    assert rate.low < 100 / 230 - 0.05 and rate.high > 130 / 230 + 0.05


def test_claims_are_gated_on_backed_or_not_among_the_checkable():
    frame = counted(
        {
            ("supported", "supported"): 30,
            ("unsupported", "supported"): 10,
            ("not_checkable", "supported"): 10,
            (None, "supported"): 450,
            ("contradicted", "unsupported"): 20,
            ("supported", "contradicted"): 15,
            (None, "unsupported"): 60,
            (None, "contradicted"): 5,
            ("not_checkable", "not_checkable"): 18,
            ("unsupported", "not_checkable"): 2,
            (None, "not_checkable"): 380,
        }
    )
    options = {"positive": "supported", "merge": {"contradicted": "unsupported"}, "exclude": "not_checkable"}
    people, judge = list("suusu"), list("ssuun")
    expected = cohen_kappa_score(people, judge, sample_weight=[300, 100, 80, 20, 40])
    found = first(frame, **options)
    assert (found.metrics["kappa"].value, found.n, found.excluded) == (pytest.approx(expected), 77, 28)
    assert found.metrics["bias"].value == pytest.approx((400 - 320) / 540)
    assert judgekit.estimate(frame, of="unsupported", **options).value == pytest.approx(220 / 540)


def test_every_class_is_gated_when_none_is_positive():
    frame = counted({(one, one): 400 for one in "abc"} | {("b", "c"): 200})
    judge = first(frame)
    assert judge.decision == "rejected" and judge.metrics["kappa"].low > 0.6
    assert {name: one.value for name, one in judge.class_bias.items()} == pytest.approx(
        {"a": 0, "b": -1 / 7, "c": 1 / 7}
    )
    assert first(frame, positive="a").decision == "admitted"


def test_an_ordered_scale_follows_the_stated_order_and_gates_the_mean_shift():
    frame = counted({("low", "mid"): 100, ("mid", "high"): 100, ("high", "high"): 100, ("low", "low"): 100})
    judge = first(frame, scale="ordinal", labels="low,mid,high")
    assert (judge.metrics["bias"].value, judge.metrics["mean_shift"].value) == (0.25, 0.5)
    assert judge.summary == "grades too high"


def test_continuous_scores_are_compared_without_a_table():
    rng = np.random.default_rng(0)
    people = rng.normal(size=5000)
    scores = people + rng.normal(0.1, 0.4, 5000)
    judge = first(pd.DataFrame({"human": people, "judge": scores}), scale="interval")
    concordance = (
        2
        * np.cov(people, scores, bias=True)[0, 1]
        / (people.var() + scores.var() + (people - scores).mean() ** 2)
    )
    assert judge.metrics["kappa"].value == pytest.approx(concordance)
    assert (judge.decision, judge.confusion) == ("admitted", None)


@pytest.mark.parametrize(("accepted", "decision"), [(95, "admitted"), (84, "inconclusive"), (60, "rejected")])
def test_generated_text_is_gated_on_the_lower_bound_of_its_acceptance(accepted, decision):
    frame = pd.DataFrame({"human": ["accept"] * accepted + ["reject"] * (100 - accepted) + [None] * 900})
    judge = first(frame, scale="acceptance")
    assert (judge.decision, judge.metrics["accepted"].value) == (decision, accepted / 100)


def test_raters_who_disagree_put_the_fault_on_the_codebook():
    rows = {("yes", "yes", "no", "yes"): 100, ("no", "yes", "no", "no"): 100}
    result = judgekit.validate(counted(rows, ["human_1", "human_2", "human_3", "judge"]))
    assert result.judges[0].metrics["kappa"].value == 1
    assert result.decision == "inconclusive" and "codebook is at fault" in result.judges[0].reasons[0]


def test_a_tie_counts_and_is_no_tie_where_the_table_settles_it():
    rows = {
        ("yes", "yes", None, "yes"): 9,
        ("no", None, None, "no"): 9,
        ("yes", "no", None, "no"): 2,
        ("yes", "no", "no", "no"): 1,
    }
    result = judgekit.validate(counted(rows, ["human_1", "human_2", "human", "judge"]))
    assert (result.raters.ties, result.judges[0].skipped, result.judges[0].n, result.raters.n) == (
        2,
        0,
        21,
        12,
    )


@pytest.mark.parametrize(
    ("scale", "mean"), [("ordinal", (1 + 2 + 5) / 3), ("interval", (2.5 + 8 / 3 + 5) / 3)]
)
def test_graded_raters_agree_by_their_median_or_mean(scale, mean):
    frame = pd.DataFrame(
        {"human_1": [1, 1, 5], "human_2": [4, 2, None], "human_3": [None, 5, None], "judge": [1, 2, 5]}
    )
    assert judgekit.estimate(frame, scale=scale).value == pytest.approx(mean)


def test_trying_more_judges_makes_an_admission_harder():
    frame = counted(dict(zip(SOUND, (54, 54, 6, 6), strict=True)))
    alone, chosen = first(frame), first(frame, tried=47)
    assert (alone.decision, chosen.decision) == ("admitted", "inconclusive")
    assert chosen.metrics["kappa"].gate_low < chosen.metrics["kappa"].low == alone.metrics["kappa"].low
    assert first(frame.assign(**{f"judge_{i}": frame["judge"] for i in range(47)})).metrics == chosen.metrics


def test_judges_are_ranked_and_compared_on_the_same_items():
    rng = np.random.default_rng(0)
    people, luck = rng.random((2, 600))
    frame = pd.DataFrame({"human": people < 0.5})
    frame = frame.assign(judge_a=frame["human"] ^ (luck < 0.14), judge_b=frame["human"] ^ (luck < 0.10))
    result = judgekit.validate(frame)
    assert list(result.to_frame()["judge"]) == ["judge_b", "judge_a"]
    [pair], (a, b) = result.comparisons, (judge.metrics["kappa"] for judge in result.judges)
    assert pair.difference.value == pytest.approx(b.value - a.value)
    assert pair.clear and a.high > b.low


def test_a_lenient_slice_is_shown_and_rejects_if_the_policy_says_so():
    lenient = counted({("yes", "yes"): 40, ("no", "yes"): 30, ("no", "no"): 30}).assign(view="summary")
    frame = pd.concat([counted(SOUND).assign(view="full")] * 5 + [lenient])
    shown = first(frame, by="view")
    assert shown.decision == "admitted"
    assert [(one.name, one.bias.value, one.fault) for one in shown.slices] == [
        ("full", 0, ""),
        ("summary", 0.3, "over-credulous"),
    ]
    gated = first(frame, by="view", policy=Policy(max_slice_bias=0.1))
    assert (gated.decision, gated.summary) == ("rejected", 'over-credulous where "view" is summary')


@pytest.mark.parametrize(("label", "decision"), [("yes", "admitted"), (None, "inconclusive")])
def test_a_tiny_slice_holds_an_admission_back_only_until_it_is_labelled(label, decision):
    frame = pd.concat([counted(SOUND).assign(view="full"), counted({(label, "yes"): 3}).assign(view="prior")])
    assert first(frame, by="view", strata="view", policy=Policy(max_slice_bias=0.1)).decision == decision


def test_validating_imports_no_heavy_library():
    script = (
        "import sys, pandas, judgekit;"
        "judgekit.validate(pandas.DataFrame({'human': [0, 1], 'judge': [0, 1]}));"
        "print({'scipy.stats', 'sklearn', 'krippendorff'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], encoding="utf-8").strip() == "set()"
