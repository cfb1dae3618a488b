"""Getting tasks to people, and their labels back."""

from judgekit.study.verbs.base import Verbs


class LabelingVerbs(Verbs):
    """Getting tasks to people, and their labels back."""
