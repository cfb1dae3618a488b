"""Reading and writing a user's table, as CSV, TSV, xlsx, JSON, JSON Lines or Parquet."""

from judgekit.tables.read import read_table
from judgekit.tables.write import write_table

__all__ = ["read_table", "write_table"]
