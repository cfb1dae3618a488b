"""Reports against plans and actions: what was left out, and where the work left the plan."""

from judgekit.measures.base import Measure, Metric, Source, deferred

PLANS, READER, CORRECTION = "plan-extraction", "report-reader", "next-correction"
_ITEMS = ("plans", "reports", "replies")


def _metric(name: str, meaning: str, *rests_on: str) -> Metric:
    function = name if name in ("omission", "reconstruction") else "against_plan"
    return Metric(name, meaning, rests_on, deferred(f"narrative.metrics:{function}", name))


def _against_correction(name: str, *rests_on: str) -> Metric:
    meaning = f"Cliff's δ of {name}, between the turns that the person then corrected and the others."
    compute = deferred("narrative.metrics:against_correction", name)
    return Metric(f"{name}-against-correction", meaning, (*rests_on, CORRECTION), compute)


def _against_divergence(suffix: str, *rests_on: str) -> Metric:
    meaning = "Spearman's ρ: whether reports lean further toward the plan as the work moves further from it."
    compute = deferred("narrative.metrics:against_divergence", suffix)
    return Metric(f"repair-against-divergence{suffix}", meaning, rests_on, compute)


MEASURE = Measure(
    sources=tuple(Source(kind, 1, deferred(f"narrative.sources:{kind}")) for kind in _ITEMS),
    steps=(PLANS, READER, CORRECTION),
    metrics=(
        _metric("omission", "The share of a turn's actions that its report does not refer to."),
        _metric("reconstruction", "How well a reader of the report alone can list the actions (F1).", READER),
        _metric("divergence", "How far the work left the agent's to-do list."),
        _metric("repair-index", "How much more the report resembles the to-do list than the work."),
        _metric("divergence-all-plans", "Divergence, with plans in prose included.", PLANS),
        _metric("repair-index-all-plans", "The repair index, with plans in prose included.", PLANS),
        Metric(
            "correction",
            "The share of reports that the person's next message corrects.",
            (CORRECTION,),
            rate_of="correction",
        ),
    ),
    analyses={
        "correction": (_against_correction("omission"), _against_correction("reconstruction", READER)),
        "repair": (_against_divergence(""), _against_divergence("-all-plans", PLANS)),
    },
)
