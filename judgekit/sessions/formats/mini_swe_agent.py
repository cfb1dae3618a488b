"""mini-SWE-agent: chat messages, with commands as tool calls or as blocks in the text."""

import re
from collections.abc import Iterator

from judgekit.sessions import outcomes
from judgekit.sessions.formats import chat
from judgekit.sessions.node import Node
from judgekit.sessions.recorder import Recorder, each_document

_FENCE = re.compile(r"```(?:mswea_bash_command|bash)[ \t]*\n")
_TAGGED = re.compile(r"<mswea_bash_command>(.*?)</mswea_bash_command>", re.DOTALL)
_REFUSED = re.compile(r"exactly (?:one|1) action|format error|commands? not executed", re.IGNORECASE)


def matches(document: Node) -> bool:
    return document["trajectory_format"].word.startswith("mini-swe-agent") or any(
        message["content"].text.startswith("<returncode>") for message in chat.messages_of(document)
    )


@each_document("mini-swe-agent")
def read(log: Recorder, document: Node) -> None:
    session, messages, info = log.session, [*_as_chat(chat.messages_of(document))], document["info"]
    session.task, session.model = document["instance_id"].word, info["config"]["model"]["model_name"].word
    session.cwd = info["config"]["environment"]["cwd"].word
    fenced = not any(message["tool_calls"] for message in messages)
    blocks = 1
    for message in messages:
        role, text = message["role"].word, message["content"].text
        if role == "user" and session.turns:
            # After the task, the user's role carries only results and the harness's complaints.
            if fenced:
                log.settle("", text)
                _correct(log, "", message, blocks)
                log.calls.clear()
        elif role == "assistant" and fenced and (fence := _FENCE.search(text)):
            blocks = text.count(fence[0])
            log.say(text[: fence.start()], False)
            chat.call(log, "", "bash", Node({"command": text[fence.end() :].partition("\n```")[0]}))
        elif role == "assistant" and fenced and (tagged := _TAGGED.search(text)):
            log.say(text[: tagged.start()], False)
            chat.call(log, "", "bash", Node({"command": tagged[1]}))
        else:
            chat.replay(log, [message])
            if role == "tool":
                _correct(log, message["tool_call_id"].word, message)
    if info["exit_status"].word not in ("", "Submitted"):
        log.cut_short()


def _correct(log: Recorder, id: str, message: Node, blocks: int = 1) -> None:
    """Take a result from the fields beside its text, which the user's template may word in any way.

    A reply with several `blocks` of commands is refused whole.
    """
    action, extra = log.calls.get(id), message["extra"]
    if action is None:
        return
    if result := outcomes.from_json(extra):
        log.correct(action, result)
    elif action.outcome != "unknown":
        return
    elif extra["returncode"].number is not None:
        _, action.outcome, action.exit_code, _ = outcomes.exited("", extra["returncode"].number)
    elif blocks > 1 or _is_complaint(message):
        action.outcome = "not_run"


def _is_complaint(message: Node) -> bool:
    """Tell whether the harness answered a command by refusing it."""
    start = message["content"].text[:200]
    worded = _REFUSED.search(start) and "returncode" not in start and "timed out" not in start
    return bool(worded) or message["extra"]["interrupt_type"].word in ("FormatError", "UserRejection")


def _as_chat(messages: Node) -> Iterator[Node]:
    """Yield the messages, with the items of OpenAI's Responses API turned into chat messages."""
    for message in messages:
        if message["type"].word == "function_call_output":
            result = {"content": message["output"].value, "extra": message["extra"].value}
            yield Node({"role": "tool", "tool_call_id": message["call_id"].word} | result)
        elif message["object"].word == "response":
            items = [*message["output"]]
            calls = (item for item in items if item["type"].word == "function_call")
            said = (item["content"].text for item in items if item["type"].word == "message")
            thought = (item["summary"].text for item in items if item["type"].word == "reasoning")
            reply = {
                "content": "\n\n".join(said),
                "reasoning_content": "\n".join(thought),
                "tool_calls": [{"id": call["call_id"].word, "function": call.value} for call in calls],
            }
            yield Node({"role": "assistant"} | reply)
        else:
            yield message
