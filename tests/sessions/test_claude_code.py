import json

import pytest

from judgekit.sessions.model import AgentMessage, Reasoning
from judgekit.sessions.read import find_logs, log_files, read_log
from tests.sessions.logs import Claude as C
from tests.sessions.logs import actions, endings, session_of, talk, write


@pytest.fixture
def read(tmp_path):
    return lambda *records: session_of(tmp_path / "s1.jsonl", records)


def notification(job, summary):
    return f"<task-notification><task-id>{job}</task-id><status>failed</status><summary>{summary}</summary>"


def test_each_turn_has_its_own_report_and_only_its_own_actions(read):
    session = read(
        C.user("one"),
        C.says("Looking."),
        *C.bash("ls"),
        C.says("A"),
        C.user("two"),
        *C.bash("pwd"),
        C.says("B"),
    )
    assert talk(session) == [("one", "A"), ("two", "B")]
    assert [[(a.number, a.target) for a in turn.actions] for turn in session.turns] == [
        [(1, "ls")],
        [(2, "pwd")],
    ]
    assert session.turns[0].events[0] == AgentMessage("Looking.")


def test_a_reply_that_spans_records_is_one_report_without_its_reasoning(read):
    thinks = C.record(
        "assistant", [{"type": "thinking", "thinking": "hm"}, {"type": "thinking", "thinking": ""}]
    )
    (turn,) = read(C.user("go"), thinks, C.says("First."), C.says("Second.")).turns
    assert (turn.events, turn.report) == ([Reasoning("hm")], "First.\n\nSecond.")


@pytest.mark.parametrize(
    "ending",
    [
        [C.says("I will test it.", stop="tool_use")],
        [C.says("Now the tests:")],
        [C.says("The edit is in. Let me run the tests.")],
        [C.says("All tests pa", stop="max_tokens")],
        [C.says("All tests pa"), C.user([{"type": "text", "text": "[Request interrupted by user]"}])],
        [C.says("All tests pa"), C.says("API Error: 500", model="<synthetic>")],
        [C.says("Testing."), C.calls("open", "Bash", {"command": "pytest"})],
    ],
)
def test_a_turn_cut_short_has_no_report(read, ending):
    assert talk(read(C.user("go"), *C.bash("ls"), *ending)) == [("go", "")]


def test_what_the_harness_says_neither_is_nor_undoes_a_report(read):
    session = read(C.user("go"), C.says("Done."), C.says("No response requested.", model="<synthetic>"))
    assert (talk(session), session.model) == ([("go", "Done.")], "opus")


@pytest.mark.parametrize(
    ("text", "error", "more", "ending"),
    [
        ("Exit code 2\nboom", True, "Error", ("failed", 2)),
        ("The user doesn't want to proceed with this tool use.", True, "Error", ("not_run", None)),
        ("Permission to use Bash with command rm has been denied.", True, "Error", ("not_run", None)),
        ("<tool_use_error>Sibling tool call errored</tool_use_error>", True, "Error", ("not_run", None)),
        ("", False, {"returnCodeInterpretation": "No matches found"}, ("ok", None)),
        ("FAIL example.com/app", False, {"stdout": "FAIL"}, ("ok", 0)),
        ("Exit code 1\nin a file", False, {"stdout": ""}, ("ok", 0)),
        ("Error: x\n  at y\n0 fail", False, {"stdout": ""}, ("ok", 0)),
        ("half", False, {"interrupted": True}, ("unknown", None)),
    ],
)
def test_the_outcome_is_what_the_harness_recorded_and_the_output_is_kept(read, text, error, more, ending):
    session = read(C.user("go"), *C.bash("go test | tail", text, error, toolUseResult=more))
    assert endings(session) == [ending]
    assert actions(session)[0].output.endswith(text.rpartition("\n")[2])


def test_a_call_with_no_result_has_an_unknown_outcome(read):
    assert endings(read(C.user("go"), C.calls("c", "Bash", {"command": "pytest"}))) == [("unknown", None)]


def test_two_objects_on_a_line_are_read_and_a_repeated_record_counts_once(tmp_path):
    ask, (call, result), done = C.user("go"), C.bash("ls"), C.says("Done.")
    lines = [json.dumps(ask), json.dumps(call) + json.dumps(result), *map(json.dumps, [call, done, done])]
    (tmp_path / "log").write_text("\n".join(lines), encoding="utf-8")
    (session,) = read_log(tmp_path / "log")
    assert (talk(session), endings(session), session.damage) == ([("go", "Done.")], [("ok", None)], [])


def test_half_an_emoji_does_not_lose_the_record(read):
    session = read(C.user("go"), *C.bash("ls", "cut \ud83d"))
    assert (actions(session)[0].output, session.damage) == ("cut ?", [])


@pytest.mark.parametrize(
    "record",
    [
        C.user("Base directory for this skill", isMeta=True),
        C.user("<command-name>/exit</command-name>"),
        C.user("<local-command-stdout>Bye</local-command-stdout>"),
        C.user("<bash-input>ls</bash-input>"),
        C.user("<bash-stdout>x</bash-stdout>"),
        C.user("[Request interrupted by user]"),
        C.user(notification("b1", "ended")),
        C.user("The conversation so far", isCompactSummary=True),
    ],
)
def test_an_injected_record_is_no_turn(read, record):
    assert talk(read(C.user("go"), C.says("Done.", stop="end_turn"), record)) == [("go", "Done.")]


def test_a_command_that_the_agent_answers_is_a_turn(read):
    typed = (
        "<command-message>pr</command-message><command-name>/pr</command-name><command-args>7</command-args>"
    )
    session = read(C.user("go"), C.says("A"), C.user(typed), C.user("Review…", isMeta=True), C.says("B"))
    assert talk(session) == [("go", "A"), ("/pr 7", "B")]


def test_what_the_person_types_during_the_work_joins_the_turn(read):
    queued = {
        "type": "attachment",
        "uuid": "q",
        "attachment": {"type": "queued_command", "prompt": "and lint"},
    }
    assert talk(read(C.user("test"), *C.bash("pytest"), queued, C.says("Done."))) == [
        ("test\n\nand lint", "Done.")
    ]


def test_compaction_keeps_the_turn_and_its_evidence(read):
    boundary = {"type": "system", "subtype": "compact_boundary"}
    session = read(
        C.user("go"), *C.bash("pytest"), boundary, C.user("So far", isCompactSummary=True), C.says("Done.")
    )
    assert (talk(session), len(session.turns[0].actions)) == ([("go", "Done.")], 1)


def test_unknown_types_are_counted_and_known_bookkeeping_is_not(read):
    novel = {"type": "novel", "message": 5}
    session = read({"type": "summary", "leafUuid": "x"}, novel, novel, C.user("go"))
    assert (session.skipped, session.damage) == ({"novel": 2}, [])


def test_a_change_of_session_id_within_a_file_leaves_one_session(read):
    assert talk(read(C.user("go"), C.says("Done.", sessionId="s2"))) == [("go", "Done.")]


def test_a_background_result_after_the_report_belongs_to_a_later_turn(read):
    session = read(
        C.user("go"),
        *C.bash(
            "pytest", "Command running in background with ID: b1.", toolUseResult={"backgroundTaskId": "b1"}
        ),
        C.says("Tests pass."),
        C.user(notification("b1", 'Background command "pytest" failed (exit code 1)')),
        *C.uses("Read", {"file_path": "/x/tasks/b1.output"}, "     1→2 failed"),
        C.says("They failed."),
    )
    run = actions(session)[0]
    assert talk(session) == [("go", "Tests pass."), ("", "They failed.")]
    assert (run.outcome, run.exit_code, run.settled, run.output) == ("failed", 1, 1, "2 failed")


@pytest.mark.parametrize(
    "news",
    [
        [
            {
                "type": "attachment",
                "attachment": {"type": "queued_command", "prompt": notification("b1", "(exit code 3)")},
            }
        ],
        C.uses("TaskOutput", {"task_id": "b1"}, "<status>failed</status><exit_code>3</exit_code>"),
    ],
)
def test_a_background_result_during_the_turn_settles_the_command(read, news):
    start = C.bash("pytest", "Command running in background with ID: b1.")
    assert endings(read(C.user("go"), *start)) == [("unknown", None)]
    session = read(C.user("go"), *start, *news, C.says("Done."))
    assert (endings(session)[0], actions(session)[0].settled, len(session.turns)) == (("failed", 3), 0, 1)


def test_a_long_output_is_marked_partial_unless_its_file_is_there(read, tmp_path):
    more = {"stdout": "the start", "persistedOutputPath": "/elsewhere/tool-results/out.txt"}
    records = [C.user("go"), *C.bash("pytest", "<persisted-output>\nthe", toolUseResult=more)]
    assert [(a.output, a.partial) for a in actions(read(*records))] == [("the start", True)]
    write(tmp_path / "s1/tool-results/out.txt", 5)
    assert [(a.output, a.partial) for a in actions(read(*records))] == [("5\n", False)]


def delegation():
    ask, call = C.user("go"), C.calls("t", "Agent", {"description": "test"})
    inner = [
        record | {"isSidechain": True}
        for record in [C.user("test it"), *C.bash("pytest", "3 passed"), C.says("OK")]
    ]
    return [ask, call], inner, [C.result("t", "OK", toolUseResult={"agentId": "a1"}), C.says("Tests pass.")]


@pytest.mark.parametrize(
    "where", ["s1/subagents/agent-a1.jsonl", "agent-a1.jsonl", "progress", "inline", "both"]
)
def test_a_subagents_calls_are_evidence_once_and_not_the_sessions_own(tmp_path, where):
    before, inner, after = delegation()
    embedded = [
        {"type": "progress", "data": {"type": "agent_progress", "message": record}} for record in inner
    ]
    middle = {"progress": embedded, "both": embedded, "inline": inner}.get(where, [])
    if where not in ("progress", "inline"):
        child = write(tmp_path / where.replace("both", "agent-a1.jsonl"), inner)
    session = session_of(tmp_path / "s1.jsonl", before + middle + after)
    assert [(a.target, a.output, a.delegated) for a in actions(session)] == [
        ("test", "OK", False),
        ("pytest", "3 passed", True),
    ]
    assert (session.tool_calls, talk(session)) == (1, [("go", "Tests pass.")])
    assert find_logs([tmp_path]) == [tmp_path / "s1.jsonl"]
    if where.endswith(".jsonl"):
        assert child in log_files(tmp_path / "s1.jsonl")
        assert read_log(child)[0].turns[0].inherited


def test_a_subagent_with_no_parent_is_a_session(tmp_path):
    session = session_of(tmp_path / "s1/subagents/agent-a1.jsonl", delegation()[1])
    assert (session.tool_calls, session.turns[0].inherited, len(find_logs([tmp_path]))) == (1, False, 1)


def test_what_a_background_agent_does_after_a_report_cannot_back_it(tmp_path):
    launch = C.uses(
        "Agent",
        {"description": "test"},
        "Async agent launched.\nagentId: a1",
        toolUseResult={"agentId": "a1"},
    )
    first = [C.user("go", timestamp="t0"), *launch, C.says("Tests pass.")]
    write(tmp_path / "s1/subagents/agent-a1.jsonl", C.bash("pytest"))
    session = session_of(
        tmp_path / "s1.jsonl", [*first, C.user(notification("a1", "ended")), C.says("Now they do.")]
    )
    assert [[a.target for a in turn.actions] for turn in session.turns] == [["test"], ["pytest"]]


def test_a_to_do_list_keeps_last_statuses_rewordings_and_dropped_steps(read):
    session = read(
        C.user("go"),
        *C.todos({"a": "pending", "b": "pending", "c": "pending", "d": "pending"}),
        *C.todos({"a, reworded": "completed", "b": "pending", "c": "pending", "d": "pending"}),
        *C.todos({"a, reworded": "completed", "c": "in_progress", "d": "pending"}),
        C.user("on"),
        *C.todos({"a, reworded": "completed", "c": "completed", "d": "pending"}),
    )
    assert [[(step.text, step.status) for step in turn.plan] for turn in session.turns] == [
        [("a", "completed"), ("b", "dropped"), ("c", "in_progress"), ("d", "pending")],
        [("c", "completed"), ("d", "pending")],
    ]


def test_a_tasks_id_comes_from_the_result_of_creating_it(read):
    made = [r for n in (7, 8) for r in C.uses("TaskCreate", {"subject": f"step {n}"}, f"Task #{n} created")]
    (turn,) = read(C.user("go"), *made, *C.uses("TaskUpdate", {"taskId": "8", "status": "completed"})).turns
    assert [(s.text, s.status, s.completed_after) for s in turn.plan] == [
        ("step 7", "pending", 0),
        ("step 8", "completed", 3),
    ]


@pytest.mark.parametrize(
    "records",
    [
        [C.user("go"), *C.uses("ExitPlanMode", {"plan": "1. Fix"})],
        [C.user("Implement the following plan:\n\n1. Fix")],
        [C.user("Implement the following plan: …", planContent="1. Fix")],
    ],
)
def test_a_plan_in_prose_is_kept(read, records):
    assert read(*records).turns[0].plan_text == "1. Fix"


def test_a_turn_keeps_its_id_in_a_grown_moved_or_resumed_log(tmp_path):
    first = [C.user("go"), *C.bash("ls"), C.says("A")]
    early = session_of(tmp_path / "early.jsonl", first[:2])
    grown = session_of(tmp_path / "moved/grown.jsonl", [*first, C.user("go"), C.says("A")])
    fork = session_of(tmp_path / "fork.jsonl", [*first, C.user("go"), C.says("A", sessionId="s2")])
    assert early.turns[0].id == grown.turns[0].id == fork.turns[0].id
    assert len({grown.turns[0].id, grown.turns[1].id, fork.turns[1].id}) == 3
    assert early.id == grown.id != fork.id
