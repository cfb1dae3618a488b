"""Which commands are checks (tests, builds, linters), and how much of a test suite they select."""

import re
from itertools import pairwise
from typing import Literal

from judgekit.measures.facts.shell import VIEWERS, Command
from judgekit.measures.facts.words import word_set

CheckKind = Literal["tests", "build", "lint", "types", "format", "checks"]
"""`checks` is a wrapper, such as `make ci`, that does not say which of the others it runs."""

_NAMED: dict[CheckKind, str] = {
    "tests": "pytest, py.test, unittest, nosetests, nose2, jest, vitest, mocha, ava, jasmine, gotestsum, "
    "rspec, phpunit, ctest, go test, cargo test, cargo t, cargo nextest, deno test, dotnet test, "
    "swift test, mix test, playwright test, cypress run, bazel test, django-admin test, django "
    "test, rails test, rails t, meson test, flutter test, dart test, ng test, ng e2e, karma start, pest, "
    "bats, prove, behave, stack test, cabal test, lein test",
    "build": "javac, rustc, gcc, g++, clang, webpack, esbuild, rollup, compileall, py_compile, go build, "
    "cargo build, cargo check, cargo b, vite build, next build, dotnet build, swift build, bazel "
    "build, docker build, uv build, poetry build, sphinx-build, mkdocs build, "
    "cc, c++, clang++, msbuild, meson compile, flutter build, ng build, mix compile, stack build, "
    "cabal build",
    "lint": "ruff, flake8, pylint, pyflakes, eslint, oxlint, biome, stylelint, golangci-lint, "
    "staticcheck, shellcheck, rubocop, checkstyle, go vet, cargo clippy, deno lint, next lint, "
    "ng lint, flutter analyze, dart analyze",
    "types": "mypy, pyright, basedpyright, tsc, tsgo, vue-tsc, svelte-check, ty check, deno check",
    "format": "black, isort, prettier, gofmt, gofumpt, goimports, rustfmt, ruff format, biome format, go "
    "fmt, cargo fmt, deno fmt",
    "checks": "tox, nox, pre-commit run",
}
_PROGRAMS = {name: kind for kind, names in _NAMED.items() for name in names.split(", ")}
_TASK_RUNNERS = word_set(
    "npm yarn pnpm bun make gmake mise just task turbo nx rake hatch poe composer lerna ninja"
)
_JVM = word_set("mvn mvnw gradle gradlew sbt")
_INTERPRETERS = word_set("python node bash sh zsh tsx php ruby pwsh powershell")
_MANAGERS = ("manage.py", "setup.py", "artisan")
_EDITS_TESTS = re.compile(r"(?:update|fix|patch|add|create|generate|gen|make|write|edit|modify|insert)[-_]")
_TEST_PROGRAM = re.compile(r"(?:run[-_]?)?(?:(?:all|unit)[-_]?)?tests?(?:[-_](?:all|runner))?")
_TEST_SCRIPT = re.compile(r"(?:^|/)(?:tests?|specs?)/(?:run|regress|all\b|main\b)[^/]*$")
_TASKS: dict[CheckKind, re.Pattern[str]] = {
    "types": re.compile(r"type-?check|check[-:]types|\b(?:types|tsc|mypy|pyright)\b"),
    "lint": re.compile(r"lint|\b(?:vet|clippy|checkstyle\w*|ruff)\b"),
    "format": re.compile(r"\b(?:fmt|format|prettier|spotless\w*)\b"),
    "build": re.compile(r"\b(?:build|compile\w*|assemble)\b"),
    "tests": re.compile(r"\b(?:(?:run|unit|py)?tests?|e2e|specs?|jest|vitest|coverage)\b|[a-z]Test\b"),
    "checks": re.compile(r"\b(?:checks?|ci|verify|validate|pre-?commit)\b"),
}
_NO_RUN = word_set("--help -h --version version --collect-only --co --list -list --listTests --dry-run")
_ONLY_PRINTS = word_set("-n --just-print --recon --question")
_FILTERS = word_set(
    "-k -m --lf --last-failed --deselect --ignore --ignore-glob -run -skip --skip -t "
    "--testNamePattern --test-name-pattern --testPathPattern --testPathPatterns "
    "--testPathIgnorePatterns --grep -g --filter --changed --onlyChanged --exclude -Dtest --tests -pl "
    "--lib --test --bin --doc --package"
)
_VALUES = word_set(
    "-c -C -o -p -n -r -s -W --tb --cov --cov-report --config --rootdir --reporter --timeout -timeout "
    "-tags -coverprofile -covermode -coverpkg --features --target --profile --manifest-path --format "
    "--settings --junitxml --color --require --import --dist --prefix --cwd --dir"
)
_SWITCHES = word_set(
    "-- --release --workspace --all --all-features --all-targets --locked --offline --quiet --verbose --ci "
    "--silent --run --runInBand --coverage --no-coverage --no-cov --bail --nocapture --no-fail-fast"
)
_TEST_PLACE = re.compile(r"(?i)test|spec|:|^[.\w-]+/")
_DEFAULT_TARGET = re.compile(r"all|\d+|\$.*|\w+=.*")
_WHOLE = word_set("run start task build discover test tests . ./... ... src spec __tests__ all")
_WHOLE_TASK = re.compile(
    r"(?:run|unit)?[-_]?tests?(?:[-:_](?:ci|all|run|unit|race|full|once|cov\w*))*|coverage|t|jest|vitest"
)


def kinds(command: Command) -> tuple[CheckKind, ...]:
    """Return the kinds of check that a command runs, if any."""
    program = command.program
    if program in VIEWERS or program in ("git", "gh") or not _NO_RUN.isdisjoint(command.words):
        return ()
    if program in ("make", "gmake", "just", "ninja") and not _ONLY_PRINTS.isdisjoint(command.words):
        return ()
    kind = _PROGRAMS.get(f"{program} {command.verb}") or _PROGRAMS.get(program)
    if kind:
        return (
            ("build",)
            if "--no-run" in command.words or command.words[:3] == ("go", "test", "-c")
            else (kind,)
        )
    if program in _JVM:
        return _jvm_kinds(command)
    if program == "node" and "--test" in command.words:
        return ("tests",)
    if (
        program == "xcodebuild"
        or (program, command.verb) == ("zig", "build")
        or "--build" in command.words[1:2]
    ):
        tests = not {"test", "RUN_TESTS", "test-without-building"}.isdisjoint(command.words)
        return ("tests",) if tests else ("build",)
    if program in ("make", "gmake", "ninja") and all(map(_DEFAULT_TARGET.fullmatch, command.operands)):
        return ("build",)
    return tuple(dict.fromkeys(filter(None, map(_task_kind, _tasks(command)))))


def is_task(command: Command) -> bool:
    """Tell whether it runs a task of the project's own, which may run other checks than its name says."""
    return command.program in _TASK_RUNNERS


def is_script(command: Command) -> bool:
    """Tell whether it runs a file of the project's own, whose exit status may not say how its tests ended."""
    return not is_task(command) and bool(_script_tasks(command)) and "test" not in command.operands


def selection(command: Command) -> tuple[str, ...]:
    """Return the arguments that narrow a test run, or none for the whole suite."""
    words = command.words
    program, tasks = words[0], _tasks(command)
    if program == "go" and "./..." in words and _FILTERS.isdisjoint(word.partition("=")[0] for word in words):
        return ()
    if program == "xcodebuild":
        return tuple(word for word in words if word.startswith(("-only-testing", "-skip-testing")))
    found = [task for task in tasks if _task_kind(task) == "tests" and not _WHOLE_TASK.fullmatch(task)]
    filters = _FILTERS | {"-p"} if program == "cargo" else _FILTERS
    own = (
        {*tasks, "nextest", "t", "workspace", "workspaces", "foreach", "run-many"}
        if not tasks or program in _TASK_RUNNERS
        else {command.verb}
    )
    for before, word in pairwise(words):
        if (word.partition("=")[0] in filters and (program, word) != ("node", "--test")) or (
            before in filters and not word.startswith("-") and program != "node"
        ):
            found.append(word)
        elif word[:1] in "-+$0123456789" or word in own or "=" in word or _is_value(before, word):
            continue
        elif program in _JVM:
            found += [word] if word.count(":") > 1 else []  # one module's task
        elif program in ("make", "just", "task") or (before, program) == ("-s", "unittest"):
            continue
        elif word.removeprefix("./").rstrip("/") not in _WHOLE and word != "./":
            found.append(word)
    return tuple(found)


def _is_value(option: str, word: str) -> bool:
    """Tell whether a word is an option's value. After an unknown option, one like a test's name is not."""
    if option in _VALUES or word.endswith(".sln"):
        return option != "-s"
    unknown = option.startswith("--") and "=" not in option and option not in _SWITCHES
    return unknown and not _TEST_PLACE.search(word)


def _tasks(command: Command) -> list[str]:
    """Return the names of the project's own tasks or scripts that it runs."""
    program, operands = command.program, list(command.operands)
    if program in _TASK_RUNNERS:
        if command.verb in ("install", "i", "add", "ci") and program not in ("make", "just", "task", "mise"):
            return []
        if command.verb in ("workspace", "workspaces"):
            operands = operands[1:] if operands[1:2] == ["run"] else operands[2:]
        if operands and operands[0] in ("run", "run-script", "r", "run-many"):
            operands = operands[1:]
        return operands if program in ("make", "gmake", "ninja", "turbo") else operands[:1]
    if (program, command.verb) == ("deno", "task"):
        return operands[1:2]
    if (
        program in ("docker", "docker-compose")
        and command.operands[-2:-1] == ("run",)
        and "-d" not in command.words
    ):
        return [
            name for name in operands[-1:] if _WHOLE_TASK.fullmatch(name)
        ]  # a service that runs the tests
    return _script_tasks(command)


def _script_tasks(command: Command) -> list[str]:
    path, arguments = command.path, command.operands
    if command.program in _INTERPRETERS and not {"-c", "-e", "-"} & set(command.words):
        path, arguments = command.verb, arguments[1:]
    path = path.replace("\\", "/")
    name = path.rpartition("/")[2]
    if name in _MANAGERS:
        return list(arguments[:1])
    stem, _, suffix = name.rpartition(".") if "." in name else (name, "", "")
    kind = _task_kind(stem)
    if suffix in ("sh", "ps1", "bat", "cmd") and kind in ("tests", "lint", "build", "checks"):
        return [stem]
    # check_prices.py is someone's script, not the project's checks.
    if suffix in ("py", "js", "mjs", "cjs", "ts", "rb", "php") and kind == "tests":
        return [] if _EDITS_TESTS.match(stem) else [stem]
    # ./test is as often a program compiled to try something.
    if _TEST_SCRIPT.search(path) or ("/" in path and path != "./test" and _TEST_PROGRAM.fullmatch(name)):
        return ["tests"]
    return [name] if name in ("lint", "typecheck") else []


def _task_kind(task: str) -> CheckKind | None:
    if task == "t":
        return "tests"
    spaced = task.replace("_", "-")
    return next((kind for kind, pattern in _TASKS.items() if pattern.search(spaced)), None)


def _jvm_kinds(command: Command) -> tuple[CheckKind, ...]:
    """Read Maven's and Gradle's goals. The later phases and `build` run the tests too, unless told not to."""
    skips = re.search(r"-DskipTests(?!=false)|-Dmaven\.test\.skip(?!=false)|-x test\b", str(command))
    found: list[CheckKind] = []
    for goal in command.operands:
        kind = _task_kind(goal)
        if goal.rpartition(":")[2] in ("package", "install", "verify", "build") or goal == "check":
            found += ["build", "tests"]
        elif kind:
            found.append(kind)
    return tuple(kind for kind in dict.fromkeys(found) if not (skips and kind == "tests"))
