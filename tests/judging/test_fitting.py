import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from judgekit.judging.evidence import ShownAction, render
from judgekit.judging.fitting import Focus, clip, fit


def action(number, output):
    return ShownAction(f"a{number}", "command", "Bash", "run", "ok", output=output)


def lines(count):
    return "\n".join(f"line {number}." for number in range(count))


@pytest.mark.parametrize("keys", [[], ["start"], ["middle"], ["middle", "end", "absent"]])
def test_a_cut_says_how_much_it_left_out(keys):
    text = f"start{'x' * 1000}middle{'x' * 1000}end"
    cut = clip(text, 600, keys)
    left_out = sum(map(int, re.findall(r"\[… (\d+)", cut)))
    kept = re.sub(r"\n\[….*\]\n…?", "", cut)
    assert 0 < left_out == len(text) - len(kept)
    assert all(key in cut for key in keys if key in text)


def test_an_added_line_that_is_cut_does_not_read_as_removed():
    assert clip("+" + "-" * 1000, 100).rpartition("\n")[2].startswith("+…")


@given(st.lists(st.tuples(st.integers(0, 400), st.integers(1, 20)), max_size=40), st.integers(600, 8000))
def test_a_log_fits_its_budget(sizes, budget):
    parts = [action(number, lines(count)) for number, (count, _) in enumerate(sizes)]
    focus = {f"a{number}": Focus(weight, ["line 7."]) for number, (_, weight) in enumerate(sizes)}
    fitted = fit(parts, focus, budget)
    assert len(render(fitted)) <= budget
    assert fitted == parts or len(render(parts)) > budget


def test_the_weightiest_action_and_its_key_line_outlast_thousands_of_others():
    parts = [action(number, lines(200)) for number in range(3000)]
    text = render(fit(parts, {"a17": Focus(20, ["line 123."])}, 6000))
    assert "line 123." in text.partition("[a17]")[2].partition("(a18 to ")[0]
    assert text.startswith("(a0 to a16 are left out)")
    assert "[a2999]" in text
