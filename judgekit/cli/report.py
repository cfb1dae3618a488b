from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from judgekit.cli.options import By
from judgekit.cli.shared import Spend, say
from judgekit.errors import InputError

if TYPE_CHECKING:
    from judgekit.study.folder import StudyFolder

Paper = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Write methods text, tables (Markdown, LaTeX) and figures (SVG, PDF)."),
]
NoText = Annotated[bool, typer.Option("--no-text", help="Keep the items' text out of the report.")]


def check(file: Path | None, spend: bool, no_text: bool) -> None:
    """Before any work. The suffix also keeps a slip of the hand from overwriting a table."""
    if file and (file.suffix.lower() not in (".html", ".htm") or file.is_dir()):
        raise InputError(f"{file}: a report is an HTML file. Give a name such as report.html.")
    if (spend or no_text) and not file:
        raise InputError("--spend and --no-text shape the report. Add --report FILE.html, or leave them out.")
    if spend and no_text:
        raise InputError("--spend shows disagreements, and --no-text leaves them out. Give one of the two.")


def write(
    study: "StudyFolder", file: Path | None, paper: Path | None, by: list[str], spend: bool, no_text: bool
) -> str:
    """Gives the report's headline."""
    from judgekit.report import of_study, publish

    findings = of_study.gather(study, by=by, text=bool(file) and not no_text, spend=spend)
    if spend and (spent := [step.name for step in findings.steps if step.listing]):
        say(f"Spent: the labels of {', '.join(spent)} so far cannot admit a revised judge.")
    publish.write(findings, file, paper, say)
    return findings.headline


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
    from judgekit.report.study import top
    from judgekit.study.folder import StudyFolder

    study = StudyFolder.open()
    check(file := file or (study.reports / "report.html"), spend, no_text)
    print(*top(study), write(study, file, paper, by or [], spend, no_text), sep="\n")
