"""The next wave for a comparison: whole prompts, stratified by all their answers' verdicts."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from judgekit.analysis import strata as item_strata
from judgekit.analysis.comparison_plan import due, systems_at_issue
from judgekit.analysis.contrasts import Contrasts
from judgekit.analysis.design import Categories
from judgekit.analysis.draw import DEV_SHARE, StratumDraw, Wave, check_wave, lots_of
from judgekit.analysis.question import Systems
from judgekit.analysis.sample import Sample
from judgekit.messages import Message
from judgekit.stats.designs import crossed
from judgekit.stats.engine import Codes, Index, Mask, Values

_KINDS = 24  # with more kinds of prompt than this, a first wave would leave many without a label
_FEWEST = 2  # prompts of each kind, so that its variance can be estimated
_REFERENCE = 0.6, 20  # the κ of the judge that the allocation starts from, and the labels that it counts as


class PromptStrata(NamedTuple):
    """The strata of a wave of prompts, row by row."""

    strata: Categories
    """Within each, the drawn rows are a random sample. Their names hold no system's."""
    kind: Codes
    """The kind of the row's prompt, or -1 where the row needs no label."""
    exact: bool
    """Whether a kind's prompts are alike in each answer's stratum, so that a begun one is a random one."""


class PromptDraw(NamedTuple):
    """A wave for a comparison."""

    wave: Wave
    strata: Categories
    rows: Index
    """In the order to label them: prompts at random, and a prompt's answers at random."""
    dev: Mask


def draw(found: Contrasts, n: int | None, ids: np.ndarray, seed: int) -> PromptDraw:
    """Draw `n` labels, or those that the question calls for. A prompt's lot follows from its rows' `ids`."""
    check_wave(n, seed)
    sample, number, reason = found.sample, int(found.sample.wave.max()) + 1, ""
    among = np.isin(found.systems.of.codes, systems_at_issue(found))
    strata, kind, exact = stratify(sample, found.systems, among)
    free = sample.free & (kind >= 0)
    if n is None:
        n, reason = due(found)
    if n > free.sum():
        n, reason = int(free.sum()), Message("waves.last_rows" if free.any() else "compare.no_rows")
    rng, rows = np.random.default_rng([seed, number, 1]), np.zeros(0, np.intp)
    dev = np.zeros(0, bool)
    if n:
        prompt, lot = found.systems.prompts, lots_of(ids, rng)
        chosen = _choose(found, kind, exact, np.bincount(prompt, lot).astype(float) % 1, n)
        rows = np.flatnonzero(free & np.isin(prompt, chosen))
        # A fresh lot for the order, since the lowest lots of the small kinds are higher than the others'.
        shuffled = lots_of(ids[rows], rng)
        turn = np.unique((np.bincount(prompt[rows], shuffled) % 1)[prompt[rows]], return_inverse=True)[1]
        order = np.lexsort((shuffled, turn))
        rows = rows[order]
        dev = (np.diff(np.floor(np.arange(len(chosen) + 1) * DEV_SHARE + rng.random())) > 0)[turn[order]]
    counts = (
        np.bincount(one, minlength=len(strata.names))
        for one in (strata.codes, strata.codes[free], strata.codes[rows])
    )
    wave = Wave(
        wave=number,
        strata=[StratumDraw(name, *map(int, row)) for name, *row in zip(strata.names, *counts, strict=True)],
        open=int(sample.open.sum()),
        skipped=sample.skipped,
        reason=reason,
        undrawn=0,
    )
    return PromptDraw(wave, strata, rows, dev)


def stratify(sample: Sample, systems: Systems, among: Mask) -> PromptStrata:
    """Stratify the prompts by the answers `among` these rows, and split the rows' strata by the kinds.

    It reads no label of a wave, so the same call on the sample as it then stood gives a wave's strata again.
    """
    own = item_strata.stratify(replace(sample, signals={}))[0]
    wanted = systems.partnered(among)
    identical = systems.identical(wanted)
    wanted &= ~identical
    rows, given = np.flatnonzero(wanted), (sample.wave == 0) & (sample.label >= 0)
    prompt, system = crossed(None, systems.prompts[rows]), systems.of.codes[rows]
    known = np.where(given, sample.label, -1)[rows]
    kinds = _kinds(prompt, crossed(crossed(system, _by_name(own)[rows]), known))
    exact = kinds.max(initial=0) < _KINDS
    if not exact:
        kinds = _kinds(prompt, crossed(system, given[rows] * 1))
        if len(np.unique(system)) == 2 and sample.verdicts:
            verdict = sample.verdict(next(iter(sample.verdicts)))[rows]
            side = crossed(None, system)
            cell = prompt * 2 + side
            means = np.bincount(cell, verdict, 2 * len(kinds)) / np.maximum(
                np.bincount(cell, minlength=2 * len(kinds)), 1
            )
            kinds = crossed(kinds, np.sign(means[::2] - means[1::2]).astype(np.intp) + 1)
        if kinds.max() >= _KINDS:
            kinds = np.zeros_like(kinds)
    kind = np.full(len(wanted), -1)
    kind[rows] = kinds[prompt]
    names = ["not compared", "identical", *(f"prompts {number}" for number in range(1, kind.max() + 2))]
    parts = Categories(np.where(wanted, kind + 2, identical * 1), names).filled("")
    return PromptStrata(own if own.refines(parts) else _split(own, parts), kind, bool(exact))


def _split(own: Categories, parts: Categories) -> Categories:
    """Cross the strata with the parts, and rename only those that this splits."""
    both = own.crossed(parts)
    home = own.codes[both.examples()]
    whole = np.bincount(home)[home] == 1
    names = [own.names[at] if keep else name for name, at, keep in zip(both.names, home, whole, strict=True)]
    return both._replace(names=names)


def _by_name(strata: Categories) -> Index:
    """Code the strata in the order of their names, which does not depend on the order of the rows."""
    return np.unique(strata.names, return_inverse=True)[1][strata.codes]


def _kinds(prompt: Index, answer: Index) -> Index:
    """Give one code to the prompts that have the same codes of answers."""
    sums = np.zeros(prompt.max(initial=-1) + 1, np.uint64)
    np.add.at(sums, prompt, pd.util.hash_array(answer + 1))
    return np.unique(sums, return_inverse=True)[1]


def _choose(found: Contrasts, kind: Codes, exact: bool, lot: Values, n: int) -> Index:
    """Take prompts, each from the kind that is furthest behind its Neyman share, up to `n` labels."""
    sample, prompt, wanted = found.sample, found.systems.prompts, kind >= 0
    drawn = wanted & (sample.wave > 0)
    cost, begun = (np.bincount(prompt, rows) for rows in (wanted & sample.free, drawn))
    kinds = np.full(len(cost), -1)
    kinds[prompt[wanted]] = kind[wanted]
    # In labels, a kind's share is its size times its deviation times the root of a prompt's cost.
    drawable = drawn | (wanted & sample.free)
    size, held = (np.bincount(kind[rows], minlength=kind.max() + 1) for rows in (drawable, drawn))
    share = np.sqrt(size * np.bincount(kind[drawable], _variances(found)[drawable], len(size)))
    left = np.flatnonzero(cost)
    # A prompt that is partly labelled is cheaper to finish, and is a random one of an exact kind.
    left = left[np.lexsort((lot[left], (begun[left] == 0) & exact, kinds[left]))]
    first = np.searchsorted(kinds[left], kinds[left])
    spent = cost[left].cumsum()
    within = spent - (spent - cost[left])[first]
    behind = (held[kinds[left]] + within - cost[left] / 2) / share[kinds[left]]
    finished = np.bincount(kinds[(begun > 0) & (cost == 0)], minlength=len(size))
    place = finished[kinds[left]] + np.arange(len(left)) - first
    left = left[np.lexsort((behind, np.minimum(place, _FEWEST)))]
    return np.asarray(left[: max(np.searchsorted(cost[left].cumsum(), n, side="right"), 1)])


def _variances(found: Contrasts) -> Values:
    """Estimate the variance of each row's label, given its verdict, from all systems' labels."""
    band, variance = found.sample.bands(found.judge, 100)[found.rows] + 1, np.ones(len(found.compared))
    kappa, strength = _REFERENCE
    taken, label = found.answers.weight > 0, found.outcome.label
    n, sums, squares = (np.bincount(band[taken], label[taken] ** power, band.max() + 1) for power in range(3))
    seen = squares - sums**2 / np.maximum(n, 1)
    variance[found.rows] = (seen[band] + strength * found.assumed(kappa)[1]) / (n[band] + strength)
    return np.asarray(variance + 0.05 * variance[found.rows].mean() + 1e-12)
