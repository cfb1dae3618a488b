"""pool.json: the summary of a step's pool that is kept in git, and what two branches' summaries come to."""

from collections import Counter

import msgspec
from msgspec.structs import replace

from judgekit.study.manifests import Manifest
from judgekit.study.parts import PoolPart, latest
from judgekit.study.prompts import Cell, PromptCounts


class DrawnRow(msgspec.Struct, frozen=True, omit_defaults=True):
    id: str
    """The item."""
    cell: Cell
    """Its cell now."""
    shown: str = ""
    """For a table's row, the hash of its text now. A label given on other text does not count."""
    sets: list[list[str] | None] = []
    """For a step that extracts sets, each judge's, with its entries hashed."""


class Summary(msgspec.Struct, frozen=True):
    fingerprints: dict[str, str]
    """Those of the judges whose verdicts are counted here."""
    waves: int
    """The waves drawn so far."""
    items: int
    """The items in the pool."""
    unjudged: int
    """The items that wait for a verdict, and the sessions whose items are out of date."""
    columns: list[str]
    """The first wave that could draw an item, its cluster, source and answering model; then each judge,
    and the step's own columns."""
    drawn: list[DrawnRow]
    """The items that any wave drew."""
    counts: list[Cell]
    """Each cell, followed by its number of items, the drawn ones included."""
    failed: float = 0.0
    """For generated text, the share of the items on which the model failed, and which so have no pieces."""
    lacking: list[str] = []
    """Drawn items that the copy which last added to the pool did not have."""
    whole: bool = True
    """False while `counts` leaves out some of `parts`, since no copy that has them all has run yet."""
    draws: list[str] = []
    """The `id` of each wave."""
    parts: list[PoolPart] = []
    """The tables or sessions that the items come from."""
    imported: dict[str, tuple[str, str]] = {}
    """For each judge whose verdicts came from a file, that file's path and the hash of its lines."""
    rejudged: dict[str, list[str]] = {}
    """By the `id` of a wave, the judges whose verdicts have changed on over 1% of its pool."""
    prompts: PromptCounts | None = None
    """Where a metric compares systems, the pool's prompts, counted by kind."""

    def verdicts(self, judge: str) -> Counter[str | int | None]:
        """Count the items by verdict; None stands for a missing one."""
        tally, place = Counter[str | int | None](), self.columns.index(judge)
        for cell in self.counts:
            tally[cell[place]] += int(cell[-1] or 0)
        return tally

    def counts_as(self, other: "Summary") -> bool:
        """Tell whether two summaries have the same cells, and the same drawn items in them."""
        mine, theirs = ([(row.id, row.cell, row.shown) for row in one.drawn] for one in (self, other))
        return (self.counts, mine) == (other.counts, theirs)


def merged(summaries: list[Summary], waves: list[Manifest], fingerprints: dict[str, str]) -> Summary:
    """Join the summaries of merged branches. If they count different pools, the result is not `whole`."""
    placed = [_renumbered(each, waves) for each in summaries]
    parts = {part.key: part for part in latest([part for each in placed for part in each.parts])}
    # The rows of a table that the other branch has replaced may have been taken out on purpose.
    current = [each for each in placed if all(part.key in parts for part in each.parts)]
    first = max(current or placed, key=lambda each: (each.fingerprints == fingerprints, each.items))
    design = first.fingerprints, first.columns
    alike = [each for each in current if (each.fingerprints, each.columns) == design]
    rows = {row.id: row for each in alike for row in each.drawn}
    draws = {draw for each in placed for draw in each.draws}
    whole = len(alike) == len(placed) and all(
        each.whole
        and (each.counts, each.unjudged) == (first.counts, first.unjudged)
        and (each.prompts and each.prompts.listing(())) == (first.prompts and first.prompts.listing(()))
        and {part.key for part in each.parts} == parts.keys()
        and all(rows[row.id] == row for row in each.drawn)
        for each in placed
    )
    places = {item: at for each in alike if each.prompts for item, at in each.prompts.places.items()}
    return replace(
        first,
        prompts=first.prompts and replace(first.prompts, places=places),
        waves=len(draws),
        drawn=[rows[item] for item in sorted(rows)],
        whole=whole,
        rejudged={draw: judges for each in alike for draw, judges in each.rejudged.items()},
        draws=[wave.id for wave in waves if wave.id in draws],
        parts=[parts[key] for key in sorted(parts)],
    )


def _renumbered(summary: Summary, waves: list[Manifest]) -> Summary:
    """Give each cohort the number that its wave has among the merged waves."""
    by_id, number = {wave.id: wave for wave in waves}, dict[object, int]()
    for cohort, draw in enumerate(summary.draws, 1):
        if draw in by_id:
            number[cohort] = next(wave.wave for wave in waves if wave.frame == by_id[draw].frame)

    def moved(cell: Cell) -> Cell:
        return number.get(cell[0], len(waves) + 1), *cell[1:]

    drawn = [replace(row, cell=moved(row.cell)) for row in summary.drawn]
    prompts = summary.prompts and replace(summary.prompts, cells=[*map(moved, summary.prompts.cells)])
    return replace(summary, drawn=drawn, counts=sorted(map(moved, summary.counts), key=str), prompts=prompts)
