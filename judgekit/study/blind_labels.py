"""Which labels were given blind to the verdicts. Once an item is open to view, its labels stand as they were.

Whoever reads a disagreement can come round to the judge's view, and nobody reconsiders an agreement. Even
honest corrections so raise κ whatever the judge is worth. They stay in the log, and do not count.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping

from msgspec.structs import replace

from judgekit.judging.step import Step
from judgekit.labeling import notes
from judgekit.labeling.log import LabelLog, LabelRecord, Resolved
from judgekit.study import ledger
from judgekit.study.folder import StudyFolder
from judgekit.study.ledger import LedgerEntry

AFTER_VIEW = "after_view"
"""The cause under which such labels are left out."""


def enter(study: StudyFolder, step: Step, shown: Mapping[str, Resolved], differing: Collection[str]) -> None:
    """Enter in the ledger the labels of the items that are about to be shown, and which of them differ."""
    entries, new = ledger.entries(study, step), []
    known = {(record.item, record.shown) for entry in entries for record in entry.blind}
    listed = disagreements_seen(entries)
    for wave in study.waves(step):
        items = [item.id for item in wave.items if item.id in shown]
        records = (record for item in items for record in shown[item].records)
        blind = [_without_words(record) for record in records if (record.item, record.shown) not in known]
        differ = [item for item in items if item in differing and item not in listed]
        if blind or differ:
            new.append(
                LedgerEntry("shown", step.name, wave.wave, {}, draw=wave.id, items=differ, blind=blind)
            )
    if new:
        ledger.record(study, step, *new)


def disagreements_seen(entries: Iterable[LedgerEntry]) -> set[str]:
    """Return the items that were ever listed as a disagreement."""
    return {item for entry in entries if entry.event == "shown" for item in entry.items}


def as_before_view(
    log: LabelLog, entries: Iterable[LedgerEntry], shown: Mapping[str, str]
) -> tuple[list[LabelRecord], Counter[str]]:
    """Put the labels that were entered in place of the present ones, and count each item's later labels.

    `shown` has the present text of the items whose labels hold for one text only. Such an item starts anew
    with another text, since no verdict on that was shown.
    """
    same_as = log.equivalence()

    def on_this_text(record: LabelRecord) -> bool:
        return record.item not in shown or record.shown in same_as(shown[record.item])

    entered = defaultdict(list)
    for record in filter(on_this_text, (record for entry in entries for record in entry.blind)):
        entered[record.item].append(record)
    kept, since = [], defaultdict(list)
    for record in log.present():
        if record.item in entered and on_this_text(record):
            since[record.item].append(record)
        else:
            kept.append(record)
    later = Counter[str]()
    for item, records in since.items():
        blind = {_gist(one): one for one in sorted(entered[item], key=lambda one: one.revision)}
        # The same answer keeps its present note and flags, and a source that was corrected since.
        for record in records:
            if _gist(record) in blind and record.blind:
                blind[_gist(record)] = record
            elif record.label is not None:
                later[item] += 1
        kept += blind.values()
    return kept, later


def _gist(record: LabelRecord) -> tuple[str, ...]:
    event = "new" if record.event == "edited" else record.event
    return record.rater, record.origin, record.codebook, event, str(notes.committed(record.label))


def _without_words(record: LabelRecord) -> LabelRecord:
    return replace(record, label=notes.committed(record.label), note="", note_key="", seconds=None)
