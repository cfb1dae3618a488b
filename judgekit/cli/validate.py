from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from judgekit.cli.options import By, Seed, Target, table_options, table_path
from judgekit.cli.report import NoText, Paper
from judgekit.cli.shared import Json, Spend, conclude, say
from judgekit.errors import InputError

if TYPE_CHECKING:
    from judgekit.analysis.results import Validation
    from judgekit.study.results import StudyValidation


@table_options()
def command(
    target: Target = None,
    score: Annotated[
        list[str] | None, typer.Option(metavar="COL", help="A score: its AUROC, calibration and threshold.")
    ] = None,
    by: By = None,
    seed: Seed = None,
    as_json: Json = False,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Also write an HTML report.")
    ] = None,
    paper: Paper = None,
    spend: Spend = False,
    no_text: NoText = False,
    **options: Any,
) -> None:
    """Check judges against people's labels; admit or reject each.

    Exit status: 0 admitted, 3 rejected, 4 inconclusive, 2 bad input.

    \b
    Examples:
      judgekit validate labels.csv --report report.html
      judgekit validate labels.xlsx --human gold --judge gpt --positive pass --group session
      judgekit validate grades.csv --scale ordinal --labels poor,fair,good --json
    """
    table = table_path(target, {**options, "score": score, "seed": seed})
    if (spend or no_text) and not report:
        raise InputError("--spend and --no-text shape the report. Add --report FILE.html, or leave them out.")
    if report:
        from judgekit.report.publish import page_path

        page_path(report, paper, Path(), text=not no_text, spend=spend)
    result: Validation | StudyValidation
    if table is not None:
        from judgekit.frames.validation import validate

        result = validate(table, score=score, by=by, seed=seed or 0, **options)
    elif target and spend:
        raise InputError(
            f"The report covers every step, and would unblind them all. "
            f"For one: `judgekit disagreements {target} --spend`."
        )
    else:
        from judgekit.study.verbs import Study

        result = Study().validate(target, by=by or ())
    if report or paper:
        say("\n".join(result.report(report, paper=paper, text=not no_text, spend=spend).remarks))
    conclude(result, as_json)
