from pathlib import Path
from typing import Annotated, Any

import typer

from judgekit.cli.options import Seed, Target, table_options, table_path
from judgekit.cli.shared import Json, say, show


@table_options("weight", "selected_on")
def command(
    target: Target = None,
    n: Annotated[
        int | None,
        typer.Option("-n", metavar="N", min=1, help="The wave's size. Default: what the plan calls for."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a new file, and leave the table as it is.")
    ] = None,
    seed: Seed = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Draw the next wave of items for people to label.

    In a table, the drawn rows get their wave's number in the column jk_wave. No other cell changes.

    \b
    Examples:
      judgekit sample verdicts.csv
      judgekit sample claim-support -n 60
    """
    table = table_path(target, {**options, "out": out})
    if table is None:
        from judgekit.report.waves import sampled_remarks
        from judgekit.study.verbs import Study

        done = Study().sample(target, n=n, seed=seed)
        for line in sampled_remarks(done):
            say(line)
        return show(done, as_json)
    from judgekit.frames.marking import mark

    return show(mark(table, out=out, n=n, seed=seed or 0, **options), as_json)
