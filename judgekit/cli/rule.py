"""`judgekit rule`."""

from typing import Annotated

import typer

Categories = Annotated[
    list[str] | None,
    typer.Option(
        "--category",
        metavar="NAME[: TEXT]",
        help="A part of the report, and what it holds. Repeat it; yours replace the usual five.",
    ),
]


def command(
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
