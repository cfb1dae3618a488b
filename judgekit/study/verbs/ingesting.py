"""Starting a study, and reading logs and tables into it."""

from judgekit.study.verbs.base import Verbs


class IngestingVerbs(Verbs):
    """Starting a study, and reading logs and tables into it."""
