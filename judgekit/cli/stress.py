from typing import Annotated

import typer

from judgekit.cli.shared import ApiBase, Json, Model, StepName, show


def command(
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

    Example: judgekit stress --model openai/gpt-5-mini
    """
    from judgekit.study.verbs import Study

    result = Study().stress(
        step, model=model, api_base=api_base, n=n, dry_run=dry_run, max_cost=max_cost, concurrency=concurrency
    )
    show(result, as_json)
