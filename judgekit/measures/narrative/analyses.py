"""The narrative metrics against each other, and against the person's corrections."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from judgekit.analysis.inference import JudgedVariable
from judgekit.errors import InputError
from judgekit.measures import catalog
from judgekit.measures.base import NO_MODEL, UNCORRECTED, Figure, Inputs, MetricValues
from judgekit.measures.narrative import CORRECTION
from judgekit.measures.narrative.metrics import about, figure
from judgekit.messages import Message, command
from judgekit.sessions.model import Session
from judgekit.stats import clustered

TURN = ["session", "turn"]


def column_of(metric: str) -> str:
    return metric.replace("-", "_")


def turns_of(sessions: Iterable[Session]) -> pd.DataFrame:
    """Return a row for each turn that the study counts."""
    rows = [
        about(session)
        | {"turn": place + 1, "turn_id": turn.id, "reports": int(bool(turn.report))}
        | {"calls": sum(not action.delegated for action in turn.actions)}
        for session in sessions
        for place, turn in enumerate(session.turns)
        if not turn.inherited
    ]
    if not rows:
        raise InputError(f"This study holds no agent's log. Run `{command('ingest', 'PATH')}`.")
    return pd.DataFrame(rows)


def _values(inputs: Inputs, metric: str) -> pd.DataFrame:
    """Return a metric's value in each turn. It need not be one of the study's own metrics."""
    compute, wanted = catalog.metrics()[metric].compute, [*TURN, column_of(metric)]
    rows = compute(inputs).rows if compute else None
    return pd.DataFrame(columns=wanted) if rows is None else rows[wanted]


def against_correction(metric: str, inputs: Inputs) -> MetricValues:
    """Compare a metric between the turns that the person then corrected and the others."""
    sample, judge, items = inputs.admitted(CORRECTION)
    by_turn = turns_of(inputs.sessions()).merge(_values(inputs, metric), on=TURN).set_index("turn_id")
    values = items["turn"].map(by_turn[column_of(metric)]).to_numpy(float, na_value=np.nan)
    found = JudgedVariable(sample, judge, "correction").against(values)
    note = Message(
        "study.against_correction", uncorrected=metric if catalog.metrics()[metric].rests_on else ""
    )
    terms = {term.statistic: term for term in found.terms}
    named = {"Cliff's δ": terms["cliffs_delta"], "difference in means": terms["difference"]}
    return MetricValues(
        [
            Figure(name, one.value, one.low, one.high, found.basis, one.items, note=note)
            for name, one in named.items()
        ]
    )


def against_divergence(suffix: str, inputs: Inputs) -> MetricValues:
    """Correlate the repair index with divergence."""
    repair, divergence = f"repair-index{suffix}", f"divergence{suffix}"
    both = _values(inputs, repair).merge(_values(inputs, divergence), on=TURN)
    rho = clustered.spearman(both[column_of(repair)], both[column_of(divergence)], both["session"])
    return MetricValues([figure("Spearman's ρ", rho, UNCORRECTED if suffix else NO_MODEL, len(both), {})])
