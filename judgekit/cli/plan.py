from typing import Annotated, Unpack

import typer

from judgekit.cli.options import Seed, TableOptions, Target, table_path, with_options
from judgekit.cli.shared import Json, print_json


@with_options
def command(
    target: Target = None,
    width: Annotated[
        float | None, typer.Option(metavar="X", help="Also plan for a rate whose 95% interval is this wide.")
    ] = None,
    seconds_per_label: Annotated[
        float | None, typer.Option(metavar="S", help="For the hours. Default: 45, or the study's own pace.")
    ] = None,
    seed: Seed = None,
    as_json: Json = False,
    **options: Unpack[TableOptions],
) -> None:
    """Say how many labels and hours a decision or a width takes.

    \b
    Examples:
      judgekit plan verdicts.csv
      judgekit plan --width 0.1
    """
    table = table_path(target, {**options, "seed": seed})
    if table is None:
        from judgekit.cli import study_mode

        raise typer.Exit(study_mode.plan(target, width, as_json, seconds_per_label))

    from judgekit.frames.planning import SECONDS_PER_LABEL, plan
    from judgekit.words import safe

    pace = SECONDS_PER_LABEL if seconds_per_label is None else seconds_per_label
    result = plan(table, width=width, seconds_per_label=pace, seed=seed or 0, **options)
    if as_json:
        print_json(result)
    else:
        print(safe(result, lines=True))
