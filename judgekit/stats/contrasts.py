"""Systems' means and their differences, from verdicts on every answer and labels on some.

The estimator is a generalised regression estimator (GREG: Särndal, Swensson and Wretman 1992), which is
prediction-powered inference with design weights. A working model predicts each answer's label, and the
labelled answers' weighted residuals correct it, so the estimate is consistent however poor the model is.

Answers are summed within a prompt before anything is squared, which makes the comparison a paired one.
Identical answers share one prediction and one residual, and so cancel in a difference without any label.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import scipy

from judgekit.stats.clustered import Effect
from judgekit.stats.designs import crossed, distinct
from judgekit.stats.engine import TAIL, Codes, Index, Mask, Values

# Set by `benchmarks.comparing`.
_SHRINKAGE = 10  # labels at which a system's own mean residual in a stratum counts half
_UNSEEN_ERRORS = 1.0  # for each system at the 95% level, or a sample without errors would count as exact
_MOST_SKEW = 0.25  # of a margin


@dataclass(frozen=True, kw_only=True)
class Answers:
    """The pool, with a row for each answer of a system."""

    system: Index
    prompt: Index | None
    """None where the answers are not paired."""
    output: Index
    """Shared by the identical answers to one prompt."""
    stratum: Index
    weight: Values
    """The items of its stratum that a labelled row stands for, and zero on the other rows."""
    size: Values
    """A row's weight in its system's mean."""
    unsettled: Values
    """The items that a skipped or open row stands for. They may have any label."""
    unknown: Values
    """The items at a row that no label speaks for. They may have any label too."""
    missed: Mask
    """The rows of strata that have no label by chance."""
    clusters: Sequence[Codes]
    """Each way of clustering, in which -1 stands alone."""

    def only(self, rows: Index, system: Index) -> "Answers":
        """Return these rows as a pool of their own, with the systems numbered anew."""
        arrays = {name: one[rows] for name, one in vars(self).items() if isinstance(one, np.ndarray)}
        arrays |= {name: crossed(None, arrays[name]) for name in ("prompt", "output") if name in arrays}
        return replace(self, **arrays | {"system": system}, clusters=[way[rows] for way in self.clusters])  # type: ignore[arg-type]


class Outcome(NamedTuple):
    """The variable whose mean is taken. An excluded label is zero in both `label` and `counted`."""

    label: Values
    counted: Values
    verdict: Values
    """On the same scale, and NaN where there is none."""
    possible: Values
    """The values that a label can take."""


class Contrast(NamedTuple):
    """An estimate, and all that its bounds are made of. Pairs are for the lower and the upper bound."""

    value: float
    variance: float
    of_labels: float
    """The part of the variance that labelling the whole pool would remove."""
    unseen: Values
    """For each system, the variance of one error."""
    skew: float
    """The third cumulant over the variance."""
    freedom: float
    shifts: Values
    """How far the items without a label could move it: Manski's worst-case bounds."""
    doubts: Values
    """The variances of those shifts."""
    limits: tuple[float, float]

    def bounds(self, tail: float, *, of_mean: bool = False) -> Effect:
        """Return the interval. A difference's is corrected for skew, and that `of_mean` is Wilson's."""
        (floor, ceiling), sides = self.limits, np.array([-1, 1])
        value, t = float(np.clip(self.value, floor, ceiling)), -scipy.special.stdtrit(self.freedom, tail)
        errors = _UNSEEN_ERRORS * (scipy.special.ndtri(tail) / scipy.special.ndtri(TAIL)) ** 2
        variance = self.variance + errors * self.unseen.sum() + self.doubts
        margins = t * np.sqrt(variance)
        if of_mean:
            spread = np.maximum(
                (value - floor) * (ceiling - value), np.sqrt(variance) * (ceiling - floor) / 2
            )
            pull = margins**2 / np.maximum(spread, 1e-300)
            lean = pull * ((floor + ceiling) / 2 - value)
            margins = (np.sqrt(margins**2 + (pull * (ceiling - floor) / 2) ** 2) + sides * lean) / (1 + pull)
        else:  # the Cornish-Fisher expansion of a studentised mean (Hall 1992)
            lean = (2 * t**2 + 1) / 6 * self.skew
            margins = margins + sides * np.clip(lean, -_MOST_SKEW * margins, _MOST_SKEW * margins)
            # Where no pair of labels differs, the score interval (Tango 1998) still allows for z² that do.
            margins = np.maximum(margins, scipy.special.ndtri(tail) ** 2 * np.sqrt(self.unseen.max()))
        low, high = np.clip(value + sides * (margins + self.shifts), floor, ceiling)
        return Effect(value, float(low), float(high))


class Estimator:
    """The working model, fitted once for all systems. Its arrays have a row for each distinct output."""

    def __init__(self, answers: Answers, outcome: Outcome, *, fixed_set: bool) -> None:
        self.answers, self.fixed_set = answers, fixed_set
        weight, output = answers.weight, answers.output
        self.limits = float(outcome.possible.min()), float(outcome.possible.max())
        # The squared size of an error: all of a short scale, and less of a long one.
        self._error = np.ptp(outcome.possible) ** 2 / np.clip(len(outcome.possible) - 1, 1, 7)
        seen = np.column_stack([outcome.label, outcome.counted])
        guess, leverage = _predict(answers, outcome, seen)
        residual = np.where(weight[:, None] > 0, seen - guess, 0)
        beyond, inflated = np.maximum(weight - 1, 0), residual / np.sqrt(1 - leverage)[:, None]
        # Among identical answers, a certain label speaks for all, and else those that could be drawn.
        standing = np.select([weight == 1, (answers.unknown >= 1) | answers.missed], [1.0, 1e-24], 1e-12)
        share = standing / np.bincount(output, standing)[output]

        def shared(values: Values | Mask) -> Values:
            if values.ndim > 1:
                return np.column_stack([shared(column) for column in values.T])
            return np.asarray(np.bincount(output, share * values), float)

        self.guess = shared(guess)
        self.pseudo = shared(guess + weight[:, None] * residual)
        self.total = self.pseudo + shared(beyond[:, None] * (inflated - residual))
        self.sampled = shared(np.sqrt(weight * beyond)[:, None] * inflated)
        self.weight, self.beyond, self.labelled = shared(weight), shared(beyond), shared(weight > 0) > 0
        self.unsettled, self.unknown = shared(answers.unsettled), shared(answers.unknown)
        self.missed = shared(answers.missed)
        drawn = np.bincount(answers.stratum, weight > 0) / np.maximum(np.bincount(answers.stratum), 1)
        self.chance = shared(drawn[answers.stratum])
        self.row = np.empty(len(self.weight), np.intp)
        self.row[output] = np.arange(len(output))
        self.balance = _balance(answers)
        order = np.argsort(answers.system, stable=True)
        self.rows = np.split(order, np.bincount(answers.system).cumsum()[:-1])

    def mean(self, system: int) -> Contrast:
        """Estimate one system's mean."""
        return self._contrast([self.rows[system]])

    def difference(self, first: int, second: int) -> Contrast:
        """Estimate the first system's mean minus the second's, on the prompts that both answered."""
        return self._contrast(self.common(first, second))

    def common(self, first: int, second: int) -> list[Index]:
        """Return each system's rows on the prompts that both answered."""
        one, other, prompt = self.rows[first], self.rows[second], self.answers.prompt
        if prompt is None:
            return [one, other]
        return [one[np.isin(prompt[one], prompt[other])], other[np.isin(prompt[other], prompt[one])]]

    def _contrast(self, sides: list[Index]) -> Contrast:
        """Linearise the means' ratios, and sum the coefficients over identical answers."""
        answers, (floor, ceiling) = self.answers, self.limits
        limits = self.limits if len(sides) == 1 else (floor - ceiling, ceiling - floor)
        value, unseen, coefficients = 0.0, np.zeros(2), []
        for at, (sign, rows) in enumerate(zip((1, -1), sides, strict=False)):
            share, output = answers.size[rows] * self.balance[rows], answers.output[rows]
            top, bottom = share @ self.pseudo[output]
            if not bottom > 0:
                return Contrast(np.nan, np.nan, np.nan, unseen, 0, 1, np.zeros(2), np.zeros(2), limits)
            value += sign * top / bottom
            unseen[at] = 0 if self.fixed_set else float(np.mean((share / bottom) ** 2))
            coefficients.append(sign * np.outer(share / bottom, [1, -top / bottom]))
        units, unit = distinct(answers.output[np.concatenate(sides)], len(self.row))
        on: Values = np.column_stack([np.bincount(unit, column) for column in np.concatenate(coefficients).T])
        stake = np.where(np.abs(on[:, 0]) > 1e-9 / len(units), on[:, 0], 0)
        for at, side in enumerate(np.split(unit, [len(sides[0])])):
            taken = side[self.labelled[units[side]] & (stake[side] != 0)]
            drawn = (self.weight * self.beyond)[units[taken]]
            unseen[at] += float(np.mean(stake[taken] ** 2 * drawn)) if len(taken) else 0
        rows = self.row[units]
        prompt = np.arange(len(rows)) if answers.prompt is None else crossed(None, answers.prompt[rows])
        ways = [_filled(way[rows], prompt) for way in answers.clusters]
        sampled = (on * self.sampled[units]).sum(1)
        of_labels, freedom, third = self._of_labels(sampled, stake, units, [prompt, *ways])
        variance = of_labels
        if not self.fixed_set:
            total = (on * self.total[units]).sum(1)
            leverage = stake**2 * (1 + (self.weight * self.beyond)[units]) + 1e-3 / len(units) ** 2
            variance, freedom = _clustered(total, leverage, prompt, ways)
            third = float((np.bincount(prompt, total) ** 3).sum())
        shifts, doubts = self._worst_case(on, stake, units)
        skew = third / variance if variance > 0 else 0.0
        of_labels = min(of_labels, variance)
        return Contrast(
            value, variance, of_labels, unseen * self._error, skew, freedom, shifts, doubts, limits
        )

    def _of_labels(
        self, sampled: Values, stake: Values, units: Index, ways: list[Index]
    ) -> tuple[float, float, float]:
        """Return the design variance of the residuals, its degrees of freedom, and their third cumulant.

        Residuals in one cluster covary only as far as the cluster's rows were drawn together (Horvitz and
        Thompson 1952), which is read from how often the fellows of a labelled row are labelled.
        """
        open_to_chance = (self.chance[units] < 1) & (stake != 0)
        taken, chance = self.labelled[units] & open_to_chance, self.chance[units] * open_to_chance
        if not taken.any():
            return 0.0, np.inf, 0.0
        variance, drawn_in = float(sampled @ sampled), np.arange(len(units))
        for way in ways:
            fellows, labelled, expected = (
                (np.bincount(way, one)[way] - np.bincount(drawn_in, one)[drawn_in])[taken].sum()
                for one in (open_to_chance * 1.0, taken * 1.0, chance)
            )
            if labelled > expected and fellows > expected:
                together = min((1 - expected / labelled) / (1 - expected / fellows), 1)
                wide, narrow = ((np.bincount(one, sampled) ** 2).sum() for one in (way, drawn_in))
                if labelled - expected > (fellows - expected) / 2:  # whole clusters were drawn
                    drawn_in = way
                elif way is not ways[0] and labelled < expected + 3 * np.sqrt(2 * expected):
                    continue
                variance = max(variance + together * (wide - narrow), min(wide, narrow))
        leverage = np.bincount(drawn_in, stake**2 * (self.weight * self.beyond)[units])
        fraction = float(chance[taken].mean())
        third = (np.bincount(drawn_in, sampled) ** 3).sum() * (1 - 2 * fraction) / np.sqrt(1 - fraction)
        return variance, max(leverage.sum() ** 2 / max(leverage @ leverage, 1e-300) - 1, 1), float(third)

    def _worst_case(self, on: Values, stake: Values, units: Index) -> tuple[Values, Values]:
        """Give each output without a label the one that moves the contrast furthest, down and up."""
        at = np.flatnonzero((stake != 0) & ((self.unsettled + self.unknown + self.missed)[units] > 0))
        on, units = on[at], units[at]
        ends = on @ np.array([self.limits, (1, 1)]) - (on * self.guess[units]).sum(1, keepdims=True)
        reach = np.maximum([-ends.min(1), ends.max(1)], 0)
        unsettled, stratum = self.unsettled[units], self.answers.stratum[self.row[units]]
        gaps = [(np.bincount(stratum, side * self.missed[units]) ** 2).sum() / 4 for side in reach]
        drawn = unsettled * np.maximum(unsettled - self.fixed_set, 0)
        return reach @ (unsettled + self.unknown[units]), reach**2 @ drawn + gaps


def _balance(answers: Answers) -> Values:
    """Weight the rows so that a prompt counts alike in each system: as the fewest answers that one gave."""
    if answers.prompt is None:
        return np.ones(len(answers.system))
    cell = crossed(answers.prompt, answers.system)
    repeats = np.bincount(cell)[cell]
    fewest = np.full(answers.prompt.max() + 1, len(cell))
    np.minimum.at(fewest, answers.prompt, repeats)
    return np.asarray(fewest[answers.prompt] / repeats)


def _filled(way: Codes, prompt: Index) -> Index:
    """Code the clusters from zero. A row without one is clustered with its prompt."""
    return crossed(None, np.where(way >= 0, way + len(prompt), prompt))


def _clustered(total: Values, leverage: Values, prompt: Index, ways: list[Index]) -> tuple[float, float]:
    """Return the multiway cluster-robust variance (Cameron, Gelbach and Miller 2011), and its freedom.

    Each way's is the cluster jackknife's, as in `clustered`. It is NaN if one cluster has all the leverage.
    """

    def one_way(way: Index) -> tuple[float, float]:
        share = np.bincount(way, leverage / leverage.sum())
        if not share.max() < 0.99:
            return np.nan, 1.0
        return float(((np.bincount(way, total) / (1 - share)) ** 2).sum()), 1 / float(share @ share) - 1

    variance, freedom = one_way(prompt)
    for place, way in enumerate(ways):
        both = crossed(way, prompt)
        (wide, groups), (narrow, _) = one_way(way), one_way(both)
        nested = not place and both.max() == prompt.max()
        variance = wide if nested else np.max([variance + wide - narrow, variance, wide])
        freedom = min(freedom, groups)
    return float(variance), max(freedom, 1)


def _predict(answers: Answers, outcome: Outcome, seen: Values) -> tuple[Values, Values]:
    """Fit the working model. Returns each row's prediction of `seen`, and each labelled row's leverage.

    The slopes are pooled over the systems: on the answer's verdict, and on the verdicts and the certain
    labels of the other answers to its prompt. Each system has an intercept, and a shrunken one in a stratum.
    """
    taken, system = np.flatnonzero(answers.weight > 0), answers.system
    middle, leverage = np.array([outcome.possible.mean(), 1]), np.zeros(len(system))
    if not len(taken):
        return np.tile(middle, (len(system), 1)), leverage
    scale, judged = np.ptp(outcome.possible) or 1, ~np.isnan(outcome.verdict)
    verdict = _centred(outcome.verdict, judged) / scale
    columns = [verdict, ~judged]
    if answers.prompt is not None:
        for own in (verdict, _centred(outcome.label, answers.weight == 1) / scale):
            others = np.maximum(np.bincount(answers.prompt) - 1, 1)[answers.prompt]
            columns.append((np.bincount(answers.prompt, own)[answers.prompt] - own) / others)
    # A row that stands only for itself needs no prediction, so it hardly shapes the model.
    x, weight = np.column_stack(columns), np.maximum(answers.weight[taken] - 1, 1e-3)
    weight *= weight.sum() / (weight @ weight)

    def means(cell: Index, values: Values) -> tuple[Values, Values]:
        totals = np.maximum(np.bincount(cell[taken], weight, cell.max() + 1), 1e-300)
        sums = np.column_stack([np.bincount(cell[taken], weight * one, len(totals)) for one in values.T])
        return (sums / totals[:, None])[cell], weight / totals[cell[taken]]

    level, of_system = means(system, seen[taken] - middle)
    x = x - means(system, x[taken])[0]
    inverse = np.linalg.inv(x[taken].T @ (x[taken] * weight[:, None]) + np.eye(x.shape[1]) / 4)
    guess = middle + level + x @ (inverse @ (x[taken].T * weight) @ (seen - middle - level)[taken])
    cell = crossed(system, answers.stratum)
    labels = np.bincount(cell[taken], minlength=cell.max() + 1)[cell]
    trust = labels / (labels + _SHRINKAGE)
    rest, of_cell = means(cell, (seen - guess)[taken])
    of_slopes = weight * (x[taken] @ inverse * x[taken]).sum(1)
    leverage[taken] = np.minimum(1 - (1 - of_system) * (1 - of_slopes) * (1 - trust[taken] * of_cell), 0.9)
    return guess + trust[:, None] * rest, leverage


def _centred(values: Values, known: Mask) -> Values:
    return np.where(known, values - values[known].mean(), 0) if known.any() else np.zeros(len(values))
