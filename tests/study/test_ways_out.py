"""After an ordinary slip, a command stores nothing wrong and names a way out that works."""

import shutil

import pandas as pd
import pytest

from judgekit.study import parts
from tests.study.helpers import SETTINGS, Project, table


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "study", table(200))


def clone(project):
    ignore = shutil.ignore_patterns(".judgekit")
    return Project(shutil.copytree(project.root, project.root.with_name("clone"), ignore=ignore))


@pytest.mark.parametrize("dropped", [[], ["judgekit"]], ids=["stamped", "unstamped"])
def test_a_sheet_is_not_ingested(project, dropped):
    project.ok("sample", "-n", 20)
    project.ok("label", "--export", "sheet.csv")
    path = project.root / "sheet.csv"
    pd.read_csv(path, dtype=str).drop(columns=dropped).assign(label="pass").to_csv(path, index=False)
    status, said = project.run("ingest", "sheet.csv")
    assert status == 2 and "judgekit label --import sheet.csv --rater NAME" in said
    assert project.study.store.count("rows") == 200


def test_no_table_is_stored_if_one_lacks_the_judges_column(project):
    table(10, start=200).to_csv(project.root / "good.csv", index=False)
    table(10, start=300).drop(columns="judge_a").to_csv(project.root / "bad.csv", index=False)
    status, said = project.run("ingest", "good.csv", "bad.csv")
    assert status == 2 and said.startswith("bad.csv") and '"judge_a"' in said
    assert project.study.store.count("rows") == 200


def test_a_table_that_a_later_judge_cannot_read_is_named_and_can_be_taken_out(project):
    project.wave(40)
    project.ingest(table(10, start=200).drop(columns="judge_b"), "more.csv")
    status, said = project.run("judge", "--model", "column:judge_b")
    assert status == 2 and said.startswith("more.csv") and "judgekit ingest --forget" in said
    assert "rows: 210 " in project.ok("ingest", "--forget")
    (project.root / "more.csv").unlink()
    assert "rows: 200 " in project.ok("ingest", "--forget")
    project.ok("judge")
    assert project.json("validate")[1]["judges"][0]["items"] == 200
    assert project.run("ingest")[0] == 2


def test_rows_that_were_stored_without_their_clusters_get_a_fresh_clones_interval(tmp_path):
    frame = table(600).sort_values("truth").assign(session=[f"s{at // 30}" for at in range(600)])
    project = Project(tmp_path / "study", frame, SETTINGS + '[table]\ngroup = "none"\n')
    project.wave(150)
    (before,) = project.json("gate")[1]["metrics"]
    # Release 0.1.0 ignored this column, and kept no description of its tables.
    project.edit('group = "none"', "")
    (project.root / ".judgekit/tables").unlink()
    assert "nothing new to judge" in project.ok("judge")
    assert parts.tables(project.study)["data.csv"].group == "session"
    fresh = clone(project)
    fresh.ok("ingest", "data.csv")
    fresh.ok("judge")
    (after,) = project.json("gate")[1]["metrics"]
    assert [after] == fresh.json("gate")[1]["metrics"] and after != before


def test_a_step_that_was_renamed_in_the_settings_alone_is_not_drawn_again(project):
    project.wave(40)
    project.edit("quality", "renamed")
    project.ok("judge")
    status, said = project.run("sample", "-n", 40)
    assert status == 2 and "annotation/quality and samples/quality" in said
    for folder in (project.root / "annotation", project.root / "samples"):
        shutil.copytree(folder / "quality", folder / "renamed", dirs_exist_ok=True)
        shutil.rmtree(folder / "quality")
    assert "Wave 2" in project.ok("sample", "-n", 10)


def test_after_a_change_of_codebook_the_gate_offers_to_carry_the_labels_over(admitted):
    (admitted.root / "codebook.md").write_text("One more line.", encoding="utf-8")
    admitted.edit('positive = "pass"', 'positive = "pass"\ncodebook = "codebook.md"')
    assert "Next: judgekit label quality --carry-over, if" in admitted.run("gate")[1]
    admitted.ok("label", "quality", "--carry-over")
    admitted.ok("gate")


def test_a_step_without_a_judge_is_offered_the_tables_column(tmp_path):
    project = Project(tmp_path, table(10))
    project.edit('model = "column:judge_a"', "")
    assert "--model column:judge_a" in project.run("judge")[1]


@pytest.mark.parametrize("accuracy", [0.97, 0.6], ids=["released", "withheld"])
def test_slices_are_given_wherever_the_pool_is_counted_by_them(tmp_path, accuracy):
    project = Project(tmp_path / "study")
    (project.root / "judgekit.toml").write_text(SETTINGS, encoding="utf-8")
    for arm, rate in enumerate([0.2, 0.8]):
        frame = table(500, rate, accuracy, seed=arm).assign(kind=f"k{arm}")
        project.ingest(frame, f"{arm}.csv", "--tag", f"arm=k{arm}", "--tag", "site=a, b")
    project.wave(300)

    def slices(study, by):
        (metric,) = study.json("estimate", "--by", by)[1]["metrics"]
        assert metric["released"] == (accuracy > 0.9)
        found = metric["figures"][1:] if metric["released"] else metric["slices_from_labels"]
        return {one["where"][by]: pytest.approx([one["value"], one["low"], one["high"]]) for one in found}

    fresh, by_column = clone(project), slices(project, "kind")
    assert {name: one.expected for name, one in slices(fresh, "arm").items()} == by_column
    assert [by_column[name].expected[0] for name in ("k0", "k1")] == pytest.approx([0.8, 0.2], abs=0.08)
    assert "arm=k1" in fresh.run("estimate", "--by", "arm")[1]
    assert "do not count quality by" in " ".join(fresh.run("estimate", "--by", "kind")[1].split())
