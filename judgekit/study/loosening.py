"""Limits that were loosened after labels were seen, and what the earlier ones decide."""

from collections.abc import Callable

from msgspec.structs import replace

from judgekit.analysis.policy import Policy
from judgekit.judging.step import Step
from judgekit.messages import Message
from judgekit.study import ledger, looks
from judgekit.study.folder import StudyFolder
from judgekit.study.ledger import GateSettings, LedgerEntry

_OF_THE_STEP = ("by", "merge", "exclude")
"""The pool is counted by these, so the gate cannot decide again under their earlier values."""


def loosened(study: StudyFolder, step: Step, decide: Callable[[StudyFolder], str]) -> Message | None:
    """State each setting that is looser than one under which items were drawn or labelled.

    `decide` gives the step's decision in a study with other settings.
    """
    entries, now = ledger.entries(study, step), GateSettings.of(study, step)
    policy, changes = now.policy, dict[str, tuple[object, object]]()
    sources = now.label_sources
    for earlier in looks.settings_seen(entries):
        # Of several earlier values, a limit keeps its strictest, and any other setting its first.
        policy = replace(
            policy, **{name: was for name, (was, _) in policy.loosened_from(earlier.policy).items()}
        )
        found = _changes(earlier, now)
        if "label_sources" in found.keys() - changes.keys():
            sources = earlier.label_sources
        changes = found | changes | now.policy.loosened_from(policy)
    tested = [one for one in entries if one.event == "tested"]
    if not changes:
        return _before_the_record(study, step, tested, decide)
    then = [
        one
        for one in tested
        # A decision under a limit that was only tried is not that of the earlier policy.
        if one.settings and _changes(one.settings, now) and not policy.loosened_from(one.settings.policy)
    ]
    last = max(reversed(then), key=lambda one: one.labels, default=None)
    can_decide = not changes.keys() & set(_OF_THE_STEP)
    return Message(
        "policy.loosened",
        step=step.name,
        changes=changes,
        decision=last.decision if last else "",
        labels=last.labels if last else 0,
        today=decide(study.under(step, policy, sources)) if can_decide else "",
    )


def _changes(before: GateSettings, now: GateSettings) -> dict[str, tuple[object, object]]:
    """Return the earlier and the present value of each setting that is looser now."""
    found = now.policy.loosened_from(before.policy)
    if set(now.label_sources) - set(before.label_sources):
        found["label_sources"] = before.label_sources, now.label_sources
    if set(before.by) - set(now.by) and "max_slice_bias" not in found:
        found["by"] = before.by, now.by
    for name in ("merge", "exclude"):
        if getattr(before, name) != getattr(now, name):
            found[name] = getattr(before, name), getattr(now, name)
    return found


def _before_the_record(
    study: StudyFolder, step: Step, tested: list[LedgerEntry], decide: Callable[[StudyFolder], str]
) -> Message | None:
    """State an admission under loose limits, of a judge that release 0.1.0 refused under limits unknown."""
    changes = study.policy(step).loosened_from(Policy())
    old = [one for one in tested if not one.settings and one.judges == study.fingerprints(step)]
    last = max(reversed(old), key=lambda one: one.labels, default=None)
    if not changes or not last or last.decision == "admitted":
        return None
    if (last.decision != "rejected" and last.wave < len(study.waves(step))) or decide(study) != "admitted":
        return None
    today = decide(study.under(step, Policy(), study.label_sources))
    return Message(
        "policy.unrecorded",
        step=step.name,
        changes=changes,
        decision=last.decision,
        labels=last.labels,
        today=today,
    )
