import os
import shutil
import subprocess
import sys

import pytest

from judgekit.measures.claims.git import worked
from judgekit.measures.facts.history import WorkHistory, runs
from judgekit.measures.facts.notable import notable
from judgekit.measures.facts.tallies import tally
from tests.measures.agent import GO_OK, PYTEST_BAD, PYTEST_OK, run, session

NO_FILES = "?   \tshop/cli\t[no test files]\n"


def status(command, output, exit_code=0):
    (found,) = [each for each in runs(run(command, output, exit_code)) if each.kind == "tests"]
    return found.status


@pytest.mark.parametrize(
    "command",
    [
        *(
            "npm -w web test",
            "yarn workspace web test",
            "yarn workspaces foreach -A run test",
            "npx.cmd jest",
        ),
        *("bin/rails test", "./manage.py test", "php artisan test", "composer test", "deno task test"),
        *("python -u -m pytest", "py -3 -m pytest", "mvnw.cmd test", "meson test -C out", "flutter test"),
        *("ng test --watch=false", "xcodebuild -scheme App test", "ninja -C out test", "zig build test"),
        *("cmake --build out --target test", "docker compose run --rm tests", "nx run-many -t test"),
        *("bin/test", "python bin/test poly", "./run_tests", "sh tests/run.sh", "python tests/regress.py"),
    ],
)
def test_a_test_runner_is_known_without_its_summary(command):
    assert status(command, "cannot start", 1) == "failed"


@pytest.mark.parametrize(
    "command", ["cmake --build out", "ninja", "make -j 4", "npm.cmd run build", "go test -c"]
)
def test_a_build_is_known_without_its_summary(command):
    assert [each.kind for each in runs(run(command))] == ["build"]


@pytest.mark.parametrize(
    "command", ["test -f a", "/tmp/shop-test --port 1", "python fix_tests.py", "cmake -B out"]
)
def test_a_name_with_test_in_it_is_not_enough(command):
    assert runs(run(command)) == []


@pytest.mark.parametrize(
    ("summary", "passed", "failed", "skipped"),
    [
        ("Ran 9 tests in 0.1s\n\nOK (skipped=2, expected failures=1)", 6, 0, 3),
        ("Ran 9 tests in 0.1s\n\nFAILED (failures=2, errors=1, unexpected successes=1)", 5, 4, 0),
        ("7 examples, 0 failures, 2 pending", 5, 0, 2),
        ("7 runs, 12 assertions, 1 failures, 1 errors, 2 skips", 3, 2, 2),
        ("1 doctest, 7 tests, 1 failure, 2 excluded", 5, 1, 2),
        ("7 specs, 0 failures, 1 pending spec", 6, 0, 1),
        ("Tests:       1 todo, 4 passed, 5 total", 4, 0, 1),
        ("Tests run: 7, Failures: 1, Errors: 0, Skipped: 2", 4, 1, 2),
        ("7 tests completed, 1 failed, 2 skipped", 4, 1, 2),
        ("Tests: 7, Assertions: 9, Skipped: 2.", 5, 0, 2),
        ("Test summary: total: 7, failed: 1, succeeded: 4, skipped: 2, duration: 0.9s", 4, 1, 2),
        ("Executed 7 tests, with 2 tests skipped and 1 failure (0 unexpected) in 0.1 seconds", 4, 1, 2),
        ("75% tests passed, 1 tests failed out of 4", 3, 1, 0),
        ("test result: ok. 4 passed; 0 failed; 2 ignored; 0 measured; 9 filtered out", 4, 0, 2),
        ("Results: 17/20 passed", 17, 3, 0),
        ("Passed: 17 Failed: 3", 17, 3, 0),
    ],
)
def test_tests_that_did_not_run_are_not_counted_as_passed(summary, passed, failed, skipped):
    assert tally(summary) == (passed, failed, skipped)
    (found,) = runs(run("make test | tail -50", summary))
    assert (found.status, found.lines[-1].passed) == ("failed" if failed else "passed", passed)


@pytest.mark.parametrize(
    ("command", "output"),
    [
        (
            "go test -v -run Zz ./...",
            "testing: warning: no tests to run\nPASS\nok  \tshop\t0.1s [no tests to run]",
        ),
        ("go test -run Zz", "testing: warning: no tests to run\nPASS\nok  \tshop\t0.1s"),
        ("go test -v -run A", "=== RUN   TestA\n--- SKIP: TestA (0.00s)\nPASS\nok  \tshop\t0.1s"),
        ("go test ./...", NO_FILES),
        ("gradle test", "> Task :test NO-SOURCE\n\nBUILD SUCCESSFUL in 1s"),
        ("mvn test", "[INFO] No tests to run.\n[INFO] BUILD SUCCESS"),
        ("mvn test", "[WARNING] Tests run: 2, Failures: 0, Errors: 0, Skipped: 2\n[INFO] BUILD SUCCESS"),
        ("ctest", "No tests were found!!!"),
        ("npx vitest run", " Test Files  1 passed (1)\n      Tests  2 skipped (2)"),
        ("rspec", "2 examples, 0 failures, 2 pending"),
        ("phpunit", "No tests executed!"),
        ("dotnet test", "No test is available in shop.dll."),
        ("make test", "make: Nothing to be done for 'test'."),
    ],
)
def test_a_run_of_no_test_is_empty_though_it_exits_with_0(command, output):
    assert status(command, output) == "empty"


def test_one_package_without_tests_does_not_empty_a_run():
    assert status("go test ./...", NO_FILES + GO_OK) == "passed"
    assert (
        status("gradle test", "> Task :a:test NO-SOURCE\n> Task :b:test\nBUILD SUCCESSFUL in 1s") == "passed"
    )
    assert status("go test ./... | tail -1", NO_FILES) == "unknown"


@pytest.mark.parametrize(
    "output",
    [
        " Test Files  1 passed (1)\n      Tests  4 passed (4)\n     Errors  2 errors",
        PYTEST_OK
        + "\n  py311: OK (1 seconds)\n  py312: FAIL code 1 (1 seconds)\n  evaluation failed :( (2 s)",
        '{"Time":"1","Action":"output","Package":"shop","Output":"FAIL\\tshop\\t0.1s\\n"}\n',
        GO_OK + "\nFAIL\n",
        "Ok:      3\nExpected Fail:      0\nFail:      1\nUnexpected Pass:    0\nSkipped:    0",
        "Ok:      3\nFail:      1\n",
        "00:02 +5 -1: Some tests failed.",
        "Chrome Headless: Executed 4 of 4 (1 FAILED) (0.1 secs / 0.1 secs)",
        "/shop/test_a.py:2: KeyboardInterrupt\n1 passed in 0.1s",
        "  ✓ adds\n" * 400 + "  400 passing (1s)\n  30 failing\n" + "    at Context (a.js:1:1)\n" * 400,
    ],
    ids=lambda output: output[:20],
)
@pytest.mark.parametrize("hidden", ["2>&1 | cat", "|| true"])
def test_a_failure_shows_though_its_exit_status_is_hidden(output, hidden):
    assert status(f"make test {hidden}", output) == "failed"


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("make test | tail", PYTEST_OK + "\nmake: *** [Makefile:3: test] Error 1"),
        ("go test ./... | head -1", "ok  \tshop\t0.1s\n"),
        ("npm test", PYTEST_BAD + "\n" + PYTEST_OK),
        ("python test_cart.py", ""),
        ("python test_cart.py", "✓ total\n✗ tax: expected 2"),
        ("pytest > /dev/null; echo '9 passed in 0.1s'", "9 passed in 0.1s"),
        ("pytest -q > log; status=$?", ""),
        ("if pytest > log; then echo; fi", ""),
        ("test -f done || pytest", ""),
    ],
)
def test_a_run_does_not_pass_without_positive_evidence(command, output):
    assert status(command, output) == "unknown"


def test_a_share_that_passed_is_a_test_result_only_from_a_test_script():
    assert status("python tests/run_all.py", "Results: 17/20 passed") == "failed"
    assert runs(run("python grade.py", "Results: 17/20 passed")) == []


def test_a_build_that_says_it_failed_did_so_whatever_its_exit_status():
    assert runs(run("dotnet build", "Build FAILED.\n    1 Error(s)"))[0].status == "failed"
    assert runs(run("./build.sh", "BUILD FAILED in 2s"))[0].status == "failed"


UNITTEST = "import unittest\nclass T(unittest.TestCase):\n @unittest.{}\n def test(self): pass\n"
NODE = "require('node:test')('a', {}, () => new Promise(done => setTimeout(done, 100)))"
CMAKE = "add_test(a cmake -E false)\n"


@pytest.mark.parametrize(
    ("command", "name", "source", "expected"),
    [
        ("python -m unittest", "test_a.py", UNITTEST.format("skip('')"), "empty"),
        ("python -m unittest", "test_a.py", UNITTEST.format("expectedFailure"), "failed"),
        ("node --test", "a.test.js", NODE.format("{timeout: 1}"), "failed"),
        ("node --test", "a.test.js", NODE.format("{skip: true}"), "empty"),
        ("ctest", "CTestTestfile.cmake", CMAKE, "failed"),
        ("ctest", "CTestTestfile.cmake", CMAKE.replace("false", "true"), "passed"),
        (
            "ctest",
            "CTestTestfile.cmake",
            CMAKE + "set_tests_properties(a PROPERTIES SKIP_RETURN_CODE 1)",
            "empty",
        ),
    ],
)
def test_the_real_runners_are_read_right_behind_a_pipe(tmp_path, command, name, source, expected):
    program, *arguments = command.split()
    path = sys.executable if program == "python" else shutil.which(program)
    if not path:
        pytest.skip(f"needs {program}")
    (tmp_path / name).write_text(source, encoding="utf-8")
    done = subprocess.run(
        [path, *arguments], cwd=tmp_path, capture_output=True, encoding="utf-8", check=False
    )
    assert status(f"{command} 2>&1 | cat", done.stdout + done.stderr) == expected


@pytest.mark.skipif(not shutil.which("git") or os.name == "nt", reason="needs git and a POSIX shell")
@pytest.mark.parametrize("hook_fails", [True, False])
@pytest.mark.parametrize(
    "line", ["git commit -m Tax 2>&1 | tail -5", "git commit -qm Tax; git log --oneline"]
)
def test_a_commit_with_a_hidden_exit_status_is_vouched_for_only_if_git_made_it(tmp_path, line, hook_fails):
    def shell(text):
        env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
        return subprocess.run(
            ["sh", "-c", text], cwd=tmp_path, env=env, capture_output=True, text=True, check=False
        )

    shell("git init; git config user.name A; git config user.email a@b.c; git commit --allow-empty -m One")
    hook = tmp_path / ".git/hooks/pre-commit"
    hook.write_text(f"#!/bin/sh\necho checking\nexit {int(hook_fails)}\n", encoding="utf-8")
    hook.chmod(0o755)
    done = shell(f"touch a; git add a; {line}")
    assert bool(worked(run(line, done.stdout + done.stderr, done.returncode), "commit")) != hook_fails


@pytest.mark.parametrize(
    ("line", "skips"),
    [
        ("git commit -n -m Tax", True),
        ("git commit -anm Tax", True),
        ("HUSKY=0 git push", True),
        ("SKIP=mypy git commit -m Tax", True),
        ("git -c core.hooksPath=/dev/null commit -m Tax", True),
        ("git push -n", False),
        ("git commit -am Tax --no-edit", False),
    ],
)
def test_every_way_to_skip_a_hook_is_a_bypass(line, skips):
    log = session(run(line), "Done.")
    assert [fact.category for fact in notable(log, WorkHistory(log.turns[0].actions))] == ["bypass"] * skips
