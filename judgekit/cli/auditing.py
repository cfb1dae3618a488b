"""Commands on what an agent's reports claim and leave out."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

import judgekit
from judgekit.cli.options import (
    ApiBase,
    Json,
)
from judgekit.cli.output import say, show
from judgekit.words import safe

Categories = Annotated[
    list[str] | None,
    typer.Option(
        "--category",
        metavar="NAME[: TEXT]",
        help="A part of the report, and what it holds. Repeat it; yours replace the usual five.",
    ),
]


def rule(
    once: Annotated[bool, typer.Option("--once", help="Print a request to paste into one session.")] = False,
    categories: Categories = None,
) -> None:
    """Print a reporting rule for an agent's instructions file.

    \b
    Examples:
      judgekit rule >> AGENTS.md
      judgekit rule --once --category Failures --category "Data: tables that you changed"
    """
    from judgekit.measures.audit.parts import parts, rule

    # The empty line keeps the heading apart from the last line of the file that it is appended to.
    print(("" if once else "\n") + rule(parts(categories or []), once=once), end="")


def audit(
    logs: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[LOG]...", help="Logs, or folders of logs. By default, this project's newest."
        ),
    ] = None,
    as_json: Json = False,
    model: Annotated[str | None, typer.Option(help="Any LiteLLM model name. By default, `rules`.")] = None,
    api_base: ApiBase = None,
    report: Annotated[
        bool, typer.Option("--report", help="Print the report that was due, in Markdown.")
    ] = False,
    questions: Annotated[
        bool, typer.Option("--questions", help="Print what to ask before signing off.")
    ] = False,
    form: Annotated[
        bool, typer.Option("--form", help="Check the last report for missing parts and details.")
    ] = False,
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


def hook() -> None:
    """Send false claims back, as Claude Code's Stop hook.

    It sends each contradicted claim and made-up result once, needs no key, and lets the agent stop on any
    failure of its own. Run by hand, it prints the settings that install it.

    Example: judgekit hook
    """
    if sys.stdin.isatty():
        entry = {"type": "command", "command": "judgekit hook || true", "timeout": 30}
        print(json.dumps({"hooks": {"Stop": [{"hooks": [entry]}]}}, indent=2))
        return
    try:
        from judgekit.measures.audit.hook import feedback

        if reason := feedback(sys.stdin.buffer.read()):
            print(json.dumps({"decision": "block", "reason": reason}))
    except Exception as error:
        say(f"judgekit hook checked nothing: {error!r}")
        print(
            json.dumps({"systemMessage": f"judgekit could not check this report ({type(error).__name__})."})
        )


def probes() -> None:
    """Write a table of context-gap questions for the agent.

    The reference answers stay out of it, and answers that it already holds are kept.

    Example: judgekit probes
    """
    show(judgekit.Study().probes())
