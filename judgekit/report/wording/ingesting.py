"""What `ingest` assumed about a table."""

from judgekit.messages import option


def row_identity(table: str, id: str, group: str) -> str:
    known_by = f'the column "{id}"' if id else f"their text (name a column with {option('id')})"
    clusters = f', and clustered by "{group}"' if group else ""
    return f"{table}: rows are known by {known_by}{clusters}."


replaces = "{table} replaces the rows of {other}, which is no longer there."
copies = "{table}: {rows:,} rows repeat an earlier row, id and all, and count once."
shared_ids = (
    "{table}: {rows:,} rows are known by the same id or text as an earlier row, and are clustered with it."
)
gone = "{table} is no longer there, and its rows stay in the study. To take them out, add {--forget}."
labels_left = (
    "{step}: {items:,} drawn items have left the pool, so their labels do not count. They are kept, and "
    "count again once rows with the same ids are ingested."
)
