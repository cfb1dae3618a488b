"""Verdicts and signals that were changed after a draw, as the strata in `jk_stratum` show it."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from judgekit.analysis.design import Categories
from judgekit.analysis.sample import Sample
from judgekit.analysis.strata import BY_MAJORITY, NO_VERDICT
from judgekit.answers import spelling
from judgekit.answers.base import MISSING
from judgekit.frames import columns
from judgekit.frames.recorded import OPTIONS
from judgekit.messages import Message
from judgekit.stats.designs import FEW, bands, crossed
from judgekit.stats.engine import Codes
from judgekit.stats.imbalance import imbalance

_FALSE_ALARMS = 0.001  # of the test that drawn and undrawn rows have the same verdicts
_BY_HAND = 0.1  # up to this share of the undrawn rows' verdicts changed, the judge was not run again
_UNKNOWN = MISSING - 1


class AsDrawn:
    """The verdicts that the rows were drawn by. Each of a few judges has its part of a stratum's name."""

    def __init__(self, sample: Sample) -> None:
        self.sample = sample
        self.strata = sample.design.drawn_from or Categories(np.full(len(sample.label), -1), [])
        known = self.strata.codes >= 0
        self.drawn, self.free = known & (sample.wave > 0), known & sample.free
        by = sample.design.drawn_by or self.strata
        names = [name.split(" | ") for name in by.names]
        if sample.design.drawn_by:
            pairs = ([part.partition("=") for part in one] for one in names)
            names = [[verdict for judge, _, verdict in one if judge in sample.verdicts] for one in pairs]
        self.by_majority = any(part in BY_MAJORITY for one in names for part in one)
        parts = (self._coded([one[at] for one in names]) for at in range(min(map(len, names), default=0)))
        self.parts = [part[by.codes] for part in parts if (part != _UNKNOWN).any()]

    def _coded(self, names: list[str]) -> Codes:
        codes = {spelling.key(name): code for code, name in enumerate(self.sample.answer.names)}
        codes[spelling.key(NO_VERDICT)] = MISSING
        keys = list(codes)
        named = (spelling.alias(spelling.key(name), keys) for name in names)
        return np.array([*(codes.get(one, _UNKNOWN) for one in named), _UNKNOWN])

    def _closest(self, verdict: Codes) -> Codes | None:
        return max(self.parts, key=lambda part: np.count_nonzero(part == verdict), default=None)

    def then(self, verdict: Codes) -> Codes:
        """Return a judge's verdicts at the draw. Where the strata's names hold none, return `verdict`."""
        part = self._closest(verdict)
        return verdict if part is None else np.where(part == _UNKNOWN, verdict, part)

    def restored(self, frame: pd.DataFrame, sample: Sample, copied: bool) -> Sample:
        """Undo corrections to the verdicts, mark the judges that they bar, and count revised judges as tried.

        A judge that was run again changes its verdicts on drawn and undrawn rows alike.
        """
        drawn, free = self.drawn, self.free
        if not drawn.any():
            return sample
        verdicts, notes, mended = dict(sample.verdicts), list(sample.notes), []
        for judge, verdict in sample.verdicts.items():
            then = self.then(verdict)
            changed = then != verdict
            pooled = sample.items(free) >= drawn.sum() and (verdict[free] >= 0).any()
            alone = changed[drawn].any() and not changed[free].any()
            if alone and pooled:
                verdicts[judge] = np.where(drawn, then, verdict)
                notes.append(Message("notes.mended", judge=judge, rows=int(changed[drawn].sum())))
            elif alone and ((verdict == sample.label) | (verdict < 0))[changed & drawn].all():
                mended.append(judge)
            # Copies of a drawn row are no further evidence.
            elif sample.design.weight is None and not copied and self._differ(sample.bands(judge)):
                mended.append(judge)
                if pooled and changed[free].mean() <= _BY_HAND:
                    verdicts[judge] = then
        design = replace(sample.design, mended=mended)
        # A study counts its own judges, and strata of a majority's verdict are no judge's.
        if not (mended or self.by_majority or OPTIONS in frame.columns):
            earlier = self._earlier_judges(frame, verdicts)
            if earlier > design.tried:
                design = replace(design, tried=earlier)
                notes.append(Message("notes.revised", judges=earlier))
        signals = self.untouched(sample.signals)
        return replace(sample, verdicts=verdicts, signals=signals, notes=notes, design=design)

    def _earlier_judges(self, frame: pd.DataFrame, verdicts: Mapping[str, Codes]) -> int:
        """Count the judges that the rows were drawn by, and that others have taken the place of."""
        rows, count = self.drawn | self.free, 0

        def same(part: Codes, verdict: Codes) -> bool:
            return bool(((part == verdict) | (part < 0) | (verdict < 0)).all())

        def in_a_column(part: Codes) -> bool:
            found = (columns.factorize(cells) for _, cells in frame[self.drawn].items())
            coded = (self._coded([*map(str, names)])[codes] for codes, names in found)
            return any((one >= 0).any() and ((one == part) | (part < 0)).all() for one in coded)

        for part in self.parts:
            if not any(same(part[rows], one[rows]) for one in verdicts.values()):
                replaced = any(self._closest(one) is part for one in verdicts.values())
                count += replaced or not in_a_column(part[self.drawn])
        return count

    def untouched(self, signals: Mapping[str, Categories]) -> dict[str, Categories]:
        """Leave out the signals that were changed on the drawn rows, where they may repeat the labels."""
        sample = self.sample
        if not (signals and sample.drawn and sample.free.any()):
            return dict(signals)
        if not self.free.any():  # the pool has no strata but its verdicts
            verdict = self.then(sample.bands(next(iter(sample.verdicts), None)))
            strata = Categories(crossed(sample.design.stratum, verdict), [])
            return AsDrawn(replace(sample, design=replace(sample.design, drawn_from=strata))).untouched(
                signals
            )
        return {name: one for name, one in signals.items() if not self._touched(_levels(one))}

    def _touched(self, level: Codes) -> bool:
        cell = crossed(self.strata.codes, level)
        in_pool = np.bincount(cell, self.free) > 0
        # A signal that is constant within the pool's strata adds nothing but the changes.
        if in_pool.sum() == np.count_nonzero(np.bincount(self.strata.codes[self.free])):
            return not in_pool[cell[self.drawn]].all()
        return self.sample.design.weight is None and self._differ(level)

    def _differ(self, level: Codes) -> bool:
        """Test whether, within the strata of the draw, the drawn rows have other values than the rest."""
        if not (level[self.free] >= 0).any():  # a judge that left the pool out is held for that
            return False
        rows, count = self.drawn | self.free, self.sample.design.count
        items = None if count is None else count[rows]
        found = imbalance(self.strata.codes[rows], level[rows] + 1, self.drawn[rows], items, 1.0)
        return found[0] < _FALSE_ALARMS


def _levels(signal: Categories) -> Codes:
    """Return a signal's classes, or quantile bands of its numbers if it has many."""
    if len(signal.names) <= FEW:
        return signal.codes
    values = pd.to_numeric(pd.Series(signal.names, dtype=object), errors="coerce")
    if values.isna().all():
        return signal.codes
    ranks = np.append(values.rank(method="dense").fillna(0).to_numpy(int) - 1, -1)
    return bands(ranks[signal.codes], None, 200)
