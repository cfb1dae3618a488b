"""Simulated judges whose true κ and bias are known, and the sample → validate loop run on them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import betaincinv, ndtr, ndtri

import judgekit
from judgekit.stats import agreement, allocation, planning
from judgekit.stats.agreement import Scale
from judgekit.stats.designs import tabulated
from judgekit.stats.forecast import Runs
from judgekit.stats.spending import ADMIT, ADMIT_BIAS, REJECT, InterimAnalysis, levels

ITEMS = 20_000
UNIFORM = {0.5: 164, 0.9: 382, 0.97: 1206}  # labels in the fixed uniform sample with 90% power at κ 0.8
BINARY = Scale(np.arange(2.0))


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
    """The plan's waves, and where it stops, a quarter more at a time to 100 horizons."""
    size = planning.next_wave(z, n, horizon)
    return np.where(size > 0, size, n // 4) * (n < 100 * horizon)


def every(size: int) -> Sizes:
    return lambda z, n, horizon: size * (n < 100 * horizon)


def look(pool, counts, needed):
    """What `validate` finds: z for κ and for each side of the bias, given the z of each of `Levels`."""
    design, tails = tabulated(pool, counts), ndtr(-needed)
    kappa, bias = design.bounds([agreement.kappa(design.table), agreement.bias(design.table, 1)], tails)
    limits = ((kappa, 0.6, 1), (bias, -0.1, 1), (bias, 0.1, -1))
    either = np.array([side * planning.above(limit, *one, tails) for one, limit, side in limits])
    return np.where(either[:, 0] > 0, either[[0, 1, 2], [0, 2, 2]], either[:, 1])


def rough_look(pool, counts, needed):
    """`look` where a decision is near. Elsewhere, for speed, the closed form of the same bounds."""
    (w0, w1), n, k = pool / pool.sum(), counts.sum(2), counts[..., 1]
    slopes = np.array(
        [[-2 * w1 * w0 - 0.6 * (w0 - w1) * w0, 2 * w0 * w1 - 0.6 * (w0 - w1) * w1], [w0, w1], [-w0, -w1]]
    )
    inside = (slopes @ (k / n).T) + np.array([[-0.6 * w1], [0.1 - w1], [0.1 + w1]])
    level = np.where(inside.min(0) > 0, needed[0], needed[1])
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
        needed = np.array(
            [ADMIT.threshold(*times, tried), REJECT.threshold(*times), ADMIT_BIAS.threshold(*times, tried)]
        )
        if wave:
            end = -((n := int(before[0] + size[0])) // -wave) * wave
            needed[:] = -ndtri(levels(InterimAnalysis(n, end, end - wave, horizon), tried))[:, None]
        each = see(pool, counts, needed)
        z, settled = each.min(0), each[0] >= needed[0]
        done.admitted[going], done.rejected[going] = (each >= needed[[0, 2, 2]]).all(0), -z > needed[1]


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
