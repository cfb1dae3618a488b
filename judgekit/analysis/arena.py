"""`compare` for an arena: win rates, Bradley–Terry strengths and ranks, from pairwise labels and verdicts."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations

import numpy as np
import scipy

from judgekit import limits
from judgekit.analysis.decision import rounded
from judgekit.analysis.inference import LEAST, resting_on
from judgekit.analysis.nonresponse import at_stake
from judgekit.analysis.question import Question
from judgekit.analysis.results import Arena, JudgeResult, SystemEstimate, Term
from judgekit.analysis.sample import Sample
from judgekit.analysis.sides import Sides
from judgekit.analysis.systems import ranked
from judgekit.errors import InputError
from judgekit.messages import Message, option
from judgekit.stats import arena
from judgekit.stats.arena import Matches
from judgekit.stats.clustered import Effect
from judgekit.stats.designs import crossed, distinct
from judgekit.stats.engine import TAIL, Index, Mask, Values
from judgekit.stats.simultaneous import tukey_tail
from judgekit.words import listed

_VAST = 1e6  # matches that a label stands for, where the pool is absent


def check_options(asked: Mapping[str, object]) -> None:
    """Refuse the options of a comparison that mean nothing in an arena."""
    for name in ("outputs", "of", "lower_is_better", "systems"):
        if asked.get(name) not in (None, False):
            raise InputError(f"An arena ranks systems by their wins. Leave out {option(name)}.")


def compare(sample: Sample, sides: Sides, question: Question, judge: JudgeResult | None) -> Arena:
    """Rank the systems of an arena. It holds whatever the judge is worth."""
    played = (sides.first >= 0) & (sides.second >= 0) & (sides.first != sides.second)
    _check(sample, sides, question, played)
    name = None if judge is None else judge.name
    matches, names = _matches(sample, sides, played, name, question.fixed_set), sides.names
    tail, count = sample.tail(name, () if judge is None else judge.checks), len(names)
    both = matches.from_both_sides()
    own, fit = _Evidence(both, both.first), arena.strengths(matches, count)

    low, high = fit.bounds(own.critical(tail)[:, None])
    systems = [
        SystemEstimate(
            name=system,
            value=rounded(fit.value[at, -1]) if own.labels[at] else None,
            low=rounded(low[at, -1]),
            high=rounded(high[at, -1]),
            n=own.labels[at],
            items=own.items[at],
        )
        for at, system in enumerate(names)
    ]
    freedom = np.append(own.freedom, np.nan) + own.freedom[:, None]
    low, high = fit.bounds(-scipy.special.stdtrit(freedom, tukey_tail(count) * tail / TAIL))
    differences = {
        pair: Effect(fit.value[pair], low[pair], high[pair]) for pair in combinations(range(count), 2)
    }
    terms = [
        _term("difference", f"{names[a]} - {names[b]}", one, *own.of_both(a, b))
        for (a, b), one in differences.items()
    ]
    terms += own.rates("win_rate", names, tail)
    pairs, cell = distinct(both.first * count + both.second, count**2)
    between = [f"{names[a]} against {names[b]}" for a, b in zip(*np.divmod(pairs, count), strict=True)]
    terms += [
        one for one in _Evidence(both, cell).rates("head_to_head", between, tail) if one.low is not None
    ]

    baseline = question.baseline_among(names, sample, sides.columns[0])
    margin = question.margin and float(scipy.special.logit(0.5 + question.margin))
    return Arena(
        terms=terms,
        of=None,
        **resting_on(judge),
        design=sample.design.description,
        notes=[*sample.notes, *_notes(sample, played, systems)],
        systems=systems,
        by=", ".join(sides.columns),
        pair=None,
        fixed_set=matches.fixed_set,
        lower_is_better=False,
        baseline=None if baseline is None else names[baseline],
        margin=question.margin,
        decision=ranked(systems, differences, baseline, margin),
    )


def _term(statistic: str, name: str, effect: Effect, labels: int, items: int) -> Term:
    value, low, high = map(rounded, effect)
    return Term(statistic, name, value, low, high, labels, items)


class _Evidence:
    """How many labels each cell of matches has, such as one system's."""

    def __init__(self, matches: Matches, cell: Index) -> None:
        self.matches, self.cell = matches, cell
        labelled = matches.weight > 0
        labels = np.bincount(cell, labelled)
        items = np.bincount(cell, matches.count if matches.count.max() < _VAST else None)
        self.labels, self.items = (one.round().astype(int).tolist() for one in (labels, items))
        clusters = labels
        for way in () if matches.fixed_set else matches.clusterings:
            ids = np.where(way >= 0, way + len(way), np.arange(len(way)))
            first = np.unique(crossed(cell[labelled], ids[labelled]), return_index=True)[1]
            clusters = np.minimum(clusters, np.bincount(cell[labelled][first], minlength=len(labels)))
        self.freedom = np.where((labels >= LEAST) & (clusters > 1), clusters - 1, np.nan)
        """The degrees of freedom, or NaN where the labels are too few for an interval."""

    def critical(self, tail: float) -> Values:
        return np.asarray(-scipy.special.stdtrit(self.freedom, tail))

    def of_both(self, first: int, second: int) -> tuple[int, int]:
        return self.labels[first] + self.labels[second], self.items[first] + self.items[second]

    def rates(self, statistic: str, names: list[str], tail: float) -> list[Term]:
        value, odds = arena.win_rates(self.matches, self.cell)
        low, high = scipy.special.expit(odds.bounds(self.critical(tail)))
        figures = zip(
            np.where(self.labels, value, np.nan), np.minimum(low, value), np.maximum(high, value), strict=True
        )
        return [
            _term(statistic, name, Effect(*three), labels, items)
            for name, three, labels, items in zip(names, figures, self.labels, self.items, strict=True)
        ]


def _check(sample: Sample, sides: Sides, question: Question, played: Mask) -> None:
    count, columns = len(sides.names), listed(sides.columns)
    if not 2 <= count <= limits.ARENA:
        sample.refuse(
            f"{columns} name {count:,} systems, and an arena has 2 to {limits.ARENA}. Name other columns."
        )
    if (question.margin or 0) >= 0.5:
        sample.refuse(
            f"In an arena {option('margin')} is how far a win rate may fall below 0.5. Give less than that."
        )
    met = scipy.sparse.coo_array(
        (np.ones(played.sum()), (sides.first[played], sides.second[played])), (count, count)
    )
    groups, group = scipy.sparse.csgraph.connected_components(met, directed=False)
    if groups > 1:
        apart = [
            name for name, at in zip(sides.names, group, strict=True) if at == np.bincount(group).argmin()
        ]
        sample.refuse(
            f"No match in {columns} sets {listed(apart)} against the other systems, so they have no common "
            "ranking. Add such matches, or compare each group by itself."
        )
    if not (sample.counted & played).any():
        sample.refuse("No match between two systems has a label. Label some: `sample` draws them.")


def _matches(sample: Sample, sides: Sides, played: Mask, judge: str | None, fixed_set: bool) -> Matches:
    design = sample.design
    # Verdicts that were mended repeat the labels, so only the strata of the draw weight those.
    judge = None if judge in design.mended else judge
    points = sides.points(sample, sample.label)
    if sample.tied is not None:
        each = np.array([sides.points(sample, codes) for codes in sample.tied.T])
        given = (~np.isnan(each)).sum(0)
        points = np.where(given > 0, np.nansum(each, 0) / given.clip(1), points)
    items = _VAST * len(points) if design.weighted_pool else sample.items()
    weight = replace(sample, signals={}).weights(judge) * items
    weight = np.where(np.isclose(weight, 1), 1.0, weight)
    verdict = np.nan_to_num(2 * sides.points(sample, sample.verdict(judge)) + 1).astype(np.intp)
    count = np.ones(len(points)) if design.count is None else design.count
    unknown = at_stake(sample, judge)[1] * items + (
        0 if design.unreached is None else design.unreached * count
    )
    if design.weighted_pool:
        count, verdict = weight, 0 * verdict
    return Matches(
        first=sides.first[played],
        second=sides.second[played],
        points=points[played],
        verdict=verdict[played],
        count=count[played],
        weight=weight[played],
        unknown=unknown[played],
        clusterings=[way[played] for way in (design.group, *design.crossing.values()) if way is not None],
        fixed_set=fixed_set and not design.weighted_pool,
    )


def _notes(sample: Sample, played: Mask, systems: list[SystemEstimate]) -> list[Message]:
    counts = {
        "compare.no_match": sample.items(~played),
        "notes.skips_at_worst": sample.skipped,
        "notes.open_rows": int(sample.unsettled.sum()) - sample.skipped,
        "notes.unchecked": sample.items(sample.unchecked),
    }
    notes = [Message(code, items=items) for code, items in counts.items() if items]
    if unbounded := [one.name for one in systems if one.low is None]:
        notes.append(Message("compare.unranked", names=unbounded, least=LEAST))
    return notes
