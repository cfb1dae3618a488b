"""Commands that get tasks to people, and their labels back."""

import signal
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

import typer

import judgekit
from judgekit.cli.options import Encoding, Json, StepName
from judgekit.cli.output import say, show
from judgekit.errors import InputError

Url = Annotated[
    str | None,
    typer.Option(help="A team's Label Studio. Its token comes from LABEL_STUDIO_API_KEY."),
]
SourceOption = Annotated[
    Literal["human", "model", "simulated"] | None,
    typer.Option("--source", help="What gave the new labels. By default, people."),
]


def studio(
    port: Annotated[int, typer.Option(min=0, max=65535, help="If it is busy, a free one is taken.")] = 8080,
    rater: Annotated[
        str | None, typer.Option(help="Your handle, at the first start. By default, your user name.")
    ] = None,
) -> None:
    """Run a Label Studio on this machine only, until Ctrl-C.

    It sends the open tasks and prints the link to the queue, and the login. While it runs, labels are
    saved to the log and new waves are sent, by themselves. Its data is kept in .judgekit/studio.

    \b
    Example:
      judgekit studio --rater ann
    """
    from judgekit.report import labeling
    from judgekit.study.live import LiveStudio

    study = judgekit.Study()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), study.studio(port=port, rater=rater) as server:
        live = LiveStudio(study.root, server)
        try:
            queues = str(live.push())
        except InputError as error:
            queues = labeling.NOT_PUSHED.format(error=error)
        print(server, queues, sep="\n", flush=True)
        if not server.process:
            say(labeling.STUDIO_ELSEWHERE)
            return
        say(labeling.STUDIO_RUNNING)
        for _ in live.watch():
            pass
    say(labeling.STUDIO_STOPPED)


def push(step: StepName = None, url: Url = None, as_json: Json = False) -> None:
    """Send the open tasks and the disagreements to Label Studio.

    No verdict, score or stratum is sent, and running it twice does no harm.

    \b
    Examples:
      judgekit push
      LABEL_STUDIO_API_KEY=… judgekit push --url https://studio.example.org
    """
    from judgekit.report import labeling

    pushed = judgekit.Study().push(step, url=url)
    if pushed.saved_url:
        say(labeling.URL_SAVED)
    show(pushed, as_json)
    if not as_json:
        say(labeling.AFTER_PUSH)


def pull(
    step: StepName = None,
    url: Url = None,
    source: SourceOption = None,
    rater: Annotated[
        str | None,
        typer.Option(help="Apply --source to this rater alone, and also to their labels already pulled."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Add what is new in Label Studio to the label log.

    No label that is held is erased, and running it twice does no harm.

    \b
    Examples:
      judgekit pull
      judgekit pull --source model --rater annotation-bot
    """
    from judgekit.report import labeling

    pulled = judgekit.Study().pull(step, url=url, source=source, rater=rater)
    show(pulled, as_json)
    if not as_json:
        say(labeling.after_import(pulled, labeling.PULL_AGAIN))


def label(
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
    encoding: Encoding = None,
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
    independent: Annotated[
        bool, typer.Option("--independent", help="The import equals earlier labels, but is no copy of them.")
    ] = False,
    instead_of: Annotated[
        str | None, typer.Option(metavar="NAME", help="The import is --rater's, and was put down to NAME.")
    ] = None,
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

    modes = {"--export": export, "--import": import_, "--from-column": from_column}
    given = [name for name, on in (modes | {"--again": again, "--carry-over": carry_over}).items() if on]
    if len(given) > 1:
        raise InputError(f"{given[0]} and {given[1]} do not go together. Run one, then the other.")
    if adjudicate and given and not export:
        raise InputError(
            f"--adjudicate does not go with {given[0]}. A sheet of disagreements imports without it."
        )
    study = judgekit.Study()
    if export:
        sheet = study.export_sheet(export, step, rater=rater, part=part, adjudicate=adjudicate)
        show(sheet)
        say(labeling.sheet_advice(sheet))
    elif import_ or from_column:
        imported = study.import_labels(
            import_,
            step,
            column=from_column,
            rater=rater,
            source=source,
            replace=replace,
            independent=independent,
            instead_of=instead_of,
            encoding=encoding,
        )
        show(imported)
        say(labeling.after_import(imported, labeling.IMPORT_AGAIN))
    elif carry_over:
        show(study.carry_over(step))
    else:
        show(study.label(step, rater=rater, source=source, part=part, adjudicate=adjudicate, again=again))
