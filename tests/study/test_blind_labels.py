"""What is done after the verdicts were seen, or off the sample, admits no judge. The labels are simulated."""

import shutil

import pandas as pd
import pytest

from tests.study.helpers import SETTINGS, Project, table
from tests.study.test_blinding import FUNCTION, POOR, drawn_ids, with_function


@pytest.fixture(scope="module")
def _poor(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("poor"), POOR)
    project.ok("sample", "-n", 200)
    project.ok("label", "--export", "sheet.csv")
    fill(project, "truth", "--rater", "ann")
    return project.root


@pytest.fixture
def poor(_poor, tmp_path):
    return Project(shutil.copytree(_poor, tmp_path / "study"))


def fill(project, column, *options):
    sheet = pd.read_csv(project.root / "sheet.csv", dtype=str)
    sheet["label"] = sheet["answer"].map(POOR.set_index("answer")[column])
    sheet.to_csv(project.root / "sheet.csv", index=False)
    project.ok("label", "--import", "sheet.csv", *options)


def judged(project):
    result = project.json("validate")[1]
    (judge,) = result["judges"]
    return judge["n"], judge["metrics"]["kappa"]["value"], " ".join(result["steps"][0]["notes"])


def from_labels(project):
    status, result = project.json("gate")
    assert status != 0
    return result["metrics"][0]["from_labels"]


@pytest.mark.parametrize("how", ["replace", "delete", "other handle"])
def test_labels_mended_after_their_verdicts_were_shown_are_kept_and_do_not_count(poor, how):
    before = judged(poor)[:2]
    differing = len(poor.json("disagreements", "--spend")[1]["steps"][0]["disagreements"])
    if how == "delete":
        shutil.rmtree(poor.root / "annotation/quality/labels")
    fill(poor, "judge_a", "--rater", "ann-2" if how == "other handle" else "ann", "--replace")
    *after, notes = judged(poor)
    assert tuple(after) == before
    assert f"{200 if how == 'other handle' else differing} labels were added or edited after" in notes


def test_only_the_labels_that_were_open_to_view_are_fixed(poor):
    shown = len(poor.json("disagreements")[1]["steps"][0]["disagreements"])
    fill(poor, "judge_a", "--rater", "ann", "--replace")
    counts = poor.json("validate")[1]["judges"][0]["confusion"]["counts"]
    assert counts[0][1] + counts[1][0] == shown > 0


def test_a_tie_is_not_shown_so_its_adjudication_counts(poor):
    poor.label(rater="bob", answer=lambda fields: fields["judge_a"])
    assert not poor.json("disagreements", "--spend")[1]["steps"][0]["disagreements"]
    (poor.root / "sheet.csv").unlink()
    poor.ok("label", "--adjudicate", "--export", "sheet.csv")
    fill(poor, "truth", "--rater", "cy")
    assert poor.run("gate")[0] == 3
    assert "edited after" not in judged(poor)[2]


def test_labels_given_anew_under_another_codebook_count_where_nothing_was_shown(poor):
    poor.ok("disagreements")
    poor.edit('positive = "pass"', 'positive = "pass"\nquestion = "Is it wholly right?"')
    poor.ok("judge")
    poor.label(rater="bob")
    n, _, notes = judged(poor)
    assert (n, "50 labels were added or edited" in notes) == (150, True)


def test_disagreements_deleted_along_with_half_the_pool_do_not_admit(poor):
    awkward = POOR["id"].isin(drawn_ids(poor)) & (POOR["truth"] != POOR["judge_a"])
    poor.ingest(POOR[~awkward & (POOR.index < 750)])
    assert poor.run("gate")[0] != 0


@pytest.mark.parametrize("labelled_first", [False, True])
def test_a_filter_that_ignores_the_labels_costs_no_admission(tmp_path, labelled_first):
    project = Project(tmp_path, table(1500))
    project.ok("sample", "-n", 300)
    if labelled_first:
        project.label()
    project.ingest(table(1500)[:750])
    project.label()
    assert project.run("gate")[0] == 0


def test_undrawn_rows_with_another_text_are_later_items(admitted):
    frame = table()
    undrawn = ~frame["id"].isin(drawn_ids(admitted))
    frame.loc[undrawn, "answer"] += " again"
    frame.loc[undrawn & (frame.index % 2 == 0), "truth"] = "fail"
    admitted.ingest(frame)
    assert admitted.json("gate")[1]["steps"][0]["decision"] == "stale"
    for _ in range(2):
        figure = from_labels(admitted)
        assert figure["low"] < (frame["truth"] == "fail").mean() < figure["high"]
        admitted.wave(100)
    assert figure["high"] - figure["low"] < 0.3


def test_rows_that_were_all_rewritten_need_new_labels_and_are_watched_from_then_on(admitted):
    frame = table().assign(answer=table()["answer"] + " again")
    admitted.ingest(frame)
    admitted.label()
    assert admitted.run("gate")[0] == 0
    frame.loc[~frame["id"].isin(drawn_ids(admitted)), "answer"] += " and again"
    admitted.ingest(frame)
    assert admitted.run("gate")[0] == 4


@pytest.mark.parametrize("drawn_by_earlier_release", [False, True])
def test_verdicts_that_changed_off_the_sample_move_no_figure(admitted, drawn_by_earlier_release):
    before, frame = admitted.json("gate")[1]["metrics"][0], table()
    if drawn_by_earlier_release:
        (admitted.root / "annotation/quality/checksums.jsonl").unlink()
    admitted.ingest(
        frame.assign(judge_a=frame["judge_a"].where(frame["id"].isin(drawn_ids(admitted)), "pass"))
    )
    assert from_labels(admitted)["value"] == pytest.approx(before["value"], abs=0.001)
    admitted.ingest(frame)
    assert admitted.run("gate")[0] == 0


@pytest.mark.parametrize("column", ["judge_a", "judge_new"])
def test_a_wave_that_a_change_of_verdicts_spared_counts_no_more_than_the_others(admitted, column):
    frame = table()
    spared = frame["id"].isin(drawn_ids(admitted))
    admitted.wave(50)
    admitted.ingest(frame.assign(**{column: frame["judge_a"].where(spared, frame["judge_lax"])}))
    admitted.ok("judge", "--model", f"column:{column}")
    assert admitted.json("gate")[1]["steps"][0]["decision"] == "unvalidated"


def test_the_figure_from_the_labels_alone_is_the_same_under_any_judge(poor):
    first = from_labels(poor)
    poor.ingest(POOR.assign(judge_tuned=POOR["truth"].where(POOR["id"].isin(drawn_ids(poor)), "pass")))
    for judge in ("judge_b", "judge_tuned"):
        poor.ok("judge", "--model", f"column:{judge}")
        figure = from_labels(poor)
        assert (figure["n"], figure["value"]) == (200, pytest.approx(first["value"], abs=0.001))
        assert figure["low"] == pytest.approx(first["low"], abs=0.005)
    sliced = poor.json("estimate", "--by", "judge_lax")[1]["metrics"][0]
    assert (sliced["from_labels"], sum(one["n"] for one in sliced["slices_from_labels"])) == (figure, 200)


def test_a_judge_that_came_before_the_first_label_keeps_every_label(tmp_path):
    project = Project(tmp_path, table(1500), SETTINGS.replace("judge_a", "judge_lax"))
    project.ok("sample", "-n", 200)
    project.ok("judge", "--model", "column:judge_a")
    project.label()
    n, _, notes = judged(project)
    assert (n, "tried" in notes, "cannot count" in notes) == (200, False, False)
    project.ok("judge", "--model", "column:judge_b")
    n, _, notes = judged(project)
    assert (n, "2 judges were tried" in notes, "development share" in notes) == (150, True, True)
    project.ok("judge", "--model", "column:judge_a")
    assert "cannot count" not in judged(project)[2]


def test_a_function_revised_in_a_fresh_copy_is_told_the_way_out_which_works(tmp_path):
    project = with_function(tmp_path, 'row["judge_a"]')
    project.study.store.close()
    shutil.rmtree(tmp_path / ".judgekit")
    for verdict in ('row["truth"]', 'row["judge_a"]', 'row["truth"]'):
        (tmp_path / "mine.py").write_text(FUNCTION.format(verdict=verdict), encoding="utf-8")
        fresh = not (tmp_path / ".judgekit").exists()
        project.ingest(POOR)
        assert ("lacks the earlier function's verdicts" in str(project.json("gate")[1])) == fresh
    assert project.run("gate")[0] == 0
