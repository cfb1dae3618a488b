"""Verdicts and labels in two tables give what the one table gives."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

import judgekit
from judgekit.errors import InputError
from judgekit.tables import read_table
from tests.commands import invoke


def whole(n=120):
    rng = np.random.default_rng(0)
    human = rng.random(n) < 0.5
    judge = human ^ (rng.random(n) < 0.1)
    words = np.array(["fail", "pass"])
    return pd.DataFrame(
        {"id": [f"{at:03}" for at in range(n)], "human": words[human * 1], "judge": words[judge * 1]}
    )


WHOLE = whole()
KAPPA = pytest.approx(cohen_kappa_score(WHOLE["human"], WHOLE["judge"]))
VERDICTS, LABELS = WHOLE[["id", "judge"]], WHOLE[["id", "human"]].sample(frac=1, random_state=1)


def kappa(*tables, **options):
    return judgekit.validate(tables, **options).judges[0].metrics["kappa"].value


@pytest.mark.parametrize(
    ("verdicts", "labels", "options"),
    [
        (VERDICTS, LABELS, {}),
        (LABELS, VERDICTS, {}),
        (VERDICTS, LABELS.assign(id=LABELS["id"].astype(float)), {}),
        (VERDICTS.rename(columns={"id": "item_id"}), LABELS.set_index("id"), {}),
        (VERDICTS.set_axis(["ticket", "label"], axis=1), LABELS.set_axis(["Ticket", "label"], axis=1), {}),
        (
            VERDICTS.set_axis(["a", "mark"], axis=1),
            LABELS.set_axis(["b", "mark"], axis=1),
            {"id": "a=b", "human": "mark", "judge": "mark"},
        ),
        (VERDICTS.assign(human=None), pd.concat([LABELS, LABELS.head(3)]), {}),
        (
            VERDICTS,
            pd.concat([LABELS.assign(rater=name) for name in "ab"]).rename(columns={"human": "label"}),
            {},
        ),
    ],
)
def test_two_tables_are_joined_by_id_however_they_name_it(verdicts, labels, options):
    assert kappa(verdicts, labels, **options) == KAPPA


def test_rows_without_a_partner_are_counted_and_kept():
    result = judgekit.validate((VERDICTS.iloc[20:], LABELS[LABELS["id"] < "070"]))
    counts = next(note.values for note in result.notes if note.code == "notes.joined")
    assert (counts["matched"], counts["unlabelled"], counts["unjudged"]) == (50, 50, 20)
    judge = result.judges[0]
    assert (judge.items, judge.labels, judge.missing, judge.decision) == (120, 70, 20, "inconclusive")


def test_a_label_goes_to_its_own_systems_output():
    both = WHOLE.assign(id=np.arange(120) // 2, system=["old", "new"] * 60)
    verdicts, labels = both.drop(columns="human"), both.drop(columns="judge").iloc[::-1]
    assert kappa(verdicts, labels.rename(columns={"system": "model"}).assign(rater="ann")) == KAPPA
    with pytest.raises(InputError, match=r'several rows where "id" is "59".*"system"'):
        kappa(verdicts, labels[labels["system"] == "new"].drop(columns="system"))


def test_labels_with_a_row_for_each_criterion_meet_verdicts_with_a_column_for_each():
    verdicts = VERDICTS.rename(columns={"judge": "judge_tone"}).assign(judge_facts=WHOLE["human"])
    result = judgekit.validate(
        (verdicts, pd.concat([LABELS.assign(criterion=one) for one in ("tone", "facts")]))
    )
    assert {one.criterion: one.metrics["kappa"].value for one in result.judges} == {"tone": KAPPA, "facts": 1}


@pytest.mark.parametrize(
    ("verdicts", "labels", "said"),
    [
        (VERDICTS, LABELS.head(0), "has no rows"),
        (VERDICTS[["judge"]], LABELS[["human"]], "which column says what item"),
        (VERDICTS, LABELS.assign(id="x" + LABELS["id"]), "no row has the id"),
        (VERDICTS, LABELS.assign(id=[None, *LABELS["id"][1:]]), '"id" is empty in data row 1'),
        (VERDICTS, pd.concat([LABELS, WHOLE[["id"]].assign(human="pass")]), "who gave each label"),
        (VERDICTS.assign(human="pass"), LABELS, "another label than"),
        (VERDICTS.assign(text="one question"), LABELS.assign(text="another"), 'another "text"'),
    ],
)
def test_a_join_that_would_lose_or_misplace_a_label_is_refused(verdicts, labels, said):
    with pytest.raises(InputError, match=said):
        kappa(verdicts, labels)


def test_every_table_command_takes_two_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "v.json").write_text(json.dumps({"judge": dict(VERDICTS.to_numpy())}))
    (tmp_path / "l.json").write_text(json.dumps(dict(LABELS.to_numpy())))
    done = invoke("validate", "v.json", "l.json", "--json", "--report", "r.html")
    assert json.loads(done.stdout)["judges"][0]["metrics"]["kappa"]["value"] == KAPPA
    assert "judgekit validate v.json l.json" in (tmp_path / "r.html").read_text(encoding="utf-8")
    LABELS.head(10).to_csv("l.csv", index=False)
    assert json.loads(invoke("estimate", "v.json", "l.csv", "--json").stdout)["n"] == 10
    assert json.loads(invoke("plan", "v.json", "l.csv", "--json").stdout)["labelled"] == 10
    assert invoke("sample", "v.json", "l.csv", "-n", "20", "--out", "both.csv").exit_code == 0
    assert read_table("both.csv")[["judge", "human", "jk_wave"]].count().tolist() == [120, 10, 20]
