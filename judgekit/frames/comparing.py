"""A table and the options of a comparison, read into a Sample, its Systems and the Question."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property, reduce
from typing import Any, Self

import msgspec
import numpy as np
import pandas as pd

from judgekit import limits
from judgekit.analysis.contrasts import Contrasts
from judgekit.analysis.question import Question, Systems
from judgekit.analysis.results import JudgeResult
from judgekit.analysis.sample import Sample
from judgekit.analysis.validation import best_judge
from judgekit.answers import spelling
from judgekit.answers.base import MISSING
from judgekit.errors import InputError
from judgekit.frames import carried, clusters, columns, reading
from judgekit.frames.carried import Carried
from judgekit.frames.columns import Table, refuse
from judgekit.frames.loading import files, load
from judgekit.frames.options import QuestionOptions
from judgekit.frames.reading import TableSample
from judgekit.messages import Message, option
from judgekit.stats.designs import crossed
from judgekit.stats.engine import Codes, Index, Mask, Values
from judgekit.stats.imbalance import FALSE_ALARMS, imbalance, is_lower

_ASKED = r"(user )?(prompt|input|question|query|instruction|problem|task|test case)"
_PROMPTS = (columns.IDS, re.compile(rf"{_ASKED} ?(id|uuid|idx)|qid"), re.compile(rf"{_ASKED}( text)?"))
_WRITTEN = r"(output|response|completion|generation|reply|prediction)"
_OUTPUTS = re.compile(rf"((actual|model|system|generated) )?({_WRITTEN}|answer|summary|translation)( text)?")
_BESIDE = re.compile(
    r"reasoning|explanation|transcript|trajectory|tool calls|(retrieval )?contexts?|code|patch"
)
_FEWEST_PROMPTS = 5
_MOST_DISAGREEING = 0.25  # of the identical answers that both have a label; past it, they are not identical
_STRAY = 0.01  # of the rows: so few may differ by a slip in a text that the systems share
_STOCK = 0.75  # of the rows: a text that so many have may be no answer
_READING = (
    "human",
    "judge",
    "criterion",
    "positive",
    "scale",
    "labels",
    "exclude",
    "map",
    "merge",
    "group",
    "empty",
)


@dataclass(frozen=True)
class Compared:
    """A table whose systems are compared."""

    source: TableSample
    systems: Systems
    settled: Carried
    """The caller's options, and those that the table carries."""
    is_carried: bool

    @classmethod
    def of(cls, table: Table, options: Mapping[str, Any], *, drawing: bool = False) -> Self:
        """Read a table under TableOptions and QuestionOptions. The caller's win over the table's own."""
        given = {name: value for name, value in options.items() if value is not None}
        asked = {name: given.pop(name) for name in QuestionOptions.__annotations__ if name in given}
        frame = load(table, given)
        earlier = carried.read(frame)
        by = _systems_column(frame, asked.get("compare", earlier and earlier.compare))
        same = earlier is not None and earlier.compare == by
        earlier = (
            earlier if earlier and same else Carried(compare=by, options=earlier.options if earlier else {})
        )
        given = earlier.options | given
        source = reading.read(frame, given | {"by": by}, need_human=not drawing, need_judge=False)
        source = replace(source, files=files(table))
        if not source.sample.answer.names:
            refuse(
                frame,
                "there is no verdict or label yet to tell what the labels will be. Name them with "
                f"{option('labels')}, such as pass and fail.",
            )
        systems = Systems(by, columns.categories(source.frame, source.unjudged(by)))
        pair, notes = asked.get("pair", (earlier.pair or clusters.NONE) if same else None), []
        if pair is None and (pair := prompts_column(source.frame, systems)):
            notes.append(Message("compare.paired_by", column=pair))
        outputs: list[str] = []
        if pair := clusters.named(source.frame, pair):
            prompt = columns.categories(source.frame, source.unjudged(pair)).codes
            systems = replace(systems, prompt=prompt, pair=str(pair))
            named = asked.get("outputs", earlier.outputs or None)
            outputs, output, said = _outputs(source, systems, named)
            systems, notes = replace(systems, output=output), [*notes, *said]
        of = asked.get("of", earlier.of)
        changes = {name: asked[name] for name in Question.__struct_fields__ if name in asked}
        if "baseline" in changes:
            changes["baseline"] = as_name(changes["baseline"])
        settled = Carried(
            compare=by,
            pair=systems.pair,
            outputs=outputs,
            of=None if of is None else as_name(of),
            question=Question(**msgspec.structs.asdict(earlier.question) | changes),
            options={name: given[name] for name in _READING if name in given and _is_json(given[name])},
            left_out=earlier.left_out,
        )
        sample = _within_disagreement(replace(source.sample, notes=[*source.sample.notes, *notes]), systems)
        return cls(replace(source, sample=sample, of=of), systems, settled, same)

    @cached_property
    def judge(self) -> JudgeResult | None:
        """The decision on the best judge, if any can be held against a label."""
        sample = self.source.sample
        return (
            best_judge(sample)
            if any(sample.judged(one)[sample.label >= 0].any() for one in sample.judges)
            else None
        )

    def for_waves(self) -> Contrasts:
        """Return where the comparison stands, as one that waves are drawn for."""
        sample, judges = self.source.sample, self.source.sample.judges
        judge = self.judge.name if len(judges) > 1 and self.judge is not None else next(iter(judges), None)
        return Contrasts(sample, self.systems, self.settled.question.for_waves(), judge, self.source.of)


def is_asked(frame: pd.DataFrame, options: Mapping[str, Any]) -> bool:
    """Tell whether a draw or a plan is for a comparison, as the options or the table itself say."""
    asked = {name: options[name] for name in QuestionOptions.__annotations__ if options.get(name) is not None}
    declined = "compare" in asked and clusters.named(frame, asked["compare"]) is None
    if declined and len(asked) > 1:
        other = next(name for name in asked if name != "compare")
        raise InputError(f"{option('compare', 'none')} compares nothing. Leave out that or {option(other)}.")
    return not declined and (
        any(one is not False for one in asked.values()) or carried.read(frame) is not None
    )


def as_name(cell: object) -> str:
    """Spell a cell as `columns.categories` does."""
    return cell.strip() if isinstance(cell, str) else spelling.key(cell)


def _is_json(value: object) -> bool:
    try:
        return bool(msgspec.json.decode(msgspec.json.encode(value)) == value)
    except (TypeError, ValueError):
        return False


def _systems_column(frame: pd.DataFrame, name: str | None) -> str:
    if name is None and not columns.first(frame, "system"):
        refuse(
            frame,
            f'there is no column "system". Name the column of the systems to compare: {option("by")} for '
            f"`compare`, and {option('compare')} for `sample` and `plan`.",
        )
    return columns.column(frame, "system" if name is None else name)


def _matching(frame: pd.DataFrame, names: re.Pattern[str]) -> list[str]:
    return [
        name
        for name in frame.columns[~frame.columns.duplicated(keep=False)]
        if clusters.is_named(name, names)
    ]


@cache
def names_a_prompt(column: str) -> bool:
    """Tell whether a column is called as one of ids or prompts is."""
    return any(clusters.is_named(column, names) for names in _PROMPTS)


def prompts_column(frame: pd.DataFrame, systems: Systems) -> str | None:
    """Find the column of an id or a prompt that the systems share, the finest if there are several."""
    found = {}
    for name in (name for names in _PROMPTS for name in _matching(frame, names) if name != systems.column):
        codes, values = columns.categories(frame, name)
        shared = replace(systems, prompt=codes).partnered()
        answers = np.bincount(crossed(codes[shared], systems.of.codes[shared]))
        # A column with more rows to a value than it has values holds topics, and no prompts.
        if 2 * shared.sum() > len(frame) and len(values) >= max(_FEWEST_PROMPTS, answers.mean()):
            found[name] = len(answers)
    return max(found, key=found.__getitem__, default=None)


def _above_others(codes: Codes, group: Index, rows: Mask) -> Values:
    """Return how far each code lies above the mean of its group's, or NaN where it is alone or absent."""
    known = rows & (codes >= 0)
    size, total = (np.bincount(group, one)[group] for one in (known, known * codes))
    return np.where(known & (size > 1), codes - total / np.maximum(size, 1), np.nan)


def _within_disagreement(sample: Sample, systems: Systems) -> Sample:
    """Post-stratify on how a prompt's verdicts differ, where people chose by that what to label."""
    design, answered = sample.design, sample.label != MISSING
    if systems.prompt is None or sample.drawn or design.weighted_pool or not answered.any():
        return sample
    rows, together = systems.partnered(), np.bincount(systems.prompts[answered])
    for judge, verdict in sample.verdicts.items():
        known = crossed(crossed(design.stratum, systems.of.codes), sample.bands(judge))
        known = crossed(known, systems.identical(rows) + rows * 1)
        side = np.sign(np.nan_to_num(_above_others(verdict, systems.prompts, rows))).astype(np.intp) + 1
        if imbalance(known, side, answered, None, together @ together / together.sum())[0] < FALSE_ALARMS:
            design = replace(design, stratum=crossed(known, side))
    if design is sample.design:
        return sample
    return replace(sample, design=design, notes=[*sample.notes, Message("compare.by_disagreement")])


def _outputs(
    source: TableSample, systems: Systems, named: object
) -> tuple[list[str], Codes | None, list[Message]]:
    """Return the answers' columns and codes, and any note: those named, or those plainly the systems' own."""
    frame, sample = source.frame, source.sample
    if named is not None:
        given = (clusters.named(frame, name) for name in columns.as_list(named))  # type: ignore[arg-type]
        found = [source.unjudged(name) for name in given if name]
        return found, _coded(frame, found) if found else None, []
    roles = {*source.roles.humans, *source.roles.judges, systems.column, systems.pair}
    found = [name for name in _matching(frame, _OUTPUTS) if name not in roles and frame[name].notna().any()]
    if not found:
        return [], None, []
    is_written = any(re.search(_WRITTEN, spelling.key(name)) for name in found)
    found += [name for name in _matching(frame, _BESIDE) if name not in roles]
    output = _coded(frame, found)
    systems = replace(systems, output=output)
    rows, outputs = systems.partnered(), systems.outputs
    verdicts = [_above_others(one, outputs, rows) for one in sample.verdicts.values()]
    judged_apart = np.nan_to_num(verdicts).any()
    # A column that is the same for every system may hold the reference answer, as unequal verdicts show.
    differing = np.count_nonzero(rows & ~systems.identical(rows) & (output >= 0))
    if differing <= _STRAY * rows.sum() and (not (is_written and verdicts) or judged_apart):
        return [], None, []
    labels = _above_others(sample.label, outputs, rows)
    twins, unequal = (len(np.unique(outputs[some])) for some in (~np.isnan(labels), labels > 0))
    # Whoever reads only the answer cannot favour one system's copy. Two copies' leads are one observation.
    favoured = (
        is_lower(leads, systems.of.codes == at, effect=2)
        for leads in (labels, *verdicts)
        for at in range(min(len(systems.of.names), limits.COMPARED))
    )
    # Such as an agent's closing "Done.", where the work lies elsewhere.
    is_stock = np.bincount(output + 1)[1:].max(initial=0) > _STOCK * len(output) and judged_apart
    if is_stock or unequal > _MOST_DISAGREEING * twins + 2 or any(favoured):
        return [], None, [Message("compare.not_identical", columns=found)]
    return found, output, []


def _coded(frame: pd.DataFrame, names: list[str]) -> Codes:
    """Give one code to the rows that are equal in all these columns. One with no answer equals no other."""
    cells = [columns.factorize(frame[name]) for name in names]
    blank = np.array([*(not str(one).strip() for one in cells[0].names), True])
    return np.where(blank[cells[0].codes], -1, reduce(crossed, (one.codes for one in cells), None))  # type: ignore[arg-type]
