"""Labels are attached to a turn's id, so a better reading of a log must leave it as it was.

The ids here are those that release 0.1.0 gave to the same logs.
"""

import json

import pytest

from tests.sessions import logs
from tests.sessions.logs import ASK, DONE, actions, session_of, talk


def said(role, content, **more):
    return {"role": role, "content": content, **more}


def uses(id, tool, given, result):
    return [
        said("assistant", [{"type": "tool_use", "id": id, "name": tool, "input": given}]),
        said("user", [{"type": "tool_result", "tool_use_id": id, "content": result}]),
    ]


def stream(messages, parent=None):
    return [{"type": each["role"], "message": each, "parent_tool_use_id": parent} for each in messages]


def codex(*payloads):
    kinds = {"task_started": "event_msg", "item_completed": "event_msg", None: "session_meta"}
    return [{"type": kinds.get(each.get("type"), "response_item"), "payload": each} for each in payloads]


RUN = uses("c", "Bash", {"command": "make"}, "built")
TASK = uses("t", "Task", {"prompt": "Build"}, "Built\n<usage>tool_uses: 0</usage>")
BATCH = {"invocations": [{"tool_name": "Bash", "input": {"command": "make"}}]}
NOTE = (
    "Note: f was modified, either by the user or by a linter. See `cat -n` on a snippet of the edited file:"
)
JSON_RESULT = said("tool", json.dumps({"returncode": 1, "output": "x"}), tool_call_id="c")
LOOP = [
    {"type": "custom_tool_call", "call_id": "c", "name": "exec", "input": "tools.exec_command({cmd})"},
    {"type": "item_completed", "item": {"type": "CommandExecution", "command": "make", "exit_code": 2}},
    {"type": "custom_tool_call_output", "call_id": "c", "output": "Script completed\nOutput:\nx"},
]
CODEX_START = [{"id": "s"}, {"type": "task_started", "turn_id": "t"}]
CODEX_DONE = said("assistant", "Fixed.", type="message", phase="final_answer")
LOGS = {
    "note.json": [ASK, *RUN, said("user", NOTE), said("user", "the file's text"), DONE],
    "typed.json": [ASK, *RUN, said("user", "Be brief"), DONE],
    "batch.json": [ASK, *uses("b", "Batch", BATCH, [{"text": "Bash(make):"}, {"text": "built"}]), DONE],
    "no-call.json": [ASK, *TASK, DONE],
    "stream.jsonl": [
        *stream([ASK, TASK[0]]),
        *stream([said("user", "Build"), said("assistant", "On it."), *RUN], "t"),
        *stream([TASK[1], DONE]),
    ],
    "mini.json": {
        "trajectory_format": "mini-swe-agent-1.1",
        "messages": [ASK, logs.openai_call("c", "bash", {"command": "make"}), JSON_RESULT, DONE],
    },
    "atif.json": logs.atif(
        {"source": "user", "message": "Fix it"},
        logs.atif_call("t", "task", {}, subagent_trajectory_ref=[{"trajectory_id": "k"}]),
        {"source": "agent", "message": "Fixed."},
        subagent_trajectories=[{"trajectory_id": "k", "steps": [logs.atif_call("c", "bash", {})]}],
    ),
    "gemini.jsonl": [
        {"sessionId": "s", "projectHash": "p"},
        {"id": "0", "type": "user", "content": "<session_context>here</session_context>"},
        {"id": "1", "type": "user", "content": "Fix it"},
        {"id": "2", "type": "gemini", "content": "Fixed."},
    ],
    "codex-tagged.jsonl": codex(
        *CODEX_START,
        said("user", "<task>Fix it</task>", type="message"),
        {"type": "item_completed", "item": {"type": "UserMessage", "content": "<task>Fix it</task>"}},
        *LOOP,
        CODEX_DONE,
    ),
    "codex-typed.jsonl": codex(
        *CODEX_START, ASK | {"type": "message"}, *LOOP, said("user", "Be brief", type="message"), CODEX_DONE
    ),
}
IDS = {
    "note.json": ("a3f68f2e812c4665", "f8c81e40f32c1e95"),
    "typed.json": ("25caf2af8a2e11c0", "1e38e530d85f987d"),
    "batch.json": ("338efad0377bd7b3", "c7f9ffda38203537"),
    "no-call.json": ("effd98225a19465e", "a4217bb279c20693"),
    "stream.jsonl": ("59c1e2cd6c12f122", "1483101724e6fc01"),
    "mini.json": ("82661fe25d8ec65b", "5e0ac8190f426097"),
    "atif.json": ("8fffa90d7f80b428", "97a097e85e1e30d0"),
    "gemini.jsonl": ("219bbd8180da9e26", "d28470b503566224"),
    "codex-tagged.jsonl": ("f168fcfe771f1c17", "62fe116de1a7b2d3"),
    "codex-typed.jsonl": ("ada175262500933c", "b771d9dcccba8ae1"),
}


@pytest.mark.parametrize("name", LOGS)
def test_a_session_and_the_turn_with_its_report_keep_their_ids(tmp_path, name):
    session = session_of(tmp_path / name, LOGS[name])
    (turn,) = session.turns
    assert (session.id, turn.id, turn.report) == (*IDS[name], "Fixed.")
    assert "Fix it" in turn.prompt


def test_only_what_the_person_typed_during_the_work_joins_the_prompt(tmp_path):
    assert talk(session_of(tmp_path / "a.json", LOGS["note.json"])) == [("Fix it", "Fixed.")]
    assert talk(session_of(tmp_path / "a.json", LOGS["typed.json"])) == [("Fix it\n\nBe brief", "Fixed.")]


def test_a_note_after_a_report_leaves_that_report_its_own_turn(tmp_path):
    messages = [
        ASK,
        DONE,
        said("user", NOTE),
        said("user", "text"),
        said("assistant", "Seen."),
        said("user", NOTE),
    ]
    assert talk(session_of(tmp_path / "a.json", messages)) == [("Fix it", "Fixed."), ("", "Seen.")]


def test_a_subagent_in_the_stream_is_evidence_and_not_the_agent(tmp_path):
    session = session_of(tmp_path / "a.jsonl", LOGS["stream.jsonl"])
    assert (session.turns[0].events, session.tool_calls) == (actions(session), 1)
    assert [(a.tool, a.delegated) for a in actions(session)] == [("Task", False), ("Bash", True)]
