"""The commands in which an agent ran code: what each ran, and how it ended."""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

from judgekit.measures.facts.changes import by_file, diff, name_of, took_effect, written_files
from judgekit.measures.facts.history import PENDING, CheckRun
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
_LOADED = re.compile(r"^[ \t]*(?:from|import) +([\w.]+)|([\w-]+)\.(?:py|sh)\b", re.MULTILINE)
_WHOLE_FILE = re.compile(r"(?i)write|create")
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
    scripts: dict[str, str]
    """The agent's own lines, at that time, in each file that the command names."""
    modules: dict[str, str]
    """The same for the files that those import or start."""
    is_own: bool
    """The agent wrote all that the command names: its scripts, or code on the command line."""

    @property
    def source(self) -> str:
        return "\n".join([self.action.target, *self.scripts.values()])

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


def trials(actions: Iterable[Action], checks: Iterable[CheckRun], created: set[str]) -> list[CodeTrial]:
    """Return the trials among some actions. `created` holds the names of the files that the agent made."""
    statuses: dict[int, list[str]] = {}
    for run in checks:
        statuses.setdefault(run.action.number, []).append(run.status)
    written: dict[str, str] = {}
    found = []
    for action in actions:
        if action.outcome == "not_run":
            continue
        _note_lines(action, written)
        running = list(filter(_runs_code, commands_of(action)))
        if not running:
            continue
        names = [name_of(word) for each in running for word in each.words[:4] if SCRIPT.fullmatch(word)]
        scripts = {name: written.get(name, "") for name in names}
        inline = any(not {"-c", "-e", "-"}.isdisjoint(each.words[1:2]) for each in running)
        is_own = created.issuperset(names) if names else inline or "<<" in action.target
        own_statuses = statuses.get(action.number, [])
        # A script named like a test is judged as any other script: by how it ended.
        is_check = bool(own_statuses) and not is_own
        status = _status(action, own_statuses if is_check or "failed" in own_statuses else [])
        found.append(CodeTrial(action, status, is_check, scripts, _modules(scripts, written), is_own))
    return found


def own_lines(actions: Iterable[Action]) -> dict[str, str]:
    """Return the agent's own lines in each file, by its name, after some actions."""
    written: dict[str, str] = {}
    for action in actions:
        _note_lines(action, written)
    return written


def _runs_code(command: Command) -> bool:
    asks = command.words[-1] in ("--version", "-V", "--help")
    return not (command.program in _HOUSEKEEPING or is_install(command) or asks)


def _note_lines(action: Action, written: dict[str, str]) -> None:
    """Bring the agent's own lines in each file up to date with an action."""
    if not took_effect(action):
        return
    if action.kind != "edit":
        written.update((name_of(path), text) for path, text in written_files(action).items())
        return
    for path, detail in by_file(action).items():
        removed, added = diff(detail)
        kept = "" if _WHOLE_FILE.search(action.tool) else written.get(name_of(path), "")
        gone = set(removed)
        written[name_of(path)] = "\n".join([*(line for line in kept.split("\n") if line not in gone), *added])


def _modules(scripts: dict[str, str], written: dict[str, str]) -> dict[str, str]:
    loaded = {
        f"{(module or started).rpartition('.')[2]}.py"
        for source in scripts.values()
        for module, started in _LOADED.findall(source)
    }
    return {name: written[name] for name in sorted(loaded) if name in written and name not in scripts}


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
