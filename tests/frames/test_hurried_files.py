"""Tables as scripts and spreadsheets leave them give the clean table's κ, or a question that leads to it."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

import judgekit
from judgekit.errors import InputError

RNG = np.random.default_rng(1)
HUMAN = RNG.integers(0, 2, 200)
JUDGE = np.where(RNG.random(200) < 0.88, HUMAN, 1 - HUMAN)
GRADE = RNG.integers(1, 6, 200)
NEAR = np.clip(GRADE + RNG.integers(-1, 2, 200), 1, 5)
FAILED = np.arange(200) % 10 == 0
WORDS = np.array(["no", "yes"])


def kappa(table, **options):
    (judge,) = judgekit.validate(table, **options).judges
    return pytest.approx(judge.metrics["kappa"].value)


def test_row_numbers_named_id_do_not_overrule_a_shared_ticket():
    verdicts = pd.DataFrame({"id": range(200), "ticket": range(9000, 9200), "judge": JUDGE})
    labels = verdicts.drop(columns="judge").assign(human=HUMAN).sample(frac=1, random_state=0)
    with pytest.raises(InputError, match='id="ticket"'):
        kappa((verdicts, labels.assign(id=range(200))))
    expected = cohen_kappa_score(HUMAN, JUDGE)
    assert kappa((verdicts, labels.assign(id=range(200))), id="ticket") == expected
    assert kappa((verdicts.assign(row=range(200)), labels.assign(row=range(200)))) == expected


@pytest.mark.parametrize("word", ["Request timed out.", "content_filter", "{}", "TBD", "-999"])
def test_what_a_failed_call_leaves_is_no_class(word):
    table = pd.DataFrame({"human": HUMAN, "judge": np.where(FAILED, word, JUDGE.astype(str))})
    assert kappa(table) == cohen_kappa_score(HUMAN[~FAILED], JUDGE[~FAILED])


@pytest.mark.parametrize("reply", ['```json\n{"verdict": "%s"}\n```', "<think>yes, or no?</think>\n%s"])
def test_a_reply_saved_whole_is_its_label(reply):
    table = pd.DataFrame({"human": WORDS[HUMAN], "judge": [reply % word for word in WORDS[JUDGE]]})
    assert kappa(table) == cohen_kappa_score(HUMAN, JUDGE)


@pytest.mark.parametrize("name", ["judge_error", "judge_cached", "judge_parse_ok"])
def test_a_flag_about_the_call_is_no_second_judge(name):
    expected = cohen_kappa_score(HUMAN, JUDGE)
    assert kappa(pd.DataFrame({"human": HUMAN, "judge": JUDGE, name: FAILED})) == expected
    assert kappa(pd.DataFrame({"human": HUMAN, name: JUDGE})) == expected


def test_grades_in_words_are_asked_about():
    words = np.array(["very poor", "poor", "fair", "good", "excellent"])
    table = pd.DataFrame({"human": words[GRADE - 1], "judge": words[NEAR - 1]})
    with pytest.raises(InputError, match=",".join(words)):
        kappa(table)
    expected = cohen_kappa_score(GRADE, NEAR, weights="quadratic")
    assert kappa(table, scale="ordinal", labels=",".join(words)) == expected


@pytest.mark.parametrize("factor", [0.2, 2, 20])
def test_a_judge_on_another_range_is_refused(factor):
    with pytest.raises(InputError, match="Put them on one scale"):
        kappa(pd.DataFrame({"human": GRADE, "judge": NEAR * factor}))


def test_a_zero_for_a_failed_call_is_asked_about_and_a_harsh_grade_is_not():
    table = pd.DataFrame({"human": GRADE, "judge": np.where(FAILED, 0, NEAR)})
    with pytest.raises(InputError, match="judge:0="):
        kappa(table, scale="ordinal")
    expected = cohen_kappa_score(GRADE[~FAILED], NEAR[~FAILED], weights="quadratic")
    assert kappa(table, scale="ordinal", map="judge:0=") == expected
    harsh = np.where(FAILED & (GRADE == 1), 0, NEAR)
    expected = cohen_kappa_score(GRADE, harsh, weights="quadratic")
    assert kappa(table.assign(judge=harsh), scale="ordinal") == expected


def test_one_column_saved_with_its_index_keeps_its_header(tmp_path):
    files = (tmp_path / "verdicts.csv", tmp_path / "labels.csv")
    pd.DataFrame({"judge": JUDGE}).to_csv(files[0])
    pd.DataFrame({"human": HUMAN}).sample(frac=1, random_state=0).to_csv(files[1])
    with pytest.raises(InputError, match="Both tables have column 1"):
        kappa(files)
    assert kappa(files, id="column 1") == cohen_kappa_score(HUMAN, JUDGE)


def test_text_that_stands_for_a_whole_class_is_not_dropped_as_unreadable():
    verdicts = np.where(NEAR > 1, "yes", "The reply gets the date wrong")
    with pytest.raises(InputError, match="Do they mean the same things"):
        kappa(pd.DataFrame({"human": np.where(GRADE > 1, "yes", "no"), "judge": verdicts}))
