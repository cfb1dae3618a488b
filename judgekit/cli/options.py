"""The options that say how a table is read, as flags of every command that takes one."""

import inspect
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, get_type_hints

import typer

from judgekit.errors import InputError
from judgekit.frames.options import TableOptions
from judgekit.messages import option


def _option(text: str, metavar: str, *names: str) -> object:
    return typer.Option(*names, help=text, metavar=metavar, show_default=False)


Target = Annotated[
    str | None, typer.Argument(metavar="TABLE", help="A table; or in a study, a step (by default, all).")
]
By = Annotated[
    list[str] | None, _option("Also give the figure for each value of this column.", "COL", "--by")
]
Seed = Annotated[
    int | None, _option("Seed of the random choices. Default: 0, or the study's.", "N", "--seed")
]


def table_options(*left_out: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command each of the TableOptions that has a flag. Its `**options` get those that were typed."""
    shared = {
        name: Annotated[flag.takes, _option(flag.help, flag.metavar)]
        for name, hint in get_type_hints(TableOptions, include_extras=True).items()
        for flag in getattr(hint, "__metadata__", ())
        if name not in left_out
    }

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        def run(**given: object) -> None:
            command(
                **{name: value for name, value in given.items() if value is not None or name not in shared}
            )

        first, *own, _ = inspect.signature(command).parameters.values()
        added = [
            inspect.Parameter(name, first.kind, default=None, annotation=hint)
            for name, hint in shared.items()
        ]
        run.__doc__, run.__annotations__ = command.__doc__, command.__annotations__ | shared
        run.__signature__ = inspect.Signature([first, *added, *own])  # type: ignore[attr-defined]
        return run

    return decorate


def table_path(argument: str | None, options: Mapping[str, object]) -> Path | None:
    """Return the table that the argument names, or None where it is absent or names a step or a metric."""
    if argument is not None and Path(argument).is_file():
        return Path(argument)
    from judgekit.study.folder import StudyFolder

    root = StudyFolder.find()
    if root is None and argument is None:
        raise InputError(
            "Name a table, as in `judgekit validate labels.csv`, "
            "or run this in a study (`judgekit init` makes one)."
        )
    if root is None:
        return Path(str(argument))
    if argument is not None and any(mark in argument for mark in "./\\"):
        study = StudyFolder(root)
        if argument not in (*study.steps, *study.metrics):
            return Path(argument)
    for name, value in options.items():
        if value is not None:
            raise InputError(
                f"{option(name)} is for a table. Name one, or leave the option out: "
                "a study takes its settings from judgekit.toml."
            )
    return None
