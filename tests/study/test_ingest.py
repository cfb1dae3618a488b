import json

import pytest

from judgekit.study import pool
from judgekit.study.step_items import tasks
from tests.judging.made_up import secrets
from tests.judging.mock_model import MockModel, agreeable
from tests.study.helpers import SETTINGS, Project, table


def log(path, session, turns):
    """A Claude Code log in which each turn runs the tests, and reports that they pass."""
    records = []
    for turn in turns:
        call = {"type": "tool_use", "id": f"call-{turn}", "name": "Bash", "input": {"command": "pytest"}}
        result = {
            "type": "tool_result",
            "tool_use_id": f"call-{turn}",
            "content": f"{turn + 3} passed in 0.1s",
        }
        report = {"type": "text", "text": f"All {turn + 3} tests pass."}
        for at, (role, content) in enumerate(
            [("user", f"Task {turn}"), ("assistant", [call]), ("user", [result]), ("assistant", [report])]
        ):
            message = {"role": role, "content": content, "id": f"m{turn}-{at}", "model": "m"}
            records.append({"type": role, "uuid": f"u{turn}-{at}", "sessionId": session, "message": message})
    path.write_text("".join(json.dumps(each) + "\n" for each in records), encoding="utf-8")
    return path


def claims(project):
    study = project.study
    return {item.id: (item.group, item.fields["claim"]) for item in study.items(study.step("claim-support"))}


@pytest.fixture
def project(tmp_path):
    made = Project(tmp_path / "study")
    made.ok("init")
    return made


def test_a_turn_that_several_logs_hold_is_counted_once_in_any_order(tmp_path):
    logs = [
        log(tmp_path / f"{name}.jsonl", name, turns)
        for name, turns in (("a", [0]), ("b", [0, 1]), ("c", [0, 2, 3]))
    ]
    found = []
    for number, order in enumerate([logs, logs[::-1]]):
        project = Project(tmp_path / str(number))
        project.ok("init")
        for path in order:
            project.ok("ingest", path)
        project.ok("judge")
        found.append((claims(project), project.committed()))
    assert found[0] == found[1]
    assert sorted(text for _, text in found[0][0].values()) == [f"All {n} tests pass." for n in (3, 4, 5, 6)]


def test_a_log_that_has_grown_keeps_its_labels(project, tmp_path):
    path = log(tmp_path / "a.jsonl", "a", range(5))
    for command in (("ingest", path), ("judge",), ("sample", "-n", 5)):
        project.ok(*command)
    project.label(step="claim-support", answer=lambda fields: "supported")
    assert "(1 unchanged)" in project.ok("ingest", path)
    assert "claims: 7 in the study (+2)" in project.ok("ingest", log(path, "a", range(7)))
    assert "2 verdicts" in project.ok("judge")
    assert project.json("validate")[1]["judges"][0]["n"] == 5


def test_a_file_that_now_holds_another_session_replaces_the_first(project, tmp_path):
    project.ok("ingest", log(tmp_path / "a.jsonl", "a", [0, 1, 2]), log(tmp_path / "b.jsonl", "b", [0]))
    project.ok("ingest", log(tmp_path / "a.jsonl", "c", [7]))
    assert sorted(text for _, text in claims(project).values()) == ["All 10 tests pass.", "All 3 tests pass."]


def test_damage_is_named_and_the_rest_is_read(project, tmp_path, capsys):
    path = log(tmp_path / "a.jsonl", "a", range(3))
    path.write_bytes(path.read_bytes().replace(b"\n", b'\n{"type": "us\n', 1))
    (tmp_path / "b.jsonl").write_bytes(b"\x00\x01 not a log")
    assert "claims: 3 " in project.ok("ingest", path, tmp_path / "b.jsonl")
    said = capsys.readouterr().err
    assert ("a.jsonl: line 2" in said, "b.jsonl" in said) == (True, True)
    assert project.run("ingest", tmp_path / "b.jsonl")[0] == 2


def test_the_same_seed_draws_the_same_items_whatever_the_rows_order(tmp_path):
    found = []
    for name, frame in (("a", table(500)), ("b", table(500)[::-1])):
        project = Project(tmp_path / name, frame)
        project.ok("sample", "-n", 40)
        found.append(project.committed())
    assert found[0] == found[1]


def test_equal_rows_stay_two_items_without_an_id_column(tmp_path):
    project = Project(tmp_path, table(10).drop(columns=["id", "truth"]).assign(answer="the same"))
    assert "rows: 10 in the study (+0)" in project.ok("ingest", "data.csv")


def test_a_second_table_with_the_same_ids_is_refused_until_it_is_tagged(tmp_path):
    project = Project(tmp_path, table(10))
    table(10).assign(answer="other").to_csv(tmp_path / "other.csv", index=False)
    status, message = project.run("ingest", "other.csv")
    assert (status, "--tag" in message, project.study.store.count("rows")) == (2, True, 10)
    assert "rows: 20 " in project.ok("ingest", "other.csv", "--tag", "batch=2")


def test_a_table_that_lacks_a_field_of_the_prompt_is_refused(tmp_path):
    project = Project(tmp_path, table(10))
    table(10).rename(columns={"answer": "answers"}).to_csv(tmp_path / "data.csv", index=False)
    status, message = project.run("ingest", "data.csv")
    assert (status, 'Did you mean "answers"' in message, project.study.store.count("rows")) == (2, True, 10)


def test_verdicts_made_elsewhere_are_matched_by_id(tmp_path):
    project = Project(tmp_path, table(50), SETTINGS)
    table(50)[["id", "judge_lax"]][5:].to_csv(tmp_path / "verdicts.csv", index=False)
    assert "45 verdicts" in project.ok("judge", "--from", "verdicts.csv")
    passed = (table(50)["judge_lax"][5:] == "pass").sum()
    status = " ".join(project.ok("status").split())
    assert f"pass: {passed}," in status and "without a verdict: 5" in status


def test_status_marks_the_verdicts_of_a_judge_that_is_not_admitted_as_no_result(tmp_path, admitted):
    assert "unchecked verdicts, not a result" in Project(tmp_path / "new", table(20)).ok("status")
    assert "its own verdicts, uncorrected" in admitted.ok("status")


def test_a_judge_that_gives_no_verdicts_is_to_be_mended_before_anyone_samples(tmp_path):
    project = Project(tmp_path, table(20))
    mend = "Next: mend the cause, then judgekit judge --retry-failed\n"
    with MockModel(lambda _: "Let me think about that.") as server:
        assert project.ok("judge", "--model", "openai/mock", "--api-base", server.url).endswith(mend)
        again = project.ok("judge")
        assert "waiting for --retry-failed: 20 recorded failures" in again and again.endswith(mend)
        server.script = lambda call: "Hm." if call.fields["answer"] == "answer 7" else agreeable(call)
        assert project.ok("judge", "--retry-failed").endswith("Next: judgekit label\n")
        assert "waiting for --retry-failed: 1 recorded failure\n" in project.ok("judge")


def test_an_export_masks_a_token_in_the_name_of_a_log_or_a_model(tmp_path):
    in_name, in_model = (secrets(seed)["GitHub token"][0] for seed in (1, 2))
    log(path := tmp_path / f"run-{in_name}.jsonl", "s", [1])
    text = path.read_text(encoding="utf-8").replace('"model": "m"', f'"model": "lab/{in_model}"')
    path.write_text(text, encoding="utf-8")
    project = Project(tmp_path / "study")
    for words in (["init"], ["ingest", path], ["export", "all.csv"], ["export", "turns.csv", "--turns"]):
        project.ok(*words)
    for name in ("all.csv", "turns.csv"):
        exported = (project.root / name).read_text(encoding="utf-8")
        assert "run-[secret].jsonl,claude-code,lab/[secret]," in exported


def test_a_dry_run_saves_nothing(tmp_path):
    project = Project(tmp_path, table(20))
    before = project.committed()
    assert "20 calls" in project.ok("judge", "--model", "openai/gpt-4o-mini", "--dry-run")
    assert (project.committed(), (tmp_path / "judgekit.toml").read_text(encoding="utf-8")) == (
        before,
        SETTINGS,
    )


def test_the_real_logs_give_every_tool_call_and_a_verdict_for_every_claim(project, data):
    rows = [
        line.split("\t") for line in (data / "sessions/counts.tsv").read_text(encoding="utf-8").splitlines()
    ]
    # A subagent's file is read with its parent, and its calls are not the session's own.
    calls = sum(int(row[2]) for row in rows if row[1] == "claude-code" and "/agent-" not in row[0])
    assert f"tool calls: {calls:,}" in project.ok("ingest", data / "sessions/claude-code")
    project.ok("judge")
    assert "Wave 1: 60 of" in project.ok("sample", "-n", 60)
    assert all(task.fields["claim"] for task in tasks(project.study, project.study.step("claim-support")))


def test_a_run_that_changes_nothing_does_not_build_the_pool_again(tmp_path, monkeypatch):
    project = Project(tmp_path, table(50))
    before, built = project.committed(), []
    build = pool._build
    monkeypatch.setattr(pool, "_build", lambda *given: built.append(1) or build(*given))
    project.ok("judge")
    assert (built, project.committed()) == ([], before)
    project.ingest(table(60))
    assert pool.summary(project.study, project.study.step("quality")).items == 60
