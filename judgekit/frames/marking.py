"""Drawing a wave in a table's own file."""

from pathlib import Path
from typing import Unpack

import pandas as pd

from judgekit.errors import InputError
from judgekit.frames import columns
from judgekit.frames.loading import load
from judgekit.frames.options import SamplingOptions
from judgekit.frames.sampling import Draw, draw
from judgekit.messages import option
from judgekit.results import Result
from judgekit.tables import write_table
from judgekit.tables.amend import amend
from judgekit.tables.read import open_table

_COMPARING = {"jk_order": "Int64", "jk_question": "str"}


class Marked(Result, kw_only=True):
    """A wave that was drawn in a file."""

    TEXT = "waves:marked"
    JSON = "waves:marked_json"

    wave: Draw
    file: Path | None
    """None if nothing was drawn, and so nothing written."""


def mark(
    path: Path | tuple[Path, Path],
    *,
    out: Path | None,
    n: int | None,
    seed: int,
    width: float | None = None,
    **options: Unpack[SamplingOptions],
) -> Marked:
    """Draw a wave, and save its design, with an empty column for the labels if there is none."""
    human, judge = columns.as_list(options.get("human")), columns.as_list(options.get("judge"))
    source = None if isinstance(path, tuple) else open_table(path, [*human, *judge], options.get("encoding"))
    if out is None and source is None:
        raise InputError(f"A draw is marked in one table. Add {option('out', 'FILE')} for the joined one.")
    if out is None and source and "export" in source.found.frame.attrs:  # such a file is never written to
        out = source.path.with_name(f"{source.path.stem.lstrip('.')}.sample.csv")
    if out is not None and out.exists():
        raise InputError(
            f"{out} exists, and may hold labels. Name a new file; or to draw in that one: "
            f"judgekit sample {out}"
        )
    table = load(source.found.frame if source else path, options)
    if out is None and "spread" in table.attrs:
        way_out = f"Add {option('out', 'FILE')} to write it with a row for each."
        columns.refuse(table, f"a long table has no one row to mark for an item. {way_out}")
    done = draw(table, n=n, width=width, seed=seed, **options)
    if done.n:
        kinds = {"jk_wave": "Int64", "jk_stratum": "str", "jk_dev": "boolean", "jk_chance": "float"}
        design = done.frame.filter(items=[*kinds, "jk_drawn", "jk_weight", "jk_verdicts"])
        design = design.astype(kinds | {"jk_drawn": "Int64"})
        if done.compare:
            design = design.join(done.frame[[*_COMPARING]].astype(_COMPARING))
        design["jk_dev"] = design["jk_dev"].where(design["jk_wave"].notna())
        for name in reversed([name for name in done.human if name not in table]):
            design.insert(0, name, pd.Series(index=design.index, dtype="str"))
        if out is not None:
            write_table(table.assign(**design), out)
        elif source is not None:
            amend(source, design, [*human, *judge])
            out = source.path
    return Marked(wave=done, file=out if done.n else None)
