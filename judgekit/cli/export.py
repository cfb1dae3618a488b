from pathlib import Path
from typing import Annotated

import typer

from judgekit.cli.shared import show


def command(
    file: Annotated[Path, typer.Argument(help="The table to write: .csv, .parquet, .tsv, .xlsx or .jsonl.")],
    turns: Annotated[bool, typer.Option("--turns", help="A row for each turn, not each session.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Replace a file that is there.")] = False,
) -> None:
    """Write a study's results by session. A withheld metric's columns are left out.

    Example: judgekit export sessions.parquet
    """
    from judgekit.study.verbs import Study

    show(Study().export(file, turns=turns, force=force))
