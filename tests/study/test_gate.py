import shutil

import pytest
from sklearn.metrics import cohen_kappa_score

import judgekit
from tests.study.helpers import SETTINGS, Project, table


def test_an_admission_releases_the_metric_near_its_true_value(admitted):
    status, result = admitted.json("gate")
    (metric,) = result["metrics"]
    assert (status, result["steps"][0]["decision"], metric["released"]) == (0, "admitted", True)
    assert metric["low"] < (table()["truth"] == "fail").mean() < metric["high"] < metric["low"] + 0.08


def test_one_word_of_the_prompt_makes_the_step_stale(admitted):
    admitted.edit("right", "correct")
    status, result = admitted.json("gate")
    assert (status, result["steps"][0]["decision"]) == (4, "stale")
    assert result["metrics"][0]["released"] is False
    assert "value" not in result["metrics"][0]


def test_the_gate_needs_only_the_committed_files_and_leaves_them_alone(admitted):
    before, files = admitted.run("gate"), admitted.committed()
    shutil.rmtree(admitted.root / ".judgekit")
    (admitted.root / "data.csv").unlink()
    assert admitted.run("gate") == before
    assert admitted.committed() == files
    assert not (admitted.root / ".judgekit").exists()


def test_a_copy_without_the_items_refuses_to_draw_and_keeps_its_summary(admitted):
    files = admitted.committed()
    shutil.rmtree(admitted.root / ".judgekit")
    for command in ("sample", "judge", "disagreements"):
        status, message = admitted.run(command)
        assert (status, "judgekit ingest" in message) == (2, True)
    assert admitted.committed()["samples/quality/pool.json"] == files["samples/quality/pool.json"]


def test_ingesting_again_in_a_fresh_clone_restores_the_same_decision(admitted):
    before = admitted.run("gate")
    shutil.rmtree(admitted.root / ".judgekit")
    admitted.ingest(table().sample(frac=1, random_state=1))
    assert admitted.run("gate") == before


def test_a_fresh_clone_does_not_take_new_items_for_the_whole_pool(admitted):
    shutil.rmtree(admitted.root / ".judgekit")
    admitted.ingest(table(500, seed=1, start=5000), "more.csv")
    status, result = admitted.json("gate")
    assert (status, result["steps"][0]["reasons"]) == (
        4,
        ["300 drawn items are not in this copy of the study"],
    )
    assert admitted.run("sample")[0] == 2
    forgetful = Project(shutil.copytree(admitted.root, admitted.root.parent / "other"))
    forgetful.ok("ingest", "more.csv", "--forget")
    assert "Wave 2: 10 of 500" in forgetful.ok("sample", "-n", 10)
    admitted.ingest(table())
    admitted.ok("sample")
    admitted.label()
    assert admitted.run("gate")[0] == 0


def test_a_step_without_a_judge_does_not_stop_the_others(tmp_path):
    other = '[steps.tone]\nprompt = "Polite? {{ answer }}"\nlabels = ["yes", "no"]\n'
    project = Project(tmp_path, table(100), SETTINGS.replace("[steps.quality]", other + "[steps.quality]"))
    assert "Next: judgekit judge tone --model NAME" in project.ok("status")
    assert "quality · Wave 1: 10 of 100" in project.ok("sample", "-n", 10)


def test_a_credulous_judge_is_rejected_and_its_verdicts_stay_inside(tmp_path):
    project = Project(tmp_path, table(), SETTINGS.replace("judge_a", "judge_lax"))
    project.wave(150)
    status, result = project.json("estimate")
    (metric,) = result["metrics"]
    assert (status, metric["released"], "value" in metric) == (3, False, False)
    assert metric["from_labels"]["basis"] == "labels alone"
    assert metric["from_labels"]["low"] < 0.5 < metric["from_labels"]["high"]
    assert project.run("gate")[0] == project.run("validate")[0] == 3
    for call in (
        lambda: judgekit.verdicts(study=tmp_path),
        lambda: judgekit.metric("failure-rate", study=tmp_path),
    ):
        with pytest.raises(judgekit.WithheldError, match="over-credulous"):
            call()


@pytest.mark.parametrize("source", ["simulated", "model"])
def test_labels_that_are_not_peoples_count_only_when_the_settings_say_so(tmp_path, source):
    project = Project(tmp_path, table())
    project.wave(300, source=source)
    status, result = project.json("gate")
    assert (status, result["steps"][0]["decision"]) == (4, "unvalidated")
    assert "only human labels count" in result["metrics"][0]["reasons"][0]
    project.edit("format = 1", f'format = 1\nlabel_sources = ["human", "{source}"]')
    for command in ("gate", "status", "validate", "estimate", "plan", "sample", "disagreements"):
        assert project.ok(command).startswith(f"{source.upper()} LABELS COUNT")


def test_a_study_labelled_in_full_gives_scikit_learns_kappa(tmp_path):
    frame = table(200, accuracy=0.85)
    project = Project(tmp_path, frame)
    project.wave(200)
    (judge,) = project.json("validate")[1]["judges"]
    assert judge["metrics"]["kappa"]["value"] == pytest.approx(
        cohen_kappa_score(frame["truth"], frame["judge_a"])
    )


def test_a_sample_that_overdraws_rare_verdicts_is_weighted_back(tmp_path):
    frame = table(6000, rate=0.95, accuracy=0.98)
    project = Project(tmp_path, frame)
    project.wave(400)
    drawn = [item.verdicts[0] for item in project.study.waves(project.study.step("quality"))[0].items]
    assert drawn.count("fail") / 400 > 2 * (frame["judge_a"] == "fail").mean()
    rate = project.json("validate")[1]["judges"][0]["metrics"]["human_rate"]
    assert rate["value"] == pytest.approx(0.95, abs=0.015)


def test_admitted_verdicts_come_with_the_design_that_corrects_them(admitted):
    frame = judgekit.verdicts(study=admitted.root, columns=["answer"])
    assert dict(zip(frame["answer"], frame["judge"], strict=True)) == dict(
        table()[["answer", "judge_a"]].values
    )
    released = judgekit.metric("failure-rate", study=admitted.root).iloc[0]
    assert judgekit.estimate(frame, of="fail").value == pytest.approx(released["value"])


def test_of_several_judges_the_admitted_one_backs_the_metric(tmp_path):
    project = Project(
        tmp_path, table(), SETTINGS.replace('"column:judge_a"', '["column:judge_lax", "column:judge_a"]')
    )
    project.wave(400)
    status, result = project.json("validate")
    assert (status, [each["decision"] for each in result["judges"]]) == (3, ["rejected", "admitted"])
    status, result = project.json("gate")
    assert (status, result["steps"][0]["judge"]) == (0, "column:judge_a")
    assert "column:judge_lax" not in judgekit.verdicts(study=tmp_path).columns


def test_a_signal_narrows_the_estimate_and_is_not_itself_gated(tmp_path):
    frame, widths = table(accuracy=0.75).assign(judge_b=table(accuracy=0.99)["judge_b"]), []
    for name, signal in (("plain", ""), ("signal", 'signal = ["column:judge_b"]')):
        project = Project(tmp_path / name, frame, SETTINGS + signal)
        project.wave(200)
        assert len(project.json("validate")[1]["judges"]) == 1
        rate = project.json("estimate")[1]["metrics"][0]["from_labels"]
        assert rate["low"] < 0.5 < rate["high"]
        widths.append(rate["high"] - rate["low"])
    assert widths[1] < 0.7 * widths[0]


def test_a_damaged_label_log_holds_back_the_admission(admitted):
    path = admitted.root / "annotation/quality/labels/ann.jsonl"
    path.write_bytes(b"<<<<<<< HEAD\n" + path.read_bytes())
    status, result = admitted.json("gate")
    assert (status, "line 1" in result["steps"][0]["reasons"][0]) == (4, True)


def test_a_step_that_no_metric_names_is_gated_all_the_same(admitted):
    second = SETTINGS.partition("[steps.quality]")[2]
    admitted.edit("[steps.quality]", f"[steps.other]{second}\n[steps.quality]")
    status, result = admitted.json("gate")
    assert (status, [each["released"] for each in result["metrics"]]) == (4, [True, False])


def test_raters_who_disagree_put_the_fault_on_the_codebook(tmp_path):
    project = Project(tmp_path, table())
    project.wave(200)
    project.label(
        rater="bo",
        answer=lambda fields: "pass" if len(fields["answer"] + fields["judge_lax"]) % 2 else "fail",
    )
    status, out = project.run("validate")
    assert (status in (3, 4), "the codebook is at fault" in out) == (True, True)


def test_flags_are_reported_with_their_rate(tmp_path):
    project = Project(tmp_path, table(), SETTINGS + 'flags = { bad_split = "Cut badly" }')
    project.wave(40, flags=["bad_split"])
    project.wave(120)
    flag = project.json("validate")[1]["steps"][0]["flags"]["bad_split"]
    assert (flag["marked"], flag["value"]) == (40, pytest.approx(0.25, abs=0.05))


def test_status_does_not_ask_for_a_wave_that_sample_would_not_draw(tmp_path):
    project = Project(tmp_path, table(120, accuracy=0.82))
    project.wave(120)
    (step,) = project.json("status")[1]["steps"]
    assert (step["decision"], "improve the judge" in step["next"]) == ("inconclusive", True)


def test_no_plan_is_made_from_the_verdicts_of_an_earlier_prompt(admitted):
    admitted.ok("plan")
    admitted.edit("right", "correct")
    status, message = admitted.run("plan")
    assert (status, "the judge has changed" in message) == (2, True)


def test_every_label_of_a_wave_that_a_signal_steers_counts(tmp_path):
    settings = SETTINGS.replace("column:judge_a", "column:judge_lax") + 'signal = ["column:judge_b"]\n'
    project = Project(tmp_path, table(600), settings)
    for size in (100, 30, 20):
        project.wave(size)
    *_, last = project.study.waves(project.study.step("quality"))
    assert "signal" in last.strata[0].name
    assert project.json("validate")[1]["judges"][0]["n"] == 150
