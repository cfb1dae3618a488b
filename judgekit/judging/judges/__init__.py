"""The kinds of judge. Settings and results hold a judge's name, which `make_judge` turns into a Judge."""

from pathlib import Path

from judgekit.judging.judges.base import Judge
from judgekit.judging.judges.column import ColumnJudge, ImportedJudge
from judgekit.judging.judges.function import FunctionJudge
from judgekit.judging.judges.model import ModelJudge
from judgekit.judging.judges.panel import Panel
from judgekit.judging.step import PANEL, RULES, Step, models

_BY_PREFIX: dict[str, type[Judge]] = {
    "python": FunctionJudge,
    "column": ColumnJudge,
    "imported": ImportedJudge,
}


def make_judge(
    step: Step, name: str, codebook: str = "", root: Path = Path(), *, sources_only: bool = False
) -> Judge:
    """Return the judge that a name stands for. The arguments are the fields of `Judge`."""

    def single(name: str) -> Judge:
        kind = FunctionJudge if name == RULES else _BY_PREFIX.get(name.partition(":")[0], ModelJudge)
        return kind(step, name, codebook, root, sources_only)

    if name == PANEL:
        return Panel(step, name, voters=[single(each) for each in sorted(models(step))])
    return single(name)
