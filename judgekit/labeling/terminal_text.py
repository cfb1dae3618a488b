"""A field in the terminal. Users' text is only ever printed as text, never as markup or escape codes."""

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from judgekit.judging.evidence import EvidenceNote, ShownAction, laid_out
from judgekit.labeling import markdown
from judgekit.labeling.markdown import Block, Code, MarkdownTable, Span
from judgekit.labeling.task import detail_lines
from judgekit.words import safe

_STYLES = {"strong": "bold", "em": "italic", "code": "cyan", "added": "green", "removed": "red", "": ""}
_NARROWEST_COLUMN = 8


def field(text: str, width: int, cuts_keep_marks: bool = False) -> RenderableType:
    """Lay out a field for this many columns: as an agent's actions, or as Markdown."""
    text = safe(text, lines=True)
    if not text.strip():
        return Text("(empty)", "dim")
    if parts := laid_out(text):
        return Group(*(_action(part, cuts_keep_marks) for part in parts))
    return Group(*(_block(block, width) for block in markdown.blocks(text)))


def _block(block: Block, width: int) -> RenderableType:
    if isinstance(block, Code):
        language = [Text(block.language, "dim")] if block.language else []
        return Text("\n").join([*language, Text(block.text, "cyan")])
    if isinstance(block, MarkdownTable):
        return _table(block, width)
    line = Text(block.marker) + _spans(block.spans)
    line.stylize("bold underline" if block.heading else "")
    return line


def _table(grid: MarkdownTable, width: int) -> RenderableType:
    header, *rows = [[_spans(cell) for cell in row] for row in grid.rows]
    if len(grid.alignments) * _NARROWEST_COLUMN > width:  # rich would drop the cells that find no room
        return Group(*(Text(" │ ").join(row) for row in (header, *rows)))
    table = Table(box=box.SQUARE, border_style="dim")
    for at, side in enumerate(grid.alignments):
        table.add_column(header[at] if at < len(header) else "", justify=side, overflow="fold")
    for row in rows:
        table.add_row(*row)
    return table


def _spans(spans: list[Span]) -> Text:
    return Text.assemble(*((text, " ".join(_STYLES[style] for style in styles)) for text, styles in spans))


def _action(part: ShownAction | EvidenceNote, cuts_keep_marks: bool) -> Text:
    if isinstance(part, EvidenceNote):
        return Text(f"({part.text})", "dim")
    is_bad = part.outcome.startswith(("failed", "not_run"))
    head = Text.assemble(
        (f"{part.id} {part.tool} ", "dim"),
        (part.target.replace("\n", "\n  > "), "bold cyan"),
        (f"  [{part.outcome}]", "bold red" if is_bad else "dim"),
    )
    lines = [("  : ", line, change) for line, change in detail_lines(part, cuts_keep_marks)]
    lines += [("  │ ", line, "") for line in part.output.split("\n") if part.output]
    shown = [Text.assemble((mark, "dim"), (line, _STYLES[change])) for mark, line, change in lines]
    return Text("\n").join([head, *shown])
