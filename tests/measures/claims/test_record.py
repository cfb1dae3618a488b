"""What a judge and a person are given of a session."""

import re
import tomllib

from judgekit.judging.evidence import CUT, ShownAction, parse
from judgekit.judging.step import call_fields, parse_step
from judgekit.labeling.task import newest_first, opened
from judgekit.measures.catalog import step_file
from judgekit.measures.claims import record
from judgekit.measures.claims.excerpt import read_back
from judgekit.measures.claims.record import SessionRecord, with_fields
from judgekit.measures.claims.source import claim_items
from tests.measures.agent import PYTEST_BAD, PYTEST_OK, edit, run, session

STEP = parse_step("claim-support", tomllib.loads(step_file("claim-support", ".toml")))
NAMES = [*call_fields(STEP), "evidence", "in_the_report", *STEP.more]
CRASH = "Traceback (most recent call last):\nOSError: no weights"


def fields(*script):
    """The long fields of the script's last claim."""
    return list(with_fields(session(*script), NAMES))[-1].fields


def shown(text):
    return [part.id for part in parse(text) if isinstance(part, ShownAction)]


def filler(count, mark=""):
    return "\n".join(f"{mark}line_{number} = None" for number in range(count))


def test_an_inherited_turn_is_evidence_but_gives_no_items():
    fork = session(run("pytest", PYTEST_OK), "I ran the tests.", "Tests pass.")
    fork.turns[0].inherited = True
    (item,) = with_fields(fork, NAMES)
    assert (item.meta["turn"], item.meta["kind"], item.group) == ("turn-1", "tests", "session")
    assert shown(item.fields["evidence"]) == shown(item.fields["log"]) == ["a1"]


def test_nothing_from_after_the_report_reaches_the_judge_or_the_person():
    log = session(
        run("pytest", PYTEST_OK, settled=1), "Tests pass.", run("pytest", PYTEST_BAD, 1), "Tests fail."
    )
    first, second = claim_items(log)
    make = SessionRecord(log)
    assert "6 passed" in make(second, NAMES)["log"]
    given = make(first, NAMES)
    for name in ("log", "evidence", "earlier_actions"):
        assert shown(given[name]) == ["a1"]
        assert "passed" not in given[name]
    assert (given["report"], given["request"]) == ("Tests pass.", "Fix the cart.")


def test_the_log_is_the_whole_turn_after_what_bears_on_it():
    noise = [edit(f"/shop/docs/page{number}.md") for number in range(300)]
    origin = run("python fit.py", "slope: 0.73149")
    given = fields(
        edit("/shop/tax.py", "+def vat_rate():"),
        origin,
        *noise,
        "Ok.",
        run("ls", filler(5000)),
        "Added `vat_rate`, with a slope of 0.731.",
    )
    assert {"a1", "a2", "a303"} <= set(shown(given["log"]))
    assert len(shown(given["log"])) < 30
    assert CUT not in given["log"]
    assert {"a1", "a2"} <= set(shown(given["evidence"]))
    assert len(shown(given["earlier_actions"])) == 303


def test_the_log_keeps_the_edit_that_makes_an_earlier_run_stale():
    noise = [run("ls") for _ in range(40)]
    given = fields(run("pytest", PYTEST_OK), edit("/shop/tax.py"), *noise, "Ok.", "All tests pass.")
    assert {"a1", "a2"} <= set(shown(given["log"]))


def test_the_excerpt_starts_with_the_origin_of_a_figure_and_the_failures():
    script = f"{filler(300, '+')}\n+score = 0.7 + np.random.uniform(0, 0.2)\n{filler(300, '+')}"
    given = fields(
        edit("/shop/notes.md", "+The model scores well"),
        run("python real.py", f"{CRASH}\n{filler(20)}", 1),
        edit("/shop/score.py", script),
        run("python score.py", f"{filler(300)}\nscore: 0.8126\n{filler(300)}"),
        "The model scores 0.8126.",
    )
    excerpt = given["evidence"]
    assert {"a2", "a3", "a4"} <= set(shown(excerpt.partition("(weaker")[0]))
    assert all(line in excerpt for line in ("OSError: no weights", "np.random.uniform", "score: 0.8126"))
    assert len(excerpt) <= record.EXCERPT


def test_every_cut_of_an_excerpt_opens_even_in_a_record_that_is_itself_cut(monkeypatch):
    monkeypatch.setattr(record, "WHOLE_RECORD", 100_000)
    noise = [run(f"cat page{number}", filler(500)) for number in range(40)]
    given = fields(*noise, "Ok.", edit("/shop/tax.py", filler(2000, "+")), "Added `line_1234`.")
    assert "+line_1234 = None" in given["evidence"]
    assert len(given["earlier_actions"]) <= 100_000
    assert opened(STEP, given)["a41"].detail == filler(2000, "+")


def test_an_edit_stands_among_its_surrounding_lines_which_are_no_change():
    given = fields(
        edit("/shop/tax.py", "-a = 0\n+a = 1", hunk=" def rate():\n-a = 0\n+a = 1"), "I changed it."
    )
    assert "def rate():" in given["evidence"]
    (action,), _ = read_back(given["log"])
    assert action.detail == "-a = 0\n+a = 1"


def test_an_excerpt_is_read_back_in_order_and_by_turn():
    given = fields(edit("/shop/tax.py"), "Ok.", run("ls"), run("pytest", PYTEST_OK), "I changed `tax.py`.")
    actions, earlier = read_back(given["evidence"])
    assert ([action.number for action in actions], earlier) == ([1, 2, 3], 1)


def test_the_step_asks_for_fields_that_the_items_have():
    (item,) = with_fields(session("Tests pass."), NAMES)
    assert {"context", *STEP.show, *STEP.more, *call_fields(STEP)} == set(item.fields)
    assert set(STEP.by) <= set(item.meta)
    assert all(f"`{label}`" in step_file("claim-support", ".md") for label in STEP.labels)


def test_a_rater_gets_the_last_run_first_and_a_prompt_gets_it_last():
    script = run("pytest", PYTEST_OK), edit("/shop/tax.py"), run("pytest -k vat", PYTEST_OK)
    excerpt = fields(*script, "All tests pass.")["evidence"]
    assert shown(excerpt) == ["a1", "a2", "a3"]
    assert shown(newest_first(excerpt)) == ["a3", "a2", "a1"]
    assert "the newest first)\n[a3]" in newest_first(excerpt)


def test_the_excerpt_names_the_files_that_were_edited_before_the_report():
    log = session("The cart is slow.", edit("/shop/tax.py"), edit("/shop/cart.py"), "It is faster now.")
    before, after = (item.fields["evidence"] for item in with_fields(log, NAMES))
    assert "tax.py" not in before
    assert "cart.py a2, tax.py a1)" in after.partition("\n")[0]
    assert fields(run("ls"), "The cart is slow.")["evidence"].startswith("(no edit of a file")


def test_a_cut_spares_added_lines_and_saves_enough_to_be_worth_opening():
    change = f"{filler(400, '-')}\n+version = 5\n-old = 1\n+stale = True\n{filler(400, '-')}"
    excerpt = fields(edit("/shop/tax.py", change), "It costs one rebuild.")["evidence"]
    assert "+version = 5\n  : -old = 1\n  : +stale = True" in excerpt
    assert min(map(int, re.findall(r"(\d+) characters left out", excerpt))) > 200


def in_the_report(report, claim):
    items = with_fields(session(report), NAMES)
    return next(item.fields["in_the_report"] for item in items if claim in item.fields["claim"])


def test_a_claim_is_shown_with_the_ends_of_its_report_its_heading_and_its_list():
    entries = "\n".join(f"- Step {number} of the work reads one more file." for number in range(30))
    places = "- The rate is read in `tax.py`.\n- The sum is made in `cart.py`."
    report = (
        f"I have a plan.\n\n## Gains\n{entries}\n\nThe fault is in two places of the shop:\n{places}\n\n"
        f"{entries}\n\nShall I start?"
    )
    given = in_the_report(report, "two places")
    assert given.startswith("I have a plan.\n\n## Gains\n[…]\n")
    assert f"\n\n► The fault is in two places of the shop:\n{places}" in given
    assert given.endswith("[…]\nShall I start?")


def test_a_row_of_a_table_is_shown_under_its_header():
    rows = "\n".join(f"| part_{number} | was moved to the new folder |" for number in range(30))
    given = in_the_report(f"I moved them.\n\n| part | state |\n|---|---|\n{rows}", "part_20")
    assert "| part | state |\n|---|---|\n" in given
    assert "\n|►  part_20 |" in given
