"""Runs of judges and their cost, for a terminal."""

from judgekit.judging.step import RULES
from judgekit.judging.summary import CostEstimate, JudgingResult, RunSummary
from judgekit.messages import option
from judgekit.words import count, dollars, listed, printable, safe


def text(result: JudgingResult) -> str:
    return "\n".join([*map(run_summary, result.runs), *conclusion(result)])


def conclusion(result: JudgingResult) -> list[str]:
    """Return the lines that follow the runs' summaries, which the command prints as each ends."""
    lines = [*(f"{name}: {cost_estimate(each)}" for name, each in result.quotes.items()), *result.notes]
    return [*lines, f"Next: {result.next}"] if result.next else lines


def run_summary(run: RunSummary) -> str:
    failed = run.failures.total()
    headline = f"{run.items - failed:,} verdicts" if run.items or run.unfinished else "nothing new to judge"
    if failed:
        headline += f", {failed:,} without one"
    if run.calls or run.cached or run.tokens_in:
        headline += f" · {run.calls:,} calls, {run.cached:,} from the cache · cost {dollars(run.cost)}"
    lines = [f"{run.step} · {run.judge}: {headline}"]
    for kind, number in sorted(run.failures.items()):
        example = printable(run.examples[kind][:160])
        lines.append(f"  {kind}: {number:,}" + (f", such as: {example}" if example else ""))
    for model, settings in run.sent.items():
        lines.append(f"  sent to {model}: " + ", ".join(f"{key}={each}" for key, each in settings.items()))
    if run.sent and run.models:
        lines.append("  answered by " + ", ".join(map(repr, run.models)))
    if run.cut:
        lines.append(f"  evidence was cut to fit for {run.cut:,} items")
    if run.reversed:
        lines.append(f"  no side wins in {count(run.reversed, 'pair')}: the verdict changed with the order")
    if run.waiting:
        lines.append(f"  {run.waiting:,} items wait in batches: run the same command again to collect them")
    if run.stopped:
        lines.append(run.stopped)
    if run.retryable > failed and run.judge != RULES:
        lines.append(
            f"  waiting for {option('retry_failed', True)}: {count(run.retryable, 'recorded failure')}"
        )
    if run.changed_files:
        lines.append(f"  ! stale already: {listed(run.changed_files)} changed while the judge ran")
        lines.append("    If the judge writes there, have it write to a folder named .cache, or a .log file.")
    return safe("\n".join(lines), lines=True)


def cost_estimate(estimate: CostEstimate) -> str:
    line = f"{estimate.items:,} items: {estimate.calls:,} calls"
    if estimate.cached:
        line += f", {estimate.cached:,} cached"
    if estimate.calls:
        line += f", about {estimate.tokens_in:,} tokens in and {estimate.tokens_out:,} out"
    if estimate.cost is None:
        return f"{line} · cost unknown (give the step `price = [IN, OUT]`)"
    most = f" ({dollars(estimate.most_cost)} if every reply runs to its limit)" if estimate.most_cost else ""
    return f"{line} · cost {'about ' if estimate.cost else ''}{dollars(estimate.cost)}{most}"
