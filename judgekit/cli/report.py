from pathlib import Path
from typing import Annotated

import typer

from judgekit.cli.options import By
from judgekit.cli.shared import Spend, say

Paper = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Write methods text, tables (Markdown, LaTeX) and figures (SVG, PDF)."),
]
NoText = Annotated[bool, typer.Option("--no-text", help="Keep the items' text out of the report.")]


def command(
    file: Annotated[
        Path | None, typer.Argument(metavar="[FILE.html]", help="By default, reports/report.html.")
    ] = None,
    paper: Paper = None,
    by: By = None,
    spend: Spend = False,
    no_text: NoText = False,
) -> None:
    """Write the study as one HTML page.

    It gives the decisions, plots, disagreements, and how to reproduce them.

    The page loads nothing, and holds no result that rests on a judge that is not admitted. The exit status
    is 0 whatever was decided; `judgekit gate` is the command that fails.

    \b
    Examples:
      judgekit report
      judgekit report --no-text --paper paper/generated
    """
    from judgekit.study.verbs import Study

    study = Study()
    page = file or study.root / "reports" / "report.html"
    written = study.report(page, paper=paper, by=by or (), text=not no_text, spend=spend)
    say("\n".join(written.remarks))
    print(written.headline)
