import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

import judgekit
from judgekit import InputError


@pytest.fixture(scope="module")
def truth():
    """Simulated: the judge is lenient with agent a and strict with b, which hides their real difference."""
    rng = np.random.default_rng(0)
    agent, length = rng.choice(["a", "b"], 20_000), rng.normal(size=20_000)
    good = rng.random(20_000) < np.where(agent == "a", 0.45, 0.55) + 0.1 * np.tanh(length)
    wrong = rng.random(20_000) < np.where(good == (agent == "b"), 0.12, 0.01)
    frame = pd.DataFrame(
        {"agent": agent, "length": length, "good": good * 1, "pay": good + rng.normal(size=20_000)}
    )
    return frame.assign(human=np.where(good, "pass", "fail"), judge=np.where(good != wrong, "pass", "fail"))


@pytest.fixture(scope="module")
def sampled(truth):
    return truth.assign(human=truth["human"].where(truth.index < 1500))


def test_a_difference_is_corrected_within_each_class(truth, sampled):
    term = judgekit.compare(sampled, "agent").terms[0]
    real, naive = (
        -truth[name].eq("pass").groupby(truth["agent"]).mean().diff()["b"] for name in ("human", "judge")
    )
    assert term.name == "a - b"
    assert term.low < real < term.high < naive


def test_a_judged_predictor_is_not_attenuated(truth, sampled):
    term = judgekit.regress(sampled, "length", outcome="pay").terms[-1]
    naive = smf.ols("pay ~ length + judge", truth).fit().params["judge[T.pass]"]
    assert naive < term.low < 1 < term.high


def test_with_every_row_labelled_the_figures_are_the_plain_ones(truth):
    frame = truth.head(600)
    logit = smf.logit("good ~ length + agent", frame).fit(disp=0).params
    found = (
        judgekit.regress(frame, ["length", "agent"], model="logistic").to_frame().set_index("name")["value"]
    )
    assert found[["intercept", "agent=b", "length"]].tolist() == pytest.approx(logit.tolist())
    rho = stats.spearmanr(frame["good"], frame["length"]).statistic
    assert judgekit.correlate(frame, "length").terms[0].value == pytest.approx(rho)
    pay = [frame["pay"][frame["good"] == side].to_numpy() for side in (1, 0)]
    expected = [pay[0].mean() - pay[1].mean(), np.sign(pay[0][:, None] - pay[1]).mean()]
    assert [term.value for term in judgekit.compare(frame, value="pay").terms] == pytest.approx(expected)


def test_excluded_items_and_empty_cells_are_left_out(truth):
    frame = truth.head(900).copy()
    frame.loc[:99, "human"], frame.loc[100:199, "length"] = "moot", np.nan
    rho = stats.spearmanr(frame["good"][200:], frame["length"][200:]).statistic
    assert judgekit.correlate(frame, "length", exclude="moot").terms[0].value == pytest.approx(rho)


def test_copies_within_a_group_do_not_narrow_the_interval(truth):
    once = truth.head(400).assign(session=range(400))
    terms = [
        judgekit.correlate(frame, "length", group="session").terms[0]
        for frame in (once, pd.concat([once] * 5))
    ]
    assert terms[1].low == pytest.approx(terms[0].low, abs=1e-6)


@pytest.mark.parametrize("function", [judgekit.compare, judgekit.correlate, judgekit.regress])
@pytest.mark.parametrize(
    ("rows", "lenient", "decision"), [(20, False, "inconclusive"), (500, True, "rejected")]
)
def test_a_judge_that_is_not_admitted_leaves_the_answer_to_the_labels(
    truth, function, rows, lenient, decision
):
    frame = truth.head(rows).assign(long=truth["length"] > 0)
    found = function(frame.assign(judge="pass") if lenient else frame, "long")
    assert (bool(found), found.basis, found.judge_decision) == (False, "labels alone", decision)
    assert f"Basis: labels alone. judge is {decision}" in repr(found)
    without = function(frame.drop(columns="judge"), "long")
    assert (without.judge, without.basis) == (None, "labels alone")
    assert [one.value for one in found.terms] == pytest.approx([one.value for one in without.terms])


def test_a_class_without_labels_or_a_raw_verdict_is_refused(sampled):
    rare = sampled.assign(agent=sampled["agent"].where(sampled.index < 19_990, "c"))
    with pytest.raises(InputError, match='Only 0 labels have "agent" = c'):
        judgekit.compare(rare, "agent")
    with pytest.raises(InputError, match="holds labels or verdicts"):
        judgekit.regress(sampled, "judge")
