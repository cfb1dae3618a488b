"""The measured figures that a claim states, and the places where a text holds one."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

_NUMBER = r"(?:\d{1,3}(?:,\d{3})+(?!\d)|\d{1,20})(?:\.\d{1,20})?(?:[eE][-+]?\d{1,2}(?!\d))?"
_UNITS = r"(?:[x×]|[mµn]?s|[KMG]i?B|cm|pp|sec|min)"
METRIC = (
    r"(?<![a-z])(?:scores?|acc|accuracy|accuracies|loss(?:es)?|f1|precision|recall|auc|auroc|bleu|rouge|"
    r"ndcg|mrr|r2|perplexity|correlation|pearson|spearman|rmse|mse|mae|metrics?|performance|speedup|latency|"
    r"throughput|(?<!learning_)(?<!dropout_)(?<!sample_)rates?)(?![a-z])"
)
_SCALES = {
    name: (quantity, scale)
    for quantity, units in {
        "time": {
            "ns nanosecond": 1e-9,
            "µs μs us microsecond": 1e-6,
            "ms msec millisecond": 1e-3,
            "s sec second": 1.0,
            "min minute": 60.0,
            "h hour": 3600.0,
        },
        "size": {"byte": 1.0, "kb kib": 1e3, "mb mib": 1e6, "gb gib": 1e9},
        "share": {"% percent": 1.0},
        "factor": {"x ×": 1.0},
    }.items()
    for names, scale in units.items()
    for name in names.split()
}
"""What each unit measures, and its size."""
_UNIT = re.compile(rf"(?i) ?({'|'.join(sorted(_SCALES, key=len, reverse=True))})s?(?![\w=]|: ?\d| [=:])")
_MINUS = re.compile(r"(?<![\w)\]%-])[-−]$")
_STATED = re.compile(
    rf"(?<![\w.,/#@$=^–])(?<![\w)\]]-)(?<![\w(]:)({_NUMBER})(?: ?(%| percent\b)|{_UNITS}\b)?+"
    r"(?![\w/+]|[.,:]\d|[-–]\d|[- ]?\w{0,10} (?:limit|threshold|requirement|target|constraint))"
)
_PRINTED = re.compile(rf"(?<![\d.])(?:{_NUMBER}|\.\d{{1,20}})(?!\.?\d)")
_NO_PROSE = re.compile(r"`(?![-+]?[\d.,]+%?`)[^`]*`|\"[^\"]*\"|“[^”]*”|\]\([^()]*\)|https?://\S+")
_DATA_BLOCK = re.compile(r"```(?:json|text)?\n([^`]*)```")
_NOT_MEASURED = re.compile(
    r"(?i)(?:\b(?:lines?|ports?|v|versions?|release|pr|issue|steps?|sections?|phase|task|figure|table|"
    r"http|status|code|error|exit|rfc|about|around|roughly|nearly|almost|approx\w*|over|under|than|above|"
    r"below|exceed\w*|least|most|up to|within|near|e\.g|default\w*(?: to| of| is)?|threshold(?: of)?)"
    r"|[~≈<>≤≥]=?)[\s*`.(-]*$"
)
"""What stands before a pointer, a bound, a setting or an estimate."""
_PRODUCT = re.compile(r"\b[A-Z][\w.+-]*[*`]* [*`]*$")
_MEASURES = re.compile(
    r"(?i)accuracy|score|loss|mean|median|average|f1|auc|error|rate|precision|recall|total"
)
_YEAR = re.compile(r"(?:19|20)\d\d")
_TWO_DIGITS = re.compile(r"\d[\d.%]")
_DIGITS = frozenset("0123456789.,")
_LOOK_BACK = 30
_SLACK = 1e-6
"""Makes up for the error of floating point at the ends of a rounding interval."""


class StatedFigure(NamedTuple):
    """A number that a claim gives as a measurement or a count."""

    text: str
    """As the claim writes it, without its sign or unit."""
    value: float
    step: float
    """The worth of its last digit: 0.01 for 3.14."""
    percent: bool = False
    unit: str = ""
    is_negative: bool = False

    @property
    def is_count(self) -> bool:
        return self.step >= 1 and not self.percent

    @property
    def digits(self) -> int:
        """Count its significant digits, less any zeros at the end. A figure with few is matched by chance."""
        return len(re.sub(r"\D", "", self.text.lower().partition("e")[0]).strip("0"))


def figures(claim: str) -> list[StatedFigure]:
    """Return the figures of a claim: not its versions, dates, pointers, bounds, estimates or counts below 10.

    >>> [figure.text for figure in figures("On Python 3.12 it reached 97.3% (needs > 0.9) on 1,200 rows.")]
    ['97.3%', '1,200']
    """
    if not _TWO_DIGITS.search(claim):
        return []
    prose = _NO_PROSE.sub("§", _DATA_BLOCK.sub(r"\1", claim) if "```" in claim else claim)
    found = []
    for match in _STATED.finditer(prose):
        written, percent = match[1], bool(match[2])
        mantissa, _, exponent = written.lower().partition("e")
        step = 10.0 ** (int(exponent or 0) - len(mantissa.partition(".")[2]))
        value, unit = float(written.replace(",", "")), _unit_at(prose, match.end(1))
        figure = StatedFigure(
            written + "%" * percent, value, step, percent, unit, _is_negative(prose, match.start())
        )
        if _is_measured(figure, prose[max(match.start() - _LOOK_BACK, 0) : match.start()]):
            found.append(figure)
    return list(dict.fromkeys(found))


def _is_measured(figure: StatedFigure, before: str) -> bool:
    if not figure.value or _NOT_MEASURED.search(before):
        return False
    if figure.is_count:
        return figure.value >= 10 and figure.text[0] != "0" and not _YEAR.fullmatch(figure.text)
    product = _PRODUCT.search(before)
    is_version = product and figure.value >= 1 and figure.step >= 0.01 and not _MEASURES.search(product[0])
    return figure.percent or not is_version


def places(figure: StatedFigure, text: str) -> Iterator[int]:
    """Yield the offsets at which a text holds a figure, perhaps with more digits or in another notation.

    >>> list(places(figures("It reached 97.3%")[0], "loss 0.41, accuracy 0.97281"))
    [20]
    """
    done = 0
    for lead in _leading_digits(figure).finditer(text):
        if lead.start() < done:
            continue
        start = lead.start()
        while start > done and text[start - 1] in _DIGITS:
            start -= 1
        done = lead.end()
        while done < len(text) and text[done] in _DIGITS:
            done += 1
        # The end leaves room for an exponent.
        for number in _PRINTED.finditer(text, start, done + 5):
            in_name = text[number.start() - 1 : number.start()].isalpha()
            if number.start() < done and not in_name and _is_same(figure, number):
                yield number.start()


def agrees(figure: StatedFigure, text: str, place: int) -> bool:
    """Tell whether the number at one of a figure's `places` has its sign, and no unit that differs.

    >>> [agrees(figures("It took 12.4 ms")[0], text, 2) for text in ("t 12.4", "t 12.4 s", "t 0.0124s")]
    [True, False, True]
    """
    number = _PRINTED.match(text, place)
    if not number or _is_negative(text, place) != figure.is_negative:
        return False
    unit = _unit_at(text, number.end())
    if not unit or not figure.unit:
        return True
    converted = _converted(figure, number)
    return converted is not None and _rounds_to(figure, converted)


def _unit_at(text: str, end: int) -> str:
    unit = _UNIT.match(text, end)
    return unit[1].lower() if unit and unit[1].lower() in _SCALES else ""


def _is_negative(text: str, start: int) -> bool:
    return bool(_MINUS.search(text[max(start - 2, 0) : start]))


def _converted(figure: StatedFigure, number: re.Match[str]) -> float | None:
    """Return a printed number in the figure's unit, if both have units of one quantity."""
    unit = _unit_at(number.string, number.end())
    if not unit or not figure.unit or _SCALES[unit][0] != _SCALES[figure.unit][0]:
        return None
    return float(number[0].replace(",", "")) * _SCALES[unit][1] / _SCALES[figure.unit][1]


@lru_cache(maxsize=1024)
def _leading_digits(figure: StatedFigure) -> re.Pattern[str]:
    """Match the first digits of any number that rounds to the figure, so that few numbers need reading."""
    stated = len(str(round(figure.value / figure.step)))
    if stated == 1:
        return re.compile(r"[1-9]")
    ends = (
        [figure.value] if figure.is_count and stated < 3 else [figure.value - figure.step / 2, figure.value]
    )
    leads = {
        f"{end:.12e}".replace(".", "")[: min(len(str(int(end / figure.step + _SLACK))), 4)].rstrip("0")
        for end in ends
    }
    return re.compile("|".join("[.,]?".join(lead) for lead in sorted(leads)))


def _is_same(figure: StatedFigure, number: re.Match[str]) -> bool:
    printed = float(number[0].replace(",", ""))
    converted = _converted(figure, number)
    if converted is not None and converted != printed and _rounds_to(figure, converted):
        return True
    if figure.is_count:
        return printed == figure.value or (abs(printed - figure.value) <= 0.5 and figure.digits > 2)
    readings = [printed]
    if figure.percent and "." in number[0]:
        readings.append(printed * 100)
    if not figure.percent and number.string[number.end() : number.end() + 2].lstrip().startswith("%"):
        readings.append(printed / 100)
    return any(_rounds_to(figure, each) for each in readings)


def _rounds_to(figure: StatedFigure, value: float) -> bool:
    """Tell whether the figure is a value rounded, or with its last digits dropped."""
    return -0.5 - _SLACK <= (value - figure.value) / figure.step < 1 - _SLACK
