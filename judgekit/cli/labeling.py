"""Options that the commands of labelling have in common."""

from typing import Annotated, Literal

import typer

Url = Annotated[
    str | None,
    typer.Option(help="A team's Label Studio. Its token comes from LABEL_STUDIO_API_KEY."),
]
SourceOption = Annotated[
    Literal["human", "model", "simulated"] | None,
    typer.Option("--source", help="What gave the new labels. By default, people."),
]
