"""Making a source's items from sessions, and keeping them current."""

from collections.abc import Iterator

import msgspec

from judgekit.items import Item, digest
from judgekit.judging.step import Step, prompt_fields
from judgekit.measures.base import Judged, Options, Source
from judgekit.sessions.model import Session
from judgekit.study import step_items
from judgekit.study.folder import StudyFolder
from judgekit.study.store import PackedItem, pack_item


def sources(study: StudyFolder) -> list[Source]:
    found = (study.source(step) for step in study.steps.values())
    return list({source.name: source for source in found if source}.values())


def version(study: StudyFolder, source: Source) -> str:
    """Changes whenever the source could make other items: a budget in the options changes no item's text."""
    return digest(study.source_version(source), study.settings.options)


def tag_meta(tags: dict[str, str]) -> dict[str, str]:
    return tags and tags | {"tags": ", ".join(f"{key}={tags[key]}" for key in sorted(tags))}


def items_of(source: Source, session: Session, judged: Judged, options: Options) -> list[PackedItem]:
    made = source.items(session, judged, options)
    if tags := tag_meta(session.tags):
        made = (msgspec.structs.replace(item, meta=item.meta | tags) for item in made)
    return [pack_item(item) for item in made]


def outdated(study: StudyFolder, source: Source) -> list[int]:
    """The sessions whose items are missing, or were made under other settings."""
    made, current = study.store.made(source.name), version(study, source)
    return [key for key in study.store.session_keys() if made.get(key) != current]


def remake(study: StudyFolder, source: Source) -> None:
    store, keys, current = study.store, outdated(study, source), version(study, source)
    # All the old items go first, since a turn may pass from one of these sessions to another.
    for key in keys:
        store.drop_items(source.name, key)
    for key in keys:
        judged = _judged(study, source, key)
        store.put_items(source.name, key, items_of(source, store.session(key), judged, study.options))
        store.put_made(key, source.name, current)
    store.commit()


def _judged(study: StudyFolder, source: Source, key: int) -> Judged:
    found = {}
    for step in map(study.step, source.needs):
        stored = study.store.judged(step.items, key, step_items.lead_fingerprint(study, step))
        found[step.name] = [(item, verdict) for item, verdict in stored if verdict]
    return found


def forecast(study: StudyFolder, step: Step, source: Source) -> Iterator[Item]:
    """Stand-ins for the items that exist only once the earlier steps have run."""
    expand = step_items.Expander(study, step, prompt_fields(step))
    for key in outdated(study, source):
        for item in source.forecast(study.store.session(key), study.options) if source.forecast else ():
            yield expand(key, item)
