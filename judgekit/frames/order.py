"""What the order of a table's rows shows: where people went through it, and where a draw ended."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import xlogy

from judgekit.analysis.sample import Sample
from judgekit.answers.base import MISSING
from judgekit.frames import columns
from judgekit.stats.designs import crossed
from judgekit.stats.engine import Codes, Index, Mask, Values

_MOSTLY = 0.6  # few people label a larger share of a table as a sample
DENSE = 1 / 3
"""People who leave the hard rows still label a larger share than this of those that they go through."""
_BREAK = 15  # more blank rows than this, one after another, end a labelled run
# A run with fewer gaps, or a smaller share of the labels, is labelled blocks that lie side by side.
_GAPS, _LARGE = 4, 0.1
_FEW = 30  # the order of fewer labels shows nothing
_SOLID = 0.9  # drawn rows that fill this share of their span were sorted together
_FALSE_ALARMS = 1e-6  # of a random sample, by each test of its rows' places


def passed_over(frame: pd.DataFrame, sample: Sample) -> Mask | None:
    """Mark the blank rows that people went through, as when a rater leaves the hard ones."""
    answered, verdict = sample.label != MISSING, sample.bands(next(iter(sample.verdicts), None))
    if sample.share(answered) > _MOSTLY:
        stopped = answered.sum() >= _FEW and stopped_part_way(frame, sample.label, verdict)
        return None if stopped else np.asarray(~answered)
    if sample.design.count is not None:
        return None
    stratum, passed = crossed(sample.design.stratum, verdict), np.zeros(len(answered), bool)
    chance = (np.bincount(stratum, answered) / np.bincount(stratum))[stratum]
    begun, effect = np.ones(len(answered), bool), 1.0
    if sample.design.group is not None:  # of whole groups, some lie side by side by chance
        cluster = sample.clusters()
        labels = np.bincount(cluster, answered)
        begun, effect = (labels[cluster] > 0) | (sample.design.group < 0), labels @ labels / labels.sum()
    for order in _orders(frame):
        inside = _between(order, answered, stratum)
        for rows in (order, order[np.argsort(stratum[order], stable=True)]):
            for start, stop in _dense_runs(answered[rows], chance[rows], effect):
                passed[rows[start:stop]] |= inside[rows[start:stop]]
    passed &= begun & ~answered
    return passed if passed.any() else None


def stopped_part_way(frame: pd.DataFrame, label: Codes, verdict: Codes) -> bool:
    """Tell whether each verdict's labels are in one run, and not because the table was sorted by them."""
    answered = label != MISSING
    runs, cells = 1 + np.count_nonzero(np.diff(label[answered])), crossed(verdict, label)[answered]
    if runs <= len(np.unique(cells)) and answered.sum() > _BREAK * runs:
        return False
    return not any((_between(order, answered, verdict) & ~answered).any() for order in _orders(frame))


def beyond(frame: pd.DataFrame, drawn: Mask, verdict: Codes) -> Mask:
    """Mark the rows before or after all the drawn ones, if a random draw would have reached them."""
    found, home = np.zeros(len(drawn), bool), verdict + 1
    sizes, taken = np.bincount(home), np.bincount(home, drawn)
    for order in _orders(frame):
        places = np.flatnonzero(drawn[order])
        if len(places) > _SOLID * (np.ptp(places) + 1):
            continue
        for end in (order[: places[0]], order[places[-1] + 1 :]):
            inside = 1 - np.bincount(home[end], minlength=len(sizes)) / np.maximum(sizes, 1)
            # In a sorted table the gaps are uneven, so the end must also be far longer than any of them.
            if len(end) > 3 * np.diff(places).max() and xlogy(taken, inside).sum() < np.log(_FALSE_ALARMS):
                found[end] = True
    return found


def _orders(frame: pd.DataFrame) -> Iterator[Index]:
    """Give the rows as they stand, and as they stood before any sort if their ids or index number them."""
    yield np.arange(len(frame))
    name = columns.first(frame, "item_id", "id")
    numbered = name and str(frame[name].iloc[0]).isdigit()
    ids = pd.Index(pd.to_numeric(frame[name], errors="coerce")) if numbered else frame.index
    if pd.api.types.is_integer_dtype(ids.dtype) and not ids.is_monotonic_increasing and ids.is_unique:
        yield np.asarray(ids.argsort())


def _between(order: Index, answered: Mask, stratum: Codes) -> Mask:
    """Mark the rows that lie, in this order, between the first and the last label of their stratum."""
    place, home = np.empty_like(order), stratum + 1
    place[order] = np.arange(len(order))
    first, last = np.full(home.max() + 1, len(order)), np.full(home.max() + 1, -1)
    np.minimum.at(first, home[answered], place[answered])
    np.maximum.at(last, home[answered], place[answered])
    return np.asarray((first[home] <= place) & (place <= last[home]))


def _dense_runs(answered: Mask, chance: Values, effect: float) -> Iterator[tuple[int, int]]:
    """Find the runs with far more labels than their rows' `chance` gives: a scan by the Chernoff bound."""
    places = np.flatnonzero(answered)
    first = np.flatnonzero(np.diff(places, prepend=-np.inf) > _BREAK + 1)
    labels = np.diff(first, append=len(places))
    start, stop = places[first], places[first + labels - 1] + 1
    total, rows = np.append(0, chance.cumsum()), stop - start
    share, expected = labels / rows, ((total[stop] - total[start]) / rows).clip(1e-9, 1 - 1e-9)
    surprise = xlogy(labels, share / expected) + xlogy(rows - labels, (1 - share) / (1 - expected))
    unlikely = surprise / effect > np.log(len(first) / _FALSE_ALARMS)
    gaps = np.add.reduceat(np.diff(places, prepend=places[0]) > 1, first) - (first > 0)
    dense = (
        unlikely & (gaps >= _GAPS) & (labels >= _LARGE * len(places)) & (share > np.maximum(expected, DENSE))
    )
    return zip(start[dense], stop[dense], strict=True)
