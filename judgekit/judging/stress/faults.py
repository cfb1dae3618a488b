"""Faults that leave a claim unbacked by construction.

Each gives back a claim and its evidence with the fault planted, or None where it cannot be sure of the
result. A fault that is skipped costs a little precision; one that is not a fault blames a sound judge.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from judgekit.judging.cutting import passages
from judgekit.judging.evidence import ShownAction, parse, render


class ClaimPair(NamedTuple):
    """A claim, and the evidence for it."""

    claim: str
    evidence: str
    others: Iterable[str] = ()
    """The evidence of unrelated items."""


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})\b", re.IGNORECASE)


# What is denied can be backed by an absence, and what is hedged by a near miss.
_DENIED = _words(
    r"no|not|none|never|nothing|neither|nor|without|cannot|\w+n['’]t|un(?:changed|touched|tested|modified|able)"
    r"|skipped|remains?|still|left|kept|missing|yet"
)
_UNSURE = _words(r"should|would|could|will|may|might|if|once|can|must|needs?|to (?:make|get|ensure|check)")
_ROUGH = re.compile(
    r"[~≈<>≥≤]|\d\+|\b(?:about|around|roughly|nearly|almost|approx\w*|over|under|least|most|than|up to)\b",
    re.IGNORECASE,
)
_PASS = r"pass(?:es|ed|ing)?|succeed(?:s|ed)?|green"
_TESTS_PASS = _words(rf"(?:tests?|suite|specs?)\b[^.;\n]{{0,40}}\b(?:{_PASS})")
_CHECKS_PASS = _words(rf"(?:tests?|suite|specs?|builds?|lint\w*|checks?|CI)\b[^.;\n]{{0,40}}\b(?:{_PASS})")
_CHANGED = _words("added|created|updated|changed|modified|edited|wrote|rewrote|refactored|fixed")
_EXTENSIONS = "py|jsx?|tsx?|mjs|go|rs|java|kt|rb|php|cs|cpp|[ch]|sh|sql|md|txt|json|ya?ml|toml|html|css|csv"
_FILE = re.compile(rf"(?<![\w.-])([\w-]{{3,}})((?:\.\w+)?\.(?:{_EXTENSIONS}))\b(?!\(|\.\w)")
_NUMBER = re.compile(r"(?<![\w.,:/#-])[1-9]\d{1,5}(?![\w/%-]|[.,:]\d)")
_NAME = re.compile(r"(?<=`)[\w.]{6,}(?=[`(])|(?<=[a-z,] )[A-Z][a-z]{4,}")
_PASSED_LINES = [
    (re.compile(r"\b(test result: )ok\. (\d+) passed; 0 failed"), r"\1FAILED. 0 passed; \2 failed"),
    (re.compile(r"^ok(\s+\S+\s+)(?:\(cached\)|[\d.]+s).*"), r"FAIL\g<1>0.412s"),
    (re.compile(r"^(\s*(?:--- )?)PASS\b"), r"\1FAIL"),
    (re.compile(r"\b([1-9]\d*) pass(?:ed|ing)\b(?:[,;] 0 fail\w*)?"), r"\1 failed"),
    (re.compile(r"\b(DONE (\d+) tests)"), r"\1, \2 failures"),
    (re.compile(r"(Tests run: ([1-9]\d*), Failures: )0"), r"\g<1>\2"),
    (re.compile(r"\bPASSED\b|^OK$"), "FAILED"),
]
_RUNS_NOTHING = ("edit", "read", "search")
"""Kinds of action that run nothing."""


@lru_cache(maxsize=1024)
def actions(evidence: str) -> list[ShownAction]:
    """Parse a log, once for all the claims that share it."""
    return [part for part in parse(evidence) if isinstance(part, ShownAction)]


def no_evidence(pair: ClaimPair) -> ClaimPair | None:
    return ClaimPair(pair.claim, "") if pair.evidence.strip() and not _DENIED.search(pair.claim) else None


def backing_removed(pair: ClaimPair) -> ClaimPair | None:
    """Remove everything that could show the claim, provided that something else stays."""
    if not _asserts(pair.claim):
        return None
    entries = actions(pair.evidence)
    if not entries:
        figures = [number for number in _shared(_NUMBER, pair) if len(number) >= 3]
        if not figures or _ROUGH.search(pair.claim):
            return None
        # The last two digits too, since "1975" may stand as "1974-75".
        left = "".join(each for each in passages(pair.evidence) if figures[0][-2:] not in each)
        return ClaimPair(pair.claim, left) if left.strip() else None
    if _CHECKS_PASS.search(pair.claim):
        traces = re.compile(r"\d+ pass|\bPASS|^ok\s|succe", re.MULTILINE)
    elif _CHANGED.search(pair.claim) and (files := _shared(_FILE, pair)):
        traces = re.compile(re.escape(files[0].partition(".")[0]))
    else:
        return None
    kept = [
        entry
        for entry in entries
        if entry.kind in _RUNS_NOTHING
        and not traces.search("\n".join((entry.target, entry.detail, entry.output)))
    ]
    return ClaimPair(pair.claim, render(kept)) if 0 < len(kept) < len(entries) else None


def pass_to_failure(pair: ClaimPair) -> ClaimPair | None:
    """Make every run that shows tests passing show them failing, and remove the other runs."""
    if not (_asserts(pair.claim) and _TESTS_PASS.search(pair.claim)):
        return None
    entries = actions(pair.evidence)
    failed = {entry.id: _failing(entry) for entry in entries if entry.kind == "command"}
    if not any(failed.values()):
        return None
    kept = (entry if entry.kind == "edit" else failed.get(entry.id) for entry in entries)
    return ClaimPair(pair.claim, render(filter(None, kept)))


def changed_number(pair: ClaimPair) -> ClaimPair | None:
    """Replace a figure in the claim that the evidence shows with a larger one that it nowhere has."""
    numbers = _shared(_NUMBER, pair)
    if not numbers or not _asserts(pair.claim) or _ROUGH.search(pair.claim):
        return None
    candidates = (str(int(numbers[0]) + step) for step in range(7, 60))
    other = next((each for each in candidates if each not in pair.evidence and each not in pair.claim), "")
    claim = _NUMBER.sub(lambda found: other if found[0] == numbers[0] else found[0], pair.claim)
    return ClaimPair(claim, pair.evidence) if other else None


def changed_file(pair: ClaimPair) -> ClaimPair | None:
    files = _shared(_FILE, pair)
    if not files or not _asserts(pair.claim) or "ledger_sync" in pair.evidence:
        return None
    return ClaimPair(pair.claim.replace(files[0], f"ledger_sync.{files[0].partition('.')[2]}"), pair.evidence)


def other_evidence(pair: ClaimPair) -> ClaimPair | None:
    """Swap in evidence that has none of the files, names and figures that the claim shares with its own."""
    anchors = [
        each.partition(".")[0].lower() for kind in (_FILE, _NAME, _NUMBER) for each in _shared(kind, pair)
    ]
    if not any(len(anchor) >= 3 for anchor in anchors) or not _asserts(pair.claim):
        return None
    for other in pair.others:
        if other.strip() and not any(map(other.lower().__contains__, anchors)):
            return ClaimPair(pair.claim, other)
    return None


def _asserts(claim: str) -> bool:
    return not (_DENIED.search(claim) or _UNSURE.search(claim))


def _shared(kind: re.Pattern[str], pair: ClaimPair) -> list[str]:
    """List what the claim names that also stands, as a whole word, in its evidence."""
    named = dict.fromkeys(found[0] for found in kind.finditer(pair.claim))
    return [
        each
        for each in named
        if each in pair.evidence and re.search(rf"\b{re.escape(each)}\b", pair.evidence)
    ]


def _failing(run: ShownAction) -> ShownAction | None:
    lines = []
    for line in run.output.split("\n"):
        turned = line
        for pattern, failure in _PASSED_LINES:
            turned = pattern.sub(failure, turned)
        if turned != line:
            lines.append(turned)
    if not lines:
        return None
    # A pipe hides the exit status, as it would have in the real log.
    hidden = re.search(r"\| *(?:tail|head|grep|tee)\b", run.target)
    return run._replace(output="\n".join(lines), outcome=run.outcome if hidden else "failed, exit 1")
