from hypothesis import given
from hypothesis import strategies as st

from judgekit.measures.catalog import sources
from judgekit.measures.claims.split import split
from judgekit.study.store import pack_item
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


def test_code_outside_a_block_and_an_offer_are_no_claims():
    report = 'I wrote it.\nfor (i = 0; i < n;) {\n  best = i + 1;\n"status": "all done",\nShall I go on to:'
    assert [claim.text for claim in split(report)] == ["I wrote it."]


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


def test_an_item_changes_with_the_log_before_it_and_not_with_the_log_after_it():
    (passed,), (failed,) = (items(run("pytest", output), "Tests pass.") for output in (PYTEST_OK, PYTEST_BAD))
    grown, _ = items(run("pytest", PYTEST_OK), "Tests pass.", edit("/shop/tax.py"), "I changed the tax.")
    assert pack_item(passed) == pack_item(grown) != pack_item(failed)
