"""A second rater never hurts. The raters are simulated."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

import judgekit
from judgekit.answers.sets import Sets
from judgekit.labeling.log import LabelRecord, Resolved
from judgekit.study import consensus
from judgekit.study.labels import queues
from simulations.admission import Scene, rated
from simulations.coverage import with_kappa
from tests.study.helpers import SETTINGS, Project, table


def noisy(truth, rng, errs, size=2):
    return np.where(rng.random(len(truth)) < errs, (truth + rng.integers(1, size, len(truth))) % size, truth)


def width(figure):
    return figure.high - figure.low


@pytest.mark.parametrize(("size", "scale"), [(2, "nominal"), (3, "nominal"), (5, "ordinal")])
def test_two_raters_give_the_figures_of_their_labels_pooled_on_narrower_intervals(size, scale):
    rng = np.random.default_rng(0)
    truth = rng.integers(size, size=600)
    frame = pd.DataFrame({name: noisy(truth, rng, 0.07, size) for name in ("human_1", "human_2", "judge")})
    both, *each = (
        judgekit.validate(frame, human=names, scale=scale).judges[0]
        for names in (["human_1", "human_2"], "human_1", "human_2")
    )
    pooled = frame.melt("judge")
    weights = "quadratic" if scale == "ordinal" else None
    assert both.metrics["kappa"].value == pytest.approx(
        cohen_kappa_score(pooled["value"], pooled["judge"], weights=weights)
    )
    assert (both.skipped, np.sum(both.confusion.counts), both.unweighted) == (0, 600, {})
    assert all(width(both.metrics["kappa"]) < width(one.metrics["kappa"]) for one in each)
    found = judgekit.estimate(frame, scale=scale, **{} if weights else {"of": 1})
    assert found.value == pytest.approx((pooled["value"] if weights else pooled["value"] == 1).mean())


def test_three_raters_who_all_differ_count_a_third_each():
    rows = [("a", "b", "c", "a")] * 4 + [("a", "b", None, "a")] + [("b", "b", "c", "b")] * 5
    frame = pd.DataFrame(rows, columns=["human_1", "human_2", "human_3", "judge"])
    assert judgekit.estimate(frame, of="a", labels=["a", "b", "c"]).value == pytest.approx(
        (4 / 3 + 1 / 2) / 10
    )


def test_a_piece_that_one_of_two_accepts_counts_as_half():
    rows = [("accept", "accept")] * 180 + [("accept", "reject")] * 9 + [("reject", "accept")] * 10
    frame = pd.DataFrame(rows + [("reject", "reject")] * 11, columns=["human_1", "human_2"])
    both, one = (judgekit.validate(frame, human=names, scale="acceptance") for names in ([*frame], "human_1"))
    accepted = both.judges[0].metrics["accepted"]
    assert both and accepted.value == pytest.approx(189.5 / 210)
    assert width(accepted) < width(one.judges[0].metrics["accepted"])


def test_tied_lists_count_equally():
    def said(*lists):
        made = {"item": "i", "event": "new", "source": "human", "time": "", "codebook": "", "shown": ""}
        records = [LabelRecord(label=one, rater=str(at), origin="", **made) for at, one in enumerate(lists)]
        return Resolved("tied", {one.rater: one for one in records}, None, {})

    items = [said(["cat", "dog"], ["cat", "emu", "yak"]), said(["cat"], ["cat"], ["dog"])]
    assert consensus.overlap(Sets(), items, [["cat", "dog"]] * 2).tolist() == [[1.5, 2.5, 2], [1, 1, 2]]


def test_two_raters_admit_at_least_as_often_as_one():
    scene = Scene("", with_kappa(0.5, 0.79))
    one, two = (pd.DataFrame(rated(scene, seed, count) for seed in range(25)) for count in (1, 2))
    assert two["admitted"].mean() >= one["admitted"].mean() > 0.4
    assert (two["high"] - two["low"]).mean() < (one["high"] - one["low"]).mean()


def test_ties_that_fall_on_a_poor_judges_errors_do_not_hide_them():
    rows = [(1, 1, 1), (0, 0, 0)] * 140 + [(1, 0, 1), (0, 1, 0)] * 30 + [(0, 0, 1), (1, 1, 0)] * 30
    judge = judgekit.validate(pd.DataFrame(rows, columns=["human_1", "human_2", "judge"])).judges[0]
    assert not judge and judge.metrics["agreement"].value == pytest.approx(310 / 400)


def test_careful_raters_whose_alpha_a_rare_label_lowers_do_not_hold_the_judge():
    rng = np.random.default_rng(0)
    truth = (rng.random(3000) < 0.93) * 1
    frame = pd.DataFrame(
        {"judge": truth} | {name: noisy(truth, rng, 0.05) for name in ("human_1", "human_2")}
    )
    result = judgekit.validate(frame)
    assert result and result.raters.alpha.high < 0.6


def test_careless_raters_still_hold_it():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=1000)
    frame = pd.DataFrame(
        {"judge": truth} | {name: noisy(truth, rng, 0.15) for name in ("human_1", "human_2")}
    )
    assert judgekit.validate(frame).judges[0].action == "clarify_codebook"


def other(fields):
    """Answer as the truth has it, but on about one item in ten."""
    return (
        {"pass": "fail", "fail": "pass"}[fields["truth"]] if fields["answer"][-1] == "7" else fields["truth"]
    )


def test_a_study_counts_its_ties_and_so_does_its_frame(tmp_path):
    project = Project(tmp_path, table())
    project.wave(300)
    project.label(rater="bo", answer=other)
    study = judgekit.Study(tmp_path)
    [step] = study.validate().steps
    assert step.decision and step.validation.raters.ties > 15 and step.best.skipped == 0
    frame = study.verdicts()
    assert frame["human"].count() == 300 - step.validation.raters.ties
    frame.to_csv(tmp_path / "verdicts.csv", index=False)
    assert judgekit.validate(tmp_path / "verdicts.csv").judges[0].metrics == step.best.metrics


def test_raters_whose_labels_merge_into_one_are_not_sent_to_adjudication(tmp_path):
    settings = SETTINGS.replace('"fail"]', '"fail", "awful"]\nmerge = { awful = "fail" }')
    project = Project(tmp_path, table(), settings)
    project.wave(60)
    project.label(rater="bo", answer=lambda fields: other(fields).replace("fail", "awful"))
    [queue] = queues(project.study, adjudicate=True)
    differ = [item for item, task in queue.tasks.items() if task.fields["answer"][-1] == "7"]
    assert differ and list(queue.wanted(queue.resolve())) == differ
