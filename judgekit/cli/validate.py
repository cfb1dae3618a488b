from pathlib import Path
from typing import Annotated, Unpack

import typer

from judgekit.cli.options import By, Seed, Target, WeightedOptions, table_path, with_options
from judgekit.cli.report import NoText, Paper, check, write
from judgekit.cli.shared import Json, Spend, print_json, say
from judgekit.errors import InputError


@with_options
def command(
    target: Target = None,
    score: Annotated[
        list[str] | None, typer.Option(metavar="COL", help="A score: its AUROC, calibration and threshold.")
    ] = None,
    by: By = None,
    seed: Seed = None,
    as_json: Json = False,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Also write an HTML report.")
    ] = None,
    paper: Paper = None,
    spend: Spend = False,
    no_text: NoText = False,
    **options: Unpack[WeightedOptions],
) -> None:
    """Check judges against people's labels; admit or reject each.

    Exit status: 0 admitted, 3 rejected, 4 inconclusive, 2 bad input.

    \b
    Examples:
      judgekit validate labels.csv --report report.html
      judgekit validate labels.xlsx --human gold --judge gpt --positive pass --group session
      judgekit validate grades.csv --scale ordinal --labels poor,fair,good --json
    """
    check(report, spend, no_text)
    table = table_path(target, {**options, "score": score, "seed": seed})
    if table is None:
        from judgekit.cli import study_mode

        if target and spend:
            raise InputError(
                "The report covers every step, and would spend them all. "
                f"For one: `judgekit disagreements {target} --spend`."
            )
        status = study_mode.validate(target, as_json, by or [])
        if report or paper:
            from judgekit.study.folder import StudyFolder

            write(StudyFolder.open(), report, paper, [], spend, no_text)
        raise typer.Exit(status)

    from judgekit.frames.loading import load
    from judgekit.frames.validation import validate
    from judgekit.gate.decision import exit_status
    from judgekit.report import terminal

    frame = load(table, options.get("human"), options.get("judge"))
    result = validate(frame, score=score, by=by, seed=seed or 0, **options)
    if report or paper:
        from judgekit.report import of_table, publish

        given = {
            name: one
            for name, one in {**options, "score": score, "by": by, "seed": seed}.items()
            if one is not None
        }
        publish.write(
            of_table.gather(table, frame, result, given, text=not no_text, spend=spend), report, paper, say
        )
    if as_json:
        print_json(result)
    else:
        print(terminal.validation(result))
    raise typer.Exit(exit_status(judge.decision for judge in result.judges))
