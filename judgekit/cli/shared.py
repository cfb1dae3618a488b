"""Options and output that several commands have in common."""

import sys
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from judgekit.errors import exit_status

if TYPE_CHECKING:
    from judgekit.analysis.results import Validation
    from judgekit.results import Result
    from judgekit.study.results import Metrics, StudyValidation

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
    """Print progress or a remark to standard error, so that standard output holds results alone."""
    print(message, file=sys.stderr)


def show(result: "Result", as_json: bool = False) -> None:
    """Print a result as text, or as JSON."""
    if as_json:
        print_json(result.to_dict())
    else:
        print(result)


def conclude(result: "Validation | StudyValidation | Metrics", as_json: bool) -> NoReturn:
    """Print a result, and exit with the status of its decision."""
    show(result, as_json)
    raise typer.Exit(exit_status(result.decision))


def print_json(value: object) -> None:
    """Print strict JSON, in which a figure that is not finite is null."""
    import msgspec

    print(msgspec.json.format(msgspec.json.encode(value, enc_hook=str)).decode())
