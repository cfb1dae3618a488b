"""`compare`, `sample` and `plan` for what a study asks of a metric: a comparison, a floor or a ceiling."""

from collections.abc import Sequence
from math import ceil
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from judgekit.analysis import comparison_plan, prompt_draw
from judgekit.analysis.comparison_plan import ComparisonPlan
from judgekit.analysis.design import Categories
from judgekit.analysis.draw import StratumDraw, Wave, allocate, choose
from judgekit.analysis.sample import Sample
from judgekit.analysis.standing import standings
from judgekit.errors import InputError
from judgekit.judging.step import Step
from judgekit.messages import Message, command
from judgekit.results import Result
from judgekit.stats.engine import Index, Mask
from judgekit.study import compared, pool, requirements, sampling, weights
from judgekit.study.compared import PromptRows, StudyRanking
from judgekit.study.decisions import StepDecision
from judgekit.study.folder import StudyFolder
from judgekit.study.posing import Posed
from judgekit.study.record import BATCH, StepRecord
from judgekit.study.requirements import HeldFigure
from judgekit.study.settings import Rate
from judgekit.study.snapshot import Snapshot

_FIRST_WAVE = 100  # labels for each figure that is held against a limit
_NEAR = 0.02  # of the scale: a figure that is this near its limit is not worth deciding
_LATER_LOOKS = 2.0  # about how many times the labels a later look needs, at its stricter level


def sample(study: StudyFolder, metric: str, n: int | None, seed: int | None) -> tuple[Wave, Path | None]:
    """Draw the next wave for a metric's comparison, or once that is answered, for its limits."""
    rate, seed = study.asked[metric], study.settings.seed if seed is None else seed
    step = study.step(rate.step)
    with study.lock():
        if rate.by:
            _require_sound(study, rate)
        ready, snapshot = sampling.drawable(study, step), Snapshot(study)
        limits = requirements.check(snapshot, metric, rate).figures if rate.limited else []
        undecided = [one for one in limits if one.limits == "open"]
        if rate.compares:
            draw, decided = _Draw(ready, seed), snapshot.decided(step.name)
            if not (undecided and _is_answered(draw.rows, decided, rate)):
                drawn = draw.of_prompts(decided, rate, n)
                if drawn[0].n or drawn[0].open or not undecided:
                    return drawn
        size, reason = (n, "") if n else _for_limits(ready.sample, metric, rate, limits)
        if not size:
            return _nothing(ready, reason), None
        if not rate.by:
            return of_pool(study, step, size, seed)
        names = [one.name for one in undecided or limits if one.limits]
        return _Draw(ready, seed).of_systems(names, size)


def of_pool(
    study: StudyFolder, step: Step, n: int | None, seed: int | None, width: float | None = None
) -> tuple[Wave, Path | None]:
    """Draw from all items: after a comparison's waves, within their strata, so that every label counts."""
    if not (study.compared(step) and any(wave.members for wave in study.waves(step))):
        return sampling.sample(study, step, n, seed, width)
    seed = study.settings.seed if seed is None else seed
    with study.lock():
        ready = sampling.drawable(study, step)
        due = allocate(ready.record.compact, n, seed, standings(ready.record.compact, width=width))[0]
        if not due.n:
            return _nothing(ready, due.reason), None
        wave, path = _Draw(ready, seed).of_systems([], due.n)
        return msgspec.structs.replace(wave, forecast=due.forecast, width=due.width), path


def _require_sound(study: StudyFolder, rate: Rate) -> None:
    """Refuse a comparison that cannot be made, or not blind, before any file is changed for it."""
    step = study.step(rate.step)
    if shown := [name for name in rate.by if name in (*step.show, *step.more)]:
        raise InputError(
            f'{step.name}: raters are shown "{shown[0]}", so they would know whose answer they label. In '
            "judgekit.toml, list the other fields in the step's `show`."
        )
    summary = sampling.current(study, step)[0]
    assert summary.prompts
    rows = PromptRows(StepRecord(study, step, summary), summary.prompts)
    compared.named(rate, rows.sides[0].names)
    compared.contrasts(compared.narrowed(rows, rows.stratified, rate))


def _nothing(ready: sampling.Drawable, reason: str) -> Wave:
    sample, number = ready.sample, len(ready.record.waves) + 1
    return Wave(
        wave=number, strata=[], open=int(sample.open.sum()), skipped=sample.skipped, reason=reason, undrawn=0
    )


class _Draw:
    """A wave from some of a step's systems."""

    def __init__(self, ready: sampling.Drawable, seed: int) -> None:
        record, columns = ready.record, ready.record.study.compared(ready.record.step)
        assert columns
        self.ready, self.seed = ready, seed
        self.rows = PromptRows(record, pool.count_prompts(record.study, record.step, ready.items, columns))
        place = {item: at for at, item in enumerate(ready.items.ids)}
        self.places = np.array([place[item] for item in self.rows.ids])
        set_aside = ({row.id for row in record.summary.drawn} - record.random) | record.barred
        self.usable = np.array([item not in set_aside for item in self.rows.ids])

    def of_prompts(self, decided: StepDecision, rate: Rate, n: int | None) -> tuple[Wave, Path | None]:
        """Draw whole prompts for the comparison."""
        if n is None and _is_settled_by_weights(self.rows, decided, rate):
            return _nothing(self.ready, Message("compare.answered")), None
        asked = compared.narrowed(self.rows, self.rows.stratified, rate, self.usable)
        found = compared.contrasts(asked, decided.judge)
        drawn = prompt_draw.draw(found, n, self.rows.ids[asked.rows], self.seed)
        return self._save(drawn.wave, asked.rows, drawn.strata, drawn.rows, drawn.dev, found.question.planned)

    def of_systems(self, names: list[str], n: int) -> tuple[Wave, Path | None]:
        """Draw single answers of these systems, or of all if none is named."""
        codes, known = self.rows.sides[0]
        rows = np.flatnonzero((np.isin(codes, [*map(known.index, names)]) | (not names)) & self.usable)
        part = self.rows.stratified.only(rows)
        wave, strata = allocate(part, n, self.seed)
        return self._save(
            wave, rows, strata, *choose(part, wave, strata, self.rows.ids[rows], self.seed), None
        )

    def _save(
        self, wave: Wave, among: Index, strata: Categories, rows: Index, dev: Mask, planned: float | None
    ) -> tuple[Wave, Path | None]:
        """Save a wave that was drawn `among` some rows, with strata that cover the whole pool."""
        wave = msgspec.structs.replace(wave, wave=len(self.ready.record.waves) + 1)
        if not len(rows):
            return wave, None
        codes, names = self._whole(among, strata)
        free = self.usable & self.rows.stratified.free
        counts = (np.bincount(codes[some], minlength=len(names)) for some in (self.usable, free, among[rows]))
        wave.strata = [StratumDraw(name, *map(int, row)) for name, *row in zip(names, *counts, strict=True)]
        by_place = sampling.by_place(self.ready, codes[self.usable], self.places[self.usable])
        chosen = self.places[among[rows]]
        return wave, sampling.save_wave(self.ready, wave, chosen, by_place, dev, self.seed, planned or 0.0)

    def _whole(self, among: Index, strata: Categories) -> Categories:
        """Add a stratum for the other rows, and end each name with its batch, as `weights` reads it."""
        names = [weights.ANY_BATCH.sub("", name) for name in strata.names]
        codes = np.full(len(self.places), len(names))
        codes[among] = strata.codes
        found = Categories(codes, [*names, "left out"]).filled("")
        found = found.crossed(Categories(self.rows.apart * 1, ["", compared.EARLIER]).filled(""))
        if batch := self.rows.stratified.design.strata.get(BATCH):
            found = found.crossed(batch)
        tidy = [" | ".join(dict.fromkeys(filter(None, name.split(" | ")))) for name in found.names]
        if len(set(tidy)) < len(tidy):
            tidy = [f"#{at} {name}" for at, name in enumerate(tidy, 1)]
        return found._replace(names=tidy)


def _for_limits(sample: Sample, metric: str, rate: Rate, figures: Sequence[HeldFigure]) -> tuple[int, str]:
    """Return the labels that the next wave for a floor or a ceiling should have, or why it has none."""
    undecided = [one for one in figures if one.limits == "open"]
    if figures and not undecided:
        return 0, Message("require.decided", metric=metric)
    if sample.open.any():
        return 0, Message("waves.open_rows", open=int(sample.open.sum()), drawn=sample.drawn)
    scale = sample.answer.scale
    span = float(np.ptp(scale.limits)) if scale.ordered and not rate.label else 1.0
    gap = rate.difference or _NEAR * span
    wanted = sum(_further_labels(one, rate, gap) for one in undecided) if figures else _FIRST_WAVE
    if not (left := sample.items() - sample.drawn):
        return 0, Message("require.no_items")
    return min(wanted, left), Message("require.near_limit", metric=metric, gap=gap)


def _further_labels(figure: HeldFigure, rate: Rate, gap: float) -> int:
    """Return the labels that should decide if the estimate is right, but at most as many again as it has."""
    value, (low, high) = figure.interval.value, figure.interval.deciding
    if value is None or low is None or high is None or figure.n < _FIRST_WAVE / 2:
        return _FIRST_WAVE
    reach = (high - low) / 2
    if reach <= gap:
        return 0
    distance = min(abs(value - limit) for limit in (rate.floor, rate.ceiling) if limit is not None)
    growth = _LATER_LOOKS * (reach / max(distance, gap)) ** 2 - 1
    return ceil(figure.n * min(max(growth, 0.5), 1))


class LimitPlan(Result, kw_only=True):
    """The next wave for a floor or a ceiling. How many follow depends on how near the limit the figure is."""

    TEXT = "requirements:plan"

    items: int
    labelled: int
    next_wave: int
    reason: str
    """Why there is no next wave."""
    hours: float


def plan(snapshot: Snapshot, metric: str, rate: Rate, seconds: float) -> ComparisonPlan | LimitPlan:
    """Forecast the waves that `sample` draws for a metric's comparison, or for its limits."""
    study, decided = snapshot.study, snapshot.decided(rate.step)
    undecided = rate.limited and requirements.check(snapshot, metric, rate).outcome == "open"
    if rate.compares:
        rows = compared.read(study, decided, rate)
        found = compared.contrasts(compared.narrowed(rows, rows.stratified, rate), decided.judge)
        planned = comparison_plan.plan(found, seconds, study.settings.seed)
        if _is_settled_by_weights(rows, decided, rate):
            planned.next_wave, planned.reason, planned.forecasts = 0, Message("compare.answered"), []
        if planned.next_wave or planned.open or not undecided:
            return planned
    sample = sampling.on_record(study, decided.step).compact
    size, reason = _for_limits(sample, metric, rate, requirements.check(snapshot, metric, rate).figures)
    return LimitPlan(
        items=sample.items(),
        labelled=sample.labels,
        next_wave=size,
        reason="" if size else reason,
        hours=round(size * seconds / 3600, 2),
    )


def _is_settled_by_weights(rows: PromptRows, decided: StepDecision, rate: Rate) -> bool:
    """Tell whether waves that a comparison's cannot be set beside have answered it by themselves."""
    return rows.weighted and _is_answered(rows, decided, rate)


def _is_answered(rows: PromptRows, decided: StepDecision, rate: Rate) -> bool:
    asked = compared.narrowed(rows, rows.sample(admitted=bool(decided.decision)), rate)
    return not comparison_plan.unanswered(compared.contrasts(asked, decided.judge))


def compare(snapshot: Snapshot, posed: Posed) -> StudyRanking:
    """Compare the systems, and for the question that judgekit.toml states, say what `sample` would draw."""
    study, rate, decided = snapshot.study, posed.rate, snapshot.decided(posed.rate.step)
    rows = compared.read(study, decided, rate)
    warnings: dict[str, Any] = {"label_sources": study.label_sources, "loosened": snapshot.loosened}
    if len(rate.by) > 1:
        return compared.StudyArena(**msgspec.structs.asdict(compared.matches(decided, rows, rate)) | warnings)
    found = compared.ranking(decided, rows, rate)
    if not any(one.n for one in found.systems) and not rate.required:
        draw = command("sample", compare=found.by, difference=0.05)
        raise InputError(f"No label counts for {rate.step} yet. Draw some with `{draw}`, and label them.")
    if (
        not posed.changes
        and (rate.margin or rate.difference)
        and not _is_settled_by_weights(rows, decided, rate)
    ):
        asked = compared.narrowed(rows, rows.stratified, rate)
        found.next_wave, found.no_wave = comparison_plan.due(compared.contrasts(asked, decided.judge))
    return StudyRanking(**msgspec.structs.asdict(found) | warnings)
