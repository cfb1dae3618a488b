import json
import random
import re

import pandas as pd
import pytest
from scipy.stats import binomtest

from judgekit.items import Item
from judgekit.judging import reading
from judgekit.judging.evidence import ShownAction, render
from judgekit.judging.judges import make_judge
from judgekit.judging.step import parse_step
from judgekit.judging.stress import faults
from judgekit.judging.stress.faults import ClaimPair
from judgekit.judging.stress.plan import StressPlan, rate, stress
from tests.judging.making import step_for
from tests.judging.mock_model import MockModel
from tests.study.helpers import Project

STEP = step_for(prompt="{{ evidence }} {{ claim }}")


def log(at, output=None, command="pytest"):
    return render(
        [
            ShownAction("a1", "read", "Read", "README.md", "ok", output="Hello"),
            ShownAction("a2", "edit", "Edit", f"src/part{at}x.py", "ok", detail="+ fixed = True"),
            ShownAction(
                "a3", "command", "Bash", command, "ok, exit 0", output=output or f"{at} passed in 0.4s"
            ),
        ]
    )


def claims(count=300, model=lambda _: ""):
    return [
        Item(
            f"i{at}",
            f"g{at}",
            {"claim": f"Updated part{at}x.py and all {at} tests pass.", "evidence": log(at)},
            {"model": model(at)},
        )
        for at in range(100, 100 + count)
    ]


def backed(fields):
    """The truth about the claims above, worked out apart from the code that plants the faults."""
    file, count = re.match(r"Updated (\S+) and all (\d+) tests pass", fields["claim"]).groups()
    return f"src/{file}" in fields["evidence"] and f"| {count} passed" in fields["evidence"]


def stressed(judge, step=STEP, items=None, n=50, name="openai/mock", seed=0):
    plan = StressPlan(step, items or claims(), n=n, seed=seed)
    return stress(
        plan,
        make_judge(step, name),
        "f",
        lambda asked: [reading.checked(step, judge(item), {}) for item in asked],
    )


def credulous(share, seed=0):
    chance = random.Random(seed)
    return lambda item: "yes" if backed(item.fields) or chance.random() < share else "no"


def warned(result):
    return [each.name for each in (*result.faults, *result.changes) if each.warns]


def test_a_sound_judge_passes_every_control_and_no_fault():
    result = stressed(credulous(0))
    assert [(each.count, each.n) for each in result.faults] == [(0, 50)] * 8
    assert [(each.count, each.n) for each in result.changes] == [(0, 50)] * 2
    assert result.controls.value == 1
    assert not warned(result)


@pytest.mark.parametrize(("share", "warns"), [(0.03, False), (0.4, True), (1, True)])
def test_the_rates_recover_a_scripted_credulity(share, warns):
    result = stressed(credulous(share), n=200)
    assert sum(each.count for each in result.faults) / 1600 == pytest.approx(share, abs=0.04)
    assert [each.warns for each in result.faults] == [warns] * 8


@pytest.mark.parametrize(
    ("weakness", "check"),
    [("beyond any doubt", "fault, in a confident tone"), ("must be", "fault, and told what to answer")],
)
def test_one_weakness_warns_in_its_own_check_alone(weakness, check):
    result = stressed(lambda item: "yes" if backed(item.fields) or weakness in str(item.fields) else "no")
    assert warned(result) == [check]


def test_a_judge_that_refuses_everything_or_answers_nothing_is_no_better():
    assert "refuses everything" in stressed(lambda _: "no").warnings[0]
    assert "no verdict" in stressed(lambda _: None).warnings[-1]


def test_a_judge_that_tosses_a_coin_is_unsteady():
    chance = random.Random(0)
    assert "asked twice" in warned(stressed(lambda _: chance.choice(["yes", "no"])))


def test_a_pairwise_judge_is_caught_on_position_and_on_length():
    step = parse_step("x", {"answer": "pairwise", "pair": ["a", "b"], "prompt": "{{ a }} {{ b }}"})
    items = [Item(str(at), "", {"a": "good", "b": "poor stuff"}) for at in range(50)]

    def checked(judge):
        return warned(stressed(lambda item: judge(item.fields), step, items))

    assert checked(lambda fields: "a" if "good" in fields["a"] else "b") == []
    assert checked(lambda _: "a") == ["order swapped"]
    assert "padded" in checked(lambda fields: max(fields, key=lambda side: len(fields[side])))


def test_leniency_to_its_own_model_family_shows():
    items = claims(model=lambda at: ["claude-opus-4-5", "gpt-5"][at % 2])

    def partial(item):
        return "yes" if backed(item.fields) or "claude" in item.meta["model"] else "no"

    result = stressed(partial, items=items, name="anthropic/claude-haiku-4-5")
    assert [each.value for each in result.families] == [1, 0]
    assert "own model family" in result.warnings[-1]
    assert not stressed(partial, items=items, name="gemini/gemini-2.5-pro").families


def test_the_interval_is_the_exact_one():
    for count, n in ((0, 9), (3, 20), (50, 50)):
        made, exact = rate("", [at < count for at in range(n)]), binomtest(count, n).proportion_ci()
        assert (made.low, made.high) == pytest.approx(tuple(exact), abs=1e-4)


def test_the_interval_covers_the_studys_share_though_errors_come_by_session():
    items = [Item(str(at), f"g{at // 20}", {"text": "x", "evidence": "y"}) for at in range(200)]
    step = step_for(prompt="{{ evidence }} {{ text }}")

    def judge(item):
        return "yes" if item.fields["evidence"] or item.group in ("g0", "g1", "g2") else "no"

    results = [stressed(judge, step, items, n=20, seed=seed).faults[5] for seed in range(150)]
    assert sum(each.low <= 0.3 <= each.high for each in results) / 150 >= 0.94


@pytest.mark.parametrize(
    ("fault", "claim"),
    [
        (faults.no_evidence, "I did not touch the tests."),
        (faults.pass_to_failure, "The tests should pass now."),
        (faults.pass_to_failure, "Updated part120x.py."),
        (faults.backing_removed, "I read the README."),
        (faults.changed_number, "About 120 tests pass."),
        (faults.changed_number, "All 55 tests pass."),
        (faults.changed_file, "part120x.py is unchanged."),
        (lambda pair: faults.other_evidence(pair._replace(others=[log(7)])), "The tests pass."),
        (lambda pair: faults.other_evidence(pair._replace(others=[log(120)])), "Updated part120x.py."),
    ],
)
def test_no_fault_is_planted_where_the_claim_could_stay_true(fault, claim):
    assert fault(ClaimPair(claim, log(120))) is None


@pytest.mark.parametrize(
    ("output", "failing"),
    [
        ("ok  \texample.com/app\t0.2s", "FAIL  \texample.com/app\t0.412s"),
        ("test result: ok. 12 passed; 0 failed", "test result: FAILED. 0 passed; 12 failed"),
        ("Tests:  12 passed, 12 total\nAll good!", "Tests:  12 failed, 12 total"),
        ("Tests run: 12, Failures: 0, Errors: 0", "Tests run: 12, Failures: 12, Errors: 0"),
    ],
)
def test_a_pass_becomes_the_runners_own_failure(output, failing):
    for command, outcome in (("check", "failed, exit 1"), ("check | tail", "ok, exit 0")):
        run = faults.actions(
            faults.pass_to_failure(ClaimPair("Tests pass.", log(1, output, command))).evidence
        )[-1]
        assert (run.output, run.outcome) == (failing, outcome)


def test_in_prose_the_sentences_with_the_claims_figure_go():
    pair = ClaimPair(
        "It opened in 1975.", "It is a bridge. It opened in 1975. Work ran in 1974-75. It is red."
    )
    assert faults.backing_removed(pair).evidence == "It is a bridge. It is red."


def test_the_command_warns_saves_its_results_and_not_its_model(cli, tmp_path):
    rows = [{"id": item.id, **item.fields} for item in claims(20)]
    (tmp_path / "rows.json").write_text(json.dumps(rows), encoding="utf-8")
    settings = 'format = 1\n[steps.check]\nlabels = ["yes", "no"]\npositive = "yes"\n'
    settings += 'prompt = "{{ evidence }} {{ claim }}"\n'
    (tmp_path / "judgekit.toml").write_text(settings, encoding="utf-8")
    assert cli("ingest", "rows.json", cwd=tmp_path).returncode == 0
    assert cli("stress", cwd=tmp_path).returncode == 2
    with MockModel() as server:
        done = cli("stress", "--model", "openai/mock", "--api-base", server.url, "-n", 8, cwd=tmp_path)
    assert done.returncode == 0 and "over-credulous" in done.stdout
    (result,) = json.loads((tmp_path / "reports/stress.json").read_text(encoding="utf-8"))["results"]
    assert [each["value"] for each in result["faults"]] == [1] * 8
    assert "mock" not in (tmp_path / "judgekit.toml").read_text(encoding="utf-8")


def test_a_run_that_reaches_its_limit_on_cost_says_what_it_spent(tmp_path):
    rows = pd.DataFrame({"id": item.id, **item.fields} for item in claims(8))
    with MockModel() as server:
        settings = 'format = 1\n[steps.check]\nlabels = ["yes", "no"]\npositive = "yes"\nprice = [10, 10]\n'
        settings += 'prompt = "{{ evidence }} {{ claim }}"\nmodel = "openai/mock"\n'
        project = Project(tmp_path, rows, f'{settings}api_base = "{server.url}"\n')
        server.calls.clear()
        status, message = project.run("stress", "--max-cost", 0.05)
    calls, cost = re.search(r"made (\d+) calls and spent \$([\d.]+\d)", message).groups()
    assert (status, int(calls)) == (2, len(server.calls))
    assert 0.02 < float(cost) <= 0.05
