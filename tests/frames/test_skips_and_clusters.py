"""Skips and dependent rows are accounted for by default. All data is simulated."""

import numpy as np
import pandas as pd
import pytest

import judgekit
from judgekit.errors import InputError
from tests.study.helpers import Project, table


def result(frame, **options):
    return judgekit.validate(frame, **options).judges[0]


def hard_rows_marked(word, n=400):
    """The rater wrote the word wherever a judge of κ 0.4 errs."""
    rows = table(n, accuracy=0.7)
    human = rows["truth"].where(rows["truth"] == rows["judge_a"], word)
    return pd.DataFrame({"human": human, "judge": rows["judge_a"]})


@pytest.mark.parametrize("word", ["NA", "na", "null", "NULL", "nan", "NaN", "#N/A", "<NA>"])
@pytest.mark.parametrize("pool", [0, 2000])
def test_a_word_for_nothing_that_a_rater_typed_is_a_skip(tmp_path, word, pool):
    unlabelled = table(pool, seed=1)[["judge_a"]].rename(columns={"judge_a": "judge"})
    pd.concat([hard_rows_marked(word), unlabelled]).to_csv(tmp_path / "t.csv", index=False)
    found = result(tmp_path / "t.csv")
    assert (found.decision, found.skipped) == ("inconclusive", (hard_rows_marked("?")["human"] == "?").sum())


@pytest.mark.parametrize("word", ["None", "-", "N/A"])
def test_the_way_out_for_a_doubtful_word_does_not_admit(word):
    with pytest.raises(InputError, match=f'map="{word}=skip"'):
        result(hard_rows_marked(word))
    assert result(hard_rows_marked(word), map=f"{word}=skip").decision == "inconclusive"


@pytest.mark.parametrize("n", [200, 700])
def test_a_pool_that_r_saved_with_na_is_no_skip(tmp_path, n):
    frame = judgekit.sample(table(1000)[["truth", "judge_a"]], n=n)
    frame["human"] = frame["truth"].where(frame["jk_wave"].notna())
    frame.to_csv(tmp_path / "t.csv", index=False, na_rep="NA")
    assert result(tmp_path / "t.csv") == result(frame)
    assert result(frame).decision == "admitted"


def two_bad_sessions(name):
    rows = table(480)
    session = np.arange(480) // 40
    wrong = (session < 2) & (np.arange(480) % 5 > 0)
    verdict = rows["truth"].mask(wrong, rows["truth"].map({"pass": "fail", "fail": "pass"}))
    return rows[["id", "answer", "truth"]].assign(judge_a=verdict, **{name: [f"s{one}" for one in session]})


@pytest.mark.parametrize(
    "name", ["session", "Session ID", "group", "conversation_id", "threadId", "doc_id", "task_id", "trace.id"]
)
def test_a_column_of_sessions_clusters_by_default_and_is_named(name):
    frame = two_bad_sessions(name).rename(columns={"truth": "human"})
    found = judgekit.validate(frame)
    assert (found.decision, found.judges[0].groups) == ("inconclusive", 12)
    assert f'clustered by "{name}"' in found.design
    assert result(frame, group="none") == result(frame.drop(columns=name))
    assert result(frame, group="none").decision == "admitted"


@pytest.mark.parametrize("kept", [["example_id"], ["UUID"], ["answer"]])
def test_copies_of_an_item_are_known_by_any_id_or_by_their_text(kept):
    rows = table(40, accuracy=0.88).rename(columns={"truth": "human"})
    rows = rows.assign(example_id=rows["id"], UUID=rows["id"])[["human", "judge_a", *kept]]
    once, copied = (result(one).metrics["kappa"] for one in (rows, pd.concat([rows] * 10)))
    assert copied.low <= once.low + 0.02


def test_a_study_clusters_by_the_sessions_of_its_table(tmp_path):
    project = Project(tmp_path, two_bad_sessions("session"))
    project.wave(480)
    status, found = project.json("validate")
    assert (status, found["judges"][0]["groups"]) == (4, 12)
    assert 'clustered by "session"' in project.run("validate")[1]
    project.ingest(two_bad_sessions("session"), "data.csv", "--group", "none")
    assert project.run("validate")[0] == 0


def test_skips_that_pandas_has_made_blank_do_not_admit(tmp_path):
    hard_rows_marked("NA").to_csv(tmp_path / "t.csv", index=False)
    frame = pd.read_csv(tmp_path / "t.csv")
    assert (result(frame).decision, result(frame).summary) == ("inconclusive", "blank rows could overturn it")
    assert result(frame, selected_on="random").decision == "admitted"
    drawn = judgekit.sample(frame, n=60)
    drawn["human"] = drawn["human"].mask(drawn["jk_wave"] == 1, table(400, accuracy=0.7)["truth"])
    assert result(drawn).decision == "rejected"


def test_sorting_the_blank_rows_to_the_end_does_not_make_them_a_pool():
    frame = hard_rows_marked(None)
    assert result(frame.sort_values("human")).summary == "blank rows could overturn it"


def test_a_table_that_is_labelled_up_to_some_row_has_a_pool():
    frame = table(400).assign(human=lambda rows: rows["truth"][:280])[["human", "judge_a"]]
    assert (
        result(frame).decision == result(frame.sort_values("judge_a", kind="stable")).decision == "admitted"
    )


@pytest.mark.parametrize("pool", [0, 2800])
@pytest.mark.parametrize(
    "edit",
    [
        lambda frame: frame,
        lambda frame: frame.sort_values("human"),
        lambda frame: frame.sort_values("judge", kind="stable", ignore_index=True),
        lambda frame: frame.reset_index(names="id").sort_values("human", key=pd.isna, ignore_index=True),
    ],
)
def test_blanks_within_a_labelled_run_do_not_admit(pool, edit):
    rest = pd.DataFrame({"judge": table(pool, seed=1)["judge_a"]})
    frame = edit(pd.concat([hard_rows_marked(None, 200), rest], ignore_index=True))
    frame["half"] = np.arange(len(frame)) % 2
    assert result(frame).summary == result(frame, strata="half").summary == "blank rows could overturn it"
    assert result(frame, selected_on="random").decision == "admitted"


@pytest.mark.parametrize("share", [0.07, 0.3, 0.55])
def test_a_random_sample_passes_over_nothing_however_it_is_sorted(share):
    rows = table(3000)
    for seed in range(3):
        chosen = np.random.default_rng(seed).random(3000) < share
        frame = rows[["id", "judge_a"]].assign(human=rows["truth"].where(chosen))
        stated = result(frame, selected_on="random")
        assert result(frame) == result(frame.sort_values("human")) == stated


@pytest.mark.parametrize("share", [0.44, 0.58, 0.8])
def test_na_that_may_be_a_skip_or_a_pool_is_a_skip_until_the_named_option_is_given(share):
    rows = table(400)
    blank = rows[["judge_a"]].assign(human=rows["truth"].where(np.random.default_rng(0).random(400) < share))
    found = judgekit.validate(blank.fillna("NA"))
    assert not found and 'selected_on="random"' in found.notes[0]
    assert not judgekit.validate(blank.fillna("NA").sort_values("human", ignore_index=True))
    assert result(blank.fillna("NA"), selected_on="random") == result(blank, selected_on="random")


def test_na_after_the_labelled_rows_is_a_pool():
    frame = table(400).assign(human=lambda rows: rows["truth"][:220])[["human", "judge_a"]]
    assert result(frame.fillna("NA")) == result(frame)


def test_a_table_without_labels_points_to_sample():
    with pytest.raises(InputError, match=r"judgekit\.sample\(\)"):
        result(table(50)[["judge_a"]])


@pytest.mark.parametrize("name", ["sample_weight", "sampling_weight"])
def test_a_column_of_weights_is_used_only_when_named(name):
    frame = table(300, accuracy=0.8).rename(columns={"truth": "human"})
    frame[name] = np.where(frame["judge_a"] == "pass", 9, 1)
    plain = judgekit.estimate(frame, signal=[])
    assert plain.value == pytest.approx((frame["human"] == "pass").mean())
    assert any(f'add weight="{name}"' in note for note in plain.notes)
    expected = np.average(frame["human"] == "pass", weights=frame[name])
    assert judgekit.estimate(frame, weight=name, signal=[]).value == pytest.approx(expected)


def test_skips_give_the_bias_one_interval_in_every_output():
    frame = judgekit.sample(table(3000, accuracy=0.92)[["truth", "judge_a"]], n=150)
    frame["human"] = frame["truth"].where(frame["jk_wave"] == 1)
    frame.loc[frame.index[frame["jk_wave"] == 1][:20], "human"] = "skip"
    found = result(frame)
    assert found.decision == "inconclusive"
    assert judgekit.estimate(frame).reasons == found.reasons
    assert judgekit.compare(frame.assign(arm=frame.index % 2), "arm").reasons == found.reasons
