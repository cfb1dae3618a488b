"""A table's findings."""

import hashlib
import re
import shlex
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from judgekit.answers import spelling
from judgekit.answers.base import Label
from judgekit.answers.spelling import label_text
from judgekit.errors import InputError
from judgekit.frames import columns, roles, sets
from judgekit.frames.coding import code
from judgekit.frames.consensus import agreed
from judgekit.frames.estimation import estimate
from judgekit.frames.long import spread
from judgekit.frames.results import Validation
from judgekit.frames.validation import validate
from judgekit.measures.base import figures_of
from judgekit.report import status, terminal
from judgekit.report.findings import LISTED, NO_TEXT, Findings, Listing, StepFindings, path, policy_fact, tool
from judgekit.stats.imbalance import Mask
from judgekit.stats.sets import match
from judgekit.study.disagreements import Disagreement, Reading
from judgekit.study.metrics import Release
from judgekit.words import count, listed

Options = Mapping[str, Any]
"""The keyword arguments that `validate` was given."""

_CODING = ("human", "judge", "scale", "labels", "map", "merge", "exclude", "positive", "score")
_FIELDS = 40  # the most columns shown of a row
_WHY = re.compile(r"(notes?|comments?|reason(s|ing)?|rationale|explanation|justification|critique|feedback)$")
_DEVELOPMENT = "Without it, empty the label and jk_wave where jk_dev is true before you validate one."
_ALL_SEEN = "Once they are read, these labels cannot fairly test a revised judge: it needs new ones."


def gather(
    file: Path, frame: pd.DataFrame, result: Validation, options: Options, *, text: bool, spend: bool
) -> Findings:
    """`frame` is the file as it was loaded, and `result` its validation."""
    best = result.ranked[0]
    human, judge = (spread(frame, options.get(role)) for role in ("human", "judge"))
    found = roles.find(frame, human, judge, need_human=True, need_judge=False, score=options.get("score"))
    humans = listed([f'"{name}"' for name in found.humans])
    checked = StepFindings(
        file.name,
        best.decision,
        best.reasons,
        terminal.next_step(result),
        result.policy,
        result,
        best.name,
        labelled=f"The labels are those of the column{'s' * (len(found.humans) > 1)} {humans}; "
        "the table does not record who made them, or how.",
        tried=options.get("tried", 0),
    )
    checked.facts = [("Labels", humans), policy_fact(result.policy)]
    if file.is_file():  # a pipe cannot be read again
        with file.open("rb") as stream:
            checked.facts.append(("SHA-256", hashlib.file_digest(stream, "sha256").hexdigest()))

    # Weights are those of the whole sample, and cannot be taken back to an earlier wave.
    if "jk_wave" in frame.columns and "jk_weight" not in frame.columns and not options.get("weight"):
        waves = frame["jk_wave"].fillna(0)
        answered = sorted(set(waves[frame[found.humans].notna().any(axis=1)].astype(int)) - {0})

        def until(wave: int) -> Validation:
            earlier = frame.copy(deep=False)
            for name in (*found.humans, *frame.filter(["jk_wave", "jk_skip"])):
                earlier[name] = frame[name].mask(waves > wave, False if name == "jk_skip" else None)
            return validate(earlier, **{name: one for name, one in options.items() if name != "by"})

        checked.path = path(answered, best, until)

    left_out = [] if text else [NO_TEXT]
    if text and (result.scale == "acceptance" or best.name in map(str, found.judges)):
        checked.listing = _listing(frame, found, result, best.name, options, spend)
    elif text:
        left_out.append("No disagreements are listed for a score that is cut at a threshold.")
    flags = [
        part
        for name, given in options.items()
        for value in columns.as_list(given)
        for part in (f"--{name.replace('_', '-')}", str(value))
    ]
    flags += ["--report", "report.html"]
    flags += [flag for flag, given in (("--no-text", not text), ("--spend", spend)) if given]
    command = shlex.join(["judgekit", "validate", file.name, *flags])
    releases = _releases(frame, options)
    return Findings(False, "", [checked], releases, [], left_out, [("Made with", tool())], [command])


def _releases(frame: pd.DataFrame, options: Options) -> list[Release]:
    """The figure that `judgekit estimate` gives for the table, where one is defined without --of."""
    if options.get("score") or options.get("scale") in ("set", "acceptance"):
        return []
    try:
        found = estimate(frame, **{name: value for name, value in options.items() if name != "score"})
    except InputError:  # no label is the positive one
        return []
    name = "the mean grade" if found.of is None else f'the rate of "{found.of}"'
    figures = figures_of(name, found, found.basis)
    if found.decision != "admitted":
        reasons = [f"{found.judge} is {found.decision}: {'; '.join(found.reasons)}"]
        return [Release(name, "", found.decision or "inconclusive", reasons, from_labels=figures[0])]
    meaning = f"among all {count(found.items, 'item')}"
    return [Release(name, meaning, "admitted", [f"{found.judge} is admitted"], figures)]


def _listing(
    frame: pd.DataFrame, found: roles.Roles, result: Validation, name: str, options: Options, spend: bool
) -> Listing:
    """A table that marks no development rows has no unseen labels to protect, so all are open to view."""
    judge = next((one for one in found.judges if str(one) == name), None)
    if result.scale == "set":
        pairs = _Pairs.of_sets(frame[found.consensus or found.humans[0]], frame[judge])
    else:
        pairs = _Pairs.of_labels(frame, result, judge, options)
    marked = "jk_dev" in frame.columns and not spend
    open_ = pairs.compared & (columns.flags(frame, "jk_dev") if marked else True)
    differ = open_ & pairs.differ
    rows = [
        row for kind in (True, False) for row in np.flatnonzero(differ & (pairs.lenient == kind))[:LISTED]
    ]

    reasons, notes = _explaining(frame, found, name)
    ids = [*filter(None, [columns.first(frame, "item_id", "id")])]
    taken = {*found.humans, *found.judges, *found.scores, *notes, *reasons, *ids}
    taken |= {*columns.named(frame, "judge"), *columns.named(frame, "human")}
    fields = [one for one in frame.columns if one not in taken and not str(one).startswith("jk_")][:_FIELDS]

    def cells(row: int, names: list[str]) -> dict[str, str]:
        given = {str(one): frame[one].iloc[row] for one in names}
        return {key: label_text(cell) for key, cell in given.items() if pd.isna(cell) is not True}

    shown = [
        Disagreement(
            item_id=next(iter(cells(row, ids).values()), f"data row {row + 1:,}"),
            wave=int(np.nan_to_num(frame["jk_wave"].iloc[row])) if "jk_wave" in frame.columns else 0,
            judge=name,
            verdict=pairs.verdict(row),
            reason=" ".join(cells(row, reasons).values()),
            label=pairs.label(row),
            notes=list(cells(row, notes).values()),
            lenient=bool(pairs.lenient[row]),
            fields=cells(row, fields),
        )
        for row in map(int, rows)
    ]
    reading = Reading(shown, int(open_.sum()), int(pairs.compared.sum() - open_.sum()))
    note = _ALL_SEEN
    if reading.held_back:
        note = f"{status.unseen(reading)} {_DEVELOPMENT}"
    return Listing(shown, int(differ.sum()), reading.compared, note)


def _explaining(frame: pd.DataFrame, found: roles.Roles, judge: str) -> tuple[list[str], list[str]]:
    """The columns of the judge's reasons and of people's notes, such as judge_reason and human_note."""
    answers = {*found.humans, *found.judges}
    why = {
        one: spelling.key(one)
        for one in frame.columns
        if one not in answers and _WHY.search(spelling.key(one))
    }
    own = re.compile(rf"{re.escape(spelling.key(judge))} \w+$" + ("|judge" if len(found.judges) == 1 else ""))
    return [one for one in why if own.match(why[one])], [one for one in why if why[one].startswith("human")]


class _Pairs(NamedTuple):
    """Row by row, the label beside the verdict."""

    compared: Mask
    differ: Mask
    lenient: Mask
    label: Callable[[int], Label]
    verdict: Callable[[int], Label]

    @classmethod
    def of_labels(cls, frame: pd.DataFrame, result: Validation, judge: str | None, options: Options) -> Self:
        coding = {name: options[name] for name in _CODING if name in options}
        if generated := result.scale == "acceptance":
            frame = frame.drop(columns=[*columns.named(frame, "judge"), *filter(None, [judge])])
            coding |= {"scale": None, "judge": None, "positive": result.positive}
        coded, label, _ = agreed(code(frame, need_judge=False, **coding))
        verdict = np.full(len(label), coded.positive) if generated else coded.judges[judge or ""]
        if coded.scale == "nominal":
            lenient = verdict == coded.positive
        else:
            lenient = (verdict > label) & ~np.isin(verdict, coded.excluded)
        compared = (label >= 0) & (verdict >= 0) & ~np.isin(label, coded.excluded)
        names = coded.labels
        return cls(
            compared, label != verdict, lenient, lambda at: names[label[at]], lambda at: names[verdict[at]]
        )

    @classmethod
    def of_sets(cls, people: pd.Series, judge: pd.Series) -> Self:
        rows = np.flatnonzero(people.notna()).tolist()
        labels, verdicts = (
            dict(zip(rows, map(sets.elements, cells.iloc[rows]), strict=True)) for cells in (people, judge)
        )
        compared, differ = np.zeros((2, len(people)), bool)
        for at, label in labels.items():
            if label is not None and (verdict := verdicts[at]) is not None:
                compared[at], differ[at] = True, 2 * len(match(label, verdict)) < len(label) + len(verdict)
        never = np.zeros(len(people), bool)
        return cls(compared, differ, never, lambda at: labels[at] or [], lambda at: verdicts[at] or [])
