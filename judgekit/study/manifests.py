"""samples/: what each wave drew, and from what. A manifest is written once and never changed."""

from collections.abc import Iterable
from pathlib import Path

import msgspec

from judgekit import limits
from judgekit.errors import InputError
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


class Manifest(msgspec.Struct, frozen=True):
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


def load(folder: Path) -> list[Manifest]:
    waves = [files.read(path, Manifest) for path in sorted(folder.glob("wave-*.json"))]
    for number, manifest in enumerate(waves, 1):
        if manifest.wave != number:
            raise InputError(f"{folder}: the manifest of wave {number} is missing. Restore it from git.")
    return waves


def save(folder: Path, manifest: Manifest, new_ids: Iterable[str]) -> Path:
    # The manifest comes last: without it, the frame file is ignored and written again.
    if manifest.new:
        files.replace(_frame_path(folder, manifest), "\n".join([*sorted(new_ids), ""]).encode())
    path = folder / f"wave-{manifest.wave:03}.json"
    files.write(path, manifest)
    return path


def cohorts(folder: Path, waves: list[Manifest]) -> dict[str, int]:
    """Map each item that was in the pool at some draw to the first wave that could have drawn it."""
    found: dict[str, int] = {}
    for manifest in reversed(waves):
        if manifest.new:
            path = _frame_path(folder, manifest)
            if not path.exists():
                raise InputError(f"{path} is missing. Restore it from git.")
            found.update(
                dict.fromkeys(limits.study_file(path).decode(errors="replace").split(), manifest.wave)
            )
    return found


def _frame_path(folder: Path, manifest: Manifest) -> Path:
    return folder / f"frame-{manifest.wave:03}.txt"
