import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from judgekit import InputError
from judgekit.judging.step import Step
from judgekit.labeling.log import LabelLog, LabelRecord, handle
from judgekit.labeling.results import tally
from judgekit.labeling.task import codebook_hash
from judgekit.report import labeling


def said(rater, label, event="new", item="i", **changes):
    fields = {
        "source": "human",
        "time": "2027-01-01T00:00:00Z",
        "shown": "s",
        "codebook": "c",
        "origin": "sheet",
    }
    return LabelRecord(item=item, rater=rater, label=label, event=event, **fields | changes)


def resolve(folder, *records, **options):
    log = LabelLog(folder)
    log.append(records)
    return log.resolve(codebook="c", **options)


@pytest.mark.parametrize(
    ("records", "labels", "state"),
    [
        ([said("a", "x"), said("b", "x")], ["x", "x"], "labelled"),
        ([said("a", "x"), said("b", "y")], ["x", "y"], "tied"),
        ([said("a", "x"), said("b", "y"), said("c", "y")], ["x", "y", "y"], "labelled"),
        ([said("a", "x"), said("b", "x"), said("c", "y", "adjudication")], ["y"], "labelled"),
        ([said("a", "x"), said("b", "y"), said("c", None, "adjudication")], [None], "cant_tell"),
        ([said("a", "x"), said("b", None, "cant_tell")], ["x"], "labelled"),
        ([said("a", None, "skip"), said("b", None, "cant_tell")], [], "cant_tell"),
        ([said("a", None, "skip")], [], "skipped"),
        ([said("a", "x"), said("a", None, "skip", origin="terminal")], ["x"], "labelled"),
        ([said("a", "x"), said("a", "y", "edited", time="2020-01-01T00:00:00Z")], ["y"], "labelled"),
        ([said("a", "x"), said("a", None, "withdrawn", origin="terminal")], ["x"], "labelled"),
        (
            [said("a", ["Run it", "fix"]), said("b", ["fix", "run  it"])],
            [["Run it", "fix"], ["fix", "run  it"]],
            "labelled",
        ),
        ([said("a", []), said("b", ["fix"])], [[], ["fix"]], "tied"),
        ([said("a", "x", source="model")], [], "open"),
    ],
)
def test_the_log_gives_the_labels_that_stand_and_says_whether_they_tie(tmp_path, records, labels, state):
    found = resolve(tmp_path, *records)["i"]
    standing = [found.adjudication.label] if found.adjudication else list(found.labels.values())
    assert (standing, found.state) == (labels, state)


def test_labels_that_do_not_count_are_counted_by_cause(tmp_path):
    records = [
        said("a", "x", source="simulated"),
        said("b", "x", blind=False),
        said("c", "x", codebook="old"),
        said("d", "x", shown="old"),
    ]
    found = resolve(tmp_path, *records, shown={"i": "s"})["i"]
    assert found.left_out == {"simulated": 1, "not_blind": 1, "old_codebook": 1, "other_text": 1}
    assert (found.labels, found.state) == ({}, "open")


def test_a_models_label_under_the_same_handle_never_hides_a_persons(tmp_path):
    records = [said("a", "x"), said("a", "y", source="model", origin="terminal")]
    assert resolve(tmp_path, *records, sources=["human", "model"])["i"].labels == {"a": "x"}


def test_a_crash_at_any_byte_loses_only_the_line_being_written(tmp_path):
    log = LabelLog(tmp_path)
    log.append([said("a", "x", item="1"), said("a", "é", item="2")])
    path = tmp_path / "labels" / "a.jsonl"
    whole = path.read_bytes()
    for size in range(whole.index(b"\n") + 1, len(whole), 3):
        path.write_bytes(whole[:size])
        log.append([said("a", "z", item="3")])
        assert {*log.resolve(codebook="c")} - {"2"} == {"1", "3"}
        assert not log.damage


def test_a_damaged_line_is_named_and_the_rest_is_read(tmp_path):
    log = LabelLog(tmp_path)
    log.append([said("a", "x", item=item) for item in "123"])
    path = tmp_path / "labels" / "a.jsonl"
    path.write_bytes(path.read_bytes().replace(b'"item":"2"', b'"item":2').replace(b"\n", b"\r\n"))
    assert list(log.resolve(codebook="c")) == ["1", "3"]
    assert "a.jsonl, line 2" in log.damage[0]


def test_a_log_from_a_newer_release_is_refused(tmp_path):
    (tmp_path / "labels").mkdir()
    (tmp_path / "labels" / "a.jsonl").write_bytes(b'{"version": 99}\n')
    with pytest.raises(InputError, match="Upgrade"):
        LabelLog(tmp_path).records()


@given(
    st.lists(st.tuples(*map(st.sampled_from, ("ab", "xy", "12", ("sheet", "terminal")))), min_size=1),
    st.randoms(),
)
def test_the_order_and_doubling_of_lines_change_nothing(tmp_path_factory, answers, random):
    folder = tmp_path_factory.mktemp("log")
    before = resolve(folder, *(said(who, label, item=item, origin=at) for who, label, item, at in answers))
    for path in folder.glob("labels/*.jsonl"):
        lines = path.read_bytes().splitlines(keepends=True) * 2
        random.shuffle(lines)
        path.write_bytes(b"".join(lines))
    assert LabelLog(folder).resolve(codebook="c") == before


def test_two_branches_of_one_log_merge_in_git_without_conflict(tmp_path):
    def git(*args):
        identity = ["-c", "user.name=t", "-c", "user.email=t@example.org", "-c", "commit.gpgsign=false"]
        subprocess.run(["git", *identity, *args], cwd=tmp_path, check=True, capture_output=True)

    git("init", "-b", "main")
    git("commit", "--allow-empty", "-m", "start")
    for branch, records in {
        "one": [said("ann", "x", item="1"), said("bob", "x", item="2")],
        "two": [said("ann", "y", item="3"), said("cy", "y", item="2")],
    }.items():
        git("switch", "-c", branch, "main")
        LabelLog(tmp_path).append(records)
        git("add", ".")
        git("commit", "-m", branch)
    git("merge", "one", "-m", "merge")
    found = LabelLog(tmp_path).resolve(codebook="c")
    assert {item: each.labels for item, each in found.items()} == {
        "1": {"ann": "x"},
        "2": {"bob": "x", "cy": "y"},
        "3": {"ann": "y"},
    }


@pytest.mark.parametrize("name", ["ann@example.org", "", "../..", "x" * 60])
def test_an_email_address_or_an_empty_name_is_no_handle(name):
    with pytest.raises(InputError, match="handle"):
        handle(name)


def test_a_handle_cannot_leave_the_folder():
    assert (handle("../Ann Lee"), handle("Åsa")) == ("ann-lee", "åsa")


def test_line_ends_do_not_change_a_codebook_but_a_word_does():
    step = Step(labels=["a", "b"])
    assert (
        codebook_hash(step, "one\r\ntwo\r\n")
        == codebook_hash(step, "one\ntwo")
        != codebook_hash(step, "one too")
    )


def test_progress_gives_each_raters_agreement_and_pace(tmp_path):
    ann = [
        said("ann", "x", item=item, seconds=seconds)
        for item, seconds in zip("1234", (20, 30, 40, 900), strict=True)
    ]
    bob = [said("bob", "x", item="1"), said("bob", "y", item="2"), said("bob", None, "skip", item="5")]
    drawn = {"1": 2, "2": 2, "3": 2, "4": 1, "5": 1, "6": 1}
    assert labeling.lines("check", tally(drawn, resolve(tmp_path, *ann, *bob)))[:3] == [
        "3 of 6 drawn items labelled, 1 open, 1 tied, 1 skipped, 1 waiting for a second rater, "
        "about 1 min to go",
        "ann: 4 labelled, 35 s a label, agrees with other raters on 1 of 2 (50%)",
        "bob: 2 labelled, 1 skipped or can't tell, agrees with other raters on 1 of 2 (50%)",
    ]
