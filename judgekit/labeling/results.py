"""What the verbs of labelling return."""

from __future__ import annotations

from typing import TYPE_CHECKING

import msgspec

from judgekit.results import Result

if TYPE_CHECKING:
    from judgekit.labeling.log import LabelChanges, LabelSource
    from judgekit.labeling.tally import LabelingProgress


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


class LabelImport(Result):
    """What a pull or an import found, and how far labelling has come, by step."""

    TEXT, JSON = "labeling:label_import", "labeling:label_import_json"
    changes: dict[str, LabelChanges]
    progress: dict[str, LabelingProgress]
    label_sources: list[LabelSource]


class TerminalLabels(Result):
    """How many answers a rater saved in the terminal, and how far labelling has come, by step."""

    TEXT = "labeling:terminal_labels"
    rater: str
    saved: dict[str, int]
    stopped_in: str | None
    """The step in which the rater quit, if they did not reach the end."""
    progress: dict[str, LabelingProgress]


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
