"""The Pi coding agent. Every branch of a session is read, since what was run on it did happen."""

from collections.abc import Iterator
from pathlib import Path

from judgekit.sessions import files
from judgekit.sessions.model import Session
from judgekit.sessions.node import Node
from judgekit.sessions.recorder import Recorder

_QUIET = ("model_change", "thinking_level_change", "compaction", "branch_summary", "label", "session_info")


def matches(record: Node) -> bool:
    type = record["type"].word
    if type == "session":
        return "timestamp" in record
    return type == "message" and "role" in record["message"]


def read(path: Path) -> Iterator[Session]:
    log, working = Recorder(path, "pi"), False
    for record in files.lines(path, log.session.damage):
        type, message = record["type"].word, record["message"]
        role, text = message["role"].word, message["content"].text
        if type == "session":
            log.session.name, log.session.cwd = record["id"].word, record["cwd"].word
        elif type != "message":
            if type not in _QUIET:
                log.skip(type)
        elif role == "user":
            key = (message["timestamp"] or record["timestamp"]).word or None
            (log.steer if working else log.prompt)(text, key)
        elif role == "assistant":
            _assistant(log, message)
            working = message["stopReason"].word == "toolUse"
        elif role == "toolResult":
            id = message["toolCallId"].word
            if "isError" not in message and (action := log.calls.get(id)) and action.kind == "edit":
                log.settle(id, text)
            elif not message["isError"]:
                log.result(id, text, "ok" if "isError" in message else None)
            elif text.endswith("Command aborted"):
                log.result(id, text, "unknown")
            else:
                log.settle(id, text, True)
    yield log.finish()


def _assistant(log: Recorder, message: Node) -> None:
    stop = message["stopReason"].word
    log.models[message["model"].word] += 1
    for block in message["content"]:
        log.think(block["thinking"].text)
        log.say(block["text"].text, stop == "stop" if stop else None)
        if block["type"].word == "toolCall" and (id := block["id"].word) not in log.calls:
            log.call(id, block["name"].word, block["arguments"])
            if stop in ("aborted", "error"):
                log.result(id, "", "not_run")
