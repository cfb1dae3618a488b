"""Several raters with missing labels: their consensus, and their inter-rater reliability.

Labels are an array of [rater, item], with a negative code where a rater gave none.
"""

from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from judgekit.stats.agreement import Scale
from judgekit.stats.designs import Rows, distinct, of_values
from judgekit.stats.engine import Bounds, Codes, Index, Values

# The `krippendorff` package builds arrays of rows × values² cells: 745 GiB for the case of 1,000 values in
# `benchmarks.validate_speed`. Within these two limits it adds at most about 5 ms and 25 MB.
_LIBRARY_ROWS = 10_000
_LIBRARY_CELLS = 1_000_000


def _votes(labels: Codes, size: int) -> tuple[Index, Index, Index]:
    """Return each (item, label) that occurs, sorted by item and then label, and how many raters gave it."""
    rater, item = np.nonzero(labels >= 0)
    found, place = distinct(item * size + labels[rater, item], labels.shape[1] * size)
    return found // size, found % size, np.bincount(place, minlength=len(found))


def leaders(labels: Codes, size: int) -> Index:
    """Return, for each item, the labels with the most votes in rising order, padded with -1."""
    item, label, votes = _votes(labels, size)
    most = np.zeros(labels.shape[1], np.intp)
    np.maximum.at(most, item, votes)
    item, label = item[votes == most[item]], label[votes == most[item]]
    place = np.arange(len(item)) - np.searchsorted(item, item)
    found = np.full((labels.shape[1], place.max(initial=0) + 1), -1)
    found[item, place] = label
    return found


def in_turn(choices: Index, keys: Callable[[Index], Sequence[NDArray[Any]]]) -> Index | None:
    """Keep the rows that have several choices, and let like rows put each choice first in turn.

    Always taking the first would bias whatever needs one label an item. `keys` put like beside like.
    Returns None if no row has several.
    """
    count = (choices >= 0).sum(1)
    split = np.flatnonzero(count > 1)
    if not len(split):
        return None
    split = split[np.lexsort((*keys(split), *choices[split].T[::-1]))]
    columns = (np.arange(len(split))[:, None] + np.arange(choices.shape[1])) % count[split, None]
    tied = np.full(choices.shape, -1)
    tied[split] = np.where(choices[split] >= 0, np.take_along_axis(choices[split], columns, 1), -1)
    return tied


def middles(labels: Codes) -> Index:
    """Return each item's lower and upper median, which may be the same; -1 where it has no label."""
    given = (labels >= 0).sum(0)
    places = np.minimum(len(labels) - given + np.array([given - 1, given]) // 2, len(labels) - 1)
    return np.where(given > 0, np.take_along_axis(np.sort(labels, 0), places, 0), -1).astype(np.intp)


def alpha(labels: Codes, scale: Scale, group: Codes | None = None) -> Bounds:
    """Estimate Krippendorff's α (Krippendorff 2011) from items that each have two labels or more.

    The value is the `krippendorff` package's wherever that can compute it. The package gives no interval, so
    the bounds come from α's linearisation as a ratio of two sums over the items, clustered by `group`. That
    ratio equals α, in time and memory that do not grow with the number of distinct values. It is therefore
    also the value on data that are too large for the package, and is NaN where one value was given
    throughout.
    """
    item, label, votes = _votes(labels, len(scale.values))

    def by_item(values: Values | Index) -> Values:
        return np.bincount(item, votes * values).astype(float)

    given = by_item(np.ones(len(item)))
    shares = np.bincount(label, votes, len(scale.values)) / given.sum()
    # Each item's observed and expected disagreement, and the disagreement of two neighbouring values.
    if scale.categorical:
        level: Literal["nominal", "ordinal", "interval"] = "nominal"
        observed = (given**2 - by_item(votes)) / (given - 1)
        chance, split = by_item(1 - 2 * shares[label] + shares @ shares), 1.0
    else:
        level = "ordinal" if scale.ranked else "interval"
        points = shares.cumsum() - shares / 2 if scale.ranked else scale.values
        points = (points - shares @ points) / (np.ptp(points[shares > 0]) or 1)
        squares = by_item(points[label] ** 2)
        observed = 2 * (given * squares - by_item(points[label]) ** 2) / (given - 1)
        chance, split = 2 * squares, float(np.diff(points[shares > 0]).max(initial=0)) ** 2
    none = np.zeros(len(given), np.intp)
    typical = chance.sum() / given.sum()
    # The prior's support includes two raters who differ, even where all have agreed so far.
    possible = [(2 * (typical - split), 2 * typical)]
    top = chance - (1 - 1 / given.sum()) * observed
    design, ratio = of_values(Rows(none, none, group=group), top, chance, (-1, 1), possible)
    (found,) = design.bounds([ratio])

    # Unanimous items add only their number of labels to the diagonal of the coincidence matrix, so those of
    # one value can share a row. Every other item has its own, after these.
    used, disputed = np.flatnonzero(shares), np.bincount(item) > 1
    size, rows = len(used), len(used) + np.count_nonzero(disputed)
    if np.isnan(found.value) or rows > _LIBRARY_ROWS or rows * size**2 > _LIBRARY_CELLS:
        return found
    import krippendorff

    column = ((shares > 0).cumsum() - 1)[label]
    row = np.where(disputed[item], size - 1 + disputed.cumsum()[item], column)
    counts = np.bincount(row * size + column, votes, rows * size).reshape(rows, size)
    domain = points[used] if scale.continuous else used
    value = krippendorff.alpha(value_counts=counts, value_domain=domain, level_of_measurement=level)
    # The two values can differ by rounding, which must not put the estimate outside its bounds.
    return Bounds(np.asarray(value), np.minimum(found.low, value), np.maximum(found.high, value))
