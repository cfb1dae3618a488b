"""Stress tests on real logs: the `rules` judge, and scripted judges whose credulity is known.

python -m benchmarks.stress LOGS
"""

import random
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from judgekit.items import Item
from judgekit.judging.judges import make_judge
from judgekit.judging.step import Verdict
from judgekit.judging.stress.plan import StressPlan, stress
from judgekit.study.folder import StudyFolder
from tests.judging.chaos import judgekit

RUNS = 20


def scripted(plan: StressPlan, credulity: float, seed: int) -> tuple[float, bool]:
    """The share of faults passed by a judge that passes each with this chance, and whether it is flagged."""
    chance, faults = random.Random(seed), tuple(check.name for check, _ in plan.drawn if check.fault)

    def judge(item: Item) -> Verdict:
        passes = not item.id.endswith(faults) or chance.random() < credulity
        return Verdict("supported" if passes else "unsupported")

    rates = stress(plan, make_judge(plan.step, "scripted"), "", lambda items: [*map(judge, items)]).faults
    return sum(rate.count for rate in rates) / sum(rate.n for rate in rates), any(
        rate.warns for rate in rates
    )


def main(logs: Path) -> None:
    with TemporaryDirectory() as folder:
        for words in (["init"], ["ingest", logs.resolve()], ["stress", "-n", 400]):
            subprocess.run(judgekit(*words), cwd=folder, check=True)
        study = StudyFolder.open(folder)
        step = study.step("claim-support")
        plan = StressPlan(step, study.items(step), n=50, seed=0)
    for credulity in (0, 0.05, 0.2, 0.5, 1):
        shares, flags = zip(*(scripted(plan, credulity, seed) for seed in range(RUNS)), strict=True)
        print(f"credulity {credulity:.0%}: found {sum(shares) / RUNS:.1%}, flagged {sum(flags)}/{RUNS}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
