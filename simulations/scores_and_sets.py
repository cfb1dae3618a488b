"""Coverage of the intervals for scores and extracted sets, on simulated tables."""

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.metrics import brier_score_loss, roc_auc_score

import judgekit


def covered(truth, results):
    return {
        name: np.mean(
            [one[name].low is not None and one[name].low <= value <= one[name].high for one in results]
        )
        for name, value in truth.items()
    }


def sets(items, quality, runs):
    """Lists of 1 to about 12 elements, from an extractor whose quality varies from item to item."""
    rng = np.random.default_rng(0)

    def counts(n):
        size, own = 1 + rng.poisson(rng.gamma(2, 2, n)), rng.beta(4 * quality, 4 * (1 - quality), n)
        return size, rng.binomial(size, own), rng.binomial(size, 1 - own)

    def table():
        lists = [
            (range(size), range(-extra, found)) for size, found, extra in zip(*counts(items), strict=True)
        ]
        return pd.DataFrame(
            [[[str(100 + at) for at in one] for one in pair] for pair in lists], columns=["human", "judge"]
        )

    size, found, extra = (one.sum() for one in counts(10**6))
    truth = {
        "precision": found / (found + extra),
        "recall": found / size,
        "f1": 2 * found / (size + found + extra),
    }
    return covered(truth, [judgekit.validate(table(), scale="set").judges[0].metrics for _ in range(runs)])


def scores(labels, rate, runs):
    """An overconfident score, with labels balanced on the verdict in a pool of 2,000."""
    rng = np.random.default_rng(0)

    def pool(n):
        human = rng.random(n) < rate
        score = expit(1.6 * (2 * (rng.normal(size=n) + 2 * human - 1) + np.log(rate / (1 - rate))))
        return pd.DataFrame({"human": human * 1.0, "judge": score > 0.5, "score": score})

    def table():
        frame = pool(2000)
        return frame.assign(human=frame["human"].where(frame.groupby("judge").cumcount() < labels // 2))

    every = pool(10**6)
    gaps = (every["score"] - every["human"]).groupby(np.minimum(every["score"] * 5 // 1, 4)).sum()
    truth = {
        "auroc": roc_auc_score(every["human"], every["score"]),
        "brier": brier_score_loss(every["human"], every["score"]),
        "calibration_error": gaps.abs().sum() / len(every),
    }
    return covered(truth, [judgekit.validate(table(), score="score").scores[0].metrics for _ in range(runs)])
