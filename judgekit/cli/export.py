from pathlib import Path
from typing import Annotated

import typer

from judgekit.cli.shared import say
from judgekit.errors import InputError


def command(
    file: Annotated[Path, typer.Argument(help="The table to write: .csv, .parquet, .tsv, .xlsx or .jsonl.")],
    turns: Annotated[bool, typer.Option("--turns", help="A row for each turn, not each session.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Replace a file that is there.")] = False,
) -> None:
    """Write a study's results by session. A withheld metric's columns are left out.

    Example: judgekit export sessions.parquet
    """
    from judgekit.report.study import caveat, top
    from judgekit.study.analyses import results
    from judgekit.study.folder import StudyFolder
    from judgekit.study.metrics import Gate
    from judgekit.tables import write_table
    from judgekit.words import count, safe

    study = StudyFolder.open()
    if file.exists() and not force:
        raise InputError(f"{file} is already there. Name another file, or replace it with --force.")
    table, withheld = results(Gate(study, record=True), by_turn=turns)
    if caveat(study):
        table.insert(0, "warning", caveat(study))
    write_table(table, file)
    print(*top(study), safe(f"{file}: {count(len(table), 'turn' if turns else 'session')}"), sep="\n")
    for each in withheld:
        say(safe(f"Withheld, and left out: {each.name} ({'; '.join(each.reasons)})"))
