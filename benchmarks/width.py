"""Labels needed for an interval of a given mean width, beside ppi_py's PPI++.

python -m benchmarks.width    (needs `ppi-python`, which is not a dependency of judgekit)
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from ppi_py import ppi_mean_ci

import judgekit
from benchmarks.coverage import DATA
from judgekit.stats import agreement
from simulations import coverage

Measure = Callable[[int], tuple[float, float, float]]  # labels -> mean width, coverage, width at 95% coverage

POOLS = [
    ("κ 0.185", coverage.with_kappa(0.36, 0.185, 0.31), 0.10),
    ("κ 0.82", coverage.binary(0.5, 0.92, 0.9), 0.10),
    ("rare failures", coverage.binary(0.97, 0.98, 0.75), 0.04),
    ("rare failures", coverage.binary(0.97, 0.98, 0.75), 0.02),
]


def scored(bounds: list[tuple[float, float]], true: float) -> tuple[float, float, float]:
    """The last figure is the width once every interval is stretched until 95% of them cover."""
    low, high = np.array(bounds).reshape(-1, 2).T
    miss = np.abs((low + high) / 2 - true) / np.maximum((high - low) / 2, 1e-9)
    width = (high - low).mean()
    return width, (miss <= 1).mean(), width * max(np.quantile(miss, 0.95), 1)


def ours(shares: np.ndarray) -> Measure:
    """Sampled by verdict, and exact."""

    def measure(n: int) -> tuple[float, float, float]:
        design, chance = coverage.every_sample(shares, n)
        [found], true = design.bounds([agreement.rate(design.table, 1)]), shares[:, 1].sum()
        width = chance @ (found.high - found.low)[0]
        return width, chance @ ((found.low <= true) & (true <= found.high))[0], width

    return measure


def ppi(shares: np.ndarray, runs: int = 2000) -> Measure:
    """Sampled uniformly, from a pool whose shares of verdicts are exact."""
    pool = (np.arange(coverage.POOL) < coverage.POOL * shares[1].sum()) * 1.0

    def measure(n: int) -> tuple[float, float, float]:
        samples = np.random.default_rng(0).multinomial(n, shares.ravel(), runs)
        rows = (np.divmod(np.repeat(np.arange(4.0), counts), 2) for counts in samples)
        return scored(
            [ppi_mean_ci(label, verdict, pool, alpha=0.05) for verdict, label in rows], shares[:, 1].sum()
        )

    return measure


def signalled(frame: pd.DataFrame, judge: str, runs: int = 400) -> Measure:
    """`judgekit.estimate` on a uniform sample, with its default signal: the other judges."""

    def measure(n: int) -> tuple[float, float, float]:
        rng, bounds = np.random.default_rng(0), []
        pool = frame.assign(human=None, jk_count=coverage.POOL // len(frame))
        for _ in range(runs):
            taken = frame.iloc[rng.integers(len(frame), size=n)].assign(jk_wave=1)
            found = judgekit.estimate(pd.concat([taken, pool]), judge=judge, positive="output_1")
            bounds.append((found.low, found.high))
        return scored(bounds, (frame["human"] == "output_1").mean())

    return measure


def needed(measure: Measure, width: float, steps: int, n: int = 200) -> str:
    """Width falls about as one over the square root of the labels, so a few steps find the number."""
    for _ in range(steps):
        at, (found, covered, stretched) = n, measure(n)
        n = round(at * (found / width) ** 2)
    return f"{n} labels (covers {covered:.1%}; {at * (stretched / width) ** 2:.0f} if stretched to 95%)"


def main() -> None:
    for name, shares, width in POOLS:
        print(f"{name}, width {width}: judgekit {needed(ours(shares), width, 12)}")
        print(f"    PPI++ {needed(ppi(shares), width, 2)}", flush=True)
    frame = pd.read_csv(DATA / "llmbar.csv").filter(regex="^(human|judge)")
    shares = pd.crosstab(frame["judge_chatgpt"], frame["human"], normalize=True).to_numpy()
    for width, start in ((0.15, 70), (0.10, 150)):
        print(f"llmbar, width {width}: judgekit {needed(signalled(frame, 'judge_chatgpt'), width, 1, start)}")
        print(f"    PPI++ {needed(ppi(shares), width, 2)}", flush=True)


if __name__ == "__main__":
    main()
