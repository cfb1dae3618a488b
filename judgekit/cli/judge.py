from pathlib import Path
from typing import Annotated

import typer

from judgekit.cli.shared import ApiBase, Model, Scheduler, StepName, say, show


def command(
    context: typer.Context,
    step: StepName = None,
    model: Model = None,
    api_base: ApiBase = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Count the calls, tokens and cost. Nothing is sent or saved.")
    ] = False,
    max_cost: Annotated[
        float | None, typer.Option(metavar="DOLLARS", help="Stop before this run spends more.")
    ] = None,
    retry_failed: Annotated[
        bool, typer.Option("--retry-failed", help="Ask again for items that ended in a failure.")
    ] = False,
    dev: Annotated[
        bool, typer.Option("--dev", help="Judge only the development items, to try a revised prompt.")
    ] = False,
    batch: Annotated[
        bool, typer.Option("--batch", help="Use the provider's batch interface. Run again to collect.")
    ] = False,
    concurrency: Annotated[int, typer.Option(help="The most calls in flight.")] = 32,
    timeout: Annotated[float, typer.Option(metavar="SECONDS", help="The limit for one attempt.")] = 180,
    source: Annotated[
        Path | None,
        typer.Option("--from", metavar="FILE", help="Import the verdicts from a table or an Inspect log."),
    ] = None,
    column: Annotated[
        str | None, typer.Option(metavar="NAME", help="With --from: the column or scorer that holds them.")
    ] = None,
    scheduler: Scheduler = None,
) -> None:
    """Get a verdict for every item that lacks one.

    --model and --api-base are saved in judgekit.toml. Nothing that was answered is paid for again.

    Example: judgekit judge --model openai/gpt-5-mini --max-cost 5
    """
    from judgekit.report.judging import conclusion
    from judgekit.study.verbs import Study

    try:
        # Each option above is the keyword of the same name.
        result = Study().judge(**context.params, on_summary=show)
    except KeyboardInterrupt:
        say("Stopped. Every reply so far is kept: run the same command to go on.")
        raise
    for line in conclusion(result):
        print(line)
