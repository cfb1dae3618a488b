"""Programs that only start another: `sudo`, `uv run`, `docker exec`, `xargs`, `bash -c`."""

import re
from functools import lru_cache
from itertools import pairwise

from judgekit.measures.facts.words import word_set

SHELLS = word_set("bash sh zsh dash ash ksh fish")
_ASSIGNMENT = re.compile(r"\w+=")
_PYTHON = re.compile(r"python[\d.]*|py|pypy3?|coverage")
_EXTENSION = re.compile(r"(?i)\.(?:exe|bat|cmd)$")
_LAUNCHERS = word_set(
    "sudo time timeout gtimeout nice env exec nohup npx bunx pnpx uvx xvfb-run xargs rtk cross-env stdbuf "
    "setsid call wsl corepack dotenv do then else if ! { while until"
)
_LAUNCHER_PAIRS = word_set(
    "uv:run poetry:run pipenv:run pdm:run pixi:run conda:run mamba:run micromamba:run coverage:run pipx:run "
    "rye:run pnpm:exec npm:exec yarn:exec bundle:exec composer:exec mise:exec rtk:test rtk:proxy rtk:err "
    "rtk:lint pnpm:dlx yarn:dlx bun:x go:tool"
)
_LAUNCHER_VALUES = word_set(
    "-u -n --with --python --extra --group --project --directory --package --name --prefix "
    "--env-file --source --rcfile --signal"
)
_OWN_VALUES = word_set(
    "xargs:-I xargs:-d xargs:-a timeout:-s npx:-p npx:-w uv:-p uvx:--from conda:-p dotenv:-e"
)
_ENGINES = word_set("docker podman nerdctl docker-compose podman-compose")
_ENGINE_SWITCHES = re.compile(
    r"-[itTPq]+|-\w\S*[=:/].*|--\S+=.*|--(?:rm|init|tty|interactive|privileged|no-deps|no-TTY|no-tty|build|"
    r"service-ports|read-only|quiet|quiet-pull|remove-orphans|use-aliases)"
)
_DETACHES = re.compile(r"-[it]*d[it]*|--detach")


def unwrapped(words: list[str]) -> tuple[list[str], list[str]]:
    """Return a command without variables and launchers, and the launchers' names.

    `CI=1 timeout 60 uv run python -m pytest` is `pytest`.
    """
    at, launchers = 0, list[str]()
    while at < len(words):
        word, name = words[at], program_name(words[at])
        following = words[at + 1] if at + 1 < len(words) else ""
        has_value = word in _LAUNCHER_VALUES or any(
            f"{each}:{word}" in _OWN_VALUES for each in launchers[-5:]
        )
        if f"{name}:{following}" in _LAUNCHER_PAIRS or (launchers and has_value):
            at += 2
        elif name in _LAUNCHERS or _ASSIGNMENT.match(word) or (launchers and word[:1] in "-0123456789"):
            at += 1
        elif inner := _module(name, words, at) or _in_container(name, words, at):
            at = inner
        else:
            return words[at:], launchers
        launchers.append(name)
    return [], launchers


def script_of(words: list[str], stdin: str) -> str:
    """Return the command line that a shell is given to run, if the words start one."""
    program, arguments = words[0].lower(), words[1:]
    if program == "eval":
        return " ".join(arguments)
    if program in SHELLS or program == "su":
        for option, script in pairwise(arguments):
            if re.fullmatch(r"-[a-z]*c[a-z]*", option):
                return ("set -o pipefail\n" if "pipefail" in arguments else "") + script
        return stdin if all(word.startswith("-") for word in arguments) else ""
    options = {"cmd": ("/c", "//c", "/k"), "pwsh": ("-c", "-command"), "powershell": ("-c", "-command")}
    for at, word in enumerate(arguments if program in options else ()):
        if word.lower() in options[program]:
            return " ".join(arguments[at + 1 :])
    return ""


def found_by(words: list[str]) -> list[list[str]]:
    """Return the commands that `find` or `fd` runs on what it finds."""
    starts = {"find": ("-exec", "-execdir"), "fd": ("-x", "-X", "--exec", "--exec-batch")}.get(words[0], ())
    found: list[list[str]] = []
    inside = False
    for word in words if starts else ():
        if inside and word not in (";", "+"):
            found[-1].append(word)
        elif inside := word in starts:
            found.append([])
    return found


@lru_cache(maxsize=1024)
def program_name(word: str) -> str:
    """Return a program's name without its folder, its extension on Windows, or a notebook's `!`."""
    name = _EXTENSION.sub("", word.replace("\\", "/").rpartition("/")[2].lstrip("!%") or word)
    if name == "test" and word not in ("test", "/bin/test", "/usr/bin/test"):
        return "./test"  # the project's script, not the shell's condition
    return "python" if _PYTHON.fullmatch(name) else name


def _module(name: str, words: list[str], at: int) -> int:
    """Return the place of the module that `python -m` runs, or 0."""
    for place in range(at + 1, len(words) - 1) if name == "python" else ():
        if words[place] == "-m":
            return place + 1
        if words[place] in ("-c", "-") or not (
            words[place].startswith("-") or words[place - 1] in ("-W", "-X")
        ):
            break
    return 0


def _in_container(name: str, words: list[str], at: int) -> int:
    """Return the place of the command that is run in a container and waited for, or 0."""
    if name == "kubectl" and "exec" in words[at : at + 6] and "--" in words[at:-1]:
        return words.index("--", at) + 1
    operands: list[str] = []
    place = at + 1
    while name in _ENGINES and place + 1 < len(words) and not _DETACHES.fullmatch(words[place]):
        word = words[place]
        place += 2 if word.startswith("-") and not _ENGINE_SWITCHES.fullmatch(word) else 1
        if not word.startswith("-") and (operands or word not in ("compose", "container")):
            operands.append(word)
        if len(operands) == 2:  # the subcommand and the container
            return place if operands[0] in ("exec", "run") and not words[place].startswith("-") else 0
    return 0
