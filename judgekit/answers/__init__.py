"""The kinds of answer. Each is one class, which knows all that differs from kind to kind."""

from judgekit.answers.base import AnswerType
from judgekit.answers.choice import Choice
from judgekit.answers.generated import Generated
from judgekit.answers.pairwise import Pairwise
from judgekit.answers.scale import IntervalScale, OrdinalScale
from judgekit.answers.sets import Sets

FOR_STEPS: dict[str, type[AnswerType]] = {
    "choice": Choice,
    "scale": OrdinalScale,
    "pairwise": Pairwise,
    "set": Sets,
    "generated": Generated,
}
"""By a step's `answer` in judgekit.toml."""
FOR_TABLES: dict[str, type[AnswerType]] = {
    kind.SCALE: kind for kind in (Choice, OrdinalScale, IntervalScale, Sets, Generated)
}
"""By the `scale` option of a table."""
