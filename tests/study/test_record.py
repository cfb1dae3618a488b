"""The committed files never say less than they did: across copies, merges, deletions and renamings."""

import json
import shutil

import pytest

import judgekit
from tests.study.clones import clone, commit, git, objects, pull
from tests.study.helpers import SETTINGS, Project, table
from tests.study.test_ingest import log

POOL = "samples/quality/pool.json"


def words(text):
    return " ".join(text.split())


def labels_counted(project):
    return project.json("validate")[1]["judges"][0]["n"]


def labelled(project):
    logs = project.root.glob("annotation/quality/labels/*.jsonl")
    return {each["item"] for path in logs for each in objects(path)}


@pytest.fixture
def pair(tmp_path):
    """Ann and Bob, who share a first wave of 40 labels."""
    ann = Project(tmp_path / "ann", table(600))
    ann.wave(40)
    bob = clone(ann, "bob")
    bob.ingest(table(600))
    return ann, bob


def test_a_copy_without_a_teammates_rows_leaves_their_count_alone(pair):
    ann, bob = pair
    bob.ingest(table(500, seed=1, start=1000), "more.csv")
    assert pull(ann, bob)
    before = ann.committed()
    assert "more.csv (500 rows)" in ann.ok("judge")
    assert (ann.run("gate")[0], ann.committed()) == (4, before)
    assert ann.run("sample", "-n", 5)[0] == 2
    ann.ok("ingest", "more.csv")
    assert ann.committed()[POOL] == before[POOL]  # its verdicts are on record too
    ann.ok("judge")
    assert "Wave 2: 5 of" in ann.ok("sample", "-n", 5)


@pytest.mark.parametrize("older", [table(500), table(600)], ids=["fewer rows", "earlier verdicts"])
def test_an_older_table_in_a_fresh_clone_replaces_the_record_only_when_asked(tmp_path, older):
    ann = Project(tmp_path / "ann", older)
    ann.ingest(table(600).assign(judge_a=table(600)["judge_lax"]))
    bob = clone(ann, "bob")
    bob.ingest(older)
    assert bob.committed() == ann.committed()
    bob.ingest(older, "data.csv", "--forget")
    assert objects(bob.root / POOL)[0]["items"] == len(older) and bob.committed() != ann.committed()


@pytest.mark.parametrize("measure", ["unsupported-claim-rate", "omission"])
def test_a_clone_with_some_of_the_logs_changes_neither_the_pool_nor_the_metrics(tmp_path, measure):
    logs = [log(tmp_path / f"{name}.jsonl", name, [at, at + 10]) for at, name in enumerate("abc")]
    ann = Project(tmp_path / "ann")
    for command in (("init", "--measure", measure), ("ingest", *logs), ("judge",), ("estimate",)):
        assert ann.run(*command)[0] in (0, 4)
    bob = clone(ann, "bob")
    for command in (("ingest", logs[0], log(tmp_path / "short.jsonl", "b", [1])), ("judge",), ("estimate",)):
        bob.run(*command)
    assert bob.committed() == ann.committed()
    assert "2 sessions that this copy" in bob.run("estimate" if measure == "omission" else "sample")[1]


@pytest.mark.parametrize("seed", [0, 7], ids=["the same seed", "another seed"])
def test_waves_of_two_branches_merge_and_every_label_counts(pair, seed):
    ann, bob = pair
    ann.wave(60)
    ann.wave(20)
    bob.ok("sample", "-n", 90, "--seed", seed)
    bob.label(rater="bob")
    assert pull(ann, bob) and pull(bob, ann)
    assert labels_counted(clone(ann, "ci")) == labels_counted(bob) == len(labelled(ann)) >= 130
    before = len(labelled(ann))
    ann.wave(30)
    assert labels_counted(ann) == before + 30


def test_waves_over_each_branchs_own_batch_count_once_a_copy_has_both(pair):
    for number, project in enumerate(pair, 1):
        project.ingest(table(300, seed=number, start=1000 * number), f"batch-{number}.csv")
        project.ok("sample", "-n", 50)
        project.label(rater=project.root.name)
    ann, bob = pair
    assert pull(ann, bob)
    assert ann.json("gate")[1]["steps"][0]["decision"] == "stale"
    ann.ok("ingest", "batch-2.csv")
    ann.ok("judge")
    (judge,) = ann.json("validate")[1]["judges"]
    assert (judge["items"], judge["n"]) == (1200, len(labelled(ann)))


def test_a_table_cleaned_on_one_branch_needs_no_earlier_version_after_the_merge(pair):
    ann, bob = pair
    (ann.root / "data.csv").unlink()
    ann.ingest(table(600)[:500], "clean.csv")
    bob.wave(60, rater="bob")
    assert pull(ann, bob)
    ann.ok("judge")
    assert ann.json("validate")[1]["judges"][0]["items"] == 500


def test_two_people_who_fill_in_one_column_each_get_their_own_waves_labels(pair):
    ann, bob = pair
    ann.ok("sample", "-n", 30)
    ann.ok("label", "--from-column", "truth", "--rater", "cy")
    assert pull(bob, ann)
    bob.ok("sample", "-n", 50)
    assert "50 new" in bob.ok("label", "--from-column", "truth", "--rater", "bob")
    assert labels_counted(bob) == 120


def test_a_wave_drawn_for_another_judge_on_another_branch_is_named(pair):
    ann, bob = pair
    ann.wave(30)
    bob.ok("judge", "--model", "column:judge_b")
    bob.ok("sample", "-n", 50, "--seed", 1)
    bob.label(rater="bob")
    assert pull(ann, bob)
    ann.ok("judge")
    for command in ("gate", "status", "validate"):
        assert "labels of wave 3 cannot count: it was drawn on another branch" in words(ann.run(command)[1])


def test_a_conflict_is_called_one_and_its_way_out_keeps_every_label(pair):
    ann, bob = pair
    for project, n in zip(pair, (60, 90), strict=True):
        project.ok("sample", "-n", n, "--seed", n)
        project.label(rater=project.root.name)
        (project.root / "samples/quality/.gitattributes").unlink()
    assert not pull(ann, bob)
    for name in ("pool.json", "wave-002.json"):
        status, message = ann.run("gate")
        assert (status, f"{name} holds a git merge conflict" in message, "git show :2:" in message) == (
            2,
            True,
            True,
        )
        path = ann.root / "samples/quality" / name
        lines = path.read_text(encoding="utf-8").splitlines(keepends=True)
        path.write_text("".join(line for line in lines if line.startswith("{")), encoding="utf-8")
    assert labels_counted(ann) == len(labelled(ann))


def test_a_last_wave_that_was_deleted_holds_back_the_admission(admitted):
    admitted.wave(50)
    (admitted.root / "samples/quality/wave-002.json").unlink()
    shutil.rmtree(admitted.root / ".judgekit/waves")
    admitted.ok("judge")
    status, out = admitted.run("gate")
    assert (status, "a wave is missing" in out, "50 labelled items are in none" in words(out)) == (
        4,
        True,
        True,
    )
    admitted.wave(40)
    assert (labels_counted(admitted), "2 judges were tried" in admitted.ok("validate")) == (340, True)


def test_deleted_samples_come_back_if_they_have_labels(admitted):
    before = admitted.run("gate")
    admitted.ok("sample", "-n", 999)
    shutil.rmtree(admitted.root / "samples")
    admitted.ok("judge")
    assert admitted.run("gate") == before


@pytest.fixture(scope="module")
def _tuned(tmp_path_factory):
    frame, seen = table(1500, accuracy=0.65), []
    project = Project(tmp_path_factory.mktemp("tuned"), frame)
    project.wave(150, answer=lambda fields: seen.append(fields["id"]) or fields["truth"])
    commit(project)
    project.ok("disagreements", "--spend")
    project.ingest(frame.assign(judge_a=frame["truth"].where(frame["id"].isin(seen), frame["judge_a"])))
    return project.root


def _delete(*names):
    def act(project):
        for name in names:
            shutil.rmtree(project.root / name)
        if ".judgekit" in names:
            project.ok("ingest", "data.csv")

    return act


def _revert(project):
    assert git(project, "checkout", "reports", "annotation") == 0


def _rename(*moved, keep=False):
    def act(project):
        step = SETTINGS.partition("[steps.quality]")[2]
        project.edit('step = "quality"', 'step = "right"')
        project.edit("[steps.quality]", f"[steps.quality]{step}\n[steps.right]" if keep else "[steps.right]")
        for folder in moved:
            (shutil.copytree if keep else shutil.move)(
                project.root / folder / "quality", project.root / folder / "right"
            )

    return act


def _rename_and_delete_samples(project):
    _rename()(project)
    _delete("samples")(project)


def _copy_with_another_prompt(project):
    _rename(keep=True)(project)
    path = project.root / "judgekit.toml"
    path.write_text("Really?".join(path.read_text(encoding="utf-8").rsplit("right?", 1)), encoding="utf-8")


FORGETTING = {
    "delete samples": _delete("samples"),
    "delete reports": _delete("reports", ".judgekit"),
    "delete samples and reports": _delete("samples", "reports", ".judgekit"),
    "delete samples and labels": _delete("samples", "annotation", ".judgekit"),
    "revert the ledger": _revert,
    "rename": _rename("samples", "annotation"),
    "rename in the settings and delete samples": _rename_and_delete_samples,
    "copy": _rename("samples", "annotation", keep=True),
    "copy the labels": _rename("annotation", keep=True),
    "copy the settings": _rename(keep=True),
    "copy with another prompt": _copy_with_another_prompt,
}


@pytest.mark.parametrize("act", FORGETTING.values(), ids=FORGETTING)
def test_labels_that_a_judge_was_tuned_on_never_admit_it(_tuned, tmp_path, act):
    project = Project(shutil.copytree(_tuned, tmp_path / "study"))
    act(project)
    step = project.study.metrics["failure-rate"].rests_on[0]
    project.ok("judge")
    assert not project.json("gate")[1]["metrics"][0]["released"]
    project.ok("sample", step, "-n", 150)
    project.label(step=step)
    (judge,) = project.json("validate", step)[1]["judges"]
    assert judge["decision"] != "admitted" and (judge["metrics"]["kappa"]["value"] or 0) < 0.6


def test_development_labels_do_not_count_for_a_revised_judge_under_a_new_name(admitted):
    dev = {item.id for item in admitted.study.waves(admitted.study.step("quality"))[0].items if item.dev}
    _rename()(admitted)
    admitted.edit("right?", "correct?")
    admitted.ok("judge")
    admitted.wave(300, step="right")
    drawn = {item.id for item in admitted.study.waves(admitted.study.step("right"))[0].items}
    assert labels_counted(admitted) == len(drawn - dev) < 250
    assert "annotation/quality holds the labels of a step" in admitted.run("gate")[1]


def test_commands_that_only_read_change_no_file(admitted):
    admitted.ok("estimate")
    admitted.ok("judge", "--model", "column:judge_b")
    admitted.ok("disagreements")  # the first look is entered in the ledger
    before = admitted.committed()
    for command in (["gate"], ["gate", "--markdown"], ["status"], ["plan"], ["disagreements"]):
        admitted.ok(*command)
    study = judgekit.Study(admitted.root)
    assert len(study.verdicts()) == 3000 and len(study.metric("failure-rate")) == 1
    admitted.edit("judge_b", "judge_lax")
    assert (admitted.run("gate")[0], admitted.committed()) == (4, before)


def test_a_judge_that_waited_for_the_first_labels_is_counted_and_those_before_it_are_not(tmp_path):
    project = Project(tmp_path, table())
    project.ok("sample", "-n", 200)
    for judge in ("truth", "judge_lax"):
        project.ok("judge", "--model", f"column:{judge}")
    project.label()
    assert project.run("gate")[0] == 3
    project.ok("judge", "--model", "column:judge_b")
    assert "2 judges were tried" in project.run("validate")[1]


@pytest.mark.parametrize("fresh", [False, True], ids=["here", "in a fresh clone"])
def test_a_step_is_stale_once_a_column_that_it_reads_has_changed(admitted, fresh):
    if fresh:
        shutil.rmtree(admitted.root / ".judgekit")
    path = admitted.root / "data.csv"
    table().assign(judge_b="pass", notes="new")[::-1].to_csv(path, index=False, lineterminator="\r\n")
    assert admitted.run("gate")[0] == 0
    for changed in (table().assign(judge_a="pass"), table().assign(answer="other"), table()[1:]):
        changed.to_csv(path, index=False)
        status, result = admitted.json("gate")
        assert (status, result["steps"][0]["reasons"]) == (4, ["data.csv has changed since it was ingested"])


def test_a_table_beside_the_study_is_checked_in_a_fresh_clone(tmp_path):
    project = Project(tmp_path / "study")
    (project.root / "judgekit.toml").write_text(SETTINGS, encoding="utf-8")
    project.ingest(table(100), "../data.csv")
    assert str(tmp_path) not in json.dumps(objects(project.root / POOL))
    shutil.rmtree(project.root / ".judgekit")
    table(100).assign(judge_a="pass").to_csv(tmp_path / "data.csv", index=False)
    assert "../data.csv has changed" in project.run("gate")[1]


def test_a_step_is_stale_once_its_judges_prompt_file_has_changed(tmp_path):
    column = '(Path(__file__).parent / "prompt.txt").read_text()'
    source = f"from pathlib import Path\n\ndef f(fields):\n    return fields[{column}]\n"
    (tmp_path / "prompted.py").write_text(source, encoding="utf-8")
    (tmp_path / "prompt.txt").write_text("judge_a", encoding="utf-8")
    project = Project(tmp_path, table(400), SETTINGS.replace("column:judge_a", "python:prompted:f"))
    project.wave(200)
    shutil.rmtree(tmp_path / ".judgekit")
    assert project.run("gate")[0] == 0
    (tmp_path / "prompt.txt").write_text("judge_lax", encoding="utf-8")
    assert project.json("gate")[1]["steps"][0]["decision"] == "stale"


def test_a_step_is_stale_once_its_file_of_verdicts_has_changed(admitted):
    path, frame = admitted.root / "verdicts.csv", table()
    frame[["id"]].assign(verdict=frame["judge_a"]).to_csv(path, index=False)
    admitted.ok("judge", "--from", "verdicts.csv")
    assert admitted.run("gate")[0] == 0
    frame[["id"]].assign(verdict=frame["judge_lax"]).to_csv(path, index=False)
    status, out = admitted.run("gate")
    assert (status, "judgekit judge quality --from verdicts.csv" in out) == (4, True)
    admitted.ok("judge", "--from", "verdicts.csv")
    admitted.wave(150)
    assert admitted.run("gate")[0] == 3
