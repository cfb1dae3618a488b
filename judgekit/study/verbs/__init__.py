"""The Study: the verbs of the loop, for Python and for the commands."""

from judgekit.study.verbs.ingesting import IngestingVerbs
from judgekit.study.verbs.judging import JudgingVerbs
from judgekit.study.verbs.labeling import LabelingVerbs


class Study(IngestingVerbs, JudgingVerbs, LabelingVerbs):
    """A study's folder, with the verbs of the loop as methods."""
