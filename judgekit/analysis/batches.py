"""Labels speak for the items that could have been drawn: which batches are unchecked, and their top-up.

A batch is the items that joined the pool between two waves. Each is a stratum of its own, whatever its
verdicts look like, since a judge can err on new items without its verdicts showing it.
"""

from collections.abc import Sequence
from math import ceil
from typing import TYPE_CHECKING

import numpy as np

from judgekit.analysis.decision import Check
from judgekit.stats.engine import Mask, Values

if TYPE_CHECKING:
    from judgekit.analysis.sample import Sample

# `benchmarks.batches` measures the coverage and the false admissions that these give.
_ENOUGH = 15  # labels from which a batch's own variance can be trusted, however large the batch is
_SPARSEST = 0.5  # a smaller batch needs this share of the labels that a proportional sample would give it
_SPARE = 1.2  # a top-up exceeds the least by this factor, so that a skip does not call for another
_FEWEST = 4  # two labels for each of two verdicts
_BEHIND = 0.75  # under this share of its proportional labels, a batch is what keeps the intervals wide


def _counts(sample: "Sample") -> tuple[Values, Values]:
    """Return each batch's drawn labels, and those that it would have at the density of the other batches."""
    batch = sample.design.batch
    assert batch is not None
    items = np.bincount(batch, sample.design.count).astype(float)
    labels = np.bincount(batch, (sample.label >= 0) & (sample.wave > 0)).astype(float)
    return labels, items * (labels.sum() - labels) / np.maximum(items.sum() - items, 1)


def _least(proportional: Values) -> Values:
    return np.minimum(np.ceil(_SPARSEST * proportional), _ENOUGH)


def unchecked(sample: "Sample") -> Mask:
    """Mark the unlabelled rows of the batches that have too few labels to speak for them."""
    if sample.design.batch is None:
        return np.zeros(len(sample.label), bool)
    labels, proportional = _counts(sample)
    return np.asarray((labels < _least(proportional))[sample.design.batch] & (sample.label < 0))


def first_end(sample: "Sample") -> int:
    """Return the first wave that left no item of the pool undrawn, as the pool was then. Zero if none did."""
    batch, wave = sample.design.batch, sample.wave
    if sample.design.weighted_pool:  # the undrawn items are elsewhere
        return 0
    if batch is not None and (np.bincount(batch, sample.free) < np.minimum(np.bincount(batch), 1)).any():
        drawn, unfinished = np.flatnonzero(wave), np.bincount(batch, sample.free) > 0
        for number in np.unique(wave[drawn]):
            begun, later = (batch[drawn[rows]] for rows in (wave[drawn] <= number, wave[drawn] > number))
            if not unfinished[begun].any() and not np.isin(later, begun).any():
                return int(number)
    return 0 if sample.left else int(wave.max())


def top_up(sample: "Sample", checks: Sequence[Check]) -> int:
    """Return the fewest labels on the unchecked rows that keep the `checks` of the other rows passed.

    With n₀ labels on the others, n on a share w of the pool multiply the variance by (1 - w)² + w² n₀ / n,
    if the judge errs as often there. The checks pass until that uses up their margin.
    """
    assert sample.design.batch is not None
    labels, proportional = _counts(sample)
    batches = np.unique(sample.design.batch[sample.unchecked])
    given, share = labels[batches].sum(), sample.share(sample.unchecked)
    wanted = np.maximum(np.ceil(_SPARE * _least(proportional)) - labels, 0)[batches].sum()
    if checks and all(check.outcome == "passed" for check in checks):
        margin = min(map(_margin, checks))
        wanted = max(wanted, share**2 * (labels.sum() - given) / (margin**2 - (1 - share) ** 2) - given)
    return min(max(ceil(wanted), _FEWEST), sample.items(sample.unchecked & (sample.free | sample.open)))


def _margin(check: Check) -> float:
    """Return the factor by which a passed check's deciding bounds could widen and still pass."""
    value, (low, high) = check.interval.value, check.interval.deciding
    assert value is not None and low is not None and high is not None
    sides = [(check.least, low)] + ([] if check.most is None else [(check.most, high)])
    return max(min(abs(value - limit) / max(abs(value - bound), 1e-9) for limit, bound in sides), 1.0)


def behind(sample: "Sample") -> tuple[Mask, int]:
    """Mark the free rows of the thinly labelled later batches, and count the labels that they lack."""
    batch = sample.design.batch
    if batch is None:
        return np.zeros(len(sample.label), bool), 0
    labels, proportional = _counts(sample)
    # Beside a far larger batch, as many labels as all the others have is the most that can be asked.
    even = np.minimum(proportional, labels.sum() - labels)
    thin = labels < _BEHIND * even
    thin[batch[sample.wave == 1]] = False
    rows = thin[batch] & sample.free
    return rows, min(ceil((even - labels)[thin].sum()), sample.items(rows))
