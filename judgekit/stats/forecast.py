"""The labels still to come, as a predictive distribution: the design is run on many plausible judges.

Each run draws its judge from the posterior, so the runs' spread holds both the doubt about the judge and the
luck of the labels. The seed is fixed, so that the same labels give the same forecast wherever it is asked.
`benchmarks.forecasts` measures how often a run ends inside the range.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from judgekit.stats.engine import TAIL, Mask, Values
from judgekit.stats.planning import FEWEST, next_wave
from judgekit.stats.spending import ADMIT, ADMIT_BIAS, REJECT, RESERVE, InterimAnalysis, reported_z

RUNS = 600
_SIDES = np.array([1.0, -1.0])  # luck that moves a figure away from its lower limit moves it toward its upper
# The quantiles that end a range. Four runs in five must end inside for any one judge, and not only on average
# over judges, and a judge near the limit takes far more labels than its first ones suggest.
_RANGE, _KNOWN_RANGE = (0.06, 0.97), (0.08, 0.92)
_ERRORS = 0.12  # about the share of the labels on which a judge in doubt errs
_TYPICAL = 0.8  # the labels before a late wave, as a share of those after it
_FURTHER_WAVE = 0.15  # a further wave is as unwelcome as this share of all the labels
_GROWTH = 0.25  # the least share that a third or later wave adds; a slowly falling width would take dozens


class Runs(NamedTuple):
    """How each simulated run ended."""

    labels: Values
    waves: Values
    admitted: Mask
    rejected: Mask

    @property
    def median(self) -> int:
        """The labels by which half of the runs have ended."""
        return round(float(np.median(self.labels)))

    def range(self, known: bool = False) -> tuple[int, int]:
        """Return the labels between which four runs in five end, of a judge that is `known` or in doubt."""
        low, high = np.quantile(self.labels, _KNOWN_RANGE if known else _RANGE)
        return int(low), int(np.ceil(high))

    def joined(self, other: "Runs", shared: bool) -> "Runs":
        """Add an independent judge that must be admitted too, on other labels or on `shared` ones."""
        order = generator(int(self.labels.sum())).permutation(RUNS)
        labels, waves, admitted, rejected = Runs._make(part[order] for part in other)
        labels = np.maximum(self.labels, labels) if shared else self.labels + labels
        return Runs(labels, np.maximum(self.waves, waves), self.admitted & admitted, self.rejected | rejected)

    @classmethod
    def none(cls, admitted: bool = False, rejected: bool = False) -> Self:
        """Return runs that end at once."""
        return cls(np.zeros(RUNS), np.zeros(RUNS), np.full(RUNS, admitted), np.full(RUNS, rejected))

    @classmethod
    def pooled(cls, cases: Iterable["Runs"]) -> Self:
        """Return the runs of several equally likely cases as one set."""
        return cls(*(np.concatenate(part)[:: len(part)] for part in zip(*cases, strict=True)))


def generator(stream: int) -> np.random.Generator:
    """Return the random numbers of one of several independent forecasts."""
    return np.random.default_rng([0, stream])


class Evidence(NamedTuple):
    """What the labels show of a judge. Arrays are by [check, its lower and upper limit]."""

    drift: Values
    """z / √n. It is infinite where there is no upper limit."""
    seen: Values
    """By check, the labels that the doubt about the drift is worth. Infinite for an assumed judge."""
    score: Values
    """z √n, as it stands."""
    lag: Values
    """By check, the labels that the bounds' prior outweighs. It shrinks the z of n labels by n / (n + lag),
    and the drift and the score are without that."""
    lost: float = 0.0
    """The drift that an admission loses, since it must survive the worst labels on the skips."""

    def posterior(self, rng: np.random.Generator) -> Values:
        """Draw a drift for each run. A judge with fewer errors also has tighter bounds on its bias."""
        luck = rng.standard_normal((RUNS, len(self.drift), 1))
        drift, two_sided = np.tile(self.drift, (RUNS, 1, 1)), np.isfinite(self.drift[:, 1])
        spare = self.drift[two_sided].mean(1, keepdims=True)
        drift[:, two_sided] += spare * np.expm1(luck[:, :1] / 2 / np.sqrt(_ERRORS * self.seen[0] + 1))
        return np.asarray(drift + luck * _SIDES / np.sqrt(self.seen)[:, None])


@dataclass(frozen=True, kw_only=True)
class Start:
    """Where a forecast starts from."""

    looks: InterimAnalysis
    due: int
    """The labels until the next look: the open rows and the next wave. Zero leaves that to the design."""
    left: float
    """The items that can still be labelled, the open ones among them."""
    tried: int = 1
    batch: float = 0.0
    """The share of the pool that has no label yet, and gets the waves until it has caught up."""


def to_decision(evidence: Evidence, start: Start, rng: np.random.Generator) -> Runs:
    """Run the sequential test to its end, with each limit's score as a Brownian motion."""
    looks, horizon, left = start.looks, start.looks.horizon, start.left
    n, strict = looks.answered, 1 / RESERVE if looks.to_the_end else 1.0
    drift, runs = evidence.posterior(rng), Runs.none()
    bias, known = np.isfinite(evidence.drift[:, 1]), evidence.score / max(n, 1)
    going, more, gained = np.arange(RUNS), np.zeros(RUNS), np.zeros_like(drift)
    first = start.due or next_wave(known.min() * np.sqrt(n), n, horizon, start.tried * strict, left)
    size, before = np.full(RUNS, float(min(first, left))), np.full(RUNS, looks.before if looks.open else n)
    last = None
    while (on := size > 0).any():
        going, more, size, before = going[on], more[on], size[on], before[on]
        gained, drift = gained[on], drift[on]
        steps = size[:, None, None]
        gained += drift * steps + rng.standard_normal((*drift.shape[:2], 1)) * _SIDES * np.sqrt(steps)
        more += size
        runs.labels[going] = more
        runs.waves[going] += 1
        total = n + more
        weight = np.maximum(more / total, start.batch)
        spread = np.sqrt((1 - weight) ** 2 / max(n, 1) + weight**2 / more)
        sides = gained * (weight / more)[:, None, None] + known * (1 - weight + 1e-12)[:, None, None]
        z = np.minimum(sides[..., 0], sides[..., 1]) / spread[:, None]
        z *= 1 / (1 + spread[:, None] ** 2 * evidence.lag)
        tests = ((ADMIT, start.tried), (ADMIT_BIAS, start.tried), (REJECT, 1))
        needed = np.array(
            [one.interpolated(total / horizon, before / horizon, k * strict) for one, k in tests]
        )
        if not looks.to_the_end and (ends := more >= left).any():
            earlier = float(np.median(before[ends]))
            times = [at / horizon for at in (earlier * 0.4, earlier * 0.7, earlier, n + left) if at]
            last = last or [[one.last(times, k)] for one, k in tests]
            needed[:, ends] = last
        lost, least = evidence.lost / spread, z.min(1)
        admitted = (z - np.where(bias, needed[1, :, None], needed[0, :, None])).min(1) > lost
        runs.admitted[going], runs.rejected[going] = admitted, -least > needed[2]
        size, before = next_wave(least, total, horizon, start.tried * strict, left - more, lost), total
        size = np.where(weight > more / total, np.maximum(size, FEWEST), size)
        size = np.minimum(size, left - more) * ~(admitted | runs.rejected[going])
    return runs


class WidthModel(NamedTuple):
    """What sets the width of an estimate's interval. Each array has an entry for each run."""

    variance: Values
    """The variance of the estimate from the labels, times their number."""
    between: float
    """The variance that labels leave: that of the verdicts' shares."""
    unknown: float
    """The width that labels leave: the share of the skips, which may have any label."""
    drift: Values
    """The deciding limit's z / √n. A decision that becomes clear narrows the interval."""

    def width(self, n: ArrayLike, before: ArrayLike, horizon: float, tried: int) -> Values:
        """Return the width by [n, run], with `n` labels of which the last wave added those after `before`."""
        n = np.asarray(n, float)[..., None]
        now, before = n / horizon, np.asarray(before)[..., None] / horizon
        clearance = np.abs(self.drift) * np.sqrt(n) / ADMIT_BIAS.threshold(now, before, tried)
        squares = reported_z(now, before, tried, clearance) ** 2 * self.variance / n
        return np.asarray(2 * np.sqrt(squares + ndtri(TAIL) ** 2 * self.between) + self.unknown)


def to_width(width: float, precision: WidthModel, start: Start) -> tuple[int, Runs]:
    """Return the next wave, and the runs to this width. Those that reach it count as `admitted`.

    A wave that falls short costs more than its shortfall, since each further look widens the interval. So the
    wave is the one with the fewest expected labels in all. Labels that are `due` are that wave.
    """
    n, horizon = start.looks.answered, start.looks.horizon
    fewest = max(FEWEST, round(_GROWTH * n) if start.looks.before else 0)
    least = min(start.due or (fewest if n else int(next_wave(0, 0, horizon))), start.left)
    sizes = np.unique(np.geomspace(least, start.left, 120).round())
    before = start.looks.before if start.looks.open else n
    at_once = precision.width(n + sizes, before, horizon, start.tried) <= width
    later = precision.width(n + sizes, _TYPICAL * (n + sizes), horizon, start.tried) <= width
    needed = np.where(later.any(0), sizes[later.argmax(0)], start.left)
    further = np.minimum(np.maximum(needed, sizes[:, None] + FEWEST), start.left)
    cost = np.where(at_once, sizes[:, None], further + _FURTHER_WAVE * (n + further))
    at = 0 if start.due else int(cost.mean(1).argmin())
    done = at_once[at]
    runs = Runs(np.where(done, sizes[at], further[at]), 2.0 - done, done | later[-1], np.zeros(RUNS, bool))
    return int(sizes[at]), runs
