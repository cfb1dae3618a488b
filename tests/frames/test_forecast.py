"""One forecast: `validate`, `plan` and `sample` give the same, and the runs bear it out."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import judgekit
from judgekit.frames.sampling import draw
from simulations.forecasts import binary, follow, generated, judges, sets, sliced
from simulations.labels import Judge, loop, pool_of, rough_look, simulate

CASES = Path(__file__).parents[3] / "shared" / "cases" / "sampling"


def begun(pool, waves=1, seed=0):
    frame, truth, options = pool(np.random.default_rng(seed))
    for _ in range(waves):
        frame = judgekit.sample(frame, **options)
        frame["human"] = pd.Series(truth).where(frame["jk_wave"].notna())
    return frame, options


def check_that_all_agree(frame, **options):
    found, plan, wave = (verb(frame, **options) for verb in (judgekit.validate, judgekit.plan, draw))
    assert found.next_wave == plan.next_wave == wave.n > 0
    assert found.forecast == plan.forecast == wave.forecast
    assert {one.name: one.labels_needed or 0 for one in found.judges} == {
        one.judge: one.labels for one in plan.forecasts
    }
    assert wave.n <= plan.forecast.low <= plan.forecast.high <= plan.items - plan.labelled
    for said in (found, plan, wave):
        assert f"about {plan.forecast.labels:,} " in " ".join(str(said).split())


@pytest.mark.parametrize(
    "pool",
    [
        binary(0.5, 0.7),
        binary(0.5, 0.7, items=150),
        sliced(0.8, [0.7, 0.3]),
        judges(0.8, 0.7),
        generated(0.85),
        sets(0.76),
    ],
    ids=["one judge", "a small pool", "gated slices", "two judges", "generated text", "sets"],
)
def test_every_function_names_the_same_wave_and_the_same_forecast(pool):
    frame, options = begun(pool)
    check_that_all_agree(frame, **options)


@pytest.mark.skipif(not CASES.is_dir(), reason="../shared/cases is absent")
@pytest.mark.parametrize("name", ["spent.csv", "first4.csv", "AC.csv"])
def test_they_agree_on_the_tables_where_they_once_differed(name):
    check_that_all_agree(CASES / name)


def test_validate_sends_nobody_to_a_sample_that_draws_nothing():
    place = np.arange(1500)
    drawn = pd.DataFrame({"judge": place % 2, "jk_wave": 1 + (place >= 750)})
    drawn["human"] = drawn["judge"] ^ (place // 2 % 5 == 0)  # one label in five disagrees, so κ is 0.6
    frame = pd.concat([drawn, pd.DataFrame({"judge": [0, 1] * 2000})], ignore_index=True)
    found, wave = judgekit.validate(frame), draw(frame)
    assert (wave.n, found.next_wave, found.judges[0].labels_needed) == (0, 0, None)
    assert found.no_wave == wave.reason == judgekit.plan(frame).reason
    assert "unlikely to decide" in wave.reason and "draws the next" not in str(found)


def test_many_skips_are_named_as_what_puts_a_decision_out_of_reach():
    frame, truth = pool_of(Judge(0.5, 0.5, 0.85).table, 3000)
    frame = loop(frame, truth, 0, 1, 400)
    frame["jk_skip"] = frame["jk_wave"].notna() & (frame.index % 4 == 0)
    assert "skipped" in draw(frame.assign(human=frame["human"].mask(frame["jk_skip"]))).reason


@pytest.mark.parametrize("pool", [binary(0.6, 0.85, items=1500), sliced(0.9, [0.6, 0.4])])
def test_four_runs_in_five_end_inside_the_range_forecast_after_the_first_wave(pool):
    runs = [follow(pool(np.random.default_rng(seed)), seed) for seed in range(15)]
    assert np.mean([run.inside[1] for run in runs]) >= 0.8


def test_an_ordinary_judge_gets_a_decision():
    runs = simulate(Judge(0.5, 0.5, 0.7), 1500, see=rough_look)
    assert runs.admitted.mean() > 0.89
    assert runs.labels.mean() < 575


def test_the_wave_that_ends_a_pool_is_judged_more_leniently_than_one_that_leaves_items():
    place = np.arange(150)
    drawn = pd.DataFrame({"judge": place % 2, "jk_wave": np.digitize(place, [0, 24, 60, 100])})
    drawn["human"] = drawn["judge"] ^ (place // 2 % 8 == 1) * (place < 140)
    larger = pd.concat([drawn, pd.DataFrame({"judge": [0, 1] * 500})], ignore_index=True)
    fixed, ended, going_on = (
        judgekit.validate(one).judges[0].metrics["kappa"].deciding[0]
        for one in (drawn.drop(columns="jk_wave"), drawn, larger)
    )
    assert fixed > ended > going_on + 0.01


@pytest.mark.parametrize("kappa", [0.2, 0.6, 0.9])
def test_waves_for_a_width_reach_it_and_then_stop_whatever_the_judge_is_worth(kappa):
    run = follow(binary(0.6, kappa)(np.random.default_rng(0)), 0, width=0.1)
    found = judgekit.estimate(run.frame, **run.options)
    assert 0.05 < found.high - found.low <= 0.1
    assert "within 0.1" in draw(run.frame, width=0.1, **run.options).reason
    assert judgekit.plan(run.frame, width=0.1, **run.options).forecast is None
    narrower = judgekit.plan(run.frame, width=0.05, **run.options)
    assert narrower.next_wave == draw(run.frame, width=0.05, **run.options).n > 0


def test_a_pool_that_cannot_give_a_width_says_what_it_can_give_and_nothing_is_drawn():
    frame = pd.DataFrame({"judge": [0, 1] * 200})
    plan, wave = judgekit.plan(frame, width=0.03), draw(frame, width=0.03)
    assert plan.next_wave == wave.n == 0
    # 400 labels at a rate of a half give 2 × 1.96 × 0.5 / 20.
    assert "the pool cannot give an interval 0.03 wide: with every item labelled it is about 0.09" in str(
        plan
    )


def test_a_width_and_a_comparison_are_not_drawn_for_at_once():
    frame = pd.DataFrame({"judge": [0, 1] * 200, "system": list("AABB") * 100})
    for verb in (judgekit.sample, judgekit.plan):
        with pytest.raises(judgekit.InputError, match="width is that of one estimate"):
            verb(frame, width=0.1, compare="system", difference=0.1)


def test_a_width_takes_few_waves_where_the_verdicts_cluster():
    waves = []
    for seed in range(4):
        rng, group = np.random.default_rng(seed), np.arange(1200) // 20
        truth = rng.random(1200) < rng.beta(1.5, 1.5, 60)[group]
        frame = pd.DataFrame(
            {"group": group, "judge": (truth ^ (rng.random(1200) < 0.1)) * 1, "human": np.nan}
        )
        frame = judgekit.sample(frame, width=0.17, positive=1)
        while frame["jk_wave"].count() > frame["human"].count():
            frame["human"] = np.where(frame["jk_wave"].notna(), truth, np.nan)
            frame = judgekit.sample(frame, width=0.17, positive=1)
        found = judgekit.estimate(frame, positive=1)
        assert found.high - found.low <= 0.17
        waves.append(frame["jk_wave"].max())
    assert max(waves) <= 6
