"""The largest input that judgekit takes. Anything past a limit is refused at once, with its name."""

from pathlib import Path

from judgekit.errors import InputError

TABLE_BYTES = 2 * 2**30
"""A table, sheet of labels or export, and the contents of a Parquet file once unpacked."""
WORKBOOK_BYTES = 512 * 2**20
"""The contents of an xlsx file once unpacked."""
TABLE_COLUMNS = 16_384
"""Columns of a table, as in Excel."""
TABLE_CELLS = 500_000_000
"""Rows times columns, empty cells included; an eighth of this in xlsx and in a widened table."""
JSON_DEPTH = 64
"""Levels of objects in a table's row, of a workbook's tightly packed XML, and of judgekit.toml."""
CLASSES = 1_000
"""Distinct labels on a nominal scale."""
STRATA = 10_000
"""Strata that a wave is drawn from."""
SLICES = 200
"""Distinct values of a column that results are sliced by, or that a study is stratified by."""
CRITERIA = 100
"""Criteria of one rubric."""
COMPARED = 50
"""Classes of one column in a comparison or a regression."""
ARENA = 300
"""Systems in one arena."""
SET_ELEMENTS = 2_000
"""Elements of one extracted set."""
LOG_BYTES = 2**30
"""An agent's log, and each session of a compressed one once unpacked."""
LOG_EXPANSION = 500
"""Times its own size that a compressed log may unpack to, beyond the first 32 MiB."""
SETTINGS_BYTES = 4 * 2**20
"""judgekit.toml, and each codebook."""
STUDY_FILE_BYTES = 2**30
"""Each file of labels, each file under samples/, the ledger, and the stress results."""


def study_file(path: Path) -> bytes:
    """Read one of a study's committed files, within the size limit, since it may come from anyone."""
    if path.stat().st_size > STUDY_FILE_BYTES:
        raise InputError(
            f"{path}: past the limit of {STUDY_FILE_BYTES >> 30} GiB for a study's file. Restore it from git."
        )
    return path.read_bytes()
