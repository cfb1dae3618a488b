"""A study's design and options as `jk_` columns, which survive whatever pandas does to a frame."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, cast

import msgspec
import numpy as np
import pandas as pd

from judgekit.analysis.design import Categories
from judgekit.analysis.policy import Policy
from judgekit.analysis.sample import Sample
from judgekit.answers import spelling
from judgekit.answers.base import MISSING, SKIP, AnswerType
from judgekit.frames import clusters, coding, columns, roles
from judgekit.frames.columns import refuse
from judgekit.frames.options import TableOptions
from judgekit.stats.engine import Codes

OPTIONS = "jk_options"
"""The column in which a frame carries its own options, as JSON."""
_TIED = "jk_tied_"  # and a number: the places in `Recorded.labels` of the labels that raters are tied on


class Recorded(msgspec.Struct, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """What that column holds: the table options that the study settles, and where the frame is from."""

    origin: str
    """Differs between the samples of two steps or studies."""
    own: list[str] = []
    """The `judge…` columns that came with the frame."""
    scale: str
    labels: list[str] = []
    positive: str = ""
    exclude: list[str] = []
    policy: Policy
    tried: int
    group: str = ""
    assumed: str = ""
    """The column that the study took for clusters by its name."""
    strata: list[str] = []
    signal: list[str] = []
    by: list[str] = []
    loosened: str = ""
    """What the study says of a policy that was loosened after labels were seen."""


def with_design(
    frame: pd.DataFrame, sample: Sample, judge: str, origin: str, loosened: str = ""
) -> pd.DataFrame:
    """Add the columns from which `reading.read` makes this sample again, with the one judge.

    The frame's labels are in `human`, and its verdicts in `judge`.
    """
    design, answer, drawn, labelled = sample.design, sample.answer, sample.wave > 0, sample.label >= 0
    made: dict[str, Any] = {
        "jk_wave": np.where(drawn, sample.wave, np.nan),
        "jk_dev": design.dev,
        "jk_skip": sample.label == SKIP,
        "jk_stratum": design.drawn_from and _cells(design.drawn_from),
        "jk_weight": None if design.weight is None else np.where(drawn, design.weight, np.nan),
        "jk_group": None if design.group is None else np.where(design.group >= 0, design.group, np.nan),
    }
    for at, codes in enumerate(() if sample.tied is None else sample.tied.T, 1):
        made[f"{_TIED}{at}"] = np.where(codes >= 0, codes, np.nan)
    if sample.free.any():
        made["jk_share"] = np.where(labelled, replace(sample, signals={}).weights(judge), np.nan)
    if spelling.PLACEHOLDERS.intersection(map(spelling.key, answer.names)):
        made["jk_labelled"] = labelled
    # These are copies, since a merge may rename or replace the user's own columns.
    copied = {"strata": design.strata, "signal": _unnamed(sample.signals)}
    if sample.policy.max_slice_bias is not None and not answer.raters_write:
        copied["by"] = sample.slices
    settled: dict[str, Any] = {}
    for option, found in copied.items():
        settled[option] = [f"jk_{option}_{name}" for name in found]
        made |= dict(zip(settled[option], map(_cells, found.values()), strict=True))
    made |= {f"jk_other_{name}": _cells(one) for name, one in _unnamed(sample.other_judges(judge)).items()}
    if not answer.raters_write:
        settled |= {"labels": answer.classes, "positive": answer.positive, "exclude": answer.exclude}
    recorded = Recorded(
        origin=origin,
        loosened=loosened,
        own=columns.named(frame, "judge"),
        scale=answer.SCALE,
        policy=sample.policy,
        tried=sample.tried - 1,
        group=clusters.NONE if design.group is None else "jk_group",
        assumed=design.grouped_by[0] if design.group_assumed and design.grouped_by else "",
        **settled,
    )
    made[OPTIONS] = _cells(
        Categories(np.zeros(len(drawn), np.int8), [msgspec.json.encode(recorded).decode()])
    )
    return frame.assign(**{name: cells for name, cells in made.items() if cells is not None})


def options(
    frame: pd.DataFrame, given: Mapping[str, Any], added_judges: bool, studied: Sequence[str] = ()
) -> TableOptions:
    """Add the options that the frame carries. The caller's win, but its slices join those that decide."""
    recorded = _read(frame)
    if recorded is None:
        return cast(TableOptions, given)
    found = {name: value for name, value in msgspec.structs.asdict(recorded).items() if value}
    found |= {"human": "human", "judge": "judge"} | _relabelled(recorded, given)
    added = [name for name in columns.named(frame, "judge") if name not in recorded.own]
    if added_judges and added and "judge" in frame:
        found["judge"] = roles.find(frame[["judge", *added]], None, None, False, True).judges
    if assumed_group(frame, [*studied, *columns.as_list(given.get("by"))]):
        del found["group"]
    further = [name for name in columns.as_list(given.get("by")) if f"jk_by_{name}" not in recorded.by]
    return cast(TableOptions, found | dict(given) | {"by": [*recorded.by, *further]})


def assumed_group(frame: pd.DataFrame, studied: Sequence[str]) -> list[str]:
    """List both names of the column that a study took for clusters, if it is among those `studied`."""
    recorded = _read(frame)
    names = [recorded.assumed, "group"] if recorded and recorded.assumed else []
    return names if {*map(spelling.key, names)} & {*map(spelling.key, studied)} else []


def ties(frame: pd.DataFrame, answer: AnswerType, label: Codes) -> tuple[Codes, Codes | None]:
    """Return the labels and the tied labels of a study's frame. A tie that has since been settled is none."""
    names = [str(name) for name in frame if str(name).startswith(_TIED)]
    recorded = _read(frame) if names else None
    if recorded is None:
        return label, None
    codes = np.append(answer.encode(recorded.labels), MISSING)
    tied = codes[frame[sorted(names)].astype(float).fillna(-1).to_numpy(int)]
    # Of two middle grades, the frame shows the first.
    tied[(label != MISSING) & ~((label == tied[:, 0]) & answer.scale.ordered)] = MISSING
    return np.where(tied[:, 0] >= 0, tied[:, 0], label), tied


def check_labels(frame: pd.DataFrame, label: Codes) -> None:
    """Refuse a frame whose labels, such as n/a, were read as empty cells."""
    if "jk_labelled" in frame and (columns.flags(frame, "jk_labelled") & (label == MISSING)).any():
        refuse(
            frame,
            'rows marked "jk_labelled" have lost their label: pandas reads n/a and None as empty. '
            "Give judgekit the file's path, or read it with keep_default_na=False.",
        )


def _read(frame: pd.DataFrame) -> Recorded | None:
    if OPTIONS not in frame and any(str(name).startswith(OPTIONS) for name in frame):
        refuse(
            frame,
            'a merge has renamed its "jk_" columns. Keep those of the step that is to be measured: '
            'merge with suffixes=("", "_other").',
        )
    texts = [str(one) for one in columns.factorize(frame[OPTIONS]).names if one] if OPTIONS in frame else []
    if len(texts) > 1:
        refuse(
            frame, f'its rows are from different steps or studies: "{OPTIONS}" differs. Take one at a time.'
        )
    try:
        return msgspec.json.decode(texts[0], type=Recorded) if texts else None
    except msgspec.DecodeError as error:
        refuse(frame, f'column "{OPTIONS}" is damaged ({error}). Take the frame from `verdicts` again.')


def _relabelled(recorded: Recorded, given: Mapping[str, Any]) -> dict[str, Any]:
    """Return the recorded labels as the caller's `map` and `merge` name them."""

    def renamed(labels: Sequence[str]) -> list[str]:
        return coding.renamed(coding.renamed(labels, given.get("map"), "map"), given.get("merge"), "merge")

    counted = renamed([one for one in recorded.labels if one not in recorded.exclude])
    return {
        "labels": coding.renamed(recorded.labels, given.get("map"), "map") or None,
        "positive": next(iter(renamed([recorded.positive])), None),
        "exclude": [one for one in renamed(recorded.exclude) if one not in counted],
    }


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
