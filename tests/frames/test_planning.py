import json

import pandas as pd
import pytest

import judgekit
from simulations.compacting import compact
from simulations.labels import POOR, Judge, loop, pool_of, rough_look, simulate


def counted(rate, items=20_000):
    return pd.DataFrame({"judge": [1, 0], "jk_count": [round(items * rate), round(items * (1 - rate))]})


@pytest.mark.parametrize("rate", [0.5, 0.9])
def test_the_forecast_before_labelling_matches_simulated_judges(rate):
    for kappa, one in zip((0.9, 0.8, 0.7, 0.3), judgekit.plan(counted(rate)).forecasts, strict=True):
        runs = simulate(Judge(rate, rate, kappa), 500, see=rough_look)
        assert one.assumed == f"κ is {kappa:.2f}"
        assert one.labels == pytest.approx(runs.labels.mean(), rel=0.25)
        assert one.admitted == pytest.approx(runs.admitted.mean(), abs=0.12)


def test_labels_for_a_width_match_the_textbook_formula():
    one = judgekit.plan(counted(0.5, 10**7), width=0.04, seconds_per_label=36).forecasts[1]
    assert one.labels_for_width == pytest.approx(0.1 * 0.9 * (2 * 1.96 / 0.04) ** 2, rel=0.03)
    assert one.hours_for_width == pytest.approx(one.labels_for_width / 100)


def test_a_forecast_never_asks_for_more_than_the_pool_holds():
    plan = judgekit.plan(counted(0.5, 60), width=0.01)
    assert all(one.high <= 60 and one.labels_for_width is None for one in plan.forecasts)
    assert "more labels than the pool holds" in str(plan)


def test_a_compact_table_gives_the_same_plan_and_its_next_wave_is_the_one_drawn():
    frame = loop(*pool_of(Judge(0.9, 0.9, 0.8).table, 3000), 0, 1)
    plan = judgekit.plan(frame, width=0.05)
    assert judgekit.plan(compact(frame, ["judge"]), width=0.05) == plan
    assert (judgekit.sample(frame, width=0.05)["jk_wave"] == 2).sum() == plan.next_wave > 0
    assert json.loads(json.dumps(plan.to_dict(), allow_nan=False))["forecasts"][0]["assumed"] == ""


def test_rows_that_are_drawn_and_open_are_still_to_come():
    plan = judgekit.plan(judgekit.sample(pool_of(POOR.table, 3000)[0], n=300))
    assert (plan.open, plan.next_wave) == (300, 0)
    assert all(one.low >= 300 for one in plan.forecasts)


def test_a_decided_judge_needs_no_more():
    plan = judgekit.plan(loop(*pool_of(POOR.table, 3000), 0))
    assert [(one.labels, one.rejected) for one in plan.forecasts] == [(0, 1)]
    assert str(plan).endswith('No wave is due: "judge" is rejected.')


@pytest.mark.parametrize(
    "options", [{"width": 0}, {"width": 10}, {"width": "wide"}, {"seconds_per_label": -1}]
)
def test_bad_numbers_are_refused(options):
    with pytest.raises(judgekit.InputError, match="Give a number"):
        judgekit.plan(counted(0.5), **options)
