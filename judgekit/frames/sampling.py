"""`judgekit.sample` and `judgekit.plan`: which rows people should label next, and how many in all."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any, Unpack

import msgspec
import numpy as np
import pandas as pd

from judgekit.analysis import comparison_plan, planning, prompt_draw
from judgekit.analysis import draw as waves
from judgekit.analysis.comparison_plan import ComparisonPlan
from judgekit.analysis.design import Categories
from judgekit.analysis.draw import Wave
from judgekit.analysis.rubric import RubricPlan, all_columns
from judgekit.analysis.sample import Sample
from judgekit.analysis.standing import standings
from judgekit.answers.base import MISSING
from judgekit.frames import carried, columns, reading
from judgekit.frames.columns import Table, refuse
from judgekit.frames.comparing import Compared, is_asked
from judgekit.frames.options import QuestionOptions, SamplingOptions, TableOptions
from judgekit.frames.reading import TableSample
from judgekit.frames.rubric import Rubric, SharedDraw
from judgekit.messages import Message, option
from judgekit.stats.designs import crossed
from judgekit.stats.engine import Index, Mask


class Draw(Wave, kw_only=True):
    """A wave, with the table in which it is marked."""

    frame: pd.DataFrame
    """What `sample` returns."""
    human: list[str]
    """The columns for the labels."""
    columns: dict[str, list[str]]
    """The columns that were read, under `human` and `judge`."""
    notes: list[Message]
    """What was assumed in reading the table."""
    compare: str = ""
    """The column of systems, if the wave is for a comparison."""


def sample(
    table: Table,
    *,
    n: int | None = None,
    width: float | None = None,
    seed: int = 0,
    **options: Unpack[SamplingOptions],
) -> pd.DataFrame:
    """Mark the rows that people should label next.

    Parameters
    ----------
    table : DataFrame, str or Path
        As for `validate`. It need not have labels yet.
    n : int, optional
        The size of the wave. By default what the plan calls for, which is none once the gate has decided.
    width : float, optional
        Draw the waves for an `estimate` whose 95% interval is this wide, whatever the gate decides: of the
        rate, or of the mean as a share of the range.
    seed : int, default 0
        Seeds the draw.
    **options
        Those that `validate` will be given. For a comparison of systems, also the `QuestionOptions`.

    Returns
    -------
    DataFrame
        A copy in which the drawn rows have `jk_wave` set. `attrs["jk_draw"]` says what was done and why.

    Examples
    --------
    >>> frame = pd.DataFrame({"judge": ["pass"] * 900 + ["fail"] * 100})
    >>> sample(frame, n=50).attrs["jk_draw"]
    'Wave 1: 50 of 1,000 items.'
    """
    done = draw(table, n=n, width=width, seed=seed, **options)
    done.frame.attrs = {**done.frame.attrs, "jk_draw": str(done)}
    return done.frame


def draw(
    table: Table,
    *,
    n: int | None = None,
    width: float | None = None,
    seed: int = 0,
    **options: Unpack[SamplingOptions],
) -> Draw:
    """Do what `sample` does, and also give the size of each stratum and the number drawn from it.

    Parameters
    ----------
    table, n, width, seed, **options
        As for `sample`.

    Returns
    -------
    Draw
    """
    rubric = _rubric(table, options)
    id = next(iter(rubric.frame.attrs.get("joined_on", ())), options.get("id"))
    if is_asked(rubric.frame, options):
        return _draw_for_comparison(_compared(rubric, options, width), n, seed, id)
    if rubric.found:
        return _draw_for_rubric(SharedDraw(rubric, id), n, width, seed, id)
    source = rubric.whole(need_human=False)
    frame, pool, human = source.frame, source.sample, source.roles.humans
    _require_rows(frame, pool)
    wave, strata = waves.allocate(pool, n, seed, standings(pool, width=width))
    marks: dict[str, Any] = {"jk_wave": np.where(pool.wave, pool.wave, np.nan)}
    if wave.n:
        marks = _marks(
            frame, pool, wave.wave, strata, *waves.choose(pool, wave, strata, _ids(frame, id), seed)
        )
        if not human:
            human = columns.as_list(options.get("human")) or ["human"]
            frame = frame.assign(**dict.fromkeys(human))
    return _drawn(wave, frame.assign(**marks), human, [source])


def _drawn(wave: Wave, frame: pd.DataFrame, human: list[str], sources: Collection[TableSample]) -> Draw:
    used = all_columns(one.used for one in sources)
    notes = [*dict.fromkeys(note for one in sources for note in one.reading_notes)]
    return Draw(**msgspec.structs.asdict(wave), frame=frame, human=human, columns=used, notes=notes)


def _draw_for_rubric(
    shared: SharedDraw, n: int | None, width: float | None, seed: int, id: str | None
) -> Draw:
    """Draw items, and mark them for every criterion: in a long table, in each of the item's rows."""
    frame, sources = shared.table.frame, shared.sources
    _require_rows(frame, next(iter(shared.samples.values())))
    human = [*dict.fromkeys(one for source in sources.values() for one in source.roles.humans)]
    wave, strata = shared.allocate(n, seed, width)
    if not wave.n:
        frame = frame if "jk_wave" in frame else frame.assign(jk_wave=np.nan)
        return _drawn(wave, frame, human, sources.values())
    drawn, dev = shared.choose(wave, strata, _ids(frame, next(iter(shared.key), id)), seed)
    parts = []
    for name, pool in list(shared.samples.items())[: None if shared.is_long else 1]:
        items = shared.items[name]
        rows, own = np.flatnonzero(drawn[items]), Categories(strata.codes[items], strata.names)
        pool = replace(pool, label=np.where(shared.free[items], MISSING, pool.label))
        marks = _marks(sources[name].frame, pool, wave.wave, own, rows, dev[items][rows])
        parts.append(pd.DataFrame(marks, shared.rows[name]))
    human = human or columns.as_list(shared.table.given.get("human")) or ["human"]
    design = pd.concat(parts).sort_index().set_axis(frame.index).assign(jk_verdicts=shared.verdicts())
    frame = frame.assign(**{name: None for name in human if name not in frame})
    frame = frame.assign(**{name: design[name].array for name in design.columns})
    return _drawn(wave, frame, human, sources.values())


def _draw_for_comparison(compared: Compared, n: int | None, seed: int, id: str | None) -> Draw:
    """Draw prompts, and mark their answers, the order to label them in, and the question."""
    found, source = compared.for_waves(), compared.source
    frame, pool, human = source.frame, source.sample, source.roles.humans
    wave, strata, rows, dev = prompt_draw.draw(found, n, _ids(frame, compared.systems.pair or id), seed)
    marks: dict[str, Any] = {"jk_wave": np.where(pool.wave, pool.wave, np.nan)}
    if wave.n:
        marks = _marks(frame, pool, wave.wave, strata, rows, dev)
        order = (
            columns.numbers(frame, "jk_order").copy() if "jk_order" in frame else np.full(len(frame), np.nan)
        )
        order[rows] = np.nanmax(order, initial=0) + np.arange(1, len(rows) + 1)
        left_out = bool(
            np.isin(strata.codes, strata.codes[marks["jk_wave"] > 0], invert=True)[pool.free].any()
        )
        settled = msgspec.structs.replace(compared.settled, question=found.question, left_out=left_out)
        marks |= {"jk_order": order, carried.COLUMN: settled.cells(marks["jk_wave"] > 0)}
        if not human:
            human = columns.as_list(source.given.get("human")) or ["human"]
            frame = frame.assign(**dict.fromkeys(human))
    done = _drawn(wave, frame.assign(**marks), human, [source])
    return msgspec.structs.replace(done, compare=compared.systems.column)


def _compared(rubric: Rubric, options: Mapping[str, Any], width: float | None) -> Compared:
    if width is not None:
        refuse(
            rubric.frame,
            f"a width is that of one estimate, and these waves are for a comparison. Give "
            f"{option('difference', 0.05)} for the comparison, or {option('compare', 'none')} for the width.",
        )
    if rubric.found:
        refuse(
            rubric.frame,
            "a wave for a comparison serves one question, and the table has a rubric. Give a table with one "
            "criterion, or draw for the rubric and then compare on each.",
        )
    return Compared.of(rubric.frame, options, drawing=True)


def _require_rows(frame: pd.DataFrame, pool: Sample) -> None:
    if pool.design.count is not None and pool.design.count.max() > 1:
        refuse(
            frame,
            'rows that "jk_count" merely counts cannot be drawn. Give the table with a row for each item.',
        )


def _marks(
    frame: pd.DataFrame, pool: Sample, wave: int, strata: Categories, rows: Index, for_development: Mask
) -> dict[str, Any]:
    """Return the `jk_` columns that record a draw of these rows."""
    number = pool.wave.copy()
    dev = np.zeros(len(frame), bool) if pool.design.dev is None else pool.design.dev & (pool.wave > 0)
    number[rows], dev[rows] = wave, for_development
    # The chances let the drawn rows stand for the pool when they are saved without it, and the counts
    # show when some of them are deleted. Rows that were deleted before stay in both.
    drawn = (number > 0) + (0 if pool.design.deleted is None else pool.design.deleted)
    taken, size = (
        np.bincount(strata.codes, among) for among in (drawn, drawn + (pool.free & ~number.astype(bool)))
    )
    cell = crossed(strata.codes, number)
    marks = {
        "jk_wave": np.where(number, number, np.nan),
        "jk_stratum": pd.Categorical.from_codes(strata.codes, pd.Index(strata.names)),
        "jk_dev": dev,
        "jk_chance": np.where(number, (taken / np.maximum(size, 1))[strata.codes], np.nan),
        "jk_drawn": np.where(pool.free & (number == 0), np.nan, np.bincount(cell, drawn)[cell]),
    }
    weight = frame["jk_weight"].to_numpy(float, na_value=np.nan) if "jk_weight" in frame else None
    if weight is None and pool.design.weight is not None:
        weight = np.where(pool.wave > 0, pool.design.weight, np.nan)
    if weight is not None:
        # Weights are relative within a stratum, where a new row gets the earlier ones' mean.
        earlier = pd.Series(weight).where(pool.wave > 0)
        average = earlier.groupby(strata.codes).transform("mean").fillna(1.0)
        marks["jk_weight"] = np.where(number == wave, average, weight)
    return marks


def allocate(
    table: Table,
    *,
    n: int | None = None,
    width: float | None = None,
    seed: int = 0,
    **options: Unpack[TableOptions],
) -> Wave:
    """Count the rows that `sample` would draw from each stratum.

    Parameters
    ----------
    table, n, width, seed, **options
        As for `sample`. The table may be compact, with `jk_count` counting the undrawn rows.

    Returns
    -------
    Wave
    """
    rubric = _rubric(table, options)
    if rubric.found:
        return SharedDraw(rubric).allocate(n, seed, width)[0]
    pool = rubric.whole(need_human=False).sample
    return waves.allocate(pool, n, seed, standings(pool, width=width))[0]


def plan(
    table: Table,
    *,
    width: float | None = None,
    seconds_per_label: float = planning.SECONDS_PER_LABEL,
    seed: int = 0,
    **options: Unpack[SamplingOptions],
) -> planning.Plan | ComparisonPlan:
    """Forecast the labelling: before it starts for a few assumed judges, and later from the labels so far.

    Parameters
    ----------
    table : DataFrame, str or Path
        As for `sample`. It may be compact, with `jk_count` counting the undrawn rows.
    width : float, optional
        Plan the waves that `sample` draws for this width, and say if the pool cannot give it.
    seconds_per_label : float, default 45
        The pace that the hours are reckoned at.
    seed : int, default 0
        Seeds the simulation of a comparison. Every other forecast is the same for any seed.
    **options
        Those that `validate` will be given. For a comparison of systems, also the `QuestionOptions`.

    Returns
    -------
    Plan

    Examples
    --------
    >>> plan(pd.DataFrame({"judge": ["pass", "fail"], "jk_count": [5000, 5000]})).next_wave
    24
    """
    rubric = _rubric(table, options)
    if is_asked(rubric.frame, options):
        compared = _compared(rubric, options, width)
        forecast = comparison_plan.plan(compared.for_waves(), seconds_per_label, seed)
        return msgspec.structs.replace(forecast, columns=compared.source.used)

    def planned(source: TableSample, pool: Sample) -> planning.Plan:
        found = planning.plan(pool, width, seconds_per_label)
        return msgspec.structs.replace(found, columns=source.used, notes=source.reading_notes)

    if not rubric.found:
        source = rubric.whole(need_human=False)
        return planned(source, source.sample)
    shared = SharedDraw(rubric)
    plans = {one.name: planned(shared.sources[one.name], shared.samples[one.name]) for one in rubric.chosen}
    return RubricPlan.of(plans, shared.allocate(None, seed, width)[0])


def _rubric(table: Table, options: Mapping[str, Any]) -> Rubric:
    options = {name: value for name, value in options.items() if name not in QuestionOptions.__annotations__}
    reading.check_names(options, "weight", *["selected_on"] * (options.get("selected_on") != "random"))
    return Rubric.of(table, options)


def _ids(frame: pd.DataFrame, id: str | None) -> np.ndarray:
    if id is None:
        id = next((name for name in columns.KEYS if name in frame), None)
    else:
        id = columns.column(frame, id)
    ids = frame.index.to_flat_index() if id is None else pd.Index(frame[id])
    if not pd.api.types.is_integer_dtype(ids.dtype) or id is not None:
        ids = ids.astype(str).fillna("")  # so that a table gives the same draw from memory and from a CSV
    return ids.to_numpy()
