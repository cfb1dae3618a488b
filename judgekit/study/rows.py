"""A table's rows as items."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from judgekit.errors import InputError
from judgekit.frames import columns
from judgekit.items import Item, digest
from judgekit.judging.step import cell_texts, prompt_fields
from judgekit.study.extraction import tag_meta
from judgekit.study.folder import ROWS, StudyFolder
from judgekit.study.store import PackedItem, pack_item
from judgekit.tables import read_table

_CHUNK = 50_000


def ingest_table(study: StudyFolder, path: Path, tags: dict[str, str]) -> list[str]:
    """Make this table's rows the ones that the study holds for it. Gives notes for the user."""
    steps = [step for step in study.steps.values() if step.items == ROWS]
    used = [name for step in steps for name in (*prompt_fields(step), *step.show) if name not in step.piece]
    frame = read_table(path, expect=tuple(used))
    # Steps name fields as their authors spell them, whatever the letter case of the header.
    frame = frame.rename(columns={columns.column(frame, name): name for name in used})
    key = _named(frame, study.settings.table.id, "item_id", "id")
    group = _named(frame, study.settings.table.group, "group")
    # A table inside the study is known by its place there, so that the folder can be moved or copied.
    store, whole = study.store, path.resolve()
    origin = (whole.relative_to(study.root) if whole.is_relative_to(study.root) else whole).as_posix()
    others = {other for other in store.origins(ROWS) if other != origin}
    moved = {other for other in others if not (study.root / str(other)).exists()}

    def checked(item: Item) -> PackedItem:
        packed = pack_item(item)
        held = store.origin_of(ROWS, item.id) if key and others - moved else None
        if held and held[0] not in moved and held[1] != packed.hash:
            raise InputError(
                f'{path}: the row "{item.meta["key"]}" is also in {held[0]}, with other cells. If these are '
                "different items, tell the tables apart, as in --tag batch=2. If this table replaces that "
                "one, give it that file's name, or move that file away."
            )
        return packed

    store.drop_items(ROWS, origin)
    store.put_items(ROWS, origin, map(checked, _items(frame, key, group, tags)))
    store.commit()
    how = f'the column "{key}"' if key else "their text (name a column with --id)"
    clusters = f', and clustered by "{group}"' if group else ""
    return [*frame.attrs.get("notes", ()), f"{path.name}: rows are known by {how}{clusters}."]


def _named(frame: pd.DataFrame, given: str, *usual: str) -> str:
    return columns.column(frame, given) if given else columns.first(frame, *usual)


def _items(frame: pd.DataFrame, key: str, group: str, tags: dict[str, str]) -> Iterator[Item]:
    names = [str(name) for name in frame.columns]
    answers = {name for role in ("human", "judge", "score") for name in columns.named(frame, role)}
    text = sorted(name for name in names if name not in answers)
    seen, meta = Counter[str](), tag_meta(tags)
    for start in range(0, len(frame), _CHUNK):
        cells = [cell_texts(column) for _, column in frame.iloc[start : start + _CHUNK].items()]
        for row in zip(*cells, strict=True):
            fields = dict(zip(names, row, strict=True))
            name = fields.get(key, "").strip() or digest([fields[each] for each in text])
            seen[name] += 1
            yield Item(
                digest(tags, name, seen[name]), fields.get(group, "").strip(), fields, meta | {"key": name}
            )
