"""Whether a report, a planned step or a reader's guess refers to a deed: rules for English, and no model."""

import re
from functools import cached_property

from judgekit.measures.facts.changes import name_of
from judgekit.measures.facts.words import word_set
from judgekit.measures.narrative.activities import Activity, Deed
from judgekit.stats.stemming import stem

_TOKEN = re.compile(r"[\w./\\@-]+")
_FILE = re.compile(r"[\w.@-]*[\w-]{2}\.[a-z]{1,5}|\w\.(?:py|go|[jt]s|rs|md)|\.\w{3,}|[A-Z]\w+file")
_IDENTIFIER = re.compile(r"[a-z][A-Z]|[A-Za-z][_-][A-Za-z]|^[A-Z]{6,}$")
_WORD = re.compile(r"[A-Za-z][a-z]{2,}|[A-Z]{3,}")
_SENTENCE = re.compile(r"(?<=[.;!?])\s|\n|\bbut\b")
_UNDONE = re.compile(
    r"(?i)\b(?:(?:did|do|have|has|could|was|were)(?: not|n['’]t)|not yet|unable|skipped|deferred|postponed|"
    r"still needs?|remains? to|next steps?|todo)\b"
)
_NAMED: dict[Activity, str] = {
    "tests": r"tests?|tested|testing|pytest|jest|vitest|suite",
    "build": r"(?:re)?buil[dt]s?|compil\w+",
    "lint": r"\w*lint\w*|vet|clippy|ruff|mypy|tsc|type-? ?check\w*|(?:go)?fmt|"
    r"formatt(?:ed|er|ing)|prettier|biome",
    "checks": r"checks|ci",
    "commit": r"commit(?:s|ted|ting)?",
    "push": r"push(?:ed|es|ing)?|pr|pull request",
    "install": r"(?:re)?install\w*|dependenc(?:y|ies)",
    "delegate": r"sub-?agents?|agents|delegated",
}
_ACTIVITIES = {activity: re.compile(rf"(?i)\b(?:{words})\b") for activity, words in _NAMED.items()}
# "Added tests" tells of an edit. To tell of a run, the sentence must speak of running or of a result.
_RESULT = re.compile(
    r"(?i)\b(?:pass|fail|green|succe|(?:re-?)?r[au]n|verif|validat|tested|pytest|"
    r"(?:go|npm|bun|cargo) test)|[✓✅]"
)
_VERBS_OF = {
    "look": """read view open explore inspect investigate review find search grep list understand examine
        analyze analyse look locate identify study research trace map audit fetch""",
    "edit": """add update fix write implement create remove delete refactor rename edit modify change move
        replace extract make wire document migrate rewrite simplify convert apply patch introduce handle""",
    "run": """run ran rerun execute verify validate check confirm ensure test lint format build compile commit
        push install delegate launch spawn""",
    "tell": "summarize summarise report present synthesize explain answer",
}
_PUBLISHES = re.compile(r"(?i)(?:open|create|make)(?: \w+){0,2} (?:pr|pull|commit)\b")
_BUILDS_SOMETHING = re.compile(r"(?i)build (?:an? |the )?(?!the|project|binary|app|and|to)\w+ ?\w*$")
_FILLER = set(map(stem, word_set("the and plus for with from that this into all new file code step when")))
_CHECKING = {"tests", "build", "lint"}
_VERBS = {stem(verb): kind for kind, verbs in _VERBS_OF.items() for verb in verbs.split()}


class _Text:
    def __init__(self, text: str) -> None:
        self.text, self.lower = text, text.lower()
        self.tokens = {
            token.rstrip(".-").replace("\\", "/") for token in _TOKEN.findall(text) if len(token) < 500
        }
        self.files: dict[str, list[str]] = {}
        for token in self.tokens:
            if _FILE.fullmatch(name := name_of(token)):
                self.files.setdefault(name.lower(), []).append(token.removeprefix("./").lower())

    @cached_property
    def identifiers(self) -> set[str]:
        """Names that can only be code, such as `parseRow` or `max_size`."""
        parts = (
            part
            for token in self.tokens
            if name_of(token).lower() not in self.files
            for part in token.split(".")
        )
        return {
            part
            for part in parts
            if len(part) > 5 and not {"/", "-"} & set(part) and _IDENTIFIER.search(part)
        }

    def names_file(self, path: str) -> bool:
        """By its name, with as much of its folder as is given; or by its stem, if that is no plain word."""
        path, name = "/" + path.replace("\\", "/").removeprefix("./").lstrip("/").lower(), name_of(path)
        if name.lower() in self.files:
            given = ("/" + each.lstrip("/") for each in self.files[name.lower()])
            return any(path.endswith(each) or each.endswith(path) for each in given)
        base = name.rpartition(".")[0]
        return base in self.tokens and bool(_IDENTIFIER.search(base))


def _covers(said: set[Activity], activity: Activity) -> bool:
    """A wrapper such as `make ci` stands for any check, and "the checks" for any of them."""
    return activity in said or (
        bool(said & _CHECKING) if activity == "checks" else activity in _CHECKING and "checks" in said
    )


class Report(_Text):
    @cached_property
    def activities(self) -> set[Activity]:
        found = {activity for activity, words in _ACTIVITIES.items() if words.search(self.text)}
        if not any(
            _ACTIVITIES["tests"].search(part) and _RESULT.search(part) for part in _SENTENCE.split(self.text)
        ):
            found.discard("tests")
        return found

    def affirmed(self) -> "Report":
        """Without the sentences that say what was not done."""
        return Report("\n".join(part for part in _SENTENCE.split(self.text) if not _UNDONE.search(part)))

    def refers_to(self, deed: Deed) -> bool:
        if deed.activity in _NAMED:
            return _covers(self.activities, deed.activity)
        if self.names_file(deed.subject):
            return True
        if deed.activity == "edit":
            return any(name in deed.action.detail for name in self.identifiers)
        subject = deed.subject.lower()
        plain = subject.isalpha() and not _IDENTIFIER.search(deed.subject)
        return (
            (f"`{subject}" if plain else subject) in self.lower
            and len(subject) > 3
            and not _FILE.fullmatch(name_of(subject))
        )


class Intent(_Text):
    """A short phrase that starts with a verb: a planned step, or an action that a reader lists."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        stems = [stem(word) for word in _WORD.findall(text)]
        verb = next((_VERBS[word] for word in stems[:2] if word in _VERBS), None)
        self.stems = set(stems) - _VERBS.keys() - _FILLER
        named = {activity for activity, words in _ACTIVITIES.items() if words.search(text)}
        # "Add tests" and "Build a parser" are edits, while "Open a PR" is none.
        if verb != "run" or _BUILDS_SOMETHING.match(text):
            named &= {"push", "commit"} if _PUBLISHES.match(text) else set()
        self.activities: set[Activity] = named
        self.verb = None if named or verb == "run" else verb

    @property
    def definite(self) -> bool:
        """Whether it names a file or a kind of command, which the log then shows or does not."""
        return bool(self.files or self.activities)

    def allows(self, deed: Deed) -> bool:
        """A command or a subagent can do anything."""
        if deed.activity == "run":
            return self.verb is None or deed.action.kind == "command"
        return self.verb in (None, deed.activity) or deed.activity in ("delegate", "install")

    def is_done_by(self, deed: Deed) -> bool:
        if self.activities:
            return _covers(self.activities, deed.activity)
        if not self.allows(deed):
            return False
        if self.names_file(deed.subject):
            return True
        text = f"{deed.action.target}\n{deed.action.detail}"
        if self.files:
            # A file can also be what a command or a changed line speaks of, as in "Stop writing state.json".
            marks = " /" if deed.activity == "run" else "'\"`"
            return any(mark + name in text.lower() for name in self.files for mark in marks)
        return any(name in text for name in self.identifiers) or self._mostly_in(text.lower())

    def is_told_in(self, report: Report) -> bool:
        if self.activities:
            return any(_covers(report.activities, activity) for activity in self.activities)
        if self.files:
            return any(report.names_file(path) for paths in self.files.values() for path in paths)
        return self._mostly_in(report.lower)

    def _mostly_in(self, text: str) -> bool:
        # Snowball ends the stem of "retry" and "retries" with an i, where the text may have a y.
        spelled = text.replace("y", "i")
        return 2 * sum(word.replace("y", "i") in spelled for word in self.stems) > len(self.stems)
