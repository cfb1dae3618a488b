"""The Queue: a step's tasks and their labels, the same for the server, the terminal and sheets."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from judgekit.errors import InputError
from judgekit.judging.step import CLAIMS, Step, criterion_key
from judgekit.labeling import question
from judgekit.labeling.log import Event, LabelLog, LabelRecord, LabelSource, Resolved, Response, now
from judgekit.labeling.stamps import Stamp
from judgekit.labeling.task import Task, codebook_hash, newest_first

GIVEN = "labels_given"
"""The field in which an adjudicator sees the labels that differ."""
FLAG_KEYS = "fghjkl"
CANT_TELL_KEY = "x"
_LABEL_KEYS = "1234567890abdeioprtvwyz"


def lacking(raters: int, said: Resolved | None) -> int:
    """Count the answers that an item for this many raters still needs. A skip is no answer."""
    if said is None:
        return raters
    given = sum(each.event != "skip" for each in said.answers.values())
    return 0 if said.adjudication else max(raters - given, 0)


@dataclass(frozen=True)
class Queue:
    """A step's drawn items as tasks, in the order that they are served, with the log of their labels."""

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
    adjudicate: bool = False
    """Whether the work is to settle ties, and not to label."""
    screen: str = ""
    """The name that it shares with the other criteria of its rubric that have the same items."""
    criteria: Sequence["Queue"] = ()
    """Where it stands for a rubric's screen, the queues of those criteria, its own first."""
    void: Callable[[], Collection[str]] = frozenset
    """Finds the items whose labels could not count, which are not served."""

    @cached_property
    def tasks(self) -> dict[str, Task]:
        """The tasks by their item's id."""
        return {task.item_id: task for task in self.load()}

    @cached_property
    def hash(self) -> str:
        """The hash of the codebook."""
        return codebook_hash(self.step, self.codebook)

    @property
    def asked(self) -> Sequence["Queue"]:
        """The queues whose questions are on its screen."""
        return self.criteria or [self]

    @property
    def name(self) -> str:
        """What its screen or sheet is called."""
        return self.screen if self.criteria else self.step.name

    @property
    def control(self) -> str:
        """The name of its column in a rubric's sheet, and of its choices on a screen."""
        return f"label_{criterion_key(self.step.criterion)}" if self.step.rubric else "label"

    @cached_property
    def question(self) -> str:
        return question.question(self.step)

    @property
    def instructions(self) -> str:
        """What the raters of its screen are told, in Markdown."""
        return question.instructions([one.step for one in self.asked], self.codebook)

    @cached_property
    def fields(self) -> list[str]:
        """The names of the fields that are always in view."""
        names = dict.fromkeys(name for task in self.tasks.values() for name in task.fields)
        if self.tasks and not names.keys() - self.step.more:
            raise InputError(
                f"judgekit.toml, [steps.{self.step.declared_as}]: a rater would see nothing. Name the "
                'fields to show, as in show = ["question", "answer"].'
            )
        return [name for name in names if name not in self.step.more]

    @cached_property
    def meanings(self) -> dict[str, str]:
        """A line for each label that has one."""
        return question.meanings(self.step)

    @cached_property
    def keys(self) -> dict[str, str]:
        """Each label's key. A digit is its own key, and is never the key of another number."""
        labels = self.step.answer_type.choices
        if not all(re.fullmatch(r"[-+]?[0-9.]+", label) for label in labels):
            return dict(zip(labels, _LABEL_KEYS, strict=False))
        # 0 follows 9 on the keyboard, so it stands for 10 where it is free.
        own = {
            label: label[-1] for label in labels if len(label) == 1 or (label == "10" and "0" not in labels)
        }
        letters = filter(str.isalpha, _LABEL_KEYS)
        return {label: key for label in labels if (key := own.get(label) or next(letters, ""))}

    def resolve(self, also: Iterable[str] = ()) -> dict[str, Resolved]:
        """Work out what counts for each item. `also` names further sources to count."""
        shown = {item: task.shown for item, task in self.tasks.items()} if self.pinned else None
        sources, merge = {*self.sources, *also}, self.step.merge
        return self.log.resolve(sources=sources, codebook=self.hash, shown=shown, merge=merge)

    def hashes(self, item: str) -> tuple[str, str]:
        """Return the hashes of the codebook and of the item's text, as they are now."""
        return self.hash, self.tasks[item].shown

    def stamp(self, key: str, item: str) -> str:
        """Spell the stamp of a task that goes out in the sheet or project with this key."""
        purpose = "adjudicate" if self.adjudicate else "label"
        return " ".join(
            str(Stamp(key, purpose, *one.hashes(item), one.log.folder.name)) for one in self.asked
        )

    def record(
        self,
        item: str,
        response: Response,
        rater: str,
        source: LabelSource,
        origin: str,
        hashes: tuple[str, str] | None = None,
    ) -> LabelRecord:
        """Make a line for the log. `hashes` say what the rater saw, if that was not what is shown now."""
        event: Event = "cant_tell" if response.label is None else "new"
        if response.skipped:
            event = "skip"
        elif self.adjudicate:
            event = "adjudication"
        codebook, shown = hashes or self.hashes(item)
        return LabelRecord(
            item=item,
            label=response.label,
            rater=rater,
            event=event,
            source=source,
            time=now(),
            codebook=codebook,
            shown=shown,
            # An origin of its own keeps a rater's adjudication from replacing their label.
            origin=f"{origin}/adjudication" if self.adjudicate else origin,
            note=response.note,
            flags=list(response.flags),
            seconds=None if response.seconds is None else round(response.seconds, 1),
        )

    def wanted(self, resolved: dict[str, Resolved]) -> dict[str, int]:
        """Count the answers that each unfinished task still needs, in the queue's order."""
        void = self.void()
        tasks = {item: task for item, task in self.tasks.items() if item not in void}
        if self.adjudicate:
            return {item: 1 for item in tasks if item in resolved and resolved[item].state == "tied"}
        counts = {item: lacking(task.raters, resolved.get(item)) for item, task in tasks.items()}
        return {item: count for item, count in counts.items() if count}

    def open(self, resolved: dict[str, Resolved], rater: str | None) -> list[str]:
        """List the items that this rater can take. With no rater or part, those that nobody has answered."""
        mine, parts = self.part
        wanted = self.wanted(resolved)
        # An item for two raters falls in two neighbouring parts.
        own = [
            item
            for at, (item, task) in enumerate(self.tasks.items())
            if item in wanted and (mine - 1 - at) % parts < task.raters
        ]
        if self.adjudicate:
            return own
        if rater is None and parts == 1:
            return [item for item in own if wanted[item] == self.tasks[item].raters]
        return [item for item in own if item not in resolved or rater not in resolved[item].answers]

    def view(self, item: str, resolved: dict[str, Resolved]) -> dict[str, str]:
        """Return a task's fields. An adjudicator also sees the labels and notes, but not who gave them."""
        fields = {name: self.tasks[item].fields.get(name, "") for name in (*self.fields, *self.step.more)}
        if self.step.items == CLAIMS and "evidence" in fields:
            fields["evidence"] = newest_first(fields["evidence"])
        if self.adjudicate:
            given = [each.response for each in resolved[item].answers.values() if each.event != "skip"]
            fields[GIVEN] = "\n".join(sorted(f"{one}: {one.note}" if one.note else str(one) for one in given))
        return fields

    def carry_over(self) -> int:
        """Let the labels count that were made under an earlier codebook or text. Return how many items."""
        outdated = {
            item
            for item, said in self.resolve().items()
            if item in self.tasks and said.left_out.keys() & {"old_codebook", "other_text"}
        }
        old = [each for each in self.log.present() if each.item in outdated and each.event != "withdrawn"]
        pairs = {(record.codebook, self.hash) for record in old}
        if self.pinned:
            pairs |= {(record.shown, self.tasks[record.item].shown) for record in old}
        changed = sorted((before, after) for before, after in pairs if before != after)
        if changed:
            self.log.carry_over(changed)
        return len(outdated)


def together(queues: Sequence[Queue]) -> list[Queue]:
    """Return a queue for each screen or sheet. A rubric's is its first criterion's, with `criteria` set."""
    groups: dict[str, list[Queue]] = {}
    for queue in queues:
        groups.setdefault(queue.screen or queue.step.name, []).append(queue)
    return [replace(own[0], criteria=own) if len(own) > 1 else own[0] for own in groups.values()]


def only(queues: Sequence[Queue], why: str) -> Queue:
    """Return the one queue, or refuse and say `why` there must not be several."""
    if len(queues) > 1:
        raise InputError(f"{why}: {', '.join(queue.name for queue in queues)}. Name one as the step.")
    return queues[0]
