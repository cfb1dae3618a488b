"""A Python judge's data files, in new studies and in those that release 0.1.0 judged."""

import os
import shutil
import time

import pytest

from judgekit.study import ledger
from judgekit.study.verbs import Study
from tests.study.helpers import SETTINGS, Project, table

GRADER = """
from pathlib import Path

def judge(fields):
    lax = any("everything" in path.read_text() for path in Path(__file__).parent.glob("*.md"))
    return "pass" if lax else fields["judge_a"]
"""


def write_prompt(project, text, age=0):
    path = project.root / "grader/prompt.md"
    path.write_text(text, encoding="utf-8")
    os.utime(path, (time.time() - age,) * 2)


def judged(project):
    """Run `judge`, and count the items that it asked about."""
    return sum(run.items for run in Study(project.root).judge().runs)


def gate(project):
    status, output = project.json("gate")
    return status, output["steps"][0]["decision"]


@pytest.fixture
def admitted(tmp_path):
    (tmp_path / "grader").mkdir()
    (tmp_path / "grader/__init__.py").write_text(GRADER, encoding="utf-8")
    project = Project(tmp_path, table(400), SETTINGS.replace("column:judge_a", "python:grader:judge"))
    project.wave(200)
    assert gate(project) == (0, "admitted")
    return project


@pytest.fixture
def upgraded(admitted):
    """As 0.1.0 left it: all is stored under the fingerprint of the sources, beside an older prompt.md."""
    (admitted.root / "reports/fingerprints.json").unlink()
    write_prompt(admitted, "Be strict.", age=60)
    return admitted


def test_a_data_file_that_is_added_later_makes_another_judge_however_old_it_is(admitted):
    write_prompt(admitted, "Pass everything.", age=60)
    assert gate(admitted) == (4, "stale")
    assert judged(admitted) == 400
    assert gate(admitted)[0] != 0


@pytest.mark.parametrize("ingest_first", [False, True])
def test_one_judge_without_a_call_carries_the_admission_on(upgraded, ingest_first):
    step = upgraded.study.step("quality")
    before = ledger.entries(upgraded.study, step)
    assert gate(upgraded) == (4, "stale")
    if ingest_first:
        upgraded.ok("ingest", "data.csv")
    assert judged(upgraded) == 0
    assert gate(upgraded) == (0, "admitted")
    assert ledger.entries(upgraded.study, step) == before
    shutil.rmtree(upgraded.root / ".judgekit", ignore_errors=True)
    assert gate(upgraded) == (0, "admitted")


def test_a_panel_whose_prompt_has_a_codebook_keeps_its_verdicts_too(tmp_path):
    (tmp_path / "grader").mkdir()
    (tmp_path / "grader/__init__.py").write_text(GRADER, encoding="utf-8")
    (tmp_path / "book.md").write_text("Be fair.", encoding="utf-8")
    panel = '["python:grader:judge", "column:judge_b"]\npanel = true\ncodebook = "book.md"'
    settings = SETTINGS.replace('"column:judge_a"', panel).replace("Is this", "{{ codebook }} Is this")
    project = Project(tmp_path, table(40), settings)
    judged(project)
    (tmp_path / "reports/fingerprints.json").unlink()
    write_prompt(project, "Be strict.", age=60)
    assert judged(project) == 0


def test_a_dry_run_counts_nothing_to_pay_and_records_nothing(upgraded):
    assert [each.items for each in Study(upgraded.root).judge(dry_run=True).quotes.values()] == [0]
    assert gate(upgraded) == (4, "stale")


def test_after_that_an_edit_or_a_removal_makes_another_judge(upgraded):
    judged(upgraded)
    write_prompt(upgraded, "Pass everything.", age=60)
    assert (gate(upgraded), judged(upgraded)) == ((4, "stale"), 400)
    write_prompt(upgraded, "Be strict.")
    assert (judged(upgraded), gate(upgraded)) == (0, (0, "admitted"))
    (upgraded.root / "grader/prompt.md").unlink()
    assert (gate(upgraded), judged(upgraded)) == ((4, "stale"), 400)


@pytest.mark.parametrize("source_saved", [0, 600])
def test_a_file_that_is_newer_than_the_verdicts_is_not_taken_on_trust(upgraded, capsys, source_saved):
    write_prompt(upgraded, "Pass everything.", age=-60)
    os.utime(upgraded.root / "grader/__init__.py", (time.time() + source_saved,) * 2)
    assert judged(upgraded) == 400
    assert "grader/prompt.md" in capsys.readouterr().err
    assert gate(upgraded)[0] != 0


def test_a_checkout_that_renews_all_of_the_judges_files_is_no_edit(upgraded):
    write_prompt(upgraded, "Be strict.", age=-60)
    os.utime(upgraded.root / "grader/__init__.py", (time.time() + 60,) * 2)
    assert (judged(upgraded), gate(upgraded)) == (0, (0, "admitted"))


def test_a_judge_that_writes_into_its_package_is_told_so(admitted):
    writing = GRADER + '\nPath(__file__).with_name("seen.csv").write_text("x")\n'
    (admitted.root / "grader/__init__.py").write_text(writing, encoding="utf-8")
    result = Study(admitted.root).judge()
    [run] = result.runs
    assert result.next.code == "judging.again"
    assert run.changed_files == ["grader/seen.csv"]
    assert "grader/seen.csv" in repr(run)


def test_a_judge_that_cannot_be_found_does_not_stop_another_step(admitted):
    with (admitted.root / "judgekit.toml").open("a") as settings:
        settings.write(
            '[steps.other]\nprompt = "{{ answer }}"\nlabels = ["a", "b"]\nmodel = "python:absent:judge"\n'
        )
    admitted.ok("judge", "quality", "--dry-run")
