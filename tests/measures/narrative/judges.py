"""Judges that read the simulated logs of test_study.py without error, and one that does not read at all."""

import re


def correction(fields):
    return "correction" if "wrong" in fields["reply"] else "no_correction"


def credulous(fields):
    return "no_correction"


def reader(fields):
    return [f"edit {name}" for name in re.findall(r"\w+\.py", fields["report"])]


def planner(fields):
    return re.findall(r"Update \w+\.py", fields["text"])
