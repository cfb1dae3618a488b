"""Printing results."""

import sys
from typing import Any, NoReturn

import typer

from judgekit.errors import exit_status


def say(*messages: str) -> None:
    """Print progress or remarks to standard error, so that standard output holds results alone."""
    for message in messages:
        print(message, file=sys.stderr)


def show(result: Any, as_json: bool = False) -> None:
    """Print a Result as text, or as strict JSON."""
    import msgspec

    print(msgspec.json.format(msgspec.json.encode(result.to_dict())).decode() if as_json else result)


def conclude(result: Any, as_json: bool) -> NoReturn:
    """Print a Result, and exit with the status of its decision."""
    show(result, as_json)
    raise typer.Exit(exit_status(result.decision))
