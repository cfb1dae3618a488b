"""Reduce an output to what is pinned, and compare it with the record."""

import json
import math
from pathlib import Path

RECORD = Path(__file__).with_name("recorded.json")
TOLERANCE = 1e-9
SENTENCES = {
    *("assumed", "design", "fault", "holds", "message", "next", "note", "notes"),
    *("reason", "reasons", "rule", "says", "summary", "warning"),
}
"""The keys that hold English. It may be reworded, so only whether there is any is pinned."""


def reduced(output):
    """Return the output as plain JSON, with true or false in place of each sentence."""
    if isinstance(output, dict):
        return {key: bool(each) if key in SENTENCES else reduced(each) for key, each in output.items()}
    if isinstance(output, list | tuple):
        return [reduced(each) for each in output]
    if isinstance(output, float):
        return None if math.isnan(output) else round(output, 10)
    return output


def differences(recorded, found, path="$"):
    """Yield a line for each place where `found` departs from `recorded`. An object may gain keys."""
    if isinstance(recorded, dict) and isinstance(found, dict):
        for key, each in recorded.items():
            if key in found:
                yield from differences(each, found[key], f"{path}.{key}")
            else:
                yield f"{path}.{key}: recorded {json.dumps(each)}, but the key is gone"
    elif isinstance(recorded, list) and isinstance(found, list) and len(recorded) == len(found):
        for at, (old, new) in enumerate(zip(recorded, found, strict=True)):
            yield from differences(old, new, f"{path}[{at}]")
    elif not _same(recorded, found):
        yield f"{path}: recorded {json.dumps(recorded)}, found {json.dumps(found)}"


def _same(recorded, found):
    if {type(recorded), type(found)} <= {int, float}:
        return math.isclose(recorded, found, rel_tol=0, abs_tol=TOLERANCE)
    return type(recorded) is type(found) and recorded == found


def check(recorded, output):
    """Fail with the path and both values of each difference."""
    lines = list(differences(recorded, reduced(output)))
    if lines:
        raise AssertionError("\n".join([f"Differences from the record: {len(lines)}", *lines[:40]]))


def read(path=RECORD):
    return json.loads(path.read_text(encoding="utf-8"))


def write(record, path=RECORD):
    """Write one output a line, so that a diff names the outputs that moved."""
    cases = []
    for case, outputs in record.items():
        lines = [
            f"  {json.dumps(name)}: {json.dumps(reduced(output), separators=(',', ':'), allow_nan=False)}"
            for name, output in outputs.items()
        ]
        cases.append(f" {json.dumps(case)}: {{\n" + ",\n".join(lines) + "\n }")
    path.write_text("{\n" + ",\n".join(cases) + "\n}\n", encoding="utf-8", newline="\n")
