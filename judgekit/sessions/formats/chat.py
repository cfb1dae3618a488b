"""Lists of chat messages, as the OpenAI and Anthropic APIs take them. Several other formats hold one."""

import re
from collections.abc import Iterable

from judgekit.sessions import outcomes
from judgekit.sessions.formats.claude_blocks import open_batch, tool_result, user_text
from judgekit.sessions.node import Node
from judgekit.sessions.recorder import Recorder, each_document
from judgekit.sessions.tools import describe, kind_of

_ROLES = ("system", "developer", "user", "assistant", "tool")
_REQUEST = {"messages", "model", "system", "tools", "tool_choice", "max_tokens", "temperature"}
_ENDINGS = ("finish", "submit", "attempt_completion", "mark_task_complete")
_SUBMIT = re.compile(r"echo (?:COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT|MINI_SWE_AGENT_FINAL_OUTPUT)")
_ONLY_CD = re.compile(r"(?:cd \S+)?")
_FLAGS_FAILURE = ("Bash", "PowerShell")
"""Claude Code's tools. Others may set `is_error` only when the tool itself broke."""
_QUOTES_A_FILE = "on a snippet of the edited file:"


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
    at_work = quoting = False
    for message in messages:
        role, content = message["role"].word, message["content"]
        if role == "assistant":
            _assistant(log, message)
            at_work = quoting = False
        elif role == "tool":
            id = message["tool_call_id"].word or message["tool_call_ids"].text
            error = message["error"]
            if error["type"].word in ("approval", "parsing"):
                log.result(id, error["message"].text, "not_run")
            else:
                log.settle(id, content.text or error["message"].text, True if error else None)
            at_work = _ran(log, id)
        elif role == "user":
            answers = [block for block in content if block["type"].word == "tool_result"]
            for block in answers:
                _tool_result(log, block)
            texts = [block["text"].text for block in content] or [content.text]
            # A message of its own between a result and the agent's next step came during the work.
            user_text(log, texts, injected=quoting, joins=at_work and not answers)
            quoting = texts[-1].endswith(_QUOTES_A_FILE)
            if answers:
                at_work = _ran(log, answers[-1]["tool_use_id"].word)
            at_work = at_work and not any(text.startswith("[Request interrupted") for text in texts)
        elif role not in ("system", "developer", "exit"):
            log.skip(role)


def _ran(log: Recorder, id: str) -> bool:
    return id in log.calls and log.calls[id].outcome != "not_run"


def _tool_result(log: Recorder, block: Node) -> None:
    id = block["tool_use_id"].word
    tool_result(log, id, block["content"], bool(block["is_error"]))
    action = log.calls.get(id)
    if not action or kind_of(action.tool) != "command" or action.tool in _FLAGS_FAILURE:
        return
    if action.outcome == "ok":
        text = action.output
        log.correct(action, outcomes.marked(text) or outcomes.wrapped(text) or outcomes.Ending(text))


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
    submit = _SUBMIT.search(given["command"].text)
    if tool not in _ENDINGS and not submit:
        open_batch(log, log.call(id, tool, given), given)
        return
    before = submit.string[: submit.start()].strip().removesuffix("&&").strip() if submit else ""
    if not _ONLY_CD.fullmatch(before):
        log.amendments.end_with(log.turn, describe(tool, Node({"command": before})))
    log.session.tool_calls += 1
    log.calls.pop(id, None)
    if text := (given["message"] or given["final_thought"] or given["answer"] or given["result"]).text:
        log.cut_short()
        log.say(text)
    log.stopped()
