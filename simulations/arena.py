"""Arenas whose true strengths are known, and how often `judgekit.compare` covers them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import judgekit

SIDES = ["model_a", "model_b"]
LABELS = np.array(["model_b", "tie", "model_a"])
"""By twice the first system's points."""
Pools = Callable[[np.random.Generator, int], pd.DataFrame]
"""Makes a pool of so many times the usual size, with every match labelled."""


class Coverage(NamedTuple):
    together: float
    """The share of runs in which every difference in strength is covered."""
    ranks: float
    win_rates: float
    width: float


def simulated(strengths, accuracy=0.7, favour=0.0, ties=0.1, matches=2000) -> Pools:
    """A judge that copies the label or else guesses, and gives the share `favour` of s0's matches to s0."""
    strengths, names = np.asarray(strengths, float), np.array([f"s{at}" for at in range(len(strengths))])

    def pool(rng, times):
        n = matches * times
        first = rng.integers(len(names), size=n)
        second = (first + rng.integers(1, len(names), size=n)) % len(names)
        label = np.where(
            rng.random(n) < ties, 1, 2 * (rng.random(n) < expit(strengths[first] - strengths[second]))
        )
        verdict = np.where(rng.random(n) < accuracy, label, rng.integers(3, size=n))
        favoured = rng.random(n) < favour
        verdict = np.select([favoured & (first == 0), favoured & (second == 0)], [2, 0], verdict)
        columns = {"model_a": names[first], "model_b": names[second], "human": LABELS[label]}
        return pd.DataFrame(columns | {"judge": LABELS[verdict]})

    return pool


def pandalm(path) -> pd.DataFrame:
    """PandaLM's matches, with people's majority label and GPT-3.5's verdict."""
    table, names = pd.read_csv(path), {"response_1": "model_a", "response_2": "model_b"}
    sides = table["pair"].str.split("_", expand=True).set_axis(SIDES, axis=1)
    return sides.assign(human=table["human"], judge=table["judge_gpt_3_5"], group=table["group"]).replace(
        names
    )


def resampled(table, by_prompt) -> Pools:
    """Draw real matches with replacement: singly, or all of a prompt's together."""
    units = list(table.groupby("group").indices.values()) if by_prompt else np.arange(len(table))[:, None]

    def pool(rng, times):
        drawn = [units[at] for at in rng.integers(len(units), size=times * len(units))]
        groups = np.repeat(np.arange(len(drawn)), [*map(len, drawn)])
        rows = table.iloc[np.concatenate(drawn)].reset_index(drop=True)
        return rows.assign(group=groups) if by_prompt else rows.drop(columns="group")

    return pool


def plain_fit(table) -> tuple[pd.Series, pd.Series]:
    """Return scikit-learn's Bradley–Terry strengths and the win rates, from the labels of every match."""
    cells = table.value_counts([*SIDES, "human"]).reset_index()
    points = cells["human"].map(dict(zip(LABELS, (0, 0.5, 1), strict=True))).to_numpy()
    first, second = (pd.get_dummies(cells[side], dtype=float) for side in SIDES)
    x, count = first.sub(second, fill_value=0), cells["count"].to_numpy()
    model = LogisticRegression(C=1e6, fit_intercept=False, tol=1e-10)
    model.fit(np.vstack([x, x]), np.repeat([1, 0], len(x)), np.append(count * points, count * (1 - points)))
    won = (first.T @ (count * points)).add(second.T @ (count * (1 - points)), fill_value=0)
    return pd.Series(model.coef_[0] - model.coef_.mean(), x.columns), won / (x.abs().T @ count)


def coverage(pools: Pools, labels: int, runs: int, *, waves=1, fixed_set=False, seed=0) -> Coverage:
    """Draw the labels with `judgekit.sample`, and hold `judgekit.compare` against the truth."""
    rng, found = np.random.default_rng(seed), []
    strength, rate = plain_fit(pools(rng, 500))
    for run in range(runs):
        pool = pools(rng, 1)
        if fixed_set:
            strength, rate = plain_fit(pool)
        drawn = pool.drop(columns="human")
        for _ in range(waves):
            drawn = judgekit.sample(drawn, n=labels // waves, seed=run)
            drawn["human"] = pool["human"].where(drawn["jk_wave"].notna())
        result = judgekit.compare(drawn, SIDES, fixed_set=fixed_set)
        terms = result.to_frame().fillna({"low": -np.inf, "high": np.inf}).set_index("name")
        differences, rates = (terms[terms["statistic"] == name] for name in ("difference", "win_rate"))
        true = np.array([strength[a] - strength[b] for a, b in differences.index.str.split(" - ")])
        rank = strength.rank(ascending=False)
        found.append(
            Coverage(
                differences["low"].le(true).all() and differences["high"].ge(true).all(),
                all(one.rank_low <= rank[one.name] <= one.rank_high for one in result.systems),
                rate.between(rates["low"], rates["high"]).mean(),
                (differences["high"] - differences["low"]).median(),
            )
        )
    return Coverage(*np.mean(found, 0))
