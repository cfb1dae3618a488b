"""What imported answers were given on, and whether they are a copy of answers that the log holds."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from judgekit.answers.sets import canonical
from judgekit.errors import InputError
from judgekit.items import digest
from judgekit.judging.masking import mask
from judgekit.labeling import stamps
from judgekit.labeling.copies import COPY_EDITS, is_answer
from judgekit.labeling.log import LabelRecord, LabelSource, Response
from judgekit.labeling.queue import Queue
from judgekit.labeling.stamps import Hashes, SheetRecord, Stamp
from judgekit.messages import option

CUT = "[… cut to fit a cell."
_TELLING_OVERLAP = 20
"""Equal answers on fewer items than this are no sign of a copy, unless they are all that one side has."""
_ROUND_EDITS = 0.05
"""The share in which an earlier round's answers may differ when they come in again."""

Row = Mapping[str, object]


@dataclass(frozen=True)
class Delivery:
    """Who hands a table of answers in, and how."""

    place: str
    """What an error calls the table."""
    rater: str
    source: LabelSource
    origin: str
    """`sheet` or `column`."""
    name: str = ""
    """The hash of the name of the file or column, if it has one."""
    replace: bool = False
    """Whether labels that the rater has already given may change."""
    independent: bool = False
    """Whether the user has said that the answers were given anew, though they may equal earlier ones."""
    instead_of: str | None = None
    """The rater under whose name the answers were imported, or the sheet exported, by mistake."""


def gist(response: Response) -> tuple[str | None, bool]:
    """Return what must be equal for two responses to be the same answer, notes and flags aside."""
    return None if response.label is None else canonical(response.label), response.skipped


class Provenance:
    """The evidence on one table of answers: its stamps, else its text, its name and what went out."""

    def __init__(
        self, queue: Queue, delivery: Delivery, rows: Mapping[str, Row], answers: Mapping[str, Response]
    ) -> None:
        self.queue, self.delivery, self.rows, self.answers = queue, delivery, rows, answers
        self._held = [each for each in queue.log.present() if each.event != "withdrawn"]
        self._sent: dict[str, list[SheetRecord]] = defaultdict(list)
        sheets = stamps.sheets(queue.log.folder) if delivery.origin == "sheet" else []
        named = [each for each in sheets if delivery.name and each.name == delivery.name]
        for sheet in sheets:
            for item in sheet.shown.keys() & rows.keys():
                self._sent[item].append(sheet)
        self._named = {each.key for each in named if rows.keys() <= each.shown.keys()}
        self._returned = {(each.item, each.codebook, each.shown) for each in self._held}

    def stamp(self, item: str) -> Stamp | None:
        return Stamp.parse(self.rows[item].get(stamps.COLUMN))

    def key(self, item: str) -> str:
        """Return the key of the sheet or column that holds the answer, or "" if that is not known."""
        if stamp := self.stamp(item):
            return stamp.key
        if self.delivery.origin == "column":
            return self.delivery.name
        return min(self._named) if len(self._named) == 1 else ""

    def hashes(self, item: str) -> Hashes:
        """Return what the rater had. Where the evidence leaves a choice, it is the earlier version."""
        if stamp := self.stamp(item):
            return stamp.hashes
        now, sent = self.queue.hashes(item), self._sent[item]
        named = [each for each in sent if each.key in self._named]
        versions = [(each.codebook, each.shown[item]) for each in named or sent] or [now]
        if self.delivery.independent:
            versions = [now]
        elif item in self._repeated:
            versions = [self._repeated[item]]
        if self.queue.pinned and self._holds_text_of(item, item):
            versions = [each for each in versions if each[1] == now[1]] or [(versions[-1][0], now[1])]
        elif self.queue.pinned and self._holds_other_text(item):
            other = (versions[0][0], digest(self._texts(item)))
            versions = [each for each in versions if each[1] != now[1]] or [other]
        # A sheet whose answers have come back is no longer out.
        return next((each for each in versions if (item, *each) not in self._returned), versions[-1])

    @cached_property
    def _repeated(self) -> dict[str, Hashes]:
        """The hashes of the answers that came in before, if this table merely repeats them."""
        if len(self._named) == 1 and self._named.isdisjoint(each.sheet for each in self._held):
            # Only one sheet went out under this name, and that says what these were given on.
            return {}
        earlier = {
            each.item: each
            for each in self._held
            if each.item in self.answers
            and each.origin == self.delivery.origin
            and (each.rater == self.delivery.rater or (each.sheet and each.sheet == self.key(each.item)))
        }
        same = [each for item, each in earlier.items() if gist(each.response) == gist(self.answers[item])]
        if len(earlier) - len(same) > _ROUND_EDITS * len(earlier):
            return {}
        return {each.item: (each.codebook, each.shown) for each in same}

    def _texts(self, item: str) -> dict[str, str]:
        """Return the row's cells of the fields that raters see, masked as they are for raters."""
        row = self.rows[item]
        fields = [name for name in self.queue.tasks[item].fields if name not in ("label", "note", "flags")]
        cells = {name: row.get(name) for name in fields if name not in ("item_id", stamps.COLUMN)}
        return {name: mask(cell) for name, cell in cells.items() if isinstance(cell, str)}

    def _holds_text_of(self, item: str, other: str) -> bool:
        """Tell whether the item's row has all the text that `other` has now."""
        texts = self._texts(item)
        fields = self.queue.tasks[other].fields
        return all(texts.get(name, "").split() == text.split() for name, text in fields.items())

    def _holds_other_text(self, item: str) -> bool:
        """Tell whether the row differs from its item by more than a spreadsheet's changes to a cell."""
        fields = self.queue.tasks[item].fields
        return any(
            _plain(cell) != _plain(fields[name])
            for name, cell in self._texts(item).items()
            if CUT not in cell and re.search(r"[a-z]{2}\s+[a-z]{2}", fields[name], re.IGNORECASE)
        )

    def require_aligned(self) -> None:
        """Refuse a sheet in which an id stands beside the stamp or the text of another item."""
        by_hash = {task.shown: item for item, task in self.queue.tasks.items()}
        by_text = {_words([*task.fields.values()]): item for item, task in self.queue.tasks.items()}
        for item in self.rows:
            now, stamp = self.queue.tasks[item].shown, self.stamp(item)
            own = {now, *(each.shown[item] for each in self._sent[item])}
            other = by_hash.get(stamp.shown) if stamp and stamp.shown not in own else None
            if not other and own == {now} and not self._holds_text_of(item, item):
                other = by_text.get(_words([*self._texts(item).values()]))
            if other and other != item and self._sent[item]:
                raise InputError(
                    f"{self.delivery.place}: nothing was imported, since the id {item} stands in the row of "
                    f"item {other}. Were only some columns sorted? Undo that, and sort whole rows."
                )

    def misattributed(self) -> list[LabelRecord]:
        """Return the records that these answers left under the name that `instead_of` gives."""
        name, origin = self.delivery.instead_of, self.delivery.origin

        def came_from_here(record: LabelRecord) -> bool:
            if record.sheet and self.key(record.item):
                return record.sheet == self.key(record.item)
            return gist(record.response) == gist(self.answers[record.item])

        theirs = (each for each in self._held if each.rater == name and each.item in self.answers)
        found = [each for each in theirs if each.origin.partition("/")[0] == origin and came_from_here(each)]
        if name and not found and name not in self._addressees():
            raise InputError(
                f"{self.delivery.place}: nothing was imported, since no answer in it is held as {name}'s. "
                f"Check the name, or leave out {option('instead_of')}."
            )
        return found

    def _addressees(self) -> set[str]:
        return {stamp.rater for stamp in map(self.stamp, self.answers) if stamp} - {""}

    def other_raters_rows(self) -> set[str]:
        """Return the items that another rater had answered, where this one has filled the table in further.

        Refuse a table that adds nothing to another rater's answers, or that is another rater's to fill in.
        """
        place, rater, instead_of = self.delivery.place, self.delivery.rater, self.delivery.instead_of
        if self.delivery.independent:
            return set()
        own = {
            each.item
            for each in self._held
            if each.rater == rater
            and each.event != "skip"
            and each.item in self.answers
            and each.sheet in ("", self.key(each.item))
            and (each.codebook, each.shown) == self.hashes(each.item)
        }
        repeated = self._repeated_raters()
        theirs = {item for items in repeated.values() for item in items} - own
        answered = {item for item, answer in self.answers.items() if not answer.skipped}
        if theirs and theirs >= answered:
            other = max(repeated, key=lambda name: len(repeated[name]))
            raise InputError(
                f"{place}: nothing was imported, since it repeats {other}'s answers on "
                f"{len(repeated[other]):,} items, and a copy is no second rater. If they are {other}'s, "
                f"nothing is left to do. If they are {rater}'s, and were imported as {other}'s by mistake, "
                f"add {option('instead_of', other)}. If each of the two gave them, without seeing the "
                f"other's, add {option('independent', True)}."
            )
        others = self._addressees() - {rater, instead_of}
        if others and not theirs and not own:
            other = min(others)
            raise InputError(
                f"{place}: nothing was imported, since it was exported for {other}. Import it with "
                f"{option('rater', other)}, or add {option('instead_of', other)} if {rater} filled it in. "
                f"If {rater} only finished it, first import the rows of {other} as theirs."
            )
        return theirs

    def _repeated_raters(self) -> dict[str, set[str]]:
        """Return the items on which the table is a copy of each other rater's answers."""
        mine = {item: answer for item, answer in self.answers.items() if not answer.skipped}
        keys = set(map(self.key, mine))
        theirs: dict[tuple[str, str], dict[str, LabelRecord]] = defaultdict(dict)
        for each in [] if self.queue.adjudicate else filter(is_answer, self._held):
            # Answers on two different sheets or columns are two people's, however well they agree.
            apart = each.sheet and "" not in keys and each.sheet not in keys
            elsewhere = each.origin != self.delivery.origin and "" not in keys
            if each.rater not in (self.delivery.rater, self.delivery.instead_of) and not (apart or elsewhere):
                theirs[each.rater, each.sheet][each.item] = each
        found: dict[str, set[str]] = defaultdict(set)
        for (rater, key), held in theirs.items():
            both = mine.keys() & held.keys()
            edits = sum(gist(mine[item]) != gist(held[item].response) for item in both)
            # Only some of a rater's items go to a second one, who may well agree on them all.
            second = all(self.queue.tasks[item].raters > 1 for item in both)
            part = len(both) == len(mine) or len(both) >= _TELLING_OVERLAP
            telling = key in keys - {""} or len(both) == len(held) or (part and not second)
            if both and telling and edits <= COPY_EDITS * len(both):
                found[rater] |= both
        return found


def _words(texts: Sequence[str]) -> tuple[str, ...]:
    return tuple(" ".join(text.split()) for text in texts if text.strip())


def _plain(text: str) -> str:
    """Keep the characters that survive any encoding."""
    return re.sub(r"[^a-z0-9]", "", text.encode("ascii", "ignore").decode().lower())
