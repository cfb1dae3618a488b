from typing import Annotated

import typer

from judgekit.cli.labeling import SourceOption, Url, show_changes
from judgekit.cli.shared import Json, StepName
from judgekit.errors import InputError


def command(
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
    from judgekit.labeling.log import handle
    from judgekit.study import labeling_server
    from judgekit.study.folder import StudyFolder

    if rater and not source:
        raise InputError("--rater says whose labels --source applies to. Give both, or neither.")
    study = StudyFolder.open()
    show_changes(study, labeling_server.pull(study, step, url, source, rater and handle(rater)), as_json)
