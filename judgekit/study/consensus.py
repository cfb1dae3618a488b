"""One label an item, from all that its raters said."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from judgekit.answers.base import AnswerType, Label, SortKeys
from judgekit.answers.sets import canonical
from judgekit.labeling.log import Resolved

if TYPE_CHECKING:
    from judgekit.stats.engine import Codes, Values


def agreed(
    answer: AnswerType, said: Mapping[str, Resolved], verdicts: Sequence["Codes"] = ()
) -> dict[str, Label | None]:
    """Take each item's adjudication, or else combine its raters as in a table. None is a skip or a tie.

    `verdicts` are each judge's codes for these items, over which split grades are spread evenly.
    """
    settled = answer.settle(*_votes(said, verdicts))
    adjudicated = {item: one.adjudication.label for item, one in said.items() if one.adjudication}
    return dict(zip(said, settled, strict=True)) | adjudicated


def tied(answer: AnswerType, said: Mapping[str, Resolved], verdicts: Sequence["Codes"]) -> dict[str, "Codes"]:
    """Return the padded codes of the labels that count equally, for each item whose raters are split."""
    votes, sort_keys = _votes(said, verdicts)
    found = answer.combine(answer.encode_raters(votes)[1], sort_keys).tied
    rows = () if found is None else zip(said, found, strict=True)
    return {item: codes for item, codes in rows if codes[0] >= 0}


def overlap(answer: AnswerType, said: Iterable[Resolved | None], verdicts: Iterable[Any]) -> "Values":
    """Compare each item's list with its verdict. Lists that are tied count equally."""
    import numpy as np

    found = []
    for one, verdict in zip(said, verdicts, strict=True):
        lists = _leading_lists(one)
        each = answer.overlap(lists, [verdict] * len(lists))
        assert each is not None
        found.append(each.mean(0))
    return np.array(found, float).reshape(-1, 3)


def _leading_lists(said: Resolved | None) -> Sequence[Label | None]:
    if said is None or said.adjudication:
        return [said.adjudication.label if said and said.adjudication else None]
    votes = Counter(map(canonical, said.labels.values()))
    return [one for one in said.labels.values() if votes[canonical(one)] == max(votes.values())] or [None]


def _votes(
    said: Mapping[str, Resolved], verdicts: Sequence["Codes"]
) -> tuple[dict[str, dict[str, Label]], SortKeys]:
    import numpy as np

    votes = {item: {} if one.adjudication else one.labels for item, one in said.items()}
    ids = np.array([*said])
    return votes, lambda some: [keys[some] for keys in (ids, *verdicts)]
