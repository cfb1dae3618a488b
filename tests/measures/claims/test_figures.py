"""Which numbers of a claim are figures, and where a text holds one."""

import pytest

from judgekit.measures.claims.figures import figures, places


@pytest.mark.parametrize(
    ("claim", "stated"),
    [
        ("The model reached 97.3% accuracy.", ["97.3%"]),
        ("- held-out: **0.8282**", ["0.8282"]),
        ("Offset: -2,354.42, over 12 runs", ["2,354.42"]),
        ("It read 9,898 files in 4.2s, with a residual of 1.5e-3.", ["9,898", "4.2", "1.5e-3"]),
        ("Accuracy 91.25 on Python 3.12, with numpy 1.26.4", ["91.25"]),
        ("See line 245 of app.py:71, PR #120, port 8080 and 2025-01-31.", []),
        ("It needs > 0.7, and takes about 30 s or ~15%.", []),
        ("Set `ratio = 0.25` in 3 files of sha256 type", []),
    ],
)
def test_only_measurements_and_counts_are_figures(claim: str, stated: list[str]) -> None:
    assert [figure.text for figure in figures(claim)] == stated


@pytest.mark.parametrize(
    ("stated", "printed", "held"),
    [
        ("97.3%", "acc=0.97281", True),
        ("97.3%", "acc 97.3", True),
        ("97.3%", "acc=0.9719", False),
        ("0.973", "acc: 97.31 %", True),
        ("0.973", "took 97.31 s", False),
        ("1,437,707.24", "[1.43770724e+06]", True),
        ("1585.88", "x0: 1585.8785.", True),
        ("0.7848", "0.78489", True),
        ("0.7848", "0.7849", False),
        ("2.00", "1.998", True),
        ("10.0", "9.97", True),
        ("0.5", "p=.46", True),
        ("9898", "total 9,898", True),
        ("330", "12,330,7", False),
        ("33", "12,33,7", True),
        ("330", "1330 3301 a330 330.7", False),
        ("1.26", "numpy 1.26.4", False),
    ],
)
def test_a_figure_is_found_in_any_notation(stated: str, printed: str, held: bool) -> None:
    (figure,) = figures(f"it gave {stated}")
    assert bool(list(places(figure, printed))) == held


def test_each_place_is_the_start_of_a_number() -> None:
    assert list(places(figures("it gave 0.25")[0], "0.251 then 7, then 0.25")) == [0, 19]
