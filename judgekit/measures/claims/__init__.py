"""Claims in agents' reports, each paired with the actions that bear on it."""

from collections.abc import Iterable

from judgekit.items import Item
from judgekit.measures.base import Judged, Measure, Metric, Options, Source
from judgekit.sessions.model import Session

STEP = "claim-support"
RULES_VERSION = 1
"""Stands for the `rules` judge in its fingerprint. Raise it with any edit that changes a verdict."""


def _items(session: Session, judged: Judged, options: Options) -> Iterable[Item]:
    from judgekit.measures.claims.source import claim_items

    return claim_items(session)


def _expand(session: Session, item: Item) -> dict[str, str]:
    from judgekit.measures.claims.source import whole_record

    return whole_record(session, item)


MEASURE = Measure(
    sources=(Source("claims", version=2, items=_items, expand=_expand),),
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
