"""What the groups of verbs share."""

from pathlib import Path

from judgekit.study.folder import StudyFolder


class Verbs:
    """Each verb opens the folder anew, and so sees every edit to the settings, codebooks and judges."""

    def __init__(self, folder: str | Path = ".") -> None:
        self.root = StudyFolder.locate(folder)

    def _open(self) -> StudyFolder:
        return StudyFolder(self.root)
