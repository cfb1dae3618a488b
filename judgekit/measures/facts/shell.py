"""A shell line as the simple commands in it, without their launchers."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import islice, pairwise, takewhile, zip_longest
from typing import NamedTuple

from judgekit.measures.facts.launchers import found_by, program_name, script_of, unwrapped
from judgekit.measures.facts.syntax import Call, calls, followed_by, without_documents
from judgekit.measures.facts.words import word_set
from judgekit.sessions.model import Action

# Options that stand, with a value, between a program and its subcommand.
_LEADING_VALUES = word_set(
    "-C -c -f -R --repo --prefix --cwd --dir --filter -F --manifest-path --working-dir"
)
_PLACEHOLDER = re.compile(r"(?<!%)%[-\d.]*+[a-z]")
_MAX_NESTING, _MAX_COMMANDS = 4, 5000
VIEWERS = word_set(
    "cat head tail less grep egrep rg sed awk ls find fd wc echo printf cd pwd sleep which command "
    "type test [ [[ true false sort uniq cut tr tee jq diff nl stat file tree export set source . "
    "date done fi } : exit local declare unset read seq basename dirname realpath nproc pushd popd "
    "dir findstr Get-Content Get-ChildItem Select-Object Select-String Set-Location Out-String Out-Null "
    "Tee-Object Write-Host Write-Output"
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
    stdin: str = ""
    """The text that the line itself gives it: a here-document, or what `echo` pipes in."""
    appends: bool = False
    """Whether its output is added to the end of the files in `writes`."""
    masked: bool = False
    """Whether a loop, a condition, a `!` or a substitution hides its exit status."""
    fed_by: tuple[str, ...] = ()
    """The words of the commands that choose its files, for `xargs`, `find -exec`, a loop or `$(…)`."""
    path: str = ""
    """The program as it was written."""
    launchers: tuple[str, ...] = ()
    """What stood before the program: variables, and the likes of `sudo` and `docker`."""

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
def commands(line: str) -> tuple[Command, ...]:
    """Return the simple commands that a line runs, in order. Quoted text holds none, but for a script."""
    documents: list[str] = []
    found = list(islice(_commands(calls(line, documents), documents, 0), _MAX_COMMANDS))
    if found and found[-1].then != "&":
        found[-1] = found[-1]._replace(then="")
    return tuple(found)


def decides_exit(line: tuple[Command, ...], at: int) -> bool:
    """Tell whether the line would have failed, had the command at this place failed."""
    options = " ".join(str(command) for command in line[:at] if command.program == "set")
    passing = {"&&", "", "|"} if "pipefail" in options else {"&&", ""}
    if line[at].masked or (line[at].then == "|" and "|" not in passing):
        return False
    if re.search(r" -[a-z]*e|errexit", options) and "+e" not in options:
        stop = next((command.then for command in line[at:] if command.then not in passing - {"&&"}), "")
        if stop in (";", "\n"):
            return True
    return all(command.then in ("&&", "", "|") for command in line[at:])


def printed(command: Command) -> str:
    """Return the text that a command prints straight from the line, as `echo` and `cat <<EOF` do."""
    arguments = list(command.words[1:])
    if command.program == "tee" or (command.program == "cat" and command.operands == ()):
        return command.stdin
    if command.program == "echo":
        option = arguments.pop(0) if arguments and arguments[0] in ("-e", "-n", "-en", "-ne") else ""
        text = " ".join(arguments) + ("" if "n" in option else "\n")
        return text.replace("\\n", "\n") if "e" in option else text
    if command.program == "printf" and arguments:
        first, *rest = _PLACEHOLDER.split(arguments[0].replace("\\n", "\n").replace("\\t", "\t"))
        # The format is used again for as long as there are values.
        text = ""
        for start in range(1, min(max(len(arguments), 2), _MAX_COMMANDS), len(rest) or _MAX_COMMANDS):
            values = arguments[start : start + len(rest)]
            text += first + "".join(value + after for value, after in zip_longest(values, rest, fillvalue=""))
        return text.replace("%%", "%")
    return ""


def _commands(line: list[Call], documents: list[str], depth: int) -> Iterator[Command]:
    piped = ""
    for call in line:
        words, launchers = unwrapped(call.words)
        path = words[0] if words else ":"  # a launcher alone, such as `env`, still has an exit status
        words = [program_name(path), *words[1:]]
        script = script_of(words, call.stdin or piped) if depth < _MAX_NESTING else ""
        chosen = "xargs" in launchers or any("$" in word or "`" in word or "{}" in word for word in words)
        fed_by = call.fed_by if chosen else ()
        if script:
            inner = [_inside(each, call) for each in calls(script, documents)]
            if inner and inner[-1].then != "&":
                followed_by(inner, call.then)
        else:
            words = [*map(without_documents, words)]
            stdin = call.stdin or piped
            command = Command(
                words[0],
                tuple(words),
                call.then,
                call.writes,
                _operands(words),
                stdin,
                call.appends,
                call.masked,
                fed_by,
                path,
                tuple(launchers),
            )
            yield command
            piped = printed(command) if call.then == "|" and not call.writes else ""
            search = tuple(takewhile(lambda word: not word.startswith(("-exec", "--exec", "-x")), words))
            # `xargs` stands for the files that `find` appends.
            inner = [
                Call(["xargs", *each], call.then, masked=True, fed_by=search) for each in found_by(words)
            ]
        if depth < _MAX_NESTING:
            yield from _commands(inner, documents, depth + 1)


def _inside(call: Call, shell: Call) -> Call:
    """Give a call of a quoted script what applies to the shell that runs it."""
    return replace(
        call,
        writes=call.writes or shell.writes,
        masked=call.masked or shell.masked,
        fed_by=call.fed_by or shell.fed_by,
    )


def _operands(words: list[str]) -> tuple[str, ...]:
    found: list[str] = []
    leading = _LEADING_VALUES | {"-w", "--workspace"} if words[0] == "npm" else _LEADING_VALUES
    for before, word in pairwise(words):
        if not word.startswith(("-", "+")) and (found or before not in leading):
            found.append(word)
    return tuple(found)
