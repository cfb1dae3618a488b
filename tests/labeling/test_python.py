"""The verbs of labelling as methods of a Study. The labels are these tests' own."""

import io

import pandas as pd
import pytest

from judgekit import InputError, Study
from tests.labeling.lab import SET


def frame(ids, labels):
    return pd.DataFrame({"item_id": ids, "label": labels})


def with_own_ids(lab, ids, undrawn=()):
    """A study whose rows have these ids and are drawn, with further rows that are not."""
    home = lab(size=len(ids), rows=[{"id": each} for each in ids])
    home.rows += [home.rows[0] | {"id": each, "claim": f"A later claim {each}"} for each in undrawn]
    home.ingest()
    return home, Study(home.root)


def test_a_sheet_goes_out_and_comes_back_as_a_dataframe_or_a_path(lab, tmp_path):
    home = lab(size=3)
    study, path = Study(home.root), str(tmp_path / "sheet.csv")
    assert study.export_sheet(path).to_dict()["rows"] == 3
    filled = pd.read_csv(path, dtype=str).assign(label=["Yes.", None, "no"])
    done = study.import_labels(filled, rater="Ann")
    assert done.to_dict()["steps"] == [{"name": "check", "outcomes": {"new": 2, "blank": 1}}]
    assert home.labels() == {home.order[0]: "yes", home.order[2]: "no"}
    filled.to_csv(path, index=False)
    assert "2 unchanged" in repr(study.import_labels(path, rater="ann"))


def test_a_dataframe_changes_no_label_unless_asked_and_is_told_of_keywords(lab):
    home = lab(size=1)
    study = Study(home.root)
    with pytest.raises(InputError, match='rater="NAME"'):
        study.import_labels(frame(home.ids, ["yes"]))
    study.import_labels(frame(home.ids, ["yes"]).set_index("item_id"), rater="ann")
    with pytest.raises(InputError, match="add replace=True"):
        study.import_labels(frame(home.ids, ["no"]), rater="ann")
    study.import_labels(frame(home.ids, ["no"]), rater="ann", replace=True)
    assert [record.label for record in home.log.records()] == ["yes", "no"]


def test_a_dataframe_of_a_sheet_keeps_the_codebook_that_it_went_out_under(lab, tmp_path):
    home = lab(size=1)
    study = Study(home.root)
    study.export_sheet(tmp_path / "sheet.csv")
    (home.root / "codebook.md").write_text("Another rule.", encoding="utf-8")
    assert '`study.carry_over("check")`' in repr(study.import_labels(frame(home.ids, ["yes"]), rater="ann"))
    assert home.labels() == {}
    assert study.carry_over().items == {"check": 1}
    assert home.labels() == {home.ids[0]: "yes"}


@pytest.mark.parametrize(("ids", "typed"), [(["Q-1", "q-1", "Q-3"], str), (["1", "2", "3"], float)])
def test_the_tables_own_ids_name_the_rows_and_undrawn_ones_are_not_read(lab, ids, typed):
    home, study = with_own_ids(lab, ids[:2], undrawn=ids[2:])
    done = study.import_labels(frame([*map(typed, ids)], ["yes", "no", "no"]), rater="ann")
    assert home.labels() == {home.ids[0]: "yes", home.ids[1]: "no"}
    assert "1 of items that were not drawn" in repr(done)


@pytest.mark.parametrize(
    ("name", "message"), [("a", "2 ingested rows have the id"), ("z", "not a drawn item")]
)
def test_an_own_id_that_names_two_rows_or_none_stops_the_import(lab, name, message):
    home, study = with_own_ids(lab, ["a", "b"], undrawn=["a"])
    with pytest.raises(InputError, match=message):
        study.import_labels(frame(["b", name], ["yes", "no"]), rater="ann")
    assert home.log.records() == []


def test_a_set_may_be_a_list_in_a_dataframe(lab):
    home = lab(size=2, step=SET)
    Study(home.root).import_labels(frame(home.ids, [["read", "write"], []]), rater="ann")
    assert [home.labels()[item] for item in home.ids] == [["read", "write"], []]


def test_labels_that_the_table_marks_as_a_models_are_not_taken_for_peoples(lab):
    marks = ["human", "gpt-4o"]
    home = lab(size=2, rows=[{"gold": "yes", "label_source": one} for one in marks])
    study = Study(home.root)
    table = frame(home.ids, "no").assign(label_source=marks)
    for done in (study.import_labels(column="gold"), study.import_labels(table, rater="ann")):
        assert done.to_dict()["steps"][0]["outcomes"] == {"new": 1, "by_model": 1}
        assert "marked in the table as a model's" in str(done)


def test_a_column_is_imported_under_its_source(lab):
    home = lab(size=2, rows=[{"gold": "yes"}, {"gold": "no"}])
    Study(home.root).import_labels(column="gold", source="model")
    assert {(record.rater, record.source) for record in home.log.records()} == {("gold", "model")}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "Give one of"),
        ({"labels": {"id": "yes"}}, "Give one of"),
        ({"labels": "sheet.csv", "column": "gold"}, "Give one of"),
        ({"column": "gold", "source": "people"}, 'source="people": give one of human'),
    ],
)
def test_arguments_that_make_no_sense_are_refused(lab, arguments, message):
    home = lab(size=1, rows=[{"gold": "yes"}])
    with pytest.raises(InputError, match=message):
        Study(home.root).import_labels(**arguments)
    assert home.log.records() == []


def test_the_terminal_can_be_run_from_python(lab, monkeypatch):
    home = lab(size=2)
    monkeypatch.setattr("sys.stdin", io.StringIO("/Yes\nq"))
    done = Study(home.root).label(rater="ann")
    assert (done.saved, done.stopped_in) == ({"check": 1}, "check")
    assert done.to_dict()["progress"]["check"]["states"] == {"labelled": 1, "open": 1}
