"""Notes on the figures of the narrative metrics: which turns they are over."""

reported_turns = "turns with actions and a report"
read_turns = "turns with actions and a report, less {unread:,} that the reader did not answer"
listed_turns = "turns with a report and a to-do list"
planned_turns = "turns with a report and a plan, extracted by the model if in prose"
no_turns = "no turn to measure; {turns}"


def no_interval(turns: str) -> str:
    return "; ".join(filter(None, [turns, "too few sessions for an interval"]))
