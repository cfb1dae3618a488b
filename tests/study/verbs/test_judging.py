"""`Study.judge` and `Study.stress`, from Python."""

import json

import pytest

from judgekit.errors import InputError
from judgekit.study.verbs import Study
from judgekit.study.verbs.judging import saved_stress_tests
from tests.study.helpers import Project, table


@pytest.fixture
def project(tmp_path):
    (tmp_path / "lax.py").write_text('def judge(fields):\n    return "pass"\n', encoding="utf-8")
    return Project(tmp_path, table(40))


def test_each_judges_summary_is_passed_on_before_the_next_judge_starts(project):
    seen = []
    with pytest.raises(InputError, match='no field "absent"'):
        Study(project.root).judge(model=["column:judge_b", "column:absent"], on_summary=seen.append)
    assert [(run.step, run.judge, run.items) for run in seen] == [("quality", "column:judge_b", 40)]


def test_the_result_reads_as_the_command_prints_but_names_methods(project):
    printed, result = project.ok("judge"), Study(project.root).judge()
    assert printed == "quality · column:judge_a: nothing new to judge\nNext: judgekit label\n"
    assert repr(result) + "\n" == printed.replace("judgekit label", "study.label()")
    assert result.to_dict()["next"] == "judgekit label"


def test_a_dry_run_saves_no_model(project):
    result = Study(project.root).judge(model="column:judge_b", dry_run=True)
    assert result.quotes["quality · column:judge_b"].items == 40
    assert project.study.step("quality").model == "column:judge_a"


def test_verdicts_are_imported_from_a_path_given_as_text(project):
    result = Study(project.root).judge(source=str(project.root / "data.csv"), column="judge_b")
    assert [(note.code, note.values["matched"]) for note in result.notes] == [("judging.imported", 40)]


@pytest.mark.parametrize(
    ("verb", "options", "named"),
    [
        ("judge", {"source": "data.csv", "dry_run": True}, "source="),
        ("judge", {"concurrency": 0}, "concurrency="),
        ("judge", {"scheduler": "tcp://127.0.0.1:1", "batch": True}, "batch="),
        ("stress", {}, "model="),
        ("stress", {"n": 0}, "n="),
    ],
)
def test_an_error_names_keywords_and_no_flag(project, verb, options, named):
    with pytest.raises(InputError, match=named) as raised:
        getattr(Study(project.root), verb)(**options)
    assert "--" not in str(raised.value)


def test_stress_warnings_have_codes_and_are_saved_as_sentences_as_in_the_first_release(project):
    project.ok("judge", "--model", "python:lax:judge")
    result = Study(project.root).stress(n=20)
    assert [warning.code for warning in result.results[0].warnings] == ["stress.constant"]
    assert result.to_dict() == project.json("stress", "-n", 20)[1]
    path = project.root / "reports/stress.json"
    saved = json.loads(path.read_text(encoding="utf-8"))
    assert saved == {"format": 1, **result.to_dict()}
    saved["results"][0]["warnings"] = ["any earlier wording"]
    path.write_text(json.dumps(saved), encoding="utf-8")
    assert saved_stress_tests(project.study)[0].warnings == ["any earlier wording"]
