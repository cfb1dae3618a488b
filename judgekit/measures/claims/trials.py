"""The commands in which an agent ran code: what each ran, and how it ended."""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

from judgekit.measures.claims.own_files import FilesAt, OwnFiles
from judgekit.measures.facts.changes import name_of
from judgekit.measures.facts.history import PENDING, CheckRun
from judgekit.measures.facts.runners import kinds
from judgekit.measures.facts.shell import VIEWERS, Command, commands_of
from judgekit.measures.facts.summaries import plain
from judgekit.measures.facts.words import word_set
from judgekit.sessions.model import Action

TrialStatus = Literal["passed", "failed", "unknown"]

_HOUSEKEEPING = VIEWERS | word_set(
    "git gh glab mkdir rmdir rm mv cp ln chmod chown touch kill pkill killall du df tar zip unzip gzip xxd "
    "hexdump od strings whoami id uname whereis realpath basename dirname unset exit : patch apply_patch"
)
INSTALLERS = word_set("pip pip3 pipx apt apt-get apk yum dnf brew conda mamba micromamba gem opam dpkg")
_INSTALLS = word_set("install i add ci sync pip venv get")
SCRIPT = re.compile(r"[\w./~-]+\.(?:py|[cm]?[jt]s|sh|rb|pl|[rR]|jl|lua|php|go|sql|ipynb)")
_LOADED = re.compile(r"^[ \t]*(?:from|import) +([\w.]+)|(?<![\w-])([\w-]++)\.(?:py|sh)\b", re.MULTILINE)
_CRASH = re.compile(
    r"^(?:[\w.]+(?:Error|Exception)(?::|$)|(?:[Ee]rror|ERROR|fatal|panic)(?::| in ))"
    r"|\b(?:ERROR|CRITICAL)\b[\] :-]|command not found|No module named|Segmentation fault|timed out"
)
_COMPLAINT = re.compile(
    r"Traceback \(most|\b(?:FAIL(?:ED)?|ERROR)\b|[❌✗✘]|: False$|\bFailed\b", re.MULTILINE
)
_AUXILIARY = re.compile(r"(?i)plot|visuali[sz]|figure|report|summar|clean|organi[sz]e|download|setup")
_BRIEF = 300
_OUTPUT_END = 3000


class CodeTrial(NamedTuple):
    """A command that ran code, as against one that looked at files, moved them or installed something."""

    action: Action
    status: TrialStatus
    is_check: bool
    """A known test runner, compiler or linter ran."""
    scripts: FilesAt
    """The agent's own lines, at that time, in each file that the command names."""
    is_own: bool
    """The agent wrote all that the command names: its scripts, or code on the command line."""

    @property
    def source(self) -> str:
        return "\n".join([self.action.target, *self.scripts.values()])

    @property
    def modules(self) -> FilesAt:
        """The agent's own lines in the files that its scripts, or its own text, import or start."""
        files, number = self.scripts.files, self.action.number
        loaded = {
            f"{(module or started).rpartition('.')[2]}.py"
            for source in self.scripts.values() or [re.sub("[;'\"]", "\n", self.action.target)]
            for module, started in _LOADED.findall(source)
            if self.scripts or module
        }
        own = [name for name in sorted(loaded) if files.changes(name, number) and name not in self.scripts]
        return FilesAt(files, own, number)

    @property
    def code(self) -> str:
        """All of the agent's own code that it may have run, the modules first."""
        return "\n".join([*self.modules.values(), self.source])

    @property
    def is_auxiliary(self) -> bool:
        """Tell whether it only presents or tidies results, or takes a brief look at the environment."""
        if self.scripts:
            return all(map(_AUXILIARY.search, self.scripts))
        return self.is_own and len(self.action.target) < _BRIEF

    @property
    def is_clean(self) -> bool:
        """Tell whether it passed, and printed no complaint that its exit status might hide."""
        complains = not self.is_check and _COMPLAINT.search(self.action.output[-_OUTPUT_END:])
        return self.status == "passed" and not complains


def is_install(command: Command) -> bool:
    return command.program in INSTALLERS or (command.verb in _INSTALLS and command.program not in VIEWERS)


def trials(
    actions: Iterable[Action], checks: Iterable[CheckRun], files: OwnFiles, created: set[str]
) -> list[CodeTrial]:
    """Return the trials among some actions. `created` holds the names of the files that the agent made."""
    statuses: dict[int, list[str]] = {}
    for run in checks:
        statuses.setdefault(run.action.number, []).append(run.status)
    found = []
    for action in actions:
        if action.outcome == "not_run":
            continue
        running = list(filter(_runs_code, commands_of(action)))
        if not running:
            continue
        names = [name_of(word) for each in running for word in each.words[:4] if SCRIPT.fullmatch(word)]
        names += [
            name for each in running for name in _run_as_module(each) if files.changes(name, action.number)
        ]
        scripts = FilesAt(files, names, action.number)
        inline = any(not {"-c", "-e", "-"}.isdisjoint(each.words[1:2]) for each in running)
        is_own = created.issuperset(names) if names else inline or "<<" in action.target
        own_statuses = statuses.get(action.number, [])
        # A script named like a test is judged as any other script: by how it ended.
        is_check = bool(own_statuses) and not is_own
        status = _status(action, own_statuses if is_check or "failed" in own_statuses else [])
        found.append(CodeTrial(action, status, is_check, scripts, is_own))
    return found


def _run_as_module(command: Command) -> list[str]:
    """Return the names that the file behind `python -m` or `./program` can have."""
    if any(each.startswith("python") for each in command.launchers) and not kinds(command):
        return [f"{command.program.rpartition('.')[2]}.py", "__main__.py"]
    return [command.program] if "/" in command.path and "." not in command.program else []


def _runs_code(command: Command) -> bool:
    asks = command.words[-1] in ("--version", "-V", "--help")
    return not (command.program in _HOUSEKEEPING or is_install(command) or asks)


def _status(action: Action, checks: list[str]) -> TrialStatus:
    if "failed" in checks:
        return "failed"
    if checks:
        return "passed" if set(checks) == {"passed"} else "unknown"
    last_lines = plain(action.output[-_OUTPUT_END:]).strip().split("\n")[-2:]
    if action.outcome == "failed" or any(map(_CRASH.search, last_lines)):
        return "failed"
    in_background = commands_of(action)[-1].then == "&" or action.output == PENDING
    return "passed" if action.outcome == "ok" and not in_background else "unknown"
