"""The Queue: a step's tasks and their labels, the same for the server, the terminal and sheets."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

from judgekit.answers.base import Label
from judgekit.errors import InputError
from judgekit.judging.step import Step
from judgekit.labeling.log import Event, LabelLog, LabelRecord, LabelSource, Resolved, now
from judgekit.labeling.task import Task, choices, codebook_hash

CANT_TELL = "can't tell"
SKIP = "skip"
NOTHING = "none"
"""The label of a set that has no entries."""
GIVEN = "labels_given"
"""The field in which an adjudicator sees the labels that differ."""
FLAG_KEYS = "fghjkl"
CANT_TELL_KEY = "x"
_LABEL_KEYS = "1234567890abdeioprtvwyz"


@dataclass(frozen=True)
class Answer:
    """What a rater said of one task."""

    label: Label | None
    """None when they skipped it or could not tell."""
    skipped: bool = False
    note: str = ""
    flags: tuple[str, ...] = ()
    seconds: float | None = None

    @classmethod
    def of(cls, record: LabelRecord) -> "Answer":
        return cls(record.label, record.event == "skip", record.note, tuple(record.flags), record.seconds)

    def __str__(self) -> str:
        if self.label is None:
            return SKIP if self.skipped else CANT_TELL
        return self.label if isinstance(self.label, str) else "; ".join(self.label) or NOTHING

    def record(
        self,
        item: str,
        rater: str,
        source: LabelSource,
        origin: str,
        hashes: tuple[str, str],
        adjudicate: bool,
    ) -> LabelRecord:
        """As a line of the log. `hashes` are those of the codebook and of what was shown."""
        event: Event = "cant_tell" if self.label is None else "new"
        if self.skipped:
            event = "skip"
        elif adjudicate:
            event = "adjudication"
        return LabelRecord(
            item=item,
            label=self.label,
            rater=rater,
            event=event,
            source=source,
            time=now(),
            codebook=hashes[0],
            shown=hashes[1],
            origin=origin,
            note=self.note,
            flags=list(self.flags),
            seconds=None if self.seconds is None else round(self.seconds, 1),
        )


def lacking(raters: int, said: Resolved | None) -> int:
    """How many more answers an item needs. A skip is no answer."""
    if said is None:
        return raters
    given = sum(each.event != "skip" for each in said.answers.values())
    return 0 if said.adjudication else max(raters - given, 0)


@dataclass(frozen=True)
class Queue:
    step: Step
    codebook: str
    """The instructions, in Markdown."""
    load: Callable[[], list[Task]]
    """Makes the tasks, which takes the database and time: a pull needs none of them."""
    log: LabelLog
    sources: Collection[str] = ("human",)
    """The sources whose labels count."""
    pinned: bool = False
    """Whether a label holds only for the very text that was labelled, as for a table's rows."""
    part: tuple[int, int] = (1, 1)
    """Which of how many parts is taken, by people who label apart and cannot see each other's progress."""

    @cached_property
    def tasks(self) -> dict[str, Task]:
        return {task.item_id: task for task in self.load()}

    @cached_property
    def hash(self) -> str:
        return codebook_hash(self.step, self.codebook)

    @property
    def question(self) -> str:
        asked = {"set": "List every entry.", "generated": "Is this piece sound?"}
        return self.step.question or asked.get(self.step.answer, "Which label fits?")

    @property
    def instructions(self) -> str:
        """The codebook, or for a step that has none, its question and the meanings of its labels."""
        meanings = [f"- **{label}**: {meaning}" for label, meaning in self.meanings.items()]
        return self.codebook or "\n".join([f"# {self.question}", "", *meanings])

    @cached_property
    def fields(self) -> list[str]:
        """The names of the fields that are always in view."""
        names = dict.fromkeys(name for task in self.tasks.values() for name in task.fields)
        if self.tasks and not names.keys() - self.step.more:
            raise InputError(
                f"judgekit.toml, [steps.{self.step.name}]: a rater would see nothing. Name the fields to "
                'show, as in show = ["question", "answer"].'
            )
        return [name for name in names if name not in self.step.more]

    @cached_property
    def meanings(self) -> dict[str, str]:
        """A line for each label that has one. The first two labels of a pair name their sides."""
        sides = zip(self.step.labels, self.step.pair, strict=False)
        return {label: side for label, side in sides if label != side} | self.step.meanings

    @cached_property
    def keys(self) -> dict[str, str]:
        """Each label's key. Labels that are single digits, as on a scale, are their own keys."""
        labels = choices(self.step)
        if all(len(label) == 1 and label in "0123456789" for label in labels):
            return {label: label for label in labels}
        return dict(zip(labels, _LABEL_KEYS, strict=False))

    def resolve(self, also: Iterable[str] = ()) -> dict[str, Resolved]:
        shown = {item: task.shown for item, task in self.tasks.items()} if self.pinned else None
        return self.log.resolve(sources={*self.sources, *also}, codebook=self.hash, shown=shown)

    def hashes(self, item: str) -> tuple[str, str]:
        return self.hash, self.tasks[item].shown

    def record(
        self,
        item: str,
        answer: Answer,
        rater: str,
        source: LabelSource,
        origin: str,
        adjudicate: bool = False,
    ) -> LabelRecord:
        """An answer given here and now. A rater's adjudication is kept apart from their own label."""
        origin = f"{origin}/adjudication" if adjudicate else origin
        return answer.record(item, rater, source, origin, self.hashes(item), adjudicate)

    def wanted(self, resolved: dict[str, Resolved], adjudicate: bool = False) -> dict[str, int]:
        """How many more answers each unfinished task needs, in the queue's order."""
        if adjudicate:
            return {item: 1 for item in self.tasks if item in resolved and resolved[item].state == "tied"}
        counts = {item: lacking(task.raters, resolved.get(item)) for item, task in self.tasks.items()}
        return {item: count for item, count in counts.items() if count}

    def open(self, resolved: dict[str, Resolved], rater: str | None, adjudicate: bool = False) -> list[str]:
        """The items that this rater can take. With no rater or part, those that nobody has answered."""
        mine, parts = self.part
        # An item for two raters falls in two neighbouring parts.
        own = {
            item
            for at, (item, task) in enumerate(self.tasks.items())
            if (mine - 1 - at) % parts < task.raters
        }
        wanted = {item: count for item, count in self.wanted(resolved, adjudicate).items() if item in own}
        if adjudicate:
            return list(wanted)
        if rater is None and parts == 1:
            return [item for item, count in wanted.items() if count == self.tasks[item].raters]
        return [item for item in wanted if item not in resolved or rater not in resolved[item].answers]

    def view(self, item: str, dispute: Resolved | None = None) -> dict[str, str]:
        """A task's fields. An adjudicator also sees the labels and notes, but not who gave them."""
        fields = {name: self.tasks[item].fields.get(name, "") for name in (*self.fields, *self.step.more)}
        if dispute:
            answers = [Answer.of(record) for record in dispute.answers.values() if record.event != "skip"]
            fields[GIVEN] = "\n".join(sorted(f"{a}: {a.note}" if a.note else str(a) for a in answers))
        return fields
