"""The strata that a wave is drawn from. They do not depend on the order of the rows."""

from functools import reduce

import numpy as np

from judgekit import limits
from judgekit.analysis.design import Categories
from judgekit.analysis.sample import Sample
from judgekit.stats.engine import Codes

NO_VERDICT = "(no verdict)"
ADDED = "added later"
"""In brackets, marks the strata of a table's later batch."""
BY_MAJORITY = ["judges agree", "judges split"]
"""Mark the strata of many judges, which hold the verdict of their majority."""
_JOINT = 3  # up to this many judges, each combination of their verdicts is a stratum
_QUARTERS = [f"quarter {place}" for place in range(1, 5)]
_SIGNAL = ["low signal", "middle signal", "high signal"]


def stratify(sample: Sample) -> tuple[Categories, Codes]:
    """Stratify by verdict, by the design's columns and by a signal that helps.

    Returns each row's stratum, and each stratum's verdicts as one code.
    """
    strata = verdicts = sample.design.shared or _verdicts(sample)
    for name, column in sample.design.strata.items():
        if len(column.names) <= limits.STRATA:
            strata = strata.crossed(column.filled("(empty)"))
        if max(len(column.names), len(strata.names)) > limits.STRATA:
            sample.refuse(
                f'With column "{name}" there are over {limits.STRATA:,} strata. Use a coarser column.'
            )
    judge = None if sample.design.shared else next(iter(sample.verdicts), None)
    if judge and sample.signals and sample.labels and sample.weighted(judge).signalled:
        strata = strata.crossed(_signal(sample, judge, verdicts))
    drawn_from, batched = sample.design.drawn_from, sample.design.batch is not None
    if (
        drawn_from is not None
        and sample.drawn
        and (batched or (drawn_from.codes[sample.wave == 0] >= 0).any())
    ):
        # Earlier waves were random only within their own strata, so those are never merged.
        earlier = _with_added(drawn_from, strata, int(sample.wave.max()))
        if not strata.refines(earlier) or any(ADDED in name for name in earlier.names):
            strata = earlier if earlier.refines(strata) else strata.crossed(earlier)
    # A cell may itself read "(empty)" or hold a bar, and a stratum is known by its name.
    if len(set(strata.names)) < len(strata.names):
        strata = strata._replace(names=[f"{name} #{place}" for place, name in enumerate(strata.names, 1)])
    return strata, verdicts.codes[strata.examples()]


def is_steered(strata: Categories) -> bool:
    """Tell whether a signal cuts the strata."""
    return any(third in strata.names[0].split(" | ") for third in _SIGNAL)


def _with_added(earlier: Categories, strata: Categories, wave: int) -> Categories:
    """Give the rows that no earlier stratum holds their `strata`, named as a batch of their own."""
    mark = f"({ADDED})" if wave == 1 else f"({ADDED}, after wave {wave})"
    codes = np.where(earlier.codes < 0, len(earlier.names) + strata.codes, earlier.codes)
    return Categories(codes, [*earlier.names, *(f"{name} | {mark}" for name in strata.names)]).filled("")


def _verdicts(sample: Sample) -> Categories:
    if not sample.verdicts:
        return Categories(np.zeros(len(sample.label), np.intp), ["all"])
    each = []
    for judge, verdict in sample.verdicts.items():
        band = sample.bands(judge, 100)
        each.append(Categories(band, sample.answer.names if band is verdict else _QUARTERS))
    if len(each) == 1 or (len(each) <= _JOINT and len(sample.answer.classes) <= 3):
        return reduce(Categories.crossed, (one.filled(NO_VERDICT) for one in each))
    # Boyer and Moore's vote finds the majority's verdict, where there is one, in a pass over the judges.
    leader, lead = each[0].codes, np.zeros(len(sample.label), np.int32)
    for band, _ in each:
        leader = np.where(lead == 0, band, leader)
        lead += np.where(band == leader, 1, -1)
    agreeing = np.asarray(sum((band == leader) * 1 for band, _ in each))
    split = Categories((agreeing < 0.8 * len(each)) * 1, BY_MAJORITY).filled("")
    return Categories(leader, max((names for _, names in each), key=len)).filled(NO_VERDICT).crossed(split)


def _signal(sample: Sample, judge: str, verdicts: Categories) -> Categories:
    """Cut the signals' first principal component into thirds within each verdict.

    No label shapes them: strata fitted to the labels would look purer than they are.
    """
    count = np.ones(len(verdicts.codes)) if sample.design.count is None else sample.design.count
    sizes = np.bincount(verdicts.codes, count)
    centred = []
    for make in sample.rows(judge).signal:
        values = make()
        values = values - (np.bincount(verdicts.codes, values * count) / sizes)[verdicts.codes]
        centred.append((values / (np.sqrt(count @ values**2) + 1e-9)).astype(np.float32))
    x = np.stack(centred)
    axis = np.linalg.eigh([x @ (one * count) for one in x])[1][:, -1].round(4)
    score = axis * np.sign(axis[np.abs(axis).argmax()]) @ x
    steps = np.rint((score - score.min()) / (np.ptp(score) or 1) * 255).astype(np.intp)
    mass = np.bincount(verdicts.codes * 256 + steps, count, len(sizes) * 256).reshape(-1, 256)
    thirds = np.minimum(3 * (mass.cumsum(1) - mass / 2) / sizes[:, None], 2).astype(np.intp)
    return Categories(thirds[verdicts.codes, steps], _SIGNAL).filled("")
