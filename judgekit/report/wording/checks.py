"""What each gated figure means, and what a judge that fails it is faulted for."""

from math import isfinite

poor_agreement = "poor agreement"
over_credulous = "over-credulous"
too_strict = "too strict"
favours = 'favours "{label}"'
avoids = 'avoids "{label}"'
too_high = "grades too high"
too_low = "grades too low"
poor_extraction = "poor extraction"
few_accepted = "too few accepted"

kappa = "agrees with people on {agreement:.0%} of items, where chance would give {chance:.0%}"
rate_bias = 'calls {judge:.0%} of items "{label}" where people call {people:.0%}'
mean_bias = "gives {judge:.3g} on average where people give {people:.3g}"
accepted = "people accept {share:.0%} of what it writes"


def weighted_kappa(kappa: float) -> str:
    if not isfinite(kappa):
        return "agreement beyond chance is undefined"
    return f"its squared error in grades is {1 - kappa:.0%} of what chance would give"


def f1(f1: float) -> str:
    return f"shares {f1:.0%} of its lists with people's" if isfinite(f1) else "nobody listed anything"
