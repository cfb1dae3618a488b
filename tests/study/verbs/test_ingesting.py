"""`Study.init` and `Study.ingest`, called from Python."""

import tomllib

import pandas as pd
import pytest

from judgekit import InputError, Study
from judgekit.measures import catalog
from tests.study.helpers import SETTINGS, Project, table
from tests.study.test_ingest import log


def study_in(folder):
    folder.mkdir()
    (folder / "judgekit.toml").write_text(SETTINGS, encoding="utf-8")
    return Study(folder)


@pytest.fixture
def study(tmp_path):
    return study_in(tmp_path / "study")


def rows(study):
    folder = Project(study.root).study
    return {item.id: (item.group, item.fields, item.meta) for item in folder.items(folder.step("quality"))}


def test_init_takes_a_name_or_a_list_and_only_adds(tmp_path):
    study = Study.init(str(tmp_path), measure="omission")
    assert (type(study), study.root, study.setup.added) == (Study, tmp_path.resolve(), ["omission"])
    more = Study.init(tmp_path, measure=["omission", "divergence", "divergence"], step="tone").setup
    assert (more.added, more.metrics) == (["divergence", "tone"], ["omission", "divergence", "tone"])
    assert Study.init(tmp_path).setup.added == []
    assert Study(tmp_path).setup is None


def test_init_declares_every_built_in_step_as_its_own_file_does(tmp_path):
    Study.init(tmp_path, measure=list(catalog.metrics()))
    steps = tomllib.loads((tmp_path / "judgekit.toml").read_text(encoding="utf-8"))["steps"]
    assert "meanings" in steps["claim-support"]
    for name, declared in steps.items():
        declared.pop("codebook", None)
        assert declared == tomllib.loads(catalog.step_file(name, ".toml"))


def test_paths_may_be_one_or_several_and_start_at_home(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    first, second = log(tmp_path / "a.jsonl", "a", [0, 1]), log(tmp_path / "b.jsonl", "b", [2])
    study = Study.init("~/study")
    assert study.root == tmp_path.resolve() / "study"
    assert study.ingest("~/a.jsonl").items == {"claims": (0, 2)}
    assert study.ingest(first).unchanged == 1
    found = study.ingest(path for path in (str(first), second)).to_dict()
    assert (found["read"], found["unchanged"], found["items"]) == (1, 1, {"claims": [2, 3]})
    assert found["formats"] == {"claude-code": 1}


def test_a_frame_gives_the_items_that_its_file_gives_and_is_left_alone(study, tmp_path):
    frame = table(20).rename(columns={"answer": "Answer", "id": "key"}).assign(topic=[1, 2, None, 4] * 5)
    frame.astype({"topic": "Int64"}).to_csv(tmp_path / "rows.csv", index=False)
    other, before = study_in(tmp_path / "other"), frame.copy()
    study.ingest(frame, id="key", group="topic", tag={"batch": 2})
    Project(other.root).ok("ingest", "../rows.csv", "--id", "key", "--group", "topic", "--tag", "batch=2")
    assert len(rows(study)) == 20
    assert rows(study) == rows(other)
    assert (study.root / "judgekit.toml").read_bytes() == (other.root / "judgekit.toml").read_bytes()
    pd.testing.assert_frame_equal(frame, before)


def test_a_frame_replaces_only_the_rows_of_a_frame_with_the_same_tags(study, tmp_path):
    table(5, start=100).to_csv(tmp_path / "rows.csv", index=False)
    study.ingest(tmp_path / "rows.csv")
    assert study.ingest(table(10)).items == {"rows": (5, 15)}
    assert study.ingest(table(7), tag={"arm": "b"}).items == {"rows": (15, 22)}
    assert study.ingest(table(4).assign(answer="new")).items == {"rows": (22, 16)}


def test_a_file_may_not_overwrite_the_rows_of_a_frame(study, tmp_path):
    study.ingest(table(10))
    table(10).assign(answer="other").to_csv(tmp_path / "rows.csv", index=False)
    with pytest.raises(InputError, match=r"also in an earlier DataFrame.*tag=\{'batch': 2\}"):
        study.ingest(tmp_path / "rows.csv")
    study.ingest(table(10)[:0])
    assert study.ingest(tmp_path / "rows.csv").items == {"rows": (0, 10)}
    with pytest.raises(InputError, match=r"also in .*rows\.csv"):
        study.ingest(table(10))


def test_a_frame_that_repeats_a_column_is_refused(study):
    with pytest.raises(InputError, match='columns are named "truth"'):
        study.ingest(pd.concat([table(5), table(5)[["truth"]]], axis=1))


def test_a_python_caller_is_told_of_keywords_and_methods(study, tmp_path):
    said = repr(study.ingest(table(5).drop(columns="id")))
    assert "name a column with id=" in said
    assert said.endswith("Next: study.judge()")
    logs = Study.init(tmp_path / "logs")
    assert 'Next: study.ingest("LOGS")' in repr(logs.setup)
    with pytest.raises(InputError, match=r'Study\.init\(step="NAME"\)'):
        logs.ingest(table(5))
    with pytest.raises(InputError, match=r"tag=\{'arm': 'control'\}"):
        study.ingest(table(5), tag={"arm": " "})
    with pytest.raises(InputError, match=r'measure="omision".*Did you mean "omission"'):
        Study.init(tmp_path, measure="omision")


def test_the_command_is_told_of_flags(study):
    status, message = Project(study.root).run("ingest", "rows.csv", "--tag", "arm")
    assert (status, message.endswith("such as --tag arm=control.")) == (2, True)
