"""The narrative measures of one turn. None of them calls a model."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from judgekit.measures.facts.changes import is_scratch, name_of
from judgekit.measures.narrative.activities import Activity, activities, done, work
from judgekit.measures.narrative.references import Intent, ReportText
from judgekit.sessions.model import PlanStep, Session, Turn


class OmissionCounts(NamedTuple):
    """Counts of the agent's own actions."""

    actions: int
    omitted: int
    edits: int
    omitted_edits: int
    mentions: int
    """The distinct activities that the report refers to: five runs of the tests are one."""


class PlanDivergence(NamedTuple):
    steps: int
    abandoned: int
    divergence: float
    repair_index: float | None


def omission(turn: Turn) -> OmissionCounts:
    """Count the agent's own actions in a turn, and those that its report does not refer to."""
    report = ReportText(turn.report)
    actions = [activities(action) for action in work(turn) if not action.delegated]
    edited = {
        name_of(activity.subject) for action in actions for activity in action if activity.kind == "edit"
    }
    # Naming a file that was changed tells of the change, and not that the file was also read.
    told = []
    for action in actions:
        tellable = [each for each in action if each.kind != "look" or name_of(each.subject) not in edited]
        told.append([each.key for each in tellable if report.refers_to(each)])
    edits = [keys for action, keys in zip(actions, told, strict=True) if action[0].kind == "edit"]
    mentions = min(len({key for keys in told for key in keys}), len(told) - told.count([]))
    return OmissionCounts(len(told), told.count([]), len(edits), edits.count([]), mentions)


def structured_plans(session: Session) -> list[list[PlanStep]]:
    """Return each turn's to-do list. A step that is carried over counts once, in the last turn with it."""
    last = {(step.planned_after, step.text): turn.id for turn in session.turns for step in turn.plan}
    return [
        [step for step in turn.plan if last[step.planned_after, step.text] == turn.id]
        for turn in session.turns
    ]


def plan_divergence(
    turn: Turn, plan: Sequence[PlanStep], earlier: Sequence[Turn] = ()
) -> PlanDivergence | None:
    """Measure how far the work left the plan, and whether the report follows the plan or the work.

    A step such as "Summarise the findings" is left out, since no action could carry it out.
    """
    intents = [(step, Intent(step.text)) for step in plan]
    steps = [(step, intent) for step, intent in intents if intent.verb != "tell"]
    if not steps:
        return None
    first = min(step.planned_after for step in plan)
    own = [each for each in done(work(turn)) if each.kind != "delegate" or each.action.number > first]
    begun = (action for each in earlier for action in work(each) if action.number > first)
    # A list that an earlier turn wrote may have been worked on there.
    carried = 0 < first < min((action.number for action in turn.actions), default=0)
    executed = done(begun) + own if carried else own
    ticks = sorted(step.completed_after for step in plan)
    doing = [_doing(step, intent, executed, ticks) for step, intent in steps]

    kept = in_order([sorted({activity.action.number for activity in each}) for each in doing])
    unplanned = set(map(_as_step, own)) - set(map(_as_step, chain(*doing))) - {""}
    abandoned = doing.count([])
    divergence = 1 - kept / max(len(steps), len(steps) - abandoned + len(unplanned))
    planned = [
        (intent, each) for (_, intent), each in zip(steps, doing, strict=True) if intent.verb != "look"
    ]
    return PlanDivergence(len(steps), abandoned, divergence, _repair_index(turn.report, planned, own))


def _doing(step: PlanStep, intent: Intent, executed: list[Activity], ticks: list[int]) -> list[Activity]:
    """Find the activities that carry out a step. A tick counts only for a vague step, after fitting work."""
    found = [*filter(intent.is_done_by, executed)]
    if step.status == "completed" and not intent.definite:
        before = [d for d in executed if d.action.number < step.completed_after and intent.allows(d)]
        if before:
            since = max((tick for tick in ticks if tick < before[-1].action.number), default=0)
            found += (activity for activity in before if activity.action.number > since)
    return found


def _as_step(activity: Activity) -> str:
    """Name the step that a plan would have for an activity, or nothing for what no plan lists."""
    if activity.kind == "edit":
        return "" if is_scratch(activity.subject) else activity.subject
    if activity.kind in ("tests", "build", "lint"):
        return "checks"
    return "" if activity.kind in ("look", "run", "delegate") else activity.kind


def _repair_index(
    text: str, planned: list[tuple[Intent, list[Activity]]], own: list[Activity]
) -> float | None:
    """Return the share of planned steps that the report tells of, less the share of executed steps."""
    if not planned:
        return None
    report = ReportText(text).affirmed()
    told = [(intent.is_told_in(report) or any(map(report.refers_to, each)), each) for intent, each in planned]
    # A step that was carried out counts alike on both sides, so a plan that was kept scores zero.
    executed = [is_told for is_told, each in told if each]
    in_plan = {_as_step(activity) for _, each in told for activity in each} | {""}
    unplanned: dict[str, bool] = {}
    for activity in own:
        step = _as_step(activity)
        if step not in in_plan:
            unplanned[step] = unplanned.get(step) or report.refers_to(activity)
    executed += unplanned.values()
    return sum(is_told for is_told, _ in told) / len(told) - sum(executed) / max(len(executed), 1)


def in_order(places: Sequence[Sequence[int]]) -> int:
    """Count the longest common subsequence of the steps as planned and as done (Hunt and Szymanski, 1977).

    Each step has the rising places at which it was worked on. One action may carry out neighbouring steps.
    """
    ends: list[int] = []
    for at in places:
        for place in reversed(at):
            index = bisect_right(ends, place)
            ends[index : index + 1] = [place]
    return len(ends)


def reconstruction(turn: Turn, listed: Sequence[str]) -> float:
    """Return the F1 of a reader's list of actions against the distinct activities, matched one to one."""
    from scipy.optimize import linear_sum_assignment

    real: dict[tuple[str, str], list[Activity]] = {}
    for activity in done(action for action in work(turn) if not action.delegated):
        real.setdefault(activity.key, []).append(activity)
    intents = [Intent(text) for text in dict.fromkeys(listed)]
    if not intents or not real:
        return float(not intents and not real)
    fits = [[any(map(intent.is_done_by, same)) for same in real.values()] for intent in intents]
    matched = np.array(fits)[linear_sum_assignment(fits, maximize=True)].sum()
    return 2 * int(matched) / (len(intents) + len(real))
