"""Where each question stands, what is to be drawn next, and the one forecast of all that is still to come."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import ceil
from typing import NamedTuple

import numpy as np

from judgekit.analysis import batches, evidence
from judgekit.analysis.admission import decide_on, top_up_for
from judgekit.analysis.results import JudgeResult, Remaining
from judgekit.analysis.sample import Sample
from judgekit.messages import Message
from judgekit.stats import forecast, planning
from judgekit.stats.engine import Mask
from judgekit.stats.forecast import Runs, Start
from judgekit.stats.spending import RESERVE, InterimAnalysis

_FEWEST = 10  # labels in a wave for a batch that is behind
_FEWEST_TO_GO_BY = 10  # labels; in mid-wave, a forecast from fewer would be sure of an outcome
_FOR_LABELS = {
    f"holds.{name}"
    for name in ("skips", "open_rows", "deleted_rows", "passed_over", "unchecked", "one_group")
}
"""The holds that more labels can lift from a judge whose checks have all passed."""


@dataclass(frozen=True, kw_only=True)
class Standing:
    """One question that labels are to answer, such as the decision on a judge."""

    sample: Sample
    """Its verdicts and labels steer the allocation."""
    judge: str
    result: JudgeResult | None = None
    """None before any label counts."""
    undecided: bool
    wanted: int
    """The size of the wave that it calls for."""
    reason: str = ""
    """Why it calls for none."""
    simulate: Callable[[int], Runs] | None = None
    """Forecasts the further labels, given those until the next look."""
    beyond: Callable[[int], Runs] | None = None
    """The same, if the pool had no end."""
    for_rate: bool = False
    """Whether the labels are allocated for the people's rate, and not for the test of κ."""
    width: float | None = None
    """The width that is asked for, if that is the question."""
    top_up: int = 0
    """The labels that the unchecked batches need first."""

    def runs(self, first: int) -> Runs:
        """Forecast the further labels, given the `first`. A question that calls for none ends at once."""
        if self.simulate and self.undecided and first and (self.wanted or self.sample.open.any()):
            return self.simulate(first)
        rejected = self.result is not None and self.result.status == "rejected"
        return Runs.none(not (self.undecided or rejected), rejected)


class Due(NamedTuple):
    """The wave that the plan calls for."""

    n: int
    reason: str
    """Why there is none, or why it is drawn from a part of the pool."""
    among: Mask
    """The rows that it is drawn from."""


def standings(
    sample: Sample, results: Sequence[JudgeResult] = (), width: float | None = None
) -> list[Standing]:
    """Return the standing of each judge, from the `results` of `decide_on` if those are at hand.

    With a `width`, the one question is an estimate of that width.
    """
    labelled = sample.label >= 0
    if not results and any(sample.judged(name)[labelled].any() for name in sample.judges):
        from judgekit.analysis.validation import assess_all

        results = assess_all(sample)
    found = [_standing(sample, one.name, one) for one in results]
    found = found or [_standing(sample, name, None) for name in sample.judges]
    if width is None:
        return found
    from judgekit.analysis.width import for_width

    return [for_width(found, width)]


def due(sample: Sample, judges: Sequence[Standing], n: int | None = None) -> Due:
    """Say what is to be drawn next, if not `n` rows. `sample`, `plan` and `validate` all ask here."""
    found = _called_for(sample, judges) if n is None else Due(n, "", sample.free)
    left = min(sample.items(found.among), sample.left)
    if found.n <= left:
        return found
    return Due(left, Message("waves.last_rows" if left else "waves.no_rows"), found.among)


def _called_for(sample: Sample, judges: Sequence[Standing]) -> Due:
    top_up = max(one.top_up for one in judges) - int((sample.open & sample.unchecked).sum())
    if top_up > 0:
        reason = Message("waves.top_up", items=sample.items(sample.unchecked))
        return Due(top_up, reason, sample.free & sample.unchecked)
    if sample.open.any() and any(one.undecided for one in judges):
        return Due(
            0, Message("waves.open_rows", open=int(sample.open.sum()), drawn=sample.drawn), sample.free
        )
    wanted = min((one.wanted for one in judges if one.wanted), default=0)
    if not wanted:
        return Due(0, Message("waves.reasons", reasons=[one.reason for one in judges]), sample.free)
    rows, lacking = batches.behind(sample)
    if lacking:
        return Due(min(wanted, sample.items(rows)), Message("waves.behind"), rows)
    return Due(wanted, "", sample.free)


class Foreseen(NamedTuple):
    """The forecast for all the questions together, and for each."""

    whole: Remaining
    each: list[Remaining]
    runs: Runs
    first: int
    """The labels until the next look."""


def foresee(sample: Sample, judges: Sequence[Standing], n: int | None = None) -> Foreseen:
    """Forecast the labels still to come. The waves go on while any question calls for one."""
    first, room = (int(sample.open.sum()) + more for more in (due(sample, judges, n).n, sample.left))
    if _pool_is_elsewhere(sample):
        first, room = int(sample.open.sum()) or _called_for(sample, judges).n, -1
    runs, each = [one.runs(first) for one in judges], []
    for one, own in zip(judges, runs, strict=True):
        ran_out = (own.labels == room) & ~(own.admitted | own.rejected)
        lacking = np.zeros(0)
        if one.beyond and (one.wanted or sample.open.any()) and one.undecided and ran_out.mean() > 0.5:
            lacking = one.beyond(first).labels - room
        each.append(Remaining.of(own, round(lacking[lacking > 0].mean()) if (lacking > 0).any() else None))
    labels, waves, admitted, rejected = map(np.array, zip(*runs, strict=True))
    whole = Runs(labels.max(0), waves.max(0), admitted.max(0), rejected.min(0))
    items = max(filter(None, (one.items_needed for one in each)), default=None)
    return Foreseen(Remaining.of(whole, items), each, whole, first)


def remaining(sample: Sample, judges: Sequence[Standing], n: int | None = None) -> Remaining | None:
    """Return the forecast for all the questions together, or None if each is answered."""
    return foresee(sample, judges, n).whole if any(one.undecided for one in judges) else None


def _pool_is_elsewhere(sample: Sample) -> bool:
    """Tell whether the table holds only the labelled rows of a pool, whose end is then not known."""
    return sample.design.weighted_pool and not sample.left


def start(sample: Sample, judge: str, first: int) -> Start:
    """Say where a forecast starts from. Labels that no wave drew count only if they are most of the table."""
    horizon, left = sample.horizon(judge), sample.left + int(sample.open.sum())
    looks = sample.interim(judge) or InterimAnalysis(0, 0, 0, horizon)
    if not sample.drawn and (sample.labels > left or sample.design.selected_on_human):
        ended = (sample.labels,) if sample.exhausted else ()
        looks = InterimAnalysis(sample.labels, sample.labels, 0, horizon, ended)
    endless = _pool_is_elsewhere(sample)
    return Start(looks=looks, due=first, left=np.inf if endless else left, tried=sample.tried)


def _standing(sample: Sample, judge: str, result: JudgeResult | None) -> Standing:
    made = partial(Standing, sample=sample, judge=judge, result=result)
    reason = ""
    if result is not None and result.status != "inconclusive":
        reason = Message("waves.decided", judge=judge, status=result.status)
        return made(undecided=False, wanted=0, reason=reason, for_rate=_kappa_is_settled(result))
    at, z, lost, top_up = start(sample, judge, 0), np.nan, 0.0, 0
    if result is not None:
        z, lost = evidence.z_scores(sample, result).min(), evidence.lost_to_skips(sample, result)
        top_up = top_up_for(result)
    looks = at.looks
    tried = sample.tried / RESERVE if looks.to_the_end else sample.tried
    n = max(sample.drawn, looks.answered)
    wanted = int(planning.next_wave(z, n, looks.horizon, tried, sample.left or np.inf, lost))
    if top_up:
        wanted = top_up
    elif result is not None and (lacking := batches.behind(sample)[1]):
        # The labels on earlier batches say little of this one, so they do not use up its budget.
        wanted = max(min(lacking, wanted or ceil(looks.horizon)), _FEWEST)
    elif not (wanted or lost) and _lacks_strata(result) and n < planning.budget(looks.horizon):
        # A comparison's waves leave out the identical answers, and no decision comes without some.
        wanted = ceil(looks.horizon)
    passed = result is not None and result.checks and all(one.outcome == "passed" for one in result.checks)
    if result is None:
        reason = "" if wanted else Message("waves.no_label_counts")
    elif passed and (not wanted or any(hold.code not in _FOR_LABELS for hold in result.holds)):
        wanted, reason = 0, Message("waves.barred", judge=judge, holds=result.holds)
    elif not wanted and lost and planning.next_wave(z, n, looks.horizon, tried):
        reason = Message("waves.skips", judge=judge)
    elif not wanted:
        reason = Message("waves.near_limit", judge=judge, budget=planning.budget(looks.horizon))

    def simulate(first: int, endless: bool = False) -> Runs:
        runs = Runs.pooled(runs for _, runs in futures(sample, judge, result, first, endless, lost))
        if result is not None:
            return runs
        # Many real judges are poorer than any assumed one, and the first wave rejects them.
        at_once = runs.rejected & (np.arange(forecast.RUNS) % 2 > 0)
        return runs._replace(labels=np.where(at_once, first, runs.labels))

    return made(
        undecided=True,
        wanted=wanted,
        reason=reason,
        simulate=simulate,
        beyond=partial(simulate, endless=True),
        for_rate=result is not None and _kappa_is_settled(result),
        top_up=top_up if wanted else 0,
    )


def _lacks_strata(result: JudgeResult | None) -> bool:
    return result is not None and any(hold.code == "holds.unlabelled_strata" for hold in result.holds)


def _kappa_is_settled(result: JudgeResult) -> bool:
    """Tell whether all that is left to learn is the people's rate: the bias, and every estimate."""
    return any(check.name == "kappa" and check.outcome != "open" for check in result.checks)


def futures(
    sample: Sample, judge: str, result: JudgeResult | None, first: int, endless: bool = False, lost: float = 0
) -> Iterator[tuple[str, Runs]]:
    """Yield each thing that an undecided judge is taken to be, and its runs. Its own labels need no words."""
    at, known, words = start(sample, judge, first), None, ""
    at = replace(at, left=np.inf) if endless else at
    if result is not None and top_up_for(result):
        checked = sample.for_gate().only(np.flatnonzero(~sample.unchecked))
        known = evidence.measured(checked, decide_on(checked, judge), max(at.looks.answered, 1))
        at, words = replace(at, batch=sample.share(sample.unchecked)), Message("waves.alike")
    elif result is not None and (result.labels >= _FEWEST_TO_GO_BY or not sample.open.any()):
        known = evidence.measured(sample, result, at.looks.answered or result.labels, lost)
    cases = [(words, known)] if known else [(name, one) for name, _, one in evidence.assumed(sample, judge)]
    barred = result is not None and (
        result.action == "clarify_codebook"
        or result.missing > sample.policy.max_missing * result.items
        or judge in sample.design.mended
    )
    for words, one in cases:
        runs = forecast.to_decision(one, at, forecast.generator(sorted(sample.judges).index(judge)))
        yield words, runs._replace(admitted=runs.admitted & (not barred))
