"""A limit that is loosened after labels were seen is stated everywhere, with what the earlier one decided."""

import shutil
from pathlib import Path

import pytest

import judgekit
from tests.study.clones import objects
from tests.study.helpers import SETTINGS, Project, table

FAIR = table(accuracy=0.74)  # κ is about 0.48
POLICY = "\n[policy]\nmin_kappa = 0.60\n"


@pytest.fixture
def drawn(tmp_path):
    project = Project(tmp_path / "study", FAIR, SETTINGS + POLICY)
    project.ok("sample", "-n", 600)
    return project


def label(project):
    project.ok("label", "--from-column", "truth", "--rater", "ann")


def test_every_output_states_the_earlier_limit_and_decision(drawn):
    assert objects(drawn.root / "reports/ledger.jsonl")[0]["settings"]["policy"]["min_kappa"] == 0.6
    label(drawn)
    assert drawn.run("validate")[0] == 3
    drawn.edit("0.60", "0.30")
    commands = ("gate", "status", "validate", "estimate", "plan", "sample")
    texts = [drawn.ok(command) for command in commands] + [
        drawn.json(each)[1]["warning"] for each in commands
    ]
    texts += [drawn.ok("gate", "--markdown"), drawn.ok("report", "--paper", "paper")]
    for name in (
        "reports/report.html",
        "reports/metrics.json",
        "paper/judgekit-methods.md",
        "paper/judgekit-methods.tex",
    ):
        texts.append((drawn.root / name).read_text(encoding="utf-8"))
    study = judgekit.Study(drawn.root)
    texts += [*study.metric("failure-rate").attrs["loosened"], repr(judgekit.estimate(study.verdicts()))]
    for text in texts:
        assert "from 0.60 to 0.30. Under the earlier policy it was rejected on 600" in " ".join(text.split())
    assert "κ ≥ 0.30, bias within ±0.10" in drawn.ok("gate", "--markdown")
    (loosened,) = drawn.json("gate")[1]["loosened"]
    assert loosened["changes"] == [{"name": "min_kappa", "from": 0.6, "to": 0.3}]
    assert loosened["earlier_decision"] == "rejected"


def test_a_decision_seen_only_through_the_gate_is_stated_also_without_the_reports(drawn):
    label(drawn)
    for limit in ("0.55", "0.30"):
        drawn.edit("min_kappa = 0.", f"min_kappa = {limit} # 0.")
        drawn.run("gate")
    for name in ("reports", ".judgekit"):
        shutil.rmtree(drawn.root / name)
    assert "from 0.60 to 0.30. Under the earlier policy it is rejected" in drawn.ok("gate")


def test_a_limit_that_was_set_before_any_label_or_tightened_after_is_not_remarked_on(drawn):
    drawn.edit("0.60", "0.30")
    assert "loosened" not in drawn.json("gate")[1]
    label(drawn)
    drawn.edit("0.30", "0.32")
    assert "loosened" not in drawn.json("gate")[1]


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("format = 1", "format = 1\n[policy]\nmax_bias = 0.2", "max_bias from 0.10 to 0.20"),
        ('judge_a"', 'judge_a"\n[steps.quality.policy]\nmax_missing = 0.5', "max_missing from 0.05 to 0.50"),
        ("format = 1", 'format = 1\nlabel_sources = ["human", "model"]', "from human to human + model"),
    ],
)
def test_any_setting_of_the_policy_is_covered(admitted, old, new, said):
    admitted.edit(old, new)
    assert said in admitted.json("gate")[1]["warning"]


@pytest.mark.parametrize("labels_under_it", [False, True])
def test_a_stricter_limit_binds_only_if_labels_were_given_under_it(drawn, labels_under_it):
    label(drawn)
    drawn.edit("0.60", "0.80")
    drawn.run("validate")
    if labels_under_it:
        drawn.ok("label", "--from-column", "judge_b", "--rater", "bob")
    drawn.edit("0.80", "0.60")
    assert ("loosened" in drawn.json("gate")[1]) == labels_under_it
    drawn.edit("0.60", "0.30")
    (loosened,) = drawn.json("gate")[1]["loosened"]
    assert loosened["changes"] == [{"name": "min_kappa", "from": 0.8 if labels_under_it else 0.6, "to": 0.3}]


def test_where_the_draw_is_not_on_record_a_limit_that_was_looked_at_binds(tmp_path):
    project = Project(shutil.copytree(Path(__file__).parent / "released/0.1.0", tmp_path / "study"))
    project.edit("format = 1", "format = 1\npolicy = {min_kappa = 0.99}")
    project.run("validate")
    project.edit("0.99", "0.30")
    assert "from 0.99 to 0.30" in project.json("gate")[1]["warning"]


def test_a_limit_that_is_removed_is_loosened(admitted):
    admitted.edit("format = 1", "format = 1\npolicy.max_slice_bias = 0.2")
    admitted.ok("sample", "-n", 10)
    admitted.edit("policy.max_slice_bias = 0.2", "")
    assert "max_slice_bias from 0.20 to none" in admitted.ok("status")


def test_a_decision_that_release_0_1_0_recorded_without_its_limits_is_stated(tmp_path):
    project = Project(shutil.copytree(Path(__file__).parent / "released/0.1.0", tmp_path / "study"))
    ledger = project.root / "reports/ledger.jsonl"
    ledger.write_bytes(ledger.read_bytes().replace(b'"admitted"', b'"inconclusive"'))
    assert "loosened" not in project.json("gate")[1]
    project.edit("format = 1", "format = 1\npolicy = {min_kappa = 0.3, max_bias = 0.3}")
    assert "it was inconclusive on" in project.json("gate")[1]["warning"]


def test_a_table_in_a_study_is_held_to_its_policy_and_a_flag_that_loosens_it_is_stated(tmp_path):
    (tmp_path / "judgekit.toml").write_text(SETTINGS + POLICY.replace("0.60", "0.90"), encoding="utf-8")
    frame = table(400, accuracy=0.89)
    frame[["truth", "judge_a"]].rename(columns={"truth": "human"}).to_csv(
        tmp_path / "labels.csv", index=False
    )
    project = Project(tmp_path)
    assert project.run("validate", "labels.csv")[0] == 3
    assert project.json("estimate", "labels.csv")[1]["basis"] == "labels alone"
    out = project.ok("validate", "labels.csv", "--min-kappa", 0.6, "--paper", "paper")
    for text in (out, (tmp_path / "paper/judgekit-methods.md").read_text(encoding="utf-8")):
        assert "is 0.60 in place of the policy's 0.90, under which the decision is rejected" in " ".join(
            text.split()
        )
