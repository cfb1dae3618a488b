"""The Study: the verbs of the loop, for Python and for the commands."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from judgekit.study.verbs.labeling import LabelingVerbs
from judgekit.study.verbs.opening import OpeningVerbs

if TYPE_CHECKING:
    import pandas as pd


class Study(OpeningVerbs, LabelingVerbs):
    """A study's folder, with the verbs of the loop as methods. Each command calls the method of its name.

    Parameters
    ----------
    folder : str or Path, default "."
        The study's folder, or one inside it. `Study.init` starts a new study.
    """


def verdicts(
    step: str | None = None, *, study: str | Path = ".", columns: Sequence[str] = ()
) -> "pd.DataFrame":
    """Return an admitted step's items with their verdicts, labels and design, as `Study.verdicts` does.

    Parameters
    ----------
    step, columns
        As for `Study.verdicts`.
    study : str or Path, default "."
        The study's folder.
    """
    return Study(study).verdicts(step, columns=columns)


def metric(name: str, *, study: str | Path = ".", by: Sequence[str] = ()) -> "pd.DataFrame":
    """Return a released metric's figures with their 95% intervals, as `Study.metric` does.

    Parameters
    ----------
    name, by
        As for `Study.metric`.
    study : str or Path, default "."
        The study's folder.
    """
    return Study(study).metric(name, by=by)
