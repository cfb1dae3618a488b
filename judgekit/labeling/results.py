"""What the verbs of labelling return: what they did, and how far labelling has come."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from statistics import median

import msgspec

from judgekit.answers.sets import canonical
from judgekit.labeling.log import LabelChanges, LabelRecord, LabelSource, Resolved, State
from judgekit.labeling.queue import lacking
from judgekit.results import Result


class RaterProgress(msgspec.Struct, frozen=True):
    """One rater's work on the drawn items."""

    handle: str
    labels: int
    passed: int
    """Their skips and "can't tell"s."""
    seconds: float | None
    """The median time that a label took them, where it was timed."""
    compared: int
    """Pairs of their label with another rater's label of the same item, before any adjudication."""
    agreed: int


class LabelingProgress(msgspec.Struct, frozen=True):
    """The counts that `status` shows of one step's labelling."""

    drawn: int
    states: dict[State, int]
    """The drawn items by state: labelled, tied, cant_tell, skipped, open."""
    second: int
    """Items that have one answer and wait for another rater's."""
    left_out: dict[str, int]
    """Labels that do not count, by cause."""
    flags: dict[str, int]
    raters: list[RaterProgress]
    seconds: float | None
    """The median time of a label, over all raters."""


def tally(drawn: Mapping[str, int], resolved: Mapping[str, Resolved]) -> LabelingProgress:
    """Count the drawn items by state and by rater. `drawn` gives the raters that each item is to have."""
    said = {item: resolved[item] for item in drawn if item in resolved}
    states = Counter(each.state for each in said.values())
    states["open"] += len(drawn) - len(said)
    answers = [record for each in said.values() for record in each.answers.values()]
    return LabelingProgress(
        drawn=len(drawn),
        states=dict(+states),
        second=sum(0 < lacking(drawn[item], each) < drawn[item] for item, each in said.items()),
        left_out=dict(sum((Counter(each.left_out) for each in said.values()), Counter())),
        flags=dict(Counter(flag for each in said.values() for flag in sorted(each.flags))),
        raters=[_rater(rater, said.values()) for rater in sorted({record.rater for record in answers})],
        seconds=_median_seconds(answers),
    )


def _rater(rater: str, items: Collection[Resolved]) -> RaterProgress:
    answers = [said.answers[rater] for said in items if rater in said.answers]
    labels = sum(record.label is not None for record in answers)
    shared = [said.labels for said in items if len(said.answers) > 1 and rater in said.labels]
    matches = [canonical(by[rater]) == canonical(by[other]) for by in shared for other in by.keys() - {rater}]
    passed = len(answers) - labels
    return RaterProgress(rater, labels, passed, _median_seconds(answers), len(matches), sum(matches))


def _median_seconds(records: Iterable[LabelRecord]) -> float | None:
    timed = [record.seconds for record in records if record.seconds and record.label is not None]
    return median(timed) if timed else None


class SheetExport(Result):
    """A blind sheet that was written."""

    TEXT = "labeling:sheet_export"
    step: str
    path: str
    rater: str | None
    rows: int
    second: int
    """Tasks left out because they wait for a second rater, and the sheet is for nobody in particular."""
    texts: str | None
    """The folder that holds the texts too long for a cell, if any were."""
    choices: list[str]
    """The labels to choose from. There are none where raters write a list."""
    codebook: str
    columns: dict[str, list[str]] = msgspec.field(default_factory=dict)
    """For a rubric, the column of each criterion in place of `label`, with its labels."""
    guide: str | None = None
    """The page with the instructions and each row's text, laid out for reading."""


class LabelImport(Result):
    """What a pull or an import found, and how far labelling has come, by step."""

    TEXT, JSON = "labeling:label_import", "labeling:label_import_json"
    changes: dict[str, LabelChanges]
    progress: dict[str, LabelingProgress]
    label_sources: list[LabelSource]
    then: str = "validate"
    """The command that answers what the labels were drawn for."""


class TerminalLabels(Result):
    """How many answers a rater saved in the terminal, and how far labelling has come, by step."""

    TEXT, JSON = "labeling:terminal_labels", "labeling:terminal_labels_json"
    rater: str
    saved: dict[str, int]
    stopped_in: str | None
    """The step in which the rater quit, if they did not reach the end."""
    progress: dict[str, LabelingProgress]
    decision: Result | None = None
    """What `validate` gives, or `gate` or `compare`, once no item is open and the plan calls for no more."""


class CarriedOver(Result):
    """The number of items whose labels count again, by step."""

    TEXT = "labeling:carried_over"
    items: dict[str, int]


class PushedQueue(msgspec.Struct):
    """One project on the server, after a push."""

    step: str
    purpose: str
    """`label` or `adjudicate`."""
    link: str
    """Where raters are to go."""
    sent: int
    there: int
    """Open tasks that the server already had."""


class Pushed(Result):
    """The queues that wait on the server."""

    TEXT, JSON = "labeling:pushed", "labeling:pushed_json"
    queues: list[PushedQueue]
    saved_url: bool
    """Whether the server's address was newly saved in judgekit.toml."""
