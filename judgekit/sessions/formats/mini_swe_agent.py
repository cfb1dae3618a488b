"""mini-SWE-agent: chat messages, with commands as tool calls or, in the older form, as fenced blocks."""

import re

from judgekit.sessions.formats import chat
from judgekit.sessions.node import Node
from judgekit.sessions.recorder import Recorder, each_document

_FENCE = re.compile(r"```(?:mswea_bash_command|bash)[ \t]*\n")


def matches(document: Node) -> bool:
    return document["trajectory_format"].word.startswith("mini-swe-agent") or any(
        message["content"].text.startswith("<returncode>") for message in chat.messages_of(document)
    )


@each_document("mini-swe-agent")
def read(log: Recorder, document: Node) -> None:
    session, messages, info = log.session, chat.messages_of(document), document["info"]
    session.task, session.model = document["instance_id"].word, info["config"]["model"]["model_name"].word
    session.cwd = info["config"]["environment"]["cwd"].word
    fenced = not any(message["tool_calls"] for message in messages)
    for message in messages:
        role, text = message["role"].word, message["content"].text
        if role == "user" and session.turns:
            # After the task, the user's role carries only results and the harness's complaints.
            if fenced:
                log.settle("", text)
                log.calls.clear()
        elif role == "assistant" and fenced and (fence := _FENCE.search(text)):
            log.say(text[: fence.start()], False)
            chat.call(log, "", "bash", Node({"command": text[fence.end() :].partition("\n```")[0]}))
        else:
            chat.replay(log, [message])
    if info["exit_status"].word not in ("", "Submitted"):
        log.cut_short()
