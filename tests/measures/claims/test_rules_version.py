"""`rules` is fingerprinted by a declared version, so its verdicts may change only with that version."""

import pytest

from tests.measures.claims import recorded_rules

HOW = f"Raise RULES_VERSION in measures/claims/__init__.py, then run: python -m {recorded_rules.__name__}"


@pytest.fixture
def recorded():
    record = recorded_rules.read()
    assert recorded_rules.version() in record, f"Record it: python -m {recorded_rules.__name__}"
    return record[recorded_rules.version()]


def test_the_verdicts_on_made_up_logs_are_those_of_this_version(recorded):
    assert recorded_rules.made_up() == recorded["made up"], HOW


def test_the_verdicts_on_real_logs_are_those_of_this_version(recorded, data):
    if "real" not in recorded:
        pytest.skip("this version was recorded without the real logs")
    found = recorded_rules.real(data)
    assert not [log for log, then in recorded["real"].items() if found.get(log, then) != then], HOW
