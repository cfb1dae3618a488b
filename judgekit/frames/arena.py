"""An arena's table: a row for each match, with two columns of systems."""

import re
from collections.abc import Mapping
from typing import Any

import pandas as pd

from judgekit.analysis import arena
from judgekit.analysis.question import Question
from judgekit.analysis.results import Arena
from judgekit.analysis.sides import Sides
from judgekit.analysis.validation import best_judge
from judgekit.answers import spelling
from judgekit.frames import columns, reading
from judgekit.frames.columns import refuse
from judgekit.frames.comparing import as_name
from judgekit.frames.options import Names
from judgekit.messages import option

_FIRST = re.compile(r"(model|system|agent|generator)( name| id)? ?(a|1|left)")
_SECOND = {"a": "b", "1": "2", "left": "right"}


def side_columns(frame: pd.DataFrame, by: Names) -> list[str]:
    """Return the two columns of systems that `by` names, or that the table plainly has, or else none."""
    named = columns.as_list(by)
    if len(named) == 1 and isinstance(named[0], str) and not columns.first(frame, named[0]):
        named = [name.strip() for name in named[0].split(",")]
    if len(named) > 2:
        refuse(frame, f"{option('by')} takes the column of systems, or an arena's two. Name fewer.")
    if not named and not columns.first(frame, "system"):
        for name in frame.columns:
            found = _FIRST.fullmatch(key := spelling.key(name))
            if found and (other := columns.first(frame, key.removesuffix(found[3]) + _SECOND[found[3]])):
                return [name, other]
    found_columns = [columns.column(frame, name) for name in named] if len(named) == 2 else []
    if len(set(found_columns)) == 1:
        refuse(frame, f'{option("by")} names "{named[0]}" twice. Name the column of each side.')
    return found_columns


def compare(
    frame: pd.DataFrame, sides: list[str], asked: Mapping[str, Any], options: Mapping[str, Any]
) -> tuple[Arena, reading.TableSample]:
    """Rank the systems in the columns `sides`, for the QuestionOptions that are `asked`."""
    asked = {name: one for name, one in asked.items() if one is not None}
    arena.check_options(asked)
    if "pair" in asked:  # the matches on one prompt are a cluster
        options = {"group": asked["pair"], **options}
    source = reading.read(frame, options, need_judge=False, studied=sides)
    source.require_labels()
    coded = {name: columns.categories(source.frame, source.unjudged(name)) for name in sides}
    baseline = as_name(asked["baseline"]) if "baseline" in asked else None
    question = Question(baseline=baseline, margin=asked.get("margin"), fixed_set=bool(asked.get("fixed_set")))
    found = arena.compare(
        source.sample,
        Sides.of(coded, declared=bool(options.get("labels"))),
        question,
        best_judge(source.sample),
    )
    return found, source
