"""A label among other text is read, and an ambiguous text is not."""

import pytest

from judgekit.answers.spelling import stated

GRADES, YES_NO, PASS_FAIL = ["1", "2", "3", "4", "5"], ["Yes", "No"], ["pass", "fail"]


@pytest.mark.parametrize(
    "text",
    [
        *("4/5", "4 / 5", "4.0/5", "4 out of 5", "4 stars", "[[4]]", "[4]", "(4)", "[[4]]/5", "[[4/5]]"),
        *(
            "Rating: 4",
            "**Rating:** 4",
            "Score: 4/5",
            "score=4",
            "Rating: [[4]]",
            "Final score: 4.",
            "Grade 4",
        ),
        *("4 - good", "4 (good)", "4: it lists 3 of the steps", "4. Clear and short.", "<score>4</score>"),
        *("Clear, with 2 slips. Rating: 4", "It misses 1 step.\n\nRating:\n4", "Feedback: fine [RESULT] 4"),
        *("So I rate it [[4]].", "Rating: 4\nReason: it has 2 slips", r"\boxed{4}", "４／５"),
    ],
)
def test_a_grade_is_read_from_its_wrapping(text):
    assert stated(text, GRADES) == "4"


@pytest.mark.parametrize(
    ("text", "labels", "label"),
    [
        ("Yes, because it has no errors.", YES_NO, "Yes"),
        ("yes because it cites the source", YES_NO, "Yes"),
        ("**No** — the date is wrong", YES_NO, "No"),
        ("No.\nThe reply says yes to everything.", YES_NO, "No"),
        ("Answer: No, it doesn't", YES_NO, "No"),
        ("FAIL: the tests do not pass.", PASS_FAIL, "fail"),
        ("The answer is short. Verdict: 'pass'", PASS_FAIL, "pass"),
        ("not_supported (no source)", ["supported", "not supported"], "not supported"),
        ("No, off topic. It is about cats.", ["yes", "no", "no, off topic"], "no, off topic"),
        ("[[B]]", ["A", "B"], "B"),
        ("Score: .5", ["0", "0.5", "1", "5"], "0.5"),
        ("Score: -1", ["-1", "0", "1"], "-1"),
    ],
)
def test_a_label_is_read_beside_its_reason(text, labels, label):
    assert stated(text, labels) == label


@pytest.mark.parametrize(
    ("labels", "texts"),
    [
        (
            GRADES,
            ["4/10", "4-5", "4 - 5", "3 or 4", "4, maybe 5", "[[3]] or [[4]]", "4.5", ".5", "Rating: 7"],
        ),
        (GRADES, ["Rating: 3. Rating: 4", "4 errors", "1. It is short. 2. It is wrong.", "4/5/2024", "4?"]),
        (GRADES, ["It asks for [[5]] but earns less", "4. Rating: 2-3", "Rating: 4, or rather a 3"]),
        (YES_NO, ["No errors found", "Yes and no", "Yes/No", "Yes, but actually no.", "Yes, partly", "Yes?"]),
        (YES_NO, ["No, wait. Yes.", "Not yes", "Yesterday, it was", "Yes. Final answer: no", ""]),
        (
            PASS_FAIL,
            ["Pass: false", 'It says "Verdict: pass", which is wrong', "pass or fail", "Pass, if run"],
        ),
    ],
)
def test_a_text_that_states_no_one_label_is_not_guessed_at(labels, texts):
    assert {text: stated(text, labels) for text in texts} == dict.fromkeys(texts)
