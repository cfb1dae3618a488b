"""The `judgekit` command: each subcommand parses, calls one function or method, and prints."""

import io
import sys
from importlib import import_module
from typing import Annotated

import typer

from judgekit import failures
from judgekit.cli.streams import checked_output, last_words
from judgekit.errors import InputError, WithheldError, exit_status
from judgekit.messages import command_line
from judgekit.words import safe

# In the order of `--help`. Each command is the function of its name in the module of its group.
_GROUPS = {
    "preparing": ["demo", "init", "ingest", "judge", "stress"],
    "sampling": ["plan", "sample"],
    "labeling": ["studio", "push", "pull", "label"],
    "results": [
        "validate",
        "estimate",
        "compare",
        "analyze",
        "export",
        "disagreements",
        "report",
        "gate",
        "status",
    ],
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
    """Run a command. Bad input and a failure of the disk, a database or a pipe exit with status 2."""
    # A pipe on Windows is not UTF-8 by default, and results hold κ and α.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        with checked_output():
            app(*(name for name in sys.argv[1:2] if name in _COMMANDS))(prog_name="judgekit")
    except Exception as error:
        if not (message := _explained(error)):
            raise
        last_words(safe(message, lines=True))
        if sys.argv[1:2] == ["hook"]:
            sys.exit(1)
        sys.exit(exit_status(error.decision) if isinstance(error, WithheldError) else 2)


def _explained(error: Exception) -> str:
    """Return what to tell the user, or "" for a bug, which keeps its traceback."""
    if isinstance(error, InputError | WithheldError):
        return str(error)
    if isinstance(error, OSError):
        # Every write of ours names its file, and libraries write only temporary ones.
        return f"{error.filename or 'A temporary file or a connection'}: {failures.cause(error)}"
    # The cache of replies words its own failures, which leaves the study's database.
    return failures.of_database(error, ".judgekit/study.sqlite", failures.STORE_DAMAGED)
