from typing import Annotated

import typer

from judgekit.cli.shared import Json, conclude
from judgekit.errors import InputError, exit_status


def command(
    as_json: Json = False,
    markdown: Annotated[
        bool, typer.Option("--markdown", help="Print Markdown, as for a CI job's summary.")
    ] = False,
) -> None:
    """Fail unless every metric rests on admitted judges. For CI: it reads only the files in git.

    Exit status: 0 all released, 3 a step is rejected, 4 one is inconclusive, unvalidated or stale.

    Example: judgekit gate --json
    """
    from judgekit.study.verbs import Study

    if as_json and markdown:
        raise InputError("--json and --markdown are two forms of one output. Give one of them.")
    result = Study().gate()
    if markdown:
        from judgekit.report.summary import gate

        print(gate(result))
        raise typer.Exit(exit_status(result.decision))
    conclude(result, as_json)
