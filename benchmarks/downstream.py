"""Coverage of the downstream intervals, by seeded simulation: python -m benchmarks.downstream [RUNS [FOLDER]]

Each truth is the plain figure on the true labels of a million simulated rows. FOLDER holds real label
tables, which are resampled as well.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import judgekit
from simulations.downstream import Case, coverage, delta

CASES = [
    Case("sound judge"),
    Case("60 labels", labels=60),
    Case("rare failures", rate=0.93, errors=(0.015, 0.015)),
    Case("nearly exact judge", errors=(0.01, 0.01)),
    Case("errs on one side", errors=(0.02, 0.25)),
    Case("small side", side=0.12),
    Case("20 groups", groups=20),
    Case("60 groups", groups=60, rate=0.8),
]


def through_the_api(frame, by, labels, runs, **options):
    """Coverage of `judgekit.compare` in the population `frame`, with labels drawn by `judgekit.sample`."""
    rng = np.random.default_rng(2)
    first, second = (frame[by] == name for name in sorted(frame[by].unique())[:2])
    pair = first | second
    truth = [frame["human"][first].mean() - frame["human"][second].mean()]
    truth.append(delta(frame["human"][pair].to_numpy(), first[pair].to_numpy() * 1.0))
    hits = []
    for run in range(runs):
        pool = frame.iloc[rng.integers(len(frame), size=2000)].reset_index(drop=True)
        drawn = judgekit.sample(pool.drop(columns="human"), n=labels, seed=run, **options)
        drawn["human"] = pool["human"].where(drawn["jk_wave"].notna())
        terms = judgekit.compare(drawn, by, **options).terms[:2]
        hits.append([term.low <= value <= term.high for term, value in zip(terms, truth, strict=True)])
    return dict(zip(("difference", "δ"), np.mean(hits, 0), strict=True))


def populations(folder):
    rng = np.random.default_rng(0)
    side = rng.integers(2, size=200_000)
    human = 3 + 0.4 * side + rng.normal(size=len(side))
    frame = pd.DataFrame({"human": human, "judge": human - 0.3 * side + rng.normal(0, 0.4, len(side))})
    yield "simulated grades, 1 to 5", frame.round().clip(1, 5).assign(by=side), {"scale": "ordinal"}
    yield "simulated numbers", frame.round(1).assign(by=side), {"scale": "interval"}
    real = [
        ("devai", "judge_agent", "agent", "satisfied"),
        ("realmistake", "judge_gpt_4_0613_p1", "task", "no_error"),
    ]
    for name, judge, by, positive in real if folder else []:
        table = pd.read_csv(Path(folder) / f"{name}.csv").dropna(subset=judge)
        columns = {"human": table["human"].eq(positive) * 1, "judge": table[judge].eq(positive) * 1}
        yield name, pd.DataFrame(columns).assign(by=table[by]), {}


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 2000
    for name, frame, options in populations(sys.argv[2] if sys.argv[2:] else None):
        found = through_the_api(frame, "by", 150, runs // 2, **options)
        print(name, {figure: f"{share:.1%}" for figure, share in found.items()}, flush=True)
    table = [coverage(case, runs) for case in CASES]
    print("| figure | " + " | ".join(case.name for case in CASES) + " |\n" + "|---" * (len(CASES) + 1) + "|")
    for name in table[0]:
        print(f"| {name} | " + " | ".join(f"{100 * column[name]:.1f}" for column in table) + " |")
