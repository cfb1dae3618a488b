"""Where each step stands with the gate, from the committed files alone."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from judgekit.errors import InputError, suggest
from judgekit.gate.decision import BEST_FIRST, Interval
from judgekit.judging.step import Step
from judgekit.study import files, ledger, pool
from judgekit.study.folder import StudyFolder
from judgekit.study.labels import labels_of

if TYPE_CHECKING:
    from judgekit.frames.results import Validation
    from judgekit.study.design import Design

State = Literal["admitted", "rejected", "inconclusive", "unvalidated", "stale"]

_LEFT_OUT = {
    "model": "come from a model, and only human labels count",
    "simulated": "are simulated, and only human labels count",
    "not_blind": "were not made blind",
    "old_codebook": "were made under an older codebook",
    "other_text": "were made on another text of their item",
}


@dataclass(frozen=True)
class Ruling:
    """The gate's decision on a step. With several judges, it is that of the best."""

    step: Step
    decision: State
    reasons: list[str]
    then: str
    """What to do next; empty for an admitted step."""
    judge: str = ""
    design: "Design | None" = None
    validation: "Validation | None" = None
    notes: list[str] = field(default_factory=list)

    @property
    def why(self) -> str:
        return f"{self.step.name} is {self.decision}: {'; '.join(self.reasons)}"


def decide(study: StudyFolder, step: Step, *, by: list[str] | None = None, record: bool = False) -> Ruling:
    """`record` adds this look to the ledger. A judge that the ledger has not seen is added in any case."""
    ruling = _decide(study, step, by, record)
    if ruling.decision != "admitted":
        with suppress(PermissionError):
            _retract(study, ruling)
    return ruling


def _retract(study: StudyFolder, ruling: Ruling) -> None:
    """Take out of the saved metrics what an earlier admission of this step had released."""
    if not (path := study.reports / "metrics.json").exists():
        return
    saved, name = files.read(path, dict[str, Any]), ruling.step.name
    if not any(each["name"] == name and each["decision"] == "admitted" for each in saved.get("steps", ())):
        return
    now = {"name": name, "decision": ruling.decision, "reasons": ruling.reasons}
    withheld = {
        metric: {"name": metric, "released": False, "reasons": [ruling.why]}
        for metric, declared in study.metrics.items()
        if name in declared.rests_on
    }
    saved["steps"] = [now if each["name"] == name else each for each in saved["steps"]]
    saved["metrics"] = [withheld.get(each["name"], each) for each in saved["metrics"]]
    files.write(path, saved)


def _decide(study: StudyFolder, step: Step, by: list[str] | None, record: bool) -> Ruling:
    summary, waves = pool.summary(study, step), study.waves(step)
    if blocked := not_ready(study, step, summary, drawn=len(waves)):
        return Ruling(step, "stale" if labels_of(study, step)[0] else "unvalidated", [blocked[0]], blocked[1])
    assert summary is not None
    unanswered = _unanswered(study, step, summary)
    if not waves:
        return Ruling(step, "unvalidated", ["no sample has been drawn"], "judgekit sample", notes=unanswered)

    from judgekit.frames.sampling import allocate
    from judgekit.frames.validation import validate
    from judgekit.study.design import Design

    design = Design(study, step, summary)
    notes, frame = _left_out(design), design.compact()
    waiting = (frame["jk_wave"].notna() & ~frame["item_id"].isin(design.counted)).any()
    then = "judgekit label (or `push` and `pull`, with Label Studio)" if waiting else "judgekit sample"
    if not (frame["human"].notna() & frame[design.judges].notna().any(axis=1)).any():
        reasons = notes or ["no drawn item has a label and a verdict"]
        if any({"model", "simulated"} & said.left_out.keys() for said in design.resolved.values()):
            then += "; or, for a trial, accept those labels with `label_sources` in judgekit.toml"
        return Ruling(step, "unvalidated", reasons, then, design=design, notes=unanswered)

    for name in by or ():
        if name not in step.by + step.strata:
            raise InputError(
                f'The pool of {step.name} is not counted by "{name}". {suggest(name, step.by + step.strata)} '
                "To add it, put it in the step's `by` in judgekit.toml, and run `judgekit judge`."
            )
    # Where slices decide, they are the step's own: an option must not change a decision.
    sliced = by if by and study.policy(step).max_slice_bias is None else step.by
    validation = validate(frame, **design.options(by=sliced))
    validation.design = validation.design.replace(
        f'"{pool.CLUSTER}"', "session" if study.source(step) else "group"
    )
    best = min(validation.ranked, key=lambda one: BEST_FIRST.index(one.decision))
    decision: State = best.decision
    reasons = best.reasons
    if decision == "rejected":
        then = "judgekit disagreements, then revise the prompt or the model"
    elif moved := [str(each) for each in design.drifts if each.top_up]:
        decision, reasons = "stale", moved
    elif design.damage:
        decision, then = "inconclusive", "restore the damaged lines of the label log from git"
        reasons = [f"a label could not be read: {place}" for place in design.damage[:3]]
    elif summary.failed > study.policy(step).max_missing:
        decision, then = "inconclusive", "judgekit judge --retry-failed"
        reasons = [f"the model gave no answer on {summary.failed:.0%} of the items"]
    elif unanswered:
        then = "judgekit judge --retry-failed, or with a --model that answers more of the items"
    elif decision == "admitted":
        then = ""
    elif len(summary.drawn) == summary.items and not waiting and not best.holds:
        more = f"about {best.labels_needed:,} " if best.labels_needed else ""
        then = f"every item is drawn, so ingest {more}more items, or improve the judge"
    elif best.holds and not waiting and best.labels_needed is None:
        then = "settle what holds the decision back; `judgekit validate` names it"
    elif not waiting and not (wave := allocate(frame, **design.options())).n:
        then = f"improve the judge or add items, or go on with `judgekit sample -n N`: {wave.reason}"
    if record or not design.known.issuperset(design.versions.values()):
        entry = ledger.LedgerEntry(
            "tested", step.name, len(waves), design.versions, len(design.counted), decision
        )
        with suppress(PermissionError):  # a read-only checkout cannot keep a revised judge either
            ledger.record(study, step, entry)
    return Ruling(step, decision, reasons, then, best.name, design, validation, notes)


def not_ready(
    study: StudyFolder, step: Step, summary: pool.Summary | None, drawn: int
) -> tuple[str, str] | None:
    """Why the pool's summary does not describe the step as it is now declared, and the way out."""
    if summary is None:
        return "it has no items", "judgekit ingest PATH"
    if not (running := study.running(step)):
        return "it has no judge", f"judgekit judge {step.name} --model NAME"
    if summary.fingerprints != running:
        return (
            "the judge has changed since it last ran (its prompt, model, settings or code)",
            "judgekit judge",
        )
    if summary.unjudged:
        return f"{summary.unjudged:,} items wait for a verdict", "judgekit judge"
    if summary.lacking:
        return f"{len(summary.lacking):,} {pool.LACKING}", pool.RESTORE
    if summary.columns != pool.columns(study, step) or summary.waves != drawn:
        return "the summary of its pool is out of date", "judgekit judge"
    if summary.failed and not summary.items:
        return "the model gave no answer", "judgekit judge --retry-failed"
    return None if summary.items else ("what was ingested gives it no items", "ingest more logs")


def _unanswered(study: StudyFolder, step: Step, summary: pool.Summary) -> list[str]:
    """Said before anyone labels, where no labels could admit any of the judges."""
    share = min(summary.verdicts(judge)[None] for judge in study.fingerprints(step)) / summary.items
    limit = study.policy(step).max_missing
    told = f"{share:.1%} of the items have no verdict; over {limit:.0%}, no labels can admit the judge"
    return [told] if share > limit else []


def _left_out(design: "Design") -> list[str]:
    causes = sum((Counter(said.left_out) for said in design.resolved.values()), Counter[str]())
    notes = [f"{count:,} labels {_LEFT_OUT[cause]}" for cause, count in sorted(causes.items())]
    if design.weeded:
        notes.append(
            f"{design.set_aside:,} labels cannot count: items of their waves were taken out of the pool, and "
            "undrawn items like them were not. Ingest them again, or draw a new wave"
        )
    elif design.set_aside:
        notes.append(
            f"{design.set_aside:,} labels cannot count for this revised judge: their disagreements were open "
            "to view, or too little is left of their wave"
        )
    if gone := sum(len(wave.items) for wave in design.waves) - len(design.summary.drawn):
        notes.append(f"{gone:,} drawn items have left the pool; their labels are kept, and do not count")
    return notes


def flag_rates(ruling: Ruling) -> dict[str, tuple[int, Interval]]:
    """For each fault that raters can mark: the items marked, and its rate in the pool."""
    from judgekit.frames.estimation import estimate

    if not (ruling.design and ruling.validation):
        return {}
    design, found = ruling.design, {}
    frame, options = design.compact(), design.options()
    keep = frame.filter(regex="^jk_(?!skip)").join(frame[[*design.judges, *design.strata, pool.CLUSTER]])
    for flag in ruling.step.flags:
        marks = {item: "yes" if flag in said.flags else "no" for item, said in design.counted.items()}
        rate = estimate(
            keep.assign(human=frame["item_id"].map(marks)),
            human="human",
            labels=["no", "yes"],
            positive="yes",
            strata=design.strata if ruling.step.answer == "set" else [*design.judges[:1], *design.strata],
            group=options["group"],
            signal=[],
        )
        found[flag] = [*marks.values()].count("yes"), Interval(rate.value, rate.low, rate.high)
    return found
