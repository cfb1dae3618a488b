import json
import zipfile

import pytest

from judgekit.errors import InputError
from judgekit.judging.judges import make_judge
from judgekit.judging.verdict_files import read_verdicts
from tests.judging.made_up import secrets
from tests.judging.making import items_of, judged, numbered, step_for
from tests.judging.mock_model import MockModel

FUNCTIONS = """
from judgekit.judging.step import Verdict

def varied(fields):
    return {"a": "yes", "b": Verdict("no", "why"), "c": None, "d": "maybe"}[fields["text"]]

async def later(fields):
    return "no"

def echo(fields):
    return [*fields.values()]
"""


def answers_of(verdicts):
    return [verdicts[key].answer or verdicts[key].failure for key in sorted(verdicts)]


@pytest.fixture
def root(tmp_path):
    (tmp_path / "own_judges.py").write_text(FUNCTIONS, encoding="utf-8")
    return tmp_path


def test_a_function_may_answer_explain_abstain_or_fail(root):
    verdicts, _ = judged(step_for(model="python:own_judges:varied"), items_of(*"abcde"), root=root)
    assert answers_of(verdicts) == ["yes", "no", "abstained", "unreadable", "error"]
    assert verdicts["i1"].reason == "why" and "KeyError" in verdicts["i4"].reason


def test_a_function_gets_masked_fields_and_none_that_is_for_people_only(root):
    step = step_for(model="python:own_judges:echo", answer="set", more=["whole"])
    verdicts, _ = judged(step, items_of(secrets()["GitHub token"][0], whole="log"), root=root)
    assert verdicts["i0"].answer == ["[secret]"]


def test_an_edited_function_runs_as_edited_in_the_same_process(root):
    step = step_for(model="python:own_judges:later")
    assert answers_of(judged(step, numbered(1), root=root)[0]) == ["no"]
    (root / "own_judges.py").write_text(FUNCTIONS.replace('return "no"', 'return "yes"'), encoding="utf-8")
    assert answers_of(judged(step, numbered(1), root=root)[0]) == ["yes"]


@pytest.mark.parametrize(
    ("judge", "said"),
    [("own_judges:latr", 'Did you mean "later"'), ("absent_judges:f", "Put absent_judges.py in")],
)
def test_a_function_that_is_not_there_is_named(root, judge, said):
    with pytest.raises(InputError, match=said):
        judged(step_for(model=f"python:{judge}"), numbered(1), root=root)


def test_a_field_that_the_items_lack_is_named_before_any_call():
    with MockModel() as server, pytest.raises(InputError, match='Did you mean "text"'):
        judged(step_for(server, prompt="{{ txt }}"), numbered(3))
    assert not server.calls


def test_judges_of_three_kinds_vote_in_one_panel(root):
    items = items_of("x", gpt="YES") + items_of("x", "y", gpt="no")[1:]
    with MockModel() as server:
        step = step_for(server, model=["openai/mock", "python:own_judges:later", "column:gpt"], panel=True)
        verdicts, _ = judged(step, items, root=root)
    assert answers_of(verdicts) == ["yes", "no"]
    assert "YES" not in json.dumps([call.body for call in server.calls])


def test_a_pairwise_step_tells_the_model_which_label_is_which_side():
    keys = {
        "answer": "pairwise",
        "pair": ["text", "other"],
        "labels": [1, 2, 0],
        "positive": "",
        "both_orders": False,
    }
    with MockModel(lambda _: {"verdict": 2}) as server:
        verdicts, _ = judged(
            step_for(server, prompt="{{ text }} {{ other }}", **keys), items_of("a", other="b")
        )
    assert answers_of(verdicts) == ["2"]
    assert '"2" chooses the data named "other"' in server.calls[0].prompt


def test_verdicts_are_read_from_another_table(tmp_path):
    path = tmp_path / "gpt.csv"
    path.write_text("ID,Verdict,Reason\n007,YES,plain\n8,,\n9,no,\n10,eh,\n", encoding="utf-8")
    name, verdicts = read_verdicts(step_for(), path)
    assert name == "imported:gpt/Verdict"
    assert answers_of(verdicts) == ["yes", "unreadable", "abstained", "no"]
    assert verdicts["007"].reason == "plain"


def test_the_studys_own_column_of_ids_wins_over_a_column_named_id(tmp_path):
    (tmp_path / "v.csv").write_text("id,Row No,verdict\n1,2,yes\n2,1,no\n", encoding="utf-8")
    verdicts = read_verdicts(step_for(), tmp_path / "v.csv", key="Row No")[1]
    assert {row: verdict.answer for row, verdict in verdicts.items()} == {"2": "yes", "1": "no"}


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("id,verdict\n1,yes\n1,no\n", "twice"),
        ("id,verdict\n1,pass\n2,fail\n", "must be one of yes, no"),
        ("id,judge_a,judge_b\n1,yes,no\n", "column="),
        ("name,verdict\n1,yes\n", "item_id"),
    ],
)
def test_a_table_of_verdicts_that_cannot_be_matched_is_refused(tmp_path, text, said):
    (tmp_path / "v.csv").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=said):
        read_verdicts(step_for(), tmp_path / "v.csv")


def test_scores_are_read_from_an_inspect_log_of_either_format(tmp_path):
    scores = [{"grader": {"value": value, "explanation": "so"}} for value in ("C", "I", 1.0)] + [None]
    samples = [{"id": at, "epoch": 1, "scores": each} for at, each in enumerate(scores)]
    header = {"status": "success", "eval": {"task": "t"}}
    (tmp_path / "log.json").write_text(json.dumps(header | {"samples": samples}), encoding="utf-8")
    with zipfile.ZipFile(tmp_path / "log.eval", "w") as archive:
        archive.writestr("header.json", json.dumps(header))
        for sample in samples:
            archive.writestr(f"samples/{sample['id']}_epoch_1.json", json.dumps(sample))
    for name in ("log.json", "log.eval"):
        verdicts = read_verdicts(step_for(), tmp_path / name)[1]
        assert answers_of(verdicts) == ["yes", "no", "yes", "abstained"]
        assert verdicts["0"].reason == "so"


def test_a_real_inspect_log_gives_its_score(data):
    path = data / "sessions/inspect/meridianlabs-ai_inspect_scout/websearch-addition-problem.eval"
    assert answers_of(read_verdicts(step_for(), path)[1]) == ["yes"]


def test_every_kind_of_judge_reads_a_label_as_a_table_does(root):
    (root / "spelled.py").write_text('def judge(fields):\n    return "Pass."\n', encoding="utf-8")
    (root / "v.csv").write_text("id,verdict\n1,Pass.\n", encoding="utf-8")
    keys = {"labels": ["pass", "fail"], "positive": "pass"}
    assert answers_of(read_verdicts(step_for(**keys), root / "v.csv")[1]) == ["pass"]
    with MockModel(lambda _: {"verdict": "Pass."}) as server:
        for model in ("column:gpt", "python:spelled:judge", "openai/mock"):
            verdicts, _ = judged(step_for(server, model=model, **keys), items_of("x", gpt="Pass."), root=root)
            assert answers_of(verdicts) == ["pass"]
    assert len(server.calls) == 1


def test_a_judge_names_the_models_that_answer_for_it():
    step = step_for(model=["openai/a", "column:gpt", "python:own_judges:later"], panel=True)
    models = {name: [each.name for each in make_judge(step, name).models] for name in ("panel", *step.model)}
    assert models == {"panel": ["openai/a"], "openai/a": ["openai/a"], "column:gpt": [], step.model[2]: []}
    assert not make_judge(step, "panel").reads_items
