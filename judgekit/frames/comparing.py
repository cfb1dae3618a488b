"""A table and the options of a comparison, read into a Sample, its Systems and the Question."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property, reduce
from typing import Any, Self

import msgspec
import numpy as np
import pandas as pd

from judgekit.analysis.contrasts import Contrasts
from judgekit.analysis.question import Question, Systems
from judgekit.analysis.results import JudgeResult
from judgekit.analysis.validation import best_judge
from judgekit.answers import spelling
from judgekit.errors import InputError
from judgekit.frames import carried, clusters, columns, reading
from judgekit.frames.carried import Carried
from judgekit.frames.columns import Table, refuse
from judgekit.frames.loading import files, load
from judgekit.frames.options import QuestionOptions
from judgekit.frames.reading import TableSample
from judgekit.messages import Message, option
from judgekit.stats.designs import crossed
from judgekit.stats.engine import Codes

_ASKED = r"(user )?(prompt|input|question|query|instruction|problem|task|test case)"
_PROMPTS = (columns.IDS, re.compile(rf"{_ASKED} ?(id|uuid|idx)|qid"), re.compile(rf"{_ASKED}( text)?"))
_WRITTEN = r"(output|response|completion|generation|reply|prediction)"
_OUTPUTS = re.compile(rf"((actual|model|system|generated) )?({_WRITTEN}|answer|summary|translation)( text)?")
_BESIDE = re.compile(
    r"reasoning|explanation|transcript|trajectory|tool calls|(retrieval )?contexts?|code|patch"
)
_FEWEST_PROMPTS = 5
_MOST_DISAGREEING = 0.25  # of the identical answers that both have a label; past it, they are not identical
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
            outputs = _output_columns(source, systems, named)
            systems = replace(systems, output=_coded(source.frame, outputs))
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
        sample = replace(source.sample, notes=[*source.sample.notes, *notes])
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


def _output_columns(source: TableSample, systems: Systems, named: object) -> list[str]:
    """Return the columns that hold the answers: those named, or those that are plainly the systems' own."""
    frame, sample = source.frame, source.sample
    if named is not None:
        given = (clusters.named(frame, name) for name in columns.as_list(named))  # type: ignore[arg-type]
        return [source.unjudged(name) for name in given if name]
    roles = {*source.roles.humans, *source.roles.judges, systems.column, systems.pair}
    found = [name for name in _matching(frame, _OUTPUTS) if name not in roles and frame[name].notna().any()]
    if not found:
        return []
    systems = replace(systems, output=_coded(frame, found))
    rows, outputs = systems.partnered(), systems.outputs

    def differing(codes: Codes) -> tuple[int, int]:
        known = rows & (codes >= 0)
        twins = int(np.count_nonzero(np.bincount(outputs[known]) > 1))
        return len(np.unique(crossed(outputs[known], codes[known]))) - len(np.unique(outputs[known])), twins

    # A column that is the same for every system may hold the reference answer, as unequal verdicts show.
    is_reference = (systems.identical(rows) | ~rows | (systems.output == -1)).all() and (
        not sample.verdicts or any(differing(one)[0] for one in sample.verdicts.values())
    )
    unequal, twins = differing(sample.label)
    if is_reference or unequal > _MOST_DISAGREEING * twins + 2:
        return []
    return found + [name for name in _matching(frame, _BESIDE) if name not in roles]


def _coded(frame: pd.DataFrame, names: list[str]) -> Codes | None:
    """Give one code to the rows that are equal in all these columns. One with no answer equals no other."""
    if not names:
        return None
    cells = [columns.factorize(frame[name]) for name in names]
    blank = np.array([*(isinstance(one, str) and not one.strip() for one in cells[0].names), True])
    return np.where(blank[cells[0].codes], -1, reduce(crossed, (one.codes for one in cells), None))  # type: ignore[arg-type]
