"""Arenas: Bradley–Terry strengths, win rates and ranks."""

import numpy as np
import pandas as pd
import pytest

import judgekit
from judgekit.errors import InputError
from simulations.arena import SIDES, coverage, pandalm, plain_fit, resampled, simulated
from tests.study.helpers import Project

SPREAD = np.linspace(-1, 1, 4)


def arena(labels=None, strengths=SPREAD, **options):
    table = simulated(strengths, **options)(np.random.default_rng(1), 1)
    return table if labels is None else table.assign(human=table["human"].where(table.index < labels))


def values(result, statistic=None):
    found = (
        result.systems if statistic is None else [one for one in result.terms if one.statistic == statistic]
    )
    return {one.name: one.value for one in found}


def test_with_every_match_labelled_the_figures_are_the_plain_ones():
    table = arena()
    strength, rate = plain_fit(table)
    result = judgekit.compare(table, SIDES)
    assert values(result) == pytest.approx(strength.to_dict(), abs=2e-3)
    assert values(result, "win_rate") == pytest.approx(rate.to_dict(), abs=1e-4)
    assert [(one.rank_low, one.rank_high) for one in result.systems] == [(4, 4), (3, 3), (2, 2), (1, 1)]
    met = table[table[SIDES].isin(["s0", "s3"]).all(axis=1) & (table["human"] != "tie")]
    wins = sum(row[row["human"]] == "s3" for _, row in met.iterrows())
    ties = table[SIDES].isin(["s0", "s3"]).all(axis=1).sum() - len(met)
    against = values(result, "head_to_head")["s3 against s0"]
    assert against == pytest.approx((wins + ties / 2) / (len(met) + ties), abs=1e-4)


def test_a_judge_that_favours_the_weakest_system_does_not_lift_it():
    table = arena(300, favour=0.9)
    assert plain_fit(table.assign(human=table["judge"]))[0].idxmax() == "s0"
    result = judgekit.compare(table, SIDES)
    assert result.systems[0].rank_low > 1 and not result
    assert "label" in result.basis


@pytest.mark.parametrize(
    "words",
    [("A", "B", "Tie"), ("1", "2", "equal"), ("A>B", "B>A", "A=B"), ("left", "Right", "both bad")],
)
def test_the_usual_spellings_of_a_winner_are_read(words):
    table = arena(200)
    spelled = dict(zip(("model_a", "model_b", "tie"), words, strict=True))
    other = table.replace({"human": spelled, "judge": spelled})
    expected = values(judgekit.compare(table, SIDES))
    for columns in (SIDES, SIDES[::-1]):
        assert values(judgekit.compare(other, columns)) == pytest.approx(expected, abs=1e-4)


def test_a_label_may_be_the_winners_name():
    table = arena()
    named = table.assign(
        **{
            name: np.select([table[name] == side for side in SIDES], [table[side] for side in SIDES], "tie")
            for name in ("human", "judge")
        }
    )
    assert values(judgekit.compare(named, SIDES)) == pytest.approx(plain_fit(table)[0].to_dict(), abs=2e-3)


@pytest.mark.parametrize("words", [("0", "1", "2"), ("1", "2", "0"), ("this", "that", "meh")])
def test_labels_that_do_not_say_who_won_are_asked_about(words):
    table = arena()
    spelled = dict(zip(("model_a", "model_b", "tie"), words, strict=True))
    other = table.replace({"human": spelled, "judge": spelled})
    with pytest.raises(InputError, match="which system won"):
        judgekit.compare(other, SIDES, scale="nominal")
    found = values(judgekit.compare(other, SIDES, labels=list(words), scale="nominal"))
    assert found == pytest.approx(plain_fit(table)[0].to_dict(), abs=2e-3)


def test_skips_of_a_systems_losses_cannot_make_it_win():
    table = arena(600, strengths=np.zeros(3))
    lost = (table["model_a"] == "s0") & (table["human"] == "model_b")
    lost |= (table["model_b"] == "s0") & (table["human"] == "model_a")
    result = judgekit.compare(table.assign(human=table["human"].mask(lost, "skip")), SIDES, baseline="s1")
    assert all(one.low < 0 < one.high for one in result.terms if one.statistic == "difference")
    assert result.decision == "inconclusive"


def test_a_system_with_too_few_labels_has_no_interval_and_any_rank():
    table = arena(400)
    new = table.iloc[400:700].assign(model_a="new", judge="model_a")
    (found, *_), said = (result := judgekit.compare(pd.concat([table, new]), SIDES)).systems, str(result)
    assert (found.name, found.low, found.rank_low, found.rank_high) == ("new", None, 1, 5)
    assert '"new"' in said


def test_an_unbeaten_system_is_the_best():
    table = pd.DataFrame({"model_a": ["x"] * 60, "model_b": "y", "human": "model_a"})
    table["judge"] = ["model_a", "model_b"] * 30
    assert judgekit.compare(table, SIDES, baseline="y").decision == "better"


def test_systems_that_never_meet_are_refused():
    table = arena(400)
    apart = table.assign(model_a=table["model_a"] + "x", model_b=table["model_b"] + "x")
    with pytest.raises(InputError, match="no common ranking"):
        judgekit.compare(pd.concat([table, apart]), SIDES)


def test_the_drawn_rows_alone_stand_for_the_pool():
    pool = arena(matches=4000)
    drawn = judgekit.sample(pool.drop(columns="human"), n=900).assign(human=pool["human"])
    result, truth = judgekit.compare(drawn.dropna(subset="jk_wave"), SIDES), plain_fit(pool)[0]
    assert all(one.low < truth[one.name] < one.high < one.low + 0.6 for one in result.systems)


def test_the_command_decides_against_a_baseline(tmp_path):
    project = Project(tmp_path)
    arena(500).to_csv(tmp_path / "arena.csv", index=False)
    asked = ("compare", "arena.csv", "--by", "model_a", "--by", "model_b", "--baseline")
    status, said = project.run(*asked, "s0")
    assert status == 0 and "Bradley–Terry" in said and "win rate" in said
    status, found = project.json(*asked, "s3", "--margin", 0.05)
    assert (status, found["decision"]) == (3, "worse")


def test_all_differences_are_covered_together():
    found = coverage(simulated(SPREAD, 0.9, favour=0.5, matches=600), 120, 60)
    assert found.together >= 0.9 and found.win_rates >= 0.92 and found.width < 3


def test_real_matches_are_covered(data):
    found = coverage(resampled(pandalm(data / "labels" / "pandalm.csv"), by_prompt=True), 100, 30)
    assert found.together >= 0.9 and found.width < 3


@pytest.mark.parametrize("by", [None, "model_a,model_b", ["Model A", "MODEL_B"]])
def test_the_two_columns_are_found_however_they_are_named(by):
    table = arena()
    assert values(judgekit.compare(table, by)) == pytest.approx(plain_fit(table)[0].to_dict(), abs=2e-3)


STUDY = """
format = 1

[steps.quality]
answer = "pairwise"
prompt = "Which is better? {{ first }} {{ second }}"
pair = ["first", "second"]
labels = ["model_a", "model_b", "tie"]
model = "column:judge"
"""


def test_a_study_ranks_its_matches(tmp_path):
    table = arena(matches=300).rename(columns={"human": "truth"})
    project = Project(tmp_path, table.assign(first=table.index.map("one {}".format), second="other"), STUDY)
    project.wave(300)
    result = judgekit.Study(tmp_path).compare(SIDES, baseline="s0")
    strength = plain_fit(table.rename(columns={"truth": "human"}))[0]
    assert values(result) == pytest.approx(strength.to_dict(), abs=5e-3)
    assert result.systems[-1].decision == "better"
    assert "win rate" in project.ok("compare", "--by", "model_a", "--by", "model_b")
