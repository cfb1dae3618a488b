"""Ordinary slips with a table that must not move a figure, or admit a judge that is not good enough."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

import judgekit
from judgekit.errors import InputError
from judgekit.report.terminal import next_step


def pool(n=6000, rate=0.85, sensitivity=0.95, specificity=0.55):
    rng = np.random.default_rng(0)
    truth = rng.random(n) < rate
    verdict = rng.random(n) < np.where(truth, sensitivity, 1 - specificity)
    words = {"judge": verdict, "truth": truth}
    return pd.DataFrame({name: np.where(cells, "yes", "no") for name, cells in words.items()})


def wave(frame, n):
    frame = judgekit.sample(frame, n=n)
    return frame.assign(human=frame["truth"].where(frame["jk_wave"].notna()))


def grades(n=200):
    rng = np.random.default_rng(1)
    human = rng.integers(1, 6, n)
    verdict = np.clip(human + rng.integers(-1, 4, n), 1, 5)
    return pd.DataFrame({"id": range(n), "human": human, "judge": verdict})


def result(table, **options):
    return judgekit.validate(table, **options).judges[0]


def test_drawn_rows_saved_without_the_pool_still_stand_for_it(tmp_path):
    first = wave(pool(), 100)
    whole = wave(first, 300)
    whole[whole["jk_wave"].notna()].to_csv(tmp_path / "drawn.csv")
    apart = pd.concat([first[first["jk_wave"] == 1], whole[whole["jk_wave"] == 2]])
    for table in (tmp_path / "drawn.csv", apart):
        assert judgekit.estimate(table).value == pytest.approx(judgekit.estimate(whole).value)
        assert result(table).metrics["kappa"].value == pytest.approx(result(whole).metrics["kappa"].value)
    rate = judgekit.estimate(apart)
    assert (apart["human"] == "yes").mean() < rate.low < (whole["truth"] == "yes").mean() < rate.high


def test_design_columns_are_found_in_any_letter_case():
    frame = wave(pool(), 200)
    shouted = frame.rename(columns=lambda name: name.upper() if name.startswith("jk_") else name)
    assert result(shouted) == result(frame)


def test_leaving_the_hard_rows_open_does_not_admit_a_poor_judge():
    frame = wave(pool(), 400)
    assert cohen_kappa_score(frame["truth"], frame["judge"]) < 0.55
    found = result(frame.assign(human=frame["human"].where(frame["truth"] == frame["judge"])))
    assert (found.decision, found.summary) == ("inconclusive", "open rows could overturn it")


def test_a_further_wave_in_progress_does_not_withdraw_an_admission():
    frame = wave(wave(pool(rate=0.5, sensitivity=0.98, specificity=0.98), 300), 400)
    frame.loc[frame.index[frame["jk_wave"] == 2][100:], "human"] = None
    found = result(frame)
    assert (found.decision, found.unanswered) == ("admitted", 300)


def test_rare_gross_errors_on_a_scale_are_not_admitted_for_being_unseen():
    def graded(rng, n):
        human = rng.choice([1, 2, 3, 4, 5], n, p=[0.02, 0.03, 0.1, 0.35, 0.5])
        verdict = np.where(rng.random(n) < 0.08, np.where(human > 3, 1, 5), human)
        return pd.DataFrame({"human": human, "judge": verdict})

    rng = np.random.default_rng(0)
    assert cohen_kappa_score(*graded(rng, 100_000).to_numpy().T, weights="quadratic") < 0.6
    found = [result(graded(rng, 25), scale="ordinal", labels=[1, 2, 3, 4, 5]) for _ in range(60)]
    assert sum(one.metrics["kappa"].low >= 0.6 for one in found) > 3
    assert not any(one.decision == "admitted" for one in found)


def test_one_label_throughout_leaves_room_for_another():
    rate = judgekit.estimate(pd.DataFrame({"human": ["pass"] * 30, "judge": "pass"}))
    assert (rate.value, rate.high) == (1, 1)
    assert rate.low == pytest.approx(0.025 ** (1 / 30), abs=0.04)  # Clopper and Pearson's bound


@pytest.mark.parametrize("code", [9, 99, -1, -999])
def test_a_code_for_a_missing_grade_is_refused_with_a_way_out_that_works(code):
    frame = pd.concat([grades(), pd.DataFrame({"id": [200], "human": code, "judge": code})])
    with pytest.raises(InputError, match=f'map="{code}="'):
        result(frame, scale="ordinal")
    expected = cohen_kappa_score(grades()["human"], grades()["judge"], weights="quadratic")
    assert result(frame, scale="ordinal", map=f"{code}=").metrics["kappa"].value == pytest.approx(expected)


@pytest.mark.parametrize("first", ["id", "human"])
@pytest.mark.parametrize("summary", ["sum", "mean"])
def test_a_row_of_sums_or_means_is_no_item_even_without_a_name(tmp_path, first, summary):
    frame = grades().loc[:, first:]
    last = frame[["human", "judge"]].agg([summary]).round(2)
    pd.concat([frame, last]).to_csv(tmp_path / "t.csv", index=False)
    assert result(tmp_path / "t.csv", scale="ordinal") == result(frame, scale="ordinal")


def test_a_remark_under_the_labels_is_no_label(tmp_path):
    pd.concat([grades(), pd.DataFrame({"human": ["checked by Ann"]})]).to_csv(tmp_path / "t.csv", index=False)
    assert result(tmp_path / "t.csv", scale="ordinal") == result(grades(), scale="ordinal")


def test_rows_pasted_ten_times_are_no_more_evidence():
    frame = pd.DataFrame({"id": range(20), "human": ["pass", "fail"] * 10})
    frame["judge"] = ["fail", *frame["human"][1:]]
    copies = pd.concat([frame] * 10)
    assert result(copies.drop(columns="id")).decision == "admitted"
    assert result(copies).decision == result(frame).decision == "inconclusive"


def test_a_column_of_weights_that_is_not_used_is_pointed_out():
    assert 'weight="weight"' in judgekit.validate(grades().assign(weight=2.0), scale="ordinal").notes[-1]


def test_two_raters_who_differ_by_a_grade_do_not_pull_the_mean_down():
    rng = np.random.default_rng(2)
    frame = pd.DataFrame({name: rng.integers(3, 6, 600) for name in ("human_1", "human_2", "judge")})
    frame["session"] = frame.index // 6
    rate = judgekit.estimate(frame, scale="ordinal")
    assert rate.value == pytest.approx(frame[["human_1", "human_2"]].to_numpy().mean(), abs=0.01)
    shuffled = frame.sample(frac=1, random_state=0).reset_index(drop=True)
    assert result(shuffled, scale="ordinal", group="session") == result(
        frame, scale="ordinal", group="session"
    )


def test_two_shared_items_do_not_put_the_fault_on_the_codebook():
    frame = pd.DataFrame({"judge": ["yes", "no"] * 100}).assign(human_1=lambda rows: rows["judge"])
    found = judgekit.validate(frame.assign(human_2=pd.Series(["yes", "yes"])))
    assert (found.judges[0].decision, found.raters.codebook_at_fault) == ("admitted", False)
    assert "too few items" in found.notes[-1]


def test_a_draw_says_how_earlier_labels_can_count_in_full():
    frame = pool()
    drawn = judgekit.sample(frame.assign(human=frame["truth"][:200]), n=30)
    assert 'put 1 in their "jk_wave"' in drawn.attrs["jk_draw"]
    drawn["human"] = drawn["human"].mask(drawn["jk_wave"] == 1, drawn["truth"])
    alone, counted = result(drawn), result(drawn.assign(jk_wave=drawn["human"].notna() * 1))
    assert counted.metrics["kappa"].low > alone.metrics["kappa"].low


def test_a_draw_adds_the_column_for_the_labels():
    assert judgekit.sample(pool(), human="gold", n=30)["gold"].isna().all()


def test_the_next_step_asks_for_no_more_labels_than_there_are_items():
    frame = wave(pool(60, 0.5, 0.92, 0.92), 50)
    assert "the pool is likely to run out" in next_step(judgekit.validate(frame))
    assert judgekit.plan(frame).budget == 60
    assert "5 drawn rows left open" in next_step(judgekit.validate(judgekit.sample(frame, n=5)))


def test_a_misspelling_is_named_before_labels_are_paired_off():
    frame = pd.DataFrame({"human": ["Pass", "Fail", "pas"], "judge": ["Pass", "Fail", "ERROR"]})
    with pytest.raises(InputError, match='map="pas=Pass"'):
        result(frame)
