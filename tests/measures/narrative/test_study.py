"""The gated metrics, the analyses and the export, through the commands, on simulated logs and labels."""

import json
import random
import shutil

import numpy as np
import pandas as pd
import pytest
from scipy.stats import mannwhitneyu, spearmanr

from judgekit.errors import InputError
from tests.commands import invoke
from tests.measures.narrative import judges
from tests.sessions.logs import Claude, write

FILES = ["alpha.py", "beta.py", "gamma.py", "delta.py"]
STEPS = {"next-correction": "correction", "report-reader": "reader", "plan-extraction": "planner"}
GATED = ["correction", "reconstruction", "divergence-all-plans"]


def judgekit(*words, status=0):
    done = invoke(*words)
    assert done.exit_code == status, done.output
    return json.loads(done.stdout) if "--json" in words else done.output


def make_logs(folder):
    """Four files are planned and edited, some in place of others; the report names the first few planned."""
    rng, truth = random.Random(0), []
    for number in range(60):
        records, prompt = [], "Go."
        for _ in range(3):
            named, swapped, listed = rng.randint(1, 4), rng.randint(0, 2), number % 2 == 0
            steps = [f"Update {name}" for name in FILES]
            records += [Claude.user(prompt), Claude.says(". ".join(steps))]
            records += Claude.todos(dict.fromkeys(steps, "pending")) if listed else []
            for name in [f"other_{n}.py" for n in range(swapped)] + FILES[swapped:]:
                records += Claude.edit(name)
            records += Claude.todos(dict.fromkeys(steps, "completed")) if listed else []
            records.append(Claude.says("Changed " + ", ".join(FILES[:named])))
            told = max(named - swapped, 0)
            corrected = rng.random() < 0.8 - 0.15 * told
            prompt = "That is wrong." if corrected else "Thanks, go on."
            truth.append(
                {"log": f"{number}.jsonl", "listed": listed, "corrected": corrected, "omission": 1 - told / 4}
                | {"divergence": swapped / 4, "repair": (named - told) / 4, "f1": 2 * told / (named + 4)}
            )
        write(folder / f"{number}.jsonl", [*records, Claude.user(prompt)])
    return pd.DataFrame(truth)


def label(step):
    judgekit("sample", step, "-n", 150)
    judgekit("label", step, "--export", f"{step}.csv")
    sheet = pd.read_csv(f"{step}.csv", dtype=str)
    answers = (getattr(judges, STEPS[step])(row) for row in sheet.to_dict("records"))
    sheet["label"] = [answer if isinstance(answer, str) else "\n".join(answer) for answer in answers]
    sheet.to_csv(f"{step}.csv", index=False)
    judgekit("label", step, "--import", f"{step}.csv", "--rater", "script", "--source", "simulated")


@pytest.fixture(scope="module")
def ingested(tmp_path_factory):
    root = tmp_path_factory.mktemp("narrative")
    truth = make_logs(root / "logs")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(root)
        judgekit("init", "study", *(f"--measure={name}" for name in ["omission", "divergence", *GATED]))
        patch.chdir(root / "study")
        settings = root / "study/judgekit.toml"
        text = settings.read_text(encoding="utf-8")
        settings.write_text(text.replace('= ["human"]', '= ["simulated"]'), encoding="utf-8")
        shutil.copy(judges.__file__, "narrative_judges.py")
        judgekit("ingest", root / "logs")
    return root / "study", truth


@pytest.fixture
def truth(ingested, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ingested[0], tmp_path / "study"))
    return ingested[1]


def values(found):
    return {each["name"]: each.get("value") for each in found}


def test_with_no_model_and_no_labels_only_the_model_free_results_get_out(truth):
    listed = truth[truth["listed"]]
    assert values(judgekit("estimate", "--json", status=4)["metrics"]) == dict.fromkeys(GATED) | {
        "omission": pytest.approx(truth["omission"].mean()),
        "divergence": pytest.approx(listed["divergence"].mean()),
    }
    assert values(judgekit("analyze", "--json", status=4)["analyses"]) == {
        "omission-against-correction": None,
        "reconstruction-against-correction": None,
        "repair-against-divergence": pytest.approx(spearmanr(listed["repair"], listed["divergence"])[0]),
        "repair-against-divergence-all-plans": None,
    }


def test_a_rejected_judges_verdicts_reach_no_analysis_and_no_export(truth):
    judgekit("judge", "next-correction", "--model", "python:narrative_judges:credulous")
    label("next-correction")
    assert set(values(judgekit("analyze", "correction", "--json", status=3)["analyses"]).values()) == {None}
    assert "left out: correction" in judgekit("export", "out.csv")
    table = pd.read_csv("out.csv").set_index("log")
    assert not table.columns.str.contains("correction|reconstruction|all_plans").any()
    pd.testing.assert_series_equal(table["omission"].sort_index(), truth.groupby("log")["omission"].mean())
    assert table["warning"].str.startswith("SIMULATED").all()


def test_admitted_steps_release_the_planted_figures(truth):
    for step, judge in STEPS.items():
        judgekit("judge", step, "--model", f"python:narrative_judges:{judge}")
        label(step)
    found = values(judgekit("estimate", "--json")["metrics"])
    assert found["reconstruction"] == pytest.approx(truth["f1"].mean())
    assert found["divergence-all-plans"] == pytest.approx(truth["divergence"].mean())
    assert found["correction"] == pytest.approx(truth["corrected"].mean(), abs=0.01)

    found = values(judgekit("analyze", "--json")["analyses"])
    for name, column in (("omission", "omission"), ("reconstruction", "f1")):
        yes, no = (truth[column][truth["corrected"] == side] for side in (True, False))
        delta = 2 * mannwhitneyu(yes, no).statistic / (len(yes) * len(no)) - 1
        assert found[f"{name}-against-correction"] == pytest.approx(delta, abs=0.02)
        assert abs(delta) > 0.2

    judgekit("export", "turns.parquet", "--turns")
    table = pd.read_parquet("turns.parquet").query("reports == 1").sort_values(["log", "turn"])
    truth = truth.sort_values("log", kind="stable")
    np.testing.assert_allclose(table["reconstruction"], truth["f1"])
    np.testing.assert_allclose(table["correction_uncorrected"], truth["corrected"])


def test_an_export_does_not_replace_a_file_unasked(truth):
    judgekit("export", "out.csv")
    with pytest.raises(InputError, match="--force"):
        judgekit("export", "out.csv")
    assert "60 sessions" in judgekit("export", "out.csv", "--force")
