from typing import Annotated

import typer

from judgekit.cli.labeling import SourceOption, Url
from judgekit.cli.shared import Json, StepName, say, show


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
    from judgekit.report import labeling
    from judgekit.study.verbs import Study

    show(Study().pull(step, url=url, source=source, rater=rater), as_json)
    if not as_json:
        say(labeling.AFTER_IMPORT)
