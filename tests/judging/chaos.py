"""The real `judge` command against a server full of faults, killed at random points."""

import os
import random
import subprocess
import sys
import time
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from judgekit.study import step_items
from judgekit.study.folder import StudyFolder
from tests.judging.mock_model import TOO_LONG, Fails, MockModel, Says, Stalls

SETTINGS = """format = 1
[steps.check]
labels = ["yes", "no"]
positive = "yes"
prompt = "Does the evidence back the claim? {{ evidence }} {{ claim }}"
"""
FAULTS = {
    "429": Fails(429, headers={"Retry-After": "0.1"}),
    "500": Fails(500),
    "stall": Stalls(),
    "cut-off JSON": Says('{"reason": "The evidence sh', "length"),
    "refusal": Says(None, refusal="I cannot help with that."),
    "context error": TOO_LONG,
}


def judgekit(*words):
    return [sys.executable, "-m", "judgekit", *map(str, words)]


def study_of(folder, count, size=2000):
    """A study of `count` rows, each with about `size` characters of evidence."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "judgekit.toml").write_text(SETTINGS, encoding="utf-8")
    with (folder / "rows.csv").open("w", encoding="utf-8") as rows:
        rows.write("id,claim,evidence\n")
        rows.writelines(f"{at},{at},{f'Row {at} is fine. ' * (size // 18)}\n" for at in range(count))
    subprocess.run(judgekit("ingest", "rows.csv"), cwd=folder, capture_output=True, check=True)


@dataclass
class Outcome:
    injected: Counter
    ended: Counter
    """Items by verdict, or by the kind of failure."""
    wrong: int
    """Items whose stored verdict is not the one that the server gave them."""
    asked_again: int
    """Items that were answered twice with no kill between."""
    lost_in_flight: list
    """For each kill, the answers that had to be given again."""
    calls_of_second_run: int


def survive(folder, *, items, kills, share=0.03, concurrency=32, timeout=10, seed=0):
    chance, injected, answered = random.Random(seed), Counter(), {}

    def as_run(number):
        """Each run's key is its number, which tells the server whose call it answers."""
        return {
            "cwd": folder,
            "env": os.environ | {"OPENAI_API_KEY": str(number)},
            "stdout": subprocess.DEVNULL,
        }

    def script(call):
        number = int(call.fields["claim"])
        if (at := int(chance.random() / share)) < len(FAULTS):
            injected[[*FAULTS][at]] += 1
            return [*FAULTS.values()][at]
        answered.setdefault(number, []).append(int(call.key))
        return {"reason": "so", "verdict": ["yes", "no"][number % 2]}

    study_of(folder, items)
    with MockModel(script, delay=0.01) as server:
        command = judgekit("judge", "--model", "openai/mock", "--api-base", server.url)
        command += ["--timeout", str(timeout), "--concurrency", str(concurrency)]
        for number, point in enumerate(sorted(chance.sample(range(1, items * 9 // 10), kills))):
            with subprocess.Popen(command, **as_run(number)) as run:
                reached = max(point, len(answered) + 1)
                while len(answered) < reached and run.poll() is None:
                    time.sleep(0.005)
                run.kill()
        subprocess.run(command, check=True, **as_run(kills))
        calls = len(server.calls)
        subprocess.run(command, check=True, **as_run(kills + 1))

    study = StudyFolder.open(folder)
    step = study.step("check")
    stored = list(step_items.judged(study, step, study.fingerprint(step, "openai/mock")))
    repeats = [pair for given in answered.values() for pair in pairwise(given)]
    return Outcome(
        injected,
        Counter(verdict and (verdict.answer or verdict.failure) for _, _, verdict in stored),
        sum(verdict.answer == ["no", "yes"][int(item.fields["claim"]) % 2] for _, item, verdict in stored),
        sum(first == second for first, second in repeats),
        [sum(run == first < second for first, second in repeats) for run in range(kills)],
        len(server.calls) - calls,
    )
