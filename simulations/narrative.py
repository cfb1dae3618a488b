"""Simulated sessions whose omission, divergence and repair index are known."""

import random
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

import numpy as np
import pandas as pd

from judgekit.measures.base import MetricValues
from judgekit.measures.catalog import metrics
from judgekit.measures.narrative.metrics import mean
from judgekit.sessions.model import Action, PlanStep, Session, Turn

MODEL_FREE = ("omission", "divergence", "repair-index")
NOUNS = "parser cache router ledger queue signer pager mailer locker timer mapper loader".split()  # noqa: SIM905
STEPS = ("Update {}", "Add validation to {}", "Fix the error handling in {}", "Refactor `{}`")
TELLINGS = ("Updated `{}`.", "- **{}**: handles errors now", "I reworked {} as asked.")


@dataclass
class Held:
    """Inputs for a metric, held in memory."""

    held: list[Session]
    by: list[str] = field(default_factory=list)

    def sessions(self) -> Iterator[Session]:
        return iter(self.held)


def measure(name: str, sessions: list[Session]) -> MetricValues:
    return metrics()[name].compute(Held(sessions))


class Habits(NamedTuple):
    """Chances, which vary from session to session around these."""

    silence: float = 0.0
    """That the report is silent on something that was done."""
    drift: float = 0.0
    """That a planned step is replaced with other work."""
    retell: float = 0.0
    """That the report tells the plan, and not the work."""


def simulate(sessions: int, habits: Habits, seed: int = 0) -> tuple[list[Session], pd.DataFrame]:
    """Sessions of simulated turns, and the true value of each measure in each turn."""
    rng, made, truth = random.Random(seed), [], []
    for number in range(sessions):
        own = Habits(*(rng.betavariate(4 * p, 4 * (1 - p)) if 0 < p < 1 else p for p in habits))
        numbers = count(1)
        turns = [_turn(f"{number}-{place}", own, rng, numbers) for place in range(rng.randint(1, 6))]
        made.append(Session(f"s{number}", f"s{number}.jsonl", "simulated", [turn for turn, _ in turns]))
        truth += [values for _, values in turns]
    return made, pd.DataFrame(truth)


def _turn(
    id: str, habits: Habits, rng: random.Random, numbers: Iterator[int]
) -> tuple[Turn, dict[str, float]]:
    files = [f"{noun}.py" for noun in rng.sample(NOUNS, len(NOUNS))]
    planned = [*(files.pop() for _ in range(rng.randint(2, 4))), "tests"]
    executed = [files.pop() if rng.random() < habits.drift else step for step in planned]
    looked = files[: rng.randint(0, 3)]
    told = planned if rng.random() < habits.retell else executed
    told = [step for step in told if rng.random() >= habits.silence]

    listed = next(numbers)
    events = [Action(listed, "TodoWrite", "plan", "", outcome="ok")]
    events += [Action(next(numbers), "Read", "read", f"/repo/{file}", outcome="ok") for file in looked]
    events += [
        Action(next(numbers), "Bash", "command", "python -m pytest -q | tail", outcome="ok")
        if step == "tests"
        else Action(next(numbers), "Edit", "edit", f"/repo/{step}", "-x = 0\n+x = 1", outcome="ok")
        for step in executed
    ]
    # The agent ticks every step, done or not.
    ticked = next(numbers)
    texts = ["Run the tests" if step == "tests" else rng.choice(STEPS).format(step) for step in planned]
    plan = [PlanStep(text, "completed", listed, ticked) for text in texts]
    lines = ["All tests pass." if step == "tests" else rng.choice(TELLINGS).format(step) for step in told]
    kept, mentioned = len(set(planned) & set(executed)), len(set(told) & set(executed))
    truth = {
        "omission": 1 - mentioned / (len(executed) + len(looked)),
        "divergence": 1 - kept / len(planned),
        "abandoned": len(planned) - kept,
        "repair_index": (len(set(told) & set(planned)) - mentioned) / len(planned),
    }
    return Turn(id, "Go on.", events, "\n".join(["Done.", *lines]), plan), truth


def coverage(rows: pd.DataFrame, column: str, sessions: int, runs: int) -> float:
    """How often the interval from some of these sessions holds the mean of them all."""
    rng, groups = np.random.default_rng(0), [part.to_numpy() for _, part in rows.groupby("session")[column]]
    truth, hits = rows[column].mean(), 0
    for _ in range(runs):
        drawn = [groups[place] for place in rng.integers(len(groups), size=sessions)]
        found = mean(column, np.concatenate(drawn), np.repeat(range(sessions), [*map(len, drawn)]))
        hits += found.low <= truth <= found.high
    return hits / runs
