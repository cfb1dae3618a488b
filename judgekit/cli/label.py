import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from judgekit.cli.labeling import SourceOption, rater_or_user, show_changes, show_progress
from judgekit.cli.shared import StepName, say
from judgekit.errors import InputError

if TYPE_CHECKING:
    from judgekit.study.labeling_files import Exported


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
    from judgekit.labeling.log import handle
    from judgekit.study import labeling
    from judgekit.study.folder import StudyFolder

    modes = {"--export": export, "--import": import_, "--from-column": from_column}
    given = [name for name, on in (modes | {"--again": again, "--carry-over": carry_over}).items() if on]
    if len(given) > 1:
        raise InputError(f"{given[0]} and {given[1]} do not go together. Run one, then the other.")
    if adjudicate and given and not export:
        raise InputError(
            f"--adjudicate does not go with {given[0]}. A sheet of disagreements imports without it."
        )
    numbers = re.fullmatch(r"(\d{1,4})/(\d{1,4})", part)
    if not numbers or not 1 <= int(numbers[1]) <= int(numbers[2]):
        raise InputError(f"--part {part}: write it as 2/3 for the second of three parts.")
    share = int(numbers[1]), int(numbers[2])
    study = StudyFolder.open()
    named = None if rater is None else handle(rater)
    if export or import_ or from_column:
        from judgekit.study import labeling_files
    if export:
        _announce(labeling_files.export_sheet(study, step, export, named, adjudicate, share), export, named)
    elif import_:
        show_changes(study, labeling_files.import_file(study, step, import_, named, source, replace), False)
    elif from_column:
        named = named or handle(from_column)
        show_changes(
            study, labeling_files.import_column(study, step, from_column, named, source, replace), False
        )
    elif carry_over:
        for name, count in labeling.carry_over(study, step).items():
            print(f"{name} · items whose labels were carried over: {count:,}")
    else:
        from judgekit.labeling.terminal import Sitting
        from judgekit.report.task import RichTerminal

        named, queues = rater_or_user(rater), labeling.queues(study, step, share)
        for queue in queues:
            sitting = Sitting(queue, RichTerminal(), study.lock, named, source or "human", adjudicate, again)
            finished = sitting.run()
            left = "; nothing is left for them" if finished else ""
            print(f"{queue.step.name} · {len(sitting.saved):,} saved as {named}{left}")
            show_progress(study, queue.step.name)
            if not finished:
                break


def _announce(done: "Exported", path: Path, rater: str | None) -> None:
    from judgekit.labeling.task import choices
    from judgekit.words import safe

    print(f"{done.step.name} · open tasks written to {path}: {done.rows:,}")
    allowed = safe(", ".join(choices(done.step))) or "one entry a line, or none"
    say(f"Fill in `label` with: {allowed}; or can't tell, or skip. You may add a column `note`.")
    if done.step.codebook:
        say(f"The codebook is {done.step.codebook}.")
    if done.texts:
        say(f"Texts too long for a cell are in {done.texts}/: pass that folder on with the sheet.")
    if done.second:
        say(f"{done.second:,} more wait for a second rater: add --rater NAME to export that person's tasks.")
    say(f"Next: `judgekit label --import {path} --rater {rater or 'NAME'}`")
