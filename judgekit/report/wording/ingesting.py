"""What `ingest` assumed about a table."""

from judgekit.messages import option


def row_identity(table: str, id: str, group: str) -> str:
    known_by = f'the column "{id}"' if id else f"their text (name a column with {option('id')})"
    clusters = f', and clustered by "{group}"' if group else ""
    return f"{table}: rows are known by {known_by}{clusters}."
