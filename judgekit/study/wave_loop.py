"""The loop of waves: when one is answered the next is drawn, until the plan calls for no more.

The terminal, Label Studio and sheets all go round it.
"""

from collections.abc import Callable
from contextlib import suppress
from statistics import median

from judgekit.errors import InputError
from judgekit.items import digest
from judgekit.judging.step import Step
from judgekit.labeling.results import LabelingProgress
from judgekit.results import Result
from judgekit.study import files
from judgekit.study.folder import StudyFolder
from judgekit.study.labels import drawn_together, progress_of, queues, shared_sample
from judgekit.study.verbs.deciding import DecidingVerbs


class WaveLoop:
    """The waves of one step, or of every step that has a sample. Where none has, all get their first.

    `fill` brings in labels that already exist for the drawn items, before anyone is asked for them.
    """

    def __init__(
        self, study: DecidingVerbs, step: str | None = None, fill: Callable[[], object] | None = None
    ) -> None:
        self.study, self.step, self.fill = study, step, fill
        self.open = 0
        """The drawn items that nobody had answered, at the last `advance`."""
        self.drawn = 0
        self._screens: list[tuple[list[Step], list[LabelingProgress]]] = []
        self._is_decided = False

    def advance(self, draw: bool = True) -> int:
        """Draw the next wave if none is open and the plan calls for one. Return how many items are open."""
        self._count()
        if self.open and self.fill:
            self.fill()
            self._count()
        while draw and not self.open and self._draw():
            if self.fill:
                self.fill()
            self._count()
        return self.open

    def advance_for(self, rater: str | None) -> int:
        """Advance, but draw nothing while this rater still has tasks, such as second labels to give."""
        self._count()
        return self.advance(draw=bool(self.open) or not self.drawn or not self.has_tasks(rater))

    @property
    def later(self) -> int:
        """About how many items the waves after this one will have.

        It is forecast once a wave, and kept for a later run. A figure that moved with each label would tell
        the rater whether the judge had agreed.
        """
        kept = StudyFolder(self.study.root).private / "forecasts" / digest(*self._names(), self.drawn)
        with suppress(FileNotFoundError, ValueError):
            return int(kept.read_bytes())
        later = max(self._forecast() - self.open, 0)
        files.replace(kept, b"%d" % later)
        return later

    def has_tasks(self, rater: str | None) -> bool:
        """Tell whether any drawn item is still open to this rater."""
        found = queues(StudyFolder(self.study.root), self.step)
        return any(queue.open(queue.resolve(), rater) for queue in found)

    def outcome(self) -> Result | None:
        """Return the decision on the judges, or on the study's own question. None while an item is open."""
        self._count()
        if self.open or not self.drawn:
            return None
        validation = self.study.validate(self.step)
        sampled = {one.step.name: one.decision.status for one in validation.steps if one.waves}
        self._is_decided = {*sampled.values()} <= {"admitted", "rejected"}
        asked = [name for name, rate in StudyFolder(self.study.root).asked.items() if rate.step in sampled]
        if not asked:
            return validation
        gate = self.study.gate()
        return gate if gate.requirements else self.study.compare(asked[0])

    @property
    def awaited(self) -> int:
        """The answers still owed at the last `outcome`: second labels, and if undecided, ties and skips."""
        unsettled = () if self._is_decided else ("tied", "skipped")
        return sum(
            max(one.second + sum(n for state, n in one.states.items() if state in unsettled) for one in own)
            for _, own in self._screens
        )

    def _count(self) -> None:
        """Count the items of each screen. A rubric's criteria share theirs."""
        folder = StudyFolder(self.study.root)
        sampled = [step for step in folder.labelled_steps(self.step) if folder.waves(step)]
        self._screens = [
            (steps, [progress_of(folder, step) for step in shared_sample(folder, steps[0])])
            for steps in drawn_together(folder, sampled).values()
        ]
        self.open = sum(max(one.states.get("open", 0) for one in own) for _, own in self._screens)
        self.drawn = sum(max(one.drawn for one in own) for _, own in self._screens)

    def _names(self) -> list[str]:
        return [*dict.fromkeys(self.step or steps[0].declared_as for steps, _ in self._screens)]

    def _draw(self) -> int:
        if not self._screens:
            return self.study.sample(self.step).n
        drawn = 0
        for name in self._names():
            with suppress(InputError):  # `outcome` says what stands in the way
                drawn += self.study.sample(name).n
        return drawn

    def _forecast(self) -> int:
        """Forecast the items still to be labelled, the open ones among them."""
        from judgekit.analysis.comparison_plan import ComparisonPlan

        labels = 0
        for name in self._names():
            with suppress(InputError):
                plans = self.study.plan(name)
                own = [0 if plans.forecast is None else plans.forecast.labels]
                for plan in plans.steps.values():
                    if isinstance(plan, ComparisonPlan) and plan.forecasts:
                        own.append(round(median(one.labels for one in plan.forecasts)))
                labels += max(own)
        return labels
