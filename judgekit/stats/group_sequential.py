"""A group sequential test of a difference, by alpha spending (Lan and DeMets 1983).

A look's *time* is its information, one over the variance, as a share of the planned information. By time 1
the test has spent all its error, on a power function (Kim and DeMets 1987). A reserve is kept for looks that
go on past the plan. The critical values come from recursive numerical integration (Armitage, McPherson and
Rowe 1969), so waves may have any sizes, and give repeated confidence intervals (Jennison and Turnbull 1989).
"""

from collections.abc import Sequence
from functools import cache
from math import ceil

import numpy as np
import scipy

from judgekit.stats.engine import Values

POWER = 0.8
# All set by `benchmarks.comparing`.
_PLANNED_POWER = 0.82  # what estimated variances and early stops leave of it is POWER
_SHAPE = 1.5  # the error spent by time t is t to this power
_WAVES = 7
_RESERVE = 0.2  # of the error: with it, a side's 2.5% can grow to 3%
_NEARLY = 0.95  # a look this near the plan's end is its last
_STRICTEST = 6.0
_GRID = 121


def is_last(time: float) -> bool:
    """Tell whether a look ends the plan."""
    return time >= _NEARLY


def next_time(time: float) -> float:
    """Return the time of the next look, so that the remaining waves add equal information."""
    return time + (1 - time) / max(ceil((1 - time) * _WAVES - 0.4), 1)


def remaining(time: float) -> list[float]:
    """List the times of the looks that the plan has left."""
    times = []
    while not is_last(time):
        time = next_time(time)
        times.append(time)
    return times


def critical_values(times: Sequence[float], tail: float) -> Values:
    """Return each look's critical z, for a one-sided test whose error is `tail`.

    >>> critical_values([1.0], 0.025).round(2).tolist()
    [1.96]
    """
    return _crossings(times, tail)[0]


def _crossings(times: Sequence[float], tail: float, drift: float = 0.0) -> tuple[Values, float]:
    """Return the critical values, and the chance of crossing one if z has the mean `drift` at time 1."""
    ndtr, found = scipy.special.ndtr, []
    score, mass = np.zeros(1), np.ones(1)  # the distribution of z·√time, on the paths that go on
    before = spent = end = 0.0
    candidates = np.linspace(_STRICTEST, 1.5, 91)
    for time in times:
        # A look that adds hardly any information is taken to add what the grid can resolve.
        now = max(time, before * 1.005)
        if not end and is_last(time):
            end = now
        due = tail * (1 + _RESERVE * (1 - np.sqrt(end / now)) if end else min(now, 1) ** _SHAPE)
        spread = np.sqrt(now - before)
        crossing = ndtr((score - candidates[:, None] * np.sqrt(now)) / spread) @ mass
        z = np.interp(np.log(max(due - spent, 1e-300)), np.log(crossing + 1e-300), candidates)
        edges = np.linspace(-4.5, z, _GRID) * np.sqrt(now)
        mass = np.diff(ndtr((edges[:, None] - score) / spread) @ mass)
        score, before, spent = (edges[1:] + edges[:-1]) / 2, now, max(due, spent)
        found.append(z)
    return np.array(found), float(1 - mass @ np.exp(drift * score - drift**2 * before / 2))


def power(drift: float, tail: float) -> float:
    """Return the chance that the planned looks find a difference of `drift` final standard errors."""
    return _crossings(remaining(0.0), tail, drift)[1]


@cache
def planned_drift(tail: float) -> float:
    """Return how many final standard errors a difference must span, for the plan to have its power."""
    drifts = -scipy.special.ndtri(tail) + np.array([0.9, 1.1, 1.3])
    return float(np.interp(_PLANNED_POWER, [power(one, tail) for one in drifts], drifts))
