from pathlib import Path
from typing import Annotated

import typer

from judgekit.cli.shared import Scheduler, say
from judgekit.errors import InputError

_NAMED = 20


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
    from judgekit.study.folder import StudyFolder
    from judgekit.study.ingest import ingest
    from judgekit.words import safe

    study = StudyFolder.open()
    tags = {key.strip(): value.strip() for key, _, value in (each.partition("=") for each in tag or ())}
    if not all([*tags, *tags.values()]):
        raise InputError("--tag takes KEY=VALUE, such as --tag arm=control.")
    named: dict[tuple[str, ...], str | None] = {("table", "id"): id_column, ("table", "group"): group}
    with study.saving({key: name for key, name in named.items() if name is not None}):
        done = ingest(study, paths, tags=tags, scheduler=scheduler, forget=forget)

    for note in done.notes:
        say(safe(note))
    for what, places in (("Damaged, and passed over", done.damage), ("Not read", done.unreadable)):
        if places:
            more = [f"and {len(places) - _NAMED:,} more"] if len(places) > _NAMED else []
            say("\n  ".join([f"{what}: {len(places):,}", *map(safe, places[:_NAMED]), *more]))
    if done.skipped:
        kinds = ", ".join(f"{safe(kind)} ({count:,})" for kind, count in done.skipped.most_common(_NAMED))
        say(f"Records of unknown types, skipped: {kinds}")
    line = f"Files read: {done.read:,}" + (f" ({done.unchanged:,} unchanged)" if done.unchanged else "")
    if done.formats:
        formats = ", ".join(f"{count:,} {name}" for name, count in done.formats.most_common())
        line += f" · sessions: {formats} · tool calls: {done.tool_calls:,}"
    print(line)
    for kind, (before, after) in done.items.items():
        print(f"{kind}: {after:,} in the study ({after - before:+,})")
    print("Next: judgekit judge" if study.steps else "Next: judgekit estimate")
