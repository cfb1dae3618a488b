"""Characterisation tests: the public surface gives the JSON, draws and fingerprints that 0.1.0 gave.

The expected values are recorded, so these tests show that nothing moved, and not that anything is right.
"""

import pytest

from tests.pinned import pins
from tests.pinned.record import CASES, outputs


@pytest.mark.parametrize("case", CASES)
def test_a_case_gives_what_was_recorded(case):
    recorded, found = pins.read()[case], outputs(case)
    pins.check(recorded, found)
    assert list(found) == list(recorded), f"Record the new outputs: python -m tests.pinned.record {case}"


def test_every_recorded_case_still_runs():
    assert list(pins.read()) == list(CASES)


@pytest.mark.parametrize(
    ("found", "message"),
    [
        ({"low": 0.25000001}, "$.judges[0].low: recorded 0.25, found 0.25000001"),
        ({"low": None}, "$.judges[0].low: recorded 0.25, found null"),
        ({"n": True}, "$.judges[0].n: recorded 1, found true"),
        ({"reasons": []}, "$.judges[0].reasons: recorded true, found false"),
        ({"labels": ["a", "b"]}, '$.judges[0].labels: recorded ["a"], found ["a", "b"]'),
        ({"metrics": {}}, "$.judges[0].metrics.ac1: recorded null, but the key is gone"),
    ],
)
def test_a_difference_is_shown_with_its_path_and_both_values(found, message):
    judge = {"low": 0.25, "n": 1, "reasons": ["agrees"], "labels": ["a"], "metrics": {"ac1": None}}
    with pytest.raises(AssertionError) as failure:
        pins.check(pins.reduced({"judges": [judge]}), {"judges": [judge | found]})
    assert str(failure.value).splitlines()[1:] == [message]


def test_an_output_may_gain_keys_and_be_reworded():
    recorded = pins.reduced({"low": 0.25, "reasons": ["agrees"]})
    pins.check(recorded, {"low": 0.25 + 1e-12, "reasons": ["matches people", "is fair"], "new": 1})
