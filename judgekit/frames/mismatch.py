"""Labels that may not mean the same from one column to the next: refused where likely, else noted."""

import shlex
from difflib import get_close_matches

import numpy as np

from judgekit.answers import spelling
from judgekit.frames.answers import Answers, Column
from judgekit.frames.columns import refuse
from judgekit.words import listed

_FEW = 6  # with more classes than this, a sample easily lacks some on each side
_SHORT = 24  # the grades of a short scale, half points included


def check_stated(answers: Answers, stated: list[str], excluded: list[str]) -> None:
    for word in sorted(answers.used().difference(stated, excluded)):
        nearest = next(iter(get_close_matches(word, stated)), stated[0])
        known = listed([answers.shown[one] for one in stated])
        refuse(
            answers.frame,
            f"{answers.place(word)}, which is not among the labels {known}.\n"
            f"Correct the cell, add it to the labels, or map it: {_map(answers, '', [(word, nearest)])}",
        )


def check_classes(answers: Answers, excluded: set[str]) -> None:
    humans = sorted((one for one in answers.humans if one.used()), key=lambda one: -len(one.used()))
    people = answers.used(humans) - excluded
    if not people:
        return
    judged = answers.used(answers.judges) - excluded
    shared = people & judged
    for word in sorted(people ^ judged)[:100] if len(shared) > 1 else ():
        for near in get_close_matches(word, sorted(shared), n=1, cutoff=0.8):
            if spelling.misspelt(word, near):
                refuse(
                    answers.frame,
                    f'{answers.place(word)}. Is that "{answers.shown[near]}"? Correct the cell, or add '
                    f"{_map(answers, '', [(word, near)])}\nIf it is a label of its own, "
                    "list them all with --labels.",
                )
    for one in humans[1:]:
        _compare(answers, humans[0], humans[0].used() - excluded, one, one.used() - excluded)
    for one in answers.judges:
        _compare(answers, humans[0], people, one, one.used() - excluded)
    for who, own in (("people give", people - judged), ("a judge gives", judged - people)):
        if own and len(shared) > 1:
            names = listed([f'"{name}"' for name in answers.names(own)])
            answers.notes.append(
                f"Only {who} {names}. Each counts as a label of its own, unless --map renames it."
            )


def _compare(answers: Answers, first: Column, ours: set[str], other: Column, theirs: set[str]) -> None:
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
    old, new = (spelling.in_order(side) for side in ((theirs, ours) if numeric else (extra, lacking)))
    if not numeric:
        old, new = (sorted(side, key=spelling.leaning) for side in (old, new))
    example = _map(answers, f"{other.name}:", list(zip(old[:_FEW], new, strict=False)))
    if len(shared) > 1 and not numeric:
        example += f'\nOr empty one that stands for no answer: --map "{listed([answers.shown[old[0]]])}="'
    refuse(
        answers.frame,
        f'column "{first.name}" has the labels {listed(answers.names(ours))}, but "{other.name}" has '
        f"{listed(answers.names(theirs))}. Do they mean the same things?\n"
        f"Map them, for example: {example}\n"
        "If they are all different labels, list them with "
        f"--labels{'; if grades, add --scale ordinal' * numeric}.",
    )


def check_grades(answers: Answers, grades: set[str]) -> None:
    """A lenient judge and one that counts from another start look alike, so that is only noted."""
    if stray := _stray(ordered := spelling.in_order(grades)):
        refuse(
            answers.frame,
            f"{answers.place(stray)}, far from the other grades. Does it mark an empty cell?\n"
            f'If so, add --map="{stray}=". If it is a grade, list them all: --labels="{",".join(ordered)}"',
        )
    people = sorted(map(float, answers.used(answers.humans) & grades))
    for one in answers.judges:
        own = sorted(map(float, one.used() & grades))
        if own and people and (own[0] < people[0] or own[-1] > people[-1]):
            answers.notes.append(
                f'"{one.name}" runs from {own[0]:g} to {own[-1]:g}, '
                f"and people's labels from {people[0]:g} to "
                f"{people[-1]:g}. They are taken to be on one scale."
            )


def _stray(grades: list[str]) -> str | None:
    """A code such as 99 or -1 beside a short scale. As a grade, it would stretch the scale and lift κ."""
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


def _map(answers: Answers, scope: str, pairs: list[tuple[str, str]]) -> str:
    text = ",".join(f"{listed([answers.shown[old]])}={listed([answers.shown[new]])}" for old, new in pairs)
    return f"--map {shlex.quote(scope + text)}"
