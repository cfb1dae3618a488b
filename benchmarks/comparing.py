"""Labels that a paired comparison takes, and how a leaderboard's intervals cover, beside PPI++.

python -m benchmarks.comparing {pairs,boards} [SCENE ...] [--runs N]

It needs `ppi-python` and `truescore`, which are not dependencies of judgekit. All of judgekit's figures come
through `sample` and `compare`, so its waves know no variance. PPI++ gets the size that gives it 80% power.
"""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd
from ppi_py import ppi_mean_ci
from scipy.special import ndtr, ndtri
from truescore.compare import ppi_compare

import judgekit
from benchmarks.coverage import DATA
from simulations.comparing import Population, covered, in_waves, labelled, simulated, tilted

DIFFERENCE, PROMPTS, PEER_RUNS = 0.05, 2000, 1000
LOOKS = np.minimum(np.round(PROMPTS / 1.4 ** np.arange(11, -1, -1)).astype(int), PROMPTS - 10)
POCOCK = 2.7  # one critical z for those twelve looks


def real(name: str) -> tuple[np.ndarray, np.ndarray]:
    """Return a public set's labels and verdicts, with a row for each prompt and a column for each system."""
    table = pd.read_csv(DATA / f"{name}.csv")
    if name == "devai":
        table["group"] = table["item_id"].str.split("/", n=1).str[1]
    system, judge, good = {
        "devai": ("agent", "judge_agent", "satisfied"),
        "realmistake": ("response_model", "judge_gpt_4_0125_preview_p2", "no_error"),
    }[name]
    wide = table.pivot(index="group", columns=system, values=["human", judge])
    wide = wide[wide["human"].notna().all(axis=1)].eq(good).astype(int)
    return wide["human"].to_numpy(), wide[judge].to_numpy()


def real_pair(name: str, systems: list[int], lead: float) -> Population:
    labels, verdicts = real(name)
    return tilted(labels[:, systems], verdicts[:, systems], lead)


def real_board(name: str) -> Population:
    labels, verdicts = real(name)
    return Population(labels, verdicts, np.zeros(len(labels), bool))


def pair(rate: float, kappa: float, **others: float) -> Callable[[float], Population]:
    return lambda lead: simulated((rate, rate - lead), kappa, **others)


# A scene whose name starts with "fresh" was added after the constants were set.
PAIRS = {
    "kappa-0.4": pair(0.7, 0.4),
    "kappa-0.6": pair(0.7, 0.6),
    "kappa-0.8": pair(0.7, 0.8),
    "devai": partial(real_pair, "devai", [0, 2]),
    "fresh-low-rate": pair(0.3, 0.7, flattery=-0.08, correlation=0.7),
    "fresh-high-rate": pair(0.88, 0.5, flattery=0.08, correlation=0.3),
    "half-identical": pair(0.7, 0.6, identical=0.5),
    "baseline-labelled": pair(0.7, 0.6),
}
BOARDS = {
    "spread": partial(simulated, (0.8, 0.75, 0.7, 0.65, 0.6, 0.55), 0.6),
    "tied": partial(simulated, (0.7,) * 6, 0.6),
    "spread-high": partial(simulated, (0.97, 0.946, 0.922, 0.898, 0.874, 0.85), 0.6),
    "tied-high": partial(simulated, (0.9,) * 6, 0.8),
    "fresh-wide": partial(simulated, (0.5, 0.9, 0.7, 0.3, 0.3, 0.1), 0.3, flattery=0.2, correlation=0.2),
    "devai": partial(real_board, "devai"),
}


def pools(population: Population, prompts: int, runs: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    rng = np.random.default_rng(1)
    for taken in rng.choice(len(population.labels), (runs, prompts), p=population.chances):
        yield population.labels[taken] * 1.0, population.verdicts[taken] * 1.0


def ppi_py(labels: np.ndarray, verdicts: np.ndarray, n: int, alpha: float = 0.05) -> np.ndarray:
    label, verdict = labels[:, 0] - labels[:, 1], verdicts[:, 0] - verdicts[:, 1]
    return np.ravel(ppi_mean_ci(label[:n], verdict[:n], verdict[n:], alpha=alpha))


def truescore(labels: np.ndarray, verdicts: np.ndarray, n: int) -> np.ndarray:
    found = ppi_compare(*verdicts.T, *labels[:n].T, np.arange(n))
    return np.array([found.low, found.high])


def fixed_size(population: Population) -> tuple[int, str]:
    """Return the labels that give PPI++ 80% power by its mean standard error, and the power it then has."""
    n, wanted = 600, DIFFERENCE / (ndtri(0.975) + ndtri(0.8))
    for _ in range(5):
        width = np.mean([np.ptp(ppi_py(*pool, n)) for pool in pools(population, PROMPTS, 100)])
        n = min(round(n * (width / 2 / ndtri(0.975) / wanted) ** 2), PROMPTS - 10)
    won = [(ppi_py(*pool, n)[0], truescore(*pool, n)[0]) for pool in pools(population, PROMPTS, PEER_RUNS)]
    return 2 * n, "ppi_py {:.0%}, truescore {:.0%}".format(*np.mean(np.array(won) > 0, 0))


def sequential(population: Population) -> tuple[float, str]:
    """Return the mean labels of sequential PPI++, if it ends where 80% of its runs have named the winner."""
    won = [
        [ppi_py(*pool, n, 2 * ndtr(-POCOCK))[0] > 0 for n in LOOKS]
        for pool in pools(population, PROMPTS, PEER_RUNS // 2)
    ]
    won = np.maximum.accumulate(won, axis=1)
    most = np.interp(0.8, won.mean(0), 2 * LOOKS)
    labels = np.minimum(np.where(won.any(1), 2 * LOOKS[won.argmax(1)], most), most)
    return labels.mean(), f"sequential; 80% end by {most:.0f}"


def waves(population: Population, runs: int, known: list[str], fixed_set: bool) -> pd.DataFrame:
    """Return a row for each run: its new labels, and the interval at which it stopped."""
    found, outputs = [], "output" if population.identical.any() else "none"
    for seed in range(runs):
        pool = population.pool(PROMPTS, np.random.default_rng([seed, 1, fixed_set]), exact=fixed_set)
        frame = in_waves(pool, seed, known, difference=DIFFERENCE, fixed_set=fixed_set, outputs=outputs)
        term = judgekit.compare(frame).terms[0]
        found.append((frame["jk_wave"].count(), term.low, term.high))
    return pd.DataFrame(found, columns=["labels", "low", "high"])


def pairs(name: str, runs: int) -> None:
    ahead, equal = PAIRS[name](DIFFERENCE), PAIRS[name](0.0)
    known, saves = ["A"] * (name == "baseline-labelled"), name in ("half-identical", "baseline-labelled")
    size, remark = sequential(ahead) if saves else fixed_size(ahead)
    print(f"{name}: PPI++ {size:.0f} labels ({remark})")
    for fixed_set in (False,) if saves else (False, True):
        found, null = waves(ahead, runs, known, fixed_set), waves(equal, runs // 2, known, fixed_set)
        labels, holds = found["labels"], (found["low"] <= DIFFERENCE) & (found["high"] >= DIFFERENCE)
        print(
            f"  {'these' if fixed_set else 'new'} prompts: {labels.mean():.0f} ± {labels.sem():.0f} labels, "
            f"{size / labels.mean():.2f}× fewer, and 80% end by {labels.quantile(0.8):.0f}; "
            f"power {(found['low'] > 0).mean():.1%}, covers {holds.mean():.1%}; false winners "
            f"{(null['low'] > 0).sum()} and {(null['high'] < 0).sum()} of {len(null)}",
            flush=True,
        )


def boards(name: str, runs: int) -> None:
    population = BOARDS[name]()
    rates = population.rates
    both = [[*one] for one in combinations(range(len(rates)), 2)]
    for n in (100, 300):
        ours = []
        for seed in range(runs):
            pool = population.pool(1000, np.random.default_rng([seed, n])).assign(human=np.nan)
            frame = judgekit.sample(pool, n=n, seed=seed, compare="system", pair="prompt", outputs="none")
            ours.append(covered(judgekit.compare(labelled(frame)), rates))
        theirs = [
            all(
                np.searchsorted(
                    ppi_py(labels[:, two], verdicts[:, two], round(n / len(rates)), 0.05 / len(both)),
                    rates[two[0]] - rates[two[1]],
                )
                == 1
                for two in both
            )
            for labels, verdicts in pools(population, 1000, runs)
        ]
        differences, ranks, means = np.mean(ours, 0)
        print(
            f"{name}, {n} labels: all differences {differences:.1%}, all ranks {ranks:.1%}, all rates "
            f"{means:.1%}; PPI++ with Bonferroni {np.mean(theirs):.1%}",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["pairs", "boards"])
    parser.add_argument("scenes", nargs="*")
    parser.add_argument("--runs", type=int, default=160)
    given = parser.parse_args()
    run, scenes = (pairs, PAIRS) if given.part == "pairs" else (boards, BOARDS)
    for scene in given.scenes or scenes:
        run(scene, given.runs)
