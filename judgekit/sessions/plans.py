"""Following a harness's to-do list as the agent writes and rewrites it."""

from msgspec.structs import replace

from judgekit.sessions.model import PlanStep, Status, Turn
from judgekit.sessions.node import Node

_STATUS: dict[str, Status] = {
    "in_progress": "in_progress",
    "completed": "completed",
    "done": "completed",
    "cancelled": "dropped",
    "deleted": "dropped",
}


class Planner:
    """The current to-do list. A step is listed in each turn that touches it while it is open."""

    def __init__(self) -> None:
        self._steps: dict[str, tuple[PlanStep, Turn | None]] = {}
        """Each step by its text or its task's id, with the turn that last listed it."""

    def follow(self, turn: Turn, number: int, given: Node) -> None:
        """Apply a call that writes a whole list, a plan in prose or one task's status."""
        if isinstance(given["plan"].value, str):
            turn.plan_text = given["plan"].text
        elif "taskId" in given:
            if (key := f"#{given['taskId'].word}") in self._steps and given["status"]:
                self._mark(turn, key, given["status"].word, number)
        elif key := next((key for key in ("todos", "plan", "task_list") if given[key].value is not None), ""):
            self._rewrite(turn, number, given[key])

    def create(self, turn: Turn, number: int, task: str, text: str) -> None:
        """Add a step that later calls name by the id `task`."""
        self._steps[f"#{task}"] = PlanStep(text, planned_after=number), None
        self._mark(turn, f"#{task}", "pending", number)

    def _mark(self, turn: Turn, key: str, word: str, number: int) -> None:
        (step, listed), status = self._steps[key], _STATUS.get(word, "pending")
        if status == step.status and status in ("completed", "dropped"):
            return
        if listed is not turn:
            # The earlier turn keeps the status that it ended with. A step to be done again is planned anew.
            step = replace(step, planned_after=number if step.status == "completed" else step.planned_after)
            turn.plan.append(step)
            self._steps[key] = step, turn
        step.status, step.completed_after = status, number if status == "completed" else 0

    def _rewrite(self, turn: Turn, number: int, entries: Node) -> None:
        texts = ((e["content"] or e["step"] or e["description"] or e["title"]).text for e in entries)
        wanted = {text: entry["status"].word for text, entry in zip(texts, entries, strict=True) if text}
        old, self._steps = self._steps, {}
        # In a list that keeps its length and most of its steps, new words in an old place are a rewording.
        alike = len(old) == len(wanted) and 2 * len(old.keys() & wanted) >= len(old)
        for place, (text, status) in zip([*(old if alike else wanted)], wanted.items(), strict=True):
            known = old.pop(text if text in old or place in wanted else place, None)
            self._steps[text] = known or (PlanStep(text, planned_after=number), None)
            self._mark(turn, text, status, number)
        for step, listed in old.values():
            if step.status != "completed" and listed is turn:
                step.status = "dropped"
