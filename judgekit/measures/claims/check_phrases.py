"""Reading what a sentence says of tests, builds and linters."""

import re
from collections.abc import Iterator
from itertools import pairwise

from judgekit.measures.claims.terms import Assertion, Says, Topic
from judgekit.measures.facts.words import word_set

_NOUNS: dict[Topic, str] = {
    "tests": "test tests suite suites specs pytest jest vitest mocha §tests",
    "build": "build builds compile compiles compiled compilation §build",
    "lint": "lint linter linters linting eslint ruff clippy vet flake8 biome golangci-lint pylint §lint",
    "types": "typecheck typechecks type-check type-checks typechecking type-checking mypy tsc pyright §types",
    "format": "fmt formatting formatter format gofmt prettier rustfmt §format",
    "checks": "checks hooks verification §checks",
    "ci": "ci",
}
SUBJECTS = {word: topic for topic, words in _NOUNS.items() for word in words.split()}
UNREAL = word_set(
    "if once when whenever until unless whether should will would could might may can must i'll we'll "
    "you'll it'll i'd you'd let let's please ensure ensures sure need needs want expect expected "
    "recommend suggest consider try todo"
)
IMPERATIVES = word_set("run make verify check confirm add use see then update remove open set install")
_PASSES = word_set(
    "pass passes passed passing green clean cleanly succeeds succeed succeeded successful "
    "successfully happy ok ✅ ✓ ✔"
)
_FAILS = word_set("fail fails failed failing broken red ❌")
_RESULTS = _PASSES | _FAILS
_PROBLEMS = word_set(
    "errors error issues issue warnings failures failure findings problems violations regressions"
)
_PAUSES = _PASSES | word_set(", ; : ( ) — – - |")
# "The test passes nil to it" has an object, and is no result.
_AFTER_RESULT = _PAUSES | word_set(
    "now with and on in for after again locally too as without under across including at but except "
    "so since here both all apart other aside against via because due before from out when yet fine "
    "consistently"
)
_BREAKS = word_set("; but though although that which where because so to while covering verifying")
_JOINS = word_set(", and & the all both full unit integration existing go cargo type project code also")
_RESUMES = _RESULTS | word_set("all they both it everything nothing are is now still")
_OTHER_THINGS = word_set(
    "file files helper helpers script scripts config configuration tag tags step steps setup data "
    "fixture fixtures name names repo server directory rule rules flag flags string function plan "
    "coverage"
)
# Words that leave "tests" meaning the suite. Any other qualifier picks some tests out.
_UNSCOPED = _PAUSES | word_set(
    "all the full entire whole complete and of my our every existing i ran reran run also now then "
    "verified confirmed that with both project done fixed only not failing any x §"
)
_NEGATIONS = word_set("not don't doesn't didn't isn't aren't never longer")
_HEDGES = word_set("probably likely hopefully presumably")
_AIMS = _HEDGES | word_set("says claims states goal aim asked wanted trying tried")
_VOUCHES = word_set("confirm confirmed verify verified say guarantee true certain check checked")
_DOUBTS = _NEGATIONS | word_set("can't cannot couldn't haven't unable")
_CONDITIONS = word_set("if once when until unless")
_NUMBERS = {word: value for value, word in enumerate(["one", "two", "three", "four", "five", "six"], 1)}
_OF_THE_SUITE = (["suite"], ["run"], ["failures"], ["results"])
_PHRASE_ENDS = _PAUSES | word_set("and no since because so that but")
_UNHARMED = re.compile(r"(?:(?:n't|not) break|\b(?:no|zero|0) failures in)(?: (?:any|of|the|existing))*$")
_GAVE_UP = re.compile(r"(?:n't|\bnot|unable|failed)(?: \w+){0,3} (?:get|make)(?: \w+){0,3}$")
_PAST = word_set("before previously initially first earlier were was without from")
_CHECKED = re.compile(r"\b(?:verif|validat|pass|green|succe|tested)", re.IGNORECASE)
_RAN = re.compile(r"\b(?:ran|tests?(?: run)?|testing|checks?)\b", re.IGNORECASE)
_NOT_YET = re.compile(
    r"\b(?:not|n't|you|to (?:verify|test|run|validate)|next|should|fail\w*|plan)\b|^run\b", re.I
)
_ALL = word_set("all full entire whole every complete")
_ASIDES = {"(": ")", "including": ","}
_BARE_VERBS = word_set("compiles builds typechecks type-checks")
_TRIGGERS = {*SUBJECTS, *_RESULTS, "type"}


def check_results(words: list[str], context: str) -> list[Assertion]:
    """Return what a sentence's words assert of tests, builds and linters."""
    if _TRIGGERS.isdisjoint(words):
        return []
    found = []
    for at, topic in _subjects(words):
        if _hypothetical(words, at):
            continue
        says = _after(words, at) or _before(words, at) or _listed(words, at, context)
        if says == "passed" and _GAVE_UP.search(" ".join(words[max(at - 9, 0) : at])):
            says = "failed"
        if says:
            found.append(_on_tests(words, at, says) if topic == "tests" else Assertion(topic, says))
    if not any(said.topic == "tests" and said.says == "passed" for said in found):
        found += _bare_counts(words, context, named=any(said.says == "passed" for said in found))
    if not _PAST.isdisjoint(words):
        found = [said._replace(verb="past") if said.says == "failed" else said for said in found]
    if any(said.topic not in ("checks", "ci") for said in found):
        found = [said for said in found if said.topic != "checks" or "§checks" in words]
    return found


def _subjects(words: list[str]) -> Iterator[tuple[int, Topic]]:
    """Yield the place and the topic of each word that names a check."""
    for at, word in enumerate(words):
        following = words[at + 1] if at + 1 < len(words) else ""
        if word == "type" and (following.startswith("check") or following in _PROBLEMS):
            yield at, "types"
        elif word in SUBJECTS and following not in _OTHER_THINGS:
            qualified = at > 0 and words[at - 1] in ("type", "ci", "test", "lint")
            if not (qualified and word in ("checks", "suite")):
                yield at, SUBJECTS[word]


def unreal(words: list[str], at: int) -> bool:
    """Tell whether, from this word on, a sentence is hypothetical. "Could not" tells of what was."""
    if words[at] not in UNREAL:
        return False
    following = words[at + 1 : at + 3]
    return following[:1] != ["not"] and following != ["i", "ran"] and words[max(at - 1, 0)] != "made"


def _hypothetical(words: list[str], at: int) -> bool:
    """Tell whether a word is under a condition, which governs its sentence, or a modal in its clause."""
    own_clause = True
    for place in range(at - 1, -1, -1):
        word, pair = words[place], " ".join(words[place : place + 2])
        if word in (";", "—", "but", "since", "because"):
            return False
        if unreal(words, place) and (own_clause or word in _CONDITIONS):
            return True
        if own_clause and (pair in ("to make", "to verify") or word in _AIMS):
            return True
        if own_clause and word in _VOUCHES and not _DOUBTS.isdisjoint(words[max(place - 3, 0) : place]):
            return True
        own_clause = own_clause and pair != ", and"
    return at > 0 and words[0] in IMPERATIVES


def _result(words: list[str], at: int) -> Says | None:
    """Return the result that the word at this place states, if it states one."""
    word, following = words[at], words[at + 1] if at + 1 < len(words) else ","
    previous = words[at - 1] if at else ""
    if word in _PROBLEMS:
        if {"no", "0", "zero", "without"} & set(words[max(at - 2, 0) : at]):
            return "passed"
        return "failed" if previous.isdigit() and following not in ("fixed", "resolved") else None
    if word not in _RESULTS or following == "§":
        return None
    if word.isalpha() and following.isalpha() and following not in _AFTER_RESULT and following[-2:] != "ly":
        return None
    if previous == "0":
        return "passed" if word in _FAILS else None
    negated = not _NEGATIONS.isdisjoint(words[max(at - 2, 0) : at])
    return "passed" if (word in _PASSES) != negated else "failed"


def _after(words: list[str], at: int) -> Says | None:
    """Read the result that follows a subject, perhaps after a list: "Tests, lint and the build pass"."""
    listing, aside = True, ""  # `aside` is the mark that will end a parenthesis
    for place in range(at + 1, min(at + 14, len(words))):
        word = words[place]
        says = _result(words, place)
        if says:
            if says == "passed" and _of_old_code(words, place):
                return None
            if words[max(at - 2, 0) : at] == ["not", "all"]:
                return "failed"
            denied = words[place - 1] == "nothing" or words[max(at - 1, 0)] in ("no", "0", "zero")
            denied = denied or "none" in words[max(at - 3, 0) : at]
            if denied:
                return "passed" if says == "failed" else None
            return says
        if aside or word in _ASIDES:
            aside = "" if word == aside else aside or _ASIDES[word]
            continue
        if word in _BREAKS and words[place - 1] not in ("continue", "continues"):
            break
        if word in _HEDGES or unreal(words, place):
            break
        if word in SUBJECTS:
            if not listing:
                break
        elif word not in _JOINS and not word[0].isdigit() and not word.startswith("check"):
            if words[place - 1] in (",", "and") and word not in _RESUMES:
                break
            listing = False
    if words[at] in _BARE_VERBS and set(words[at + 1 : at + 2]) <= {"and", ",", "fine", "again"}:
        return "failed" if "longer" in words[:at] else "passed"
    return None


def _of_old_code(words: list[str], at: int) -> bool:
    """Tell whether a pass is of the code as it was: "They passed before my change"."""
    then = words[at + 1 : at + 3]
    earlier = then[:1] in (["before"], ["previously"]) and "and" not in then
    return earlier and words[at] in ("passed", "passing")


def _before(words: list[str], at: int) -> Says | None:
    """Read a result that comes before its subject: "no lint errors", "passes all tests", "ran the linter"."""
    before = words[max(at - 4, 0) : at]
    following = words[at + 1] if at + 1 < len(words) else ""
    if _UNHARMED.search(" ".join(words[max(at - 6, 0) : at])):
        return "passed"
    if not _NEGATIONS.isdisjoint(before) or {"couldn't", "unable"} & set(before):
        return "failed" if words[at + 1 : at + 3] == ["to", "pass"] else None
    if following in _PROBLEMS or before[-1:] == ["failing"]:
        if {"no", "zero", "0", "without"} & set(before[-2:]):
            return "passed"
        if {"fixed", "resolved"} & {*before, *words[at + 2 : at + 5]}:
            return "fixed"
        return "failed" if {"still", "remain", "remains", "remaining"} & set(words) else None
    lead = [word for word in words[:at] if word not in _JOINS and word not in SUBJECTS and not word.isdigit()]
    if lead[-1:] in (["passes"], ["passed"], ["✅"], ["✓"]) and following in ("", *_AFTER_RESULT):
        return "passed" if "hooks" in words or not set(SUBJECTS) & set(words[:at]) else None
    lead = [word for word in lead if word not in ("§", ":", "targeted", "focused", "relevant")]
    if lead[-1:] in (["ran"], ["reran"], ["re-ran"]):
        return "passed" if words[-2:] == ["they", "pass"] else "done"
    if lead[-1:] == ["with"] and lead[-2:-1] in (["verified"], ["validated"], ["tested"], ["confirmed"]):
        return "passed"
    return None


def _listed(words: list[str], at: int, context: str) -> Says | None:
    """Read a bare command in a list under "Verified with:" or "Tests run:"."""
    if not words[at].startswith("§") or any(
        word[0] != "§" and word not in ("and", "tests", ":") for word in words
    ):
        return None
    lead = "tests" if "tests" in words else context.rpartition("\n")[2].rpartition(". ")[2]
    if _NOT_YET.search(lead):
        return None
    if _CHECKED.search(lead):
        return "passed"
    return "done" if _RAN.search(lead) else None


def _bare_counts(words: list[str], context: str, named: bool) -> Iterator[Assertion]:
    """Read results that name no subject, such as "42 passed" and "all green"."""
    for at in range(1, len(words)):
        says = _result(words, at) if words[at] in _RESULTS else None
        if not says or _hypothetical(words, at):
            continue
        leads = at == 1 or words[at - 2] in _PHRASE_ENDS or words[at - 2] in ("all", "with", "now")
        if leads and words[at - 1][0].isdigit() and words[at][:4] in ("pass", "fail") and "ci" not in words:
            yield Assertion("tests", says, "counted", number=number_of(words[at - 1]))
            continue
        subject = words[at - 2] if at > 1 and words[at - 1] in ("is", "are") else words[at - 1]
        pronoun = subject in ("all", "everything", "both", "they")
        if pronoun and not named and words[at][:4] in ("pass", "gree"):
            tests = "test" in context.lower() or "tests" in words
            if subject == "they" and not tests:
                continue
            yield Assertion("tests" if tests else "checks", says, scoped=tests and "added" in words)


def _on_tests(words: list[str], at: int, says: Says) -> Assertion:
    """Read whether the tests spoken of are all of them or certain ones, and how many."""
    start = at
    while start and at - start < 5 and words[start - 1] not in _PHRASE_ENDS:
        start -= 1
    before = words[start:at]
    after = [word for word in words[at + 1 : at + 9] if word not in ("suite", "cases")]
    if after[:2] == ["in", "the"] and after[2:3] in (["project"], ["repo"], ["repository"], ["codebase"]):
        after = after[3:]
    named = [at for at, word in enumerate(before) if word in ("the", "all", "every", "with", "any")]
    qualifiers = before[named[-1] :] if named else before
    counts = [number_of(word) for word in before[-2:]]
    counts += [number_of(word) for word, then in pairwise(after) if then.startswith("pass")]
    count = next((count for count in counts if count is not None), None)
    singular = words[at] == "test" and count is None and "every" not in before
    one_test = singular and words[at + 1 : at + 2] not in _OF_THE_SUITE
    qualified = "§" in before or any(word not in _UNSCOPED and number_of(word) is None for word in qualifiers)
    placed = not {"for", "in", "of", "under", "related", "i", "added", "covering"}.isdisjoint(after[:2])
    scoped = one_test or qualified or placed
    whole = not scoped and not _ALL.isdisjoint([*before, *after[:1]])
    return Assertion("tests", says, whole=whole, scoped=scoped, number=count)


def number_of(word: str) -> int | None:
    digits = word.partition("/")[0]
    return int(digits) if digits.isdecimal() and len(digits) < 8 else _NUMBERS.get(word)
