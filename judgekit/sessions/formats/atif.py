"""Harbor's Agent Trajectory Interchange Format."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from judgekit.errors import InputError
from judgekit.sessions import files, subagents
from judgekit.sessions.formats import chat
from judgekit.sessions.node import Node
from judgekit.sessions.recorder import Recorder, each_document

_FUNCTION = re.compile(r"<function=(\w+)>")


def matches(document: Node) -> bool:
    return document["schema_version"].word.startswith("ATIF")


@each_document("atif")
def read(log: Recorder, document: Node) -> None:
    session, agent, steps = log.session, document["agent"], document["steps"]
    session.name, session.model = document["session_id"].word, agent["model_name"].word
    session.agent = agent["name"].word or session.agent
    path = Path(session.path)
    earlier = [step for part in subagents.earlier_parts(path) for step in _steps_of(part)]
    if earlier := earlier or [step for step in steps if step["is_copied_context"]]:
        log.inherited = True
        _replay(log, earlier, path)
        log.cut_short()
        log.inherited = False
        log.prompt(session.turns[0].prompt if session.turns else "")
    log.inherited = subagents.has_parent(path)
    _replay(log, (step for step in steps if not step["is_copied_context"]), path)
    session.tool_calls = len({call["tool_call_id"].word for step in steps for call in step["tool_calls"]})


def _steps_of(path: Path) -> list[Node]:
    """Return the steps of another file of the run, without those that it copied; none if it is unreadable."""
    with suppress(InputError, OSError):
        steps = (step for part, _ in files.documents(path) for step in part["steps"])
        return [step for step in steps if not step["is_copied_context"]]
    return []


def _replay(log: Recorder, steps: Iterable[Node], path: Path | None) -> None:
    """Record the steps. Subagents' files are looked for beside `path`, if it is given."""
    for step in steps:
        source = step["source"].word
        if source == "user":
            log.prompt(step["message"].text, step["timestamp"].word or None)
        elif source == "agent":
            log.models[step["model_name"].word] += 1
            log.think(step["reasoning_content"].text)
            ids = _calls(log, step)
            results = [*step["observation"]["results"]]
            # Results with no id belong to the last calls: one screen can show what several did.
            unnamed = iter(ids[-len(results) :])
            for result in results:
                log.settle(result["source_call_id"].word or next(unnamed, ""), result["content"].text)
                for ref in result["subagent_trajectory_ref"]:
                    if path and (child := subagents.beside(path, ref["trajectory_path"].word)):
                        inner = Recorder(child, "atif")
                        _replay(inner, _steps_of(child), None)
                        log.adopt(inner.calls.values())
        elif source != "system":
            log.skip(source)


def _calls(log: Recorder, step: Node) -> list[str]:
    """Record the step's words and its calls, which some agents write only in the words."""
    message = step["message"].text
    calls = [(c["tool_call_id"].word, c["function_name"].word, c["arguments"]) for c in step["tool_calls"]]
    final = None
    if not calls and (function := _FUNCTION.search(message)):
        parameters = message.split("<parameter=")[1:]
        parts = (parameter.partition("</parameter>")[0].partition(">") for parameter in parameters)
        calls = [(f"#{len(log.calls)}", function[1], Node({name: value for name, _, value in parts}))]
        message = message[: function.start()]
    elif not calls and "commands" in (reply := step["message"].parsed):
        calls = [(f"#{n}", "bash_command", keys) for n, keys in enumerate(reply["commands"], len(log.calls))]
        message, final = reply["analysis"].text, bool(reply["task_complete"])
    log.say(message, final)
    for call in calls:
        chat.call(log, *call)
    return [id for id, _, _ in calls]
