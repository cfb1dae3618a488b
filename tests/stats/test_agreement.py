from unittest.mock import patch

import krippendorff
import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, example, given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score, precision_score, recall_score

import judgekit
from judgekit.stats import agreement, raters

grade = st.integers(0, 4)
pairs = st.lists(st.tuples(grade, grade), min_size=6, max_size=60)
GRADES = [0, 1, 2, 3, 4]


def table(rows):
    frame = pd.DataFrame(rows, columns=["human", "judge"])
    assume(frame["human"].nunique() > 1)
    return frame


def figures(result):
    metrics = result.judges[0].metrics
    return {
        (name, end): getattr(one, end) for name, one in metrics.items() for end in ("value", "low", "high")
    }


@given(pairs, st.sampled_from(["nominal", "ordinal", "interval"]))
def test_kappa_and_alpha_equal_the_libraries(rows, scale):
    frame = table(rows)
    metrics = judgekit.validate(frame, scale=scale, labels=GRADES).judges[0].metrics
    weights = None if scale == "nominal" else "quadratic"
    kappa = cohen_kappa_score(frame["human"], frame["judge"], labels=GRADES, weights=weights)
    assert metrics["kappa"].value == pytest.approx(kappa, abs=1e-9)
    alpha = krippendorff.alpha(frame.to_numpy().T, level_of_measurement=scale)
    assert metrics["alpha"].value == pytest.approx(alpha, abs=1e-9)
    assert all(one.low <= one.value <= one.high for one in metrics.values() if one.value is not None)


@given(pairs, st.integers(0, 99))
def test_weighted_figures_equal_scikit_learns(rows, seed):
    frame = table(rows).assign(w=np.random.default_rng(seed).uniform(0.1, 9, len(rows)))
    people, judge = frame["human"] == 1, frame["judge"] == 1
    assume(people.any() and judge.any())
    metrics = (
        judgekit.validate(frame, positive=1, labels=GRADES, scale="nominal", weight="w").judges[0].metrics
    )
    expected = {
        "kappa": cohen_kappa_score(frame["human"], frame["judge"], sample_weight=frame["w"]),
        "sensitivity": recall_score(people, judge, sample_weight=frame["w"]),
        "specificity": recall_score(~people, ~judge, sample_weight=frame["w"]),
        "precision": precision_score(people, judge, sample_weight=frame["w"]),
        "bias": np.average(judge * 1.0 - people, weights=frame["w"]),
    }
    assert {name: metrics[name].value for name in expected} == pytest.approx(expected, abs=1e-9)


@example([(0, 0)] * 6 + [(1, 0), (1, 1), (0, 1), (2, 0), (2, 0)], list("acbde"), 0)
@given(pairs, st.permutations("abcde"), st.integers(0, 99))
def test_results_ignore_row_order_and_the_names_of_labels(rows, names, seed):
    frame = table(rows).astype(object)
    frame.loc[::4, "human"] = None
    renamed = frame.map(lambda cell: None if cell is None else names[cell]).sample(frac=1, random_state=seed)
    before = figures(judgekit.validate(frame, positive=0, labels=GRADES, scale="nominal"))
    after = figures(judgekit.validate(renamed, positive=names[0], labels=sorted(names)))
    # Where two labels are equally common, the baseline may be either one's.
    for found in (before, after):
        del found["baseline", "low"], found["baseline", "high"]
    assert after == pytest.approx(before, abs=1e-5)


@given(
    st.lists(st.tuples(*[st.none() | grade] * 3), min_size=8, max_size=40),
    st.sampled_from(["nominal", "ordinal", "interval"]),
)
def test_the_raters_alpha_equals_krippendorffs_with_gaps(rows, scale):
    given_ = np.array(rows, float)
    paired = given_[np.isfinite(given_).sum(1) > 1]
    assume(len(np.unique(paired[np.isfinite(paired)])) > 1)
    frame = pd.DataFrame(given_, columns=["human_1", "human_2", "human_3"]).assign(judge=1)
    found = judgekit.validate(frame, scale=scale, labels=GRADES).raters.alpha.value
    assert found == pytest.approx(krippendorff.alpha(given_.T, level_of_measurement=scale), abs=1e-9)
    with patch.object(raters, "_LIBRARY_ROWS", 0):
        linearised = judgekit.validate(frame, scale=scale, labels=GRADES).raters.alpha.value
    assert linearised == pytest.approx(found, abs=1e-9)


# Krippendorff (2011), "Computing Krippendorff's Alpha-Reliability": four observers by twelve units.
PUBLISHED = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]


@pytest.mark.parametrize("library_rows", [raters._LIBRARY_ROWS, 0], ids=["library", "linearisation"])
@pytest.mark.parametrize(("scale", "alpha"), [("nominal", 0.743), ("ordinal", 0.815), ("interval", 0.849)])
def test_the_raters_alpha_is_the_published_one(monkeypatch, library_rows, scale, alpha):
    monkeypatch.setattr(raters, "_LIBRARY_ROWS", library_rows)
    given_ = {f"human_{at}": [None if x == "." else int(x) for x in row] for at, row in enumerate(PUBLISHED)}
    found = judgekit.validate(pd.DataFrame(given_).assign(judge=1), scale=scale).raters.alpha
    assert found.value == pytest.approx(alpha, abs=5e-4)
    assert found.low < found.value < found.high


def test_the_library_gives_the_raters_alpha_wherever_it_can(monkeypatch):
    def alpha(labels):
        scale = agreement.Scale(np.arange(labels.max() + 1.0), ordered=True)
        return float(raters.alpha(labels, scale).value)

    monkeypatch.setattr(krippendorff, "alpha", lambda **_: 0.123)
    nearly_unanimous = np.tile(np.arange(100_000) % 5, (3, 1))
    nearly_unanimous[0, :1000] = 0
    assert alpha(nearly_unanimous) == 0.123
    assert alpha(np.tile(np.arange(1000), (3, 1))) == pytest.approx(1)
    assert np.isnan(alpha(np.ones((3, 10), int)))


def test_ac1_stays_high_where_one_label_is_rare():
    # 118 of 125 agree and each side gives "no" to 2 or 5: chance agreement is 2 * 0.028 * 0.972.
    frame = pd.DataFrame(
        [("yes", "yes")] * 118 + [("yes", "no")] * 5 + [("no", "yes")] * 2, columns=["human", "judge"]
    )
    metrics = judgekit.validate(frame).judges[0].metrics
    assert metrics["ac1"].value == pytest.approx((0.944 - 0.054432) / (1 - 0.054432))
    assert metrics["kappa"].value < 0
    assert metrics["baseline"].value == pytest.approx(123 / 125)


@pytest.mark.parametrize(("ordered", "ranked"), [(False, False), (True, True), (True, False)])
@pytest.mark.parametrize("statistic", [agreement.kappa, agreement.alpha, agreement.ac1])
def test_the_cells_of_a_statistic_are_its_derivative(ordered, ranked, statistic):
    label, verdict = np.divmod(np.arange(16), 4)
    scale = agreement.Scale(np.array([0.0, 1, 3, 7]), ordered=ordered, ranked=ranked)

    def at(weights):
        ratio = statistic(agreement.Table(label, verdict, weights, np.ones(16), scale))
        value = weights @ ratio.numerator / (weights @ ratio.denominator)
        return value, (ratio.numerator - value * ratio.denominator) / (weights @ ratio.denominator)

    weights = np.random.default_rng(0).dirichlet(np.ones(16))
    value, influence = at(weights)
    slopes = [(at(weights + 1e-7 * step)[0] - value) / 1e-7 for step in np.eye(16)]
    assert influence == pytest.approx(slopes, abs=1e-4)
