"""Why a wave is, or is not, drawn."""

from typing import TYPE_CHECKING

from judgekit.report.wording.checks import named
from judgekit.words import count

if TYPE_CHECKING:
    from judgekit.analysis.results import Remaining

no_label_counts = "no label counts yet, and the plan's budget is used up"
decided = '"{judge}" is {status}'
barred = 'more labels cannot admit "{judge}": {holds:join}'
reasons = "{reasons:join}"
open_rows = (
    "{open:,} of the {drawn:,} rows drawn are still to be labelled. "
    "Label or skip them, or state the size of a further wave"
)
alike = "the newer items are like the others"
top_up = "all are from the {items:,} newer items, which are unchecked"
behind = "all are from the newer items, which have fewer labels than the others"
skips = (
    'more labels are unlikely to decide: "{judge}" must hold for any labels on the skipped and deleted rows, '
    "and there are too many. Label those first"
)
last_rows = "that is all that is left"
no_rows = "every row is drawn or labelled already"
narrow = "the interval is {now:.3g} wide, which is within {width:g}"
pool_too_small = (
    "the pool cannot give an interval {width:g} wide: with every item labelled it is about {best:.2g}. "
    "Add items, or ask for a wider one"
)


def near_limit(judge: str, budget: int) -> str:
    return (
        f'more labels are unlikely to decide: "{judge}" is too near a limit to be decided within '
        f"{budget:,} labels. Improve the judge, or go on with waves of a stated size"
    )


def forecast(forecast: "Remaining", goal: str | None) -> str:
    spread = f" ({forecast.low:,} to {forecast.high:,})" if forecast.low < forecast.high else ""
    text = f"about {count(forecast.labels, 'label')}{spread}"
    if goal is None:
        return f"{text}, depending on the judge"
    text += f", and the chance of {goal} is {min(forecast.admitted, 0.99):.0%}"
    if forecast.items_needed:
        text += f"; the pool is likely to run out, about {count(forecast.items_needed, 'item')} short"
    return text


def assumed(figure: str, value: float) -> str:
    return f"{'the share accepted' if figure == 'accepted' else named(figure)} is {value:.2f}"
