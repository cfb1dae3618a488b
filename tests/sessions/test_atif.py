"""What Harbor's converters do to a run: steps out of order, subagents among the steps or embedded."""

from judgekit.sessions.model import NO_CALLS
from tests.sessions.logs import actions, atif, atif_call, endings, session_of, talk


def at(second, step, **extra):
    return step | {"timestamp": f"2026-01-01T00:00:{second:02}Z", "extra": extra}


def user(text):
    return {"source": "user", "message": text}


def says(text):
    return {"source": "agent", "message": text}


def runs(id):
    return atif_call(id, "bash", {"command": id})


def test_a_call_stored_after_the_report_goes_to_its_time(tmp_path):
    steps = [user("one"), runs("a"), says("A"), user("two"), says("B"), runs("lost")]
    times = [59, 3, 4, 5, 6, 2]  # the first prompt was stamped afterwards
    session = session_of(tmp_path / "a.json", atif(*map(at, times, steps)))
    assert talk(session) == [("one", "A"), ("two", "B")]
    assert [a.target for a in session.turns[0].actions] == ["lost", "a"]


def test_a_subagents_steps_start_no_turn_and_give_no_report(tmp_path):
    aside = [at(n, step, is_sidechain=True) for n, step in enumerate([user("sub"), runs("k"), says("K")], 3)]
    own = [at(1, user("go")), at(2, atif_call("t", "Task", {"prompt": "sub"})), at(9, says("Done."))]
    for steps in (aside + own, own[:2] + aside + own[2:]):
        session = session_of(tmp_path / "a.json", atif(*steps))
        assert (talk(session), session.tool_calls) == ([("go", "Done.")], 1)
        assert [(a.target, a.delegated) for a in actions(session)] == [("sub", False), ("k", True)]


def test_embedded_subagents_follow_the_calls_that_started_them(tmp_path):
    def starts(id):
        return atif_call(id, "task", {"prompt": id}, subagent_trajectory_ref=[{"trajectory_id": id}])

    def trajectory(id, *steps, inner=()):
        return atif(*steps, trajectory_id=id, subagent_trajectories=inner)

    inner = [
        trajectory("idle", says("Did it")),
        trajectory("a", starts("b"), inner=[trajectory("b", runs("k"))]),
    ]
    session = session_of(
        tmp_path / "a.json", trajectory("", user("go"), starts("a"), starts("idle"), inner=inner)
    )
    assert [(a.number, a.target, a.delegated, a.output.endswith(NO_CALLS)) for a in actions(session)] == [
        (1, "a", False, False),
        (2, "b", True, False),
        (3, "k", True, False),
        (4, "idle", False, True),
    ]


def test_claude_codes_own_result_is_read_where_harbor_kept_it(tmp_path):
    steps = [
        at(n, runs(str(n)), tool_result_metadata={"raw_tool_result": {"content": text, "is_error": n > 0}})
        for n, text in enumerate(["fine", "Exit code 2\nx", "This command requires approval"])
    ]
    session = session_of(tmp_path / "a.json", atif(*steps))
    assert endings(session) == [("ok", None), ("failed", 2), ("not_run", None)]
