"""How a table's labelled rows stand for all its rows, from the options and the `jk_` columns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from judgekit import limits
from judgekit.analysis.policy import Policy
from judgekit.errors import InputError, suggest
from judgekit.frames import balance, columns, design_columns, signals
from judgekit.frames.coding import MISSING, SKIP, Coded
from judgekit.frames.columns import Names, refuse
from judgekit.frames.consensus import agreed
from judgekit.gate.decision import Interval
from judgekit.stats import designs, planning
from judgekit.stats.agreement import Scale
from judgekit.stats.designs import Codes, Rows, WeightedSample, crossed
from judgekit.stats.engine import TAIL, Bounds, Index, Values
from judgekit.stats.imbalance import Mask
from judgekit.stats.selected import selected_on_label
from judgekit.stats.spending import InterimAnalysis


def figure(value: Values | float) -> float | None:
    """A figure as it is published: None if undefined, and without the noise of the order of addition."""
    return round(float(value), 12) + 0.0 if np.isfinite(value) else None


def interval(bounds: Bounds) -> Interval:
    """The value, and the bounds at the first tail."""
    return Interval(figure(bounds.value), figure(bounds.low[0]), figure(bounds.high[0]))


@dataclass(frozen=True)
class Labelled:
    """A coded table with its design. Every array has one entry a row."""

    coded: Coded
    label: Codes
    """The people's label, MISSING or SKIP."""
    stratum: Codes | None = None
    """Beside the verdict."""
    count: Values | None = None
    weight: Values | None = None
    weighted_pool: bool = False
    group: Codes | None = None
    wave: Codes | None = None
    """From 1, or 0 where the row was not drawn."""
    unreached: Mask | None = None
    """Rows that plainly differ from every labelled row."""
    unreached_where: str = ""
    selected_on_human: bool = False
    signal: tuple[str, ...] = ()
    kept: Index | None = None
    """For a part of the table, its rows in `coded`."""
    ties: int = 0
    words: str = ""
    notes: tuple[str, ...] = ()

    @classmethod
    def of(
        cls,
        coded: Coded,
        *,
        group: str | None = None,
        strata: Names = None,
        weight: str | None = None,
        signal: Names = None,
        selected_on: str | None = None,
    ) -> Self:
        if selected_on not in (None, "human", "judge"):
            raise InputError(
                f'--selected-on "{selected_on}" is unknown. {suggest(str(selected_on), ["human", "judge"])}'
            )
        coded, label, ties = agreed(coded)
        frame = coded.frame
        if not len(frame):
            refuse(frame, "the table has no rows. Give one with a row for each item.")
        if "jk_skip" in frame.columns:
            label = np.where(columns.flags(frame, "jk_skip") & (label < 0), SKIP, label)
        stratum = None
        by = [columns.column(frame, name) for name in columns.as_list(strata)]
        for name in by:
            stratum = crossed(stratum, columns.categories(frame, name)[0])
        sample = cls(
            coded,
            label,
            stratum,
            count=design_columns.counts(frame, label),
            group=None if group is None else columns.categories(frame, group)[0],
            wave=design_columns.waves(frame),
            signal=tuple(columns.column(frame, name) for name in columns.as_list(signal)),
            ties=ties,
            notes=coded.notes,
        )
        answered = label != MISSING
        if selected_on == "human":
            if weight is not None or by:
                raise InputError(
                    "--selected-on human takes no --weight or --strata. Leave out one or the other."
                )
            sample = replace(
                sample,
                selected_on_human=True,
                words="chosen on the human label, and corrected as by Rogan and Gladen",
            )
        elif weight is not None:
            sample = sample._weighted(columns.column(frame, weight))
        elif sample.wave is not None and (answered & (sample.wave > 0)).any():
            sample = sample._drawn()
        elif answered.all() or not answered.any():
            sample = replace(
                sample, words="every row is labelled" if answered.any() else "no row is labelled"
            )
        else:
            sample = sample._undeclared(by, [] if group is None else [columns.column(frame, group)])
        if sample.group is None and (group := design_columns.repeated_id(frame, answered)) is not None:
            note = f'Labelled rows repeat an earlier "{group}", so the intervals are clustered by it.'
            sample = replace(sample, group=columns.categories(frame, group)[0], notes=(*sample.notes, note))
        if sample.group is None and "group" in frame.columns:
            groups = columns.categories(frame.loc[answered, ["group"]], "group")[0]
            if np.bincount(groups + 1)[1:].max(initial=0) > 1:
                note = (
                    'Rows that share a "group" are taken as independent. If they are not, add --group group.'
                )
                sample = replace(sample, notes=(*sample.notes, note))
        if sample.weight is None and "weight" in frame.columns and answered.all():
            note = 'The column "weight" is not used. If it holds sampling weights, add --weight weight.'
            sample = replace(sample, notes=(*sample.notes, note))
        return sample if group is None else replace(sample, words=f'{sample.words}; clustered by "{group}"')

    def _weighted(self, name: str) -> Self:
        weight = design_columns.weights(self.coded.frame, name, self.label)
        label = np.where(weight > 0, self.label, MISSING)
        return replace(self, label=label, weight=weight, weighted_pool=True, words=f'weighted by "{name}"')

    def _drawn(self) -> Self:
        assert self.wave is not None
        frame, stratum, notes = self.coded.frame, self.stratum, self.notes
        if "jk_stratum" in frame.columns:
            at_draw = columns.categories(frame, "jk_stratum")[0]
            if (at_draw[self.wave == 0] >= 0).any():
                stratum = crossed(stratum, at_draw)
        earlier = (self.label != MISSING) & (self.wave == 0)
        if earlier.any():
            stratum = np.where(earlier, 0, 1 if stratum is None else stratum + 1)
            notes += (design_columns.undrawn(int(earlier.sum())),)
        weight, alone = None, not ((self.wave == 0) & ~earlier).any()
        if alone and "jk_chance" in frame.columns and (frame["jk_chance"] < 1).any():
            weight = np.where(earlier, 1.0, design_columns.stands_for(frame, self.label))
            words = "drawn in waves, and weighted by each row's chance of being drawn"
            return replace(self, stratum=stratum, weight=weight, weighted_pool=True, notes=notes, words=words)
        if "jk_weight" in frame.columns:
            weight = np.where(
                earlier,
                1.0,
                design_columns.weights(frame, "jk_weight", np.where(earlier, MISSING, self.label)),
            )
            if not (weight > 0)[self.label != MISSING].all():
                refuse(
                    frame,
                    'column "jk_weight" is zero on a labelled row. Restore it from the table that was drawn.',
                )
        return replace(
            self,
            stratum=stratum,
            weight=weight,
            notes=notes,
            words="drawn in waves, and weighted to the pool within the strata of the draw",
        )

    def _undeclared(self, strata: list[str], group: list[str]) -> Self:
        coded, labelled = self.coded, self.label != MISSING
        given = {name: balance.as_given(coded.frame, name, self.bands(name)) for name in coded.judges}
        stratum = self.stratum
        if len(given) == 1:
            stratum = crossed(stratum, given.popitem()[1])
        known = np.zeros(len(labelled), np.intp) if stratum is None else stratum
        used = {*strata, *group, *coded.raters, *coded.judges, *columns.named(coded.frame, "human")}
        found = balance.examine(coded.frame, labelled, known, given, used, self.count, self.group)
        sample, within = (
            replace(self, stratum=stratum),
            "".join(f' and "{name}"' for name in [*strata, *found.names]),
        )
        words = f"weighted to the pool within each verdict{within}"
        if found.stratum is not None:
            names = " and ".join(f'"{name}"' for name in found.names)
            note = (
                f"The labelled rows differ from the others in {names}, so they are weighted within that too."
            )
            sample = replace(sample, stratum=crossed(stratum, found.stratum), notes=(*sample.notes, note))
        if found.group is not None:
            note = (
                f'The labels come in whole groups of "{found.group}", so the intervals are clustered by it.'
            )
            sample = replace(
                sample, group=columns.categories(coded.frame, found.group)[0], notes=(*sample.notes, note)
            )
        return replace(sample, words=words, unreached=found.unreached, unreached_where=found.where)

    @cached_property
    def scale(self) -> Scale:
        return Scale(self.coded.scale, self.coded.values, self.coded.excluded)

    def verdict(self, judge: str | None) -> Codes:
        if judge is None:
            return np.full(len(self.label), MISSING)
        return self.own(self.coded.judges[judge])

    def own(self, cells: NDArray[Any]) -> NDArray[Any]:
        """Of an array with an entry for each row of the whole table, the entries of this part."""
        return cells if self.kept is None else cells[self.kept]

    def bands(self, judge: str | None) -> Codes:
        verdict = self.verdict(judge)
        return (
            designs.bands(verdict, self.count, int((self.label >= 0).sum()))
            if self.scale.ordered
            else verdict
        )

    def clusters(self) -> Index:
        """Each row's group; a row without one is a group of its own."""
        alone = np.arange(len(self.label))
        return alone if self.group is None else np.where(self.group >= 0, self.group + len(alone), alone)

    def items(self, where: Mask | None = None) -> int:
        """How many items the rows stand for."""
        if self.count is None:
            return len(self.label) if where is None else int(np.count_nonzero(where))
        return round(float(self.count.sum() if where is None else self.count @ where))

    def share(self, where: Mask) -> float:
        """The share of the pool that the rows stand for."""
        if not self.weighted_pool or self.weight is None or (self.label == MISSING).all():
            return self.items(where) / self.items()
        weight = self.weight * (self.label != MISSING)
        return max(
            float(weight @ where / weight.sum()), 0.0 if weight @ where else self.items(where) / self.items()
        )

    def only(self, rows: Index) -> Self:
        """A part of the table, as a pool of its own."""
        parts = {
            name: array[rows]
            for name in ("label", "stratum", "count", "weight", "group", "wave", "unreached")
            if (array := getattr(self, name)) is not None
        }
        return replace(self, kept=rows if self.kept is None else self.kept[rows], **parts)

    def reached(self) -> Self:
        """The part of the table that the labels can speak for."""
        return self if self.unreached is None else self.only(np.flatnonzero(~self.unreached))

    def slices(self, by: Names) -> Iterator[tuple[str, str, Self]]:
        """Each column's name, and the name and rows of each of its slices."""
        for column in (columns.column(self.coded.frame, name) for name in columns.as_list(by)):
            codes, names = columns.categories(self.coded.frame, column)
            if len(names) > limits.SLICES:
                refuse(
                    self.coded.frame,
                    f'column "{column}" has {len(names):,} values, and the limit for --by is '
                    f"{limits.SLICES}. Slice by a coarser column.",
                )
            codes = self.own(codes) + 1
            parts = np.split(np.argsort(codes, stable=True), np.bincount(codes).cumsum()[:-1])
            yield from (
                (column, name, self.only(rows))
                for name, rows in zip(["(empty)", *names], parts, strict=False)
                if len(rows)
            )

    def looks(self, judge: str | None, policy: Policy) -> InterimAnalysis | None:
        """Where the waves stand; None for a table that was not drawn in waves."""
        if self.wave is None or not self.wave.any():
            return None
        drawn = np.bincount(self.wave)
        answered = np.bincount(self.wave[self.label != MISSING], minlength=len(drawn))
        return InterimAnalysis.of(drawn[1:].tolist(), answered[1:].tolist(), self.horizon(judge, policy))

    @cached_property
    def unsettled(self) -> Mask:
        """The skips, and the rows left open in a wave that was begun: people leave the hard ones."""
        unsettled: Mask = self.label == SKIP
        if self.wave is not None:
            begun = self.wave[self.label != MISSING].max(initial=0)
            unsettled |= (self.wave > 0) & (self.wave <= begun) & (self.label == MISSING)
        return unsettled

    def finished(self) -> Self | None:
        """As it stood before the first wave that has open rows, if any wave came before that."""
        if self.wave is None or not (open_ := self.wave[self.unsettled & (self.label == MISSING)]).size:
            return None
        later = self.wave >= open_.min()
        earlier = replace(self, label=np.where(later, MISSING, self.label), wave=self.wave * ~later)
        return earlier if (earlier.label[self.wave > 0] >= 0).any() else None

    def shares(self, judge: str | None) -> Values:
        """Of the pool, for each verdict that counts. They do not change as labels come in."""
        verdict = self.verdict(judge)
        verdict = np.where(np.append(self.scale.counted, False)[verdict], verdict, MISSING)
        banded = designs.bands(verdict, self.count, 100) if self.scale.ordered else verdict
        sizes = np.bincount(banded + 1, self.count, 2)[1:].astype(float)
        shares: Values = sizes / self.items()
        return shares

    def horizon(self, judge: str | None, policy: Policy) -> float:
        return planning.horizon(self.shares(judge), min_kappa=policy.min_kappa, max_bias=policy.max_bias)

    def rows(self, judge: str | None) -> Rows:
        made = [
            make
            for name in (() if self.weighted_pool else self.signal)
            for make in signals.features(self.coded.frame, name, self.label >= 0, self.kept, self.count)
        ]
        return Rows(
            self.label,
            self.verdict(judge),
            self.stratum,
            self.count,
            self.weight,
            self.weighted_pool,
            self.group,
            made,
        )

    def design(self, judge: str | None) -> WeightedSample:
        """At least one row has a label."""
        rows = self.rows(judge)
        if not self.selected_on_human:
            return designs.stratified(rows, self.scale)
        if len(self.coded.labels) != 2 or self.coded.excluded:
            refuse(self.coded.frame, "--selected-on human needs two labels. Make them two with --merge.")
        rows = self.only(np.flatnonzero((rows.verdict >= 0) & (self.label != SKIP))).rows(judge)
        if len(np.unique(rows.label)) < 3:
            refuse(
                self.coded.frame,
                "--selected-on human needs verdicts on rows of each label, and on unlabelled rows that "
                "show how "
                "common each verdict is. Add those rows; with --by, to every slice.",
            )
        return selected_on_label(rows, self.scale)

    def weights(self, judge: str | None) -> Values:
        """Each row's share of the pool; zero where it has no label."""
        weights = np.zeros(len(self.label))
        weights[self.label >= 0] = self.design(judge).weights
        return weights

    def ratio(
        self,
        judge: str | None,
        top: Values,
        bottom: Values | None = None,
        *,
        limits: tuple[float, float] | None = None,
        possible: Sequence[tuple[float, float]] = (),
        tails: Sequence[float] = (TAIL,),
    ) -> Bounds:
        """The pool's mean of `top` over that of `bottom`, from their values on the labelled rows."""
        if self.selected_on_human:
            raise InputError(
                "This figure cannot be corrected for --selected-on human. Use a sample that was drawn at "
                "random."
            )
        rows = replace(self.rows(judge), verdict=self.bands(judge))
        design, ratio = designs.of_values(
            rows, top, np.ones(len(top)) if bottom is None else bottom, limits, possible
        )
        return design.bounds([ratio], tails)[0]
