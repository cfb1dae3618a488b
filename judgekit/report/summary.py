"""The gate's decisions as Markdown, for a CI job's summary or a pull request."""

from judgekit.report import exhibits
from judgekit.report.caveat import caveat
from judgekit.report.exhibits import Grid
from judgekit.report.findings import Findings, StepFindings
from judgekit.report.markup import markdown
from judgekit.study.results import Gate


def markdown_table(grid: Grid) -> str:
    rule = ["--:" if at in grid.figures else "---" for at in range(len(grid.header))]
    header, *rows = ([markdown(cell) for cell in row] for row in (grid.header, *grid.rows))
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))


def gate(result: Gate) -> str:
    findings = Findings(
        True, caveat(result.label_sources), [*map(StepFindings.of, result.steps)], result.metrics
    )
    blocks = [f"**{findings.caveat}**"] if findings.caveat else []
    blocks.append(f"### judgekit gate: {findings.headline}")
    for grid in filter(None, [exhibits.metrics(findings), exhibits.judges(findings)]):
        blocks += [markdown_table(grid), markdown(grid.caption)]
    told = [
        f"{one.step.name} is {one.decision.status}: {'; '.join(one.decision.reasons)}. Next: {one.next}"
        for one in result.steps
        if not one.decision
    ]
    return "\n\n".join(filter(None, [*blocks, "\n".join(f"- {markdown(text)}" for text in told)]))
