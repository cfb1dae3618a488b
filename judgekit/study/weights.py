"""Design weights from the manifests alone, for labels that were drawn from other strata than today's."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import groupby

import numpy as np

from judgekit.stats import reuse
from judgekit.stats.designs import too_many_empty
from judgekit.stats.engine import Values
from judgekit.study.ledger import LedgerEntry
from judgekit.study.manifests import DrawnItem, Manifest
from judgekit.study.prompts import PromptCounts

BATCH_NAME = re.compile(r" \| batch [^|]+$")
ANY_BATCH = re.compile(r" \| batch \d+\b")


def rounds_of(waves: Sequence[Manifest], entries: Iterable[LedgerEntry]) -> list[list[Manifest]]:
    """Group the waves into runs that were drawn from the same strata of the same pool."""
    # Verdicts that change under one fingerprint make other strata of the same names.
    versions = {entry.draw: entry.judges for entry in entries if entry.event == "drawn"}
    designs, taken = {}, Counter[str]()
    for wave in waves:
        sizes = {each.name: each.size + taken[each.name] for each in wave.strata}
        designs[wave.id] = versions.get(wave.id, wave.fingerprints), wave.pool, sizes
        taken.update(item.stratum for item in wave.items)
    return [list(run) for _, run in groupby(waves, lambda wave: designs[wave.id])]


def as_drawn(
    rounds: list[list[Manifest]], batch_of: Mapping[str, str], usable: Collection[str]
) -> dict[str, float]:
    """Return each usable item's weight within its batch. `batch_of` has the drawn items still in the pool."""
    items, weights = [[item for wave in waves for item in wave.items] for waves in rounds], dict[str, float]()
    for batch in sorted(set(batch_of.values())):
        parts = []
        for (first, *_), drawn in zip(rounds, items, strict=True):
            names = [each.name for each in first.strata]
            parts.append(
                reuse.Round(
                    _sizes(first, [item for item in drawn if batch_of.get(item.id) == batch]),
                    np.array([names.index(item.stratum) for item in drawn], int),
                    np.array([item.id in usable for item in drawn], bool),
                    np.array([batch_of.get(item.id) == batch for item in drawn], bool),
                )
            )
        for drawn, shares in zip(items, reuse.weights(parts), strict=True):
            weights |= {item.id: share for item, share in zip(drawn, shares, strict=True) if share}
    return weights


def within_strata(counts: PromptCounts, usable: Collection[str]) -> dict[str, float]:
    """Return each usable item's weight in the strata of a comparison's waves, which are on record.

    A batch has none while its labels miss a part of it, such as the identical answers.
    """
    answers = {
        item: counts.kinds[at.kind][1][at.answer] for item, at in counts.places.items() if item in usable
    }
    taken, sizes = Counter(one.stratum for one in answers.values()), Counter[tuple[object, int]]()
    for prompts, kind in counts.kinds:
        for one in kind:
            sizes[counts.cells[one.cell][0], one.stratum] += prompts
    weight: dict[int, float] = {}
    for batch in {batch for batch, _ in sizes}:
        own = {stratum: size for (its, stratum), size in sizes.items() if its == batch}
        size, labels = np.array([(size, taken[stratum]) for stratum, size in own.items()]).T
        if not too_many_empty(size * labels.sum() / size.sum(), labels == 0):
            weight |= {at: own[at] / taken[at] / size.sum() for at in own if taken[at]}
    return {item: weight[one.stratum] for item, one in answers.items() if one.stratum in weight}


def _sizes(wave: Manifest, batch: Sequence[DrawnItem]) -> Values:
    """Return the size of each stratum of a wave, or zero where it holds another batch than these items'."""
    own = {"".join(BATCH_NAME.findall(item.stratum)) for item in batch}
    return np.array([one.size * ("".join(BATCH_NAME.findall(one.name)) in own) for one in wave.strata], float)
