"""Tables whose rows belong to a session and to a question at once."""

import numpy as np
import pandas as pd

import judgekit

KAPPA = 0.58


def table(seed: int, erring: str) -> pd.DataFrame:
    """Make 12 sessions on 10 questions. The judge guesses in some of the `erring` kind, or of `both`."""
    rng, rows = np.random.default_rng(seed), np.arange(480)
    ways = {"session": rows // 40, "question_id": rows % 10}
    chosen = [codes for name, codes in ways.items() if erring in (name, "both")]
    sound = np.all([(rng.random(12) < KAPPA ** (1 / len(chosen)))[codes] for codes in chosen], axis=0)
    human = rng.random(480) < 0.5
    return pd.DataFrame({"human": human, "judge": np.where(sound, human, rng.random(480) < 0.5), **ways})


def rates(erring: str, runs: int) -> tuple[float, float]:
    """Return the shares of runs that admit the judge, and that cover its κ."""
    found = [judgekit.validate(table(seed, erring)).judges[0] for seed in range(runs)]
    kappas = [one.metrics["kappa"] for one in found]
    return sum(map(bool, found)) / runs, sum(one.low <= KAPPA <= one.high for one in kappas) / runs
