"""What a table's `jk_` columns say of its draws, held against the rows and verdicts that it has now."""

import re
from functools import cached_property

import numpy as np
import pandas as pd

from judgekit.analysis.sample import Sample
from judgekit.analysis.strata import ADDED
from judgekit.answers.base import MISSING
from judgekit.frames import columns, order
from judgekit.frames.recorded import OPTIONS
from judgekit.frames.verdicts import AsDrawn
from judgekit.stats.designs import crossed
from judgekit.stats.engine import Codes, Mask, Values

_Z = 3.0  # standard deviations by which a filtered table's drawn rows may differ from their expected number
_FEW_PICKED = 0.05  # a share of a stratum's undrawn rows whose labels cannot bias the rest noticeably
_ALMOST_ALL = 0.99
_ROUNDED = 6  # a chance of up to this many decimals may have been rounded
_BATCH = re.compile(rf"\({ADDED}[^)]*\)")
_STUDY_BATCH = re.compile(rf"{_BATCH.pattern}|batch \d+$")


class Draws:
    """The record of a table's draws. A *cell* is the rows that one wave drew from one stratum."""

    def __init__(self, frame: pd.DataFrame, sample: Sample, at_random: bool) -> None:
        self.frame, self.sample, rows = frame, sample, len(frame)
        self.at_random = at_random
        """Whether the user states that the labelled rows are a random sample of the whole table."""
        self.as_drawn = AsDrawn(sample)
        self.chance, self.size = (
            columns.numbers(frame, name) if name in frame.columns else np.full(rows, np.nan)
            for name in ("jk_chance", "jk_drawn")
        )
        self.strata = self.as_drawn.strata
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
        """The rows that have joined the table since its last draw, or are not shown to have been in it."""
        if OPTIONS in self.frame.columns and "jk_chance" not in self.frame.columns:
            return np.asarray(self.undrawn & (columns.categories(self.frame, OPTIONS).codes < 0))
        if (self.undrawn & (self.strata.codes >= 0)).any():
            return np.asarray(self.strata.codes < 0)
        return self.unproven

    @cached_property
    def unproven(self) -> Mask:
        """Where no undrawn row has a stratum, those that are not shown to be the pool of the drawn rows."""
        nothing, stratified = np.zeros(len(self.undrawn), bool), self.strata.codes >= 0
        of_study = OPTIONS in self.frame.columns and "jk_chance" not in self.frame.columns
        if self.at_random or of_study or not self.undrawn.any() or stratified[self.undrawn].any():
            return nothing
        outside = nothing
        if self.sample.design.count is None:
            verdict = self.sample.bands(next(iter(self.sample.verdicts), None))
            outside = order.beyond(self.frame, ~self.undrawn, verdict)
        if not len(self._cells):  # `jk_wave` alone is the user's own word that the rows are a random sample
            return np.asarray(self.undrawn if stratified.any() else outside)
        size = round(float(self._stands_for.sum()))
        appended = self.undrawn & (self.items.cumsum() > size)
        for later in (outside, appended):
            if (later >= outside).all() and self._is_the_pool(~later):
                return np.asarray(later)
        return np.asarray(self.undrawn)

    @cached_property
    def _stands_for(self) -> Values:
        """The items of the pool that each of the `_cells`' rows was drawn for."""
        cells = self._by_cell
        each = np.maximum(cells["size"], cells["present"]) / cells["present"] / cells["chance"]
        return np.asarray(each.to_numpy()[self._cells["cell"]])

    def _is_the_pool(self, rows: Mask) -> bool:
        """Tell whether these rows are as many, of each verdict that was drawn by, as the chances imply."""
        cells, verdict = (
            self._cells,
            self.as_drawn.then(self.sample.verdict(next(iter(self.sample.verdicts), None))),
        )
        nested = (cells.assign(verdict=verdict[cells.index]).groupby("cell")["verdict"].nunique() == 1).all()
        if "jk_stratum" in self.frame.columns:
            nested &= bool(self.as_drawn.parts) and not self.as_drawn.by_majority
            nested &= self.sample.design.drawn_by is None
        home = (verdict + 1) * (nested and not self.sample.answer.scale.ordered)
        implied = np.bincount(home[cells.index], self._stands_for, home.max() + 1)
        most = np.bincount(home, self.items * rows)
        # Labels on undrawn rows may be from before the draw, which left those rows out.
        fewest = np.bincount(home, self.items * (rows & (self.sample.free | ~self.undrawn)))
        slack = np.where(implied > 0, 0.5, (1 - _ALMOST_ALL) * implied.sum())
        if (
            _is_rounded(cells["chance"].to_numpy()).all()
            or (cells["chance"] == cells["chance"].astype("f4")).all()
        ):
            slack += (1 - _ALMOST_ALL) * implied
        # Without any strata, rows that are fewer than the pool are a part of it.
        enough = "jk_stratum" not in self.frame.columns or (implied <= most + slack).all()
        return bool(enough and (fewest <= implied + slack).all())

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
        elif not free.any():
            expected, spread = self._fewest_drawn(), 0.0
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

    def _fewest_drawn(self) -> Values:
        """Return the fewest rows that each cell can have had, since a chance is a ratio of whole numbers."""
        cells = self._by_cell
        ratio, waves = pd.Series(np.nan, cells.index), cells["wave"].unique()
        apart, least = self.stacked or (cells["stratum"] < 0).any(), 1.0
        # The chances also count any waves that are absent.
        if len(waves) == waves.max() and not _is_rounded(cells["chance"].to_numpy()).all():
            for _, stratum in cells.groupby(["stratum", "chance"] if apart else "stratum"):
                present, chance = stratum["present"].sum(), stratum["chance"].max()
                drawn = np.arange(1, 4 * present + 20)
                possible = drawn[np.isclose(drawn / chance, np.rint(drawn / chance), rtol=1e-12, atol=0)]
                if possible.max(initial=0) >= present:
                    least = max(least, possible[possible >= present][0] / present)
                    if possible[0] >= present:
                        ratio[stratum.index] = possible[0] / present
        # A ratio that cancels down hides the number drawn, so its stratum may have lost as much as any.
        return np.asarray(cells["present"] * ratio.fillna(least))

    def picked(self) -> Mask:
        """Mark the labels that were put on undrawn rows after the draw, if they could bias the others.

        The drawn rows stand for all that could be drawn, and not for the rest once the easy ones are gone.
        """
        if self.at_random or np.isnan(self.size).all():
            return np.zeros(len(self.size), bool)
        pool = self.undrawn & ~self.added & (self.size != 0)
        labelled, home = pool & (self.sample.label != MISSING), self.strata.codes + 1
        share = np.bincount(home, labelled) / np.maximum(np.bincount(home, pool * self.items), 1)
        partly = share < _ALMOST_ALL
        return np.asarray(labelled & partly[home] & (share[partly] > _FEW_PICKED).any())


def _is_rounded(chance: Values) -> Mask:
    return np.asarray(chance == np.round(chance, _ROUNDED))
