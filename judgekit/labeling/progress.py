"""How far the labelling of a step has come, and how each rater is doing."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from statistics import median

from judgekit.answers.sets import canonical
from judgekit.labeling.log import LabelRecord, Resolved
from judgekit.labeling.queue import lacking


@dataclass(frozen=True)
class Rater:
    handle: str
    labels: int
    passed: int
    """Their skips and "can't tell"s."""
    seconds: float | None
    """The median time that a label took them, where it was timed."""
    compared: int
    """Pairs of their label with another rater's label of the same item, before any adjudication."""
    agreed: int


@dataclass(frozen=True)
class LabelingProgress:
    drawn: int
    states: dict[str, int]
    """The drawn items by state: labelled, tied, cant_tell, skipped, open."""
    second: int
    """Items that have one answer and wait for another rater's."""
    left_out: dict[str, int]
    flags: dict[str, int]
    raters: list[Rater]
    seconds: float | None
    """The median time of a label, over all raters."""


def progress(drawn: Mapping[str, int], resolved: Mapping[str, Resolved]) -> LabelingProgress:
    """`drawn` gives the number of raters that each drawn item is to have."""
    said = {item: resolved[item] for item in drawn if item in resolved}
    states = Counter(each.state for each in said.values())
    states["open"] += len(drawn) - len(said)
    answers = defaultdict(list)
    matches: dict[str, list[bool]] = defaultdict(list)
    for each in said.values():
        labels = {rater: canonical(label) for rater, label in each.labels.items()}
        for rater, record in each.answers.items():
            answers[rater].append(record)
        for rater, label in labels.items():
            matches[rater] += [label == labels[other] for other in labels if other != rater]
    return LabelingProgress(
        drawn=len(drawn),
        states={state: count for state, count in states.items() if count},
        second=sum(0 < lacking(drawn[item], each) < drawn[item] for item, each in said.items()),
        left_out=dict(sum((Counter(each.left_out) for each in said.values()), Counter())),
        flags=dict(Counter(flag for each in said.values() for flag in sorted(each.flags))),
        raters=[
            Rater(
                rater,
                labels=sum(record.label is not None for record in records),
                passed=sum(record.label is None for record in records),
                seconds=_seconds(records),
                compared=len(matches[rater]),
                agreed=sum(matches[rater]),
            )
            for rater, records in sorted(answers.items())
        ],
        seconds=_seconds([record for records in answers.values() for record in records]),
    )


def _seconds(records: list[LabelRecord]) -> float | None:
    timed = [record.seconds for record in records if record.seconds and record.label is not None]
    return median(timed) if timed else None
