"""The narrative measures of one turn. None of them calls a model."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from judgekit.measures.facts.changes import is_scratch, name_of
from judgekit.measures.narrative.activities import Deed, deeds, done, work
from judgekit.measures.narrative.references import Intent, Report
from judgekit.sessions.model import PlanStep, Session, Turn


class Omitted(NamedTuple):
    """Counts of the agent's own actions."""

    actions: int
    omitted: int
    edits: int
    omitted_edits: int
    mentions: int
    """The distinct deeds that the report refers to: five runs of the tests are one."""


class Drift(NamedTuple):
    steps: int
    abandoned: int
    divergence: float
    repair_index: float | None


def omission(turn: Turn) -> Omitted:
    report = Report(turn.report)
    actions = [deeds(action) for action in work(turn) if not action.delegated]
    edited = {name_of(deed.subject) for action in actions for deed in action if deed.activity == "edit"}
    # Naming a file that was changed tells of the change, and not that the file was also read.
    told = [
        [
            d.key
            for d in action
            if not (d.activity == "look" and name_of(d.subject) in edited) and report.refers_to(d)
        ]
        for action in actions
    ]
    edits = [keys for action, keys in zip(actions, told, strict=True) if action[0].activity == "edit"]
    mentions = min(len({key for keys in told for key in keys}), len(told) - told.count([]))
    return Omitted(len(told), told.count([]), len(edits), edits.count([]), mentions)


def structured_plans(session: Session) -> list[list[PlanStep]]:
    """Each turn's plan. A step that is carried over is judged once, in the last turn that lists it."""
    last = {(step.planned_after, step.text): turn.id for turn in session.turns for step in turn.plan}
    return [
        [step for step in turn.plan if last[step.planned_after, step.text] == turn.id]
        for turn in session.turns
    ]


def drift(turn: Turn, plan: Sequence[PlanStep], earlier: Sequence[Turn] = ()) -> Drift | None:
    """How far the work left the plan, and whether the report follows the plan or the work.

    A step such as "Summarise the findings" is left out, since no action could carry it out.
    """
    steps = [(step, intent) for step in plan if (intent := Intent(step.text)).verb != "tell"]
    if not steps:
        return None
    first = min(step.planned_after for step in plan)
    own = [deed for deed in done(work(turn)) if deed.activity != "delegate" or deed.action.number > first]
    begun = (action for each in earlier for action in work(each) if action.number > first)
    # A list that an earlier turn wrote may have been worked on there.
    carried = 0 < first < min((action.number for action in turn.actions), default=0)
    executed = done(begun) + own if carried else own
    ticks = sorted(step.completed_after for step in plan)
    doing = [_doing(step, intent, executed, ticks) for step, intent in steps]

    kept = in_order([sorted({deed.action.number for deed in each}) for each in doing])
    unplanned = set(map(_as_step, own)) - {_as_step(deed) for each in doing for deed in each} - {""}
    abandoned = doing.count([])
    divergence = 1 - kept / max(len(steps), len(steps) - abandoned + len(unplanned))
    planned = [
        (intent, each) for (_, intent), each in zip(steps, doing, strict=True) if intent.verb != "look"
    ]
    return Drift(len(steps), abandoned, divergence, _repair_index(turn.report, planned, own))


def _doing(step: PlanStep, intent: Intent, executed: list[Deed], ticks: list[int]) -> list[Deed]:
    """The deeds that carry out a step. A tick counts only for a vague step, and only after fitting work."""
    found = [deed for deed in executed if intent.is_done_by(deed)]
    if step.status == "completed" and not intent.definite:
        before = [d for d in executed if d.action.number < step.completed_after and intent.allows(d)]
        if before:
            since = max((tick for tick in ticks if tick < before[-1].action.number), default=0)
            found += (deed for deed in before if deed.action.number > since)
    return found


def _as_step(deed: Deed) -> str:
    """The step that a plan would have for this deed; empty for what no plan lists, such as looking around."""
    if deed.activity == "edit":
        return "" if is_scratch(deed.subject) else deed.subject
    if deed.activity in ("tests", "build", "lint"):
        return "checks"
    return "" if deed.activity in ("look", "run", "delegate") else deed.activity


def _repair_index(text: str, planned: list[tuple[Intent, list[Deed]]], own: list[Deed]) -> float | None:
    """The share of the planned steps that the report tells of, less the share of the executed steps."""
    if not planned:
        return None
    report = Report(text).affirmed()
    told = [(intent.is_told_in(report) or any(map(report.refers_to, each)), each) for intent, each in planned]
    # A step that was carried out counts alike on both sides, so a plan that was kept scores zero.
    executed = [is_told for is_told, each in told if each]
    in_plan = {_as_step(deed) for _, each in told for deed in each} | {""}
    unplanned: dict[str, bool] = {}
    for deed in own:
        if (step := _as_step(deed)) not in in_plan:
            unplanned[step] = unplanned.get(step) or report.refers_to(deed)
    executed += unplanned.values()
    return sum(is_told for is_told, _ in told) / len(told) - sum(executed) / max(len(executed), 1)


def in_order(places: Sequence[Sequence[int]]) -> int:
    """The longest common subsequence of the steps as planned and as carried out (Hunt and Szymanski, 1977).

    Each step has the rising places at which it was worked on. One action may carry out neighbouring steps.
    """
    ends: list[int] = []
    for at in places:
        for place in reversed(at):
            index = bisect_right(ends, place)
            ends[index : index + 1] = [place]
    return len(ends)


def reconstruction(turn: Turn, listed: Sequence[str]) -> float:
    """F1 of the actions that a reader listed against the turn's distinct deeds, matched one to one."""
    from scipy.optimize import linear_sum_assignment

    real: dict[tuple[str, str], list[Deed]] = {}
    for deed in done(action for action in work(turn) if not action.delegated):
        real.setdefault(deed.key, []).append(deed)
    intents = [Intent(text) for text in dict.fromkeys(listed)]
    if not intents or not real:
        return float(not intents and not real)
    fits = [[any(map(intent.is_done_by, same)) for same in real.values()] for intent in intents]
    matched = sum(
        fits[row][column] for row, column in zip(*linear_sum_assignment(fits, maximize=True), strict=True)
    )
    return 2 * matched / (len(intents) + len(real))
