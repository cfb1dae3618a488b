"""Waves and plans, as text and as JSON."""

from typing import TYPE_CHECKING

import msgspec

from judgekit.analysis.draw import Wave
from judgekit.analysis.planning import Plan, hours
from judgekit.analysis.results import Remaining
from judgekit.messages import Message
from judgekit.report.terminal import aligned, closing, in_all, wrapped
from judgekit.report.wording import fill
from judgekit.report.wording.notes import columns_used
from judgekit.words import listed, safe

if TYPE_CHECKING:
    from judgekit.frames.marking import Marked
    from judgekit.study.results import Plans, Sampled

_ALL_STRATA = 6  # with more, a study's wave lists only those that it drew from


def wave(one: Wave) -> str:
    if not one.n:
        return f"Nothing was drawn: {one.reason}."
    parts = [
        f"Wave {one.wave}: {one.n:,} of {sum(stratum.size for stratum in one.strata):,} items",
        one.reason,
    ]
    if one.open:
        parts.append(f"{one.open:,} of earlier waves are still to be labelled")
    if one.skipped:
        parts.append(f"{one.skipped:,} were skipped")
    text = "; ".join(filter(None, parts)) + "."
    if one.forecast:
        text += f" With this wave: {_cost(one.forecast, one.width, one.wave == 1)}."
    return f"{text} {Message('notes.undrawn', labels=one.undrawn)}" if one.undrawn else text


def _cost(forecast: Remaining, width: float | None, unseen: bool) -> Message:
    """Word a forecast. While the judge is `unseen`, its chance would be a guess."""
    goal = "that width" if width else "an admission"
    return Message("waves.forecast", forecast=forecast, goal=None if unseen else goal)


def marked(result: "Marked") -> str:
    one, lines = result.wave, wrapped(wave(result.wave), lead="")
    if result.file is None:
        return "\n".join(lines)
    rows = [
        [stratum.name, f"{stratum.size:,}", f"{stratum.drawn:,}"] for stratum in one.strata if stratum.drawn
    ]
    lines += aligned([["stratum", "items", "drawn"], *rows], right=[1, 2]) if len(rows) <= 30 else []
    of_rubric = "jk_verdicts" in one.frame
    human = listed([f'"{name}"' for name in one.human[: None if of_rubric else 1]])
    hidden = "verdicts, jk_verdicts and jk_stratum" if of_rubric else "verdicts and jk_stratum"
    then = (
        f"in {result.file}, fill in {human} on the rows where jk_wave is {one.wave}, with the "
        f"{hidden} hidden. Keep the other rows, then run `judgekit validate` on the file."
    )
    if one.compare:
        then = (
            f'in {result.file}, sort by jk_order and fill in "{one.human[0]}" on the rows where jk_wave is '
            f'{one.wave}, with "{one.compare}", the verdicts and jk_stratum hidden. Keep the other rows, '
            "then run `judgekit compare` on the file."
        )
    return "\n".join(lines + wrapped(columns_used(one.columns), lead="") + closing(one.notes, then))


def marked_json(result: "Marked") -> dict[str, object]:
    one = result.wave
    return {
        "wave": one.wave,
        "drawn": one.n,
        "message": wave(one),
        "forecast": one.forecast,
        "file": result.file and str(result.file),
        "human": [str(name) for name in one.human],
        "columns": one.columns,
        "notes": one.notes,
        "strata": [{"stratum": each.name, "items": each.size, "drawn": each.drawn} for each in one.strata],
    }


def sampled(result: "Sampled") -> str:
    lines = []
    for name, one in result.waves.items():
        rows = [
            [stratum.name, f"{stratum.drawn:,}", f"of {stratum.size:,}"]
            for stratum in one.strata
            if one.n and stratum.left and (stratum.drawn or len(one.strata) <= _ALL_STRATA)
        ]
        lines += [*wrapped(f"{name} · {wave(one)}", lead=""), *aligned(rows, right=[1])]
    then = fill("{judgekit label}, or `studio` in a browser" if result.n else "{judgekit status}")
    return "\n".join([*lines, f"Next: {then}"])


def sampled_remarks(result: "Sampled") -> list[str]:
    remarks = [f"Note: {note}." for note in result.notes] + [
        f"Manifest: {one.as_posix()}" for one in result.manifests
    ]
    return [*map(safe, remarks + [f"Not drawn: {refusal}" for refusal in result.refusals])]


def sampled_json(result: "Sampled") -> dict[str, object]:
    steps = [
        {
            "name": name,
            "n": one.n,
            **msgspec.structs.asdict(one),
            "strata": [each._asdict() for each in one.strata],
        }
        for name, one in result.waves.items()
    ]
    return {"steps": steps, "forecast": Remaining.total(one.forecast for one in result.waves.values())}


def plan(result: Plan) -> str:
    pace = f"Hours are at {result.seconds_per_label:g} s a label."
    lines = [f"{result.labelled:,} of {result.items:,} items are labelled. {pace}"]
    # Assumed judges differ in little but their names, so the first stands for all.
    unseen = list(dict.fromkeys(one.judge for one in result.forecasts if one.assumed))
    for one in (one for one in result.forecasts if one.judge not in unseen[1:]):
        name = f"{one.judge}, if {one.assumed}" if one.assumed else one.judge
        if one.labels:
            lines.append(
                f"  {name}: about {one.labels:,} more labels ({one.low:,} to {one.high:,}), "
                f"{one.hours:.1f} h; admitted {min(one.admitted, 0.99):.0%}, "
                f"rejected {min(one.rejected, 0.99):.0%}"
            )
        else:
            lines.append(
                f"  {name}: the plan calls for no more labels{' for a decision' * bool(result.width)}"
            )
        if result.width is not None and one.assumed and not result.labelled:
            cost = "more labels than the pool holds"
            if one.labels_for_width is not None:
                cost = f"{one.labels_for_width:,} labels in one wave, {one.hours_for_width:.1f} h"
            lines.append(f"    for an interval {result.width:g} wide: {cost}")
    if len(unseen) > 1:
        lines.append(
            f"  The other judges ({len(unseen) - 1}) share these labels; the JSON has their forecasts."
        )
    ahead = result.forecast
    if ahead and ahead.labels and (result.width or len(result.forecasts) > 1 or ahead.items_needed):
        aim = f"For an interval {result.width:g} wide" if result.width else "In all"
        cost = _cost(ahead, result.width, not result.labelled)
        lines += wrapped(f"{aim}, {hours(ahead.labels, result.seconds_per_label):.1f} h: {cost}.", lead="")
    lines += wrapped(columns_used(result.columns), lead="") + wrapped(*result.notes, lead="Note: ")
    if result.next_wave:
        lines.append(f"Next: a wave of {result.next_wave:,}. The plan ends by {result.budget:,} labels.")
    else:
        lines.append(f"No wave is due: {result.reason}.")
        if ahead and ahead.items_needed and not ahead.labels:
            lines.append(f"A decision takes about {ahead.items_needed:,} more items.")
    return "\n".join(map(safe, lines))


def plans(result: "Plans") -> str:
    total = in_all(result.forecast, (one.forecast for one in result.steps.values() if isinstance(one, Plan)))
    return "\n".join([*(f"{name} · {one}" for name, one in result.steps.items()), *total])


def plans_json(result: "Plans") -> dict[str, object]:
    steps = [{"name": name} | one.to_dict() for name, one in result.steps.items()]
    return {"steps": steps, "forecast": result.forecast}
