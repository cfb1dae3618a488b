"""Simulated pools whose truth is known, and how often the 95% intervals cover it under each design."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.stats import binom
from sklearn.metrics import cohen_kappa_score

from judgekit.stats import agreement, designs, selected, spending
from judgekit.stats.agreement import Scale
from judgekit.stats.designs import Rows, WeightedSample

POOL = 20_000
RATES = (0.5, 0.7, 0.8, 0.9, 0.97)
JUDGES = [
    (0.7, 0.6),
    (0.8, 0.8),
    (0.95, 0.6),
    (0.75, 0.95),
    (0.92, 0.9),
    (0.98, 0.75),
    (0.97, 0.95),
    (0.99, 0.98),
]
BINARY = Scale(np.arange(2.0))

Case = tuple[str, np.ndarray]  # a name, and the coverage of κ, bias and the rate (or mean)


def binary(rate: float, sensitivity: float, specificity: float) -> np.ndarray:
    """The shares of a pool, by verdict and label."""
    return np.array([[specificity, 1 - sensitivity], [1 - specificity, sensitivity]]) * [1 - rate, rate]


def with_kappa(rate: float, kappa: float, bias: float = 0.0) -> np.ndarray:
    judge = rate + bias
    both = rate * judge + kappa * (rate + judge - 2 * rate * judge) / 2
    return np.array([[1 - rate - judge + both, rate - both], [judge - both, both]])


def truth(shares: np.ndarray, scale: Scale) -> np.ndarray:
    """κ by scikit-learn; the bias; and the rate of the last label, or the mean."""
    verdict, label = np.indices(shares.shape).reshape(2, -1)
    weights = "quadratic" if scale.ordered else None
    kappa = cohen_kappa_score(label, verdict, sample_weight=shares.ravel(), weights=weights)
    points = scale.values if scale.ordered else (scale.values == scale.values[-1]) * 1.0
    return np.array(
        [kappa, (shares.sum(1) - shares.sum(0)) @ points / np.ptp(points), shares.sum(0) @ points]
    )


def covers(design: WeightedSample, true: np.ndarray) -> np.ndarray:
    table, last = design.table, len(design.table.scale.values) - 1
    if table.scale.ordered:
        ratios = [agreement.kappa(table), agreement.shift(table), agreement.mean(table)]
    else:
        ratios = [agreement.kappa(table), agreement.bias(table, last), agreement.rate(table, last)]
    # An undefined interval claims nothing, and admits nobody.
    return np.array(
        [
            ~((b.low[0] > one + 1e-9) | (b.high[0] < one - 1e-9))
            for b, one in zip(design.bounds(ratios), true, strict=True)
        ]
    )


def allocate(shares: np.ndarray, n: int, least: int = 5) -> np.ndarray:
    """Labels in proportion to the square root of each stratum's share."""
    want = np.maximum(n * np.sqrt(shares) / np.sqrt(shares).sum(), least) * (shares > 0)
    return (
        np.diff(np.rint(want.ravel().cumsum() * n / want.sum()), prepend=0).astype(int).reshape(shares.shape)
    )


def every_sample(shares: np.ndarray, n: int) -> tuple[WeightedSample, np.ndarray]:
    """All but the least likely samples of a binary pool, stratified by verdict, and their probabilities."""
    sizes = shares.sum(1)
    taken = allocate(sizes, n)
    passes = np.indices(taken + 1).reshape(2, -1).T
    chance = binom.pmf(passes, taken, shares[:, 1] / sizes).prod(1)
    passes, chance = passes[chance > 1e-8], chance[chance > 1e-8]
    return designs.tabulated(sizes * POOL, np.stack([taken - passes, passes], -1)), chance / chance.sum()


def sampled(shares: np.ndarray, n: int, rng: np.random.Generator, uniform: bool = False) -> Rows:
    """A new pool from the shares [stratum, verdict, label], and labels on n of its rows."""
    sizes = shares.sum(-1)
    pool = rng.multinomial(POOL, sizes.ravel()).reshape(sizes.shape)
    if uniform:
        taken = rng.multivariate_hypergeometric(pool.ravel(), n).reshape(pool.shape)
    else:
        taken = np.minimum(allocate(pool / POOL, n, 5 if len(shares) == 1 else 2), pool)
    counts = rng.multinomial(taken, (shares + 1e-300) / (shares + 1e-300).sum(-1, keepdims=True))
    stratum, verdict, label = np.repeat(np.indices(shares.shape).reshape(3, -1), counts.ravel(), 1)
    rest = np.nonzero(pool - taken)
    return Rows(
        np.append(label, np.full(len(rest[0]), -1)),
        np.append(verdict, rest[1]),
        np.append(stratum, rest[0]),
        np.append(np.ones(len(label)), (pool - taken)[rest]),
    )


def simulate(shares: np.ndarray, scale: Scale, n: int, runs: int, uniform: bool = False) -> np.ndarray:
    rng, true = np.random.default_rng(0), truth(shares.sum(0), scale)
    if len(shares) == 1 and not scale.ordered:
        # These designs can be figured all at once, so they get more runs.
        sizes = shares[0].sum(1)
        given = (shares[0] + 1e-300) / (shares[0] + 1e-300).sum(1, keepdims=True)
        counts = rng.multinomial(allocate(sizes, n), given, (4 * runs, len(sizes)))
        return covers(designs.tabulated(rng.multinomial(POOL, sizes, 4 * runs), counts), true).mean(1)
    return np.mean(
        [covers(designs.stratified(sampled(shares, n, rng, uniform), scale), true) for _ in range(runs)], 0
    )


def grid(n: int, runs: int) -> Iterator[Case]:
    """Forty binary pools, sampled by verdict. Exact: every sample is enumerated."""
    for rate in RATES:
        for judge in JUDGES:
            shares = binary(rate, *judge)
            design, chance = every_sample(shares, n)
            yield f"rate {rate}, judge {judge}", covers(design, truth(shares, BINARY)) @ chance


def uniform(n: int, runs: int, pool: int = POOL) -> Iterator[Case]:
    """The same pools, sampled uniformly."""
    rng = np.random.default_rng(0)
    for rate in RATES:
        for judge in JUDGES:
            shares = binary(rate, *judge)
            counts = rng.multinomial(n, shares.ravel(), 4 * runs).reshape(-1, 2, 2)
            sizes = counts.sum(-1) + rng.multinomial(max(pool - n, 0), shares.sum(1), 4 * runs)
            yield (
                f"rate {rate}, judge {judge}",
                covers(designs.tabulated(sizes, counts), truth(shares, BINARY)).mean(1),
            )


def whole(n: int, runs: int) -> Iterator[Case]:
    """The same pools, as a table that is labelled in full."""
    return uniform(n, runs, pool=0)


def strata(n: int, runs: int) -> Iterator[Case]:
    """Ten topics that differ in size and rate, by two verdicts."""
    sizes = np.linspace(1, 3, 10) / 20
    for rate in (0.5, 0.8, 0.97):
        for judge in ((0.8, 0.8), (0.92, 0.9), (0.98, 0.75)):
            rates = 1 - (1 - rate) * np.tile([0.5, 1.5], 5)
            shares = np.array([size * binary(one, *judge) for size, one in zip(sizes, rates, strict=True)])
            yield f"rate {rate}, judge {judge}", simulate(shares, BINARY, n, runs)


def classes(n: int, runs: int) -> Iterator[Case]:
    """Three classes."""
    for rates in ((1 / 3, 1 / 3, 1 / 3), (0.1, 0.45, 0.45), (0.05, 0.15, 0.8), (0.6, 0.3, 0.1)):
        for right in (0.6, 0.8, 0.93):
            shares = (np.eye(3) * right + (1 - np.eye(3)) * (1 - right) / 2) * rates
            yield (
                f"rates {np.round(rates, 2)}, right {right}",
                simulate(shares[None], Scale(np.arange(3.0)), n, runs),
            )


def graded(rates: np.ndarray, noise: float, lenience: float) -> np.ndarray:
    grades = np.arange(len(rates))
    verdicts = np.exp(-(((grades[:, None] - grades - lenience) / noise) ** 2) / 2)
    return verdicts / verdicts.sum(0) * rates / rates.sum()


def ordinal(n: int, runs: int) -> Iterator[Case]:
    """Five grades."""
    for rates in ((1, 1, 1, 1, 1), (1, 2, 4, 2, 1), (1, 1, 3, 7, 8)):
        for noise, lenience in ((0.5, 0), (0.8, 0.3), (1.2, 0), (2, 0.5)):
            shares = graded(np.array(rates, float), noise, lenience)
            yield (
                f"rates {rates}, noise {noise}",
                simulate(shares[None], Scale(np.arange(5.0), ordered=True, ranked=True), n, runs),
            )


def interval(n: int, runs: int) -> Iterator[Case]:
    """Scores from 0 to 100, sampled uniformly."""
    scores = np.arange(101.0)
    for centre in (50, 80):
        for noise in (5, 15):
            shares = graded(np.exp(-(((scores - centre) / 20) ** 2) / 2), noise, 3)
            yield (
                f"centre {centre}, noise {noise}",
                simulate(shares[None], Scale(scores, ordered=True), n, runs, uniform=True),
            )


def clusters(n: int, runs: int) -> Iterator[Case]:
    """Groups of ten, labelled whole, of 500 groups. Labels and errors are correlated within a group."""
    group = np.repeat(np.arange(500), 10)
    for rate, error, correlation in (
        (0.5, 0.09, 0.3),
        (0.5, 0.09, 0.1),
        (0.5, 0.25, 0.3),
        (0.8, 0.05, 0.3),
        (0.8, 0.15, 0.1),
        (0.9, 0.1, 0.3),
    ):
        rng, mass, found = np.random.default_rng(0), 1 / correlation - 1, []
        true = truth(binary(rate, 1 - error, 1 - error), BINARY)
        for _ in range(runs):
            label, wrong = (
                rng.random(len(group)) < rng.beta(p * mass, (1 - p) * mass, 500)[group] for p in (rate, error)
            )
            rows = Rows(np.where(group < n // 10, label, -1), (label ^ wrong) * 1, group=group)
            found.append(covers(designs.stratified(rows, BINARY), true))
        yield f"rate {rate}, error {error}, correlation {correlation}", np.mean(found, 0)


# The rate, the share of errors, their correlation within a group, and the number of groups.
SESSIONS = [
    (0.5, 0.01, 0.3, 60),
    (0.5, 0.03, 0.3, 60),
    (0.5, 0.03, 0.6, 60),
    (0.5, 0.1, 0.3, 60),
    (0.8, 0.05, 0.3, 15),
]
RARE = [(0.99, 0.002, 0.05, 60), (0.99, 0.002, 0.3, 60), (0.99, 0.01, 0.1, 60), (0.97, 0.01, 0.3, 60)]


def sessions(n: int, runs: int, pools=SESSIONS) -> Iterator[Case]:
    """Groups of very unequal sizes, about 25 items on average, from which items are drawn singly."""
    for rate, error, correlation, groups in pools:
        rng, mass, found = np.random.default_rng(0), 1 / correlation - 1, []
        true = truth(binary(rate, 1 - error, 1 - error), BINARY)
        for _ in range(runs):
            group = np.repeat(np.arange(groups), np.ceil(rng.lognormal(2.7, 1, groups)).astype(int))
            label, wrong = (
                rng.random(len(group)) < rng.beta(p * mass, (1 - p) * mass, groups)[group]
                for p in (rate, error)
            )
            rows = Rows(
                np.where(rng.permutation(len(group)) < n, label, -1), (label ^ wrong) * 1, group=group
            )
            found.append(covers(designs.stratified(rows, BINARY), true))
        yield f"rate {rate}, error {error}, correlation {correlation}, {groups} groups", np.mean(found, 0)


def whole_sessions(n: int, runs: int) -> Iterator[Case]:
    """The same with eight times the labels, so that at 200 nearly every item has one."""
    return sessions(8 * n, runs)


def rare_sessions(n: int, runs: int) -> Iterator[Case]:
    """The same where a handful of the items, in a few groups, have the rarer label."""
    return sessions(8 * n, runs, RARE)


def chosen_on_label(n: int, runs: int) -> Iterator[Case]:
    """Half the labels on each human label, and 2,000 unlabelled rows."""
    for rate in (0.5, 0.7, 0.9):
        for judge in ((0.8, 0.8), (0.92, 0.9), (0.95, 0.6)):
            rng, shares, found = np.random.default_rng(0), binary(rate, *judge), []
            true, label = truth(shares, BINARY), np.repeat([0, 1, -1], [n // 2, n // 2, 2000])
            passes = np.append(shares[1] / shares.sum(0), shares[1].sum())[label]
            for _ in range(runs):
                rows = Rows(label, (rng.random(len(label)) < passes) * 1)
                found.append(covers(selected.selected_on_label(rows, BINARY), true))
            yield f"rate {rate}, judge {judge}", np.mean(found, 0)


def admitted(shares: np.ndarray, n: int, tried: int) -> float:
    """The exact chance that one sample, stratified by verdict, admits the judge."""
    design, chance = every_sample(shares, n)
    ratios = [agreement.kappa(design.table), agreement.bias(design.table, 1)]
    kappa, bias = design.bounds(ratios, [spending.levels(None, tried).admit])
    return float(chance @ ((kappa.low[0] >= 0.6) & (bias.low[0] >= -0.1) & (bias.high[0] <= 0.1)))


SECTIONS: dict[str, Callable[[int, int], Iterator[Case]]] = {
    one.__name__: one
    for one in (
        grid,
        uniform,
        whole,
        strata,
        classes,
        ordinal,
        interval,
        clusters,
        sessions,
        whole_sessions,
        rare_sessions,
        chosen_on_label,
    )
}
