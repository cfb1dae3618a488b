"""Getting verdicts, and stress-testing the judges."""

from judgekit.study.verbs.base import Verbs


class JudgingVerbs(Verbs):
    """Getting verdicts, and stress-testing the judges."""
