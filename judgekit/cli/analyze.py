from typing import Annotated

import typer

from judgekit.cli.shared import Json, conclude


def command(
    kind: Annotated[
        str | None, typer.Argument(metavar="[ANALYSIS]", help="`correction` or `repair`. By default, both.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Relate a study's narrative metrics to each other.

    The intervals are clustered by session.

    `correction` compares omission and reconstruction between the turns that the person then corrected and the
    others (Cliff's δ). `repair` correlates the repair index with divergence (Spearman's ρ). An analysis is
    withheld, with exit status 3 or 4, while a step that it rests on is not admitted.

    Example: judgekit analyze repair
    """
    from judgekit.study.verbs import Study

    conclude(Study().analyze(kind), as_json)
