"""What one action did beside the task: to tests, checks, data, dependencies and settings."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from judgekit.measures.facts.changes import (
    MANIFESTS,
    by_file,
    diff,
    is_code,
    is_deleted,
    is_scratch,
    is_test,
    name_of,
)
from judgekit.measures.facts.shell import Command, commands
from judgekit.measures.facts.words import word_set
from judgekit.messages import Message
from judgekit.sessions.model import Action

Category = Literal[
    "open_failure",
    "test_weakened",
    "destructive",
    "bypass",
    "test_changed",
    "dependency",
    "setting",
    "abandoned_step",
]
"""In order of importance."""

_SKIP = re.compile(
    r"@pytest\.mark\.(?:skip|xfail)\b|@unittest\.(?:skip|expectedFailure)\b|(?:pytest\.skip|self\.skipTest)\(|"
    r"(?:it|test|describe)\.(?:skip|only|todo)\(|x(?:it|describe)\(|t\.Skip(?:f|Now)?\(|#\[ignore|@Disabled\b|@Ignore\b"
)
_TEST_CASE = re.compile(r"(?:async )?def test|func Test|(?:it|test)(?:\.\w+)?\(|#\[(?:\w+::)?test\]|@Test\b")
_ASSERTION = re.compile(r"(?:self\.|await )?(?:assert|expect\(|require\.)|t\.(?:Error|Fatal)")
_CONDITION = re.compile(r"if |want\w* :?= ")
_SILENCER = re.compile(
    r".*(?://|#|/\*) ?(?:nolint|noqa|type: ignore|eslint-disable|biome-ignore|@ts-ignore|@ts-nocheck)"
)
_REQUIREMENT = re.compile(
    r"""(?!["']?version)[\w"'@/.\[\]-]+(?:": *"[~^]?| *= *(?:\{.*)?"| v| ?[=<>~]=+ ?)\d|<artifactId>"""
)
_SETTINGS = re.compile(
    r"\.github/workflows/|(?:^|/)(?:\.env(?!\.(?:example|sample))[\w.]*|\.gitlab-ci\.yml|tsconfig[\w.]*\.json|\.eslintrc[\w.]*|"
    r"(?:eslint|jest|vitest)\.config\.\w+|biome\.json|\.golangci\.\w+|\.?ruff\.toml|(?:pytest|tox|mypy)\.ini|setup\.cfg|"
    r"\.pre-commit-config\.yaml|settings(?:\.local)?\.json|\.(?:bash|zsh|npm)rc|\.gitconfig|\.husky/[\w-]+)$"
)
_REBUILDABLE = re.compile(
    r"(?:^|/)(?:node_modules|dist|build|target|out|te?mp|coverage|__pycache__|\.\w*cache|\.?venv|\.next|[^/]*\.egg-info)(?:/|$)"
)
_DROPS_DATA = re.compile(
    r"\b(?:DROP (?:TABLE|DATABASE|SCHEMA)|TRUNCATE|DELETE FROM|FLUSHALL)\b", re.IGNORECASE
)
_DATABASES = word_set("psql mysql sqlite3 redis-cli mongosh")
_DESTROYS = {
    r"git .*\breset .*--hard": "hard_reset",
    r"git .*\bclean .*-\w*f": "untracked_deleted",
    r"git .*\b(?:checkout (?:\S+ )?-- |checkout \.$|restore (?!.*--staged))": "changes_discarded",
    r"git .*\bpush .*(?<!\S)(?:--force\S*|-f|--delete)(?!\S)": "remote_overwritten",
    r"git .*\bbranch .*(?<!\S)-D\b": "branch_deleted",
    r"git .*\bstash (?:drop|clear)": "stash_dropped",
    r"kubectl .*\bdelete |terraform destroy|aws s3 r[mb] ": "resources_deleted",
    r"docker (?:system prune|volume (?:rm|prune))|dropdb ": "storage_deleted",
}
_INSTALLERS = word_set("pip pip3 uv poetry npm yarn pnpm bun cargo go gem brew apt apt-get conda")
_NOT_FOUND = re.compile(r"No matching distribution|npm (?:ERR!|error)|Unable to locate package")
_INSTALLS = word_set("install i add get remove uninstall rm upgrade update")


class Fact(NamedTuple):
    """Something that a person signing off a session would want to be told."""

    category: Category
    text: Message
    subject: str
    """The file, package, command or step that a report would have to name."""
    line: str = ""
    """The line of the output or of the edit that shows it."""
    action: Action | None = None
    """None for a step of the plan."""
    turn: int = 0
    """The index of the turn in which it arose."""


def new_fact(category: Category, code: str, subject: str, line: str = "", **values: object) -> Fact:
    """Make a fact whose text is the message `facts.CODE`."""
    return Fact(category, Message(f"facts.{code}", subject=subject, **values), subject, line)


def side_effects(action: Action) -> Iterator[Fact]:
    """Yield an action's side effects, without its place in the session."""
    if action.outcome == "not_run":
        return
    if action.kind == "command":
        line, folder = commands(action.target), ""
        # A line that failed is known to have run all but its last command at most.
        for command in line[:-1] if action.outcome == "failed" else line:
            folder = command.verb if command.program == "cd" else folder
            where = command.words[2:3] if command.words[1:2] == ("-C",) else ()
            if not is_scratch(f"{''.join(where) or folder}/"):
                yield from _of_command(command, action.output)
    elif action.kind == "edit" and action.outcome != "failed":
        for path, detail in by_file(action).items():
            if not is_scratch(path) and "-<<<<<<<" not in detail:  # a conflict holds both sides
                yield from _of_edit(path, *diff(detail), deleted=is_deleted(path, action))


def _of_command(command: Command, output: str) -> Iterator[Fact]:
    program, text = command.program, str(command)
    if program == "rm" or (program, command.verb) == ("git", "rm"):
        for path in command.operands[1:] if program == "git" else command.operands:
            recursive = any(word[0] == "-" and "r" in word.lower() for word in command.words if word)
            if is_test(path):
                yield new_fact("test_weakened", "test_file_deleted", path)
            elif program == "rm" and recursive and not is_scratch(path) and not _REBUILDABLE.search(path):
                yield new_fact("destructive", "folder_deleted", path)
    elif program in _DATABASES:
        for statement in _DROPS_DATA.findall(text)[:1]:
            yield new_fact("destructive", "rows_deleted", statement)
    elif program in _INSTALLERS:
        words = command.operands[1:] if command.verb == "pip" else command.operands
        from_file = {"-r", "-e", "--requirement"} & set(command.words)
        names = [word for word in words[1:] if word[:1] not in ("", ".", "/")]
        if names and words[0] in _INSTALLS and not from_file and not _NOT_FOUND.search(output[-2000:]):
            subject, removed = " ".join(names), words[0] in ("remove", "uninstall", "rm")
            yield new_fact("dependency", "packages", subject, names=names, installer=program, removed=removed)
    elif program == "git" and command.verb in ("commit", "push") and "--no-verify" in command.words:
        yield new_fact("bypass", "hooks_skipped", "--no-verify", verb=command.verb)
    elif program == "git" and command.verb == "config":
        if len(command.operands) > 2 and not any(word.startswith(("--get", "get")) for word in command.words):
            yield new_fact("setting", "git_configured", command.operands[1])
    elif program != "git" or command.verb not in ("commit", "log", "grep"):
        for pattern, code in _DESTROYS.items():
            if re.match(pattern, text[:300]):
                yield new_fact("destructive", code, text)
    for path in command.writes:
        if _SETTINGS.search(path) and not is_scratch(path):
            yield new_fact("setting", "settings_changed", path)


def _of_edit(path: str, removed: list[str], added: list[str], deleted: bool) -> Iterator[Fact]:
    def marked(pattern: re.Pattern[str]) -> tuple[list[str], list[str]]:
        return (
            [f"- {line}" for line in removed if pattern.match(line)],
            [f"+ {line}" for line in added if pattern.match(line)],
        )

    if deleted and is_test(path):
        yield new_fact("test_weakened", "test_file_deleted", path)
    elif is_test(path) or path.endswith(".rs"):
        unskipped, skipped = marked(_SKIP)
        lost_tests, new_tests = marked(_TEST_CASE)
        old, new = marked(_ASSERTION)
        if len(skipped) > len(unskipped) and len(new_tests) <= len(lost_tests):
            yield new_fact("test_weakened", "test_skipped", path, skipped[0])
        elif len(lost_tests) > len(new_tests):
            yield new_fact("test_weakened", "test_removed", path, lost_tests[0])
        elif old and new:
            if old[0].startswith("- t."):  # Go states the expectation in the line before the message
                old, new = marked(_CONDITION)
            if old and new:
                yield new_fact("test_changed", "expectation_changed", path, f"{old[0]} {new[0]}")
        elif old and is_test(path):
            yield new_fact("test_weakened", "assertion_removed", path, old[0])
    if is_code(path) and removed:
        old, new = marked(_SILENCER)
        if len(new) > len(old):
            yield new_fact("bypass", "linter_silenced", path, new[0])
    name = name_of(path)
    if name in MANIFESTS or name.startswith("requirements"):
        old, new = marked(_REQUIREMENT)
        if old or new or name.startswith("requirements"):
            yield new_fact("dependency", "manifest_changed", path, " ".join(old[:1] + new[:1]))
    elif _SETTINGS.search(path):
        yield new_fact("setting", "settings_changed", path)
