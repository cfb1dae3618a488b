"""What the labels cannot speak for: slices that they miss, and the rows that people skipped or left open."""

from dataclasses import replace

import numpy as np

from judgekit.analysis.sample import Sample
from judgekit.answers.base import MISSING
from judgekit.stats.corrected import Statistic
from judgekit.stats.engine import Mask, Values

_UNSPOKEN = 0.05  # the share of a slice that may be of a kind without labels, before it gets no figure


def has_figures(whole: Sample, part: Sample, judge: str | None) -> bool:
    """Tell whether a slice has random labels on nearly all kinds of its rows.

    Otherwise its value would be borrowed from labels on other verdicts, or from a few that were hand-picked.
    """
    random = (part.label >= 0) & ((part.wave > 0) | (not whole.drawn))
    band = part.bands(judge) + 1
    unspoken = (np.bincount(band, random)[band] == 0) & (part.label < 0) | part.unchecked
    return bool(part.counted.any()) and part.share(unspoken) <= _UNSPOKEN


def without_open_wave(sample: Sample) -> Sample | None:
    """Return the sample as it stood before its last wave, if that is only partly labelled."""
    last = int(sample.wave[sample.label != MISSING].max(initial=0))
    if last < 2 or not (sample.open & (sample.wave == last)).any():
        return None
    return sample.until(last - 1)


def _unknown(sample: Sample) -> Values:
    """Count for each row the drawn items whose label is not known: itself, and any deleted beside it."""
    return np.asarray(
        sample.unsettled * 1.0 + (0 if sample.design.deleted is None else sample.design.deleted)
    )


def at_stake(sample: Sample, judge: str | None) -> tuple[Values, Values]:
    """Return the share of the pool that each row stands for, and the share whose labels could be anything."""
    filled = replace(sample, signals={}, label=np.where(sample.unsettled, sample.label.max(), sample.label))
    shares = filled.weights(judge)
    return shares, shares * _unknown(sample) + filled.unchecked / filled.items()


def worst_shifts(
    sample: Sample, judge: str | None, values: Values, statistic: Statistic, among: Mask
) -> tuple[Values, Values] | None:
    """Return how far the skipped, open, deleted and unchecked rows could move each term, down and up.

    These are Manski's worst-case bounds, to first order: each such row takes whichever end of the `values`
    has the greater influence, in place of the mean label of its verdict. None if there is no such row.
    """
    rows = np.flatnonzero(among & ((_unknown(sample) > 0) | sample.unchecked))
    if not len(rows):
        return None
    shares, stakes = at_stake(sample, judge)
    stake = stakes[rows] / shares[among].sum()
    taken, counted = np.flatnonzero(among & sample.counted), values[sample.answer.scale.counted]
    known, weight, ends = values[sample.label[taken]], shares[taken], (counted.min(), counted.max())
    with np.errstate(divide="ignore", invalid="ignore"):
        fit = statistic(
            np.concatenate([taken, rows, rows]),
            np.append(known, np.repeat(ends, len(rows))),
            np.append(weight / weight.sum(), np.zeros(2 * len(rows))),
        )
    low, high = np.split(np.nan_to_num(fit.influence[len(taken) :]), 2)
    band = sample.bands(judge) + 1
    sums, totals = (np.bincount(band[taken], one, band.max() + 1) for one in (weight * known, weight))
    mean = np.divide(sums, totals, out=np.full(len(sums), np.mean(ends)), where=totals > 0)[band[rows]]
    assumed = low + (high - low) * ((mean - ends[0]) / (np.ptp(ends) or 1))[:, None]
    return stake @ (assumed - np.minimum(low, high)), stake @ (np.maximum(low, high) - assumed)
