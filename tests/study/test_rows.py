"""Ingesting again, under another name or in another copy, keeps the items, their tags and their labels."""

import shutil

import pandas as pd
import pytest

import judgekit
from tests.study.helpers import SETTINGS, Project, table
from tests.study.test_ingest import log

FRAME = table(200).assign(id=[f"{at:05}" for at in range(200)])


def started(root, frame=FRAME, *options):
    project = Project(root)
    (root / "judgekit.toml").write_text(SETTINGS, encoding="utf-8")
    project.ingest(frame, "data.csv", *options)
    project.wave(40)
    return project


def sizes(project):
    """Return the items in the pool, and the labels that count."""
    (judge,) = project.json("validate")[1]["judges"]
    return judge["items"], judge["n"]


@pytest.mark.parametrize("fresh", [False, True], ids=["here", "in a fresh clone"])
@pytest.mark.parametrize("name", ["data.csv", "renamed.csv"])
def test_a_table_keeps_its_tags_and_labels_when_ingested_without_them(tmp_path, fresh, name):
    project = started(tmp_path, FRAME, "--tag", "batch=1")
    (tmp_path / "data.csv").unlink()
    if fresh:
        shutil.rmtree(tmp_path / ".judgekit")
    project.ingest(FRAME, name)
    assert sizes(project) == (200, 40)
    assert {item.meta["batch"] for item in project.study.items(project.study.step("quality"))} == {"1"}


def test_a_tag_can_be_added_or_corrected_after_labelling(tmp_path):
    project = started(tmp_path)
    for arm in ("a", "b"):
        project.ingest(FRAME, "data.csv", "--tag", f"arm={arm}")
        assert sizes(project) == (200, 40)
    assert {item.meta["arm"] for item in project.study.items(project.study.step("quality"))} == {"b"}


def test_a_dataframe_keeps_its_tags(tmp_path):
    (tmp_path / "judgekit.toml").write_text(SETTINGS, encoding="utf-8")
    study = judgekit.Study(tmp_path)
    study.ingest(FRAME, tag={"batch": 1})
    assert study.ingest(FRAME[:150]).items["rows"] == (200, 150)


@pytest.mark.parametrize("fresh", [False, True], ids=["here", "in a fresh clone"])
def test_logs_keep_their_tags_when_ingested_without_them(tmp_path, fresh):
    project = Project(tmp_path / "study")
    project.ok("init", "--measure", "omission")
    for turn, arm in enumerate(("control", "treated")):
        project.ok("ingest", log(tmp_path / f"{arm}.jsonl", arm, [turn]), "--tag", f"arm={arm}")
    if fresh:
        shutil.rmtree(project.root / ".judgekit")
    project.ok("ingest", tmp_path / "control.jsonl", log(tmp_path / "treated.jsonl", "treated", [1, 2]))
    assert {one.tags["arm"]: len(one.turns) for one in project.study.store.sessions()} == {
        "control": 1,
        "treated": 2,
    }


def test_a_renamed_table_loses_the_rows_that_were_deleted(tmp_path):
    project = started(tmp_path)
    (tmp_path / "data.csv").unlink()
    project.ingest(FRAME[140:], "clean.csv")
    assert sizes(project)[0] == 60


def test_another_table_does_not_replace_one_that_is_gone_until_asked(tmp_path, capsys):
    project = started(tmp_path)
    (tmp_path / "data.csv").unlink()
    table(50, start=1000).to_csv(tmp_path / "more.csv", index=False)
    assert "rows: 250 " in project.ok("ingest", "more.csv")
    assert "data.csv is no longer there, and its rows stay" in capsys.readouterr().err
    assert "rows: 50 " in project.ok("ingest", "more.csv", "--forget")
    assert "40 drawn items have left the pool" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["data.csv", "saved.csv"])
def test_ids_that_a_spreadsheet_has_stripped_of_their_zeros_keep_their_labels(tmp_path, name):
    project = started(tmp_path)
    (tmp_path / "data.csv").unlink()
    project.ingest(FRAME.assign(id=range(200)), name)
    assert sizes(project) == (200, 40)
    shutil.rmtree(tmp_path / ".judgekit")
    project.ok("ingest", name)
    assert sizes(project) == (200, 40)


def test_rows_without_ids_keep_their_labels_when_a_column_is_added(tmp_path):
    project = started(tmp_path, FRAME.drop(columns="id"))
    project.ingest(FRAME.drop(columns="id").assign(topic="maths"))
    assert sizes(project) == (200, 40)


def test_repeated_rows_count_once(tmp_path, capsys):
    once, tenfold = (Project(tmp_path / str(n), pd.concat([table(60, accuracy=0.9)] * n)) for n in (1, 10))
    assert "540 rows repeat an earlier row" in capsys.readouterr().err
    for project in (once, tenfold):
        project.wave(400)
    assert tenfold.json("validate") == once.json("validate")


@pytest.mark.parametrize("change", [{"run": range(600)}, {"id": ""}], ids=["other cells", "no id"])
def test_rows_of_one_id_or_text_are_a_cluster(tmp_path, change):
    project = Project(tmp_path, pd.concat([table(60, accuracy=0.87, seed=3)] * 10).assign(**change))
    project.wave(400)
    status, result = project.json("validate")
    assert (status, result["judges"][0]["groups"]) == (4, 60)
