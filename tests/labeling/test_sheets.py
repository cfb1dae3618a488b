import csv
import json
from collections import Counter

import openpyxl
import pytest

from judgekit.labeling import sheet
from judgekit.labeling.log import LabelLog
from judgekit.labeling.queue import Queue
from judgekit.labeling.task import Task
from judgekit.tables import read_table
from tests.labeling.lab import HOSTILE, SET


def export(study, *options, name="sheet.csv"):
    study.ok("label", *options, "--export", name)
    with (study.root / name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def save(study, rows, labels, name="filled.csv", title="", encoding="utf-8", **dialect):
    with (study.root / name).open("w", encoding=encoding, newline="") as file:
        file.write(title)
        writer = csv.DictWriter(file, list(rows[0]), **dialect)
        writer.writeheader()
        writer.writerows(row | {"label": label} for row, label in zip(rows, labels, strict=False))
    return "label", "--import", name


def test_a_sheet_is_blind_and_has_the_contracts_columns(lab):
    study = lab()
    rows = export(study)
    assert list(rows[0]) == ["item_id", "claim", "evidence", "background", "judgekit", "label"]
    assert [row["item_id"] for row in rows] == study.order != study.ids
    assert {row["label"] for row in rows} == {""}


@pytest.mark.parametrize(
    "form",
    [
        {},
        {"delimiter": ";", "encoding": "cp1252"},
        {"delimiter": "\t", "encoding": "utf-16"},
        {"title": "Ann's labels, wave 1\r\n\r\n", "quoting": csv.QUOTE_ALL},
    ],
)
def test_a_sheet_comes_back_sorted_partly_filled_and_resaved(lab, form):
    study = lab(rows=[{"claim": "Café"}])
    rows = sorted(export(study), key=lambda row: row["claim"], reverse=True)
    typed = [" Yes ", "NO", "", "Can’t tell", "skip", " "]
    done = study.ok(*save(study, rows, typed, **form), "--rater", "ann")
    assert study.labels() == {rows[0]["item_id"]: "yes", rows[1]["item_id"]: "no"}
    assert "2 new, 1 can't tell, 1 skipped, 2 left blank (source: human)" in done.out
    assert {row["item_id"] for row in export(study)} == {rows[at]["item_id"] for at in (2, 4, 5)}


def test_a_workbook_has_a_drop_down_and_its_text_stays_text(lab):
    study = lab(size=1, rows=[{"claim": HOSTILE}])
    study.ok("label", "--export", "sheet.xlsx")
    assert read_table(study.root / "sheet.xlsx")["claim"][0] == HOSTILE
    book = openpyxl.load_workbook(study.root / "sheet.xlsx")
    page = book.worksheets[0]
    assert page["B2"].data_type == "s"
    assert "F2" in page.data_validations.dataValidation[0].sqref
    page["F2"], page["G1"], page["G2"], page["H1"], page["H2"] = "no", "Note", "@$x <i>", "flags", "Bad split"
    book.save(study.root / "sheet.xlsx")
    study.ok("label", "--import", "sheet.xlsx", "--rater", "ann")
    (record,) = study.log.records()
    assert (record.label, record.note, record.flags) == ("no", "@$x <i>", ["bad_split"])


def test_a_formula_in_a_csv_sheet_is_not_one(lab):
    study = lab(size=1, rows=[{"claim": HOSTILE}])
    assert export(study)[0]["claim"].startswith("'=1+1")
    assert read_table(study.root / "sheet.csv")["claim"][0] == HOSTILE


@pytest.mark.parametrize("unit", ["word ", "😀", "\x1b"])
def test_a_text_too_long_for_a_cell_is_cut_and_kept_beside_the_sheet(lab, unit):
    text = f"start {unit * 30_000} end"
    study = lab(size=1, rows=[{"background": text}])
    study.ok("label", "--export", "sheet.xlsx")
    cell = read_table(study.root / "sheet.xlsx")["background"][0]
    (whole,) = (study.root / "sheet-texts").iterdir()
    assert len(cell.encode("utf-16-le")) // 2 <= 32_767
    assert (cell[:5], cell[-3:], whole.name in cell) == ("start", "end", True)
    assert whole.read_text(encoding="utf-8") == text


def test_an_id_that_looks_like_a_number_is_written_as_text(lab, tmp_path):
    ids = ["0012345678901234", "44172031988120e4", "ab12345678901234"]
    tasks = [Task(item, {"claim": "c", "label": "a field"}) for item in ids]
    queue = Queue(lab().queue.step, "", lambda: tasks, LabelLog(tmp_path))
    sheet.write(queue, tmp_path / "s.csv", {item: queue.view(item, {}) for item in ids})
    rows = sheet.rows(read_table(tmp_path / "s.csv"), "s.csv")
    assert [row["item_id"][:2] for row in rows] == ["id", "id", "ab"]
    assert [sheet.item_of(row) for row in rows] == ids
    assert not any("label" in row for row in rows)


def test_importing_twice_adds_nothing_and_a_changed_label_needs_replace(lab):
    study = lab()
    rows = export(study)
    study.ok(*save(study, rows, ["yes", "no"]), "--rater", "ann")
    study.ok(*save(study, rows, ["yes", "no"]), "--rater", "ann")
    study.ok(*save(study, rows, ["", "skip"]), "--rater", "ann")
    assert len(study.log.records()) == 2
    refused = study.run(*save(study, rows, ["no", "no", "no"]), "--rater", "ann")
    assert (refused.code, len(study.log.records())) == (2, 2)
    assert rows[0]["item_id"] in refused.err
    assert "1 new, 1 edited" in study.ok("label", "--import", "filled.csv", "--rater", "ann", "--replace").out
    assert list(study.labels().values()) == ["no"] * 3
    assert len(study.log.records()) == 4


def test_a_models_sheet_does_not_count_and_a_second_import_does_not_make_it_human(lab):
    study = lab()
    command = save(study, export(study), ["yes"] * 6)
    assert "not counted: 6 from a model" in study.ok(*command, "--rater", "bot", "--source", "model").out
    assert study.run(*command, "--rater", "bot").code == 2
    assert study.labels() == {}


@pytest.mark.parametrize(
    ("change", "labels", "message"),
    [
        (lambda rows: rows, ["yes", "ys"], "'ys' is not a label"),
        (lambda rows: [rows[0], rows[1] | {"item_id": "1.23E+15"}], ["yes", "no"], "not a drawn item"),
        (lambda rows: [rows[0], rows[0]], ["yes", "no"], "two rows with different labels"),
        (lambda rows: [{"item_id": "abc", "label": ""}], ["yes"], "another study"),
        (lambda rows: [{"claim": "abc", "label": ""}], ["yes"], 'one column "item_id"'),
        (lambda rows: [rows[0] | {"Label ": "no"}], ["yes"], 'one column "label"'),
    ],
)
def test_a_faulty_sheet_is_refused_whole_with_the_cause(lab, change, labels, message):
    study = lab()
    done = study.run(*save(study, change(export(study)), labels), "--rater", "ann")
    assert (done.code, study.log.records()) == (2, [])
    assert "filled.csv" in done.err
    assert message in done.err


def test_an_export_does_not_write_over_labels_that_were_never_imported(lab):
    study = lab()
    command = save(study, export(study), ["yes"], name="sheet.csv")
    assert study.run("label", "--export", "sheet.csv").code == 2
    assert study.run("label", "--export", "rows.csv").code == 2
    study.ok(*command, "--rater", "ann")
    assert len(export(study)) == 5


def test_a_team_can_label_and_adjudicate_on_sheets_alone(lab):
    study = lab(double=2)
    study.ok(*save(study, export(study), ["yes"] * 6), "--rater", "ann")
    assert export(study) == export(study, "--rater", "ann") == []
    study.ok(*save(study, export(study, "--rater", "bob"), ["yes", "no"]), "--rater", "bob")
    (tie,) = export(study, "--adjudicate")
    assert tie["labels_given"] == "no\nyes"
    assert "1 adjudicated" in study.ok(*save(study, [tie], ["no"]), "--rater", "ann").out
    assert study.labels()[tie["item_id"]] == "no"


def test_parts_share_out_the_tasks_and_each_double_goes_to_two(lab):
    study = lab(size=12, double=3)
    taken = Counter(row["item_id"] for part in ("1/3", "2/3", "3/3") for row in export(study, "--part", part))
    assert taken == {item: 1 + (item in study.double) for item in study.ids}
    assert study.run("label", "--part", "4/3").code == 2


def test_a_changed_codebook_marks_labels_until_they_are_carried_over(lab):
    study = lab()
    rows = export(study)
    study.ok(*save(study, rows, ["yes"]), "--rater", "ann")
    (study.root / "codebook.md").write_text("Another rule.", encoding="utf-8")
    late = study.ok(*save(study, rows, ["yes", "no"]), "--rater", "ann")
    assert "2 made under an older codebook" in late.out
    assert (study.labels(), len(export(study))) == ({}, 6)
    study.ok("label", "--carry-over")
    assert len(study.labels()) == 2


def test_sets_are_written_one_entry_a_line(lab):
    study = lab(size=2, step=SET)
    study.ok(*save(study, export(study), ["read; then think\r\n write ", "None"]), "--rater", "ann")
    assert [study.labels()[item] for item in study.order] == [["read; then think", "write"], []]


def test_with_several_steps_an_export_needs_the_steps_name(lab):
    study = lab(step=SET + SET.replace("steps.check", "steps.other"))
    assert "check, other" in study.run("label", "--export", "sheet.csv").err
    command = save(study, export(study, "other"), ["a"])
    assert "other · 1 new" in study.ok(*command, "other", "--rater", "ann").out
    assert study.labels() == {}


def test_labels_can_come_from_a_column_of_the_table_but_not_the_judges(lab):
    study = lab(size=3, rows=[{"human": "YES"}, {"human": ""}, {"human": "no"}])
    study.ok("label", "--from-column", "human", "--rater", "ann")
    assert study.labels() == {study.ids[0]: "yes", study.ids[2]: "no"}
    assert study.run("label", "--from-column", "secret_verdict").code == 2
    assert 'Did you mean "human"' in study.run("label", "--from-column", "humen").err


@pytest.mark.parametrize("name", ["export.json", "export-min.json", "export.csv"])
def test_label_studios_own_export_files_import(lab, data, name):
    step = SET.replace('answer = "set"', 'labels = ["supported", "unsupported"]')
    study = lab(size=7, step=step)
    text = (data / "label-studio" / name).read_text(encoding="utf-8")
    for number, item in enumerate(study.ids, 1):
        text = text.replace(f'"{number:03}"', json.dumps(item))
    (study.root / name).write_text(text, encoding="utf-8")
    done = study.ok("label", "--import", name, "--source", "simulated")
    found = study.queue.resolve(also=["simulated"])
    assert [study.labels(["simulated"]).get(item) for item in study.ids[:3]] == [
        "supported",
        None,
        "unsupported",
    ]
    assert (found[study.ids[1]].state, found[study.ids[1]].notes) == ("tied", ["Price differs."])
    assert "1 with no valid label" in done.out
    assert ("1 skipped" in done.out) == ("1 unsubmitted" in done.out) == (name == "export.json")
    before = study.log.records()
    study.ok("label", "--import", name)
    assert study.log.records() == before
