"""Coverage of an arena's intervals, by seeded simulation: python -m benchmarks.arena [RUNS [PANDALM_CSV]]"""

import sys

import numpy as np

from simulations.arena import coverage, pandalm, resampled, simulated

SPREAD = np.linspace(-1, 1, 6)
SIMULATED = {
    "six equal systems": simulated(np.zeros(6)),
    "the judge favours one": simulated(SPREAD, 0.9, favour=0.5),
    "an exact judge, but for one system": simulated(SPREAD, 1, favour=0.15),
    "far apart": simulated(2.5 * SPREAD, 0.8, ties=0),
    "twelve systems, a poor judge": simulated(np.linspace(-1, 1, 12), 0.3, favour=0.2),
}

if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 500
    cases = [(name, pools, {}) for name, pools in SIMULATED.items()]
    if sys.argv[2:]:
        table = pandalm(sys.argv[2])
        singly = resampled(table, by_prompt=False)
        cases += [
            ("PandaLM", singly, {}),
            ("PandaLM, by prompt", resampled(table, by_prompt=True), {}),
            ("PandaLM, a fixed set", singly, {"fixed_set": True}),
        ]
    print("| arena | labels | all differences | all ranks | each win rate | width |\n" + "|---" * 6 + "|")
    for name, pools, options in cases:
        for labels in (100, 300):
            *shares, width = coverage(pools, labels, runs, **options)
            cells = [name, str(labels), *(f"{share:.1%}" for share in shares), f"{width:.2f}"]
            print(f"| {' | '.join(cells)} |", flush=True)
