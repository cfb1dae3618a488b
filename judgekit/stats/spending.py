"""The sequential test: the nominal level of each interim analysis, which allows for repeated looks.

At a limit of the policy, the score z·√t is a Brownian motion in the information time t = labels / horizon. A
mixture of likelihood ratios against that null hypothesis is a martingale, so by Ville's inequality it ever
reaches 1/α with probability α at most. This is the mixture sequential probability ratio test (mSPRT: Robbins
1970), and it is anytime-valid. The mixture's weights do the job of an alpha spending function (Lan and DeMets
1983), without a last look being fixed.

Looks that are a wave apart miss the crossings between them, so the boundary is lowered by a multiple of the
square root of the last wave's size (the overshoot correction: Siegmund 1985). Admission and rejection are two
one-sided tests, each with its own α.

The test stops on the samples that flatter the judge, so a plain 95% interval covers too seldom among the runs
that are admitted. The intervals that are reported after waves are therefore repeated confidence intervals
(Jennison and Turnbull 1989), at the level for admission.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from judgekit.stats.engine import TAIL, Values

# Set by `benchmarks.labels`. Siegmund's 0.583 holds only for waves whose size does not depend on the labels.
_OVERSHOOT = 0.4
_CURTAIL = 2.3  # standard deviations by which a wave's open labels would have to go wrong to undo a decision
_MID_WAVE = 0.01  # the share of α kept for evidence that is overwhelming long before a wave ends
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

    def threshold(self, now: ArrayLike, before: ArrayLike, tried: int = 1) -> Values:
        """Return the critical z at the end of a wave, from the information times of its end and its start.

        α is Bonferroni-corrected for the number of judges `tried`.
        """
        now, before = np.broadcast_arrays(np.asarray(now, float), np.asarray(before, float))
        error = self.spent * TAIL / tried
        z = self.continuous(now, error) - _OVERSHOOT * np.sqrt(1 - before / now)
        return z if before.all() else np.where(before > 0, z, self._first(now, error, z))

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


# Set by `benchmarks.labels`, for few labels (its part `saving`) at error rates under 2.5% (`errors`).
ADMIT = Boundary((1.7, 1.1, 0.6, 0.3, 0.1), (0.04, 0.88, 0.055, 0.018, 0.007), 0.88)
REJECT = Boundary((2.6, 1.6, 0.9, 0.45, 0.15), (0.5, 0.22, 0.15, 0.09, 0.04), 0.45)


class Levels(NamedTuple):
    """One-sided tail probabilities: of the bounds that can admit, and of those that can reject."""

    admit: float
    reject: float


@dataclass(frozen=True)
class InterimAnalysis:
    """The state of a sequential sample at one look, counted up to the last wave that has an answer."""

    answered: int
    drawn: int
    before: int
    """The rows drawn before that wave."""
    horizon: float
    """The labels in one unit of information time: see `planning.horizon`."""

    @property
    def open(self) -> int:
        """The rows that are drawn and not yet answered."""
        return self.drawn - self.answered

    @classmethod
    def of(cls, drawn: Sequence[int], answered: Sequence[int], horizon: float) -> Self:
        """Build it from each wave's count of rows drawn, and of rows labelled or skipped."""
        begun = max((i + 1 for i, count in enumerate(answered) if count), default=0)
        return cls(int(sum(answered)), int(sum(drawn[:begun])), int(sum(drawn[:begun][:-1])), horizon)


@lru_cache(maxsize=4096)
def levels(looks: InterimAnalysis | None, tried: int = 1) -> Levels:
    """Return the nominal levels of this look. Admission's is Bonferroni-corrected for the judges `tried`.

    A table that was not drawn in waves is one look, judged by plain 95% bounds.

    >>> levels(None)
    Levels(admit=0.025, reject=0.025)
    """
    if looks is None or not looks.answered:
        return Levels(TAIL / tried, TAIL)
    return Levels(_level(looks, ADMIT, tried), _level(looks, REJECT, 1))


class Tails(NamedTuple):
    """One-sided tail probabilities: of the interval that is reported, and of the bounds that decide."""

    reported: float
    admit: float
    reject: float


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
    end, before = looks.drawn / looks.horizon, looks.before / looks.horizon
    z = max(float(ADMIT.threshold(end, before, tried)), float(np.interp(end, _EARLY_TIMES, _EARLY_Z)))
    weight = min(np.sqrt(before / end / _SETTLED), 1.0)
    if end > _EARLY_TIMES[-1]:
        weight *= np.interp(clearance, _BEYOND_DOUBT, (1, 0))
    return TAIL if not weight else float(ndtr(weight * -z + (1 - weight) * ndtri(TAIL)))


def _level(looks: InterimAnalysis, boundary: Boundary, tried: int) -> float:
    now, end, before = np.array([looks.answered, looks.drawn, looks.before]) / looks.horizon
    z = boundary.threshold(end, before, tried)
    if now < end:
        # Stochastic curtailment (Lan, Simon and Halperin 1982): decide only what the wave's end will confirm.
        curtailed = (z * np.sqrt(end) + _CURTAIL * np.sqrt(end - now)) / np.sqrt(now)
        z = np.minimum(curtailed, boundary.continuous(now, _MID_WAVE * TAIL / tried))
    return float(ndtr(-np.minimum(z, 7)))
