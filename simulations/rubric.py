"""Rubrics whose truth is known, and the loop that labels one through the public functions."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import judgekit


class TrueCriterion(NamedTuple):
    """People's rate of "pass", and the κ of an unbiased judge."""

    rate: float
    kappa: float


def pool(criteria: Mapping[str, TrueCriterion], items: int, rng: np.random.Generator) -> pd.DataFrame:
    """Make a wide table with every label. The same items tend to fail, and to mislead the judge, throughout.

    So a stratum of one criterion's verdict has an unusual share of the other criteria's errors.
    """
    quality, hardness = rng.random((2, items))
    made: dict[str, Any] = {"item_id": np.arange(items)}

    def near(common: np.ndarray) -> np.ndarray:
        return np.where(rng.random(items) < 0.6, common, rng.random(items))

    for name, (rate, kappa) in criteria.items():
        truth = near(quality) < rate
        # A judge that guesses by the rate on a share 1 − κ of the items, whatever their label, has that κ.
        verdict = np.where(near(hardness) < kappa, truth, rng.random(items) < rate)
        made[f"judge_{name}"], made[f"human_{name}"] = np.where([verdict, truth], "pass", "fail")
    return pd.DataFrame(made)


def long(wide: pd.DataFrame) -> pd.DataFrame:
    """Return the same table with a row for each item and criterion."""
    return pd.wide_to_long(wide, ["human", "judge"], "item_id", "criterion", "_", r"\w+").reset_index()


def label_until_decided(truth: pd.DataFrame, seed: int, **options: Any) -> tuple[pd.DataFrame, list[Any]]:
    """Draw and label waves until `sample` draws none. Return the table, and each wave's validation."""
    labels = [name for name in truth.columns if name.startswith("human")]
    frame, looks = truth.assign(**dict.fromkeys(labels)), list[Any]()
    while True:
        frame = judgekit.sample(frame, seed=seed, **options)
        drawn = frame["jk_wave"] == len(looks) + 1
        if not drawn.any():
            return frame, looks
        frame.loc[drawn, labels] = truth.loc[drawn, labels]
        looks.append(judgekit.validate(frame, **options))
