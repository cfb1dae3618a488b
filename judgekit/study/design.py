"""A step's committed files as the frame that `validate`, `estimate`, `sample` and `plan` take."""

import re
from collections import Counter
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from judgekit.frames.progress import Progress
from judgekit.frames.strata import partition
from judgekit.items import digest
from judgekit.judging.step import Step
from judgekit.labeling.log import Resolved
from judgekit.stats import reuse
from judgekit.study import drift, ledger
from judgekit.study.folder import StudyFolder
from judgekit.study.labels import labels_of
from judgekit.study.manifests import DrawnItem, Manifest
from judgekit.study.pool import CLUSTER, COHORT, COHORT_AT, FIRST_JUDGE_AT, GIVEN, Pool, Summary

BATCH = "(batch)"
_SCALES = {"scale": "ordinal", "set": "set", "generated": "acceptance"}


class Design:
    """Which labels count for the step's present judges, and what each stands for."""

    def __init__(self, study: StudyFolder, step: Step, summary: Summary) -> None:
        self.study, self.step, self.summary = study, step, summary
        self.judges = list(study.fingerprints(step))
        self.waves = study.waves(step)
        self.resolved, self.damage = labels_of(study, step)
        self._rows = {row.id: row for row in summary.drawn}
        self._place = {counted[:-1]: at for at, counted in enumerate(summary.counts)}
        self.cells = pd.DataFrame(summary.counts, columns=[*summary.columns, "jk_count"])
        answered = (item.id for wave in self.waves for item in wave.items if self._answered(item))
        labelled = {self._rows[item].cell[COHORT_AT] for item in answered if item in self._rows}
        self.cells[BATCH], self._moved = drift.batches(self.cells, self.judges, labelled)
        self._batch = [BATCH] if self.cells[BATCH].nunique() > 1 else []
        self.strata = [*step.strata, *self._batch]
        kept = self.cells["jk_count"][self.cells[COHORT] <= len(self.waves)].sum()
        self.weeded = drift.weeded(self.waves, self._rows, int(kept))
        self._ledger = ledger.entries(study, step)

    @cached_property
    def versions(self) -> dict[str, str]:
        """Each judge's fingerprint, with a suffix if a verdict that it had given on a drawn item has changed.

        Imported verdicts and a provider's model can change under one fingerprint, and are then another judge.
        """
        found = {}
        for judge in self.judges:
            changed = [pair for wave in self.waves for pair in self._changes(wave, judge)]
            found[judge] = self.summary.fingerprints[judge] + (f"+{digest(changed)}" if changed else "")
        return found

    def _changes(self, wave: Manifest, judge: str) -> list[tuple[str, object]]:
        then = [*wave.fingerprints.values()]
        if self.summary.fingerprints[judge] not in then:
            return []
        was, now = then.index(self.summary.fingerprints[judge]), self.summary.columns.index(judge)
        return [
            (item.id, row.cell[now])
            for item in wave.items
            if (row := self._rows.get(item.id)) and item.verdicts[was] not in (None, row.cell[now])
        ]

    def _drawn_for(self, wave: Manifest, judge: str) -> bool:
        """Whether the judge was, as it is now, one of those at the draw."""
        return self.summary.fingerprints[judge] in wave.fingerprints.values() and not self._changes(
            wave, judge
        )

    @cached_property
    def known(self) -> set[str]:
        """Every judge that may have been tested on these labels."""
        labelled = [wave for wave in self.waves if any(self._answered(item) for item in wave.items)]
        known = {each for wave in labelled for each in wave.fingerprints.values()}
        return known | {each for entry in self._ledger for each in entry.judges.values()}

    @property
    def tried(self) -> int:
        return len(self.known - set(self.versions.values()))

    def _answered(self, item: DrawnItem) -> bool:
        return item.id in self.resolved and self.resolved[item.id].state != "open"

    @cached_property
    def _unseen(self) -> set[str]:
        """The drawn items whose disagreements cannot have shaped the present judges, or the pool."""
        found = set()
        for wave in (wave for wave in self.waves if wave.wave not in self.weeded):
            spent = [each for each in self._ledger if each.event == "spent" and each.wave == wave.wave]
            revised = [judge for judge in self.judges if not self._drawn_for(wave, judge)]
            if not any(spent and self.versions[judge] not in spent[0].judges.values() for judge in revised):
                found |= {item.id for item in wave.items if not (revised and item.dev)}
        return found & self._rows.keys()

    @cached_property
    def _strata_as_drawn(self) -> list[str] | None:
        """Each cell's stratum, if every wave was drawn from the strata that the pool has now."""
        if not all(self._drawn_for(wave, judge) for wave in self.waves for judge in self.judges):
            return None
        options: Any = self._coding | {"strata": self.step.strata}
        parts, _ = partition(Progress.of(self._as_answers(self.cells), options).sample, self.step.strata)
        names, batches = [parts.names[code] for code in parts.codes], self.cells[BATCH].tolist()
        for item in (item for wave in self.waves for item in wave.items if item.id in self._rows):
            at = self._place[self._rows[item.id].cell]
            # Batches are only ever split, so those at the draw do not matter.
            if re.sub(r" \| batch [^|]+$", "", item.stratum) != names[at] != item.stratum:
                return None
        if self._batch:
            return [f"{name} | {batch}" for name, batch in zip(names, batches, strict=True)]
        return names

    @cached_property
    def _weights(self) -> dict[str, float]:
        """For labels drawn from other strata than today's: each one's weight within its batch."""
        runs = groupby(
            self.waves, lambda wave: (wave.fingerprints, wave.pool, [each.name for each in wave.strata])
        )
        rounds, weights = [list(waves) for _, waves in runs], dict[str, float]()
        items = [[item for wave in waves for item in wave.items] for waves in rounds]
        batches = self.cells[BATCH].tolist()
        batch_of = {row.id: batches[self._place[row.cell]] for row in self._rows.values()}
        for batch in sorted(set(batches)):
            parts = [
                reuse.Round(
                    np.array([each.size for each in waves[0].strata], float),
                    np.array([[each.name for each in waves[0].strata].index(item.stratum) for item in drawn]),
                    np.array([item.id in self._unseen and self._answered(item) for item in drawn]),
                    np.array([batch_of.get(item.id) == batch for item in drawn]),
                )
                for waves, drawn in zip(rounds, items, strict=True)
            ]
            for drawn, shares in zip(items, reuse.weights(parts), strict=True):
                weights |= {item.id: share for item, share in zip(drawn, shares, strict=True) if share}
        return weights

    @cached_property
    def counted(self) -> dict[str, Resolved]:
        """The answers that count, by item."""
        return {
            item.id: self.resolved[item.id]
            for wave in self.waves
            for item in wave.items
            if item.id in self._unseen
            and self._answered(item)
            and (self._strata_as_drawn or item.id in self._weights)
        }

    @property
    def set_aside(self) -> int:
        """Answers on items of the pool that cannot count for these judges."""
        drawn = (item for wave in self.waves for item in wave.items if item.id in self._rows)
        return sum(self._answered(item) and item.id not in self.counted for item in drawn)

    @property
    def drifts(self) -> list[drift.Drift]:
        batches = self.cells[BATCH].to_numpy()
        labels = Counter(batches[self._place[self._rows[item].cell]] for item in self.counted)
        return drift.drifts(
            self.cells.groupby(BATCH)["jk_count"].sum(), pd.Series(labels, dtype=int), self._moved
        )

    @cached_property
    def _drawn(self) -> pd.DataFrame:
        """The labels and the design's columns of each drawn item that counts or is still open."""
        open_ = self._unseen - {item for item, said in self.resolved.items() if said.state != "open"}
        rows: dict[str, dict[str, object]] = {
            item.id: {"jk_wave": wave.wave, "jk_dev": item.dev, "jk_skip": False, "human": None}
            for wave in self.waves
            for item in wave.items
            if item.id in self.counted or item.id in open_
        }
        for item, said in self.counted.items():
            rows[item] |= {"human": said.label, "jk_skip": said.skip}
            if self._raters:
                rows[item] |= {f"human: {rater}": label for rater, label in said.labels.items()}
            elif self.step.answer == "set" and said.state == "tied":
                # Two people seldom write the same list, so one is taken by lot.
                lots = {digest(item, rater): label for rater, label in said.labels.items()}
                rows[item] |= {"human": lots[min(lots)], "jk_skip": False}
        names = ["jk_wave", "jk_dev", "jk_skip", "human", *self._raters]
        drawn = pd.DataFrame(list(rows.values()), index=pd.Index(list(rows), dtype="str"), columns=names)
        return (
            drawn if self._strata_as_drawn else drawn.assign(jk_weight=pd.Series(self._weights, dtype=float))
        )

    @cached_property
    def _raters(self) -> list[str]:
        """A column for each rater, where two have labelled one item."""
        given = [said.labels for said in self.counted.values()]
        shared = self.step.answer != "set" and any(len(labels) > 1 for labels in given)
        return sorted({f"human: {rater}" for labels in given for rater in labels}) if shared else []

    def _frame(self, ids: list[str | None], places: Any) -> pd.DataFrame:
        # Weights hold within a batch, and `jk_stratum` says so to whoever is handed the frame alone.
        strata = self._strata_as_drawn or (self.cells[BATCH].tolist() if self._batch else None)
        cells = self.cells.assign(jk_stratum=strata) if strata else self.cells
        kept = [CLUSTER, *self.summary.columns[FIRST_JUDGE_AT:], *self._batch, *cells.filter(["jk_stratum"])]
        frame = cells[kept].astype("category").take(places).reset_index(drop=True)
        frame["item_id"] = pd.Series(ids, dtype="str")
        drawn = frame["item_id"][frame["item_id"].isin(self._drawn.index)]
        frame = frame.join(self._drawn.loc[drawn].set_axis(drawn.index))
        return self._as_answers(frame, drawn)

    def _as_answers(self, frame: pd.DataFrame, drawn: "pd.Series[str] | None" = None) -> pd.DataFrame:
        """A cell holds no sets, so those of the drawn items are put back."""
        if self.step.answer != "set":
            return frame
        frame = frame.copy()
        for number, judge in enumerate(self.judges):
            sets = {
                at: self._rows[item].sets[number] for at, item in ({} if drawn is None else drawn).items()
            }
            answers = [sets.get(at, [GIVEN] if cell == GIVEN else None) for at, cell in frame[judge].items()]
            frame[judge] = pd.Series(answers, index=frame.index, dtype=object)
        return frame

    def compact(self) -> pd.DataFrame:
        """The drawn items, and a count of the others in each cell."""
        ids = self._drawn.index.tolist()
        places = [self._place[self._rows[item].cell] for item in ids]
        left = self.cells["jk_count"].to_numpy() - np.bincount(places, minlength=len(self.cells))
        others = np.flatnonzero(left)
        frame = self._frame([*ids, *[None] * len(others)], [*places, *others])
        return frame.assign(jk_count=[*[1] * len(ids), *left[others]])

    def whole(self, pool: Pool) -> pd.DataFrame:
        """A row for each item of the pool, in its order."""
        places = np.array([self._place[cell] for cell in pool.cells], np.intp)
        return self._frame([*pool.ids], places[pool.index])

    @property
    def _coding(self) -> dict[str, Any]:
        step = self.step
        coding: dict[str, Any] = {"judge": self.judges, "scale": _SCALES.get(step.answer)}
        if step.answer not in ("set", "generated"):
            coding |= {"labels": step.labels, "positive": step.positive or None}
            coding |= {"merge": step.merge or None, "exclude": step.exclude or None}
        return coding

    def options(self, **changed: object) -> dict[str, Any]:
        """The keyword arguments that go with the frame."""
        usual = {
            "human": ["human", *self._raters],
            "group": CLUSTER if self.cells[CLUSTER].notna().any() else None,
            "strata": self.strata,
            "by": self.step.by,
            "signal": [*self.study.signal_judges(self.step), *self.study.signal_columns(self.step)],
            "policy": self.study.policy(self.step),
            "tried": self.tried,
        }
        return self._coding | usual | changed
