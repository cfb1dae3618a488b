from typing import Annotated

import typer

from judgekit.cli.shared import Json, print_json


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
    from judgekit.gate.decision import exit_status
    from judgekit.report import study as view
    from judgekit.study.analyses import Analyses
    from judgekit.study.folder import StudyFolder

    study = StudyFolder.open()
    releases = Analyses(study, record=True).run(kind)
    if as_json:
        print_json(view.top_json(study) | {"analyses": [view.release_json(each) for each in releases]})
    else:
        print(*view.top(study), "\n\n".join("\n".join(view.release(each)) for each in releases), sep="\n")
    raise typer.Exit(exit_status(each.decision for each in releases))
