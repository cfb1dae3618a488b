"""Which verdicts were given blind to the labels. A wave checks a judge only if all of its verdicts were.

Whoever has seen the labels can correct a column or a file of verdicts, and a function can look them up. The
judge then looks flawless on the sample, and is no better elsewhere. So verdicts made elsewhere count only as
they were before their items went to raters, and a user's function only if it changed as often on the items
that nobody labelled. judgekit asks models and its own rules itself, and they have no access to the labels.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property

import msgspec

from judgekit.answers.sets import canonical
from judgekit.items import digest
from judgekit.judging.reading import read_cell
from judgekit.judging.step import Step
from judgekit.labeling import lines, stamps
from judgekit.labeling.log import LabelLog
from judgekit.study import ledger, looks, pool
from judgekit.study.folder import ROWS, StudyFolder
from judgekit.study.labels import labels_of
from judgekit.study.manifests import Manifest
from judgekit.study.summary import Summary

FILE = "blind-verdicts.jsonl"
_FALSE_ALARM = 0.001
"""The chance that an honest revision of a function is taken for one that looks labels up."""
_FEWEST_CONTROLS = 20
"""With fewer undrawn items than this, nothing shows what a function does where there are no labels."""

Answers = Mapping[str, object]
"""A judge's answers, by item."""


class BlindVerdicts(msgspec.Struct, frozen=True, omit_defaults=True):
    """A line of blind-verdicts.jsonl: verdicts that no label can have shaped, beside those of a manifest."""

    drawn: list[str] = []
    """The items of a wave that has just been drawn."""
    columns: list[str] = []
    """For each column of their table that could be a judge, one hash of its name and its verdicts."""
    judge: str = ""
    """A judge's fingerprint."""
    verdicts: list[str] = []
    """A hash of each of its verdicts, with the item and the text that a rater sees."""
    uncompared: list[str] = []
    """The waves on which a revised function went untested, in a copy without the earlier one's verdicts."""


class Blinding:
    """What the committed files say of the order in which one step's verdicts and labels came."""

    def __init__(self, study: StudyFolder, step: Step, summary: Summary) -> None:
        self.study, self.step, self.summary = study, step, summary
        self.rows = {row.id: row for row in summary.drawn}
        self.judges = study.fingerprints(step)
        self.exposed = [name for name in self.judges if study.judge(step, name).can_see_labels]
        if step.answer_type.in_pieces:
            self.exposed = []
        self._lines = lines.read(study.annotation(step) / FILE, BlindVerdicts)[0]
        self._blind = {(line.judge, each) for line in self._lines for each in line.verdicts}

    @cached_property
    def _labels(self) -> dict[str, list[tuple[str, str]]]:
        """For each item, the text and the sheet of every answer that counts."""
        resolved = labels_of(self.study, self.step)[0]
        return {item: [(each.shown, each.sheet) for each in said.records] for item, said in resolved.items()}

    def late(self, wave: Manifest) -> list[str]:
        """Name the judges whose verdicts on the wave may have been shaped by its labels."""
        return [
            judge
            for judge in self.exposed
            if self._gave_labels(wave, judge)
            or not self.is_blind(wave, judge, self.judges[judge], self.now(judge))
            or self._spared(wave, judge)
        ]

    def _spared(self, wave: Manifest, judge: str) -> bool:
        """Tell whether the judge changed after the wave's labels, and merely happened to spare its items.

        To count such waves, and no others, would measure a judge only where it equals the earlier one.
        """
        if judge not in self.summary.rejudged.get(wave.id, ()):
            return False
        fingerprint, answers, then = self.judges[judge], self.now(judge), [*wave.fingerprints.values()]
        if self._changed(wave, fingerprint if fingerprint in then else then[0], answers):
            return False
        waves = self.study.waves(self.step)
        if _is_function(self.study, self.step, judge):  # the test of the other waves speaks for this one
            return not all(self.is_blind(other, judge, fingerprint, answers) for other in waves)
        if fingerprint not in then and self._was_column(wave, judge, answers):
            return False
        version = looks.versions(self.summary, waves, [judge])[judge]
        entries = ledger.entries(self.study, self.step)
        return not any(wave.id in one.unlabelled and version in one.judges.values() for one in entries)

    def _was_column(self, wave: Manifest, judge: str, answers: Answers) -> bool:
        """Tell whether the table had these answers, in this judge's column, at the draw."""
        return any(_hash_of_all(judge, line.drawn, answers) in line.columns for line in self._draw_of(wave))

    def cause(self, wave: Manifest, judge: str) -> str:
        """Name the reason why a judge is `late` for the wave."""
        if not _is_function(self.study, self.step, judge):
            return "made_elsewhere"
        return "uncompared" if self.uncompared(judge) else "uneven"

    def uncompared(self, judge: str) -> list[str]:
        """List the waves on which this copy or another last found no earlier verdicts to compare with."""
        found = [line.uncompared for line in self._lines if line.judge == self.judges[judge]]
        return found[-1] if found else []

    def _gave_labels(self, wave: Manifest, judge: str) -> bool:
        """Tell whether the wave's labels were imported from a column that is now the judge."""
        members = self.study.judge(self.step, judge).members
        columns = {digest(each.name.removeprefix("column:")) for each in members}
        return any(sheet in columns for item in wave.items for _, sheet in self._labels.get(item.id, ()))

    def now(self, judge: str) -> Answers:
        """Return the judge's present answers on the drawn items."""
        if self.step.answer_type.raters_write:
            at = list(self.judges).index(judge)
            return {item: row.sets[at] for item, row in self.rows.items()}
        at = self.summary.columns.index(judge)
        return {item: row.cell[at] for item, row in self.rows.items()}

    def is_blind(self, wave: Manifest, judge: str, fingerprint: str, answers: Answers) -> bool:
        """Tell whether all of these answers on the wave are known to have been given without its labels."""
        drawn_for, *others = wave.fingerprints.values()
        return (
            not self.unproven(wave, fingerprint, answers)
            or (not others and not self._changed(wave, drawn_for, answers))
            or self._was_column(wave, judge, answers)
            or self._tested_by_first_release(wave, fingerprint)
        )

    def _draw_of(self, wave: Manifest) -> list[BlindVerdicts]:
        items = {item.id for item in wave.items}
        return [line for line in self._lines if line.drawn and items.issubset(line.drawn)]

    def _changed(self, wave: Manifest, fingerprint: str, answers: Answers) -> list[str]:
        """List the wave's items for which its manifest does not hold this answer under this fingerprint."""
        then = [*wave.fingerprints.values()]
        items = [item for item in wave.items if item.id in self.rows]
        # A manifest says of a set only that one was given. Of release 0.1.0's waves no more is known.
        if fingerprint not in then or (self.step.answer_type.raters_write and self._draw_of(wave)):
            return [item.id for item in items]
        at = then.index(fingerprint)
        return [item.id for item in items if item.verdicts[at] != _category(answers.get(item.id))]

    def unproven(self, wave: Manifest, fingerprint: str, answers: Answers) -> dict[str, list[str]]:
        """Return the hashes of the answers that are in neither the manifest nor the file, by item."""
        found = {}
        for item in self._changed(wave, fingerprint, answers):
            texts = {shown for shown, _ in self._labels.get(item, ())} if self.step.items == ROWS else set()
            hashes = [
                digest(item, shown, _comparable(answers.get(item)))
                for shown in texts or [self.rows[item].shown]
            ]
            if any((fingerprint, each) not in self._blind for each in hashes):
                found[item] = hashes
        return found

    def _tested_by_first_release(self, wave: Manifest, fingerprint: str) -> bool:
        """Tell whether release 0.1.0, which kept no such file, had tested this revised judge on the wave."""
        vouched = any(line.judge == fingerprint for line in self._lines)
        if vouched or fingerprint in wave.fingerprints.values():
            return False
        earlier = [each.wave for each in self.study.waves(self.step) if not self._draw_of(each)]
        return any(
            entry.event == "tested" and wave.wave <= entry.wave and entry.wave in earlier
            for entry in ledger.entries(self.study, self.step)
            if fingerprint in entry.judges.values() and wave.wave in earlier
        )

    @cached_property
    def out(self) -> set[str]:
        """The drawn items that a rater may have labelled, as they are now."""
        folder = self.study.annotation(self.step)
        records = LabelLog(folder).records()
        given = {(each.item, each.shown) for each in records}
        given |= {pair for sheet in stamps.sheets(folder) for pair in sheet.shown.items()}
        out = {item for item, shown in given if item in self.rows and self.rows[item].shown in ("", shown)}
        out |= {item for item, answers in self._labels.items() if answers}
        # A server has every item, but for one whose text has changed since its labels were pulled.
        return out | (self.rows.keys() - {each.item for each in records}) if stamps.projects(folder) else out


def record_draw(study: StudyFolder, step: Step) -> None:
    """Record the verdicts on the wave just drawn that its manifest leaves out: other columns, and sets."""
    items = [item.id for item in study.waves(step)[-1].items]
    columns: dict[str, dict[str, object]] = defaultdict(dict)
    if step.items == ROWS and not step.answer_type.in_pieces:
        for _, row in filter(None, (study.store.locate(ROWS, item) for item in items)):
            for name in row.fields.keys() - {*step.show, *step.more}:
                columns[name][row.id] = read_cell(step, row.fields[name]).answer
    hashes = sorted(
        _hash_of_all(f"column:{name}", items, answers)
        for name, answers in columns.items()
        if any(each is not None for each in answers.values())
    )
    lines.append(study.annotation(step) / FILE, [BlindVerdicts(items, hashes)])
    record_verdicts(study, step, {})


def earlier_answers(study: StudyFolder, step: Step) -> dict[str, Answers]:
    """Read every answer of the judges that the waves were drawn for, before a function replaces any."""
    if not any(_is_function(study, step, judge) for judge in study.fingerprints(step)):
        return {}
    drawn_for = {each for wave in study.waves(step) for each in wave.fingerprints.values()}
    return {fingerprint: study.store.answers(fingerprint) for fingerprint in drawn_for}


def record_verdicts(study: StudyFolder, step: Step, earlier: Mapping[str, Answers]) -> None:
    """Record the new verdicts on drawn items that no label can have shaped. The caller holds the lock."""
    summary, waves = pool.summary(study, step), study.waves(step)
    if not waves or not summary or summary.unjudged or summary.fingerprints != study.running(step):
        return
    blinding, added = Blinding(study, step, summary), []
    for judge in blinding.exposed:
        fingerprint, answers, hashes = blinding.judges[judge], blinding.now(judge), []
        uncompared = []
        for wave in waves:
            unproven = blinding.unproven(wave, fingerprint, answers)
            seen = unproven.keys() & blinding.out
            blind = not seen or blinding.is_blind(wave, judge, fingerprint, answers)
            if not blind and _is_function(study, step, judge):
                alike = _changed_alike(blinding, wave, judge, earlier)
                blind = bool(alike)
                uncompared += [wave.id] if alike is None else []
            hashes += [each for item in unproven if blind or item not in seen for each in unproven[item]]
        if hashes or uncompared != blinding.uncompared(judge):
            added.append(BlindVerdicts(judge=fingerprint, verdicts=sorted(hashes), uncompared=uncompared))
    if added:
        lines.append(study.annotation(step) / FILE, added)


def _is_function(study: StudyFolder, step: Step, name: str) -> bool:
    judge = study.judge(step, name)
    return judge.can_see_labels and judge.reads_items


def _changed_alike(
    blinding: Blinding, wave: Manifest, judge: str, earlier: Mapping[str, Answers]
) -> bool | None:
    """Test whether a function's verdicts changed as often on the wave's held-out items as on undrawn ones.

    Returns None if this copy lacks the verdicts that the wave was drawn for.
    """
    from judgekit.stats.exchangeable import p_value, tally

    study, step = blinding.study, blinding.step
    reference = wave.fingerprints.get(judge) or next(iter(wave.fingerprints.values()))
    before, now = earlier.get(reference, {}), study.store.answers(blinding.judges[judge])
    held_out = {item.id for item in wave.items if not item.dev} & blinding.rows.keys()
    if not held_out.issubset(before) or not blinding.is_blind(wave, judge, reference, before):
        return False if reference == blinding.judges[judge] else None
    others = [earlier.get(each, {}) for each in wave.fingerprints.values()]
    items, own_columns = pool.load(study, step), pool.FIRST_JUDGE_AT + len(blinding.judges)
    marks = []
    for item, at in zip(items.ids, items.index, strict=True):
        if item in held_out or (item in before and item not in blinding.rows):
            cell, verdicts = items.cells[at], [_category(each.get(item)) for each in others]
            stratum = (cell[pool.COHORT_AT], *cell[own_columns:], *verdicts)
            marks.append((stratum, item in held_out, before[item] != now.get(item)))
    strata = tally(marks)
    controls = sum(each.items - each.sampled for each in strata if each.sampled)
    unchanged = not any(each.sampled_events for each in strata)
    return (unchanged or controls >= _FEWEST_CONTROLS) and p_value(strata) > _FALSE_ALARM


def _category(answer: object) -> object:
    return pool.GIVEN if isinstance(answer, list) else answer


def _comparable(answer: object) -> object:
    """Return what a set has in common with its committed form."""
    return [canonical(answer)] if isinstance(answer, list) else answer


def _hash_of_all(judge: str, items: Iterable[str], answers: Answers) -> str:
    return digest(judge, [(item, _comparable(answers.get(item))) for item in sorted(items)])
