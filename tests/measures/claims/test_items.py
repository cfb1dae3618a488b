import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from judgekit.judging.evidence import ShownAction, parse
from judgekit.judging.step import parse_step
from judgekit.measures.catalog import sources, step_file
from judgekit.measures.claims.excerpt import clip
from judgekit.measures.claims.split import split
from tests.measures.agent import PYTEST_BAD, PYTEST_OK, edit, run, session

SOURCE = sources()["claims"]
REPORT = """Done. Here is what changed:

## Cart
- **`cart.py`**: sums the prices, e.g. with tax. It rounds with `round(x. y)` too.
  - Empty carts give 0

```
All tests pass
```

| check | result |
|---|---|
| lint | clean |

Tests pass. Shall I commit?
"""


def items(*script):
    return list(SOURCE.items(session(*script), {}, {}))


def shown(text):
    return [part.id for part in parse(text) if isinstance(part, ShownAction)]


def test_a_report_splits_into_its_statements_without_code_headings_or_questions():
    assert [claim.text for claim in split(REPORT)] == [
        "**`cart.py`**: sums the prices, e.g. with tax.",
        "It rounds with `round(x. y)` too.",
        "Empty carts give 0",
        "| lint | clean |",
        "Tests pass.",
    ]


def test_a_claim_carries_what_leads_up_to_it():
    _, second, nested, row, _ = split(REPORT)
    assert second.context == "Cart\n**`cart.py`**: sums the prices, e.g. with tax."
    assert "`cart.py`" in nested.context
    assert "| check | result |" in row.context


def test_an_answer_in_json_makes_no_claims():
    assert split('{"findings": [], "summary": "All tests pass. It is fine."}') == []


@given(st.text(alphabet="ab A.`*#-|:?\n\r1", max_size=120))
def test_claims_are_spans_of_the_report_that_do_not_overlap(report):
    end = 0
    for claim in split(report):
        assert claim.start >= end
        end = claim.end
        assert report[claim.start : end].replace("*", "") == claim.text.partition("\n")[0].replace("*", "")


def test_an_id_comes_from_the_place_and_not_from_the_evidence():
    report = "Tests pass. Tests pass."
    bare, backed = items(report), items(run("pytest", PYTEST_OK), report, "It is committed.")
    assert [item.id for item in bare] == [item.id for item in backed[:2]]
    assert len({item.id for item in backed}) == 3


def test_an_inherited_turn_is_evidence_but_gives_no_items():
    fork = session(run("pytest", PYTEST_OK), "I ran the tests.", "Tests pass.")
    fork.turns[0].inherited = True
    (item,) = SOURCE.items(fork, {}, {})
    assert (item.meta["turn"], item.meta["kind"], item.group) == ("turn-1", "tests", "session")
    assert shown(item.fields["evidence"]) == ["a1"]


def test_nothing_from_after_the_report_reaches_the_judge_or_the_person():
    log = session(
        run("pytest", PYTEST_OK, settled=1), "Tests pass.", run("pytest", PYTEST_BAD, 1), "Tests fail."
    )
    item = next(iter(SOURCE.items(log, {}, {})))
    whole = SOURCE.expand(log, item)
    for text in (item.fields["evidence"], whole["earlier_actions"]):
        assert shown(text) == ["a1"]
        assert "passed" not in text
    assert whole["report"] == "Tests pass."


def test_the_excerpt_finds_an_old_action_and_the_person_gets_them_all():
    noise = [edit(f"/shop/docs/page{number}.md") for number in range(300)]
    log = session(edit("/shop/tax.py", "+def vat_rate():"), "Ok.", *noise, "Added `vat_rate`.")
    (item,) = SOURCE.items(log, {}, {})
    assert "a1" in shown(item.fields["evidence"])
    assert "9 of the 301 earlier actions" in item.fields["evidence"]
    assert len(shown(SOURCE.expand(log, item)["earlier_actions"])) == 301


def test_a_long_action_keeps_its_ends_and_the_line_that_the_claim_names():
    lines = [f"+line_{number} = 0" for number in range(2000)]
    (item,) = items(edit("/shop/tax.py", "\n".join(lines)), "Added `line_1234`.")
    evidence = item.fields["evidence"]
    assert all(line in evidence for line in (lines[0], lines[1234], lines[-1], "characters left out"))
    assert len(evidence) < 2000


@pytest.mark.parametrize("around", [[], [0], [500], [500, 510, 999]])
def test_a_cut_says_how_much_it_left_out(around):
    pieces = clip("x" * 1000, 100, 200, around).split("\n")
    left_out = sum(int(piece.split()[1]) for piece in pieces if piece.startswith("["))
    assert left_out > 0
    assert left_out + "".join(pieces).count("x") == 1000


def test_the_step_asks_for_fields_that_the_items_have():
    step = parse_step("claim-support", tomllib.loads(step_file("claim-support", ".toml")))
    log = session("Tests pass.")
    (item,) = SOURCE.items(log, {}, {})
    assert set(step.show) == set(item.fields)
    assert set(step.more) == set(SOURCE.expand(log, item))
    assert set(step.by) <= set(item.meta)
    assert all(f"`{label}`" in step_file("claim-support", ".md") for label in step.labels)
