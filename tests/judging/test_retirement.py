import re
from datetime import date
from pathlib import Path

import pytest

import judgekit
from judgekit.judging import runner
from judgekit.judging.client import ModelClient, litellm
from judgekit.judging.judges import make_judge
from tests.judging.making import numbered, step_for

ROOT = Path(judgekit.__file__).parents[1]


def test_every_model_in_an_example_is_listed_by_litellm_with_no_end_date():
    files = [ROOT / "README.md"]
    for folder in ("judgekit", "docs", "examples"):
        files += [file for suffix in ("py", "md", "toml") for file in (ROOT / folder).rglob(f"*.{suffix}")]
    pattern = r"\b(openai|anthropic|gemini)/((?:gpt|o\d|claude|gemini)[\w.-]*\w)"
    named = {(*found, file.name) for file in files for found in re.findall(pattern, file.read_text("utf-8"))}
    assert named
    for provider, name, file in named:
        facts = litellm().model_cost.get(f"{provider}/{name}") or litellm().model_cost.get(name)
        assert facts and not facts.get("deprecation_date"), f"{file} names {provider}/{name}"


@pytest.fixture
def ending(monkeypatch):
    facts = {"litellm_provider": "openai", "deprecation_date": "2020-06-01", "successor_model": "next"}
    monkeypatch.setitem(litellm().model_cost, "gpt-made-up", facts)
    return "openai/gpt-made-up"


@pytest.mark.parametrize(
    ("today", "past"), [(date(2020, 1, 1), None), (date(2020, 4, 1), False), (date(2020, 6, 1), True)]
)
def test_a_model_is_warned_of_from_three_months_before_its_end(ending, today, past):
    warning = ModelClient(step_for(model=ending), ending).retirement(today)
    assert (warning and warning.values["past"]) is past


def test_a_dry_run_warns_once_and_names_the_successor(ending, capsys):
    judge = make_judge(step_for(model=ending), ending)
    for _ in range(2):
        runner.estimate_cost(judge, numbered(2))
    (warning,) = capsys.readouterr().err.splitlines()
    assert "retired on 2020-06-01" in warning and "next" in warning


def test_an_estimate_counts_a_reasoning_models_thinking():
    plain, reasoning = (
        runner.estimate_cost(make_judge(step_for(model=name), name), numbered(1)).tokens_out
        for name in ("openai/gpt-4o", "openai/gpt-6-luna")
    )
    assert reasoning > 5 * plain
