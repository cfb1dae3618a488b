"""Labels that may not mean the same from one column to the next: refused where likely, else noted."""

from difflib import get_close_matches

import numpy as np

from judgekit.answers import spelling
from judgekit.frames.cells import LabelCells, LabelColumn
from judgekit.frames.columns import refuse
from judgekit.messages import Message, option
from judgekit.words import listed

_TO_FILL = "…"
_FEW = 6  # with more classes than this, a sample easily lacks some on each side
_SHORT = 24  # the grades of a short scale, half points included


def check_stated(cells: LabelCells, stated: list[str], excluded: list[str]) -> None:
    for word in sorted(cells.used().difference(stated, excluded)):
        slips = [near for near in get_close_matches(word, stated) if spelling.misspelt(word, near)]
        nearest = slips[0] if len(slips) == 1 else _TO_FILL
        known = listed([cells.shown[one] for one in stated])
        refuse(
            cells.frame,
            f"{cells.place(word)}, which is not among the labels {known}.\n"
            f"Correct the cell, add it to the labels, or map it: {_map(cells, '', [(word, nearest)])}",
        )


def check_junk(cells: LabelCells, keys: list[str], ordered: bool, guess: bool) -> None:
    """Refuse a spreadsheet's error, and a word among numbers that are plainly no classes."""
    words = [one for one in keys if spelling.number(one) is None]
    numbers = set(keys) - set(words)
    measures = len(numbers) > _SHORT or any("." in one for one in numbers)
    measured = ordered or (
        guess and measures and all(one.used() & numbers for one in cells.all if one.used())
    )
    among_numbers = measured and len(words) < len(numbers)
    junk = spelling.FORMULA_ERRORS | ({"inf", "-inf"} if numbers else set())
    for word in (one for one in words if among_numbers or one in junk):
        refuse(
            cells.frame,
            f"{cells.place(word)}, {'among numbers' if among_numbers else 'which is no label'}. Correct the "
            f"cell, or read it as a skip: {_map(cells, '', [(word, 'skip')])}\n"
            f"If nobody was asked, empty it: {_map(cells, '', [(word, '')])}",
        )


def check_classes(cells: LabelCells, excluded: set[str]) -> None:
    humans = sorted((one for one in cells.humans if one.used()), key=lambda one: -len(one.used()))
    people = cells.used(humans) - excluded
    if not people:
        return
    judged = cells.used(cells.judges) - excluded
    shared = people & judged
    for word in sorted(people ^ judged)[:100] if len(shared) > 1 else ():
        for near in get_close_matches(word, sorted(shared), n=1, cutoff=0.8):
            if spelling.misspelt(word, near):
                refuse(
                    cells.frame,
                    f'{cells.place(word)}. Is that "{cells.shown[near]}"? Correct the cell, or add '
                    f"{_map(cells, '', [(word, near)])}\nIf it is a label of its own, "
                    f"list them all with {option('labels')}.",
                )
    for one in humans[1:]:
        _compare(cells, humans[0], humans[0].used() - excluded, one, one.used() - excluded)
    for one in cells.judges:
        _compare(cells, humans[0], people, one, one.used() - excluded)
    if len(shared) > 1 and people - judged:
        cells.notes.append(Message("notes.only_people", labels=cells.names(people - judged)))
    if len(shared) > 1 and judged - people:
        cells.notes.append(Message("notes.only_judges", labels=cells.names(judged - people)))


def _compare(
    cells: LabelCells, first: LabelColumn, ours: set[str], other: LabelColumn, theirs: set[str]
) -> None:
    """Refuse two columns that each have labels which the other lacks."""
    extra, lacking, shared = theirs - ours, ours - theirs, ours & theirs
    if not (extra and lacking) or (len(ours) == len(theirs) == 1 and spelling.opposed(*ours, *theirs)):
        return
    numeric = spelling.numeric(ours | theirs)
    few = len(ours) <= _FEW and not other.is_human and not numeric
    if not (
        few or len(shared) < max(2, min(len(extra), len(lacking))) or (numeric and _shifted(ours, theirs))
    ):
        return
    # Which label means which is never guessed: "yes" may be the fault, and 1 the best grade.
    old = spelling.in_order(theirs if numeric else extra)
    example = _map(cells, f"{other.name}:", [(word, _TO_FILL) for word in old[:_FEW]])
    or_grades = f"; if grades, add {option('scale', 'ordinal')}" if numeric else ""
    refuse(
        cells.frame,
        f'column "{first.name}" has the labels {listed(cells.names(ours))}, but "{other.name}" has '
        f"{listed(cells.names(theirs))}. Do they mean the same things?\n"
        f"Map each to the label that it means, or to nothing if it is no answer: {example}\n"
        f"If they are all different labels, list them with {option('labels')}{or_grades}.",
    )


def check_ranges(cells: LabelCells, numbers: set[str]) -> None:
    """Refuse a judge that plainly counts on another scale than people, such as 0 to 1 beside 1 to 5."""
    people = sorted(map(float, cells.used(cells.humans) & numbers))
    for one in cells.judges if len(people) > 2 else ():
        own = sorted(map(float, one.used() & numbers))
        beyond = [value for value in own if value > people[-1]]
        is_share = len(own) > 2 and own[0] >= 0 and own[-1] <= 1 and people[-1] >= 3
        if is_share or (len(beyond) > 2 and own[-1] >= 2 * people[-1]):
            refuse(
                cells.frame,
                f'"{one.name}" runs from {own[0]:g} to {own[-1]:g}, and people\'s labels from {people[0]:g} '
                f"to {people[-1]:g}. Put them on one scale, in the file or with "
                f"{option('map', one.name + ':OLD=NEW,…')}. If they are, name it with {option('scale')}.",
            )


def _check_zero(cells: LabelCells, judge: LabelColumn, grades: list[str]) -> None:
    """Refuse a judge's 0 on items that people grade well, from 1 up: scripts write it when a call fails."""
    zero = judge.where({"0"})
    low, high = (
        sum(int((zero & one.where(set(part))).sum()) for one in cells.humans)
        for part in (grades[:3], grades[3:])
    )
    if high >= max(3, low / 2):
        refuse(
            cells.frame,
            f'"{judge.name}" gives 0, which people never do, also to items that they grade well. If it '
            f"stands for a failed call, add {option('map', judge.name + ':0=')}. If it is a grade, list them "
            f"all: {option('labels', ','.join(grades))}",
        )


def check_grades(cells: LabelCells, grades: set[str]) -> None:
    """Refuse a stray grade. A judge that counts from another start looks lenient, so that is only noted."""
    ordered = spelling.in_order(grades)
    if stray := _stray(ordered):
        refuse(
            cells.frame,
            f"{cells.place(stray)}, far from the other grades. Does it stand for no answer?\n"
            f"If a rater could not tell, add {option('map', stray + '=skip')}; if nobody was asked, "
            f"{option('map', stray + '=')}. If it is a grade, list them all: "
            + option("labels", ",".join(ordered)),
        )
    people = sorted(map(float, cells.used(cells.humans) & grades))
    for one in cells.judges:
        own = sorted(map(float, one.used() & grades))
        if own and people and (own[0], people[0], own[-1]) == (0, 1, people[-1]) and len(ordered) <= _SHORT:
            _check_zero(cells, one, ordered)
        if own and people and (own[0] < people[0] or own[-1] > people[-1]):
            ends = {"low": own[0], "high": own[-1], "least": people[0], "most": people[-1]}
            cells.notes.append(Message("notes.other_range", judge=one.name, **ends))


def _stray(grades: list[str]) -> str | None:
    """Find a code such as 99 or -1 beside a short scale. As a grade, it would lift κ."""
    values = [*map(float, grades)]
    if not 3 < len(values) <= _SHORT:
        return None
    if values[0] < 0 <= values[1] and values[1] - values[0] > max(np.diff(values[1:])):
        return grades[0]
    for at in range(3, len(values)):
        span = values[at - 1] - values[0]
        if span <= at and values[at] - values[at - 1] >= max(span, 4):
            return grades[at]
    return None


def _shifted(ours: set[str], theirs: set[str]) -> bool:
    pairs = zip(spelling.in_order(ours), spelling.in_order(theirs), strict=False)
    return len(ours) == len(theirs) and len({float(a) - float(b) for a, b in pairs}) == 1


def _map(cells: LabelCells, scope: str, pairs: list[tuple[str, str]]) -> str:
    text = ",".join(
        f"{listed([cells.shown[old]])}={listed([cells.shown.get(new, new)])}" for old, new in pairs
    )
    return option("map", scope + text)
