"""A command is `ok` only on evidence, and a refusal is no failure."""

import json

import pytest

from judgekit.sessions.model import NO_CALLS, Action
from judgekit.sessions.outcomes import by_flag
from tests.sessions import logs
from tests.sessions.logs import ASK, DONE, actions, endings, session_of, talk, write
from tests.sessions.logs import Claude as C

UNKNOWN, NOT_RUN = ("unknown", None), ("not_run", None)
GEMINI = {"sessionId": "abcdefgh-1", "projectHash": "p"}


def untrusted(text):
    return f"<untrusted_context>\n{text}\n</untrusted_context>"


def gemini(*calls, head=GEMINI):
    return [
        head,
        {"id": "1", "type": "user", "content": "go"},
        {"id": "2", "type": "gemini", "toolCalls": calls},
    ]


def mini(*messages):
    return {"trajectory_format": "mini-swe-agent-1.1", "messages": [ASK, *messages]}


@pytest.mark.parametrize(
    ("text", "status", "ending"),
    [
        (untrusted("Output: x\nExit Code: 2\nProcess Group PGID: 7"), "success", ("failed", 2)),
        (
            untrusted("Output: x\nExit Code: 2") + "\n<hook_context>hi</hook_context>",
            "success",
            ("failed", 2),
        ),
        ("Output too large. See f\n" + untrusted("Output: x\nExit Code: 1"), "success", ("failed", 1)),
        (untrusted("Output: x\nProcess Group PGID: 7"), "success", ("ok", None)),
        (untrusted("Output: x\nSignal: 9\nProcess Group PGID: 7"), "success", UNKNOWN),
        (untrusted("Command moved to background (PID: 7)."), "success", UNKNOWN),
        ("Command is running in background. PID: 7. Initial output:\nx", "success", UNKNOWN),
        (
            untrusted("Command was automatically cancelled because it exceeded the timeout"),
            "success",
            UNKNOWN,
        ),
        ("<some_new_wrapper>Output: x\nExit Code: 2</some_new_wrapper>", "success", UNKNOWN),
        ("No, in words of a later version.", "error", NOT_RUN),
    ],
)
def test_geminis_status_says_nothing_of_the_command(tmp_path, text, status, ending):
    assert endings(session_of(tmp_path / "a.jsonl", gemini(logs.gemini_call("c", text, status)))) == [ending]


def test_gemini_takes_a_background_exit_code_from_the_list_of_jobs(tmp_path):
    listed = logs.gemini_call("l", "- [PID 7] EXITED: `pytest` (Exit Code: 3)")
    calls = (
        logs.gemini_call("c", "Command moved to background (PID: 7)."),
        listed | {"name": "list_background_processes"},
    )
    assert endings(session_of(tmp_path / "a.jsonl", gemini(*calls)))[0] == ("failed", 3)


def test_geminis_subagents_are_read_from_their_files(tmp_path):
    write(tmp_path / "abcdefgh-1/busy.jsonl", gemini(logs.gemini_call("k", "Output: x\nExit Code: 1")))
    write(tmp_path / "abcdefgh-1/idle.jsonl", gemini())
    calls = (
        logs.gemini_call(id, "Did it") | {"name": "invoke_agent", "agentId": id} for id in ("busy", "idle")
    )
    session = session_of(tmp_path / "session-1-abcdefgh.jsonl", gemini(*calls))
    assert [(a.number, a.kind, a.delegated, a.output) for a in actions(session)] == [
        (1, "subagent", False, "Did it"),
        (2, "command", True, "x"),
        (3, "subagent", False, f"Did it\n{NO_CALLS}"),
    ]


@pytest.mark.parametrize(
    ("text", "more", "outcome"),
    [
        ("New words.", {"toolDenialKind": "user-rejected"}, "not_run"),
        ("New words.", {"permissionDecision": {"decision": "reject"}}, "not_run"),
        ("New words.", {"tool_result_meta": [{"non_execution_kind": "user-rejected"}]}, "not_run"),
        ("New words.", {"version": "2.1.40"}, "not_run"),
        ("Command timed out after 2m", {"version": "2.1.40"}, "failed"),
        ("Traceback", {"version": "2.0.29"}, "failed"),
        ("The second half requires approval: make", {}, "not_run"),
        ("A glob here can't be checked before it runs", {}, "not_run"),
        ("sh: ./run: Permission denied", {}, "failed"),
        ("Exit code 1\nThe merge requires approval", {"version": "2.1.40"}, "failed"),
    ],
)
def test_claude_codes_refusals_are_known_by_kind_of_evidence(tmp_path, text, more, outcome):
    session = session_of(tmp_path / "a.jsonl", [C.user("go"), *C.bash("make", text, True, **more)])
    assert actions(session)[0].outcome == outcome


def test_the_stream_tells_of_refusals_and_of_background_jobs(tmp_path):
    records = [
        *(C.calls("a", "Bash", {"command": "make"}), C.result("a", "New words.", True)),
        *(C.calls("b", "Bash", {"command": "test", "run_in_background": True}), C.result("b", "Started.")),
        {"type": "system", "subtype": "task_notification", "tool_use_id": "b", "summary": "with exit code 3"},
        {"type": "result", "permission_denials": [{"tool_use_id": "a"}]},
    ]
    assert endings(session_of(tmp_path / "a.jsonl", records[:4]))[1] == UNKNOWN
    session = session_of(tmp_path / "a.jsonl", records)
    assert (endings(session), session.skipped) == ([NOT_RUN, ("failed", 3)], {})


@pytest.mark.parametrize(
    ("text", "more", "marked"),
    [
        ("Wrote it", {"toolUseResult": {"totalToolUseCount": 0}}, 1),
        ("Wrote it\n<usage>tool_uses: 0\nms: 2</usage>", {"toolUseResult": {"totalToolUseCount": 0}}, 1),
        ("Wrote it\n<usage>tool_uses: 0\nms: 2</usage>", {}, 1),
        ("Wrote it", {"toolUseResult": {"totalToolUseCount": 2}}, 0),
        ("Wrote it", {}, 0),
    ],
)
def test_a_subagent_is_marked_only_if_the_log_says_that_it_made_no_call(tmp_path, text, more, marked):
    (action,) = actions(session_of(tmp_path / "a.jsonl", [C.user("go"), *C.uses("Task", {}, text, **more)]))
    assert action.output == text + f"\n{NO_CALLS}" * marked


def test_an_edit_takes_the_lines_around_it_from_claude_codes_own_diff(tmp_path):
    patch = [{"lines": [" def f():", "-a", "+b"]}, {"lines": ["-a", "\\ No newline at end of file", "+b"]}]
    given = {"file_path": "f", "old_string": "a", "new_string": "b"}
    records = [C.user("go"), *C.uses("Edit", given, toolUseResult={"structuredPatch": patch})]
    assert actions(session_of(tmp_path / "a.jsonl", records))[0].hunk == " def f():\n-a\n+b\n ⋮\n-a\n+b"


@pytest.mark.parametrize(
    ("text", "ending", "output"),
    [
        ("x", UNKNOWN, "x"),
        (json.dumps({"returncode": 1, "output": "x\ny"}), ("failed", 1), "x\ny"),
        (json.dumps({"exit_code": 0, "stdout": "x", "stderr": "y"}), ("ok", 0), "x\ny"),
        (json.dumps({"returncode": 0, "output": "x", "score": 7}), ("ok", 0), 'x\n{"score": 7}'),
        (json.dumps({"returncode": -1, "output": "x"}), UNKNOWN, "x"),
        ("Chunk ID: 1\nProcess exited with code 2\nOutput:\nx", ("failed", 2), "x"),
        (untrusted("Output: x\nExit Code: 2"), ("failed", 2), "x"),
    ],
)
@pytest.mark.parametrize("api", ["openai", "anthropic"])
def test_in_a_list_of_messages_only_the_text_tells_how_a_command_ended(tmp_path, api, text, ending, output):
    messages = [
        logs.openai_call("c", "shell", {"command": "make"}),
        {"role": "tool", "tool_call_id": "c", "content": text},
    ]
    if api == "anthropic":
        messages = [record["message"] for record in C.uses("shell", {"command": "make"}, text)]
    session = session_of(tmp_path / "a.json", [ASK, *messages, DONE])
    assert (endings(session), actions(session)[0].output) == ([ending], output)


def test_the_calls_in_a_batch_are_actions_with_results_of_their_own(tmp_path):
    inner = [("Edit", {"file_path": "a"}), ("Edit", {"file_path": "b"}), ("Bash", {"command": "make"})]
    given = {"invocations": [{"tool_name": tool, "input": input} for tool, input in inner]}
    texts = ["Edit(a):", "Updated", "Edit(b):", "String to replace not found", "Bash(make):", "x"]
    records = C.uses("Batch", given, [{"type": "text", "text": text} for text in texts]) + C.todos(
        {"Fix": "pending"}
    )
    session = session_of(tmp_path / "a.json", [ASK, *(record["message"] for record in records)])
    assert [(a.number, a.target, a.outcome) for a in actions(session)[:3]] == [
        (1, "a", "ok"),
        (2, "b", "failed"),
        (3, "make", "unknown"),
    ]
    assert (session.tool_calls, session.turns[0].plan[0].planned_after) == (2, 4)


@pytest.mark.parametrize(
    ("extra", "ending"),
    [
        ({"returncode": 1, "raw_output": "x"}, ("failed", 1)),
        ({"returncode": 0}, ("ok", 0)),
        ({"returncode": -1, "raw_output": "", "exception_info": "timed out"}, UNKNOWN),
        ({"returncode": -1, "raw_output": "", "exception_info": "action was not executed"}, NOT_RUN),
    ],
)
@pytest.mark.parametrize("api", ["chat", "responses"])
def test_mini_swe_agents_result_is_read_whatever_its_template(tmp_path, api, extra, ending):
    messages = [
        logs.openai_call("c", "bash", {"command": "make"}),
        {"role": "tool", "tool_call_id": "c", "extra": extra},
        DONE,
    ]
    if api == "responses":
        call = {"type": "function_call", "call_id": "c", "name": "bash", "arguments": '{"command": "make"}'}
        messages = [
            {"object": "response", "output": [call]},
            {"type": "function_call_output", "call_id": "c", "extra": extra},
            {"object": "response", "output": [{"type": "message", "content": [{"text": "Fixed."}]}]},
        ]
    session = session_of(tmp_path / "a.json", mini(*messages))
    assert (endings(session), talk(session), session.tool_calls) == ([ending], [("Fix it", "Fixed.")], 1)


@pytest.mark.parametrize(
    ("blocks", "answer", "ending"),
    [(2, "Any words.", NOT_RUN), (1, "Commands not executed.", NOT_RUN), (1, "It timed out.", UNKNOWN)],
)
def test_mini_swe_agent_refuses_a_reply_with_several_commands(tmp_path, blocks, answer, ending):
    messages = (
        {"role": "assistant", "content": "```bash\nmake\n```\n" * blocks},
        {"role": "user", "content": answer},
    )
    assert endings(session_of(tmp_path / "a.json", mini(*messages))) == [ending]


def test_work_in_the_command_that_submits_is_kept(tmp_path):
    command = "sed -i 's/a/b/' f && echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"
    session = session_of(
        tmp_path / "a.json", mini(logs.openai_call("c", "bash", {"command": command}, "Fixed."))
    )
    assert ([(a.number, a.kind, a.target) for a in actions(session)], talk(session)) == (
        [(1, "edit", "f")],
        [("Fix it", "Fixed.")],
    )


def test_opencode_with_no_exit_code_is_unknown(tmp_path):
    state = {"status": "completed", "input": {"command": "make"}, "output": "x"}
    part = {"type": "tool", "tool": "bash", "callID": "c", "state": state}
    assert endings(
        session_of(tmp_path / "a.json", {"messages": [logs.opencode_message("assistant", part)]})
    ) == [UNKNOWN]


def test_openhands_reads_invalid_calls_and_those_of_an_agent_that_it_drives(tmp_path):
    run = {"kind": "ACPToolCallEvent", "tool_call_id": "r", "tool_kind": "execute", "title": "Terminal"}
    diff = {"type": "diff", "path": "f", "old_text": "a", "new_text": "b"}
    events = [
        {"kind": "ActionEvent", "id": "a", "tool_call_id": "t", "tool_name": "terminal"},
        {"kind": "AgentErrorEvent", "tool_call_id": "t", "error": "Error validating tool 'terminal': no"},
        run | {"status": "pending"},
        run | {"status": "failed", "raw_input": {"command": "make"}, "raw_output": "Exit code 2\nx"},
        run | {"tool_call_id": "e", "tool_kind": "edit", "status": "completed", "content": [diff]},
    ]
    session = session_of(tmp_path / "a.json", events)
    assert [(a.target, a.detail, a.outcome) for a in actions(session)] == [
        ("", "", "not_run"),
        ("make", "", "failed"),
        ("f", "-a\n+b", "ok"),
    ]
    assert (session.tool_calls, session.skipped) == (3, {})


@pytest.mark.parametrize(
    ("text", "outcome"),
    [
        ("File created successfully at: a.md", "ok"),
        ("Wrote 12 bytes to a.md", "ok"),
        ('{"success": true}', "ok"),
        ("EACCES: permission denied, open 'a.md'", "failed"),
        ("Failed to write file: disk full", "failed"),
        ('{"success": false}', "failed"),
        ('{"error": "no such directory"}', "failed"),
        ("Tool call requires approval", "not_run"),
        ("Updated nothing in a.md", "unknown"),
        ("The disk is full", "unknown"),
        ("", "unknown"),
    ],
)
def test_an_edit_with_no_error_flag_is_ok_only_in_a_known_wording(text, outcome):
    assert by_flag(Action(1, "write_file", "edit", "a.md"), text, None, is_command=False) == outcome
