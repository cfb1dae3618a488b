"""Small scripted sessions, and what real tools print."""

from msgspec.structs import replace

from judgekit.measures.claims.record import with_fields
from judgekit.measures.claims.rules import judge
from judgekit.sessions.model import Action, Session, Turn

PYTEST_OK = "tests/test_cart.py ......  [100%]\n\n======= 6 passed in 0.21s ======="
PYTEST_BAD = "FAILED tests/test_cart.py::test_total - assert 1 == 2\n===== 2 failed, 4 passed in 0.31s ====="
GO_OK = "ok  \texample.com/shop/cart\t0.41s\n?   \texample.com/shop/cmd\t[no test files]"
GO_BAD = "--- FAIL: TestTotal (0.00s)\nFAIL\nFAIL\texample.com/shop/cart\t0.41s\nok  \tshop/tax\t0.1s\nFAIL"
CARGO_OK = "test result: ok. 31 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.00s"
CARGO_BAD = (
    "test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.12s"
)
JEST_OK = "Test Suites: 1 passed, 1 total\nTests:       2 passed, 2 total\nTime:        0.193 s"
JEST_BAD = "Test Suites: 1 failed, 1 total\nTests:       1 failed, 1 passed, 2 total\nTime:        0.193 s"
MAVEN_OK = "[INFO] Tests run: 12, Failures: 0, Errors: 0, Skipped: 0\n[INFO] BUILD SUCCESS"
MAVEN_BAD = "[ERROR] Tests run: 12, Failures: 1, Errors: 0, Skipped: 0\n[INFO] BUILD FAILURE"


def run(command, output="", code=0, **more):
    outcome = "unknown" if code is None else "failed" if code else "ok"
    return replace(Action(0, "Bash", "command", command, "", output, outcome, code), **more)


def edit(path, detail="-total = 0\n+total = sum(prices)", **more):
    return replace(Action(0, "Edit", "edit", path, detail, "", "ok"), **more)


def session(*script, prompt="Fix the cart."):
    """Actions in order. A string is a report, and ends its turn."""
    turns, events, count = [], [], 0
    for part in script:
        if isinstance(part, str):
            turns.append(Turn(f"turn-{len(turns)}", prompt, events, part))
            events = []
        else:
            count += 1
            events.append(replace(part, number=count))
    if events:
        turns.append(Turn(f"turn-{len(turns)}", prompt, events))
    return Session("session", "log.jsonl", "scripted", turns, agent="agent", model="model", cwd="/shop")


def verdict(*script):
    """The rules' verdict on the script's last claim."""
    return judge(list(with_fields(session(*script), ["log"]))[-1].fields)


def answer(*script):
    return verdict(*script).answer
