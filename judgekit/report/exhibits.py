"""The plots and tables of a report, as data. The page and the files for a paper show the same ones."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from math import inf
from typing import NamedTuple

from judgekit.analysis.decision import Check, Interval
from judgekit.analysis.results import Confusion, JudgeResult, Score, Validation
from judgekit.judging.stress.results import TOLERATED, JudgeStress
from judgekit.measures.base import Figure
from judgekit.report import stress
from judgekit.report.findings import Findings, StepFindings, gated, limit
from judgekit.report.study import figure
from judgekit.report.terminal import bounded, decided, further_figures, slices
from judgekit.report.wording.checks import form, named
from judgekit.study.metrics import MetricResult
from judgekit.words import count

_ROWS = 60  # the most rows of a plot; the table beside it has them all
_CLASSES = 12  # the most labels of a confusion plot
_AXES = {
    "kappa": ("Agreement with people", "κ, agreement beyond chance"),
    "bias": ("Directional bias", "bias, judge minus people"),
    "f1": ("Overlap with people's lists", "F1"),
    "accepted": ("Accepted by people", "share accepted"),
}


class Row(NamedTuple):
    name: str
    interval: Interval
    outcome: str = ""
    """`passed`, `failed` or `open`; empty for a figure that is held against no limit."""
    allowed: tuple[float, float] | None = None
    at: int = 0
    """On a path, the labels so far."""


@dataclass(frozen=True)
class ReportElement:
    title: str
    caption: str


@dataclass(frozen=True)
class Intervals(ReportElement):
    axis: str
    rows: list[Row]
    form: str = ".2f"
    path: bool = False


@dataclass(frozen=True)
class Matrix(ReportElement):
    table: Confusion


@dataclass(frozen=True)
class Grid(ReportElement):
    header: list[str]
    rows: list[list[str]]
    figures: Sequence[int] = ()
    """The columns that hold numbers."""


class Section(NamedTuple):
    title: str
    exhibits: list[ReportElement]
    key: str = ""
    """For the names of files: it stays when the judge or the decision changes."""


def results(findings: Findings) -> list[Section]:
    """Make a section of each metric that has several figures. A withheld one has none."""
    return [
        Section(each.name, [*_released(each)], each.name)
        for each in findings.outcomes
        if len(each.figures) > 1
    ]


def checks(findings: Findings) -> list[Section]:
    sections = [
        Section("Against the policy", [*_against_policy(findings), *filter(None, [judges(findings)])])
    ]
    sections += [
        Section(_title(findings, step), [*_step(step)], step.name if findings.by_step else "")
        for step in findings.steps
    ]
    return [each for each in sections if each.exhibits]


def _title(findings: Findings, step: StepFindings) -> str:
    judge = step.judges[0].name if step.judges else ""
    judge += ", the best judge" if len(step.judges) > 1 else ""
    return " · ".join(filter(None, [step.name, judge])) if findings.by_step else judge


def _judges(findings: Findings) -> Iterator[tuple[str, JudgeResult]]:
    for step in findings.steps:
        for one in step.judges:
            in_study = f"{step.name} · {one.name}" if len(step.judges) > 1 else step.name
            yield in_study if findings.by_step else one.name, one


def _row(name: str, check: Check, at: int = 0) -> Row:
    return Row(
        name, check.interval, check.outcome, (check.least, inf if check.most is None else check.most), at
    )


def _plot(title: str, caption: str, axis: str, rows: list[Row], shape: str, path: bool = False) -> Intervals:
    caption += " Bars are 95% intervals."
    if len(rows) > _ROWS:
        caption += f" The first {_ROWS} of {len(rows):,} are drawn."
    return Intervals(title, caption.strip(), axis, rows[:_ROWS], shape, path)


def _against_policy(findings: Findings) -> Iterator[ReportElement]:
    found = [(name, gated(one)) for name, one in _judges(findings)]
    if len(found) > 1 and all(name.startswith("judge_") for name, _ in found):
        found = [(name.removeprefix("judge_"), own) for name, own in found]
    for metric, (title, axis) in _AXES.items():
        if rows := [_row(name, own[metric]) for name, own in found if metric in own]:
            limits = {limit(own[metric]) for _, own in found if metric in own}
            caption = f"To pass, a whole bar must lie in the shaded range: {' or '.join(sorted(limits))}."
            yield _plot(title, caption, axis, rows, form(metric))


def judges(findings: Findings) -> Grid | None:
    found = list(_judges(findings))
    keys = [key for key in _AXES if any(key in one.metrics for _, one in found)]
    rows = [
        [
            name,
            f"{one.n:,}",
            *(bounded(one.metrics[key], form(key)) if key in one.metrics else "" for key in keys),
            decided(one),
        ]
        for name, one in found
    ]
    rows += [
        [step.name, "0", *[""] * len(keys), step.decision.status]
        for step in findings.steps
        if not step.judges
    ]
    subject = "criterion" if findings.of_rubric else "judge"
    header = ["step" if findings.of_study else subject, "n", *map(named, keys), "decision"]
    caption = "With 95% intervals. n counts the labelled items that agreement is figured on."
    caption += "".join(f" {step.name} was {step.served}." for step in findings.steps if step.served)
    return Grid("Judges", caption, header, rows, range(1, len(keys) + 2)) if rows else None


def metrics(findings: Findings) -> Grid:
    rows = []
    for each in findings.outcomes:
        one = each.figures[0] if each.figures else each.from_labels
        if one:
            cells = [figure(one), f"{one.n:,}", one.basis]
        else:
            cells = ["", "", "figured from the logs" if each.released else ""]
        rows.append([each.name, "released" if each.released else "withheld", *cells])
    caption = "With 95% intervals. A withheld metric has at most a figure from the labels alone."
    return Grid("Metrics", caption, ["metric", "status", "value", "n", "basis"], rows, (2, 3))


def _step(step: StepFindings) -> Iterator[ReportElement]:
    if step.result is not None:
        lead = step.judges[0]
        if lead.confusion and len(lead.confusion.labels) <= _CLASSES:
            caption = (
                "The labelled items, and under each count its share of the pool by the design's weights."
            )
            yield Matrix("Labels against verdicts", caption, lead.confusion)
        yield from _beside(lead, step.result.positive)
        for metric in _AXES:
            looks = [(wave, one.labels, gated(one).get(metric)) for wave, one in step.path]
            if rows := [_row(f"wave {wave}", check, labels) for wave, labels, check in looks if check]:
                caption = "Recomputed from today's labels and verdicts, as if no later wave had been drawn."
                yield _plot(f"{_AXES[metric][0]}, by wave", caption, named(metric), rows, form(metric), True)
        yield from _slices(step, lead)
        for score in step.result.scores:
            yield from _score(score, step.result)
    for result in step.stress:
        yield from _stress(result)


def _beside(judge: JudgeResult, positive: str | None) -> Iterator[ReportElement]:
    rows = further_figures(judge)
    rows += [[f'bias in "{label}"', bounded(one, "+.2f")] for label, one in judge.class_bias.items()]
    if rows:
        caption = "With 95% intervals." + (f' The positive label is "{positive}".' if positive else "")
        yield Grid("Further figures", caption, ["figure", "value"], rows, [1])


def _slices(step: StepFindings, judge: JudgeResult) -> Iterator[ReportElement]:
    deciding = step.policy.max_slice_bias
    most = step.policy.max_bias if deciding is None else deciding
    outcomes = {check.of: check.outcome for check in judge.checks}
    for column, own in groupby(judge.slices, lambda one: one.column):
        found = list(own)
        rows = [
            Row(
                f"{one.name} ({one.n:,})",
                one.bias,
                "failed" if one.fault else outcomes.get(f"{column}={one.name}", ""),
                (-most, most),
            )
            for one in found
            if one.n
        ]
        caption = "Each slice with its number of labels."
        if unlabelled := len(found) - len(rows):
            caption += f" {count(unlabelled, 'slice')} without labels left out."
        if deciding is None:
            caption += " Slices do not decide under this policy."
        if rows and len(found) > 1:
            yield _plot(f"Judge against people, by {column}", caption, _AXES["bias"][1], rows, "+.2f")
    if judge.slices:
        header, *cells = slices(judge)
        yield Grid("Slices", "With 95% intervals.", header, cells, range(1, 5))


def _score(score: Score, result: Validation) -> Iterator[ReportElement]:
    rows = [[named(key), bounded(one)] for key, one in score.metrics.items()]
    caption = f"On {count(score.n, 'label')}, with 95% intervals."
    if score.threshold is not None:
        caption += (
            f" The threshold {score.threshold} was chosen on {score.chosen_on:,}, and tested on the others."
        )
    yield Grid(f"{score.name}, as a score", caption, ["figure", "value"], rows, [1])
    if bins := [
        Row(f"{one.start:.1f} to {one.end:.1f} ({one.n:,})", one.rate, "", (one.start, one.end))
        for one in score.calibration
    ]:
        caption = "Each range of scores with its number of labels. A calibrated score meets its shaded range."
        yield _plot(
            f"Calibration of {score.name}", caption, f'people\'s rate of "{result.positive}"', bins, ".2f"
        )


def _stress(result: JudgeStress) -> Iterator[ReportElement]:
    for title, rates in list(stress.parts(result).items())[1:]:
        rows = [
            Row(
                f"{one.name} ({one.count} of {one.n})",
                Interval(one.value, one.low, one.high),
                "failed" if one.warns else "",
                (0, TOLERATED),
            )
            for one in rates
            if one.value is not None
        ]
        if rows:
            caption = f"The judge is {result.judge}. A cross is a warning. Stress tests cannot admit a judge."
            yield _plot(f"Stress: {title[0].lower()}{title[1:]}", caption, "share of the items", rows, ".0%")


def _released(release: MetricResult) -> Iterator[ReportElement]:
    """Yield a plot for each figure and each column that slices it."""
    whole = {each.name: each for each in release.figures if not each.where}
    sliced: dict[tuple[str, str], list[Figure]] = {}
    for each in release.figures:
        if each.where and each.value is not None:
            sliced.setdefault((each.name, ", ".join(each.where)), []).append(each)
    for (name, column), figures in sliced.items():
        # A bare dot would look the most certain of all.
        drawn = [each for each in figures if each.low is not None]
        if not drawn or (len(figures) == 1 and name in whole):
            continue
        rows = [
            Row(
                f"{', '.join(each.where.values()) or 'all'} ({each.n:,})",
                Interval(each.value, each.low, each.high),
            )
            for each in [*filter(None, [whole.get(name)]), *drawn]
        ]
        bases = ", ".join(dict.fromkeys(each.basis for each in figures))
        caption = f"Each with its n. Basis: {bases}."
        if small := len(figures) - len(drawn):
            caption += f" The table also has {count(small, 'slice')} too small for an interval."
        yield _plot(f"{name}, by {column}", caption, name, rows, ".2f")
    first = release.figures[0]
    cells = [
        [
            each.name,
            ", ".join(f"{key}={name}" for key, name in each.where.items()) or "all",
            figure(each),
            f"{each.n:,}",
            each.basis if each.note in ("", first.note) else f"{each.basis}; {each.note}",
        ]
        for each in release.figures
    ]
    yield Grid("Figures", "With 95% intervals.", ["figure", "of", "value", "n", "basis"], cells, (2, 3))
