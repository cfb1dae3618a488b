"""Lists of chat messages, as the OpenAI and Anthropic APIs take them. Several other formats hold one."""

from collections.abc import Iterable

from judgekit.sessions.formats.claude_blocks import tool_result, user_text
from judgekit.sessions.node import Node
from judgekit.sessions.recorder import Recorder, each_document

_ROLES = ("system", "developer", "user", "assistant", "tool")
_REQUEST = {"messages", "model", "system", "tools", "tool_choice", "max_tokens", "temperature"}
_ENDINGS = ("finish", "submit", "attempt_completion", "mark_task_complete")
_SUBMITS = ("COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT", "MINI_SWE_AGENT_FINAL_OUTPUT")


def messages_of(document: Node) -> Node:
    return document["messages"] or document


def _block_types(messages: Node) -> set[str]:
    return {block["type"].word for message in messages for block in message["content"]}


def matches(document: Node) -> bool:
    messages = messages_of(document)
    if not {"user", "assistant"} & {message["role"].word for message in messages}:
        return False
    # A table's row can hold a conversation too, but then it has columns of its own.
    columns = {key for key, _ in document.entries()} - _REQUEST
    if any(key.startswith(("human", "judge")) for part in [document, *messages] for key, _ in part.entries()):
        return False
    calls = any(message["tool_calls"] for message in messages) or "tool_use" in _block_types(messages)
    return calls or (not columns and all(message["role"].word in _ROLES for message in messages))


@each_document("openai-messages")
def read(log: Recorder, document: Node) -> None:
    messages = messages_of(document)
    if "system" in document or _block_types(messages) & {"tool_use", "tool_result", "thinking"}:
        log.session.format = log.session.agent = "anthropic-messages"
    log.session.model = document["model"].word
    replay(log, messages)


def replay(log: Recorder, messages: Iterable[Node]) -> None:
    """Record a list of messages in either API's form."""
    for message in messages:
        role, content = message["role"].word, message["content"]
        if role == "assistant":
            _assistant(log, message)
        elif role == "tool":
            id = message["tool_call_id"].word or message["tool_call_ids"].text
            error = message["error"]
            if error["type"].word in ("approval", "parsing"):
                log.result(id, error["message"].text, "not_run")
            else:
                log.settle(id, content.text or error["message"].text, True if error else None)
        elif role == "user":
            for block in content:
                if block["type"].word == "tool_result":
                    failed = bool(block["is_error"])
                    tool_result(log, block["tool_use_id"].word, block["content"].text, failed)
            user_text(log, [block["text"].text for block in content] or [content.text])
        elif role not in ("system", "developer", "exit"):
            log.skip(role)


def _assistant(log: Recorder, message: Node) -> None:
    log.models[message["model"].word] += 1
    log.think(message["reasoning_content"].text)
    content = message["content"]
    if isinstance(content.value, str):
        log.say(content.value)
    for block in content:
        if block["type"].word == "tool_use":
            call(log, block["id"].word, block["name"].word, block["input"])
        else:
            log.think((block["thinking"] or block["reasoning"]).text)
            log.say(block["text"].text)
    for entry in message["tool_calls"]:
        function = entry["function"]
        given = function["arguments"] if "arguments" in function else entry["arguments"]
        call(log, entry["id"].word, function.word or function["name"].word, given.parsed)


def call(log: Recorder, id: str, tool: str, given: Node) -> None:
    """Record a call. One that hands in the work is no action: its text or the words before are the report."""
    if tool not in _ENDINGS and not any(f"echo {word}" in given["command"].text for word in _SUBMITS):
        log.call(id, tool, given)
        return
    log.session.tool_calls += 1
    log.calls.pop(id, None)
    if text := (given["message"] or given["final_thought"] or given["answer"] or given["result"]).text:
        log.cut_short()
        log.say(text)
    log.stopped()
