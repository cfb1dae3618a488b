"""One criterion of a rubric as a table of its own: its rows or columns, and the options that are for it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import pandas as pd

from judgekit import answers
from judgekit.answers.spelling import key, number
from judgekit.errors import InputError, suggest
from judgekit.frames import columns, criteria
from judgekit.frames.cells import rename_parts
from judgekit.frames.coding import renamed
from judgekit.frames.criteria import Criterion
from judgekit.messages import option
from judgekit.words import listed

_OF_LABELS = ("positive", "labels", "exclude")
_ROW = re.compile(r"(?<=data row )\d+(,\d{3})*")


def only(frame: pd.DataFrame, given: Mapping[str, Any]) -> tuple[pd.DataFrame, Mapping[str, Any]]:
    """Narrow a rubric to the one criterion that is asked for. Any other table stays as it is."""
    found = criteria.find(frame, given)
    chosen = criteria.picked(frame, found, given)
    if len(chosen) > 1:
        names = [one.name for one in chosen]
        columns.refuse(
            frame,
            f"this takes one criterion at a time, and the table has {listed(names)}. "
            f"Pick one, as in {option('criterion', names[0])}.",
        )
    return narrowed(frame, found, chosen[0], given) if chosen else (frame, given)


def narrowed(
    frame: pd.DataFrame, found: Sequence[Criterion], one: Criterion, given: Mapping[str, Any]
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Return the table and the options of one of the criteria `found`."""
    options = {**given, "criterion": criteria.NONE, "map": _own_map(found, one, given.get("map"))}
    for name in ("scale", *_OF_LABELS):
        options[name] = own_value(frame, found, one, name, given)
    if one.rows is not None:
        part = frame.iloc[one.rows]
    else:
        humans = list(one.humans) or [f"human_{one.name}"]
        # Other criteria's verdicts stay, since the labelled rows may have been chosen by them.
        others = {name for other in found for name in other.humans} - {*humans}
        part = frame.drop(columns=list(others)).assign(**{name: None for name in humans if name not in frame})
        scores = [name for name in columns.as_list(given.get("score")) if _is_for(name, found, one)]
        options |= {"human": humans, "judge": list(one.judges), "score": scores or None}
        if not one.judges:
            part = part.drop(columns=[name for other in found for name in other.judges])
    return part, {name: value for name, value in options.items() if value is not None}


def _is_for(score: str, found: Sequence[Criterion], one: Criterion) -> bool:
    """Tell whether a column of scores is named after this criterion, or after none."""
    named = [other.name for other in found if key(other.name) in key(score)]
    return max(named, key=len, default=one.name) == one.name


@contextmanager
def placing(one: Criterion) -> Iterator[None]:
    """Make an error name the criterion, and count the rows of the whole table."""
    try:
        yield
    except InputError as error:
        said, rows = str(error), one.rows
        if rows is not None:
            said = _ROW.sub(lambda found: f"{rows[int(found[0].replace(',', '')) - 1] + 1:,}", said)
        raise InputError(f'{said}\nThat is in the criterion "{one.name}".') from None


def own_value(
    frame: pd.DataFrame, found: Sequence[Criterion], one: Criterion, name: str, given: Mapping[str, Any]
) -> Any:
    """Return an option's value for one criterion. One that is given for all holds where it fits the cells."""
    value = _by_criterion(found, name, given.get(name))
    if isinstance(value, Mapping):
        return value.get(key(one.name))
    if value is None:
        return None

    def fits(criterion: Criterion) -> bool:
        cells = _cells(frame, criterion, given)
        if name == "scale":  # two words have no order to miss
            ordered = value in answers.FOR_TABLES and answers.FOR_TABLES[value].ordered
            return not ordered or len(cells) != 2 or all(number(cell) is not None for cell in cells)
        labels = value.split(",") if isinstance(value, str) else columns.as_list(value)
        return not cells.isdisjoint(map(key, labels))

    return value if fits(one) or not any(map(fits, found)) else None


def _by_criterion(found: Sequence[Criterion], name: str, value: Any) -> Any:
    """Read `{"tone": X}` or `"tone:X,style:Y"` as values by criterion. Any other value is for all."""
    names = [one.name for one in found]
    if isinstance(value, str):
        starts = rf"(?:^|[,;]) *({'|'.join(map(re.escape, names))}):"
        before, *parts = re.split(starts, value, flags=re.IGNORECASE)
        if parts and not before:
            value = dict(zip(parts[::2], parts[1::2], strict=True))
    if not isinstance(value, Mapping):
        return value
    for criterion in value:
        if key(criterion) not in map(key, names):
            raise InputError(
                f'{option(name)} names "{criterion}", which is no criterion. {suggest(str(criterion), names)}'
            )
    return {key(criterion): own for criterion, own in value.items()}


def _cells(frame: pd.DataFrame, one: Criterion, given: Mapping[str, Any]) -> set[str]:
    """Return the keys of a criterion's verdicts and labels, and of what `map` or `merge` may make of them."""
    names = [*one.humans, *one.judges]
    if one.rows is not None:
        for role in ("human", "judge"):
            named = [columns.first(frame, name) for name in columns.as_list(given.get(role))]
            names += filter(None, named) if any(named) else columns.named(frame, role)
    parts = (frame[name] if one.rows is None else frame[name].iloc[one.rows] for name in names)
    cells = {key(cell) for part in parts for cell in columns.factorize(part).names} - {""}
    for name in ("map", "merge"):
        if given.get(name):
            cells |= {*map(key, renamed(sorted(cells), given[name], name))}
    return cells


def _own_map(found: Sequence[Criterion], one: Criterion, given: Any) -> Any:
    """Leave out the renames that are for another criterion or its columns."""
    parts = rename_parts(given, "map")
    others = {key(name) for other in found for name in (other.name, *other.humans, *other.judges)}
    if not any(scope and key(scope) in others for scope, _ in parts):
        return given
    others -= {*map(key, (*one.humans, *one.judges))}
    own: dict[Any, Any] = {}
    for scope, pairs in parts:
        if scope is None or key(scope) == key(one.name):
            own |= pairs
        elif key(scope) not in others:
            own[scope] = {**own.get(scope, {}), **pairs}
    return own
