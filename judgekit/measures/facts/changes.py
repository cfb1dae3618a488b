"""The files that an action changed, and what kind of file each is."""

import re
from functools import lru_cache

from judgekit.measures.facts.shell import VIEWERS, Command, commands_of
from judgekit.measures.facts.words import word_set
from judgekit.sessions.model import Action

_SOURCE = word_set(
    "py pyi pyx js jsx mjs cjs ts tsx mts cts vue svelte go rs java kt kts scala rb php c h cc cpp "
    "hpp cs swift ex exs sql proto gradle"
)
MANIFESTS = word_set(
    "package.json pyproject.toml setup.py Pipfile go.mod Cargo.toml pom.xml build.gradle "
    "build.gradle.kts Gemfile composer.json"
)
_SCRATCH = re.compile(r"^(?:/private)?/(?:tmp|var/tmp|var/folders)/|\.claude/plans/|^\$")
_TEST = re.compile(r"(?:^|/)(?:tests?/|__tests__/|test_[^/]*$)|(?:_test|\.test|\.spec|Tests?|_spec)\.\w+$")
# Not a comment, a docstring, a release's number, a file's heading, or an excerpt's mark of a cut.
_CODE_LINE = re.compile(
    r'''\n(?![-+][ \t]*+(?://|/\*|[#*](?![^ /\n])|"""|"version": |version = "|\n|\Z)|@@ |\[… )'''
)
_THROWAWAY = re.compile(r"(?:\./)?(?:repro|demo|debug|scratch|te?mp_)[\w-]*\.\w+")
_PROSE = re.compile(r'^\+\s*(?://|# |/?\*|""")', re.MULTILINE)
_MOVERS = frozenset(("mv", "cp", "rm", "touch", "tee"))
_FIXES = re.compile(r" --(?:fix|write)\b|:fix\b")
_IN_PLACE = re.compile(r"-[0a-z]*i|--in-place")
_PATH = re.compile(r"[\w./@~*-]+\.\w+")
_SCRIPTED = re.compile(r"\.write(?:_text|FileSync|lines)?\(")
_GENERATING = word_set("generate add get mod init new update remove")


def name_of(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]


def is_scratch(path: str) -> bool:
    return bool(_SCRATCH.search(path))


@lru_cache(maxsize=1024)
def is_code(path: str) -> bool:
    name = name_of(path)
    return (name.rpartition(".")[2] in _SOURCE or name in MANIFESTS) and not is_scratch(path)


def is_test(path: str) -> bool:
    return is_code(path) and bool(_TEST.search(path.replace("\\", "/")))


def is_document(edit: Action) -> bool:
    """Tell whether it changes prose: a document, a comment or a docstring."""
    return any(not is_code(path) for path in touched(edit)) or bool(_PROSE.search(edit.detail))


def is_deleted(path: str, edit: Action) -> bool:
    return f"{path} (deleted)" in edit.detail


def touched(action: Action) -> list[str]:
    """Return the paths that it tried to write, move or remove, whether or not that worked."""
    if action.kind == "edit":
        return [path for path in action.target.split("\n") if path]
    return [path for command in commands_of(action) for path in _written(command) + _moved(command)]


def rewrites(action: Action) -> bool:
    """Tell whether it is a command that can change files which it does not name."""
    scripted = action.kind == "command" and bool(_SCRIPTED.search(action.target))
    return scripted or any(map(_rewrites, commands_of(action)))


def took_effect(action: Action) -> bool:
    """Tell whether its change was made. A line of several commands may fail after its edit."""
    return action.outcome != "not_run" and (action.outcome != "failed" or action.kind == "command")


def changed_code(action: Action) -> str:
    """Return the path of the code that it changed, or nothing for a change to comments or documents."""
    if action.kind not in ("command", "edit") or not took_effect(action):
        return ""
    if action.kind == "command":
        paths = [path for command in commands_of(action) for path in _written(command)]
        return next(filter(_is_product, paths), "")
    path = next((path for path in touched(action) if _is_product(path) and not is_deleted(path, action)), "")
    return path if not action.detail or first_code(action.detail) >= 0 else ""


def _is_product(path: str) -> bool:
    """Tell whether it is the project's code, and not a script written to try something out."""
    return is_code(path) and not _THROWAWAY.fullmatch(path)


def first_code(detail: str) -> int:
    """Return where an edit's first line of code starts, or -1 if it has only comments."""
    found = _CODE_LINE.search(f"\n{detail}")
    return found.start() if found else -1


def by_file(edit: Action) -> dict[str, str]:
    """Split an edit into each file's part."""
    if not edit.detail.startswith("@@ "):
        return dict.fromkeys(touched(edit), edit.detail)
    parts = (part.partition("\n") for part in f"\n{edit.detail}".split("\n@@ ")[1:])
    details = {head.removesuffix(" (deleted)"): detail for head, _, detail in parts}
    return {path: details.get(path, "") for path in touched(edit)}


def diff(detail: str) -> tuple[list[str], list[str]]:
    """Return the lines that an edit really removed and added, without their indentation."""
    lines = detail.split("\n")
    old = [line[1:].strip() for line in lines if line[:1] == "-"]
    new = [line[1:].strip() for line in lines if line[:1] == "+"]
    same = set(old) & set(new) | {""}
    return [line for line in old if line not in same], [line for line in new if line not in same]


def _in_place(command: Command) -> bool:
    return command.program in ("sed", "gsed", "perl") and any(map(_IN_PLACE.match, command.words))


def _written(command: Command) -> list[str]:
    if _in_place(command):
        return [word for word in command.words[2:] if _PATH.fullmatch(word)]
    return [*command.writes, *(command.operands if command.program == "tee" else ())]


def _moved(command: Command) -> list[str]:
    if command.program == "git":
        return list(command.operands[1:]) if command.verb in ("mv", "rm", "restore") else []
    return list(command.operands) if command.program in _MOVERS else []


def _rewrites(command: Command) -> bool:
    program = command.program
    if program in VIEWERS and program != "sed":
        return False
    return (
        _in_place(command)
        or program in ("patch", "apply_patch")
        or (program == "git" and command.verb in ("apply", "cherry-pick", "merge", "rebase", "revert", "am"))
        or (program not in ("git", "gh", "sed") and command.verb in _GENERATING)
        or bool(_FIXES.search(str(command)))
    )
