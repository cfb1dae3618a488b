"""OpenHands: a list of events, in the older form or the SDK's; or an evaluation's output, one run a line."""

from collections.abc import Iterator
from pathlib import Path

from judgekit.errors import InputError
from judgekit.sessions import files, outcomes
from judgekit.sessions.formats import chat
from judgekit.sessions.model import Outcome, Session
from judgekit.sessions.node import Node
from judgekit.sessions.recorder import Recorder, each_document
from judgekit.sessions.tools import describe

_NO_CALLS = ("message", "system", "recall", "finish", "change_agent_state")
_QUIET = (
    "SystemPromptEvent",
    "ConversationStateUpdateEvent",
    "Condensation",
    "CondensationRequest",
    "PauseEvent",
)
_BOOKKEEPING = (
    *("TokenEvent", "StreamingDeltaEvent", "SecurityAnalysisEvent", "CondensationSummaryEvent"),
    *("HookExecutionEvent", "LLMCompletionLogEvent", "InterruptEvent", "ConversationErrorEvent"),
)
_ACP_TOOLS = {"execute": "bash", "edit": "edit", "read": "read", "search": "grep", "fetch": "web_fetch"}
_OWN_ARGUMENTS = ("thought", "hidden", "blocking", "confirmation_state", "is_static", "impl_source")
_SHELL = "shell"


def _events(document: Node) -> Node:
    return document["history"] or document["events"] or document["items"] or document


def is_event(event: Node) -> bool:
    older = "source" in event and ({"action", "args"} <= dict(event.entries()).keys() or "extras" in event)
    return older or ("id" in event and event["kind"].word in ("MessageEvent", "ActionEvent", *_QUIET))


def matches(document: Node) -> bool:
    return any(map(is_event, _events(document)))


@each_document("openhands")
def read(log: Recorder, run: Node) -> None:
    log.session.task = run["instance_id"].word
    log.session.model = run["metadata"]["llm_config"]["model"].word
    if "resolved" in run["report"]:
        log.session.task_outcome = "resolved" if run["report"]["resolved"] else "unresolved"
    for event in _events(run):
        _record(log, event)


def read_folder(path: Path) -> Iterator[Session]:
    log = Recorder(path, "openhands")
    for file in files.event_files(path):
        try:
            for event, _ in files.documents(file, join=False):
                _record(log, event)
        except InputError:
            log.session.damage.append(f"{file.name}: cannot be read")
    yield log.finish()


def _record(log: Recorder, event: Node) -> None:
    (_sdk if "kind" in event else _older)(log, event)


def _prompt(log: Recorder, event: Node, text: str) -> None:
    key = (event["id"].word, event["timestamp"].word) if event["timestamp"] else None
    log.session.name = log.session.name or event["timestamp"].word
    log.prompt(text, key)


def _older(log: Recorder, event: Node) -> None:
    action, args, source = event["action"].word, event["args"], event["source"].word
    if not action:
        _observed(log, event["cause"].word, event["content"].text, event["extras"]["metadata"], None)
        if event["observation"].word in ("error", "user_rejected") and event["cause"].word in log.calls:
            outcome: Outcome = "failed" if event["observation"].word == "error" else "not_run"
            log.result(event["cause"].word, event["content"].text, outcome)
    elif action == "message" and source == "user":
        _prompt(log, event, args["content"].text)
    elif source != "agent":
        return
    elif action == "message":
        log.say(args["content"].text)
    elif action == "finish":
        log.say((args["final_thought"] or args["outputs"]["content"] or args["thought"]).text, True)
    elif action == "think":
        log.session.tool_calls += 1
        log.think(args["thought"].text)
    elif action not in _NO_CALLS:
        log.models[event["tool_call_metadata"]["model_response"]["model"].word] += 1
        log.say(args["thought"].text, False)
        given = {key: value.value for key, value in args.entries() if value and key not in _OWN_ARGUMENTS}
        log.call(event["id"].word, action, Node(given))


def _sdk(log: Recorder, event: Node) -> None:
    kind, id = event["kind"].word, event["action_id"].word
    if kind == "MessageEvent":
        text = event["llm_message"]["content"].text
        if event["source"].word == "user":
            _prompt(log, event, text)
        elif event["source"].word == "agent":
            log.say(text)
    elif kind == "ActionEvent" and event["id"].word not in log.calls:
        log.think(event["reasoning_content"].text)
        log.say(event["thought"].text, False)
        given = event["tool_call"]["arguments"].parsed or event["action"]
        chat.call(log, event["id"].word, event["tool_name"].word, given)
        if action := log.calls.get(event["id"].word):
            log.aliases[event["tool_call_id"].word] = action
    elif kind == "ObservationEvent":
        seen = event["observation"]
        exit = seen if "exit_code" in seen else seen["metadata"]
        _observed(log, id, (seen["content"] or seen["output"]).text, exit, True if seen["is_error"] else None)
    elif kind == "UserRejectObservation":
        log.result(id, event["rejection_reason"].text, "not_run")
    elif kind == "AgentErrorEvent":
        _scaffold_error(log, event)
    elif kind == "ACPToolCallEvent":
        _acp_call(log, event)
    elif kind not in _QUIET + _BOOKKEEPING:
        log.skip(kind)


def _scaffold_error(log: Recorder, event: Node) -> None:
    """Record the error that stands in for the result of an invalid or broken call."""
    if action := log.aliases.get(event["tool_call_id"].word):
        text = event["error"].text
        outcome: Outcome = "failed" if text.startswith("Error executing") else "unknown"
        log.correct(action, outcomes.Ending(text, "not_run" if outcomes.is_refusal(text) else outcome))


def _diff(blocks: Node) -> Node | None:
    """Return an ACP edit as the input of an edit tool."""
    for block in blocks:
        if block["type"].word == "diff":
            old, new = block["old_text"] or block["oldText"], block["new_text"] or block["newText"]
            return Node({"path": block["path"].word, "old_str": old.text, "new_str": new.text})
    return None


def _acp_call(log: Recorder, event: Node) -> None:
    """Record a call of another agent that OpenHands drives. Each change of its status is an event."""
    id, output = event["tool_call_id"].word, event["raw_output"]
    tool = _ACP_TOOLS.get(event["tool_kind"].word) or event["title"].word
    diff = _diff(event["content"])
    given = diff or event["raw_input"] or Node({"input": event["title"].word})
    if id in log.calls:
        # The first event may come before the input is whole.
        action, known = log.calls[id], describe(tool, given)
        if diff or event["raw_input"]:
            action.kind, action.target = known.kind, known.target
            action.detail, action.hunk = known.detail, known.hunk
    else:
        action = log.call(id, tool, given)
    if event["status"].word in ("completed", "failed"):
        text = output.text or "\n".join(block["content"]["text"].text for block in event["content"])
        failed = bool(event["is_error"]) or event["status"].word == "failed"
        # An edit that is completed with no remark was made. Any other result is read by its text.
        log.settle(id, text, failed if failed or (diff and not text) else None)
        if result := outcomes.from_json(output):
            log.correct(action, result)


def _observed(log: Recorder, id: str, text: str, exit: Node, failed: bool | None) -> None:
    """Record a result. `exit` is the object that may hold its exit code, which is -1 while a command runs."""
    action, code = log.calls.get(id), exit["exit_code"].number
    if action is None:
        return
    if code is None:
        log.settle(id, text, failed)
    elif action.kind == "command" and (not action.target or "is_input: true" in action.detail.lower()):
        # An empty command waits for the one that is still running, and an input goes to it.
        action.kind = "other"
        log.result(id, "")
        log.progress(_SHELL, text, exit_code=None if code == -1 else code)
    elif code == -1:
        log.background(id, _SHELL, text)
    else:
        log.result(id, text, exit_code=code)
