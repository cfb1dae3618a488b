"""A project's tasks as Label Studio exports them, and what they add to the label log."""

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from datetime import UTC, datetime
from typing import Annotated

import msgspec
from msgspec.structs import replace

from judgekit.annotations import Submission, strings
from judgekit.answers import spelling
from judgekit.answers.base import Label
from judgekit.errors import InputError
from judgekit.judging.masking import mask
from judgekit.labeling import stamps
from judgekit.labeling.log import CANT_TELL, NOTHING, LabelChanges, LabelRecord, LabelSource, Response, handle
from judgekit.labeling.queue import Queue
from judgekit.labeling.stamps import Stamp
from judgekit.labeling.studio.screen import literal

# An annotation's two times differ by microseconds even when nobody has edited it.
_EDITED_AFTER = 0.05


class Annotation(Submission, kw_only=True):
    """One user's submission for one task, with when it was made and changed."""

    id: int
    created_at: Annotated[datetime, msgspec.Meta(tz=True)]
    updated_at: Annotated[datetime, msgspec.Meta(tz=True)]
    updated_by: int | None = None
    lead_time: float | None = None

    @property
    def time(self) -> str:
        """When it last changed, as the log writes it."""
        return self.updated_at.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")

    @property
    def author(self) -> int:
        """Whose answer this now is: an edit by another user keeps `completed_by`."""
        edited = (self.updated_at - self.created_at).total_seconds() > _EDITED_AFTER
        return self.updated_by if edited and self.updated_by else self.completed_by


class TaskKeys(msgspec.Struct):
    """The keys of a task's data that identify it: its item's id, and its Stamp."""

    item_id: object = None
    judgekit: object = None


class ServerTask(msgspec.Struct):
    """A task with its annotations."""

    id: int
    data: TaskKeys
    annotations: list[Annotation] = []
    drafts: list[object] = []
    predictions: list[object] = []


class ListedTask(msgspec.Struct):
    """A task without its annotations."""

    id: int
    data: TaskKeys
    overlap: int
    """The number of raters that it is served to."""
    total_annotations: int
    cancelled_annotations: int
    is_labeled: bool | None = False
    """Whether it is no longer served."""
    draft_exists: bool | None = False


class Project(msgspec.Struct):
    """A project's settings. The fields have Label Studio's names."""

    id: int
    title: str | None = None
    maximum_annotations: int | None = None
    """The number of raters that an imported task gets."""
    description: str | None = None
    label_config: str | None = None
    """It holds the project's key, as the description does, in case someone edits one of them."""


def handles_of(accounts: Mapping[int, str | None]) -> dict[int, str]:
    """Name each account by its user name, with no mail domain, and with its id if the name is taken."""
    handles: dict[int, str] = {}
    for account, user_name in sorted(accounts.items()):
        try:
            name = handle((user_name or "").partition("@")[0][:40])
        except InputError:
            continue
        handles[account] = f"{name}-{account}" if name in handles.values() else name
    return handles


def _origin(project: str, task: int, annotation: int) -> str:
    return f"studio/{project}/{task}/{annotation}"


def task_of(record: LabelRecord) -> tuple[str, int] | None:
    """Return the project's key and the task's id, for a record that came from a server."""
    parts = record.origin.split("/")
    return (parts[1], int(parts[2])) if parts[0] == "studio" else None


class SnapshotReader:
    """A comparison of snapshots with the log, which gathers the difference in `changes`.

    `source` is that of new labels. Where none is given they are a person's, unless their account's last
    label was not. With `only`, it applies to that rater alone, and to their labels already held as well.
    It also applies to the held labels whose origin is in `assumed`.
    """

    def __init__(
        self,
        queue: Queue,
        source: LabelSource | None = None,
        only: str | None = None,
        assumed: Collection[str] = (),
    ) -> None:
        self.queue, self.source, self.only, self.assumed = queue, source, only, assumed
        self.changes = LabelChanges()
        self._held: dict[str, dict[str, LabelRecord]] = defaultdict(dict)
        """The log's last record of each annotation, by origin and then by rater."""
        self._last_source: dict[str, str] = {}
        self._rater_at: dict[tuple[str, str], str] = {}
        """Who answered an item at a time, to the microsecond. It knows an annotation under any other id."""
        for record in sorted(queue.log.records(), key=lambda record: record.time):
            if task_of(record) and record.blind and not record.time.endswith(".000000Z"):
                self._rater_at.setdefault((record.item, record.time), record.rater)
        for record in sorted(queue.log.present(), key=lambda record: record.time):
            if task_of(record):
                self._held[record.origin][record.rater] = record
                self._last_source[record.rater] = record.source
        self._choices = queue.step.answer_type.choices
        self._on_screen = {CANT_TELL: None} | {literal(label): label for label in self._choices}

    def read(self, tasks: Iterable[ServerTask], handles: Mapping[int, str], project: str | None) -> None:
        """Compare the tasks with the log. `handles` names the rater of each account.

        `project` is the key of a live snapshot, or None for a file. A file may be old or partial, so it
        withdraws nothing.
        """
        known = []
        # A task without a stamp may have been made by hand from any sheet that held its item.
        sheets = reversed(stamps.sheets(self.queue.log.folder))
        first_sent = {item: (each.codebook, shown) for each in sheets for item, shown in each.shown.items()}
        for task in tasks:
            item, stamp = str(task.data.item_id), Stamp.parse(task.data.judgekit, self.queue.log.folder.name)
            if not stamp and item in self.queue.tasks:
                stamp = Stamp(project or "file", "label", *first_sent.get(item, self.queue.hashes(item)))
            if stamp:
                known.append((task, item, stamp._replace(key=project or stamp.key)))
            elif task.annotations:
                self.changes.note("foreign", f"task {task.id}")
        names = {**handles, **self._names_in_use(known)}
        for task, item, stamp in known:
            self.changes.outcomes["draft"] += len(task.drafts)
            answered = Counter(each.completed_by for each in task.annotations if not each.was_cancelled)
            for each in sorted(task.annotations, key=lambda each: (each.updated_at, each.id)):
                rater = names.get(each.author, f"user-{each.author}")
                before = len(self.changes.records)
                self._compare(task, item, stamp, each, rater, live=bool(project))
                if len(self.changes.records) > before and answered[each.completed_by] > 1:
                    self.changes.note("repeat", f"task {task.id}")
                    answered[each.completed_by] = 0
        if project:
            self.vanished(project, [task for task, _, _ in known], "deleted_task")

    def _names_in_use(self, known: list[tuple[ServerTask, str, Stamp]]) -> dict[int, str]:
        """Find the handle under which the log first met each account, which outlasts a change of name."""
        names: dict[int, str] = {}
        for task, item, stamp in known:
            for each in task.annotations:
                versions = self._held.get(_origin(stamp.key, task.id, each.id), {})
                if not versions and (item, each.time) in self._rater_at:
                    names.setdefault(each.author, self._rater_at[item, each.time])
                for rater, record in versions.items():
                    if record.blind:
                        names[each.completed_by] = rater
                    elif record.time == each.time:
                        names.setdefault(each.author, rater)
        return names

    def _compare(
        self, task: ServerTask, item: str, stamp: Stamp, each: Annotation, rater: str, live: bool
    ) -> None:
        """Count what became of one annotation, and add its record if the log lacks it."""
        changes, place = self.changes, f"task {task.id}"
        where = _origin(stamp.key, task.id, each.id)
        versions = self._held.get(where, {})
        held = versions.get(rater)
        declared = self.source if self.only in (None, rater) else None
        # A named rater's labels that were taken for a person's get their true source, never the reverse.
        correctable = self.only or where in self.assumed
        if correctable and declared and declared != "human" and held and held.source == "human":
            held = replace(held, source=declared)
            changes.add(held, "remarked")
        # A file may be older than what the log holds.
        if not live and any(old.event == "withdrawn" or old.time >= each.time for old in versions.values()):
            return changes.note("unchanged")
        answer = self._response(each)
        if answer is None:
            return changes.note("invalid", place)
        if held and held.event != "withdrawn":
            if held.says(answer):
                return changes.note("unchanged")
            if answer.skipped and held.label is not None:
                # The label stays, with the note that came with the skip.
                answer = held.response._replace(note=answer.note or held.note)
                if not answer.note or held.says(answer):
                    return changes.note("skip_after_label", place)

        if held:
            if held.source == "human" and declared not in (None, "human"):
                return changes.note("persons_edit", place)
            source = held.source
        elif declared or self._last_source.get(rater, "human") == "human":
            source = declared or "human"
        else:
            return changes.note("source_unknown", rater)
        by_another = each.author != each.completed_by
        prompted = each.prefilled or task.predictions
        # Whoever edits after another has seen their answer.
        blind = not (by_another or prompted or set(versions) - {rater}) and (not held or held.blind)
        if held and held.blind and not blind:
            return changes.note("not_blind_edit", place)
        queue = dataclasses.replace(self.queue, adjudicate=stamp.purpose != "label")
        record = queue.record(item, answer, rater, source, where, stamp.hashes)
        record = replace(record, time=each.time, blind=blind, origin=where)
        if held and held.label is not None and record.event == "new":
            record = replace(record, event="edited")
        if not (declared or held or each.lead_time) and source == "human":
            changes.note("untimed", rater)
        if blind:
            return changes.add(record)
        return changes.add(record, "edited_by_another" if by_another else "not_blind", place)

    def _response(self, each: Annotation) -> Response | None:
        """Read an annotation. Return None if it gives no answer that the step allows."""
        picked: dict[str, list[str]] = defaultdict(list)
        typed: dict[str, list[str]] = defaultdict(list)
        for result in each.results:
            picked[result.from_name] += strings(result.value.get("choices"))
            typed[result.from_name] += strings(result.value.get("text"))
        marked = picked.pop("flags", [])
        flags = tuple(flag for flag in self.queue.step.flags if literal(flag) in marked)
        note = mask("\n".join(typed["note"]).strip())
        chosen = picked[self.queue.control] or picked["label"]
        if not (chosen or self.queue.step.rubric):  # a project that was set up by hand names its own control
            chosen = [choice for group in picked.values() for choice in group]
        lines = "\n".join(typed["entries"]).split("\n")
        entries = [mask(line.strip()) for line in lines if line.strip()]
        label: Label | None
        if each.was_cancelled:
            label = None
        elif len(chosen) == 1 and chosen[0] in self._on_screen:
            label = self._on_screen[chosen[0]]
        elif self.queue.step.answer_type.raters_write and chosen == ([] if entries else [NOTHING]):
            label = entries
        else:
            label = spelling.find(chosen[0], self._choices) if len(chosen) == 1 else None
            if label is None:
                return None
        return Response(label, each.was_cancelled, note, flags, each.lead_time)

    def vanished(self, project: str, tasks: list[ServerTask], outcome: str) -> None:
        """Withdraw the answers whose annotation was deleted from one of the project's remaining `tasks`.

        Deleting a whole task or project withdraws nothing: its labels are counted under `outcome`.
        """
        there = {(project, task.id) for task in tasks}
        kept = {_origin(project, task.id, each.id) for task in tasks for each in task.annotations}
        for record in (record for versions in self._held.values() for record in versions.values()):
            if record.event == "withdrawn" or not record.origin.startswith(f"studio/{project}/"):
                continue
            if task_of(record) not in there:
                self.changes.note(outcome)
            elif record.origin not in kept:
                self.changes.add(record.withdrawal())
