"""Comparisons of systems in a study, and the requirements that `gate` enforces."""

import shutil

import numpy as np
import pandas as pd
import pytest

import judgekit
from simulations.comparing import simulated
from tests.study.helpers import Project

SETTINGS = """
format = 1

[metrics.pass-rate]
step = "quality"

[steps.quality]
prompt = "Is this answer right? {{ question }} {{ output }}"
labels = ["pass", "fail"]
positive = "pass"
model = "column:judge"
"""
ASK = ("--pair", "prompt", "--baseline", "A", "--margin", 0.05)


def outputs(rates=(0.7, 0.45), prompts=400, kappa=0.5, identical=0.3, seed=0):
    frame = simulated(rates, kappa, identical=identical).pool(prompts, np.random.default_rng(seed))
    words = {name: np.where(frame[name], "pass", "fail") for name in ("judge", "truth")}
    texts = {"question": "secret question " + frame.prompt.astype(str)}
    return frame.assign(**words, **texts, output="secret answer " + frame.output.astype(str))


def state(project, lines):
    project.edit('step = "quality"\n', f'step = "quality"\n{lines}\n')


def answer(project, *options):
    """Draw and label waves until none is due, and return their sizes."""
    sizes = []
    while size := project.json("sample", *options)[1]["steps"][0]["n"]:
        project.label()
        sizes.append(size)
    return sizes


def drawn(project, waves=slice(None)):
    """The drawn rows, with their waves and strata."""
    study = project.study
    step = study.step("quality")
    return pd.DataFrame(
        study.store.locate(step.items, item.id)[1].fields | {"wave": wave.wave, "stratum": item.stratum}
        for wave in study.waves(step)[waves]
        for item in wave.items
    )


def clone(project, folder):
    """A copy with the committed files alone."""
    return Project(shutil.copytree(project.root, folder, ignore=shutil.ignore_patterns(".judgekit", "*.csv")))


@pytest.fixture(scope="module")
def _worse(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("worse"), outputs(), SETTINGS)
    answer(project, *ASK)
    return project.root


@pytest.fixture
def worse(_worse, tmp_path):
    """A study in which B is 25 points worse than A, and the comparison is answered."""
    return Project(shutil.copytree(_worse, tmp_path / "study"))


def as_table(project, frame):
    """The ingested rows, with the study's waves, strata and labels in a table's columns."""
    taken = drawn(project).astype({"prompt": int})[["prompt", "system", "wave"]]
    table = frame.merge(taken, how="left").rename(columns={"wave": "jk_wave"})
    return table.assign(human=table["truth"].where(table["jk_wave"].notna()))


def figures(found):
    return [[one[key] for key in ("value", "low", "high")] for one in (*found["systems"], *found["terms"])]


@pytest.mark.parametrize("options", [{}, {"pair": "none"}, {"fixed_set": True}, {"of": "fail"}])
def test_a_study_gives_the_figures_of_the_same_table(tmp_path, options):
    frame = outputs(identical=0)
    project = Project(tmp_path, frame, SETTINGS)
    project.wave(200)
    asked = {"baseline": "A", "margin": 0.05, **options}
    found = judgekit.Study(tmp_path).compare(**asked).to_dict()
    expected = judgekit.compare(as_table(project, frame), positive="pass", **asked).to_dict()
    assert np.array(figures(found)) == pytest.approx(np.array(figures(expected)), abs=1e-6)
    keys = ("decision", "pair", "basis", "of")
    assert [found[key] for key in keys] == [expected[key] for key in keys]
    assert (tmp_path / "judgekit.toml").read_text(encoding="utf-8") == SETTINGS


def test_with_every_label_the_figures_are_the_systems_own_rates(tmp_path):
    frame = outputs(prompts=60)
    project = Project(tmp_path, frame, SETTINGS)
    project.ok("sample", *ASK, "-n", 30)
    project.label()
    project.ok("sample", "--compare", "none", "-n", 120)
    project.label()
    rates = (frame["truth"] == "pass").groupby(frame["system"]).mean()
    found = project.json("compare")[1]["systems"]
    assert [one["value"] for one in found] == pytest.approx(rates.tolist(), abs=1e-4)
    assert judgekit.Study(tmp_path).validate().judges[0].n == 120


def test_a_wave_has_both_answers_to_a_prompt_and_no_identical_ones(worse):
    by_prompt = drawn(worse).groupby("prompt")
    assert set(by_prompt["system"].nunique()) == set(by_prompt["output"].nunique()) == {2}
    assert len(by_prompt) < 100


def test_raters_are_not_told_the_system(tmp_path):
    project = Project(tmp_path, outputs().replace({"system": {"B": "candidate"}}), SETTINGS)
    project.ok("sample", *ASK)
    project.ok("label", "--export", "sheet.csv")
    assert "candidate" not in (tmp_path / "sheet.csv").read_text(encoding="utf-8")
    project.edit("labels =", 'show = ["system", "output"]\nlabels =')
    project.ok("judge")
    assert "they would know whose answer" in project.run("sample")[1]


def test_plan_names_the_wave_that_sample_draws_and_saves_nothing(tmp_path):
    project = Project(tmp_path, outputs((0.7, 0.7)), SETTINGS)
    before = project.committed()
    planned = project.json("plan", *ASK)[1]["steps"][0]
    assert (project.committed(), project.study.asked, planned["answerable"]) == (before, {}, False)
    assert project.json("sample", *ASK)[1]["steps"][0]["n"] == pytest.approx(planned["next_wave"], abs=1)
    project.label()
    due = project.json("plan")[1]["steps"][0]["next_wave"]
    assert project.json("compare")[1]["next_wave"] == due > 0
    assert project.json("sample")[1]["steps"][0]["n"] == pytest.approx(due, abs=1)


def test_a_clone_fails_on_the_worse_system_and_shows_each(worse, tmp_path):
    fresh = clone(worse, tmp_path / "clone")
    before = fresh.committed()
    status, text = fresh.run("gate", "--markdown")
    assert (status, fresh.json("compare")) == (3, worse.json("compare"))
    rows = [line.split(" | ") for line in text.splitlines() if line.startswith(("| A", "| B"))]
    assert [row[-1] for row in rows] == ["baseline |", "worse |"]
    assert fresh.committed() == before
    assert not [name for name, held in before.items() if b"secret" in held]
    assert not judgekit.Study(fresh.root).gate()
    assert "are not here" in fresh.run("compare", "--by", "truth")[1]


def test_a_better_system_passes_whatever_the_judge_is_worth(tmp_path):
    project = Project(tmp_path, outputs((0.45, 0.7), kappa=0.1, identical=0), SETTINGS)
    project.ok("sample", *ASK)
    assert project.run("gate")[0] == 4
    project.label()
    answer(project)
    status, found = project.json("gate")
    assert (status, found["requirements"][0]["basis"]) == (0, "labels alone")
    assert not found["metrics"][0]["released"]
    assert judgekit.Study(tmp_path).gate()
    project.edit("[steps", '[metrics.other]\nstep = "quality"\n[steps')
    assert project.run("gate")[0] in (3, 4)


@pytest.fixture(scope="module")
def _passing(tmp_path_factory):
    frame = outputs((0.45, 0.7, 0.2))
    project = Project(tmp_path_factory.mktemp("passing"), frame[frame["system"] != "C"], SETTINGS)
    answer(project, *ASK, "--systems", "B")
    project.ok("gate")
    return project.root, frame


@pytest.fixture
def passing(_passing, tmp_path):
    """A study in which B is shown to be better than A, and a table that also has the far worse C."""
    return Project(shutil.copytree(_passing[0], tmp_path / "study")), _passing[1]


@pytest.mark.parametrize(
    "change",
    [
        ('baseline = "A"', 'baseline = "v0"'),
        ('["B"]', '["C"]'),
        ("column:judge", "column:truth"),
        ('pair = "prompt"', 'pair = "question"'),
        ("format = 1", 'format = 1\nlabel_sources = ["model"]'),
    ],
)
def test_the_gate_fails_closed_on_settings_that_the_labels_do_not_answer(passing, change):
    passing[0].edit(*change)
    assert passing[0].run("gate")[0] == 4


@pytest.mark.parametrize(
    "gone", ["annotation/quality/labels/*", "samples/quality/pool.json", "samples/*/wave*"]
)
def test_the_gate_fails_closed_on_a_deleted_file(passing, tmp_path, gone):
    fresh = clone(passing[0], tmp_path / "clone")
    for path in fresh.root.glob(gone):
        path.unlink()
    assert fresh.run("gate")[0] == 4


def test_a_later_version_fails_the_gate_until_it_is_compared(passing):
    project, frame = passing
    waves = len(project.study.waves(project.study.step("quality")))
    project.ingest(frame[frame["system"] == "C"], "c.csv")
    status, text = project.run("gate")
    assert (status, text.splitlines()[-1]) == (4, "Next: judgekit sample pass-rate --systems C")
    answer(project, "--systems", "C")
    status, found = project.json("gate")
    assert (status, "loosened" in found) == (3, False)
    counts = drawn(project, slice(waves, None))["system"].value_counts()
    assert "B" not in counts
    assert counts.get("A", 0) < counts["C"]


def test_new_outputs_under_the_old_name_are_not_passed_on_the_old_labels(passing):
    project, frame = passing
    project.ingest(frame[frame["system"] != "B"].replace({"system": {"C": "B"}}))
    assert project.run("gate")[0] == 4
    answer(project)
    assert project.run("gate")[0] == 3


def test_a_labelled_baseline_is_not_labelled_again(tmp_path):
    frame = outputs(prompts=200).rename(columns={"prompt": "id"})
    old, new = (frame[frame["system"] == name].drop(columns="system") for name in "AB")
    (tmp_path / "judgekit.toml").write_text(SETTINGS, encoding="utf-8")
    project = Project(tmp_path)
    project.ingest(old, "old.csv", "--tag", "version=A")
    project.wave(200)
    project.ingest(new, "new.csv", "--tag", "version=B")
    labels = sum(answer(project, "--compare", "version", "--baseline", "A", "--margin", 0.05))
    later = drawn(project, slice(1, None))
    assert set(later["output"]) <= set(new["output"]) - set(old["output"])
    assert (project.run("gate")[0], project.study.asked["pass-rate"].pair) == (3, "id")
    assert 0 < labels < 100


def test_the_labels_still_decide_after_a_change_of_judge(worse):
    before = worse.json("compare")[1]["terms"][0]
    worse.edit("column:judge", "column:truth")
    worse.ok("judge")
    status, found = worse.json("compare")
    assert status == 3
    assert found["terms"][0] == pytest.approx(before, abs=0.02)


@pytest.mark.parametrize(
    ("limit", "status"),
    [("floor = 0.4", 0), ("floor = 0.75", 3), ("ceiling = 0.75", 0), ("ceiling = 0.4", 3)],
)
def test_a_rate_is_held_against_its_limit(tmp_path, limit, status):
    project = Project(tmp_path, outputs(), SETTINGS)  # the rate is 0.575
    state(project, limit)
    assert project.run("gate")[0] == 4
    assert project.json("plan")[1]["steps"][0]["next_wave"] == answer(project)[0]
    assert project.run("gate")[0] == status


def test_imported_labels_lead_to_the_gate_where_a_metric_has_a_requirement(tmp_path, capsys):
    project = Project(tmp_path, outputs(prompts=60), SETTINGS)
    project.ok("sample", *ASK)
    project.ok("label", "--from-column", "truth")
    assert capsys.readouterr().err.endswith("Next: `judgekit gate`\n")


def test_each_system_is_held_against_a_floor(tmp_path):
    project = Project(tmp_path, outputs((0.8, 0.3)), SETTINGS)
    state(project, 'floor = 0.55\ncompare = "system"')
    answer(project)
    status, found = project.json("gate")
    outcomes = {one["name"]: one["outcome"] for one in found["requirements"][0]["systems"]}
    assert (status, outcomes) == (3, {"A": "passed", "B": "failed"})


@pytest.mark.parametrize(
    ("old", "new", "key"),
    [
        ("margin = 0.05", "margin = 0.6", "margin"),
        ('baseline = "A"', 'baseline = "B"', "baseline"),
        ('baseline = "A"\nmargin = 0.05', "", "baseline"),
        ("margin = 0.05", "margin = 0.05\nlower_is_better = true", "lower_is_better"),
        ("margin = 0.05", "margin = 0.05\nfixed_set = true", "fixed_set"),
        ('step = "quality"', 'step = "quality"\nlabel = "fail"', "label"),
        ("margin = 0.05", "margin = 0.01", None),
        ("pass-rate", "renamed", None),
    ],
)
def test_a_requirement_that_was_loosened_after_labels_is_found(worse, old, new, key):
    worse.edit(old, new)
    found = worse.json("gate")[1].get("loosened", [])
    assert [change["name"] for one in found for change in one["changes"]] == [key] * bool(key)
    assert ("was loosened after labels were seen" in worse.run("gate", "--markdown")[1]) == bool(key)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--baseline", "Z", "--margin", 0.05], 'quality: Column "system" has no "Z"'),
        (["--margin", 0.05], "needs the system to measure from"),
        (["--baseline", "A", "--margin", 5], "such as 0.05"),
        (["--compare", "sytem", "--difference", 0.05], 'Did you mean "system"'),
        (["--compare", "judge", "--difference", 0.05], "holds the verdicts"),
        (["--compare", "system"], "Say what the comparison must show"),
        (["--compare", "none", "--difference", 0.05], "compares nothing"),
    ],
)
def test_a_question_that_cannot_be_asked_is_refused_and_not_saved(tmp_path, options, said):
    project = Project(tmp_path, outputs(prompts=40), SETTINGS)
    status, text = project.run("sample", *options)
    assert status == 2
    assert said in text
    assert (tmp_path / "judgekit.toml").read_text(encoding="utf-8") == SETTINGS
    project.wave(20)


@pytest.mark.parametrize("lost", ["system", "prompt"])
def test_later_answers_that_cannot_be_compared_do_not_pass_on_the_old_ones(passing, lost):
    project, frame = passing
    later = frame[frame["system"] == "C"]
    later = later.assign(system="") if lost == "system" else later.assign(system="B", prompt=-later.index)
    project.ingest(later, "later.csv")
    status, text = project.run("gate")
    assert status == 4 and f"{len(later)} later items" in text


def test_a_failed_requirement_forecasts_no_labels_for_a_judge_that_it_does_not_need(worse):
    assert judgekit.Study(worse.root).gate().forecast is None


def test_the_gate_does_not_ask_for_a_wave_that_sample_will_not_draw(tmp_path):
    project = Project(tmp_path, outputs((0.6, 0.55), prompts=40), SETTINGS)
    answer(project, *ASK)
    found = judgekit.Study(tmp_path).gate()
    assert (found.decision, found.requirements[0].next.code) == ("open", "next.past_plan")


@pytest.mark.parametrize("kappa", [0.3, 0.95])
def test_estimate_gives_each_system_the_figure_that_compare_does(tmp_path, kappa):
    Project(tmp_path, outputs(kappa=kappa), SETTINGS).wave(300)
    study = judgekit.Study(tmp_path)
    [metric] = study.estimate(by="system").metrics
    slices = metric.figures[1:] or metric.slices_from_labels
    assert [(s.value, s.low, s.high) for s in slices] == [
        (s.value, s.low, s.high) for s in study.compare().systems
    ]


@pytest.mark.parametrize(("rates", "differing"), [((0.7, 0.7), 1), ((0.7, 0.45), 40)])
def test_equal_texts_are_not_equal_answers_where_the_judge_saw_more(tmp_path, rates, differing):
    frame = outputs(rates, identical=0)
    frame["output"] = frame["output"].where(frame["prompt"] < differing, "See the files.")
    project = Project(tmp_path, frame, SETTINGS)
    project.ok("sample", *ASK, "-n", 200)
    assert (drawn(project)["output"] == "See the files.").sum() > 100
    project.label()
    [difference, _] = judgekit.Study(tmp_path).compare().terms
    assert difference.low < rates[0] - rates[1] < difference.high


def test_status_gives_no_forecast_for_a_judge_that_the_waves_are_not_for(worse):
    found = judgekit.Study(worse.root).status()
    assert found.steps[0].forecast is not None and found.forecast is None
    assert "Still to come" not in str(found) and "plan()` says how many labels" in str(found)
