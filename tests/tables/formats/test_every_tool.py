"""What holds for every tool's export."""

import gzip
import json
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
import yaml

import judgekit
from judgekit import InputError
from judgekit.frames.marking import mark
from judgekit.tables import formats, write_table
from judgekit.tables.formats import reprs
from simulations import exports

ROWS = exports.rows(12, failed=[0, 5])
FILES = [
    ("promptfoo", ".json"),
    ("promptfoo_csv", ".csv"),
    ("deepeval", ".json"),
    ("inspect", ".json"),
    ("inspect", ".eval"),
    ("pydantic_evals", ".json"),
    *((tool, suffix) for tool in ("ragas", "mlflow", "phoenix") for suffix in (".csv", ".json", ".jsonl")),
]
REAL = Path(__file__).parents[4] / "shared" / "cases" / "exports"


def saved(folder, tool, suffix, rows=ROWS, **how):
    return exports.save(getattr(exports, tool)(rows, **how), folder / f"results{suffix}")


def verdicts(frame):
    meaning = {"pass": True, "yes": True, "1": True, "fail": False, "no": False, "0": False, "": None}
    return [meaning[cell] for cell in frame["judge"].fillna("")]


@pytest.mark.parametrize(("tool", "suffix"), FILES)
def test_an_export_gives_its_items_and_a_failed_judge_gives_no_verdict(tmp_path, tool, suffix):
    frame = judgekit.read(saved(tmp_path, tool, suffix).rename(tmp_path / "no name"))
    assert verdicts(frame) == [row.verdict for row in ROWS]
    assert frame["output"].tolist() == [row.answer for row in ROWS]
    assert frame["question" if "question" in frame else "input"][3] == "What is 3 + 1?"
    assert frame["item_id"][3] == ("row-4" if tool == "ragas" else "q3")
    assert {name for name in frame if name.startswith(("judge", "human"))} <= {
        "judge",
        "judge_score",
        "judge_reason",
    }
    assert tool == "ragas" or frame["judge_reason"][1] == "It's right, q1."
    assert "judge_score" not in frame or frame["judge_score"][[0, 5]].isna().all()
    assert "On 2 rows the judge failed" in frame.attrs["notes"][1]


@pytest.mark.parametrize("tool", ["promptfoo", "deepeval", "inspect", "pydantic_evals", "mlflow"])
def test_the_model_and_the_rubric_make_the_judges_identity_and_the_items_do_not(tmp_path, tool):
    def judge(rows=ROWS, **how):
        return judgekit.read(saved(tmp_path, tool, ".json", rows, **how)).attrs["export"]["judges"]["judge"]

    first = judge()
    assert (first["criterion"], first["model"]) == ("correct", exports.MODEL)
    assert first["rubric"].startswith(exports.RUBRIC)
    assert judge(exports.rows(30)[20:]) == first
    assert tool == "deepeval" or judge(ROWS[1:2]) == first  # DeepEval's steps for one case pass for given
    assert len({one["identity"] for one in (first, judge(model="other"), judge(rubric="Be kind."))}) == 3


@pytest.mark.parametrize("tool", ["ragas", "mlflow", "phoenix"])
def test_a_data_frame_is_read_however_pandas_saved_it(tmp_path, tool):
    frame = getattr(exports, tool)(ROWS)
    frame.to_csv(tmp_path / "indexed.csv")
    frame.to_parquet(tmp_path / "frame.parquet")
    frame.to_excel(tmp_path / "frame.xlsx", index=False)
    for orient in ("columns", "split"):
        frame.to_json(tmp_path / f"{orient}.json", orient=orient)
    for path in tmp_path.iterdir():
        assert verdicts(judgekit.read(path)) == [row.verdict for row in ROWS], path.name


def test_json_is_read_in_any_encoding_compressed_and_as_yaml(tmp_path):
    run = exports.promptfoo([row._replace(answer="Voilà, c'est la réponse.") for row in ROWS])
    text = json.dumps(run, ensure_ascii=False)
    forms = [text.encode(name) for name in ("utf-8-sig", "utf-16", "cp1252")]
    forms += [gzip.compress(text.encode()), yaml.safe_dump(run, sort_keys=False).encode()]
    forms += [json.dumps(run["results"]).encode()]
    forms += ["\n".join(map(json.dumps, reversed(run["results"]["results"]))).encode()]
    for data in forms:
        (tmp_path / "results").write_bytes(data)
        frame = judgekit.read(tmp_path / "results")
        assert verdicts(frame) == [row.verdict for row in ROWS]
        assert frame["output"][0] == "Voilà, c'est la réponse."


def test_numbers_that_a_spreadsheet_rewrote_keep_their_meaning(tmp_path):
    table = exports.promptfoo_csv(ROWS).replace({"Metric: correct": {"1.00": "1.00E+00", "0.00": "０"}})
    assert verdicts(judgekit.read(exports.save(table, tmp_path / "a.csv"))) == [row.verdict for row in ROWS]
    table = exports.ragas(ROWS[:6]).assign(correct=["1", "#DIV/0!", "inf", "0", "1,0", "0E+00"])
    found = verdicts(judgekit.read(exports.save(table, tmp_path / "b.csv")))
    assert found == [True, None, None, False, True, False]


def test_nan_and_half_an_emoji_are_read_and_a_text_that_quotes_nan_is_kept(tmp_path):
    for answer, read in [('{"x": NaN}', '{"x": NaN}'), ("cut \ud83d", "cut ?")]:
        rows = [row._replace(answer=answer) for row in ROWS]
        assert judgekit.read(saved(tmp_path, "inspect", ".json", rows))["output"][1] == read


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{"testCases": [{"metricsData": 3}], "testPassed": 0}', "not as DeepEval writes it.*metricsData"),
        (b'{"testCases": [], "testPassed": 0}', "DeepEval has saved no results"),
        (b'{"evalId": "e", "results": {"results": [{"testIdx"', "line 1, column 51 is not valid JSON"),
        (b"<promptfoo><evalId>e</evalId></promptfoo>", "Save the same run as JSON"),
        (b"evalId: e\nresults:\n  version: 3\n  a: " + b"[" * 100, "nests deeper"),
        (
            b"id,a_execution_details,a_score\n1,{},{'label': 'cut sh\n",
            '"a_score" cannot be read in data row 1',
        ),
        (gzip.compress(b"human,judge\nyes,no\n", mtime=0), "compressed"),
    ],
)
def test_a_damaged_export_is_refused_with_its_cause(tmp_path, content, cause):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(InputError, match=f"file: .*{cause}"):
        judgekit.read(tmp_path / "file")


def test_yaml_whose_aliases_multiply_is_refused(tmp_path):
    levels = "".join(f"  a{at + 1}: &a{at + 1} [{f'*a{at}, ' * 9}]\n" for at in range(12))
    (tmp_path / "file").write_text(f"results:\n  version: 3\n  a0: &a0 [x]\n{levels}")
    with pytest.raises(InputError, match="past the limit"):
        judgekit.read(tmp_path / "file")


@pytest.mark.parametrize(
    "table",
    [
        {"user_input": ["a"], "response": ["b"], "judge": [1], "human": [1]},
        {"user_input": ["a"], "response": ["b"], "label": [1], "topic": ["sums"]},
        {"question": ["a"], "answer": ["b"], "correct": [1]},
        {"name": ["a"], "source": ["b"], "value": [1], "[note] to self": ["c"]},
    ],
)
def test_a_users_own_table_is_no_export(tmp_path, table):
    write_table(pd.DataFrame(table), tmp_path / "own.csv")
    frame = judgekit.read(tmp_path / "own.csv")
    assert list(frame) == list(table)
    assert "export" not in frame.attrs


@pytest.mark.parametrize(
    ("tool", "suffix"), [("promptfoo", ".json"), ("inspect", ".eval"), ("ragas", ".csv")]
)
def test_a_wave_is_drawn_into_a_new_file_which_is_never_overwritten(tmp_path, tool, suffix):
    path = saved(tmp_path, tool, suffix, exports.rows(80))
    before = path.read_bytes()
    marked = mark(path, out=None, n=30, seed=0)
    assert marked.file == tmp_path / "results.sample.csv"
    assert "results.sample.csv" in repr(marked)
    assert path.read_bytes() == before
    assert judgekit.read(marked.file)["jk_wave"].count() == 30
    with pytest.raises(InputError, match=r"results\.sample\.csv exists, and may hold labels"):
        mark(path, out=None, n=30, seed=0)


def test_a_package_adds_a_format_through_an_entry_point(tmp_path, monkeypatch):
    def read(file):
        for name, good in file.value("marks", dict[str, bool], {}).items():
            yield formats.JudgedCase(name, grades=[formats.Grade("good", good)])

    module = SimpleNamespace(TOOL="Mine", matches=lambda file: file.has("marks"), read=read)
    entries = {"judgekit.export_formats": [SimpleNamespace(load=lambda: module)]}
    monkeypatch.setattr("importlib.metadata.entry_points", lambda group: entries[group])
    monkeypatch.setattr(formats, "_formats", formats._formats.__wrapped__)
    frame = judgekit.read(exports.save({"marks": {"a": True, "b": False}}, tmp_path / "mine.json"))
    assert frame.to_dict("list") == {"item_id": ["a", "b"], "judge": ["true", "false"]}


def test_a_repr_is_read_as_python_would():
    value = [
        {"it's": 'a "None"\n\\ é\x00\U0001f600', "b": [True, None, -1.5e-7], "": "True"},
        "both ' and \"",
    ]
    assert reprs.parse(repr(value)) == value
    assert reprs.parse("[not, a list") == "[not, a list"


@pytest.mark.skipif(not REAL.is_dir(), reason="../shared/cases is absent")
def test_the_files_that_the_tools_wrote_give_their_known_counts():
    for case in json.loads((REAL / "cases.json").read_text()):
        frame = judgekit.read(REAL / case["file"])
        assert [sorted(frame["judge"].value_counts())] == list(case["verdicts"].values()), case["file"]
