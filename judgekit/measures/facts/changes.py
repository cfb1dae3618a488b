"""The files that an action changed, and what kind of file each is."""

import re
from functools import lru_cache
from itertools import pairwise

from judgekit.measures.facts.scripts import written_by
from judgekit.measures.facts.shell import VIEWERS, Command, commands_of, printed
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
UNNAMED = "the code"
"""What `changed_code` gives for an edit of files that the command does not name."""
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
_IN_PLACE = re.compile(r"-[0-9Ealnprsuwz]*i|--in-place")
_INTERPRETERS = word_set("python node ruby bun")
_ONLY_TRIES = word_set("--check --stat --numstat --summary --cached --dry-run --version --help")
_PATCHED = re.compile(r"^(?:\+\+\+ (?:b/)?|\*\*\* (?:Add|Update) File: )(?!/dev/null)(\S+)", re.MULTILINE)
_GLOB = re.compile(r"[\w./*-]*\*\w*\.\w+|[\w./-]+\.(?:md|rst|txt|json|ya?ml|toml)")
_EXCLUDING = word_set("-v --exclude -path -prune")
_NOT_CODE = re.compile(r"(?:\./)?docs?(?:/|$)|/tmp(?:/|$)")
_PATH = re.compile(r"[\w./@~*-]+\.\w+")
_FOLDER = re.compile(r"(?<![^/])([^/*$~]*[^/*$~.])/")
_SCRIPTED = re.compile(r"\.write(?:_text|FileSync|lines)?\(")
_GENERATING = word_set("generate add get mod init new update remove")


def name_of(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]


def may_be_same(one: str, other: str) -> bool:
    """Tell whether the folders of two paths agree. Either may leave some out."""
    short, long = sorted((_FOLDER.findall(path.replace("\\", "/").lower()) for path in (one, other)), key=len)
    rest = iter(long)
    return all(folder in rest for folder in short)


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
    files = written_files(action)
    paths = [path for command in commands_of(action) for path in _written(command, files) + _moved(command)]
    return paths + _written_by_cell(action)


def written_files(action: Action) -> dict[str, str]:
    """Return the text that a command line itself puts in each file, by here-document or `echo`."""
    files: dict[str, list[str]] = {}
    for command in commands_of(action):
        tees = command.program == "tee"
        paths = [*command.writes, *(command.operands if tees else ())]
        text = printed(command) if paths else ""
        for path in paths if text else ():
            if not command.appends and not (tees and {"-a", "--append"} & set(command.words)):
                files.pop(path, None)
            files.setdefault(path, []).append(text)
    return {path: "".join(parts) for path, parts in files.items()}


def _written_by_cell(action: Action) -> list[str]:
    is_cell = action.kind == "command" and "python" in action.tool.lower()
    return list(written_by(action.target)) if is_cell else []


def rewrites(action: Action) -> bool:
    """Tell whether it is a command that can change files which it does not name."""
    scripted = action.kind == "command" and bool(_SCRIPTED.search(action.target))
    return scripted or any(map(_rewrites, commands_of(action)))


def took_effect(action: Action) -> bool:
    """Tell whether its change was made. A line of several commands may fail after its edit."""
    return action.outcome != "not_run" and (action.outcome != "failed" or action.kind == "command")


def changed_code(action: Action, start: int = 0) -> str:
    """Return the path of the code that it changed, or nothing for a change to comments or documents.

    Of a command line, only the commands from the place `start` on are read.
    """
    if action.kind not in ("command", "edit") or not took_effect(action):
        return ""
    if action.kind == "command":
        line, files = commands_of(action)[start:], written_files(action)
        if action.outcome == "failed" and line and _patches(line[-1]) and line[-1].program == "git":
            line = line[:-1]  # git applies a patch whole or not at all
        changed = [_changed_code(command, files) for command in line]
        return next(filter(None, [*changed, *filter(_is_product, _written_by_cell(action))]), "")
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
    if command.program == "sd":
        return len(command.operands) > 2 and {"-p", "--preview"}.isdisjoint(command.words)
    if command.program in ("awk", "gawk"):
        return "inplace" in command.words
    return command.program in ("sed", "gsed", "perl", "ruby") and any(map(_IN_PLACE.match, command.words))


def _written(command: Command, files: dict[str, str]) -> list[str]:
    """Return the paths that it writes, or patterns for them. `files` holds those that its line wrote."""
    found = [*command.writes, *(command.operands if command.program == "tee" else ())]
    if _in_place(command):
        found += [word for word in command.words[2:] if _PATH.fullmatch(word)]
        return found + _chosen(command.fed_by)
    if _patches(command):
        patch = command.stdin or "".join(files.values())
        return found + _PATCHED.findall(patch)
    if command.program in _INTERPRETERS:
        inline = (word for option, word in pairwise(command.words) if option in ("-c", "-e", "--eval"))
        return [*found, *written_by(next(inline, "") or files.get(command.verb) or command.stdin)]
    if command.program in ("Set-Content", "Add-Content", "Out-File"):
        return found + list(command.operands[:1])
    return found


def _chosen(fed_by: tuple[str, ...]) -> list[str]:
    """Return the files, or the patterns for them, that a search was limited to."""
    words = (word.removeprefix("--include=") for word in fed_by)
    pairs = pairwise(["", *words])
    return [
        word
        for option, word in pairs
        if option not in _EXCLUDING and (is_code(word) or _GLOB.fullmatch(word))
    ]


def _patches(command: Command) -> bool:
    applies = command.program in ("patch", "apply_patch") or (command.program, command.verb) == (
        "git",
        "apply",
    )
    return applies and _ONLY_TRIES.isdisjoint(command.words)


def _changed_code(command: Command, files: dict[str, str]) -> str:
    paths = _written(command, files)
    if command.program in ("cp", "mv") and len(command.operands) == 2 and not _is_product(command.verb):
        paths.append(command.operands[1])  # a draft is put in place
    if (
        command.program == "git"
        and command.verb in ("checkout", "restore")
        and "--staged" not in command.words
    ):
        paths += command.operands[1:]
    named = next(filter(_is_product, paths), "")
    if named or len(paths) > len(command.writes):
        return named
    if _in_place(command):
        unnamed = command.fed_by or command.words[-1].startswith("$") or command.words[-1].endswith("*")
        elsewhere = any(map(_NOT_CODE.match, command.fed_by or command.words[-1:]))
        return UNNAMED if unnamed and not elsewhere else ""
    return UNNAMED if _patches(command) else ""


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
