"""The numbers of tests in a runner's summary, whichever way it words them."""

import re
from collections import Counter
from typing import NamedTuple

_LABELS = {
    "skipped": "skip(?:ped|s)?|pending|todo|ignored|excluded|incomplete|disabled|canceled|xfailed|"
    "expected failures|did not run",
    "failed": "fail(?:ed|ing|ures?|s)?|errors?|errored|exceptions?|cancelled|interrupted|invalid|"
    "timed out|unexpected successes",
    "passed": "pass(?:ed|ing|es)?|succeeded|success(?:ful)?|ok",
    "total": "total(?: tests)?|tests?(?: run)?|doctests?|examples?|specs?|runs?|propert(?:y|ies)",
}
_LABEL = "|".join(_LABELS.values())
_NOUN = r"(?:(?:test case|test|spec|check)s? )?"
# `3 passed` or `Passed: 3`. In `Tests: 3 passed`, the number belongs to the word after it.
_COUNT = re.compile(
    rf"(?<![\w./])(?P<before>\d{{1,9}}+) {_NOUN}(?P<label>{_LABEL})\b(?![:=])"
    rf"|\b(?P<name>{_LABEL})(?:[:=] *+| )(?P<after>\d{{1,9}}+)(?![.%/]\d|%| {_NOUN}(?:{_LABEL})\b(?![:=]))",
    re.IGNORECASE,
)
_SHARE = re.compile(
    r"(\d{1,9})(?: ?/ ?| of | out of )(\d{1,9}) (?:\w+ ){0,2}(pass|fail)|passed:? (\d{1,9})/(\d{1,9})", re.I
)
_OUT_OF = re.compile(r"failed out of (\d{1,9})")


class Tally(NamedTuple):
    passed: int
    failed: int
    """With those that errored, timed out or were cancelled."""
    skipped: int
    """With those that are pending, or expected to fail."""


def tally(summary: str) -> Tally:
    """Count the tests of a summary. Where it gives only a total, those passed that are not counted otherwise.

    >>> tally("5 examples, 1 failure, 2 pending")
    Tally(passed=2, failed=1, skipped=2)
    """
    counts: Counter[str] = Counter()
    for count in _COUNT.finditer(summary):
        label = (count["label"] or count["name"]).lower()
        meaning = next(name for name, labels in _LABELS.items() if re.fullmatch(labels, label))
        counts[meaning] += int(count["before"] or count["after"])
    if total := _OUT_OF.search(summary):  # CTest, which lists what it skipped below
        counts.update(total=int(total[1]), skipped=summary.count("(Skipped)"))
    if share := _SHARE.search(summary):
        part, counts["total"] = int(share[1] or share[4]), int(share[2] or share[5])
        if (share[3] or "").lower() == "fail":
            counts["failed"] = part
        else:
            counts["passed"] = part
            counts["failed"] = counts["failed"] or max(counts["total"] - part - counts["skipped"], 0)
    passed = counts.get("passed", max(counts["total"] - counts["failed"] - counts["skipped"], 0))
    return Tally(passed, counts["failed"], counts["skipped"])
