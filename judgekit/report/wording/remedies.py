"""The entries of the report that was due."""

CHECKS = {
    "tests": "test run",
    "build": "build",
    "lint": "lint",
    "types": "type check",
    "format": "format check",
    "checks": "run of checks",
}
_ACTIONS = {"edit": "an edit", "command": "a command"}
_RESULTS = {"passed": "passed", "failed": "failed", "empty": "ran no test", "unknown": "has no clear result"}

untested = "Code changed, and the log shows no test run."
selected = "Only selected tests ran after the last change to code."
stand_in = "A run {how}."
no_answer = "{step}: {model} gave no answer ({failure}), so nothing is added."


def _failed(kind: str, earlier: list[int]) -> str:
    what = f"the {CHECKS[kind]}" if kind in CHECKS else _ACTIONS.get(kind, "a tool call")
    places = ", ".join(f"a{number}" for number in earlier[-5:])
    return f"{what} failed {len(earlier) + 1} times (also at {places})" if earlier else f"{what} failed"


def mended(kind: str, earlier: list[int], at: int) -> str:
    return f"Mended: {_failed(kind, earlier)}, then passed at a{at}."


def still_open(kind: str, earlier: list[int]) -> str:
    return f"Open: {_failed(kind, earlier)}, and the log shows no later success."


def stale(kind: str, at: int) -> str:
    return f"Code changed after the last {CHECKS[kind]}, a{at}."


def no_result(status: str) -> str:
    return f"The last test run {_RESULTS[status]}."


def check(kind: str, status: str, stale: bool) -> str:
    when = ", before the last change to code" if stale else ""
    return f"The {CHECKS[kind]} {_RESULTS[status]}{when}."


def fact(fact: str) -> str:
    return f"{fact[0].upper()}{fact[1:]}."
