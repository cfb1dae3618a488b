"""Labels spent and errors made by the sample → validate loop, on simulated judges whose truth is known.

    python -m benchmarks.labels [saving | errors | public | scales | forecasts | signal] [RUNS]

`simulate` runs the product's own allocation, bounds, levels and wave sizes on many tables at once.
`public` runs `judgekit.sample` and `judgekit.validate` on a frame, to show that the two agree.
"""

import sys
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import betaincinv, ndtr, ndtri

import judgekit
from judgekit.stats import agreement, allocation, planning
from judgekit.stats.agreement import Scale
from judgekit.stats.designs import tabulated
from judgekit.stats.planning import Runs
from judgekit.stats.spending import ADMIT, REJECT, InterimAnalysis, levels
from tests.frames.compacting import compact

ITEMS = 20_000
UNIFORM = {0.5: 164, 0.9: 382, 0.97: 1206}  # labels in the fixed uniform sample with 90% power at κ 0.8
BINARY = Scale("nominal", np.arange(2.0))


class Judge(NamedTuple):
    rate: float
    """The people's rate of the positive label."""
    judge_rate: float
    kappa: float

    @property
    def table(self) -> np.ndarray:
        """Shares by [verdict, label]."""
        rate, judged = self.rate, self.judge_rate
        both = rate * judged + self.kappa * (rate + judged - 2 * rate * judged) / 2
        return np.array([[1 - rate - judged + both, rate - both], [judged - both, both]])

    def __str__(self) -> str:
        return f"κ {self.kappa:.3g}, rate {self.rate:.3g}, bias {self.judge_rate - self.rate:+.3g}"


POOR = Judge(0.36, 0.67, 0.185)
AT_KAPPA = [Judge(rate, rate, 0.6) for rate in (0.5, 0.7, 0.8, 0.9, 0.97)] + [
    Judge(*rates, 0.6)
    for rates in ((0.76, 0.82), (0.88, 0.93), (0.92, 0.87), (0.965, 0.98), (0.945, 0.97), (0.978, 0.96))
]
AT_BIAS = [Judge(0.45, 0.55, kappa) for kappa in (0.7, 0.75, 0.78, 0.8)] + [
    Judge(0.4, 0.5, 0.795),
    Judge(0.65, 0.75, 0.72),
    Judge(0.6, 0.7, 0.77),
    Judge(0.8, 0.7, 0.7),
    Judge(0.8, 0.9, 0.612),
]

Sizes = Callable[[np.ndarray, np.ndarray, float], np.ndarray]
"""The next wave's size, from z, the labels so far and the horizon."""


def beyond_the_plan(z, n, horizon):
    """The plan's waves, and where it stops, a quarter more at a time to twice its budget."""
    size = planning.next_wave(z, n, horizon)
    return np.where(size > 0, size, n // 4) * (n < 2 * planning.budget(horizon))


def every(size: int) -> Sizes:
    return lambda z, n, horizon: size * (n < 2 * planning.budget(horizon))


def look(pool, counts, needed):
    """What `validate` finds: z for κ and for each side of the bias, given the z that admits and rejects."""
    design, tails = tabulated(pool, counts), ndtr(-needed)
    kappa, bias = design.bounds([agreement.kappa(design.table), agreement.bias(design.table, 1)], tails)
    limits = ((kappa, 0.6, 1), (bias, -0.1, 1), (bias, 0.1, -1))
    either = np.array([side * planning.above(limit, *one, tails) for one, limit, side in limits])
    return np.where(either[:, 0] > 0, either[:, 0], either[:, 1])


def rough_look(pool, counts, needed):
    """`look` where a decision is near. Elsewhere, for speed, the closed form of the same bounds."""
    (w0, w1), n, k = pool / pool.sum(), counts.sum(2), counts[..., 1]
    slopes = np.array(
        [[-2 * w1 * w0 - 0.6 * (w0 - w1) * w0, 2 * w0 * w1 - 0.6 * (w0 - w1) * w1], [w0, w1], [-w0, -w1]]
    )
    inside = (slopes @ (k / n).T) + np.array([[-0.6 * w1], [0.1 - w1], [0.1 + w1]])
    level = np.where(inside.min(0) > 0, *needed)
    down, up = (
        np.maximum(x / n - betaincinv(x + 0.5, n - x + 0.5, ndtr(-level)[:, None]), 0) for x in (k, n - k)
    )
    margins = slopes[:, None] * np.where(slopes[:, None] * inside[..., None] > 0, down, up)
    z = level * inside / np.sqrt((margins**2).sum(2) + 1e-12)
    if (near := np.abs(z.min(0)) > 0.93 * level).any():
        z[:, near] = look(pool, counts[near], needed[:, near])
    return z


def simulate(
    judge: Judge, runs: int, sizes: Sizes | None = None, *, wave: int = 0, tried: int = 1, see=look
) -> Runs:
    """Labels come from the process behind the pool, which varies more than a finite pool.

    With `wave`, the `sizes` are those of the looks, and most of them fall in the middle of a wave.
    """
    rng, pool = np.random.default_rng(0), np.rint(ITEMS * judge.table.sum(1))
    positive = np.clip(judge.table[:, 1] / judge.table.sum(1), 0, 1)
    horizon = planning.horizon(pool / ITEMS)
    done = Runs(np.zeros(runs), np.zeros(runs), np.zeros(runs, bool), np.zeros(runs, bool))
    going, counts = np.arange(runs), np.zeros((runs, 2, 2))
    z, settled = np.full(runs, np.nan), np.zeros(runs, bool)
    while True:
        before = done.labels[going]
        size = sizes(z, before, horizon) if sizes else planning.next_wave(z, before, horizon, tried)
        on = (size > 0) & ~(done.admitted | done.rejected)[going]
        going, counts, before, size, settled = going[on], counts[on], before[on], size[on], settled[on]
        if not len(going):
            return done
        by_stratum, held = counts[:, :, None] * np.eye(2)[..., None], counts.sum(2)
        aims = (allocation.neyman(np.diag(pool), by_stratum, BINARY, aim) for aim in (None, 0.6))
        weights, start = np.where(settled[:, None], *aims), rng.random(len(going))
        drawn = allocation.apportion(size, weights, held, pool - held, np.arange(2), start)
        passes = rng.binomial(drawn, positive)
        counts += np.stack([drawn - passes, passes], -1)
        done.labels[going] += size
        done.waves[going] += 1
        times = (before + size) / horizon, before / horizon
        needed = np.array([ADMIT.threshold(*times, tried), REJECT.threshold(*times)])
        if wave:
            end = -((n := int(before[0] + size[0])) // -wave) * wave
            needed[:] = -ndtri(levels(InterimAnalysis(n, end, end - wave, horizon), tried))[:, None]
        each = see(pool, counts, needed)
        z, settled = each.min(0), each[0] >= needed[0]
        done.admitted[going], done.rejected[going] = z >= needed[0], -z > needed[1]


def pool_of(table: np.ndarray, items: int = ITEMS) -> tuple[pd.DataFrame, np.ndarray]:
    """A frame of verdicts with the shares of a [verdict, label] table, and what people would say."""
    verdict, label = np.divmod(
        np.repeat(np.arange(table.size), np.rint(items * table.ravel()).astype(int)), len(table)
    )
    return pd.DataFrame({"judge": verdict}), label


def loop(
    frame: pd.DataFrame, truth: np.ndarray, seed: int, waves: int = 1000, n: int | None = None, **options
):
    """The public loop, as a user runs it, to its end or for some waves. It returns the labelled frame."""
    for wave in range(1, waves + 1):
        frame = judgekit.sample(frame, n=n, seed=seed, **options)
        if not (frame["jk_wave"] == wave).any():
            break
        frame["human"] = np.where(frame["jk_wave"] > 0, truth, np.nan)
    return frame


def publicly(frame: pd.DataFrame, truth: np.ndarray, runs: int, **options) -> Runs:
    ends = [
        judgekit.validate(loop(frame, truth, seed, **options), **options).judges[0] for seed in range(runs)
    ]
    rows = [(one.labels, one.waves, one.decision == "admitted", one.decision == "rejected") for one in ends]
    return Runs(*map(np.array, zip(*rows, strict=True)))


def mean(values: np.ndarray, form: str = ".1f") -> str:
    """With its Monte Carlo standard error."""
    return f"{values.mean():{form}} ± {values.std() / len(values) ** 0.5:{form}}"


def show(name: object, runs: Runs) -> None:
    print(
        f"{name!s:48} labels {mean(runs.labels)}  waves {runs.waves.mean():.1f}  "
        f"admitted {mean(runs.admitted, '.2%')}  rejected {mean(runs.rejected, '.2%')}",
        flush=True,
    )


def _against_uniform(run: Callable[[Judge], Runs]) -> None:
    found = {rate: run(Judge(rate, rate, 0.8)) for rate in UNIFORM}
    for rate, runs in found.items():
        show(Judge(rate, rate, 0.8), runs)
    ratios = np.array([UNIFORM[rate] / runs.labels.mean() for rate, runs in found.items()])
    print(f"fewer than the uniform sample: {ratios.round(2)}, geometric mean {ratios.prod() ** (1 / 3):.2f}")


def saving(runs: int = 10_000) -> None:
    _against_uniform(lambda judge: simulate(judge, runs))
    show(POOR, simulate(POOR, runs))
    print("Going on where the plan stops:")
    _against_uniform(lambda judge: simulate(judge, runs, beyond_the_plan))
    for judge in (Judge(rate, rate, kappa) for kappa in (0.9, 0.75, 0.7, 0.6, 0.5, 0.4) for rate in UNIFORM):
        show(judge, simulate(judge, runs // 5))


def errors(runs: int = 10_000) -> None:
    run = partial(simulate, see=rough_look)
    for judge in AT_KAPPA + AT_BIAS:
        show(f"{judge}, past the plan", run(judge, runs, beyond_the_plan))
    for judge in (AT_KAPPA[0], AT_KAPPA[6], AT_BIAS[4]):
        show(f"{judge}, waves of 25", run(judge, runs // 2, every(25)))
        show(f"{judge}, waves of 200", run(judge, runs, every(200)))
        show(f"{judge}, every 20 of 100", run(judge, runs // 2, every(20), wave=100))
        each = run(judge, 48 * (runs // 10), tried=48).admitted
        print(
            f"{judge}: the best of 48 is admitted in {mean(each.reshape(-1, 48).any(1), '.2%')}", flush=True
        )


def public(runs: int = 1000) -> None:
    def run(judge: Judge) -> Runs:
        return publicly(*pool_of(judge.table), runs, positive=1, labels=[0, 1])

    _against_uniform(run)
    for judge in (POOR, AT_KAPPA[3], AT_BIAS[1]):
        show(judge, run(judge))


def scales(runs: int = 500) -> None:
    """Judges at a limit on the other scales and designs, through the public loop."""
    three = np.array([0.6, 0.3, 0.1])
    show("three classes, κ 0.6", publicly(*pool_of(three[:, None] * allocation.reference(three, 0.6)), runs))
    # Five even grades have a variance of 2, so a mean squared error of 1.6 is a quadratic κ of 0.6.
    gaps = np.abs(np.subtract.outer(np.arange(5), np.arange(5)))
    grades = np.where(gaps > 0, np.array([0, 3, 2, 0.5, 0])[gaps], 0)
    grades *= 1.6 / (grades * gaps**2).sum()
    grades += np.diag(0.2 - grades.sum(1))
    show("five grades, κ 0.6", publicly(*pool_of(grades), runs, scale="ordinal", labels=range(5)))
    pieces = pd.DataFrame(index=range(ITEMS)), (np.arange(ITEMS) % 5 > 0) * 1
    show("80% accepted", publicly(*pieces, runs, scale="acceptance", positive=1, labels=[0, 1]))
    frame, truth = pool_of(AT_KAPPA[3].table)
    wrong = frame["judge"] != truth
    frame["topic"] = np.random.default_rng(0).integers(0, np.where(wrong, 8, 20))
    show("20 uneven strata, κ 0.6", publicly(frame, truth, runs, strata="topic", positive=1, labels=[0, 1]))
    frame["session"] = np.argsort(np.argsort(wrong + np.random.default_rng(0).normal(size=len(truth)))) // 100
    show("200 groups, κ 0.6", publicly(frame, truth, runs, group="session", positive=1, labels=[0, 1]))
    frame["hint"] = 2.0 * truth + np.random.default_rng(0).normal(size=len(truth))
    show("a signal, κ 0.6", publicly(frame, truth, runs, signal="hint", positive=1, labels=[0, 1]))


def forecasts(runs: int = 100) -> None:
    """What `plan` foresees, beside what happens."""
    options = {"positive": 1, "labels": [0, 1]}
    for rate in UNIFORM:
        frame, truth = pool_of(Judge(rate, rate, 0.8).table)
        foreseen = judgekit.plan(frame, width=0.05, **options).forecasts
        for kappa, one in zip((0.9, 0.8, 0.7, 0.3), foreseen, strict=True):
            name = f"rate {rate}, κ {kappa}: foresees {one.labels}, {one.admitted:.0%} admitted"
            show(name, simulate(Judge(rate, rate, kappa), 20 * runs))
        labelled = (
            loop(frame, truth, seed, 1, foreseen[1].labels_for_width, **options) for seed in range(runs)
        )
        widths = [(one := judgekit.estimate(frame, **options)).high - one.low for frame in labelled]
        print(f"rate {rate}: the labels for a width of 0.05 give {mean(np.array(widths), '.4f')}")
        pairs = []
        for seed in range(runs):
            part = compact(loop(frame, truth, seed, 2, **options), ["judge"])
            plan = judgekit.plan(part, **options)
            if plan.next_wave:
                more = loop(frame, truth, seed, **options)["human"].count() - plan.labelled
                one = plan.forecasts[0]
                pairs.append((one.labels, more, one.low <= more <= one.high))
        said, took, inside = np.array(pairs).T
        print(
            f"  after two waves: foresees {said.mean():.0f}, takes {mean(took)}, in range {inside.mean():.0%}"
        )


def signal(runs: int = 200) -> None:
    """The rate's interval after five waves of 60, with a score that finds errors, and with noise."""
    rng, options = np.random.default_rng(0), {"positive": 1, "labels": [0, 1]}
    frame, truth = pool_of(Judge(0.5, 0.5, 0.7).table, 10_000)
    frame["noise"] = rng.normal(size=len(truth))
    frame["hint"] = 2.0 * truth + rng.normal(size=len(truth))
    for steer, use in ((None, None), ("noise", "noise"), (None, "hint"), ("hint", "hint")):
        labelled = (loop(frame, truth, seed, 5, 60, signal=steer, **options) for seed in range(runs))
        found = [judgekit.estimate(one, signal=use, **options) for one in labelled]
        low, high = np.array([(one.low, one.high) for one in found]).T
        covered = (low <= truth.mean()) & (truth.mean() <= high)
        print(f"draw {steer}, estimate {use}: width {mean(high - low, '.4f')}, covers {covered.mean():.1%}")


if __name__ == "__main__":
    parts = {one.__name__: one for one in (saving, errors, public, scales, forecasts, signal)}
    for name in sys.argv[1:2] or parts:
        parts[name](*map(int, sys.argv[2:]))
