"""A step's pool: every item with its verdicts, and the summary of it that is kept in git.

Items that are alike in all that the design uses share a *cell*. The summary holds the count of each cell and
the cell of each drawn item, which is all that `validate`, `estimate` and `gate` need.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from zlib import crc32

import msgspec

from judgekit import limits
from judgekit.answers.sets import hashed
from judgekit.errors import InputError, suggest
from judgekit.items import Item, digest
from judgekit.judging.masking import mask, mask_fields
from judgekit.judging.step import Step, Verdict
from judgekit.messages import Message
from judgekit.study import extraction, files, manifests, step_items
from judgekit.study.folder import ROWS, StudyFolder

Cell = tuple[str | int | None, ...]

COHORT, CLUSTER, SOURCE, ANSWERED_BY = "(cohort)", "(cluster)", "(source)", "(answered by)"
_ALWAYS = (COHORT, CLUSTER, SOURCE, ANSWERED_BY)
COHORT_AT, FIRST_JUDGE_AT = _ALWAYS.index(COHORT), len(_ALWAYS)
"""Places in a cell. The step's own columns follow the judges."""
GIVEN = "given"
"""Stands in a cell for a set, which is no category."""
MAX_CLUSTERS = 1000
"""Beyond this many, groups are merged at random: totals keep their variance, and the summary stays small."""


class DrawnRow(msgspec.Struct, frozen=True, omit_defaults=True):
    id: str
    """The item."""
    cell: Cell
    """Its cell now."""
    shown: str = ""
    """For a table's row, the hash of its text now. A label given on other text does not count."""
    sets: list[list[str] | None] = []
    """For a step that extracts sets, each judge's, with its entries hashed."""


class Summary(msgspec.Struct, frozen=True):
    fingerprints: dict[str, str]
    """Those of the judges whose verdicts are counted here."""
    waves: int
    """The waves drawn so far."""
    items: int
    """The items in the pool."""
    unjudged: int
    """The items that wait for a verdict, and the sessions whose items are out of date."""
    columns: list[str]
    """The first wave that could draw an item, its cluster, source and answering model; then each judge,
    and the step's own columns."""
    drawn: list[DrawnRow]
    """The items that any wave drew."""
    counts: list[Cell]
    """Each cell, followed by its number of items, the drawn ones included."""
    failed: float = 0.0
    """For generated text, the share of the items on which the model failed, and which so have no pieces."""
    lacking: list[str] = []
    """Drawn items that another copy of the study holds, and that were never ingested into this one."""

    def verdicts(self, judge: str) -> Counter[str | int | None]:
        """Count the items by verdict; None stands for a missing one."""
        tally, place = Counter[str | int | None](), self.columns.index(judge)
        for cell in self.counts:
            tally[cell[place]] += int(cell[-1] or 0)
        return tally


class Pool(msgspec.Struct, frozen=True):
    key: str
    columns: list[str]
    cells: list[Cell]
    ids: list[str]
    index: list[int]
    """Each item's cell."""
    unjudged: int


def columns(study: StudyFolder, step: Step) -> list[str]:
    return [*_ALWAYS, *study.running(step), *_own_columns(study, step)]


def _own_columns(study: StudyFolder, step: Step) -> list[str]:
    return list(dict.fromkeys([*step.strata, *step.by, *study.signal_columns(step)]))


def summary(study: StudyFolder, step: Step) -> Summary | None:
    path = study.samples(step) / "pool.json"
    return files.read(path, Summary) if path.exists() else None


def load(study: StudyFolder, step: Step) -> Pool:
    """Load the pool, from its copy beside the database if nothing has changed. The caller holds the lock."""
    if _copy(study, step).exists():
        kept = msgspec.msgpack.decode(_copy(study, step).read_bytes(), type=Pool)
        if kept.key == _key(study, step):
            return kept
    return _keep(study, step, _build(study, step))


def _keep(study: StudyFolder, step: Step, pool: Pool) -> Pool:
    files.replace(_copy(study, step), msgspec.msgpack.encode(pool))
    return pool


def after_draw(study: StudyFolder, step: Step, pool: Pool) -> None:
    """Update the summary. A draw moves no item to another cell, so the pool need not be built again."""
    refresh(study, step, _keep(study, step, msgspec.structs.replace(pool, key=_key(study, step))))


def refresh(study: StudyFolder, step: Step, pool: Pool | None = None) -> Summary | None:
    """Bring the summary up to date. A copy of the study that lacks the items keeps the one it has."""
    if not step_items.origins(study, step):
        return None
    pool, waves = pool or load(study, step), study.waves(step)
    wanted = {item.id for manifest in waves for item in manifest.items}
    cells = {
        item: pool.cells[cell] for item, cell in zip(pool.ids, pool.index, strict=True) if item in wanted
    }
    shown = step_items.shown(study, step, cells) if step.items == ROWS and cells else {}
    drawn = [
        DrawnRow(item, cells[item], shown[item].shown if shown else "", _sets(study, step, item))
        for item in sorted(cells)
    ]
    counts = sorted(((*pool.cells[cell], count) for cell, count in Counter(pool.index).items()), key=str)
    made = Summary(
        study.running(step),
        len(waves),
        len(pool.ids),
        pool.unjudged,
        pool.columns,
        drawn,
        counts,
        _failed_share(study, step) if step.answer_type.in_pieces and not pool.unjudged else 0.0,
        _lacking(study, step, set(cells)),
    )
    files.write(study.samples(step) / "pool.json", made)
    return made


def _failed_share(study: StudyFolder, step: Step) -> float:
    failed = study.store.unjudged(step.items, step_items.lead_fingerprint(study, step), or_failed=True)
    return failed and round(failed / study.store.count(step.items), 6)


def _lacking(study: StudyFolder, step: Step, present: set[str]) -> list[str]:
    """List the drawn items that this copy never held. One that it once held was taken out on purpose."""
    path, before = _held(study, step), summary(study, step)
    held = present.union(path.read_text(encoding="utf-8").split() if path.exists() else ())
    files.replace(path, "\n".join(sorted(held)).encode())
    return sorted({*before.lacking, *(row.id for row in before.drawn)} - held) if before else []


def forget_lacking(study: StudyFolder) -> None:
    """Go on without the drawn items that this copy lacks, as if they had been taken out."""
    for step in study.labelled_steps():
        drawn = [item.id for wave in study.waves(step) for item in wave.items]
        files.replace(_held(study, step), "\n".join(drawn).encode())


def require_whole(study: StudyFolder, steps: Iterable[Step]) -> None:
    for step in steps:
        if (found := summary(study, step)) and found.lacking:
            lacking = Message("study.lacking", items=len(found.lacking))
            raise InputError(f"{step.name}: {lacking}. Run {Message('next.restore_items')}.")


@contextmanager
def changing(study: StudyFolder) -> Iterator[None]:
    """Wrap a change to items or verdicts, so that the summaries follow it even if it stops half-way."""
    copies = [_copy(study, step) for step in study.steps.values()]
    aside = {copy: copy.replace(copy.with_name(f".{copy.name}.old")) for copy in copies if copy.exists()}
    changes = study.store.total_changes
    try:
        yield
    finally:
        study.store.rollback()
        for copy, old in aside.items():
            if study.store.total_changes == changes:
                old.replace(copy)
            old.unlink(missing_ok=True)
        for step in study.labelled_steps():
            refresh(study, step)


def rows(study: StudyFolder, step: Step) -> Iterator[tuple[Item, list[Verdict | None]]]:
    """Yield what people could label, with each judge's verdict: the step's items, or their pieces."""
    streams = [step_items.judged(study, step, each) for each in study.running(step).values() or [""]]
    answer = step.answer_type
    for stored in zip(*streams, strict=True):
        item, verdicts = stored[0][1], [verdict for _, _, verdict in stored]
        if answer.in_pieces and verdicts[0]:
            for piece, verdict in answer.units(item, verdicts[0].answer):
                yield piece, [Verdict(verdict, model=verdicts[0].model)]
        else:
            yield item, verdicts


def value(step: Step, item: Item, name: str) -> str:
    """Return an item's value of a column that the sample is stratified or sliced by."""
    found = item.meta.get(name, item.fields.get(name))
    if found is None:
        known = [*item.meta, *item.fields]
        raise InputError(f'{step.name}: its items have no column "{name}". {suggest(name, known)}')
    return found.strip()


def _build(study: StudyFolder, step: Step) -> Pool:
    waves = study.waves(step)
    cohorts, newest = manifests.cohorts(study.samples(step), waves), len(waves) + 1
    names, masked, judges = _own_columns(study, step), cache(mask), len(study.running(step))
    in_cell = cache(lambda name, text: mask_fields({name: text}, [name])[name])
    cells: dict[Cell, int] = {}
    ids, index, unjudged = [], [], 0
    for item, verdicts in rows(study, step):
        given = [verdict for verdict in verdicts if verdict]
        unjudged += len(given) < len(verdicts)
        origin = " · ".join(filter(None, map(item.meta.get, ("agent", "model", "tags"))))
        cell = (
            cohorts.get(item.id, newest),
            item.group,
            origin and masked(origin),
            " · ".join([each.model for each in given])
            if all(each.answer is not None for each in given)
            else "",
            *[_category(verdict) for verdict in verdicts[:judges]],
            *[in_cell(name, value(step, item, name)) for name in names],
        )
        ids.append(item.id)
        index.append(cells.setdefault(cell, len(cells)))
    found = _with_clusters(list(cells))
    for place, name in enumerate(names, FIRST_JUDGE_AT + judges):
        if name in study.signal_columns(step):
            found = _in_tenths(found, place)
        if len({cell[place] for cell in found}) > limits.SLICES:
            raise InputError(
                f'{step.name}: the column "{name}" has over {limits.SLICES} values, too many to stratify or '
                "slice by. Take it out of the step's settings, or group its values."
            )
    merged: dict[Cell, int] = {}
    moved = [merged.setdefault(cell, len(merged)) for cell in found]
    source = study.source(step)
    unjudged += len(extraction.outdated(study, source)) if source else 0
    return Pool(
        _key(study, step), columns(study, step), [*merged], ids, [moved[at] for at in index], unjudged
    )


def _in_tenths(cells: list[Cell], place: int) -> list[Cell]:
    """Round a score's values down to ten of them, so that the summary stays small."""
    try:
        scores = {cell[place]: float(str(cell[place])) for cell in cells if cell[place]}
    except ValueError:
        return cells
    ranked = sorted(scores, key=lambda text: (scores[text], text))
    width = -(-len(ranked) // 10)
    floor = {text: ranked[rank - rank % width] for rank, text in enumerate(ranked)}
    return [(*cell[:place], floor.get(cell[place]), *cell[place + 1 :]) for cell in cells]


def _with_clusters(cells: list[Cell]) -> list[Cell]:
    """Put numbers in place of the groups' names, which stay out of git."""
    groups = sorted({str(group) for _, group, *_ in cells} - {""})
    if len(groups) > MAX_CLUSTERS:
        numbers = {group: crc32(digest(group).encode()) % MAX_CLUSTERS for group in groups}
    else:
        numbers = {group: number for number, group in enumerate(groups)}
    return [(cohort, numbers.get(str(group)), *rest) for cohort, group, *rest in cells]


def _category(verdict: Verdict | None) -> str | None:
    answer = verdict.answer if verdict else None
    return answer if answer is None or isinstance(answer, str) else GIVEN


def _sets(study: StudyFolder, step: Step, item_id: str) -> list[list[str] | None]:
    if not step.answer_type.raters_write:
        return []
    verdicts = (study.store.verdict(step.items, item_id, each) for each in study.fingerprints(step).values())
    answers = (verdict.answer if verdict else None for verdict in verdicts)
    return [None if answer is None else hashed(map(str, answer)) for answer in answers]


def _key(study: StudyFolder, step: Step) -> str:
    """Hash all that the pool depends on beside the database."""
    waves, source = study.waves(step), study.source(step)
    made = source and extraction.version(study, source)
    drawn = [(m.wave, m.pool, m.new) for m in waves]
    return digest(study.fingerprints(step), columns(study, step), study.signal_columns(step), made, drawn)


def _held(study: StudyFolder, step: Step) -> Path:
    return study.private / "held" / step.name


def _copy(study: StudyFolder, step: Step) -> Path:
    return study.private / "pools" / step.name
