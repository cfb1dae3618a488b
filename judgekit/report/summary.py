"""The gate's decisions as Markdown, for a CI job's summary or a pull request."""

from collections.abc import Sequence

from judgekit.report import exhibits
from judgekit.report import study as view
from judgekit.report.exhibits import Grid
from judgekit.report.findings import Findings, StepFindings
from judgekit.report.markup import markdown
from judgekit.study.decisions import Ruling
from judgekit.study.folder import StudyFolder
from judgekit.study.metrics import Release


def markdown_table(grid: Grid) -> str:
    rule = ["--:" if at in grid.figures else "---" for at in range(len(grid.header))]
    header, *rows = ([markdown(cell) for cell in row] for row in (grid.header, *grid.rows))
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))


def gate(study: StudyFolder, rulings: Sequence[Ruling], releases: Sequence[Release]) -> str:
    steps = [StepFindings.of(study, each) for each in rulings]
    findings = Findings(True, view.caveat(study), steps, list(releases))
    blocks = [f"**{findings.caveat}**"] if findings.caveat else []
    blocks.append(f"### judgekit gate: {findings.headline}")
    for grid in filter(None, [exhibits.metrics(findings), exhibits.judges(findings)]):
        blocks += [markdown_table(grid), markdown(grid.caption)]
    if held := [step for step in steps if step.decision != "admitted"]:
        told = (
            f"{step.name} is {step.decision}: {'; '.join(step.reasons)}. Next: {step.then}" for step in held
        )
        blocks.append("\n".join(f"- {markdown(text)}" for text in told))
    return "\n\n".join(blocks)
