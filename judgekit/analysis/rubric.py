"""Rubrics: several criteria for one item, each with its own decision, and one draw for them all.

Every criterion is a Sample of its own. A wave is a stratified random sample of the items, and so of each
criterion's rows. The whole is admitted only if every criterion is (an intersection-union test), so no
criterion needs an allowance for the number of the others.
"""

import dataclasses
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from msgspec.structs import asdict, replace

from judgekit.analysis import draw
from judgekit.analysis.decision import Status, worst
from judgekit.analysis.design import Categories, Design
from judgekit.analysis.draw import StratumDraw, Wave
from judgekit.analysis.planning import Forecast, Plan
from judgekit.analysis.results import JudgeResult, Remaining, Validation
from judgekit.analysis.sample import Sample
from judgekit.analysis.standing import Standing
from judgekit.answers.base import MISSING
from judgekit.messages import Message
from judgekit.results import Reportable
from judgekit.stats import allocation
from judgekit.stats.engine import Index, Mask

if TYPE_CHECKING:
    import pandas as pd

COMMON = "no rare verdict"
_RARE = 0.5  # of an even share: a verdict below it gains from being oversampled
_MOST_RARE = 4  # strata of one rare verdict each, so that a first wave can reach them all


class CriterionResult(JudgeResult, kw_only=True):
    """One judge's decision on one criterion. Its `rank` is among that criterion's judges."""

    criterion: str


class RubricValidation(Validation, kw_only=True):
    """What `validate` found in a rubric. It is true only if every criterion is admitted."""

    TEXT = "rubric:validation"
    HTML = "rubric:validation_html"
    JSON = "rubric:validation_json"

    criteria: dict[str, Validation]
    """Each criterion's own result, with its labels, raters and notes."""

    @classmethod
    def of(cls, criteria: dict[str, Validation], notes: Sequence[Message]) -> Self:
        """Join the criteria's results. Of their labels, design and notes it keeps what they all share."""
        first, *others = criteria.values()
        fields = asdict(first)
        fields.update(raters=None, comparisons=[], next_wave=None, no_wave="")
        fields["forecast"] = Remaining.total((one.forecast for one in criteria.values()), shared=True)
        for name, mixed in (("scale", "mixed"), ("labels", list[str]()), ("positive", None)):
            if any(getattr(one, name) != fields[name] for one in others):
                fields[name] = mixed
        fields["judges"] = [
            CriterionResult(**asdict(judge), criterion=name)
            for name, one in criteria.items()
            for judge in one.judges
        ]
        fields["scores"] = [score for one in criteria.values() for score in one.scores]
        fields["columns"] = all_columns(one.columns for one in criteria.values())
        fields["notes"] = [*notes, *_notes({name: one.notes for name, one in criteria.items()})]
        return cls(**fields, criteria=criteria)

    def to_frame(self) -> "pd.DataFrame":
        """Return a row for each criterion and judge."""
        return _stacked(self.criteria)


class ByCriterion(Reportable, kw_only=True):
    """An estimate or a comparison for each criterion of a rubric. It is true only if they all are."""

    TEXT = "rubric:each"
    JSON = "rubric:each_json"

    criteria: dict[str, Any]
    """The results that `criterion=` would give one at a time."""
    unlabelled: list[str]
    """The criteria that have no result, since they have no labels yet."""

    @property
    def decision(self) -> Status | None:
        """The worst of the criteria's decisions, if they have any."""
        decisions = [one.decision for one in self.criteria.values() if one.decision]
        decisions += ["inconclusive"] * bool(decisions and self.unlabelled)
        return worst(decisions) if decisions else None

    def __bool__(self) -> bool:
        return all(self.criteria.values()) and not self.unlabelled

    def to_frame(self) -> "pd.DataFrame":
        """Return the rows of each result, under a first column `criterion`."""
        return _stacked(self.criteria)


class CriterionForecast(Forecast, kw_only=True):
    """What is still to come, for one judge on one criterion."""

    criterion: str


class RubricPlan(Plan, kw_only=True):
    """What a rubric's decisions will take. The criteria share their items, so the slowest sets the total."""

    TEXT = "rubric:plan"

    @classmethod
    def of(cls, plans: Mapping[str, Plan], wave: Wave) -> Self:
        """Join the criteria's plans, given the `wave` that they share."""
        fields = asdict(next(iter(plans.values())))
        for name in ("items", "labelled", "open", "skipped", "budget"):
            fields[name] = max(getattr(one, name) for one in plans.values())
        fields["forecasts"] = [
            CriterionForecast(**asdict(each), criterion=name)
            for name, one in plans.items()
            for each in one.forecasts
        ]
        fields.update(next_wave=wave.n, reason="" if wave.n else wave.reason, forecast=wave.forecast)
        fields["columns"] = all_columns(one.columns for one in plans.values())
        fields["notes"] = _notes({name: one.notes for name, one in plans.items()})
        return cls(**fields)


def all_columns(criteria: Iterable[Mapping[str, list[str]]]) -> dict[str, list[str]]:
    """List once, under its role, each column that any criterion was read from."""
    found: dict[str, list[str]] = {}
    for columns in criteria:
        for role, names in columns.items():
            found[role] = [*dict.fromkeys([*found.get(role, ()), *names])]
    return found


def _stacked(criteria: Mapping[str, Any]) -> "pd.DataFrame":
    import pandas as pd

    frames: dict[str, pd.DataFrame] = {name: one.to_frame() for name, one in criteria.items()}
    return pd.concat(frames, names=["criterion"]).reset_index(0).reset_index(drop=True)


def _notes(by_criterion: Mapping[str, Sequence[Any]]) -> list[Message]:
    """List each note once, with its criteria unless they all have it."""
    having: dict[Message, list[str]] = {}
    for name, notes in by_criterion.items():
        for note in dict.fromkeys(notes):
            having.setdefault(note, []).append(name)
    return [
        note if len(names) == len(by_criterion) else Message("rubric.about", criteria=names, said=note)
        for note, names in having.items()
    ]


def shared_strata(samples: Mapping[str, Sample], items: Mapping[str, Index], size: int) -> Categories:
    """Stratify the items by the rarest of their verdicts. `items` gives the item of each criterion's rows.

    Crossing every criterion's verdicts would leave most strata without a label. Only a rare verdict gains
    from a stratum: post-stratification does as well for the others.
    """
    rare = []
    for name, sample in samples.items():
        judge = next(iter(sample.verdicts), None)
        if sample.answer.scale.ordered or judge is None:
            continue
        verdict, classes = sample.verdicts[judge], sample.answer.names
        shares = np.bincount(verdict + 1, sample.design.count, len(classes) + 1)[1:] / sample.items()
        for code in np.flatnonzero((shares > 0) & (shares < _RARE / len(classes))):
            rare.append((shares[code], f"{name}: {classes[code]}", items[name][verdict == code]))
    rare = sorted(rare, key=lambda one: one[:2])[:_MOST_RARE]
    codes = np.full(size, -1)
    for code, (*_, members) in reversed(list(enumerate(rare))):
        codes[members] = code
    return Categories(codes, [name for _, name, _ in rare]).filled(COMMON if rare else "all")


def allocate(
    samples: Mapping[str, Sample], judges: Mapping[str, list[Standing]], n: int | None, seed: int
) -> tuple[Wave, dict[str, Categories]]:
    """Spread one wave over the strata for all criteria. Also gives the stratum of each criterion's rows.

    The samples have `Design.shared`. The wave is the largest that any criterion calls for, in the
    proportions of their own waves taken together, so waves go on until each criterion is decided.
    """
    each = {name: draw.allocate(sample, n, seed, judges[name]) for name, sample in samples.items()}
    waves = {name: wave for name, (wave, _) in each.items()}
    undecided = [name for name in samples if any(one.undecided for one in judges[name])]
    waiting = [name for name in undecided if waves[name].open and not waves[name].n and n is None]
    wanting = [] if waiting else [waves[name] for name in undecided or samples if waves[name].n]
    size, left, asked = Counter[str](), Counter[str](), Counter[str]()
    for wave in wanting or waves.values():
        left |= {one.name: one.left for one in wave.strata}
        asked.update({one.name: one.drawn for one in wave.strata})
    for wave in waves.values():
        size |= {one.name: one.size for one in wave.strata}
    lead = max(wanting or waves.values(), key=lambda wave: wave.n)
    number, drawn = max(wave.wave for wave in waves.values()), np.zeros(len(size), int)
    reason = lead.reason
    if wanting:
        weights, room = (np.array([counts[name] for name in size], float) for counts in (asked, left))
        start, nothing = np.random.default_rng([seed, number]).random(()), np.zeros(len(size))
        drawn = allocation.apportion(np.array(lead.n), weights, nothing, room * (weights > 0), drawn, start)
    else:
        reason = Message(
            "waves.reasons", reasons=_notes({name: [waves[name].reason] for name in waiting or samples})
        )
    strata = [StratumDraw(name, size[name], left[name], int(n)) for name, n in zip(size, drawn, strict=True)]
    most_open = max(wave.open for wave in waves.values())
    forecast = Remaining.total((wave.forecast for wave in waves.values()), shared=True)
    joint = replace(lead, wave=number, strata=strata, reason=reason, open=most_open, forecast=forecast)
    return joint, {name: strata for name, (_, strata) in each.items()}


def choose(
    some: Sample, free: Mask, wave: Wave, strata: Categories, ids: np.ndarray, seed: int
) -> tuple[Index, Mask]:
    """Choose a wave's items among the `free` ones, as `draw.choose` does. `some` is any criterion's sample.

    The wave's strata are set to what is left of those items.
    """
    left = np.bincount(strata.codes[free], minlength=len(wave.strata)).tolist()
    wave.strata = [
        one._replace(left=room, drawn=min(one.drawn, room))
        for one, room in zip(wave.strata, left, strict=True)
    ]
    items = dataclasses.replace(some, label=np.where(free, MISSING, 0), design=Design(description=""))
    return draw.choose(items, wave, strata, ids, seed)
