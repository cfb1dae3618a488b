"""The sequential test: the nominal level of each interim analysis, which allows for repeated looks.

At a limit of the policy, the score z·√t is a Brownian motion in the information time t = labels / horizon. A
mixture of likelihood ratios against that null hypothesis is a martingale, so by Ville's inequality it ever
reaches 1/α with probability α at most. This is the mixture sequential probability ratio test (mSPRT: Robbins
1970), and it is anytime-valid. The mixture's weights do the job of an alpha spending function (Lan and DeMets
1983), without a last look being fixed.

Looks that are a wave apart miss the crossings between them, so the boundary is lowered by a multiple of the
square root of the last wave's size (the overshoot correction: Siegmund 1985). Admission and rejection are two
one-sided tests, each with its own α.

A pool that is drawn to its last item has no later look to keep α for, so its last look spends nearly all that
the earlier ones left, which numerical integration finds (Armitage, McPherson and Rowe 1969). The rest is a
reserve, at which the test goes on if the pool grows.

The test stops on the samples that flatter the judge, so a plain 95% interval covers too seldom among the runs
that are admitted. The intervals that are reported after waves are therefore repeated confidence intervals
(Jennison and Turnbull 1989), at the level that passes a bias.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from judgekit.stats.engine import TAIL, Values

# Set by `benchmarks.labels`. Siegmund's 0.583 holds only for waves whose size does not depend on the labels.
_OVERSHOOT = 0.4
_CURTAIL = 2.3  # standard deviations by which a wave's open labels would have to go wrong to undo a decision
_MID_WAVE = 0.01  # the share of α kept for evidence that is overwhelming long before a wave ends
RESERVE = 1 / 3  # the factor on α for the looks after a pool's end, if it grows
_LOG_TIMES = np.linspace(-7, 12, 191)  # the logarithms of the information times at which z is tabulated
_GRID = np.linspace(-4, 5, 301)  # the values of z over which a last look integrates
# Only the luckiest samples are admitted early, so until the first of these information times a reported
# interval reaches at least the first z, which falls to the second. Set by `benchmarks.admission`.
_EARLY_TIMES, _EARLY_Z = (5, 9), (3.0, 2.6)
_SETTLED = 0.25  # under this share of the labels, the earlier waves' part in the selection fades
_BEYOND_DOUBT = (1.4, 1.7)  # and it fades between these clearances


class Boundary(NamedTuple):
    """A stopping boundary, given by the mixture's alternatives (`drifts`) and their prior `weights`.

    A small drift is a judge near the limit, so weight on it spends α late.
    """

    drifts: tuple[float, ...]
    weights: tuple[float, ...]
    spent: float
    """The share of α that the Gaussian model may use. The rest covers counts that are small or skewed."""
    at_end: float = 1.0
    """The share of that which is used by a pool's end, since a small pool has the smallest counts."""

    def threshold(self, now: ArrayLike, before: ArrayLike, tried: float = 1) -> Values:
        """Return the critical z at the end of a wave, from the information times of its end and its start.

        α is Bonferroni-corrected for the number of judges `tried`.
        """
        now, before = np.broadcast_arrays(np.asarray(now, float), np.asarray(before, float))
        error = self.spent * TAIL / tried
        z = self.continuous(now, error) - _OVERSHOOT * np.sqrt(1 - before / now)
        return z if before.all() else np.where(before > 0, z, self._first(now, error, z))

    def interpolated(self, now: ArrayLike, before: ArrayLike, tried: float = 1) -> Values:
        """Return `threshold` from a table, which is quick enough for the many runs of a forecast."""
        (continuous, first), at = _tabulated(self, tried), np.log(now)
        z = np.interp(at, _LOG_TIMES, continuous) - _OVERSHOOT * np.sqrt(1 - np.divide(before, now))
        return np.asarray(z if np.all(before) else np.where(before, z, np.interp(at, _LOG_TIMES, first)))

    def last(self, times: Sequence[float], tried: int = 1) -> float:
        """Return the critical z of the look that ends a pool, from the information times of all its looks.

        The chance of crossing at any of them, and the reserve's share of what the mixture could still spend
        on the paths that do not, add up to α.
        """
        error, score, mass = self.at_end * self.spent * TAIL / tried, np.zeros(1), np.ones(1)
        for before, now in pairwise([0, *times]):
            step = np.subtract.outer(_GRID * np.sqrt(now), score) ** 2 / (2 * (now - before))
            kernel = np.exp(step.min(0) - step)
            score, mass = _GRID * np.sqrt(now), kernel @ (mass / kernel.sum(0))
            critical = float(self.threshold(now, before, tried))
            if now < times[-1]:
                mass *= np.clip((critical - _GRID) / (_GRID[1] - _GRID[0]) + 0.5, 0, 1)
        drifts = np.array(self.drifts)
        mixture = np.exp(np.outer(score, drifts) - drifts**2 * times[-1] / 2) @ np.array(self.weights)
        kept = mass * (1 - np.minimum(RESERVE * error * mixture, 1))
        return min(float(np.interp(1 - error, kept.cumsum() - kept / 2, _GRID)), critical)

    def continuous(self, now: Values, error: float) -> Values:
        """Return the critical z under continuous monitoring, at which the mixture reaches 1 / error.

        The mixture's logarithm is convex in z, so Newton's method converges.
        """
        reach = np.sqrt(now)[..., None] * self.drifts
        offset = np.log(self.weights) + np.log(error) - reach**2 / 2
        z: Values = (-offset / reach).min(-1)
        for _ in range(4):
            terms = np.exp(offset + reach * z[..., None])
            z = z - np.log(terms.sum(-1)) * terms.sum(-1) / (terms * reach).sum(-1)
        return z

    def _first(self, now: Values, error: float, z: Values) -> Values:
        """Return the exact critical z of a first look, whose level is α times its power under the mixture."""
        reach = np.sqrt(now)[..., None] * self.drifts
        for _ in range(12):
            z = -ndtri(error * (ndtr(reach - z[..., None]) @ np.array(self.weights)))
        return z


@lru_cache(maxsize=256)
def _tabulated(boundary: Boundary, tried: float) -> tuple[Values, Values]:
    """Return the critical z at each of `_LOG_TIMES`: under continuous monitoring, and at a first look."""
    times = np.exp(_LOG_TIMES)
    return boundary.threshold(times, times, tried), boundary.threshold(times, 0, tried)


# Set by `benchmarks.labels`, for few labels (its part `saving`) at error rates under 2.5% (`errors`).
# A bias rests on fewer errors than κ, which leaves it no α to spare for a judge near the limit.
ADMIT = Boundary((1.7, 1.1, 0.6, 0.5, 0.3, 0.1), (0.036, 0.775, 0.049, 0.117, 0.016, 0.007), 1.0)
ADMIT_BIAS = Boundary((1.7, 1.1, 0.6, 0.3, 0.1), (0.04, 0.88, 0.055, 0.018, 0.007), 0.88, at_end=0.85)
REJECT = Boundary((2.6, 1.6, 0.9, 0.45, 0.15), (0.5, 0.22, 0.15, 0.09, 0.04), 0.45)


class Levels(NamedTuple):
    """One-sided tail probabilities: of the bounds that admit, that reject, and that pass a bias."""

    admit: float
    reject: float
    admit_bias: float


@dataclass(frozen=True)
class InterimAnalysis:
    """The state of a sequential sample at one look, counted up to the last wave that has an answer."""

    answered: int
    drawn: int
    before: int
    """The rows drawn before that wave."""
    horizon: float
    """The labels in one unit of information time: see `planning.horizon`."""
    to_the_end: tuple[int, ...] = ()
    """If a wave drew the pool's last item, the rows drawn by the end of each wave up to that one."""

    @property
    def open(self) -> int:
        """The rows that are drawn and not yet answered."""
        return self.drawn - self.answered

    @property
    def share(self) -> float:
        """The share of α that this look's boundary has: all, unless the pool has grown since it ended."""
        return RESERVE if self.to_the_end and self.to_the_end[-1] < self.drawn else 1.0

    @classmethod
    def of(cls, drawn: Sequence[int], answered: Sequence[int], horizon: float, ended: int = 0) -> Self:
        """Build it from each wave's count of rows drawn, and of rows labelled or skipped.

        `ended` is the first wave that left no item of the pool undrawn, if any did.
        """
        begun = max((i + 1 for i, count in enumerate(answered) if count), default=0)
        totals = tuple(accumulate(filter(None, drawn[:ended]))) if ended <= begun else ()
        return cls(sum(answered), sum(drawn[:begun]), sum(drawn[:begun][:-1]), horizon, totals)


@lru_cache(maxsize=4096)
def levels(looks: InterimAnalysis | None, tried: int = 1) -> Levels:
    """Return the nominal levels of this look. Admission's is Bonferroni-corrected for the judges `tried`.

    A table that was not drawn in waves is one look, judged by plain 95% bounds.

    >>> levels(None)
    Levels(admit=0.025, reject=0.025, admit_bias=0.025)
    """
    if looks is None or not looks.answered:
        return Levels(TAIL / tried, TAIL, TAIL / tried)
    return Levels(_level(looks, ADMIT, tried), _level(looks, REJECT, 1), _level(looks, ADMIT_BIAS, tried))


class Tails(NamedTuple):
    """One-sided tail probabilities: of the interval that is reported, and of the bounds that decide."""

    reported: float
    admit: float
    reject: float
    admit_bias: float


def tails(looks: InterimAnalysis | None, tried: int = 1, clearance: float = 0.0) -> Tails:
    """Return all the tail probabilities of this look."""
    return Tails(reported(looks, tried, clearance), *levels(looks, tried))


@lru_cache(maxsize=4096)
def reported(looks: InterimAnalysis | None, tried: int = 1, clearance: float = 0.0) -> float:
    """Return the tail probability at which an interval covers 95%, given the waves and an admission.

    A table and a single wave are fixed samples, with plain intervals. A last wave that dwarfs the earlier
    ones is nearly that. Nor does a decision select samples if any likely sample would have given it, as a
    large `clearance` shows: the distance from the limit, in margins of the deciding bound.

    >>> reported(InterimAnalysis(answered=300, drawn=300, before=0, horizon=17))
    0.025
    """
    if looks is None or not looks.before:
        return TAIL
    z = reported_z(looks.drawn / looks.horizon, looks.before / looks.horizon, tried, clearance)
    return TAIL if z == -ndtri(TAIL) else float(ndtr(-z))


def reported_z(end: ArrayLike, before: ArrayLike, tried: int, clearance: ArrayLike) -> Values:
    """Return the z of a reported interval, from the information times of the last wave's end and start."""
    end, clearance = np.asarray(end, float), np.asarray(clearance, float)
    z = np.maximum(ADMIT_BIAS.threshold(end, before, tried), np.interp(end, _EARLY_TIMES, _EARLY_Z))
    weight = np.minimum(np.sqrt(np.divide(before, end) / _SETTLED), 1.0)
    weight = weight * np.where(end > _EARLY_TIMES[-1], np.interp(clearance, _BEYOND_DOUBT, (1, 0)), 1)
    return np.asarray(weight * z - (1 - weight) * ndtri(TAIL))


def _level(looks: InterimAnalysis, boundary: Boundary, tried: int) -> float:
    now, end, before = np.array([looks.answered, looks.drawn, looks.before]) / looks.horizon
    z = boundary.threshold(end, before, tried / looks.share)
    if looks.drawn in looks.to_the_end:
        z = np.array(boundary.last([total / looks.horizon for total in looks.to_the_end], tried))
    if now < end:
        # Stochastic curtailment (Lan, Simon and Halperin 1982): decide only what the wave's end will confirm.
        curtailed = (z * np.sqrt(end) + _CURTAIL * np.sqrt(end - now)) / np.sqrt(now)
        z = np.minimum(curtailed, boundary.continuous(now, _MID_WAVE * TAIL / tried))
    return float(ndtr(-np.minimum(z, 7)))
