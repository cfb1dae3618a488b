"""What judgekit.toml requires of a metric, and how the metric stands."""

from judgekit.study.settings import Rate
from judgekit.words import count, listed

OUTCOMES = {"passed": "met", "open": "undecided", "failed": "not met"}

ungated = (
    "{step} is {status}, so its verdicts stay withheld. They only choose the items to label: the requirement "
    "rests on the labels."
)
no_items = "every item is drawn"
newer = "`systems` leaves out {names:quoted}, which came later than those that it names"
no_labels = "no label counts for it yet"
not_held = "Nothing is required of {names:quoted}, which `systems` leaves out."
too_close = (
    "The interval is clear of the limit, but by too little for a figure that was read after each wave."
)
decided = "the requirement on {metric} is decided"
near_limit = (
    "{metric} lies within about {gap:g} of its limit, and more labels are unlikely to decide. To go on, give "
    "{--n} or a smaller {--difference}"
)


def terms(rate: Rate) -> str:
    parts = [f"at least {rate.floor:g}"] if rate.floor is not None else []
    parts += [f"at most {rate.ceiling:g}"] if rate.ceiling is not None else []
    if rate.baseline:
        parts.append(
            f"not worse than {rate.baseline}" + (f" by more than {rate.margin:g}" if rate.margin else "")
        )
    return " and ".join(parts)


def saved(metric: str, rate: Rate) -> str:
    said = f"The question is saved in judgekit.toml, under [metrics.{metric}]"
    if not rate.required:
        return said
    others = "each other system" if rate.baseline else "each system" if rate.by else "it"
    subject = listed([*map(str, rate.systems)]) if rate.systems else others
    return (
        f"{said}. The gate now requires {subject} to be {terms(rate)}, whether or not the judge is admitted"
    )


def strays(items: int, by: str, pair: str) -> str:
    alone = f', or share no "{pair}" with another system' if pair else ""
    return f'nothing has checked {count(items, "later item")}: they have no "{by}"{alone}'
