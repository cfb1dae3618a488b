import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import brier_score_loss, cohen_kappa_score, roc_auc_score

import judgekit
from judgekit.answers.sets import elements
from judgekit.stats.sets import match
from simulations import scores_and_sets


@pytest.fixture(scope="module")
def scored():
    rng = np.random.default_rng(0)
    score = rng.beta(0.25, 0.25, 900)
    return pd.DataFrame({"human": rng.random(900) < score, "score": score, "w": rng.uniform(1, 3, 900)})


def test_weighted_figures_equal_scikit_learns(scored):
    metrics = judgekit.validate(scored, score="score", weight="w").scores[0].metrics
    for name, oracle in (("auroc", roc_auc_score), ("brier", brier_score_loss)):
        assert metrics[name].value == pytest.approx(
            oracle(scored["human"], scored["score"], sample_weight=scored["w"])
        )


def test_a_threshold_is_tested_only_on_labels_that_did_not_choose_it(scored):
    result = judgekit.validate(scored, score="score")
    score, judge = result.scores[0], result.judges[0]
    assert (score.chosen_on, judge.n) == (300, 600)
    kappa = cohen_kappa_score(scored["human"], scored["score"] >= score.threshold)
    assert judge.metrics["kappa"].low < kappa < judge.metrics["kappa"].high
    shuffled = judgekit.validate(scored.sample(frac=1, random_state=1), score="score")
    assert shuffled.scores[0].threshold == score.threshold


def test_a_score_that_is_noise_gains_nothing_from_the_choice_of_threshold():
    rng = np.random.default_rng(0)
    frames = (pd.DataFrame({"human": rng.random(45) < 0.5, "score": rng.normal(size=45)}) for _ in range(60))
    assert (
        abs(
            np.mean(
                [judgekit.validate(one, score="score").judges[0].metrics["kappa"].value for one in frames]
            )
        )
        < 0.06
    )


def test_a_constant_score_is_inconclusive(scored):
    assert judgekit.validate(scored.assign(score=0.5), score="score").decision == "inconclusive"


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("Run the tests", "running tests", True),
        ("Add a retry to parseConfig", "added retries in parse_config", True),
        ("Update the README with usage", "update README", True),
        ("edit a.py", "edit b.py", False),
        ("add the cache layer", "remove the cache layer", False),
        ("the tests pass", "the tests don't pass", False),
        ("bump the timeout to 30", "bump the timeout to 60", False),
        ("fix parser", "fix docs", False),
    ],
)
def test_matching_tolerates_rewording_but_not_another_meaning(one, other, same):
    assert match([one], [other]) == [(0, 0)] * same


def test_each_element_is_matched_once_and_as_many_as_can_be():
    assert len(match(["run tests"], ["run tests", "run the tests"])) == 1
    assert match(["fix login bug", "login form"], ["fix login bug form", "fix bug"]) == [(0, 1), (1, 0)]


@pytest.mark.parametrize("cell", [["a b", "c"], '["a b", "c"]', "['a b', 'c']", "- a b\n\n2. c\n"])
def test_a_set_is_a_list_or_one_element_a_line(cell):
    assert elements(cell) == ["a b", "c"]


def test_precision_and_recall_count_elements_over_all_items():
    people = [["cat", "dog"], ["owl"], [], "none", None]
    frame = pd.DataFrame({"human": people, "judge": ["cats", "owl\nbat\nrat", "[]", "eel", "ant"]})
    judge = judgekit.validate(frame, scale="set").judges[0]
    assert {name: one.value for name, one in judge.metrics.items()} == pytest.approx(
        {"precision": 2 / 5, "recall": 2 / 3, "f1": 4 / 8}
    )
    assert (judge.n, judge.decision) == (4, "inconclusive")


def test_a_flawless_extractor_is_admitted_only_on_enough_items():
    frame = pd.DataFrame({"human": [["cat", "dog"]] * 40, "judge": [["dog", "cat"]] * 40})
    assert [judgekit.validate(frame.head(n), scale="set").decision for n in (3, 40)] == [
        "inconclusive",
        "admitted",
    ]
    assert judgekit.validate(frame.assign(judge="eel"), scale="set").decision == "rejected"


def test_intervals_cover_the_truth():
    assert min(scores_and_sets.sets(40, 0.85, runs=80).values()) >= 0.9
    assert min(scores_and_sets.scores(100, 0.5, runs=50).values()) >= 0.9
