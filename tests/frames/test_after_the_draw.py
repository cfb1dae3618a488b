"""What people do to a table after `sample` must not admit a poor judge. All data is simulated."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

import judgekit
from judgekit.frames.sampling import draw
from simulations import batches
from simulations.batches import Batch

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def pool(error, n=2000, seed=0, rate=0.5):
    frame = Batch(n, rate, error, error).rows(np.random.default_rng(seed))
    return frame.assign(topic=np.where(frame.index % 3, "a", "b"))


def label(frame, rows=True):
    return frame.assign(human=frame["truth"].where(frame["jk_wave"].notna() & rows, frame["human"]))


def wave(frame, n=200, **options):
    return label(judgekit.sample(frame, n=n, **options))


def easy_ones(error=0.3, n=200):
    """A wave in which the rows that the judge got wrong are left open."""
    frame = judgekit.sample(pool(error), n=n)
    return label(frame, frame["truth"] == frame["judge"])


def result(frame, **options):
    return judgekit.validate(frame, **options).judges[0]


def without_open_rows(frame):
    return frame[frame["human"].notna() | frame["jk_wave"].isna()]


def joined_to_the_pool(frame):
    return frame[["truth", "judge"]].join(frame.dropna(subset="human").filter(regex="human|jk_"))


@pytest.mark.parametrize(
    "edit",
    [
        without_open_rows,
        lambda frame: without_open_rows(frame).sort_values("topic"),
        lambda frame: without_open_rows(frame).drop(columns="jk_drawn"),
        lambda frame: without_open_rows(frame).drop(columns="jk_stratum"),
        lambda frame: without_open_rows(frame).round(4),
        lambda frame: without_open_rows(frame).query("topic == 'a'"),
        lambda frame: frame.dropna(subset="human"),
        lambda frame: frame[frame["human"].notna() | (frame["jk_wave"].isna() & (frame.index < 300))],
        lambda frame: frame.assign(jk_wave=frame["jk_wave"].where(frame["human"].notna())),
        lambda frame: frame.drop(columns="jk_wave"),
        joined_to_the_pool,
        lambda frame: wave(without_open_rows(frame), 5).query("jk_wave != 2"),
    ],
)
def test_getting_rid_of_the_open_rows_does_not_admit(edit):
    assert result(edit(easy_ones())).decision == "inconclusive"


def test_deleted_rows_are_counted_and_named_and_a_further_wave_does_not_forget_them():
    frame = easy_ones()
    deleted = int((frame["jk_wave"].notna() & frame["human"].isna()).sum())
    for table in (without_open_rows(frame), without_open_rows(frame).drop(columns="jk_drawn")):
        [hold] = result(table).holds
        assert (hold.code, hold.values["items"]) == ("holds.deleted_rows", deleted)
    again = wave(without_open_rows(frame), 20, strata="topic")
    assert any(note.values.get("items") == deleted for note in judgekit.validate(again).notes)


def test_deleting_the_disagreements_of_a_table_that_was_drawn_in_full_does_not_admit():
    frame = wave(pool(0.3, 200))
    assert result(frame[frame["human"] == frame["judge"]]).decision == "inconclusive"


def test_filtering_or_sorting_the_items_raises_no_alarm():
    for seed in range(12):
        frame = wave(wave(pool(0.02, seed=seed), 200, seed=seed), 200)
        for part in (
            frame.query("topic == 'a'"),
            frame[5:],
            frame.sample(frac=1),
            frame.query("jk_wave != 2"),
        ):
            found = judgekit.validate(part, positive=1)
            assert (found.decision, found.notes) == ("admitted", [])
    assert result(joined_to_the_pool(frame)).metrics == result(frame).metrics


def test_drawn_rows_pasted_again_are_no_more_evidence():
    frame = wave(pool(0.08).assign(note=lambda rows: rows.index), 40)
    copied = pd.concat([frame, *[frame[frame["jk_wave"].notna()]] * 9])
    assert (result(frame).decision, result(copied).decision) == ("inconclusive", "inconclusive")


def test_tables_that_were_sampled_apart_keep_their_chances_when_stacked():
    both = pd.concat([wave(pool(0.01, 500), 300), wave(pool(0.3, 5000, seed=1), 150)], ignore_index=True)
    for table in (both, both.dropna(subset="human"), wave(both, 30)):
        kappa = result(table).metrics["kappa"]
        assert kappa.low < cohen_kappa_score(both["truth"], both["judge"]) < kappa.high


def test_labels_picked_before_the_draw_admit_nobody_while_the_wave_is_open():
    frame = pool(0.3)
    frame["human"] = frame["truth"].where((frame["truth"] == frame["judge"]) & (frame.index % 10 == 0))
    found = result(judgekit.sample(frame, n=60))
    assert (found.decision, found.action) == ("inconclusive", "label")


def test_easy_rows_labelled_after_the_draw_do_not_flatter_the_judge():
    frame = wave(pool(0.25), 300)
    easy = (frame["truth"] == frame["judge"]) & (frame.index % 10 > 0)
    assert result(frame.assign(human=frame["truth"].where(easy, frame["human"]))) == result(frame)
    whole = result(frame.assign(human=frame["truth"])).metrics["kappa"]
    assert whole.value == pytest.approx(cohen_kappa_score(frame["truth"], frame["judge"]))


@pytest.mark.parametrize(
    "mend", [lambda rows: rows["human"], lambda rows: np.nan], ids=["corrected", "emptied"]
)
@pytest.mark.parametrize("strata", [None, "topic"])
def test_verdicts_mended_on_the_labelled_rows_count_as_they_were_drawn(mend, strata):
    frame = wave(pool(0.3), strata=strata)
    wrong = frame["human"].notna() & (frame["human"] != frame["judge"])
    found = judgekit.validate(frame.assign(judge=frame["judge"].mask(wrong, mend(frame))))
    assert (found.judges[0], found.decision) == (result(frame), "rejected")
    assert found.notes[-1].values["rows"] == wrong.sum()


@pytest.mark.parametrize("kind", ["without the pool", "and a few others", "grades"])
def test_mends_that_cannot_be_undone_hold_the_judge_back(kind):
    frame, options = pool(0.3), {}
    if kind == "grades":
        rng, options = np.random.default_rng(0), {"scale": "interval"}
        frame = frame.assign(truth=rng.integers(0, 100, 2000), judge=rng.integers(0, 100, 2000))
    frame = wave(frame, **options)
    mended = frame["human"].notna() | ((kind == "and a few others") & (frame.index < 30))
    frame["judge"] = frame["judge"].mask(mended, frame["truth"])
    found = result(frame.dropna(subset="human") if kind == "without the pool" else frame, **options)
    assert (bool(found), found.holds[0].code) == (False, "holds.mended")


def test_a_judge_that_is_run_again_on_every_row_is_measured_as_it_is_now():
    frame = wave(pool(0.3), 300)
    frame["judge"] = frame["truth"] ^ (np.random.default_rng(1).random(2000) < 0.02)
    assert result(frame).decision == result(frame.dropna(subset="human")).decision == "admitted"


def lax_wave():
    """A wave for a judge that passes 40% of the failures. The true rate is 0.4."""
    rows = Batch(3000, 0.4, 0.0, 0.4).rows(np.random.default_rng(0))
    assert rows["judge"].mean() > 0.6
    return wave(rows, 150)


def corrected(frame):
    return frame["human"].fillna(frame["judge"]).astype(int)


def corrected_on_other_rows_too(frame):
    return frame.assign(judge=corrected(frame).mask(frame.index < 20, frame["truth"]))


def score_beside(frame):
    noise = np.random.default_rng(1).random(len(frame))
    return frame.assign(score=corrected(frame) + noise / 2)


@pytest.mark.parametrize(
    ("edit", "options"),
    [
        (lambda frame: frame.assign(judge=corrected(frame)), {}),
        (lambda frame: frame.assign(judge_fixed=corrected(frame)), {}),
        (lambda frame: frame.assign(judge_fixed=corrected(frame)), {"judge": "judge"}),
        (lambda frame: frame.assign(fixed=corrected(frame)), {"signal": "fixed"}),
        (score_beside, {}),
        (corrected_on_other_rows_too, {}),
        (lambda frame: frame.assign(judge=corrected(frame.assign(judge=frame.index % 10 > 1))), {}),
        (lambda frame: joined_to_the_pool(frame.assign(judge=corrected(frame))), {}),
    ],
)
def test_mended_verdicts_and_signals_do_not_move_the_rate(edit, options):
    frame = lax_wave()
    by_hand = frame.groupby("judge")["human"].mean() @ frame["judge"].value_counts(normalize=True)
    assert judgekit.estimate(edit(frame), **options).value == pytest.approx(by_hand)
    assert result(edit(frame), **options).metrics["human_rate"].value == pytest.approx(by_hand)


def test_a_judge_that_took_the_place_of_another_counts_it_as_tried():
    frame = wave(pool(0.3), 300)
    revised = frame.assign(judge=frame["truth"] ^ (np.random.default_rng(1).random(2000) < 0.05))
    assert result(revised) == result(revised, tried=1) != result(revised, tried=2)
    for table in (revised, wave(revised, 20), revised.dropna(subset="human")):
        notes = {note.code: note.values for note in judgekit.validate(table).notes}
        assert (notes["notes.revised"], notes["notes.judges_tried"]) == ({"judges": 1}, {"judges": 2})


@pytest.mark.parametrize("judges", [2, 5])
def test_judges_and_strata_that_are_as_they_were_drawn_count_no_earlier_judge(judges):
    rows, rng = pool(0.1), np.random.default_rng(1)
    others = {f"judge_{at}": rows["truth"] ^ (rng.random(2000) < 0.1) for at in range(1, judges)}
    frame = wave(rows.assign(**others, flag=rows.index % 2), strata="flag")
    assert judgekit.validate(frame, judge="judge", positive=1).notes == []


def merged(frame, rows, *columns):
    """Merge the drawn rows' labels, and these columns, onto a pool that was exported anew."""
    return rows[["truth", "judge"]].join(frame.dropna(subset="human")[["human", "jk_wave", *columns]])


ALL = ("jk_stratum", "jk_chance", "jk_drawn")


@pytest.mark.parametrize("columns", [(), ("jk_stratum",), ("jk_chance",), ALL])
@pytest.mark.parametrize("shuffled", [False, True])
def test_labels_merged_onto_a_pool_that_has_grown_do_not_speak_for_the_new_rows(columns, shuffled):
    frame = wave(pool(0.02))
    table = merged(frame, grown(frame, 0.4, 2000), *columns)
    found = judgekit.validate(table.sample(frac=1, random_state=0) if shuffled else table, positive=1)
    assert (found.judges[0].holds[0].code, found.notes[0].code) == ("holds.unchecked", "notes.unproven")
    assert "study" not in str(found)


@pytest.mark.parametrize("columns", [(), ("jk_chance",), ("jk_stratum", "jk_chance"), ALL])
def test_labels_merged_onto_their_own_pool_count_as_before(columns):
    frame = wave(wave(pool(0.02), 100), 100)
    assert result(merged(frame, frame, *columns).sort_values("judge")).metrics == result(frame).metrics


def test_the_option_that_the_note_names_settles_a_pool_that_nothing_shows():
    frame = wave(pool(0.02))
    table = merged(frame, frame, "jk_stratum")
    assert 'selected_on="random"' in judgekit.validate(table, positive=1).notes[0]
    assert result(table, selected_on="random").metrics == result(frame).metrics
    assert (draw(table).n > 0, draw(table, selected_on="random").n) == (True, 0)


def test_a_new_batch_of_the_pools_size_is_not_the_pool():
    frame = wave(pool(0.02))
    assert result(grown(frame.dropna(subset="human"), 0.4, 1800)).holds[0].code == "holds.unchecked"


def test_the_chances_show_rows_deleted_from_drawn_rows_that_have_no_count():
    drawn = wave(pool(0.25)).dropna(subset="human").drop(columns="jk_drawn")
    assert judgekit.validate(drawn, positive=1).notes == []
    [hold] = result(drawn.query("human == judge")).holds
    assert (hold.code, hold.values["items"]) == ("holds.deleted_rows", len(drawn.query("human != judge")))


def test_further_labels_get_one_note_and_count_in_full_if_they_are_random():
    frame = wave(pool(0.02))
    further = (frame.index < 60) | ((frame["judge"] == 1) & (frame.index < 300))
    frame["human"] = frame["human"].mask(further, frame["truth"])
    assert [note.code for note in judgekit.validate(frame, positive=1).notes] == ["notes.picked"]
    found = judgekit.validate(frame, positive=1, selected_on="random")
    assert (found.judges[0].n, found.notes) == (frame["human"].count(), [])


def grown(frame, error, n, seed=1):
    return pd.concat([frame, pool(error, n, seed)], ignore_index=True)


@pytest.mark.parametrize("first", [2000, 200], ids=["with a pool", "drawn in full"])
def test_validate_plan_and_sample_agree_on_the_top_up_of_each_later_batch(first):
    frame = wave(pool(0.02, first))
    for seed in (1, 2):
        old, frame = len(frame), grown(frame, 0.0, first // 2, seed)
        found, top_up = judgekit.validate(frame), draw(frame)
        assert (found.decision, found.judges[0].holds[0].code) == ("inconclusive", "holds.unchecked")
        assert found.next_wave == judgekit.plan(frame).next_wave == top_up.n <= 30
        assert top_up.frame.index[top_up.frame["jk_wave"] == top_up.wave].min() >= old
        assert not judgekit.validate(label(top_up.frame, top_up.frame.index % 4 == 0))
        frame = label(top_up.frame)
        assert judgekit.validate(frame)


def test_a_negligible_batch_never_blocks_and_widens_the_rate_by_its_share():
    frames = [batches.admitted(Batch(2000, 0.5, 0.07, 0.07), seed) for seed in range(6)]
    for frame in filter(lambda one: one is not None, frames):
        before, after = (judgekit.estimate(one) for one in (frame, grown(frame, 1.0, 20)))
        assert after
        assert after.high - after.low == pytest.approx(before.high - before.low + 20 / 2020, abs=0.004)


def test_a_worse_batch_is_not_admitted_after_its_top_up_and_the_rate_is_covered():
    first, later = Batch(1500, 0.7, 0.02, 0.04), Batch(1500, 0.45, 0.02, 0.47)
    assert batches.truth_of(first, later).bias > 0.1
    runs = [batches.run(batches.admitted(first, seed), first, later, seed) for seed in range(12)]
    assert not any(run.admitted for run in runs)
    assert sum(run.covered for run in runs) >= 10


def test_validate_sends_nobody_to_a_sample_that_draws_nothing():
    frame = pool(0.19)
    while (next_wave := draw(frame)).n:
        frame = label(next_wave.frame)
        found = judgekit.validate(frame)
        assert found.next_wave == draw(frame).n
    assert "more labels are unlikely to decide" in str(found).split("Next:")[1]


def subtle_failures_left_open(frame):
    frame = judgekit.sample(frame, n=300)
    return label(frame, (frame["truth"] == 1) | (frame["judge"] == 0))


@pytest.mark.parametrize("edit", [lambda frame: frame, without_open_rows], ids=["open", "deleted"])
def test_a_figure_from_the_labels_allows_for_any_label_on_the_rows_that_people_left(edit):
    frame = subtle_failures_left_open(pool(0.3))
    rate = judgekit.estimate(edit(frame))
    assert rate.low < frame["truth"].mean() < rate.value - 0.1
    shown = result(edit(frame)).metrics
    assert (shown["human_rate"].low, shown["human_rate"].high) == (rate.low, rate.high)
    assert shown["kappa"].low < cohen_kappa_score(frame["truth"], frame["judge"]) < shown["kappa"].value - 0.2
    assert shown["bias"].low < 0 < shown["bias"].high


def test_beginning_a_further_wave_does_not_widen_the_figure():
    frame = wave(pool(0.02))
    begun = judgekit.sample(frame, n=200)
    begun = label(begun, begun.index % 10 == 0)
    assert judgekit.estimate(begun).to_frame().equals(judgekit.estimate(frame).to_frame())


def test_a_difference_allows_for_the_worst_labels_on_skipped_rows():
    frame = pool(0.0, 1200).assign(human=lambda rows: rows["truth"].astype(object))
    skipped = frame.index < 48
    found = judgekit.compare(frame.assign(human=frame["human"].mask(skipped, "skip")), "topic").terms[0]
    for favoured, side in (("b", "low"), ("a", "high")):
        worst = frame.assign(human=frame["human"].mask(skipped, (frame["topic"] == favoured) * 1))
        bound = getattr(judgekit.compare(worst, "topic").terms[0], side)
        assert getattr(found, side) == pytest.approx(bound, abs=0.01)


@pytest.mark.parametrize("passes", [10, 34])
def test_a_slice_whose_labels_miss_a_verdict_gets_no_figure(passes):
    rare = pd.DataFrame({"judge": [1] * passes + [0] * (40 - passes), "human": [1] * 3 + [None] * 37})
    common = pool(0.25).assign(human=lambda rows: rows["truth"].where(rows.index % 5 == 0))
    frame = pd.concat([rare.assign(lang="rare"), common[["judge", "human"]].assign(lang="en")])
    english, few = result(frame, by="lang").slices
    assert (few.bias.value, few.kappa.value, english.bias.value is None) == (None, None, False)
    assert [one.value is None for one in judgekit.estimate(frame, by="lang").slices] == [False, True]


def test_a_later_version_gets_no_figure_of_its_own_before_it_has_labels():
    frame = pd.concat([wave(pool(0.02)).assign(version="A"), pool(0.02, seed=1).assign(version="B")])
    assert [one.value is None for one in judgekit.estimate(frame, by="version").slices] == [False, True]
