from pathlib import Path
from typing import Annotated

import typer

from judgekit.cli.labeling import SourceOption
from judgekit.cli.shared import StepName, say, show
from judgekit.errors import InputError


def command(
    step: StepName = None,
    rater: Annotated[
        str | None,
        typer.Option(help="Who labels: a short handle. In the terminal, your user name by default."),
    ] = None,
    export: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write the open tasks as a blind sheet (.xlsx or .csv)."),
    ] = None,
    import_: Annotated[
        Path | None,
        typer.Option(
            "--import", metavar="FILE", help="Read a sheet back, or a file that Label Studio exported."
        ),
    ] = None,
    from_column: Annotated[
        str | None, typer.Option(metavar="COL", help="Take the drawn items' labels from the ingested table.")
    ] = None,
    source: SourceOption = None,
    part: Annotated[
        str,
        typer.Option(metavar="K/N", help="Take part K of N, so that people who label apart share the work."),
    ] = "1/1",
    replace: Annotated[
        bool, typer.Option("--replace", help="Let an import change this rater's labels.")
    ] = False,
    adjudicate: Annotated[bool, typer.Option("--adjudicate", help="Take the disagreements.")] = False,
    again: Annotated[bool, typer.Option("--again", help="Take what you skipped, or could not tell.")] = False,
    carry_over: Annotated[
        bool, typer.Option("--carry-over", help="The codebook changed, but not its meaning: keep the labels.")
    ] = False,
) -> None:
    """Label in the terminal, or through a spreadsheet.

    \b
    Examples:
      judgekit label --rater ann
      judgekit label --export sheet.xlsx
      judgekit label --import sheet.xlsx --rater ann
    """
    from judgekit.report import labeling
    from judgekit.study.verbs import Study

    modes = {"--export": export, "--import": import_, "--from-column": from_column}
    given = [name for name, on in (modes | {"--again": again, "--carry-over": carry_over}).items() if on]
    if len(given) > 1:
        raise InputError(f"{given[0]} and {given[1]} do not go together. Run one, then the other.")
    if adjudicate and given and not export:
        raise InputError(
            f"--adjudicate does not go with {given[0]}. A sheet of disagreements imports without it."
        )
    study = Study()
    if export:
        sheet = study.export_sheet(export, step, rater=rater, part=part, adjudicate=adjudicate)
        show(sheet)
        say(labeling.sheet_advice(sheet))
    elif import_ or from_column:
        show(
            study.import_labels(
                import_, step, column=from_column, rater=rater, source=source, replace=replace
            )
        )
        say(labeling.AFTER_IMPORT)
    elif carry_over:
        show(study.carry_over(step))
    else:
        show(study.label(step, rater=rater, source=source, part=part, adjudicate=adjudicate, again=again))
