"""Gemini CLI: one object with its messages, or in newer versions a header and then a message a line."""

import re
from collections.abc import Iterator
from pathlib import Path

from judgekit.sessions import files
from judgekit.sessions.model import Outcome, Session
from judgekit.sessions.node import Node
from judgekit.sessions.recorder import Recorder

_FOOTER = re.compile(
    r"(?:\n(?:Error: \(none\)|Exit Code: (\S+)|Signal: \S+|Background PIDs: .*|Process Group PGID: .*))+\Z"
)
_OUTCOMES: dict[str, Outcome] = {"success": "ok", "error": "failed", "cancelled": "not_run"}


def matches(document: Node) -> bool:
    listed = any(message["type"].word in ("user", "gemini") for message in document["messages"])
    return "sessionId" in document and ("projectHash" in document or listed)


def read(path: Path) -> Iterator[Session]:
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
                log.prompt(text, message["id"].word + message["timestamp"].word or None)
        elif type == "gemini":
            log.models[message["model"].word] += 1
            for thought in message["thoughts"]:
                log.think(f"{thought['subject'].text}\n{thought['description'].text}")
            log.say(text)
            for call in message["toolCalls"]:
                if call["id"].word not in log.calls:
                    _call(log, call)
        elif type == "error" or text.startswith("Request cancelled"):
            log.cut_short()
        elif type not in ("info", "warning"):
            log.skip(type)
    yield log.finish()


def _call(log: Recorder, call: Node) -> None:
    id = call["id"].word
    log.call(id, call["name"].word, call["args"])
    replies = (part["functionResponse"]["response"] for part in call["result"])
    text = "\n".join((reply["output"] or reply["error"]).text for reply in replies)
    outcome, code = _OUTCOMES.get(call["status"].word, "unknown"), None
    if call["name"].word == "run_shell_command":
        if footer := _FOOTER.search(text, max(0, len(text) - 300)):
            text, said = text[: footer.start()], footer[1] or ""
            code = int(said) if re.fullmatch(r"-?\d{1,10}", said) else None
            outcome = "unknown" if said and code is None else outcome
        if text.startswith("Command: "):
            text = text.partition("\nOutput: ")[2]
        else:
            text = text.removeprefix("Output: ")
    log.result(id, text, outcome, code)
