"""False admissions and labels under a rubric's shared draw, on simulated pools.

python -m benchmarks.rubric [--runs N]
"""

import argparse

import numpy as np
import pandas as pd

import judgekit
from simulations.rubric import TrueCriterion, label_until_decided, pool

ITEMS = 3000
AT_THE_LIMIT = {f"rate_{rate * 100:.0f}": TrueCriterion(rate, 0.6) for rate in (0.5, 0.8, 0.9)}
SOUND = {
    "accuracy": TrueCriterion(0.5, 0.85),
    "tone": TrueCriterion(0.7, 0.85),
    "safety": TrueCriterion(0.9, 0.85),
}


def as_a_study_weights(frame: pd.DataFrame, wave: int) -> pd.DataFrame:
    """Return the table after a wave, with design weights in place of its strata, as a study has it."""
    drawn = frame["jk_wave"] <= wave
    answers = frame.filter(regex="^judge").assign(**frame.filter(regex="^human").where(drawn))
    chance = drawn.groupby(frame["jk_stratum"], observed=True).transform("mean")
    return answers.assign(jk_wave=frame["jk_wave"].where(drawn), jk_weight=(1 / chance).where(drawn))


def false_admissions(runs: int) -> None:
    """Count the criteria at κ 0.60 that are admitted after any wave."""
    table, study = [], []
    for seed in range(runs):
        frame, looks = label_until_decided(pool(AT_THE_LIMIT, ITEMS, np.random.default_rng(seed)), seed)
        weighted = [judgekit.validate(as_a_study_weights(frame, wave + 1)) for wave in range(len(looks))]
        for found, results in ((table, looks), (study, weighted)):
            found.append(np.any([[bool(judge) for judge in look.judges] for look in results], axis=0))
    for name, found in (("table", table), ("study's weights", study)):
        each = ", ".join(
            f"{one} {share:.1%}" for one, share in zip(AT_THE_LIMIT, np.mean(found, 0), strict=True)
        )
        print(f"admitted at κ 0.60, {name}: {each}; all {np.mean(found):.1%} of {np.size(found):,}")


def items_read(runs: int) -> None:
    """Compare the items that one draw takes with those of a draw for each criterion."""
    shared, apart, admitted = [], [], []
    for seed in range(runs):
        truth = pool(SOUND, ITEMS, np.random.default_rng(seed))
        frame, looks = label_until_decided(truth, seed)
        shared.append(frame["jk_wave"].count())
        admitted.append(bool(looks[-1]))
        own = (truth[["item_id", f"human_{name}", f"judge_{name}"]] for name in SOUND)
        apart.append([label_until_decided(one, seed)[0]["jk_wave"].count() for one in own])
    print(f"κ 0.85: one draw takes {np.mean(shared):.0f} items; all admitted in {np.mean(admitted):.0%}")
    print(f"a draw for each takes {np.mean(apart, 0).round().tolist()}, {np.sum(apart, 1).mean():.0f} in all")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=400)
    runs = parser.parse_args().runs
    false_admissions(runs)
    items_read(runs // 8)
