"""Where a study stands, and its disagreements, as words."""

from judgekit.answers.base import Label
from judgekit.judging.cutting import keep_ends
from judgekit.report import labeling
from judgekit.report.terminal import wrapped
from judgekit.study import pool
from judgekit.study.decisions import Ruling
from judgekit.study.disagreements import Reading
from judgekit.study.folder import StudyFolder
from judgekit.study.labels import progress_of
from judgekit.words import count, safe

_FIELD = 1500


def step_lines(study: StudyFolder, ruling: Ruling) -> list[str]:
    step = ruling.step
    lines = [f"{step.name} · {ruling.decision}"]
    lines += [line for text in dict.fromkeys([*ruling.reasons, *ruling.notes]) for line in wrapped(text)]
    if (summary := pool.summary(study, step)) and summary.items:
        lines.append(f"  {count(summary.items, 'item')}")
        for judge in summary.fingerprints if not summary.unjudged else ():
            tally = summary.verdicts(judge).most_common()
            counts = ", ".join(f"{one or 'without a verdict'}: {n:,}" for one, n in tally)
            admitted = ruling.decision == "admitted" and judge == ruling.judge
            whose = (
                "its own verdicts, uncorrected" if admitted else "its own unchecked verdicts, not a result"
            )
            lines += wrapped(f"{judge} · {whose} · {counts}")
    if waves := study.waves(step):
        sizes = ", ".join(f"{len(wave.items):,}" for wave in waves)
        lines += [
            f"  {count(len(waves), 'wave')} drawn: {sizes}",
            *(f"  {line}" for line in labeling.lines(progress_of(study, step))),
        ]
    return lines


def disagreements(name: str, reading: Reading) -> list[str]:
    found = reading.disagreements
    lines = [
        f"{name} · {count(len(found), 'disagreement')} on {count(reading.compared, 'item')} open to view"
    ]
    for each in found:
        lean = " · over-credulous" if each.lenient else ""
        lines += ["", f"── {each.item_id} · wave {each.wave}{lean}"]
        lines += wrapped(f"{each.judge}: {answer(each.verdict)}" + (each.reason and f": {each.reason}"))
        lines += wrapped(f"people: {answer(each.label)}" + "".join(f": {note}" for note in each.notes))
        for field, text in each.fields.items():
            if text:
                body = safe(keep_ends(text, _FIELD), lines=True).replace("\n", "\n    ")
                lines.append(f"  {safe(field)}:\n    {body}")
    if reading.held_back:
        lines += ["", *wrapped(unseen(reading), "")]
    return lines


def unseen(reading: Reading) -> str:
    return (
        f"{count(reading.held_back, 'other label')} stay unseen, so that they can test a revised judge. "
        "--spend shows them, and a revised judge then needs new labels."
    )


def answer(label: Label) -> str:
    return label if isinstance(label, str) else "; ".join(label) or "(none)"
