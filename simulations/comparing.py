"""Simulated systems that answer the same prompts, and the loop of waves that compares them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import ndtri

import judgekit
from judgekit.analysis.results import Ranking

_POPULATION = 200_000


@dataclass(frozen=True)
class Population:
    """Prompts, by rows; systems, by columns. The systems' rates are the truth about new prompts."""

    labels: np.ndarray
    verdicts: np.ndarray
    identical: np.ndarray
    chances: np.ndarray | None = None
    """Of each prompt, if they are not equally likely."""

    @property
    def rates(self) -> np.ndarray:
        return np.average(self.labels, 0, self.chances)

    def pool(self, prompts: int, rng: np.random.Generator, *, exact: bool = False) -> pd.DataFrame:
        """Draw a table with the column `truth`. If `exact`, its first difference is the population's."""
        chances = np.full(len(self.labels), 1 / len(self.labels)) if self.chances is None else self.chances
        if exact:
            lead = self.labels[:, 0] - self.labels[:, 1]
            behind = round(prompts * chances[lead < 0].sum())
            ahead = behind + round(prompts * (chances @ lead))
            parts = [(lead < 0, behind), (lead > 0, ahead), (lead == 0, prompts - ahead - behind)]
            rows = [rng.choice(len(lead), n, p=chances * part / (chances @ part)) for part, n in parts]
            taken = rng.permutation(np.concatenate(rows))
        else:
            taken = rng.choice(len(chances), prompts, p=self.chances)
        systems = self.labels.shape[1]
        system, prompt = np.divmod(np.arange(systems * prompts), prompts)
        return pd.DataFrame(
            {
                "prompt": prompt,
                "system": np.array([*"ABCDEFGH"])[system],
                "output": prompt * systems + system * ~self.identical[taken][prompt],
                "judge": self.verdicts[taken].T.ravel(),
                "truth": self.labels[taken].T.ravel(),
            }
        )


@cache
def simulated(
    rates: tuple[float, ...],
    kappa: float,
    *,
    identical: float = 0.0,
    flattery: float = 0.05,
    correlation: float = 0.55,
) -> Population:
    """Make systems of these rates, of which the judge flatters the last. Some answers copy the first's.

    A prompt's difficulty and the judge's misreading of it are shared, at latent correlations like DevAI's.
    """
    rng, systems = np.random.default_rng(0), len(rates)
    quality, noise = (
        np.sqrt(shared) * rng.standard_normal((_POPULATION, 1))
        + np.sqrt(1 - shared) * rng.standard_normal((_POPULATION, systems))
        for shared in (correlation, 0.5)
    )
    same = np.arange(_POPULATION) < identical * _POPULATION

    def passed(scores: np.ndarray, shares: np.ndarray) -> np.ndarray:
        found = np.zeros(scores.shape, np.int8)
        for part in (same, ~same):
            found[part] = (-scores[part]).argsort(0).argsort(0) < np.round(shares * part.sum())
        return np.where(same[:, None], found[:, :1], found)

    def excess(spread: float) -> float:
        cut = ndtri(1 - rates[0])
        label, verdict = quality[:, 0] > cut, quality[:, 0] + spread * noise[:, 0] > cut * np.hypot(1, spread)
        return 1 - np.mean(label != verdict) / (2 * rates[0] * (1 - rates[0])) - kappa

    shares = rates[0] + (np.array(rates) - rates[0]) / (1 - identical)
    flattered = np.minimum(shares + flattery / (1 - identical) * (np.arange(systems) == systems - 1), 0.995)
    verdicts = passed(quality + brentq(excess, 0.01, 200, xtol=1e-3) * noise, flattered)
    return Population(passed(quality, shares), verdicts, same)


def tilted(labels: np.ndarray, verdicts: np.ndarray, difference: float) -> Population:
    """Reweight two real systems' prompts by exponential tilting, so that the first leads by `difference`."""
    lead = labels[:, 0] - labels[:, 1]

    def chances(tilt: float) -> np.ndarray:
        return np.exp(tilt * lead) / np.exp(tilt * lead).sum()

    tilt = brentq(lambda one: chances(one) @ lead - difference, -5, 5)
    return Population(labels, verdicts, np.zeros(len(lead), bool), chances(tilt))


def labelled(frame: pd.DataFrame) -> pd.DataFrame:
    """Give each drawn row its true label."""
    return frame.assign(human=frame["truth"].where(frame["jk_wave"].notna(), frame["human"]).astype(float))


def in_waves(pool: pd.DataFrame, seed: int, known: Sequence[str] = (), **question: Any) -> pd.DataFrame:
    """Draw and label waves until none is due. The `known` systems are labelled beforehand."""
    frame = pool.assign(human=pool["truth"].where(pool["system"].isin(known)))
    drawn = -1
    while True:
        frame = judgekit.sample(frame, compare="system", pair="prompt", positive=1, seed=seed, **question)
        if frame["jk_wave"].count() == drawn:
            return frame
        frame, drawn = labelled(frame), frame["jk_wave"].count()


def covered(result: Ranking, rates: np.ndarray) -> tuple[bool, bool, bool]:
    """Tell whether the intervals hold all the true differences, all the ranks, and all the rates."""
    gaps = (rates[:, None] - rates).round(4)
    terms = [term for term in result.terms if term.statistic == "difference"]
    between = zip(terms, combinations(range(len(rates)), 2), strict=True)
    ranks = zip(result.systems, 1 + (gaps < 0).sum(1), len(rates) - (gaps > 0).sum(1), strict=True)
    return (
        all(term.low <= gaps[pair] <= term.high for term, pair in between),
        all(one.rank_low <= best and worst <= one.rank_high for one, best, worst in ranks),
        all(one.low <= rate <= one.high for one, rate in zip(result.systems, rates, strict=True)),
    )
