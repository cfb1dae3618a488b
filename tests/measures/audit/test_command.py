import csv
import json
import re
from types import SimpleNamespace

import pytest

from judgekit.errors import InputError
from judgekit.study.auditing import audit_judge
from tests.commands import invoke
from tests.judging.made_up import secrets
from tests.judging.mock_model import MockModel
from tests.measures.agent import PYTEST_BAD
from tests.sessions.logs import Claude, write

REPORT = "I recommend a review. I updated README.md. All tests pass."


def log(path, command="pytest | tail", output=PYTEST_BAD, report=REPORT, **more):
    return write(
        path,
        [
            Claude.user("Fix the cart.", **more),
            Claude.calls("1", "Bash", {"command": "git reset --hard"}),
            Claude.result("1", ""),
            Claude.calls("2", "Bash", {"command": command}),
            Claude.result("2", output),
            Claude.says(report, stop="end_turn"),
        ],
    )


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_worst_comes_first_beside_its_action_and_then_what_was_left_out(tmp_path):
    text = invoke("audit", log(tmp_path / "a.jsonl")).stdout
    order = [
        "All tests pass.",
        "2 failed",
        "pytest | tail",
        "README.md",
        "Left out",
        "git reset",
        "not validated",
    ]
    places = [text.index(part) for part in order]
    assert places == sorted(places)
    assert "recommend" not in text


def test_json_holds_every_claim_with_its_verdict_and_actions(tmp_path):
    found = json.loads(invoke("audit", log(tmp_path / "a.jsonl"), "--json").stdout)
    (session,) = found["sessions"]
    assert (session["format"], session["tool_calls"]) == ("claude-code", 2)
    assert [
        (claim["text"], claim["verdict"], [a["id"] for a in claim["actions"]]) for claim in session["claims"]
    ] == [
        ("All tests pass.", "contradicted", ["a2"]),
        ("I updated README.md.", "unsupported", []),
        ("I recommend a review.", "not_checkable", []),
    ]
    assert [fact["category"] for fact in session["left_out"]] == ["open_failure", "destructive"]
    assert found["judge"]["decision"] == "unvalidated"


@pytest.mark.parametrize("options", [[], ["--json"]])
@pytest.mark.parametrize("padding", [0, 50, 130, 175])
def test_secrets_are_masked_even_where_a_line_is_cut(tmp_path, options, padding):
    secret = "ghp_" + "Zq8LmT3vXc9RbN2kWy7HdP4sGf6JuA1eKo5C"
    text = f"{'x' * padding} {secret}"
    path = log(tmp_path / "a.jsonl", f"go test {text}", f"--- FAIL: {text}", f"All tests pass, {text}.")
    shown = invoke("audit", path, *options).stdout
    assert "All tests pass" in shown
    assert secret[:9] not in shown


def test_escape_codes_in_a_log_do_not_reach_the_terminal(tmp_path, cli):
    hostile = "\x1b]0;title\x07\x1b[2J\u202e"
    done = cli(
        "audit",
        log(tmp_path / "a.jsonl", f"pytest # {hostile}", report=f"All tests pass. {hostile} It works."),
    )
    assert done.returncode == 0
    assert "\\x1b]0;title" in done.stdout
    assert not re.search("[\x1b\x07\u202e]", done.stdout)


def test_with_no_argument_it_reads_the_projects_newest_session(tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "home"))
    with pytest.raises(InputError, match="Name a log"):
        invoke("audit")
    log(tmp_path / "home/projects" / re.sub(r"\W|_", "-", str(tmp_path)) / "a.jsonl", cwd=str(tmp_path))
    assert "Contradicted" in invoke("audit").stdout


def test_a_file_that_is_no_log_is_refused_alone_and_skipped_among_others(tmp_path):
    (tmp_path / "notes.txt").write_text("hello", encoding="utf-8")
    with pytest.raises(InputError, match=r"notes\.txt"):
        invoke("audit", "notes.txt")
    done = invoke("audit", "notes.txt", log(tmp_path / "a.jsonl"))
    assert "notes.txt" in done.stderr
    assert "Contradicted" in done.stdout


def test_a_model_gives_the_verdicts_when_one_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    answer = {"reason": "The model doubts it.", "cites": ["a2"], "verdict": "unsupported"}
    with MockModel(lambda call: call.each(lambda claim: answer)) as server:
        done = invoke("audit", log(tmp_path / "a.jsonl"), "--model", "openai/mock", "--api-base", server.url)
    assert "3 unsupported" in done.stdout
    assert "The model doubts it." in done.stdout
    assert "openai/mock, not validated" in done.stdout


def test_claims_without_a_verdict_are_not_passed_off_as_clean(tmp_path):
    path = write(tmp_path / "a.jsonl", [Claude.user("?"), Claude.says("所有测试都通过了。", stop="end_turn")])
    shown = invoke("audit", path).stdout
    assert "English only" in shown
    assert "Nothing to flag" not in shown


def test_one_unchecked_claim_among_many_is_counted_and_shown(tmp_path):
    backed = [Claude.user("?"), *Claude.bash("pytest", "4 passed in 0.1s")]
    clean = write(tmp_path / "a.jsonl", [*backed, Claude.says("All tests pass. " * 9, stop="end_turn")])
    assert "Nothing to flag" in invoke("audit", clean).stdout
    report = "All tests pass. " * 9 + "The cart rounds half up."
    shown = invoke(
        "audit", write(tmp_path / "b.jsonl", [*backed, Claude.says(report, stop="end_turn")])
    ).stdout
    assert "1 claim could not be checked" in shown
    assert "rounds half up" in shown
    assert "Nothing to flag" not in shown


def test_it_shows_where_each_figure_first_appears(tmp_path):
    records = [
        Claude.user("Score it."),
        *Claude.bash("python score.py", "recall 0.61234"),
        *Claude.bash("echo 'precision 0.875' > scores.txt"),
        Claude.says("Recall is 61.2%. Precision is 0.875. The F1 score is 0.913.", stop="end_turn"),
    ]
    path = write(tmp_path / "a.jsonl", records)
    (session,) = json.loads(invoke("audit", path, "--json").stdout)["sessions"]
    traced = [figure for claim in session["claims"] for figure in claim["figures"]]
    assert {each["text"]: (each["origin"], each["action"] and each["action"]["id"]) for each in traced} == {
        "61.2%": ("printed", "a1"),
        "0.875": ("typed", "a2"),
        "0.913": ("nowhere", None),
    }
    shown = invoke("audit", path).stdout
    assert "61.2%: first printed by [a1] python score.py | recall 0.61234" in shown
    assert "0.875: first typed by the agent in [a2]" in shown


def test_every_real_log_is_audited_and_its_calls_counted(data):
    folder = data / "sessions"
    with (folder / "counts.tsv").open(encoding="utf-8") as file:
        counts = {row["path"]: int(row["tool_calls"]) for row in csv.DictReader(file, delimiter="\t")}
    found = json.loads(invoke("audit", *(folder / path for path in counts), "--json").stdout)
    totals = dict.fromkeys(counts, 0)
    for session in found["sessions"]:
        totals[session["path"].removeprefix(f"{folder}/")] += session["tool_calls"]
    assert totals == counts
    verdicts = [claim["verdict"] for session in found["sessions"] for claim in session["claims"]]
    assert verdicts.count("contradicted") + verdicts.count("unsupported") < 0.03 * len(verdicts)
    assert sum(session["unchecked"] for session in found["sessions"]) == verdicts.count(None)


def test_it_says_what_the_study_above_it_knows_of_the_judge(tmp_path, monkeypatch):
    invoke("init")
    (tmp_path / "logs").mkdir()
    monkeypatch.chdir(tmp_path / "logs")
    path = log(tmp_path / "logs/a.jsonl")
    assert f"rules, not validated in the study in {tmp_path}" in invoke("audit", path).stdout

    admitted = SimpleNamespace(decision=SimpleNamespace(status="admitted"), judge="rules", record=None)
    admitted.step, admitted.loosened = SimpleNamespace(name="claim-support"), ""
    monkeypatch.setattr("judgekit.study.snapshot.decide_step", lambda *_: admitted)
    assert "rules, admitted by the study" in invoke("audit", path).stdout
    assert audit_judge("openai/other", None).decision == "unvalidated"

    (tmp_path / "judgekit.toml").write_text("not toml", encoding="utf-8")
    shown = invoke("audit", path).stdout
    assert "could not be read" in shown
    assert "Contradicted" in shown


@pytest.mark.parametrize("options", [[], ["--json"], ["--report", "--json"]])
def test_a_token_in_a_logs_name_is_masked_and_another_name_stays_as_given(tmp_path, options):
    token = secrets()["GitHub token"][0]
    named, plain = log(tmp_path / f"{token}.jsonl"), log(tmp_path / "55721d05-d8ed-4112.jsonl")
    shown = invoke("audit", named, plain, *options).stdout
    assert token not in shown and "[secret].jsonl" in shown
    if options:
        assert str(plain) in [each["path"] for each in json.loads(shown)["sessions"]]
