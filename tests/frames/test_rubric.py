"""A table with several criteria for each item."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

import judgekit
from judgekit import InputError
from judgekit.frames import criteria
from simulations.rubric import TrueCriterion, label_until_decided, long, pool

GOOD, POOR, RARE = TrueCriterion(0.5, 0.95), TrueCriterion(0.5, 0.1), TrueCriterion(0.9, 0.9)


def made(items=300, seed=0, **truth):
    return pool(truth or {"accuracy": GOOD, "tone": GOOD, "safety": POOR}, items, np.random.default_rng(seed))


def unlabelled(wide):
    return wide.drop(columns=[name for name in wide if name.startswith("human")])


def decisions(result):
    return {judge.criterion: judge.decision for judge in result.judges}


def found(names, **given):
    frame = pd.DataFrame({name: ["pass", "fail"] for name in names.split()})
    return {one.name: " ".join([*one.humans, *one.judges]) for one in criteria.find(frame, given)}


@pytest.mark.parametrize("shape", [lambda wide: wide, long])
def test_each_criterion_has_its_own_figures_and_one_poor_criterion_rejects_the_whole(shape):
    wide = made()
    result = judgekit.validate(shape(wide))
    assert decisions(result) == {"accuracy": "admitted", "tone": "admitted", "safety": "rejected"}
    assert (bool(result), result.decision) == (False, "rejected")
    for judge in result.to_dict()["judges"]:
        expected = cohen_kappa_score(wide[f"human_{judge['criterion']}"], wide[f"judge_{judge['criterion']}"])
        assert judge["metrics"]["kappa"]["value"] == pytest.approx(expected)
    assert judgekit.validate(shape(wide), criterion=["Accuracy", "tone"])
    assert result.to_frame()["criterion"].tolist() == ["accuracy", "tone", "safety"]
    assert "safety · rejected" in repr(result)
    assert "<td" in result._repr_html_()


@pytest.mark.parametrize(
    "names",
    [
        "human_1 human_2 judge_1 judge_2",
        "human_a human_b human_c judge_a judge_b",
        "human_ann human_bob judge_gpt judge_claude",
        "human_rater1 human_rater2 judge_run1 judge_run2",
        "human_label human_score judge_label judge_score",
        "human judge human_confidence judge_confidence human_id judge_id",
        "human judge human_reasoning judge_reasoning",
        "human_expert judge_gpt_expert judge_gpt_basic",
        "human_safety_1 human_safety_2 judge_safety_gpt judge_safety_claude",
        "human judge_accuracy judge_tone",
        "human_tone judge_tone judge_tone_score judge_tone_reason judge_model",
    ],
)
def test_raters_and_judges_of_one_question_are_no_rubric(names):
    assert found(names) == {}


@pytest.mark.parametrize(
    "pattern",
    [
        "human_X judge_X",
        "human_X_1 human_X_2 judge_X",
        "human_1_X human_2_X judge_X",
        "human_X_ann human_X_bob judge_X_gpt judge_X_claude",
        "human_ann_X human_bob_X judge_gpt_4o_X judge_claude_X",
        "human_X_1 human_X_2 judge_X_1 judge_X_2",
        "human_X_score judge_X_score",
        "X_human X_judge",
        "Human.X Judge.X",
    ],
)
@pytest.mark.parametrize("names", [("tone", "answer_relevance", "relevance"), ("Q1", "Q2")])
def test_columns_pair_up_by_their_criterion_with_any_raters_and_judges(pattern, names):
    expected = {name: pattern.replace("X", name) for name in names}
    assert found(" ".join(expected.values())) == expected


def test_notes_and_scores_are_no_criteria_and_plain_columns_are_the_overall_one():
    names = (
        "human judge human_reasoning judge_reasoning human_tone judge_tone judge_tone_score judge_tone_reason"
    )
    assert found(f"{names} human_tone_note judge_model") == {
        "reasoning": "human_reasoning judge_reasoning",
        "tone": "human_tone judge_tone",
        "overall": "human judge",
    }
    assert [*found("human_rule_1 judge_rule_1 human_rule_2 judge_rule_2")] == ["rule_1", "rule_2"]
    assert [*found("human_tone judge_tone human_b judge_b human_c judge_c")] == ["tone", "b", "c"]


def test_named_columns_pair_up_too_and_one_named_pair_is_one_question():
    names = "gold_tone gold_style gpt_tone gpt_style"
    assert found(names, human=names.split()[:2], judge=names.split()[2:]) == {
        "tone": "gold_tone gpt_tone",
        "style": "gold_style gpt_style",
    }
    wide = made()
    for named in ({"human": "human_tone"}, {"judge": "judge_tone"}):
        [judge] = judgekit.validate(wide, **named).judges
        assert judge.metrics["kappa"].value == pytest.approx(
            cohen_kappa_score(wide.human_tone, wide.judge_tone)
        )


def test_a_criterion_without_labels_keeps_the_whole_from_admission_and_one_without_a_judge_is_named():
    wide = made(accuracy=GOOD, tone=GOOD, safety=GOOD)
    result = judgekit.validate(wide.drop(columns=["human_tone", "judge_safety"]))
    assert decisions(result) == {"accuracy": "admitted", "tone": "inconclusive"}
    assert 'No judge has answered "safety"' in repr(result)
    estimates = judgekit.estimate(wide.drop(columns="human_tone"))
    assert (estimates.unlabelled, bool(estimates)) == (["tone"], False)


def test_raters_of_one_criterion_are_combined_and_never_with_another_criterions():
    wide = made()
    for name in ("accuracy", "tone", "safety"):
        wide[f"human_{name}_1"] = wide[f"human_{name}_2"] = wide.pop(f"human_{name}")
    result = judgekit.validate(wide)
    assert [one.raters.alpha.value for one in result.criteria.values()] == [1, 1, 1]
    by_rater = pd.concat([long(made()).assign(rater=name) for name in ("ann", "bob")])
    assert decisions(judgekit.validate(by_rater)) == decisions(result)


@pytest.mark.parametrize(
    "name", ["Criteria", "aspect", "dimension", "metric", "metric_name", "question", "rubric"]
)
def test_a_long_tables_column_may_have_a_usual_synonym(name):
    assert (
        decisions(judgekit.validate(long(made()).rename(columns={"criterion": name})))["safety"] == "rejected"
    )


def test_items_own_questions_and_criteria_are_one_question_and_none_pools():
    frame = long(made())
    assert len(judgekit.validate(frame, criterion="none").judges) == 1
    for own in ({"criterion": frame.index // 2}, {"criterion": "one"}):
        assert len(judgekit.validate(frame.assign(**own)).judges) == 1
    asked = frame.assign(item_id=frame.index).rename(columns={"criterion": "question"})
    assert len(judgekit.validate(asked).judges) == 1


@pytest.mark.parametrize("shape", [lambda wide: wide, long])
@pytest.mark.parametrize(
    "options",
    [
        {"scale": "ordinal", "positive": "pass"},
        {"scale": {"clarity": "ordinal"}, "labels": {"clarity": [1, 2, 3, 4, 5]}},
        {"scale": "clarity:ordinal,tone:nominal", "labels": "clarity:1,2,3,4,5,tone:pass,fail"},
    ],
)
def test_criteria_may_have_different_scales(shape, options):
    rng, wide = np.random.default_rng(1), made(tone=GOOD)
    wide["human_clarity"] = rng.integers(1, 6, len(wide))
    wide["judge_clarity"] = (wide["human_clarity"] + rng.integers(-1, 2, len(wide))).clip(1, 5)
    result = judgekit.validate(shape(wide), **options)
    expected = cohen_kappa_score(wide["human_clarity"], wide["judge_clarity"], weights="quadratic")
    assert result.criteria["clarity"].judges[0].metrics["kappa"].value == pytest.approx(expected)
    assert (result.criteria["tone"].scale, result.criteria["tone"].positive) == ("nominal", "pass")
    estimates = judgekit.estimate(shape(wide), of="fail", **options).criteria
    expected = [(wide["human_tone"] == "fail").mean(), wide["human_clarity"].mean()]
    assert [estimates[name].value for name in ("tone", "clarity")] == pytest.approx(expected)


def test_an_error_names_the_criterion_and_the_row_of_the_whole_table():
    frame = long(made())
    frame.loc[700, "human"] = "maybe"
    with pytest.raises(InputError, match=r'(?s)data row 701\b.*criterion "safety"'):
        judgekit.validate(frame, labels="pass,fail")
    with pytest.raises(InputError, match=r'no criterion "tome"\. Did you mean "tone"'):
        judgekit.validate(frame, criterion="tome")
    frame.loc[3, "criterion"] = None
    with pytest.raises(InputError, match="empty in data row 4"):
        judgekit.validate(frame)


@pytest.mark.parametrize("shape", [lambda wide: wide, long])
def test_estimates_are_by_criterion_and_a_regression_takes_one(shape):
    wide = made().assign(length=np.arange(300))
    result = judgekit.estimate(shape(wide))
    rates = {one["criterion"]: one["value"] for one in result.to_dict()["criteria"]}
    assert rates == pytest.approx({name: (wide[f"human_{name}"] == "pass").mean() for name in rates})
    assert judgekit.estimate(shape(wide), criterion="tone").value == rates["tone"]
    with pytest.raises(InputError, match='Pick one, as in criterion="accuracy"'):
        judgekit.regress(shape(wide), "length")
    slope = judgekit.regress(shape(wide), "length", criterion="tone").terms[1].value
    assert slope == pytest.approx(np.polyfit(wide["length"], wide["human_tone"] == "pass", 1)[0])


@pytest.mark.parametrize("shape", [lambda wide: wide, lambda wide: long(wide).sample(frac=1, random_state=0)])
def test_one_draw_of_items_goes_on_until_every_criterion_is_decided(shape):
    truth = shape(made(3000, accuracy=GOOD, tone=POOR, safety=RARE))
    frame, looks = label_until_decided(truth, seed=0)
    assert decisions(looks[-1]) == {"accuracy": "admitted", "tone": "rejected", "safety": "admitted"}
    assert "inconclusive" in decisions(looks[-2]).values()
    assert (frame.groupby("item_id")["jk_wave"].nunique(dropna=False) == 1).all()
    assert looks[-2].next_wave == frame.loc[frame["jk_wave"] == len(looks), "item_id"].nunique()
    assert not [note for note in looks[-1].notes if "positive" not in note]
    # The rare verdict is a tenth of the pool, and is oversampled.
    assert (frame.loc[frame["jk_wave"] > 0, "jk_stratum"] == "safety: fail").mean() > 0.15


def test_a_long_table_may_lack_rows_and_name_its_items_by_a_group():
    truth = long(made(2000, accuracy=GOOD, safety=RARE)).sample(frac=0.8, random_state=0)
    truth = truth.assign(group=truth["item_id"], item_id=truth.index)
    frame, looks = label_until_decided(truth, seed=0)
    assert looks[-1]
    assert (frame.groupby("group")["jk_wave"].nunique(dropna=False) == 1).all()


def test_a_criterion_that_is_labelled_already_keeps_its_labels_while_the_other_is_drawn():
    truth = made(1000, accuracy=GOOD, tone=GOOD)
    frame = judgekit.sample(truth.assign(human_tone=None), n=120)
    drawn = frame["jk_wave"] == 1
    frame.loc[drawn, "human_tone"] = truth.loc[drawn, "human_tone"]
    result = judgekit.validate(frame)
    assert [judge.n for judge in result.judges] == [1000, 120]
    expected = cohen_kappa_score(truth["human_accuracy"], truth["judge_accuracy"])
    assert result.judges[0].metrics["kappa"].value == pytest.approx(expected)


@pytest.mark.parametrize("shape", [lambda wide: wide, long])
def test_verdicts_that_were_mended_on_the_drawn_rows_admit_nothing(shape):
    frame, _ = label_until_decided(shape(made(2000, accuracy=GOOD, tone=POOR)), seed=0)
    drawn = frame["jk_wave"] > 0
    for name in frame.filter(regex="^judge"):
        frame.loc[drawn, name] = frame.loc[drawn, name.replace("judge", "human")]
    assert decisions(judgekit.validate(frame))["tone"] == "rejected"


def test_an_export_says_that_its_columns_are_criteria_and_so_does_the_option():
    bare = unlabelled(made())
    export = bare.copy()
    export.attrs["export"] = {"judges": {name: {"criterion": name[6:]} for name in bare.columns[1:]}}
    for frame in (judgekit.sample(export), judgekit.sample(bare, criterion=["accuracy", "tone", "safety"])):
        assert [*frame.filter(regex="^human")] == ["human_accuracy", "human_tone", "human_safety"]
    assert [*judgekit.sample(bare).filter(regex="^human")] == ["human"]
    export["human"] = made()["human_tone"]
    with pytest.raises(InputError, match='"human" does not say which'):
        judgekit.validate(export)
    assert judgekit.validate(export, criterion="tone")


def test_the_commands_plan_draw_validate_and_report_a_rubric(tmp_path, cli):
    def run(*arguments):
        return cli(arguments[0], path, *arguments[1:])

    truth, path = made(1000), tmp_path / "rubric.csv"
    unlabelled(truth).assign(human_tone=None).to_csv(path, index=False)
    plan = json.loads(run("plan", "--json").stdout)
    assert {one["criterion"] for one in plan["forecasts"]} == {"accuracy", "tone", "safety"}
    assert json.loads(run("sample", "--json").stdout)["drawn"] == plan["next_wave"]
    assert "still to be labelled" in run("sample").stdout
    assert "human_safety" in run("sample", "-n", 100).stdout
    frame = pd.read_csv(path)
    frame = frame.assign(**truth.filter(regex="^human").where(frame["jk_wave"] > 0))
    frame.to_csv(path, index=False)
    assert run("validate", "--report", tmp_path / "page.html", "--text").returncode == 3
    assert "3 criteria: 2 admitted, 1 rejected" in (tmp_path / "page.html").read_text(encoding="utf-8")
    assert run("validate", "--criterion", "tone").returncode == 0
