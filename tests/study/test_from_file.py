"""The step that is worked out from a file."""

import tomllib

import pandas as pd
import pytest

from judgekit import InputError, Study
from simulations import exports

N = 60
TEXTS = {"question": [f"Why {at}?" for at in range(N)], "answer": [f"As {at}." for at in range(N)]}


def cycle(*cells):
    return [cells[at % len(cells)] for at in range(N)]


@pytest.fixture
def step(tmp_path):
    def made(columns, **options):
        pd.DataFrame(columns).to_csv(tmp_path / "table.csv", index=False)
        study = Study.from_file(tmp_path / "table.csv", **options)
        assert study.export_sheet(tmp_path / "sheet.csv").rows
        return declared(study)

    return made


def declared(study):
    (table,) = tomllib.loads((study.root / "judgekit.toml").read_text(encoding="utf-8"))["steps"].values()
    return table


def test_nothing_that_tells_of_a_verdict_or_a_system_is_shown(step):
    verdicts = cycle("pass", "fail", "pass")
    telling = {
        "judge": verdicts,
        "judge_reason": cycle("It names the wrong year twice."),
        "Explanation": cycle("It names the wrong year twice."),
        "graderOutput": cycle("It names the wrong year twice."),
        "gpt4": [f"Having read answer {at}, I say {verdict}." for at, verdict in enumerate(verdicts)],
        "final_answer": cycle("A", "B", "A"),
        "ground_truth": cycle("pass", "fail"),
        "score": cycle(0.9, 0.1, 0.8),
        "human": cycle("pass", None),
        "model": cycle("old", "new"),
        "prompt_version": cycle("v1", "v2"),
    }
    found = step(TEXTS | telling | {"policy": [f"Rule {at} says what to do." for at in range(N)]})
    assert found["show"] == ["question", "policy", "answer"]
    assert (found["labels"], found["positive"], found["by"]) == (["pass", "fail"], "pass", ["model"])


def test_a_judges_reply_is_hidden_though_it_is_named_like_an_answer(step):
    verdicts = cycle("pass", "fail", "pass")
    replies = [f"On reading {at}, my verdict is {verdict.upper()}." for at, verdict in enumerate(verdicts)]
    assert step(TEXTS | {"raw_response": replies, "judge": verdicts})["show"] == ["question", "answer"]


def test_the_only_answer_is_shown_though_it_names_its_verdict(step):
    verdicts = cycle("red", "blue")
    answers = [f"I choose {verdict} for wall {at}." for at, verdict in enumerate(verdicts)]
    assert step(TEXTS | {"answer": answers, "judge": verdicts})["show"] == ["question", "answer"]


def test_what_an_agent_said_is_shown_and_prose_that_is_not_is_named(tmp_path):
    prose = {
        name: [f"The {name} has words {at}." for at in range(N)] for name in ("user", "agent", "comment")
    }
    pd.DataFrame(prose | {"judge": cycle("pass", "fail")}).to_csv(tmp_path / "chat.csv", index=False)
    assert "Raters see user and agent, and not comment" in " ".join(
        Study.from_file(tmp_path / "chat.csv").notes
    )


def test_another_criterion_on_a_later_run_is_refused(step):
    columns = TEXTS | {
        f"{role}_{name}": cycle("pass", "fail") for name in "ab" for role in ("judge", "human")
    }
    assert step(columns, criterion="a") == step(columns, criterion="a")
    with pytest.raises(InputError, match="made with another criterion"):
        step(columns, criterion="b")


def test_a_judge_that_passes_everything_leaves_the_rater_both_labels(step):
    assert step(TEXTS | {"judge": cycle("pass")})["labels"] == ["pass", "fail"]


def test_a_scale_gets_the_grades_that_the_judge_never_gave_and_its_direction_is_asked(step):
    typed = iter(["", "How clear is it?", "opaque", "lucid"])
    found = step(TEXTS | {"judge": cycle(3, 4)}, ask=lambda _, usual: next(typed) or usual)
    assert (found["answer"], found["labels"]) == ("scale", ["1", "2", "3", "4", "5"])
    assert (found["question"], found["meanings"]) == ("How clear is it?", {"1": "opaque", "5": "lucid"})


def test_options_answer_in_place_of_a_terminal(step):
    found = step(TEXTS | {"judge": cycle(1, 2)}, labels="1,2,3", question="How rude?", meaning=["3=very"])
    assert (found["labels"], found["question"], found["meanings"]) == ([*"123"], "How rude?", {"3": "very"})


@pytest.mark.parametrize(
    ("columns", "options", "cause"),
    [
        (TEXTS | {"judge": cycle(1, 2, 5)}, {}, "What was the judge asked.*question="),
        (TEXTS | {"judge": cycle("yes", "no")}, {}, "What was the judge asked, to answer yes or no"),
        (TEXTS | {"judge": [at / N for at in range(N)]}, {}, "60 different scores"),
        (TEXTS | {"judge": [f"Answer {at % 9} seems off to me" for at in range(N)]}, {}, "holds sentences"),
        (TEXTS | {"judge": cycle(None)}, {}, "holds no verdict"),
        (TEXTS, {}, 'starts with "judge"'),
        ({"id": range(N), "judge": cycle("pass", "fail")}, {}, "no column seems to hold the text"),
        (
            TEXTS | {"judge": cycle("pass", "fail"), "judge_reason": "a b"},
            {"show": "judge_reason"},
            "not see",
        ),
        (TEXTS | {"judge": cycle("pass", "fail")}, {"meaning": "good=fine"}, "LABEL=TEXT"),
        (TEXTS | {"judge": cycle("pass", "fail")}, {"id": "nowhere"}, 'no column "nowhere"'),
    ],
)
def test_a_file_that_cannot_be_labelled_is_refused_and_leaves_no_study(
    step, tmp_path, columns, options, cause
):
    with pytest.raises(InputError, match=cause):
        step(columns, **options)
    assert [path.name for path in tmp_path.iterdir()] == ["table.csv"]


def test_labels_that_name_two_fields_make_a_pair(step):
    sides = {"response_a": TEXTS["answer"], "response_b": TEXTS["answer"][::-1]}
    found = step({"prompt": TEXTS["question"], **sides, "judge": cycle("B", "A")})
    assert (found["pair"], found["labels"]) == (["response_a", "response_b"], ["A", "B", "tie"])


@pytest.mark.parametrize("is_long", [False, True])
def test_each_criterion_of_a_rubric_gets_its_own_labels_and_question(step, is_long):
    verdicts = {"tone": cycle(1, 2, 3, 4, 5), "accuracy": cycle("pass", "fail")}
    columns = TEXTS | {f"{role}_{name}": own for name, own in verdicts.items() for role in ("judge", "human")}
    if is_long:
        parts = ({"id": range(N), **TEXTS, "criterion": name, "judge": own} for name, own in verdicts.items())
        columns = pd.concat(map(pd.DataFrame, parts))
    found = step(columns, question="tone:How warm is it?", meaning="5=warm")
    tone, accuracy = found["criteria"].values()
    assert found["show"] == ["question", "answer"]
    assert (tone["answer"], tone["question"], tone["meanings"]) == ("scale", "How warm is it?", {"5": "warm"})
    assert (accuracy["labels"], accuracy["model"]) == (["pass", "fail"], "column:judge_accuracy")
    assert "accuracy" in accuracy["question"]


def test_a_table_with_a_row_for_each_judge_has_an_item_for_each_id(step, tmp_path):
    parts = (
        {"id": range(N), **TEXTS, "rater": name, "label": cycle("pass", "fail")}
        for name in ("judge_a", "judge_b", "ann")
    )
    assert len(step(pd.concat(map(pd.DataFrame, parts)))["model"]) == 2
    assert Study(tmp_path / "table.csv.study").status().steps[0].summary.items == N


def test_a_sheet_is_not_taken_for_a_table_of_verdicts(step, tmp_path):
    step(TEXTS | {"judge": cycle("pass", "fail")})
    with pytest.raises(InputError, match="is a sheet for raters"):
        Study.from_file(tmp_path / "sheet.csv")


def test_a_short_rubric_is_asked_whole(tmp_path):
    rubric = "The answer is in valid JSON. It usually cites {{ source }}."
    export = exports.promptfoo(exports.rows(N), rubric=f"{rubric} Answer: {{{{output}}}}")
    exports.save(export, tmp_path / "results.json")
    question = declared(Study.from_file(tmp_path / "results.json"))["question"]
    assert question.endswith("The answer is in valid JSON. It usually cites [source].")


def test_a_long_rubric_becomes_the_codebook(tmp_path):
    rubric = " ".join(f"Digit {at} of the sum is right." for at in range(20))
    exports.save(exports.promptfoo(exports.rows(N), rubric=rubric), tmp_path / "results.json")
    study = Study.from_file(tmp_path / "results.json")
    assert rubric in (study.root / declared(study)["codebook"]).read_text(encoding="utf-8")


def test_every_tools_export_gives_a_blind_sheet(data, tmp_path):
    files = sorted(data.parent.glob("cases/exports/*/*"))
    if not files:
        pytest.skip("../shared/cases is absent")
    for at, file in enumerate(files):
        sheet = Study.from_file(file, tmp_path / str(at)).export_sheet(tmp_path / f"{at}.csv")
        frame = pd.read_csv(sheet.path)
        assert "output" in frame, file
        assert [name for name in frame if name.startswith(("judge_", "system")) or name == "judge"] == []
        assert "The window" not in frame.to_csv(), file
