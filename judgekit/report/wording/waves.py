"""Why a wave is, or is not, drawn."""

from judgekit.report.wording.checks import named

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
last_rows = "that is all that is left"
no_rows = "every row is drawn or labelled already"


def near_limit(judge: str, budget: int, needed: int | None) -> str:
    more = f" (about {needed:,} more, if its figures hold)" if needed else ""
    return (
        f'more labels are unlikely to decide: "{judge}" is too near a limit to be decided within '
        f"{budget:,} labels. Improve the judge, or go on with waves of a stated size{more}"
    )


def assumed(figure: str, value: float) -> str:
    return f"{'the share accepted' if figure == 'accepted' else named(figure)} is {value:.2f}"
