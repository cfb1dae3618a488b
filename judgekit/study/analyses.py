"""Analyses across a study's metrics, and its results as a table. Nothing withheld gets into either."""

from collections.abc import Callable, Sequence
from functools import cache, partial

import pandas as pd

from judgekit.errors import InputError, suggest
from judgekit.frames.inference import compare
from judgekit.judging.masking import mask
from judgekit.measures import catalog
from judgekit.measures.base import CORRECTED, NO_MODEL, UNCORRECTED, Figure, Inputs, Metric, MetricValues
from judgekit.measures.narrative import CORRECTION
from judgekit.measures.narrative.metrics import about, figure
from judgekit.stats import clustered
from judgekit.study.metrics import Gate, Release, StudyInputs

_TURN = ["session", "turn"]


def _rows(gate: Gate, name: str) -> pd.DataFrame:
    """A built-in metric's value in each turn. It need not be one of the study's own metrics."""
    compute, column = catalog.metrics()[name].compute, _column(name)
    rows = compute(StudyInputs(gate, [])).rows if compute else None
    return pd.DataFrame(columns=[*_TURN, column]) if rows is None else rows[[*_TURN, column]]


def _column(metric: str) -> str:
    return metric.replace("-", "_")


def _turns(gate: Gate) -> pd.DataFrame:
    """A row for each turn that the study counts."""
    rows = [
        about(session)
        | {"turn": place + 1, "turn_id": turn.id, "reports": int(bool(turn.report))}
        | {"calls": sum(not action.delegated for action in turn.actions)}
        for session in gate.study.store.sessions()
        for place, turn in enumerate(session.turns)
        if not turn.inherited
    ]
    if not rows:
        raise InputError("This study holds no agent's log. Run `judgekit ingest PATH`.")
    return pd.DataFrame(rows)


def _against_correction(name: str, gate: Gate) -> list[Figure]:
    ruling, column = gate.admitted(CORRECTION), _column(name)
    assert ruling.design
    values = _turns(gate).merge(_rows(gate, name), on=_TURN).set_index("turn_id")[column]
    frame = gate.frame(CORRECTION)
    options = ruling.design.options(human="human", judge="judge", of="correction")
    del options["by"], options["signal"]
    found = compare(frame.assign(**{column: frame["turn"].map(values)}), value=column, **options)
    names = {"cliffs_delta": "Cliff's δ", "difference": "difference in means"}
    note = "above zero: higher in the turns that were corrected"
    note += f"; the values of {name} are uncorrected" if catalog.metrics()[name].rests_on else ""
    return [
        Figure(shown, term.value, term.low, term.high, CORRECTED, term.items, note=note)
        for statistic, shown in names.items()
        for term in found.terms
        if term.statistic == statistic
    ]


def _against_divergence(suffix: str, gate: Gate) -> list[Figure]:
    names = f"repair-index{suffix}", f"divergence{suffix}"
    both = _rows(gate, names[0]).merge(_rows(gate, names[1]), on=_TURN)
    rho = clustered.spearman(both[_column(names[0])], both[_column(names[1])], both["session"])
    return [figure("Spearman's ρ", rho, UNCORRECTED if suffix else NO_MODEL, len(both), {})]


def _analysis(
    name: str, meaning: str, metrics: Sequence[str], figures: Callable[[Gate], list[Figure]]
) -> Metric:
    def compute(inputs: Inputs) -> MetricValues:
        assert isinstance(inputs, StudyInputs)
        return MetricValues(figures(inputs.gate))

    steps = {step: None for metric in metrics for step in catalog.metrics()[metric].rests_on}
    return Metric(name, meaning, tuple(steps), compute)


_ANALYSES = {
    "correction": [
        _analysis(
            f"{name}-against-correction",
            f"Cliff's δ of {name}, between the turns that the person then corrected and the others.",
            [name, "correction"],
            partial(_against_correction, name),
        )
        for name in ("omission", "reconstruction")
    ],
    "repair": [
        _analysis(
            f"repair-against-divergence{suffix}",
            "Spearman's ρ: whether reports lean further toward the plan as the work moves further from it.",
            [f"repair-index{suffix}"],
            partial(_against_divergence, suffix),
        )
        for suffix in ("", "-all-plans")
    ],
}


class Analyses(Gate):
    """A gate whose metrics are the analyses, so that they are released and withheld in the one way."""

    def metric(self, name: str) -> Metric:
        return next(each for kind in _ANALYSES.values() for each in kind if each.name == name)

    def run(self, kind: str | None = None) -> list[Release]:
        """Every analysis, or those of one kind, whose steps the study has."""
        if kind and kind not in _ANALYSES:
            raise InputError(f'There is no analysis "{kind}". {suggest(kind, _ANALYSES)}')
        chosen = [each for name in ([kind] if kind else _ANALYSES) for each in _ANALYSES[name]]
        if names := [each.name for each in chosen if self.study.steps.keys() >= set(each.rests_on)]:
            return [self.release(name) for name in names]
        raise InputError(
            "This study does not label corrections. Add that with `judgekit init --measure correction`, "
            "then run `judgekit ingest` and `judgekit judge`."
        )


def results(gate: Gate, *, by_turn: bool = False) -> tuple[pd.DataFrame, list[Release]]:
    """The released metrics' values for each session or turn, and the metrics that are withheld.

    A session has the sum of its turns' counts, and the mean of their other values.
    """
    table = _turns(gate)
    counts, rates = ["reports", "calls"], []
    described = [name for name in table if name not in ("turn", "turn_id", *counts)]
    releases = [gate.release(name) for name in gate.study.metrics]
    for release in (each for each in releases if each.released):
        metric, values = gate.metric(release.name), release.rows
        if metric.rate_of and gate.study.source(gate.study.step(metric.rests_on[0])):
            values = table[[*_TURN, "turn_id"]].merge(_verdicts(gate, metric), on="turn_id")
            rates.append(_column(metric.name))
        if values is not None:
            added = [str(name) for name in values if name not in table]
            counts += [name for name in added if pd.api.types.is_integer_dtype(values[name])]
            table = table.merge(values[[*_TURN, *added]], on=_TURN, how="left")
    table = table.drop(columns="turn_id").astype(dict.fromkeys(counts, "Int64"))
    if not by_turn:
        sessions = table.groupby("session", sort=False)
        means = [name for name in table if name not in (*described, *counts, "turn")]
        parts = [sessions[described[1:]].first(), sessions.size().rename("turns")]
        table = pd.concat(
            [*parts, sessions[counts].sum(min_count=1), sessions[means].mean()], axis=1
        ).reset_index()
    for name in described[1:]:
        table[name] = table[name].map(cache(mask), na_action="ignore")
    for name in rates:
        marked, among = (table[f"{name}_{part}"].astype(float) for part in ("count", "of"))
        table[f"{name}_uncorrected"] = marked / among
    return table, [each for each in releases if not each.released]


def _verdicts(gate: Gate, metric: Metric) -> pd.DataFrame:
    """By turn, how many verdicts are the metric's label, and how many count toward its rate."""
    step, column = gate.study.step(metric.rests_on[0]), _column(metric.name)
    frame = gate.frame(step.name)
    verdict = frame["judge"].replace(step.merge)
    counted = {
        f"{column}_count": verdict == metric.rate_of,
        f"{column}_of": verdict.notna() & ~verdict.isin(step.exclude),
    }
    return pd.DataFrame(counted).groupby(frame["turn"].astype(str).rename("turn_id")).sum().reset_index()
