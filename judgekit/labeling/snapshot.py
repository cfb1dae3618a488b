"""A project's tasks as Label Studio exports them, and what they add to the label log."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Annotated, NamedTuple

import msgspec
from msgspec.structs import replace

from judgekit.judging.masking import mask
from judgekit.labeling.log import LabelRecord, LabelSource, now
from judgekit.labeling.queue import CANT_TELL, NOTHING, Answer, Queue
from judgekit.labeling.screen import literal
from judgekit.labeling.task import choices

# An annotation's two times differ by microseconds even when nobody has edited it.
_EDITED_AFTER = 0.05


class Ref(NamedTuple):
    """What a task carries beside its text, so that any export of it says what its rater saw."""

    project: str
    """A random key: a server's own ids start again when it is set up anew."""
    purpose: str
    codebook: str
    shown: str

    def __str__(self) -> str:
        return ".".join(self)

    @classmethod
    def parse(cls, text: object) -> "Ref | None":
        parts = str(text).split(".")
        return cls(*parts) if len(parts) == len(cls._fields) else None


class _Control(msgspec.Struct):
    """What one control of the screen holds: an element of an annotation's `result`."""

    from_name: str = ""
    value: dict[str, object] = {}
    origin: str | None = None


class _User(msgspec.Struct):
    id: int


class Annotation(msgspec.Struct):
    id: int
    user: int | _User | None = msgspec.field(name="completed_by")
    created_at: Annotated[datetime, msgspec.Meta(tz=True)]
    updated_at: Annotated[datetime, msgspec.Meta(tz=True)]
    result: object = None
    """Anything at all, since the server stores what it is sent."""
    updated_by: int | None = None
    was_cancelled: bool = False
    lead_time: float | None = None
    parent_prediction: int | None = None
    parent_annotation: int | None = None

    @property
    def completed_by(self) -> int:
        return self.user.id if isinstance(self.user, _User) else self.user or 0

    @property
    def results(self) -> list[_Control]:
        try:
            return msgspec.convert(self.result, list[_Control])
        except msgspec.ValidationError:
            return []

    @property
    def author(self) -> int:
        """Whose answer this now is: an edit by another user keeps `completed_by`."""
        edited = (self.updated_at - self.created_at).total_seconds() > _EDITED_AFTER
        return self.updated_by if edited and self.updated_by else self.completed_by


class Data(msgspec.Struct):
    item_id: object = None
    judgekit: object = None


class ServerTask(msgspec.Struct):
    id: int
    data: Data
    annotations: list[Annotation] = []
    drafts: list[object] = []
    predictions: list[object] = []


def origin(project: str, task: int | str = "", annotation: int | str = "") -> str:
    return f"studio/{project}/{task}/{annotation}"


def task_of(record: LabelRecord) -> tuple[str, int] | None:
    """The project's key and the task's id, for a record that came from a server."""
    parts = record.origin.split("/")
    return (parts[1], int(parts[2])) if parts[0] == "studio" else None


@dataclass
class Changes:
    """What a pull or an import found."""

    records: list[LabelRecord] = field(default_factory=list)
    outcomes: Counter[str] = field(default_factory=Counter)
    places: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """For the outcomes that someone may want to look into, where each one is."""

    def note(self, outcome: str, place: str = "") -> None:
        self.outcomes[outcome] += 1
        if place:
            self.places[outcome].append(place)

    def add(self, record: LabelRecord, outcome: str = "") -> None:
        self.records.append(record)
        self.note(outcome or record.event)


class Reader:
    """Compares snapshots with the log, and gathers the difference in `changes`.

    `source` is that of new labels. Where none is given they are a person's, unless their account's last
    label was not. With `only`, it applies to that rater alone, and to their labels already held as well.
    """

    def __init__(self, queue: Queue, source: LabelSource | None = None, only: str | None = None) -> None:
        self.queue, self.source, self.only = queue, source, only
        self.changes = Changes()
        self._held: dict[str, dict[str, LabelRecord]] = defaultdict(dict)
        self._last_source: dict[str, str] = {}
        for record in sorted(queue.log.present(), key=lambda record: record.time):
            if task_of(record):
                self._held[record.origin][record.rater] = record
                self._last_source[record.rater] = record.source
        self._labels = {form: label for label in choices(queue.step) for form in (literal(label), label)}

    def read(self, tasks: Iterable[ServerTask], handles: Mapping[int, str], project: str | None) -> None:
        """`project` is the key of a live snapshot. A file may be old or partial, so it withdraws nothing."""
        known = []
        for task in tasks:
            item, ref = str(task.data.item_id), Ref.parse(task.data.judgekit)
            if not ref and item in self.queue.tasks:
                ref = Ref(project or "file", "label", *self.queue.hashes(item))
            if ref:
                known.append((task, item, ref._replace(project=project or ref.project)))
            elif task.annotations:
                self.changes.note("foreign", f"task {task.id}")
        names = {**handles, **self._names_in_use(known)}
        for task, item, ref in known:
            self.changes.outcomes["draft"] += len(task.drafts)
            answered = Counter(each.completed_by for each in task.annotations if not each.was_cancelled)
            for each in sorted(task.annotations, key=lambda each: (each.updated_at, each.id)):
                rater = names.get(each.author, f"user-{each.author}")
                before = len(self.changes.records)
                self._compare(task, item, ref, each, rater, live=bool(project))
                if len(self.changes.records) > before and answered[each.completed_by] > 1:
                    self.changes.note("repeat", f"task {task.id}")
                    answered[each.completed_by] = 0
        if project:
            self._vanished(project, [task for task, _, _ in known])

    def gone(self, project: str) -> None:
        """A project that is not on the server: its labels stay."""
        if count := len(self._standing(project)):
            self.changes.outcomes["deleted_project"] += count

    def _names_in_use(self, known: list[tuple[ServerTask, str, Ref]]) -> dict[int, str]:
        """An account keeps the handle under which the log first met it, through renames and export files."""
        names = {}
        for task, _, ref in known:
            for each in task.annotations:
                for rater, record in self._held.get(origin(ref.project, task.id, each.id), {}).items():
                    if record.blind:
                        names[each.completed_by] = rater
                    elif record.time == _time(each):
                        names.setdefault(each.author, rater)
        return names

    def _compare(
        self, task: ServerTask, item: str, ref: Ref, each: Annotation, rater: str, live: bool
    ) -> None:
        changes, place = self.changes, f"task {task.id}"
        where = origin(ref.project, task.id, each.id)
        versions = self._held.get(where, {})
        held = versions.get(rater)
        told = self.source if self.only in (None, rater) else None
        if held and self.only and told and told != held.source == "human":
            changes.add(held := replace(held, source=told), "remarked")
        if not live and any(old.event == "withdrawn" or old.time >= _time(each) for old in versions.values()):
            return changes.note("unchanged")
        answer = self._answer(each)
        if answer is None:
            return changes.note("invalid", place)
        if held and held.event != "withdrawn":
            if Answer.of(replace(held, seconds=answer.seconds)) == answer:
                return changes.note("unchanged")
            if answer.skipped and held.label is not None:
                return changes.note("skip_after_label", place)

        if held:
            if held.source == "human" and told not in (None, "human"):
                return changes.note("persons_edit", place)
            source = held.source
        elif told or self._last_source.get(rater, "human") == "human":
            source = told or "human"
        else:
            return changes.note("source_unknown", rater)
        by_another = each.author != each.completed_by
        prompted = each.parent_prediction or each.parent_annotation or task.predictions
        prompted = prompted or any((result.origin or "").startswith("prediction") for result in each.results)
        # Whoever edits after another has seen their answer.
        blind = not (by_another or prompted or set(versions) - {rater}) and (not held or held.blind)
        if held and held.blind and not blind:
            return changes.note("not_blind_edit", place)
        record = answer.record(item, rater, source, where, (ref.codebook, ref.shown), ref.purpose != "label")
        edited = held and held.label is not None and record.event == "new"
        record = replace(record, time=_time(each), blind=blind, event="edited" if edited else record.event)
        if not (told or held or each.lead_time) and source == "human":
            changes.note("untimed", rater)
        if blind:
            return changes.add(record)
        changes.records.append(record)
        return changes.note("edited_by_another" if by_another else "not_blind", place)

    def _answer(self, each: Annotation) -> Answer | None:
        """None for an annotation that gives no answer which the step allows."""
        picked: dict[str, list[str]] = defaultdict(list)
        typed: dict[str, list[str]] = defaultdict(list)
        for result in each.results:
            picked[result.from_name] += _strings(result.value.get("choices"))
            typed[result.from_name] += _strings(result.value.get("text"))
        marked = picked.pop("flags", [])
        flags = tuple(flag for flag in self.queue.step.flags if literal(flag) in marked)
        note = mask("\n".join(typed["note"]).strip())
        # A project that someone set up by hand has its own name for the control.
        chosen = picked["label"] or [choice for group in picked.values() for choice in group]
        entries = [
            mask(line.strip()) for text in typed["entries"] for line in text.split("\n") if line.strip()
        ]
        label: str | list[str] | None
        if each.was_cancelled:
            label = None
        elif len(chosen) == 1 and chosen[0] in self._labels:
            label = self._labels[chosen[0]]
        elif chosen == [CANT_TELL]:
            label = None
        elif self.queue.step.answer == "set" and chosen == ([] if entries else [NOTHING]):
            label = entries
        else:
            return None
        return Answer(label, each.was_cancelled, note, flags, each.lead_time)

    def _standing(self, project: str) -> list[LabelRecord]:
        return [
            record
            for versions in self._held.values()
            for record in versions.values()
            if record.event != "withdrawn" and record.origin.startswith(f"studio/{project}/")
        ]

    def _vanished(self, project: str, tasks: list[ServerTask]) -> None:
        """Deleting an annotation takes back an answer. Deleting its task is housekeeping."""
        there = {(project, task.id) for task in tasks}
        kept = {origin(project, task.id, each.id) for task in tasks for each in task.annotations}
        for record in self._standing(project):
            if task_of(record) not in there:
                self.changes.note("deleted_task")
            elif record.origin not in kept:
                self.changes.add(withdrawal(record))


def withdrawal(record: LabelRecord) -> LabelRecord:
    return replace(record, event="withdrawn", label=None, time=now(), note="", flags=[], seconds=None)


def _time(each: Annotation) -> str:
    return each.updated_at.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def _strings(value: object) -> list[str]:
    return [str(each) for each in value] if isinstance(value, list) else [] if value is None else [str(value)]
