"""Ordinary changes to a study that must not admit a poor judge, or leave a withheld figure about."""

import json

import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

import judgekit
from tests.study.helpers import SETTINGS, Project, table


def test_labels_on_later_items_stand_for_those_items(tmp_path):
    old, new = table(600), table(6000, accuracy=0.7, seed=1, start=600)
    project = Project(tmp_path / "study", old)
    project.wave(300)
    project.ingest(new, "new.csv")
    project.wave(80)
    status, found = project.json("validate")
    kappa, both = found["judges"][0]["metrics"]["kappa"], pd.concat([old, new])
    assert status != 0
    assert kappa["low"] < cohen_kappa_score(both["truth"], both["judge_a"]) < kappa["high"]


def test_deleting_the_rows_that_a_judge_got_wrong_does_not_admit_it(tmp_path):
    frame = table(accuracy=0.75)
    project, seen = Project(tmp_path / "study", frame), []
    project.wave(200, answer=lambda fields: seen.append(fields["id"]) or fields["truth"])
    project.ingest(frame[~(frame["id"].isin(seen) & (frame["truth"] != frame["judge_a"]))])
    status, out = project.run("gate")
    assert status == 4
    assert "taken out of the pool" in " ".join(out.split())
    project.ingest(frame)
    assert project.run("gate")[0] == 3


@pytest.mark.parametrize(("items", "drawn", "kept"), [(200, 200, 200), (3000, 400, 2200)])
@pytest.mark.parametrize("left_open", [False, True])
def test_nor_does_it_in_a_pool_that_is_drawn_in_full_or_cut_down_too(tmp_path, items, drawn, kept, left_open):
    frame = table(items, accuracy=0.7)
    project, seen = Project(tmp_path / "study", frame), []
    project.ok("sample", "-n", drawn)
    if left_open:
        seen = [project.study.store.locate("rows", one.id)[1].fields["id"] for one in first_wave(project)]
    else:
        project.label(answer=lambda fields: seen.append(fields["id"]) or fields["truth"])
    project.ingest(
        frame[~(frame["id"].isin(seen) & (frame["truth"] != frame["judge_a"])) & (frame.index < kept)]
    )
    project.label()
    assert project.run("gate")[0] == 4


def first_wave(project):
    return project.study.waves(project.study.step("quality"))[0].items


def test_dropping_a_part_of_the_pool_keeps_the_labels_of_the_rest(admitted):
    admitted.ingest(table()[:2000])
    assert admitted.run("gate")[0] == 0


def test_saved_metrics_are_named_once_a_figure_is_withheld_and_lose_it_at_the_next_estimate(admitted):
    admitted.ok("estimate")
    admitted.edit("Is this answer right?", "Is this answer good?")
    for command in ("gate", "status"):
        assert "reports/metrics.json has failure-rate from an earlier admission" in admitted.run(command)[1]
    assert admitted.run("estimate")[0] == 4
    saved = json.loads((admitted.root / "reports" / "metrics.json").read_text(encoding="utf-8"))
    assert saved["steps"][0]["decision"] == "stale"
    assert (saved["metrics"][0]["released"], saved["metrics"][0].get("value")) == (False, None)


def test_exported_verdicts_weigh_a_topped_up_batch_as_the_study_does(tmp_path):
    project = Project(tmp_path / "study", table(rate=0.8))
    project.wave(200)
    project.ingest(table(300, rate=0.2, accuracy=0.9, seed=2, start=3000), "new.csv")
    project.wave(150)
    project.edit("judge_a", "judge_b")
    project.ok("judge")
    own = judgekit.estimate(judgekit.verdicts(study=project.root), of="fail")
    assert own.value == pytest.approx(judgekit.metric("failure-rate", study=project.root)["value"][0])


def test_exported_verdicts_keep_the_steps_merged_and_excluded_labels(tmp_path):
    frame = table()
    frame.loc[:1500, ["truth", "judge_a"]] = "opinion"
    frame.loc[2500:, "judge_a"] = frame["judge_a"].replace("fail", "false")
    labels = '["pass", "fail", "false", "opinion"]\nmerge = { false = "fail" }\nexclude = ["opinion"]'
    project = Project(tmp_path / "study", frame, SETTINGS.replace('["pass", "fail"]', labels))
    project.wave(400)
    rate = judgekit.estimate(judgekit.verdicts(study=project.root), of="fail")
    assert rate.low < (frame["truth"][1501:] == "fail").mean() < rate.high


def test_two_raters_lists_that_differ_still_count(tmp_path):
    (tmp_path / "lister.py").write_text("def f(fields):\n    return ['build', 'test']\n", encoding="utf-8")
    step = '[steps.quality]\nprompt = "{{ answer }}"\nanswer = "set"\nmodel = "python:lister:f"\n'
    project = Project(tmp_path, table(200), f"format = 1\ndouble_labelled = 1.0\n{step}")
    project.wave(80, answer=lambda _: ["build", "test"])
    project.label(rater="bob", answer=lambda _: ["build", "test", "deploy"])
    status, found = project.json("validate")
    assert (status, found["judges"][0]["n"]) == (0, 80)
    assert 0.8 < found["judges"][0]["metrics"]["f1"]["value"] < 1  # against either rater alone


def test_a_pool_that_is_drawn_in_full_asks_for_items_and_not_for_a_sample(tmp_path):
    project = Project(tmp_path / "study", table(30, accuracy=0.9))
    project.wave(30)
    assert "every item is drawn, so ingest" in project.json("gate")[1]["steps"][0]["next"]
