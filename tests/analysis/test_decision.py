import pytest

from judgekit import InputError
from judgekit.analysis.decision import UNDEFINED, Check, Interval, decide, outcome, release, worst
from judgekit.analysis.policy import Policy
from judgekit.errors import exit_status
from judgekit.messages import Message


@pytest.mark.parametrize(
    ("interval", "expected"),
    [
        (Interval(0, -0.1, 0.1), "passed"),
        (Interval(0.05, 0, 0.11), "open"),
        (Interval(0.2, 0.11, 0.3), "failed"),
        (Interval(-0.2, -0.3, -0.11), "failed"),
        (Interval(0, -0.09, 0.09, -0.12, 0.12), "open"),
        (UNDEFINED, "open"),
    ],
)
def test_only_bounds_wholly_inside_or_outside_decide(interval, expected):
    assert outcome(interval, -0.1, 0.1) == expected


def kappa(value):
    interval = Interval(value, value - 0.1, value + 0.1)
    return Check(
        name="kappa", interval=interval, least=0.6, outcome=outcome(interval, 0.6), fault="poor", says=""
    )


def test_the_gate_fails_closed():
    good, bad, held = kappa(0.8), kappa(0.2), [Message("holds.correction_fails")]
    assert decide([good]).status == "admitted"
    assert decide([]).status == decide([good], held).status == decide([kappa(0.6)]).status == "inconclusive"
    assert decide([good], held, held_as="stale").status == "stale"
    assert decide([good, bad], held, held_as="stale").status == "rejected"


def test_a_figure_is_released_only_if_all_that_it_rests_on_is_admitted():
    good, unsure = decide([kappa(0.8)]), decide([kappa(0.6)])
    assert release({"a": good}).released
    assert release({}).released
    withheld = release({"a": good, "b": unsure})
    assert (withheld.released, withheld.basis) == (False, "labels alone")
    assert [(one.code, one.values["name"]) for one in withheld.reasons] == [("release.withheld", "b")]


def test_rejection_outranks_doubt_in_the_exit_status():
    lists = (["admitted"], ["admitted", "stale"], ["unvalidated"], ["inconclusive", "rejected"])
    assert [exit_status(worst(one)) for one in lists] == [0, 4, 4, 3]


@pytest.mark.parametrize("limits", [{"min_kappa": 60}, {"max_bias": -0.1}, {"max_missing": float("nan")}])
def test_a_limit_out_of_range_is_refused(limits):
    with pytest.raises(InputError, match=next(iter(limits))):
        Policy(**limits)
