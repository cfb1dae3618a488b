import json

import openpyxl
import pandas as pd
import pytest

from judgekit import InputError
from judgekit.messages import command_line
from judgekit.tables import read_table
from judgekit.tables.amend import amend
from judgekit.tables.read import open_table

WAVE = pd.DataFrame({"jk_wave": pd.array([1, None], "Int64"), "jk_stratum": ["a;b", "c"]})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_csv_keeps_every_byte_of_its_own(tmp_path, encoding):
    path = tmp_path / "t.csv"
    path.write_bytes('Título\r\nid;judge;text\r\n"007";1,50;"=A1 ""x""\n;y"\r\n\r\n8; no'.encode(encoding))
    for _ in range(2):
        amend(open_table(path), WAVE)
    expected = (
        'Título\r\nid;judge;text;jk_wave;jk_stratum\r\n"007";1,50;"=A1 ""x""\n;y";1;"a;b"\r\n\r\n8; no;;;c'
    )
    assert path.read_bytes() == expected.encode(encoding)


def test_json_keeps_its_nesting(tmp_path):
    rows = [{"id": 2**60 + 1, "judge": {"label": "a"}}, {"id": 1, "judge": {"label": "b"}}]
    (path := tmp_path / "t.json").write_text(json.dumps({"run": 3, "rows": rows}), encoding="utf-8")
    amend(open_table(path), WAVE[["jk_wave"]])
    expected = [rows[0] | {"jk_wave": 1}, rows[1] | {"jk_wave": None}]
    assert json.loads(path.read_text(encoding="utf-8")) == {"run": 3, "rows": expected}


def book(path, text):
    made = openpyxl.Workbook()
    for row in (["Title"], ["judge", "text"], ["a", text], [], ["b", 2.5]):
        made.active.append(row)
    made.create_sheet("Other").append(["kept"])
    made.save(path)
    return path


def test_a_workbook_keeps_its_title_and_other_sheets(tmp_path):
    amend(open_table(path := book(tmp_path / "t.xlsx", "x")), WAVE)
    saved = openpyxl.load_workbook(path)
    assert [saved.active[at].value for at in ("A1", "C2", "C3", "B5", "D5")] == [
        "Title",
        "jk_wave",
        1,
        2.5,
        "c",
    ]
    assert saved["Other"]["A1"].value == "kept"


def test_a_workbook_with_formulas_is_left_untouched(tmp_path):
    before = (path := book(tmp_path / "t.xlsx", "=1+1")).read_bytes()
    with pytest.raises(InputError, match='such as out="sample'):
        amend(open_table(path), WAVE)
    with command_line(), pytest.raises(InputError, match="--out"):
        amend(open_table(path), WAVE)
    assert path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [path]


def test_a_label_saved_in_the_meantime_is_not_overwritten(tmp_path):
    (path := tmp_path / "t.csv").write_text("judge,human\na,\nb,\n", encoding="utf-8")
    source = open_table(path)
    path.write_text("judge,human\na,a\nb,\n", encoding="utf-8")
    with pytest.raises(InputError, match="meantime"):
        amend(source, WAVE)
    assert read_table(path)["human"][0] == "a"
