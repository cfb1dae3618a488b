import io
import json
import zipfile
from unittest import mock

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from judgekit import InputError, limits, validate
from judgekit.tables import delimited, read_table

ROWS = [["id", "human", "judge"], ["a", "réussi", "None"], ["b", "N/A", "✓"], ["c", None, "x"]]
CSV = "id,human,judge\na,réussi,None\nb,N/A,✓\nc,,x\n"
OBJECTS = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]
FRAME = pd.DataFrame(OBJECTS)


def cells(frame):
    return [list(frame.columns), *frame.astype(object).where(frame.notna(), None).to_numpy().tolist()]


def saved(tmp_path, content, name="t.csv"):
    (path := tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def workbook(**sheets):
    book, out = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(out)
    return out.getvalue()


SAME = {
    "plain.csv": CSV,
    "semicolons.csv": CSV.replace(",", ";"),
    "tabs.txt": CSV.replace(",", "\t"),
    "bars.csv": CSV.replace(",", "|"),
    "spaced.csv": CSV.replace(",", ", "),
    "declared.csv": "sep=;\n" + CSV.replace(",", ";"),
    "windows.csv": CSV.replace("\n", "\r\n").encode("utf-8-sig"),
    "old-mac.csv": CSV.replace("\n", "\r"),
    "utf-16.tsv": CSV.replace(",", "\t").encode("utf-16"),
    "title.csv": "Human against judge, round 2\nExported,2027-01-02\n\n" + CSV,
    "empty-rows.csv": "\n,,\n" + CSV.replace("\nb", "\n\n , ,\nb") + ",,\n",
    "trailing-separators.csv": CSV.replace("\n", ",,\n"),
    "joined.csv": CSV.replace("\nb", "\nid,human,judge\nb"),
    "footer.csv": CSV + "Total,2,3\n\nChecked by the team\n",
    "table.md": "|id|human|judge|\n|---|:---:|---|\n|a|réussi|None|\n|b|N/A|✓|\n|c||x|\n",
    "list.json": json.dumps(OBJECTS),
    "wrapped.json": json.dumps({"version": 1, "rows": OBJECTS}),
    "columns.json": FRAME.to_json(),
    "split.json": FRAME.to_json(orient="split"),
    "lists.json": json.dumps({name: [row[name] for row in OBJECTS] for name in ROWS[0]}),
    "lines.jsonl": "\n\n".join(map(json.dumps, OBJECTS)),
    "table.parquet": FRAME.to_parquet(),
    "title.xlsx": workbook(About=[["Read me"]], Labels=[["Round 2"], [], *([None, *row] for row in ROWS)]),
}


@pytest.mark.parametrize("name", SAME)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, name):
    assert cells(read_table(saved(tmp_path, SAME[name], name))) == ROWS


def test_windows_1252_is_read_and_said_to_be(tmp_path):
    frame = read_table(saved(tmp_path, "human;judge\nréussi;échec\n".encode("cp1252")))
    assert cells(frame)[1] == ["réussi", "échec"]
    assert "Windows-1252" in frame.attrs["notes"][0]


def test_a_large_table_and_a_large_cell_are_read_whole(tmp_path):
    frame = read_table(saved(tmp_path, "human,judge\n" + "yes,None\n,007\n" * 80_000))
    assert frame["judge"].value_counts().to_dict() == {"None": 80_000, "007": 80_000}
    text = "word,\n" * 400_000
    assert read_table(saved(tmp_path, f'human,text\nyes,"{text}"\nno,x\n'))["text"].tolist() == [text, "x"]


def test_bare_quotation_marks_in_a_tsv_swallow_no_rows(tmp_path):
    frame = read_table(saved(tmp_path, 'text\thuman\n"Well\tyes\nso\tno\n"Fine" he said\tyes\n', "t.tsv"))
    assert frame["text"].tolist() == ['"Well', "so", '"Fine" he said']


def test_a_label_called_human_does_not_move_the_header(tmp_path):
    assert list(read_table(saved(tmp_path, "text,author\nhello,human\nhi,model\n"))) == ["text", "author"]


def test_a_last_row_graded_average_is_no_footer(tmp_path):
    assert len(read_table(saved(tmp_path, "human,judge\ngood,good\npoor,good\naverage,poor\n"))) == 3


def test_merged_cells_fill_their_rows(tmp_path):
    book = openpyxl.load_workbook(io.BytesIO(workbook(S=[["group", "human"], ["g", 1], [None, 0], ["h", 1]])))
    book.active.merge_cells("A2:A3")
    book.save(tmp_path / "t.xlsx")
    assert read_table(tmp_path / "t.xlsx")["group"].tolist() == ["g", "g", "h"]


def test_of_two_like_sheets_one_must_be_named(tmp_path):
    path = saved(tmp_path, workbook(One=ROWS, Two=ROWS[:2]), "t.xlsx")
    with pytest.raises(InputError, match="#One"):
        read_table(path)
    assert len(read_table(f"{path}#Two")) == 1


def test_nested_json_gives_dotted_columns(tmp_path):
    frame = read_table(saved(tmp_path, '[{"human": "a", "judge": {"label": "b"}}]', "t.json"))
    assert cells(frame) == [["human", "judge.label"], ["a", "b"]]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "", "empty"),
        ("t.csv", "human,judge\na,b\nc,d,e\n", "line 3 has 3 cells"),
        ("t.csv", 'human,judge\na,b\nc,"d\ne,f\n', "line 3 has a quotation mark"),
        ("t.jsonl", '{"human": 1}\n{"human": \n', "line 3"),
        (
            "t.jsonl",
            '{"human": 1}\n{"human": 1, "human": 0}',
            "line 2 on, an object has the key 'human' twice",
        ),
        ("t.json", "[" * 100_000, "limit of 64"),
        ("t.json", '{"a":' * 100 + "1" + "}" * 100, "limit of 64"),
        ("t.xlsx", workbook(S=ROWS)[:-40], "not an xlsx"),
        ("t.parquet", b"PAR1 and no more", "damaged"),
        ("t.xls", b"\xd0\xcf\x11\xe0", "old or password"),
        ("t.csv", "," * 20_000 + "x\n", "limit of 16,384"),
    ],
    ids=range(11),
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(tmp_path, name, content, message):
    with pytest.raises(InputError, match=rf"{name}: .*{message}"):
        read_table(saved(tmp_path, content, name))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.csv: No such file"):
        read_table(tmp_path / "absent.csv")


def test_what_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "WORKBOOK_BYTES", 2**20)
    monkeypatch.setattr(limits, "TABLE_BYTES", 2**20)
    with zipfile.ZipFile(tmp_path / "t.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b" " * 2**21)
    pd.DataFrame({"text": ["x" * 1000] * 5000}).to_parquet(tmp_path / "t.parquet")
    for name in ("t.xlsx", "t.parquet"):
        with pytest.raises(InputError, match="unpacked"):
            read_table(tmp_path / name)


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from(["a", "é", ",", '"', '""', "\n", "\r\n", " ", '"x,\ny"', "1,2\n"]), max_size=9)
)
def test_large_and_small_files_are_read_by_the_same_rules(parts):
    def outcome(large):
        with mock.patch.object(delimited, "_LARGE", large):
            try:
                found, _ = delimited.read("human,judge\n" + "".join(parts), ())
            except InputError as error:
                return str(error)
        return cells(found.frame), found.rows.tolist()

    assert outcome(0) == outcome(10**9)


def test_notes_on_reading_have_codes_and_survive_pandas_parquet_and_json(tmp_path):
    text = "text,human,judge\n" + "café,yes,yes\ntea,no,no\n" * 5 + "Total,,\n"
    (tmp_path / "t.csv").write_text(text, encoding="cp1252")
    frame = read_table(tmp_path / "t.csv").copy()
    notes = list(frame.attrs["notes"])
    assert [note.code for note in notes] == ["files.footer", "files.windows_1252"]
    frame.to_parquet(tmp_path / "t.parquet")
    assert pd.read_parquet(tmp_path / "t.parquet").attrs["notes"] == notes
    assert validate(frame).notes[:2] == notes


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1251", "Ответ верный"),
        ("cp1250", "Odpowiedź błędna"),
        ("cp1250", "Odpověď je správná"),
        ("cp1250", "Răspunsul este greşit"),
        ("cp1254", "Cevap yanlış, doğru değil"),
        ("cp1257", "Atbilde ir kļūdaina"),
        ("gbk", "回答正确"),
        ("shift_jis", "これはいいです"),
    ],
)
def test_another_code_page_is_refused_until_it_is_named(tmp_path, encoding, text):
    table = "id,text,judge\n" + "".join(f'{at},"{text}",pass\n' for at in range(20))
    numbered = "item_id,text,judge\n" + "".join(f"{at},{text} {at},pass\n" for at in range(20))
    with pytest.raises(InputError, match="encoding="):
        read_table(saved(tmp_path, numbered.replace(", ", " ").encode(encoding)))
    for english in ("", "0,The answer is right,pass\n" * 5000):
        with pytest.raises(InputError, match="encoding="):
            read_table(saved(tmp_path, (table + english).encode(encoding)))
    for data in (table.encode(encoding), table.encode(), table.encode("utf-16")):
        assert {*read_table(saved(tmp_path, data), encoding=encoding)["text"]} == {text}


@pytest.mark.parametrize(
    "text", ["La réponse est très complète à côté", "Hyvää päivää", "naïve café", "It’s “fine” – £5", "€"]
)
def test_western_text_is_windows_1252_unless_part_of_it_is_utf_8(tmp_path, text):
    rows = f"{text},pass\n" * 20
    for encoding in ("cp1252", "utf-32"):
        assert {*read_table(saved(tmp_path, f"text,judge\n{rows}".encode(encoding)))["text"]} == {text}
    with pytest.raises(InputError, match="encoding="):
        read_table(saved(tmp_path, f"text,judge\n{rows}".encode("cp1252") + rows.encode()))


@pytest.mark.parametrize("text", ["✓", "ع", "Ã©", "±±"])
def test_utf_8_is_never_taken_for_a_code_page(tmp_path, text):
    assert {*read_table(saved(tmp_path, "human,judge\n" + f"{text},{text}\n" * 50))["human"]} == {text}


def test_a_row_of_a_long_table_is_not_its_header(tmp_path):
    table = "who,task,outcome\n" + "".join(f"{who},t{at},done\n" for who in "PQ" for at in range(5))
    assert [*read_table(saved(tmp_path, table), expect=["P", "Q"])] == ["who", "task", "outcome"]


def test_parallel_lists_are_columns_whatever_lies_beside_them(tmp_path):
    lists = {"gold": [0, 1] * 10, "preds": [1] * 20, "classes": ["no", "yes"], "run": {"seed": 1}}
    (tmp_path / "t.json").write_text(json.dumps(lists))
    assert read_table(tmp_path / "t.json").to_dict("list") == {"gold": [0, 1] * 10, "preds": [1] * 20}
    (tmp_path / "t.json").write_text(json.dumps(lists | {"preds": [1] * 19}))
    with pytest.raises(InputError, match="differ in length"):
        read_table(tmp_path / "t.json")
