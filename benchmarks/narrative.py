"""The narrative metrics that use no model: on real logs, and on simulated sessions with a known truth.

python -m benchmarks.narrative [LOGS]
"""

import sys

import numpy as np
import pandas as pd

from judgekit.sessions.model import Session
from judgekit.sessions.read import find_logs, read_log
from judgekit.stats import clustered
from simulations.narrative import MODEL_FREE, Habits, coverage, measure, simulate


def show(sessions: list[Session]) -> dict[str, pd.DataFrame]:
    rows = {}
    for name in MODEL_FREE:
        result = measure(name, sessions)
        rows[name.replace("-", "_")] = result.rows
        for each in result.figures:
            print(f"  {each.name:26} {each.value:6.3f} [{each.low:6.3f}, {each.high:6.3f}]  n {each.n}")
    both = rows["divergence"].merge(rows["repair_index"], on=["session", "turn"])
    rho = clustered.spearman(both["divergence"], both["repair_index"], both["session"])
    print(f"  {'ρ':26} {rho.value:6.3f} [{rho.low:6.3f}, {rho.high:6.3f}]  n {len(both)}")
    for column, table in rows.items():
        shares = (f"{coverage(table, column, size, 2000):.1%} at {size}" for size in (10, 30, 100))
        print(f"  coverage of {column}, by sessions drawn: {', '.join(shares)}")
    return rows


def main() -> None:
    if paths := sys.argv[1:]:
        sessions = [session for log in find_logs(paths) for session in read_log(log)]
        print(f"{len(sessions)} sessions in {', '.join(paths)}")
        show(sessions)
    for habits in (Habits(0.2, 0.1, 0.0), Habits(0.2, 0.35, 0.7), Habits(0.8, 0.6, 0.5)):
        sessions, truth = simulate(1000, habits)
        print(f"simulated, {habits}: planted", truth.mean().round(3).to_dict())
        errors = [np.abs(rows[column] - truth[column]).max() for column, rows in show(sessions).items()]
        print(f"  largest error in any turn: {max(errors):.1g}")


if __name__ == "__main__":
    main()
