"""`judgekit audit`."""

from pathlib import Path
from typing import Annotated

import typer

from judgekit.cli.rule import Categories
from judgekit.cli.shared import ApiBase, Json, say, show
from judgekit.words import safe

_Report = Annotated[bool, typer.Option("--report", help="Print the report that was due, in Markdown.")]
_Questions = Annotated[bool, typer.Option("--questions", help="Print what to ask before signing off.")]
_Form = Annotated[bool, typer.Option("--form", help="Check the last report for missing parts and details.")]


def command(
    logs: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[LOG]...", help="Logs, or folders of logs. By default, this project's newest."
        ),
    ] = None,
    as_json: Json = False,
    model: Annotated[str | None, typer.Option(help="Any LiteLLM model name. By default, `rules`.")] = None,
    api_base: ApiBase = None,
    report: _Report = False,
    questions: _Questions = False,
    form: _Form = False,
    categories: Categories = None,
) -> None:
    """Show what an agent claimed without backing, or left out.

    It needs no key and no study. Nothing leaves this machine unless --model is given.

    Example: judgekit audit ~/.claude/projects/my-app/3f2a.jsonl
    """
    from judgekit.judging.masking import mask
    from judgekit.measures.audit.logs import audit_logs
    from judgekit.measures.audit.remedies import WantedRemedies
    from judgekit.study.auditing import audit_judge

    judge, wanted = audit_judge(model, api_base), WantedRemedies(report, questions, form, categories or ())
    show(audit_logs(logs or (), judge, wanted, warn=lambda message: say(safe(mask(message)))), as_json)
