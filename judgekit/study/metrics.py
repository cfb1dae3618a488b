"""The one place where a metric is released or withheld."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from judgekit.errors import InputError, WithheldError, suggest
from judgekit.items import Item
from judgekit.judging.step import Verdict
from judgekit.measures.base import CORRECTED, LABELS_ALONE, Figure, Metric, figures_of
from judgekit.sessions.model import Session
from judgekit.study import pool, step_items
from judgekit.study.decisions import Ruling, State, decide
from judgekit.study.folder import StudyFolder

if TYPE_CHECKING:
    import pandas as pd

_WORST_FIRST: list[State] = ["rejected", "stale", "unvalidated", "inconclusive", "admitted"]


@dataclass(frozen=True)
class Release:
    name: str
    meaning: str
    decision: State
    """The worst among the steps that it rests on."""
    reasons: list[str]
    figures: list[Figure] = field(default_factory=list)
    """Empty when it is withheld."""
    rows: "pd.DataFrame | None" = None
    from_labels: Figure | None = None
    """For a withheld rate, what the labels show by themselves, which holds whatever the judge is worth."""

    @property
    def released(self) -> bool:
        return self.decision == "admitted"


class Gate:
    """One reading of a study, in which each step is decided once."""

    def __init__(self, study: StudyFolder, *, record: bool = False) -> None:
        self.study, self._record = study, record
        self._rulings: dict[str, Ruling] = {}

    def ruling(self, step: str) -> Ruling:
        if step not in self._rulings:
            self._rulings[step] = decide(self.study, self.study.step(step), record=self._record)
        return self._rulings[step]

    def rulings(self) -> list[Ruling]:
        return [self.ruling(step.name) for step in self.study.labelled_steps()]

    def metric(self, name: str) -> Metric:
        if name not in self.study.metrics:
            raise InputError(
                f'This study has no metric "{name}". {suggest(name, self.study.metrics)} '
                "A built-in one is added with `judgekit init --measure NAME`."
            )
        return self.study.metrics[name]

    def release(self, name: str, *, by: Sequence[str] = (), compute: bool = True) -> Release:
        """Without `compute`, only the committed files are read, and only plain rates get their figures."""
        metric = self.metric(name)
        rulings = [self.ruling(step) for step in metric.rests_on]
        decision = _WORST_FIRST[min((_WORST_FIRST.index(each.decision) for each in rulings), default=-1)]
        if decision != "admitted":
            reasons = [each.why for each in rulings if each.decision != "admitted"]
            alone = [] if metric.compute else self._rate(metric, ())
            return Release(name, metric.meaning, decision, reasons, from_labels=next(iter(alone), None))
        reasons = [f"{each.step.name} is admitted" for each in rulings] or ["it uses no model"]
        if not metric.compute:
            return Release(name, metric.meaning, decision, reasons, self._rate(metric, by))
        if not compute:
            return Release(name, metric.meaning, decision, reasons)
        if not self.study.store.session_keys():
            raise InputError(
                f"{name} is figured from the logs, and none is here. Run `judgekit ingest PATH`."
            )
        pool.require_whole(self.study, self.study.labelled_steps())
        result = metric.compute(StudyInputs(self, list(by)))
        return Release(name, metric.meaning, decision, reasons, result.figures, result.rows)

    def _rate(self, metric: Metric, by: Sequence[str]) -> list[Figure]:
        ruling = self.ruling(metric.rests_on[0])
        step, design = ruling.step, ruling.design
        if not (design and ruling.validation) or step.answer in ("set", "generated"):
            return []
        from judgekit.frames.estimation import estimate

        counted = set(by) <= set(design.summary.columns)
        frame = design.compact() if counted else self._whole(step.name, by)
        options = design.options(judge=ruling.judge, by=list(by))
        options["signal"] += [judge for judge in design.judges if judge != ruling.judge]
        basis = CORRECTED if ruling.decision == "admitted" else LABELS_ALONE
        classes = [each for each in ruling.validation.labels if each not in step.exclude]
        wanted = (
            [metric.rate_of or None] if metric.rate_of or step.positive or step.answer == "scale" else classes
        )
        figures = []
        for label in wanted:
            found = estimate(frame, of=label, **options)
            name = metric.name if metric.rate_of else f"share {found.of}" if found.of else "mean"
            figures += figures_of(name, found, basis)
        return figures

    def frame(self, name: str, columns: Sequence[str] = ()) -> "pd.DataFrame":
        """An admitted step's items, with the admitted judge's verdicts alone, and one label an item."""
        frame = self._whole(name, columns)
        raters = [column for column in frame.columns if column.startswith("human: ")]
        return frame.drop(columns=[*raters, *self.study.running(self.study.step(name))])

    def _whole(self, name: str, columns: Sequence[str] = ()) -> "pd.DataFrame":
        """A row for each item of an admitted step: its verdicts, meta, `columns`, labels and design."""
        import pandas as pd

        from judgekit.study.sampling import current

        ruling = self.admitted(name)
        step, study = ruling.step, self.study
        with study.lock():
            design, items = current(study, step)
            if ruling.design is None or design.summary != ruling.design.summary:
                raise InputError(f"The items of {name} are not those of the committed files. Run this again.")
            number, rows = design.judges.index(ruling.judge), []
            for item, verdicts in pool.rows(study, step):
                wanted = {column: pool.value(step, item, column) for column in columns}
                answer = verdict.answer if (verdict := verdicts[number]) else None
                rows.append(item.meta | wanted | {"group": item.group, "judge": answer})
        frame, more = design.whole(items), pd.DataFrame(rows)
        return frame.drop(columns=more.columns, errors="ignore").join(more)

    def admitted(self, step: str) -> Ruling:
        if (ruling := self.ruling(step)).decision != "admitted":
            raise WithheldError(f"Withheld: {ruling.why}. Next: {ruling.then}", ruling.decision)
        return ruling


@dataclass
class StudyInputs:
    """What a released metric is figured from."""

    gate: Gate
    by: list[str]

    def __post_init__(self) -> None:
        self.options = self.gate.study.options

    def sessions(self) -> Iterator[Session]:
        return self.gate.study.store.sessions()

    def frame(self, step: str) -> "pd.DataFrame":
        return self.gate.frame(step)

    def judged(self, step: str) -> Iterator[tuple[Item, Verdict]]:
        study = self.gate.study
        declared = study.step(step)
        if declared in study.labelled_steps():
            fingerprint = study.fingerprint(declared, self.gate.admitted(step).judge)
        else:
            fingerprint = step_items.lead_fingerprint(study, declared)
        return (
            (item, verdict) for _, item, verdict in step_items.judged(study, declared, fingerprint) if verdict
        )
