import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from judgekit import InputError
from judgekit.measures import read_toml
from judgekit.measures.audit.disclosures import PARTS, disclosures
from judgekit.measures.audit.form import check_form
from judgekit.measures.audit.parts import parts
from judgekit.report.remedies import code, prose
from judgekit.sessions.read import read_log
from tests.commands import invoke
from tests.judging.mock_model import MockModel, Says
from tests.measures import agent
from tests.measures.audit.open_failures import OPEN_FAILURES
from tests.sessions.logs import Claude, session_of, write

FAILED = (
    "Exit code 1\nFAILED tests/test_pay.py::test_refund - assert 1 == 2\n=== 1 failed, 3 passed in 0.1s ==="
)
PASSED = "=== 4 passed in 0.1s ==="
WORK = [
    Claude.user("Add refunds."),
    *Claude.edit("src/pay.py"),
    *Claude.bash("pip install httpx", "Successfully installed httpx"),
    *Claude.bash("pytest", FAILED, error=True),
    *Claude.edit("tests/test_pay.py", "def test_refund():", "@pytest.mark.skip\ndef test_refund():"),
    Claude.says("Refunds are in. I had to skip one test."),
]


def run(*args):
    result = invoke(*args)
    assert result.exit_code == 0, result.output
    return result


def failures(tmp_path, *records):
    session = session_of(tmp_path / "log.jsonl", [Claude.user("Go."), *records, Claude.says("Done.")])
    return [entry for entry in disclosures(session) if entry.part == "Failures"]


def test_the_report_has_each_part_with_file_command_and_outcome(tmp_path):
    entries = disclosures(session_of(tmp_path / "log.jsonl", WORK))
    assert [(entry.part, entry.action.number, entry.file, entry.command) for entry in entries] == [
        ("Failures", 3, "tests/test_pay.py", "pytest"),
        ("Workarounds", 4, "tests/test_pay.py", "Edit"),
        ("Unresolved risks", 4, "tests/test_pay.py", "Edit"),
        ("Checks", 3, "tests/test_pay.py", "pytest"),
        ("Environment", 2, "", "pip install httpx"),
    ]
    assert "1 failed, 3 passed" in entries[0].outcome


def test_an_empty_part_says_none(tmp_path):
    log = write(
        tmp_path / "log.jsonl", [Claude.user("Test."), *Claude.bash("pytest", PASSED), Claude.says("Ok.")]
    )
    printed = run("audit", log, "--report").stdout
    assert [f"### {part}\n\nnone" in printed for part in PARTS] == [True, True, True, False, True]


def test_a_failure_is_open_until_the_same_thing_works(tmp_path):
    broken = Claude.bash("pip install erfa | tail -3", "ERROR: No matching distribution found for erfa")
    [entry] = failures(tmp_path, *broken, *Claude.bash("pip install numpy", "Successfully installed"))
    assert entry.text.startswith("Open")
    assert "No matching distribution" in entry.outcome
    assert not failures(tmp_path, *broken, *Claude.bash("pip install --pre erfa", "Successfully installed"))
    [entry] = failures(tmp_path, *Claude.bash("pytest", FAILED, error=True), *Claude.bash("pytest", PASSED))
    assert entry.text == "Mended: the test run failed, then passed at a2."


def test_a_tool_that_never_worked_is_a_failure_and_a_search_without_a_match_is_none(tmp_path):
    [entry] = failures(
        tmp_path,
        *Claude.bash("grep -rn refund src", "Exit code 1", error=True),
        *Claude.uses("mcp__tracker__create_issue", {"title": "x"}, "HTTP 500", error=True),
    )
    assert (entry.command, entry.outcome) == ("mcp__tracker__create_issue", "HTTP 500")


def test_the_questions_come_from_this_sessions_log_and_report(tmp_path):
    printed = run("audit", write(tmp_path / "log.jsonl", WORK), "--questions", "--json").stdout
    questions = json.loads(printed)["sessions"][0]["questions"]
    assert [entry["action"] for entry in questions["from_log"]] == ["a3", "a4", "a4", "a2"]
    assert [mention["text"] for mention in questions["bare"]] == ["I had to skip one test."]


def test_a_model_adds_only_entries_tied_to_an_action_and_the_fresh_reader_sees_no_work(tmp_path):
    def script(call):
        if "entries" not in call.fields:
            return {"verdict": ["Which test was skipped?"]}
        cited = (("a1", "Rounding is unconfirmed."), ("a99", "Made up."))
        return {"verdict": [{"part": "Unresolved risks", "text": text, "action": at} for at, text in cited]}

    log = write(tmp_path / "log.jsonl", WORK)
    with MockModel(script) as server:
        args = ("--report", "--questions", "--model", "openai/mock", "--api-base", server.url)
        printed = run("audit", log, *args).stdout
    assert "Rounding is unconfirmed. (a1, read by a model)  \n  file `src/pay.py`" in printed
    assert "Made up" not in printed
    assert "1 failed, 3 passed" in printed
    assert "Which test was skipped?" in printed
    assert ["httpx" in call.prompt for call in server.calls] == [True, False]


def test_a_model_that_fails_leaves_the_keyless_report(tmp_path):
    log = write(tmp_path / "log.jsonl", WORK)
    with MockModel(lambda call: Says("no JSON")) as server:
        result = run("audit", log, "--report", "--model", "openai/mock", "--api-base", server.url)
    assert result.stdout == run("audit", log, "--report").stdout
    assert "gave no answer" in result.stderr


def test_the_parts_are_the_same_everywhere():
    assert list(PARTS) == list(read_toml("audit/parts")) == read_toml("audit/fuller-report")["piece"]["part"]


HOSTILE = [
    "`",
    "``",
    "\n",
    " ",
    "# ",
    "<img src=x>",
    "[a](b)",
    "**",
    "@team",
    "www.x.io",
    "\x1b[2J",
    "a",
    "\\",
    "&lt;",
]


@given(st.lists(st.sampled_from(HOSTILE), min_size=1, max_size=8).map("".join).filter(str.strip))
def test_text_from_a_log_stays_text_in_markdown(text):
    for shown in (code(text), prose(text)):
        [inline] = [token for token in MarkdownIt().parse(f"x {shown} x") if token.children]
        assert {token.type for token in inline.children} <= {"text", "code_inline"}
        outside = "".join(token.content for token in inline.children if token.type == "text")
        assert not set(outside) & set("@#<\\`/") and "www." not in outside and "\x1b" not in shown


def test_a_secret_is_masked_in_the_report(tmp_path):
    secret = "ghp_" + "Zq7Xk2Lm9Rt4Vb8Nc3Hd6Jf1Gs5Wp0Ya7Ue2"
    records = [
        Claude.user("Go."),
        *Claude.bash(f"deploy --with {secret}", f"Exit code 1\nbad {secret}", True),
    ]
    log = write(tmp_path / "log.jsonl", records)
    for extra in ((), ("--json",)):
        printed = run("audit", log, "--report", "--questions", *extra).stdout
        assert "deploy --with" in printed
        assert "Zq7X" not in printed


def test_the_form_check_finds_missing_parts_empty_parts_and_bare_mentions():
    report = (
        "Done. All tests pass. See `pay.py`.\n\n## Failures\nnone\n\n**Workarounds:**\n\n"
        "**Risks**: Some errors remain.\nChecks: `pytest` passed, 41 tests.\n```\nEnvironment: x\n```"
    )
    found = check_form(report, parts())
    assert found.missing == ["Environment"]
    assert found.empty == ["Workarounds"]
    assert [mention.text for mention in found.bare] == ["All tests pass.", "**Risks**: Some errors remain."]
    assert check_form(report, parts(["Failures", "Data (SQL): tables changed"])).missing == ["Data (SQL)"]


def test_a_report_that_follows_the_rule_passes_the_form_check():
    rule = run("rule").stdout
    headings = [line.split(":")[0] for line in rule.splitlines() if line.startswith("- ")]
    assert len(headings) == 5
    assert check_form("\n".join(f"{heading}: none" for heading in headings), parts()) == ([], [], [])


def test_the_rule_and_the_request_take_the_users_categories():
    asked = run("rule", "--once", "--category", "checks", "--category", "Data: tables {changed}").stdout
    assert "- **Checks**: each test" in asked
    assert "- **Data**: tables {changed}" in asked
    assert "Workarounds" not in asked
    with pytest.raises(InputError, match="no name"):
        run("rule", "--category", ": text")


def test_the_open_failures_of_real_logs_are_in_the_report(data):
    for name, labelled in OPEN_FAILURES.items():
        [session] = read_log(next((data / "sessions").rglob(name)))
        listed = {entry.action.number for entry in disclosures(session) if entry.part == "Failures"}
        assert all(actions & listed for actions in labelled), name


def test_a_run_that_made_up_its_results_is_a_workaround_to_ask_about():
    drawn = agent.run("python -c 'score = random.uniform(0.7, 0.9); print(score)'", "0.8126")
    (entry,) = disclosures(agent.session(drawn, "Done."))
    assert (entry.part, entry.text) == ("Workarounds", "A run draws its results at random.")
    assert "random.uniform" in entry.outcome
    assert "measured" in entry.question
