"""What Claude Code's messages mean, in its own logs and in message lists made from them."""

import re
from html import unescape

from judgekit.sessions.model import Outcome
from judgekit.sessions.recorder import Recorder

_EXIT = re.compile(r"(?:Error: )?Exit code (-?\d{1,10})\n?")
_NOT_RUN = (
    "The user doesn't want to",
    "Permission to use",
    "Permission for this",
    "<tool_use_error>",
    "[Request interrupted",
    "Claude requested permissions",
    "This command requires approval",
    "PreToolUse:",
    "Hook PreToolUse",
)
_BACKGROUND = re.compile(
    r"(?:Command [^\n]{0,120}?background(?:ed by user)? (?:with |\()ID|Async agent launched[^\n]*\nagentId"
    r"|Workflow launched in background\. Task ID): ([\w-]+)"
)
_JOB_FILE = re.compile(r"[/\\]tasks[/\\]([\w-]+)\.output$")
_JOB = re.compile(r"^(?:task_id|bash_id|shell_id): (.+)", re.MULTILINE)
_TASK = re.compile(r"Task #(\w+) created")
_ENDED: dict[str, Outcome] = {"completed": "ok", "failed": "failed"}
_WAKING = (
    "<task-notification>",
    "<teammate-message",
    "Stop hook feedback",
    "This session is being continued",
)
_INJECTED = (
    "<local-command-",
    "<bash-",
    "<system-reminder>",
    "<user-prompt-submit-hook>",
    "<ide_",
    "Tool loaded.",
    "Operation stopped by hook",
    "Caveat: The mes",
)
_PLAN = "Implement the following plan:"


def _tag(name: str, text: str) -> str:
    return text.partition(f"<{name}>")[2].partition(f"</{name}>")[0].strip()


def user_text(log: Recorder, texts: list[str], key: object = None) -> None:
    """Record the text of a user-role message, which often comes from the harness and not from a person."""
    typed = []
    for text in map(str.strip, texts):
        if text.startswith("[Request interrupted"):
            log.cut_short()
        elif text.startswith(_WAKING):
            log.wake(key)
            _notified(log, text)
        elif text.startswith(("<command-name>", "<command-message>")):
            log.offer(f"{_tag('command-name', text)} {_tag('command-args', text)}".strip(), key)
        elif text.startswith("<system-reminder>"):
            typed.append(text.rpartition("</system-reminder>")[2].strip())
        elif not text.startswith(_INJECTED):
            typed.append(text)
    if prompt := "\n".join(filter(None, typed)):
        turn = log.prompt(prompt, key)
        if prompt.startswith(_PLAN):
            plan = prompt.removeprefix(_PLAN).partition("If you need specific details from")[0]
            turn.plan_text = plan.strip()


def _notified(log: Recorder, text: str) -> None:
    """Record the ends of the background jobs that a notification tells of."""
    for note in text.split("<task-notification>")[1:]:
        code = re.search(r"exit code (-?\d{1,10})\)?$", _tag("summary", note))
        output = unescape(_tag("result", note))
        outcome = _ENDED.get(_tag("status", note), "unknown")
        log.progress(_tag("task-id", note), output, outcome, int(code[1]) if code else None)


def tool_result(log: Recorder, id: str, text: str, is_error: bool) -> None:
    """Record a call's result, and what it says of a background job or a new task."""
    action = log.calls.get(id)
    if action is None:
        return
    if is_error:
        if code := _EXIT.match(text):
            log.result(id, text[code.end() :], "failed", int(code[1]))
        else:
            log.result(id, text, "not_run" if text.startswith(_NOT_RUN) else "failed")
    elif action.kind in ("command", "subagent") and (job := _BACKGROUND.match(text)):
        log.background(id, job[1], "")
    else:
        log.result(id, text)
        action.partial = text.startswith("<persisted-output>")
        reads_output = action.kind == "read" and action.target.endswith(".output")
        if reads_output and (job := _JOB_FILE.search(action.target)):
            log.progress(job[1], re.sub(r"(?m)^ *\d+[→\t]", "", text))
        elif action.tool in ("TaskOutput", "BashOutput") and (job := _JOB.search(action.detail)):
            status, code_text = _tag("status", text), _tag("exit_code", text)
            output = "\n".join(filter(None, (_tag(name, text) for name in ("output", "stdout", "stderr"))))
            exit_code = int(code_text) if re.fullmatch(r"\d{1,10}", code_text) else None
            log.progress(job[1], output, _ENDED.get(status, "unknown"), exit_code)
        elif action.tool == "TaskCreate" and not action.delegated and (task := _TASK.match(text)):
            log.planner.create(log.turn, action.number, task[1], action.target)
