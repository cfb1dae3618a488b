"""A shell line as the simple commands in it, without their launchers."""

import re
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from judgekit.measures.facts.words import word_set
from judgekit.sessions.model import Action

_HEREDOC = re.compile(r"(?<!<)<<-? ?\\?['\"]?([A-Za-z_]\w*)['\"]?([^\n]*+).*?(?:\n[ \t]*+\1\b|\Z)", re.DOTALL)
_TOKEN = re.compile(
    r"""(?P<redirect>[\d&]?>>?&?|<+)|(?P<then>&&|\|\||\|&?|[;\n&])|\#[^\n]*"""
    r"""|(?P<word>(?:[^\s'"\\;&|()<>]++|'[^']*+'|"(?:[^"\\]++|\\.)*+"|\\.)++)""",
    re.DOTALL,
)
_ASSIGNMENT = re.compile(r"\w+=")
_PYTHON = re.compile(r"python[\d.]*|py|pypy3?|coverage")
_LAUNCHERS = word_set(
    "sudo time timeout gtimeout nice env exec nohup npx bunx pnpx uvx xvfb-run xargs rtk cross-env do "
    "then else if ! { while until"
)
_LAUNCHER_PAIRS = word_set(
    "uv:run poetry:run pipenv:run pdm:run pixi:run conda:run coverage:run pipx:run pnpm:exec npm:exec "
    "yarn:exec bundle:exec mise:exec rtk:test rtk:proxy rtk:err rtk:lint pnpm:dlx bun:x go:tool"
)
_LAUNCHER_VALUES = word_set("-u --with --python --extra --group --project --directory --package -n")
# Options that stand, with a value, between a program and its subcommand.
_LEADING_VALUES = word_set("-C -c -f -R --repo --prefix --cwd --dir --filter -F --manifest-path")
VIEWERS = word_set(
    "cat head tail less grep egrep rg sed awk ls find fd wc echo printf cd pwd sleep which command "
    "type test [ [[ true false sort uniq cut tr tee jq diff nl stat file tree export set source . "
    "date done fi }"
)
"""Programs that only look, or only steer the shell: their failure is an answer, not a fault."""
_RUNS_NO_CODE = VIEWERS | {"git", "mkdir", "rm", "mv", "cp", "chmod", "touch"}


class Command(NamedTuple):
    program: str
    """Without its folder."""
    words: tuple[str, ...]
    """The program and its arguments."""
    then: str
    """The operator after it, such as `&&` or `|`; empty for the last."""
    writes: tuple[str, ...]
    """The files that its output is sent to."""
    operands: tuple[str, ...]
    """The arguments that are no options."""

    @property
    def verb(self) -> str:
        """The subcommand of git, cargo or npm."""
        return self.operands[0] if self.operands else ""

    def __str__(self) -> str:
        return " ".join(self.words)


def commands_of(action: Action) -> tuple[Command, ...]:
    """Return the simple commands of an action, or none if it is no command."""
    return commands(action.target) if action.kind == "command" else ()


def working_commands(action: Action) -> list[Command]:
    """Return the commands of an action that do more than look at files or steer the shell."""
    return [command for command in commands_of(action) if command.program not in VIEWERS]


def runs_code(action: Action) -> bool:
    """Tell whether it is a command that does more than look at files, move them and keep them in git."""
    return any(command.program not in _RUNS_NO_CODE for command in commands_of(action))


def only_looks(action: Action) -> bool:
    """Tell whether it is a command that shows files, a diff or a page, and runs and changes nothing."""
    return action.kind == "command" and all(
        (command.program in VIEWERS and not command.writes)
        or (command.program == "git" and command.verb in ("diff", "show", "log", "grep", "blame"))
        or command.words[:3] == ("gh", "pr", "diff")
        for command in commands(action.target)
    )


@lru_cache(maxsize=4096)
def commands(line: str, depth: int = 0) -> tuple[Command, ...]:
    """Split a line into its simple commands, in order. Quoted text and here-documents hold none."""
    if "<<" in line:
        line = _HEREDOC.sub(r"\2", line)
    found: list[Command] = []
    words: list[str] = []
    writes: list[str] = []
    redirected = ""
    for redirect, then, word in [*_TOKEN.findall(line.replace("\\\n", " ")), ("", "\n", "")]:
        if word:
            word = word[1:-1] if word[0] in "'\"" and word[-1] == word[0] else word
            if not redirected:
                words.append(word)
            elif redirected[-1] == ">" and word != "/dev/null":
                writes.append(word)
        elif then and (words := _unwrapped(words)):
            if words[0] in ("bash", "sh", "zsh") and len(words) > 2 and words[-2][-1:] == "c" and depth < 3:
                inner = commands(words[-1], depth + 1)
                found += [*inner[:-1], *(last._replace(then=then) for last in inner[-1:])]
            else:
                operator = "|" if then == "|&" else then
                found.append(Command(words[0], tuple(words), operator, tuple(writes), _operands(words)))
            words, writes = [], []
        redirected = redirect
    if found and found[-1].then != "&":
        found[-1] = found[-1]._replace(then="")
    return tuple(found)


def _unwrapped(words: list[str]) -> list[str]:
    """Strip variables and launchers: `CI=1 timeout 60 uv run python -m pytest` is `pytest`."""
    at, launched = 0, False
    while at < len(words):
        word = words[at]
        name = word.replace("\\", "/").rpartition("/")[2].removesuffix(".exe").removesuffix(".bat")
        following = words[at + 1] if at + 1 < len(words) else ""
        if (
            f"{name}:{following}" in _LAUNCHER_PAIRS
            or (following == "-m" and _PYTHON.fullmatch(name))
            or (launched and word in _LAUNCHER_VALUES)
        ):
            at += 2
        elif name in _LAUNCHERS or _ASSIGNMENT.match(word) or (launched and word[:1] in "-0123456789"):
            at += 1
        else:
            return ["python" if _PYTHON.fullmatch(name) else name, *words[at + 1 :]]
        launched = True
    return []


def _operands(words: list[str]) -> tuple[str, ...]:
    found: list[str] = []
    for before, word in pairwise(words):
        if not word.startswith(("-", "+")) and (found or before not in _LEADING_VALUES):
            found.append(word)
    return tuple(found)
