"""`judgekit.validate`: is a judge good enough, and which way does it err?"""

from collections.abc import Callable
from functools import partial

import msgspec
import numpy as np
import pandas as pd

from judgekit.analysis.policy import Policy
from judgekit.errors import InputError
from judgekit.frames import columns, comparison, consensus, generated, sets
from judgekit.frames.assessment import assess
from judgekit.frames.coding import MISSING, Coded, Label, Labels, Merge, Relabel, code
from judgekit.frames.columns import Names, Table, refuse
from judgekit.frames.design import Labelled, interval
from judgekit.frames.loading import load
from judgekit.frames.results import JudgeResult, Raters, Score, Validation
from judgekit.stats import raters

_OVERLAP = 20


def validate(
    table: Table,
    *,
    human: Names = None,
    judge: Names = None,
    score: Names = None,
    positive: Label | None = None,
    scale: str | None = None,
    labels: Labels = None,
    map: Relabel = None,
    merge: Merge = None,
    exclude: Labels = None,
    group: str | None = None,
    strata: Names = None,
    weight: str | None = None,
    by: Names = None,
    signal: Names = None,
    selected_on: str | None = None,
    policy: Policy | None = None,
    min_kappa: float | None = None,
    max_bias: float | None = None,
    tried: int = 0,
    seed: int = 0,
) -> Validation:
    """Hold each judge's verdicts against people's labels, and decide whether it may be used.

    Columns named `human…` and `judge…` are found without being named. Rows without a label are the pool, to
    which the labelled rows are weighted. `group` names the items that belong together, `strata` and
    `weight` the design, `by` the slices whose bias is wanted, and `signal` columns that may predict the
    label. `tried` is the number of other judges that were tried on these labels before. The intervals draw no
    random numbers, so `seed` only chooses the labels on which the threshold of a `score` is set.

    >>> import pandas as pd
    >>> frame = pd.DataFrame({"human": ["pass"] * 40 + ["fail"] * 60, "judge": ["pass"] * 80 + ["fail"] * 20})
    >>> result = validate(frame, positive="pass").judges[0]
    >>> result.decision, result.summary, result.metrics["bias"].value
    ('rejected', 'over-credulous, poor agreement', 0.4)
    """
    policy = settled(policy, min_kappa, max_bias)
    if scale == "acceptance":
        read = partial(code, human=human, map=map, merge=merge, exclude=exclude)
        coded = code_pieces(read, load(table, human, judge), judge, positive, labels)
    elif scale == "set":
        if any(one is not None for one in (positive, labels, map, merge, exclude, selected_on, score)) or by:
            raise InputError("--scale set takes no options about labels, slices or scores. Leave them out.")
        coded = sets.code_sets(table, human, judge)
    else:
        coded = code(
            table,
            human=human,
            judge=judge,
            positive=positive,
            scale=scale,
            labels=labels,
            map=map,
            merge=merge,
            exclude=exclude,
            need_judge=not score,
            score=score,
        )
    sample = Labelled.of(
        coded, group=group, strata=strata, weight=weight, signal=signal, selected_on=selected_on
    )
    agreement = among_raters(sample, policy)
    ranked: list[str] = []
    if scale == "acceptance":
        require_labels(sample)
        judges = [generated.acceptance(sample, policy, tried + 1, _codebook(agreement, policy))]
        judges[0].name = next(iter(columns.as_list(judge)), "generated")
    elif scale == "set":
        require_labels(sample)
        judges = [sets.assess_sets(sample, name, policy, len(coded.judges) + tried) for name in coded.judges]
        comparison.rank(judges, "f1")
    else:
        judges = judged(sample, policy, tried, agreement, by) if coded.judges else []
        ranked = [one.name for one in sorted(judges, key=lambda one: one.rank)]
    scores: list[Score] = []
    if score:
        from judgekit.frames.scores import assess_scores

        scores, judges = assess_scores(
            sample, score, judges, policy, tried, seed, _codebook(agreement, policy)
        )
    notes = list(sample.notes)
    if agreement is not None and agreement.n < _OVERLAP and not agreement.codebook_at_fault:
        notes.append(
            f"The raters share too few items to test the codebook. Have two label {_OVERLAP} or more."
        )
    if len(judges) + tried > 1:
        notes.append(
            f"{len(judges) + tried} judges were tried on these labels, so the bounds that admit one are "
            "wider than 95% ones."
        )
    return Validation(
        judges=judges,
        scale=scale or coded.scale,
        labels=list(coded.labels) if len(coded.labels) <= 1000 else [],
        positive=None if coded.positive is None else coded.labels[coded.positive],
        policy=policy,
        design=sample.words,
        raters=agreement,
        comparisons=comparison.compare(sample.reached(), ranked),
        scores=scores,
        notes=notes,
    )


def settled(policy: Policy | None, min_kappa: float | None, max_bias: float | None) -> Policy:
    """The policy, with the limits that were given on their own."""
    given = {
        name: value for name, value in (("min_kappa", min_kappa), ("max_bias", max_bias)) if value is not None
    }
    return Policy(**msgspec.structs.asdict(policy or Policy()) | given)


def code_pieces(
    read: Callable[..., Coded], frame: pd.DataFrame, judge: Names, positive: Label | None, labels: Labels
) -> Coded:
    """The pieces are the judge's whole answer, so a column of verdicts says nothing more."""
    frame = frame.drop(columns=[*columns.named(frame, "judge"), *columns.as_list(judge)], errors="ignore")
    if positive is None:
        positive, labels = "accept", labels or ["reject", "accept"]
    return read(frame, positive=positive, labels=labels, need_judge=False)


def check_tried(tried: int) -> None:
    if not isinstance(tried, int) or tried < 0:
        raise InputError(f"tried is {tried!r}. Give the number of other judges that were tried, from 0.")


def require_labels(sample: Labelled) -> None:
    if (sample.label == MISSING).all():
        names = " or ".join(f'"{name}"' for name in sample.coded.raters)
        refuse(
            sample.coded.frame,
            f"no row has a label in {names}. Choose rows with `judgekit sample`, and label them.",
        )


def judged(
    sample: Labelled, policy: Policy, tried: int, agreement: Raters | None, by: Names = None
) -> list[JudgeResult]:
    """Every judge of the table, assessed and ranked."""
    check_tried(tried)
    require_labels(sample)
    names, answered = list(sample.coded.judges), sample.label != MISSING
    if not any((sample.verdict(name)[answered] >= 0).any() for name in names):
        refuse(
            sample.coded.frame,
            f'no row has both a label and a verdict in "{names[0]}". Have the judge and people answer for '
            "the same items.",
        )
    slices = list(sample.slices(by))
    judges = [
        assess(sample, name, policy, len(names) + tried, slices, _codebook(agreement, policy))
        for name in names
    ]
    if agreement is not None and agreement.codebook_at_fault:
        for one in judges:
            one.reasons.sort(key=lambda reason: reason not in _codebook(agreement, policy))
    comparison.rank(judges, "kappa")
    return judges


def among_raters(sample: Labelled, policy: Policy) -> Raters | None:
    """The raters' agreement on the items that two or more labelled; None if there are none."""
    coded = sample.coded
    if len(coded.raters) < 2:
        return None
    rows = np.flatnonzero(sample.label != MISSING)
    given = np.stack([codes[rows] for codes in coded.raters.values()])
    if sample.scale.ordered:
        given[np.isin(given, coded.excluded)] = MISSING
    shared = (given >= 0).sum(0) > 1
    if not shared.any():
        return None
    alpha = interval(
        raters.alpha(
            given[:, shared], sample.scale, None if sample.group is None else sample.group[rows[shared]]
        )
    )
    own = "" if coded.consensus is None else "the agreed one where there is one, and otherwise "
    # On a few shared items, only an interval wholly under the limit is evidence against the codebook.
    telling = alpha.value if shared.sum() >= _OVERLAP else alpha.high
    return Raters(
        names=[str(name) for name in coded.raters],
        n=int(shared.sum()),
        alpha=alpha,
        ties=sample.ties,
        rule=own + consensus.RULES[coded.scale],
        codebook_at_fault=telling is not None and telling < policy.min_kappa,
    )


def _codebook(agreement: Raters | None, policy: Policy) -> list[str]:
    if agreement is None or not agreement.codebook_at_fault:
        return []
    return [
        f"the codebook is at fault, not the judge: the raters agree with each other at only α "
        f"{agreement.alpha.value:.2f} on {agreement.n:,} items, under the {policy.min_kappa:.2f} asked of a "
        "judge. "
        "Clarify the codebook and label again"
    ]
