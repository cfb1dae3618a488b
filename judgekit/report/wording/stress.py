"""The warnings of stress tests, and why a step cannot have one."""

over_credulous = "over-credulous: it still passes items with a planted fault ({checks:join})"
unsteady = "unsteady: its verdict moves when it should not ({checks:join})"
refuses_all = (
    "it passes only {passed} of {n} unchanged items, and a judge that refuses everything also refuses every "
    "fault"
)
constant = 'it gives every unchanged item the same verdict, "{verdict}"'
unanswered = "it gave no verdict on {count} of {n} items"
own_family = "its own model family wrote {count} of {n} items, and judges tend to favour their own"
total = "In all, this run made {calls:#call} and spent {spent}."

no_label = "{step} cannot be stressed: its answer is not a label."
no_judge = (
    "{step} cannot be stressed: it has no judge that can be asked about altered items. Name one with "
    "{--model}."
)
no_items = (
    "{step} cannot be stressed: it has no items yet. Run `{judgekit ingest}`, and `{judgekit judge}` for the "
    "steps before it."
)
