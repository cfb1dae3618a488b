from typing import Annotated, Any

import typer

from judgekit.cli.options import By, table_options, table_path
from judgekit.cli.shared import Json, conclude, show


@table_options()
def command(
    target: Annotated[
        str | None,
        typer.Argument(metavar="TABLE", help="A table; or in a study, a metric (by default, all)."),
    ] = None,
    of: Annotated[
        str | None,
        typer.Option(metavar="LABEL", help="The label whose rate is wanted. Default: the positive one."),
    ] = None,
    by: By = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Give metrics, or a table's rate, corrected with the labels.

    \b
    Examples:
      judgekit estimate labels.csv --of fail --by model
      judgekit estimate unsupported-claim-rate
    """
    table = table_path(target, {**options, "of": of})
    if table is None:
        from judgekit.study.verbs import Study

        conclude(Study().estimate(target, by=by or ()), as_json)
    from judgekit.frames.validation import estimate

    show(estimate(table, of=of, by=by, **options), as_json)
