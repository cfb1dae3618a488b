"""Parquet files, through Arrow."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from judgekit.errors import InputError
from judgekit.tables import grid

_UNPACKED = "unpacked, the table"


def read(data: bytes) -> grid.ParsedTable:
    """Return the table, with a column for each field of a structure. Its size is checked before unpacking."""
    try:
        file = pq.ParquetFile(pa.BufferReader(data))
        about = file.metadata
        grid.check_size(about.num_rows, about.num_columns)
        stated = sum(about.row_group(at).total_byte_size for at in range(about.num_row_groups))
        grid.check_bytes(stated, _UNPACKED)
        grid.check_bytes(_text_bytes(data, file.schema), _UNPACKED)
        batches, size = [], 0
        # Text inside lists and structures can also stand for far more than its stated size.
        for batch in file.iter_batches(4096):
            batches.append(batch)
            size += batch.nbytes
            grid.check_bytes(size, _UNPACKED)
        frame = pa.Table.from_batches(batches, file.schema_arrow).flatten().to_pandas(ignore_metadata=True)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"the Parquet file is damaged ({error}). Export it again.") from None
    return grid.ParsedTable(frame)


def _text_bytes(data: bytes, columns: pq.ParquetSchema) -> int:
    """Return the size that dictionary-encoded text would have once decoded, without decoding it."""
    names = [each.name for each in columns if each.physical_type == "BYTE_ARRAY" and each.path == each.name]
    size = 0
    for batch in pq.ParquetFile(pa.BufferReader(data), read_dictionary=names).iter_batches(columns=names):
        for column in (each for each in batch.columns if pa.types.is_dictionary(each.type)):
            lengths = pc.binary_length(column.dictionary).take(column.indices)
            size += pc.sum(lengths, min_count=0).as_py()
    return size


def amend(data: bytes, added: pd.DataFrame, path: Path) -> None:
    """Write the table with these columns added or replaced. The others keep their Arrow types."""
    table = pq.read_table(pa.BufferReader(data))
    table = table.drop_columns([name for name in added if name in table.column_names])
    for name in added:
        table = table.append_column(name, pa.array(added[name]))
    pq.write_table(table, path)
