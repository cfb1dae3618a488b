from typing import Annotated, Any

import typer

from judgekit.cli.options import Seed, Target, table_options, table_path
from judgekit.cli.shared import Json, show


@table_options("weight", "selected_on")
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
    **options: Any,
) -> None:
    """Say how many labels and hours a decision or a width takes.

    \b
    Examples:
      judgekit plan verdicts.csv
      judgekit plan --width 0.1
    """
    table = table_path(target, {**options, "seed": seed})
    if table is None:
        from judgekit.study.verbs import Study

        return show(Study().plan(target, width=width, seconds_per_label=seconds_per_label), as_json)
    from judgekit.frames.sampling import plan

    if seconds_per_label is not None:
        options["seconds_per_label"] = seconds_per_label
    return show(plan(table, width=width, seed=seed or 0, **options), as_json)
