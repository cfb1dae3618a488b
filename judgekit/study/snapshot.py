"""One look at a study, in which each step is decided once, and the trace that the look leaves."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from judgekit.analysis.decision import Release, release
from judgekit.errors import InputError
from judgekit.measures.base import Admitted
from judgekit.results import plain
from judgekit.study import files, ledger
from judgekit.study.decisions import StepDecision, decide_step
from judgekit.study.folder import StudyFolder


@dataclass
class Snapshot:
    """The decisions of one look. `by` are the slices that they show."""

    study: StudyFolder
    by: Sequence[str] = ()
    made: dict[str, StepDecision] = field(default_factory=dict)

    def decided(self, step: str) -> StepDecision:
        if step not in self.made:
            self.made[step] = decide_step(self.study, self.study.step(step), self.by)
        return self.made[step]

    def steps(self, name: str | None = None) -> list[StepDecision]:
        """Decide on the named step, or on every step that a metric rests on."""
        return [self.decided(step.name) for step in self.study.labelled_steps(name)]

    def release(self, steps: Sequence[str]) -> Release:
        return release({step: self.decided(step).decision for step in steps})

    def require(self, step: str) -> StepDecision:
        """Return the decision on an admitted step, and raise WithheldError for any other."""
        self.release([step]).require(self.decided(step).next or "")
        return self.decided(step)

    def admitted(self, step: str, columns: Sequence[str] = (), own_columns: bool = False) -> Admitted:
        """Load an admitted step's items, with the fields in `columns`, or all those of a table's row."""
        from judgekit.study.sampling import current
        from judgekit.study.verdicts import items_frame

        decided, study = self.require(step), self.study
        assert decided.best is not None
        assert decided.record is not None
        with study.lock():
            summary, items = current(study, decided.step)
            if summary != decided.summary:
                raise InputError(f"The items of {step} are not those of the committed files. Run this again.")
            frame = items_frame(study, decided, columns, own_columns)
        return Admitted(decided.record.whole(items), decided.best, frame)


@contextmanager
def looking_at(study: StudyFolder, *, counts: bool = True, by: Sequence[str] = ()) -> Iterator[Snapshot]:
    """Give a snapshot, and record its decisions afterwards, also when one of them was a refusal.

    If the look `counts`, the ledger gets every decision; otherwise only one on a judge that it has not seen.
    """
    snapshot = Snapshot(study, by)
    try:
        yield snapshot
    finally:
        for decided in snapshot.made.values():
            with suppress(PermissionError):  # a read-only checkout cannot keep a revised judge either
                _enter(study, decided, counts)
                _retract(snapshot, decided)


def _enter(study: StudyFolder, decided: StepDecision, counts: bool) -> None:
    record, step = decided.record, decided.step
    if (
        record
        and decided.validation is not None
        and (counts or not record.known.issuperset(record.versions.values()))
    ):
        waves, labels = len(record.waves), len(record.counted)
        ledger.record(
            study,
            step,
            ledger.LedgerEntry("tested", step.name, waves, record.versions, labels, decided.decision.status),
        )


def _retract(snapshot: Snapshot, decided: StepDecision) -> None:
    """Take out of the saved metrics what an earlier admission of this step had released."""
    path, name, decision = snapshot.study.reports / "metrics.json", decided.step.name, decided.decision
    if decision.status == "admitted" or not path.exists():
        return
    saved = files.read(path, dict[str, Any])
    if not any(each["name"] == name and each["decision"] == "admitted" for each in saved.get("steps", ())):
        return
    now = {"name": name, "decision": decision.status, "reasons": decision.reasons}
    withheld = {
        metric: {"name": metric, "released": False, "reasons": snapshot.release([name]).reasons}
        for metric, declared in snapshot.study.metrics.items()
        if name in declared.rests_on
    }
    saved["steps"] = [now if each["name"] == name else each for each in saved["steps"]]
    saved["metrics"] = [withheld.get(each["name"], each) for each in saved["metrics"]]
    files.write(path, plain(saved))
