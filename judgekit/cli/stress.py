from typing import Annotated

import typer

from judgekit.cli.shared import ApiBase, Json, Model, StepName, print_json, say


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
    from judgekit.judging.summary import RunOptions
    from judgekit.report.stress import lines, next_step
    from judgekit.study import stress
    from judgekit.study.folder import StudyFolder

    study = StudyFolder.open()
    planned = stress.plans(study, step, model, api_base, n=n, say=say)
    if dry_run:
        quotes = {f"{plan.step.name} · {judge}": stress.quote(study, plan, judge) for plan, judge in planned}
        if as_json:
            print_json({"quotes": quotes})
        else:
            print("\n".join(f"{name}: up to {quote}" for name, quote in quotes.items()))
        return
    options = RunOptions(concurrency=concurrency, max_cost=max_cost)
    results = list(stress.run(study, planned, options, say))
    if as_json:
        print_json({"results": results})
    else:
        print(*("\n".join(lines(result)) for result in results), next_step(results), sep="\n\n")
