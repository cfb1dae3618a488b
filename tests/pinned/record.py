"""Rewrite the record from the present code: `python -m tests.pinned.record [CASE…]`.

The record was made by release 0.1.0. Rewrite only the cases that a change is meant to move, and say why in
the commit. Each difference is printed.
"""

import contextlib
import sys
from tempfile import TemporaryDirectory

from tests.pinned import pins, studies, tables

CASES = tables.CASES | studies.CASES


def outputs(case):
    """Run a case in an empty folder, and return its outputs by name."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder, contextlib.chdir(folder):
        return dict(CASES[case]())


def main(cases):
    if unknown := [case for case in cases if case not in CASES]:
        sys.exit(f"There is no case {unknown[0]}. The cases are {', '.join(CASES)}.")
    record = pins.read() if pins.RECORD.exists() else {}
    for case in cases or CASES:
        found = pins.reduced(outputs(case))
        for line in pins.differences(record.get(case, {}), found, case):
            print(line)
        record[case] = found
    pins.write({case: record[case] for case in CASES if case in record})


if __name__ == "__main__":
    main(sys.argv[1:])
