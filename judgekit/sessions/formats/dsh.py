"""DeepSeek Harness: a stream of events, in which a call appears as chunks, in a message and on its own."""

from collections.abc import Iterator
from pathlib import Path

from judgekit.sessions import files, subagents
from judgekit.sessions.model import Action, Session
from judgekit.sessions.node import Node
from judgekit.sessions.recorder import Recorder
from judgekit.sessions.tools import describe

_QUIET = (
    *("agent/", "approval/", "assistant/chunk", "command/", "compaction/", "goal/", "permission/", "plan/"),
    *("request/", "sandbox/", "session/", "step/", "subagent/", "todo/", "turn/", "tool/code-dispatch-start"),
    *("reasoning-chunks", "text-chunks", "tool-call-chunks"),
)


def matches(record: Node) -> bool:
    type = record["type"].word
    if type == "session":
        return "createdAt" in record
    return type in ("user/message", "tool/call") and "data" in record


def read(path: Path) -> Iterator[Session]:
    children = [_read(child, []) for child in subagents.children(path)]
    yield _read(path, children, inherited=subagents.has_parent(path)).finish()


def _read(path: Path, children: list[Recorder], inherited: bool = False) -> Recorder:
    log = Recorder(path, "dsh")
    log.inherited = inherited
    for record in files.lines(path, log.session.damage):
        type, data = record["type"].word, record["data"]
        if type == "session":
            log.session.name, log.session.cwd = record["id"].word, record["cwd"].word
        elif type == "user/message":
            key = (data["id"].word, record["time"].word) if data["id"] or record["time"] else None
            if data["source"]["kind"].word == "user":
                log.prompt(data["content"].text, key)
            else:
                log.wake(key)
        elif type == "command/run" and data["source"]["kind"].word == "user":
            log.offer(f"/{data['name'].word}{data['args'].word}", data["commandId"].word or None)
        elif type == "assistant/message":
            _assistant(log, data["message"])
        elif type == "tool/call":
            if data["callId"].word not in log.calls:
                given = data["arguments"].parsed
                action = log.call(data["callId"].word, data["name"].word, given)
                if action.kind == "subagent":
                    _adopt(log, action, children, given["prompt"].text)
        elif type == "tool/result":
            for block in data["message"]["content"]:
                log.settle(block["toolCallId"].word, block["content"].text, bool(block["isError"]))
        elif type == "tool/code-dispatch":
            log.add(data["subCallId"].word, describe(data["name"].word, data["arguments"].parsed))
            log.settle(data["subCallId"].word, data["content"].text, bool(data["isError"]))
        elif type == "turn/end":
            (log.stopped if data["reason"]["kind"].word == "completed" else log.cut_short)()
        elif not type.startswith(_QUIET):
            log.skip(type)
    return log


def _assistant(log: Recorder, message: Node) -> None:
    log.models[message["source"]["model"].word] += 1
    calls = any(block["type"].word == "tool-call" for block in message["content"])
    for block in message["content"]:
        if block["type"].word == "reasoning":
            log.think(block["text"].text)
        else:
            log.say(block["text"].text, False if calls else None)


def _adopt(log: Recorder, starter: Action, children: list[Recorder], task: str) -> None:
    """Adopt the calls of the child that was given this task, but for those that it copied from its parent."""
    for child in children:
        if task and any(task in turn.prompt for turn in child.session.turns):
            children.remove(child)
            actions = [action for id, action in child.calls.items() if id not in log.calls]
            log.adopt(actions)
            if not actions and child.finish().turns[-1].report:
                log.amendments.made_no_call(starter)
            return
