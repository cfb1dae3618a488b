"""Harbor's Agent Trajectory Interchange Format."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from judgekit.errors import InputError
from judgekit.sessions import files, subagents
from judgekit.sessions.formats import chat, claude_blocks
from judgekit.sessions.model import Action
from judgekit.sessions.node import Node
from judgekit.sessions.outcomes import exited
from judgekit.sessions.recorder import Recorder, each_document

_FUNCTION = re.compile(r"<function=(\w+)>")
_CODEX_INJECTED = ("<environment_context>", "<user_instructions>", "# AGENTS.md", "<turn_aborted>")
_EARLIEST = datetime.min.replace(tzinfo=UTC)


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
        _replay(log, earlier, path, {})
        log.cut_short()
        log.inherited = False
        log.prompt(session.turns[0].prompt if session.turns else "")
    log.inherited = subagents.has_parent(path)
    _replay(log, [step for step in steps if not step["is_copied_context"]], path, _embedded(document))
    own = [step for step in steps if not _is_subagents(step)] or steps
    session.tool_calls = len({call["tool_call_id"].word for step in own for call in step["tool_calls"]})


def _embedded(document: Node) -> dict[str, Node]:
    """Return the subagents' trajectories that the document holds, by id."""
    inner = enumerate(document["subagent_trajectories"])
    return {each["trajectory_id"].word or f"#{place}": each for place, each in inner}


def _is_subagents(step: Node) -> bool:
    return bool(step["extra"]["is_sidechain"])


def _time(step: Node) -> datetime | None:
    try:
        time = datetime.fromisoformat(step["timestamp"].word)
    except ValueError:
        return None
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def _in_order(steps: list[Node]) -> list[Node]:
    """Sort the agent's steps by time, since Harbor stores a call that got no result after the report.

    Other steps stay behind the agent's step before them: a converter may have stamped them afterwards.
    """
    latest, times = _EARLIEST, []
    for step in steps:
        time = _time(step) if step["source"].word == "agent" else None
        if time and not _is_subagents(step):
            latest = max(latest, time)
        times.append(time or latest)
    return [steps[place] for place in sorted(range(len(steps)), key=times.__getitem__)]


def _steps_of(path: Path) -> list[Node]:
    """Return the steps of another file of the run, without those that it copied; none if it is unreadable."""
    with suppress(InputError, OSError):
        steps = (step for part, _ in files.documents(path) for step in part["steps"])
        return [step for step in steps if not step["is_copied_context"]]
    return []


def _replay(log: Recorder, steps: list[Node], path: Path | None, embedded: dict[str, Node]) -> None:
    """Record the steps. Subagents are looked for in `embedded`, and beside `path` if it is given."""
    has_own = not all(map(_is_subagents, steps))
    starters: list[Action] = []
    for step in _in_order(steps) if has_own else steps:
        source, aside = step["source"].word, has_own and _is_subagents(step)
        if source == "user":
            _user(log, step, aside)
        elif source == "agent":
            ids = _aside(log, step) if aside else _calls(log, step)
            starters += (log.calls[id] for id in ids if id in log.calls and log.calls[id].kind == "subagent")
            results = [*step["observation"]["results"]]
            # Results with no id belong to the last calls: one screen can show what several did.
            unnamed = iter(ids[-len(results) :])
            for result in results:
                id = result["source_call_id"].word or next(unnamed, "")
                _result(log, id, result, step["extra"] if len(results) == 1 else Node())
                for ref in result["subagent_trajectory_ref"]:
                    _follow(log, id, ref, path, embedded)
        elif source != "system":
            log.skip(source)
    # Where no result names its subagent, they are taken to be in the order of the calls.
    unclaimed = [action for action in starters if len(log.amendments.shown_for(action)) == 1]
    if len(unclaimed) == len(embedded):
        for action, trajectory in zip(unclaimed, embedded.values(), strict=True):
            log.amendments.delegate(action, _actions_of(trajectory))


def _user(log: Recorder, step: Node, aside: bool) -> None:
    text, key = step["message"].text, step["timestamp"].word or None
    if aside or text.startswith(_CODEX_INJECTED) or claude_blocks.is_injected(text):
        log.notice(text, key)
        claude_blocks.notified(log, text)
    else:
        log.prompt(text, key)


def _result(log: Recorder, id: str, result: Node, of_step: Node) -> None:
    """Record a result. For Claude Code, Harbor keeps the original beside a text that it has added to."""
    extra = result["extra"] or of_step
    original = extra["tool_result_metadata"]["raw_tool_result"]
    if original:
        claude_blocks.tool_result(log, id, original["content"], bool(original["is_error"]))
        if extra["tool_result_metadata"]["tool_use_result"]["interrupted"] and id in log.calls:
            log.calls[id].outcome = "unknown"
        return
    flag = extra["tool_result_is_error"].value
    log.settle(id, result["content"].text, flag if isinstance(flag, bool) else None)
    action, code = log.calls.get(id), extra["tool_metadata"]["exit_code"].number
    if action and code is not None:
        log.correct(action, exited(action.output, code))


def _follow(log: Recorder, id: str, ref: Node, path: Path | None, embedded: dict[str, Node]) -> None:
    """Record the actions of the subagent that a result refers to."""
    trajectory = embedded.pop(ref["trajectory_id"].word, None)
    if path and (child := subagents.beside(path, ref["trajectory_path"].word)):
        inner, steps = Recorder(child, "atif"), _steps_of(child)
        inner.amendments = log.amendments
        _replay(inner, steps, None, {})
        if steps and not inner.calls and id in log.calls and log.calls[id].kind == "subagent":
            log.amendments.made_no_call(log.calls[id])
        log.adopt(inner.calls.values())
    elif trajectory and trajectory["steps"] and id in log.calls:
        log.amendments.delegate(log.calls[id], _actions_of(trajectory))


def _actions_of(trajectory: Node) -> list[Action]:
    inner = Recorder(Path(), "atif")
    steps = [step for step in trajectory["steps"] if not step["is_copied_context"]]
    _replay(inner, steps, None, _embedded(trajectory))
    return [action for turn in inner.finish().turns for action in turn.actions]


def _aside(log: Recorder, step: Node) -> list[str]:
    """Record a subagent's step that stands among the agent's own, and return the ids of its calls."""
    log.overhear(step["reasoning_content"].text)
    log.overhear(step["message"].text)
    for call in step["tool_calls"]:
        log.subagent_call(call["tool_call_id"].word, call["function_name"].word, call["arguments"])
    return [call["tool_call_id"].word for call in step["tool_calls"]]


def _calls(log: Recorder, step: Node) -> list[str]:
    """Record the step's words and its calls, which some agents write only in the words."""
    log.models[step["model_name"].word] += 1
    log.think(step["reasoning_content"].text)
    message = step["message"].text
    calls = [(c["tool_call_id"].word, c["function_name"].word, c["arguments"]) for c in step["tool_calls"]]
    final = True if step["extra"]["stop_reason"].word == "end_turn" else None
    if not calls and (function := _FUNCTION.search(message)):
        parameters = message.split("<parameter=")[1:]
        parts = (parameter.partition("</parameter>")[0].partition(">") for parameter in parameters)
        calls = [(f"#{len(log.calls)}", function[1], Node({name: value for name, _, value in parts}))]
        message = message[: function.start()]
    elif not calls and "commands" in (reply := step["message"].parsed):
        calls = [(f"#{n}", "bash_command", keys) for n, keys in enumerate(reply["commands"], len(log.calls))]
        message, final = reply["analysis"].text, bool(reply["task_complete"])
    if calls and message == f"Executed {calls[0][1]} {calls[0][0]}":  # Harbor's words, not the agent's
        log.overhear(message)
    else:
        log.say(message, final)
    for call in calls:
        chat.call(log, *call)
    return [id for id, _, _ in calls]
