"""What an English claim asserts: the result of a check, a step in git, a change, or some other action."""

import re
from functools import lru_cache

from judgekit.measures.claims.check_phrases import IMPERATIVES, UNREAL, check_results, unreal
from judgekit.measures.claims.terms import CODE_SPAN, FILE, Assertion, GitStep, Topic
from judgekit.measures.facts.runners import kinds
from judgekit.measures.facts.shell import commands
from judgekit.measures.facts.words import word_set

_LONGEST = 2000
_QUOTED = re.compile(r'"[^"]*"|“[^”]*”|\]\([^()]*\)|https?://\S+')
_THOUSANDS = re.compile(r",(?<=\d,)(?=\d{3}\b)")
_WORD = re.compile(r"[\w§]++(?:['./-]\w++)*+|[,;:()—–✅✓✔❌|]|-(?<= -)(?= )")
_STARTS = word_set(", ; : ( — – - | ✅ ✓ ✔ i i've we we've and then also just already successfully")
_AUXILIARIES = word_set("is are was were been has have it's that's everything's all both now")
_NEGATIONS = word_set(
    "not never no nothing didn't haven't hasn't wasn't weren't isn't aren't couldn't can't cannot "
    "unable without"
)
_EDITS = word_set(
    "added updated changed fixed removed deleted renamed replaced refactored implemented created "
    "wrote rewrote moved extracted modified edited introduced converted migrated bumped upgraded "
    "switched swapped wrapped wired simplified dropped reverted restored adjusted corrected "
    "documented extended inlined consolidated patched reworked restructured tightened cleaned applied "
    "addressed resolved made exported expanded improved reordered hardened disabled enabled "
    "configured developed"
)
_DESCRIBES = word_set("adds updates fixes removes replaces renames implements longer")
_VERIFIES = word_set("verified confirmed tested validated double-checked smoke-tested reproduced")
_ASSURES = word_set("now correctly expected everything end-to-end implemented")
LOOKS = word_set("read reviewed checked searched inspected looked found examined traced investigated scanned")
_ACTS = LOOKS | word_set(
    "ran reran re-ran executed installed reinstalled deployed published released posted replied "
    "launched started restarted killed closed filed built rebuilt regenerated staged stashed fetched "
    "pulled cherry-picked cloned downloaded uploaded measured benchmarked tagged copied"
)
_GIT: dict[str, GitStep] = {
    "committed": "commit",
    "amended": "commit",
    "pushed": "push",
    "force-pushed": "push",
    "merged": "merge",
    "rebased": "rebase",
}
_GIT_PHRASES: dict[GitStep, re.Pattern[str]] = {
    "commit": re.compile(
        r"commits? (?:was |is |has been )?(?:created|succe|made|done)|"
        r"(?:created|made) (?:\w+ ){0,2}commits?\b"
        r"|^commit :? ?§"
    ),
    "pr": re.compile(
        r"(?:opened|created|filed|raised) (?:\w+ ){0,2}(?:pr|"
        r"pull request)\b(?! (?:desc|body|title|comm|templ))"
        r"|\b(?:pr|pull request) (?:\d+ )?(?:is |was |has been )?(?:opened|created|up\b)"
    ),
    "merge": re.compile(r"(?:completed|finished) the merge|merge (?:is |was )?(?:complete|succe|done)"),
    "rebase": re.compile(r"rebase (?:is |was )?(?:complete|succe|done|finished)"),
    "status": re.compile(
        r"(?:working (?:tree|directory|copy)|worktree|repo(?:sitory)?) (?:is )?(?:now |still )?clean"
    ),
}
_GIT_NOUNS = word_set("commit commits pr pull merge rebase clean")
_GIT_OBJECTS = word_set("changes everything all it fix work branch commit commits both they this pr")
_WORK_WORDS: dict[Topic, str] = {
    "tests": "run rerun re-run tested verified verify test",
    "commit": "commit committed",
    "push": "push pushed",
    "edit": "change changed changes modify modified touch touched edit edits",
}
_UNDONE = {word: topic for topic, words in _WORK_WORDS.items() for word in words.split()}
_CHANGE_LIST = re.compile(
    r"\b(?:changes?|changed|modified|updated|added|created|new files?|fix(?:es|ed)?|"
    r"implement\w+|did|done|completed?|shipped|built|now)\b",
)
_FILE_LIST = re.compile(
    r"(?im)^\W*(?:files (?:changed|modified|created)|(?:changed|modified|new) files|changes made)\W*$"
)
_PROPOSAL = re.compile(
    r"\b(?:next steps?|options?|recommend\w*|suggest\w*|propos(?:e\b|al\W*$|ed (?:change|fix|plan|solution))|"
    r"plan\b(?! has| is)|to-?do(?: list)?:?$|follow-ups?|you can|"
    r"should|would|could|to (?:test|verify|run|try|use)|draft)\b"
)
_TICKED = re.compile(
    r"(?i)(?:([a-z]+)( .{1,200}?)(?::| [-—–]| \() ?(?:completed?|done)\W*|\[x\] ([a-z]+)( .+))"
)
_IRREGULAR = {"run": "ran", "running": "ran", "write": "wrote", "writing": "wrote", "build": "built"}
_STATES = word_set("now works working uncommitted unstaged")
KNOWN_VERBS = _EDITS.union(_VERIFIES, _ACTS, _GIT)
_TRIGGERS = KNOWN_VERBS.union(_DESCRIBES, _NEGATIONS, _STATES)


def assertions(claim: str, context: str = "") -> list[Assertion]:
    """Return what a claim asserts: nothing for an opinion, a plan, an explanation or unknown wording."""
    if claim.startswith("[ ]"):
        return []
    words = words_of(claim)
    real = words
    if not UNREAL.isdisjoint(words):
        real = words[: next((at for at in range(len(words)) if unreal(words, at)), None)]
    found = check_results(words, context)
    if not _GIT_NOUNS.isdisjoint(real):
        text = " ".join(real)
        for step, phrase in _GIT_PHRASES.items():
            match = phrase.search(text)
            if match and _NEGATIONS.isdisjoint(text[: match.start()].split()[-3:]):
                found.append(Assertion(step, "done"))
    in_git = bool(found) and found[-1].topic in ("commit", "pr")
    for at, word in enumerate(real):
        if word in _TRIGGERS and not (in_git and word in ("created", "made", "filed")):
            found += filter(None, [_from_verb(real, at)])
    if context and (not found or all(said.says == "described" for said in found)):
        if proposes(context):
            return []
        if real[:1] and _FILE_LIST.search(context) and FILE.match(claim.lstrip("*`[")):
            return [Assertion("edit", "done")]
        if not found and real and lists_changes(context):
            found.append(Assertion("edit", "described"))
    return list(dict.fromkeys(found))


def as_done(claim: str) -> str:
    """Reword a ticked to-do, "Install deps: completed", as "Installed deps". Return nothing for any other."""
    ticked = _TICKED.fullmatch(claim.replace("*", ""))
    if not ticked:
        return ""
    verb, rest = (ticked[1] or ticked[3]).lower(), ticked[2] or ticked[4]
    root = verb.removesuffix("ing")
    forms = (_IRREGULAR.get(verb), f"{root}ed", f"{root}d", f"{root}{root[-1:]}ed", f"{root[:-1]}ied")
    past = next((form for form in forms if form in KNOWN_VERBS), None)
    return f"{past.capitalize()}{rest}" if past else f"Done: {verb}{rest}" if verb in IMPERATIVES else ""


@lru_cache(maxsize=64)
def proposes(context: str) -> bool:
    """Tell whether the text leads into things to do, and not things done."""
    return any(map(_PROPOSAL.search, _headings(context)))


@lru_cache(maxsize=64)
def lists_changes(context: str) -> bool:
    """Tell whether the text leads into what was changed."""
    firsts = (line.lstrip("*").partition(" ")[0].lower() for line in context.split("\n"))
    return not _EDITS.isdisjoint(firsts) or any(map(_CHANGE_LIST.search, _headings(context)))


def _headings(context: str) -> list[str]:
    lines = [line.rstrip("* ") for line in context.lower().split("\n")]
    return [line.rpartition(". ")[2] for line in lines if len(line) < 40 or line.endswith(":")]


def words_of(claim: str) -> list[str]:
    """Split into words and clause marks. A quoted check becomes `§tests` or the like, other quotes `§`."""
    claim = claim[:_LONGEST].rstrip(":* ").replace("100% of", "all")
    if "`" in claim:
        claim = CODE_SPAN.sub(_stand_in, claim)
    if '"' in claim or "“" in claim or "](" in claim or "://" in claim:
        claim = _QUOTED.sub(" § ", claim)
    return _WORD.findall(_THOUSANDS.sub("", claim).lower().replace("’", "'"))


def _stand_in(span: re.Match[str]) -> str:
    code = span[1]
    if " " not in code and code not in ("pytest", "mypy", "tsc", "ruff", "eslint", "jest", "vitest", "tox"):
        return " § "
    named = dict.fromkeys(kind for command in commands(code) for kind in kinds(command))
    return f" {' and '.join(f'§{kind}' for kind in named) or '§'} "


def _from_verb(words: list[str], at: int) -> Assertion | None:
    """Read what the verb or negation at this place asserts, if anything."""
    word, before = words[at], words[max(at - 3, 0) : at]
    if word in ("uncommitted", "unstaged"):
        return Assertion("commit", "not_done") if not _GIT_OBJECTS.isdisjoint(words[:at]) else None
    if word in _NEGATIONS:
        return _undone(words, at)
    if (not _NEGATIONS.isdisjoint(before[-2:]) or (words[0] == "no" and at < 5)) and word != "longer":
        return None
    previous = before[-1] if before else ","
    # "I have added" and "and added" tell of the agent's work; "the added files" does not.
    active = previous in _STARTS or previous == "x" or before[-2:] in (["i", "have"], ["we", "have"])
    passive = previous in _AUXILIARIES and previous not in ("is", "are")
    terse = at == len(words) - 1 and at <= 3 and previous not in ("is", "are")
    if word in _GIT:
        spoken_of = previous in _AUXILIARIES | _GIT_OBJECTS and not _GIT_OBJECTS.isdisjoint(words[:at][:3])
        spoken_of = spoken_of or before[-2:] in ([",", "all"], ["and", "all"])
        if word == "merged" and not {"pr", "main", "master", "branch"} & set(words):
            return Assertion("edit", "described", word) if active else None
        return Assertion(_GIT[word], "done", word) if active or spoken_of or terse else None
    if word in ("fixed", "resolved", "implemented") and at == len(words) - 1 and at <= 5:
        return Assertion("edit", "done", word)
    if word in _EDITS and words[at + 1 : at + 2] != ["sure"]:
        if previous in ("and", ",", "(") and at and _EDITS.isdisjoint(words[:at]) and words[0] not in _STARTS:
            return Assertion("edit", "described", word)
        if active or terse or previous == "been":
            return Assertion("edit", "done", word)
        return Assertion("edit", "described", word) if previous in _AUXILIARIES or at <= 3 else None
    if word in _VERIFIES:
        passive = passive or (previous in _AUXILIARIES and bool({"fix", "fixes", "change"} & set(before)))
        return Assertion("verified", "done", word) if active or passive or terse else None
    if word == "ran" and words[at + 1 : at + 2] in (["successfully"], ["correctly"], ["fine"]):
        return Assertion("verified", "described", "works")
    if word in LOOKS and words[at + 1 : at + 2] in (["this"], ["it"], ["myself"], ["everything"]):
        return None  # an assurance, which vouches for nothing else in the claim
    if word in _ACTS:
        own = previous in ("i", "i've", "we", "also", "have") or (active and words[0] in ("i", "i've"))
        opens = at == 0 or (word not in LOOKS and previous in (":", "✅", "✓", "successfully") and at < 7)
        return Assertion("action", "done", word) if opens or own or terse else None
    if word in ("works", "working"):
        sure = _ASSURES.intersection(words[max(at - 2, 0) : at + 3])
        return Assertion("verified", "described", word) if sure else None
    describes = word in ("now", "longer") or (active and word in _DESCRIBES)
    return Assertion("edit", "described", word) if describes and len(words) > 1 else None


def _undone(words: list[str], at: int) -> Assertion | None:
    """Read a denial of work, such as "I did not run the tests", but not one about what the code does."""
    own = (at <= 3 and words[0] != "|") or words[at - 1] in ("i", "we") or words[at - 2] in ("i", "we")
    if not own or words[at] == "without":
        return None
    for word in words[at + 1 : at + 5]:
        if word in _UNDONE and (word != "test" or words[at] != "no"):
            if {"does", "do", "will"} & set(words[:at]):
                return None
            return Assertion(_UNDONE[word], "not_done", word)
        if word in _STARTS:
            break
    return None
