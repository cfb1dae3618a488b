"""reports/fingerprints.json: how a Python judge keeps the verdicts that release 0.1.0 stored for it.

That release hashed only a judge's source files. The first `judge` afterwards records which whole set of
files those verdicts stand for, and that judge then keeps its earlier fingerprint everywhere. This happens
once for each fingerprint of sources, so every later edit to a data file makes another judge.

The file also names the graders behind exported verdicts, which are part of a column's fingerprint.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import msgspec

from judgekit import limits
from judgekit.items import digest
from judgekit.judging.judges import Judge
from judgekit.judging.step import Step
from judgekit.messages import Message

if TYPE_CHECKING:
    from judgekit.study.folder import StudyFolder

LINEAGE = "reports/fingerprints.json"
_ONE_COPY_SECONDS = 1
"""A checkout or a copy gives all of a judge's files new times, within about this of each other."""


class ColumnGrader(msgspec.Struct, frozen=True):
    """The judge whose verdicts another tool exported."""

    model: str
    identity: str
    """The hash of its model, rubric and thresholds."""


class Lineage(msgspec.Struct, omit_defaults=True):
    continued: dict[str, str] = {}
    """For each fingerprint of a Python judge's source files alone, the fingerprint of all its files that
    continues it. Empty text means that none does."""
    graders: dict[str, dict[str, ColumnGrader]] = {}
    """For each table that is another tool's export, the grader behind each column of verdicts."""

    def graders_of(self, column: str) -> list[str]:
        """List the identities of the graders whose verdicts stand in a column."""
        return sorted({each[column].identity for each in self.graders.values() if column in each})

    def stored_as(self, fingerprint: str) -> str:
        """Return the earlier fingerprint that this one continues, or else one that is its own."""
        for earlier, current in self.continued.items():
            if current == fingerprint:
                return earlier
        # A judge that has lost its data files must not pass for the one that had them.
        return digest(fingerprint) if fingerprint in self.continued else fingerprint


def extend_lineage(study: "StudyFolder", step: Step) -> Iterator[Message]:
    """Add the step's Python judges that are new to the lineage, and say what becomes of their verdicts."""
    for name in study.running(step):
        judge = study.judge(step, name)
        if not _times(judge):
            continue
        narrow = replace(judge, sources_only=True)
        earlier, current = study.computed_fingerprint(narrow), study.computed_fingerprint(judge)
        if earlier == current:
            study.lineage.continued.setdefault(earlier, current)
        elif earlier not in study.lineage.continued and (judged_by := _judged_by(study, step, earlier)):
            sources = _times(narrow).values()
            newer = sorted(
                file
                for file, time in _times(judge).items()
                if time > judged_by and all(abs(time - other) > _ONE_COPY_SECONDS for other in sources)
            )
            study.lineage.continued[earlier] = "" if newer else current
            if newer:
                yield Message("judging.not_continued", judge=name, files=newer)
            else:
                yield Message("judging.continued", judge=name)


def has_judged(study: "StudyFolder", judge: Judge) -> bool:
    """Tell whether the committed files or the database have verdicts of this judge, from any release."""
    forms = (judge, replace(judge, sources_only=True))
    fingerprints = {study.lineage.stored_as(study.computed_fingerprint(each)) for each in forms}
    records = b"".join(map(limits.study_file, study.samples(judge.step).glob("*.json")))
    if any(each.encode() in records for each in fingerprints):
        return True
    return study.has_store and any(map(study.store.has_verdicts, fingerprints))


def _times(judge: Judge) -> dict[str, float]:
    """Return when each of a judge's files was last modified."""
    return {name: path.stat().st_mtime for one in judge.functions for name, path in one.files.paths.items()}


def _judged_by(study: "StudyFolder", step: Step, fingerprint: str) -> float | None:
    """Return the earliest time by which a fingerprint is known to have had verdicts, if it ever had any."""
    waves = [wave.wave for wave in study.waves(step) if fingerprint in wave.fingerprints.values()]
    records = [study.samples(step) / f"wave-{number:03}.json" for number in waves]
    if study.store.unjudged(step.items, fingerprint, or_failed=False) < study.store.count(step.items):
        records.append(study.store_path)
    return min((path.stat().st_mtime for path in records), default=None)
