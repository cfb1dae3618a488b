"""The label log: all that raters have said of a step's items, and what it comes to."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple, get_args

import msgspec
from msgspec.structs import replace

from judgekit.answers.base import Label
from judgekit.answers.sets import canonical
from judgekit.errors import InputError
from judgekit.labeling import lines, notes
from judgekit.labeling.copies import find_copies
from judgekit.messages import option

LabelSource = Literal["human", "model", "simulated"]
SOURCES: tuple[LabelSource, ...] = get_args(LabelSource)
Event = Literal["new", "edited", "withdrawn", "skip", "cant_tell", "adjudication"]
State = Literal["labelled", "tied", "cant_tell", "skipped", "open"]
CANT_TELL = "can't tell"
SKIP = "skip"
NOTHING = "none"
"""The label of a set that has no entries."""


def now() -> str:
    """Return the present time in UTC, as the log writes it."""
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def handle(name: str) -> str:
    """Spell a rater's name as the log keeps it, which is also the name of their file."""
    made = re.sub(r"[^\w.]+", "-", name.casefold()).strip("-.")
    if "@" in name or not 0 < len(made) <= 50:
        raise InputError(
            f"{name!r} cannot name a rater. Labels are committed, so use a short handle such as "
            '"ann", and no e-mail address.'
        )
    return made


def checked_source(source: LabelSource | None) -> LabelSource | None:
    """Return the source as it is, or refuse one that would make a line of the log unreadable."""
    if source not in (None, *SOURCES):
        raise InputError(f"{option('source', source)}: give one of {', '.join(SOURCES)}.")
    return source


class Response(NamedTuple):
    """What a rater said of one task."""

    label: Label | None
    """None when they skipped it or could not tell."""
    skipped: bool = False
    note: str = ""
    flags: tuple[str, ...] = ()
    seconds: float | None = None

    def __str__(self) -> str:
        if self.label is None:
            return SKIP if self.skipped else CANT_TELL
        if isinstance(self.label, str):
            return self.label
        return "; ".join(self.label) or NOTHING


class LabelRecord(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """One line of the log."""

    item: str
    """The item's id."""
    label: Label | None = None
    """None for a skip, any "can't tell" and a withdrawal. A list's entries are hashed."""
    rater: str
    """The rater's handle."""
    event: Event
    """What the rater did."""
    source: LabelSource
    """What gave the label."""
    time: str
    """When, in UTC."""
    shown: str
    """The hash of what was shown."""
    codebook: str
    """The hash of the codebook that the rater had."""
    origin: str
    """Where it was given: `terminal`, `sheet`, `column`, or one annotation on a server."""
    sheet: str = ""
    """The key of the sheet that it came in, or the hash of its column's name. A copy has the same one."""
    independent: bool = False
    """True when its import declared that it is no copy of another rater's answer."""
    revision: int = 0
    """Set by `append`. It orders a rater's records of an item, whatever the clocks and the lines' order."""
    blind: bool = True
    """False when the rater started from a prediction or from another's label."""
    note: str = ""
    """The rater's note, masked. Only lines of release 0.1.0 hold it: it is kept in `notes/`."""
    note_key: str = ""
    """The key of the note in `notes/`."""
    flags: list[str] = []
    """The step's flags that the rater marked."""
    seconds: float | None = None
    """How long it took."""

    @property
    def response(self) -> Response:
        return Response(self.label, self.event == "skip", self.note, tuple(self.flags), self.seconds)

    def says(self, response: Response) -> bool:
        """Tell whether this is that response, also in a copy of the study that lacks the rater's words."""
        return (
            (self.event == "skip", tuple(self.flags)) == (response.skipped, response.flags)
            and notes.committed(self.label) == notes.committed(response.label)
            and (self.note_key or notes.key(self.item, self.note)) == notes.key(self.item, response.note)
        )

    def withdrawal(self) -> "LabelRecord":
        """Return the record that takes this one back."""
        return replace(
            self, event="withdrawn", label=None, time=now(), note="", note_key="", flags=[], seconds=None
        )


@dataclass
class LabelChanges:
    """What a pull or an import adds to the log, and a count of each outcome, such as `new` or `invalid`."""

    records: list[LabelRecord] = field(default_factory=list)
    outcomes: Counter[str] = field(default_factory=Counter)
    places: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """For the outcomes that someone may want to look into, where each one is."""

    def note(self, outcome: str, place: str = "") -> None:
        """Count an outcome."""
        self.outcomes[outcome] += 1
        if place:
            self.places[outcome].append(place)

    def add(self, record: LabelRecord, outcome: str = "", place: str = "") -> None:
        """Keep a record for the log, and count its outcome, which by default is its event."""
        self.records.append(record)
        self.note(outcome or record.event, place)


class Resolved(msgspec.Struct, frozen=True, gc=False):
    """All that counts of what was said of one item. `AnswerType.settle` makes one label of its `labels`."""

    state: State
    """`open` when nothing that counts has been said of it. `tied` when no label has the most votes, and
    nobody has adjudicated. A skip or a "can't tell" is no vote."""
    answers: dict[str, LabelRecord]
    """Each rater's present answer that counts: a label, a skip or a "can't tell". No adjudications."""
    adjudication: LabelRecord | None
    left_out: dict[str, int]
    """Labels that do not count, by cause: their source, `not_blind`, `old_codebook`, `other_text`, `copy`."""

    @property
    def labels(self) -> dict[str, Label]:
        """Each rater's present label."""
        return {rater: said.label for rater, said in self.answers.items() if said.label is not None}

    @property
    def records(self) -> list[LabelRecord]:
        return [*self.answers.values(), *([self.adjudication] if self.adjudication else [])]

    @property
    def flags(self) -> set[str]:
        return {flag for record in self.records for flag in record.flags}

    @property
    def notes(self) -> list[str]:
        return [record.note for record in self.records if record.note]


class _CarryOver(msgspec.Struct):
    """The hashes of two codebooks, or two texts, that a user has declared to mean the same."""

    old: str
    new: str


class LabelLog:
    """`annotation/<step>/labels/<rater>.jsonl`. Writers hold the study's lock; readers need none."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.damage: list[str] = []
        """The lines that the last reading passed over."""

    def records(self) -> list[LabelRecord]:
        """Read the whole history, oldest first for each item and rater."""
        files = [lines.read(path, LabelRecord) for path in sorted(self.folder.glob("labels/*.jsonl"))]
        self.damage = [place for _, damage in files for place in damage]
        return sorted(
            notes.restore(self.folder, [record for records, _ in files for record in records]),
            key=lambda record: (record.revision, record.time, msgspec.json.encode(record)),
        )

    def present(self) -> list[LabelRecord]:
        """Read the last record for each item, rater and origin, withdrawals included, in the same order."""
        return _present(self.records())

    def append(self, records: Iterable[LabelRecord]) -> None:
        """Add each record to its rater's file, as the next revision of their answer to its item."""
        revisions = {(record.item, record.rater): record.revision for record in self.records()}
        files = defaultdict(list)
        for record in records:
            key = record.item, record.rater
            revisions[key] = revisions.get(key, 0) + 1
            files[handle(record.rater)].append(replace(record, revision=revisions[key]))
        for name, added in files.items():
            lines.append(self.folder / "labels" / f"{name}.jsonl", notes.set_aside(self.folder, name, added))

    def carry_over(self, pairs: Iterable[tuple[str, str]]) -> None:
        """Declare that labels made under each old hash, of a codebook or a text, hold under the new."""
        lines.append(self.folder / "carried-over.jsonl", [_CarryOver(old, new) for old, new in pairs])

    def equivalence(self) -> Callable[[str], set[str]]:
        """Return a function that gives the hashes whose labels hold under a hash, itself included."""
        earlier = defaultdict(set)
        for pair in lines.read(self.folder / "carried-over.jsonl", _CarryOver)[0]:
            earlier[pair.new].add(pair.old)

        @cache
        def same_as(present: str) -> set[str]:
            same = {present}
            while more := {old for new in same for old in earlier[new]} - same:
                same |= more
            return same

        return same_as

    def resolve(
        self,
        *,
        sources: Collection[str] = ("human",),
        codebook: str,
        shown: Mapping[str, str] | None = None,
        merge: Mapping[str, str] | None = None,
        records: Iterable[LabelRecord] | None = None,
    ) -> dict[str, Resolved]:
        """Work out what counts for every item that has a standing record, by id.

        `codebook` is the present `codebook_hash`. `shown` gives the present `Task.shown` of the items whose
        labels hold only for the very text that was labelled. Raters agree whose labels `merge` makes one.
        `records` stand in place of the `present` ones.
        """
        same_as = self.equivalence()
        history = self.records()
        present = _present(history) if records is None else records
        standing = [record for record in present if record.event != "withdrawn"]
        copies: set[tuple[str, str, str]] = set()

        def cause(record: LabelRecord) -> str:
            """Return why a record does not count, or "" if it does."""
            if record.source not in sources:
                return record.source
            if not record.blind:
                return "not_blind"
            if record.codebook not in same_as(codebook):
                return "old_codebook"
            if shown and record.item in shown and record.shown not in same_as(shown[record.item]):
                return "other_text"
            return "copy" if (record.sheet, record.rater, record.item) in copies else ""

        copies |= find_copies([record for record in standing if not cause(record)], history)
        by_item = defaultdict(list)
        for record in standing:
            by_item[record.item].append(record)
        return {item: _resolve(by_item[item], cause, merge or {}) for item in sorted(by_item)}


def _present(history: list[LabelRecord]) -> list[LabelRecord]:
    last: dict[tuple[str, str, str], LabelRecord] = {}
    for record in history:
        key = record.item, record.rater, record.origin
        last.pop(key, None)
        last[key] = record
    return list(last.values())


def _resolve(
    records: list[LabelRecord], cause: Callable[[LabelRecord], str], merge: Mapping[str, str]
) -> Resolved:
    answers: dict[str, LabelRecord] = {}
    adjudications, left_out = [], set()
    # The last one stands, but a skip never hides an answer, nor a model's answer a person's.
    for record in sorted(records, key=lambda record: (record.event != "skip", record.source == "human")):
        if why := cause(record):
            if record.label is not None:
                left_out.add((why, record.rater))
        elif record.event == "adjudication":
            adjudications.append(record)
        else:
            answers[record.rater] = record
    settled = max(
        reversed(adjudications), key=lambda record: (record.source == "human", record.time), default=None
    )
    answers = dict(sorted(answers.items()))
    causes = Counter(
        why for why, rater in sorted(left_out) if rater not in answers or answers[rater].label is None
    )
    state = _state([settled] if settled else answers.values(), merge)
    return Resolved(state, answers, settled, dict(causes))


def _state(answers: Collection[LabelRecord], merge: Mapping[str, str]) -> State:
    labels = (canonical(answer.label) for answer in answers if answer.label is not None)
    votes = Counter(merge.get(label, label) for label in labels)
    if votes:
        leaders = [*votes.values()].count(max(votes.values()))
        return "tied" if leaders > 1 else "labelled"
    if any(answer.event != "skip" for answer in answers):
        return "cant_tell"
    return "skipped" if answers else "open"
