"""Later batches: the top-up's size, false admissions, and the coverage of the rate's interval.

python -m benchmarks.batches [RUNS]

Each run labels the plan's waves on 3,000 simulated items until the judge is admitted, appends a batch, and
labels whatever `sample` then draws.
"""

import sys

import numpy as np

from simulations.batches import Batch, admitted, run, truth_of

FIRST = Batch(3000, 0.7, 0.04, 0.09)
LATER = {
    "alike, 3%": FIRST._replace(items=93),
    "alike, 10%": FIRST._replace(items=333),
    "alike, 50%": FIRST,
    "alike, 80%": FIRST._replace(items=12_000),
    "every verdict wrong, 1%": Batch(30, 0.0, 1.0, 1.0),
    "a lax judge, 5%": Batch(155, 0.2, 0.0, 0.8),
    "a lax judge, 50%": Batch(3000, 0.6, 0.02, 0.33),
    "at the κ limit, 20%": Batch(750, 0.5, 0.70, 0.70),
    "at the κ limit, 50%": Batch(3000, 0.7, 0.205, 0.478),
    "at the κ limit, 80%": Batch(12_000, 0.7, 0.141, 0.33),
    "at the bias limit, 50%": Batch(3000, 0.52, 0.0, 0.42),
}


def main(runs: int) -> None:
    frames = {seed: frame for seed in range(runs) if (frame := admitted(FIRST, seed)) is not None}
    before = np.mean([frame["human"].count() for frame in frames.values()])
    print(f"{len(frames)} of {runs} runs admit κ {truth_of(FIRST).kappa:.2f}, on {before:.0f} labels.\n")
    print("| later batch | pool's κ, bias | top-up | labels in all | admitted | rate covered | if admitted |")
    print("|---|---|---|---|---|---|---|")
    for name, later in LATER.items():
        found = np.array([run(frame, FIRST, later, seed) for seed, frame in frames.items()], float)
        _, top_up, labels, passed, covered = found.T
        truth, given = truth_of(FIRST, later), f"{covered @ passed:.0f} of {passed.sum():.0f}"
        print(
            f"| {name} | {truth.kappa:.2f}, {truth.bias:+.2f} | {top_up.mean():.0f} | {labels.mean():.0f} "
            f"| {passed.mean():.1%} | {covered.mean():.1%} | {given} |",
            flush=True,
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 200)
