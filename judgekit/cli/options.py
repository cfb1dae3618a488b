"""The options that say how a table is read, declared once for every command that takes one."""

import inspect
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, TypedDict, get_args, get_type_hints

import typer

from judgekit.errors import InputError


def _option(text: str, metavar: str, *names: str) -> object:
    return typer.Option(*names, help=text, metavar=metavar, show_default=False)


class TableOptions(TypedDict, total=False):
    human: Annotated[list[str], _option("People's labels; repeat for each rater. Default: human…", "COL")]
    judge: Annotated[list[str], _option("A judge's verdicts; repeatable. Default: judge…", "COL")]
    positive: Annotated[str, _option("The lenient label, such as pass. Inferred where plain.", "LABEL")]
    scale: Annotated[str, _option("nominal (the default), ordinal, interval, set or acceptance.", "SCALE")]
    labels: Annotated[str, _option("Every label; on an ordered scale, the lowest first.", "A,B,…")]
    map: Annotated[
        list[str], _option("Rename labels; an empty NEW empties them. Repeatable.", "[COL:]OLD=NEW,…")
    ]
    merge: Annotated[list[str], _option("Count one label as another.", "OLD=NEW,…")]
    exclude: Annotated[str, _option("Leave out the items that people gave these labels.", "A,B,…")]
    group: Annotated[str, _option("Items that belong together, such as a session's.", "COL")]
    strata: Annotated[list[str], _option("Strata of the sample, beside the verdict; repeatable.", "COL")]
    signal: Annotated[list[str], _option("A column that may predict the label; repeatable.", "COL")]
    min_kappa: Annotated[float, _option("The least κ to admit. Default: 0.60", "X")]
    max_bias: Annotated[float, _option("The most bias to admit, either way. Default: 0.10", "X")]
    tried: Annotated[int, _option("How many other judges were tried on these labels.", "N")]


class WeightedOptions(TableOptions, total=False):
    weight: Annotated[str, _option("Design weights of the labelled rows.", "COL")]
    selected_on: Annotated[str, _option("`human`, if rows were chosen by their human label.", "WHAT")]


Target = Annotated[
    str | None, typer.Argument(metavar="TABLE", help="A table; or in a study, a step (by default, all).")
]
By = Annotated[
    list[str] | None, _option("Also give the figure for each value of this column.", "COL", "--by")
]
Seed = Annotated[
    int | None, _option("Seed of the random choices. Default: 0, or the study's.", "N", "--seed")
]


def with_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer each key of `**options: Unpack[…]` as an option; pass on those that were given."""
    hints = get_type_hints(command, include_extras=True)
    shared = get_type_hints(get_args(hints.pop("options"))[0], include_extras=True)
    first, *own, _ = inspect.signature(command).parameters.values()
    added = [
        inspect.Parameter(name, first.kind, default=None, annotation=hint) for name, hint in shared.items()
    ]

    def run(**given: object) -> None:
        command(**{name: value for name, value in given.items() if value is not None or name not in shared})

    run.__doc__, run.__annotations__ = command.__doc__, hints | shared
    run.__signature__ = inspect.Signature([first, *added, *own])  # type: ignore[attr-defined]
    return run


def table_path(argument: str | None, options: Mapping[str, object]) -> Path | None:
    """The table that the argument names; None where it is absent, or names a study's step or metric."""
    if argument is not None and (Path(argument).is_file() or any(mark in argument for mark in "./\\")):
        return Path(argument)
    from judgekit.study.folder import StudyFolder

    if StudyFolder.find() is None:
        if argument is not None:
            return Path(argument)
        raise InputError(
            "Name a table, as in `judgekit validate labels.csv`, "
            "or run this in a study (`judgekit init` makes one)."
        )
    if given := [name for name, value in options.items() if value is not None]:
        raise InputError(
            f"--{given[0].replace('_', '-')} is for a table. Name one, or leave the option out: "
            "a study takes its settings from judgekit.toml."
        )
    return None
