"""A table's rows as items."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from judgekit.errors import InputError
from judgekit.frames import clusters, columns
from judgekit.items import Item, digest
from judgekit.judging.step import cell_texts, prompt_fields
from judgekit.messages import Message, option
from judgekit.study.extraction import tag_meta
from judgekit.study.folder import ROWS, StudyFolder
from judgekit.study.store import PackedItem, pack_item
from judgekit.tables import read_table

_CHUNK = 50_000  # rows
_FRAME = "<DataFrame>"
"""With the tags after it, the origin of rows that came from no file."""


def ingest_table(study: StudyFolder, table: Path | pd.DataFrame, tags: dict[str, str]) -> list[str]:
    """Replace the rows that came from this table with its present ones. Return notes for the user."""
    steps = [step for step in study.steps.values() if step.items == ROWS]
    used = [name for step in steps for name in (*prompt_fields(step), *step.show) if name not in step.piece]
    if isinstance(table, Path):
        frame, title, whole = read_table(table, expect=tuple(used)), table.name, table.resolve()
        # A table inside the study is known by its place there, so that the folder can be moved or copied.
        origin = (whole.relative_to(study.root) if whole.is_relative_to(study.root) else whole).as_posix()
    else:
        # Looking up every column refuses a repeated name, which would hide one of its columns.
        frame, title = table[[columns.column(table, name) for name in table.columns]], "DataFrame"
        origin = _FRAME + str(sorted(tags.items()))
    # Steps name fields as their authors spell them, whatever the letter case of the header.
    frame = frame.rename(columns={columns.column(frame, name): name for name in used})
    key = _column(frame, study.settings.table.id, "item_id", "id")
    group = clusters.grouping(frame, study.settings.table.group or None) or ""
    store = study.store
    # The rows of a file that has been moved away may be taken over, but not those of these tables.
    others = {
        other
        for other in map(str, store.origins(ROWS))
        if other != origin and (other.startswith(_FRAME) or (study.root / other).exists())
    }

    def checked(item: Item) -> PackedItem:
        held = store.locate(ROWS, item.id) if key and others else None
        if held and held[0] in others and [*held[1].fields.items()] != [*item.fields.items()]:
            raise _conflict(frame.attrs.get("source", title), item.meta["key"], str(held[0]))
        return pack_item(item)

    store.put_items(ROWS, origin, map(checked, _items(frame, key, group, tags)))
    store.commit()
    return [
        *frame.attrs.get("notes", ()),
        Message("ingesting.row_identity", table=title, id=key, group=group),
    ]


def _conflict(table: str, row: str, other: str) -> InputError:
    way_out = "give it that file's name, or move that file away"
    if other.startswith(_FRAME):
        other, way_out = "an earlier DataFrame", "first ingest that DataFrame without its rows"
    return InputError(
        f'{table}: the row "{row}" is also in {other}, with other cells. If these are different items, tell '
        f"the tables apart, as in {option('tag', {'batch': 2})}. If this table replaces that one, {way_out}."
    )


def _column(frame: pd.DataFrame, given: str, *usual: str) -> str:
    """Find the column that was named, or else the first of the usual ones. Return "" if there is none."""
    return columns.column(frame, given) if given else columns.first(frame, *usual)


def _items(frame: pd.DataFrame, key: str, group: str, tags: dict[str, str]) -> Iterator[Item]:
    """Make an item of each row. One without a key is known by its cells, labels and verdicts aside."""
    names = [str(name) for name in frame.columns]
    answers = {name for role in ("human", "judge", "score") for name in columns.named(frame, role)}
    text = sorted(name for name in names if name not in answers)
    seen, meta = Counter[str](), tag_meta(tags)
    for start in range(0, len(frame), _CHUNK):
        cells = [cell_texts(column) for _, column in frame.iloc[start : start + _CHUNK].items()]
        for row in zip(*cells, strict=True):
            fields = dict(zip(names, row, strict=True))
            name = fields.get(key, "").strip() or digest([fields[each] for each in text])
            seen[name] += 1  # equal rows stay separate items
            yield Item(
                digest(tags, name, seen[name]), fields.get(group, "").strip(), fields, meta | {"key": name}
            )
