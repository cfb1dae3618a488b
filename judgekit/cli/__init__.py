"""The `judgekit` command: each subcommand parses, calls one function or method, and prints."""

import io
import sys
from importlib import import_module
from typing import Annotated

import typer

from judgekit.errors import InputError, WithheldError, exit_status
from judgekit.messages import command_line
from judgekit.words import safe

# In the order of `--help`. Each command is the function of its name in the module of its group.
_GROUPS = {
    "preparing": ["demo", "init", "ingest", "judge", "stress"],
    "sampling": ["plan", "sample"],
    "labeling": ["studio", "push", "pull", "label"],
    "results": ["validate", "estimate", "analyze", "export", "disagreements", "report", "gate", "status"],
    "auditing": ["audit", "rule", "hook", "probes"],
}
_COMMANDS = {name: group for group, names in _GROUPS.items() for name in names}
# A usage error exits with status 2, which Claude Code takes as an order to block.
_LENIENT = {"hook": {"ignore_unknown_options": True, "allow_extra_args": True}}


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
        command = getattr(import_module(f"judgekit.cli.{_COMMANDS[name]}"), name)
        made.command(name, context_settings=_LENIENT.get(name))(command)
    return made


def main() -> None:
    # A pipe on Windows is not UTF-8 by default, and results hold κ and α.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app(*(name for name in sys.argv[1:2] if name in _COMMANDS))(prog_name="judgekit")
    except (InputError, WithheldError) as error:
        print(safe(error, lines=True), file=sys.stderr)
        sys.exit(exit_status(error.decision) if isinstance(error, WithheldError) else 2)
