from pathlib import Path
from typing import Annotated

import typer

from judgekit.cli.shared import Scheduler, say


def command(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH…", help="Logs, folders of logs, or tables.")],
    id_column: Annotated[
        str | None, typer.Option("--id", metavar="COL", help="The column that names a table's rows.")
    ] = None,
    group: Annotated[
        str | None, typer.Option(metavar="COL", help="The column of groups that a table's rows share.")
    ] = None,
    tag: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=VALUE", help="Mark these items, to slice or compare by KEY. Repeatable."),
    ] = None,
    forget: Annotated[
        bool,
        typer.Option("--forget", help="In a fresh clone, go on without drawn items whose logs are gone."),
    ] = False,
    scheduler: Scheduler = None,
) -> None:
    """Read agents' logs, or a table's rows, into the study.

    Only what is new or changed is read, and labels stay with their items.

    Example: judgekit ingest ~/.claude/projects
    """
    from judgekit.report.ingesting import counts, remarks
    from judgekit.study.verbs import Study

    tags = {key: value for key, _, value in (each.partition("=") for each in tag or ())}
    result = Study().ingest(paths, id=id_column, group=group, tag=tags, forget=forget, scheduler=scheduler)
    for line in remarks(result):
        say(line)
    print(counts(result))
