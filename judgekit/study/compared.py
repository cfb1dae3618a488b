"""A study's systems as `analysis` compares them: the committed counts of prompts, spread out into rows."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import msgspec
import numpy as np

from judgekit.analysis import arena, comparison_plan
from judgekit.analysis.contrasts import Contrasts
from judgekit.analysis.design import Categories, post_strata
from judgekit.analysis.question import Question, Systems, system_code
from judgekit.analysis.results import Arena, JudgeResult, Ranking
from judgekit.analysis.sample import Sample
from judgekit.analysis.sides import Sides
from judgekit.analysis.systems import compare
from judgekit.analysis.validation import best_judge
from judgekit.answers.base import MISSING
from judgekit.errors import InputError
from judgekit.frames.clusters import with_ways
from judgekit.messages import Message, command
from judgekit.results import view
from judgekit.stats.engine import Index, Mask
from judgekit.study import sampling, step_items
from judgekit.study.decisions import StepDecision
from judgekit.study.folder import StudyFolder
from judgekit.study.labels_alone import LabelsAlone
from judgekit.study.pool import COHORT_AT, count_prompts
from judgekit.study.prompts import Answer, Columns, PromptCounts
from judgekit.study.record import StepRecord
from judgekit.study.requirements import obstacle
from judgekit.study.settings import Rate
from judgekit.words import listed

EARLIER = "drawn earlier"
"""Marks the strata of items whose wave cannot be set beside a comparison's. They stand for themselves."""


class _BlindLabels(StepRecord):
    """The record with every blind label, for strata that are known by other means than the weights."""

    @cached_property
    def _unseen(self) -> set[str]:
        return self.random

    @cached_property
    def _weights(self) -> dict[str, float]:
        return dict.fromkeys(self.random, 1.0)


class PromptRows:
    """A step's pool with a row for each item, of which those in `counts.places` are known by their ids."""

    def __init__(self, record: StepRecord, counts: PromptCounts) -> None:
        self.record, self.counts = record, counts
        prompts, sizes = np.array([(count, len(answers)) for count, answers in counts.kinds]).T
        tiled = [np.tile(np.array(answers), (count, 1)) for count, answers in counts.kinds]
        self.answers = dict(zip(Answer._fields, np.concatenate(tiled).T, strict=True))
        self.prompt = np.repeat(np.arange(prompts.sum()), np.repeat(sizes, prompts))
        starts = (prompts * sizes).cumsum() - prompts * sizes
        self.ids = np.full(len(self.prompt), None, object)
        for item, (kind, number, answer) in counts.places.items():
            self.ids[starts[kind] + number * sizes[kind] + answer] = item
        place = {(cell[0], None, *cell[2:-1]): at for at, cell in enumerate(record.summary.counts)}
        self.places = np.array([place[cell] for cell in counts.cells], np.intp)[self.answers["cell"]]
        self.cohort = np.array([cell[COHORT_AT] for cell in counts.cells])[self.answers["cell"]]

    @cached_property
    def sides(self) -> list[Categories]:
        """Each row's system, for each of the columns that are compared."""
        names = sorted({name for system in self.counts.systems for name in system} - {""})
        codes = np.array([[names.index(name) if name else -1 for name in one] for one in self.counts.systems])
        return [Categories(side[self.answers["system"]], names) for side in codes.T]

    def strays(self, held: Collection[str]) -> int:
        """Count the items that came after all those of the `held` systems, and are not compared."""
        codes, names = self.sides[0]
        own = np.isin(codes, [*map(names.index, held)])
        compared = Systems("", self.sides[0], self.prompt if self.counts.columns.pair else None).partnered()
        later = self.cohort > self.cohort[own & compared].max(initial=0)
        return int(np.count_nonzero((own | (codes < 0)) & ~compared & later))

    def of(self, record: StepRecord) -> Sample:
        """Return a record's sample on these rows, clustered by the groups that span several prompts."""
        sample, cluster = record.sample_of(self.ids.tolist(), self.places), self.answers["cluster"]
        if self.counts.group is not None:
            sample = with_ways(
                sample.unclustered(), {self.counts.group: cluster} if self.counts.group else {}
            )
        design = replace(sample.design, group=cluster if cluster.max() >= 0 else None)
        return replace(sample, design=design, signals={}, slices={})

    def sample(self, *, admitted: bool = False) -> Sample:
        """Return the sample that holds for the waves as they were drawn."""
        record = self.record
        if not self.weighted:
            return self.stratified
        as_drawn = record.verdicts_as_drawn and not record.late
        return self.of(
            record if admitted or as_drawn else LabelsAlone(record.study, record.step, record.summary)
        )

    @cached_property
    def weighted(self) -> bool:
        """Whether the waves were drawn from strata that are neither today's nor on record, item by item."""
        return not self.counts.strata and (not self.record.strata_as_drawn or bool(self.record.late))

    @cached_property
    def apart(self) -> Mask:
        """The items that such waves drew, which a comparison's waves cannot be set beside."""
        if self.weighted:
            drawn = {item.id for wave in self.record.waves for item in wave.items}
            return np.array([item in drawn for item in self.ids])
        marked = np.array([*(EARLIER in name for name in self.counts.strata), False])
        return np.asarray(marked[self.answers["stratum"]])

    @cached_property
    def stratified(self) -> Sample:
        """The sample in the strata of its draws, with the verdicts that no label can have shaped."""
        record = self.record
        if not self.counts.strata and not self.weighted:
            return self.of(record)
        sample = self.of(_BlindLabels(record.study, record.step, record.summary))
        drawn_from = Categories(self.answers["stratum"], self.counts.strata)
        if self.weighted:
            drawn_from = Categories(self.apart * 1, ["not drawn", EARLIER]).filled("")
        wave = np.where(self.apart & (sample.label >= 0), 0, sample.wave)
        stratum = post_strata(sample.design.strata.values(), drawn_from, wave)
        numbers = np.unique(wave[~self.apart]).tolist()
        verdicts = {
            judge: np.where(self.cohort > self._last_revised(judge, numbers), codes, MISSING)
            for judge, codes in sample.verdicts.items()
        }
        design = replace(sample.design, stratum=stratum, drawn_from=drawn_from, weight=None, wave=wave)
        return replace(sample, verdicts=verdicts, design=design)

    def _last_revised(self, judge: str, numbers: list[int]) -> int:
        """Return the last of these waves whose labels may have shaped the judge's present verdicts."""
        record = self.record
        waves = (wave for wave in record.waves if wave.wave in numbers)
        changed = (
            wave.wave
            for wave in waves
            if wave.wave in record.late
            or wave.id in record.summary.rejudged
            or not record.drawn_for(wave, judge)
        )
        return max(changed, default=0)


def read(study: StudyFolder, decided: StepDecision, rate: Rate) -> PromptRows:
    """Read the rows from the committed files if they count by these columns, and else from the database."""
    step, summary, columns = decided.step, decided.summary, Columns(rate.by, rate.pair)
    if blocked := obstacle(study, decided):
        raise InputError(
            f"The systems of {step.name} cannot be compared yet: {blocked[0]}. Next: {blocked[1]}"
        )
    assert summary is not None
    record, counts = decided.record or StepRecord(study, step, summary), summary.prompts
    if counts is None or counts.columns != columns:
        if not (study.has_store and step_items.origins(study, step)):
            quoted = [f'"{name}"' for name in columns.names]
            raise InputError(
                f"The committed files do not count {step.name} by {listed(quoted)}, and its "
                f"items are not here. Run `{command('ingest', 'PATH')}` and `{command('judge')}`. For every "
                "clone to compare them, put `compare` and `pair` in the metric's table in judgekit.toml."
            )
        with study.lock():
            items = sampling.as_recorded(record)
            counts = count_prompts(study, step, items, columns).listing([row.id for row in summary.drawn])
    return PromptRows(record, counts)


@dataclass(frozen=True)
class ComparedRows:
    """The rows of the systems that a question is about."""

    rows: Index
    """Their places among the `PromptRows`."""
    sample: Sample
    systems: Systems
    question: Question
    of: str | None


def narrowed(pool: PromptRows, sample: Sample, rate: Rate, usable: Mask | bool = True) -> ComparedRows:
    """Cut the pool down to the baseline and the systems that are held against it, or else keep them all."""
    columns, [(codes, names)] = pool.counts.columns, pool.sides
    kept = list(range(len(names)))
    baseline = system_code(str(rate.baseline), names, rate.by[0], rate.step) if rate.baseline != "" else None
    if baseline is not None and rate.systems:
        kept = sorted({baseline, *named(rate, names)})
    if baseline is not None:
        sample = _with_given(sample, codes == baseline, np.isin(codes, kept) & (codes != baseline))
    rows = np.flatnonzero((np.isin(codes, kept) | (len(kept) == len(names))) & usable)
    of = Categories(
        np.where(codes[rows] < 0, -1, np.searchsorted(kept, codes[rows])), [names[at] for at in kept]
    )
    prompt, output = (pool.prompt[rows], pool.answers["output"][rows]) if columns.pair else (None, None)
    drawn = set(np.unique(sample.wave[rows][codes[rows] != baseline]).tolist())
    question = Question(
        baseline=None if baseline is None else names[baseline],
        margin=rate.margin,
        difference=rate.difference,
        fixed_set=rate.fixed_set,
        lower_is_better=rate.lower_is_better,
        planned=next((one.planned for one in pool.record.waves if one.planned and one.wave in drawn), None),
        attempts=1 + len(pool.record.lost),
    )
    systems = Systems(columns.by[0], of, prompt, output, columns.pair)
    return ComparedRows(rows, sample.only(rows), systems, question, str(rate.label) or None)


def named(rate: Rate, names: list[str]) -> list[int]:
    """Return the places of the systems that a question names, its baseline aside."""
    return [system_code(str(name), names, rate.by[0], rate.step) for name in rate.systems]


def _with_given(sample: Sample, baseline: Mask, others: Mask) -> Sample:
    """Take a baseline's labels as given, if all its answers had one before any other system's was drawn."""
    wave = sample.wave
    first = wave[others & (wave > 0)].min(initial=wave.max() + 1)
    if not (sample.label[baseline] >= 0).all() or wave[baseline].max() >= first:
        return sample
    return replace(sample, design=replace(sample.design, wave=wave * ~baseline))


def ranking(decided: StepDecision, pool: PromptRows, rate: Rate) -> Ranking:
    """Compare the systems. The step's decision says only what the figures are said to rest on."""
    asked = narrowed(pool, pool.sample(admitted=bool(decided.decision)), rate)
    return compare(asked.sample, asked.systems, asked.question, _judge(decided, pool, asked.sample), asked.of)


def matches(decided: StepDecision, pool: PromptRows, rate: Rate) -> Arena:
    """Rank the systems of an arena, whose step's first two labels stand for the two columns."""
    arena.check_options({"lower_is_better": rate.lower_is_better, "systems": rate.systems or None})
    sample = pool.sample(admitted=bool(decided.decision))
    if rate.pair:  # the matches on one prompt are a cluster
        wider = {} if sample.design.group is None else {"group": sample.design.group}
        sample = with_ways(sample, wider | {rate.pair: pool.prompt})
    sides = Sides.of(dict(zip(rate.by, pool.sides, strict=True)), declared=bool(sample.answer.pair))
    question = Question(baseline=str(rate.baseline) or None, margin=rate.margin, fixed_set=rate.fixed_set)
    return arena.compare(sample, sides, question, _judge(decided, pool, sample))


def contrasts(asked: ComparedRows, judge: str = "") -> Contrasts:
    """Return where the comparison stands, as one that waves are drawn for."""
    judge = judge or asked.sample.judges[0]
    return Contrasts(asked.sample, asked.systems, asked.question.for_waves(), judge, asked.of)


def has_wave(decided: StepDecision, pool: PromptRows, rate: Rate) -> bool:
    """Tell whether rows are open, or `sample` would draw some for the comparison."""
    planned = comparison_plan.plan(contrasts(narrowed(pool, pool.stratified, rate), decided.judge), 0, 0)
    return bool(planned.open or planned.next_wave)


class StudyRanking(Ranking, kw_only=True):
    """What `Study.compare` found. Like every output of a study, it starts with the study's warnings."""

    label_sources: list[str]
    loosened: Sequence[Message]

    def __repr__(self) -> str:
        return "\n".join([*view("caveat:top")(self.label_sources, self.loosened), super().__repr__()])

    def to_dict(self) -> dict[str, Any]:
        found = {key: value for key, value in super().to_dict().items() if key != "loosened"}
        return {**view("caveat:top_json")(self.label_sources, self.loosened), **found}


class StudyArena(StudyRanking, kw_only=True):
    """What `Study.compare` found in an arena."""

    TEXT = Arena.TEXT
    HTML = Arena.HTML


def _judge(decided: StepDecision, pool: PromptRows, sample: Sample) -> JudgeResult | None:
    if decided.best is None:
        # The labels of a comparison may stand for its systems, and not for the whole pool.
        paired = any(sample.judged(name)[sample.label >= 0].any() for name in sample.verdicts)
        found = best_judge(sample) if paired else None
        held = {"status": decided.decision.status, "reasons": decided.decision.reasons}
        return None if found is None else msgspec.structs.replace(found, **held)
    if decided.decision and sample.policy.max_slice_bias is not None:
        whole = pool.record.sample_of(pool.ids.tolist(), pool.places)
        return best_judge(replace(whole, slices={**whole.slices, pool.counts.columns.by[0]: pool.sides[0]}))
    return decided.best
