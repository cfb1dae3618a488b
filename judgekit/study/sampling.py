"""`sample` and `plan` in a study."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from judgekit.errors import InputError
from judgekit.frames.sampling import Wave, draw
from judgekit.items import digest
from judgekit.judging.step import Step
from judgekit.study import manifests, pool, step_items
from judgekit.study.decisions import not_ready
from judgekit.study.design import BATCH, Design
from judgekit.study.folder import StudyFolder
from judgekit.study.labels import progress_of

if TYPE_CHECKING:
    from judgekit.frames.planning import Plan


@dataclass(frozen=True)
class Sampled:
    wave: Wave
    manifest: Path | None


def current(study: StudyFolder, step: Step) -> tuple[Design, pool.Pool]:
    """The design and the whole pool of a step whose every item has its verdict. The caller holds the lock."""
    if not step_items.origins(study, step):
        raise InputError(f"{step.name} has no items here. Run `judgekit ingest PATH`, then `judgekit judge`.")
    items = pool.load(study, step)
    if items.unjudged or not items.ids:
        waiting = f"{items.unjudged:,} items wait for a verdict" if items.unjudged else "there are no items"
        raise InputError(
            f"{step.name}: {waiting}. Run `judgekit {'judge' if items.unjudged else 'ingest PATH'}`."
        )
    summary = pool.refresh(study, step, items)
    assert summary is not None
    pool.require_whole(study, [step])
    return Design(study, step, summary), items


def sample(study: StudyFolder, step: Step, n: int | None = None, seed: int | None = None) -> Sampled:
    """Draw the next wave and write its manifest. Without `n`, it is the wave that the plan calls for."""
    seed = study.settings.seed if seed is None else seed
    with study.lock():
        design, items = current(study, step)
        frame, number = design.whole(items), len(design.waves) + 1
        # Items whose labels were set aside are not drawn again. A batch that has moved comes first.
        earlier = frame["item_id"].isin([row.id for row in design.summary.drawn])
        usable = ~earlier | frame["jk_wave"].notna()
        if short := {each.batch: each.top_up for each in design.drifts if each.top_up}:
            waiting = (
                frame[BATCH].isin(short) & frame["jk_wave"].notna() & ~frame["item_id"].isin(design.counted)
            )
            if (wanted := sum(short.values()) - int(waiting.sum())) > 0:
                usable, n = usable & frame[BATCH].isin(short), n or wanted
        drawn = draw(
            frame if usable.all() else frame[usable], n=n, seed=seed, id="item_id", **design.options()
        )
        wave = Wave(number, drawn.strata, drawn.open, drawn.skipped, drawn.reason)
        if not wave.n:
            return Sampled(wave, None)

        newest = [cell[pool.COHORT_AT] == number for cell in items.cells]
        new = [item for item, cell in zip(items.ids, items.index, strict=True) if newest[cell]]
        manifest = manifests.Manifest(
            wave=number,
            seed=seed,
            fingerprints=study.fingerprints(step),
            stratified_by=design.strata,
            pool=len(items.ids),
            new=len(new),
            strata=[manifests.Stratum(each.name, each.left, each.drawn) for each in wave.strata],
            items=_drawn(
                study, design, items, drawn.frame[drawn.frame["jk_wave"].eq(drawn.wave).fillna(False)], seed
            ),
        )
        path = manifests.save(study.samples(step), manifest, new)
        pool.after_draw(study, step, items)
    return Sampled(wave, path)


def _drawn(
    study: StudyFolder, design: Design, items: pool.Pool, rows: pd.DataFrame, seed: int
) -> list[manifests.DrawnItem]:
    by_lot = sorted(rows["item_id"], key=lambda item: digest(seed, "raters", item))
    doubled = set(by_lot[: round(study.settings.double_labelled * len(rows))])
    verdicts = slice(pool.FIRST_JUDGE_AT, pool.FIRST_JUDGE_AT + len(design.judges))
    found = [
        manifests.DrawnItem(
            id=item,
            stratum=stratum,
            verdicts=[cell and str(cell) for cell in items.cells[items.index[at]][verdicts]],
            dev=bool(dev),
            raters=1 + (item in doubled),
        )
        for at, item, stratum, dev in rows[["item_id", "jk_stratum", "jk_dev"]].itertuples()
    ]
    return sorted(found, key=lambda item: item.id)


def plan(study: StudyFolder, step: Step, width: float | None = None, seconds: float | None = None) -> "Plan":
    """From the committed files, at the pace that the study's own raters have shown."""
    from judgekit.frames.planning import plan

    summary = pool.summary(study, step)
    if blocked := not_ready(study, step, summary, drawn=len(study.waves(step))):
        raise InputError(f"There is no plan for {step.name} yet: {blocked[0]}. Next: {blocked[1]}")
    assert summary is not None
    design, seconds = Design(study, step, summary), seconds or progress_of(study, step).seconds
    pace = {"seconds_per_label": seconds} if seconds else {}
    return plan(design.compact(), width=width, **design.options(**pace))
