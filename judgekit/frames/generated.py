"""Generated text, whose pieces people accept or reject."""

from dataclasses import replace
from functools import partial

import numpy as np

from judgekit.analysis.policy import Policy
from judgekit.frames.conclusion import conclude, gated
from judgekit.frames.design import Labelled
from judgekit.frames.results import JudgeResult
from judgekit.gate import checks
from judgekit.gate.decision import UNDEFINED, Check
from judgekit.stats import spending
from judgekit.stats.engine import TAIL


def acceptance(sample: Labelled, policy: Policy, tried: int, holds: list[str]) -> JudgeResult:
    """The share of the pieces that people give the positive label."""
    levels = spending.levels(sample.looks(None, policy), tried)

    def check(part: Labelled) -> Check:
        accepted = (part.label == part.coded.positive).astype(float)
        counted = part.scale.counted[np.maximum(part.label, 0)].astype(float)
        bounds = part.ratio(
            None, accepted, counted, limits=(0, 1), possible=[(0, 1), (1, 1)], tails=(TAIL, *levels)
        )
        return checks.accepted(gated(bounds, levels, policy.min_accepted), policy.min_accepted)

    part = sample.reached()
    if not (n := int(part.scale.counted[part.label[part.label >= 0]].sum())):
        return conclude(
            sample, None, policy, 0, {"accepted": UNDEFINED}, [], ["no piece has a label that counts"]
        )
    made = check(part)
    rejected = next(code for code in np.flatnonzero(part.scale.counted) if code != part.coded.positive)
    at_worst = replace(part, label=np.where(part.unsettled, rejected, part.label))
    return conclude(
        sample,
        None,
        policy,
        n,
        {"accepted": made.interval},
        [made],
        holds,
        lambda: check(at_worst).outcome == "passed",
        partial(acceptance, policy=policy, tried=tried, holds=holds),
    )
