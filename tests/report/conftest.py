import shutil

import pytest

from tests.report.pages import LENIENT, SECRET, hostile_table
from tests.study.helpers import SETTINGS, Project, table

TWO_JUDGES = f"""{SETTINGS}by = ["half"]

[metrics.lax-rate]
step = "lax"
label = "fail"

[steps.lax]
prompt = "Is this answer right? {{{{ answer }}}}"
labels = ["pass", "fail"]
positive = "pass"
model = "column:judge_lax"
"""


@pytest.fixture(scope="session")
def reported(tmp_path_factory):
    """A study with one admitted step and one rejected, and what `validate` said after each wave."""
    frame = table().assign(half=["odd", "even"] * 1500)
    project = Project(tmp_path_factory.mktemp("reported"), frame, TWO_JUDGES)
    project.looks = []
    for n in (60, 240):
        project.wave(n)
        project.label(step="lax")
        project.looks.append(project.json("validate")[1]["judges"])
    project.ok("report", "--paper", "paper")
    return project


@pytest.fixture
def study(reported, tmp_path):
    return Project(shutil.copytree(reported.root, tmp_path / "study"))


@pytest.fixture(scope="session")
def hostile(tmp_path_factory):
    """A folder with the report and the paper's files of a table that is hostile in every cell and name."""
    project = Project(tmp_path_factory.mktemp("hostile"))
    hostile_table().to_csv(project.root / "t.csv", index=False)
    options = "--positive", LENIENT, "--by", "part", "--report", "r.html", "--paper", "paper"
    status, out = project.run("validate", "t.csv", *options, "--text", "--show", f"<i>{SECRET}")
    assert status == 4, out
    return project.root
