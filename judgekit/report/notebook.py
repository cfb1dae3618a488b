"""How results show themselves in a notebook."""

from html import escape

from judgekit.analysis.results import Estimate, Inference, SliceEstimate, Validation
from judgekit.report import terminal
from judgekit.report.terminal import bounded
from judgekit.report.wording.checks import form, named
from judgekit.words import safe


def _table(rows: list[list[str]]) -> str:
    header, *body = (
        "".join(f'<{tag} style="text-align:left">{escape(safe(cell))}</{tag}>' for cell in row)
        for row, tag in zip(rows, ["th", *["td"] * (len(rows) - 1)], strict=True)
    )
    lines = "".join(f"<tr>{row}</tr>" for row in body)
    return f"<table><thead><tr>{header}</tr></thead><tbody>{lines}</tbody></table>"


def _shown(rows: list[list[str]], lines: list[str]) -> str:
    """Show a table and lines. The classes keep Jupyter's MathJax off users' dollar signs."""
    told = "".join(f"<p>{escape(safe(line))}</p>" for line in lines if line)
    return f'<div class="tex2jax_ignore mathjax_ignore">{_table(rows)}{told}</div>'


def validation(result: Validation) -> str:
    best = result.ranked[0]
    keys = list(dict.fromkeys(check.name for one in result.ranked for check in one.checks))
    rows = [
        [
            one.name,
            f"{one.decision}: {one.summary}" if one.summary else one.decision,
            *(bounded(one.metrics[key], form(key)) for key in keys),
            terminal.size(one),
        ]
        for one in result.ranked
    ]
    lines = [*(f"{best.name}: {reason}" for reason in best.reasons), *terminal.remarks(result), *result.notes]
    return _shown([["judge", "decision", *(f"{named(key)} [95%]" for key in keys), ""], *rows], lines)


def estimate(result: Estimate) -> str:
    what, shape = terminal.measured(result)
    parts: list[tuple[str, Estimate | SliceEstimate]] = [
        ("all", result),
        *((f"{one.column}={one.name}", one) for one in result.slices),
    ]
    rows = [[name, bounded(one, shape), f"{one.n:,}", f"{one.items:,}"] for name, one in parts]
    basis = f"Basis: {result.basis}."
    if result.judge:
        basis += f" {result.judge} is {result.decision}."
    return _shown([["", f"{what} [95%]", "labels", "items"], *rows], [basis, *result.notes])


def inference(result: Inference) -> str:
    return _shown(*terminal.terms(result))
