"""A study's commands give one forecast, and draw for a width."""

from judgekit import Study
from tests.study.helpers import Project, table


def test_every_command_gives_the_same_forecast_and_sample_draws_the_wave_that_plan_names(tmp_path):
    project = Project(tmp_path, table(600, accuracy=0.88))
    project.wave(40)
    said = [project.json(name)[1] for name in ("plan", "validate", "status", "gate", "sample")]
    forecast = said[0]["forecast"]
    assert [one["forecast"] for one in said] == [forecast] * 5
    assert said[1]["judges"][0]["labels_needed"] == forecast["labels"]
    drawn = len(project.study.waves(project.study.step("quality"))[-1].items)
    assert 0 < drawn == said[0]["steps"][0]["next_wave"] <= forecast["low"] < forecast["high"] <= 560


def test_a_study_draws_for_a_width_after_its_admission_and_stops_there(admitted):
    study = Study(admitted.root)
    assert study.plan().forecast is None
    assert "the pool cannot give" in admitted.ok("plan", "--width", 0.01)
    planned = study.plan(width=0.045).steps["quality"].next_wave
    assert planned == study.sample(width=0.045).n > 0
    admitted.label()
    while study.sample(width=0.045).n:
        admitted.label()
    rate = study.estimate().to_dict()["metrics"][0]
    assert rate["high"] - rate["low"] <= 0.045
    assert study.plan(width=0.045).forecast is None
