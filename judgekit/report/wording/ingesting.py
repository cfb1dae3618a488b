"""What `ingest` assumed about a table."""

from judgekit.messages import option


def row_identity(table: str, id: str, group: str) -> str:
    known_by = f'the column "{id}"' if id else f"their text (name a column with {option('id')})"
    clusters = f', and clustered by "{group}"' if group else ""
    return f"{table}: rows are known by {known_by}{clusters}."


def regrouped(table: str, group: str, was: str) -> str:
    now = f'clustered by "{group}"' if group != was else "clustered where they share an id or a text"
    if was and not group:
        now = f'no longer clustered by "{was}"'
    return f"{table}: its rows are now {now}, so the intervals change. Verdicts and labels stay."


none_gone = "Every table's file is still there. To take a table out, first delete its file or move it away."
taken_out = "{table} is no longer there, and its rows have been taken out."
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
