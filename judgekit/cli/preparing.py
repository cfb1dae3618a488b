"""Commands that start a study, fill it, and get its verdicts."""

from pathlib import Path
from typing import Annotated

import typer

import judgekit
from judgekit.cli.options import ApiBase, Encoding, Json, Model, Scheduler, StepName
from judgekit.cli.output import say, show


def demo(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="Where to put the study.")] = Path("demo"),
) -> None:
    """Run a small simulated study from start to end.

    The gate rejects one judge and admits another. It needs no key and no server.

    Example: judgekit demo
    """
    from judgekit.report.study import demo_summary
    from judgekit.study.demo import run

    for line in run(folder):
        say(line)
    study = judgekit.Study(folder)
    metrics = study.estimate()
    study.report()
    print(demo_summary(metrics, folder))


def init(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="The study's folder.")] = Path(),
    measure: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="A metric of agent logs: unsupported-claim-rate (the default), omission, reconstruction, "
            "divergence, repair-index, context-gap, correction, lost-facts, divergence-all-plans or "
            "repair-index-all-plans. Repeatable.",
        ),
    ] = None,
    step: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A step of your own, over a table's rows.")
    ] = None,
) -> None:
    """Start a study, or add a metric or a step to one.

    Example: judgekit init my-study --measure unsupported-claim-rate --measure omission
    """
    from judgekit.study.init import init  # what `Study.init` calls, without loading the other verbs

    print(init(folder, measure or [], step or []))


def ingest(
    paths: Annotated[
        list[Path] | None, typer.Argument(metavar="PATH…", help="Logs, folders of logs, or tables.")
    ] = None,
    id_column: Annotated[
        str | None, typer.Option("--id", metavar="COL", help="The column that names a table's rows.")
    ] = None,
    group: Annotated[
        str | None, typer.Option(metavar="COL", help="The column of groups that a table's rows share.")
    ] = None,
    encoding: Encoding = None,
    tag: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=VALUE", help="Mark these items, to slice or compare by KEY. Repeatable."),
    ] = None,
    forget: Annotated[
        bool,
        typer.Option(
            "--forget", help="Go on without the logs and tables that are gone, or not in this copy."
        ),
    ] = False,
    scheduler: Scheduler = None,
) -> None:
    """Read agents' logs, or a table's rows, into the study.

    Only what is new or changed is read, and labels stay with their items.

    Example: judgekit ingest ~/.claude/projects
    """
    from judgekit.report.ingesting import counts, remarks

    tags = {key: value for key, _, value in (each.partition("=") for each in tag or ())}
    result = judgekit.Study().ingest(
        paths or None,
        id=id_column,
        group=group,
        encoding=encoding,
        tag=tags,
        forget=forget,
        scheduler=scheduler,
    )
    say(*remarks(result))
    print(counts(result))


def judge(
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
    encoding: Encoding = None,
    scheduler: Scheduler = None,
) -> None:
    """Get a verdict for every item that lacks one.

    --model and --api-base are saved in judgekit.toml, and a server stays while one of its models is named.
    Nothing that was answered is paid for again.

    Example: judgekit judge --model openai/gpt-6-luna --max-cost 5
    """
    from judgekit.report.judging import conclusion

    try:
        # Each option above is the keyword of the same name.
        result = judgekit.Study().judge(**context.params, on_summary=show)
    except KeyboardInterrupt:
        say("Stopped. Every reply so far is kept: run the same command to go on.")
        raise
    for line in conclusion(result):
        print(line)


def stress(
    step: StepName = None,
    model: Model = None,
    api_base: ApiBase = None,
    n: Annotated[int, typer.Option("-n", min=1, help="Items for each check.")] = 50,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print the calls, tokens and cost.")] = False,
    max_cost: Annotated[float | None, typer.Option(min=0, help="Spend at most this many dollars.")] = None,
    concurrency: Annotated[int, typer.Option(min=1, help="The most calls in flight.")] = 32,
    as_json: Json = False,
) -> None:
    """Plant faults in your items, and count the judge's passes.

    It needs no labels, so it can warn but never admit. A model named here is tried, not saved.

    Example: judgekit stress --model openai/gpt-6-luna
    """

    result = judgekit.Study().stress(
        step, model=model, api_base=api_base, n=n, dry_run=dry_run, max_cost=max_cost, concurrency=concurrency
    )
    show(result, as_json)
