"""How results show themselves in a notebook."""

from html import escape

from judgekit.analysis.results import Arena, Estimate, Inference, Ranking, Validation
from judgekit.report import arena, systems, terminal
from judgekit.report.terminal import bounded
from judgekit.report.wording.checks import form, named
from judgekit.report.wording.notes import columns_used
from judgekit.words import safe


def shown(rows: list[list[str]], lines: list[str]) -> str:
    """Show a table and lines. The classes keep Jupyter's MathJax off users' dollar signs."""

    def row(cells: list[str], tag: str) -> str:
        return (
            "<tr>"
            + "".join(f'<{tag} style="text-align:left">{escape(safe(one))}</{tag}>' for one in cells)
            + "</tr>"
        )

    table = f"<thead>{row(rows[0], 'th')}</thead><tbody>{''.join(row(one, 'td') for one in rows[1:])}</tbody>"
    told = "".join(f"<p>{escape(safe(line))}</p>" for line in lines if line)
    return f'<div class="tex2jax_ignore mathjax_ignore"><table>{table}</table>{told}</div>'


def validation(result: Validation) -> str:
    best = result.ranked[0]
    keys = list(dict.fromkeys(check.name for one in result.ranked for check in one.checks))
    rows = [
        [
            one.name,
            terminal.decided(one),
            *(bounded(one.metrics[key], form(key)) for key in keys),
            terminal.size(one),
        ]
        for one in result.ranked
    ]
    lines = [*(f"{best.name}: {reason}" for reason in best.reasons), *terminal.remarks(result)]
    lines += [columns_used(result.columns), *result.notes]
    return shown([["judge", "decision", *(f"{named(key)} [95%]" for key in keys), ""], *rows], lines)


def estimate(result: Estimate) -> str:
    return shown(
        terminal.estimates(result), [terminal.basis(result), columns_used(result.columns), *result.notes]
    )


def inference(result: Inference) -> str:
    return shown(*terminal.terms(result))


def matches(result: Arena) -> str:
    lines = [*arena.remarks(result), *result.notes]
    return shown(arena.table(result), [systems.headline(result)]) + shown(systems.differences(result), lines)


def ranking(result: Ranking) -> str:
    lines = [*systems.remarks(result), *result.notes]
    return shown(systems.table(result), [systems.headline(result)]) + shown(
        systems.differences(result), lines
    )
