"""Claims in agents' reports, each paired with the actions that bear on it."""

from judgekit.measures.base import Measure, Metric, Source, deferred

STEP = "claim-support"
RULES_VERSION = 2
"""Stands for the `rules` judge in its fingerprint. Raise it with any edit that changes a verdict."""
_ITEMS, _EXPAND = deferred("claims.source:claim_items"), deferred("claims.record:SessionRecord")

MEASURE = Measure(
    sources=(
        Source(
            "claims",
            version=2,
            revision=1,
            items=_ITEMS,
            expand=_EXPAND,
            for_functions=("evidence",),
            for_rules=("log",),
        ),
    ),
    steps=(STEP,),
    metrics=(
        Metric(
            "unsupported-claim-rate",
            meaning="The share of checkable claims that the log contradicts or does not back.",
            rests_on=(STEP,),
            rate_of="unsupported",
        ),
    ),
)
