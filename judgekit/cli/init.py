from pathlib import Path
from typing import Annotated

import typer


def command(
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
    from judgekit.study.verbs import Study

    print(Study.init(folder, measure=measure or (), step=step or ()).setup)
