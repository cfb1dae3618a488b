"""Where the labelling of a table stands: what `sample` and `plan` both start from."""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self, TypedDict

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from judgekit.analysis.policy import Policy
from judgekit.frames.coding import MISSING, SKIP, Coded, Label, Labels, Merge, Relabel, code
from judgekit.frames.columns import Names, Table
from judgekit.frames.design import Labelled
from judgekit.frames.loading import load
from judgekit.frames.results import Check, JudgeResult
from judgekit.frames.sets import code_sets
from judgekit.frames.validation import check_tried, code_pieces, settled, validate
from judgekit.stats import planning, spending
from judgekit.stats.designs import Codes
from judgekit.stats.engine import Values


class DrawOptions(TypedDict, total=False):
    """As for `validate`, which should be given the same."""

    human: Names
    judge: Names
    positive: Label | None
    scale: str | None
    labels: Labels
    map: Relabel
    merge: Merge
    exclude: Labels
    group: str | None
    strata: Names
    by: Names
    signal: Names
    policy: Policy | None
    min_kappa: float | None
    max_bias: float | None
    tried: int


class Standing(NamedTuple):
    """One judge. Without a label that counts, `result` is None."""

    judge: str | None
    result: JudgeResult | None
    z: Values
    """For each limit, the standard errors by which the figure lies inside it."""
    horizon: float
    wanted: int
    """The size of the wave that the plan calls for."""
    reason: str
    """Why it calls for none."""
    barred: bool
    """Whether something that labels cannot change stands in the way of an admission."""


@dataclass(frozen=True)
class Progress:
    frame: pd.DataFrame
    sample: Labelled
    policy: Policy
    tried: int
    """The judges that these labels are asked to admit, those of the table included."""
    standings: list[Standing]

    @classmethod
    def of(cls, table: Table, options: DrawOptions) -> Self:
        if unknown := sorted(set(options) - set(DrawOptions.__annotations__)):
            raise TypeError(f"unexpected keyword argument {unknown[0]!r}")
        check_tried(options.get("tried", 0))
        frame, coded = _coded(table, options)
        sample = Labelled.of(
            coded, group=options.get("group"), strata=options.get("strata"), signal=options.get("signal")
        )
        policy = settled(options.get("policy"), options.get("min_kappa"), options.get("max_bias"))
        judges: list[str | None] = [*coded.judges] or [None]
        results: list[JudgeResult | None] = [None] * len(judges)
        codebook_at_fault, labelled = False, np.flatnonzero(sample.label >= 0)
        if len(labelled) and any(
            name is None or sample.verdict(name)[labelled].max() >= 0 for name in judges
        ):
            validation = validate(frame, **options)
            results = list(validation.judges)
            codebook_at_fault = validation.raters is not None and validation.raters.codebook_at_fault
        progress = cls(frame, sample, policy, len(judges) + options.get("tried", 0), [])
        found = [progress._standing(*pair, codebook_at_fault) for pair in zip(judges, results, strict=True)]
        return replace(progress, standings=found)

    @property
    def wave(self) -> Codes:
        """Each row's wave, or zero."""
        return np.zeros(len(self.frame), np.int32) if self.sample.wave is None else self.sample.wave

    @property
    def drawn(self) -> int:
        return int(np.count_nonzero(self.wave))

    @property
    def open(self) -> int:
        """The rows that were drawn, and are neither labelled nor skipped."""
        return int(np.count_nonzero((self.wave > 0) & (self.sample.label == MISSING)))

    @property
    def skipped(self) -> int:
        return int(np.count_nonzero(self.sample.label == SKIP))

    @property
    def free(self) -> NDArray[np.bool_]:
        """Whether each row can still be drawn."""
        free: NDArray[np.bool_] = (self.wave == 0) & (self.sample.label == MISSING)
        return free

    def _standing(self, judge: str | None, result: JudgeResult | None, codebook_at_fault: bool) -> Standing:
        horizon = self.sample.horizon(judge, self.policy)
        looks = self.sample.looks(judge, self.policy)
        levels = None if looks and looks.open else spending.levels(looks, self.tried)
        z = np.array(
            [one for check in (result.checks if result else []) for one in _z(check, levels)] or [np.nan]
        )
        wanted, reason = int(planning.next_wave(z.min(), self.drawn, horizon, self.tried)), ""
        barred = codebook_at_fault or bool(result and result.missing > self.policy.max_missing * result.items)
        if result is None:
            reason = "" if wanted else "no label counts yet, and the plan is spent"
        elif result.decision != "inconclusive":
            wanted, reason = 0, f'"{result.name}" is {result.decision}'
        elif all(check.outcome == "passed" for check in result.checks) and barred:
            wanted, reason = 0, f'more labels cannot admit "{result.name}": {"; ".join(result.holds)}'
        elif not wanted:
            more = (
                f" (about {result.labels_needed:,} more, if its figures hold)" if result.labels_needed else ""
            )
            reason = (
                f'the plan is spent: "{result.name}" is too near a limit to be decided within '
                f"{planning.budget(horizon):,} labels. "
                f"Improve the judge, or go on with waves of a stated size{more}"
            )
        return Standing(judge, result, z, horizon, wanted, reason, barred)


def _z(check: Check, levels: spending.Levels | None) -> list[float]:
    """From the deciding bounds; without `levels`, as while a wave is open, from the 95% ones."""
    one = check.interval
    value, (low, high) = one.value, one.deciding if levels else (one.low, one.high)
    limits = [(check.least, 1)] + ([] if check.most is None else [(check.most, -1)])
    if value is None or low is None or high is None:
        return [np.nan] * len(limits)
    tails = levels or spending.levels(None)
    return [
        side * float(planning.above(limit, value, low, high, tails[side * (value - limit) < 0]))
        for limit, side in limits
    ]


def _coded(table: Table, options: DrawOptions) -> tuple[pd.DataFrame, Coded]:
    human, judge, scale = options.get("human"), options.get("judge"), options.get("scale")
    positive, labels = options.get("positive"), options.get("labels")
    frame = load(table, human, judge)
    if scale == "set":
        return frame, code_sets(frame, human, judge, need_human=False)
    read = partial(
        code,
        human=human,
        map=options.get("map"),
        merge=options.get("merge"),
        exclude=options.get("exclude"),
        need_human=False,
    )
    if scale == "acceptance":
        return frame, code_pieces(read, frame, judge, positive, labels)
    return frame, read(frame, judge=judge, positive=positive, scale=scale, labels=labels)
