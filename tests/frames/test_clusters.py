"""Which columns cluster the intervals, in tables and in studies. All data is simulated."""

import numpy as np
import pandas as pd
import pytest

import judgekit
from simulations import crossed
from tests.study.helpers import Project, table

ARMS = list("ABCD") * 100


def labelled(n=400, **options):
    return table(n, **options).rename(columns={"truth": "human"})[["human", "judge_a"]]


def result(frame, **options):
    return judgekit.validate(frame, **options).judges[0]


def test_a_column_that_is_studied_is_not_taken_for_clusters():
    frame = labelled().assign(group=ARMS)
    named = frame.rename(columns={"group": "arm"})

    def bounds(parts):
        return [(one.low, one.high) for one in parts]

    for call in (judgekit.compare, judgekit.regress):
        assert bounds(call(frame, "group").terms) == bounds(call(named, "arm").terms)
    assert bounds(judgekit.estimate(frame, by="group").slices) == bounds(
        judgekit.estimate(named, by="arm").slices
    )
    assert result(frame, strata="group").groups is None
    drawn = judgekit.sample(frame.drop(columns="human"), n=200, strata="group")
    assert result(drawn.assign(human=frame["human"].where(drawn["jk_wave"] == 1))).groups is None


def test_sessions_still_cluster_a_comparison_of_their_arms_and_are_named():
    frame = labelled().assign(group=ARMS, session=np.arange(400) % 40)
    assert 'clustered by "session"' in str(judgekit.compare(frame, "group"))


def test_a_level_within_one_cluster_has_no_interval():
    site = np.arange(400) // 20
    frame = labelled().assign(site=site, arm=np.where(site == 0, "c", np.where(site % 2, "a", "b")))
    frame["dose"] = (site == 0) * 1

    def bounded(parts):
        return {one.name for one in parts if one.low is not None}

    compared = judgekit.compare(frame, "arm", group="site")
    assert bounded(compared.terms) == {"a - b"}
    assert "lie in one cluster" in str(compared)
    assert bounded(judgekit.regress(frame, "arm", group="site").terms) == {"intercept", "arm=b"}
    assert bounded(judgekit.regress(frame, "dose", group="site").terms) == {"intercept"}
    assert bounded(judgekit.correlate(frame, "dose", group="site").terms) == set()
    assert bounded(judgekit.estimate(frame, by="arm", group="site").slices) == {"a", "b"}
    assert [one.bias.low is None for one in result(frame, by="arm", group="site").slices] == [
        False,
        False,
        True,
    ]


def test_the_coarsest_of_nested_columns_clusters():
    rows = np.arange(400)
    assert result(labelled().assign(session=rows // 4, user_id=rows // 40)).groups == 10


@pytest.mark.parametrize("erring", ["session", "question_id"])
def test_crossed_columns_both_cluster(erring):
    admitted, covered = crossed.rates(erring, 30)
    assert admitted <= 0.1
    assert covered >= 0.85


def test_a_comparison_allows_for_a_crossing_column():
    rng, rows = np.random.default_rng(0), np.arange(1200)
    human = (rng.random(40) < 0.5)[rows // 30]
    frame = pd.DataFrame({"human": human, "judge": human, "session": rows // 30, "arm": rows // 600})
    [one, both] = (
        judgekit.compare(each, "arm").terms[0] for each in (frame, frame.assign(task_id=rows % 30))
    )
    assert both.high - both.low >= one.high - one.low - 1e-9 > 0.4


@pytest.mark.parametrize(
    "spelled",
    [
        *(
            lambda rows, name=name: rows.rename(columns={"item_id": name})
            for name in ("itemId", "item", "record_id", "message_id", "metadata.session_id", "item.id")
        ),
        lambda rows: rows.set_index("item_id"),
        lambda rows: rows.rename(columns={"item_id": "example_id"}).assign(id=range(300)),
        lambda rows: rows.assign(session=np.arange(300) // 30),
    ],
)
def test_copies_of_thirty_items_are_no_more_evidence_than_those(spelled):
    rows = labelled(30, accuracy=0.85).assign(item_id=range(30))
    copied = spelled(pd.concat([rows] * 10, ignore_index=True))
    assert result(copied).metrics["kappa"].low <= result(rows).metrics["kappa"].low + 0.02


def test_an_id_that_counts_the_rows_of_each_session_is_no_copy():
    frame = labelled().assign(session=np.arange(400) // 5)
    assert result(frame.assign(message_id=np.arange(400) % 5)) == result(frame)


@pytest.mark.parametrize("name", ["session", "trace", "chat", "group", "item"])
def test_constants_flags_arms_and_placeholders_are_no_clusters(name):
    frame = labelled()
    some = ["-"] * 300 + [f"s{one}" for one in range(100)]
    for cells in ("run1", "-", [True, False] * 200, ["am", "pm", "night", "n/a"] * 100, some, range(400)):
        assert result(frame.assign(**{name: cells})) == result(frame)


def test_few_clusters_are_named_as_the_cause_of_an_open_decision():
    text = str(judgekit.validate(labelled(accuracy=0.85).assign(session=np.arange(400) // 100)))
    assert "too few groups (4)" in " ".join(text.split())
    assert 'group="none"' in text
    assert "improve" not in text


def test_a_study_with_few_clusters_names_the_way_out(tmp_path):
    project = Project(tmp_path, table(400, accuracy=0.85).assign(session=np.arange(400) // 100))
    project.wave(400)
    assert "--group none" in " ".join(project.run("validate")[1].split())


@pytest.mark.parametrize("name", ["group", "cluster"])
def test_a_study_compares_its_arms_clustered_by_the_sessions_within_them(tmp_path, name):
    project = Project(tmp_path, table(400, accuracy=0.99).assign(**{name: ARMS}, session=np.arange(400) % 40))
    project.wave(400)
    study = judgekit.Study(tmp_path)
    for found in (study.compare(name), judgekit.compare(study.verdicts(), name)):
        assert found.design.endswith('clustered by "session"')
        assert all(term.high - term.low > 0.1 for term in found.terms)
    assert study.estimate(by=name).to_frame()["low"].gt(0.1).all()


def test_a_study_asks_which_of_two_crossed_columns_clusters(tmp_path):
    rows = table(400).assign(session=np.arange(400) // 40)
    project = Project(tmp_path, rows.assign(message_id=np.arange(400) % 40))
    rows.assign(question_id=np.arange(400) % 8).to_csv(tmp_path / "data.csv", index=False)
    assert project.run("ingest", "data.csv")[0] == 2
    assert project.run("ingest", "data.csv", "--group", "session")[0] == 0


def test_a_study_knows_copies_in_other_groups(tmp_path):
    rows = pd.concat([table(30, accuracy=0.95)] * 10, ignore_index=True)
    rows = rows.assign(example_id=rows["id"], id=range(300), run=np.arange(300) // 30)
    project = Project(tmp_path, rows)
    project.wave(300)
    assert project.json("validate")[1]["judges"][0]["groups"] == 30
    project.ingest(rows, "data.csv", "--group", "run")
    assert project.run("validate")[0] == 4
