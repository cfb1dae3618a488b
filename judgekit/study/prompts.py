"""A pool's prompts, counted by kind, so that systems can be compared from the committed files.

Prompts are of one kind if their answers are alike in system, cell, stratum and cluster, and in which of them
are identical. The summary holds each kind's count and the place of each drawn item, and no prompt's text.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar

import msgspec

_STRAY = 0.01  # of the prompts: so few may differ by a slip in a text that the systems share
_FAVOURED = 3.5  # standard errors of a sign test
T = TypeVar("T", bound=Hashable)
Cell = tuple[str | int | None, ...]
"""The values of `Summary.columns`, the first of which is the cohort."""


class Columns(msgspec.Struct, frozen=True):
    """The columns or tags that a comparison reads."""

    by: tuple[str, ...]
    """What names an item's system: one column, or the two of an arena."""
    pair: str = ""
    """What names its prompt."""

    @property
    def names(self) -> list[str]:
        return [*filter(None, (*self.by, self.pair))]


class Mark(NamedTuple):
    """What a comparison reads of one item. It stays out of git."""

    system: tuple[str, ...]
    prompt: str
    """The hash of its prompt, or empty."""
    output: str
    """The hash of all that raters and judges read."""
    group: str


class Answer(NamedTuple):
    """One item of a kind of prompt. Each number is a place in a list of `PromptCounts`, or -1 for none."""

    system: int
    cell: int
    stratum: int
    output: int
    """Identical answers to a prompt share one."""
    cluster: int
    """That of a group which reaches beyond this prompt."""


class Place(NamedTuple):
    kind: int
    prompt: int
    """Its number among the prompts of that kind."""
    answer: int


class PromptCounts(msgspec.Struct, frozen=True):
    columns: Columns
    """The columns of the systems and of the prompts."""
    systems: list[tuple[str, ...]]
    """The systems' names."""
    cells: list[Cell]
    """The cells of the summary, without their clusters."""
    strata: list[str]
    """The strata from which the waves for a comparison were drawn."""
    kinds: list[tuple[int, list[Answer]]]
    """Each kind's number of prompts, and for each of its answers: system, cell, stratum, output, cluster."""
    places: dict[str, Place]
    """Each drawn item's kind, the number of its prompt within that, and its place among the answers."""
    group: str | None = None
    """The column of clusters (empty for none), where the one that the pool is clustered by is compared."""

    def listing(self, items: Collection[str]) -> "PromptCounts":
        """Keep the places of these items alone."""
        return msgspec.structs.replace(self, places={one: self.places[one] for one in sorted(items)})


def count(
    columns: Columns,
    ids: Sequence[str],
    marks: Sequence[Mark],
    cells: Sequence[Cell],
    judges: slice,
    strata: Mapping[str, str],
    clusters: Mapping[str, int],
) -> PromptCounts:
    """Count the prompts by kind, and place every item. The result does not depend on the items' order.

    `cells` has each item's, without its cluster and with its verdicts at `judges`. `clusters` numbers the
    groups that span several prompts.
    """
    systems = _numbered(sorted({mark.system for mark in marks}))
    cell_numbers = _numbered(sorted(set(cells), key=lambda cell: (cell[0], str(cell))))
    verdicts = [cell[judges] for cell in cell_numbers]
    stratum_numbers = _numbered(sorted(set(strata.values())))
    prompts = defaultdict[str, list[tuple[int, int, int, int, str, str]]](list)
    for item, mark, cell in zip(ids, marks, cells, strict=True):
        stratum, cluster = stratum_numbers.get(strata.get(item, ""), -1), clusters.get(mark.group, -1)
        answer = systems[mark.system], cell_numbers[cell], stratum, cluster, mark.output, item
        prompts[mark.prompt or item].append(answer)
    texts_tell = _texts_tell(
        [(one[0], verdicts[one[1]], one[4]) for one in answers] for answers in prompts.values()
    )
    of_kind = defaultdict[tuple[tuple[int, ...], ...], list[str]](list)
    for name, answers in sorted(prompts.items()):
        answers.sort()
        outputs = _numbered(answer[4] for answer in answers) if texts_tell else {}
        of_kind[tuple((*one[:3], outputs.get(one[4], -1), one[3]) for one in answers)].append(name)
    kinds = sorted(of_kind)
    places = {
        answer[-1]: Place(kind, number, at)
        for kind, alike in enumerate(kinds)
        for number, name in enumerate(of_kind[alike])
        for at, answer in enumerate(prompts[name])
    }
    counted = [(len(of_kind[alike]), [*map(Answer._make, alike)]) for alike in kinds]
    return PromptCounts(columns, [*systems], [*cell_numbers], [*stratum_numbers], counted, places)


def _texts_tell(prompts: Iterable[list[tuple[int, Cell, str]]]) -> bool:
    """Tell whether equal texts are equal answers, from each answer's system, verdicts and text.

    Verdicts that differ where the texts hardly ever do, or that favour one system's copy of a text, were
    given on outputs that the step does not name.
    """
    shared = differing = 0
    leads, variances = defaultdict[Hashable, float](float), defaultdict[Hashable, float](float)
    for answers in (answers for answers in prompts if len(answers) > 1):
        texts = {text for _, _, text in answers}
        shared, differing = shared + 1, differing + (len(texts) > 1)
        for text in sorted(texts) if len(texts) < len(answers) else ():
            copies = [(system, verdicts) for system, verdicts, own in answers if own == text]
            for key, lead, variance in _leads(copies):
                leads[key] += lead
                variances[key] += variance
    favoured = any(lead**2 > _FAVOURED**2 * variances[key] for key, lead in leads.items())
    return not (favoured or (leads and differing <= _STRAY * shared))


def _leads(copies: list[tuple[int, Cell]]) -> Iterator[tuple[Hashable, float, float]]:
    """Yield each copy's lead over the other copies of a text in each verdict, and its variance by chance."""
    for judge in range(len(copies[0][1])):
        given = [(system, own[judge]) for system, own in copies if own[judge] not in ("", None)]
        for verdict, times in Counter(own for _, own in given).items():
            share = times / len(given)
            for system, own in given if share < 1 else ():
                yield (system, judge, verdict), (own == verdict) - share, share * (1 - share)


def spanning(ids: Sequence[str], marks: Sequence[Mark]) -> set[str]:
    """Name the groups that hold more than one prompt."""
    pairs = {(mark.group, mark.prompt or item) for item, mark in zip(ids, marks, strict=True) if mark.group}
    return {group for group, prompts in Counter(group for group, _ in pairs).items() if prompts > 1}


def _numbered(values: Iterable[T]) -> dict[T, int]:
    return {value: number for number, value in enumerate(dict.fromkeys(values))}
