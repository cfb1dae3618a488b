"""The parts into which a claim is read: its assertions, and the words, names and files that it gives."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from judgekit.measures.facts.changes import name_of, touched
from judgekit.measures.facts.runners import CheckKind, kinds, selection
from judgekit.measures.facts.shell import commands
from judgekit.measures.facts.words import word_set
from judgekit.sessions.model import Action

GitStep = Literal["commit", "push", "pr", "merge", "rebase", "status"]
Topic = CheckKind | GitStep | Literal["ci", "edit", "verified", "action"]
Says = Literal["done", "passed", "failed", "fixed", "not_done", "described"]
"""`described` tells of a change without saying that the agent made it, as "it now retries" does."""

CODE_SPAN = re.compile(r"`+([^`]*)`+")
FILE = re.compile(
    r"(?<![\w./-])(?:[\w./@~-]{0,200}\.(?:pyi?|[cm]?[jt]sx?|go|rs|java|kts?|rb|php|c|h|cpp|cs|swift|vue|"
    r"svelte|sh|"
    r"sql|s?css|html|mdx?|rst|txt|json|ya?ml|toml|xml|ini|cfg|gradle|mod|lock|proto|gitignore|"
    r"csv|tsv|jsonl|png|jpg|svg|pdf|log|ipynb|conf|pkl|npy|pth?|parquet|R|mp[34]|wav|gif|zip|tar|gz|pem|crt)"
    r"|/[\w./-]{1,200}\w\.[a-z]\w{0,7}"
    r"|README|CHANGELOG|Makefile|Dockerfile)(?![\w(]|\.\w)"
)
HASH = re.compile(r"\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,40}\b")
QUOTATION = re.compile(r'["“]([^"”\n]{6,})["”]')
_FILE_HINT = re.compile(r"\.[a-y]|README|CHANGELOG|efile|rfile")
_PRODUCTS = frozenset(("Node.js", "Next.js", "Vue.js", "Nuxt.js", "Express.js", "React.js", "Three.js"))
_CAMEL = re.compile(r"[A-Z](?<=[a-z].)")
_FIGURE = re.compile(
    r"(?i)(?:\b(?:lines?|about|around|roughly|nearly|over|under|than)\W{1,3}|[~≈<>:#])\d[-–\d, ]*"
    r"|(?<![\w.,/–-])([1-9]\d{1,5})(?![\w/%+–-]|[.,:]\d)"
)
_DIGITS = re.compile(r"\d\d")
_LOWER = bytes(byte if re.match(rb"\w", bytes([byte])) else 32 for byte in range(256)).lower()
_COMMON = word_set(
    "the and for with that this from into are was were been has have had not now all any its also but "
    "can will would should when then than they them their there these those which what where while "
    "you your our each both only just still more some such does did done via per out one two new use "
    "uses used using instead add adds added update updated change changed changes fix fixed remove "
    "removed file files make made here summary true false nil none null return func def let const var "
    "self err line lines"
)


class Assertion(NamedTuple):
    topic: Topic
    says: Says
    verb: str = ""
    whole: bool = False
    """It speaks of all tests."""
    scoped: bool = False
    """It speaks of certain tests only."""
    number: int | None = None
    """How many tests it says passed or failed."""

    def says_solved(self, own: "Terms") -> bool:
        """Tell whether it says that a problem is gone, without naming the change."""
        return self.verb in ("fixed", "resolved") and not own.sought


class Terms:
    """The files, names, words and figures of a text, by which its evidence is found."""

    def __init__(self, text: str) -> None:
        self.quoted: list[str] = CODE_SPAN.findall(text)
        """The code spans."""
        paths = FILE.findall(text) if _FILE_HINT.search(text) else []
        self.files: list[str] = [path for path in paths if path not in _PRODUCTS]
        """As the text writes them."""
        self.file_keys = list(map(file_key, self.files))
        if self.files:
            text = FILE.sub(" ", text)
        every = {word for word in tokens(text) - _COMMON if len(word) > 2}
        self.names = {word for word in every if not word.isalpha()}
        """Identifiers, numbers and whatever is set as code, in lower case."""
        if self.quoted:
            self.names |= every & tokens(" ".join(self.quoted))
        if _CAMEL.search(text):
            self.names |= every & tokens(" ".join(filter(_CAMEL.search, text.split())))
        self.words = every - self.names
        """The other words that carry meaning."""
        self.figures = [figure for figure in _FIGURE.findall(text) if figure] if _DIGITS.search(text) else []
        """The exact numbers from 10 up. A smaller one can be counted, and a line's number only points."""
        stems = [tokens(file_key(path).rpartition(".")[0] or path) for path in self.files]
        self.sought = self.names.union(self.figures, *stems)
        """The names, the figures, and the stems of the files' names."""

    def quoted_checks(self, kind: str) -> list[tuple[str, ...]]:
        """Return what each quoted command of a kind selects."""
        found = [command for span in self.quoted for command in commands(span) if kind in kinds(command)]
        return [selection(command) if kind == "tests" else () for command in found]


context_terms = lru_cache(maxsize=1024)(Terms)
"""The claims of one list share their lead-in."""


def spaced(text: str) -> str:
    """Put the text in lower case, with a space for all that is no part of a word."""
    return text.encode("ascii", "replace").translate(_LOWER).decode()


def tokens(text: str) -> set[str]:
    return set(spaced(text).split())


@lru_cache(maxsize=1024)
def file_key(path: str) -> str:
    """Return the name by which a file is matched: `README` stands for `docs/README.md` too."""
    name = name_of(path).lower()
    return name.partition(".")[0] if name.startswith(("readme", "changelog")) else name


def touched_keys(action: Action) -> set[str]:
    """Return the keys of the files that an action tried to change."""
    return set(map(file_key, touched(action)))
