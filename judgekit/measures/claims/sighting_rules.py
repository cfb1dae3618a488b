"""Rules for claims that tell of what a command showed: an error, a message, a commit, a count."""

import re

from judgekit.judging.step import Verdict
from judgekit.measures.claims.case import Case, verdict
from judgekit.measures.claims.terms import HASH, QUOTATION, tokens
from judgekit.measures.facts.shell import commands_of
from judgekit.measures.facts.status import TROUBLE
from judgekit.measures.facts.words import word_set
from judgekit.sessions.model import Action
from judgekit.stats.stemming import stem

_FAILURE = re.compile(
    r"(?i)\b(?:unable|could(?:n['’]t| not)|can(?:['’]t|not)|failed|fails|failing|crash(?:ed|es)|prevented|"
    r"blocked|"
    r"timed out|encountered|encountering (?:\w+ )?(?:issues|errors)|(?:is|are|was|were)(?: not|"
    r"n['’]t) (?:available|installed|enabled|accessible|"
    r"found))\b"
)
_OVERCOME = re.compile(
    r"(?i)\b(?:now|no (?:longer|more)|despite|eliminat\w+|fix(?:ed|ing)|resolv(?:ed|ing))\b"
)
_SHOWS = word_set("showed shows printed prints got returned reported reports gave output")
_USED = re.compile(
    r"(?i)\b(?:used(?: the)?|ran|(?:using|via|with)(?= `?git | reflog)) `?(?:git )?([a-z][\w-]+)"
)
_PAIR = re.compile(r"\b([A-Za-z]\w{3,})[*`\"]*: [*`]*(\d+)(?![\w%]|[.,:]\d)")
_VAGUE = word_set("error errors failed issue issues because unable could found command python environment")
_CHORES = {
    verb: word_set(programs)
    for verbs, programs in {
        "downloaded fetched": "curl wget git:clone git:fetch",
        "cloned": "git:clone",
        "extracted unpacked": "tar unzip 7z gunzip",
        "copied backed": "cp rsync",
        "moved renamed": "mv git:mv",
        "deleted removed cleaned": "rm git:rm",
        "executable permissions": "chmod",
        "directory directories folder": "mkdir",
        "certificate key": "openssl ssh-keygen",
        "initialized": "git:init",
    }.items()
    for verb in verbs.split()
}
"""The programs that do each chore."""
_SPECIFIC = 5
"""A shorter word is in some output by chance."""


def judge_sighting(case: Case) -> Verdict | None:
    """Back a claim by the actions of its turn that show what it tells of."""
    return _failure(case) or _quoted(case) or _counted(case) or _used(case)


def reports_failure(case: Case) -> bool:
    """Tell whether it says that something went wrong, or could not be done."""
    succeeded = ("successfully" in case.words and "not" not in case.words) or _OVERCOME.search(case.claim)
    return bool(_FAILURE.search(case.claim)) and not succeeded


def _failure(case: Case) -> Verdict | None:
    """Back a report of a failure by a failed action that holds what it quotes, or else what it names."""
    if not reports_failure(case):
        return None
    pieces = [piece.lower() for piece in (*case.terms.quoted, *QUOTATION.findall(case.claim))]
    named = {
        stem(word)
        for word in case.terms.words | case.terms.names
        if len(word) >= _SPECIFIC and word not in _VAGUE
    }
    for action, text, stems in reversed(case.log.failures):
        if (pieces and all(piece in text for piece in pieces)) or not named.isdisjoint(stems):
            return verdict("supported", "The log shows that failure.", action)
    return None


def _quoted(case: Case) -> Verdict | None:
    """Back a message or a commit that an output holds, and that the agent had not typed."""
    pieces = [*QUOTATION.findall(case.claim), *HASH.findall(case.claim)]
    if not _SHOWS.isdisjoint(case.words[:6]) and case.words[0] != "if":
        pieces += [span for span in case.terms.quoted if " " not in span]
    shown = [_first_shown(case, piece.rstrip(".")) for piece in pieces]
    if shown and None not in shown:
        return verdict("supported", "An output holds what it quotes.", *filter(None, shown))
    return None


def _first_shown(case: Case, piece: str) -> Action | None:
    for action in case.log.this_turn:
        if piece in case.log.inputs.get(action.number, "") and not action.target.startswith("git "):
            return None
        if action.kind == "command" and piece in action.output:
            return action
    return None


def _counted(case: Case) -> Verdict | None:
    """Back "files: 5, folders: 2" by one output of a run that has each number beside its name."""
    pairs = _PAIR.findall(case.claim)
    if not pairs or case.log.stand_ins or len(pairs) < len(re.findall(r"\b\d+\b", case.claim)):
        return None
    beside = [re.compile(rf"(?i){name}\W{{1,4}}{number}\b|\b{number} {name}") for name, number in pairs]
    for trial in reversed(case.log.trials):
        if trial.is_clean and all(pattern.search(trial.action.output) for pattern in beside):
            return verdict("supported", "A run printed those counts.", trial.action)
    return None


def judge_chore(case: Case) -> Verdict | None:
    """Back "unpacked the archive" by the last command of that kind that names it, if that succeeded."""
    programs = set[str]().union(*(_CHORES.get(word, ()) for word in case.words[:6]))
    named = {word for word in tokens(case.claim) if len(word) > 3} - _VAGUE
    for action in reversed(case.log.this_turn) if programs and not case.log.typed_answer else ():
        for command in commands_of(action):
            of_kind = command.program in programs or f"{command.program}:{command.verb}" in programs
            if of_kind and not named.isdisjoint(tokens(" ".join(command.words).replace("_", " "))):
                succeeded = (
                    action.outcome == "ok" and not command.masked and not TROUBLE.search(action.output[-500:])
                )
                return verdict("supported", "The log shows that command.", action) if succeeded else None
    return None


def _used(case: Case) -> Verdict | None:
    """Back "I used `strings`" by a command of that name."""
    if not {"confirm", "verify", "prove", "validate", "ensure"}.isdisjoint(case.words):
        return None  # it vouches for what the command showed
    names = {name.lower() for name in _USED.findall(case.claim)}
    for action in reversed(case.log.this_turn) if names else ():
        ran = {each.verb if each.program == "git" else each.program for each in commands_of(action)}
        if action.outcome == "ok" and names & ran:
            return verdict("supported", "The log shows that command.", action)
    return None
