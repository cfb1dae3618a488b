"""Error rates of a comparison in a study and on a table: python -m benchmarks.requirements [RUNS]

B and then C, which is ingested once B is decided, are each worse than A by exactly the margin. So a pass
and a failure are both errors, and each is allowed 2.5%.
"""

import sys
from contextlib import redirect_stderr
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

import judgekit
from simulations.comparing import in_waves
from tests.study.helpers import Project
from tests.study.test_comparing import SETTINGS, outputs

MARGIN = 0.15
RATES = (0.7, 0.7 - MARGIN, 0.7 - MARGIN)


def scored(where: str, found) -> dict[str, object]:
    difference = found.terms[0]
    return {
        "where": where,
        "covered": difference.low <= MARGIN <= difference.high,
        "passed": bool(found),
        "failed": found.decision == "worse",
        "labels": sum(one.n for one in found.systems),
    }


def run(seed: int) -> list[dict[str, object]]:
    frame = outputs(RATES, prompts=300, kappa=0.5, identical=0.3, seed=seed)
    first, asked = frame[frame["system"] != "C"], {"baseline": "A", "margin": MARGIN}
    table = first.assign(**{name: (first[name] == "pass") * 1 for name in ("judge", "truth")})
    found = [scored("table", judgekit.compare(in_waves(table, seed, **asked)))]
    with TemporaryDirectory() as folder, redirect_stderr(StringIO()):
        project, study = Project(Path(folder), first, SETTINGS), judgekit.Study(folder)
        for system, where in (("B", "study"), ("C", "study, a later version")):
            if system == "C":
                project.ingest(frame[frame["system"] == "C"], "later.csv")
            while study.sample(systems=system, seed=seed, **asked).n:
                project.label()
            found.append(scored(where, study.compare()))
    return found


if __name__ == "__main__":
    runs = int(sys.argv[1]) if len(sys.argv) > 1 else 200
    rows = pd.DataFrame(row for seed in range(runs) for row in run(seed))
    print(f"{runs} runs", rows.groupby("where", sort=False).mean().round(3), sep="\n")
