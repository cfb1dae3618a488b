"""promptfoo's results as CSV: a row for each test, and the same run of columns for each system."""

import re
from collections.abc import Iterator
from typing import Any

from judgekit.answers import spelling
from judgekit.errors import InputError
from judgekit.messages import Message
from judgekit.tables.formats.cases import PASS_FAIL, Grade, JudgedCase, Rating, as_text
from judgekit.tables.formats.export_file import ExportFile
from judgekit.tables.formats.promptfoo import GRADER_FAILED, MANUAL, name_tests, own_fields

TOOL = "promptfoo"
_SYSTEM = re.compile(r"\[.+?\] ?\S", re.DOTALL)
_PART = re.compile(r"(?i)(status|score|named scores|grader reason|comment|metric: .+?|human.*?)(?: \(\d+\))?")
# Earlier versions have no column Status, and start the output with "[PASS] (0.90)".
_PREFIX = re.compile(r"\[(PASS|FAIL|ERROR)\] ?(?:\((-?[\d.]+)[^()]*\) ?)?")
_STATUS = {"pass": True, "fail": False, "error": None, "": None}
Block = dict[str, list[Any]]


def matches(file: ExportFile) -> bool:
    systems = [name for name in file.names if _SYSTEM.match(name)]
    if not systems or file.is_document:
        return False
    first = next(filter(None, file.columns[systems[0]]), "")
    return file.has("Status", "Grader Reason") or bool(_PREFIX.match(str(first)))


def read(file: ExportFile) -> Iterator[JudgedCase]:
    blocks = _blocks(file)
    names = map(as_text, file.take("Description"))
    own = {name: cells for name, cells in file.columns.items() if name not in file.taken}
    tests = {at: (name, {key: cells[at] for key, cells in own.items()}) for at, name in enumerate(names)}
    metrics = {name for block in blocks.values() for name in block if name.startswith("metric: ")}
    # Status is over all assertions. It is the metric's verdict only if no other assertion counts.
    alone = len(metrics) <= 1 and all(
        _number(whole) == _number(part) or part is None or str(reason).startswith(MANUAL)
        for block in blocks.values()
        for name in metrics & block.keys()
        for whole, part, reason in zip(block["score"], block[name], block["grader reason"], strict=True)
    )
    binary = {
        name
        for name in metrics
        if {_number(cell) for block in blocks.values() for cell in set(block.get(name, ()))} <= {0, 1, None}
    }
    if not alone:
        file.notes.append(Message("exports.promptfoo_csv"))
    for at, (name, group) in enumerate(name_tests(tests)):
        for system, block in blocks.items():
            row = {part: cells[at] for part, cells in block.items()}
            if all(cell is None for cell in row.values()):  # the test was not run on this system
                continue
            labels = {part: cell for part, cell in row.items() if part.startswith("human")}
            case = JudgedCase(
                name, None, row["output"], fields=own_fields(tests[at][1], len(blocks)) | labels
            )
            case.system, case.group = system, group
            status = spelling.key(row["status"] or "")
            if status not in _STATUS:
                raise InputError(
                    f'data row {at + 1:,} has the status "{status[:40]}". Write PASS, FAIL or ERROR.'
                )
            passed = _STATUS[status]
            if str(row["grader reason"]).startswith(MANUAL):
                case.ratings = [Rating("", PASS_FAIL.get(passed), saw_verdict=True)]
            case.grades = list(_grades(row, passed, alone, binary))
            yield case


def _blocks(file: ExportFile) -> dict[str, Block]:
    """Gather each system's columns, which stand between its output and the next system's."""
    systems = [name for name in file.names if _SYSTEM.match(name)]
    empty = dict.fromkeys(("status", "score", "grader reason"), [None] * len(file))
    blocks: dict[str, Block] = {name: empty | {"output": file.take(name)} for name in systems}
    after = file.names[file.names.index(systems[0]) :]
    in_order = len(systems) > 1 or any(name.casefold().startswith("status") for name in after)
    block = blocks[systems[0]]
    for name in after if in_order else file.names:
        if name in blocks:
            block = blocks[name]
        elif found := _PART.fullmatch(name):
            kind, colon, metric = found[1].partition(": ")
            block[kind.casefold() + colon + metric] = file.take(name)
    for system, block in blocks.items():
        if block["status"] is empty["status"]:
            starts = [_PREFIX.match(str(cell)) for cell in block["output"]]
            if not any(starts):
                raise InputError(
                    f'no column "Status" follows "{system}". Keep promptfoo\'s order of columns.'
                )
            block["status"] = [start and start[1] for start in starts]
            block["score"] = [start and start[2] for start in starts]
            block["output"] = [start and start.string[start.end() :] for start in starts]
    return blocks


def _number(cell: object) -> float | None:
    return None if cell is None else spelling.number(spelling.key(cell))


def _grades(row: dict[str, Any], passed: bool | None, alone: bool, binary: set[str]) -> Iterator[Grade]:
    reason = as_text(row["grader reason"]) or ""
    failed = passed is None or bool(GRADER_FAILED.match(reason.strip()))
    metrics = [name for name in row if name.startswith("metric: ")]
    verdict: object
    if alone and not reason.startswith(MANUAL):
        unasked = reason == "No assertions" or any(row[name] is None for name in metrics)
        verdict = None if failed or unasked else PASS_FAIL[passed]
        yield Grade(
            metrics[0].partition(": ")[2] if metrics else "assertions", verdict, _number(row["score"]), reason
        )
        return
    scores = {name: _number(row[name]) for name in metrics}
    short = [name for name, score in scores.items() if score is not None and score < 1]
    for name, score in scores.items():
        # The row has one reason, so any metric that scored 0 may be the one whose grader failed.
        if score is None or passed is None or (failed and score == 0):
            verdict = None
        elif name in binary:
            verdict = PASS_FAIL[score == 1 or reason == "All assertions passed"]
        else:
            verdict = score
        own_reason = reason if short == [name] and not reason.startswith(MANUAL) else None
        yield Grade(name.partition(": ")[2], verdict, score if name in binary else None, own_reason)
