"""One label an item, from all that its raters said."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from judgekit.answers.base import AnswerType, Label
from judgekit.labeling.log import Resolved

if TYPE_CHECKING:
    from judgekit.stats.engine import Codes


def agreed(
    answer: AnswerType, said: Mapping[str, Resolved], verdicts: Sequence["Codes"] = ()
) -> dict[str, Label | None]:
    """Take each item's adjudication, or else combine its raters as in a table. None is a skip or a tie.

    `verdicts` are each judge's codes for these items, over which split grades are spread evenly.
    """
    import numpy as np

    votes = {item: {} if one.adjudication else one.labels for item, one in said.items()}
    ids = np.array([*said])
    settled = answer.settle(votes, lambda some: [keys[some] for keys in (ids, *verdicts)])
    adjudicated = {item: one.adjudication.label for item, one in said.items() if one.adjudication}
    return dict(zip(said, settled, strict=True)) | adjudicated
