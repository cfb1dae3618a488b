"""What the groups of verbs share."""

from collections.abc import Sequence
from pathlib import Path

from judgekit.study.folder import StudyFolder


class Verbs:
    """Each verb opens the folder anew, and so sees every edit to the settings, codebooks and judges."""

    def __init__(self, folder: str | Path = ".") -> None:
        self.root = StudyFolder.locate(Path(folder).expanduser())

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self.root)!r})"

    def _open(self) -> StudyFolder:
        """Open the folder, with all labels in the log that were submitted to the study's own server."""
        study = StudyFolder(self.root)
        if study.studio.exists():
            from judgekit.study import live

            live.catch_up(study)
        return study


def as_list(given: str | Sequence[str] | None) -> list[str]:
    """Return one name, or several, as a list without repeats."""
    return [given] if isinstance(given, str) else list(dict.fromkeys(given or ()))
