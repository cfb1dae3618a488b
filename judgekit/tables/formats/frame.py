"""Cases as a table, with a row for each item and system, and what the file says of each judge."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np
import pandas as pd
import pyarrow as pa

from judgekit import limits
from judgekit.answers import spelling
from judgekit.errors import InputError
from judgekit.items import digest
from judgekit.messages import Message
from judgekit.tables import grid
from judgekit.tables.formats.cases import Grade, Grader, JudgedCase, as_text, numbered
from judgekit.tables.formats.export_file import ExportFile

Columns = dict[str, Any]
_TEXTS = ("input", "output", "reference", "context")
_NO_GRADE = Grade("")
_LONG_TEXT = 20  # characters, on average: a shorter field is a tag, which a rater need not see


def assemble(tool: str, cases: list[JudgedCase], file: ExportFile) -> grid.ParsedTable:
    """Lay the cases out as columns. The frame's `attrs["export"]` describes the judges."""
    if not cases:
        raise InputError(f"{tool} has saved no results in the file. Run the evaluation again.")
    texts = {name: _texts(list(map(attrgetter(name), cases))) for name in _TEXTS}
    texts = {name: cells for name, cells in texts.items() if not cells.isna().all()}
    keys, fields = _keys(cases, file.notes), _fields(cases)
    verdicts, judges, notes = _judges(tool, cases)
    criteria = [judge["criterion"] for judge in judges.values()]
    labels = _labels(cases, criteria, list(fields), file.notes)
    ours = {name.casefold() for name in (*keys, *texts, *verdicts, *labels, "system")}
    own = {
        f"data_{name}" if name.casefold() in ours or (judges and _is_verdict(name)) else name: cells
        for name, cells in fields.items()
    }
    frame = pd.DataFrame(keys | texts | own | verdicts | labels, copy=False)
    shown = [*texts, *(name for name in own if _is_text(frame, name, [*texts]))]
    shown += [name for name in verdicts if name.startswith("rubric")]
    named = sorted(name for name in file.taken if name.casefold() in file.wanted - ours)
    frame.attrs["export"] = {
        "tool": tool,
        "texts": shown,
        "judges": judges,
        "kept": named,
        "first_system": cases[0].system,
    }
    read = Message("exports.read", tool=tool, rows=len(frame), systems=len({case.system for case in cases}))
    return grid.ParsedTable(frame, [read, *notes, *dict.fromkeys(file.notes)])


def _texts(cells: Sequence[object]) -> Any:
    if not set(map(type, cells)) <= {str, type(None)} or "" in cells:
        cells = list(map(as_text, cells))
    return pd.array(pa.array(cells, pa.large_string()), dtype="str")


def _is_verdict(name: str) -> bool:
    return name.casefold().startswith("judge")


def _is_text(frame: pd.DataFrame, name: str, texts: list[str]) -> bool:
    """Tell whether a field holds text that a rater needs, and no label or copy of another text."""
    cells = frame[name].head(200)
    if re.search("judge|human|label|verdict|reason|explanation|rationale|id$", name, re.IGNORECASE):
        return False
    if any(cells.equals(frame[other].head(200)) for other in texts):
        return False
    return "input" not in texts or bool(cells.str.len().fillna(0).mean() > _LONG_TEXT)


def _keys(cases: list[JudgedCase], notes: list[Message]) -> Columns:
    """Name each row's item and system. Runs of one item get ids of their own, and share a group."""
    systems, groups = [case.system for case in cases], [case.group for case in cases]
    several = len(set(systems)) > 1
    ids = [case.id and case.id.strip() for case in cases]
    # A bare number could be joined to labels that count from 0 or from 1, and be one row off unseen.
    places: Iterable[int] = range(1, len(cases) + 1)
    if several and not all(ids):  # systems' rows are about one item where they were given the same texts
        asked = [
            as_text([one.input, one.reference, one.context]) if one.input else at
            for at, one in enumerate(cases)
        ]
        places = pd.factorize(np.array(asked, object))[0] + 1
    names = [name or f"row-{place}" for name, place in zip(ids, places, strict=True)]
    if len(set(zip(names, systems, strict=True) if several else names)) < len(names):
        bare, names = names, numbered(names, systems)
        first: dict[object, str] = {}
        for at, case in enumerate(cases):
            groups[at] = groups[at] or first.setdefault((bare[at], as_text(case.input)), names[at])
    keys = {"item_id": _texts(names)} | ({"system": _texts(systems)} if several else {})
    if any(groups):
        groups = [group or name for group, name in zip(groups, names, strict=True)]
        if len(set(groups)) < len(set(names)):
            keys["group"] = _texts(groups)
            notes.append(Message("exports.repeats", runs=len(set(names)), items=len(set(groups))))
    return keys


def _fields(cases: list[JudgedCase]) -> Columns:
    fields = [case.fields or {} for case in cases] if any(case.fields for case in cases) else []
    names = dict.fromkeys(name for keys in dict.fromkeys(map(tuple, fields)) for name in keys)
    grid.check_size(len(cases), len(names))
    return {name: _texts([each.get(name) for each in fields]) for name in names}


def _by_criterion(cases: list[JudgedCase]) -> dict[str, list[Grade]]:
    """Give each criterion a grade for every case. Two judges of one name are told apart by their order."""
    found: dict[str, list[Grade]] = {}
    spellings: dict[str, str] = {}

    @cache
    def first_spelling(criterion: str) -> str:
        return spellings.setdefault(spelling.key(criterion), criterion.strip() or "unnamed")

    for at, case in enumerate(cases):
        for grade in case.grades:
            name, copy = first_spelling(grade.criterion), 1
            while name in found and found[name][at] is not _NO_GRADE:
                copy += 1
                name = f"{first_spelling(grade.criterion)}_{copy}"
            if name not in found:
                if len(found) == limits.CRITERIA:
                    raise InputError(f"past the limit of {limits.CRITERIA} criteria. Export fewer.")
                found[name] = [_NO_GRADE] * len(cases)
            found[name][at] = grade
    return found


def _suffixes(criteria: Sequence[str]) -> dict[str, str]:
    """Return what follows `judge` in each criterion's column. None may end as a score's column does."""
    if len(criteria) == 1:
        return {criteria[0]: ""}
    suffixes: dict[str, str] = {}
    for name in criteria:
        stem = re.sub(r"(?i)[_ ](score|reason)$", "", name)
        suffixes[name] = f"_{name}_verdict" if stem != name and stem in criteria else f"_{stem}"
    return suffixes


def _judges(tool: str, cases: list[JudgedCase]) -> tuple[Columns, dict[str, dict[str, str]], list[Message]]:
    """Return the columns of verdicts, scores, reasons and rubrics, each judge's description, and notes."""
    found = _by_criterion(cases)
    columns: Columns = {}
    judges, notes = {}, []
    for criterion, suffix in _suffixes(list(found)).items():
        grades, name = found[criterion], f"judge{suffix}"
        columns[name] = _texts([grade.verdict for grade in grades])
        missing = columns[name].isna()
        scores = np.array([grade.score for grade in grades], float)
        scores[missing] = np.nan
        if not np.isnan(scores).all():
            columns[f"{name}_score"] = scores
        reasons = _texts([grade.reason for grade in grades])
        if not reasons.isna().all():
            columns[f"{name}_reason"] = reasons
        # A judge that failed often leaves less of a description, and is no other judge for that.
        graders = sorted({grade.grader for grade in grades if grade.verdict is not None} - {Grader()})
        models = sorted({grader.model for grader in graders} - {""})
        rubrics = sorted({grader.rubric for grader in graders} - {""})
        if len(rubrics) > 1:
            columns[f"rubric{suffix}"] = _texts([grade.grader.rubric for grade in grades])
        rubric = rubrics[0] if len(rubrics) == 1 else ""
        identity = digest(tool, [msgspec.structs.astuple(one) for one in graders]) if graders else ""
        model = " and ".join(models)
        judges[name] = {"criterion": criterion, "model": model, "rubric": rubric, "identity": identity}
        about = {"criterion": criterion, "model": model, "rubric": rubric, "rubrics": len(rubrics)}
        notes.append(Message("exports.judge", column=name, missing=int(missing.sum()), **about))
    return columns, judges, notes


def _labels(cases: list[JudgedCase], criteria: list[str], fields: list[str], notes: list[Message]) -> Columns:
    """Return people's ratings: a column a criterion, or one for each rater where a case has several."""
    given: dict[str, dict[str, dict[int, object]]] = defaultdict(lambda: defaultdict(dict))
    seen = 0
    for at, case in enumerate(cases):
        for rating in case.ratings:
            if as_text(rating.label) is not None:
                given[rating.criterion][rating.rater.partition("@")[0]][at] = rating.label
                seen += rating.saw_verdict
    if seen:
        notes.append(Message("exports.not_blind", labels=seen))
    grid.check_size(8 * len(cases), sum(map(len, given.values())))
    columns: Columns = {}
    for criterion, name in _label_names(list(given), criteria, fields):
        raters = given[criterion]
        pooled = {at: label for labels in raters.values() for at, label in labels.items()}
        shared = len(pooled) < sum(map(len, raters.values()))
        for rater, labels in raters.items() if shared else [("", pooled)]:
            column = f"{name}_{rater or 'unnamed'}" if shared else name
            columns[column] = _texts(list(map(labels.get, range(len(cases)))))
    return columns


def _label_names(rated: list[str], criteria: list[str], fields: list[str]) -> Iterator[tuple[str, str]]:
    """Name each rated criterion's column. One that answers another question than the judges' is no label."""
    judged = _suffixes(criteria) or {name[6:]: name[5:] for name in fields if _is_verdict(name)}
    suffixes = {name.casefold(): suffix for name, suffix in judged.items()}
    for criterion in rated:
        suffix = suffixes.get(re.sub(r"^human[_ -]", "", criterion.casefold()))
        if suffix is not None:
            yield criterion, f"human{suffix}"
        elif not criterion or (len(rated) == 1 and not criteria):
            yield criterion, "human"
        else:
            yield criterion, f"{'rating' if judged else 'human'}_{criterion}"
