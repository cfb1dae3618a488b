"""Exhibits drawn by matplotlib. Every plot has one width, which suits a phone and a column of a paper."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from itertools import pairwise, product
from math import isfinite, nan
from xml.etree import ElementTree

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from judgekit.analysis.results import Confusion
from judgekit.report.exhibits import Intervals, Matrix, Row
from judgekit.report.markup import clean, clipped
from judgekit.report.terminal import bounded

Plot = Intervals | Matrix

# The page's style sheet finds these by value, to give them their dark counterparts.
_INK, _FAINT, _RULE, _BAND = "#1d2430", "#5b6575", "#d5dae1", "#e3f1e9"
_MARKS = {
    "passed": ("#17754e", "o"),
    "failed": ("#b8322a", "X"),
    "open": ("#9a6200", "D"),
    "": ("#2f5fa8", "o"),
}
_WIDTH, _RIGHT = 4.2, 0.2  # inches: the whole, and its right margin
_ROOMY = 8  # up to so many rows, each has its name and figures above its bar
_TALL = 20  # beyond so many, the scale is repeated at the top
_CHAR = 0.064  # inches, in the small type
_STYLE = {
    "font.size": 9,
    "text.parse_math": False,
    "text.color": _INK,
    "axes.edgecolor": _FAINT,
    "axes.labelcolor": _FAINT,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "axes.axisbelow": True,
    "grid.color": _RULE,
    "grid.linewidth": 0.5,
    "xtick.color": _FAINT,
    "ytick.color": _FAINT,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "lines.solid_capstyle": "butt",
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
}


@contextmanager
def _style(salt: str) -> Iterator[None]:
    """Set the style. The user's own matplotlibrc has no say, so the same input gives the same bytes."""
    with style.context(["default", _STYLE, {"svg.hashsalt": salt}]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # an SVG's reader brings fonts of its own
        yield


def files(plot: Plot, caveat: str) -> dict[str, bytes]:
    """Return the plot as a file of each format, by suffix."""
    with _style(plot.title):
        drawn = _draw(plot, top=0.25 if caveat else 0)
        drawn.text(
            0.5, 1 - 0.16 / drawn.get_figheight(), caveat, ha="center", size=6.5, color=_MARKS["failed"][0]
        )
        return {form: _saved(drawn, form) for form in ("svg", "pdf")}


def inline(plot: Plot, number: int) -> str:
    """Return an SVG element with ids of its own, and no style, which the page's policy forbids."""
    with _style(str(number)):
        root = ElementTree.fromstring(_saved(_draw(plot), "svg", transparent=True))
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        given = {name.rpartition("}")[2]: " ".join(value.split()) for name, value in element.items()}
        rules = (rule.partition(":") for rule in given.pop("style", "").split(";") if rule)
        given |= {name.strip(): value.strip() for name, _, value in rules if name.strip() != "font-family"}
        if element.tag == "g":
            given.pop("id", None)
        if "d" in given:
            given["d"] = re.sub(r"(\.\d\d)\d+", r"\1", given["d"])
        element.attrib = given
        element.text, element.tail = element.text if element.tag == "text" else None, None
        element[:] = [child for child in element if not child.tag.endswith(("}style", "}metadata"))]
    root.attrib = {"viewBox": root.attrib["viewBox"], "role": "img", "aria-label": _described(plot)}
    return ElementTree.tostring(root, encoding="unicode")


def _described(plot: Plot) -> str:
    if isinstance(plot, Intervals):
        parts = [f"{row.name}: {bounded(row.interval, plot.form)}" for row in plot.rows]
    else:
        names = plot.table.labels
        parts = [
            f"label {label}, verdict {verdict}: {n}"
            for label, counts in zip(names, plot.table.counts, strict=True)
            for verdict, n in zip(names, counts, strict=True)
        ]
    return clean(f"{plot.title}. {'; '.join(parts)}")


def _saved(drawn: Figure, form: str, transparent: bool = False) -> bytes:
    undated = {"Date" if form == "svg" else "CreationDate": None}
    drawn.savefig(out := BytesIO(), format=form, metadata=undated, transparent=transparent)
    return out.getvalue()


def _axes(height: float, left: float, bottom: float, top: float) -> Axes:
    """Make axes with margins in inches, which spares matplotlib a second pass to measure the text."""
    whole = height + bottom + top
    drawn = Figure(figsize=(_WIDTH, whole))
    return drawn.add_axes((left / _WIDTH, bottom / whole, 1 - (left + _RIGHT) / _WIDTH, height / whole))


def _draw(plot: Plot, top: float = 0) -> Figure:
    if isinstance(plot, Matrix):
        axes = _matrix(plot.table, top)
    else:
        axes = _path(plot, top) if plot.path else _forest(plot, top)
    assert isinstance(axes.figure, Figure)
    return axes.figure


def _range(plot: Intervals) -> tuple[float, float]:
    """Return a range that holds zero, every bound and every limit."""
    ends = [
        end
        for row in plot.rows
        for end in (
            row.interval.value,
            row.interval.low,
            row.interval.high,
            *(row.allowed or ()),
        )
        if end is not None
    ]
    if plot.form.endswith("%"):
        ends.append(1)
    # A figure with only a lower limit is at most 1.
    low, high = min([0, *ends]), max([0, *(end if isfinite(end) else 1 for end in ends)])
    margin = 0.04 * (high - low or 1)
    return low - margin, high + margin


def _bars(
    axes: Axes, rows: list[Row], places: list[float], *, upright: bool = False, size: float = 6
) -> None:
    """Draw one artist for each outcome, so that many rows cost little more than few."""
    lines = axes.vlines if upright else axes.hlines
    for outcome, (colour, marker) in _MARKS.items():
        own = [(at, row.interval) for at, row in zip(places, rows, strict=True) if row.outcome == outcome]
        if known := [(at, one.low, one.high) for at, one in own if None not in (one.low, one.high)]:
            lines(*zip(*known, strict=True), color=colour, linewidth=size / 2.2, zorder=3)
        if points := [
            (at, one.value) if upright else (one.value, at) for at, one in own if one.value is not None
        ]:
            grown = size * {"X": 1.4, "o": 1.2, "D": 1}[marker]
            axes.plot(
                *zip(*points, strict=True), marker, color=colour, ms=grown, mec="white", mew=0.6, zorder=4
            )


def _ticks(axis: Axis, form: str, most: int) -> None:
    axis.set_major_locator(MaxNLocator(most, steps=[1, 2, 5, 10]))
    shape = form if form.endswith("%") else form.replace(".2f", "g")
    axis.set_major_formatter(lambda value, _: f"{value:{shape}}" if abs(value) > 1e-9 else "0")


def _forest(plot: Intervals, top: float) -> Axes:
    rows, (low, high) = plot.rows, _range(plot)
    roomy, tall = len(rows) <= _ROOMY, len(rows) > _TALL
    names = [clipped(row.name, 42 if roomy else 36) for row in rows]
    left = 0.2 if roomy else 0.12 + _CHAR * max(map(len, names))
    axes = _axes(len(rows) * (0.48 if roomy else 0.19), left, 0.45, top + (0.25 if tall else 0.05))
    axes.tick_params(labeltop=tall)
    axes.set(xlim=(low, high), ylim=(len(rows), 0), yticks=[], xlabel=clipped(plot.axis, 50))
    _ticks(axes.xaxis, plot.form, 6 if left < 1.8 else 4)
    # In a roomy plot the names lie across the axes, so what stands behind the bars leaves them clear.
    start, height = (0.45, 0.45) if roomy else (0, 1)
    ticks = [tick for tick in axes.get_xticks() if low < tick < high]
    spans = [(at + start, at + start + height) for at in range(len(rows))] if roomy else [(0, len(rows))]
    for begin, end in spans:
        widths = [1.1 if abs(tick) < 1e-9 else 0.5 for tick in ticks]
        axes.vlines(ticks, begin, end, color=_RULE, linewidth=widths, zorder=2)
    joined = not roomy and len({row.allowed for row in rows}) == 1
    if tall:
        axes.hlines(range(4, len(rows), 4), low, high, color=_RULE, linewidth=0.5, zorder=2)
    across = axes.get_yaxis_transform()
    for at, (row, name) in enumerate(zip(rows, names, strict=True)):
        if row.allowed and not (joined and at):
            least, most = row.allowed[0], min(row.allowed[1], 1)
            band = Rectangle(
                (least, at + start), most - least, len(rows) if joined else height, color=_BAND, lw=0
            )
            axes.add_artist(band)
        if roomy:
            axes.text(0, at + 0.36, name, transform=across)
            axes.text(
                1, at + 0.36, bounded(row.interval, plot.form), transform=across, ha="right", color=_FAINT
            )
        else:
            axes.text(-0.02, at + 0.5, name, transform=across, ha="right", va="center_baseline", size=8)
    _bars(axes, rows, [at + start + height / 2 for at in range(len(rows))], size=6 if roomy else 4.5)
    return axes


def _path(plot: Intervals, top: float) -> Axes:
    rows, (low, high) = plot.rows, _range(plot)
    axes, places = _axes(1.55, 0.7, 0.45, top + 0.1), [float(row.at) for row in rows]
    margin = 0.1 * (places[-1] - places[0] or 1)
    axes.set(xlim=(places[0] - margin, places[-1] + margin), ylim=(low, high), ylabel=plot.axis)
    axes.set_xlabel("labels so far")
    if min(after - before for before, after in pairwise(places)) > margin:
        axes.set_xticks(places, [f"{row.at:,}" for row in rows])
    _ticks(axes.yaxis, plot.form, 6)
    axes.grid(axis="y")
    if allowed := rows[-1].allowed:
        axes.axhspan(allowed[0], min(allowed[1], 1), color=_BAND, lw=0, zorder=0)
    values = [nan if row.interval.value is None else row.interval.value for row in rows]
    axes.plot(places, values, color=_FAINT, linewidth=0.7, linestyle=":")
    _bars(axes, rows, places, upright=True)
    return axes


def _matrix(table: Confusion, top: float) -> Axes:
    size = len(table.labels)
    names = [clipped(name, 18) for name in table.labels]
    left = 0.45 + _CHAR * max(map(len, names))
    upright = max(map(len, names)) * _CHAR > (_WIDTH - left - _RIGHT) / size
    axes = _axes(size * (0.7 if size < 4 else 0.42), left, 0.05, top + (left if upright else 0.5))
    axes.set(xlim=(0, size), ylim=(size, 0), xlabel="the judge's verdict", ylabel="people's label")
    middles = [at + 0.5 for at in range(size)]
    axes.set_xticks(middles, names, rotation=90 * upright, color=_INK, size=8)
    axes.set_yticks(middles, names, color=_INK, size=8)
    axes.xaxis.set_label_position("top")
    axes.tick_params(labeltop=True, labelbottom=False)
    axes.spines[:].set_visible(False)
    largest = max(map(max, table.shares)) or 1
    for row, column in product(range(size), repeat=2):
        n, share = table.counts[row][column], table.shares[row][column]
        colour = _MARKS["passed" if row == column else "failed"][0] if n else _FAINT
        cell = Rectangle((column + 0.015, row + 0.03), 0.97, 0.94, color=colour, lw=0)
        cell.set_alpha(round(0.07 + 0.38 * share / largest, 3))
        axes.add_artist(cell)
        if n:
            axes.text(
                column + 0.5, row + 0.48, f"{n:,}", ha="center", size=13 if size < 4 else 8, weight="bold"
            )
            axes.text(
                column + 0.5,
                row + 0.6,
                f"{share:.0%}" if share >= 0.005 else "<1%",
                ha="center",
                va="top",
                size=9 if size < 4 else 7,
            )
        else:
            axes.text(column + 0.5, row + 0.5, "0", ha="center", va="center", color=_FAINT)
    return axes
