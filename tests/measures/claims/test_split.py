import pytest

from judgekit.measures.claims.split import split


def texts(report):
    return [claim.text for claim in split(report)]


@pytest.mark.parametrize(
    ("report", "expected"),
    [
        ("The model reached 97.3%", "The model reached 97.3%"),
        ("- recall: 0.61", "recall: 0.61"),
        ("- **Loss:** -3", "**Loss:** -3"),
        ("F1=0.7", "F1=0.7"),
        ("- SciPy 1.2.3", "SciPy 1.2.3"),
        ("**Mean error: 0.04** (under the limit)", "**Mean error: 0.04** (under the limit)"),
        ("## Accuracy: 91%", "Accuracy: 91%"),
        ("**The server now answers requests.**", "**The server now answers requests.**"),
        ("|model|score|\n|-|-|\n|base|0.8|\n\n---", "|base|0.8|"),
        ("Here is the final score: 0.93", "Here is the final score: 0.93"),
        ("Migration complete.", "Migration complete."),
    ],
)
def test_a_result_is_a_claim_however_short_or_bold(report, expected):
    assert texts(report) == [expected]


@pytest.mark.parametrize(
    "report",
    [
        "✅",
        "- ✅ ✅",
        "All done.",
        "## 2.1 Setup",
        "**Step 2: Setup**",
        "**Recommended Next Steps**",
        "- Item 3",
        "cart.py:12",
        "Run it with:\n```\nshop --port 80\n```",
        "Expected output:\n```\n42\n```",
    ],
)
def test_marks_titles_and_instructions_are_no_claims(report):
    assert texts(report) == []


def test_no_claim_holds_half_a_bold_span():
    assert texts("**Great! The cache is warm. Lint is clean.** It takes `**kwargs` now.") == [
        "The cache is warm.",
        "Lint is clean.",
        "It takes `**kwargs` now.",
    ]


@pytest.mark.parametrize(
    ("report", "expected"),
    [
        (
            "The script now prints this:\n\n```\ntotal 7\n```",
            "The script now prints this:\n```\ntotal 7\n```",
        ),
        ("The answer is:\n\n**42.5**", "The answer is:\n**42.5**"),
        ("## Results\n```\nauc 0.9\n```", "Results\n```\nauc 0.9\n```"),
        (
            "I installed these two packages:\n- numpy\n- scipy",
            "I installed these two packages:\n- numpy\n- scipy",
        ),
    ],
)
def test_a_lead_in_keeps_what_follows_its_colon(report, expected):
    assert texts(report) == [expected]


def test_an_entry_that_is_a_claim_itself_is_judged_once():
    assert texts("The guide now has these parts:\n- Setup\n- A table of all options") == [
        "The guide now has these parts:\n- Setup\n[…]",
        "A table of all options",
    ]


def test_a_long_block_keeps_its_ends_in_whole_lines():
    lines = [f"epoch {number} loss 0.123456" for number in range(500)]
    (text,) = texts("\n".join(["The training run printed this:", "```", *lines, "```"]))
    assert len(text) < 700
    assert {lines[0], lines[-1]} <= set(text.split("\n")[1:]) <= {*lines, "```", "[…]"}


def test_the_span_that_makes_an_id_is_the_sentence_as_it_was_written():
    report = "**1. It was cached.** The script now prints this:\n```\n7\n```"
    assert [report[claim.start : claim.end] for claim in split(report)] == [
        "It was cached.**",
        "The script now prints this:",
    ]
