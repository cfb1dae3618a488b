"""A study's decisions and metrics, as JSON and as words."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict

import msgspec

from judgekit.frames.results import ALWAYS_GIVEN, Validation
from judgekit.gate.decision import UNDEFINED
from judgekit.measures.base import Figure
from judgekit.report import terminal
from judgekit.report.terminal import aligned, bounded, heading, wrapped
from judgekit.study.decisions import Ruling, flag_rates
from judgekit.study.folder import StudyFolder
from judgekit.study.metrics import Release
from judgekit.words import count

_FLAGS = "raters marked {} of {}: {}, which is {} of the pool"


def caveat(study: StudyFolder) -> str:
    """What stands at the top of every output when labels other than people's count."""
    others = " and ".join(source for source in study.settings.label_sources if source != "human")
    return others and f"{others.upper()} LABELS COUNT in this study: it is no check against people."


def top(study: StudyFolder) -> list[str]:
    return [caveat(study), ""] if caveat(study) else []


def top_json(study: StudyFolder) -> dict[str, object]:
    return ({"warning": caveat(study)} if caveat(study) else {}) | {
        "label_sources": study.settings.label_sources
    }


def step_json(study: StudyFolder, ruling: Ruling) -> dict[str, object]:
    return {
        "name": ruling.step.name,
        "decision": ruling.decision,
        "reasons": ruling.reasons,
        "judge": ruling.judge or None,
        "fingerprints": study.fingerprints(ruling.step),
        "notes": ruling.notes,
        "next": ruling.then or None,
    }


def release_json(release: Release) -> dict[str, object]:
    found: dict[str, object] = {
        "name": release.name,
        "released": release.released,
        "reasons": release.reasons,
    }
    if release.figures:
        first = release.figures[0]
        found |= {"value": first.value, "low": first.low, "high": first.high, "basis": first.basis}
        found["figures"] = [asdict(each) for each in release.figures]
    return found | ({"from_labels": asdict(release.from_labels)} if release.from_labels else {})


def gate_json(
    study: StudyFolder, rulings: Iterable[Ruling], releases: Iterable[Release]
) -> dict[str, object]:
    return top_json(study) | {
        "steps": [step_json(study, each) for each in rulings],
        "metrics": [release_json(each) for each in releases],
    }


def validation_json(study: StudyFolder, rulings: Sequence[Ruling]) -> dict[str, object]:
    judges, steps = list[dict[str, object]](), []
    for ruling in rulings:
        whole = ruling.validation.to_dict() if ruling.validation else {}
        empty = {"n": 0, "metrics": dict.fromkeys(ALWAYS_GIVEN, UNDEFINED)}
        names = study.fingerprints(ruling.step) or [ruling.step.name]
        for one in whole.pop("judges", None) or [{"name": name} | empty for name in names]:
            # The study can withhold what the labels alone would admit, as after drift.
            if (
                one["name"] == ruling.judge
                or one.get("decision", "admitted") == "admitted" != ruling.decision
            ):
                one |= {"decision": ruling.decision, "reasons": ruling.reasons}
            judges.append(one | {"step": ruling.step.name})
        flags = {
            flag: {"marked": n} | msgspec.structs.asdict(rate)
            for flag, (n, rate) in flag_rates(ruling).items()
        }
        whole["notes"] = [*ruling.notes, *whole.get("notes", ())]
        steps.append(step_json(study, ruling) | whole | {"flags": flags})
    return top_json(study) | {"judges": judges, "steps": steps}


def as_ruled(ruling: Ruling) -> Validation | None:
    """The validation under the study's decision, which can withhold what the labels alone would admit."""
    if (result := ruling.validation) is None:
        return None
    judges = [
        msgspec.structs.replace(one, decision=ruling.decision, summary="", holds=ruling.reasons)
        if one.decision != ruling.decision and (one.name == ruling.judge or one.decision == "admitted")
        else one
        for one in result.judges
    ]
    return msgspec.structs.replace(result, judges=judges, notes=[*ruling.notes, *result.notes])


def marked(ruling: Ruling) -> list[str]:
    labelled = len(ruling.design.counted) if ruling.design else 0
    return [
        _FLAGS.format(n, count(labelled, "item"), flag.replace("_", " "), bounded(rate, ".0%"))
        for flag, (n, rate) in flag_rates(ruling).items()
        if n
    ]


def validation(study: StudyFolder, ruling: Ruling) -> str:
    step, result = ruling.step, as_ruled(ruling)
    resting = ", ".join(name for name, metric in study.metrics.items() if step.name in metric.rests_on)
    below = [f"withheld: {resting}"] if resting and ruling.decision != "admitted" else []
    then = ruling.then or "judgekit estimate"
    if result is None:
        lines = [
            f"{step.name} · {ruling.decision}",
            *(x for text in ruling.reasons + below for x in wrapped(text)),
        ]
        return "\n".join([*lines, f"Next: {then}"])
    best = next(one for one in result.judges if one.name == ruling.judge)
    if ruling.decision == "inconclusive" and best.labels_needed and then == "judgekit sample":
        then += f"; about {best.labels_needed:,} more labels should decide"
    text = terminal.validation(
        result, name=f"{step.name} · {ruling.judge}", below=marked(ruling) + below, then=then
    )
    return text if len(result.judges) == 1 else f"{step.name}\n{text}"


def figure(one: Figure) -> str:
    return bounded(one, ".3f")


def release(found: Release, *, slices: bool = True) -> list[str]:
    lines = [f"{found.name} · {'released' if found.released else 'withheld'}"]
    if found.figures:
        first = found.figures[0]
        lines = [heading(f"{lines[0]}: {figure(first)}", f"{first.basis}, n = {first.n:,}")]
        lines += wrapped(found.meaning or first.name) + wrapped(first.note)
        rows = [
            [
                each.name,
                ", ".join(f"{key}={name}" for key, name in each.where.items()),
                figure(each),
                f"n = {each.n:,}",
                "" if each.basis == first.basis else each.basis,
                "" if each.note == first.note else each.note,
            ]
            for each in found.figures[1:]
        ]
        return lines + (aligned(rows) if rows and slices else [])
    lines += [line for reason in found.reasons for line in wrapped(reason)]
    if alone := found.from_labels:
        lines += wrapped(labels_alone(alone))
    return lines


def labels_alone(one: Figure) -> str:
    return f"from the {count(one.n, 'label')} alone, {one.name} is {figure(one)}"


def next_step(rulings: Iterable[Ruling], otherwise: str) -> str:
    """The earliest thing in the loop that is still to be done."""
    order = ["ingest", "judge", "label", "sample"]
    todo = [each.then for each in rulings if each.then]
    place = {
        then: next((at for at, verb in enumerate(order) if f"judgekit {verb}" in then), 9) for then in todo
    }
    return f"Next: {min(todo, key=place.__getitem__, default=otherwise)}"


def gate(study: StudyFolder, rulings: Sequence[Ruling], releases: Sequence[Release]) -> list[str]:
    steps = aligned([[each.step.name, each.decision, each.judge] for each in rulings], indent="")
    lines = [
        *top(study),
        *([*steps, ""] if steps else []),
        *(line for each in releases for line in release(each, slices=False)),
    ]
    return lines if all(each.released for each in releases) else [*lines, next_step(rulings, "")]
