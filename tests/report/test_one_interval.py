"""One figure has one interval, in every output."""

import json
import re

import numpy as np
import pandas as pd
import pytest

import judgekit
from judgekit.analysis.decision import Interval
from judgekit.report import plots
from judgekit.report.exhibits import Intervals, Row
from tests.report.pages import Page
from tests.study.helpers import Project

NUMBER = r"[-+ ]?\d+\.\d+%?"


def brackets(text):
    """Every interval in a text, as its two printed numbers."""
    plain = re.sub(r"\\ensuremath|[\\{}]", "", text).replace("−", "-")
    return set(re.findall(rf"\[({NUMBER}), ({NUMBER})\]", plain))


def pairs(value, keys=("low", "high")):
    """Every interval in a JSON value."""
    if isinstance(value, dict):
        own = [tuple(value[key] for key in keys)] if value.get(keys[0]) is not None else []
        return own + pairs([*value.values()], keys)
    return [pair for one in value for pair in pairs(one, keys)] if isinstance(value, list) else []


def shows(printed, interval):
    def near(text, number):
        places = len(text.rstrip("%").partition(".")[2])
        return abs(float(text.rstrip("%")) - number * (100 if "%" in text else 1)) < 0.501 * 10**-places

    return all(map(near, printed, interval))


def check(texts, data, everywhere):
    """Each text prints only intervals of the JSON, and among them each of `everywhere`."""
    for name, text in texts.items():
        found = brackets(text)
        assert [one for one in found if not any(shows(one, pair) for pair in pairs(data))] == [], name
        assert all(any(shows(one, pair) for one in found) for pair in everywhere), name


def test_a_study_prints_the_same_intervals_in_every_output(study, reported):
    data = {name: study.json(name)[1] for name in ("validate", "estimate", "gate")}
    data["slices"] = study.json("estimate", "--by", "half")[1]
    data["saved"] = json.loads((study.root / "reports" / "metrics.json").read_text(encoding="utf-8"))
    for name in ("gate", "saved"):
        assert pairs(data[name]["metrics"][0])[0] == pairs(data["estimate"]["metrics"][0])[0]
    quality = data["validate"]["judges"][0]["metrics"]
    kappa, bias, rate = pairs([quality["kappa"], quality["bias"], data["gate"]["metrics"][0]])[:3]
    assert not shows([f"{one:.2f}" for one in kappa], pairs(quality["kappa"], ("gate_low", "gate_high"))[0])
    # The metric is the rate of failures, and `human_rate` that of passes.
    assert [1 - one for one in rate[::-1]] == pytest.approx(pairs(quality["human_rate"])[0])

    page, known = Page(study.root / "reports" / "report.html"), [data, reported.looks]
    paper = "".join(path.read_text(encoding="utf-8") for path in (study.root / "paper").glob("*.tex"))
    whole = {"markdown": study.run("gate", "--markdown")[1], "page": page.text, "paper": paper}
    check(whole, known, [kappa, bias, rate])
    judged = {name: study.run(name)[1] for name in ("validate", "status")}
    check(judged | {"plots": " ".join(page.plots.values())}, known, [kappa, bias])
    check({name: study.run(name)[1] for name in ("estimate", "gate")}, known, [rate])


def test_a_table_says_why_an_interval_that_is_clear_of_the_limit_does_not_admit(tmp_path):
    human = np.arange(200) % 2
    frame = pd.DataFrame({"human": human, "judge_a": human ^ (np.arange(200) < 28)})
    assert judgekit.validate(frame)
    frame.assign(judge_b=1 - human).to_csv(tmp_path / "t.csv", index=False)
    project = Project(tmp_path)
    out = project.run("validate", "t.csv", "--report", "r.html")[1]
    data = project.json("validate", "t.csv")[1]
    kappa = data["judges"][0]["metrics"]["kappa"]
    assert kappa["gate_low"] < 0.6 < kappa["low"]
    texts = {"terminal": out, "page": Page(tmp_path / "r.html").text}
    check(texts, data, pairs(kappa))
    assert all("Why κ stayed open: the interval does not cross the limit" in text for text in texts.values())


def test_a_plot_draws_only_the_one_interval():
    row = Row("judge", Interval(0.7, 0.62, 0.78, 0.55, 0.83), "open", (0.6, np.inf))
    axes = plots._forest(Intervals("κ", "", "κ", [row], ".2f", False), 0.5)
    lines = [
        line for each in axes.collections if hasattr(each, "get_segments") for line in each.get_segments()
    ]
    assert [tuple(line[:, 0]) for line in lines if line[0, 1] == line[1, 1]] == [(0.62, 0.78)]
