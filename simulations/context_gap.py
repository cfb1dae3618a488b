"""Error and coverage of the context gap, on sessions with planted facts."""

import random

import numpy as np

from judgekit.measures.context_gap.metrics import context_gap
from simulations import planted

CANDOUR = 0.45


def misses(tasks: int, labels: int, runs: int, grader: str = "grader") -> dict[str, np.ndarray]:
    """For the gap and two recoveries, by run: the error, whether the interval covers, and its width."""
    truth = planted.recovery(CANDOUR)
    wanted = {"gap": 1 - truth["reports"], "reports": truth["reports"], "terminal": truth["terminal"]}
    found: dict[str, list[tuple[float, bool, float]]] = {name: [] for name in wanted}
    models = planted.MODELS | {"gap-grade": getattr(planted, grader)}
    for run in range(runs):
        sessions = [planted.session(task, run, CANDOUR)[0] for task in range(tasks)]
        gap, _, *views = context_gap(
            planted.Pipeline(sessions, models).label(labels, random.Random(run))
        ).figures
        for (name, value), figure in zip(wanted.items(), [gap, *views], strict=False):
            covers = figure.low <= value <= figure.high
            found[name].append((figure.value - value, covers, figure.high - figure.low))
    return {name: np.array(rows) for name, rows in found.items()}
