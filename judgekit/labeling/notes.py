"""What raters write in their own words, which may quote an item and so stays out of git.

The label log has a key in place of a note, and hashes in place of a list's entries. The words are in
`notes/`, which ignores itself. No figure needs them.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from judgekit.answers.base import Label
from judgekit.answers.sets import hashed
from judgekit.items import digest
from judgekit.labeling import lines

if TYPE_CHECKING:
    from judgekit.labeling.log import LabelRecord


class _Words(msgspec.Struct, omit_defaults=True):
    key: str
    note: str = ""
    entries: list[str] = []


def key(item: str, note: str) -> str:
    """Return what stands in the log for a note, or "" for none."""
    return note and digest(item, note)


def set_aside(folder: Path, rater: str, records: Iterable["LabelRecord"]) -> list["LabelRecord"]:
    """Save the words of a rater's records, and return the records as the log keeps them."""
    kept, words = [], []
    for record in records:
        label = committed(record.label)
        if record.note:
            words.append(_Words(key(record.item, record.note), record.note))
        if isinstance(record.label, list) and label != record.label:
            words.append(_Words(digest(label), entries=record.label))
        note_key = key(record.item, record.note) or record.note_key
        kept.append(replace(record, label=label, note="", note_key=note_key))
    if words:
        rules = folder / "notes" / ".gitignore"
        if not rules.exists():
            rules.parent.mkdir(parents=True, exist_ok=True)
            rules.write_bytes(
                b"# These may quote items. To share them through git, delete the next line.\n*\n"
            )
        lines.append(rules.with_name(f"{rater}.jsonl"), words)
    return kept


def restore(folder: Path, records: list["LabelRecord"]) -> list["LabelRecord"]:
    """Give each record its words again, where this copy of the study has them."""
    words = {one.key: one for path in folder.glob("notes/*.jsonl") for one in lines.read(path, _Words)[0]}

    def restored(record: "LabelRecord") -> "LabelRecord":
        if record.note_key in words:
            record = replace(record, note=words[record.note_key].note, note_key="")
        if isinstance(record.label, list) and digest(record.label) in words:
            record = replace(record, label=words[digest(record.label)].entries)
        return record

    return [*map(restored, records)] if words else records


def committed(label: Label | None) -> Label | None:
    """Return a label as the log keeps it."""
    return hashed(label) if isinstance(label, list) else label
