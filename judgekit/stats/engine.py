"""Confidence bounds for any ratio of two means under a stratified design, without random numbers.

1. Fieller's method (Fieller 1954) inverts a test: a bound is the value k at which the mean of the contrast
   `numerator - k * denominator` becomes significantly different from zero.
2. That mean is a sum of independent parts: one block of strata for each verdict, and the pool's shares of
   the strata. Each part gets a Jeffreys interval (Brown, Cai and DasGupta 2001), extended beyond the
   binomial by matching moments, at its effective sample size (Kish 1965).
3. MOVER, the method of variance estimates recovery (Zou and Donner 2008), adds their margins in squares.

`benchmarks.coverage` measures the coverage.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import scipy  # loads `special` on first use, which spares some commands 0.1 s
from numpy.typing import ArrayLike, NDArray

Values = NDArray[np.float64]
Index = NDArray[np.intp]
Codes = NDArray[np.signedinteger[Any]]
Mask = NDArray[np.bool_]

TAIL = 0.025  # each tail of a 95% interval
_TINY = 1e-12
# The product of a block's two margins fades out at this many items of the pool, and between these shares
# of it. Set by `benchmarks.coverage` (`whole`).
_SMALL_BLOCK, _RARE_BLOCK = 30, (0.15, 0.35)


class Ratio(NamedTuple):
    """A statistic: the ratio of the weighted means of two values given for each cell, and its range."""

    numerator: Values
    denominator: Values
    floor: float = 0.0
    ceiling: float = 1.0
    of_pool: bool = False
    """Whether it describes the pool, and not the judge. No test selects on the pool's shares, so their part
    of its margin is never wider than at `TAIL`."""
    of_errors: bool = False
    """Whether it counts only the errors. A block that shows few then hides the doubt about its share."""


class Bounds(NamedTuple):
    """An estimate, with one-sided bounds for each tail probability. What is undefined is NaN."""

    value: Values
    low: Values
    high: Values


Inflation = Callable[[Values, Values, Values, Values], tuple[Values, Values]]
"""The design effects of each stratum's labels and of the pool's shares, from each cell's contrast and
denominator, and the tail probabilities of the two parts."""


@dataclass(frozen=True)
class Strata:
    """A stratified sample as cells, sorted by stratum. Shares may have leading axes, for many runs."""

    stratum: Index
    """The stratum of each cell. Every stratum has cells, among them outcomes that are possible but unseen."""
    mass: Values
    """Each cell's share of its stratum; imputed where the stratum has no label."""
    squares: Values
    """For each cell, the sum of its items' squared shares of the stratum, for the effective sample size."""
    share: Values
    """Each stratum's share of the pool."""
    share_squares: Values
    """The same sum of squares for the pool's items, by stratum."""
    block: Index
    """The block of each stratum. A block has one prior, so that many small strata do not multiply it."""
    unreached: bool = False
    """Whether strata without labels could not be drawn (undercoverage), and were not missed by chance."""
    prior: float = 1.0
    """The prior's weight in each block, in labels. One is Jeffreys's."""
    inflation: Inflation | None = None

    @property
    def weights(self) -> Values:
        """Each cell's share of the pool."""
        return self.mass * self.share[..., self.stratum]


def bounds(strata: Strata, ratios: Iterable[Ratio], tails: ArrayLike = (TAIL,)) -> list[Bounds]:
    """Return each ratio's estimate, and its one-sided bounds at each of the tail probabilities."""
    found: list[Bounds] = []
    waiting = iter(ratios)
    with np.errstate(divide="ignore", invalid="ignore"):
        solver = _Solver(strata, np.asarray(tails, float))
        while batch := [solver.summarise(ratio) for ratio in islice(waiting, 16)]:
            found += solver.solve(_Summary(*map(np.stack, zip(*batch, strict=True))))
    return found


class _Summary(NamedTuple):
    """One statistic's moments by stratum: of c = numerator - estimate * d, and of its denominator d."""

    value: Values  # the estimate, the floor, the ceiling, and the estimate clipped to them
    room: Values  # from the estimate down to the floor, and up to the ceiling
    inflation: Values
    share_inflation: Values
    share_tails: Values
    of_errors: Values
    c: Values
    d: Values
    cc: Values
    cd: Values
    dd: Values
    extreme_c: Values  # the cells in which the contrast is least and most: at the value, floor and ceiling
    extreme_d: Values


class _Solver:
    def __init__(self, strata: Strata, tails: Values) -> None:
        self.strata = strata
        self.starts = np.flatnonzero(np.diff(strata.stratum, prepend=-1))
        self.tails = tails.reshape(tails.shape + (1,) * (strata.mass.ndim - tails.ndim))
        self.member = (strata.block[:, None] == np.unique(strata.block)).astype(float)
        squares = self._sum(strata.squares)
        self.seen = squares > 0
        self.n = np.where(self.seen, 1 / squares, 1.0)  # Kish's effective sample size
        # A stratum that is empty by chance takes its block's mean, so its weight goes to the block's others.
        seen_share = self._of_block(strata.share * self.seen)
        part = np.where(self.seen & (seen_share > 0), strata.share / seen_share, 0.0)
        self.prior = part * strata.prior
        self.weight = part * (seen_share if strata.unreached else self._of_block(strata.share))
        # Bessel's correction for small strata. It cancels in a block of one stratum, which is a binomial.
        block_n = self._of_block(self.n * self.seen)
        self.single = self.n < 1.5
        self.unbias = np.where(self.single, 0.0, self.n / (self.n - 1) * (block_n - 1) / block_n)
        self.pool_n = 1 / np.maximum(strata.share_squares.sum(-1), _TINY)
        # The squared relative error of each block's share, where it is rare and has few items in the pool.
        share = strata.share @ self.member
        relative = (strata.share_squares @ self.member) / np.maximum(share, _TINY) ** 2
        self.scarce = np.maximum(relative - 1 / _SMALL_BLOCK, 0) * np.interp(share, _RARE_BLOCK, (1, 0))
        if strata.inflation:  # the design effect has its own allowance for unseen errors
            self.scarce = np.zeros_like(share)

    def _sum(self, cells: Values) -> Values:
        return np.add.reduceat(cells, self.starts, axis=-1)

    def _of_block(self, strata: Values) -> Values:
        sums: Values = strata @ self.member @ self.member.T
        return sums

    def _least(self, key: Values, c: Values, d: Values) -> tuple[Values, Values]:
        """Return the c and d of the cell with the least key in each stratum."""
        least = np.minimum.reduceat(key, self.starts, axis=-1)[..., self.strata.stratum]
        cell = np.maximum.reduceat((key <= least) * np.arange(key.shape[-1]), self.starts, axis=-1)
        return np.take_along_axis(c, cell, -1), np.take_along_axis(d, cell, -1)

    def summarise(self, ratio: Ratio) -> _Summary:
        """Reduce a statistic to the moments from which the contrast's variance follows at any k."""
        strata = self.strata
        top, d = np.broadcast_arrays(ratio.numerator, ratio.denominator, strata.mass)[:2]
        mean_top, mean_d = self._sum(strata.mass * top), self._sum(strata.mass * d)
        total = (strata.share * mean_d).sum(-1)
        value = np.where(total > _TINY, (strata.share * mean_top).sum(-1) / total, np.nan)
        c, mean_c = top - value[..., None] * d, mean_top - value[..., None] * mean_d
        off_c, off_d = c - mean_c[..., strata.stratum], d - mean_d[..., strata.stratum]
        products = (off_c, off_c), (off_c, off_d), (off_d, off_d)
        cc, cd, dd = (self._sum(strata.squares * x * y) for x, y in products)
        room = np.maximum([value - ratio.floor, ratio.ceiling - value], 0)
        extremes = [
            self._least(sign * (c + step[..., None] * d), c, d)
            for step in (np.zeros_like(value), room[0], -room[1])
            for sign in (1, -1)
        ]
        extreme_c, extreme_d = np.moveaxis(np.array(extremes), 0, 1)
        tails = np.maximum(self.tails, TAIL) if ratio.of_pool else self.tails
        inflation = np.ones_like(tails)[..., None], np.ones_like(tails)
        if strata.inflation:
            inflation = strata.inflation(c, d, self.tails, tails)
        parts = (*inflation, tails, np.full_like(tails, ratio.of_errors))
        shown = np.clip(value, ratio.floor, ratio.ceiling)
        limits = np.stack(np.broadcast_arrays(value, ratio.floor, ratio.ceiling, shown))
        return _Summary(limits, room, *parts, mean_c, mean_d, cc, cd, dd, extreme_c, extreme_d)

    def solve(self, s: _Summary) -> list[Bounds]:
        """Find both bounds at once, along the axes (statistic, side, tail, runs…, stratum).

        The upper bound is the lower bound of the negated statistic.
        """

        def sides(lower: Values, upper: Values) -> Values:
            return np.stack([lower, upper], 1)[:, :, None]

        c, cd = sides(s.c, -s.c), sides(s.cd, -s.cd)
        d, cc, dd = (moment[:, None, None] for moment in (s.d, s.cc, s.dd))
        extreme_c = np.moveaxis(sides(s.extreme_c, -s.extreme_c), 3, 0)
        extreme_d = np.moveaxis(s.extreme_d[:, None, None], 3, 0)
        room, total = s.room[:, :, None], (self.strata.share * d).sum(-1)

        def surplus(step: Values) -> Values:
            """Return the contrast's mean minus its margin, at k = estimate - step. It is 0 at the bound."""
            t = step[..., None]
            mean, extremes = c + t * d, extreme_c + t * extreme_d
            low, high = np.minimum(extremes.min(0), mean), np.maximum(extremes.max(0), mean)
            variance = np.maximum(cc + t * (2 * cd + t * dd), 0)
            left: Values = step * total - self._margin(mean, variance, low, high, s)
            return left

        step = _root(surplus, room * np.ones_like(s.share_tails[:, None]))
        value, floor, ceiling, shown = np.moveaxis(s.value[:, :, None], 1, 0)
        low, high = (np.clip(end, floor, ceiling) for end in (value - step[:, 0], value + step[:, 1]))
        return list(map(Bounds, shown[:, 0], low, high))

    def _margin(self, mean: Values, variance: Values, low: Values, high: Values, s: _Summary) -> Values:
        """Return the lower margin of error of the pool's mean, by MOVER, from each stratum's moments."""
        share, member, weight = self.strata.share, self.member, self.weight
        n = self.n / s.inflation[:, None]
        centre, spread = _with_prior(mean, variance * self.n * self.unbias, low, high, n, self.prior)
        estimate, shrunk, least, most = ((weight * x) @ member for x in (mean, centre, low, high))
        if self.single.any():
            # A stratum with one label has no variance estimate, so it takes the block's (collapsed strata).
            place = np.clip((shrunk - least) / np.maximum(most - least, _TINY), 0, 1)
            spread = np.where(self.single, (place * (1 - place)) @ member.T * (high - low) ** 2, spread)
        block_variance = (weight**2 * spread / n) @ member
        labels = _jeffreys(estimate, shrunk, block_variance, least, most, self.tails[..., None])

        # The pool's shares are estimates too (two-phase sampling). The range of the strata's means, which
        # bounds this part, is widened where a stratum has few labels.
        overall = (share * mean).sum(-1)
        doubt = self.n**-0.5
        least, most = (mean + doubt * (low - mean)).min(-1), (mean + doubt * (high - mean)).max(-1)
        between = (self.strata.share_squares * (mean - overall[..., None]) ** 2).sum(-1) * self.pool_n
        pool_n = self.pool_n / s.share_inflation[:, None]
        shrunk, spread = _with_prior(overall, between, least, most, pool_n, 1.0)
        shares = _jeffreys(overall, shrunk, spread / pool_n, least, most, s.share_tails[:, None])

        # A block's errors are its share times its error rate, so their margins multiply too (Goodman 1960).
        product = (s.of_errors * scipy.special.ndtri(s.share_tails) ** 2)[:, None, ..., None] * self.scarce
        squares = (labels**2 * (1 + product)).sum(-1) + shares**2
        # Strata without labels get worst-case bounds. Under undercoverage these are a bias, and add linearly.
        gaps = share * ~self.seen * (mean - low)
        if self.strata.unreached:
            return np.asarray(np.sqrt(squares) + gaps.sum(-1))
        return np.asarray(np.sqrt(squares + (gaps**2).sum(-1)))


def _with_prior(
    mean: Values, spread: Values, low: Values, high: Values, n: Values, prior: Values | float
) -> tuple[Values, Values]:
    """Return the mean and variance of n items together with a prior that has half its weight at each end."""
    centre = (n * mean + prior * (low + high) / 2) / (n + prior)
    extremes = ((low - centre) ** 2 + (high - centre) ** 2) / 2
    return centre, (n * (spread + (mean - centre) ** 2) + prior * extremes) / (n + prior)


def _jeffreys(
    estimate: Values, centre: Values, variance: Values, low: Values, high: Values, tails: Values
) -> Values:
    """Return the lower margin of a bounded mean, from the beta distribution with this centre and variance.

    With k of n items at the upper end and the rest at the lower, this is Jeffreys's Beta(k + ½, n - k + ½).
    """
    varies = (high - low > _TINY) & (variance > 0)
    width = np.where(varies, high - low, 1.0)
    place = np.clip(np.where(varies, (centre - low) / width, 0.5), _TINY, 1 - _TINY)
    size = np.where(varies, np.minimum(place * (1 - place) * width**2 / variance, 1e11), 1.0) + 1
    limit = low + width * scipy.special.betaincinv(size * place, size * (1 - place), tails)
    return np.where(varies, np.maximum(estimate - limit, 0), 0.0)


def _root(function: Callable[[Values], Values], end: Values) -> Values:
    """Find where a function that is not positive at zero crosses zero, or return `end` if it does not.

    This is the Anderson–Björck variant of regula falsi, on whole arrays at once.
    """
    a, b = np.zeros_like(end), end
    fa, fb = function(a), function(b)
    crosses = active = fb > 0
    for _ in range(40):
        x = np.where(active, (a * fb - b * fa) / (fb - fa), b)
        fx = function(x)
        flipped, scale = fx * fb < 0, 1 - fx / fb
        a, fa = np.where(flipped, b, a), np.where(flipped, fb, fa * np.where(scale > 0, scale, 0.5))
        active = active & (np.abs(x - b) > 1e-7 * end) & (np.abs(fx) > 1e-9 * np.abs(fx - fa))
        b, fb = x, fx
        if not active.any():
            break
    return np.where(crosses, b, end)
