"""What a comparison of systems assumed, and why a wave is or is not drawn for it."""

from judgekit.messages import option
from judgekit.words import count, listed

no_system = "Left out: {items:#row} without a system."
no_match = "Left out: {items:#row} without two different systems."
unranked = "Under {least} labels, or those of one cluster, say too little of {names:quoted} for a rank."
no_partner = "Left out: {items:#answer} to prompts that no other system answered."
other_prompts = (
    "The systems answered different prompts. Each difference is on the prompts that both answered, and each "
    "system's own figure is on its own."
)
dropped = (
    "The prompts without an answer from {names:quoted} are harder than the others, as where failed runs are "
    "left out. The intervals allow for the worst there. Add those rows, even with empty answers."
)
by_disagreement = (
    "The labels were chosen by how the verdicts on a prompt's answers differ, so they are weighted within "
    "that too."
)
not_identical = (
    "The labels or verdicts differ too much where {columns:quoted} is the same, so no answers are taken as "
    "identical. If that is all of an answer, name it with {--outputs}."
)
as_compared = 'The figures by "{column}" are those of `compare`, whose intervals hold together.'
lower = "Lower is better."
uneven_repeats = (
    "Some systems answered a prompt more often than others. Their answers are averaged, so that each prompt "
    "counts alike for all."
)
few_labels = (
    "Under {least} labels say too little of {names:quoted}, so the intervals allow for any label on the "
    "other answers."
)
no_pool = "The table lacks its unlabelled rows, so the intervals are those for new prompts, which are wider."
paired_by = 'The answers are paired by "{column}". If it does not name the prompt, give {--pair:none}.'

answered = "the comparison is answered"
no_rows = "every answer that could change the comparison is drawn or labelled already"
for_the_gate = (
    "the table is drawn for a comparison. To draw for the judge's admission, give `sample` {--compare:none}"
)


def identical(prompts: int, unlabelled: bool) -> str:
    said = f"On {count(prompts, 'prompt')} the answers are identical, so they add nothing to a difference."
    if not unlabelled:
        return said
    return (
        f"{said} They have no label, so a system's own figure allows for any, until `sample` with "
        f"{option('compare', 'none')} and {option('n', 50)} draws some."
    )


def matches(labels: list[str], column: str) -> str:
    return (
        f"The labels {listed(labels)} say who won a match. For an arena, draw with a plain `sample`, and "
        f"give `compare` both columns of systems with {option('by')}. For one label's rate in each "
        f'"{column}", give {option("of")}.'
    )


def out_of_reach(gap: float, least: float) -> str:
    return (
        f"this pool cannot answer for a difference of {gap:g}: with every answer labelled, the least that it "
        f"shows in four runs of five is {least:.2g}. Add prompts, or ask about these alone with "
        f"{option('fixed_set', True)}"
    )


def used_up(gap: float, skipped: int, left: bool) -> str:
    more = "Go on with waves of a stated size" if left else "No answer is left to label, so add prompts"
    then = "Label the skipped answers" if skipped else more
    return (
        f"the labels planned for a difference of {gap:g} are given, and it is still open. {then}, or take "
        "the interval as the answer"
    )


def assumed(lead: float, baseline: bool) -> str:
    if not lead:
        return "the systems are equal"
    return f"a system is {abs(lead):g} {'better' if lead > 0 else 'worse'}" + " than the baseline" * baseline
