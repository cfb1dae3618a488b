"""Error rates of requirements: python -m benchmarks.requirements [margins | limits | admission] [RUNS]

Each truth is exactly at its limit. So a pass and a failure are both errors, and each is allowed 2.5%.
"""

import sys
from contextlib import redirect_stderr
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import judgekit
from simulations.comparing import in_waves, labelled, simulated
from tests.study.helpers import Project
from tests.study.test_comparing import SETTINGS, outputs, state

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


def margins(seed: int) -> list[dict[str, object]]:
    """B and then C, which is ingested once B is decided, are each worse than A by the margin."""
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


def limits(seed: int) -> list[dict[str, object]]:
    """A study draws its own waves for a floor or a ceiling. The runs take the three kinds in turn."""
    frame = outputs((0.8, 0.8), prompts=250, seed=seed)
    where, rows, lines, truth = (
        ("the pool's floor", frame[frame["system"] == "A"], "floor = 0.8", 0.8),
        ("the pool's ceiling", frame[frame["system"] == "A"], 'label = "fail"\nceiling = 0.2', 0.2),
        ("a system's floor", frame, 'compare = "system"\nfloor = 0.8', 0.8),
    )[seed % 3]
    with TemporaryDirectory() as folder, redirect_stderr(StringIO()):
        project = Project(Path(folder), rows, SETTINGS)
        state(project, lines)
        study, labels = judgekit.Study(folder), 0
        while drawn := study.sample(seed=seed).n:
            project.label()
            labels += drawn
        one = study.gate().to_dict()["requirements"][0]["systems"][-1]
    ends = {name: one["outcome"] == name for name in ("passed", "failed")}
    return [{"where": where, "covered": one["low"] <= truth <= one["high"], **ends, "labels": labels}]


def admission(seed: int) -> list[dict[str, object]]:
    """A judge of κ 0.6 is validated after each wave of a comparison, and then in waves of its own."""
    identical = (0, 0.3)[seed % 2]
    population = simulated((0.55, 0.55), 0.6, identical=identical, flattery=0)
    frame = population.pool(600, np.random.default_rng(seed)).assign(human=np.nan)
    decision = "inconclusive"
    for asked in ({"compare": "system", "difference": 0.1}, {"compare": "none"}):
        while decision == "inconclusive":
            frame = judgekit.sample(frame, positive=1, seed=seed, **asked)
            if frame["jk_wave"].count() == frame["human"].count():
                break
            frame = labelled(frame)
            decision = judgekit.validate(frame, positive=1).to_dict()["judges"][0]["decision"]
    ends = {"passed": decision == "admitted", "failed": decision == "rejected"}
    return [{"where": f"{identical:.0%} identical", **ends, "labels": frame["human"].count()}]


if __name__ == "__main__":
    part = {one.__name__: one for one in (margins, limits, admission)}[sys.argv[1]]
    runs = int(sys.argv[2]) if len(sys.argv) > 2 else 200
    rows = pd.DataFrame(row for seed in range(runs) for row in part(seed))
    print(f"{runs} runs", rows.groupby("where", sort=False).mean().round(3), sep="\n")
