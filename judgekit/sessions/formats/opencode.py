"""OpenCode, as `opencode export` writes a session."""

from judgekit.sessions import outcomes
from judgekit.sessions.node import Node
from judgekit.sessions.recorder import Recorder, each_document

_QUIET = ("file", "patch", "snapshot", "step-start", "step-finish", "compaction", "agent", "retry")


def matches(document: Node) -> bool:
    return any("parts" in message and "role" in message["info"] for message in document["messages"])


@each_document("opencode")
def read(log: Recorder, document: Node) -> None:
    log.session.name, log.session.cwd = document["info"]["id"].word, document["info"]["directory"].word
    for message in document["messages"]:
        info, parts = message["info"], message["parts"]
        if info["role"].word == "user":
            # A fork gives the messages that it copies new ids, and keeps their times.
            key = (info["time"]["created"] or info["id"]).word or None
            typed = [p["text"].text for p in parts if p["type"].word == "text" and not p["synthetic"]]
            if typed:
                log.prompt("\n".join(typed), key)
            else:
                log.wake(key)
        elif info["summary"].value is not True and info["mode"].word != "compaction":
            _assistant(log, info, parts)


def _assistant(log: Recorder, info: Node, parts: Node) -> None:
    log.models[info["modelID"].word] += 1
    unfinished = info["error"] or ("created" in info["time"] and "completed" not in info["time"])
    final = info["finish"].word == "stop" if info["finish"] or unfinished else None
    for part in parts:
        type = part["type"].word
        if type == "text":
            log.say("" if part["synthetic"] else part["text"].text, final)
        elif type == "reasoning":
            log.think(part["text"].text)
        elif type == "tool":
            if part["callID"].word not in log.calls:
                _call(log, part["callID"].word, part["tool"].word, part["state"])
        elif type not in _QUIET:
            log.skip(type)


def _call(log: Recorder, id: str, tool: str, state: Node) -> None:
    log.call(id, tool, state["input"])
    if state["status"].word == "completed":
        # A command that was killed has `exit` null, so its outcome stays unknown.
        log.result(id, state["output"].text, exit_code=state["metadata"]["exit"].number)
    elif state["status"].word == "error":
        text = state["error"].text
        if outcomes.is_refusal(text):
            log.result(id, text, "not_run")
        else:
            log.result(id, text, "unknown" if text.startswith("Tool execution aborted") else "failed")
