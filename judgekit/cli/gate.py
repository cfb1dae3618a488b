from typing import Annotated

import typer

from judgekit.cli.shared import Json, print_json
from judgekit.errors import InputError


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
    from judgekit.gate.decision import exit_status
    from judgekit.report import study as view
    from judgekit.study.folder import StudyFolder
    from judgekit.study.metrics import Gate

    if as_json and markdown:
        raise InputError("--json and --markdown are two forms of one output. Give one of them.")
    gate = Gate(study := StudyFolder.open())
    if not study.metrics:
        raise InputError("This study has no metric to gate. Add one with `judgekit init --measure NAME`.")
    releases = [gate.release(name, compute=False) for name in study.metrics]
    if as_json:
        print_json(view.gate_json(study, gate.rulings(), releases))
    elif markdown:
        from judgekit.report import summary

        print(summary.gate(study, gate.rulings(), releases))
    else:
        print("\n".join(view.gate(study, gate.rulings(), releases)))
    raise typer.Exit(exit_status(each.decision for each in releases))
