from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from judgekit.cli.remedies import Form, Questions, Report, print_remedies
from judgekit.cli.rule import Categories
from judgekit.cli.shared import ApiBase, Json, print_json, say
from judgekit.errors import InputError

if TYPE_CHECKING:
    from judgekit.sessions.model import Session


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
    report: Report = False,
    questions: Questions = False,
    form: Form = False,
    categories: Categories = None,
) -> None:
    """Show what an agent claimed without backing, or left out.

    It needs no key and no study. Nothing leaves this machine unless --model is given.

    Example: judgekit audit ~/.claude/projects/my-app/3f2a.jsonl
    """
    from judgekit.measures.audit.findings import audit
    from judgekit.report.audit import audit_json, audit_text
    from judgekit.study.auditing import audit_judge

    judge = audit_judge(model, api_base)
    if categories and not form:
        raise InputError("--category names the parts that --form looks for. Add --form.")
    if report or questions or form:
        from judgekit.measures.remedies.review import Wanted

        print_remedies(_sessions(logs), Wanted(report, questions, form, categories or ()), judge, as_json)
        return
    audits = [audit(session, judge) for session in _sessions(logs)]
    if as_json:
        print_json(audit_json(audits, judge))
    else:
        print(audit_text(audits, judge))


def _sessions(paths: list[Path] | None) -> Iterator["Session"]:
    """Among several logs, one that cannot be read is named, and the rest are read."""
    from judgekit.judging.masking import mask
    from judgekit.sessions.read import find_logs, newest_log, read_log
    from judgekit.words import safe

    logs = find_logs(paths) if paths else [newest_log(Path.cwd())]
    count = 0
    for log in logs:
        try:
            sessions = read_log(log)
        except InputError as error:
            if len(logs) == 1:
                raise
            say(safe(mask(f"Skipped {error}")))
            continue
        count += len(sessions)
        yield from sessions
    if not count:
        raise InputError(
            f"No session was found in {', '.join(map(str, paths or logs))}. Name an agent's log."
        )
