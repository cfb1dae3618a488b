"""Made-up personal data, planted in items, verdicts and notes, and followed to all that git would take."""

import hashlib
import re
import shutil
import subprocess

import pandas as pd
import pytest

import judgekit
from judgekit.labeling.log import LabelLog, Response
from judgekit.stats.sets import hashed, similarity
from tests.study.helpers import Project

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")

NAME, UNSEEN = "Quillfeather", "Marrowgate"
SETTINGS = """
format = 1
[steps.quality]
prompt = "Is it backed? {{ claim }} {{ evidence }}"
labels = ["pass", "fail"]
positive = "pass"
model = "python:credulous:judge"
[steps.recorded]
prompt = "Is it right? {{ claim }}"
show = ["claim", "address"]
labels = ["pass", "fail"]
model = "column:judge"
[steps.names]
answer = "set"
prompt = "Who is named? {{ claim }}"
model = "column:found"
"""


JUDGE = """
from judgekit.judging.step import Verdict
def judge(fields):
    return Verdict("pass", reason=fields["claim"])
"""


def rows(n=12):
    return pd.DataFrame(
        {
            "id": [f"{NAME}-{at}" for at in range(n)],
            "group": [f"{NAME} ward {at // 2}" for at in range(n)],
            "claim": [f"Oda {NAME} took {at + 20} pills" for at in range(n)],
            "evidence": [f"Oda {NAME}: {at + 20} pills" for at in range(n)],
            "address": f"4 {UNSEEN} Row",
            "found": f'["Oda {NAME}", "a nurse"]',
            "judge": "pass",
            "judge_reason": f"{NAME} says so",
            "human": ["fail", "pass"] * (n // 2),
            "human_note": f"not {NAME}",
        }
    )


def git(root, *words):
    done = subprocess.run(["git", *words], cwd=root, capture_output=True, encoding="utf-8", check=False)
    assert not done.stderr.startswith("fatal"), done.stderr
    return done.stdout


def in_git(root):
    """The files that `git add` takes and that hold the planted data, in any case or stemmed."""
    git(root, "add", "-A")
    return git(root, "grep", "--cached", "-ilE", f"{NAME[:8]}|{UNSEEN[:7]}").split()


@pytest.fixture(scope="module")
def worked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("private")
    project = Project(folder / "study")
    git(project.root, "init", "-q")
    (project.root / "judgekit.toml").write_text(SETTINGS, encoding="utf-8")
    (project.root / "credulous.py").write_text(JUDGE, encoding="utf-8")
    project.ingest(rows(), "../data.csv")
    assert NAME in project.ok("stress", "quality", "-n", 12)
    project.ok("sample", "-n", 12)
    for step, label in (("quality", "fail"), ("recorded", "fail"), ("names", f"{NAME}, Oda")):
        sheet = project.root / f"{step} [1].csv"
        project.ok("label", step, "--export", sheet)
        pd.read_csv(sheet, dtype=str).assign(label=label, note=f"ask {NAME}").to_csv(sheet, index=False)
        project.ok("label", step, "--import", sheet, "--rater", "ann")
    for command in ("validate", "estimate", "gate"):
        project.run(command)
    project.ok("report", "--paper", "paper")
    return project


@pytest.fixture
def project(worked, tmp_path):
    return Project(shutil.copytree(worked.root, tmp_path / "study"))


def test_nothing_that_a_study_commits_or_reports_holds_an_items_text(project):
    assert in_git(project.root) == []
    taken = git(project.root, "ls-files")
    for kind in (
        "pool",
        "wave-",
        "frame-",
        "ledger",
        "metrics",
        "stress",
        "report.html",
        "labels/ann",
        "methods",
    ):
        assert kind in taken
    for words in (["gate", "--markdown"], *([verb, "--json"] for verb in ("validate", "estimate", "gate"))):
        assert NAME not in project.run(*words)[1]


def test_a_clone_has_the_same_figures_without_the_words(project, tmp_path):
    in_git(project.root)
    git(project.root, "checkout-index", "-a", f"--prefix={tmp_path}/clone/")
    here, there = (Project(root) for root in (project.root, tmp_path / "clone"))
    for copy in (here, there):
        figures = copy.json("validate", "names")[1]["judges"][0]["metrics"]
        # One of the judge's two entries matches the rater's one.
        assert (figures["precision"]["value"], figures["recall"]["value"]) == (0.5, 1)
    own, cloned = (LabelLog(copy.root / "annotation" / "names").records()[0] for copy in (here, there))
    assert (own.label, own.note, cloned.note) == ([f"{NAME}, Oda"], f"ask {NAME}", "")
    assert cloned.says(own.response) and not cloned.says(Response(own.label, note="another"))


def test_a_team_can_choose_to_share_its_notes(project):
    (project.root / "annotation/quality/notes/.gitignore").write_text("", encoding="utf-8")
    assert in_git(project.root) == ["annotation/quality/notes/ann.jsonl"]


@pytest.mark.parametrize("tracked", [False, True])
def test_a_page_with_text_stays_out_of_git_and_has_no_field_that_no_judge_saw(project, tracked):
    if tracked:
        in_git(project.root)
    page = judgekit.Study(project.root).report(text=True, spend=True).file
    assert page.name == ("report-text.html" if tracked else "report.html")
    assert f"ask {NAME}" in page.read_text(encoding="utf-8")
    recorded = (
        page.read_text(encoding="utf-8").partition('id="disagreements"')[2].partition("<h3>recorded")[2]
    )
    assert "pills" in recorded and UNSEEN not in recorded
    assert in_git(project.root) == []
    project.ok("report", "--spend")
    assert in_git(project.root) == []
    assert "reports/report.html" in git(project.root, "ls-files")


def test_a_tables_report_quotes_only_what_it_is_asked_to(tmp_path):
    result = judgekit.validate(rows().assign(password="letmein", judge_reason="it has letmein"))

    def found(**options):
        result.report(tmp_path / "r.html", paper=tmp_path / "paper", **options)
        text = "".join(path.read_text("utf-8", "replace") for path in tmp_path.rglob("*.*"))
        return set(re.findall(f"{NAME}|{UNSEEN}|letmein|pills", text + str(result.to_dict())))

    assert found() == found(spend=True) == set()
    assert found(text=True) == {NAME, "pills"}
    assert found(text=True, show=["address", "password"]) == {NAME, UNSEEN}


def test_a_tables_report_names_no_cell_in_its_remarks(tmp_path):
    frame = pd.DataFrame({"judge": ["pass", "fail"] * 200, "password": "letmein"})
    frame["human"], frame["address"] = frame["judge"][:100], ["elsewhere"] * 200 + [UNSEEN] * 200
    result = judgekit.validate(frame, by="password")
    assert UNSEEN in repr(result)
    page = result.report(tmp_path / "r.html", text=True).file.read_text(encoding="utf-8")
    assert "no row is labelled" in page.lower() and UNSEEN not in page and "letmein" not in page


@pytest.mark.parametrize(
    ("one", "other", "dice"),
    [
        ("Fix the parser", "fixing parsers", 1),
        ("run the unit tests", "run slow tests", 2 / 3),
        ("add the cache layer", "remove the cache layer", 0),
        ("do not ship it today", "do ship it today", 0),
        ("raise limit to 12 rows", "raise limit to 13 rows", 0),
        ("edit main code in a.py", "edit main code in a.go", 0),
    ],
)
def test_hashed_entries_match_as_their_words_do(one, other, dice):
    for pair in ((one, other), (hashed(one), other), (hashed(hashed(one)), hashed(other))):
        assert similarity(*pair) == pytest.approx(dice)


def test_the_hashed_form_is_a_stored_format():
    whole, parser = (
        hashlib.blake2s(text, digest_size=4).hexdigest() for text in (b"add the parsers", b"parser")
    )
    assert hashed("Add  the parsers") == f"#{whole}|{' '.join(sorted(['add', parser]))}||"
