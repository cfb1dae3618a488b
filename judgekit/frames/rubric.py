"""A table with a rubric: a Sample for each criterion, and the items that they share."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from judgekit.analysis import rubric
from judgekit.analysis.design import Categories
from judgekit.analysis.draw import StratumDraw, Wave
from judgekit.analysis.rubric import ByCriterion
from judgekit.analysis.sample import Sample
from judgekit.analysis.standing import standings
from judgekit.analysis.strata import NO_VERDICT, stratify
from judgekit.frames import columns, criteria, narrowing, reading, rubric_items
from judgekit.frames.columns import Table
from judgekit.frames.criteria import Criterion
from judgekit.frames.loading import files, load
from judgekit.frames.options import Cell
from judgekit.frames.reading import TableSample
from judgekit.messages import Message
from judgekit.results import Written, view
from judgekit.stats.designs import FEW
from judgekit.stats.engine import Index, Mask

T = TypeVar("T")


@dataclass(frozen=True)
class Rubric:
    """A table that has been loaded, and its criteria. It has none if it asks one question."""

    frame: pd.DataFrame
    found: list[Criterion]
    given: Mapping[str, Any]
    """The caller's options."""
    files: list[Path]

    @classmethod
    def of(cls, table: Table, given: Mapping[str, Any]) -> "Rubric":
        """Load a table, and look for its criteria."""
        given = {name: value for name, value in given.items() if value is not None}
        frame = load(table, given)
        return cls(frame, criteria.find(frame, given), given, files(table))

    @cached_property
    def chosen(self) -> list[Criterion]:
        """The criteria that are asked for, but for those that no judge has answered."""
        picked = criteria.picked(self.frame, self.found, self.given)
        return [one for one in picked if one.judges or one.rows is not None] or picked

    @property
    def notes(self) -> list[Message]:
        chosen = [one.name for one in self.chosen]
        left = [
            one.name for one in criteria.picked(self.frame, self.found, self.given) if one.name not in chosen
        ]
        return [Message("rubric.unjudged", criteria=left)] if left else []

    def whole(self, **how: Any) -> TableSample:
        """Read a table that asks one question, or the one criterion that is asked for."""
        return replace(reading.read(self.frame, self.given, **how), files=self.files)

    def each(self, work: Callable[[TableSample], T], **how: Any) -> dict[str, T]:
        """Read each chosen criterion, with the keywords of `reading.read`, and do some work on it."""
        done = {}
        for one in self.chosen:
            with narrowing.placing(one):
                done[one.name] = work(self.read(one, **how))
        return done

    def one_or_each(
        self, work: Callable[[TableSample, Any], T], of: Cell | None, **how: Any
    ) -> T | ByCriterion:
        """Do some work on the table, or on each criterion that has labels unless just one is asked for.

        The work also gets the label `of`, where that is one of the criterion's.
        """
        if not self.found or (len(self.chosen) == 1 and "criterion" in self.given):
            return work(self.whole(**how), of)
        sources, done = self.each(lambda source: source, **how), {}
        labelled = [one for one in self.chosen if sources[one.name].sample.labels]
        for one in labelled or self.chosen:
            own = narrowing.own_value(self.frame, self.chosen, one, "of", {**self.given, "of": of})
            with narrowing.placing(one):
                done[one.name] = work(sources[one.name], own)
        unlabelled = [name for name in sources if name not in done]
        return ByCriterion(criteria=done, unlabelled=unlabelled).reporting(self.report)

    def read(self, one: Criterion, **how: Any) -> TableSample:
        """Read one criterion, with the keywords of `reading.read`."""
        part, options = narrowing.narrowed(self.frame, self.found, one, self.given)
        return replace(reading.read(part, options, **how), files=self.files)

    def report(self, file: str | Path | None, **how: Any) -> Written:
        """Write the report of every chosen criterion."""
        written: Written = view("rubric:write")(self, file, **how)
        return written


class SharedDraw:
    """One draw of items for a rubric. It marks the rows of all criteria, whichever it is sized for."""

    def __init__(self, table: Rubric, id: str | None = None, read: Mapping[str, TableSample] = {}) -> None:
        self.table, frame = table, table.frame
        self.sources: dict[str, TableSample] = {}
        self.rows: dict[str, Index] = {}
        """Each criterion's rows of the table."""
        for one in (one for one in table.found if one.judges or one.rows is not None or one in table.chosen):
            with narrowing.placing(one):
                self.sources[one.name] = read.get(one.name) or table.read(one, need_human=False)
            self.rows[one.name] = np.arange(len(frame)) if one.rows is None else one.rows
        self.is_long = table.found[0].rows is not None
        self.key = rubric_items.key_columns(frame, id) if self.is_long else []
        """The columns that name a long table's items."""
        self.item = (
            rubric_items.numbered(frame, self.key, table.found) if self.is_long else np.arange(len(frame))
        )
        """Each row's item."""
        self.size = int(self.item.max()) + 1
        self.items = {name: self.item[rows] for name, rows in self.rows.items()}
        own = {name: source.sample for name, source in self.sources.items()}
        self.free = self._any({name: sample.free for name, sample in own.items()})
        """The items that can be drawn."""
        strata = rubric.shared_strata(own, self.items, self.size)
        for name, sample in own.items():
            # An item that lacks only some labels is drawn among those that lack the same.
            partly = self._any({name: ~sample.free}) & self.free
            if partly.any() and not sample.drawn:
                strata = strata.crossed(Categories(partly * 1, [f"lacks {name}", f"has {name}"]).filled(""))
        self.samples: dict[str, Sample] = {}
        for name, sample in own.items():
            shared = Categories(strata.codes[self.items[name]], strata.names).filled("")
            self.samples[name] = replace(sample, design=replace(sample.design, shared=shared))

    def _any(self, marked: Mapping[str, Mask]) -> Mask:
        """Mark the items that have a marked row in any of these criteria."""
        found = np.zeros(self.size, bool)
        for name, rows in marked.items():
            found[self.items[name][rows]] = True
        return found

    def allocate(self, n: int | None, seed: int, width: float | None = None) -> tuple[Wave, Categories]:
        """Count the items that the chosen criteria call for, by stratum. Also gives each item's stratum."""
        chosen = {one.name: self.samples[one.name] for one in self.table.chosen}
        judges = {name: standings(sample, width=width) for name, sample in chosen.items()}
        wave, strata = rubric.allocate(chosen, judges, n, seed)
        strata |= {name: stratify(sample)[0] for name, sample in self.samples.items() if name not in strata}
        named = {one.name for one in wave.strata}
        others = dict.fromkeys(name for own in strata.values() for name in own.names if name not in named)
        wave.strata += [StratumDraw(name, 0, 0, 0) for name in others]
        place = {one.name: at for at, one in enumerate(wave.strata)}
        codes = np.full(self.size, -1)
        for name, own in reversed(strata.items()):
            codes[self.items[name]] = np.array([place[one] for one in own.names])[own.codes]
        return wave, Categories(codes, list(place))

    def choose(self, wave: Wave, strata: Categories, ids: np.ndarray, seed: int) -> tuple[Mask, Mask]:
        """Mark the items of a wave, and those for development. `ids` has one for each row."""
        first, some = np.unique(self.item, return_index=True)[1], next(iter(self.samples.values()))
        items, for_development = rubric.choose(some, self.free, wave, strata, ids[first], seed)
        drawn, dev = np.zeros((2, self.size), bool)
        drawn[items], dev[items] = True, for_development
        return drawn, dev

    def verdicts(self) -> np.ndarray:
        """Spell the column `jk_verdicts`: each row's verdicts, after those of the earlier waves."""
        frame = self.table.frame
        said = np.full(len(frame), "", object)
        if "jk_verdicts" in frame:
            said[:] = frame["jk_verdicts"].astype(object).fillna("")
        for name, sample in self.samples.items():
            rows, classes = self.rows[name], sample.answer.names
            for judge, codes in sample.verdicts.items() if len(classes) <= FEW else ():
                said[rows] = _with_verdicts(said[rows], judge, Categories(codes, classes).filled(NO_VERDICT))
        return said


def _with_verdicts(said: np.ndarray, judge: str, verdicts: Categories) -> np.ndarray:
    """Add a judge's verdicts to each cell that lacks any, and to every cell if the judge was revised."""
    kinds = columns.factorize(pd.Series(said)).crossed(verdicts)
    rows = kinds.examples()
    cells: list[list[str]] = [said[row].split(" | ") if said[row] else [] for row in rows]
    now = [f"{judge}={verdicts.names[verdicts.codes[row]]}" for row in rows]
    earlier = [[part for part in cell if part.startswith(f"{judge}=")] for cell in cells]
    revised = any(own and own[-1] != part for own, part in zip(earlier, now, strict=True))
    # AsDrawn reads the parts by their places, so every cell gets as many.
    parts = max(1, *map(len, earlier)) + revised
    each = zip(cells, now, earlier, strict=True)
    return np.array([" | ".join(cell + [part] * (parts - len(own))) for cell, part, own in each], object)[
        kinds.codes
    ]
