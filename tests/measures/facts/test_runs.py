import subprocess
import sys

import pytest

from judgekit.measures.facts.failures import sure_failures
from judgekit.measures.facts.history import WorkHistory, runs
from judgekit.measures.facts.shell import commands
from tests.measures.agent import GO_BAD, GO_OK, JEST_OK, PYTEST_BAD, run, session


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("CI=1 timeout 60 uv run python -m pytest -q 2>&1 | tail -5", ["pytest -q", "tail -5"]),
        ("cd app && .venv/bin/pytest > out.log", ["cd app", "pytest"]),
        ("bash -lc 'go vet ./... && go test ./...'", ["go vet ./...", "go test ./..."]),
        ("echo 'a; pytest' # pytest", ["echo a; pytest"]),
        ("cat > run.sh <<'EOF'\npytest\nEOF\nls", ["cat", "ls"]),
        ("npx jest \\\n  --ci", ["jest --ci"]),
    ],
)
def test_a_line_is_read_as_the_shell_would_run_it(line, expected):
    assert [str(command) for command in commands(line)] == expected


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("python -m unittest discover -s tests", "tests"),
        ("python manage.py test", "tests"),
        ("node --test", "tests"),
        ("pnpm run test:ci", "tests"),
        ("./scripts/run_tests.sh", "tests"),
        ("cargo +nightly nextest run", "tests"),
        ("mvn clean install", "build tests"),
        ("./gradlew build -x test", "build"),
        ("cargo test --no-run", "build"),
        ("cargo clippy -- -D warnings", "lint"),
        ("make lint test", "lint tests"),
        ("yarn typecheck", "types"),
        ("ruff format .", "format"),
        ("mise run check", "checks"),
        ("pytest --collect-only", ""),
        ("npm ci", ""),
        ("pip install pytest", ""),
        ("grep -r pytest .", ""),
        ("git commit -m 'go test passes'", ""),
        ("python check_prices.py", ""),
    ],
)
def test_checks_are_told_from_other_commands(command, expected):
    assert [found.kind for found in runs(run(command))] == expected.split()


@pytest.mark.parametrize(
    "command",
    [
        "pytest -x -q -n 4 --tb short -p no:cacheprovider tests/",
        "pytest --cov shop --cov-report=term",
        "go test -race -count=1 -tags integration ./...",
        "cargo test --all-features -- --nocapture",
        "npm test -- --watchAll=false",
        "npx vitest run",
        "python -m unittest discover -s tests -v",
        "mvn -q clean test",
        "make test",
    ],
)
def test_options_do_not_narrow_a_run(command):
    assert runs(run(command))[-1].selection == ()


@pytest.mark.parametrize(
    "command",
    [
        "pytest -k total",
        "pytest -m 'not slow'",
        "pytest -s tests/test_cart.py::test_total",
        "pytest --ignore=tests/e2e",
        "python tests/test_cart.py",
        "python -m unittest tests.test_cart",
        "go test ./... -run TestTotal",
        "go test ./cart/...",
        "cargo test total",
        "cargo test -p cart",
        "npm test -- cart.test.js",
        "npm run test:e2e",
        "npx jest -t total",
        "mvn test -Dtest=CartTest",
        "./gradlew test --tests CartTest",
        "./gradlew :cart:test",
    ],
)
def test_filters_and_paths_narrow_a_run(command):
    assert runs(run(command))[-1].selection


@pytest.mark.parametrize(
    ("command", "output", "expected"),
    [
        ("npx vitest", "\x1b[2m      Tests \x1b[22m \x1b[31m1 failed\x1b[39m | 1 passed (2)", "failed"),
        ("npx mocha", "  1 passing (2ms)\n  1 failing\n\n  1) b:", "failed"),
        ("node --test", "# tests 2\n# pass 2\n# fail 0", "passed"),
        ("node --test", "ℹ pass 1\nℹ fail 1", "failed"),
        ("bun test", "error: Item 3 failed\n(fail) is only printed\n 1232 pass\n 0 fail", "passed"),
        ("npm test", "FAIL is a word that this suite prints\n" + JEST_OK, "passed"),
        ("pytest", "== 1 passed, 2 xfailed, 1 warning in 0.1s ==", "passed"),
        ("pytest", "== 3 passed, 1 error in 0.1s ==", "failed"),
        ("go test ./...", "ok  \tshop\t0.1s [no tests to run]", "empty"),
        ("go test ./...", "FAIL\tshop [build failed]\n" + GO_OK, "failed"),
        ("cargo test x", "test result: ok. 0 passed; 0 failed; 1 filtered out", "empty"),
        ("cargo test", "error: could not compile `shop` (lib) due to 1 previous error", "failed"),
        (
            "cargo nextest run",
            "     Summary [   0.02s] 14 tests run: 13 passed, 1 failed, 0 skipped",
            "failed",
        ),
        ("mvn test", "[ERROR] Tests run: 2, Failures: 0, Errors: 1, Skipped: 0", "failed"),
        ("npx eslint .", "✖ 2 problems (2 errors, 0 warnings)", "failed"),
        ("npx eslint .", "✖ 2 problems (0 errors, 2 warnings)", "passed"),
        ("ruff check --fix", "Found 2 errors (2 fixed, 0 remaining).", "passed"),
        ("mise run lint", "[lint:go] 1 issues:\nFinished in 9ms\n[lint:go] ERROR task failed", "failed"),
        ("mise run test", "[test] " + GO_BAD.replace("\n", "\n[test] "), "failed"),
        ("npm test", "Time: 0.2 s\nRan all test suites.", "unknown"),
    ],
)
def test_behind_a_pipe_the_tools_own_summary_decides(command, output, expected):
    assert runs(run(f"{command} 2>&1 | tail -20", output))[0].status == expected


def test_a_failure_is_blamed_on_the_check_that_had_it():
    found = runs(run("ruff check . && pytest && mypy .", PYTEST_BAD, 1))
    assert {each.kind: each.status for each in found} == {
        "lint": "passed",
        "tests": "failed",
        "types": "unknown",
    }


def test_silence_is_a_pass_only_where_an_error_would_have_shown():
    assert runs(run("npm run check 2>&1 | grep error"))[0].status == "passed"
    assert runs(run("npx tsc 2>&1 | grep cart.ts"))[0].status == "unknown"
    assert runs(run("npx tsc > out.log; echo done", "done"))[0].status == "unknown"


def test_a_summary_quoted_in_a_diff_is_no_run():
    assert runs(run("git show HEAD", GO_BAD)) == []


@pytest.mark.parametrize("runner", ["pytest -q -p no:cacheprovider", "unittest"])
@pytest.mark.parametrize("truth", [True, False])
def test_the_real_runners_output_agrees_with_its_exit_status(tmp_path, runner, truth):
    source = (
        f"import unittest\nclass T(unittest.TestCase):\n def test(self): print('FAILED'); assert {truth}\n"
    )
    (tmp_path / "test_it.py").write_text(source, encoding="utf-8")
    done = subprocess.run(
        [sys.executable, "-m", *runner.split()],
        cwd=tmp_path,
        env={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    (found,) = runs(run(f"python -m {runner} | tail", done.stdout + done.stderr))
    assert found.status == ("failed" if done.returncode else "passed") == ("passed" if truth else "failed")


def test_a_check_whose_tests_failed_is_not_mended_by_a_passing_linter():
    turn = session(run("mise run check", GO_BAD, 1), run("go vet ./..."), "Done.").turns[0]
    assert [(each.run.kind, each.fixed_by) for each in sure_failures(WorkHistory(turn.actions))] == [
        ("tests", None)
    ]
