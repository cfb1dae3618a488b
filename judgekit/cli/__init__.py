"""The `judgekit` command: one short file a command, which parses, calls and prints."""

import io
import sys
from importlib import import_module
from typing import Annotated

import typer

from judgekit.errors import InputError, WithheldError, exit_status
from judgekit.messages import command_line
from judgekit.words import safe

# In the order of `--help`. Each is a module here with a function `command`.
_COMMANDS = [
    "demo",
    "init",
    "ingest",
    "judge",
    "stress",
    "plan",
    "sample",
    "studio",
    "push",
    "pull",
    "label",
    "validate",
    "estimate",
    "analyze",
    "export",
    "disagreements",
    "report",
    "gate",
    "status",
    "audit",
    "rule",
    "hook",
    "probes",
]


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"judgekit {version('judgekit')}")
        raise typer.Exit


def _options(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", callback=_version, help="Show the version.")] = False,
) -> None:
    context.with_resource(command_line())


def app(*names: str) -> typer.Typer:
    made = typer.Typer(
        help="Check LLM judges against people before publishing what they measured.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    made.callback()(_options)
    for name in names or _COMMANDS:
        module = import_module(f"judgekit.cli.{name}")
        made.command(name, context_settings=getattr(module, "CONTEXT", None))(module.command)
    return made


def main() -> None:
    # A pipe on Windows is not UTF-8 by default, and results hold κ and α.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app(*(name for name in sys.argv[1:2] if name in _COMMANDS))(prog_name="judgekit")
    except InputError as error:
        print(safe(error, lines=True), file=sys.stderr)
        sys.exit(2)
    except WithheldError as error:
        print(safe(error, lines=True), file=sys.stderr)
        sys.exit(exit_status(error.decision))
