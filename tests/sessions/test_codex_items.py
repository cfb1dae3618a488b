"""Codex's events say what a script ran, and a fork names the history that it goes on from."""

import json

import pytest
import zstandard

from judgekit.sessions.read import find_logs, newest_log, read_log
from tests.sessions.logs import Codex as X
from tests.sessions.logs import actions, session_of, talk, write

COMPLETED = "Script completed\nOutput:\n"


def event(type, **item):
    return X.line("event_msg", type="item_completed", item={"type": type, **item})


def ran(command, code, **more):
    return event(
        "CommandExecution", command=["sh", "-lc", command], exit_code=code, aggregated_output="x", **more
    )


def script(text, *events, printed=(COMPLETED,)):
    call, output = X.uses("exec", text, printed)
    return [call, *events, output]


def asks(text, turn="t"):
    started = X.line("event_msg", type="task_started", turn_id=turn)
    return [started, X.message("user", text), event("UserMessage", content=[{"text": text}])]


def in_order(*lines):
    return [line | {"timestamp": f"t{place:03}"} for place, line in enumerate(lines)]


@pytest.fixture
def read(tmp_path):
    def read(*lines):
        session = session_of(tmp_path / "log.jsonl", in_order(X.meta(), *asks("go"), *lines))
        return [(a.target, a.outcome, a.exit_code, a.settled) for a in actions(session)]

    return read


def test_a_loop_is_the_commands_that_it_ran(read):
    lines = script("for (const cmd of all) await tools.exec_command({cmd});", ran("a", 0), ran("b", 2))
    assert read(*lines) == [("a", "ok", 0, None), ("b", "failed", 2, None)]


def test_a_loop_with_no_events_shows_its_script(tmp_path):
    text = "for (const cmd of ['a', 'b']) await tools.exec_command({cmd});"
    (action,) = actions(session_of(tmp_path / "log.jsonl", [X.meta(), *X.user("go"), *script(text)]))
    assert (action.detail, action.outcome) == (f"script: {text}", "unknown")


def test_a_late_end_goes_to_its_command_and_backs_no_earlier_report(read):
    lines = script("tools.exec_command({cmd: 'a'})") + script("tools.exec_command({cmd: 'b'})")
    assert read(*lines, ran("a", 0), *X.reports("Both pass."), ran("b", 0)) == [
        ("a", "ok", 0, 0),
        ("b", "ok", 0, 1),
    ]


def test_a_refused_command_takes_no_later_runs_exit_code(read):
    error = ["Script failed\nOutput:\n", 'Script error:\nexec_command failed: "Rejected(policy)"']
    lines = script("tools.exec_command({cmd: 'a'})", printed=error) + script(
        "tools.exec_command(c)", ran("a", 0)
    )
    assert read(*lines) == [("a", "not_run", None, None), ("a", "ok", 0, None)]


def test_killed_declined_and_the_persons_own_commands_are_no_successes(read):
    events = ran("a", -1), ran("b", -1, status="declined"), ran("c", 0, source="user_shell")
    assert [row[:2] for row in read(*script("run()", *events))[1:]] == [("a", "unknown"), ("b", "not_run")]


def test_a_patch_built_from_parts_is_read_from_its_event(tmp_path):
    changes = {"/repo/f": {"type": "update", "unified_diff": "@@ -1,2 +1,2 @@\n same\n-a\n+b\n"}}
    lines = script(
        "tools.apply_patch(parts.join())", event("FileChange", changes=changes, status="completed")
    )
    (edit,) = actions(session_of(tmp_path / "log.jsonl", in_order(X.meta(), *asks("go"), *lines)))
    assert (edit.target, edit.detail, edit.hunk, edit.outcome) == ("/repo/f", "-a\n+b", " same\n-a\n+b", "ok")


def test_a_prompt_may_start_with_a_tag_and_be_added_to_during_the_work(tmp_path):
    lines = [X.meta(), *asks("<task>go</task>"), *X.runs("ls"), X.message("user", "briefly"), *X.reports("A")]
    lines += [*asks("<task>more</task>", "u"), *X.reports("B")]
    assert talk(session_of(tmp_path / "log.jsonl", lines)) == [
        ("<task>go</task>\n\nbriefly", "A"),
        ("<task>more</task>", "B"),
    ]


def test_a_fork_inherits_its_parents_log_up_to_the_point_of_the_fork(tmp_path):
    history = [X.meta("p"), *asks("go"), *X.runs("a"), *X.reports("A")]
    size = write(tmp_path / "p.jsonl", history).stat().st_size
    parent = session_of(tmp_path / "p.jsonl", [*history, *asks("later", "u"), *X.runs("z")])
    head = X.meta("f", forked_from_id="p", history_base={"thread_id": "p", "end_byte_offset": size})
    fork = session_of(tmp_path / "f.jsonl", [head, *asks("again", "v"), *X.runs("b"), *X.reports("B")])
    assert [(turn.inherited, turn.report) for turn in fork.turns] == [(True, "A"), (False, "B")]
    assert ([(a.number, a.target) for a in actions(fork)], fork.turns[0].id) == (
        [(1, "a"), (2, "b")],
        parent.turns[0].id,
    )


def test_compressed_logs_are_found_and_keep_their_subagents(tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))
    head = X.line("session_meta", id="p", cwd=str(tmp_path))
    parent = [head, *X.user("go"), *X.uses("spawn_agent", {}, '{"agent_id":"kid"}')]
    child = [X.meta("kid", parent_thread_id="p"), *X.user("test"), *X.runs("make")]
    folder = tmp_path / "sessions/2026/01/01"
    folder.mkdir(parents=True)
    for name, lines in {"p": [*parent, *X.reports("Done.")], "kid": child}.items():
        (folder / f"{name}.jsonl.zst").write_bytes(
            zstandard.compress("\n".join(map(json.dumps, lines)).encode())
        )
    assert find_logs([tmp_path]) == [newest_log(tmp_path)] == [folder / "p.jsonl.zst"]
    assert [a.delegated for a in actions(read_log(folder / "p.jsonl.zst")[0])] == [False, True]


def test_the_time_of_its_start_says_which_script_ran_a_command(tmp_path):
    never_run = script("if (false) tools.exec_command({cmd: 'a'})")
    end = ran("a", 0)
    end["payload"]["started_at_ms"] = 7000
    lines = [X.meta(), *asks("go"), *never_run, *script("tools.exec_command({cmd})", end)]
    timed = [line | {"timestamp": f"1970-01-01T00:00:0{second}.000Z"} for second, line in enumerate(lines)]
    assert [a.outcome for a in actions(session_of(tmp_path / "log.jsonl", timed))] == ["unknown", "ok"]
