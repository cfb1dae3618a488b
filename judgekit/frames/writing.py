"""A Sample's design as `jk_` columns, which survive whatever pandas does to a frame."""

import json
from collections.abc import Mapping
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from judgekit.analysis.design import Categories
from judgekit.analysis.sample import Sample
from judgekit.answers import spelling
from judgekit.answers.base import SKIP
from judgekit.frames.reading import OPTIONS


def design_columns(sample: Sample, judge: str) -> dict[str, Any]:
    """Return the columns from which `reading.read` makes this sample again, with the one judge.

    The frame's labels are to be in `human`, and its verdicts in `judge`.
    """
    design, answer, drawn = sample.design, sample.answer, sample.wave > 0
    made: dict[str, Any] = {
        "jk_wave": np.where(drawn, sample.wave, np.nan),
        "jk_dev": design.dev,
        "jk_skip": sample.label == SKIP,
        "jk_stratum": design.drawn_from and _cells(design.drawn_from),
        "jk_weight": None if design.weight is None else np.where(drawn, design.weight, np.nan),
        "jk_group": None if design.group is None else np.where(design.group >= 0, design.group, np.nan),
    }
    options: dict[str, Any] = {"human": "human", "judge": "judge", "scale": answer.SCALE}
    if not answer.raters_write:
        options |= {"labels": answer.classes, "positive": answer.positive or None, "exclude": answer.exclude}
    options |= {"policy": msgspec.structs.asdict(sample.policy), "tried": sample.tried - 1}
    if design.group is not None:
        options["group"] = "jk_group"
    # These are copies, since a merge may rename or replace the user's own columns.
    copied = {"strata": design.strata, "signal": _unnamed(sample.signals)}
    if sample.policy.max_slice_bias is not None and not answer.raters_write:
        copied["by"] = sample.slices
    for option, columns in copied.items():
        options[option] = [f"jk_{option}_{name}" for name in columns]
        made |= dict(zip(options[option], map(_cells, columns.values()), strict=True))
    made |= {f"jk_other_{name}": _cells(one) for name, one in _unnamed(sample.other_judges(judge)).items()}
    recorded = json.dumps(
        {name: value for name, value in options.items() if value is not None}, ensure_ascii=False
    )
    made[OPTIONS] = _cells(Categories(np.zeros(len(drawn), np.int8), [recorded]))
    return {name: cells for name, cells in made.items() if cells is not None}


def _cells(column: Categories) -> pd.Categorical:
    return pd.Categorical.from_codes(column.codes, pd.Index(column.names))


def _unnamed(signals: Mapping[str, Categories]) -> dict[str, Categories]:
    """Number the signals, and their words, so that nobody takes unvalidated verdicts for results."""
    found = {}
    for number, (codes, names) in enumerate(signals.values(), 1):
        if not spelling.numeric(filter(None, map(spelling.key, names))):
            names = [name and f"class {code}" for code, name in enumerate(names, 1)]
        found[str(number)] = Categories(codes, names)
    return found
