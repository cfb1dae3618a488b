"""Stress results, for a terminal."""

from judgekit.judging.stress import Stressed, StressRate
from judgekit.words import count, safe


def parts(result: Stressed) -> dict[str, list[StressRate]]:
    return {
        "Unchanged items": [each for each in (result.controls, result.unanswered) if each],
        "Still passed with a planted fault (0% is right)": result.faults,
        "Faults passed, by whose work it is": result.families,
        "Verdict changed (0% is right)": result.changes,
    }


def lines(result: Stressed) -> list[str]:
    headline = count(len(result.warnings), "warning") if result.warnings else "no warning"
    shown = [f"{result.step} · {safe(result.judge)} · {headline}"]
    shown += [f"  ! {safe(warning)}" for warning in result.warnings]
    for title, rates in parts(result).items():
        if rates:
            shown += ["", f"  {title}", *map(_row, rates)]
    worst = max(result.faults, key=lambda each: each.low or 0, default=None)
    if worst and worst.warns and worst.example:
        shown += ["", f"  For example, it passed this ({worst.name}): {safe(worst.example)}"]
    if not result.faults:
        shown += ["", "  No fault was planted: that takes a step with `evidence` and a `positive` label."]
    return shown


def next_step(results: list[Stressed]) -> str:
    if any(result.warnings for result in results):
        return "Next: revise the prompt or try another --model, before anyone spends time on labels."
    return "Next: `judgekit sample`. Stress tests cannot admit a judge; only people's labels can."


def _row(rate: StressRate) -> str:
    if rate.value is None:
        return f"    {rate.name:<32}no item to try it on"
    interval = f"[{rate.low:.0%}, {rate.high:.0%}]"
    row = f"    {rate.name:<32}{rate.value:>4.0%}  {interval:<13}{rate.count:>3} of {rate.n}"
    return f"{row}  !" if rate.warns else row
