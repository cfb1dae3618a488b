"""Gemini CLI: one object with its messages, or in newer versions a header and then a message a line."""

import re
from collections.abc import Iterator
from pathlib import Path

from judgekit.errors import InputError
from judgekit.sessions import files, outcomes, subagents
from judgekit.sessions.model import Action, Outcome, Session
from judgekit.sessions.node import Node
from judgekit.sessions.recorder import Recorder

_INJECTED = re.compile(
    r"\s*(?:<(?:session_context|state_snapshot|hook_context)>|This is the Gemini CLI\. |System: "
    r"|Please continue\.\Z)"
)
_JOB_ENDED = re.compile(r"^- \[PID (\d+)\] EXITED: .*\(Exit Code: (-?\d{1,10})\)$", re.MULTILINE)
_OUTCOMES: dict[str, Outcome] = {"success": "ok", "error": "failed", "cancelled": "not_run"}


def matches(document: Node) -> bool:
    listed = any(message["type"].word in ("user", "gemini") for message in document["messages"])
    return "sessionId" in document and ("projectHash" in document or listed)


def read(path: Path) -> Iterator[Session]:
    yield _read(path, {child.stem: child for child in subagents.children(path)})


def _read(path: Path, children: dict[str, Path]) -> Session:
    log = Recorder(path, "gemini-cli")
    # A message is written again each time that it changes.
    messages: dict[str | int, Node] = {}
    for record, damage in files.documents(path, join=False):
        log.session.name = record["sessionId"].word or log.session.name
        log.session.damage += damage
        for message in [record] if "type" in record else record["messages"] or record["$set"]["messages"]:
            messages[message["id"].word or len(messages)] = message
    for message in messages.values():
        type, text = message["type"].word, (message["displayContent"] or message["content"]).text
        if type == "user":
            if text:
                (log.notice if _INJECTED.match(text) else log.prompt)(
                    text, message["id"].word + message["timestamp"].word or None
                )
        elif type == "gemini":
            log.models[message["model"].word] += 1
            for thought in message["thoughts"]:
                log.think(f"{thought['subject'].text}\n{thought['description'].text}")
            log.say(text)
            for call in message["toolCalls"]:
                if call["id"].word not in log.calls:
                    action = _call(log, call)
                    if child := children.pop(call["agentId"].word, None):
                        _adopt(log, action, child)
        elif type == "error" or text.startswith("Request cancelled"):
            log.cut_short()
        elif type not in ("info", "warning"):
            log.skip(type)
    return log.finish()


def _adopt(log: Recorder, action: Action, child: Path) -> None:
    """Put a subagent's calls after the call that started it."""
    try:
        turns = _read(child, {}).turns
    except InputError:
        log.session.damage.append(f"{child.name}: cannot be read")
        return
    log.amendments.delegate(action, [a for turn in turns for a in turn.actions if a.tool != "complete_task"])


def _call(log: Recorder, call: Node) -> Action:
    id, tool = call["id"].word, call["name"].word
    action = log.call(id, tool, call["args"])
    replies = (part["functionResponse"]["response"] for part in call["result"])
    text = "\n".join(outcomes.unwrapped((reply["output"] or reply["error"]).text) for reply in replies)
    outcome = _OUTCOMES.get(call["status"].word, "unknown")
    if outcome == "failed" and outcomes.is_refusal(text):
        outcome = "not_run"
    if tool == "run_shell_command":
        _ran(log, id, text, outcome)
        return action
    log.result(id, text, outcome)
    if tool == "list_background_processes":
        for job, code in _JOB_ENDED.findall(text):
            log.progress(job, "", exit_code=int(code))
    elif tool == "read_background_output" and outcome == "ok":
        log.progress(call["args"]["pid"].word, text.partition("\n")[2])
    return action


def _ran(log: Recorder, id: str, text: str, status: Outcome) -> None:
    """Record a command's result. The call's status is `success` whatever the command did."""
    result = outcomes.gemini(text)
    if result.job:
        log.background(id, result.job, result.output)
    elif status == "ok" or result.exit_code is not None:
        log.result(id, result.output, result.outcome, result.exit_code)
    elif text.startswith(("Command was cancelled", "Command was automatically cancelled")):
        log.result(id, text, "unknown")
    else:
        # An error with no output is the harness's own, about a command that it did not start.
        never_started = status == "failed" and result.output == text
        log.result(id, result.output, "not_run" if never_started else status)
