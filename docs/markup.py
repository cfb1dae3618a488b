"""Pieces of Markdown that the generated references share."""


def table(header, rows):
    lines = [" | ".join(cell.replace("|", r"\|") for cell in row) for row in [header, *rows]]
    first, *rest = (f"| {line} |" for line in lines)
    return "\n".join([first, "|---" * len(header) + "|", *rest])


def one_line(text):
    return " ".join(text.split())
