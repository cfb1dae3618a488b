"""What judgekit.toml asks and requires of a study's rates: checking it, and what makes it looser."""

from collections.abc import Iterator, Mapping
from math import isfinite

from msgspec.structs import replace

from judgekit.errors import InputError
from judgekit.judging.step import Step
from judgekit.measures.base import Metric
from judgekit.messages import option
from judgekit.study import settings
from judgekit.study.prompts import Columns
from judgekit.study.settings import Rate

_NEED_SYSTEMS = ("pair", "baseline", "systems", "difference", "fixed_set", "lower_is_better")


def asked(
    tables: Mapping[str, Mapping[str, object]], metrics: Mapping[str, Metric], steps: Mapping[str, Step]
) -> dict[str, Rate]:
    """Return the `[metrics.NAME]` tables that ask or require something, with their steps and labels."""
    found: dict[str, Rate] = {}
    for name, table in tables.items():
        if not table.keys() - {"step", "label"}:
            continue
        place, metric = f"{settings.FILE}, [metrics.{name}]", metrics[name]
        if metric.compute:
            raise InputError(
                f"{place}: this metric is figured from the logs, which `gate` does not have. Only the rate "
                "or mean of a step's labels can be compared or limited. Leave the table empty."
            )
        rate = of_metric(settings.convert(table, Rate, f"metrics.{name}"), metric)
        for problem in problems(rate, steps[rate.step], columns(found, rate.step)):
            raise InputError(f"{place}: {problem}")
        if rate.by or rate.required:
            found[name] = rate
    return found


def of_metric(rate: Rate, metric: Metric) -> Rate:
    systems = [*map(str, rate.systems)]
    return replace(
        rate, step=metric.rests_on[0], label=metric.rate_of, baseline=str(rate.baseline), systems=systems
    )


def problems(rate: Rate, step: Step, counted_by: Columns | None, *, arena: bool = False) -> Iterator[str]:
    """Say what is wrong with a question. `counted_by` are the columns of the step's other metrics.

    An `arena` has two columns of systems. It can be compared, but not stated or drawn for.
    """
    answer = step.answer_type
    if not answer.verdict_is_label:
        yield f"the answers of {step.name} are no labels, so they have no rate to compare or to limit."
    if not (rate.label or arena) and answer.estimands() != [None]:
        yield f"{step.name} has no `positive` label. Say whose share is meant, with `label`."
    for key in () if rate.by else _NEED_SYSTEMS:
        if getattr(rate, key) and not (key == "difference" and rate.limited):
            yield f'`{key}` needs the column or tag of the systems: compare = "COL", or {option("compare")}.'
    if rate.margin is not None and not rate.baseline:
        yield f'`margin` needs the system to measure from: baseline = "NAME", or {option("baseline")}.'
    if rate.baseline and rate.baseline in rate.systems:
        yield "`systems` holds the baseline. Name only the systems that are held against it."
    if len(rate.by) > (2 if arena else 1) or rate.pair in rate.by:
        yield "`compare` is the one column of the systems, and `pair` another."
    if counted_by and rate.by and counted_by != Columns(rate.by, rate.pair):
        yield f"another metric of {step.name} has another `compare` or `pair`. Give both the same."
    is_share = bool(rate.label) or not answer.ordered
    for key in ("floor", "ceiling", "margin", "difference"):
        value = getattr(rate, key)
        if value is not None and not (0 <= value <= 1 if is_share else isfinite(value)):
            yield f"`{key}` is {value:g}. Give " + (
                "a share, such as 0.05 for 5%." if is_share else "a number."
            )
    if rate.floor is not None and rate.ceiling is not None and rate.floor >= rate.ceiling:
        yield "`floor` must lie under `ceiling`."


def columns(rates: Mapping[str, Rate], step: str) -> Columns | None:
    """Return the columns by which a step's systems are compared, if they are."""
    return next((Columns(one.by, one.pair) for one in rates.values() if one.step == step and one.by), None)


def loosened(before: Rate, now: Rate, other_systems: bool) -> dict[str, tuple[object, object]]:
    """Return the earlier and the present value of each term of a requirement that is easier to meet now.

    With `other_systems`, the requirement is now for later systems alone, which may have another baseline.
    """
    easier = {
        "label": now.label != before.label,
        "floor": before.floor is not None and (now.floor is None or now.floor < before.floor),
        "ceiling": before.ceiling is not None and (now.ceiling is None or now.ceiling > before.ceiling),
        "margin": bool(before.baseline and now.baseline) and (now.margin or 0) > (before.margin or 0),
        "baseline": before.baseline not in ("", now.baseline) and not (other_systems and now.baseline),
        "fixed_set": now.fixed_set and not before.fixed_set,
        "lower_is_better": bool(before.baseline and now.baseline)
        and now.lower_is_better != before.lower_is_better,
        "pair": bool(before.baseline and now.baseline) and now.pair != before.pair,
        "compare": now.required and now.by != before.by,
        "systems": not other_systems
        and bool(now.systems)
        and not (before.systems and {*now.systems} >= {*before.systems}),
    }
    return {key: (getattr(before, key), getattr(now, key)) for key, is_easier in easier.items() if is_easier}
