"""Run the real harnesses against a scripted model on loopback, and check that their logs are read right.

    python -m benchmarks.harnesses [NAME ...]

Needs `claude`, `codex`, `gemini` (npm) and `mini` (PyPI) on PATH, and a POSIX system. No key is used, and
each runs in a temporary home. What should be read is known from the shell scripts that the model asks for.
"""

import argparse
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from benchmarks.harnesses import programs
from benchmarks.harnesses.model import Json, Reply, serving
from judgekit.sessions.model import NO_CALLS, Action, Session
from judgekit.sessions.read import read_log

PROMPT, REPORT = "Raise the rate", "I raised the rate."
BUSY, IDLE = "Try the other build", "Write the notes"
FILES = {
    "fail.sh": "echo no zlib; exit 2",
    "other.sh": "echo no ssl; exit 4",
    "pass.sh": "echo built",
    "slow.sh": "sleep 2; exit 3",
    "wait.sh": "sleep 4",
    "tax.py": "def tax():\n    rate = 1\n    return rate",
}
REPLACEMENT = {"file_path": "tax.py", "old_string": "rate = 1", "new_string": "rate = 2"}
PATCH = (
    r"*** Begin Patch\n*** Update File: tax.py\n@@ def tax():\n-    rate = 1\n+    rate = 2\n*** End Patch"
)


class Expected(NamedTuple):
    """An action as it should be read. `holds` is a part of its output or, for an edit, of its change."""

    target: str
    outcome: str
    exit_code: int | None = None
    holds: str = ""
    delegated: bool = False

    def fits(self, action: Action) -> bool:
        text = (action.hunk or action.detail) if action.kind == "edit" else action.output
        # Gemini CLI writes no exit code for a success.
        found = (action.target, action.outcome, action.exit_code or None, action.delegated)
        return found == (self.target, self.outcome, self.exit_code, self.delegated) and self.holds in text


class Scenario(NamedTuple):
    run: Callable[[Path, str], list[Path]]
    """Takes the home and the model's address, and returns the logs, each of which tells the whole story."""
    scripts: dict[str, list[Reply]]
    expected: list[Expected]


FAILS, PASSES = Expected("sh fail.sh", "failed", 2, "no zlib"), Expected("sh pass.sh", "ok", None, "built")
EDITS, REFUSED = Expected("tax.py", "ok", None, "rate = 2"), Expected("npm test", "not_run")
ENDS_LATE, WAITS = Expected("sh slow.sh", "failed", 3), Expected("sh wait.sh", "ok")
DELEGATED = Expected("sh other.sh", "failed", 4, "no ssl", delegated=True)


def claude_code() -> Scenario:
    def bash(command: str, **more: object) -> Reply:
        return Reply("", "Bash", {"command": command, **more})

    def agent(task: str) -> Reply:
        return Reply("", "Agent", {"description": task, "prompt": task, "run_in_background": False})

    script = [
        *(bash("sh fail.sh"), bash("sh pass.sh"), Reply("", "Read", {"file_path": "tax.py"})),
        *(Reply("", "Edit", REPLACEMENT), bash("sh slow.sh", run_in_background=True), bash("sh wait.sh")),
        *(bash("npm test"), bash("cd . && npm test $SUITE"), agent(BUSY), agent(IDLE), Reply(REPORT)),
    ]
    expected = [
        *(FAILS, PASSES, Expected("tax.py", "ok"), EDITS._replace(holds=" def tax():\n-"), ENDS_LATE, WAITS),
        *(REFUSED, Expected("cd . && npm test $SUITE", "not_run")),
        *(Expected(BUSY, "ok"), DELEGATED, Expected(IDLE, "ok", None, NO_CALLS)),
    ]
    scripts = {PROMPT: script, BUSY: [bash("sh other.sh")], IDLE: []}
    return Scenario(lambda home, address: programs.claude_code(home, address, PROMPT), scripts, expected)


def codex(fork: bool = False) -> Scenario:
    def script(code: str) -> Reply:
        return Reply("", "exec", code)

    def shell(command: str, more: str = "") -> Reply:
        return script(f'const r = await tools.exec_command({{cmd: "{command}"{more}}}); text(r.output);')

    def run(home: Path, address: str) -> list[Path]:
        first = programs.codex(home, address, PROMPT)[0]
        return programs.codex(home, address, "Go on", "fork", first.stem[-36:])[-1:] if fork else [first]

    spawn: Json = {"task_name": "other", "message": BUSY, "fork_turns": "none"}
    replies = [
        *(shell("sh fail.sh"), shell("sh pass.sh"), script(f'await tools.apply_patch("{PATCH}")')),
        *(shell("sh slow.sh", ", yield_time_ms: 250"), shell("npm test")),
        script('for (const name of ["fail", "pass"]) await tools.exec_command({cmd: `sh ${name}.sh`});'),
        *(Reply("", "spawn_agent", spawn, "collaboration"), shell("sh wait.sh"), Reply(REPORT)),
    ]
    expected = [
        *(FAILS, PASSES, EDITS._replace(holds=" def tax():\n-"), ENDS_LATE, REFUSED, FAILS, PASSES),
        *(Expected("other", "ok"), WAITS, DELEGATED),
    ]
    return Scenario(run, {"Go on": [Reply(REPORT)], PROMPT: replies, BUSY: [shell("sh other.sh")]}, expected)


def gemini_cli() -> Scenario:
    def shell(command: str, **more: object) -> Reply:
        return Reply("", "run_shell_command", {"command": command, **more})

    script = [
        *(shell("sh fail.sh"), shell("sh pass.sh"), Reply("", "replace", REPLACEMENT | {"instruction": "2"})),
        *(shell("sh slow.sh", is_background=True), shell("sh wait.sh")),
        *(Reply("", "list_background_processes", {}), shell("npm test")),
        *(Reply("", "invoke_agent", {"agent_name": "generalist", "prompt": BUSY}), Reply(REPORT)),
    ]
    expected = [FAILS, PASSES, EDITS, ENDS_LATE, WAITS, Expected("", "ok"), REFUSED]
    scripts = {
        PROMPT: script,
        BUSY: [shell("sh other.sh"), Reply("", "complete_task", {"result": {"response": "No."}})],
    }
    expected += [Expected(BUSY, "ok"), DELEGATED]
    return Scenario(lambda home, address: programs.gemini_cli(home, address, PROMPT), scripts, expected)


def mini_swe_agent(model_class: str) -> Scenario:
    """A time-out stands for a background job. The reply that it refuses is left out of its log."""

    def bash(command: str, text: str = "") -> Reply:
        if model_class == "litellm_textbased":
            return Reply(f"{text}\n\n```mswea_bash_command\n{command}\n```")
        return Reply(text, "bash", {"command": command})

    script = [
        *(bash("sh fail.sh"), bash("sh pass.sh"), bash("sed -i.old 's/rate = 1/rate = 2/' tax.py")),
        Reply("```mswea_bash_command\nnpm test\n```\n" * 2, "no_such_tool", {"command": "npm test"}),
        *(bash("sh wait.sh"), bash("seq 5000"), bash("echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT", REPORT)),
    ]
    expected = [
        FAILS,
        PASSES,
        EDITS,
        Expected("sh wait.sh", "unknown"),
        Expected("seq 5000", "ok", None, "\n2500\n"),
    ]
    settings = "mini_textbased.yaml" if model_class == "litellm_textbased" else "mini.yaml"
    options = ["--model-class", model_class, "-c", settings, "-c", "environment.timeout=2"]
    return Scenario(
        lambda home, address: programs.mini_swe_agent(home, address, PROMPT, *options),
        {PROMPT: script},
        expected,
    )


SCENARIOS = {
    "claude-code": claude_code(),
    "codex": codex(),
    "codex-fork": codex(fork=True),
    "gemini-cli": gemini_cli(),
    "mini-swe-agent": mini_swe_agent("litellm"),
    "mini-swe-agent-responses": mini_swe_agent("litellm_response"),
    "mini-swe-agent-text": mini_swe_agent("litellm_textbased"),
}


def faults(session: Session, expected: list[Expected]) -> list[str]:
    """List what was read wrongly."""
    actions = [action for turn in session.turns for action in turn.actions]
    found = [
        f"{action.target!r} is {action.outcome}, {action.exit_code}, {action.output[:80]!r}; not {wanted}"
        for action, wanted in zip(actions, expected, strict=False)
        if not wanted.fits(action)
    ]
    if len(actions) != len(expected):
        found.append(f"{len(actions)} actions, not {len(expected)}")
    if (reports := [turn.report for turn in session.turns if not turn.inherited]) != [REPORT]:
        found.append(f"the turns' reports are {reports}")
    if session.skipped or session.damage:
        found.append(f"skipped {session.skipped}, damage {session.damage}")
    return found


def check(name: str) -> bool:
    """Run one scenario, print how each of its logs was read, and tell whether all were right."""
    scenario = SCENARIOS[name]
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home,
        serving(scenario.scripts) as address,
    ):
        Path(home, "work").mkdir()
        for file, text in FILES.items():
            Path(home, "work", file).write_text(f"{text}\n", encoding="utf-8")
        logs = scenario.run(Path(home), address)
        wrong = [
            fault
            for log in logs
            for session in read_log(log) or [Session("", "", "")]
            for fault in faults(session, scenario.expected)
        ]
    print(
        f"{name}: {len(logs)} log(s) of {len(scenario.expected)} actions, {len(wrong)} faults",
        *wrong,
        sep="\n  ",
    )
    return bool(logs) and not wrong


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(SCENARIOS))
    names = parser.parse_args().names or list(SCENARIOS)
    if unknown := set(names) - set(SCENARIOS):
        parser.error(f"there is no scenario {min(unknown)}")
    right = [check(name) for name in names]
    sys.exit(not all(right))
