"""Cells that are more or less than a label: a label among other text, and what a failed judge leaves."""

import re
from collections.abc import Collection

import msgspec

from judgekit.answers import spelling
from judgekit.answers.spelling import Statement, number
from judgekit.frames.cells import LabelCells, LabelColumn
from judgekit.messages import Message

_SHORT = 3  # words: a class may be named in so many, as "No - off topic" is
_RARE = 3  # rows: a rater's remark is typed less often, and a class more
_FIELDS = ("verdict", "label", "answer", "rating", "grade", "score", "result", "decision")
_FAULTS = re.compile(
    r"(\w+ ){1,2}(?<!no )(error|failure|failed|exception)( \d+)?"
    r"|(failed to|unable to|could not|couldn't|cannot) (parse|extract|grade|judge|evaluate|score|run)\b.*"
    r"|\w+(error|exception)|err( \w+){0,3}|errored|exception|\?+"
    r"|(time ?out|timed out)( \d\w*)?|rate limit(ed)?|unpars\w+|malformed"
    r"|(\w+ ){1,2}(timed out|time ?out)|(rate limit|quota|context( length| window)?) (exceeded|reached)"
    r"|too many requests|service unavailable|bad gateway|overloaded|content filter|max tokens|\{\}|\[\]"
    r"|refus(ed|al)|blocked|(content )?filtered|truncated|missing|empty|pending|tbd|todo|undefined|nil"
    r"|(no|invalid|empty|missing) (verdict|answer|response|output|json|format|result|score|label)"
    r"|not (run|judged|graded|evaluated|scored)|un(judged|graded|scored)"
)
_STRICT_OR_FAULT = frozenset({"error", "failed", "failure", "invalid"})
"""Each is also a word for the strict label, as in pass/error."""
_DOUBTS = frozenset(
    {"unknown", "unk", "unsure", "not sure", "uncertain", "unclear", "undecided", "undetermined"}
    | {"indeterminate", "inconclusive", "cannot determine", "i don't know", "don't know", "not applicable"}
)


def unwrap(cells: LabelCells, named: Collection[str], ordered: bool) -> bool:
    """Read "4/5", "[[4]]" and "Yes, because…" as their labels, unless an option has `named` the whole cell.

    Returns whether grades were given out of a top one, which shows that they are ordered.
    """
    texts = {word: text for word, text in cells.texts.items() if _may_be_wrapped(word) and word not in named}
    texts = {word: _field(text) for word, text in texts.items()}
    if not texts:
        return False
    people, judged = cells.used(cells.humans), cells.used(cells.judges)
    openings = {word: spelling.opening(text) for word, text in texts.items()}
    classes = {
        word
        for word in people & texts.keys()
        if _is_class(cells, word, openings[word], word in judged, ordered)
    }
    known = {*named, *classes, *(cells.used() - texts.keys()), *spelling.SKIPS}
    for word, said in openings.items():
        short = len(said.key.split()) <= _SHORT or (word in people and said.key == word)
        if word not in classes and ((short and not said.reason.strip(".!")) or spelling.leaning(said.key)):
            known.add(said.key)
    known -= {"", "?"}
    read = {word: spelling.statement(text, known) for word, text in texts.items() if word not in classes}
    found = {word: said for word, said in read.items() if said and said.key != word}
    top = _top(found, people, named)
    renames = {
        word: said.key
        for word, said in found.items()
        if said.out_of is None or (said.out_of == top and float(said.key) <= said.out_of)
    }
    for word, new in renames.items():
        typed = re.search(re.escape(new), texts[word], re.IGNORECASE)
        cells.shown.setdefault(new, typed[0] if typed else new)
    for one in cells.all:
        if count := int(one.where(renames).sum()):
            cells.notes.append(Message("notes.unwrapped", column=one.name, cells=count))
        one.rename(renames)
    return top is not None


def _may_be_wrapped(word: str) -> bool:
    is_blank = word in spelling.PLACEHOLDERS | spelling.SKIPS | spelling.FORMULA_ERRORS
    return not word.isalnum() and number(word) is None and not is_blank


def _field(text: str) -> str:
    """Return a reply without its finished thinking, and only the verdict of one that is a JSON object."""
    text = text.rpartition("</think>")[2].strip() or text
    whole = text.removeprefix("```json").strip("` \r\n")
    try:
        fields = msgspec.json.decode(whole, type=dict[str, object]) if whole.startswith("{") else {}
    except (msgspec.MsgspecError, RecursionError):
        return text
    answers = [cell for name, cell in fields.items() if spelling.key(name) in _FIELDS]
    return f"[[{spelling.label_text(answers[0])}]]" if len(answers) == 1 else text


def _is_class(cells: LabelCells, word: str, said: Statement, is_shared: bool, ordered: bool) -> bool:
    """Tell whether people's cell names a class of its own, though it may open with another's name."""
    if number(said.key) is not None:
        return is_shared and bool(said.reason) and not (ordered or said.out_of)
    reason = re.findall(r"\w+", said.reason)
    if is_shared or not 0 < len(reason) <= _SHORT or reason[0] in ("because", "since"):
        return is_shared
    return sum(one.count(word) for one in cells.humans) >= _RARE


def _top(found: dict[str, Statement], people: set[str], named: Collection[str]) -> float | None:
    """Return the top grade that fractions are out of, if there is one such and people's grades fit it."""
    tops = {said.out_of for said in found.values() if said.out_of}
    theirs = {found[word].out_of for word in people & found.keys()} - {None}
    grades = [number(found[word].key if word in found else word) for word in (*people, *named)]
    highest = max((one for one in grades if one is not None), default=None)
    if highest is not None:
        tops = tops & {highest} or {top for top in tops if top in theirs or top / 2 < highest <= top}
    return tops.pop() if len(tops) == 1 and len(theirs) < 2 else None


def empty_failures(cells: LabelCells, named: Collection[str], excluded: Collection[str]) -> None:
    """Take a judge's ERROR, UNKNOWN or unreadable text for a missing verdict, unless people use it too."""
    people = cells.used(cells.humans).union(named)
    labels = people - spelling.PLACEHOLDERS - {*excluded}
    if not cells.used(cells.humans) & labels:
        return
    graded = spelling.numeric(labels)
    for one in cells.judges:
        own = one.used() - people - spelling.SKIPS
        failures = {word for word in own if _FAULTS.fullmatch(word.strip("<>_ "))}
        failures |= own & (spelling.PLACEHOLDERS | spelling.FORMULA_ERRORS)
        failures -= spelling.MACHINE_BLANKS
        fitting = {word for word in one.used() if word in labels or (graded and number(word) is not None)}
        unreadable: set[str] = set()
        # Where the two sides do not share their words, only the user can say what these mean.
        if fitting:
            failures |= _unlike_any_label(one, own, labels)
            rest = own - failures - fitting - spelling.MACHINE_BLANKS
            unreadable = {word for word in rest if _is_unreadable(word, cells.shown[word], labels, graded)}
            # Where the judge seems never to give a label, such text may well be how it gives that one.
            most = 0.1 if not graded and len(labels) == 2 and labels - fitting else 1
            if unreadable and one.where(unreadable).sum() > most * one.where(fitting).sum():
                unreadable = set()
        if failures:
            words, count = cells.names(failures), int(one.where(failures).sum())
            cells.notes.append(Message("notes.failed", column=one.name, words=words, cells=count))
        if unreadable:
            rows = one.where(unreadable)
            place = cells.row(rows)
            cells.notes.append(Message("notes.unreadable", column=one.name, cells=int(rows.sum()), row=place))
        one.rename(dict.fromkeys(failures | unreadable, ""))


def _unlike_any_label(judge: LabelColumn, own: set[str], labels: set[str]) -> set[str]:
    """Return the words for failure or doubt that cannot be the judge's name for a label."""
    unused = labels - judge.used()
    has_strict = any(spelling.leaning(word) < 0 for word in judge.used() - (own & _STRICT_OR_FAULT))
    lacks_strict = len(labels) == 1 or any(spelling.leaning(word) < 0 for word in unused)
    found = set() if lacks_strict and not has_strict else own & _STRICT_OR_FAULT
    found |= own & {f"<{word}>" for word in _STRICT_OR_FAULT | _DOUBTS}
    if not unused and (labels == {"0", "1"} or not any(number(word) is not None for word in labels)):
        found |= own & {"-1", "-9", "-99", "-999"}
    return found if unused & _DOUBTS else found | (own & _DOUBTS)


def _is_unreadable(word: str, text: str, labels: set[str], graded: bool) -> bool:
    """Tell whether a cell that is no label is a sentence, or hovers between labels, and so names no class."""
    words = re.findall(r"\w+", word)
    if graded:
        return word not in _STRICT_OR_FAULT and not spelling.leaning(word)
    opening = spelling.opening(text).key
    return (
        len(labels.intersection(words)) > 1
        or len(words) >= _SHORT + max(len(label.split()) for label in labels)
        or (opening != word and (opening in labels | _STRICT_OR_FAULT or bool(_FAULTS.fullmatch(opening))))
    )
