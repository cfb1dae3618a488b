"""What Claude Code's messages mean, in its own logs and in message lists made from them."""

import re
from html import unescape

from judgekit.sessions import outcomes
from judgekit.sessions.model import Action, Outcome
from judgekit.sessions.node import Node
from judgekit.sessions.recorder import Recorder
from judgekit.sessions.tools import describe

_EXIT = re.compile(r"(?:Error: )?Exit code (-?\d{1,10})\n?")
_EXIT_IN_SUMMARY = re.compile(r"exit code (-?\d{1,10})\)?$")
_NO_CALLS = re.compile(r"<usage>[^<]*\btool_uses: 0\b[^<]*</usage>\s*\Z")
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
_NOTE = re.compile(
    r"Note: [^\n]+ was (?:modified, either by|read before the last)|⎿|Called the \w+ tool with the following"
    r"|Result of calling the \w+ tool|Your todo list has changed|This is a reminder that your todo list"
    r"|Base directory for this skill:"
)
_BATCHES = ("Batch", "BatchTool")
_HAND_BACK = "[Subagent hand-back]"
_PLAN = "Implement the following plan:"


def _tag(name: str, text: str) -> str:
    return text.partition(f"<{name}>")[2].partition(f"</{name}>")[0].strip()


def is_injected(text: str) -> bool:
    """Tell by its first words whether a user-role message is Claude Code's own."""
    text = text.strip()
    if text.startswith("<system-reminder>"):
        return text.endswith("</system-reminder>")
    return text.startswith((*_WAKING, *_INJECTED)) or bool(_NOTE.match(text))


def user_text(
    log: Recorder, texts: list[str], key: object = None, *, injected: bool = False, joins: bool = False
) -> None:
    """Record the text of a user-role message, which often comes from the harness and not from a person.

    `injected` is whether that is known from elsewhere, and `joins` whether the agent was still at work.
    """
    typed = []
    for text in map(str.strip, texts):
        if text.startswith("[Request interrupted"):
            log.cut_short()
        elif text.startswith(_WAKING):
            log.wake(key)
            notified(log, text)
        elif text.startswith(("<command-name>", "<command-message>")):
            log.offer(f"{_tag('command-name', text)} {_tag('command-args', text)}".strip(), key)
        elif text.startswith("<system-reminder>"):
            typed.append(text.rpartition("</system-reminder>")[2].strip())
        elif not text.startswith(_INJECTED):
            typed.append(text)
    prompt = "\n".join(filter(None, typed))
    if not prompt:
        return
    if injected or _NOTE.match(prompt):
        log.notice(prompt, key)
        return
    turn = log.prompt(prompt, key)
    if prompt.startswith(_PLAN):
        plan = prompt.removeprefix(_PLAN).partition("If you need specific details from")[0]
        turn.plan_text = plan.strip()
    elif joins:
        log.amendments.join(turn)


def job_ending(status: str, summary: str) -> outcomes.Ending:
    """Return how a background job ended, from the status and the summary in a notification."""
    if code := _EXIT_IN_SUMMARY.search(summary):
        return outcomes.exited("", int(code[1]))
    return outcomes.Ending("", _ENDED.get(status, "unknown"))


def notified(log: Recorder, text: str) -> None:
    """Record the ends of the background jobs that a notification tells of."""
    for note in text.split("<task-notification>")[1:]:
        job, ending = _tag("task-id", note), job_ending(_tag("status", note), _tag("summary", note))
        log.progress(job, unescape(_tag("result", note)), ending.outcome, ending.exit_code)
        if job in log.running and _tag("tool_uses", note.rpartition("</result>")[2]) == "0":
            log.amendments.made_no_call(log.running[job])


def open_batch(log: Recorder, action: Action, given: Node) -> None:
    """Show the calls inside a batch in its place. Any other action is left as it is."""
    if action.tool in _BATCHES:
        inner = [describe(call["tool_name"].word, call["input"]) for call in given["invocations"]]
        log.amendments.replace(action, inner or [action])


def _batch_results(log: Recorder, batch: Action, content: Node) -> None:
    """Divide a batch's result, in which each call's follows a block that names the call."""
    inner = log.amendments.shown_for(batch)
    outputs: list[list[str]] = []
    for text in (block["text"].text for block in content):
        name = inner[len(outputs)].tool if len(outputs) < len(inner) else None
        if name and text.startswith(f"{name}(") and text.endswith("):"):
            outputs.append([])
        elif outputs:
            outputs[-1].append(text)
    for action, texts in zip(inner, outputs, strict=False):
        log.settle_action(action, "\n".join(texts))  # the batch's flag says nothing of one call
    for action in inner[len(outputs) :] if inner[0] is not batch else ():
        action.outcome = "not_run" if batch.outcome == "not_run" else "unknown"
        action.output = "" if outputs else batch.output


def tool_result(log: Recorder, id: str, content: Node, is_error: bool) -> None:
    """Record a call's result, and what it says of a background job, a subagent or a new task."""
    action, text = log.calls.get(id), content.text
    if action is None:
        return
    if is_error:
        if code := _EXIT.match(text):
            log.result(id, text[code.end() :], "failed", int(code[1]))
        else:
            log.result(id, text, "not_run" if outcomes.is_refusal(text) else "failed")
    elif action.kind in ("command", "subagent") and (job := _BACKGROUND.match(text)):
        log.background(id, job[1], "")
    else:
        log.result(id, text, "unknown" if action.kind == "command" and _goes_on(action, text) else "ok")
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
        elif action.kind == "subagent":
            _handed_back(log, action, text)
    if action.tool in _BATCHES:
        _batch_results(log, action, content)


def _goes_on(action: Action, text: str) -> bool:
    """Tell whether a command was left running, at its own request or after printing something."""
    return outcomes.in_background(action) or "moved to the background (ID: " in text[-1000:]


def _handed_back(log: Recorder, action: Action, text: str) -> None:
    if text.startswith(_HAND_BACK) and (answer := text.partition("The report follows:\n")[2]):
        log.amendments.set_output(action, re.sub(r"(?m)^  ", "", answer))
    if _NO_CALLS.search(text, max(0, len(text) - 300)):
        log.amendments.made_no_call(action)
