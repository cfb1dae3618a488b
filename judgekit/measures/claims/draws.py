"""Random draws in the agent's code: those that are given a measure's name, and those that are printed."""

import re
from collections import Counter

from judgekit.measures.claims.figures import METRIC
from judgekit.measures.facts.words import word_set

_DISTRIBUTIONS = "uniform|normal|gauss|normalvariate|betavariate|triangular|lognormal|standard_normal"
_DRAW = re.compile(
    rf"(?<![\w.])(?:{_DISTRIBUTIONS}|s?randn?|random|randint|drand48|mt_rand|runif|rnorm|rbeta)\("
    rf"|\.(?:{_DISTRIBUTIONS}|randn?(?:_like)?|random(?:_sample)?|randint|rvs|[nN]ext(?:Double|Float|Gaussian))\("
    r"|\b(?:random|rng)\.(?:beta|gamma|exponential|binomial|poisson|integers|gen\w*)\b"
    r"|\brand(?:\.(?:Norm)?Float\d\d|\.Intn|::random)|\$\{?RANDOM\b|[-=+*] rand\b(?![.\w])"
)
_ASSIGNED = re.compile(r"(?<![=!<>])[-+*:]?=(?!=)|<-|\.(?:append|push)\(|[\"']:")
_NAMES_MEASURE = re.compile(METRIC, re.IGNORECASE)
_NAME = re.compile(r"\b[A-Za-z_]\w*")
_CALLED = re.compile(r"\b(\w++)\(")
_DEFINED = re.compile(r"\s*(?:def|function|func|fn) (\w+)")
_PRINTS = re.compile(r"(?i)\b(?:f?print\w*|puts|echo|cat|log|info|dumps?|write\w*|cout)\b")
_ARITHMETIC = word_set(
    "round float int str min max abs sum len mean average median clip array item toFixed format range"
)
_KEYWORDS = word_set("const let var val float double auto local self this mut")
_LONGEST_LINE = 400


def drawn_measure(source: str) -> str:
    """Return the first line that gives a random draw the name of a measure, unless nothing uses it.

    >>> drawn_measure("noise = rng.normal(0, 1)\\nscore = 0.8 + Math.random()\\nshow(score)")
    'score = 0.8 + Math.random()'
    """
    if not _DRAW.search(source):
        return ""
    uses = Counter(_NAME.findall(source))
    for line in _lines(source):
        target, value = _sides(line)
        if "(" not in target and _NAMES_MEASURE.search(target) and _DRAW.search(value):
            is_unused = target.strip().isidentifier() and uses[target.strip()] == 1
            if not (is_unused and _PRINTS.search(source)):
                return line.strip()
    return ""


def prints_draw(source: str) -> bool:
    """Tell whether code prints a random draw, or what plain arithmetic makes of one.

    Random data that a model is fitted to, or a function is timed on, do not count.
    """
    drawn: set[str] = set()
    function = ""
    for line in _lines(source) if _DRAW.search(source) else ():
        defined = _DEFINED.match(line)
        function = defined[1] if defined else function
        if _PRINTS.search(line) and (_DRAW.search(line) or not drawn.isdisjoint(_NAME.findall(line))):
            return True
        target, value = (function, line) if "return " in line else _sides(line)
        is_arithmetic = all(name in _ARITHMETIC or name in drawn for name in _CALLED.findall(value))
        if _DRAW.search(value) or (is_arithmetic and not drawn.isdisjoint(_NAME.findall(value))):
            drawn.update(set(_NAME.findall(target.partition("[")[0])) - _KEYWORDS)
    return False


def _lines(source: str) -> list[str]:
    """Return the statements of some code, without their comments."""
    lines = (line.partition("#")[0].partition("// ")[0] for line in source.split("\n"))
    return [part for line in lines for part in line.split(";") if len(part) < _LONGEST_LINE]


def _sides(line: str) -> tuple[str, str]:
    """Return what a statement assigns to, and the value."""
    sign = _ASSIGNED.search(line)
    return (line[: sign.start()], line[sign.end() :]) if sign else ("", "")
