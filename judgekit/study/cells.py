"""Coarsening a pool's cells, so that its summary stays small and names no group."""

from collections.abc import Collection
from zlib import crc32

from judgekit.items import digest
from judgekit.study.prompts import Cell

MAX_CLUSTERS = 1000
"""Beyond this many, groups are merged at random: totals keep their variance, and the summary stays small."""


def in_tenths(cells: list[Cell], place: int) -> list[Cell]:
    """Round a score's values down to ten of them, so that the summary stays small."""
    try:
        scores = {cell[place]: float(str(cell[place])) for cell in cells if cell[place]}
    except ValueError:
        return cells
    ranked = sorted(scores, key=lambda text: (scores[text], text))
    width = -(-len(ranked) // 10)
    floor = {text: ranked[rank - rank % width] for rank, text in enumerate(ranked)}
    return [(*cell[:place], floor.get(cell[place]), *cell[place + 1 :]) for cell in cells]


def cluster_numbers(groups: Collection[str]) -> dict[str, int]:
    """Number the groups, whose names stay out of git."""
    if len(groups) > MAX_CLUSTERS:
        return {group: crc32(digest(group).encode()) % MAX_CLUSTERS for group in groups}
    return {group: number for number, group in enumerate(sorted(groups))}


def with_clusters(cells: list[Cell]) -> list[Cell]:
    """Put numbers in place of the groups' names."""
    numbers = cluster_numbers({str(group) for _, group, *_ in cells} - {""})
    return [(cohort, numbers.get(str(group)), *rest) for cohort, group, *rest in cells]
