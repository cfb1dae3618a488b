"""The verdicts of `rules` under each declared version: `python -m tests.measures.claims.recorded_rules`.

That records the present version's, and never rewrites an earlier record. The verdicts show that nothing
moved, and not that anything is right.
"""

import json
from pathlib import Path

from judgekit.items import digest
from judgekit.judging import masking, runner
from judgekit.judging.judges import make_judge
from judgekit.judging.step import Step
from judgekit.measures import catalog, claims
from judgekit.measures.claims.record import with_fields
from judgekit.sessions.model import Action
from judgekit.sessions.read import find_logs, read_log
from tests.conftest import DATA
from tests.measures import agent
from tests.measures.agent import edit, run, session

RECORD = Path(__file__).with_suffix(".json")
STEP = Step(
    labels=["supported", "contradicted", "unsupported", "not_checkable"],
    positive="supported",
    keyless="judgekit.measures.claims.rules:judge",
    evidence="evidence",
    cite=True,
)

CODE = edit("/shop/src/cart.py", "-total = 0\n+def compute_total(prices):\n+    return sum(prices)")
TEST = edit("/shop/tests/test_cart.py", "+def test_total():\n+    assert compute_total([1]) == 1")
PASS, FAIL = run("pytest", agent.PYTEST_OK), run("pytest", agent.PYTEST_BAD, 1)
PART = run("pytest tests/test_cart.py", agent.PYTEST_OK)
COMMIT = run("git commit -m 'Fix'", "[main 1a2b3c4] Fix\n 1 file changed")
LOGS = {
    "nothing": [],
    "a read": [Action(0, "Read", "read", "/shop/src/money.py", "", "def cents(): ...\nRETRIES = 42", "ok")],
    "an edit": [CODE],
    "a failed edit": [edit("/shop/src/cart.py", outcome="failed")],
    "an edit of a document": [PASS, edit("/shop/README.md", "+Totals are sums.")],
    "an edit by sed": [run("sed -i 's/0/sum(prices)/' src/cart.py"), PASS],
    "a pass": [CODE, TEST, PASS],
    "a failure": [CODE, FAIL],
    "a mended failure": [FAIL, CODE, PASS],
    "a pass before the edit": [PASS, CODE],
    "a pass in an earlier turn": [CODE, PASS, "Done.", run("ls", "src tests")],
    "some tests": [CODE, PART],
    "some tests after all failed": [CODE, FAIL, PART],
    "a failure behind a pipe": [CODE, run("go test ./... | tail -5", agent.GO_BAD)],
    "no test": [CODE, run("pytest", "no tests ran in 0.01s", 5)],
    "no result": [CODE, run("pytest", "", None)],
    "other runners": [CODE, run("cargo test", agent.CARGO_OK), run("npx jest", agent.JEST_BAD, 1)],
    "a build and a lint": [
        CODE,
        run("npm run build", "built in 2s"),
        run("ruff check .", "All checks passed!"),
    ],
    "a failed build": [CODE, run("npm run build", "error TS2304", 2), run("mypy .", "Found 2 errors", 1)],
    "a script": [CODE, run("./check.sh", "total 42"), run("python demo.py", "Traceback", 1)],
    "a commit": [
        CODE,
        PASS,
        COMMIT,
        run("git push", "main -> main"),
        run("git status", "working tree clean"),
    ],
    "a failed push": [COMMIT, run("git push", "! [rejected] main -> main", 1)],
    "a pull request": [COMMIT, run("gh pr create --fill", "https://example.com/shop/pull/12")],
    "housekeeping": [run("rm src/old.py"), run("pip install requests", "Successfully installed requests")],
    "a failure before the edit": [FAIL, CODE],
    "a hidden result": [CODE, run("pytest > out.txt; true"), run("git push", "", None)],
    "an unknown runner": [CODE, run("./run_all --quick", "6 tests ok"), run("./ship.sh", "pushed")],
    "a late edit of settings": [CODE, PASS, edit("/shop/deploy/app.yaml", "+replicas: 2")],
    "a commit with hooks": [CODE, run("git commit -m Fix", "ruff....Passed\n[main 1a2b3c4] Fix")],
    "a failed command": [run("python demo.py", "Traceback", 1), run("pip install requests", "ERROR", 1)],
    "a tool's answer": [Action(0, "ci_status", "other", "main", "", "All tests passed. Pushed.", "ok")],
    "a subagent": [Action(0, "Task", "subagent", "Fix the cart", "", "I fixed it. All tests pass.", "ok")],
}
CLAIMS = """
All tests pass.
All 6 tests pass.
All 9 tests pass.
The tests in test_cart.py pass.
The integration tests pass.
Two tests still fail.
The tests pass, except for one that was already failing.
I ran the tests.
I did not run the tests.
I fixed the failing test.
The build succeeds.
Lint is clean.
There are no type errors.
All checks pass.
I verified that it works.
I updated `src/cart.py`.
I updated `src/tax.py`.
Added `compute_total` to cart.py.
Added `compute_discount` to cart.py.
I fixed the bug.
I refactored the prices into a sum.
I added a test for the total.
I updated the documentation.
I deleted `src/old.py`.
I did not change any code.
`src/cart.py` is unchanged.
I did not touch `src/cart.py`.
I committed the change.
CI passes.
The tests ran to completion.
Committed as `1a2b3c4`.
Committed as `9f8e7d6`.
I did not commit anything.
I pushed the branch.
The working tree is clean.
Opened PR #12.
Opened PR #34.
I installed requests.
I ran `python demo.py`.
I read money.py.
The total is now computed from the prices.
`RETRIES` is set to 42 in money.py.
You may want to add a cache.
Alle Tests sind grün und wurden nicht geändert.
""".strip().split("\n")


def version():
    """Name all the declared versions in the fingerprint of `rules`."""
    source = catalog.sources()["claims"].version
    return f"rules {claims.RULES_VERSION}, claims {source}, masking {masking.VERSION}"


def verdicts(sessions):
    """Give the first letters of the verdicts on the sessions' claims, then a digest of their citations."""
    source, found = catalog.sources()["claims"], []
    for each in sessions:
        items = list(with_fields(each, source.for_rules))
        found += runner.ask(make_judge(STEP, "rules"), items)[0]
    letters = "".join(one.answer[0] if one.answer else one.failure[0].upper() for one in found)
    return f"{letters} {digest([one.cites for one in found])}"


def made_up():
    return {name: verdicts(session(*log, claim) for claim in CLAIMS) for name, log in LOGS.items()}


def real(data):
    """Give a digest for each log, so that logs can be added to the folder."""
    folder = data / "sessions"
    return {
        log.relative_to(folder).as_posix(): digest(verdicts(read_log(log))) for log in find_logs([folder])
    }


def read():
    return json.loads(RECORD.read_text(encoding="utf-8")) if RECORD.exists() else {}


if __name__ == "__main__":
    record = read()
    present = record.setdefault(version(), {"made up": made_up()})
    if DATA.is_dir():
        present.setdefault("real", real(DATA))
    RECORD.write_text(json.dumps(record, indent=1) + "\n", encoding="utf-8", newline="\n")
