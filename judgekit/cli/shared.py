"""Options and output that several commands have in common."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from judgekit.results import Result

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]
StepName = Annotated[
    str | None, typer.Argument(metavar="[STEP]", help="A step of the study. By default, every step.")
]
Model = Annotated[list[str] | None, typer.Option("--model", help="Any LiteLLM model name, or `rules`.")]
ApiBase = Annotated[str | None, typer.Option("--api-base", help="The address of the model's server.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Spread the work over this Dask cluster.")
]
Spend = Annotated[
    bool,
    typer.Option("--spend", help="Show every disagreement. Those labels can then admit no revised judge."),
]


def say(message: str) -> None:
    """Progress and messages go to standard error, so that standard output holds results alone."""
    print(message, file=sys.stderr)


def show(result: "Result", as_json: bool = False) -> None:
    """Print a result as text, or as JSON."""
    if as_json:
        print_json(result.to_dict())
    else:
        print(result)


def print_json(value: object) -> None:
    """Strict JSON: a figure that is not finite is null."""
    import msgspec

    print(msgspec.json.format(msgspec.json.encode(value, enc_hook=str)).decode())
