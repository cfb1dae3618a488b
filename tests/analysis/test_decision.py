import pytest

from judgekit import InputError
from judgekit.analysis.policy import Policy
from judgekit.gate import checks
from judgekit.gate.decision import UNDEFINED, Interval, decide, exit_status, outcome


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


def test_the_gate_fails_closed():
    good, bad = (checks.kappa(Interval(value, value - 0.1, value + 0.1), 0.6) for value in (0.8, 0.2))
    assert decide([good]) == "admitted"
    assert decide([]) == decide([good], ["held"]) == "inconclusive"
    assert decide([good, bad], ["held"]) == "rejected"


def test_rejection_outranks_doubt_in_the_exit_status():
    lists = (["admitted"], ["admitted", "stale"], ["unvalidated"], ["inconclusive", "rejected"])
    assert [exit_status(one) for one in lists] == [0, 4, 4, 3]


@pytest.mark.parametrize("limits", [{"min_kappa": 60}, {"max_bias": -0.1}, {"max_missing": float("nan")}])
def test_a_limit_out_of_range_is_refused(limits):
    with pytest.raises(InputError, match=next(iter(limits))):
        Policy(**limits)
