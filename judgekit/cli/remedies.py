"""The options of `audit` that close the context gap."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

import typer

from judgekit.cli.shared import print_json, say

if TYPE_CHECKING:
    from judgekit.items import Item
    from judgekit.judging.step import Step, Verdict
    from judgekit.measures.remedies.review import Wanted
    from judgekit.sessions.model import Session
    from judgekit.study.auditing import AuditJudge

Report = Annotated[bool, typer.Option("--report", help="Print the report that was due, in Markdown.")]
Questions = Annotated[bool, typer.Option("--questions", help="Print what to ask before signing off.")]
Form = Annotated[bool, typer.Option("--form", help="Check the last report for missing parts and details.")]


def print_remedies(
    sessions: Iterable["Session"], wanted: "Wanted", judge: "AuditJudge", as_json: bool
) -> None:
    from judgekit.judging.step import RULES, with_judges
    from judgekit.measures.remedies.review import review
    from judgekit.report.remedies import markdown, remedies_json
    from judgekit.words import safe

    def ask(step: "Step", item: "Item") -> "Verdict":
        from judgekit.judging import runner

        [verdict], _ = runner.ask(with_judges(step, [judge.name], judge.step.api_base), judge.name, [item])
        if verdict.failure:
            say(safe(f"{step.name}: {judge.name} gave no answer ({verdict.failure}), so nothing is added."))
        return verdict

    reviews = [review(session, wanted, None if judge.name == RULES else ask) for session in sessions]
    if as_json:
        print_json(remedies_json(reviews))
    else:
        print(markdown(reviews))
