from pathlib import Path
from typing import Annotated

import typer

from judgekit.cli.shared import ApiBase, Model, Scheduler, StepName, say
from judgekit.errors import InputError


def command(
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
    from judgekit.judging.summary import RunOptions
    from judgekit.study import judge
    from judgekit.study.folder import StudyFolder
    from judgekit.words import count, safe

    study = StudyFolder.open()
    names = [each.name for each in judge.steps_to_run(study, step)]
    if not names:
        print("No metric of this study needs a model.\nNext: judgekit estimate")
        return
    if source:
        if len(names) != 1 or model or dry_run:
            raise InputError("--from takes one STEP, and neither --model nor --dry-run.")
        name, matched, other = judge.import_verdicts(study, study.step(names[0]), source, column)
        say(f"Saved in judgekit.toml: model = {name}")
        print(f"{names[0]} · {name}: {matched:,} verdicts" + (f"; {other:,} name no item" if other else ""))
        print("Next: judgekit status")
        return

    options = RunOptions(concurrency, timeout, max_cost, retry_failed, batch)
    given = {"model": model[0] if model and len(model) == 1 else model, "api_base": api_base}
    given = {key: value for key, value in given.items() if value is not None}
    changes: dict[tuple[str, ...], object] = {
        ("steps", name, key): value or None for name in names for key, value in given.items()
    }
    if dry_run:
        study.try_settings(changes)
        for each, name, quote in judge.quote(study, [*map(study.step, names)], options):
            print(f"{each.name} · {name}: {quote}")
        return

    if changes:
        study.save_settings(changes)
        say("Saved in judgekit.toml: " + ", ".join(f"{key} = {value!r}" for key, value in given.items()))
    steps, unfinished = [*map(study.step, names)], False
    shares: dict[str, list[float]] = {}
    try:
        for each, name, summary in judge.judge(study, steps, options, dev_only=dev, scheduler=scheduler):
            unfinished = bool(summary.stopped or summary.waiting)
            failed, share = judge.failures(study, each, name)
            if name in study.fingerprints(each):
                shares.setdefault(each.name, []).append(share)
            told = str(summary) if summary.items or unfinished else "nothing new to judge"
            if failed > sum(summary.failures.values()):
                told += f"\n  waiting for --retry-failed: {count(failed, 'recorded failure')}"
            print(safe(f"{each.name} · {name}: {told}", lines=True))
    except KeyboardInterrupt:
        say("Stopped. Every reply so far is kept: run the same command to go on.")
        raise
    # As at the gate, one judge that answers enough is all that a step needs.
    over = [each for each in steps if min(shares.get(each.name, [0])) > study.policy(each).max_missing]
    if over and not unfinished:
        for each in over:
            print(
                f"{each.name}: {min(shares[each.name]):.1%} of the items have no verdict; "
                f"over {study.policy(each).max_missing * 100:g}%, no labels can admit the judge"
            )
        print(f"Next: mend the cause, then judgekit judge --retry-failed{' --dev' if dev else ''}")
    elif idle := [each.name for each in steps if not study.fingerprints(each)]:
        print(f"Without a judge: {', '.join(idle)}\nNext: judgekit judge {idle[0]} --model NAME")
    elif not unfinished:
        labelled = any(study.waves(each) for each in study.labelled_steps())
        print(f"Next: judgekit {'disagreements' if dev else 'status' if labelled else 'sample'}")
