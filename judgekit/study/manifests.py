"""samples/: what each wave drew, and from what. A manifest is written once and never changed.

Two branches may each draw a wave of the same number. Git then keeps both in one file, and `load` puts them in
a sequence. That is valid since the union of two simple random samples of a stratum is itself one.
"""

import struct
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import msgspec
from msgspec.structs import replace

from judgekit import limits
from judgekit.errors import InputError
from judgekit.items import digest, digest_bytes
from judgekit.study import files


class DrawnItem(msgspec.Struct, frozen=True, omit_defaults=True):
    id: str
    """The item."""
    stratum: str
    """Its stratum at the draw."""
    verdicts: list[str | None]
    """Each judge's verdict at the draw."""
    dev: bool = False
    """A development item: its disagreements are shown, so its label cannot admit a revised judge."""
    raters: int = 1
    """How many people are to label it."""


class Stratum(msgspec.Struct, frozen=True):
    name: str
    """The verdict, and the values of any other columns that make the stratum."""
    size: int
    """The items that the wave could draw from: those of the stratum that no earlier wave had drawn."""
    drawn: int
    """The items that it drew."""


class Manifest(msgspec.Struct, frozen=True, omit_defaults=True):
    wave: int
    """Its number, from 1."""
    seed: int
    """The seed of the draw."""
    fingerprints: dict[str, str]
    """Each judge's, at the draw."""
    stratified_by: list[str]
    """The columns that make the strata, beside the verdict."""
    pool: int
    """The items in the pool."""
    new: int
    """Items in the pool that no earlier wave could have drawn. `frame-NNN.txt` lists them."""
    strata: list[Stratum]
    """What was drawn from."""
    items: list[DrawnItem]
    """What was drawn."""
    frame: str = ""
    """The hash of the line of `frame-NNN.txt` that lists its new items."""
    follows: list[str] = []
    """The ids of the waves that were known at the draw. Any other wave was drawn on another branch."""
    members: bytes = b""
    """From the first wave for a comparison on: the place in `strata`, from 1, of each item of the frames, in
    the order of their ids, and 0 for one that had left. Two bytes each, compressed by zlib."""
    planned: float = 0.0
    """For a wave that was drawn for a comparison, the difference by which it spends its error."""
    id: str = ""
    """Names it in the ledger and in the pool's summary, whatever its number becomes in a merge."""
    drawn_as: int = 0
    """Not stored: the number in its file's name, which a merge can make less than `wave`."""
    clashes: bool = False
    """Not stored: it and a wave of another branch make no random sample together, so it cannot count."""


def load(folder: Path) -> list[Manifest]:
    """Read the waves as one sequence, in which no item is drawn twice."""
    stored = (each for path in folder.glob("wave-*.json") for each in files.read_merged(path, Manifest))
    by_id = {each.id: each for each in map(_named, stored)}
    # A smaller pool comes first, so that the items which only the other branch had are a later cohort.
    waves = sorted(by_id.values(), key=lambda each: (each.wave, each.pool, len(each.items), each.id))
    for number, manifest in enumerate(waves, 1):
        if manifest.wave > number:
            raise InputError(f"{folder}: the manifest of wave {number} is missing. Restore it from git.")
    if all(manifest.wave == number for number, manifest in enumerate(waves, 1)):
        return waves
    return list(_in_sequence(folder, waves))


def _named(manifest: Manifest) -> Manifest:
    drawn = [item.id for item in manifest.items]
    name = manifest.id or digest(manifest.wave, manifest.seed, manifest.fingerprints, manifest.frame, drawn)
    return replace(manifest, id=name, drawn_as=manifest.wave)


def _in_sequence(folder: Path, waves: list[Manifest]) -> Iterator[Manifest]:
    """Renumber merged waves. An item that several drew stays in the first, as if the later had passed it."""
    dev = {item.id for wave in waves for item in wave.items if item.dev}
    doubled = {item.id for wave in waves for item in wave.items if item.raters > 1}
    drawn: dict[str, DrawnItem] = {}
    clashing: set[str] = set()
    for number, wave in enumerate(waves, 1):
        before = waves[: number - 1]
        beside = [other for other in before if not _follows(wave, other)]
        own = [*(other for other in before if _follows(wave, other)), wave]
        if not all(other.id in clashing or _compatible(folder, own, other) for other in beside):
            clashing.add(wave.id)
        unknown = drawn.keys() - {item.id for other in own[:-1] for item in other.items}
        taken = Counter(drawn[item].stratum for item in unknown)
        items = [
            replace(item, dev=item.id in dev, raters=1 + (item.id in doubled))
            for item in wave.items
            if item.id not in drawn
        ]
        drawn |= {item.id: item for item in items}
        counts = Counter(item.stratum for item in items)
        strata = [
            Stratum(each.name, max(each.size - taken[each.name], counts[each.name]), counts[each.name])
            for each in wave.strata
        ]
        new = 0 if any(other.new and _same_frame(wave, other) for other in beside) else wave.new
        yield replace(wave, wave=number, items=items, strata=strata, new=new, clashes=wave.id in clashing)


def _follows(wave: Manifest, other: Manifest) -> bool:
    # Release 0.1.0 did not record what a wave follows.
    return other.id in wave.follows if wave.follows else other.wave < wave.wave


def _same_frame(wave: Manifest, other: Manifest) -> bool:
    return (wave.frame, wave.new) == (other.frame, other.new)


def _compatible(folder: Path, chain: list[Manifest], other: Manifest) -> bool:
    """Tell whether the chain's last wave and another gave equal chances within each stratum and cohort."""
    wave = chain[-1]
    if wave.fingerprints != other.fingerprints:
        return False
    if (wave.wave, wave.pool, wave.follows) == (other.wave, other.pool, other.follows):
        sizes = {each.name: each.size for each in other.strata}
        if _same_frame(wave, other):
            return sizes == {each.name: each.size for each in wave.strata}
    if not other.new:
        return True
    cohort = set(_frame(folder, other))
    reached = {item for each in chain for item in _frame(folder, each)} & cohort
    return bool(wave.frame or not wave.new) and len(reached) in (0, len(cohort))


def save(folder: Path, manifest: Manifest, new_ids: Iterable[str]) -> Path:
    """Write a wave's frame and manifest, and return the manifest's path."""
    # The manifest comes last: without it, the frame file is ignored and written again.
    if manifest.new:
        line = " ".join(sorted(new_ids)).encode()
        files.replace(folder / f"frame-{manifest.wave:03}.txt", line + b"\n")
        manifest = replace(manifest, frame=digest_bytes(line))
    path = folder / f"wave-{manifest.wave:03}.json"
    files.write_mergeable(path, replace(_named(manifest), drawn_as=0))
    return path


def copy(kept: list[Path], folder: Path) -> None:
    """Copy a wave's files back into a step's folder."""
    files.merge_by_union(folder)
    for path in kept:
        files.replace(folder / path.name, path.read_bytes())


def paths(folder: Path, manifest: Manifest) -> list[Path]:
    """List the files that hold a wave: its frame, if it has one, and then its manifest."""
    names = [f"frame-{manifest.drawn_as:03}.txt"] if manifest.new else []
    return [folder / name for name in (*names, f"wave-{manifest.drawn_as:03}.json")]


def cohorts(folder: Path, waves: list[Manifest]) -> dict[str, int]:
    """Map each item that was in the pool at some draw to the first wave that could have drawn it.

    An item that a later wave of the same branch lists again had become another, under the same id.
    """
    found: dict[str, int] = {}
    for wave in waves:
        beside = {other.wave for other in waves if not _follows(wave, other)}
        found.update({item: wave.wave for item in _frame(folder, wave) if found.get(item) not in beside})
    return found


def pack_members(
    folder: Path, waves: list[Manifest], new_ids: Iterable[str], strata: Mapping[str, int]
) -> bytes:
    """Return the `members` of the wave that follows these, from each item's place in its strata."""
    items = _listed(folder, waves, new_ids)
    return zlib.compress(struct.pack(f"<{len(items)}H", *(strata.get(item, -1) + 1 for item in items)))


def _members(folder: Path, waves: list[Manifest], wave: Manifest) -> dict[str, str]:
    items = _listed(folder, [one for one in waves if one is wave or one.id in wave.follows])
    try:
        packed = zlib.decompressobj().decompress(wave.members, 2 * len(items) + 1)
        places = struct.unpack(f"<{len(items)}H", packed)
        return {item: wave.strata[at - 1].name for item, at in zip(items, places, strict=True) if at}
    except (zlib.error, struct.error, IndexError):
        raise InputError(
            f"{paths(folder, wave)[-1]}: its `members` are damaged. Restore it from git."
        ) from None


def _listed(folder: Path, waves: list[Manifest], more: Iterable[str] = ()) -> list[str]:
    return sorted({*more, *(item for wave in waves for item in _frame(folder, wave))})


def strata_drawn_from(folder: Path, waves: list[Manifest], cohort: Mapping[str, int]) -> dict[str, str]:
    """Name each item's stratum in the waves that have `members`: its items had equal chances in all of them.

    `cohort` has the pool's items, each with the first wave that could draw it as it is now.
    """
    found: dict[str, str] = {}
    for wave in (wave for wave in waves if wave.members):
        now = {item: name for item, name in _members(folder, waves, wave).items() if item in cohort}
        now = {item: name for item, name in now.items() if cohort[item] <= wave.wave}
        pairs = {(found.get(item, ""), name) for item, name in now.items()}
        earlier = Counter(name for _, name in pairs)
        crossed = {(was, name): name if earlier[name] == 1 else f"{name} | {was}" for was, name in pairs}
        found |= {item: crossed[found.get(item, ""), name] for item, name in now.items()}
    return found


def _frame(folder: Path, manifest: Manifest) -> list[str]:
    if not manifest.new:
        return []
    path = paths(folder, manifest)[0]
    content = limits.study_file(path) if path.exists() else b""
    # Each branch's frame is a line. Release 0.1.0 wrote a line for each id.
    if manifest.frame:
        content = next((line for line in content.splitlines() if digest_bytes(line) == manifest.frame), b"")
    if not content:
        raise InputError(
            f"{path} is missing, or lacks the items of wave {manifest.wave}. Restore it from git."
        )
    return content.decode(errors="replace").split()
