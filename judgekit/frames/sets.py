"""Extracted sets against people's. A cell is a list, a JSON list, or a text with one element a line."""

import ast
import json
import re
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from judgekit import limits
from judgekit.analysis.policy import Policy
from judgekit.answers import spelling
from judgekit.frames import columns, roles
from judgekit.frames.coding import MISSING, SKIP, Coded
from judgekit.frames.columns import Codes, Names, Table
from judgekit.frames.conclusion import conclude, gated
from judgekit.frames.design import Labelled, interval
from judgekit.frames.loading import load
from judgekit.frames.results import JudgeResult
from judgekit.gate import checks
from judgekit.gate.decision import UNDEFINED, Check
from judgekit.stats import spending
from judgekit.stats.engine import TAIL, Bounds, Index, Values
from judgekit.stats.sets import match

_BULLET = re.compile(r"^\s*(?:[-*•]|\d{1,3}[.)])\s+")
_TOO_DEEP = re.compile(rf"(?:\s*+\[){{{limits.JSON_DEPTH + 1}}}")
_NOTHING = frozenset({"none", "(none)", "nothing"})


def elements(cell: object) -> list[str] | None:
    """A cell's elements. None where there is no answer; `[]` or the word "none" is the empty set."""
    if isinstance(cell, str) and cell.lstrip().startswith("[") and cell.rstrip().endswith("]"):
        for parse in (json.loads, ast.literal_eval):  # pandas saves a list in Python's spelling
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                cell = parse(cell.strip())
                break
    if isinstance(cell, list | tuple | set | frozenset | np.ndarray):
        return [text for one in cell if one is not None and (text := str(one).strip())]
    if pd.isna(cell) or (word := spelling.key(cell)) in spelling.SKIPS or not word:
        return None
    if word in _NOTHING:
        return []
    return [text for line in str(cell).splitlines() if (text := _BULLET.sub("", line).strip())]


def code_sets(table: Table, human: Names, judge: Names, need_human: bool = True) -> Coded:
    """The table coded by whether each cell has an answer, which is all that a design needs."""
    frame = load(table, human, judge)
    found = roles.find(frame, human, judge, need_human, need_judge=True)
    humans = [found.consensus] if found.consensus else found.humans
    if len(humans) > 1:
        columns.refuse(
            frame, "sets are held against one column of people's lists. Name the agreed one with --human."
        )

    def answered(name: str, skip: int) -> Codes:
        cells, distinct = columns.factorize(frame[name])
        words = [spelling.key(cell) for cell in distinct]
        codes = [skip if word in spelling.SKIPS else 0 if word else MISSING for word in words]
        return np.array([*codes, MISSING], np.int32)[cells]

    return Coded(
        frame=frame,
        scale="nominal",
        labels=("listed",),
        values=np.zeros(1),
        positive=None,
        excluded=(),
        raters={name: answered(name, SKIP) for name in humans},
        consensus=None,
        judges={name: answered(name, MISSING) for name in found.judges},
        scores=(),
        notes=tuple(found.notes),
    )


def assess_sets(whole: Labelled, judge: str, policy: Policy, tried: int) -> JudgeResult:
    """Precision, recall and F1 over all elements, with the item as the unit that was sampled."""
    sample, levels = whole.reached(), spending.levels(whole.looks(None, policy), tried)
    given = sample.verdict(judge) >= 0
    paired = given & (sample.label >= 0)
    matched, people, listed = _counts(sample, judge, np.flatnonzero(paired | (given & sample.unsettled)))
    if not (n := int(paired.sum())):
        undefined = dict.fromkeys(("f1", "precision", "recall"), UNDEFINED)
        why = "no item has both a verdict and a label"
        return conclude(whole, judge, policy, 0, undefined, [], [why], lambda: True)

    def share(part: Labelled, top: Values, bottom: Values) -> Bounds:
        bottom = bottom * (part.label >= 0)
        # An item of typical size could be wholly right or wholly wrong, though none was seen to be.
        size = float(bottom @ bottom / (bottom.sum() or 1))
        return part.ratio(
            judge, top, bottom, limits=(0, 1), possible=[(0, size), (size, size)], tails=(TAIL, *levels)
        )

    def check(part: Labelled, bottom: Values) -> Check:
        return checks.f1(gated(share(part, 2 * matched, bottom), levels, policy.min_f1), policy.min_f1)

    def survives_skips() -> bool:
        skipped = sample.unsettled
        at_worst = replace(sample, label=np.where(skipped, 0, sample.label))
        return (
            check(at_worst, listed + np.where(skipped & given, people[paired].mean(), people)).outcome
            == "passed"
        )

    made = check(sample, people + listed)
    metrics = {
        "f1": made.interval,
        "precision": interval(share(sample, matched, listed)),
        "recall": interval(share(sample, matched, people)),
    }
    again = partial(assess_sets, judge=judge, policy=policy, tried=tried)
    return conclude(whole, judge, policy, n, metrics, [made], [], survives_skips, again)


def _counts(sample: Labelled, judge: str, rows: Index) -> Values:
    """For these rows: the elements matched, those listed by people, and those listed by the judge."""
    frame, places = sample.coded.frame, sample.own(np.arange(len(sample.coded.frame)))[rows]
    counts = np.zeros((3, len(sample.label)))
    cells = (frame[name].iloc[places] for name in (*sample.coded.raters, judge))
    for row, place, *pair in zip(rows, places, *cells, strict=True):
        if any(isinstance(cell, str) and _TOO_DEEP.match(cell) for cell in pair):
            columns.refuse(
                frame,
                f"data row {place + 1:,} nests deeper than the limit of {limits.JSON_DEPTH} levels. "
                "Write a set as one flat list.",
            )
        people, listed = (elements(cell) or [] for cell in pair)
        if max(len(people), len(listed)) > limits.SET_ELEMENTS:
            columns.refuse(
                frame,
                f"data row {place + 1:,} has a set past the limit of {limits.SET_ELEMENTS:,} elements. "
                "Split the item.",
            )
        counts[:, row] = len(match(people, listed)), len(people), len(listed)
    return counts
