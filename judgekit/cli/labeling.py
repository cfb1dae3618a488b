"""Options and output that the commands of labelling have in common."""

import getpass
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from judgekit.cli.shared import print_json, say

if TYPE_CHECKING:
    from judgekit.labeling.snapshot import Changes
    from judgekit.study.folder import StudyFolder

Url = Annotated[
    str | None,
    typer.Option(help="A team's Label Studio. Its token comes from LABEL_STUDIO_API_KEY."),
]
SourceOption = Annotated[
    Literal["human", "model", "simulated"] | None,
    typer.Option("--source", help="What gave the new labels. By default, people."),
]


def rater_or_user(rater: str | None) -> str:
    from judgekit.labeling.log import handle

    return handle(getpass.getuser().partition("@")[0] if rater is None else rater)


def show_changes(study: "StudyFolder", changed: "dict[str, Changes]", as_json: bool) -> None:
    from judgekit.report import labeling
    from judgekit.report.caveat import top, top_json

    if as_json:
        steps = [{"name": name, "outcomes": dict(+each.outcomes)} for name, each in changed.items()]
        return print_json(top_json(study.settings.label_sources) | {"steps": steps})
    for line in top(study.settings.label_sources):
        print(line)
    for name, changes in changed.items():
        print(*labeling.changed(name, changes), sep="\n")
        show_progress(study, name)
    return say("Next: `judgekit validate`")


def show_progress(study: "StudyFolder", name: str) -> None:
    from judgekit.report import labeling
    from judgekit.study.labels import progress_of

    for line in labeling.lines(progress_of(study, study.step(name))):
        print(f"  {line}")
