"""Coverage given the admission, and what a second rater changes, through the public functions.

python -m benchmarks.admission waves|fixed|raters RUNS [SCENE_NUMBER ...]
"""

import sys
from collections.abc import Iterator

import numpy as np
import pandas as pd

from simulations.admission import Scene, as_one_rater_sees, rated, stopped
from simulations.coverage import graded, with_kappa


def binary(rate: float, kappa: float, bias: float = 0.0) -> Scene:
    return Scene(f"rate {rate}, κ {kappa}, bias {bias:+.2f}", with_kappa(rate, kappa, bias))


GRADES = Scene("five grades", graded(np.array([1.0, 2, 4, 2, 1]), 0.75, 0.27))
LEANING = [
    binary(0.7, 0.75, 0.06),
    binary(0.7, 0.68, 0.06),
    binary(0.5, 0.85, 0.06),
    binary(0.9, 0.72, -0.06),
    binary(0.5, 0.8),
    GRADES,
]
RATED = [
    (binary(0.5, 0.85), {}),
    (binary(0.5, 0.75), {}),
    (binary(0.9, 0.95), {}),
    (Scene("five grades", graded(np.array([1.0, 2, 4, 2, 1]), 0.65, 0)), {}),
    (binary(0.5, 2 / 3), {}),  # κ 0.6 against a rater
    (binary(0.5, 0.2), {"errs": 0.5, "hard": True}),  # the same, with a tie on half of the judge's errors
    (Scene("five numbers", graded(np.array([1.0, 2, 4, 2, 1]), 0.65, 0), "interval"), {}),
]


def coverage(scene: Scene, runs: int, n: int | None) -> Iterator[str]:
    found = pd.DataFrame(stopped(scene, seed, n) for seed in range(runs))
    kappa, bias, _ = scene.truth
    yield f"{scene.name} (κ {kappa:.2f}, bias {bias:+.3f}): {found['labels'].mean():.0f} labels"
    admitted = found[found["admitted"]]
    for name, part in {
        "all": found,
        "admitted": admitted,
        "by 80": admitted[admitted["labels"] <= 80],
    }.items():
        figures = ["rate"] if name == "all" else ["rate", "kappa", "bias", "slice", "compare"]
        covered = " ".join(f"{one} {part[one].mean():.1%}" for one in figures if one in part)
        yield f"    {name}: {len(part)} runs, width {part['width'].mean():.3f}, {covered}"


def raters(scene: Scene, how: dict, runs: int) -> Iterator[str]:
    kappa, _, rate = as_one_rater_sees(scene, **how).truth
    yield f"{scene.name} {how or ''} (κ {kappa:.2f} against one rater)"
    for count in (1, 2):
        found = pd.DataFrame(rated(scene, seed, count, **how) for seed in range(runs))
        covered = ((found["low"] <= rate) & (rate <= found["high"])).mean()
        yield (
            f"    {count}: admitted {found['admitted'].mean():.1%}, covers {covered:.1%}, "
            f"width {(found['high'] - found['low']).mean():.3f}, error {found['value'].mean() - rate:+.4f}"
        )


def main(part: str, runs: str, *numbers: str) -> None:
    for at in map(int, numbers or range(len(RATED if part == "raters" else LEANING))):
        if part == "raters":
            lines = list(raters(*RATED[at], int(runs)))
        else:
            sizes = [None] if part == "waves" else [100, 300]
            lines = [line for n in sizes for line in coverage(LEANING[at], int(runs), n)]
        print(*lines, sep="\n", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
