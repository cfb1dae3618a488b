"""What a table's `jk_` columns say of its draws, held against the rows and verdicts that it has now."""

import re
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from judgekit.analysis.design import Categories
from judgekit.analysis.sample import Sample
from judgekit.analysis.strata import ADDED, NO_VERDICT
from judgekit.answers import spelling
from judgekit.answers.base import MISSING
from judgekit.frames import columns
from judgekit.frames.recorded import OPTIONS
from judgekit.messages import Message
from judgekit.stats.designs import crossed
from judgekit.stats.engine import Codes, Mask, Values
from judgekit.stats.imbalance import imbalance

_Z = 3.0  # standard deviations by which a filtered table's drawn rows may differ from their expected number
_FALSE_ALARMS = 0.001  # of the test that drawn and undrawn rows have the same verdicts
_FEW_PICKED = 0.05  # a share of a stratum's undrawn rows whose labels cannot bias the rest noticeably
_ALMOST_ALL = 0.99
_BATCH = re.compile(rf"\({ADDED}[^)]*\)")
_STUDY_BATCH = re.compile(rf"{_BATCH.pattern}|batch \d+$")


class Draws:
    """The record of a table's draws. A *cell* is the rows that one wave drew from one stratum."""

    def __init__(self, frame: pd.DataFrame, sample: Sample) -> None:
        self.frame, self.sample, rows = frame, sample, len(frame)
        self.chance, self.size = (
            columns.numbers(frame, name) if name in frame.columns else np.full(rows, np.nan)
            for name in ("jk_chance", "jk_drawn")
        )
        self.strata = sample.design.drawn_from or Categories(np.full(rows, -1), [])
        self.undrawn = sample.wave == 0
        self.items = np.ones(rows) if sample.design.count is None else sample.design.count

    @cached_property
    def _cells(self) -> pd.DataFrame:
        """The drawn rows that have a chance, each with the number of its cell."""
        rows = np.flatnonzero(~self.undrawn & (self.chance > 0) & (self.chance <= 1))
        found = pd.DataFrame(
            {
                "stratum": self.strata.codes[rows],
                "wave": self.sample.wave[rows],
                "chance": self.chance[rows].round(6),
                "size": np.nan_to_num(self.size[rows]),
            },
            index=rows,
        )
        return found.assign(cell=found.groupby(list(found)).ngroup(), chance=self.chance[rows])

    @cached_property
    def _by_cell(self) -> pd.DataFrame:
        cells = self._cells.groupby("cell")
        return cells.first().assign(present=cells.size())

    @property
    def stacked(self) -> bool:
        """Whether tables that were sampled apart have been stacked, so that a stratum has several chances."""
        known = self._by_cell[self._by_cell["stratum"] >= 0]
        return bool(known.duplicated(["stratum", "wave"]).any())

    @property
    def has_copies(self) -> bool:
        """Whether a cell has more rows than were drawn."""
        cells = self._by_cell
        return bool(((cells["size"] > 0) & (cells["present"] > cells["size"])).any())

    @property
    def pool_is_labelled(self) -> bool:
        """Whether the rows that could have been drawn are there, and were labelled after all."""
        could = self.undrawn & (self.size != 0) & (self.strata.codes >= 0)
        return bool(could.sum() >= _ALMOST_ALL * (1 / self._cells["chance"] - 1).sum())

    @cached_property
    def added(self) -> Mask:
        """The rows that have joined the table since its last draw."""
        if OPTIONS in self.frame.columns and "jk_chance" not in self.frame.columns:
            return np.asarray(self.undrawn & (columns.categories(self.frame, OPTIONS).codes < 0))
        blank: Mask = self.undrawn & (self.strata.codes < 0)
        if (self.undrawn & ~blank).any():
            return np.asarray(self.strata.codes < 0)
        # No undrawn row has a stratum. Either they are all new, or the drawn rows were joined to their pool.
        cells = self._by_cell
        pool = (np.maximum(cells["size"], cells["present"]) / cells["chance"]).sum()
        fewest, most = self.items[self.sample.free | ~self.undrawn].sum(), self.items.sum()
        known = "jk_stratum" in self.frame.columns or most > pool
        return blank & bool(len(cells) and known and not _ALMOST_ALL * fewest <= pool <= most / _ALMOST_ALL)

    def batches(self) -> Codes | None:
        """Return each row's batch, if there are several."""
        marks = _STUDY_BATCH if OPTIONS in self.frame.columns else _BATCH
        named = np.unique(
            [*("".join(marks.findall(name)) for name in self.strata.names), ""], return_inverse=True
        )
        batch = crossed(named[1][self.strata.codes], self.added * 1)
        return batch if batch.any() else None

    def deleted(self) -> Codes | None:
        """Count the drawn rows that are gone, by sharing each cell's among the rows that it has left.

        A filter on the items takes drawn and undrawn rows alike, and leaves a random sample of the rest.
        """
        cells, pool = self._by_cell, self.undrawn & ~self.added & (self.size != 0)
        if not len(cells):
            return None
        stratified = (self.strata.codes[pool] >= 0).any()
        home = (cells["stratum"].to_numpy() + 1) * stratified
        size, present, chance = (cells[name].to_numpy(float) for name in ("size", "present", "chance"))

        def in_home(values: Values) -> Values:
            return np.asarray(np.bincount(home, values)[home])

        def undrawn(rows: Mask) -> Values:
            homes = (self.strata.codes[rows] + 1) * stratified
            return np.asarray(np.bincount(homes, self.items[rows], home.max() + 1)[home], float)

        free, odds = undrawn(pool & self.sample.free), 1 / chance - 1
        if size.all():
            then = in_home(size * odds)
            overall = (undrawn(pool) * size / in_home(size)).sum() / max((size * odds).sum(), 1e-9)
            kept = np.where(then > 0.5, undrawn(pool) / np.maximum(then, 0.5), overall)
            kept = np.minimum(kept.round(6), 1) if free.any() else np.ones(len(size))
            expected = size * kept
            spread = np.sqrt((expected * (1 - kept) / np.maximum(1 - chance, 0.1)).sum())
            if (present - expected).sum() > _Z * spread + 1:  # only the undrawn rows were thinned
                expected, spread = size, 0.0
        else:
            # Without `jk_drawn`, the chances tell how many were drawn beside the undrawn rows.
            taken = np.divide(free, in_home(present * odds), out=np.zeros(len(odds)), where=odds > 0)
            expected, whole = present * taken, in_home(present) * taken
            untouched = np.abs(whole - whole.round()).max() < 1e-4
            spread = 0.0 if untouched else np.sqrt((expected / np.maximum(1 - chance, 0.1)).sum())
        lacking = expected - present
        if (lacking.sum() <= _Z * spread + 1) if spread else (lacking.max() < 0.01):
            return None
        by_row = self._cells.sort_values("cell", kind="stable")
        each = (np.maximum(lacking, 0) / present)[by_row["cell"]]
        counts = np.zeros(len(pool), np.intp)
        counts[by_row.index] = np.diff(np.rint(each.cumsum()), prepend=0)
        return counts

    def picked(self) -> Mask:
        """Mark the labels that were put on undrawn rows after the draw, where they could bias the others.

        The drawn rows stand for all that could be drawn, and not for the rest once the easy ones are gone.
        """
        if np.isnan(self.size).all():
            return np.zeros(len(self.size), bool)
        pool = self.undrawn & ~self.added & (self.size != 0)
        labelled, home = pool & (self.sample.label != MISSING), self.strata.codes + 1
        share = np.bincount(home, labelled) / np.maximum(np.bincount(home, pool * self.items), 1)
        return np.asarray(labelled & ((share > _FEW_PICKED) & (share < _ALMOST_ALL))[home])

    def with_verdicts_as_drawn(self, sample: Sample) -> Sample:
        """Undo changes that were made to the verdicts of drawn rows alone, or else mark the judge as mended.

        A judge that was run again changes its verdicts on drawn and undrawn rows alike.
        """
        drawn, free = ~self.undrawn & (self.strata.codes >= 0), sample.free & (self.strata.codes >= 0)
        verdicts, notes, mended = dict(sample.verdicts), list(sample.notes), []
        for judge, verdict in sample.verdicts.items() if drawn.any() else ():
            then = self._as_drawn(verdict)
            changed = drawn & (then != verdict)
            if changed.any() and (then == verdict)[free].all():
                if self.items[free].sum() >= drawn.sum() and (verdict[free] >= 0).any():
                    verdicts[judge] = np.where(changed, then, verdict)
                    notes.append(Message("notes.mended", judge=judge, rows=int(changed.sum())))
                    continue
                if ((verdict == sample.label) | (verdict < 0))[changed].all():
                    mended.append(judge)
                    continue
            if sample.design.weight is None and self._differ(sample.bands(judge), drawn, free):
                mended.append(judge)
        return replace(sample, verdicts=verdicts, notes=notes, design=replace(sample.design, mended=mended))

    def _as_drawn(self, verdict: Codes) -> Codes:
        """Read the verdicts at the draw from the strata's names. Where those hold none, return `verdict`."""
        codes = {spelling.key(name): code for code, name in enumerate(self.sample.answer.names)}
        codes[spelling.key(NO_VERDICT)] = MISSING
        parts, unknown = [name.split(" | ") for name in self.strata.names], MISSING - 1
        best, most = verdict, 0
        for at in range(min(map(len, parts))):  # each of a few judges has its part of the name
            named = [codes.get(spelling.key(one[at]), unknown) for one in parts]
            then = np.array([*named, unknown])[self.strata.codes]
            if (same := int((then == verdict).sum())) > most:
                best, most = np.where(then == unknown, verdict, then), same
        return best

    def _differ(self, verdict: Codes, drawn: Mask, free: Mask) -> bool:
        """Test whether, within the strata of the draw, the drawn rows have other verdicts than the rest."""
        # Copies of a drawn row are no further evidence, and a judge that left the pool out is held for that.
        if not (verdict[free] >= 0).any() or self.has_copies:
            return False
        rows = drawn | free
        found = imbalance(self.strata.codes[rows], verdict[rows] + 1, drawn[rows], self.items[rows], 1.0)
        return found[0] < _FALSE_ALARMS
