"""The Study from Python, against the commands. All is simulated."""

import json
import pickle

import pytest

import judgekit
from judgekit.study.decisions import decide_step
from tests.study.helpers import SETTINGS, Project, table

SETS = """
[steps.steps]
answer = "set"
prompt = "List the steps: {{ answer }}"
model = "python:lister:steps"
"""


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path, table())
    project.wave(200)
    return project


def test_the_loop_runs_from_python_alone(tmp_path):
    (tmp_path / "judgekit.toml").write_text(SETTINGS, encoding="utf-8")
    study, frame = judgekit.Study(tmp_path), table()
    study.ingest(frame)
    study.judge()
    assert not study.gate()
    assert "Next: study.label()" in repr(study.gate())
    while study.sample().n:
        study.import_labels(column="truth", rater="ann")
    assert study.validate()
    assert study.gate()
    [figure] = study.estimate().metrics[0].figures
    assert figure.low < (frame["truth"] == "fail").mean() < figure.high
    assert "1 metric released" in study.validate().report().file.read_text(encoding="utf-8")


@pytest.mark.parametrize("verb", ["validate", "estimate", "gate", "status", "plan", "disagreements"])
@pytest.mark.parametrize("judge", ["judge_a", "judge_lax"])
def test_a_result_gives_the_json_of_its_command(tmp_path, verb, judge):
    project = Project(tmp_path, table(), SETTINGS.replace("judge_a", judge))
    project.wave(200)
    assert getattr(judgekit.Study(tmp_path), verb)().to_dict() == project.json(verb)[1]


def test_a_rejected_judge_makes_every_result_false(tmp_path):
    Project(tmp_path, table(), SETTINGS.replace("judge_a", "judge_lax")).wave(200)
    study = judgekit.Study(tmp_path)
    assert not any([study.validate(), study.estimate(), study.gate()])
    assert "over-credulous" in repr(study.validate())


def test_a_study_that_is_held_open_sees_an_edit(project):
    study = judgekit.Study(project.root)
    assert study.gate()
    project.edit("judge_a", "judge_b")
    assert study.gate().decision == "stale"
    assert [reason.code for reason in study.gate().steps[0].decision.reasons] == ["study.judge_changed"]


def test_python_is_told_of_keywords_and_the_command_line_of_flags(tmp_path):
    project = Project(tmp_path, table())
    project.edit('model = "column:judge_a"', "")
    status = judgekit.Study(tmp_path).status()
    assert 'Next: study.judge("quality", model="NAME")' in repr(status)
    assert status.to_dict()["steps"][0]["next"] == "judgekit judge quality --model NAME"


def test_deciding_writes_nothing(project):
    project.ok("estimate")
    project.edit("judge_a", "judge_lax")
    project.ok("judge")
    before, study = project.committed(), project.study
    assert decide_step(study, study.step("quality")).decision.status == "rejected"
    assert project.committed() == before


def test_a_step_that_drifted_is_stale_in_every_part_of_the_json(project):
    project.ingest(table(1000, rate=0.9, start=3000), "later.csv")
    found = project.json("validate")[1]
    [judge], [step] = found["judges"], found["steps"]
    assert judge["decision"] == step["decision"] == "stale"
    assert judge["reasons"] == step["reasons"]
    assert "1,000 newer items" in judge["holds"][0]


def test_a_reason_is_a_code_with_values_and_survives_pickling(project):
    [reason, _] = judgekit.Study(project.root).validate().judges[0].reasons
    copy = pickle.loads(pickle.dumps(reason))
    assert (copy, copy.code, copy.values["check"].name) == (reason, "checks.reason", "kappa")
    assert json.loads(json.dumps(reason)) == reason


@pytest.mark.parametrize("verb", ["validate", "plan", "sample", "estimate"])
def test_a_step_with_a_dot_in_its_name_is_no_file(tmp_path, verb):
    settings = SETTINGS.replace('[metrics.failure-rate]\nstep = "quality"\nlabel = "fail"', "")
    project = Project(tmp_path, table(), settings.replace("steps.quality", 'steps."gpt-4.1"'))
    project.wave(200, step="gpt-4.1")
    assert project.json(verb, "gpt-4.1")[1]["steps"][0]["name"] == "gpt-4.1"
    assert "missing.csv" in project.run(verb, "missing.csv")[1]


def test_a_set_that_the_gate_matches_is_no_disagreement(tmp_path):
    (tmp_path / "lister.py").write_text(
        'def steps(item):\n    return ["Fixing the parsers"]\n', encoding="utf-8"
    )
    project = Project(tmp_path, table(100), SETS)
    differing = {"answer 1", "answer 2"}
    project.wave(
        100, step="steps", answer=lambda row: ["run tests" if row["answer"] in differing else "fix parser"]
    )
    study = judgekit.Study(tmp_path)
    assert study.validate().judges[0].metrics["f1"].value == pytest.approx(0.98)
    listed = study.disagreements(spend=True).steps["steps"].disagreements
    assert {one.fields["answer"] for one in listed} == differing
