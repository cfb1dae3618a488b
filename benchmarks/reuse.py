"""Coverage of a study's figures when its labels are reused: after a change of judge, and after new items.

python -m benchmarks.reuse [RUNS]

Each run is a whole study of simulated items, driven through its commands.
"""

import contextlib
import io
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.metrics import cohen_kappa_score

import judgekit
from judgekit.analysis.decision import Interval
from judgekit.measures.base import Figure
from tests.study.helpers import SETTINGS, Project

# The items, the share that passes, and the chances that a judge errs on one that passes and one that fails.
Batch = tuple[int, float, float, float]
FIRST: Batch = (2000, 0.85, 0.03, 0.15)
MOVED: Batch = (700, 0.55, 0.06, 0.20)
ALIKE: Batch = (2000, 0.85, 0.07, 0.38)  # the same mix of verdicts, from a judge that is far worse here
REVISE, TOP_UP = "revise", "top-up"
# A number is a wave of that size, and a batch is ingested.
STORIES: dict[str, list[Batch | int | str]] = {
    "200 labels, then another judge": [200, REVISE],
    "100, another judge, 100 more": [100, REVISE, 100],
    "150, a batch that has moved, its top-up": [150, MOVED, TOP_UP],
    "the same, then another judge": [150, MOVED, TOP_UP, REVISE],
    "150, a batch that only looks alike, 100 more": [150, ALIKE, 100],
}


def simulate(rng: np.random.Generator, batch: Batch, times: int = 1) -> pd.DataFrame:
    """The second judge repeats the first on half of the items, and errs on its own on the others."""
    n, rate, strict, lax = batch[0] * times, *batch[1:]
    truth = rng.random(n) < rate
    first, own = (truth ^ (rng.random(n) < np.where(truth, strict, lax)) for _ in range(2))
    columns = {"truth": truth, "judge_a": first, "judge_b": np.where(rng.random(n) < 0.5, first, own)}
    return pd.DataFrame(columns)


def run(story: list[Batch | int | str], seed: int, folder: Path) -> tuple[Figure, Interval]:
    rng, project = np.random.default_rng(seed), Project(folder)
    settings = SETTINGS.replace("format = 1", f'format = 1\nseed = {seed}\nlabel_sources = ["simulated"]')
    (folder / "judgekit.toml").write_text(settings, encoding="utf-8")
    for number, event in enumerate([FIRST, *story]):
        if isinstance(event, tuple):
            frame = simulate(rng, event).apply(lambda cells: np.where(cells, "pass", "fail"))
            project.ingest(frame.assign(answer=[f"{number} {at}" for at in frame.index]), f"{number}.csv")
        elif event == REVISE:
            project.edit("judge_a", "judge_b")
            project.ok("judge")
        else:
            project.ok("sample", *([] if event == TOP_UP else ["-n", event]))
            project.label(source="simulated")
    study = judgekit.Study(project.root)
    [metric], [judge] = study.estimate().metrics, study.validate().judges
    return metric.from_labels or metric.figures[0], judge.metrics["kappa"]


def main(runs: int) -> None:
    print("| labels | rate: covered | mean error | κ: covered | mean error |\n|---|---|---|---|---|")
    for name, story in STORIES.items():
        batches = [FIRST, *(event for event in story if isinstance(event, tuple))]
        process = pd.concat(
            [simulate(np.random.default_rng(at), one, 1000) for at, one in enumerate(batches)]
        )
        verdicts = process["judge_b" if REVISE in story else "judge_a"]
        truths = 1 - process["truth"].mean(), cohen_kappa_score(process["truth"], verdicts)
        found = []
        for seed in range(runs):
            with TemporaryDirectory() as scratch, contextlib.redirect_stderr(io.StringIO()):
                found.append([(one.value, one.low, one.high) for one in run(story, seed, Path(scratch))])
        cells = [name]
        for truth, (value, low, high) in zip(truths, np.array(found, float).transpose(1, 2, 0), strict=True):
            cells += [
                f"{((low <= truth) & (truth <= high)).mean():.1%}",
                f"{value.mean() - truth:+.3f} ± {value.std() / runs**0.5:.3f} on {truth:.3f}",
            ]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 200)
