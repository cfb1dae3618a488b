"""A comparison of systems: whose answer each row is, and what is asked about them."""

from dataclasses import dataclass
from functools import cached_property
from math import isfinite
from numbers import Real
from typing import Self

import msgspec
import numpy as np

from judgekit.analysis.design import Categories
from judgekit.analysis.sample import Sample
from judgekit.answers import spelling
from judgekit.errors import InputError, suggest
from judgekit.messages import option
from judgekit.stats.designs import crossed
from judgekit.stats.engine import Codes, Index, Mask


@dataclass(frozen=True)
class Systems:
    """The systems that are compared. Every array has an entry for each row of a Sample."""

    column: str
    of: Categories
    prompt: Codes | None = None
    """Shared by the answers to one prompt, and -1 where that is unknown. None if nothing is paired."""
    output: Codes | None = None
    """Within a prompt, shared by identical answers; -1 where that is unknown."""
    pair: str = ""
    """The column of prompts."""

    @cached_property
    def prompts(self) -> Index:
        """Each row's prompt, as a code from zero. A row without one has its own."""
        alone = np.arange(len(self.of.codes))
        if self.prompt is None:
            return alone
        return crossed(None, np.where(self.prompt >= 0, self.prompt + len(alone), alone))

    @cached_property
    def outputs(self) -> Index:
        """Each row's code among the distinct answers to all prompts."""
        alone = np.arange(len(self.of.codes))
        if self.prompt is None or self.output is None:
            return alone
        return crossed(self.prompts, np.where(self.output >= 0, self.output + len(alone), alone))

    def partnered(self, among: Mask | bool = True) -> Mask:
        """Mark the rows `among` these whose prompt another system answered too, or all if none is paired."""
        rows = (self.of.codes >= 0) & among
        return rows if self.prompt is None else rows & (self._kinds(self.of.codes, rows) > 1)

    def identical(self, among: Mask) -> Mask:
        """Mark the rows `among` these whose prompt got the same answer from them all."""
        if self.prompt is None or self.output is None:
            return np.zeros(len(among), bool)
        return np.asarray(among & (self._kinds(self.outputs, among) == 1))

    def _kinds(self, codes: Codes, rows: Mask) -> Index:
        """Count the distinct codes that these rows have in each row's prompt."""
        prompts = self.prompts[rows]
        cell = crossed(prompts, codes[rows])
        home = np.zeros(cell.max(initial=-1) + 1, np.intp)
        home[cell] = prompts
        return np.bincount(home, minlength=len(self.prompts))[self.prompts]


def system_code(name: str, names: list[str], column: str, source: str) -> int:
    """Find a system by its name, in any letter case. `source` is the file or the step that has the column."""
    found = [at for at, one in enumerate(names) if one == name]
    found = found or [at for at, one in enumerate(names) if spelling.key(one) == spelling.key(name)]
    if len(found) != 1:
        said = f'Column "{column}" has no "{name}". {suggest(name, names)}'
        raise InputError(f"{source}: {said}" if source else said)
    return found[0]


class Question(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What a comparison asks. Differences are in the unit of the rate or the mean."""

    baseline: str | None = None
    margin: float | None = None
    """By how much a system may fall short of the baseline, and still be not worse."""
    difference: float | None = None
    """The least difference that matters, which the waves are sized for."""
    fixed_set: bool = False
    """Whether it is about these prompts alone, and not the process behind them."""
    lower_is_better: bool | None = None
    """By default, true for the rate of a bad label, such as `fail` or any but the positive one."""
    planned: float | None = None
    """The gap that the first wave for this question was sized for. It sets when the error is spent."""
    attempts: int = 1
    """The samples that were labelled for it, deleted ones included. They share the chance of an error."""

    def __post_init__(self) -> None:
        for name, value in (("margin", self.margin), ("difference", self.difference)):
            number = isinstance(value, Real) and not isinstance(value, bool) and isfinite(value)
            if value is not None and not (number and (value > 0 or (value == 0 and name == "margin"))):
                raise InputError(
                    f"The {name} is {value!r}. Give a number above 0, such as 0.05 for 5 points of a rate."
                )
        if self.margin is not None and self.baseline is None:
            raise InputError(
                f"{option('margin')} is how far a system may fall below another. Name that one with "
                f"{option('baseline')}."
            )

    @property
    def gap(self) -> float | None:
        """The distance that the waves must resolve: the lesser of the difference and the margin."""
        return min(filter(None, (self.difference, self.margin)), default=None)

    def baseline_among(self, names: list[str], sample: Sample, column: str) -> int | None:
        """Return the baseline's place among the systems that a column names."""
        if self.baseline is None:
            return None
        return system_code(self.baseline, names, column, sample.file)

    def for_waves(self) -> Self:
        """Return the question as one that waves are drawn for."""
        return msgspec.structs.replace(self, planned=self.planned or self.gap)
