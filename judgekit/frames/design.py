"""A table's design, from its options, its `jk_` columns, and how its labelled rows differ from the others."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from judgekit.analysis.design import Categories, Design, post_strata, relative_weights
from judgekit.analysis.sample import Sample
from judgekit.answers.base import MISSING, SKIP
from judgekit.errors import InputError, suggest
from judgekit.frames import balance, carried, clusters, columns, long, order, recorded
from judgekit.frames.columns import refuse
from judgekit.frames.draws import Draws
from judgekit.frames.options import TableOptions
from judgekit.messages import Message, option
from judgekit.stats.designs import crossed
from judgekit.stats.engine import Codes, Mask, Values

_WEIGHTS = ("sampling_weight", "sample_weight", "design_weight", "survey_weight", "weight")


def declared(frame: pd.DataFrame, label: Codes, options: TableOptions) -> Design:
    """Read what the options and the `jk_` columns state outright."""
    selected_on, tried = options.get("selected_on"), options.get("tried", 0)
    if selected_on not in (None, "human", "judge", "random"):
        choices = suggest(str(selected_on), ["human", "judge", "random"])
        raise InputError(f"{option('selected_on', selected_on)} is unknown. {choices}")
    if not isinstance(tried, int) or tried < 0:
        raise InputError(f"tried is {tried!r}. Give the number of other judges that were tried, from 0.")
    strata = {
        columns.column(frame, name): columns.categories(frame, name)
        for name in columns.as_list(options.get("strata"))
    }
    if selected_on == "human" and (strata or "weight" in options):
        raise InputError(
            f"{option('selected_on', 'human')} takes no {option('weight')} or {option('strata')}. "
            "Leave out one or the other."
        )
    count = _whole_numbers(frame, "jk_count", 1, 1e12)
    if count is not None and (bad := (count > 1) & (label != MISSING)).any():
        refuse(
            frame,
            f'data row {bad.argmax() + 1:,} has a label and a "jk_count" above 1. Give each labelled item a '
            "row of its own.",
        )
    wave = _whole_numbers(frame, "jk_wave", 0, 1e5)
    return Design(
        description=Message("notes.all_labelled" if (label != MISSING).any() else "notes.none_labelled"),
        stratum=post_strata(strata.values()),
        strata=strata,
        drawn_from=columns.categories(frame, "jk_stratum") if "jk_stratum" in frame.columns else None,
        drawn_by=columns.categories(frame, "jk_verdicts") if "jk_verdicts" in frame.columns else None,
        count=count,
        wave=None if wave is None else wave.astype(np.int32),
        dev=columns.flags(frame, "jk_dev") if "jk_dev" in frame.columns else None,
        selected_on_human=selected_on == "human",
        tried=tried,
    )


def completed(frame: pd.DataFrame, sample: Sample, options: TableOptions, studied: Sequence[str]) -> Sample:
    """Work out how the labelled rows stand for the others, and which rows belong together.

    The `studied` columns, like slices and strata, are never assumed to hold clusters.
    """
    answered, weight = sample.label != MISSING, options.get("weight")
    studied = [*studied, *columns.as_list(options.get("by")), *sample.design.strata]
    studied += recorded.assumed_group(frame, studied)
    given = options.get("group")
    groups, copied = _groups(frame, sample, given, studied), False
    if not sample.drawn and "jk_chance" in frame.columns and answered.any():
        # Without their waves, the chances still show which rows people were asked about and left.
        left = (columns.numbers(frame, "jk_chance") > 0) & ~answered
        sample = replace(sample, label=np.where(left, SKIP, sample.label))
    independent = given is not None and not groups
    sample = _with(sample, group=next(iter(groups.values()), None))
    if sample.design.selected_on_human:
        sample = _with(sample, description=Message("notes.selected_on_human"))
    elif weight is not None:
        weights = _weights(frame, columns.column(frame, weight), sample.label >= 0)
        sample = replace(sample, label=np.where(weights > 0, sample.label, MISSING))
        sample = _with(
            sample, weight=weights, weighted_pool=True, description=Message("notes.weighted", column=weight)
        )
    elif sample.drawn:
        draws = Draws(frame, sample, at_random=options.get("selected_on") == "random")
        sample = _in_waves(frame, draws)
        sample, copied = draws.as_drawn.restored(frame, sample, draws.has_copies), draws.has_copies
        if sample.design.mended and sample.design.weight is None and not draws.as_drawn.free.any():
            sample = _with(sample, weight=_own_weights(draws))  # the pool has no strata to weight within
    elif answered.any() and not answered.all():
        pooled = _undeclared(frame, sample, [*groups], independent)
        passed = None if "selected_on" in options else order.passed_over(frame, pooled)
        if passed is None or "empty" in options or sample.answer.raters_write:
            sample = _with(pooled, passed_over=passed)
        elif rater := _rater_of(frame, passed, ~answered):
            note = Message("notes.left_empty", column=rater, cells=int(passed.sum()))
            sample = replace(sample, label=np.where(passed, SKIP, sample.label))
            sample = _with(sample, note, weight=np.ones(len(frame)), weighted_pool=True)
        else:
            sample = _with(pooled, Message("notes.empty_labels"), passed_over=passed)

    content = None if sample.design.group is None else sample.label
    ids = clusters.repeated_ids(frame, sample.label != MISSING, studied, content)
    sample = _clustered(
        sample, groups, ids | carried.prompts(frame, has_pool=not sample.design.weighted_pool)
    )
    sample = _with(sample, group_assumed=given is None)
    if sample.design.group is None:
        copies = clusters.copies(frame, sample.label != MISSING, copied)
        sample = sample if copies is None else _with(sample, Message("notes.repeated_rows"), group=copies)
    if sample.design.weight is None and answered.all() and (unused := columns.first(frame, *_WEIGHTS)):
        sample = _with(sample, Message("notes.unused_weight", column=unused))
    return sample


def _with(sample: Sample, *notes: Message, **changes: Any) -> Sample:
    """Return the sample with further notes and a changed design."""
    return replace(sample, design=replace(sample.design, **changes), notes=[*sample.notes, *notes])


def _rater_of(frame: pd.DataFrame, passed: Mask, blank: Mask) -> str | None:
    """Return the column that names a rater for every blank, if they passed over all: then none is a pool."""
    name = columns.first(frame, *long.RATERS)
    return name if name and (passed & (columns.categories(frame, name).codes >= 0))[blank].all() else None


def _in_waves(frame: pd.DataFrame, draws: Draws) -> Sample:
    """Weight the drawn rows within the strata of their draw. Labels on other rows stand for themselves."""
    sample, picked, batch = draws.sample, draws.picked(), draws.batches()
    design, waves = sample.design, int(sample.wave.max())
    if picked.any():
        sample = replace(sample, label=np.where(picked, MISSING, sample.label))
        sample = _with(sample, Message("notes.picked", labels=int(picked.sum())))
    if (draws.unproven & sample.free).any() and not (draws.chance[~draws.undrawn] == 1).all():
        sample = _with(sample, Message("notes.unproven", items=sample.items(draws.unproven)))
    drawn_from = design.drawn_from
    if draws.added.any() and (drawn_from is None or not (drawn_from.codes[draws.undrawn] >= 0).any()):
        drawn_from = drawn_from or Categories(np.where(draws.added, -1, 0), ["all"])
    stratum = post_strata(design.strata.values(), drawn_from, sample.wave)
    if batch is not None:
        stratum = crossed(stratum, batch)
    earlier = (sample.label != MISSING) & (sample.wave == 0)
    weighted = draws.stacked or "jk_weight" in frame.columns or not sample.free.any()
    if earlier.any() and (weighted or not draws.at_random):
        stratum = np.where(earlier, 0, 1 if stratum is None else stratum + 1)
        sample = _with(sample, Message("notes.undrawn", labels=int(earlier.sum())))
    sample = _with(
        sample,
        stratum=stratum,
        drawn_from=drawn_from,
        batch=batch,
        deleted=draws.deleted(),
        description=Message("notes.in_waves", waves=waves),
    )
    if sample.deleted:
        sample = _with(sample, Message("notes.deleted_rows", items=sample.deleted))
    without_pool = _with(sample, weighted_pool=True, description=Message("notes.by_chance", waves=waves))
    if not sample.free.any() and (draws.chance < 1).any() and not draws.pool_is_labelled:
        return _with(without_pool, weight=np.where(earlier, 1.0, _inverse_chances(draws)))
    if draws.stacked and "jk_weight" not in frame.columns:
        return _with(sample, weight=_own_weights(draws))
    if not sample.free.any() and "jk_share" in frame.columns:
        return _with(without_pool, weight=_weights(frame, "jk_share", sample.label >= 0))
    if "jk_weight" not in frame.columns:
        return sample
    weight = np.where(earlier, 1.0, _weights(frame, "jk_weight", (sample.label >= 0) & ~earlier))
    if not (weight > 0)[sample.label != MISSING].all():
        refuse(
            frame, 'column "jk_weight" is zero on a labelled row. Restore it from the table that was drawn.'
        )
    return _with(sample, weight=weight)


def _undeclared(frame: pd.DataFrame, sample: Sample, group: list[str], independent: bool) -> Sample:
    """Post-stratify on the verdict, and on any column in which the labelled rows stand out."""
    design, labelled, stratum = sample.design, sample.label != MISSING, sample.design.stratum
    verdicts = {name: balance.as_given(frame, name, sample.bands(name)) for name in sample.verdicts}
    if len(verdicts) == 1:
        stratum = crossed(stratum, verdicts.popitem()[1])
    known = np.zeros(len(labelled), np.intp) if stratum is None else stratum
    used = {*design.strata, *group, *sample.raters, *sample.judges, *columns.named(frame, "human")}
    if sample.answer.in_pieces:
        used.update(columns.named(frame, "judge"))
    found = balance.examine(frame, labelled, known, verdicts, {*map(str, used)}, design.count, design.group)
    if found.stratum is not None:
        stratum = crossed(stratum, found.stratum)
        sample = _with(sample, Message("notes.imbalance", columns=found.names))
    if found.group is not None and not independent:
        note = Message("notes.whole_groups", column=found.group)
        sample = _with(sample, note, group=columns.categories(frame, found.group).codes)
    return _with(
        sample,
        stratum=stratum,
        description=Message("notes.post_stratified", columns=[*design.strata, *found.names]),
        unreached=found.unreached,
        unreached_where=Message("notes.where", values=found.where),
    )


def _whole_numbers(frame: pd.DataFrame, name: str, empty: int, most: float) -> Values | None:
    if name not in frame.columns:
        return None
    values = np.nan_to_num(columns.numbers(frame, name), nan=empty)
    bad = (values < empty) | (values > most) | (values != np.floor(values))
    if bad.any():
        refuse(
            frame,
            f'column "{name}" has {values[bad][0]:g} in data row {bad.argmax() + 1:,}. '
            f"Write a whole number from {empty} to {most:,.0f} there, or empty the cell.",
        )
    return values


def _weights(frame: pd.DataFrame, name: str, labelled: Mask) -> Values:
    weight = columns.numbers(frame, name)
    bad = labelled & ~(weight >= 0)
    if bad.any():
        refuse(
            frame,
            f'column "{name}" is empty or negative in data row {bad.argmax() + 1:,}, which has a label. '
            "Give every labelled row a weight.",
        )
    if labelled.any() and not weight[labelled].any():
        refuse(frame, f'column "{name}" is zero on every labelled row. Give them weights above zero.')
    return relative_weights(weight, labelled)


def _own_weights(draws: Draws) -> Values:
    return np.asarray(1 / np.where(draws.chance > 0, draws.chance, 1))


def _inverse_chances(draws: Draws) -> Values:
    """Weight the labels of drawn rows that were saved without their pool (Horvitz and Thompson)."""
    frame, sample, chance = draws.frame, draws.sample, draws.chance
    bad = (sample.wave > 0) & ~((chance > 0) & (chance <= 1))
    if bad.any():
        refuse(frame, f'"jk_chance" is no chance in data row {bad.argmax() + 1:,}. Restore it from the draw.')
    stratum = np.where(chance > 0, columns.categories(frame, "jk_stratum").codes + 1, 0)
    if draws.stacked:
        stratum = crossed(stratum, pd.factorize(chance)[0])
    # Waves that were saved apart hold the chance of their day, and the latest is the greatest.
    latest = pd.Series(chance).groupby(stratum).transform("max").fillna(1).to_numpy(float)
    answered = np.bincount(stratum, sample.label >= 0) / np.maximum(np.bincount(stratum), 1)
    return np.asarray(1 / (latest * np.where(answered > 0, answered, 1)[stratum]))


def _groups(frame: pd.DataFrame, sample: Sample, given: object, studied: Sequence[str]) -> dict[str, Codes]:
    """Read the column of groups that was given, or else those that are named as groups are."""
    if given is not None:
        name = clusters.named(frame, given)
        return {} if name is None else {name: columns.categories(frame, name).codes}
    found, drawn_from = clusters.groups(frame, studied), sample.design.drawn_from
    if drawn_from is not None:  # a draw's strata need not be named again
        found = {
            name: codes
            for name, codes in found.items()
            if (drawn_from.codes < 0).all() or not clusters.nests(drawn_from.codes, codes)
        }
    return clusters.outermost(found)


def _clustered(sample: Sample, groups: dict[str, Codes], ids: dict[str, Codes]) -> Sample:
    """Cluster by the groups, and by the ids that repeat across them."""
    design = sample.design
    if design.group is not None and not groups:  # the labels come in whole groups, as a note says
        across = {name: codes for name, codes in ids.items() if not clusters.nests(codes, design.group)}
        ways = clusters.outermost(across)
        sample = _with(sample, crossing=ways)
    else:
        ways = clusters.outermost(groups | ids)
        sample = clusters.with_ways(sample, ways)
    notes = (Message("notes.repeated_ids", column=name) for name in ways if name not in groups)
    return _with(sample, *notes, grouped_by=[name for name in ways if name in groups])
