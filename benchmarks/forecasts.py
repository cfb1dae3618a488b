"""Decisions, and the forecasts on the way to them, through the public functions.

python -m benchmarks.forecasts decisions|small|grown|ranges|steps|widths RUNS [CASE_NUMBER ...]
python -m benchmarks.forecasts real RUNS TABLE JUDGE [JUDGE ...]
"""

import sys
from functools import partial

import numpy as np
import pandas as pd

import judgekit
from judgekit.analysis.results import Remaining
from judgekit.stats.allocation import reference
from simulations.coverage import graded
from simulations.forecasts import Run, binary, follow, generated, judges, of_shares, sets, sliced

THREE = np.array([0.5, 0.3, 0.2])
GRADES = of_shares(graded(np.array([1.0, 2, 4, 2, 1]), 0.75, 0), scale="ordinal")
DECISIONS = {
    f"rate {r}, κ {k}": binary(r, k) for r, k in ((0.5, 0.7), (0.5, 0.8), (0.5, 0.6), (0.7, 0.7), (0.9, 0.7))
}
SMALL = {
    f"{items} items, rate {r}, κ {k}, bias {b}": binary(r, k, b, items)
    for items, r, k, b in (
        (150, 0.7, 0.8, 0),
        (150, 0.5, 0.8, 0),
        (100, 0.7, 0.8, 0),
        (60, 0.7, 0.8, 0),
        (150, 0.7, 0.6, 0),
        (150, 0.45, 0.78, 0.1),
    )
}
RANGES = {
    "κ 0.9": binary(0.6, 0.9),
    "κ 0.75, rate 0.85": binary(0.85, 0.75),
    "κ 0.45": binary(0.6, 0.45),
    "κ 0.2, bias +0.3": binary(0.36, 0.2, 0.3),
    "κ 0.75, bias +0.05": binary(0.6, 0.75, 0.05),
    "three classes, κ 0.75": of_shares(THREE[:, None] * reference(THREE, 0.75), scale="nominal"),
    "five grades": GRADES,
    "two gated slices, κ 0.8": sliced(0.8, [0.5, 0.5]),
    "four gated slices, κ 0.85": sliced(0.85, [0.4, 0.3, 0.2, 0.1]),
    "three judges": judges(0.85, 0.75, 0.3),
    "88% accepted": generated(0.88),
    "sets, F1 0.76": sets(0.76),
}
STEPS = {"three steps": [binary(0.4, 0.83), generated(0.93), binary(0.7, 0.4)]}
WIDTHS = {
    f"κ {k}, rate {r}, width {w}": (binary(r, k), w)
    for r, k, w in ((0.5, 0.8, 0.1), (0.5, 0.6, 0.1), (0.7, 0.2, 0.1), (0.9, 0.7, 0.05), (0.5, 0.9, 0.05))
} | {"five grades, width 0.05": (GRADES, 0.05)}


def ranges(runs: list[Run]) -> str:
    """How often the runs end inside the range forecast before any label, after one wave, and later."""
    parts = []
    for name, waves in (("before", slice(1)), ("after one", slice(1, 2)), ("later", slice(2, None))):
        if pairs := [pair for run in runs for pair in run.forecasts[waves]]:
            inside = np.mean([one for run in runs for one in run.inside[waves]])
            said, took = np.median([(one.labels, took) for one, took in pairs], 0)
            parts.append(f"{name} {inside:.0%} (says {said:.0f}, takes {took:.0f})")
    return ", ".join(parts)


def cost(runs: list[Run]) -> str:
    labels, waves = np.array([(run.labels, len(run.forecasts)) for run in runs]).T
    return f"{labels.mean():.0f} ± {labels.std() / len(runs) ** 0.5:.0f} labels, {waves.mean():.1f} waves"


def decided(pool, runs: int) -> str:
    done = [follow(pool(np.random.default_rng(seed)), seed) for seed in range(runs)]
    ends = pd.Series([judgekit.validate(run.frame, **run.options).ranked[0].decision for run in done])
    shares = f"admitted {(ends == 'admitted').mean():.1%}, rejected {(ends == 'rejected').mean():.1%}"
    return f"{cost(done)}, {shares}; {ranges(done)}"


def grown(pool, runs: int) -> str:
    """Label a small pool to its end. Unless that decides, add four times as many items and go on."""
    admitted = 0
    for seed in range(runs):
        rng = np.random.default_rng(seed)
        frames, truths, options = zip(*(pool(rng) for _ in range(5)), strict=True)
        frame = follow((frames[0], truths[0], options[0]), seed).frame
        if judgekit.validate(frame, **options[0]).decision == "inconclusive":
            frame = pd.concat([frame, *frames[1:]], ignore_index=True)
            frame = follow((frame, np.concatenate(truths), options[0]), seed).frame
        admitted += bool(judgekit.validate(frame, **options[0]))
    return f"admitted {admitted / runs:.1%}"


def steps(pools, runs: int) -> str:
    """The range for several steps together, which a study gives once each has a wave labelled."""
    inside = []
    for seed in range(runs):
        rng = np.random.default_rng(seed)
        pairs = [pair for pool in pools for pair in follow(pool(rng), seed).forecasts[1:2]]
        if total := Remaining.total(said for said, _ in pairs):
            inside.append(total.low <= sum(took for _, took in pairs) <= total.high)
    return f"after one {np.mean(inside):.0%}"


def widths(case, runs: int) -> str:
    pool, width = case
    done = [follow(pool(np.random.default_rng(seed)), seed, width) for seed in range(runs)]
    found = [judgekit.estimate(run.frame, **run.options) for run in done]
    span = len(done[0].options["labels"]) - 1
    wide = np.array([(one.high - one.low) / span for one in found])
    return f"{cost(done)}, width {wide.mean():.3f}, reached {(wide <= width).mean():.0%}; {ranges(done)}"


def resampled(table: pd.DataFrame, judge: str, rng: np.random.Generator):
    rows = table.dropna(subset=[judge]).sample(3000, replace=True, random_state=rng).reset_index(drop=True)
    return rows[[judge]], rows["human" if "human" in rows else "human_1"].to_numpy(), {}


def main(part: str, runs: str, *chosen: str) -> None:
    if part == "real":
        table, chosen, names = pd.read_csv(chosen[0]), (), chosen[1:]
        cases, measure = {name: partial(resampled, table, name) for name in names}, decided
    else:
        cases, measure = {
            "decisions": (DECISIONS, decided),
            "small": (SMALL, decided),
            "grown": (SMALL, grown),
            "ranges": (RANGES, decided),
            "steps": (STEPS, steps),
            "widths": (WIDTHS, widths),
        }[part]
    for at, (name, case) in enumerate(cases.items()):
        if not chosen or str(at) in chosen:
            print(f"{name}: {measure(case, int(runs))}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
