"""Failed verdicts, labels among other text, flags, grades and empty labels give the clean table's result."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

import judgekit
from judgekit.errors import InputError
from tests.commands import invoke

RNG = np.random.default_rng(0)
TRUE = RNG.random(200) < 0.5
CLEAN = pd.DataFrame({"human": TRUE, "judge": TRUE ^ (RNG.random(200) < 0.06)}).map(
    {True: "yes", False: "no"}.get
)
GRADE = RNG.integers(1, 6, 200)
GRADES = pd.DataFrame({"human": GRADE, "judge": np.clip(GRADE + RNG.integers(-1, 2, 200), 1, 5)})
SOME = np.arange(200) % 10 == 0


def kappa(frame, **options):
    return judgekit.validate(frame, **options).judges[0].metrics["kappa"].value


def true_kappa(frame, **options):
    return pytest.approx(cohen_kappa_score(frame["human"], frame["judge"], **options))


@pytest.mark.parametrize(
    "word",
    ["ERROR", "UNKNOWN", "<error>", "ERR_TIMEOUT", "API error: 429", "#VALUE!", "-1", "Yes, or maybe no"],
)
def test_a_failure_in_the_judges_column_alone_is_a_missing_verdict(word):
    judge = judgekit.validate(CLEAN.assign(judge=CLEAN["judge"].mask(SOME, word))).judges[0]
    assert (judge.missing, judge.decision) == (20, "inconclusive")
    assert judge.metrics["kappa"].value == true_kappa(CLEAN[~SOME])


def test_error_is_a_label_where_people_give_it_too():
    frame = CLEAN.copy()
    frame[SOME] = "error"
    assert kappa(frame) == true_kappa(frame)


@pytest.mark.parametrize("form", ["{}/5", "[[{}]]", "Rating: {}", "Fine. Rating: [[{}]]", '{{"score": {}}}'])
def test_a_grade_is_read_from_the_text_around_it(form):
    frame = GRADES.assign(judge=GRADES["judge"].map(form.format))
    assert kappa(frame, scale="ordinal") == true_kappa(GRADES, weights="quadratic")


@pytest.mark.parametrize("form", ["{}, because of line {}.", '{{"verdict": "{}", "reason": "line {}"}}'])
def test_a_verdict_is_read_from_before_its_reason(form):
    frame = CLEAN.assign(judge=[form.format(one.title(), at) for at, one in enumerate(CLEAN["judge"])])
    assert kappa(frame) == true_kappa(CLEAN)


def test_whole_numbers_are_asked_about_only_where_their_reading_changes_the_decision():
    with pytest.raises(InputError, match=r'As grades "judge" is admitted.*scale="ordinal"'):
        kappa(GRADES)
    assert kappa(GRADES, scale="nominal") == true_kappa(GRADES)
    assert kappa(GRADES.map("{}/5".format)) == true_kappa(GRADES, weights="quadratic")
    assert "unordered classes" in str(judgekit.validate(GRADES.assign(judge=GRADE)))


def test_a_flag_is_not_taken_for_the_labels():
    frame = CLEAN.assign(human_agree=CLEAN["human"] == CLEAN["judge"])
    assert kappa(frame) == true_kappa(CLEAN)
    with pytest.raises(InputError, match=r'"human_agree" looks like a flag.*human='):
        kappa(frame.rename(columns={"human": "truth"}))


@pytest.mark.parametrize(
    "work",
    [
        judgekit.validate,
        judgekit.estimate,
        judgekit.plan,
        lambda frame, **options: judgekit.compare(frame, "system", **options),
        lambda frame, **options: judgekit.correlate(frame, "length", **options),
    ],
)
def test_every_result_names_its_columns(work):
    frame = CLEAN.set_axis(["gold", "gpt"], axis=1).assign(system=["a", "b"] * 100, length=GRADE)
    result = work(frame, human="gold", judge="gpt")
    assert result.to_dict()["columns"] == {"human": ["gold"], "judge": ["gpt"]}
    assert 'labels from "gold"; verdicts from "gpt"' in str(result)


@pytest.mark.parametrize(
    ("column", "model", "person"), [("label_source", "LLM", "human"), ("annotator", "gpt-4o", "Claude")]
)
def test_labels_that_are_marked_as_a_models_do_not_count(column, model, person):
    judge = judgekit.validate(CLEAN.assign(**{column: np.where(SOME, model, person)})).judges[0]
    assert judge.labels == 180
    with pytest.raises(InputError, match=f'label is a person\'s. "{column}" marks 200'):
        kappa(CLEAN.assign(**{column: model}))


def test_empty_labels_can_be_declared_not_applicable():
    blank = (CLEAN["judge"] == "no") & (np.arange(200) % 3 > 0)
    frame = CLEAN.assign(human=CLEAN["human"].mask(blank))
    assert kappa(frame, empty="not-applicable") == true_kappa(CLEAN[~blank])
    remarked = frame.assign(remark=np.where(blank, "Not applicable: no citation", None))
    with pytest.raises(InputError, match='empty="not-applicable"'):
        kappa(remarked)
    assert judgekit.validate(remarked, empty="unlabelled").judges[0].excluded == 0
    assert 'add empty="not-applicable"' in " ".join(judgekit.validate(frame).notes)


def test_labels_that_a_named_rater_left_empty_are_no_pool():
    blank = (CLEAN["judge"] == "no") & (np.arange(200) % 3 > 0)
    frame = CLEAN.assign(human=CLEAN["human"].mask(blank), rater="ann")
    assert kappa(frame) == true_kappa(CLEAN[~blank])
    assert judgekit.validate(frame).decision != "admitted"
    assert kappa(frame, empty="unlabelled") == kappa(frame.drop(columns="rater")) != true_kappa(CLEAN[~blank])


@pytest.mark.parametrize("flag", ["human_verified", "human_correct", "Human Approved", "judge_correct"])
def test_a_flag_is_neither_the_only_answer_nor_a_second_one(flag):
    frame = CLEAN.add_suffix("_label").assign(**{flag: np.where(SOME, "no", "yes")})
    assert judgekit.validate(frame).columns == {"human": ["human_label"], "judge": ["judge_label"]}
    with pytest.raises(InputError, match="looks like a flag"):
        kappa(frame.drop(columns=f"{flag[:5].lower()}_label"))


def test_a_flags_name_that_both_sides_have_is_the_question():
    assert kappa(CLEAN.add_suffix("_correct")) == true_kappa(CLEAN)
    assert kappa(CLEAN.set_axis(["human_correct", "llm_correct"], axis=1), judge="llm_correct") == true_kappa(
        CLEAN
    )


@pytest.mark.parametrize("junk", ["#VALUE!", "see notes"])
def test_a_junk_cell_among_peoples_numbers_is_named(junk):
    frame = (GRADES + 0.5).astype(object)
    frame.loc[3, "human"] = junk
    with pytest.raises(InputError, match=f'(?s)"{junk}" in data row 4.*map="{junk}="'):
        kappa(frame)


def test_a_named_code_page_serves_a_study_and_is_kept_by_a_draw(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    CLEAN[["judge"]].assign(text=[f"Ответ номер {at}" for at in range(200)]).to_csv(
        "t.csv", index=False, encoding="cp1251"
    )
    with pytest.raises(InputError, match="--encoding"):
        invoke("sample", "t.csv", "-n", "20")
    assert invoke("sample", "t.csv", "-n", "20", "--encoding", "cp1251").exit_code == 0
    assert pd.read_csv("t.csv", encoding="cp1251").loc[0, "text"] == "Ответ номер 0"
    (tmp_path / "judgekit.toml").write_text(
        'format = 1\n[steps.s]\nprompt = "{{ text }}"\nmodel = "column:judge"\nlabels = ["yes", "no"]\n'
    )
    study = judgekit.Study(tmp_path)
    study.ingest("t.csv", encoding="cp1251")
    study.judge()
    study.sample(n=20)
    study.export_sheet("sheet.xlsx")
    assert judgekit.read("sheet.xlsx")["text"].str.startswith("Ответ номер").all()


def test_two_columns_of_one_name_do_no_harm_while_unused(tmp_path):
    frame = CLEAN.assign(human=CLEAN["human"].mask(CLEAN.index == 0), a=GRADE, b=GRADE)
    frame.to_csv(tmp_path / "t.csv", index=False, header=["human", "judge", "runs", "runs"])
    assert judgekit.validate(tmp_path / "t.csv").judges[0].labels == 199


@pytest.mark.parametrize("word", ["FAILED_TO_PARSE", "could not grade", "API_ERROR 500", "TIMEOUT_30s"])
def test_a_failure_with_its_particulars_is_a_missing_verdict(word):
    assert kappa(CLEAN.assign(judge=CLEAN["judge"].mask(SOME, word))) == true_kappa(CLEAN[~SOME])


@pytest.mark.parametrize("name", ["openai/gpt-4o", "o3-mini", "llm_judge", "model_1"])
def test_a_rater_with_a_models_name_is_no_person(name):
    with pytest.raises(InputError, match="label is a person's"):
        kappa(CLEAN.assign(annotator=name))


def test_grades_with_their_names_are_not_silently_classes():
    named = GRADES.map(lambda grade: f"{grade} - {['bad', 'poor', 'fair', 'good', 'great'][grade - 1]}")
    with pytest.raises(InputError, match="the numbers grades"):
        kappa(named)
    assert kappa(named, scale="ordinal") == kappa(GRADES, scale="ordinal")


@pytest.mark.parametrize("names", [("label", "verdict"), ("gold", "label"), ("human", "grade")])
def test_two_files_may_come_in_either_order(names):
    labels, verdicts = (
        CLEAN[role].rename(name).rename_axis("id").reset_index()
        for role, name in zip(CLEAN, names, strict=True)
    )
    assert judgekit.validate((labels, verdicts)).columns["judge"] == [f"judge_{names[1]}"]
